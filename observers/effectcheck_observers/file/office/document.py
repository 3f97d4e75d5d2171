"""A Word document as a tree, with the formatting that is set on its text, paragraphs and cells."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import msgspec
from msgspec import Struct

from effectcheck_observers.file.content import check_time
from effectcheck_observers.file.formats import archive
from effectcheck_observers.file.formats.word import CHARACTERS, MAX_COLUMNS, W, nearest, other_parts, prepare, setting
from effectcheck_observers.file.office.facts import Facts

Run = tuple[str, dict[str, Any]]
"""A piece of text, and its format."""

_SWITCHES = {
    "bold": "b",
    "italic": "i",
    "underline": "u",
    "strikethrough": "strike",
    "double_strikethrough": "dstrike",
    "capitals": "caps",
    "small_capitals": "smallCaps",
    "hidden": "vanish",
}
_SIDES = ("top", "bottom", "left", "right")
_DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing}"
_EMBED = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}embed"
_EMU_PER_POINT = 12_700


class Node(Struct, omit_defaults=True):
    kind: str
    """document, paragraph, table, row, cell, content control, header, footer or text box."""
    format: dict[str, Any] = {}
    runs: list[Run] = []
    children: list["Node"] = []

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self.runs)

    def of_kind(self, kind: str) -> list["Node"]:
        return [child for child in self.children if child.kind == kind]

    def paragraphs(self) -> Iterator["Node"]:
        """The paragraphs in it, at any depth."""
        for child in self.children:
            yield from [child] if child.kind == "paragraph" else child.paragraphs()


class Document(Node):
    styles: dict[str, dict[str, Any]] = {}


def read_document(data: bytes, deadline: float) -> str:
    with archive.opened(data, "docx", deadline) as file:
        import docx

        return msgspec.json.encode(_Reader(docx.Document(file), deadline).read()).decode()


def facts_of(node: Node, place: str = "") -> Facts:
    """Things are counted from 0, as tools count them."""
    own = {"text": node.text or None, **node.format}
    for name in dict.fromkeys(name for _, format in node.runs for name in format):
        own.setdefault(name, _spans(node.runs, name))
    facts = {place or "the document": {name: value for name, value in own.items() if value is not None}}
    counts: Counter[str] = Counter()
    for child in node.children:
        name = f"{place}, " * bool(place) + f"{child.kind} {counts[child.kind]}"
        facts |= facts_of(child, name)
        if child.kind == "table":
            facts[name]["count of paragraphs above"] = counts["paragraph"]
        counts[child.kind] += 1
    return facts


def _spans(runs: list[Run], name: str) -> str:
    spans, start = [], 0
    for value, alike in groupby((run for run in runs if run[0]), lambda run: run[1].get(name)):
        end = start + sum(len(text) for text, _ in alike)
        if value is not None:
            spans.append(f"{value:g}" if isinstance(value, float) else str(value))
            spans[-1] += f" at characters {start}-{end}"
        start = end
    return ", ".join(spans)


class _Reader:
    def __init__(self, document: Any, deadline: float) -> None:
        self._document = document
        self._deadline = deadline
        self._styles = {style.style_id: style.name for style in document.styles}
        self._parts = other_parts(document)
        self._notes = {
            (note.tag, note.get(W + "id")): "".join(text.text or "" for text in note.iter(W + "t")).strip()
            for name, root in self._parts
            if name == "notes"
            for note in root
        }

    def read(self) -> Document:
        body, properties = self._document.element.body, self._document.core_properties
        margins = [(name[:-1], root) for name, root in self._parts if name in ("headers", "footers")]
        for root in (body, *(root for _, root in margins)):
            prepare(root)
        others = [*margins, *(("text box", box) for box in body.iter(W + "txbxContent"))]
        children = self._children(body) + [Node(kind, children=self._children(root)) for kind, root in others]
        styles = {
            style.name: _text_format(style.element)
            | {"based_on": self._styles.get(_value(style.element.find(W + "basedOn")))}
            for style in self._document.styles
            if style.name
        }
        format = {"title": properties.title or None, "author": properties.author or None}
        return Document("document", format, [], children, styles)

    def _children(self, parent: Any) -> list[Node]:
        found = []
        for element in parent:
            check_time(self._deadline)
            if element.tag == W + "p":
                found.append(self._paragraph(element))
            elif element.tag == W + "tbl":
                found.append(self._table(element))
            elif inner := self._children(element):
                found.append(Node("content control", children=inner))
        return found

    def _paragraph(self, element: Any) -> Node:
        pictures = [blip.get(_EMBED) for blip in element.iter("{*}blip") if blip.get(_EMBED)]
        extent = element.find(f".//{_DRAWING}extent")
        references = element.iter(W + "footnoteReference", W + "endnoteReference")
        format = {
            "style": self._styles.get(setting(element, "pPr", "pStyle")) or "Normal",
            "alignment": setting(element, "pPr", "jc"),
            "list": self._list_kind(element.find(f"{W}pPr/{W}numPr")),
            "bottom_border": element.find(f"{W}pPr/{W}pBdr/{W}bottom") is not None,
            "page_breaks": sum(item.get(W + "type") == "page" for item in element.iter(W + "br")),
            "section_break": element.find(f"{W}pPr/{W}sectPr") is not None,
            "links": len(element.findall(W + "hyperlink")),
            "fields": sum(1 for _ in element.iter(W + "fldSimple", W + "sdt", W + "smartTag", W + "sym", "{*}oMath")),
            "field_codes": "".join(code.text or "" for code in element.iter(W + "instrText")),
            "comments": sum(1 for _ in element.iter(W + "commentReference")),
            "picture": " ".join(self._digest(picture) for picture in pictures),
            "picture_width": extent is not None and int(extent.get("cx")) / _EMU_PER_POINT,
            "notes": [self._notes.get((r.tag.removesuffix("Reference"), r.get(W + "id")), "") for r in references],
        }
        runs = [(text, _text_format(run)) for run in nearest(element, "r") if (text := _text(run))]
        return Node("paragraph", {name: value for name, value in format.items() if value}, runs)

    def _digest(self, link: str) -> str:
        part = self._document.part.related_parts.get(link)
        return hashlib.sha256(part.blob).hexdigest() if part else link

    def _list_kind(self, numbering: Any) -> str | None:
        number = None if numbering is None else _value(numbering.find(W + "numId"))
        if not number or not number.isdigit() or number == "0":
            return None
        level = int(_value(numbering.find(W + "ilvl")) or 0)
        parts = (link.target_part for link in self._document.part.rels.values() if link.reltype.endswith("/numbering"))
        definition = f"w:abstractNum[@w:abstractNumId = ../w:num[@w:numId={number}]/w:abstractNumId/@w:val]"
        marks = [
            mark for p in parts for mark in p.element.xpath(f"{definition}/w:lvl[@w:ilvl={level}]/w:numFmt/@w:val")
        ]
        return "undefined" if not marks else "bullet" if marks[0] == "bullet" else "number"

    def _table(self, element: Any) -> Node:
        """Each row has a cell for each column. One that a merged cell covers says which that is."""
        rows: list[Node] = []
        for row in nearest(element, "tr"):
            cells = [Node("cell") for _ in range(min(int(setting(row, "trPr", "gridBefore") or 0), MAX_COLUMNS))]
            for cell in nearest(row, "tc"):
                origin, above = [len(rows), len(cells)], rows[-1].children[len(cells) :] if rows else []
                merge = cell.find(f"{W}tcPr/{W}vMerge")
                if merge is not None and _value(merge) != "restart" and above:
                    origin = above[0].format.get("merged_into", [len(rows) - 1, len(cells)])
                    cells.append(Node("cell", {"merged_into": origin}))
                else:
                    cells.append(Node("cell", _cell_format(cell), children=self._children(cell)))
                span = min(int(setting(cell, "tcPr", "gridSpan") or 1), MAX_COLUMNS)
                cells += [Node("cell", {"merged_into": origin}) for _ in range(span - 1)]
            rows.append(Node("row", children=cells))
        layout = element.find(f"{W}tblPr/{W}tblLayout")
        format = {
            "style": self._styles.get(setting(element, "tblPr", "tblStyle")),
            "width": _length(element.find(f"{W}tblPr/{W}tblW")),
            "layout": "autofit" if layout is None else layout.get(W + "type"),
        }
        return Node("table", format, children=rows)


def _text(run: Any) -> str:
    return "".join(
        (child.text or "") if child.tag == W + "t" else CHARACTERS.get(str(child.tag).removeprefix(W), "")
        for child in run
        if child.get(W + "type") not in ("page", "column")
    )


def _text_format(element: Any) -> dict[str, Any]:
    given = {str(child.tag).removeprefix(W): child for child in element.findall(f"{W}rPr/*")}
    size = _value(given.get("sz"))
    format = {
        **{name: _value(given[tag]) not in ("0", "false", "none") for name, tag in _SWITCHES.items() if tag in given},
        "color": (_value(given.get("color")) or "").upper() or None,
        "font_size": float(size) / 2 if size and size.isdigit() else size,
        "font_name": given["rFonts"].get(W + "ascii") if "rFonts" in given else None,
        "highlight": _value(given.get("highlight")),
        "script": _value(given.get("vertAlign")),
        "text_style": _value(given.get("rStyle")),
    }
    return {name: value for name, value in format.items() if value is not None}


def _cell_format(cell: Any) -> dict[str, Any]:
    def last(path: str) -> Any:
        return next(reversed(cell.findall(f"{W}tcPr/{W}{path}")), None)

    shading, borders = last("shd"), [_value(last(f"tcBorders/{W}{side}")) for side in _SIDES]
    return {
        "fill": None if shading is None else shading.get(W + "fill", "").removeprefix("#").upper() or None,
        "pattern": None if shading is None else _value(shading) or "clear",
        "vertical_alignment": _value(last("vAlign")),
        "border": borders if len(set(borders)) > 1 else "none" if borders[0] == "nil" else borders[0],
        "width": _length(last("tcW")),
        **{f"padding_{side}": _length(last(f"tcMar/{W}{side}")) for side in _SIDES},
    }


def _length(element: Any) -> float | str | None:
    """A width in points, or a text such as `50%` or `auto`."""
    if element is None:
        return None
    unit, amount = element.get(W + "type"), element.get(W + "w", "")
    if unit == "auto" or not amount.replace(".", "", 1).isdigit():
        return "auto" if unit == "auto" else str(amount)
    return f"{float(amount) / 50:g}%" if unit == "pct" else float(amount) / 20


def _value(element: Any) -> str | None:
    return None if element is None else element.get(W + "val")
