"""The edits of the block `xlsx_edited` that change cells. Each turns the look before into what it must leave."""

import datetime
import re
from contextlib import suppress
from typing import Any, Literal

from msgspec import Struct
from openpyxl.formula.tokenizer import TokenizerError
from openpyxl.formula.translate import Translator, TranslatorError
from openpyxl.utils import column_index_from_string
from openpyxl.utils.datetime import to_excel

from effectcheck import Undecidable
from effectcheck_observers.file.office.facts import OTHERS, Likely, NoMatch, Open, color
from effectcheck_observers.file.office.references import Area, address, area, shifted, spelt
from effectcheck_observers.file.office.workbook import Book, Sheet

CONTENT = ("value", "formula")

_DATE = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d(:\d\d(\.\d+)?)?)?")
_STAYS_TEXT = re.compile(r"(?!\s*(true|false)\s*\Z)\s*[^\W\d]", re.IGNORECASE)


class Edit(Struct, tag_field="do", forbid_unknown_fields=True, kw_only=True):
    sheet: str = ""

    def apply(self, book: Book, after: Book) -> str | None:
        """Gives a doubt, if there is one. `after` only says what a new thing is called, and which facts are read."""

    def own_sheet(self, book: Book, name: str = "") -> Sheet:
        if (name or self.sheet) not in book.sheets:
            raise NoMatch
        return book.sheets[name or self.sheet]

    @staticmethod
    def leave_notes_open(book: Book, after: Book, sheet: str, cells: Area) -> None:
        """Tools differ in whether notes and links go along with their cells."""
        things = book.sheets[sheet].things
        for name in things | after.sheets.get(sheet, Sheet()).things:
            if name.startswith(("note ", "link ")) and _overlap(cells, area(name.split()[1])):
                things[name] = {"kind": Open.ANY, OTHERS: Open.ANY}


class Link(Struct, forbid_unknown_fields=True):
    cell: str
    target: str
    tooltip: str | None = None


class Write(Edit, tag="write"):
    at: str
    """A cell, or `end` for the row below the last one that holds something."""
    rows: list[list[Any]]
    links: list[Link] = []
    dates: bool = True
    """Whether a text such as 2024-01-31 becomes a date."""

    def apply(self, book: Book, after: Book) -> None:
        if not self.sheet and len(book.sheets) > 1:
            raise Undecidable("the call names no sheet, and the workbook has several")
        sheet = self.own_sheet(book, self.sheet or next(iter(book.sheets), ""))
        used = (area(place).top for place, cell in sheet.cells.items() if _content(cell))
        start = area(f"A{max(used, default=0) + 1}" if self.at == "end" else self.at)
        width = max([1, *map(len, self.rows)])
        refuse_filled(sheet, Area(start.left, start.top, start.left + width - 1, start.top + len(self.rows) - 1))
        for row, values in enumerate(self.rows, start.top):
            for column, value in enumerate(values, start.left):
                put(sheet, address(row, column), _entered(value, book, dates=self.dates))
        for link in self.links:
            target = spelt(link.target) if link.target.startswith("#") else link.target
            sheet.things[f"link {area(link.cell)}"] = {"target": Likely(target), "tooltip": link.tooltip}
            cell = sheet.cells.setdefault(str(area(link.cell)), {})
            cell |= {name: Open.ANY for name in book.usual if name not in cell}


class Clear(Edit, tag="clear"):
    range: str
    what: Literal["contents", "formats", "rules", "all"] = "contents"

    def apply(self, book: Book, after: Book) -> str:
        sheet, cells, doubt = self.own_sheet(book), area(self.range), ""
        refuse_filled(sheet, cells)
        gone = {"contents": CONTENT, "formats": book.usual, "rules": (), "all": (*CONTENT, *book.usual)}[self.what]
        for place in cells.addresses():
            sheet.cells[place] = {name: value for name, value in sheet.cells.get(place, {}).items() if name not in gone}
        kinds = {"contents": (), "formats": ("conditional_format",), "rules": ("conditional_format", "validation")}
        for name, thing in list(sheet.things.items()):
            if name.split()[0] in kinds.get(self.what, (*kinds["rules"], "link")):
                covered = [area(part) for part in thing.get("range", name.split()[1]).split()]
                if any(_overlap(cells, part) for part in covered):
                    del sheet.things[name]
                    if not all(_overlap(cells, part) == part for part in covered):
                        doubt = "a rule reaches beyond the range, and what is left of it is not checked"
        return doubt


class Format(Edit, tag="format"):
    range: str
    format: dict[str, Any]

    def apply(self, book: Book, after: Book) -> str:
        sheet = self.own_sheet(book)
        asked = {name: color(str(value)) if name.endswith("color") else value for name, value in self.format.items()}
        if "border_style" in asked:
            asked["border_color"] = "none" if asked["border_style"] == "none" else asked.get("border_color", Open.ANY)
        ranges = [area(name.split()[1]) for name in sheet.things if name.startswith("merge ")]
        hidden = {place for merged in ranges for place in merged.addresses()[1:]}
        hidden |= {place for filled in sheet.filled for place in area(filled).addresses() if place not in sheet.cells}
        places = area(self.range).addresses()
        for place in set(places) - hidden:
            cell = sheet.cells.setdefault(place, {})
            cell |= {
                name: None if value == book.usual[name] else value
                for name, value in asked.items()
                if name in book.usual
            }
        if unread := asked.keys() - book.usual.keys():
            return f"the format {min(unread)} is not checked"
        is_unread = hidden.issuperset(places) or any(_overlap(area(self.range), area(part)) for part in sheet.filled)
        return "the format of cells that are covered or calculated is not checked" * is_unread


class Merge(Edit, tag="merge"):
    range: str

    def apply(self, book: Book, after: Book) -> None:
        """The values in the range are expected to stay, so that one that the merge drops counts as lost."""
        sheet, cells = self.own_sheet(book), area(self.range)
        first, *covered = cells.addresses()
        sheet.things[f"merge {cells}"] = {"range": str(cells)}
        sheet.cells.setdefault(first, {}).update(border_style=Open.ANY, border_color=Open.ANY)
        shown = _content(sheet.cells[first])
        for place in covered:
            content = _content(sheet.cells.get(place, {}))
            sheet.cells[place] = dict.fromkeys(content, Open.ANY) if content == shown else content


class Unmerge(Edit, tag="unmerge"):
    range: str

    def apply(self, book: Book, after: Book) -> None:
        sheet, cells = self.own_sheet(book), area(self.range)
        if not sheet.things.pop(f"merge {cells}", None):
            raise NoMatch
        for place in cells.addresses()[1:]:
            sheet.cells.setdefault(place, {}).update(dict.fromkeys(book.usual, Open.ANY))


class Copy(Edit, tag="copy"):
    range: str
    at: str
    to_sheet: str = ""
    paste: Literal["all", "values", "formulas", "formats"] = "all"
    transpose: bool = False
    skip_blanks: bool = False

    def apply(self, book: Book, after: Book) -> str:
        source, target, cells, start = (
            self.own_sheet(book),
            self.own_sheet(book, self.to_sheet),
            area(self.range),
            area(self.at),
        )
        old, doubt = {place: dict(source.cells.get(place, {})) for place in cells.addresses()}, ""
        refuse_filled(source, cells)
        for row, column in cells.positions():
            down, right = (row - cells.top, column - cells.left)[:: -1 if self.transpose else 1]
            origin, place = address(row, column), address(start.top + down, start.left + right)
            refuse_filled(target, area(place))
            if self.skip_blanks and not _content(old[origin]):
                continue
            new, kept = _moved(old[origin], origin, place), target.cells.get(place, {})
            content = _content(kept if self.paste == "formats" else new)
            if "formula" in new and self.paste == "values":
                content, doubt = {"value": Open.SOME}, "the results of formulas are not calculated, so not checked"
            elif "formula" in new and self.paste != "formats" and self.transpose:
                content, doubt = {"formula": Open.SOME}, "a transposed formula is not checked"
            format = new if self.paste in ("all", "formats") else kept
            target.cells[place] = {name: value for name, value in format.items() if name not in CONTENT} | content
        if self.paste == "all":
            self.leave_notes_open(book, after, self.to_sheet or self.sheet, Area(*start[:2], *area(place)[2:]))
        return doubt


class Key(Struct, forbid_unknown_fields=True):
    column: str
    """A header's text, or a column's letter."""
    order: Literal["ascending", "descending"] = "ascending"


class Sort(Edit, tag="sort"):
    range: str
    by: list[Key]
    has_header: bool = True

    def apply(self, book: Book, after: Book) -> None:
        sheet, cells = self.own_sheet(book), area(self.range)
        rows = _rows(sheet, cells, self.has_header)
        for key in reversed(self.by):
            column = _column(sheet, cells, key.column, self.has_header)
            values = {row: _value(sheet, row, column) for row in rows}
            if any(isinstance(value, str) and re.search(r"[^ 0-9A-Za-z]", value[:1]) for value in values.values()):
                raise Undecidable("a text to sort by starts with a sign, whose place depends on the language")
            ranks = {row: _rank(value) for row, value in values.items() if value is not None}
            rows = sorted(ranks, key=ranks.__getitem__, reverse=key.order == "descending") + [
                r for r in rows if r not in ranks
            ]
        _rearrange(sheet, cells, rows, self.has_header)
        self.leave_notes_open(book, after, self.sheet, cells)


class RemoveDuplicates(Edit, tag="remove_duplicates"):
    range: str
    columns: list[str] = []
    has_header: bool = True

    def apply(self, book: Book, after: Book) -> None:
        sheet, cells = self.own_sheet(book), area(self.range)
        columns = [_column(sheet, cells, name, self.has_header) for name in self.columns]
        firsts: dict[object, int] = {}
        for row in _rows(sheet, cells, self.has_header):
            values = (_value(sheet, row, column) for column in columns or range(cells.left, cells.right + 1))
            firsts.setdefault(tuple(map(_rank, values)), row)
        _rearrange(sheet, cells, list(firsts.values()), self.has_header)
        self.leave_notes_open(book, after, self.sheet, cells)


class Fill(Edit, tag="fill"):
    range: str
    direction: Literal["down", "right"]

    def apply(self, book: Book, after: Book) -> None:
        sheet, cells = self.own_sheet(book), area(self.range)
        refuse_filled(sheet, cells)
        for row, column in cells.positions():
            origin = address(cells.top, column) if self.direction == "down" else address(row, cells.left)
            if origin != (place := address(row, column)):
                sheet.cells[place] = _moved(sheet.cells.get(origin, {}), origin, place)
        self.leave_notes_open(book, after, self.sheet, cells)


class Replace(Edit, tag="replace"):
    old: str
    new: str
    whole_cell: bool = False
    case_sensitive: bool = False
    in_formulas: bool = True

    def apply(self, book: Book, after: Book) -> None:
        pattern = re.escape(self.old).join((r"\A", r"\Z") if self.whole_cell else ("", ""))
        matched = False
        for sheet in [self.own_sheet(book)] if self.sheet else book.sheets.values():
            for cell in sheet.cells.values():
                for name, old in _content(cell).items():
                    is_date = not isinstance(old, str) and re.search("[ymdhs]", str(cell.get("number_format", "")))
                    if (
                        isinstance(old, bool)
                        or (name == "formula" and not self.in_formulas)
                        or (is_date and name == "value")
                    ):
                        continue
                    text, count = re.subn(
                        pattern, lambda _: self.new, str(old), flags=0 if self.case_sensitive else re.I
                    )
                    if count:
                        matched = True
                        cell |= {name: Likely(spelt(text))} if name == "formula" else _retyped(text)
        if not matched:
            raise NoMatch


class InsertLines(Edit, tag="insert_lines"):
    axis: Literal["rows", "columns"]
    start: int
    count: int = 1

    def apply(self, book: Book, after: Book) -> None:
        sheet, count = self.own_sheet(book), -self.count if isinstance(self, DeleteLines) else self.count

        def moved(text: str, home: str = self.sheet) -> str:
            return shifted(text, home, self.sheet, self.axis, self.start, count)

        for merged in (area(name.split()[1]) for name in sheet.things if name.startswith("merge ")):
            first, last = (merged.top, merged.bottom) if self.axis == "rows" else (merged.left, merged.right)
            if first < self.start + self.count and self.start <= last:  # a covered cell's format may come to light
                for place in merged.addresses():
                    content = dict.fromkeys(CONTENT) | _content(sheet.cells.get(place, {}))
                    sheet.cells[place] = content | {OTHERS: Open.ANY}
        sheet.cells = {new: cell for place, cell in sheet.cells.items() if "#" not in (new := moved(place))}
        for name, other in book.sheets.items():
            for cell in other.cells.values():
                cell |= {"formula": Likely(moved(cell["formula"], name))} if cell.get("formula") else {}
        for place in self.own_sheet(after).cells if self.sheet in after.sheets and count > 0 else ():
            if 0 <= getattr(area(place), "top" if self.axis == "rows" else "left") - self.start < count:
                # New lines take their neighbours' format, and a table fills in its own cells.
                sheet.cells[place] = {"value": Likely(None), "formula": Likely(None), OTHERS: Open.ANY}


class DeleteLines(InsertLines, tag="delete_lines"):
    pass


def _entered(value: Any, book: Book, *, dates: bool = True) -> dict[str, Any]:
    if not isinstance(value, str):
        return {"value": value}
    if value.startswith("=") and len(value) > 1:
        return {"formula": Likely(spelt(value))}
    if dates and _DATE.fullmatch(value):
        with suppress(ValueError):
            return {"value": to_excel(datetime.datetime.fromisoformat(value), book.epoch), "number_format": Open.SOME}
    return {"value": value.replace("\r\n", "\n") or None}


def _retyped(text: str) -> dict[str, Any]:
    """A cell after a replacement, which Excel reads as if it were typed."""
    if not text or _STAYS_TEXT.match(text):
        return {"value": text or None}
    with suppress(ValueError):
        return {"value": Likely(float(text))}
    return {"value": Likely(text), "number_format": Open.ANY}


def put(sheet: Sheet, place: str, facts: dict[str, Any]) -> None:
    cell = sheet.cells.get(place, {})
    sheet.cells[place] = {name: value for name, value in cell.items() if name not in CONTENT} | facts
    if "number_format" in facts:  # a tool may widen the column, so that the date shows
        sheet.layout[f"column_widths_chars.{place.rstrip('0123456789')}"] = Open.ANY


def _content(cell: dict[str, Any]) -> dict[str, Any]:
    return {name: cell[name] for name in CONTENT if name in cell}


def _moved(cell: dict[str, Any], origin: str, place: str) -> dict[str, Any]:
    if "formula" not in cell:
        return dict(cell)
    try:
        return cell | {"formula": Likely(Translator(cell["formula"], origin).translate_formula(place))}
    except (TokenizerError, TranslatorError):
        raise Undecidable("a formula cannot be worked out for its new place") from None


def _rows(sheet: Sheet, cells: Area, has_header: bool) -> list[int]:
    refuse_filled(sheet, cells)
    return sorted({row for row, _ in cells.positions()})[has_header:]


def _rearrange(sheet: Sheet, cells: Area, rows: list[int], has_header: bool) -> None:
    old = {place: sheet.cells.pop(place, {}) for place in cells._replace(top=cells.top + has_header).addresses()}
    sheet.cells |= {place: {"value": Likely(None), "formula": Likely(None), OTHERS: Open.ANY} for place in old}
    for row, source in enumerate(rows, cells.top + has_header):
        for column in range(cells.left, cells.right + 1):
            new = _moved(old[address(source, column)], address(source, column), address(row, column))
            # Tools differ in how they order and match texts.
            likely = {name: value if isinstance(value, Likely) else Likely(value) for name, value in new.items()}
            sheet.cells[address(row, column)] = {OTHERS: Likely(None)} | likely


def _column(sheet: Sheet, cells: Area, name: str, has_header: bool) -> int:
    for column in range(cells.left, cells.right + 1) if has_header else ():
        if str(sheet.cells.get(address(cells.top, column), {}).get("value", "")).casefold() == name.casefold():
            return column
    try:
        return int(column_index_from_string(name))
    except ValueError:
        raise NoMatch from None


def _value(sheet: Sheet, row: int, column: int) -> Any:
    if "formula" in (cell := sheet.cells.get(address(row, column), {})):
        raise Undecidable("the rows are told apart by a formula, which is not calculated")
    return cell.get("value")


def _rank(value: Any) -> tuple[int, Any]:
    return (1, value.casefold()) if isinstance(value, str) else (2 if isinstance(value, bool) else 0, value)


def _overlap(one: Area, other: Area) -> Area | None:
    both = Area(*map(max, one[:2], other[:2]), *map(min, one[2:], other[2:]))
    return both if both.left <= both.right and both.top <= both.bottom else None


def refuse_filled(sheet: Sheet, cells: Area) -> None:
    if any(_overlap(cells, area(filled)) for filled in sheet.filled):
        raise Undecidable("the range meets the results of an array formula or a pivot table")
