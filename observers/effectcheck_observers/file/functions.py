"""The pure functions that blocks.yaml uses. Other rules cannot call them."""

import os
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from typing import Any

from effectcheck import Undecidable
from effectcheck.compare.edits import Fault, fault, fits_several_places
from effectcheck_observers.file.content import BY_INODE
from effectcheck_observers.file.office import edit_applies, edit_damage, edit_missing
from effectcheck_observers.file.traits import lost_traits

_OLDER_ENCODINGS = ("latin-1", "cp1252", "cp1250", "cp1251", "cp932", "gbk", "big5", "cp949")
_latest: tuple[object, Fault | None] = (None, None)


def matching(edits: list[Any], matches: str) -> list[Any]:
    """The edits, each told which matches it replaces unless it says so itself."""
    return [{"matches": matches, **edit} if isinstance(edit, dict) else edit for edit in edits]


def has_edits(before: bytes, edits: list[Any], after: bytes) -> bool:
    found = fault_in(before, edits, after)
    return found is None or found.has_edits


def edit_fault(before: bytes, edits: list[Any], after: bytes) -> str:
    found = fault_in(before, edits, after)
    return found.words if found else ""


def fault_in(before: bytes, edits: list[Any], after: bytes) -> Fault | None:
    """The conditions and messages of one edit ask this up to six times, so the latest answer is kept."""
    global _latest
    question = sha256(before).digest(), repr(edits), sha256(after).digest()
    asked, found = _latest
    if asked != question:
        _latest = question, (found := _find_fault(before, edits, after))
    return found


def _find_fault(before: bytes, edits: list[Any], after: bytes) -> Fault | None:
    found = fault(before, edits, after)
    if found is None and before == after:
        # Old text that matches only loosely can be predicted to change nothing, and then a lost edit would pass.
        text = before.decode(errors="replace").replace("\r\n", "\n")
        if not any(edit.get("old", edit.get("oldText")).replace("\r\n", "\n") in text for edit in edits):
            raise Undecidable(
                "the text to replace was not in the file, which is unchanged" if edits else "no edit was given"
            )
    is_utf8 = before.decode(errors="ignore").encode() == before
    if found and not is_utf8 and any(_is_right_in(encoding, before, edits, after) for encoding in _OLDER_ENCODINGS):
        raise Undecidable("the file is not UTF-8, and whether it has your text depends on its encoding")
    return found


def _is_right_in(encoding: str, before: bytes, edits: list[Any], after: bytes) -> bool:
    with suppress(UnicodeError, Undecidable):
        return fault(before.decode(encoding).encode(), edits, after.decode(encoding).encode()) is None
    return False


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
        edit_applies,
        edit_missing,
        edit_damage,
        lost_traits,
        lost_entries,
        name,
        same_content,
        same_but_for_case,
    )
}
