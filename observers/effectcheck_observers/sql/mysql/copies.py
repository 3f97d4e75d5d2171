"""Reads a table or its copy, makes a copy, and says what the database's warnings mean."""

import re
from collections.abc import Collection, Iterable
from typing import Any

from effectcheck.compare.tables import ANY, Cell, Row, Table, ordered, shorten
from effectcheck_observers.sql.mysql.definition import Definition
from effectcheck_observers.sql.mysql.session import Session, quote

_NUMBER = re.compile(r"(tiny|small|medium|big)?int|decimal|float|double|year")
_ALTERS_A_VALUE = {"1048", "1263", "1264", "1265", "1292", "1366", "1406"}
_BREAKS_A_CHECK = {"3819", "4025"}
_COLUMN = re.compile(r"[Cc]olumn (?:`[^`]*`\.)*['`]([^'`]*)['`](?: at row| cannot be null)")


def describe(definition: Definition, named: Collection[str] = (), *, with_shape: bool) -> Table:
    """The table's columns and, if asked for, its shape. It has no rows yet."""
    shape = [*dict.fromkeys([*definition.shape(), *definition.finer_shape(named)])] if with_shape else []
    return Table(shape=shape, columns=[column.name for column in definition.columns])


def select(definition: Definition, table: str, alias: str = "t") -> str:
    columns = ", ".join(f"{quote(alias)}.{quote(column.name)}" for column in definition.columns)
    return f"SELECT {columns} FROM {table} AS {quote(alias)}"


def fetch(session: Session, definition: Definition, query: str, max_rows: int) -> list[Row] | None:
    """None if the rows are too many."""
    found = session.rows_up_to(max_rows, query)
    return None if found is None else as_rows(definition, found)


def as_rows(definition: Definition, found: Iterable[tuple[Any, ...]]) -> list[Row]:
    numbers = [bool(_NUMBER.fullmatch(column.base)) for column in definition.columns]
    return ordered(tuple(map(as_cell, row, numbers)) for row in found)


def as_cell(value: Any, is_number: bool) -> Cell:
    """Numbers stay bare, and all else is put in quotes."""
    return value if value is None or (is_number and isinstance(value, str)) else shorten(repr(value))


def make_copy(session: Session, definition: Definition, where: str = "", alias: str = "t", ctes: str = "") -> str:
    """The name of a new copy, which holds the rows that `where` picks."""
    copy = session.name_a_copy(definition.name.schema)
    session.reshape(definition.copy_as(copy))
    if where:
        columns = [quote(column.name) for column in definition.columns if not column.is_generated]
        rows = f"SELECT {', '.join(columns)} FROM {definition.name} AS {quote(alias)} WHERE {where}"
        session.write(f"INSERT INTO {copy} ({', '.join(columns)}) {ctes} {rows}")
    return copy


def left_open(row: Row, places: Collection[int]) -> Row:
    return tuple(ANY if place in places else cell for place, cell in enumerate(row))


def loss(warnings: list[tuple[Any, ...]]) -> str:
    """With IGNORE, or outside strict mode, MySQL stores what fits in place of what was sent, and only warns."""
    for level, code, message in warnings:
        if level != "Note" and code in _ALTERS_A_VALUE and (found := _COLUMN.search(message)):
            return f"A value does not fit the column {found[1]}, so the database stored another in its place."
        if code in _BREAKS_A_CHECK:
            return "A row breaks a CHECK, so the database skipped it."
    return ""
