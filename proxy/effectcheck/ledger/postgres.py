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
from effectcheck.ledger.database import Row, Session, T, Work
from effectcheck.ledger.postgres_locks import AdvisoryLocks, Liveness
from effectcheck.ledger.postgres_server import Server
from effectcheck.ledger.sqlite import Sqlite

if TYPE_CHECKING:
    from asyncpg import Connection

PATIENCE_SECONDS = 2.0
_READER_PATIENCE_SECONDS = 15.0
_CONNECTIONS = 4
_TICK_SECONDS = 0.2
_TICKS_PER_CHECK = 5
# A reader's plan depends on the values: one run has ten calls, and another a million.
_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL plan_cache_mode = force_custom_plan"
_WRITE = "BEGIN ISOLATION LEVEL READ COMMITTED"


class _Session:
    for_update = " FOR UPDATE"
    like = "ILIKE"
    byte_length = "octet_length({})"

    def __init__(self, connection: "Connection[Any]", liveness: Liveness) -> None:
        self._connection = connection
        self._liveness = liveness

    async def run(self, sql: str, *values: Any) -> Sequence[Row]:
        return [tuple(record) for record in await self._connection.fetch(_numbered(sql), *values)]

    async def is_alive(self, proxy: str, *, in_doubt: bool = True) -> bool:
        return await self._liveness.is_alive(self, proxy, in_doubt)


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
        self._liveness = Liveness(self.proxy)
        self._empty = Sqlite(Path(os.devnull, "none"), create=False, durable=False)
        """An empty ledger, for a reader of a database that holds none."""
        self._idle: list[Connection[Any]] = []
        self._slots = asyncio.Semaphore(_CONNECTIONS)
        self._timeout_seconds = PATIENCE_SECONDS if create else _READER_PATIENCE_SECONDS
        self._timed_out = 0.0
        self._preparing: asyncio.Task[bool] | None = None
        self._keeping_in_touch: asyncio.Task[None] | None = None
        self._found_dead = False

    async def read(self, work: Work[T]) -> T:
        return await self._transact(_READ, work) if await self._exists() else await self._empty.read(work)

    async def write(self, work: Work[T]) -> T:
        return await self._transact(_WRITE, work) if await self._exists() else await self._empty.write(work)

    async def announce(self) -> bool:
        if await self._exists() and not self._locks.connected:
            await self._within_timeout(self._locks.ping())
        found_dead, self._found_dead = self._found_dead, False
        return found_dead

    async def version(self) -> None:
        return None

    async def take_turn(self, call: str, subjects: Sequence[Subject], seconds: float) -> bool:
        return await self._within_timeout(turns.take(self._locks, call, subjects, seconds), seconds)

    def leave_turn(self, call: str) -> None:
        self._locks.release(call)

    async def close(self) -> None:
        tasks = [task for task in (self._keeping_in_touch, self._preparing) if task]
        self._keeping_in_touch = self._preparing = None
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._locks.close()
        await self._empty.close()
        self._drop_idle()

    async def _exists(self) -> bool:
        """Prepared in a task of its own, so that a migration goes on when its first caller gives up."""
        task = self._preparing
        if task and task.done() and not task.exception() and task.result():
            return True
        if task is None or task.done():
            task = self._preparing = asyncio.create_task(self._prepare())
            task.add_done_callback(lambda done: done.cancelled() or done.exception())
        if self._create and self._keeping_in_touch is None:
            self._keeping_in_touch = asyncio.create_task(self._keep_in_touch())
        return await self._within_timeout(asyncio.shield(task))

    async def _prepare(self) -> bool:
        connection = await self._server.connect()
        try:
            exists = await self._server.prepare(connection, create=self._create)
            # A command that only reads exits soon, so it waits here until it knows which proxies are dead.
            while exists:
                await self._liveness.find_dead(_Session(connection, self._liveness))
                if self._create or not self._liveness.is_waiting():
                    break
                await asyncio.sleep(_TICK_SECONDS)
        except BaseException:
            connection.terminate()
            raise
        self._drop_idle()
        self._idle.append(connection)
        return exists

    async def _keep_in_touch(self) -> None:
        """Reconnect at once after a lost connection, even while idle, and check regularly for dead proxies."""

        async def find_dead(session: Session) -> bool:
            schema.refuse_newer((await session.run("SELECT version FROM format"))[0][0], self.location)
            return await self._liveness.find_dead(session)

        for tick in itertools.count(1):
            await asyncio.sleep(_TICK_SECONDS)
            if not self._locks.connected:
                self._liveness.forget()
            elif tick % _TICKS_PER_CHECK:
                continue
            with suppress(LedgerError):
                await self._locks.ping()
                try:
                    self._found_dead |= await self.read(find_dead)
                except LedgerError:
                    if self._preparing and self._preparing.done():
                        self._preparing = None  # the ledger may have been dropped, or migrated past us

    async def _within_timeout(self, step: Awaitable[T], extra: float = 0) -> T:
        try:
            async with asyncio.timeout(self._timeout_seconds + extra):
                return await step
        except Exception as error:
            self._liveness.forget()
            if isinstance(error, TimeoutError):
                self._timed_out = time.monotonic()
            raise self._server.explain(error) from None

    async def _transact(self, begin: str, work: Work[T]) -> T:
        # The wait for a connection is unbounded only while the server keeps answering.
        queued = time.monotonic()
        async with self._slots:
            if self._timed_out > queued:
                raise self._server.explain(TimeoutError())
            return await self._within_timeout(self._attempt(begin, work))

    async def _attempt(self, begin: str, work: Work[T]) -> T:
        connection = await self._begin(begin)
        try:
            result = await work(_Session(connection, self._liveness))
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
                self._liveness.forget()  # it was cut while idle
            else:
                return connection

    def _drop_idle(self) -> None:
        while self._idle:
            self._idle.pop().terminate()
