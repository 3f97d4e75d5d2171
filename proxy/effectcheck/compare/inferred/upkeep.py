"""What a server keeps up by itself around a write: clocks, counters, and the companions of a state.

Such a change does not stand in the way of VERIFIED, so each test here asks for more than a likely name.
"""

import re
from collections.abc import Collection
from datetime import UTC
from typing import Any

from effectcheck.compare.field_names import is_servers_own, moves_with_each_write
from effectcheck.compare.inferred.parts import Part
from effectcheck.compare.likeness import as_time
from effectcheck.core.actions import identifier_kind, stem
from effectcheck.core.claims import leaves
from effectcheck.core.tool_names import word_set, words_in

_OF_THE_READ = word_set("took elapsed delta age uptime")
_COUNT_UP = word_set("version revision seq sequence modify")
_COUNTS = word_set("count num")
_SIZES = word_set("size length len bytes characters chars")
_BESIDE_A_STATE = word_set("is was at on by date time timestamp reason")
_CLOCK_SECONDS = 120
_WIDEST_ZONE_SECONDS = 14 * 3600


def is_clock(part: Part, now: float) -> bool:
    """A field that each write moves, or one that has become the present time and was no date of its own."""
    if moves_with_each_write(part.name):
        return not part.is_gone
    if not is_now(part.new, now):
        return False
    age = _age(part.old, now) or 0
    return age > -_WIDEST_ZONE_SECONDS and not (age > _WIDEST_ZONE_SECONDS and is_servers_own(part.name))


def is_now(value: Any, now: float) -> bool:
    if time := as_time(value):
        gap = abs(_age(value, now) or 0)
        if time.tzinfo is None and gap <= _WIDEST_ZONE_SECONDS:  # it is in the server's own zone
            gap = min(gap % 1800, -gap % 1800)
        return gap < _CLOCK_SECONDS and len(value) > len("2000-01-01")
    is_a_number = type(value) in (int, float) and abs(value) < 2**64
    return is_a_number and any(abs(value / 1000**n - now) < _CLOCK_SECONDS for n in range(4))


def is_a_log_entry(item: Part, now: float) -> bool:
    return any(is_now(value, now) for _, value in leaves({"": item.new}))


def was_made_earlier(thing: Part, now: float) -> bool:
    """Whether the thing's own creation time is well before now."""
    stamps = (part.new for part in thing.children if "creat" in part.name.lower() and is_servers_own(part.name))
    return any((_age(stamp, now) or 0) > 3 * _WIDEST_ZONE_SECONDS for stamp in stamps)


def is_counter(part: Part, written: Collection[Part], *, is_in_the_thing: bool) -> bool:
    words = words_in(part.name)
    if part.is_item or not words or not {type(part.old), type(part.new)} <= {int, float}:
        return False
    step = part.new - part.old
    if not _COUNT_UP.isdisjoint(words) and step > 0:
        return True
    counts_items = words[-1].endswith("s") and abs(step) == 1 and not identifier_kind(part.name)
    if not is_in_the_thing:
        return counts_items or words[0] == "total" or not (_OF_THE_READ | _COUNTS | _SIZES).isdisjoint(words)
    # In the thing itself, a `size` or `points` may as well be one of its values.
    changed = [one for one in written if one.has_changed and (one.is_gone or part.new != 0)]
    if any(one.is_item or isinstance(one.value, list | dict) for one in changed):
        return counts_items or not (_COUNTS | _SIZES).isdisjoint(words)
    texts = [(_lengths(one.old), _lengths(one.new)) for one in changed if isinstance(one.value, str)]
    if not _SIZES.isdisjoint(words):
        return any(part.new == new or step == new - old for sides in texts for old, new in zip(*sides, strict=True))
    return bool(texts) and not _COUNTS.isdisjoint(words)


def goes_with_a_state(name: str, states: set[str]) -> bool:
    """Whether a field is named after one of the states, as `closed_by` is. `states` are stems."""
    words = set(map(stem, set(words_in(name)) - _BESIDE_A_STATE))
    return bool(words) and words <= states


def differ_only_in_figures(part: Part) -> bool:
    old, new = (re.sub(r"[0-9]+(?:\.[0-9]+)?", "0", str(side)) for side in (part.old, part.new))
    return old == new


def _age(value: Any, now: float) -> float | None:
    time = as_time(value)
    return now - time.replace(tzinfo=time.tzinfo or UTC).timestamp() if time else None


def _lengths(text: Any) -> tuple[int, int]:
    return (len(text), len(text.encode(errors="replace"))) if isinstance(text, str) else (0, 0)
