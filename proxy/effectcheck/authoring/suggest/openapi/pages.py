"""Whether a list may have more than a look reads, which is its first page, with no filter given."""

import re

from effectcheck.authoring.suggest import checks
from effectcheck.authoring.suggest.names import is_paging, words
from effectcheck.authoring.suggest.openapi.operations import Operation, Parameter
from effectcheck.authoring.suggest.quoting import has, select
from effectcheck.authoring.suggest.shapes import Path

_TOTAL = re.compile("total( (count|size|items|entries|elements|records|results))?")
_COUNT = re.compile("(odata )?count")
"""It may be that of the list, or of the page."""
_NEXT = re.compile("next( page)?( (token|cursor|url|link))?|(has )?more|has next( page)?")
_SIZE = re.compile("(page )?(limit|size)|per page|count|top|first|take|rows|max( (results|items|records|count))?")
_STARTS = ("start", "from", "after")
_PUT_ASIDE = re.compile(
    "((include|show|with) )?(all|archived|closed|completed|disabled|drafts?|expired|hidden|inactive|private)( .*)?"
)
_SMALLEST_PAGE = 5
_USUAL_PAGES = [20, 25, 50, 100]


def has_pages(read: Operation) -> bool:
    starts = any(name in _STARTS and one.shape.kind == "number" for name, one in read.query.items())
    return starts or any(map(is_paging, [*read.query, *read.reply.fields])) or bool(_sizes(read))


def may_go_on(read: Operation, items: str, moment: str) -> str:
    """A test, which errs towards true. `items` is the list in the look `all` at that moment."""
    headers, body, size = f"{moment}.all.headers", f"{moment}.all.json", f"size({items})"
    totals, links, counts = (_named(read, pattern) for pattern in (_TOTAL, _NEXT, _COUNT))
    signs = [f'has({headers}.link) && {headers}.link.contains("next")']
    signs += [f"!({_is_there(body, path)} && {select(body, path)} == {size})" for path in totals]
    signs += [f'{_is_there(body, path)} && !({select(body, path)} in [null, false, ""])' for path in links]
    if not links and has_pages(read):  # even a total may count only what is shown
        declared = [int(one.default) for one in _sizes(read) if re.fullmatch("[1-9][0-9]{0,8}", one.default)]
        signs.append(f"{size} in {declared or _USUAL_PAGES}")
    if not links and not totals:
        signs += [f"{_is_there(body, path)} && {select(body, path)} != {size}" for path in counts]
        is_long = f"{size} >= {_SMALLEST_PAGE}" if has_pages(read) else "false"
        signs.append(
            f'({has(headers, "x-total-count")}\n    ? {headers}["x-total-count"] != string({size}) : {is_long})'
        )
    return "(" + "\n  || ".join(signs) + ")"


def on_a_later_page(read: Operation, items: str) -> str:
    """For a thing that the look after does not list: false, or undecidable."""
    return f"{may_go_on(read, items, 'after')}\n  && {checks.undecidable('it may be on a later page of the list')}"


def left_out(read: Operation, items: str) -> str:
    """The same for a thing that was never listed, which a filter may hide too."""
    if name := next((name for name, one in read.query.items() if _hides_by_default(name, one)), None):
        return checks.undecidable(f"the list may leave it out unless {name} is given")
    return on_a_later_page(read, items)


def _hides_by_default(name: str, parameter: Parameter) -> bool:
    default = parameter.default.lower()
    if parameter.shape.kind == "flag":
        return default != "true" and _PUT_ASIDE.fullmatch(" ".join(words(name))) is not None
    selects = words(name)[-1:] in (("state",), ("status",)) or "all" in map(str.lower, parameter.shape.choices)
    return selects and default not in ("", "all", "any")


def _sizes(read: Operation) -> list[Parameter]:
    return [one for name, one in read.query.items() if _SIZE.fullmatch(" ".join(words(name)))]


def _named(read: Operation, pattern: re.Pattern[str]) -> list[Path]:
    """At the top of the reply, or in a part such as `meta`. A thing's own `total` is not that of a list in it."""
    parts = [((), read.reply), *(((name,), shape) for name, shape in read.reply.fields.items())]
    found = [(*path, name) for path, part in parts for name in part.fields if pattern.fullmatch(" ".join(words(name)))]
    return [] if read.form.endswith("{}") and not has_pages(read) else found


def _is_there(body: str, path: Path) -> str:
    return " && ".join(has(select(body, path[:depth]), key) for depth, key in enumerate(path))
