"""The keys of a file of cases."""

from pathlib import Path
from typing import Any, Literal

from effectcheck.config.keys import Keys
from effectcheck.config.reader import INVALID, Reader, read_document
from effectcheck.core.verdict import Reason

Observed = dict[str, dict[str, Any] | str | None]
"""By name: the fields of what was found, null for what is absent, or why the look failed."""


class CallKeys(Keys, kw_only=True):
    tool: str = ""
    http: str = ""
    grpc: str = ""
    args: dict[str, Any] = {}


class ResultKeys(Keys, kw_only=True):
    reply: Literal["ok", "accepted", "error", "refused", "none"] = "ok"
    text: str = ""
    json: Any = None
    status: int | str | None = None
    headers: dict[str, str] = {}


class Case(Keys, kw_only=True):
    name: str
    call: CallKeys
    result: ResultKeys | None = None
    before: Observed = {}
    after: Observed = {}
    changes: list[dict[str, Any]] | None = None
    want: Literal["VERIFIED", "FAILED", "UNKNOWN", "CONFLICT", "read"]
    reason: Reason | None = None


class CaseFile(Keys, kw_only=True):
    version: Literal[1]
    cases: list[Case] = []


def beside(config: Path) -> Path:
    return config.with_name(f"{config.stem}.cases.yaml")


def read_cases(path: Path) -> tuple[Reader, list[Case]]:
    """Raises `ConfigError`. The reader is for the problems that show only when a case is played."""
    reader, data = read_document(path, None)
    cases: list[Case] = reader.read(data, CaseFile, ()).cases
    for index, case in enumerate(cases):
        place = ("cases", index, "call")
        readable = case is not INVALID and case.call is not INVALID and not reader.is_faulty(place)
        if readable and sum(map(bool, (case.call.tool, case.call.http, case.call.grpc))) != 1:
            reader.report(place, "it does not name one call", "give one of `tool`, `http` and `grpc`")
    reader.check()
    return reader, cases
