"""The third argument of `differences()`, and the dotted paths that it is made of."""

from collections.abc import Iterable
from typing import Any, Literal

import msgspec

MISSING: Any = type("Missing", (), {})()
"""A key that is not there."""
NOT_SEEN: Any = type("NotSeen", (), {})()
"""There was no look before."""


class How(msgspec.Struct, forbid_unknown_fields=True):
    """The keys are described in docs/comparing.md."""

    before: Any = NOT_SEEN
    fields: list[str] | dict[str, str] | None = None
    skip: set[str] = set()
    sets: set[str] = set()
    exact: set[str] = set()
    maps: set[str] = set()
    write: Literal["create", "replace", "update", "merge"] | None = None
    partial: bool = False
    unset: list[str] | None = None
    mask: list[str] = []
    others_but: set[str] | None = None
    may_change: set[str] = set()

    @property
    def places(self) -> dict[str, str]:
        """For each of `fields`, its path in what was seen."""
        return self.fields if isinstance(self.fields, dict) else {path: path for path in self.fields or ()}

    def is_exempt(self, path: str) -> bool:
        """A rule that covers the whole call must vouch for what it skips."""
        return path in self.skip and (self.others_but is None or is_within(path, self.others_but))

    def answers_for(self, path: str) -> bool:
        """Whether the rule covers what becomes of this field when it is not sent."""
        return self.others_but is not None and not self.is_exempt(path) and not is_within(path, self.may_change)

    def is_asked(self, path: str) -> bool:
        mask = self.mask
        return not mask or "*" in mask or is_within(path, mask) or any(is_within(one, [path]) for one in mask)

    def is_masked(self, path: str) -> bool:
        """Whether the mask names this very field, which is then set as a whole, even to nothing."""
        return path in self.mask or ("*" in self.mask and "." not in path)

    def is_exact(self, path: str) -> bool:
        return "" in self.exact or is_within(path, self.exact)

    def has_defaults(self, path: str) -> bool:
        """Whether the object at this path may gain keys that were not sent, as the thing and its described parts do."""
        is_described = self.others_but is not None or self.unset is not None
        return not self.is_exact(path) and (not path or (is_described and not is_within(path, self.maps)))

    def is_sent(self, path: str, value: Any) -> bool:
        if value is MISSING or not self.is_asked(path):
            return False
        return self.unset is None or not self.is_empty(value) or self.is_exact(path) or self.is_masked(path)

    def is_empty(self, value: Any) -> bool:
        if isinstance(value, dict) and self.unset is not None:
            return all(map(self.is_empty, value.values()))
        if isinstance(value, str) and self.unset is not None:
            return value in ("", "0s", *self.unset) or value.endswith("UNSPECIFIED")
        return value is MISSING or not value


def at(value: Any, path: str) -> Any:
    """By a dotted path, whose last key may have dots of its own."""
    if not path:
        return value
    key, _, rest = (path, "", "") if isinstance(value, dict) and path in value else path.partition(".")
    return at(member(value, key), rest)


def member(value: Any, key: Any) -> Any:
    return value.get(key, MISSING) if isinstance(value, dict) else NOT_SEEN if value is NOT_SEEN else MISSING


def below(path: str, key: Any) -> str:
    return f"{path}.{key}" if path else str(key)


def is_within(path: str, parents: Iterable[str]) -> bool:
    return any(path == parent or path.startswith(parent + ".") for parent in parents)
