"""The writes that the gate looks at again: those that failed, and those that ended with no outcome.

Each has a row in `failures`. The first release wrote one for each subject of a failed write, and none for the others.
"""

from effectcheck.core.observer import Subject
from effectcheck.core.records import Entry, Intent, Standing, interrupted, is_failed, needs_recheck
from effectcheck.core.verdict import Outcome, Status
from effectcheck.ledger import codec, rows
from effectcheck.ledger.database import Session

_REPAIRED = 2
"""In the column `mended`. The first release set 1 after any VERIFIED call on the subject, which proves nothing."""
_LATEST = 32
_LATER_CALLS = 200

_OPEN = f"SELECT call FROM failures WHERE run = ? AND mended < {_REPAIRED}"
# `+ 0` keeps the planner to the index of reasons, since these calls are rare and a run's are many.
_WITHOUT_ROW = """SELECT id FROM calls WHERE reason IN ('pending', 'no_reply', 'overlapped', 'interrupted')
    AND run + 0 = ? AND NOT EXISTS (SELECT 1 FROM failures WHERE call = calls.id)"""
_LATEST_STANDINGS = """SELECT standing FROM standings WHERE position IN (SELECT max(position) FROM standings
    WHERE run = (SELECT run FROM calls WHERE id = ?) AND name = ? GROUP BY digest)"""


async def add(session: Session, run: int, entry: Entry) -> None:
    if needs_recheck(entry):
        sql = "INSERT INTO failures VALUES (?, '', ?, ?, 0) ON CONFLICT DO NOTHING"
        await session.run(sql, entry.intent.id, run, entry.intent.started)


async def remove(session: Session, entry: Entry, *, is_new: bool) -> None:
    """Delete a call's row before its verdict is stored again.

    A recorded repair stays, unless the new verdict is a failure that was found since.
    """
    keeps_repair = needs_recheck(entry) and not (is_new and is_failed(entry))
    only_open = f" AND mended < {_REPAIRED}" if keeps_repair else ""
    await session.run(f"DELETE FROM failures WHERE call = ?{only_open}", entry.intent.id)


async def note_repair(session: Session, run: int, call: str) -> None:
    await session.run("DELETE FROM failures WHERE call = ?", call)
    await session.run("INSERT INTO failures VALUES (?, '', ?, 0, ?)", call, run, _REPAIRED)


async def is_repaired(session: Session, entry: Entry) -> bool:
    """Whether it left something wrong, and all of that has since been seen to be right."""
    call = entry.intent.id
    unmet = {each.obligation for each in entry.verdict.evidence if each.obligation and each.outcome is Outcome.VIOLATED}
    sql = f"SELECT 1 FROM failures WHERE call = ? AND mended = {_REPAIRED}"
    if not entry.verdict.status.is_failure or not (is_failed(entry) or unmet):
        return False
    if is_failed(entry) and not await session.run(sql, call):
        return False
    for name in unmet:
        latest = [codec.load(text, Standing) for (text,) in await session.run(_LATEST_STANDINGS, call, codec.key(name))]
        if not latest or any(each.status is not Status.VERIFIED or each.at < entry.ended for each in latest):
            return False
    return True


async def entries(session: Session, run: int | None) -> list[Entry]:
    sql = f"SELECT {rows.LISTED_COLUMNS} FROM calls WHERE id IN ({_OPEN} UNION {_WITHOUT_ROW})"
    found = await rows.listed(session, await session.run(sql, run, run))
    for flight in await rows.flights(session, alive=False):
        if flight.run == run and not await session.run("SELECT 1 FROM failures WHERE call = ?", flight.intent.id):
            found.append(interrupted(flight.intent))
    return sorted(filter(needs_recheck, found), key=lambda entry: (entry.intent.started, entry.intent.id))


async def subjects(session: Session, run: int | None) -> dict[str, tuple[Subject, ...]]:
    sql = f"SELECT id, subjects FROM calls WHERE id IN ({_OPEN}) ORDER BY id DESC LIMIT ?"
    return {call: codec.load_subjects(text) for call, text in await session.run(sql, run, _LATEST)}


async def verified_since(session: Session, run: int | None, intent: Intent) -> list[Intent]:
    sql = """SELECT intent FROM calls WHERE tool = ? AND started > ? AND run + 0 = ? AND status || '' = 'VERIFIED'
        ORDER BY started LIMIT ?"""
    found = await session.run(sql, codec.key(intent.tool), intent.started, run, _LATER_CALLS)
    return [codec.load(text, Intent) for (text,) in found]
