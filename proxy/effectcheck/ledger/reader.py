"""The reading side. It writes nothing: a dead proxy's calls are merged into each answer as interrupted."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Sequence
from functools import partial
from typing import Any

from effectcheck.core.records import Entry, Gap, Intent, Run, Standing, interrupted
from effectcheck.core.verdict import Reason, Status
from effectcheck.ledger import codec, failures, rows, search, subjects
from effectcheck.ledger.database import Database, Session
from effectcheck.ledger.search import place_of
from effectcheck.ledger.views import Bucket, Filter, Page, RunSummary

HOUR = 3600
_ALL = Filter()
_PAGE_ROWS = 200


class Reader:
    """Each method may raise `LedgerError`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    @property
    def location(self) -> str:
        """The path, or the URL without its password."""
        return self._database.location

    async def entries(
        self, where: Filter = _ALL, *, limit: int = 100, newest_first: bool = False, after: str | None = None
    ) -> Page:
        """Calls with their latest verdicts, in the order of their starts. `ValueError` if `after` is no page's."""
        last_seen = _parse_cursor(after) if after else None
        sifts = bool(where.search or where.subject)

        async def work(session: Session) -> list[Entry]:
            unjudged = await _interrupted(session, where)
            if last_seen:
                unjudged = [
                    entry
                    for entry in unjudged
                    if (place_of(entry) < last_seen if newest_first else place_of(entry) > last_seen)
                ]
            return unjudged + ([] if sifts else await search.find(session, where, last_seen, limit + 1, newest_first))

        sifted: list[Entry] = []
        start, more = last_seen, sifts
        while more and len(sifted) <= limit:
            some, start = await self._database.read(partial(search.sift, where, start, newest_first))
            sifted, more = sifted + some, start is not None
            await asyncio.sleep(0)
        found = sorted(sifted + await self._database.read(work), key=place_of, reverse=newest_first)
        return Page(found[:limit], search.cursor_of(found[limit - 1]) if len(found) > limit else None)

    async def all_entries(self, where: Filter = _ALL) -> AsyncIterator[Entry]:
        """Oldest first, read a page at a time."""
        after: str | None = ""
        while after is not None:
            page = await self.entries(where, limit=_PAGE_ROWS, after=after)
            for entry in page.entries:
                yield entry
            after = page.next
            await asyncio.sleep(0)  # SQLite is read on the event loop, and calls come first

    async def latest_calls(self, run: Run, limit: int) -> list[Entry]:
        return (await self.entries(Filter(run_id=run.id), limit=limit, newest_first=True)).entries

    async def suspects(self, run: Run, limit: int) -> tuple[int, list[Entry]]:
        where = Filter(run_id=run.id, reason=Reason.SUSPECT)
        count = await self.count(where)
        return count, (await self.entries(where, limit=limit, newest_first=True)).entries[::-1] if count else []

    async def count(self, where: Filter = _ALL) -> int:
        """How many calls `entries` would give, words and subjects aside. With no time, it reads running totals."""
        timed = where.since is not None or where.until is not None
        source = "count(*) FROM calls" if timed else "coalesce(sum(calls), 0) FROM totals"
        terms, values = search.condition_of(search.terms_of(where))

        async def work(session: Session) -> int:
            ((stored,),) = await session.run(f"SELECT {source} WHERE {terms}", *values)
            return int(stored) + len(await _interrupted(session, where))

        return await self._database.read(work)

    async def revisions(self, call: str) -> list[Entry]:
        """Every verdict on a call, oldest first. Empty if it is not known, or still in flight."""

        async def work(session: Session) -> list[Entry]:
            for intent, latest in await session.run("SELECT intent, judgement FROM calls WHERE id = ?", call):
                earlier = await session.run("SELECT judgement FROM revisions WHERE call = ? ORDER BY revision", call)
                return [rows.entry(intent, judgement) for (judgement,) in [*earlier, (latest,)]]
            return [entry for entry in await _interrupted(session, _ALL) if entry.intent.id == call]

        return await self._database.read(work) if call.isprintable() else []

    async def run_ids(self, calls: Sequence[Entry]) -> dict[str, int]:
        """The id of each call's run, by the id of the call."""

        async def work(session: Session) -> dict[str, int]:
            found = list(await session.run("SELECT id, run FROM flights"))
            for first in range(0, len(calls), _PAGE_ROWS):
                ids = [entry.intent.id for entry in calls[first : first + _PAGE_ROWS]]
                sql = f"SELECT id, run FROM calls WHERE id IN ({', '.join('?' * len(ids))})"
                found += await session.run(sql, *ids)
            return {row[0]: row[1] for row in found}

        return await self._database.read(work)

    async def repaired(self, calls: Sequence[Entry]) -> set[str]:
        """The ids of those whose damage a later look saw repaired."""

        async def work(session: Session) -> set[str]:
            return {entry.intent.id for entry in calls if await failures.is_repaired(session, entry)}

        return await self._database.read(work)

    async def in_flight(self, where: Filter = _ALL) -> list[Intent]:
        """The calls that live proxies have yet to judge, oldest first. They have no status or reason to match."""
        found = await self._database.read(lambda session: _flights(session, where, alive=True))
        return [] if where.status or where.reason else sorted(found, key=lambda intent: intent.started)

    async def runs(self, name: str | None = None, *, limit: int = 100, before: int | None = None) -> list[RunSummary]:
        """Newest first. For the next page, pass the last one's id as `before`."""
        terms, values = search.condition_of({"name = ?": name and codec.key(name), "id < ?": before})

        async def work(session: Session) -> list[RunSummary]:
            in_flight = Counter(flight.run for flight in await rows.flights(session, alive=True))
            unjudged = Counter(flight.run for flight in await rows.flights(session, alive=False))
            found = []
            sql = f"SELECT {rows.RUN_COLUMNS} FROM runs WHERE {terms} ORDER BY id DESC LIMIT ?"
            for row in await session.run(sql, *values, limit):
                run = await rows.run(session, row)
                counts = dict.fromkeys(Status, 0)
                for status, calls in await session.run("SELECT status, calls FROM totals WHERE run = ?", run.id):
                    counts[status] += calls
                counts[Status.UNKNOWN] += unjudged[run.id]
                found.append(RunSummary(run=run, counts=counts, in_flight=in_flight[run.id]))
            return found

        return await self._database.read(work)

    async def history(self, run_id: int, name: str, digest: str, *, limit: int = 100) -> list[Standing]:
        """The latest standings of one of a run's declarations, oldest first."""
        sql = "SELECT standing FROM standings WHERE run = ? AND name = ? AND digest = ? ORDER BY position DESC LIMIT ?"
        stored = await self._database.read(lambda session: session.run(sql, run_id, codec.key(name), digest, limit))
        return [codec.load(text, Standing) for (text,) in reversed(stored)]

    async def obligation_statuses(self, run: Run) -> list[Status]:
        """How each of the run's declarations stood at its last look. Only the gate says how it stands now."""
        last = [await self.history(run.id, declared.name, declared.digest, limit=1) for declared in run.declarations]
        return [standings[0].status if standings else Status.UNKNOWN for standings in last]

    async def gaps(self, run_id: int) -> list[Gap]:
        """The stretches in which calls of the run went unrecorded, oldest first."""
        return await self._database.read(lambda session: rows.gaps(session, run_id))

    async def timeline(
        self, since: float, *, step: int = HOUR, run: str | None = None, run_id: int | None = None
    ) -> list[Bucket]:
        """Counts per `step` seconds, from the step that holds `since`. Steps without calls are left out.

        Whole hours come from running totals. Any other step counts calls, so keep its stretch short.
        """
        first = int(since // step * step)
        terms, values = _of_run(run, run_id)
        if step % HOUR == 0:
            sql = f"SELECT hour, status, sum(calls) FROM hourly WHERE hour >= ? AND {terms} GROUP BY hour, status"
        else:
            sql = f"SELECT started, status, 1 FROM calls WHERE started >= ? AND {terms}"

        async def work(session: Session) -> list[Any]:
            unjudged = await _flights(session, Filter(run=run, run_id=run_id, since=first), alive=False)
            return [*await session.run(sql, first, *values), *((i.started, Status.UNKNOWN, 1) for i in unjudged)]

        counts: dict[float, dict[Status, int]] = defaultdict(lambda: dict.fromkeys(Status, 0))
        for at, status, calls in await self._database.read(work):
            counts[float(at // step * step)][status] += int(calls)
        return [Bucket(start, counts[start]) for start in sorted(counts)]

    async def tools(self, *, run: str | None = None, limit: int = 200) -> list[str]:
        """The names of the tools that were called most, sorted."""
        terms, values = _of_run(run, None)
        sql = f"SELECT tool FROM totals WHERE {terms} GROUP BY 1 ORDER BY sum(calls) DESC, 1 LIMIT ?"

        async def work(session: Session) -> set[str]:
            stored = {codec.name_of(tool) for (tool,) in await session.run(sql, *values, limit)}
            return stored | {intent.tool for intent in await _flights(session, Filter(run=run), alive=False)}

        return sorted(await self._database.read(work))

    async def uncovered(
        self, *, run: str | None = None, run_id: int | None = None, limit: int = 10
    ) -> list[tuple[str, int]]:
        """The tools with the most calls that are UNKNOWN for lack of a rule, each with its count."""
        terms, values = _of_run(run, run_id)
        sql = f"""SELECT tool, sum(calls) FROM totals WHERE reason IN ('no_rule', 'unconfirmed', 'suspect')
            AND calls > 0 AND {terms} GROUP BY 1 ORDER BY 2 DESC, 1"""
        stored = await self._database.read(lambda session: session.run(f"{sql} LIMIT ?", *values, limit))
        return [(codec.name_of(tool), int(calls)) for tool, calls in stored]


def _parse_cursor(cursor: str) -> search.Place:
    started, _, call = cursor.partition("_")
    if not call or not call.isprintable():
        raise ValueError("not the end of a page")
    return float(started), call


def _of_run(run: str | None, run_id: int | None) -> tuple[str, list[Any]]:
    return search.condition_of({search.RUN_NAMED: run and codec.key(run), "run = ?": run_id})


async def _flights(session: Session, where: Filter, *, alive: bool) -> list[Intent]:
    return [
        flight.intent
        for flight in await rows.flights(session, alive=alive)
        if where.run in (None, flight.intent.run)
        and where.run_id in (None, flight.run)
        and where.tool in (None, flight.intent.tool)
        and (where.since is None or flight.intent.started >= where.since)
        and (where.until is None or flight.intent.started < where.until)
        and subjects.matches(interrupted(flight.intent), where)
    ]


async def _interrupted(session: Session, where: Filter) -> list[Entry]:
    if where.status not in (None, Status.UNKNOWN) or where.reason not in (None, Reason.INTERRUPTED):
        return []
    return [interrupted(intent) for intent in await _flights(session, where, alive=False)]
