"""Calls as rows of a list: which ones a filter asks for, and what each row says."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from msgspec import structs

from effectcheck.core.records import Entry
from effectcheck.core.redact import REDACTED
from effectcheck.core.subject_names import is_within, of_change
from effectcheck.core.tool_names import words_in
from effectcheck.core.verdict import Outcome, Reason, Status, Verdict
from effectcheck.ledger import Filter, Page
from effectcheck.ledger.reader import Reader
from effectcheck.ledger.search import cursor_of, place_of
from effectcheck.ledger.subjects import folded, subjects_of
from effectcheck.page.diff import Data, in_brief, visible

FALSE_SUCCESS = "false_success"
"""In a filter, it stands for these reasons."""
FALSE_SUCCESSES = (Reason.MISMATCH, Reason.COLLATERAL, Reason.OBLIGATION_UNMET)

_MAX_SUBJECTS = 12
_HINT_CHARS = 200
_CONTENT = ("json", "rows", "text", "bytes", "size")
_NAMING = {"path", "file", "filename", "name", "title", "id", "key", "url", "uri", "table", "to", "command", "query"}


async def find(ledger: Reader, asked: Mapping[str, str], limit: int) -> Page:
    """A subject's calls come oldest first, and others newest first. Raises `ValueError` for a filter that is bad."""
    reason, newest_first = asked.get("reason"), "subject" not in asked
    run_id = int(asked["run_id"]) if "run_id" in asked else None
    if run_id is not None and not 0 <= run_id < 2**63:
        raise ValueError("no run has such an id")
    where = Filter(
        run_id=run_id,
        status=Status(asked["status"]) if "status" in asked else None,
        **{name: asked.get(name) for name in ("run", "tool", "search", "subject")},  # type: ignore[arg-type]
    )
    reasons = FALSE_SUCCESSES if reason == FALSE_SUCCESS else [Reason(reason) if reason else None]
    found: list[Entry] = []
    for each in reasons:
        one, after = structs.replace(where, reason=each), asked.get("after")
        found += (await ledger.entries(one, limit=limit + 1, newest_first=newest_first, after=after)).entries
    found.sort(key=place_of, reverse=newest_first)
    return Page(found[:limit], cursor_of(found[limit - 1]) if len(found) > limit else None)


async def rows(ledger: Reader, entries: Sequence[Entry], asked: Mapping[str, str] | None) -> list[Data]:
    """Each lists a few subjects, first those that were asked for. Where nothing is asked yet, it lists all."""
    runs, repaired = await ledger.run_ids(entries), await ledger.repaired(entries)
    return [
        {**_row(entry), **_subjects(entry, asked), "run_id": runs.get(id), "repaired": id in repaired}
        for entry in entries
        for id in [entry.intent.id]
    ]


def _row(entry: Entry) -> Data:
    verdict, intent = entry.verdict, entry.intent
    return {
        "id": verdict.id,
        "started": intent.started,
        "run": verdict.run,
        "tool": verdict.tool,
        "hint": _hint(intent.args),
        "status": verdict.status,
        "scope": verdict.scope,
        "reason": verdict.reason,
        "summary": "" if verdict.status is Status.VERIFIED else visible(verdict.summary),
        "revision": verdict.revision,
        "layers": structs.asdict(verdict.layers),
        "inferred": verdict.basis == "inferred" and bool(verdict.evidence),
        "second_hand": _is_second_hand(verdict),
    }


def _is_second_hand(verdict: Verdict) -> bool:
    """Whether one of its postconditions has no witness but the server under test."""
    telling = [each for each in verdict.evidence if each.outcome in (Outcome.HOLDS, Outcome.VIOLATED)]
    return any(
        all(any(look.second_hand for look in witness.looks) for witness in witnesses)
        for _, witnesses in groupby(telling, key=lambda witness: (witness.rule, witness.obligation))
    )


def _subjects(entry: Entry, asked: Mapping[str, str] | None) -> Data:
    kinds = subjects_of(entry)
    names = list(kinds)
    if asked is not None:
        words, subject = folded(asked.get("search", "")).split(), asked.get("subject")
        names = [name for name in names if not subject or is_within(name, subject)]
        names.sort(key=lambda name: -sum(word in folded(name) for word in words))
    shown = names if asked is None else names[:_MAX_SUBJECTS]
    changes = {of_change(change, entry.roots): change for change in entry.verdict.changes or ()}

    def what_changed(name: str) -> str:
        change = changes.get(name, {})
        before, after = change.get("before"), change.get("after")
        if isinstance(before, dict) and isinstance(after, dict):
            return in_brief(before, after)
        return visible(change.get("detail") or "") or (_as_observed(entry) if list(entry.touched) == [name] else "")

    return {
        "subjects": [(name, kinds[name], what_changed(name) if kinds[name] == "changed" else "") for name in shown],
        "more_subjects": len(names) - len(shown),
    }


def _as_observed(entry: Entry) -> str:
    """What became of a call's only subject."""
    rules = dict.fromkeys(witness.rule for witness in entry.verdict.evidence if witness.rule)
    for seen in (seen for rule in rules for seen in (entry.observations or {}).get(rule, ())):
        for name, before in seen["before"].items():
            after = seen["after"].get(name)
            for field in _CONTENT if isinstance(before, dict) and isinstance(after, dict) else ():
                if field in before and field in after and before[field] != after[field]:
                    return in_brief(before[field], after[field]) + (" bytes" if field == "size" else "")
    return ""


def _hint(args: Any) -> str:
    """For a call with no subject: an argument that names a thing, or else the first. Its key says what it is."""
    given = args.items() if isinstance(args, dict) else ()
    plain = [(key, str(value)) for key, value in given if type(value) in (str, int) and value not in ("", REDACTED)]
    for key, value in sorted(plain, key=lambda item: _NAMING.isdisjoint(words_in(item[0])))[:1]:
        half = _HINT_CHARS // 2
        return f"{key}: {value if len(value) <= _HINT_CHARS else f'{value[:half]}…{value[-half:]}'}"
    return ""
