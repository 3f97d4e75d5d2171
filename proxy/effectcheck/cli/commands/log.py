"""Show the verdicts in the ledger.

effectcheck log --status FAILED    the latest failures, in all runs
effectcheck log --search orders    the calls that mention a word
effectcheck log --subject app.py   the calls that touched one thing, and what became of it
effectcheck log ID                 one call: its evidence, claim, receipt and revisions
effectcheck log --json             every verdict, one a line, oldest first
"""

import argparse
import asyncio
import json
import os
from collections.abc import Iterator
from contextlib import aclosing
from typing import Any

import msgspec
from msgspec.structs import replace

from effectcheck.cli import tables
from effectcheck.cli.errors import UsageError
from effectcheck.cli.options import add_settings, config_from
from effectcheck.cli.tables import iso_time, local_time, note, print_json, safe
from effectcheck.core.changes import in_words
from effectcheck.core.records import Entry
from effectcheck.core.subject_names import is_within
from effectcheck.core.verdict import Evidence, Reason, Status, Verdict
from effectcheck.ledger import Filter, Store, open_ledger
from effectcheck.ledger.subjects import folded, subjects_of

_TABLE_ROWS = 50
_SUBJECTS_SHOWN = 3


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", metavar="ID", help="Show this call in full.")
    add_settings(parser, "ledger")
    parser.add_argument("--run", metavar="ID", help="Only the calls of this run. Default: all runs.")
    statuses = [status.value for status in Status]
    parser.add_argument("--status", type=str.upper, choices=statuses, help="Only the calls with this status.")
    parser.add_argument("--tool", metavar="NAME", help="Only the calls of this tool.")
    parser.add_argument(
        "--search",
        metavar="WORDS",
        help="Only the calls with these words in a subject, argument or summary.",
    )
    parser.add_argument("--subject", metavar="NAME", help="Only the calls that touched this file, folder or row.")
    parser.add_argument(
        "--limit", type=tables.limit, metavar="N", help=f"Only the latest N. Default: {_TABLE_ROWS}, or all in JSON."
    )
    parser.add_argument("--json", action="store_true", help="Print one JSON object a line.")


def run(arguments: argparse.Namespace) -> int:
    asyncio.run(_show(open_ledger(config_from(arguments, judges=False).settings, create=False), arguments))
    return 0


async def _show(store: Store, arguments: argparse.Namespace) -> None:
    status = Status(arguments.status) if arguments.status else None
    given = {name: getattr(arguments, name) or None for name in ("run", "tool", "search", "subject")}
    where = Filter(status=status, **given)
    async with aclosing(store):
        if where.subject and not (await store.entries(Filter(subject=where.subject), limit=1)).entries:
            where = replace(where, subject=os.path.realpath(where.subject))  # a file is recorded by its real path
        if arguments.id:
            await _show_call(store, arguments.id, as_json=arguments.json)
        elif arguments.json:
            await _show_json(store, where, arguments.limit)
        else:
            await _show_table(store, where, arguments.limit or _TABLE_ROWS)


async def _show_json(store: Store, where: Filter, limit: int | None) -> None:
    if limit:
        for entry in reversed((await store.entries(where, limit=limit, newest_first=True)).entries):
            print_json(_verdict(entry))
    else:
        async for entry in store.all_entries(where):
            print_json(_verdict(entry))


async def _show_table(store: Store, where: Filter, limit: int) -> None:
    in_flight = await store.in_flight(where)
    page = await store.entries(where, limit=limit, newest_first=True)
    verdicts = {entry.intent.id: entry.verdict for entry in page.entries}
    intents = [entry.intent for entry in reversed(page.entries)] + [i for i in in_flight if i.id not in verdicts]
    if not intents:
        note(await _why_empty(store, where))
        return
    rows = [("TIME", "ID", "RUN", "TOOL", "STATUS", "SCOPE", "REASON")]
    for intent in intents:
        verdict = verdicts.get(intent.id)
        outcome = (verdict.status, verdict.scope, _reason(verdict)) if verdict else ("in flight", "", "")
        rows.append((local_time(intent.started), intent.id, intent.run, intent.tool, *outcome))
    heading, *lines = tables.table(rows)
    repaired = await store.repaired(page.entries)
    touched = {entry.intent.id: _asked_about(entry, where) for entry in page.entries}
    print(heading)
    for intent, line in zip(intents, lines, strict=True):
        print(line)
        if named := touched.get(intent.id):
            print(f"    {safe(named)}")
        if (verdict := verdicts.get(intent.id)) and verdict.status is not Status.VERIFIED:
            print(f"    {safe(verdict.summary)}")
        if intent.id in repaired:
            print("    A later look saw it repaired.")
        if verdict and verdict.changes != () and verdict.watched:
            print(f"    {safe('; '.join(source.in_words for source in verdict.watched))}")
    if page.next:
        note(f"These are the latest {limit}. Use --limit for more, or --json for all.")


def _asked_about(entry: Entry, where: Filter) -> str:
    """For a search, the call's subjects, with those that match first."""
    if not (where.search or where.subject):
        return ""
    subjects, words = subjects_of(entry), folded(where.search or "").split()
    names = [name for name in subjects if not where.subject or is_within(name, where.subject)]
    names.sort(key=lambda name: not any(word in folded(name) for word in words))
    rest = [f"and {len(names) - _SUBJECTS_SHOWN:,} more"] if len(names) > _SUBJECTS_SHOWN else []
    return "; ".join([_subject(name, subjects[name]) for name in names[:_SUBJECTS_SHOWN]] + rest)


def _subject(name: str, kind: str) -> str:
    return f"{name} ({kind})" if kind else name


def _reason(verdict: Verdict) -> str:
    is_inferred = verdict.basis == "inferred" and verdict.reason is not Reason.NO_RULE
    return verdict.reason + " (inferred)" * is_inferred


async def _why_empty(store: Store, where: Filter) -> str:
    if not (await store.entries(limit=1)).entries:
        return (
            f"No calls are recorded in {store.location} yet. Put a server behind "
            "`effectcheck proxy -- COMMAND`, and let it write something. If it did, give its --ledger or -c."
        )
    if where.run and not await store.runs(where.run, limit=1):
        return f"There is no run {where.run}. `effectcheck runs` lists them."
    if where.subject:
        return f"No call matches the subject {where.subject}. --search finds subjects by a part of their name."
    return "No call matches."


async def _show_call(store: Store, call: str, *, as_json: bool) -> None:
    in_flight = {intent.id for intent in await store.in_flight()}
    revisions = await store.revisions(call) or await store.revisions(call.upper())
    if not revisions:
        if call.upper() in in_flight:
            raise UsageError(f"the call {safe(call)} is still in flight, so it has no verdict yet")
        raise UsageError(f"there is no call {safe(call)} in {store.location}; `effectcheck log` lists them")
    if as_json:
        print_json(_whole(revisions))
    else:
        for line in _describe(revisions):
            print(safe(line))


def _verdict(entry: Entry) -> dict[str, Any]:
    times = {"started": iso_time(entry.intent.started), "ended": iso_time(entry.ended)}
    return {**msgspec.to_builtins(entry.verdict), **times}


def _whole(revisions: list[Entry]) -> dict[str, Any]:
    entry = revisions[-1]
    return {
        **_verdict(entry),
        **{name: getattr(entry.intent, name) for name in ("wire", "mode", "trace_id", "args")},
        **{name: getattr(entry, name) for name in ("claim", "receipt", "observations", "reply_lost")},
        "revisions": [_verdict(earlier) for earlier in revisions[:-1]],
    }


def _describe(revisions: list[Entry]) -> Iterator[str]:
    entry = revisions[-1]
    intent, verdict = entry.intent, entry.verdict
    yield f"{verdict.status} ({verdict.reason}, scope {verdict.scope}): {verdict.summary}"
    yield ""
    facts = {
        "call": intent.id,
        "tool": f"{intent.tool} ({intent.wire}, {intent.mode})",
        "run": intent.run,
        "started": local_time(intent.started),
        "layers": ", ".join(f"{name} {value}" for name, value in msgspec.structs.asdict(verdict.layers).items()),
        "changed": {True: "yes", False: "no", None: "not known"}[verdict.changed],
        "basis": "inferred from the call" if verdict.basis == "inferred" and verdict.evidence else "",
        "trace": intent.trace_id,
        "reply": "the caller never got it" if entry.reply_lost else "",
    }
    yield from (f"{name:9}{fact}" for name, fact in facts.items() if fact)
    sections = {
        "Subjects": [_subject(*subject) for subject in subjects_of(entry).items()],
        "Evidence": [line for evidence in verdict.evidence for line in _evidence(evidence)],
        "Changes": list(_changes(verdict)),
        "Arguments": _lines(intent.args),
        "Claim": _lines(entry.claim),
        "Receipt": _lines(entry.receipt),
        "Observations": _lines(entry.observations),
        "Revisions": [
            f"{one.verdict.revision}  {local_time(one.ended)}  {one.verdict.status} ({one.verdict.reason}): "
            f"{one.verdict.summary}"
            for one in (revisions if len(revisions) > 1 else ())
        ],
    }
    for title, lines in sections.items():
        if lines:
            yield from ("", title, *(f"  {line}" for line in lines))


def _evidence(evidence: Evidence) -> Iterator[str]:
    owner = f"obligation {evidence.obligation}" if evidence.obligation else f"rule {evidence.rule}"
    yield f"{owner}: {evidence.outcome}"
    for look in evidence.looks:
        found = ", ".join(
            f"{state} {when}" for when, state in (("before", look.before), ("after", look.after)) if state
        )
        query = "" if look.query is None else f" {_text(look.query)}"
        kind = f"{look.kind}, second-hand" if look.second_hand else look.kind
        yield f"  {look.name} from {look.source} ({kind}){query}: {found or 'not looked at'}"
    for check in evidence.checks:
        yield f"  {check.outcome}: {' '.join(check.expression.split())}"
        yield from (f"    {words}" for words in (check.message, check.cause) if words)
        for name, value in (("expected", check.expected), ("observed", check.observed)):
            if value is not msgspec.UNSET:
                yield f"    {name} {_text(value)}"


def _changes(verdict: Verdict) -> Iterator[str]:
    for source in verdict.watched:
        yield source.in_words
        for change in verdict.changes or ():
            if change["source"] == source.source:
                yield f"  {in_words(change)}"
                yield from (f"    {side} {_text(change[side])}" for side in ("before", "after") if change.get(side))


def _text(value: Any, indent: int | None = None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent)


def _lines(value: Any) -> list[str]:
    return [] if value in (None, {}) else _text(value, 2).split("\n")
