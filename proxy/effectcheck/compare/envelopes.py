"""Finds the envelope in which a read has its thing, though its description says nothing of one."""

from collections.abc import Collection
from typing import Any

_USUAL = ("data", "result")


def envelope_of(sent: dict[str, Any], seen: Any, places: Collection[str], *, partial: bool) -> str | None:
    """`places` are the paths that are to be read, if they are known. With `partial`, no description gave them."""
    if not isinstance(seen, dict) or "id" in seen or not (partial or places):
        return None
    wanted = {place.partition(".")[0] for place in places} if places else set(sent)
    for name, inner in seen.items():
        if not isinstance(inner, dict) or not (name in _USUAL or (partial and len(seen) == 1)):
            continue
        if name in sent:
            if name in wanted and _is_held_twice(sent[name], inner, name):
                return str(name)
        elif name not in wanted and _holds_more(inner, seen, wanted, partial=partial):
            return str(name)
    return None


def _holds_more(inner: dict[str, Any], outer: dict[str, Any], wanted: set[str], *, partial: bool) -> bool:
    """An envelope may have a `status` of its own. A thing that is described gets the benefit of the doubt."""
    return len(wanted & inner.keys()) > (0 if partial else len(wanted & outer.keys()))


def _is_held_twice(sent: Any, inner: dict[str, Any], name: str) -> bool:
    """The thing has a field of the envelope's name, as in `data.data`."""
    innermost = inner.get(name)
    if not isinstance(sent, dict) or not sent or not isinstance(innermost, dict):
        return False
    return len(sent.keys() & innermost.keys()) >= len(sent.keys() & inner.keys())
