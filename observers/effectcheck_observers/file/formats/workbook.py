"""Excel workbooks, through openpyxl.

Its parser of sheets is used directly. Its worksheets drop the values under merged cells, trust a sheet's stated size,
and give a cell's formula or its value but never both.
"""

import datetime
import math
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from effectcheck import Unavailable
from effectcheck.core.documents import Unreadable
from effectcheck_observers.file.content import OverLimit, check_time
from effectcheck_observers.file.formats import archive
from effectcheck_observers.file.formats.header import Line, is_blank, keyed_rows

MAX_CELLS = 500_000
MAX_CHARS = 32_000_000
"""In all cells. A text or a formula that is stored once can be used in any number of them."""

MAIN = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
_STREAMED = re.compile(r"xl/(worksheets/[^/]+|sharedStrings|calcChain)\.xml")
_STALE = re.compile(rb"""fullCalcOnLoad=["'](1|true)|calcMode=["']manual""")
_LIKE_A_FORMULA = re.compile("'*=")
_NOT_CALCULATED = Unavailable("a formula has no stored value that is known to be current; read `cells` for its text")

_Grid = dict[int, dict[int, Any]]
"""Values by row and column, counted from 1."""


def read_xlsx(data: bytes, deadline: float = math.inf, header_line: int = 1) -> dict[str, Any]:
    with opened(data, deadline) as book:
        return book.read(header_line)


@contextmanager
def opened(data: bytes, deadline: float) -> Iterator["Workbook"]:
    streamed = archive.opened(data, "xlsx", deadline, lambda name: bool(_STREAMED.fullmatch(name)))
    with streamed as file, warnings.catch_warnings(action="ignore"):  # the library's warnings quote the document
        yield Workbook(file, deadline)


class Workbook:
    def __init__(self, file: Any, deadline: float) -> None:
        from openpyxl.reader.excel import ExcelReader
        from openpyxl.styles.stylesheet import apply_stylesheet

        self.deadline = deadline
        self._cells = self._chars = 0
        self.reader = reader = ExcelReader(file, read_only=True, keep_links=False)
        reader.read_manifest()
        reader.read_workbook()
        apply_stylesheet(reader.archive, reader.wb)
        self.texts = list(self._shared_texts())
        # Libraries that cannot calculate store 0 or nothing for a formula, and ask Excel to calculate on opening.
        self._stale = bool(_STALE.search(reader.archive.read(reader.parser.workbook_part_name)))

    def read(self, header_line: int) -> dict[str, Any]:
        book: dict[str, Any] = {"sheets": [], "cells": {}, "values": {}, "merged": {}, "rows": {}}
        for sheet, link in self.reader.parser.find_sheets():
            check_time(self.deadline)
            book["sheets"].append(sheet.name)
            for name, part in self._sheet(link.target, header_line).items():
                book[name][sheet.name] = part
        if not book["sheets"] or len(book["cells"]) != len(self.reader.parser.sheets):
            raise Unreadable("its list of sheets is damaged, or it was saved as Strict Open XML")
        return book

    def _shared_texts(self) -> Iterator[str]:
        """The library's own reading of these deletes each `x005F_`, and cannot be interrupted."""
        from openpyxl.xml.constants import SHARED_STRINGS
        from openpyxl.xml.functions import iterparse

        if part := self.reader.package.find(SHARED_STRINGS):
            for _, node in iterparse(self.reader.archive.open(part.PartName[1:])):
                if node.tag == MAIN + "si":
                    check_time(self.deadline)
                    runs = (*node.findall(MAIN + "t"), *node.findall(f"{MAIN}r/{MAIN}t"))
                    yield "".join(run.text or "" for run in runs)
                    node.clear()

    def _sheet(self, part: str, header_line: int) -> dict[str, Any]:
        from openpyxl.utils import get_column_letter
        from openpyxl.worksheet._reader import WorkSheetParser

        book = self.reader.wb
        parser = WorkSheetParser(
            self.reader.archive.open(part), self.texts, True, book.epoch, book._date_formats, book._timedelta_formats
        )
        parse_cell = parser.parse_cell
        cells: dict[str, Any] = {}
        values: dict[str, Any] = {}
        grid: _Grid = {}
        unfilled = False  # whether an array formula has yet to fill other cells, which do not show that

        def keep(element: Any) -> None:
            nonlocal unfilled
            cell = parse_cell(element)
            entered = value = plain(cell["value"])
            if element.find(MAIN + "f") is not None:
                entered = as_entered(formula := parser.parse_formula(element))
                value = "" if value is None and element.get("t") == "str" else value
                value = _NOT_CALCULATED if self._stale or value is None else value
                unfilled |= value is _NOT_CALCULATED and ":" in (getattr(formula, "ref", None) or "")
            elif value is None or value == "":
                return  # it has only a format
            elif cell["data_type"] == "e" and element.get("t") != "e":  # the library's mark for an impossible date
                entered = value = float(element.findtext(MAIN + "v"))
            elif isinstance(value, str) and _LIKE_A_FORMULA.match(value):
                entered = "'" + value
            self.count(entered, value)
            address = f"{get_column_letter(cell['column'])}{cell['row']}"
            cells[address], values[address] = entered, value
            grid.setdefault(cell["row"], {})[cell["column"]] = value

        parser.parse_cell = keep
        for _ in parser.parse():
            check_time(self.deadline)
        merged = sorted(area.ref for area in parser.merged_cells.mergeCell) if parser.merged_cells else []
        if unfilled:
            return {"cells": cells, "values": _NOT_CALCULATED, "merged": merged, "rows": _NOT_CALCULATED}
        return {"cells": cells, "values": values, "merged": merged, "rows": _rows(grid, merged, header_line)}

    def count(self, entered: Any, value: Any) -> None:
        self._cells += 1
        self._chars += len(entered) if isinstance(entered, str) else 0
        self._chars += len(value) if isinstance(value, str) and value is not entered else 0
        if self._cells > MAX_CELLS or self._chars > MAX_CHARS:
            raise OverLimit(f"the workbook has over {MAX_CELLS:,} cells or {MAX_CHARS:,} characters")


def plain(value: Any) -> Any:
    if isinstance(value, str) and "_x" in value:
        from openpyxl.utils.escape import unescape

        return unescape(value)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, datetime.timedelta):
        return f"{value.total_seconds():.3f}".rstrip("0").rstrip(".") + "s"
    return value


def as_entered(formula: Any) -> str:
    """An array formula and a data table are in braces, as Excel shows them."""
    if isinstance(formula, str):
        return formula
    return f"{{{formula.text}}}" if formula.t == "array" else f"{{=TABLE({formula.r1 or ''},{formula.r2 or ''})}}"


def _rows(grid: _Grid, merged: list[str], header_line: int) -> list[dict[str, Any]] | Unavailable:
    from openpyxl.utils import range_boundaries

    numbers = sorted(number for number in grid if number >= header_line)
    left = min((min(grid[number]) for number in numbers), default=1)
    right = max((max(grid[number]) for number in numbers), default=1)

    def lines() -> Iterator[Line]:
        for number in numbers:
            if not is_blank(cells := [grid[number].get(column) for column in range(left, right + 1)]):
                yield number, cells

    try:
        if len(numbers) * (right - left + 1) > 2 * MAX_CELLS:
            raise Unreadable(f"its rows and columns span over {2 * MAX_CELLS:,} cells")
        if any(range_boundaries(area)[3] >= header_line for area in merged):
            raise Unreadable("it has merged cells; if they are a title above the header, set header_line")
        return keyed_rows(lines())
    except Unreadable as error:
        return Unavailable(f"a sheet cannot be read as rows: {error.cause}")
