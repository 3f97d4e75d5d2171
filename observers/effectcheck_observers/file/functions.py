"""The pure functions that blocks.yaml uses. Other rules cannot call them."""

import os
from collections.abc import Callable
from typing import Any

from effectcheck import Undecidable
from effectcheck.compare.edits import fault, fits_several_places
from effectcheck_observers.file.content import BY_INODE
from effectcheck_observers.file.traits import lost_traits


def matching(edits: list[Any], matches: str) -> list[Any]:
    """The edits, each told which matches it replaces unless it says so itself."""
    return [{"matches": matches, **edit} if isinstance(edit, dict) else edit for edit in edits]


def has_edits(before: bytes, edits: list[Any], after: bytes) -> bool:
    found = fault(before, edits, after)
    return found is None or found.has_edits


def edit_fault(before: bytes, edits: list[Any], after: bytes) -> str:
    found = fault(before, edits, after)
    return found.words if found else ""


def lost_entries(before: list[str], after: list[str]) -> int:
    """CEL's own loops stop at about 10,000 steps."""
    return len(set(before).difference(after))


def name(path: str) -> str:
    return os.path.basename(path.rstrip("/")) or path


def same_content(one: str, other: str) -> bool:
    """Of two fingerprints."""
    if one != other and one.startswith(BY_INODE) and other.startswith(BY_INODE):
        raise Undecidable("it was copied or changed on the way, and is too large to compare")
    return one == other


def same_but_for_case(one: str, other: str) -> bool:
    return one.casefold() == other.casefold()


FUNCTIONS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (
        matching,
        fits_several_places,
        has_edits,
        edit_fault,
        lost_traits,
        lost_entries,
        name,
        same_content,
        same_but_for_case,
    )
}
