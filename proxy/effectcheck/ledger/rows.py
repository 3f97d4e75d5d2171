"""Look-ups that reading and writing share."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from effectcheck.core.records import Declaration, Entry, Gap, Intent, Run
from effectcheck.ledger import codec
from effectcheck.ledger.database import Row, Session

RUN_COLUMNS = "id, name, owner, opened, closed"

_IS_SMALL = "length(intent) + length(judgement) < 32768"
LISTED_COLUMNS = f"id, CASE WHEN {_IS_SMALL} THEN intent END, CASE WHEN {_IS_SMALL} THEN judgement END"
"""The columns of a call that `listed` reads."""


class CallInFlight(Struct, frozen=True):
    run: int
    proxy: str
    intent: Intent


def entry(intent: str, judgement: str) -> Entry:
    return codec.load(judgement, Entry, intent=codec.load(intent, Intent))


async def listed(session: Session, found: Iterable[Row]) -> list[Entry]:
    """A snapshot may hold whole files. So a large record is read alone, and is listed without its snapshots."""
    entries = []
    for call, intent, judgement in found:
        if intent:
            entries.append(entry(intent, judgement))
            continue
        for row in await session.run("SELECT intent, judgement FROM calls WHERE id = ?", call):
            whole = entry(*row)
            entries.append(replace(whole, snapshot=None, intent=replace(whole.intent, snapshot=None)))
    return entries


async def run(session: Session, row: Row) -> Run:
    """From a row that starts with `RUN_COLUMNS`."""
    stored = await session.run("SELECT declaration FROM declarations WHERE run = ? ORDER BY position", row[0])
    declarations = tuple(codec.load(text, Declaration) for (text,) in stored)
    name = codec.name_of(row[1])
    return Run(id=row[0], name=name, owner=row[2], opened=row[3], closed=row[4], declarations=declarations)


async def open_run_id(session: Session, name: str, ending: str = "") -> int | None:
    found = await session.run(f"SELECT id FROM runs WHERE name = ? AND closed IS NULL{ending}", codec.key(name))
    return found[0][0] if found else None


async def hold(session: Session, run: int) -> None:
    """Keep other writers off the run until this transaction is over."""
    await session.run(f"SELECT id FROM runs WHERE id = ?{session.for_update}", run)


async def flights(session: Session, *, alive: bool, in_doubt: bool = True) -> list[CallInFlight]:
    """The calls without a verdict: those of live proxies, or those of dead ones."""
    found = []
    for (proxy,) in await session.run("SELECT DISTINCT proxy FROM flights"):
        if await session.is_alive(proxy, in_doubt=in_doubt) is alive:
            stored = await session.run("SELECT run, intent FROM flights WHERE proxy = ?", proxy)
            found += [CallInFlight(run, proxy, codec.load(intent, Intent)) for run, intent in stored]
    return found


async def gaps(session: Session, run: int) -> list[Gap]:
    stored = await session.run("SELECT gap FROM gaps WHERE run = ? ORDER BY since", run)
    return [codec.load(text, Gap) for (text,) in stored]


async def unfinished(session: Session, run: int, now: float) -> int:
    """How many calls of the run are in flight or pending."""
    flying = await session.run("SELECT proxy, count(*) FROM flights WHERE run = ? GROUP BY proxy", run)
    pending = await session.run("SELECT run FROM calls WHERE busy_until > ? AND pending = 1", now)
    return sum([count for proxy, count in flying if await session.is_alive(proxy)]) + sum(r[0] == run for r in pending)
