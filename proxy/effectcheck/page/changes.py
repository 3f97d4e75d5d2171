"""What changed: in the watched sources during one call, and in all that a run touched."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from effectcheck.core.records import Entry
from effectcheck.core.subject_names import of_change, of_record
from effectcheck.core.verdict import Watched
from effectcheck.core.watcher import Change
from effectcheck.ledger import Filter
from effectcheck.ledger.reader import Reader
from effectcheck.ledger.subjects import subjects_of
from effectcheck.page.diff import Data, Line, diff, shown, visible

MAX_FOOTPRINT_CALLS = 10_000
"""Past this or the next limit, the page says what it leaves out of a run's footprint."""
MAX_FOOTPRINT_SUBJECTS = 2000


def of_call(entry: Entry) -> list[Data]:
    """For each watched source, its files and its tables."""
    return [_source(source, entry) for source in entry.verdict.watched]


def _source(source: Watched, entry: Entry) -> Data:
    changes = [change for change in entry.verdict.changes or () if change["source"] == source.source]
    known = subjects_of(entry)

    def about(change: Change) -> Data:
        name = of_change(change, entry.roots)
        detail = visible(change.get("detail") or "")
        return {"kind": change["kind"], "detail": detail, "subject": name if name in known else None}

    tables = defaultdict(list)
    for change in changes:
        if "table" in change:
            tables[change["table"]].append({**about(change), "key": _key(change), "cells": _cells(change)})
    unlisted = entry.verdict.changes is None and source.added + source.changed + source.removed > 0
    return {
        "words": visible(source.in_words) + (". The ledger has only these counts." if unlisted else ""),
        "files": [{**about(change), "path": change["path"]} for change in changes if "path" in change],
        "tables": list(tables.items()),
    }


def _key(change: Change) -> str:
    key = change.get("key")
    return "the table itself" if key is None else key if isinstance(key, str) else of_record("", key)[1:] or "no key"


def _cells(change: Change) -> list[tuple[str, list[Line]]]:
    """A diff for each column of a row. A changed row shows only the columns that differ."""
    before, after = change.get("before"), change.get("after")
    if isinstance(before, dict) and isinstance(after, dict):
        columns = change.get("columns") or before | after
        return [(name, diff(before.get(name, "(not kept)"), after.get(name, "(not kept)"))) for name in columns]
    sign, row = ("-", before) if after is None else ("+", after)
    cells: Iterable[tuple[str, Any]] = row.items() if isinstance(row, dict) else [("values", row)] if row else ()
    return [(name, [(sign, shown(value), "", "")]) for name, value in cells]


class Footprint:
    """All that a run's calls were seen to change. Add them oldest first."""

    def __init__(self) -> None:
        self.calls = 0
        self._unseen = 0
        self._kinds: dict[str, list[str]] = defaultdict(list)

    def add(self, entry: Entry) -> None:
        verdict, subjects = entry.verdict, subjects_of(entry)
        self.calls += 1
        self._unseen += verdict.changes is None if verdict.watched else not subjects
        for name, kind in subjects.items():
            if kind != "unchanged":
                self._kinds[name].append(kind)

    def data(self) -> Data:
        names = sorted(self._kinds)
        return {
            "calls": self.calls,
            "unseen": self._unseen,
            "subjects": [
                {"path": name, "subject": name, "kind": _net(self._kinds[name]), "calls": len(self._kinds[name])}
                for name in names[:MAX_FOOTPRINT_SUBJECTS]
            ],
            "more": max(0, len(names) - MAX_FOOTPRINT_SUBJECTS),
        }


async def of_run(ledger: Reader, where: Filter) -> Data:
    footprint = Footprint()
    async for entry in ledger.all_entries(where):
        footprint.add(entry)
        if footprint.calls == MAX_FOOTPRINT_CALLS:
            break
    return footprint.data()


def _net(kinds: Sequence[str]) -> str:
    """What is left of a series of changes to one thing."""
    if not (seen := [kind for kind in kinds if kind]):
        return ""
    if seen[-1] == "removed":
        return "added, then removed" if seen[0] == "added" else "removed"
    return "added" if seen[0] == "added" else "changed"
