"""Tables as a look saw them, or as a SQL statement must leave them.

The ledger keeps these as JSON for the gate, so a field must keep its name in JSON and its meaning.
"""

import hashlib
from collections.abc import Iterable
from typing import Literal

import msgspec
from msgspec import Struct, field

from effectcheck.core.redact import is_secret_name

Cell = str | Literal[0] | None
Row = tuple[Cell, ...]
Timestamp = tuple[str, Cell]
"""A column that a statement fills with the current time, and a time as that column holds it."""

ANY: Literal[0] = 0
"""In a prediction, a value that the database chooses: a new id, or a default such as the time."""

DEPENDS_ON_TIME = "the statement's effect depends on the time at which it runs"
DEPENDS_ON_ORDER = "the statement's result depends on an order of rows that the database is free to choose"

_MAX_CELL_CHARS = 80


class Table(Struct, kw_only=True, omit_defaults=True):
    """A table. An index or a view is one without rows."""

    shape: list[str]
    """Facts that have only one spelling, each as the end of a sentence: `a column id of type integer`."""
    details: list[str] = []
    """Facts that can be spelt in several ways, such as a CHECK's text, so that a difference proves no fault."""
    columns: list[str] = []
    rows: list[Row] | None = None
    """All rows, unless the table is too large."""
    affected: list[Row] | None = field(default=None, name="near")
    """The rows that the statement may write. They stand in for a table that is too large."""
    digest: str | None = None
    """Of the affected rows, however many they are. SQLite gives none."""
    sample: list[Row] | None = None
    """In a look at such a table, some of its other rows. They show a write that reached further than it should."""
    row_digests: list[str] | None = None
    """Of each of its rows, unless they are too many for that too. Only SQLite gives them."""
    timestamps: list[Timestamp] = field(default=[], name="stamps")
    """In a prediction, the earliest times that the statement can write. In a look, the latest it can have written."""
    if_absent: bool = False
    """In a prediction: CREATE ... IF NOT EXISTS found the table, which may have gained columns since it was made."""


Tables = dict[str, Table | None]
"""By name. None where there is no such thing."""


class Prediction(Struct, kw_only=True, omit_defaults=True):
    tables: Tables = field(default={}, name="state")
    written: list[str] = []
    """The tables whose rows the statement asks to change."""
    matches: bool = True
    """Whether there is anything to update, delete or drop."""
    doubt: str = ""
    """Why another outcome could be right as well. A change that matches is then VERIFIED, and all else UNKNOWN."""
    other_change: str = ""
    """Why another change could be right as well. It is then UNKNOWN, and no change at all is still FAILED."""
    unknown: str = ""
    """Why no outcome would show that the statement had its effect."""
    loss: str = ""
    """How the database will store something other than what was sent. It is a fault even if all is as predicted."""
    side_effects: list[str] = []
    """What the database does besides, or leaves undone, as sentences. They may hold observed values."""


def shorten(cell: str) -> str:
    if len(cell) <= _MAX_CELL_CHARS:
        return cell
    return f"{cell[: _MAX_CELL_CHARS // 2]}… (sha256 {_digest(cell)})"


def conceal(tables: Tables) -> None:
    """Put digests in columns such as `password`, since the ledger keeps the tables of a failed write."""
    for table in filter(None, tables.values()):
        if secret := {index for index, name in enumerate(table.columns) if is_secret_name(name)}:
            table.rows, table.affected = _concealed(table.rows, secret), _concealed(table.affected, secret)
            table.sample = _concealed(table.sample, secret)
            table.timestamps = [(name, None if is_secret_name(name) else cell) for name, cell in table.timestamps]


def _concealed(rows: list[Row] | None, secret: set[int]) -> list[Row] | None:
    return rows and [
        tuple(_digest(cell) if index in secret and isinstance(cell, str) else cell for index, cell in enumerate(row))
        for row in rows
    ]


def _digest(cell: str) -> str:
    return hashlib.sha256(cell.encode()).hexdigest()[:24]


def ordered(rows: Iterable[Row]) -> list[Row]:
    """The rows in a fixed order, so that a table that has not changed reads the same in each look."""
    return sorted(rows, key=msgspec.json.encode)
