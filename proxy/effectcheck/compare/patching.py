"""A JSON Patch (RFC 6902) as the merge patch that would do the same to one document."""

from copy import deepcopy
from typing import Any

from effectcheck.core.observation import Undecidable

_MAX_COPIES = 16  # each may double the document


def as_merge_patch(operations: list[Any], before: Any) -> dict[str, Any]:
    """The fields that it changes, with a null for each that it removes."""
    import jsonpatch

    if not isinstance(before, dict):
        raise Undecidable("a JSON Patch is worked out from the thing as it was, which was not seen")
    if sum(isinstance(one, dict) and one.get("op") == "copy" for one in operations) > _MAX_COPIES:
        raise Undecidable("there is too much data to compare")
    try:
        # The server has passed the tests, perhaps against fields that the read does not show.
        after = jsonpatch.apply_patch(before, deepcopy([one for one in operations if one["op"] != "test"]))
    except (jsonpatch.JsonPatchException, jsonpatch.JsonPointerException, LookupError, TypeError, ValueError):
        raise Undecidable("the JSON Patch does not fit the thing as it was") from None
    if not isinstance(after, dict):
        raise Undecidable("the JSON Patch leaves no object")
    return _changes(before, after)


def _changes(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = dict.fromkeys(old.keys() - new.keys())
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            found |= {key: inner} if (inner := _changes(old[key], value)) else {}
        elif key not in old or repr(old[key]) != repr(value):  # to Python, true is 1
            found[key] = value
    return found
