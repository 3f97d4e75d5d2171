"""A JSON Patch (RFC 6902) as the merge patch that would do the same to one document."""

import re
from copy import deepcopy
from typing import Any

from effectcheck.core.observation import Undecidable

_INDEX = re.compile("0|[1-9][0-9]{0,9}")
_MAX_COPIES = 16  # each may double the document


def as_merge_patch(operations: list[Any], before: Any) -> dict[str, Any]:
    """The fields that it changes, with a null for each that it removes."""
    if not isinstance(before, dict):
        raise Undecidable("a JSON Patch is worked out from the thing as it was, which was not seen")
    if sum(isinstance(one, dict) and one.get("op") == "copy" for one in operations) > _MAX_COPIES:
        raise Undecidable("there is too much data to compare")
    root = {"": deepcopy(before)}
    for number, operation in enumerate(operations, 1):
        try:
            _apply(deepcopy(operation), root)
        except (LookupError, TypeError, AttributeError):
            raise Undecidable(f"operation {number} of the JSON Patch does not fit the thing as it was") from None
    if not isinstance(root.get(""), dict):
        raise Undecidable("the JSON Patch leaves no object")
    return _changes(before, root[""])


def _apply(operation: dict[str, Any], root: dict[str, Any]) -> None:
    kind = operation["op"]
    if kind == "test":
        return  # the server has passed it
    if kind in ("move", "copy"):
        holder, key = _place(root, operation["from"])
        value = holder.pop(key) if kind == "move" else deepcopy(holder[key])
    elif kind in ("add", "replace"):
        value = operation["value"]
    elif kind != "remove":
        raise KeyError(kind)
    holder, key = _place(root, operation["path"])
    if kind in ("remove", "replace"):
        holder.pop(key)
    if kind == "remove":
        return
    if isinstance(holder, list):
        holder.insert(key, value)
    else:
        holder[key] = value


def _place(root: dict[str, Any], pointer: str) -> tuple[Any, Any]:
    """The map or list that a pointer leads into, and the key or index there."""
    holder: Any = root
    key: Any
    key, *steps = pointer.split("/")
    if key:
        raise KeyError(pointer)
    for step in steps:
        holder, key = holder[key], step.replace("~1", "/").replace("~0", "~")
        if isinstance(holder, list):
            key = len(holder) if key == "-" else int(key) if _INDEX.fullmatch(key) else None
            if key is None or key > len(holder):
                raise IndexError(pointer)
    return holder, key


def _changes(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = dict.fromkeys(old.keys() - new.keys())
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            found |= {key: inner} if (inner := _changes(old[key], value)) else {}
        elif key not in old or repr(old[key]) != repr(value):  # to Python, true is 1
            found[key] = value
    return found
