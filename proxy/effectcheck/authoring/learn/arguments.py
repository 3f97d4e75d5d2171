"""Each value that a call sent, with the expression that reaches it in any call of that tool."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from effectcheck.authoring.learn.recorded import Recorded
from effectcheck.authoring.quoting import has, select
from effectcheck.core.redact import REDACTED

_MAX_DEPTH = 5
_MAX_ITEMS = 10

Key = tuple[str | None, ...]
"""The way to an argument, with None for each item of a list."""


class Frame(NamedTuple):
    """What an expression must stand in: a test that an argument is given, or a loop over a list."""

    key: Key
    text: str
    """The test, or the list."""
    variable: str = ""


@dataclass(eq=False)
class Argument:
    key: Key
    value: Any
    expression: str
    frames: tuple[Frame, ...] = ()
    indexes: tuple[tuple[Key, int], ...] = ()
    """Which item of each list it is in."""
    parent: "Argument | None" = None
    children: list["Argument"] = field(default_factory=list)

    @property
    def name(self) -> str:
        """The argument's own name or, for an item, the name of its list."""
        return next((step for step in reversed(self.key) if step is not None), "")

    @property
    def is_item(self) -> bool:
        return self.key[-1:] == (None,)

    @property
    def is_plain(self) -> bool:
        """Whether it could pick out a thing."""
        return type(self.value) in (str, int) and self.value not in ("", REDACTED)

    def goes_with(self, other: "Argument") -> bool:
        """Whether one expression can reach both."""
        return all(one == two for one, two in zip(self.indexes, other.indexes, strict=False))

    def walk(self) -> Iterator["Argument"]:
        for child in self.children:
            yield child
            yield from child.walk()


def arguments_of(call: Recorded) -> Argument:
    return _grown(Argument((), call.sent, root_of(call)))


def root_of(call: Recorded) -> str:
    return "set_fields(args)" if call.wire == "grpc" else "args"


def _grown(holder: Argument) -> Argument:
    if len(holder.key) >= _MAX_DEPTH:
        return holder
    if isinstance(holder.value, dict):
        for name, value in holder.value.items():
            key = (*holder.key, name)
            frames = (*holder.frames, Frame(key, has(holder.expression, name)))
            holder.children.append(Argument(key, value, select(holder.expression, [name]), frames, holder.indexes))
    elif isinstance(holder.value, list):
        key, variable = (*holder.key, None), ("item", "inner", "part", "piece", "bit")[len(holder.indexes)]
        frames = (*holder.frames, Frame(key, holder.expression, variable))
        for index, value in enumerate(holder.value[:_MAX_ITEMS]):
            holder.children.append(Argument(key, value, variable, frames, (*holder.indexes, (key, index))))
    for child in holder.children:
        child.parent = holder
        _grown(child)
    return holder


def dotted(key: Key) -> str:
    return ".".join(step for step in key if step is not None)


def frames_of(value: Argument, keys: Sequence[Argument]) -> tuple[Frame, ...]:
    """What a check of the value stands in. `keys` are the arguments that lead to its place.

    A value may be left out. If it is sent without one of its keys, the check must not pass, so those get no test.
    A value that is itself a key only ties two things together, and with no list of the others it ties nothing.
    """
    may_be_absent = [key for key in keys if value in keys and key.is_item]
    loops = [frame for key in keys for frame in key.frames if frame.variable or key in may_be_absent]
    return tuple(dict.fromkeys([*value.frames, *loops]))


def for_each(condition: str, frames: Sequence[Frame], given: Collection[Key], *, some: bool = False) -> str:
    """The condition, wherever its arguments are there. Those in `given` need no test."""
    for frame in reversed(frames):
        if frame.variable:
            condition = f"{frame.text}.{'exists' if some else 'all'}({frame.variable}, {condition})"
        elif frame.key not in given:
            condition = f"{frame.text} && {condition}" if some else f"!{frame.text} || {condition}"
    return condition


def list_of(entry: str, frames: Sequence[Frame], given: Collection[Key]) -> str:
    """A list with the entry once for each time that its arguments are there. Empty if that is just `[entry]`."""
    text = ""
    for frame in reversed(frames):
        if frame.variable:
            text = f"{frame.text}.map({frame.variable}, {text or entry})" + ".flatten()" * bool(text)
        elif frame.key not in given:
            text = f"({text})" if text.endswith(" : []") else text
            text = f"{frame.text} ? {text or f'[{entry}]'} : []"
    return text
