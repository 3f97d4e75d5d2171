"""The edits of the block `docx_edited`. Each changes the tree of the look before into what it must leave."""

import re
from contextlib import suppress
from typing import Any, Literal

import msgspec
from msgspec import Struct

from effectcheck import Undecidable
from effectcheck_observers.file.office.document import Document, Node, Run, facts_of
from effectcheck_observers.file.office.facts import (
    OTHERS,
    About,
    Expected,
    Facts,
    Likely,
    NoMatch,
    Open,
    color,
    is_color,
)

_OF_TEXT = ("bold", "italic", "underline", "strikethrough", "color", "font_size", "font_name")
_POINTS = {"points": 1, "inches": 72, "cm": 72 / 2.54}
_MAX_CELLS = 100_000


class Edit(Struct, tag_field="do", forbid_unknown_fields=True, kw_only=True):
    def apply(self, document: Document, after: Document) -> Expected | None:
        """`after` only says how the file spells a name, and whether a doubt applies."""


class Create(Edit, tag="create"):
    title: str = ""
    author: str = ""

    def apply(self, document: Document, after: Document) -> Expected:
        had = sum(bool(paragraph.text or "picture" in paragraph.format) for paragraph in document.paragraphs())
        lost = f"it was already there, and its {had:,} paragraph{'s were' if had > 1 else ' was'} wiped" if had else ""
        asked = {"title": self.title or Open.ANY, "author": self.author or Open.ANY}
        emptied = {place: {"text": Likely(None), OTHERS: Open.ANY} for place in facts_of(document)}
        return Expected(emptied | {"the document": asked}, destroys=lost)


class Insert(Edit, tag="insert"):
    texts: list[str]
    near: int | str | None = None
    """The index of a paragraph, or a text in it. The default is the end of the document."""
    position: Literal["before", "after"] = "after"
    format: dict[str, Any] = {}

    def apply(self, document: Document, after: Document) -> None:
        at = _end(document)
        if self.near is not None:
            at = _index(document, _paragraph(document, self.near)) + (self.position == "after")
        document.children[at:at] = [_new_paragraph(text, self.format, after) for text in self.texts]


class InsertTable(Edit, tag="insert_table"):
    rows: int
    columns: int
    data: list[list[str | int | float]] = []

    def apply(self, document: Document, after: Document) -> None:
        # Data beyond the table's size is expected too, since the caller did not ask for it to be dropped.
        def texts(row: int) -> list[str]:
            given = list(map(str, self.data[row])) if row < len(self.data) else []
            return given[: self.columns] + [""] * (self.columns - len(given)) + [*filter(None, given[self.columns :])]

        if max(self.rows, 1) * max(self.columns, 1) > _MAX_CELLS:
            raise Undecidable(f"the table has over {_MAX_CELLS:,} cells")
        rows = [texts(row) for row in range(max(self.rows, len(self.data))) if row < self.rows or any(texts(row))]
        cells = [[Node("cell", {OTHERS: Open.ANY}, children=[_new_paragraph(t, {}, after)]) for t in r] for r in rows]
        table = Node("table", {OTHERS: Open.ANY}, children=[Node("row", children=row) for row in cells])
        document.children.insert(_end(document), table)


class Delete(Edit, tag="delete"):
    paragraph: int

    def apply(self, document: Document, after: Document) -> None:
        del document.children[_index(document, _paragraph(document, self.paragraph))]


class Replace(Edit, tag="replace"):
    old: str
    new: str

    def apply(self, document: Document, after: Document) -> None:
        if not self.old:
            raise Undecidable("the text to replace is empty")
        found = [p for p in document.paragraphs() if self.old in p.text and not _is_contents(p)]
        if not found:
            raise NoMatch
        for paragraph in found:
            letters = _letters(paragraph)
            for match in reversed(list(re.finditer(re.escape(self.old), paragraph.text))):
                formats = [format for _, format in letters[match.start() : match.end()]]
                # Where the old text had several formats, the new one may have any of them.
                mixed = {name for format in formats for name in format | formats[0] if _varies(formats, name)}
                paragraph.format |= dict.fromkeys(mixed, Open.ANY)
                letters[match.start() : match.end()] = [(_as_stored(self.new), formats[0])]
            paragraph.runs = [run for run in letters if run[0]]


class ReplaceSection(Edit, tag="replace_section"):
    heading: str
    texts: list[str]

    def apply(self, document: Document, after: Document) -> None:
        paragraphs, asked = document.of_kind("paragraph"), self.heading.strip().lower()
        starts = [i for i, p in enumerate(paragraphs) if p.text.strip().lower() == asked and not _is_contents(p)]
        if not starts:
            raise NoMatch
        for paragraph in paragraphs[starts[0] + 1 :]:
            if paragraph.format["style"].lower().startswith(("heading", "título", "toc")):
                break
            del document.children[_index(document, paragraph)]
        Insert(texts=self.texts, near=starts[0]).apply(document, after)


class FormatText(Edit, tag="format_text"):
    paragraph: int
    start: int
    end: int
    format: dict[str, Any]

    def apply(self, document: Document, after: Document) -> None:
        paragraph = _paragraph(document, self.paragraph)
        if "fields" in paragraph.format:
            raise Undecidable("the paragraph has a field or a symbol, whose characters tools count in different ways")
        letters, asked = _letters(paragraph), _text_format(self.format)
        if not 0 <= self.start < self.end <= len(letters):
            raise NoMatch
        paragraph.runs = [(c, f | asked if self.start <= i < self.end else f) for i, (c, f) in enumerate(letters)]


class Cells(Struct, forbid_unknown_fields=True):
    """Some cells of a table. Leaving out the row or the column selects all rows or all columns."""

    row: int | None = None
    column: int | None = None
    every: int | None = None
    """Also each row that is a multiple of this further down."""
    text: str | None = None
    format: dict[str, Any] = {}

    def includes(self, row: int, column: int) -> bool:
        below = row - (row if self.row is None else self.row)
        return self.column in (None, column) and (
            below == 0 or bool(self.every and below > 0 and not below % self.every)
        )


class FormatTable(Edit, tag="format_table"):
    table: int
    cells: list[Cells] = []
    format: dict[str, Any] = {}

    def apply(self, document: Document, after: Document) -> Expected:
        table, doubt = _table(document, self.table), ""
        table.format |= _other_format(self.format)
        grid = {(r, c): cell for r, row in enumerate(table.children) for c, cell in enumerate(row.children)}
        for asked in self.cells:
            chosen = [cell for place, cell in grid.items() if asked.includes(*place)]
            format = _other_format(asked.format)
            alignment = {"alignment": format.pop("alignment")} if "alignment" in format else {}
            if not chosen and not asked.every:
                doubt = "the edit names a cell that the table does not have"
            if "fill" in format and not is_color(asked.format["fill"].removeprefix("#").upper()):
                doubt = "the fill is not given as six hexadecimal digits, so it may not show"
                format["fill"] = Likely(format["fill"]) if _has_fill(after, asked.format["fill"]) else format["fill"]
            for cell in chosen:
                is_merged = "merged_into" in cell.format
                cell = grid[tuple(cell.format["merged_into"])] if is_merged else cell
                cell.format |= {name: Likely(value) for name, value in format.items()} if is_merged else format
                if "fill" in format and "pattern" not in format:
                    cell.format["pattern"] = Open.ANY
                if asked.text is not None:
                    cell.children = [_new_paragraph(asked.text, {}, after)]
                for paragraph in cell.of_kind("paragraph"):
                    paragraph.format |= alignment
                    paragraph.runs = [(text, old | _text_format(asked.format)) for text, old in paragraph.runs]
        return Expected(facts_of(document), doubt=doubt)


class Merge(Edit, tag="merge"):
    table: int
    rows: tuple[int, int]
    columns: tuple[int, int]

    def apply(self, document: Document, after: Document) -> None:
        (top, bottom), (left, right) = self.rows, self.columns
        rows = _table(document, self.table).children[top : bottom + 1]
        cells = [cell for row in rows for cell in row.children[left : right + 1]]
        if min(top, left) < 0 or not cells or len(cells) != (bottom - top + 1) * (right - left + 1):
            raise NoMatch
        if any("merged_into" in cell.format for cell in cells):
            raise Undecidable("some of the cells were merged already")
        cells[0].children = [child for cell in cells for child in cell.children if not _is_blank(child)]
        with suppress(IndexError, NoMatch):  # a tool may keep or drop the blank paragraphs
            made = _table(after, self.table).children[top].children[left].children
            if [child for child in made if not _is_blank(child)] == cells[0].children:
                cells[0].children = made
        cells[0].format["width"] = Open.ANY
        for cell in cells[1:]:
            cell.format, cell.children = {"merged_into": [top, left]}, []


class AddStyle(Edit, tag="add_style"):
    name: str
    based_on: str = ""
    format: dict[str, Any] = {}

    def apply(self, document: Document, after: Document) -> Expected:
        base = {"based_on": _style(self.based_on, after)} if self.based_on else {}
        asked = {"name": self.name, **_text_format(self.format), **base, OTHERS: Open.ANY}
        return Expected(facts_of(document) | {"the style": asked})


class AddNote(Edit, tag="add_note"):
    near: int | str
    text: str

    def apply(self, document: Document, after: Document) -> None:
        def times_typed(tree: Document) -> int:
            return sum(self.text in paragraph.text for paragraph in tree.paragraphs())

        if times_typed(after) > times_typed(document):
            raise Undecidable("the note's text was typed into the body, and Word will not treat it as a note")
        format = _paragraph(document, self.near).format
        format["notes"] = Likely([*format["notes"], self.text.strip()]) if "notes" in format else [self.text.strip()]


_EDITS = Create | Insert | InsertTable | Delete | Replace | ReplaceSection | FormatText | FormatTable | Merge


def expect(before: str, written: Any, after: str) -> tuple[Facts, Expected, Facts]:
    edit: Edit = msgspec.convert(written, _EDITS | AddStyle | AddNote, strict=False)
    old, new = (msgspec.json.decode(text, type=Document) if text else Document("document") for text in (before, after))
    had, has = facts_of(old) if before else {}, facts_of(new) if after else {}
    if isinstance(edit, AddStyle):  # tools add the styles that they need, so the others are not compared
        for facts, tree in ((had, old), (has, new)):
            if (name := _style(edit.name, tree)) in tree.styles:
                facts["the style"] = {"name": edit.name, **tree.styles[name]}
    try:
        return had, edit.apply(old, new) or Expected(facts_of(old)), has
    except NoMatch:
        return had, Expected(had, applies=False), has


def _paragraph(document: Document, near: int | str) -> Node:
    for index, paragraph in enumerate(document.of_kind("paragraph")):
        if index == near if isinstance(near, int) else near and near in paragraph.text and not _is_contents(paragraph):
            return paragraph
    raise NoMatch


def _table(document: Document, index: int) -> Node:
    if not 0 <= index < len(tables := document.of_kind("table")):
        raise NoMatch
    return tables[index]


def _index(document: Document, node: Node) -> int:
    return next(index for index, child in enumerate(document.children) if child is node)


def _end(document: Document) -> int:
    return sum(child.kind in ("paragraph", "table", "content control") for child in document.children)


def _is_contents(paragraph: Node) -> bool:
    """Word writes a table of contents anew, so tools leave it alone."""
    return str(paragraph.format["style"]).lower().startswith("toc")


def _is_blank(node: Node) -> bool:
    return node.kind == "paragraph" and not node.runs and node.format.keys() <= {"style", "alignment"}


def _has_fill(document: Document, fill: str) -> bool:
    return any(facts.get("fill") == fill.upper() for facts in facts_of(document).values())


def _new_paragraph(text: str, format: dict[str, Any], after: Document) -> Node:
    own = _other_format(format) | {"style": _style(format["style"], after) if format.get("style") else Open.SOME}
    runs = [(_as_stored(text), _text_format(format))] if text else []
    return Node("paragraph", {"page_breaks": None, "text": _as_stored(text) or None, **own, OTHERS: Open.ANY}, runs)


def _style(name: str, document: Document) -> str:
    """Word also knows `Heading 1` as `heading 1` and `Heading1`."""
    alike = (known for known in document.styles if known.replace(" ", "").lower() == name.replace(" ", "").lower())
    return name if name in document.styles else next(alike, name)


def _text_format(format: dict[str, Any]) -> dict[str, Any]:
    asked = {name: value for name, value in format.items() if name in _OF_TEXT and value != ""}
    for name in asked.keys() - {"color", "font_name"}:  # servers take "true" and "12" as well
        asked[name] = msgspec.convert(asked[name], float if name == "font_size" else bool, strict=False)
    return asked | ({"color": color(asked["color"])} if "color" in asked else {})


def _other_format(format: dict[str, Any]) -> dict[str, Any]:
    def as_read(name: str, value: Any) -> Any:
        if name.startswith("padding") or name.endswith("width"):
            return _length(*value) if isinstance(value, list) else _length(value, "points")
        if name == "picture":
            return Open.SOME
        return color(value) if name == "fill" else value

    return {name: as_read(name, value) for name, value in format.items() if name not in _OF_TEXT and value is not False}


def _length(amount: Any, unit: str) -> Any:
    if amount is None or (unit := unit.lower()) == "auto":
        return Open.ANY if amount is None else unit
    if unit not in (*_POINTS, "percent"):
        raise Undecidable("the unit of a length is not known")
    number = msgspec.convert(amount, float, strict=False)
    return Likely(f"{number:g}%") if unit == "percent" else About(number * _POINTS[unit], 0.3)


def _as_stored(text: str) -> str:
    return text.replace("\r", "\n")


def _letters(paragraph: Node) -> list[Run]:
    return [(letter, format) for text, format in paragraph.runs for letter in text]


def _varies(formats: list[dict[str, Any]], name: str) -> bool:
    return any(format.get(name) != formats[0].get(name) for format in formats)
