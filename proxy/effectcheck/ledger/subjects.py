"""What a recorded call touched, and the words by which it is found."""

import unicodedata
from collections.abc import Iterator
from typing import Any

from effectcheck.core import subject_names
from effectcheck.core.records import Entry
from effectcheck.ledger.views import Filter


def subjects_of(entry: Entry) -> dict[str, str]:
    """What became of each subject: `added`, `changed`, `removed`, `unchanged`, or empty if that is not known."""
    found = dict(entry.touched or entry.intent.touched or _paths_looked_at(entry))
    for change in entry.verdict.changes or ():
        if not str(change.get("path", change.get("key"))).startswith("sha256:"):  # as with `record: digests`
            found[subject_names.of_change(change, entry.roots)] = change["kind"]
    return found


def _paths_looked_at(entry: Entry) -> Iterator[tuple[str, str]]:
    """The first release recorded no names. A path as the call gave it is the nearest thing."""
    if entry.verdict.basis == "rule":
        for look in (look for witness in entry.verdict.evidence if witness.rule for look in witness.looks):
            if isinstance(look.query, dict) and isinstance(path := look.query.get("path"), str) and path:
                yield path, ""


def folded(text: str) -> str:
    """The text in the form in which a search compares it."""
    return unicodedata.normalize("NFC", text).lower()


def words_of(entry: Entry) -> str:
    """All that a search looks in, folded: the tool, subjects, changed tables, the arguments' values and the summary."""
    tables = {change["table"] for change in entry.verdict.changes or () if "table" in change}
    parts = [entry.intent.id, entry.intent.tool, entry.verdict.summary, *subjects_of(entry), *tables]
    _add_values(entry.intent.args, parts)
    return folded("\n".join(parts))


def _add_values(value: Any, parts: list[str]) -> None:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _add_values(item, parts)
    elif value is not None and not isinstance(value, bool):
        parts.append(str(value))


def matches(entry: Entry, where: Filter) -> bool:
    """Whether it meets the filter's `subject` and `search`."""
    if where.subject and not any(subject_names.is_within(name, where.subject) for name in subjects_of(entry)):
        return False
    return not where.search or all(map(words_of(entry).__contains__, folded(where.search).split()))
