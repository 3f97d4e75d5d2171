"""Compares a call with what changed in one watched source."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any

from effectcheck.compare.inferred.records import compare_records
from effectcheck.compare.inferred.terms import Aim, Comparison, Grade, Remark, Sent
from effectcheck.core.actions import Action
from effectcheck.core.changes import not_named_by
from effectcheck.core.claims import leaves
from effectcheck.core.watcher import Change

_LOST = "Something that the call did not name is gone."
_ALTERED = "Something that the call did not name has changed."


def compare_changes(sent: Sent, aim: Aim, tool: str, changes: Sequence[Change], *, is_opaque: bool) -> Comparison:
    """A call `is_opaque` if it sends a program or a statement, and not the values to store."""
    if not changes:
        return Comparison(grade=Grade.NOTHING, changed=False)
    if not is_opaque and all(change.get("key") is not None for change in changes):
        result = compare_records(sent, aim, _tables(changes, "before"), _tables(changes, "after"))
        if result.thing is not None:
            return result
    unnamed = [change for change in not_named_by(tool, sent.args, changes) if not _is_covered(change, sent)]
    kinds = {change["kind"] for change in unnamed}
    # What an unknown program removes may well be its job.
    if "removed" in kinds and not sent.crowded and not (is_opaque and sent.wording.action is Action.OTHER):
        return Comparison(grade=Grade.WRONG, changed=True, remarks=[Remark(_LOST, _LOST)])
    if kinds - {"added"}:
        return Comparison(grade=Grade.DOUBTFUL, changed=True, remarks=[Remark(_ALTERED, _ALTERED)])
    return Comparison(grade=Grade.PARTLY, changed=True)


def _tables(changes: Sequence[Change], moment: str) -> dict[str, list[Any]]:
    """The rows that differ, as a read of all the tables would show them."""
    tables: dict[str, list[Any]] = {}
    for change in changes:
        tables.setdefault(change["table"].rpartition(".")[2], []).extend(filter(None, [change.get(moment)]))
    return tables


def _is_covered(change: Change, sent: Sent) -> bool:
    """Whether a folder or a pattern that the call names holds this file."""
    if "path" not in change:
        return False
    parts = change["path"].split("/")
    places = ["/".join(parts[:length]) for length in range(1, len(parts) + 1)]
    words = [word.strip("'\"").rstrip("/") for _, value in leaves(sent.args) for word in str(value).split()[:256]]
    return any(f"/{word}".endswith(f"/{place}") or fnmatchcase(place, word) for word in words for place in places)
