"""What the kinds of database have in common."""

import time
from collections.abc import Mapping
from typing import Any, Protocol

from effectcheck.compare.tables import Prediction, Tables
from effectcheck.core.observer import Subject

MAX_QUERY_ROWS = 200_000
MAX_CELLS = 2_000_000
MAX_BYTES = 16 * 1024 * 1024
"""Of one result. Past any of these it is unavailable, since a part of it could be mistaken for the whole."""
MAX_ROWS = 10_000
"""Of a table that is compared whole around a statement."""
MAX_LISTED_CELLS = 10_000
"""In a SQLite table with more, each row that a statement does not concern is compared only by a digest."""
MAX_AFFECTED_ROWS = 100_000
"""How many rows one statement may write and still be checked."""
SAMPLE_ROWS = 100
"""How many other rows are compared in a table that is too large to read whole."""

ALL_ROWS_CONFLICT = "each row of the statement conflicts with one that exists, so none was to be written"


class CannotLook(Exception):
    """The database gave no answer. The agent may read the message, so it holds no observed value."""


class TooLarge(CannotLook):
    pass


class Rejected(Exception):
    """The database refused to evaluate a part of the caller's statement. Most likely it refuses the tool too."""

    cause = "the statement could not be worked out on the data that was there before the call"


class Database(Protocol):
    is_standby: bool
    """As of the latest look."""

    @property
    def subject(self) -> Subject:
        """The whole database."""

    async def select(self, query: str, params: Mapping[str, Any], deadline: float) -> list[dict[str, Any]]:
        """Rows of plain data from a fresh snapshot. Raises `CannotLook`."""

    async def tables(self, statement: str, predict: bool, deadline: float) -> tuple[Tables, Prediction | None]:
        """The tables that a statement writes, and what it must leave in them. Raises `CannotLook` or `Undecidable`."""

    def traits(self) -> Any:
        """The mode, owner and links of the database's file, as `effectcheck_observers.file.traits` gives them."""

    async def close(self) -> None: ...


class ResultLimit:
    """Counts the rows of one result, and raises `TooLarge` once they are too many."""

    def __init__(self, max_rows: int = MAX_QUERY_ROWS) -> None:
        self._max_rows = max_rows
        self._rows = self._cells = self._bytes = 0

    def count(self, row: Any) -> None:
        self._rows += 1
        self._cells += len(row)
        self._bytes += sum([len(cell) for cell in row if isinstance(cell, (str, bytes))])
        if self._rows > self._max_rows or self._bytes > MAX_BYTES:
            raise TooLarge(f"the result is over {self._max_rows:,} rows or {MAX_BYTES // 2**20} MiB")
        if self._cells > MAX_CELLS:
            raise TooLarge(f"the result has over {MAX_CELLS:,} cells")


def seconds_left(deadline: float) -> float:
    return max(deadline - time.monotonic(), 0.001)


def count_of(rows: int) -> str:
    return f"{rows:,} row{'s' * (rows != 1)}"


def check_columns(columns: list[str]) -> None:
    if len(set(columns)) < len(columns):
        raise CannotLook("the query gives two columns one name: rename one with AS")
