"""Stores a verdict, and keeps in step all that is derived from verdicts. The caller holds the run's row."""

from effectcheck.core.records import Entry, Intent
from effectcheck.core.verdict import Reason, Status
from effectcheck.ledger import codec, failures
from effectcheck.ledger.database import Session
from effectcheck.ledger.reader import HOUR

_KEEP_REVISION = """INSERT INTO revisions VALUES (?, ?, ?)
    ON CONFLICT (call, revision) DO UPDATE SET judgement = excluded.judgement"""
_COUNT_HOUR = """INSERT INTO hourly VALUES (?, ?, ?, ?)
    ON CONFLICT (run, hour, status) DO UPDATE SET calls = hourly.calls + excluded.calls"""
_COUNT_TOTAL = """INSERT INTO totals VALUES (?, ?, ?, ?, ?)
    ON CONFLICT (run, tool, status, reason) DO UPDATE SET calls = totals.calls + excluded.calls"""


async def _count(session: Session, run: int, intent: Intent, status: Status, reason: Reason, step: int) -> None:
    await session.run(_COUNT_HOUR, int(intent.started // HOUR * HOUR), run, status.value, step)
    await session.run(_COUNT_TOTAL, run, codec.key(intent.tool), status.value, reason.value, step)


async def revise(session: Session, run: int, proxy: str, entry: Entry) -> None:
    """Store a verdict on a call that has one."""
    call, revision = entry.intent.id, entry.verdict.revision
    sql = "SELECT revision, status, reason, intent, judgement FROM calls WHERE id = ?"
    for latest, status, reason, intent, judgement in await session.run(sql, call):
        if revision < latest:
            await session.run(_KEEP_REVISION, call, revision, codec.dump_judgement(entry))
            return
        if revision > latest:
            await session.run(_KEEP_REVISION, call, latest, judgement)
        await session.run("DELETE FROM calls WHERE id = ?", call)
        await failures.remove(session, entry, is_new=revision > latest)
        await _count(session, run, codec.load(intent, Intent), Status(status), Reason(reason), -1)
    await add(session, run, proxy, entry)


async def add(session: Session, run: int, proxy: str, entry: Entry) -> None:
    """Store the first verdict on a call."""
    intent, verdict = entry.intent, entry.verdict
    await session.run(
        "INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        intent.id,
        run,
        proxy,
        codec.key(intent.tool),
        intent.started,
        max(entry.ended, entry.pending_until or 0),
        int(entry.pending_until is not None),
        verdict.revision,
        verdict.status.value,
        verdict.reason.value,
        intent.fingerprint or None,
        codec.dump(intent.subjects),
        codec.dump(intent),
        codec.dump_judgement(entry),
    )
    await _count(session, run, intent, verdict.status, verdict.reason, 1)
    await failures.add(session, run, entry)
