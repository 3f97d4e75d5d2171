"""A footprint as evidence: in the verdict, in its summary, and as the cause of a violated condition."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from msgspec.structs import replace

from effectcheck.config.cel.expression import Data
from effectcheck.config.match import Args
from effectcheck.config.rules import Expectation
from effectcheck.core.changes import NOT_ALLOWED, VALUE_KEYS, listed, not_named_by, revealed
from effectcheck.core.excerpts import fields_of_both
from effectcheck.core.observation import Unavailable
from effectcheck.core.redact import Redactor
from effectcheck.core.verdict import Check, Watched
from effectcheck.core.watcher import Change
from effectcheck.engine.checks import is_violated
from effectcheck.engine.footprint import Footprint

MAX_LISTED = 1000
"""In a verdict. With more, it has only their counts."""
MAX_VALUE_CHARS = 2**18
"""Of the rows and details in one verdict. Later changes keep only their names."""

_MAX_BLAMED = 5


def for_verdict(footprint: Footprint, redactor: Redactor) -> tuple[tuple[Change, ...] | None, tuple[Watched, ...]]:
    watched = []
    for source in footprint.sources:
        found = footprint.by_source[source.name]
        counts = {"cause": redactor.text(found.cause)} if isinstance(found, Unavailable) else _counts(found)
        watched.append(Watched(source=source.name, reveal=source.watch.reveal, **counts))
    changes = footprint.changes
    if isinstance(changes, Unavailable) or len(changes) > MAX_LISTED:
        return None, tuple(watched)
    kept, room = [], MAX_VALUE_CHARS
    for change in changes:
        left_out = {key: "(left out)" for key in VALUE_KEYS if change.get(key) is not None} if room < 0 else {}
        kept.append(_redacted({**change, **left_out}, redactor))
        room -= len(repr(kept[-1]))
    return tuple(kept), tuple(watched)


def for_summary(footprint: Footprint, tool: str, args: Args, redactor: Redactor, *, has_rule: bool) -> str:
    """What the agent is told: the changes that its call did not name, as far as their sources reveal."""
    found = footprint.by_source.values()
    seen = revealed([change for each in found if isinstance(each, list) for change in each], footprint.reveals)
    unnamed = not_named_by(tool, {} if isinstance(args, Unavailable) else args, seen)
    sentences = [f"Changed during the call, which did not name it: {_listed(unnamed, redactor)}."] if unnamed else []
    if isinstance(changes := footprint.changes, Unavailable):
        sentences.append(f"What else changed is not known: {redactor.text(changes.cause)}.")
    elif not changes and not has_rule and "nothing" not in footprint.reveals.values():
        sentences.append("Nothing that is watched has changed.")
    return " ".join(sentences)


def blame(
    check: Check, expectation: Expectation, data: Data, reveals: Mapping[str, str], redactor: Redactor
) -> tuple[Check, str]:
    """A violated check with the changes that violate it, and those in a sentence that the agent may read."""
    blamed = list(islice(_violating(expectation, data, data["changes"]), _MAX_BLAMED + 1))
    if not blamed:
        return check, ""
    more = ", among others" if len(blamed) > _MAX_BLAMED else ""
    shown = revealed(blamed[:_MAX_BLAMED], {change["source"]: "nothing" for change in blamed} | dict(reveals))
    in_full = f"{NOT_ALLOWED} {_listed(blamed[:_MAX_BLAMED], redactor)}{more}."
    for_agent = f"{NOT_ALLOWED} {_listed(shown, redactor)}{more}." if shown else ""
    cause = f"{check.cause} {for_agent}".strip()
    return replace(check, message=f"{check.message} {in_full}".strip(), cause=cause), for_agent


def _violating(expectation: Expectation, data: Data, changes: list[Change]) -> Iterator[Change]:
    """The changes that each violate the expectation on their own. They are found by halving the list."""
    if changes and is_violated(expectation, {**data, "changes": changes}):
        if len(changes) == 1:
            yield changes[0]
        else:
            yield from _violating(expectation, data, changes[: len(changes) // 2])
            yield from _violating(expectation, data, changes[len(changes) // 2 :])


def _counts(changes: list[Change]) -> dict[str, Any]:
    return dict(Counter(change["kind"] for change in changes))


def _redacted(change: Change, redactor: Redactor) -> Change:
    """A secret in a row may stand in its key or its detail too."""
    knowing = redactor.knowing(change.get("before"), change.get("after"))
    before, after = change.get("before"), change.get("after")
    rows = fields_of_both(before, after, knowing) if isinstance(before, dict) and isinstance(after, dict) else ()
    sides = dict(zip(("before", "after"), rows, strict=False))
    return {key: sides[key] if key in sides else knowing.value(value) for key, value in change.items()}


def _listed(changes: list[Change], redactor: Redactor) -> str:
    return listed(changes, lambda change: _redacted(change, redactor))
