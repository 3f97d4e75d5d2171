"""Word documents, through python-docx.

The library opens the parts and names the styles. The text is gathered here, since the library's leaves out content
controls, fields, text boxes and notes.
"""

import math
from collections.abc import Iterator
from typing import Any

from effectcheck.core.documents import Unreadable
from effectcheck_observers.file.content import check_time
from effectcheck_observers.file.formats import archive

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_MATH_TEXT = "{http://schemas.openxmlformats.org/officeDocument/2006/math}t"
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
"""Holds a second copy of a text box, for older programs."""
CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_TRACKED = [W + name for name in ("ins", "del", "moveFrom", "moveTo", "cellIns", "cellDel")]
_OTHER_PARTS = {
    "header": "headers",
    "footer": "footers",
    "footnotes": "notes",
    "endnotes": "notes",
    "comments": "comments",
}
MAX_COLUMNS = 63  # Word's own limit


def read_docx(data: bytes, deadline: float = math.inf) -> dict[str, Any]:
    with archive.opened(data, "docx", deadline) as file:
        import docx

        return _read(docx.Document(file), deadline)


def other_parts(document: Any) -> list[tuple[str, Any]]:
    """The XML of each header, footer and list of notes or comments, with the name of its field."""
    from docx.oxml import parse_xml

    parts = {
        link.target_part: _OTHER_PARTS[kind]
        for link in document.part.rels.values()
        if (kind := link.reltype.rpartition("/")[2]) in _OTHER_PARTS
    }
    return [(name, parse_xml(part.blob)) for part, name in parts.items()]


def _read(document: Any, deadline: float) -> dict[str, Any]:
    body, others = document.element.body, other_parts(document)
    roots = [body, *(root for _, root in others)]
    for root in roots:
        prepare(root)

    def texts(root: Any) -> list[str]:
        check_time(deadline)
        return [_text(paragraph, deadline) for paragraph in nearest(root, "p")]

    paragraphs = list(nearest(body, "p", outside="tbl"))
    styles = {style.style_id: style.name for style in document.styles}
    found: dict[str, Any] = {
        "paragraphs": [_text(paragraph, deadline) for paragraph in paragraphs],
        "styles": [styles.get(setting(paragraph, "pPr", "pStyle")) or "Normal" for paragraph in paragraphs],
        "tables": [[_cells(row, deadline) for row in nearest(table, "tr")] for table in nearest(body, "tbl")],
        "text_boxes": ["\n".join(texts(box)) for root in roots for box in root.iter(W + "txbxContent")],
        **{name: [] for name in _OTHER_PARTS.values()},
    }
    for name, root in others:
        items = [root] if name in ("headers", "footers") else root
        found[name] += filter(None, ("\n".join(texts(item)) for item in items))
    outside = (text for name in ("text_boxes", "headers", "footers", "notes", "comments") for text in found[name])
    return found | {"text": "\n".join([*texts(body), *outside])}


def prepare(root: Any) -> None:
    if next(root.iter(*_TRACKED), None) is not None:
        raise Unreadable("it has tracked changes, so it has two texts; accept or reject them")
    if next(root.iter(W + "altChunk", W + "subDoc"), None) is not None:
        raise Unreadable("it takes some of its text from another document; open it in Word and save it")
    for copy in list(root.iter(_FALLBACK)):
        copy.clear()


def nearest(parent: Any, name: str, outside: str = "") -> Iterator[Any]:
    """The elements of this name, through whatever wraps them, but not those within one or within a paragraph."""
    for child in parent:
        if child.tag == W + name:
            yield child
        elif child.tag not in (W + "p", W + outside):
            yield from nearest(child, name, outside)


def _text(element: Any, deadline: float) -> str:
    check_time(deadline)
    parts = []
    for child in element:
        name = str(child.tag).removeprefix(W)
        if name in ("t", _MATH_TEXT):
            parts.append(child.text or "")
        elif name == "sym":
            parts.append(chr(int(child.get(W + "char"), 16)))
        elif name in CHARACTERS:
            parts.append(CHARACTERS[name])
        elif name not in ("pPr", "rPr", "txbxContent"):
            parts.append(_text(child, deadline))
    return "".join(parts)


def _cells(row: Any, deadline: float) -> list[str]:
    """A merged cell has its text in its first column, and the others are empty."""
    cells = [""] * min(int(setting(row, "trPr", "gridBefore") or 0), MAX_COLUMNS)
    for cell in nearest(row, "tc"):
        cells.append("\n".join(_text(paragraph, deadline) for paragraph in nearest(cell, "p")))
        cells += [""] * (min(int(setting(cell, "tcPr", "gridSpan") or 1), MAX_COLUMNS) - 1)
    return cells


def setting(element: Any, group: str, name: str) -> str | None:
    setting = element.find(f"{W}{group}/{W}{name}")
    return None if setting is None else str(setting.get(W + "val"))
