"""The functions that learned rules are made of: whether a value is stored, and what else has changed."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from effectcheck.compare.answers import PAGE_SIZES
from effectcheck.compare.comparing import compare_values
from effectcheck.compare.field_names import moves_with_each_write
from effectcheck.compare.how import MISSING
from effectcheck.compare.inferred.parts import Part
from effectcheck.compare.inferred.terms import is_empty
from effectcheck.compare.likeness import Likeness, as_number, as_time, letters
from effectcheck.compare.paths import HOLE, as_data, follow, is_pattern, lines_with, root_for, steps_of
from effectcheck.core.observation import Undecidable

SAME, SIMILAR, OTHER = Likeness

_CLOCK_LINE = re.compile(r"\W*([\w ]{1,30})\W*:")

Answer = dict[str, Any] | list[Any] | str | None
Path = str | list[Any]


def values_at(answer: Answer, path: Path) -> list[Any]:
    """The values that the path leads to, except null and empty ones."""
    steps = steps_of(path)
    if steps and is_pattern(steps[-1]):
        texts = [text for text in values_at(answer, steps[:-1]) if isinstance(text, str)]
        return [line[1] for text in texts for line in lines_with(steps[-1], text) if line[1]]
    return [part.new for part in follow(root_for(answer, steps), steps) if not is_empty(part.new)]


def shown_at(answer: Answer, path: Path) -> Any:
    """What the path leads to, as a message about `is_stored` shows it."""
    found = values_at(answer, path)
    return found[0] if len(found) == 1 else found or None


def is_stored(sent: Any, answer: Answer, path: Path) -> bool:
    return _decided(likeness_at(sent, answer, path, loosely=False))


def is_equivalent(sent: Any, answer: Answer, path: Path) -> bool:
    return _decided(likeness_at(sent, answer, path, loosely=True))


def _decided(found: Likeness) -> bool:
    if found is SIMILAR:
        raise Undecidable("a value is not shown as it was sent, but the server may have its own form for it")
    return found is SAME


def likeness_at(sent: Any, answer: Answer, path: Path, *, loosely: bool) -> Likeness:
    steps = steps_of(path)
    if steps and is_pattern(steps[-1]):
        text = shown_at(answer, steps[:-1]) or ""
        return _in_text(sent, text, steps[-1], loosely=loosely) if isinstance(text, str) else SIMILAR
    root = root_for(answer, steps)
    name = next((step for step in reversed(steps) if isinstance(step, str)), "")
    found = {likeness_of(name, sent, part.new, loosely=loosely) for part in follow(root, steps)}
    if found:
        return found.pop() if len(found) == 1 else SIMILAR
    for length, step in enumerate(steps):
        if not isinstance(step, str) and not any(follow(root, steps[: length + 1])):
            lists = [part.new for part in follow(root, steps[:length]) if isinstance(part.new, list)]
            may_hold_it = (len(items) in PAGE_SIZES or _is_a_name_for_an_id(step, items) for items in lists)
            return SIMILAR if any(may_hold_it) else OTHER
    return OTHER if answer is None else likeness_of(name, sent, MISSING, loosely=loosely)


def _is_a_name_for_an_id(step: Any, items: list[Any]) -> bool:
    """Many tools take either, so an item that is not found by that key may be there all the same."""
    names = [key for key in step if as_number(step[key]) is None] if isinstance(step, dict) else []
    return any(isinstance(item, dict) and type(item.get(key)) is int for key in names for item in items)


def likeness_of(name: str, sent: Any, seen: Any, *, loosely: bool) -> Likeness:
    """A map may have more keys than were sent. `loosely` allows for another type, and another order."""
    if is_empty(sent) and is_empty(seen):
        return SAME if loosely or seen is MISSING or type(sent) is type(seen) else SIMILAR
    if isinstance(sent, dict) and sent and (isinstance(seen, dict) or is_empty(seen)):
        shown = seen if isinstance(seen, dict) else {}
        return max(likeness_of(str(key), sent[key], shown.get(key, MISSING), loosely=loosely) for key in sent)
    is_paired = isinstance(sent, list) and isinstance(seen, list) and len(sent) == len(seen)
    if is_paired and all(likeness_of(name, *pair, loosely=loosely) is SAME for pair in zip(sent, seen, strict=True)):
        return SAME
    found = compare_values(name, sent, seen, in_any_order=loosely)
    is_alike = {type(sent), type(seen)} in ({str}, {bool}, {int}, {float}, {int, float})
    if found is SAME:
        return SAME if loosely or is_alike else SIMILAR
    # A server may turn `tomorrow` into a date, a name into an id, or a level into its word.
    is_other_form = (as_number(sent) is None) != (as_number(seen) is None) and not is_alike
    is_other_form |= as_time(seen) is not None and as_time(sent) is None
    is_plain = not (is_empty(seen) or isinstance(sent, dict | list) or isinstance(seen, dict))
    return SIMILAR if is_other_form and is_plain else found


def _in_text(sent: Any, text: str, pattern: str, *, loosely: bool) -> Likeness:
    """Looks for a value in a text.

    It is the same only if a line that fits the pattern holds it, and different only if it is nowhere in the text.
    """
    if is_empty(sent):
        return SIMILAR if values_at(text, [pattern]) else SAME
    if isinstance(sent, dict | list):
        return SIMILAR
    value = str(sent).lower() if isinstance(sent, bool) else str(sent)
    if lines_with(pattern, text, value) or (loosely and lines_with(pattern.lower(), text.lower(), value.lower())):
        return SAME
    may_be_cut = any(line[1].endswith(("...", "…")) for line in lines_with(pattern, text))
    may_be_escaped = not value.isascii() and "\\" in text
    is_there = letters(value) in letters(text) or letters(value) in letters(html.unescape(text))
    return SIMILAR if is_there or may_be_cut or may_be_escaped or isinstance(sent, bool) or as_time(sent) else OTHER


def side_effects(before: Answer, after: Answer, may_change: list[Any]) -> list[str]:
    """The other fields that have lost their values. Raises `Undecidable` if others have only been altered."""
    changes = list(other_changes(both(before, after), may_change))
    if lost := [name_of(part) for part in changes if is_loss(part)]:
        return list(dict.fromkeys(lost))
    if changes:
        raise Undecidable("something changed that the call did not name")
    return []


def both(before: Any, after: Any) -> Part:
    old, new = (MISSING if side is None else side for side in (before, after))
    if any(isinstance(side, dict | list) for side in (old, new)):
        old, new = as_data(old), as_data(new)
    if {type(old), type(new)} == {dict, list}:
        old, new = (side if isinstance(side, list) else [side] for side in (old, new))
    return Part(old, new)


def is_loss(part: Part) -> bool:
    """A whole record may have left a list by another writer's doing, or for its next page."""
    return part.is_gone and part.parent is not None and not (part.is_item and isinstance(part.old, dict))


def name_of(part: Part) -> str:
    return ".".join(one.key for one in reversed(list(part.upwards())) if one.key is not None) or "the answer"


def other_changes(root: Part, may_change: list[Any]) -> Iterator[Part]:
    """The smallest parts that differ and that no path leads to. A line of a text counts as a part."""
    allowed: set[Part] = set()
    lines: dict[Part, dict[str, Any]] = {}
    for path in may_change:
        steps = [path] if isinstance(path, dict) else steps_of(path)
        if not isinstance(steps, list):
            raise Undecidable("side_effects() was given a path that is not a text, a list or a map")
        for holder in follow(root, steps[:-1]):
            last = {steps[-1]: None} if steps and is_pattern(steps[-1]) else steps[-1] if steps else None
            if isinstance(last, dict) and isinstance(holder.value, str):
                lines.setdefault(holder, {}).update(last)
            else:
                allowed.update(_last_step(holder, last))
    holders = {holder for part in allowed for holder in part.upwards()}

    def visit(part: Part) -> Iterator[Part]:
        if part in allowed or not part.has_changed or (moves_with_each_write(part.name) and not part.is_gone):
            return
        if part in holders and part.is_new and isinstance(part.new, dict) and (part.is_item or part is root):
            return  # it is the thing that the call made
        if part.is_item and part.is_gone and isinstance(part.old, dict):
            yield part  # as a whole, since the list may only have stopped showing it
        elif isinstance(part.value, str) and (part in lines or (part is root and isinstance(part.old, str))):
            yield from _other_lines(part, lines.get(part, {}))
        elif isinstance(part.value, dict | list) and (part in holders or type(part.old) is type(part.new)):
            for child in part.children:
                yield from visit(child)
        else:
            yield from part.differences()

    return visit(root)


def _last_step(holder: Part, step: Any) -> Iterator[Part]:
    if step is None:
        yield holder
    elif isinstance(step, dict) and isinstance(holder.value, dict):
        for child in holder.children:
            if isinstance(inner := step.get(child.key), dict) and inner and isinstance(child.value, dict):
                yield from _last_step(child, inner)
            elif child.key in step:
                yield child
    else:
        chosen = list(follow(holder, [step]))
        # What is added once may not come twice.
        most = len(step) if isinstance(step, list) else 1 if step else len(chosen)
        yield from [part for part in chosen if part.old is MISSING][:most]
        yield from (part for part in chosen if part.old is not MISSING)


def _other_lines(part: Part, patterns: dict[str, Any]) -> Iterator[Part]:
    """A pattern stands for each line that fits it, or with a list, for the lines of those values."""

    def rest(text: Any) -> Counter[str]:
        text = text if isinstance(text, str) else ""
        found = Counter(filter(str.strip, text.splitlines()))
        for pattern, sent in patterns.items():
            values = [*map(str, sent)] if isinstance(sent, list) else [None] if sent is None else [None, str(sent)]
            for value in values if HOLE in pattern else ():
                for match in lines_with(pattern, text, value):
                    found -= Counter(match[0].splitlines())
        labels = {line: _CLOCK_LINE.match(line) for line in found}
        return found - Counter(
            {line: found[line] for line, at in labels.items() if at and moves_with_each_write(at[1])}
        )

    old, new = rest(part.old), rest(part.new)
    yield from (Part(line, "\n", part) for line in old - new)
    yield from (Part("\n", line, part) for line in new - old)
