"""What the blocks `docx_edited` and `xlsx_edited` need.

Each format has a module that reads a file with its formatting, and one that works out what an edit must leave of that.
`facts` compares the result with the look after. Looks carry JSON text, since CEL would convert every cell at every use.
"""

from functools import lru_cache
from importlib.util import find_spec
from typing import Any

import msgspec

from effectcheck import Undecidable
from effectcheck.core import extras
from effectcheck_observers.file.office.facts import Expected, Facts, Faults, compare


def edit_applies(kind: str, before: str, edit: dict[str, Any]) -> bool:
    """Whether the file had the thing to edit. `before` is empty if there was no file."""
    return bool(before or edit.get("do") == "create") and _expect(kind, before, _encode(edit), before)[1].applies


def edit_missing(kind: str, before: str, edit: dict[str, Any], after: str) -> str:
    return _faults(kind, before, _encode(edit), after).missing


def edit_damage(kind: str, before: str, edit: dict[str, Any], after: str) -> str:
    return _faults(kind, before, _encode(edit), after).damage


@lru_cache(maxsize=1)  # a block asks several times for one call
def _faults(kind: str, before: str, edit: bytes, after: str) -> Faults:
    return compare(*_expect(kind, before, edit, after))


def _expect(kind: str, before: str, edit: bytes, after: str) -> tuple[Facts, Expected, Facts]:
    if not find_spec("docx" if kind == "docx" else "openpyxl"):
        raise Undecidable(extras.not_installed(kind))
    if kind == "docx":
        from effectcheck_observers.file.office.document_edits import expect
    else:
        from effectcheck_observers.file.office.workbook_edits import expect
    try:
        return expect(before, msgspec.json.decode(edit), after)
    except msgspec.ValidationError as error:
        raise Undecidable(f"the edit cannot be read: {error}") from None


def _encode(edit: dict[str, Any]) -> bytes:
    return msgspec.json.encode(_given(edit))


def _given(value: Any) -> Any:
    """A key that is null was not given. In a list, null is an empty cell."""
    if isinstance(value, dict):
        return {key: _given(item) for key, item in value.items() if item is not None}
    return list(map(_given, value)) if isinstance(value, list) else value
