"""What an expression reads. That decides what is observed, what is converted, and whose fault an error is."""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct

from effectcheck.config.cel.tree import Node

Path = tuple[str | int | None, ...]
"""A variable, then keys and indexes. None stands for each item of a list."""

Trie = dict[str, "Trie | None"]
"""The keys to keep of a value. None keeps all that is below."""

NO_INDEX = "[index]"
NO_MAP = "[map]"

_LOGIC = frozenset({"_&&_", "!_", "_?_:_"})
_COMPARISONS = frozenset({"_==_", "_!=_", "@in"})
LOOKUPS = frozenset({"_[_]", "_[?_]", "_?._"})


class _Value(Struct, frozen=True):
    path: Path | None = None
    origin: frozenset[str] = frozenset()
    """The variables that its data was taken from."""
    compared: frozenset[str] = frozenset()
    """The variables that it depends on, but for those that only say where to look."""
    independent: bool = False


class Reads:
    def __init__(self, root: Node) -> None:
        self.paths: set[Path] = set()
        self._needed: set[Path] = set()
        self._tested: set[Path] = set()
        self._looked_into: set[str] = set()
        self.watched_names: set[str] = set()
        """The texts that it compares the `source` of a change with."""
        value = self._use(root, {})
        self.independent = value.independent
        """Whether some part tests `after` against something other than the tool's own word."""
        self.compared = value.compared
        self.variables = frozenset(str(path[0]) for path in self.paths)
        self.trie = trie_of(self.paths)

    def blame(self, data: Mapping[str, Any], missing: str) -> dict[str, Path]:
        """Per variable that may have lacked this key, the path to the gap."""
        gaps = {str(path[0]): gap for path in self._needed for key, gap in _gaps(data, path, ()) if key == missing}
        return gaps or {name: (name,) for name in self._looked_into}

    def untested_gap(self, data: Mapping[str, Any]) -> Path | None:
        """Something that the call lacks, though the expression takes it for granted."""
        needed = (path for path in sorted(self._needed, key=repr) if path[0] in ("args", "result"))
        return next((gap for path in needed for _, gap in _gaps(data, path, ()) if gap not in self._tested), None)

    def trips_without(self, path: Path) -> bool:
        """Whether reaching this path is an error when it is absent, since no `has` or `?` asks for it."""
        return path in self._needed and path not in self._tested

    def _use(self, node: Node, scope: Mapping[str, _Value]) -> _Value:
        value = self._walk(node, scope)
        if value.path:
            self.paths.add(value.path)
        return value

    def _walk(self, node: Node, scope: Mapping[str, _Value]) -> _Value:
        if node.kind == "name":
            return scope.get(str(node.value)) or _variable(str(node.value))
        if node.kind == "loop":
            return self._loop(node, scope)
        if node.kind in ("select", "has") or (node.kind == "call" and node.value in LOOKUPS):
            return self._lookup(node, scope)
        parts = [self._use(child, scope) for child in node.children]
        if node.value in _COMPARISONS and any(part.path == ("changes", None, "source") for part in parts):
            self.watched_names.update(text for side in node.children for text in _texts(side))
        compared = frozenset[str]().union(*(part.compared for part in parts))
        origin = parts[0].origin if node.kind == "method" else frozenset[str]().union(*(p.origin for p in parts))
        if node.kind == "call" and node.value == "_||_":  # one side is enough to pass
            observing = [part.independent for part in parts if "after" in part.compared]
            return _Value(None, origin, compared, bool(observing) and all(observing))
        if node.kind == "call" and node.value in _LOGIC:
            return _Value(None, origin, compared, any(part.independent for part in parts))
        return _Value(None, origin, compared, _independent(compared))

    def _lookup(self, node: Node, scope: Mapping[str, _Value]) -> _Value:
        base = self._walk(node.children[0], scope)
        key, own_key = node.value, False
        if node.kind == "call":
            own_key = self._use(node.children[1], scope).path == (*(base.path or ()), None)  # m.all(k, m[k])
            key = node.children[1].value if node.children[1].kind == "constant" else None
        required = node.kind == "select" or node.value == "_[_]"
        path = (*base.path, key) if base.path and key is not None else None
        if base.path and not path:
            self.paths.add(base.path)
        if required and path:
            self._needed.add(path)
        elif path:
            self._tested.add(path)
        elif required and not own_key:
            self._looked_into |= base.origin
        return _Value(path, base.origin, base.compared, _independent(base.compared))

    def _loop(self, node: Node, scope: Mapping[str, _Value]) -> _Value:
        items, start = (self._use(child, scope) for child in node.children[:2])
        item = _Value((*items.path, None) if items.path else None, items.origin, items.compared)
        inner = {**scope, node.variables[0]: start, **dict.fromkeys(node.variables[1:], item)}
        step, result = (self._use(child, inner) for child in node.children[2:])
        compared = items.compared | step.compared | result.compared
        independent = step.independent or result.independent or _independent(compared)
        return _Value(None, items.origin or result.origin, compared, independent)


def _texts(node: Node) -> list[str]:
    """The texts in a constant, or in a list of constants."""
    items = node.children if node.kind == "collection" else [node]
    return [item.value for item in items if item.kind == "constant" and isinstance(item.value, str)]


def _variable(name: str) -> _Value:
    if name == "changes":  # it counts as a look after
        return _Value((name,), frozenset({name}), frozenset({"after"}), True)
    if name not in ("args", "result", "before", "after", "server"):
        return _Value()  # a type's name
    return _Value((name,), frozenset({name}), frozenset({name}), name == "after")


def _independent(compared: frozenset[str]) -> bool:
    return "after" in compared and compared != {"after", "result"}


def trie_of(paths: set[Path]) -> Trie:
    """The least that must be kept of the data for these paths to read the same."""
    trie: Trie = {}
    for path in paths:
        end = next((i for i, key in enumerate(path) if not isinstance(key, str)), len(path))
        level: Trie | None = trie
        for key in path[: end - 1]:
            level = None if level is None else level.setdefault(str(key), {})
        if level is not None:
            level[str(path[end - 1])] = None
    return trie


def _gaps(value: Any, path: Path, walked: Path) -> Iterator[tuple[str, Path]]:
    if not path:
        return
    key, rest = path[0], path[1:]
    here = (*walked, key)
    if key is None:
        for item in value if isinstance(value, list) else ():
            yield from _gaps(item, rest, here)
    elif isinstance(value, dict):
        yield from _gaps(value[key], rest, here) if key in value else [(str(key), here)]
    elif isinstance(value, list) and isinstance(key, int):
        yield from _gaps(value[key], rest, here) if key < len(value) else [(NO_INDEX, here)]
    else:
        yield NO_MAP, here
