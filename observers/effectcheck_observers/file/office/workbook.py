"""A workbook as facts: each cell with its format, each sheet's layout, and the things that lie on it."""

import datetime
import posixpath
from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from effectcheck.core.documents import Unreadable
from effectcheck_observers.file.content import check_time
from effectcheck_observers.file.formats.workbook import MAIN, Workbook, as_entered, opened, plain
from effectcheck_observers.file.office.facts import Facts

_LINK = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
_NAMED_COLUMNS = 702  # up to ZZ. A width that is set for all columns is known by these.


class Sheet(Struct):
    cells: Facts = {}
    """By address: a `value` or a `formula`, and what differs from the usual format. A date is a number."""
    things: Facts = {}
    """By kind and name, as in `chart Sales`. Each has every fact that is read of its kind, if only as null."""
    layout: dict[str, Any] = {}
    filled: list[str] = []
    """The ranges that an array formula or a pivot table fills. Their cells are left out."""


class Book(Struct):
    sheets: dict[str, Sheet] = {}
    things: Facts = {}
    usual: dict[str, Any] = {}
    """The format of a cell that has none of its own."""
    epoch: datetime.datetime = datetime.datetime(1899, 12, 30)


def read_workbook(data: bytes, deadline: float) -> str:
    with opened(data, deadline) as book:
        return msgspec.json.encode(_Reader(book).read()).decode()


class _Reader:
    def __init__(self, book: Workbook) -> None:
        self._book = book
        self._styles = book.reader.wb
        self._formats = [self._format(style) for style in self._styles._cell_styles]
        self._usual = self._formats[0] if self._formats else {}

    def read(self) -> Book:
        from effectcheck_observers.file.office.references import spelt

        parser, sheets = self._book.reader.parser, {}
        for entry, link in parser.find_sheets():
            sheets[entry.name] = self._sheet(link.target)
            sheets[entry.name].layout["visibility"] = entry.state
        if not sheets or len(sheets) != len(parser.sheets):
            raise Unreadable("its list of sheets is damaged, or it was saved as Strict Open XML")
        book = Book(sheets, {}, self._usual, self._styles.epoch)
        for name in self._xml(parser.workbook_part_name).iter(MAIN + "definedName"):
            scope = name.get("localSheetId")
            if not name.get("name").startswith("_xl"):  # Excel's own, such as a filter's range
                things = book.things if scope is None else list(sheets.values())[int(scope)].things
                things[f"name {name.get('name')}"] = {"refers_to": spelt(name.text or "")}
        return book

    def _sheet(self, part: str) -> Sheet:
        from openpyxl.worksheet._reader import WorkSheetParser
        from openpyxl.xml.functions import iterparse

        from effectcheck_observers.file.office.references import area

        sheet = Sheet()
        parser = WorkSheetParser(None, self._book.texts, True, self._styles.epoch, set(), set())
        parse_cell = parser.parse_cell
        parser.parse_cell = lambda element: self._cell(sheet, parse_cell(element), element, parser)
        for _, root in iterparse(self._book.reader.archive.open(part)):
            if root.tag == MAIN + "row":
                check_time(self._book.deadline)
                _line(sheet, root, "row", [str(parser.parse_row(root)[0])])
                root.clear()
        _layout(sheet, root)
        links = self._links(part)
        counts: Counter[str] = Counter()
        for name, thing in self._things(root, links):
            counts[name] += 1
            sheet.things[name if counts[name] == 1 else f"{name} ({counts[name]})"] = thing
        sheet.filled += [thing["range"] for name, thing in sheet.things.items() if name.startswith("pivot_table ")]
        for name in filter(lambda name: name.startswith("merge "), sheet.things):
            for covered in area(name.split()[1]).addresses()[1:]:  # their formats do not show, and tools drop them
                check_time(self._book.deadline)
                sheet.cells[covered] = {
                    k: v for k, v in sheet.cells.get(covered, {}).items() if k in ("value", "formula")
                }
        for filled in sheet.filled:
            for address in area(filled).addresses():
                check_time(self._book.deadline)
                if "formula" not in sheet.cells.get(address, {}):
                    sheet.cells.pop(address, None)
        return sheet

    def _cell(self, sheet: Sheet, cell: dict[str, Any], element: Any, parser: Any) -> None:
        from openpyxl.utils.datetime import to_excel

        from effectcheck_observers.file.office.references import address, spelt

        format = self._formats[cell["style_id"]] if cell["style_id"] else {}
        facts = {name: value for name, value in format.items() if value != self._usual[name]}
        if element.find(MAIN + "f") is not None:
            facts["formula"] = spelt(as_entered(formula := parser.parse_formula(element)))
            sheet.filled += [formula.ref] if ":" in (getattr(formula, "ref", None) or "") else []
        elif (value := cell["value"]) not in (None, ""):
            value = to_excel(value, self._styles.epoch) if cell["data_type"] == "d" else plain(value)
            facts["value"] = value.replace("\r\n", "\n") if isinstance(value, str) else value
        if facts:
            self._book.count(facts.get("formula"), facts.get("value"))
            sheet.cells[address(cell["row"], cell["column"])] = facts

    def _format(self, style: Any) -> dict[str, Any]:
        from openpyxl.styles.numbers import BUILTIN_FORMATS, BUILTIN_FORMATS_MAX_SIZE

        book, own = self._styles, style.numFmtId - BUILTIN_FORMATS_MAX_SIZE
        font, fill, border = book._fonts[style.fontId], book._fills[style.fillId], book._borders[style.borderId]
        alignment, protection = book._alignments[style.alignmentId], book._protections[style.protectionId]
        sides = [border.left, border.right, border.top, border.bottom]
        drawn = [side for side in sides if side and side.style]
        return {
            "bold": bool(font.b),
            "italic": bool(font.i),
            "underline": bool(font.u),
            "strikethrough": bool(font.strike),
            "font_name": font.name,
            "font_size": font.sz,
            "font_color": _color(font.color),
            "fill_color": _color(fill.fgColor) if getattr(fill, "patternType", None) else "none",
            "number_format": book._number_formats[own] if own >= 0 else BUILTIN_FORMATS.get(style.numFmtId, own),
            "horizontal_alignment": alignment.horizontal or "general",
            "vertical_alignment": alignment.vertical or "bottom",
            "wrap_text": bool(alignment.wrap_text),
            "border_style": _one([(side and side.style) or "none" for side in sides]),
            "border_color": _one([_color(side.color) for side in drawn]) if drawn else "none",
            "locked": protection.locked is not False,
            "formula_hidden": bool(protection.hidden),
        }

    def _things(self, root: Any, links: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
        from effectcheck_observers.file.office import things

        yield from things.in_sheet(root, {key: link.Target for key, link in links.items()}, self._rule_format)
        for link in links.values():
            kind = link.Type.rpartition("/")[2]
            if kind == "table":
                yield things.table(self._xml(link.Target))
            elif kind == "comments":
                yield from things.notes(self._xml(link.Target))
            elif kind == "pivotTable":
                caches = (self._xml(cache.Target) for cache in self._links(link.Target).values())
                yield things.pivot_table(self._xml(link.Target), next(caches))
            elif kind == "drawing":
                drawn = self._links(link.Target)
                for anchor in self._xml(link.Target):
                    charts = [self._xml(drawn[chart.get(_LINK)].Target) for chart in anchor.findall(".//{*}chart")]
                    yield from things.drawn(anchor, charts)

    def _rule_format(self, index: int) -> dict[str, Any]:
        style = self._styles._differential_styles[index]
        return {
            "fill_color": _color(style.fill.bgColor) if hasattr(style.fill, "bgColor") else None,
            "font_color": _color(style.font.color) if style.font else None,
        }

    def _links(self, part: str) -> dict[str, Any]:
        from openpyxl.packaging.relationship import get_dependents, get_rels_path

        archive, path = self._book.reader.archive, get_rels_path(part)
        return {link.Id: link for link in get_dependents(archive, path)} if path in archive.NameToInfo else {}

    def _xml(self, part: str) -> Any:
        from openpyxl.xml.functions import fromstring

        check_time(self._book.deadline)
        return fromstring(self._book.reader.archive.read(posixpath.normpath(part)))


def _layout(sheet: Sheet, root: Any) -> None:
    from openpyxl.utils import get_column_letter

    from effectcheck_observers.file.office.references import address
    from effectcheck_observers.file.office.things import attribute, is_on

    for column in root.iterfind("{*}cols/{*}col"):
        numbers = range(int(column.get("min")), min(int(column.get("max")), _NAMED_COLUMNS) + 1)
        _line(sheet, column, "column", list(map(get_column_letter, numbers)))
    view = "sheetViews/sheetView"
    is_frozen = attribute(root, f"{view}/pane", "state", "").startswith("frozen")
    split = [int(float(attribute(root, f"{view}/pane", name, "0"))) * is_frozen + 1 for name in ("ySplit", "xSplit")]
    sheet.layout |= {
        "freeze_panes": address(*split),
        "tab_color": attribute(root, "sheetPr/tabColor", "rgb", "")[2:] or None,
        "auto_filter.range": attribute(root, "autoFilter", "ref"),
        "protection.enabled": is_on(root, "sheetProtection", "sheet"),
        "print_setup.orientation": attribute(root, "pageSetup", "orientation", "portrait"),
        "view.zoom": int(attribute(root, view, "zoomScale", "100")),
        "view.gridlines": is_on(root, view, "showGridLines", "1"),
        "view.headings": is_on(root, view, "showRowColHeaders", "1"),
    }


def _line(sheet: Sheet, element: Any, kind: str, names: list[str]) -> None:
    size, key = (
        (element.get("ht"), "row_heights_pt") if kind == "row" else (element.get("width"), "column_widths_chars")
    )
    for name in names:
        if size:
            sheet.layout[f"{key}.{name}"] = float(size)
        if element.get("hidden") in ("1", "true"):
            sheet.layout[f"hidden_{kind}s.{name}"] = True


def _color(color: Any) -> str:
    if color is None or color.type == "auto":
        return "automatic"
    return color.rgb[-6:].upper() if color.type == "rgb" else f"{color.type} {color.value}"


def _one(values: list[str]) -> str:
    return values[0] if len(set(values)) == 1 else ", ".join(values)
