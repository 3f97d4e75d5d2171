"""The paths by which a rule's functions find a value in an answer. docs/comparing.md describes them."""

import re
from collections.abc import Iterator
from typing import Any

from effectcheck.compare.answers import says_nothing_is_there
from effectcheck.compare.how import MISSING, at
from effectcheck.compare.inferred.parts import Part
from effectcheck.core.observation import Undecidable

HOLE, ANYTHING = "{}", "…"
"""In the pattern of a line: the value, and a stretch that does not matter."""


def steps_of(path: Any) -> list[Any]:
    return [key for key in path.split(".") if key] if isinstance(path, str) else path


def is_pattern(step: Any) -> bool:
    return isinstance(step, str) and step.count(HOLE) == 1


def as_data(answer: Any) -> Any:
    return MISSING if answer is None or says_nothing_is_there(answer) else answer


def root_for(answer: Any, steps: list[Any]) -> Part:
    """Raises `Undecidable` for a text where the path needs data, since it may be an error."""
    if steps and not is_pattern(steps[0]) and isinstance(answer := as_data(answer), str):
        raise Undecidable("the read answered with a text, where the rule expects data")
    return Part(MISSING, answer)


def follow(part: Part, steps: list[Any]) -> Iterator[Part]:
    """The parts that the steps lead to, in its old value or its new one."""
    if not steps:
        yield part
        return
    for child in _step(part, steps[0]):
        yield from follow(child, steps[1:])


def _step(part: Part, step: Any) -> list[Part]:
    if isinstance(step, str):
        return [child for child in part.children if child.key == step]
    if isinstance(part.value, dict):  # some servers give a list of one as its item
        return [part] if isinstance(step, dict) and _is_chosen(part, step) else []
    return (
        part.children[step : step + 1] if isinstance(step, int) else [c for c in part.children if _is_chosen(c, step)]
    )


def _is_chosen(item: Part, step: Any) -> bool:
    if isinstance(step, list):
        return any(is_same_key(item.value, value) for value in step)
    if not isinstance(step, dict):
        raise Undecidable("a step of a path is not a text, a whole number, a map or a list")
    sides = [side for side in (item.old, item.new) if isinstance(side, dict)]
    return not step or any(all(is_same_key(at(side, str(key)), step[key]) for key in step) for side in sides)


def is_same_key(one: Any, other: Any) -> bool:
    """An id in a URL is a text, whatever the answer makes of it."""
    if {type(one), type(other)} == {str, int}:
        return str(one) == str(other)
    return bool(one == other) and isinstance(one, bool) is isinstance(other, bool)


def lines_with(pattern: str, text: str, value: str | None = None) -> list[re.Match[str]]:
    """The whole lines that fit the pattern, with this value or with any. Group 1 is the value."""
    before, after = (re.escape(side).replace(ANYTHING, "[^\n]{0,120}?") for side in pattern.split(HOLE))
    middle = "[^\n]*?" if value is None else re.escape(value)
    return list(re.finditer(f"(?<=\n){before}({middle}){after}(?=\r?\n)", f"\n\n{text}\n\n"))
