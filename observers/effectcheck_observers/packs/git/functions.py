"""Pure functions for the git pack's rules."""

from collections.abc import Callable, Iterator
from typing import Any

from effectcheck_observers.packs import lists
from effectcheck_observers.packs.arguments import takes


def differing(left: dict[str, Any], right: dict[str, Any]) -> list[str]:
    """The keys that only one side has, or that have two values."""
    return sorted(key for key in {*left, *right} if left.get(key) != right.get(key))


def unchanged(before: dict[str, Any], after: dict[str, Any]) -> list[str]:
    return sorted(key for key, value in before.items() if after.get(key) == value)


def rewritten(before: dict[str, Any], after: dict[str, Any]) -> list[str]:
    """The keys that both sides have, with two values."""
    return sorted(key for key, value in before.items() if after.get(key, value) != value)


def moved(before: dict[str, Any], after: dict[str, Any], excused: list[Any]) -> list[str]:
    """The keys that lost their value. New keys do not count."""
    return lists.without(before, unchanged(before, after) + excused)


def unrelated(paths: list[Any], others: list[Any]) -> list[str]:
    """The paths that are not among the others, nor above or below one. Staging `a/b` removes a file `a`."""
    named = set(others)
    above = {folder for path in others for folder in folders_of(path)}
    return [path for path in paths if path not in named and path not in above and named.isdisjoint(folders_of(path))]


def tidy(message: str) -> str:
    """A commit message without the white space that git may clean away."""
    return "\n".join(filter(None, (line.rstrip() for line in message.split("\n"))))


def folders_of(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


FUNCTIONS: dict[str, Callable[..., Any]] = {
    **lists.FUNCTIONS,
    **{function.__name__: function for function in (differing, unchanged, rewritten, moved, unrelated, tidy, takes)},
}
