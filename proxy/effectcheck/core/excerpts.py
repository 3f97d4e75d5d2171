"""Two values that are too large to keep, cut down to where they differ. A mark says what each cut left out."""

from collections.abc import Mapping
from typing import Any

from msgspec import UNSET

from effectcheck.core.redact import MAX_DEPTH, MAX_TEXT_CHARS, Redactor, as_text

_CONTEXT_CHARS = 200
_KEPT_CHARS = MAX_TEXT_CHARS - 300  # the rest is room for the marks
_MAX_NARROWED = 50
_CUT = "… ("


def both(left: Any, right: Any, redactor: Redactor) -> tuple[Any, Any]:
    """Two values, redacted and bounded as `Redactor.value` does it. A side that is `UNSET` stays so."""
    kept = [side if side is UNSET else redactor.value(side) for side in (left, right)]
    if _CUT in repr(kept):
        kept = [side if side is UNSET else redactor.value(side) for side in _narrowed(left, right, redactor, 0)]
    return kept[0], kept[1]


def fields_of_both(left: Mapping[str, Any], right: Mapping[str, Any], redactor: Redactor) -> tuple[Any, Any]:
    """Like `both`, for two rows or observations. They keep the fields that they share."""
    kept = redactor.value(left), redactor.value(right)
    if left == right or _CUT not in repr(kept):
        return kept
    old, new = dict(left), dict(right)
    for name in left.keys() & right.keys():
        if _CUT in repr([kept[0].get(name, _CUT), kept[1].get(name, _CUT)]):
            old[name], new[name] = _narrowed(left[name], right[name], redactor, 0)
    # What differs comes first, since the bound on a whole value drops its last fields.
    order = sorted({**left, **right}, key=lambda name: left.get(name) == right.get(name))
    old, new = ({name: side[name] for name in order if name in side} for side in (old, new))
    return redactor.value(old), redactor.value(new)


def _narrowed(left: Any, right: Any, redactor: Redactor, depth: int) -> tuple[Any, Any]:
    if left == right or depth >= MAX_DEPTH:
        return left, right
    if isinstance(left, str | bytes) and isinstance(right, str | bytes):
        return _texts(as_text(left), as_text(right), redactor)
    if isinstance(left, Mapping) and isinstance(right, Mapping):
        same = {key for key in left if key in right and left[key] == right[key]}
        old, new = ({key: item for key, item in side.items() if key not in same} for side in (left, right))
        for key in [key for key in old if key in new][:_MAX_NARROWED]:
            old[key], new[key] = _narrowed(old[key], new[key], redactor, depth + 1)
        mark = {"(the same)": _same(len(same), "key")} if same else {}
        return mark | old, mark | new
    if isinstance(left, list | tuple) and isinstance(right, list | tuple):
        return _lists(list(left), list(right), redactor, depth)
    return left, right


def _lists(left: list[Any], right: list[Any], redactor: Redactor, depth: int) -> tuple[list[Any], list[Any]]:
    start, end = _shared_ends(left, right)
    old, new = left[start : len(left) - end], right[start : len(right) - end]
    if len(old) != len(new):  # the items no longer stand side by side
        head, tail = ([_same(count, "item")] if count else [] for count in (start, end))
        return head + old + tail, head + new + tail
    pairs, same = [], 0
    for one, other in zip(left, right, strict=True):
        if one == other:
            same += 1
            continue
        pairs += [(_same(same, "item"),) * 2] if same else []
        pairs.append(_narrowed(one, other, redactor, depth + 1) if len(pairs) < _MAX_NARROWED else (one, other))
        same = 0
    pairs += [(_same(same, "item"),) * 2] if same else []
    return [one for one, _ in pairs], [other for _, other in pairs]


def _texts(left: str, right: str, redactor: Redactor) -> tuple[str, str]:
    if left == right or max(len(left), len(right)) <= MAX_TEXT_CHARS:
        return left, right
    first, shared_end = _shared_ends(left, right)
    start = max(0, first - _CONTEXT_CHARS)
    start = left.find("\n", start, first) + 1 or start if start else 0
    start = min(redactor.ahead_of_secret(text, start) for text in (left, right))
    line = left.count("\n", 0, start) + 1
    where = f", into line {line:,}" if line > 1 else ""
    head = f"{_CUT}the first {start:,} characters are the same{where})\n" if start else ""

    rest = max(0, shared_end - _CONTEXT_CHARS)
    rest = max(len(text) - redactor.ahead_of_secret(text, len(text) - rest) for text in (left, right))
    if rest <= shared_end and max(len(left), len(right)) - rest - start <= _KEPT_CHARS:
        tail = f"{_CUT}the last {rest:,} characters are the same)" if rest else ""
        return head + left[start : len(left) - rest] + tail, head + right[start : len(right) - rest] + tail

    def cut(text: str) -> str:
        if len(text) - start <= _KEPT_CHARS:
            return head + text[start:]
        end = max(start, redactor.ahead_of_secret(text, start + _KEPT_CHARS))
        return f"{head}{text[start:end]}{_CUT}{len(text):,} characters)"

    return cut(left), cut(right)


def _shared_ends(left: Any, right: Any) -> tuple[int, int]:
    """How long a start two sequences share, and how long an end beyond that."""
    start = _shared_start(left, right)
    return start, _shared_start(left[start:][::-1], right[start:][::-1])


def _shared_start(left: Any, right: Any) -> int:
    """The length of the common start. It is found by halving, since a loop over a large file takes seconds."""
    low, high = 0, min(len(left), len(right))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if left[low:middle] == right[low:middle] else (low, middle - 1)
    return low


def _same(count: int, noun: str) -> str:
    return f"{_CUT}{count:,} {noun}{' is' if count == 1 else 's are'} the same)"
