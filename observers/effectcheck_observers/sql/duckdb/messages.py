"""What the proxy and the process of one look say to each other."""

from typing import Any

from msgspec import Struct

from effectcheck.compare.tables import Prediction, Tables


class Request(Struct, kw_only=True):
    path: str
    files: str
    """The folder whose files a statement may read or export. Empty if there is none."""
    scratch: str
    sql: str
    params: dict[str, Any] | None = None
    """Given for a query of the config's, and not for a statement of the tool's."""
    predict: bool = False
    committed: list[str] = []
    """The earlier calls of the transaction that the statement commits."""


class Answer(Struct, kw_only=True):
    rows: list[dict[str, Any]] = []
    tables: Tables = {}
    prediction: Prediction | None = None
    unavailable: str = ""
    undecidable: str = ""
