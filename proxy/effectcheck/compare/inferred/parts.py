"""An answer before and after, as one tree in which each part has its old and its new value."""

from collections.abc import Iterator
from typing import Any

from effectcheck.compare.how import MISSING, NOT_SEEN, member
from effectcheck.compare.inferred.terms import is_empty, is_key
from effectcheck.compare.likeness import letters
from effectcheck.core.actions import identified_nouns, identifier_kind

_OF_THE_THING_ITSELF = ("id", "uuid", "uid", "pk", "key")


class Part:
    """`old` and `new` are MISSING where it is not there, and `old` is NOT_SEEN without a look before."""

    __slots__ = ("_by_letters", "_children", "key", "keyed_by", "new", "old", "parent")

    def __init__(self, old: Any, new: Any, parent: "Part | None" = None, key: str | None = None) -> None:
        self.old = old
        self.new = new
        self.parent = parent
        self.key = key
        """None for the whole answer, and for an item of a list."""
        self.keyed_by = ""
        """Of an item, the field that tells it from the others."""
        self._children: list[Part] | None = None
        self._by_letters: dict[str, Part] | None = None

    @property
    def value(self) -> Any:
        """Its new value, or its old one if it has been emptied or removed."""
        return self.old if is_empty(self.new) and not is_empty(self.old) else self.new

    @property
    def name(self) -> str:
        """Its key, or that of its list."""
        return self.key if self.key is not None else self.parent.name if self.parent else ""

    @property
    def is_item(self) -> bool:
        return self.key is None and self.parent is not None

    @property
    def is_new(self) -> bool:
        return self.old is not NOT_SEEN and is_empty(self.old) and not is_empty(self.new)

    @property
    def is_gone(self) -> bool:
        return is_empty(self.new) and not is_empty(self.old)

    @property
    def has_changed(self) -> bool:
        # To Python, true is 1.
        return self.old is not NOT_SEEN and (self.old != self.new or (self.old is True) != (self.new is True))

    @property
    def children(self) -> "list[Part]":
        if self._children is None:
            self._children = self._split()
        return self._children

    def field(self, name: str) -> "Part | None":
        """The child whose key gives this name when it is passed through `letters`."""
        if self._by_letters is None:
            self._by_letters = {letters(part.key): part for part in reversed(self.children) if part.key is not None}
        return self._by_letters.get(name)

    def upwards(self) -> "Iterator[Part]":
        """Itself, and each part that holds it."""
        part: Part | None = self
        while part:
            yield part
            part = part.parent

    def path_in(self, holder: "Part") -> str:
        keys = []
        for part in self.upwards():
            if part is holder:
                break
            keys.append(part.key)
        return ".".join(key for key in reversed(keys) if key is not None)

    def walk(self) -> "Iterator[Part]":
        """Itself and the maps and lists in it, the shallowest first."""
        found = [self]
        for part in found:
            yield part
            if any(isinstance(one, dict | list) for side in (part.old, part.new) for one in _values(side)):
                found += [child for child in part.children if isinstance(child.value, dict | list)]

    def differences(self) -> "Iterator[Part]":
        """The smallest parts that differ. One that is new or gone counts whole."""
        if not self.has_changed:
            return
        if type(self.old) is type(self.new) and isinstance(self.new, dict | list):
            for child in self.children:
                yield from child.differences()
        elif self.is_item or not (is_empty(self.old) and is_empty(self.new)):
            # Some reads leave out a list that is empty, or say that there is none.
            is_list = isinstance(self.value, list) and (self.is_new or self.is_gone) and not self.is_item
            yield from self.children if is_list else (self,)

    def _split(self) -> "list[Part]":
        kind = type(self.value)
        empty: Any = {} if kind is dict else []
        old, new = (side if type(side) is kind else empty for side in (self.old, self.new))
        if kind is dict:
            was = NOT_SEEN if self.old is NOT_SEEN else old
            return [Part(member(was, key), member(new, key), self, str(key)) for key in {**old, **new}]
        if kind is not list:
            return []
        keyed_by = _key_of_items(old, new)
        items = [Part(NOT_SEEN if self.old is NOT_SEEN else was, now, self) for was, now in _pairs(old, new, keyed_by)]
        for item in items:
            item.keyed_by = keyed_by
        return items


def _values(container: Any) -> Any:
    return container.values() if isinstance(container, dict) else container if isinstance(container, list) else ()


def _key_of_items(old: list[Any], new: list[Any]) -> str:
    if not all(isinstance(item, dict) for items in (old, new) for item in items) or not (old or new):
        return ""
    names = [name for name in (new or old)[0] if isinstance(name, str) and identifier_kind(name)]
    names.sort(key=lambda name: (identifier_kind(name) not in _OF_THE_THING_ITSELF, bool(identified_nouns(name))))
    for name in names:
        columns = [[item.get(name) for item in items] for items in (old, new)]
        if all(all(map(is_key, column)) and len(set(column)) == len(column) for column in columns):
            return name
    return ""


def _are_alike(old: Any, new: Any) -> bool:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return False
    return 2 * sum(new.get(name, MISSING) == value for name, value in old.items()) >= len(old)


def _pairs(old: list[Any], new: list[Any], keyed_by: str) -> list[tuple[Any, Any]]:
    """Each item with its former self, in the new order, and then those that are gone."""

    def key(item: Any) -> Any:
        return item[keyed_by] if keyed_by else repr(item)

    waiting: dict[Any, list[int]] = {}
    for index in reversed(range(len(old))):
        waiting.setdefault(key(old[index]), []).append(index)
    partners = [found.pop() if (found := waiting.get(key(item))) else None for item in new]
    gone = sorted(index for found in waiting.values() for index in found)
    if not keyed_by and len(old) == len(new):  # a map with no key that changed is known by its place
        for index in [index for index in gone if partners[index] is None and _are_alike(old[index], new[index])]:
            partners[index] = index
            gone.remove(index)
    pairs = [(MISSING if index is None else old[index], item) for index, item in zip(partners, new, strict=True)]
    return pairs + [(old[index], MISSING) for index in gone]
