"""The ledger in PostgreSQL, in the schema `effectcheck`, shared by replicas."""

import asyncio
import itertools
import os
import re
import time
from collections.abc import Awaitable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from effectcheck.core.observer import Subject
from effectcheck.engine.ledger import LedgerError
from effectcheck.ledger import schema, turns
from effectcheck.ledger.database import Batch, Row, Session, T, Work
from effectcheck.ledger.postgres_locks import AdvisoryLocks, Watch
from effectcheck.ledger.postgres_server import Server
from effectcheck.ledger.sqlite import Sqlite

if TYPE_CHECKING:
    from asyncpg import Connection

PATIENCE_SECONDS = 2.0
_READER_PATIENCE_SECONDS = 15.0
_CONNECTIONS = 4
_TICK_SECONDS = 0.2
_TICKS_PER_SURVEY = 5
# A reader's plan depends on the values: one run has ten calls, and another a million.
_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL plan_cache_mode = force_custom_plan"
_WRITE = "BEGIN ISOLATION LEVEL READ COMMITTED"


class _Session:
    for_update = " FOR UPDATE"

    def __init__(self, connection: "Connection[Any]", watch: Watch) -> None:
        self._connection = connection
        self._watch = watch

    async def run(self, sql: str, *values: Any) -> Sequence[Row]:
        return [tuple(record) for record in await self._connection.fetch(_numbered(sql), *values)]

    async def is_alive(self, proxy: str, *, in_doubt: bool = True) -> bool:
        return await self._watch.is_alive(self, proxy, in_doubt)


@lru_cache(maxsize=256)
def _numbered(sql: str) -> str:
    numbers = itertools.count(1)
    return re.sub(r"\?", lambda _: f"${next(numbers)}", sql)


class Postgres:
    def __init__(self, url: str, *, create: bool) -> None:
        self._server = Server(url)
        self.location = self._server.location
        self.proxy = os.urandom(8).hex()
        self._create = create
        self._locks = AdvisoryLocks(self._server, self.proxy)
        self._watch = Watch(self.proxy)
        self._stand_in = Sqlite(Path(os.devnull, "none"), create=False, durable=False)
        """An empty ledger, for a reader of a database that holds none."""
        self._idle: list[Connection[Any]] = []
        self._slots = asyncio.Semaphore(_CONNECTIONS)
        self._patience = PATIENCE_SECONDS if create else _READER_PATIENCE_SECONDS
        self._timed_out = 0.0
        self._preparing: asyncio.Task[bool] | None = None
        self._tending: asyncio.Task[None] | None = None
        self._saw_death = False

    async def read(self, work: Work[T]) -> T:
        return await self._transact(_READ, work) if await self._exists() else await self._stand_in.read(work)

    async def write(self, work: Work[T]) -> T:
        return await self._transact(_WRITE, work) if await self._exists() else await self._stand_in.write(work)

    async def store(self, batch: Batch[T], record: T) -> None:
        await self.write(lambda session: batch(session, [record]))

    async def announce(self) -> bool:
        if await self._exists() and not self._locks.connected:
            await self._patiently(self._locks.attend())
        saw_death, self._saw_death = self._saw_death, False
        return saw_death

    async def version(self) -> None:
        return None

    async def take_turn(self, call: str, subjects: Sequence[Subject], seconds: float) -> bool:
        return await self._patiently(turns.take(self._locks, call, subjects, seconds), seconds)

    def leave_turn(self, call: str) -> None:
        self._locks.release(call)

    async def close(self) -> None:
        tasks = [task for task in (self._tending, self._preparing) if task]
        self._tending = self._preparing = None
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._locks.close()
        await self._stand_in.close()
        self._drop_idle()

    async def _exists(self) -> bool:
        """Prepared in a task of its own, so that a migration goes on when its first caller gives up."""
        task = self._preparing
        if task and task.done() and not task.exception() and task.result():
            return True
        if task is None or task.done():
            task = self._preparing = asyncio.create_task(self._prepare())
            task.add_done_callback(lambda done: done.cancelled() or done.exception())
        if self._create and self._tending is None:
            self._tending = asyncio.create_task(self._tend())
        return await self._patiently(asyncio.shield(task))

    async def _prepare(self) -> bool:
        connection = await self._server.connect()
        try:
            exists = await self._server.prepare(connection, create=self._create)
            # A reader lives too briefly to watch for long, so it waits here to learn who is dead.
            while exists:
                await self._watch.survey(_Session(connection, self._watch))
                if self._create or not self._watch.is_waiting():
                    break
                await asyncio.sleep(_TICK_SECONDS)
        except BaseException:
            connection.terminate()
            raise
        self._drop_idle()
        self._idle.append(connection)
        return exists

    async def _tend(self) -> None:
        """Come back at once after a lost connection, even with no call to make, and keep an eye on the others."""

        async def survey(session: Session) -> bool:
            schema.refuse_newer((await session.run("SELECT version FROM format"))[0][0], self.location)
            return await self._watch.survey(session)

        for tick in itertools.count(1):
            await asyncio.sleep(_TICK_SECONDS)
            if not self._locks.connected:
                self._watch.forget()
            elif tick % _TICKS_PER_SURVEY:
                continue
            with suppress(LedgerError):
                await self._locks.attend()
                try:
                    self._saw_death |= await self.read(survey)
                except LedgerError:
                    if self._preparing and self._preparing.done():
                        self._preparing = None  # the ledger may have been dropped, or migrated past us

    async def _patiently(self, step: Awaitable[T], extra: float = 0) -> T:
        try:
            async with asyncio.timeout(self._patience + extra):
                return await step
        except Exception as error:
            self._watch.forget()
            if isinstance(error, TimeoutError):
                self._timed_out = time.monotonic()
            raise self._server.explain(error) from None

    async def _transact(self, begin: str, work: Work[T]) -> T:
        # The wait for a connection is unbounded only while the server keeps answering.
        queued = time.monotonic()
        async with self._slots:
            if self._timed_out > queued:
                raise self._server.explain(TimeoutError())
            return await self._patiently(self._attempt(begin, work))

    async def _attempt(self, begin: str, work: Work[T]) -> T:
        connection = await self._begin(begin)
        try:
            result = await work(_Session(connection, self._watch))
            await connection.execute("COMMIT")
        except BaseException:
            connection.terminate()
            raise
        self._idle.append(connection)
        return result

    async def _begin(self, begin: str) -> "Connection[Any]":
        while True:
            reused = bool(self._idle)
            connection = self._idle.pop() if reused else await self._server.connect()
            try:
                await connection.execute(begin)
            except BaseException as error:
                connection.terminate()
                if not reused or not isinstance(error, Exception):
                    raise
                self._watch.forget()  # it was cut while idle
            else:
                return connection

    def _drop_idle(self) -> None:
        while self._idle:
            self._idle.pop().terminate()
