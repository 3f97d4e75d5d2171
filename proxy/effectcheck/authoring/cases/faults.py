"""Faulty versions of what a case observed, to show what a rule would miss."""

from collections.abc import Iterator
from typing import Any, NamedTuple

Path = tuple[str | int, ...]


class Fault(NamedTuple):
    path: Path
    value: Any
    what: str

    def apply(self, data: Any) -> Any:
        """A copy of the data with the faulty value at its path."""
        if not self.path:
            return self.value
        copy, key = data.copy(), self.path[0]
        copy[key] = self._replace(path=self.path[1:]).apply(data[key])
        return copy


def faults_in(after: Any, before: Any, args: Any, path: Path = ()) -> Iterator[Fault]:
    """Ways to alter or add to each value that the call sent and changed."""
    if after == before or not _holds_any(after, sent := list(_plain_values(args))):
        return
    if isinstance(after, dict):
        if path and _is_among(after, args):
            yield Fault(path, {**after, "one more key": "x"}, "added to")
        for key, value in after.items():
            yield from faults_in(value, before.get(key) if isinstance(before, dict) else None, args, (*path, key))
    elif isinstance(after, list):
        yield Fault(path, [*after, next(item for item in after if _holds_any(item, sent))], "added to")
        if after != after[::-1] and _is_among(after, args):
            yield Fault(path, after[::-1], "reordered")
        for index, item in enumerate(after):
            if not (isinstance(before, list) and item in before):
                yield from faults_in(item, None, args, (*path, index))
    elif isinstance(after, str):
        yield Fault(path, ("y" if after.startswith("x") else "x") + after[1:], "altered")
        yield Fault(path, after + "x", "added to")
    else:
        yield Fault(path, not after if isinstance(after, bool) else after + 1, "altered")


def _parts(value: Any) -> Iterator[Any]:
    yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _parts(item)


def _plain_values(value: Any) -> Iterator[str]:
    return (str(part) for part in _parts(value) if isinstance(part, str | int | float))


def _is_among(value: Any, args: Any) -> bool:
    return value in _parts(args)


def _holds_any(value: Any, sent: list[str]) -> bool:
    """A longer text counts too, as a file does that was appended to. A short one could be in it by chance."""
    return any(one == held or (len(one) > 3 and one in held) for held in _plain_values(value) for one in sent)
