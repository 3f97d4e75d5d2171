"""Observers and packs, found by entry point. The built-in ones are found in the same way as any other."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from effectcheck.core.observer import Observer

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


def _load(kind: str) -> object:
    point = _installed()[_OBSERVERS][kind]
    try:
        return point.load()
    except Exception as error:
        raise BrokenPlugin(f"{point.value} cannot be loaded: {error}") from error


def observer_kinds() -> list[str]:
    return list(_installed()[_OBSERVERS])


def observer(kind: str) -> type[Observer]:
    loaded = _load(kind)
    if not (isinstance(loaded, type) and issubclass(loaded, Observer)):
        raise BrokenPlugin(f"the observer {kind} is not a subclass of effectcheck.Observer")
    if missing := [name for name in ("Source", "Query", "fields") if not hasattr(loaded, name)]:
        raise BrokenPlugin(f"the observer {kind} does not define {', '.join(missing)}")
    return loaded


def pack_packages() -> dict[str, Path]:
    """The packages that hold packs, with their folders."""
    specs = filter(None, (find_spec(point.module) for point in _installed()[_PACKS].values()))
    return {spec.name: Path(folder) for spec in specs for folder in spec.submodule_search_locations or ()}
