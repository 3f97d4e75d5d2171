"""Observers and packs, found by entry point. The built-in ones are found in the same way as any other."""

from functools import cache
from typing import Any

from effectcheck.core.observer import Observer
from effectcheck.core.pack import Pack

_OBSERVERS = "effectcheck.observers"
_PACKS = "effectcheck.packs"


class BrokenPlugin(Exception):
    pass


@cache
def _installed() -> dict[str, dict[str, Any]]:
    """The entry points by group and name. To find them reads every installed package, so it is done once."""
    from importlib.metadata import distributions

    points = sorted((point for found in distributions() for point in found.entry_points), key=lambda p: p.name)
    return {group: {point.name: point for point in points if point.group == group} for group in (_OBSERVERS, _PACKS)}


def _load(group: str, name: str) -> object:
    point = _installed()[group][name]
    try:
        return point.load()
    except Exception as error:
        raise BrokenPlugin(f"{point.value} cannot be loaded: {error}") from error


def observer_kinds() -> list[str]:
    return list(_installed()[_OBSERVERS])


def observer(kind: str) -> type[Observer]:
    loaded = _load(_OBSERVERS, kind)
    if not (isinstance(loaded, type) and issubclass(loaded, Observer)):
        raise BrokenPlugin(f"the observer {kind} is not a subclass of effectcheck.Observer")
    if missing := [name for name in ("Source", "Query", "fields") if not hasattr(loaded, name)]:
        raise BrokenPlugin(f"the observer {kind} does not define {', '.join(missing)}")
    return loaded


def pack_names() -> list[str]:
    return list(_installed()[_PACKS])


def pack(name: str) -> Pack:
    loaded = _load(_PACKS, name)
    if not isinstance(loaded, Pack):
        raise BrokenPlugin(f"{name} is not a pack")
    return loaded
