"""Estimates the work of an expression's loops before it runs.

The library counts the steps of loops but not what a step costs, and cannot be interrupted. A step is costly when
it goes through the same large value each time, as in `lines.all(line, text.contains(line))`.
"""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from effectcheck.config.cel.reads import LOOKUPS, Path
from effectcheck.config.cel.tree import Node

MAX_STEPS = 10_000
"""The library's own limit, for all the loops of one evaluation."""
MAX_WORK = 250_000_000
"""Steps, times the characters or values that each goes through."""
MAX_CHECKED_WORK = 100_000
"""Past this, comparisons get a brief check of types, since the full one copies both sides at each step."""

_Range = tuple[Path, ...]
"""What a loop's items are made from."""
_Names = Mapping[str, Path]


class _Use(NamedTuple):
    """A value that is used whole inside a loop."""

    path: Path
    ranges: tuple[_Range, ...]
    """The ranges of the loops around it."""
    searched: bool
    """It follows `in`, which costs a map nothing."""


class Cost:
    def __init__(self, root: Node, variables: tuple[str, ...]) -> None:
        self._repeated = list(_repeated(root, {name: (name,) for name in variables}, ()))

    def work(self, data: Mapping[str, Any]) -> int:
        work = 0
        for path, ranges, searched in self._repeated:
            steps = math.prod(max((_length(_at(data, part)) for part in parts), default=1) for parts in ranges)
            value = _at(data, path)
            if not (searched and isinstance(value, dict)):
                work += min(steps, MAX_STEPS) * (len(value) if isinstance(value, str | bytes) else _count(value))
        return work


def _repeated(node: Node, names: _Names, ranges: tuple[_Range, ...], searched: bool = False) -> Iterator[_Use]:
    children = node.children
    if path := _path(node, names):
        if ranges:
            yield _Use(path, ranges, searched)
        return
    only_looked_into = node.kind in ("has", "loop") or (node.kind != "constant" and node.value in {"size", *LOOKUPS})
    if only_looked_into and children and _path(children[0], names):
        children = children[1:]
    if node.kind == "loop":
        *children_outside, step, result = children
        children = tuple(children_outside)
        inner = {name: known for name, known in names.items() if name not in node.variables}
        if bound := _path(node.children[1], names):  # `cel.bind` is a loop over nothing
            inner[node.variables[0]] = bound
        yield from _repeated(step, inner, (*ranges, tuple(_paths(node.children[0], names))))
        yield from _repeated(result, inner, ranges)
    for child in children:
        yield from _repeated(child, names, ranges, node.value == "@in" and child is children[-1])


def _path(node: Node, names: _Names) -> Path | None:
    if node.kind == "name":
        return names.get(str(node.value))
    if node.kind == "select":
        key = node.value
    elif node.kind == "call" and node.value in LOOKUPS and node.children[1].kind == "constant":
        key = node.children[1].value
    else:
        return None
    base = _path(node.children[0], names)
    return (*base, key) if base else None


def _paths(node: Node, names: _Names) -> Iterator[Path]:
    if path := _path(node, names):
        yield path
    elif node.kind != "collection":  # a list that is written out is short, whatever it holds
        for child in node.children[:1] if node.kind == "loop" else node.children:
            yield from _paths(child, names)


def _at(value: Any, path: Path) -> Any:
    try:
        for key in path:
            value = value[key]
    except (LookupError, TypeError):
        return None
    return getattr(value, "value", value)  # a text that holds a NUL comes wrapped


def _length(value: Any) -> int:
    """A loop over a text is taken to be over its lines."""
    return value.count("\n") + 1 if isinstance(value, str) else len(value) if isinstance(value, list | dict) else 1


def _count(value: Any) -> int:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return 1 + sum(map(_count, inner))
