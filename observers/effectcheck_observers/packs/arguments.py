"""Servers silently ignore an argument that they do not know. A commit with `amend: true` then makes a second one."""

from typing import Any

from effectcheck import Undecidable
from effectcheck_observers.packs.lists import listed


def takes(args: dict[str, Any], names: list[Any]) -> bool:
    """Raises `Undecidable` if the call asks for something by an argument other than these."""
    if ignored := [name for name, value in args.items() if name not in names and value]:
        raise Undecidable(f"the tool has no argument {listed(sorted(ignored))}, and most likely ran without it")
    return True
