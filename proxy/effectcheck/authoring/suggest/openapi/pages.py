"""Whether a list may have more than a look reads, which is its first page, with no filter given."""

import re

from effectcheck.authoring.quoting import has, maybe, select
from effectcheck.authoring.suggest import checks
from effectcheck.authoring.suggest.names import is_paging, words
from effectcheck.authoring.suggest.openapi.operations import Operation, Parameter
from effectcheck.authoring.suggest.shapes import Path

_TOTAL = re.compile("total( (count|size|items|entries|elements|records|results))?")
_NEXT = re.compile("next( page)?( (token|cursor|url|link))?|(has )?more|has next( page)?")
_SIZE = re.compile("(page )?(limit|size)|per page|count|top|first|take|rows|max( (results|items|records|count))?")
_STARTS = ("start", "from", "after")
_PUT_ASIDE = re.compile(
    "((include|show|with) )?(all|archived|closed|completed|disabled|drafts?|expired|hidden|inactive|private)( .*)?"
)
_USUAL_PAGES = [10, 15, 20, 25, 30, 50, 100, 200, 250, 500, 1000]


def has_pages(read: Operation) -> bool:
    starts = any(name in _STARTS and one.shape.kind == "number" for name, one in read.query.items())
    return starts or any(map(is_paging, [*read.query, *read.reply.fields])) or bool(_sizes(read))


def says_it_goes_on(listing: Path, moment: str) -> str:
    """A test of whether the look `all` says that its list goes on."""
    headers, size = f"{moment}.all.headers", f"size({select(f'{moment}.all.json', listing)})"
    signs = [
        f'{maybe(headers, ["link"])}.orValue("").contains("next")',
        f'{maybe(headers, ["x-next-page"])}.orValue("") != ""',
        f'["x-total-count", "x-total"].exists(name, name in {headers} && int({headers}[name]) > {size})',
    ]
    signs += [checks.says_there_is_more(f"{moment}.all.json", size)] if listing else []
    return "(" + "\n  || ".join(signs) + ")"


def may_go_on(read: Operation, listing: Path, moment: str) -> str:
    """A test, which errs towards true: a list with pages is whole only if something shows that it is."""
    body = f"{moment}.all.json"
    size, signs = f"size({select(body, listing)})", [says_it_goes_on(listing, moment)]
    if not _named(read, _NEXT):
        declared = [int(one.default) for one in _sizes(read) if re.fullmatch("[1-9][0-9]{0,8}", one.default)]
        totals = [f"{maybe(body, path)}.hasValue()" for path in _named(read, _TOTAL)]
        is_counted = " || ".join([has(f"{moment}.all.headers", "x-total-count"), *totals])
        # Even a total may count only what is shown, and a list may have pages of which its description says nothing.
        signs.append(f"{size} in {declared or _USUAL_PAGES}")
        if has_pages(read) or totals:
            signs.append(f"{size} >= {min(declared, default=1)} && !({is_counted})")
    return "(" + "\n  || ".join(signs) + ")"


def on_a_later_page(read: Operation, listing: Path) -> str:
    """For a thing that the look after does not list: false, or undecidable."""
    return f"{may_go_on(read, listing, 'after')}\n  && {checks.undecidable('it may be on a later page of the list')}"


def left_out(read: Operation, listing: Path) -> str:
    """The same for a thing that was never listed, which a filter may hide too."""
    if name := next((name for name, one in read.query.items() if _hides_by_default(name, one)), None):
        return checks.undecidable(f"the list may leave it out unless {name} is given")
    return on_a_later_page(read, listing)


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
