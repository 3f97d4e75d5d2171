"""Turns the lines of a CSV file or a sheet into rows that are keyed by the names in its header."""

from collections.abc import Iterator
from typing import Any

from effectcheck.core.documents import Unreadable

Line = tuple[int, list[Any]]
"""Its number in the file or sheet, and its cells."""

_TITLE = "if a title is above the header, set header_line"


def keyed_rows(lines: Iterator[Line]) -> list[dict[str, Any]]:
    """The first line is the header."""
    first, header = next(lines, (1, []))
    names = _names(first, header)
    width = len(names)
    rows: list[dict[str, Any]] = []
    for number, cells in lines:
        if cells == header:
            raise Unreadable(f"line {number} repeats the header")
        if len(cells) != width:
            if len(cells) < width or not is_blank(cells[width:]):
                more = len(cells) > width
                fix = _TITLE if more else "give it one for each column"
                amount = "more" if more else "fewer"
                raise Unreadable(f"line {number} has {amount} cells than the header in line {first}; {fix}")
            cells = cells[:width]
        rows.append(dict(zip(names, cells, strict=True)))
    return rows


def is_blank(cells: list[Any]) -> bool:
    for cell in cells:  # noqa: SIM110 (a generator costs three times as much, for each row)
        if cell is not None and (not isinstance(cell, str) or cell.strip()):
            return False
    return True


def _names(number: int, header: list[Any]) -> list[str]:
    if not all(isinstance(cell, str | int | float | None) for cell in header):
        raise Unreadable(f"the header in line {number} has a formula with no stored value")
    names = ["" if cell is None else str(cell).strip() for cell in header]
    while names and not names[-1]:
        names.pop()
    # Data frames save their index as a first column with no name.
    if "" in (names[1:] if len(names) > 2 else names):
        raise Unreadable(f"a column has no name in line {number}; {_TITLE}")
    if len(set(names)) < len(names):
        raise Unreadable(f"two columns have the same name in line {number}")
    return names
