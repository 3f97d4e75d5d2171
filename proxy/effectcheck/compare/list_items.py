"""Finds the fields that the items of a list had before an update, and that the update left out.

Some servers merge an item with the old one and some replace it, so neither keeping nor losing such a field proves much.
"""

from collections.abc import Iterator
from typing import Any

from effectcheck.compare.field_names import is_servers_own
from effectcheck.compare.how import How, below, is_within

_Fields = set[tuple[str, str]]
"""Paths, each with the spelling of its value."""


def leave_out_a_field(how: How, path: str, sent: list[Any], seen: list[Any], before: list[Any]) -> bool:
    def filled(item: Any) -> _Fields:
        return {(name, repr(value)) for name, value in _leaves(how, path, item) if not how.is_empty(value)}

    old_items = list(map(filled, before))
    old_fields = set[tuple[str, str]]().union(*old_items)
    holders: dict[tuple[str, str], set[str]] = {}
    """For each value, the fields that every old item with that value had."""
    for item in old_items:
        names = {name for name, _ in item if not is_servers_own(name)}
        for field in item:
            holders[field] = holders[field] & names if field in holders else names
    # An item has no key that is known, so it is recognised by any value that it shares with old ones.
    for item, stored in zip(sent, seen, strict=False):
        given = {name for name, value in _leaves(how, path, item) if how.is_sent(name, value)}
        had = {name for field in filled(item) for name in holders.get(field, ())}
        kept = {name for name, _ in filled(stored) & old_fields if not is_servers_own(name)}
        if any(not is_within(name, given) for name in (had | kept) - given - {path}):
            return True
    return False


def _leaves(how: How, path: str, value: Any) -> Iterator[tuple[str, Any]]:
    if not how.answers_for(path):
        return
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from _leaves(how, below(path, key), item)
    elif isinstance(value, list) and value:
        for item in value:
            yield from _leaves(how, path, item)
    else:
        yield path, value
