"""The edits of the block `xlsx_edited` that change sheets and the things on them."""

import datetime
import re
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from typing import Any, Literal, Union

import msgspec
from openpyxl.utils import get_column_letter
from openpyxl.utils.datetime import to_excel

from effectcheck import Undecidable
from effectcheck_observers.file.office.cell_edits import CONTENT, DeleteLines, Edit, InsertLines, Write
from effectcheck_observers.file.office.csv_import import Import
from effectcheck_observers.file.office.facts import OTHERS, About, Expected, Facts, Likely, NoMatch, Open, color
from effectcheck_observers.file.office.references import area, qualified, renamed, spelt
from effectcheck_observers.file.office.workbook import Book, Sheet

Kind = Literal["chart", "image", "table", "pivot_table", "conditional_format", "validation", "note", "name"]

_FORMULAS = ("formula", "minimum", "maximum", "refers_to")
_SPELT_ONE_WAY = ("text", "title", "author", "options", "freeze_panes", "visibility")


class Create(Edit, tag="create"):
    sheets: list[str] = []
    overwrite: bool = False
    rows: dict[str, list[list[Any]]] = {}
    """What each new sheet holds. They stand in for `sheets`."""
    dates: bool = True

    def apply(self, book: Book, after: Book) -> None:
        kept = {} if self.overwrite else book.sheets
        book.things = {} if self.overwrite else book.things
        names = self.sheets or sorted(self.rows, key=[*after.sheets, *self.rows].index) or after.sheets or ["Sheet1"]
        book.sheets = {name: kept.get(name) or _empty_sheet() for name in names}
        for name, rows in self.rows.items():
            Write(sheet=name, at="A1", rows=rows, dates=self.dates).apply(book, after)


class AddSheet(Edit, tag="add_sheet"):
    position: int | None = None

    def apply(self, book: Book, after: Book) -> None:
        if self.sheet in book.sheets:
            raise Undecidable("a sheet of that name was there already")
        book.sheets[self.sheet] = _empty_sheet()
        _move(book, self.sheet, self.position)


class RenameSheet(Edit, tag="rename_sheet"):
    to: str

    def apply(self, book: Book, after: Book) -> None:
        self.own_sheet(book)
        book.sheets = {self.to if name == self.sheet else name: sheet for name, sheet in book.sheets.items()}
        for sheet in book.sheets.values():
            _rename_in(sheet, self.sheet, self.to)


class CopySheet(Edit, tag="copy_sheet"):
    to: str

    def apply(self, book: Book, after: Book) -> None:
        book.sheets[self.to] = copy = deepcopy(self.own_sheet(book))
        _rename_in(copy, self.sheet, self.to)
        # The copy's tables get new names, so its things are only counted.
        made = after.sheets.get(self.to, Sheet()).things
        if sorted(name.split()[0] for name in made) == sorted(name.split()[0] for name in copy.things):
            copy.things = made


class DeleteSheet(Edit, tag="delete_sheet"):
    def apply(self, book: Book, after: Book) -> None:
        self.own_sheet(book)
        del book.sheets[self.sheet]
        for sheet in book.sheets.values():  # a tool may turn a reference to it into #REF!
            _rename_in(sheet, self.sheet, self.sheet)


class Layout(Edit, tag="layout"):
    layout: dict[str, Any]

    def apply(self, book: Book, after: Book) -> str:
        layout, asked, unread = self.own_sheet(book).layout, dict(self.layout), []
        _move(book, self.sheet, asked.pop("position", None))
        layout |= {f"column_widths_chars.{name.upper()}": Open.NEW for name in asked.pop("autofit_columns", ())}
        for axis in ("rows", "columns"):
            for change in asked.pop(axis, ()):
                if change["action"] not in ("hide", "show"):
                    unread.append(change["action"])
                    continue
                for line in _lines(axis, change["span"]):
                    layout[f"hidden_{axis}.{line}"] = change["action"] == "hide" or None
                    layout |= {f"column_widths_chars.{line}": Open.ANY} if axis == "columns" else {}
        for name, value in _flat(asked):
            group, _, line = name.partition(".")
            if group in ("column_widths_chars", "row_heights_pt"):
                layout[f"{group}.{line.upper()}"] = About(float(value), 0.01)
            elif name in layout:
                layout[name] = _as_read(name, value, self.sheet, book)
            else:
                unread.append(name)
        return _not_checked(unread)


class Set(Edit, tag="set"):
    """Adds a thing, or changes the one that `name` names. A note is named by its cell."""

    kind: Kind
    name: str = ""
    replaces: str = ""
    facts: list[dict[str, Any]] = []

    def apply(self, book: Book, after: Book) -> str:
        if self.kind == "chart" and self.sheet not in book.sheets:  # it gets a sheet of its own
            book.sheets[self.sheet] = _empty_sheet()
        things = self.own_sheet(book).things if self.sheet else book.things
        made = after.sheets.get(self.sheet, Sheet()).things if self.sheet else after.things
        new = (name for name in made if name.startswith(f"{self.kind} ") and name not in things)
        key = _key(self.kind, self.name, things | made) if self.name else next(new, f"{self.kind} that is new")
        asked = {name: value for facts in self.facts for name, value in _flat(facts)}
        unread = [name for name in asked if key in made and name not in made[key]]
        if self.kind == "validation" and "source" in asked:  # here it is a formula, with its dollars
            asked["formula"] = asked.pop("source")
        wanted = {name: _as_read(name, value, self.sheet, book) for name, value in asked.items() if name not in unread}
        things.pop(_key(self.kind, self.replaces, things) if self.replaces else "", None)
        things[key] = {"kind": self.kind, **wanted, OTHERS: Open.ANY}
        return _not_checked(unread)


class Remove(Edit, tag="remove"):
    kind: Kind
    name: str

    def apply(self, book: Book, after: Book) -> None:
        things = self.own_sheet(book).things if self.sheet else book.things
        if things.pop(_key(self.kind, self.name, things), None) is None:
            raise NoMatch


def expect(before: str, written: Any, after: str) -> tuple[Facts, Expected, Facts]:
    edit: Edit = msgspec.convert(written, Union[(*Edit.__subclasses__(), DeleteLines, Import)], strict=False)
    old, new = (msgspec.json.decode(text, type=Book) if text else Book() for text in (before, after))
    # References move with their cells. That is worked out for formulas, and not for the things on a sheet.
    cells_only = isinstance(edit, InsertLines | RenameSheet)
    had, has = _facts(old, cells_only), _facts(new, cells_only)
    try:
        doubt = edit.apply(old, new) or ""
    except NoMatch:
        return had, Expected(had, applies=False), has
    wanted = _facts(old, cells_only)
    for place, facts in wanted.items():
        if "kind" in facts:  # a tool may rightly adapt a thing to an edit, as when a table grows
            facts |= {name: Likely(value) for name, value in facts.items() if had.get(place, {}).get(name) == value}
    if isinstance(edit, InsertLines) and had == has and not _moves_a_cell(had, wanted):
        raise Undecidable("no cell lies beyond these lines, so the edit leaves no trace")
    lost = sum(any(name in facts for name in CONTENT) for facts in had.values())
    wiped = isinstance(edit, Create) and lost and not edit.overwrite and had != has
    return had, Expected(wanted, doubt=doubt, destroys="it was already there, and was replaced" if wiped else ""), has


def _facts(book: Book, cells_only: bool) -> Facts:
    facts: Facts = {"the workbook": {"list of sheets": list(book.sheets)}} if book.sheets else {}
    groups = [(book.things, "")]
    for name, sheet in book.sheets.items():
        facts |= {f"{name}!{place}": dict(cell) for place, cell in sheet.cells.items() if cell}
        groups += [(sheet.things, f" on {name}"), ({f"sheet {name}": sheet.layout}, "")]
    for things, where in () if cells_only else groups:
        for name, thing in things.items():
            facts[f"the {name}{where}"] = {"kind": name.split()[0], **thing}
    return facts


def _moves_a_cell(had: Facts, wanted: Facts) -> bool:
    def contents(facts: Facts) -> Facts:
        plain = {p: {n: getattr(v, "value", v) for n, v in cell.items() if n in CONTENT} for p, cell in facts.items()}
        return {place: cell for place, cell in plain.items() if any(value is not None for value in cell.values())}

    return contents(had) != contents(wanted)


def _empty_sheet() -> Sheet:
    return Sheet(layout={OTHERS: Open.ANY})


def _move(book: Book, name: str, position: int | None) -> None:
    if position is not None:
        names = [other for other in book.sheets if other != name]
        names.insert(position - 1, name)
        book.sheets = {other: book.sheets[other] for other in names}


def _rename_in(sheet: Sheet, old: str, new: str) -> None:
    for cell in sheet.cells.values():
        cell |= {"formula": Likely(renamed(cell["formula"], old, new))} if "formula" in cell else {}


def _key(kind: str, name: str, things: Facts) -> str:
    key = f"{kind} {area(name) if kind == 'note' else name}"
    return next((known for known in things if known.casefold() == key.casefold()), key)


def _lines(axis: str, span: str) -> list[str]:
    lines = area(span if ":" in span else f"{span}:{span}")
    if axis == "rows":
        return [str(row) for row, _ in lines._replace(right=lines.left).positions()]
    return [get_column_letter(column) for column in range(lines.left, lines.right + 1)]


def _flat(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Each value inside it, under a dotted name such as `series.0.name`."""
    if isinstance(value, dict) or (isinstance(value, list) and all(isinstance(item, dict) for item in value)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flat(item, f"{name}.{key}".lstrip("."))
    else:
        yield name, value


def _as_read(path: str, value: Any, sheet: str, book: Book) -> Any:
    """A fact of an edit, as the look spells it."""
    name = path.rpartition(".")[2]
    if name.endswith("_cm"):
        return About(float(value))
    if name in ("range", "at", "freeze_panes") and re.fullmatch(r"[$\w:]*\d", value):
        value = str(area(value))
    elif name in _FORMULAS or path == "values":
        value = [_operand(item, book) for item in value] if isinstance(value, list) else _operand(value, book)
    elif name in ("source", "values", "categories") or (path.startswith("series.") and "!" in str(value)):
        value = qualified(value, sheet)
    elif name.endswith(("color", "colors")):
        value = list(map(color, value)) if isinstance(value, list) else color(value)
    elif name == "show":
        value = sorted(value)
    return (value or None) if name in _SPELT_ONE_WAY else Likely(value)


def _operand(value: Any, book: Book) -> str:
    with suppress(ValueError):
        if "-" in str(value):
            return str(int(to_excel(datetime.date.fromisoformat(str(value)), book.epoch)))
    return spelt(str(value).removeprefix("="))


def _not_checked(names: list[str]) -> str:
    return f"{names[0]} is not checked, and the rest is as you asked" if names else ""
