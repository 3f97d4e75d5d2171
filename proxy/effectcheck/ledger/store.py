"""The writing side. `engine.ledger.Ledger` says what each of its methods promises."""

import time
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from effectcheck.core.observer import Subject
from effectcheck.core.records import (
    Activity,
    Declaration,
    Entry,
    Gap,
    Intent,
    Milestone,
    Run,
    Standing,
    Submission,
    interrupted,
)
from effectcheck.ledger import calls, codec, failures, retention, rows
from effectcheck.ledger.database import Database, Row, Session
from effectcheck.ledger.reader import Reader
from effectcheck.ledger.unrecorded import UnrecordedFlags

_MAX_CACHED_RUNS = 1000


class Store(Reader):
    """Whatever changes a run holds that run's row first, so two writers cannot deadlock."""

    def __init__(self, database: Database, flag_folder: Path) -> None:
        super().__init__(database)
        self._flags = UnrecordedFlags(flag_folder, database.proxy)
        self._runs: dict[str, tuple[object, Run]] = {}
        self._alone: tuple[object, float] = None, 0
        """A version of the database, and a time since which it held no call of another proxy."""

    async def open_run(self, name: str, owner: str | None) -> Run:
        version = await self._database.version()
        cached_at, run = self._runs.get(name, (None, None))
        if version is None or cached_at != version:
            run = await self.find_run(name)

        async def work(session: Session) -> Run:
            run_id = await _hold(session, name)
            await session.run("UPDATE runs SET owner = ? WHERE id = ? AND owner IS NULL", owner, run_id)
            self._runs.pop(name, None)
            return await _run(session, run_id, name)

        if run is None or (run.owner is None and owner is not None):
            return await self._database.write(work)  # not cached, since the same commit may go on to change it
        if len(self._runs) >= _MAX_CACHED_RUNS:
            self._runs.clear()
        self._runs[name] = version, run
        return run

    async def find_run(self, name: str) -> Run | None:
        async def work(session: Session) -> Run | None:
            run_id = await rows.open_run_id(session, name)
            return None if run_id is None else await _run(session, run_id, name)

        return await self._database.read(work)

    async def close_run(self, name: str, *, unless: Activity | None = None) -> Run | None:
        """Close the open run of that name, if there is one. Its calls in flight still end in it."""

        async def work(session: Session) -> Run | None:
            run_id = await rows.open_run_id(session, name, session.for_update)
            if run_id is None or (unless and unless.last_call != await _last_call(session, run_id)):
                return None
            await session.run("UPDATE runs SET closed = ? WHERE id = ?", time.time(), run_id)
            self._runs.pop(name, None)
            return await _run(session, run_id, name)

        if closed := await self._database.write(work):
            self._flags.forget(name)
        return closed

    async def milestones(self, run: str) -> dict[Milestone, float]:
        async def work(session: Session) -> dict[Milestone, float]:
            sql = "SELECT digest, standing FROM standings WHERE run = ? AND name = ''"
            stored = dict(map(tuple, await session.run(sql, await rows.open_run_id(session, run))))
            return {milestone: float(stored[milestone.value]) for milestone in Milestone if milestone.value in stored}

        return await self._database.read(work)

    async def set_milestone(self, run: str, milestone: Milestone, at: float) -> None:
        """It is kept among the standings, under the one name that no obligation may have."""

        async def work(session: Session) -> None:
            if (run_id := await rows.open_run_id(session, run, session.for_update)) is not None:
                key = run_id, milestone.value
                await session.run("DELETE FROM standings WHERE run = ? AND name = '' AND digest = ?", *key)
                sql = "INSERT INTO standings (run, name, digest, standing) VALUES (?, '', ?, ?)"
                await session.run(sql, *key, repr(at))

        await self._database.write(work)

    async def write_times(self, run: str) -> tuple[float, float] | None:
        sql = """SELECT min(started) FROM calls WHERE run = ? UNION ALL SELECT max(started) FROM calls WHERE run = ?
            UNION ALL SELECT started FROM flights WHERE run = ? UNION ALL SELECT since FROM gaps WHERE run = ?"""

        async def work(session: Session) -> list[float]:
            run_id = await rows.open_run_id(session, run)
            return [at for (at,) in await session.run(sql, *[run_id] * 4) if at is not None]

        times = await self._database.read(work) + [gap.since for gap in self._flags.gaps(run)]
        return (min(times), max(times)) if times else None

    async def prune(self, seconds: float, *, dry_run: bool = False) -> retention.Pruned:
        """Drop the runs that were closed at least that long ago."""
        return await retention.prune(self._database, seconds, dry_run=dry_run)

    async def take_turn(self, call: str, subjects: Sequence[Subject], seconds: float) -> bool:
        return not subjects or await self._database.take_turn(call, subjects, seconds)

    def leave_turn(self, call: str) -> None:
        self._database.leave_turn(call)

    async def overlapped(self, intent: Intent, lately: float = 0, *, ours_too: bool = False) -> bool:
        if not intent.subjects:
            return False
        me = "" if ours_too else self._database.proxy
        # To find other proxies' calls is to pass over all of our own, so it is not done again until one has written.
        version = None if ours_too else await self._database.version()
        is_alone = version is not None and self._alone[0] == version and self._alone[1] <= intent.started

        async def work(session: Session) -> bool:
            flying: Sequence[Row] = ()
            recent: Sequence[Row] = ()
            if not is_alone:
                sql = "SELECT proxy, intent FROM flights WHERE proxy <> ? AND id <> ?"
                flying = await session.run(sql, me, intent.id)
                sql = "SELECT subjects FROM calls WHERE busy_until > ? AND proxy <> ? AND id <> ?"
                recent = await session.run(sql, intent.started, me, intent.id)
                if version is not None and not flying and not recent:
                    self._alone = version, intent.started
            for proxy, text in flying:
                other = codec.load(text, Intent)
                if _conflict(intent.subjects, other.subjects) and (
                    other.started >= intent.started - lately or await session.is_alive(proxy)
                ):
                    return True
            if lately:
                sql = "SELECT subjects FROM calls WHERE reason = 'interrupted' AND started >= ? AND id <> ?"
                recent = [*recent, *await session.run(sql, intent.started - lately, intent.id)]
            return any(_conflict(intent.subjects, codec.load_subjects(text)) for (text,) in recent)

        return (not is_alone or lately > 0) and await self._database.read(work)

    async def turns_moved(self, subjects: Sequence[Subject], since: float, now: float) -> bool:
        me = self._database.proxy

        async def work(session: Session) -> bool:
            sql = "SELECT proxy, intent FROM flights WHERE proxy <> ? AND started < ?"
            for proxy, text in await session.run(sql, me, since):
                if _conflict(subjects, codec.load(text, Intent).subjects) and await session.is_alive(proxy):
                    return False
            sql = "SELECT subjects FROM calls WHERE busy_until > ? AND busy_until <= ? AND proxy <> ?"
            finished = await session.run(sql, since, now, me)
            return any(_conflict(subjects, codec.load_subjects(text)) for (text,) in finished)

        return await self._database.read(work)

    async def begin(self, intent: Intent) -> None:
        async def work(session: Session) -> None:
            values = intent.id, await _hold_for_call(session, intent), self._database.proxy, intent.started
            sql = "INSERT INTO flights VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
            await session.run(sql, *values, codec.dump(intent))

        if await self._database.announce():
            await self._database.write(_store_interrupted)
        await self._database.write(work)

    async def withdraw(self, call: str) -> None:
        async def work(session: Session) -> None:
            if session.for_update:
                # The commit of an intent that was given up on may still be under way. Only an insert waits for it.
                await session.run("INSERT INTO flights VALUES (?, 0, '', 0, '') ON CONFLICT DO NOTHING", call)
            await session.run("DELETE FROM flights WHERE id = ?", call)

        await self._database.write(work)

    async def finish(self, entry: Entry) -> None:
        await self._database.write(lambda session: _finish(session, self._database.proxy, entry))

    async def last_like(self, run: str, fingerprint: str) -> Entry | None:
        async def work(session: Session) -> Entry | None:
            run_id = await rows.open_run_id(session, run)
            sql = "SELECT intent, judgement FROM calls WHERE run = ? AND fingerprint = ? ORDER BY started DESC LIMIT 1"
            alike = [rows.entry(*row) for row in await session.run(sql, run_id, fingerprint)]
            for flight in await rows.flights(session, alive=False, in_doubt=False):
                if flight.run == run_id and flight.intent.fingerprint == fingerprint:
                    alike.append(interrupted(flight.intent))
            return max(alike, key=lambda entry: entry.intent.started, default=None)

        return await self._database.read(work) if fingerprint else None

    async def note_gap(self, gap: Gap) -> None:
        async def work(session: Session) -> None:
            await session.run(
                "INSERT INTO gaps VALUES (?, ?, ?, ?) ON CONFLICT (run, since, proxy) DO UPDATE SET gap = excluded.gap",
                await _hold(session, gap.run),
                gap.since,
                self._database.proxy,
                codec.dump(gap),
            )

        await self._database.write(work)

    def flag_unrecorded(self, run: str) -> None:
        self._flags.raise_for(run)

    def clear_unrecorded(self) -> None:
        self._flags.lower()

    async def declare(self, run: str, declaration: Declaration) -> Declaration:
        async def work(session: Session) -> Declaration:
            key = await _hold(session, run), codec.key(declaration.name), declaration.digest
            sql = "SELECT declaration FROM declarations WHERE run = ? AND name = ? AND digest = ?"
            if standing := await session.run(sql, *key):
                return codec.load(standing[0][0], Declaration)
            sql = "INSERT INTO declarations (run, name, digest, declaration) VALUES (?, ?, ?, ?)"
            await session.run(sql, *key, codec.dump(declaration))
            self._runs.pop(run, None)
            return declaration

        return await self._database.write(work)

    async def amend(self, run: str, old: Declaration, new: Declaration) -> Declaration:
        async def work(session: Session) -> Declaration:
            key = await rows.open_run_id(session, run, session.for_update), codec.key(old.name), old.digest
            where = "WHERE run = ? AND name = ? AND digest = ?"
            for (text,) in await session.run(f"SELECT declaration FROM declarations {where}", *key):
                stored = codec.load(text, Declaration)
                if (stored.declared, stored.completed, stored.incomplete) != (old.declared, old.completed, True):
                    return stored
            await session.run(f"UPDATE declarations SET declaration = ? {where}", codec.dump(new), *key)
            self._runs.pop(run, None)
            return new

        return await self._database.write(work)

    async def mark(self, run: str, standing: Standing) -> None:
        async def work(session: Session) -> None:
            key = await _hold(session, run), codec.key(standing.name), standing.digest
            sql = "SELECT standing FROM standings WHERE run = ? AND name = ? AND digest = ? ORDER BY position DESC"
            for (text,) in await session.run(f"{sql} LIMIT 1", *key):
                last = codec.load(text, Standing)
                if last.status is standing.status and last.call is None and standing.call is None:
                    return
            sql = "INSERT INTO standings (run, name, digest, standing) VALUES (?, ?, ?, ?)"
            await session.run(sql, *key, codec.dump(standing))

        await self._database.write(work)

    async def submit(self, run: str, submission: Submission) -> None:
        async def work(session: Session) -> None:
            run_id = await _hold(session, run)
            key = run_id, codec.key(submission.witness)
            busy = int(await rows.unfinished(session, run_id, time.time()) > 0)
            await session.run("DELETE FROM submissions WHERE run = ? AND witness = ?", *key)
            values = *key, await _last_call(session, run_id), busy, codec.dump(submission)
            await session.run("INSERT INTO submissions VALUES (?, ?, ?, ?, ?)", *values)

        await self._database.write(work)

    async def submissions(self, run: str) -> list[Submission]:
        sql = """SELECT submission FROM submissions JOIN runs ON runs.id = run
            WHERE name = ? AND closed IS NULL AND busy = 0
            AND coalesce(submissions.last_call, '') = coalesce(runs.last_call, '') ORDER BY witness"""
        stored = await self._database.read(lambda session: session.run(sql, codec.key(run)))
        return [codec.load(text, Submission) for (text,) in stored]

    async def activity(self, run: str) -> Activity:
        async def work(session: Session) -> Activity:
            now = time.time()
            run_id = await rows.open_run_id(session, run, session.for_update)
            await session.run("UPDATE probe SET at = ?", now)
            if run_id is None:
                return Activity()
            return Activity(
                last_call=await _last_call(session, run_id),
                unfinished=await rows.unfinished(session, run_id, now),
                gaps=tuple(await rows.gaps(session, run_id)),
            )

        # Ahead of the ledger, since a proxy that catches up lowers its flag only once all is stored.
        unrecorded, lost = self._flags.is_raised(run), self._flags.gaps(run)
        activity = await self._database.write(work)
        return replace(activity, unrecorded=unrecorded, gaps=(*activity.gaps, *lost))

    async def failed_writes(self, run: str) -> list[Entry]:
        async def work(session: Session) -> list[Entry]:
            return await failures.entries(session, await rows.open_run_id(session, run))

        return await self._database.read(work)

    async def failed_subjects(self, run: str) -> dict[str, tuple[Subject, ...]]:
        async def work(session: Session) -> dict[str, tuple[Subject, ...]]:
            return await failures.subjects(session, await rows.open_run_id(session, run))

        return await self._database.read(work)

    async def verified_since(self, intent: Intent) -> list[Intent]:
        async def work(session: Session) -> list[Intent]:
            later = await failures.verified_since(session, await rows.open_run_id(session, intent.run), intent)
            return [other for other in later if not intent.subjects or _conflict(intent.subjects, other.subjects)]

        return await self._database.read(work)

    async def note_repair(self, run: str, call: str) -> None:
        async def work(session: Session) -> None:
            if (run_id := await rows.open_run_id(session, run, session.for_update)) is not None:
                await failures.note_repair(session, run_id, call)

        await self._database.write(work)

    async def close(self) -> None:
        self._flags.close()
        await self._database.close()

    aclose = close  # for `contextlib.aclosing`


async def _hold(session: Session, name: str) -> int:
    """The id of the open run of that name, which is opened if need be."""
    while (run := await rows.open_run_id(session, name, session.for_update)) is None:
        sql = "INSERT INTO runs (name, opened) VALUES (?, ?) ON CONFLICT DO NOTHING"
        await session.run(sql, codec.key(name), time.time())
    return run


async def _hold_for_call(session: Session, intent: Intent) -> int:
    run = await _hold(session, intent.run)
    await session.run("UPDATE runs SET last_call = ? WHERE id = ?", intent.id, run)
    return run


async def _run(session: Session, run_id: int, name: str) -> Run:
    (row,) = await session.run(f"SELECT {rows.RUN_COLUMNS} FROM runs WHERE id = ?", run_id)
    return replace(await rows.run(session, row), name=name)


async def _last_call(session: Session, run: int) -> str | None:
    last: str | None = (await session.run("SELECT last_call FROM runs WHERE id = ?", run))[0][0]
    return last


async def _finish(session: Session, proxy: str, entry: Entry) -> None:
    """A call stays in the run that it began in, even if that has been closed since."""
    sql = "SELECT run, 1 FROM calls WHERE id = ? UNION ALL SELECT run, 0 FROM flights WHERE id = ?"
    call = entry.intent.id
    known = await session.run(sql, call, call)
    run = known[0][0] if known else await _hold_for_call(session, entry.intent)
    if session.for_update:
        await rows.hold(session, run)
        known = await session.run(sql, call, call)  # another proxy may have stored it as interrupted meanwhile
    await session.run("DELETE FROM flights WHERE id = ?", call)
    store = calls.revise if (run, 1) in known else calls.add
    await store(session, run, proxy, entry)


async def _store_interrupted(session: Session) -> None:
    """Store dead proxies' calls as interrupted, so that readers have few to merge in."""
    for flight in sorted(await rows.flights(session, alive=False), key=lambda flight: flight.run):
        await rows.hold(session, flight.run)
        if await session.run("SELECT 1 FROM flights WHERE id = ?", flight.intent.id):
            await _finish(session, flight.proxy, interrupted(flight.intent))


def _conflict(ours: Sequence[Subject], theirs: Sequence[Subject]) -> bool:
    return any(one[: len(other)] == other[: len(one)] for one in ours for other in theirs)
