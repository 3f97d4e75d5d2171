"""The pure functions that blocks.yaml uses. Other rules cannot call them."""

import json
import struct
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from effectcheck import Undecidable

_ROUNDING_SECONDS = 1


def holds(stored: Any, sent: Any) -> bool:
    """A text must be stored as it is. Redis has no other values, so those may be in any spelling of their JSON."""
    if stored is None:
        return False
    if isinstance(stored, dict):  # the fields of a stream's entry
        fits = isinstance(sent, dict) and stored.keys() == sent.keys()
        return fits and all(holds(stored[name], sent[name]) for name in sent)
    if isinstance(stored, float):  # a score
        return stored == _number(sent)
    if isinstance(sent, bytes):
        return bool(sent == (stored.encode() if isinstance(stored, str) else stored))
    if isinstance(sent, bool) and stored in ("1", "0", "True", "False"):
        return (stored in ("1", "True")) == sent
    return bool(stored == sent) or (not isinstance(sent, str) and _is_json_of(stored, sent))


def value_fault(stored: Any, sent: Any) -> str:
    with suppress(ValueError, RecursionError):
        if isinstance(sent, str) and _is_json_of(stored, json.loads(sent)):
            return "holds the same JSON in other characters, since the server parsed your text and wrote it anew"
    return "does not hold what you sent"


def _is_json_of(stored: Any, value: Any) -> bool:
    with suppress(ValueError, RecursionError):
        return isinstance(stored, str) and _is_same(json.loads(stored), value)
    return False


def _is_same(one: Any, other: Any) -> bool:
    """To Python, `True` is 1."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_is_same(one[name], other[name]) for name in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_is_same, one, other))
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def float32s(vector: list[Any]) -> bytes:
    """A vector as Redis's search reads it."""
    try:
        return struct.pack(f"<{len(vector)}f", *map(_number, vector))
    except OverflowError:
        raise Undecidable("a number of the vector does not fit in 32 bits") from None


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise Undecidable("a score, a count or a time is not a number") from None


def seconds(ttl: Any) -> float:
    """0 where no expiry was asked for."""
    return 0.0 if ttl is None else max(0.0, _number(ttl))


def expires_in(expires_at: int | None, ttl: float, earliest: float, latest: float) -> bool:
    """Whether the expiry is `ttl` after some moment between the two looks."""
    return expires_at is not None and earliest - _ROUNDING_SECONDS <= expires_at - ttl <= latest + _ROUNDING_SECONDS


def same_expiry(before: int | None, after: int | None) -> bool:
    return before == after if before is None or after is None else abs(before - after) <= _ROUNDING_SECONDS


def left_of(item: Any, count: Any) -> list[int] | None:
    """An item once it is removed: nothing, or its places in a list after an LREM of this count."""
    count = int(_number(count))
    if not isinstance(item, list) or not count:
        return None
    return (item[:count] if count < 0 else [place - count for place in item[count:]]) or None


def times_in(item: Any) -> int:
    return len(item) if isinstance(item, list) else int(item is not None)


def own_writes(ttl: Any) -> int:
    """An expiry takes a command of its own."""
    return 2 if ttl else 1


def unless_others_wrote(before: int | None, after: int | None, own: int) -> bool:
    """False, for a condition that failed. But a worker may take a job from a queue before we can see it there."""
    if before is not None and after is not None and not 0 <= after - before <= own:
        raise Undecidable("another client wrote to Redis during the call, and may have changed this key")
    return False


FUNCTIONS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (
        holds,
        float32s,
        value_fault,
        seconds,
        expires_in,
        same_expiry,
        left_of,
        times_in,
        own_writes,
        unless_others_wrote,
    )
}
