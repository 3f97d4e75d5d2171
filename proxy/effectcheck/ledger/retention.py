"""Drops closed runs, a little at a time, so that no call waits long for the ledger."""

import asyncio
import logging
import time
from functools import partial
from typing import TYPE_CHECKING

from msgspec import Struct

from effectcheck.engine.ledger import LedgerError
from effectcheck.ledger import rows
from effectcheck.ledger.database import Database, Session

if TYPE_CHECKING:
    from effectcheck.ledger.store import Store

log = logging.getLogger(__name__)

_BATCH_CALLS = 200
_PAUSE_SECONDS = 0.003
_BY_RUN = ("flights", "failures", "hourly", "totals", "declarations", "standings", "submissions", "gaps")


class Pruned(Struct, frozen=True):
    runs: int
    calls: int


async def keep_pruning(store: "Store", seconds: float, run: str) -> None:
    """Apply the setting `retention`, until cancelled. `run` is the proxy's own."""
    told = False
    while True:
        try:
            if not told and (own := await store.find_run(run)) and own.opened < time.time() - seconds:
                log.warning("retention drops only closed runs, and %s is still open; see `effectcheck runs close`", run)
                told = True
            if (pruned := await store.prune(seconds)).runs:
                log.info("pruned %d closed runs, with %d calls", pruned.runs, pruned.calls)
        except LedgerError as error:
            log.warning("could not prune: %s", error)
        await asyncio.sleep(min(max(seconds / 10, 1), 600))


async def prune(database: Database, seconds: float, *, dry_run: bool) -> Pruned:
    due = await database.read(partial(_due, seconds))
    for run in () if dry_run else due:
        more = True
        while more:
            more = await database.write(partial(_drop_some, run))
            await asyncio.sleep(_PAUSE_SECONDS)
    return Pruned(len(due), sum(due.values()))


async def _due(seconds: float, session: Session) -> dict[int, int]:
    """The runs to drop, each with its number of calls."""
    now = time.time()
    interrupted = [flight.run for flight in await rows.flights(session, alive=False)]
    sql = "SELECT id, (SELECT coalesce(sum(calls), 0) FROM totals WHERE run = runs.id) FROM runs WHERE closed <= ?"
    closed = await session.run(sql, now - seconds)
    return {
        run: int(calls) + interrupted.count(run)
        for run, calls in closed
        if not await rows.unfinished(session, run, now)
    }


async def _drop_some(run: int, session: Session) -> bool:
    """Whether more is left. The run goes last, so that a prune that is interrupted short is taken up by the next."""
    await rows.hold(session, run)
    calls = [call for (call,) in await session.run("SELECT id FROM calls WHERE run = ? LIMIT ?", run, _BATCH_CALLS)]
    if calls:
        marks = ", ".join("?" * len(calls))
        await session.run(f"DELETE FROM revisions WHERE call IN ({marks})", *calls)
        await session.run(f"DELETE FROM calls WHERE id IN ({marks})", *calls)
    if len(calls) == _BATCH_CALLS:
        return True
    for table in _BY_RUN:
        await session.run(f"DELETE FROM {table} WHERE run = ?", run)
    await session.run("DELETE FROM runs WHERE id = ?", run)
    return False
