"""The facts of what lies on a sheet, such as a chart, a table or a rule, from its XML."""

from collections.abc import Callable, Iterator
from typing import Any

from effectcheck import Undecidable
from effectcheck_observers.file.formats.workbook import plain
from effectcheck_observers.file.office.references import Area, address, area, qualified, spelt

Thing = tuple[str, dict[str, Any]]
"""Its kind and name, and its facts."""

_EMU_PER_CM = 360_000
_LEGENDS = {"r": "right", "l": "left", "t": "top", "b": "bottom"}
_GROUPINGS = {"clustered": "standard", "percentStacked": "percent_stacked"}
_LABELS = {"value": "showVal", "percent": "showPercent", "category": "showCatName", "series": "showSerName"}
_RULES = {
    "cellIs": "cell_value",
    "expression": "formula",
    "colorScale": "color_scale",
    "dataBar": "data_bar",
    "iconSet": "icon_set",
    "duplicateValues": "duplicate",
    "uniqueValues": "unique",
    "timePeriod": "date",
    "containsText": "contains_text",
    "notContainsText": "not_contains_text",
    "beginsWith": "begins_with",
    "endsWith": "ends_with",
    "containsBlanks": "blanks",
    "notContainsBlanks": "no_blanks",
    "top10": "top",
    "containsErrors": "errors",
    "notContainsErrors": "no_errors",
    "aboveAverage": "above_average",
}


def attribute(element: Any, path: str, name: str = "val", default: Any = None) -> Any:
    found = _all(element, path)
    return found[0].get(name, default) if found else default


def is_on(element: Any, path: str, name: str = "val", default: str = "0") -> bool:
    return attribute(element, path, name, default) in ("1", "true")


def in_sheet(root: Any, links: dict[str, str], format_at: Callable[[int], dict[str, Any]]) -> Iterator[Thing]:
    for merged in _all(root, "mergeCells/mergeCell"):
        yield f"merge {merged.get('ref')}", {"range": merged.get("ref")}
    for link in _all(root, "hyperlinks/hyperlink"):
        target = "".join(links.get(value, "") for name, value in link.items() if name.endswith("}id"))
        place = f"#{spelt(link.get('location'))}" if link.get("location") else ""
        yield f"link {link.get('ref')}", {"target": target + place, "tooltip": link.get("tooltip")}
    # Newer kinds of rule are in an extension, which gives the range as a child.
    for rules in root.iterfind(".//{*}conditionalFormatting"):
        cells = rules.get("sqref") or _text(rules, "sqref")
        for rule in _all(rules, "cfRule"):
            if rules.get("sqref") or rule.get("priority"):  # else it only adds to a data bar
                format = format_at(int(rule.get("dxfId"))) if rule.get("dxfId") else {}
                yield f"conditional_format {cells}", {"range": cells, **_rule(rule), **format}
    for rule in root.iterfind(".//{*}dataValidation"):
        cells = rule.get("sqref") or _text(rule, "sqref")
        yield f"validation {cells}", {"range": cells, **_validation(rule)}


def table(root: Any) -> Thing:
    style = "tableStyleInfo"
    return f"table {root.get('displayName')}", {
        "name": root.get("displayName"),
        "range": root.get("ref"),
        "style": attribute(root, style, "name"),
        "header_row": root.get("headerRowCount") != "0",
        "totals_row": root.get("totalsRowCount", "0") != "0",
        "striped_rows": is_on(root, style, "showRowStripes"),
        "striped_columns": is_on(root, style, "showColumnStripes"),
        "first_column": is_on(root, style, "showFirstColumn"),
        "last_column": is_on(root, style, "showLastColumn"),
    }


def notes(root: Any) -> Iterator[Thing]:
    authors = [author.text for author in _all(root, "authors/author")]
    for note in _all(root, "commentList/comment"):
        text = plain("".join(piece.text or "" for piece in note.iterfind(".//{*}t")))
        yield f"note {note.get('ref')}", {"text": text, "author": authors[int(note.get("authorId"))]}


def pivot_table(root: Any, cache: Any) -> Thing:
    fields, cells = (
        [field.get("name") for field in _all(cache, "cacheFields/cacheField")],
        attribute(root, "location", "ref"),
    )
    source = "cacheSource/worksheetSource"

    def named(path: str, key: str) -> list[str]:
        return [fields[index] for item in _all(root, path) if (index := int(item.get(key))) >= 0]

    facts = {
        "name": root.get("name"),
        "range": cells,
        "at": cells.partition(":")[0],
        "source": f"{attribute(cache, source, 'sheet')}!{attribute(cache, source, 'ref')}",
        "row_fields": named("rowFields/field", "x"),
        "column_fields": named("colFields/field", "x"),
        "filter_fields": named("pageFields/pageField", "fld"),
    }
    for index, value in enumerate(_all(root, "dataFields/dataField")):
        facts[f"value_fields.{index}.field"] = fields[int(value.get("fld"))]
        facts[f"value_fields.{index}.function"] = value.get("subtotal", "sum")
    return f"pivot_table {root.get('name')}", facts


def drawn(anchor: Any, charts: list[Any]) -> Iterator[Thing]:
    if not charts and anchor.find("{*}pic") is None:
        return
    name, start = attribute(anchor, "/cNvPr", "name"), [_text(anchor, f"/from/{line}") for line in ("row", "col")]
    facts = {"name": name, "at": address(*(int(line) + 1 for line in start)) if all(start) else None}
    for side, key in (("width_cm", "cx"), ("height_cm", "cy")):
        if size := max((int(extent.get(key, 0)) for extent in _all(anchor, "/ext")), default=0):
            facts[side] = round(size / _EMU_PER_CM, 2)
    yield (f"chart {name}", facts | _chart(charts[0])) if charts else (f"image {name}", facts)


def _chart(root: Any) -> dict[str, Any]:
    plots = [plot for plot in _all(root, "chart/plotArea/*") if plot.tag.endswith("Chart")]
    if not plots:  # the kinds of Excel 2016 are written in another way
        return {"title": _title(root, "chart")}
    plot, series = plots[0], [item for plot in plots for item in _all(plot, "ser")]
    kind, grouping = plot.tag.rpartition("}")[2].removesuffix("Chart"), attribute(plot, "grouping", default="standard")
    axes = {attribute(axis, "axId"): axis for axis in _all(root, "chart/plotArea/*") if axis.tag.endswith("Ax")}
    values = [_text(item, "val//f") or _text(item, "yVal//f") for item in series]
    labels = next(iter(_all(plot, "/dLbls")), None)
    facts = {
        "type": "column" if attribute(plot, "barDir") == "col" else kind,
        "title": _title(root, "chart"),
        "legend": _LEGENDS.get(attribute(root, "chart/legend/legendPos", default="r"))
        if _all(root, "chart/legend")
        else "none",
        "grouping": _GROUPINGS.get(grouping, grouping),
        "source": _block([reference.text for item in series for reference in _all(item, "/f")]),
        "series_in": "rows" if values and _is_a_row(values[0]) else "columns",
        "colors": [
            color.get("val")
            for item in series
            for color in _all(item, "dPt/spPr//srgbClr") or _all(item, "spPr//srgbClr")[:1]
        ],
        "markers": attribute(plot, "ser/marker/symbol") != "none",
        "smooth": is_on(plot, "ser/smooth"),
        "data_labels.show": [] if labels is None else sorted(k for k, tag in _LABELS.items() if is_on(labels, tag)),
    }
    for name, link in zip(("x_axis", "y_axis"), _all(plot, "axId"), strict=False):
        if (axis := axes.get(link.get("val"))) is not None:
            facts |= {
                f"{name}.title": _title(axis, "."),
                f"{name}.number_format": attribute(axis, "numFmt", "formatCode"),
            }
            facts |= {
                f"{name}.{end}": float(limit.get("val"))
                for end in ("min", "max")
                for limit in _all(axis, f"scaling/{end}")
            }
    for index, item in enumerate(series):
        labelled = qualified(_text(item, "cat//f") or _text(item, "xVal//f"), "")
        facts.setdefault("categories", labelled)
        facts |= {
            f"series.{index}.values": qualified(values[index], ""),
            f"series.{index}.categories": labelled,
            f"series.{index}.name": qualified(name, "") if (name := _text(item, "tx//f")) else _text(item, "tx/v"),
            f"series.{index}.color": attribute(item, "spPr//srgbClr"),
        }
    return facts


def _block(references: list[str]) -> str | None:
    """The range that a chart's references fill, but for its corner."""
    parts = [qualified(reference or "", "").rpartition("!") for reference in references]
    try:
        areas = [area(cells) for _, _, cells in parts]
        used = {position for each in areas for position in each.positions()}
    except Undecidable:
        return None
    if len({sheet for sheet, _, _ in parts}) != 1:
        return None
    lefts, tops, rights, bottoms = zip(*areas, strict=True)
    whole = Area(min(lefts), min(tops), max(rights), max(bottoms))
    size = (whole.right - whole.left + 1) * (whole.bottom - whole.top + 1)
    return f"{parts[0][0]}!{whole}" if len(used | {(whole.top, whole.left)}) == size else None


def _is_a_row(reference: str) -> bool:
    rows = [end.lstrip("ABCDEFGHIJKLMNOPQRSTUVWXYZ") for end in qualified(reference, "").rpartition("!")[2].split(":")]
    return len(rows) == 2 and rows[0] == rows[1]


def _rule(rule: Any) -> dict[str, Any]:
    kind, formulas = _RULES.get(rule.get("type")), [spelt(formula.text or "") for formula in _all(rule, "formula")]
    return {
        "type": "bottom"
        if is_on(rule, ".", "bottom")
        else "below_average"
        if rule.get("aboveAverage") == "0"
        else kind,
        "operator": rule.get("operator"),
        "values": formulas,
        "formula": next(iter(formulas), None),
        "colors": [color.get("rgb", "")[2:] for color in _all(rule, "*/color") or _all(rule, "*/fillColor")],
        "text": rule.get("text"),
        "count": int(rule.get("rank", 0)),
        "percent": is_on(rule, ".", "percent"),
        "period": rule.get("timePeriod"),
        "icon_set": attribute(rule, "iconSet", "iconSet", "3TrafficLights1" if kind == "icon_set" else None),
        "stop_if_true": is_on(rule, ".", "stopIfTrue"),
    }


def _validation(rule: Any) -> dict[str, Any]:
    first, second = (spelt(_text(rule, f"formula{number}")) or None for number in (1, 2))
    return {
        "type": rule.get("type", "").replace("textLength", "text_length"),
        "operator": rule.get("operator", "between"),
        "options": first[1:-1].split(",") if first and first.startswith('"') else None,
        "source": first,
        "formula": first,
        "minimum": first,
        "maximum": second,
        "allow_blank": is_on(rule, ".", "allowBlank"),
        "prompt_title": rule.get("promptTitle"),
        "prompt": rule.get("prompt"),
        "error_title": rule.get("errorTitle"),
        "error_message": rule.get("error"),
        "error_style": rule.get("errorStyle", "stop"),
    }


def _title(element: Any, path: str) -> str | None:
    return (
        "\n".join("".join(t.text or "" for t in _all(line, "/t")) for line in _all(element, f"{path}/title//p")) or None
    )


def _text(element: Any, path: str) -> str:
    return next(("".join(found.itertext()) for found in _all(element, path)), "")


def _all(element: Any, path: str) -> list[Any]:
    """The path's names may be in any namespace, and an empty step goes down any number of levels."""
    return list(
        element.findall("./" + "/".join(step if step in ("", ".", "*") else f"{{*}}{step}" for step in path.split("/")))
    )
