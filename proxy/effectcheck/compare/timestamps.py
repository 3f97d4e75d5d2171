"""Compares columns that a statement fills with the current time. The tool's time must lie between the two looks."""

import datetime
import re
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from typing import Any

from msgspec.structs import replace

from effectcheck.compare.tables import Cell, Row, Table, Timestamp

_NUMBER = re.compile(r"[0-9]+(?:\.[0-9]+)?")
_FRACTION = re.compile(r"\.[0-9]+")
_ZEROS = str.maketrans("123456789", "0" * 9)

_Time = tuple[str, Any]
"""A format, such as `0000-00-00`, and a time. Only times of one format can be compared."""


def are_times(timestamps: Iterable[Timestamp]) -> bool:
    return all(_time(cell) for _, cell in timestamps)


def latest(table: Table, now: Iterable[Timestamp]) -> list[Timestamp]:
    """For each column, the table's latest value that is not in the future.

    It is as good an upper bound as the clock, and unlike the clock it does not make two looks differ.
    """
    found = []
    for column, cell in now:
        limit, times = _time(cell), _times(column, table)
        past = [other for other, time in times.items() if limit and _between(time, time, limit)]
        found.append((column, max(past, key=times.__getitem__, default=None)))
    return found


def aligned(table: Table, earliest: list[Timestamp], latest: list[Timestamp]) -> Table:
    """Replace each time between the two bounds with the earlier bound, which is what the prediction holds."""
    for (column, first), (_, last) in zip(earliest, latest, strict=False):
        if (start := _time(first)) and (end := _time(last)):
            within = {cell for cell, time in _times(column, table).items() if _between(start, time, end)}
            table = _rewritten(table, column, within, first)
    return table


def without_times(table: Table, timestamps: list[Timestamp]) -> Table:
    """Replace all but NULL in these columns with one value, so that only the other columns can differ."""
    for column, _ in timestamps:
        table = _rewritten(table, column, {cell for cell in _cells(column, table) if cell}, "a time")
    return table


def _between(start: _Time, time: _Time, end: _Time) -> bool:
    return start[0] == time[0] == end[0] and start <= time <= end


def _time(cell: Cell) -> _Time | None:
    if not isinstance(cell, str):
        return None
    form, written = _FRACTION.sub("", cell).translate(_ZEROS), cell.strip("'")
    if _NUMBER.fullmatch(written):
        return form, Decimal(written)
    with suppress(ValueError):
        return form, (datetime.time if written[2:3] == ":" else datetime.datetime).fromisoformat(written)
    return None


def _cells(column: str, table: Table) -> set[Cell]:
    places = [place for place, name in enumerate(table.columns) if name == column]
    return {row[place] for place in places for row in (*(table.rows or ()), *(table.affected or ()))}


def _times(column: str, table: Table) -> dict[Cell, _Time]:
    return {cell: time for cell in sorted(_cells(column, table), key=repr) if (time := _time(cell))}


def _rewritten(table: Table, column: str, cells: set[Cell], new: Cell) -> Table:
    if not cells - {new}:
        return table
    at = table.columns.index(column)

    def rewrite(rows: list[Row] | None) -> list[Row] | None:
        return rows and [(*row[:at], new, *row[at + 1 :]) if row[at] in cells else row for row in rows]

    return replace(table, rows=rewrite(table.rows), affected=rewrite(table.affected))
