"""An answer that says that there is more: one page of a list, from an API, a tool or a program.

A rule that needs the rest gets all the pages joined, or else `text` and `json` are unavailable. Only what the answer
itself declares counts. A rule that reads such a sign deals with pages itself, and gets the page as it is.
"""

import re
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping
from functools import lru_cache
from typing import Any, Literal

from msgspec import Struct

from effectcheck import Found, Look, Observation, Unavailable
from effectcheck.core.observer import HAS_MORE
from effectcheck.core.patterns import lazy_pattern
from effectcheck_observers.answers import paths_read

MAX_PAGES = 100
MAX_JOINED_CHARS = 16 * 1024 * 1024

Keys = tuple[str, ...]
"""The way to a value in an observation, such as ("json", "meta", "next_cursor")."""

INCOMPLETE = Unavailable("the answer says that there is more, and the rest could not be read")
_JOINED = Unavailable("the answer has several pages, which only `json` joins")
_MAX_DEPTH = 6
_MAX_KEYS = 200
"""An object with more is a map of things by name, and its keys say nothing of pages."""
_MAX_KEY_CHARS = 40

# These match a key's words, so that `nextPageToken` and `X-Next-Page` need no spelling of their own.
_NEXT = lazy_pattern(
    r"next( page| records| continuation)?( (token|cursor|marker|key|offset|number|url|uri|link|href))?"
    r"|continue|continuation( token)?|last evaluated key"
)
_CURSOR = lazy_pattern(r"(end )?cursor|after|href|link|url|uri")
_HAS_MORE = lazy_pattern(r"(has ?)?more( (pages|items|results|data|records)( .+)?)?|has ?next( ?page)?")
_IS_LAST = lazy_pattern(r"(is )?last( page)?")
_CUT_SHORT = lazy_pattern(r"(is )?truncated|incomplete results")
_TOTAL = lazy_pattern(
    r"total( (count|size|items|entries|elements|records|results|rows|hits))?|count|(num|nb) (found|hits|results)"
)
_PAGE_COUNT = lazy_pattern(r"total ?pages|(page|pages) count|(num|nb) pages|last page|pages")
_LATER_PAGE = lazy_pattern(r"(page( number)?|offset|skip|start (at|index))=([2-9]|[1-9][0-9]+)|(cursor|page token)=.+")
_PAGE_PLACE = lazy_pattern(r"(per |current )?page|page (size|number)|offset|max results")
_ABOUT_PAGES = lazy_pattern(
    r"(response )?meta(data)?|additional data|pagination|paging|page|(page |result )?info|links?|cursors?|next"
)
_ONLY_OF_PAGES = lazy_pattern(
    r"\bpage\b|token|cursor|continuation|more|truncated|total (count|results|hits|elements)|(num|nb) (found|hits)"
)
_IDENTIFIERS = ("id", "_id", "uuid", "key", "name", "slug", "title", "sku", "isbn")
_REFERENCE = lazy_pattern(r"(?!page )(.+) (id|uuid|key|code|number|ref)")
_FLAGS = {"true": True, "1": True, "false": False, "0": False}


class Sign(Struct, frozen=True):
    """One way in which an answer says that there is more."""

    at: Keys
    kind: Literal["link", "token", "flag"]
    value: Any = None

    def parameter(self, names: Collection[str]) -> str | None:
        """Which of a request's parameters takes this token: `page_token` for `next_page_token`."""
        own = _words(self.at[-1])
        wanted = (own, own.removeprefix("next "), own.replace("end cursor", "after"))
        return next((name for name in names if self.kind == "token" and _words(name) in wanted), None)


class _Page(Struct, frozen=True):
    at: Keys
    lists: dict[Keys, list[Any]]
    signs: list[Sign]


class _Request(Struct, frozen=True):
    name: str = ""
    values: frozenset[str] = frozenset()
    paths: frozenset[tuple[str | int | None, ...]] = frozenset()
    """What the rules read of the answer."""


NextPage = Callable[[Sign], Awaitable[Observation | None]]
"""Reads the page that a link or a token leads to. None if the source cannot follow this one."""


async def read_on(
    seen: Observation,
    look: Look,
    next_page: NextPage | None = None,
    asked: Mapping[str, Any] | None = None,
    named: str = "",
) -> Observation:
    """`seen`, with as much of the rest as the rules need.

    `asked` are the parameters of the request, and `named` is its tool, its method or the last segment of its path.
    """
    if not isinstance(seen, Found):
        return seen
    fields, size, is_later = seen.fields, 0, any(map(_asks_for_a_later_page, (asked or {}).items()))
    request = _Request(named, frozenset(map(str, [named, *(asked or {}).values()])), paths_read(look))
    if HAS_MORE in look.fields:
        return Found({**fields, HAS_MORE: is_later or any(True for _ in _pages(fields, 1, request))})
    if is_later:
        return seen
    for count in range(1, MAX_PAGES + 1):
        page = next((page for page in _pages(fields, count, request) if _rest_is_needed(page, look)), None)
        if page is None:
            return Found(fields)
        following = await _following(page, next_page) if next_page and count < MAX_PAGES else None
        size += len(repr(following))
        if following is None or size > MAX_JOINED_CHARS or (joined := _joined(page, fields, following)) is None:
            break
        fields = joined
    return Found({**seen.fields, **{name: INCOMPLETE for name in ("text", "json") if name in seen.fields}})


def has_next(message: Any) -> bool:
    """Whether it has a token for the next page, or says in a flag that there is one. A count is not enough."""
    names = (_words(sign.at[-1]) for page in _pages({"json": message}, 1, _Request()) for sign in page.signs)
    return any(_NEXT.fullmatch(name) or _HAS_MORE.fullmatch(name) for name in names)


def _asks_for_a_later_page(parameter: tuple[str, Any]) -> bool:
    name, value = parameter
    return value not in (None, 0, "0") and bool(_LATER_PAGE.fullmatch(f"{_words(name)}={value}"))


def _rest_is_needed(page: _Page, look: Look) -> bool:
    paths = paths_read(look)
    if any(path[: len(sign.at)] == sign.at for path in paths for sign in page.signs):
        return False
    # What is truncated, or was lost to an error, may be a value beside the lists.
    names = [_words(sign.at[-1]) for sign in page.signs]
    only_lists = page.lists and "errors" not in names and not any(map(_CUT_SHORT.fullmatch, names))
    for path in paths:
        for at, items in (page.lists if only_lists else {page.at: []}).items():
            index = path[len(at)] if len(path) > len(at) else None
            is_on_this_page = isinstance(index, int) and index < len(items)
            if path == ("text",) or (path[: len(at)] == at[: len(path)] and not is_on_this_page):
                return True
    return False


async def _following(page: _Page, next_page: NextPage) -> Mapping[str, Any] | None:
    for sign in page.signs:
        if page.lists and sign.kind != "flag" and (seen := await next_page(sign)) is not None:
            return seen.fields if isinstance(seen, Found) else None
    return None


def _joined(page: _Page, fields: Mapping[str, Any], following: Mapping[str, Any]) -> dict[str, Any] | None:
    """The following page, with the earlier items put ahead of its own. None unless it plainly goes on with one list."""
    earlier, later = _value_at(fields, page.at), _value_at(following, page.at)
    if type(earlier) is not type(later):
        return None
    if isinstance(later, dict) and any(earlier.get(key) != later.get(key) for key in _IDENTIFIERS):
        return None  # the link led to the next thing, and not to more of this one
    if later != {} and any(at != page.at and at[-1] not in _own(_value_at(following, at[:-1])) for at in page.lists):
        return None  # the list is missing, as from an error that came with a 200
    rests = {at: rest for at, items in page.lists.items() if (rest := _value_at(following, at) or []) != items}
    if len(rests) > 1 or (not rests and any(page.lists.values())):
        return None
    at, rest = next(iter(rests.items()), (next(iter(page.lists)), []))
    # A server that ignores the token gives an earlier page again.
    if not isinstance(rest, list) or (rest and rest == page.lists[at][: len(rest)]):
        return None
    return {**_with(following, at, page.lists[at] + rest), **({"text": _JOINED} if "text" in fields else {})}


def _pages(fields: Mapping[str, Any], count: int, request: _Request) -> Iterator[_Page]:
    """Each part of the answer that declares more. `count` is how many pages it was joined from."""
    top: Keys = ("json",)
    for at, part in {top: fields.get("json"), **dict(_objects(fields.get("json"), top))}.items():
        stated = dict(_statements(part, at))
        if at == top:
            stated |= {("headers", name): value for name, value in fields.get("headers", {}).items()}
        lists = _lists(part, at)
        is_a_thing = _is_a_thing(part, lists, request)
        # A total says nothing of which list it counts, so it is held against those that the rules read.
        read = [len(lists[key]) for key in lists if any(path[: len(key)] == key[: len(path)] for path in request.paths)]
        signs = list(_signs(stated, read or [*map(len, lists.values())], count, is_a_thing=is_a_thing))
        if at == top and not is_a_thing and _reports_errors(part):
            signs.append(Sign((*at, "errors"), "flag"))
        if signs:
            yield _Page(at, lists, signs)


def _is_a_thing(part: Any, lists: Collection[Keys], request: _Request) -> bool:
    """Whether it is one record. A page may have a `request_id` or its owner's `user_id`, so those are not enough."""
    name = f" {_words(request.name)}"
    if any(name.endswith(f" {_words(at[-1])}") for at in lists):
        return False  # the request asked for the list, as `/teams/7/members` does
    if any(map(_own(part).get, _IDENTIFIERS)):
        return True
    if re.search(r" (list|search)\b", name):
        return False
    references = ((_REFERENCE.fullmatch(_words(key)), value) for key, value in _own(part).items() if value)
    return any(key and (str(value) in request.values or name.endswith(f" {key[1]}")) for key, value in references)


def _reports_errors(part: Any) -> bool:
    """Whether it has a list of `errors`, as GraphQL gives beside the data that it could get."""
    errors = _own(part).get("errors")
    return isinstance(errors, list) and any("message" in _own(error) for error in errors)


def _signs(stated: dict[Keys, Any], lengths: list[int], count: int, *, is_a_thing: bool) -> Iterator[Sign]:
    names = {at: _words(at[-1]) for at in stated}
    numbers = {at: int(value) for at, value in stated.items() if re.fullmatch("[0-9]{1,18}", str(value))}
    # An order has a `total` of its own, a card a `limit` and a node a `next`. Such vague names count only in a list.
    is_paged = any(
        _PAGE_PLACE.fullmatch(names[at]) or (names[at] == "limit" and n in lengths) for at, n in numbers.items()
    )
    has_both_counts = all(any(kind.fullmatch(names[at]) for at in numbers) for kind in (_TOTAL, _PAGE_COUNT))
    is_a_list = bool(lengths) and (is_paged or has_both_counts or not is_a_thing)
    goes_on = {at: _goes_on(names[at], value) for at, value in stated.items()}
    # The last page may still have a cursor, and any page may echo the one that it was asked for.
    is_last = False in goes_on.values()
    cursor_counts = bool(lengths) and not any(map(_NEXT.fullmatch, names.values()))
    for at, value in stated.items():
        name = names[at]
        is_link = isinstance(value, str) and value.startswith(("http:", "https:", "/", "?")) and "token" not in name
        leads_to_a_page = lengths and is_link and re.search(r"\?|page", value)
        if link := _next_link(at, value):
            if lengths or not is_a_thing:
                yield Sign(at, "link", link)
        elif not (is_a_list or at[0] == "headers" or leads_to_a_page or _ONLY_OF_PAGES.search(name)):
            continue
        elif goes_on[at]:
            yield Sign(at, "flag")
        elif not value or value == "0":
            continue
        elif _NEXT.fullmatch(name) or (cursor_counts and _is_cursor(at, value)):
            if not is_last:
                yield Sign(at, "link" if is_link else "token", value)
        elif lengths and (number := numbers.get(at)):
            more_items = _TOTAL.fullmatch(name) and number > min(lengths) and number not in lengths
            if more_items or (_PAGE_COUNT.fullmatch(name) and number > count):
                yield Sign(at, "flag")


def _goes_on(name: str, value: Any) -> bool | None:
    """What a flag says: that there is more, or that this is the last page. None if it says neither."""
    flag = _FLAGS.get(str(value).lower())
    if _HAS_MORE.fullmatch(name):
        return flag
    if _IS_LAST.fullmatch(name) and (name.startswith("is ") or not str(value).isdigit()):
        return True if flag is False else None
    return True if (flag and _CUT_SHORT.fullmatch(name)) or (value is True and _NEXT.fullmatch(name)) else None


def _is_cursor(at: Keys, value: Any) -> bool:
    name = _words(at[-1])
    if name in ("offset", "after") and isinstance(value, str) and not value.isdigit():
        return at[0] == "json"
    return at[0] == "json" and bool(_CURSOR.fullmatch(name)) and ("cursor" in name or at[-2] in ("next", "cursors"))


def _next_link(at: Keys, value: Any) -> str | None:
    """The address of the next page, from a Link header or from a list of links in the body."""
    if at == ("headers", "link"):
        found = re.search(r'<([^>]*)>[^<]*;\s*rel\s*=\s*(?:"(?:[^"]* )?next[ "]|next\b)', value, re.IGNORECASE)
        return found[1] if found else None
    links = (link for link in value if link.get("rel", link.get("relation")) == "next") if _is_links(value) else ()
    return next((str(link.get("href") or link.get("url")) for link in links), None)


def _is_links(value: Any) -> bool:
    def is_link(item: Any) -> bool:
        return isinstance(item, dict) and bool(item.keys() & {"rel", "relation"} and item.keys() & {"href", "url"})

    return isinstance(value, list) and bool(value) and all(map(is_link, value))


def _objects(value: Any, at: Keys) -> Iterator[tuple[Keys, dict[str, Any]]]:
    """An object and those inside it, but for the items of lists and the parts that only describe the pages."""
    if isinstance(value, dict) and len(at) <= _MAX_DEPTH:
        yield at, value
        for key, inner in _own(value).items():
            if isinstance(inner, dict) and not _describes_pages(key, inner):
                yield from _objects(inner, (*at, key))


def _describes_pages(key: str, value: dict[str, Any]) -> bool:
    has_items = any(isinstance(one, list) and one and isinstance(one[0], dict) for one in value.values())
    return bool(_ABOUT_PAGES.fullmatch(_words(key))) and not has_items


def _statements(part: Any, at: Keys) -> Iterator[tuple[Keys, Any]]:
    """The object's own values, and those of parts such as `meta`."""
    for key, value in _own(part).items() if len(at) <= _MAX_DEPTH else ():
        if isinstance(value, dict) and _ABOUT_PAGES.fullmatch(_words(key)):
            yield from _statements(value, (*at, key))
        elif isinstance(value, dict) and _TOTAL.fullmatch(_words(key)):
            yield (*at, key), value.get("value")
        elif isinstance(value, str | bytes | int | None) or _is_links(value) or _NEXT.fullmatch(_words(key)):
            yield (*at, key), value


def _lists(part: Any, at: Keys) -> dict[Keys, list[Any]]:
    if isinstance(part, list):
        return {at: part}
    found = (((*above, key), value) for above, one in _objects(part, at) for key, value in _own(one).items())
    return {at: value for at, value in found if isinstance(value, list) and not _is_links(value)}


def _own(value: Any) -> dict[str, Any]:
    """The fields of an object. Any other value has none."""
    if not isinstance(value, dict) or len(value) > _MAX_KEYS:
        return {}
    return {key: inner for key, inner in value.items() if isinstance(key, str) and len(key) <= _MAX_KEY_CHARS}


@lru_cache(maxsize=4096)
def _words(key: str) -> str:
    """The words of a key in lower case, without a prefix such as `X-` or `@odata.`."""
    words = " ".join(re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])", key)).lower()
    return re.sub(r"^(x (wp |ms |pagination )?|odata )", "", words)


def _value_at(value: Any, at: Keys) -> Any:
    for key in at:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def _with(value: Any, at: Keys, new: Any) -> Any:
    if not at:
        return new
    above = value if isinstance(value, Mapping) else {}
    return {**above, at[0]: _with(above.get(at[0]), at[1:], new)}
