"""Looks for the loss of a field that a description gives no place in the read.

A namesake may be another field, and the server may be meant to ignore this one. So what is found is only a doubt.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

from effectcheck.compare.likeness import REFERENCES, letters

_EDIT = re.compile("(?P<verb>add|remove)(?P<list>.+)|(?P<same_list>.+?)(to)?(?P<last_verb>add|remove)")
_DEPTH = 2

Holds = Callable[[str, Any, Any, Any], bool]
"""Of a field's name, what was sent, what is seen and what was there before."""


def in_doubt(sent: dict[str, Any], seen: Any, before: Any, holds: Holds) -> Iterator[str]:
    """The names of the fields in `sent` that `seen` has a place for, and does not show as they were sent."""
    shown: dict[str, list[tuple[Any, Any]]] = {}
    for name, now, was in _fields(seen, before, _DEPTH):
        shown.setdefault(letters(name), []).append((now, was))
    for name, value in sent.items():
        if namesakes := shown.get(letters(name)):
            if not any(_is_no_loss(value, now, was) or holds(name, value, now, was) for now, was in namesakes):
                yield name
        elif edit := _EDIT.fullmatch(letters(name)):
            adds = (edit["verb"] or edit["last_verb"]) == "add"
            lists = [now or [] for now, _ in shown.get(edit["list"] or edit["same_list"], ())]
            if lists and isinstance(value, list) and not any(_is_edited(one, value, adds=adds) for one in lists):
                yield name


def _is_no_loss(sent: Any, now: Any, was: Any) -> bool:
    """What is only sent back may be the server's to change, a new text may gain a line end, and a thing be named."""
    is_new_text = isinstance(sent, str) and isinstance(now, str) and now != was and now.strip() == sent.strip()
    is_named = isinstance(sent, dict) and bool(now) and now in map(sent.get, REFERENCES)
    return is_new_text or is_named or (was is not None and sent == was)


def _fields(seen: Any, before: Any, depth: int) -> Iterator[tuple[str, Any, Any]]:
    """Those of the thing and of its parts. An object with an id is another thing."""
    for name, now in seen.items() if isinstance(seen, dict) else ():
        was = before.get(name) if isinstance(before, dict) else None
        yield str(name), now, was
        if depth and isinstance(now, dict) and "id" not in now:
            yield from _fields(now, was, depth - 1)


def _is_edited(held: Any, values: list[Any], *, adds: bool) -> bool:
    """For `add_tags` or `tagsToRemove`, which may name what the read shows whole."""
    items = held if isinstance(held, list | dict) else [held]
    keys = ([item, *map(item.get, REFERENCES)] if isinstance(item, dict) else [item] for item in items)
    names = {str(key) for some in keys for key in some}
    return all((str(value) in names) is adds for value in values)
