"""Addresses, ranges and formulas of a workbook."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from openpyxl.utils import column_index_from_string, get_column_letter, range_boundaries

from effectcheck import Undecidable

MAX_RANGE_CELLS = 500_000

_TEXT = r'"(?:[^"]|"")*"'
_SHEET = r"'(?:[^']|'')+'|[\w.]+"
_CELL = r"\$?[A-Z]{1,3}\$?\d+"
_REFERENCE = re.compile(
    rf"{_TEXT}|\[[^\]]*\]|(?<![\w.$])(?:(?P<sheet>{_SHEET})!)?"
    rf"(?P<area>{_CELL}(?::{_CELL})?|\$?[A-Z]{{1,3}}:\$?[A-Z]{{1,3}}|\$?\d+:\$?\d+)(?![\w.(])"
)
_THIS_ROW = re.compile(r"\b[\w.]*\[\[#This Row\], ?\[([^\]]*)\]\]|(?:\b[\w.]+)?\[@\[?([^\[\]]*)\]?\]")
_SPILL = re.compile(r"_xlfn\.ANCHORARRAY\(([^()]*)\)")
_SPELLING = re.compile(
    rf"({_TEXT})|'([\w.]+)'(?=!)|_xl(?:fn|ws|pm)\.|^\{{|(?<=[,(+*/&=<>-]) +| +(?=[,)+*/&=<>-])|(\w+)"
)


class Area(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    def __str__(self) -> str:
        first, last = address(self.top, self.left), address(self.bottom, self.right)
        return first if first == last else f"{first}:{last}"

    def positions(self) -> Iterator[tuple[int, int]]:
        if (self.right - self.left + 1) * (self.bottom - self.top + 1) > MAX_RANGE_CELLS:
            raise Undecidable(f"the range has over {MAX_RANGE_CELLS:,} cells")
        rows, columns = range(self.top, self.bottom + 1), range(self.left, self.right + 1)
        return ((row, column) for row in rows for column in columns)

    def addresses(self) -> list[str]:
        return [address(*position) for position in self.positions()]


def area(written: str) -> Area:
    try:
        left, top, right, bottom = range_boundaries(written.strip().replace("$", "").upper())
        (left, right), (top, bottom) = sorted((left or 1, right or 2**14)), sorted((top or 1, bottom or 2**20))
        return Area(left, top, right, bottom)
    except ValueError:
        raise Undecidable("a range is not written as in A1:B2") from None


def address(row: int, column: int) -> str:
    if not 1 <= column <= 2**14:
        raise Undecidable("a cell lies outside the sheet")
    return f"{get_column_letter(column)}{row}"


def qualified(written: str, sheet: str) -> str:
    """The reference with its sheet and with no quotes or dollars, as in `Q1!A1:B2`."""
    name, _, cells = written.removeprefix("=").rpartition("!")
    return f"{_unquoted(name) or sheet}!{cells.replace('$', '').upper()}"


def spelt(formula: str) -> str:
    """The formula without what differs between its typed and its stored form: case, spaces and prefixes."""
    formula = formula.removesuffix("}") if formula.startswith("{=") else formula
    formula = _SPILL.sub(r"\1#", formula)
    formula = _THIS_ROW.sub(lambda found: f"[@{found[1] or found[2]}]", formula)
    return _SPELLING.sub(lambda found: found[1] or (found[2] or found[3] or "").upper(), formula)


def renamed(formula: str, old: str, new: str) -> str:
    quoted = "'" + new.replace("'", "''") + "'"
    return spelt(_rewritten(formula, old, "", lambda sheet, cells: f"{quoted}!{cells}"))


def shifted(formula: str, home: str, sheet: str, axis: str, start: int, count: int) -> str:
    """A formula on the sheet `home`, after lines were inserted into `sheet`, or deleted if `count` is negative."""
    line = re.compile(r"\d+" if axis == "rows" else "[A-Z]+")

    def shift(prefix: str, cells: str) -> str:
        ends = [int(end) if axis == "rows" else column_index_from_string(end) for end in line.findall(cells)]
        if ends:
            first, last = (ends[0], ends[-1])
            first = first if first < start else max(first + count, start)
            last = last if last < start else max(last + count, start - 1)
            if first > last:
                return f"{prefix}#REF!"
            moved = iter((first, last))
            cells = line.sub(lambda _: str(next(moved)) if axis == "rows" else get_column_letter(next(moved)), cells)
        return prefix + cells

    return _rewritten(formula, sheet, home, shift)


def _rewritten(formula: str, sheet: str, home: str, change: Callable[[str, str], str]) -> str:
    def each(found: re.Match[str]) -> str:
        if not found["area"] or (_unquoted(found["sheet"] or "") or home).casefold() != sheet.casefold():
            return found[0]
        return change(found[0].removesuffix(found["area"]), found["area"])

    return _REFERENCE.sub(each, formula)


def _unquoted(name: str) -> str:
    return name[1:-1].replace("''", "'") if name.startswith("'") else name
