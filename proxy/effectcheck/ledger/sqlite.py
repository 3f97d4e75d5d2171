"""The ledger as a file.

Statements run on the event loop, since a hop to a thread costs more than they do. So none may wait for a lock: a
busy ledger is tried again after a sleep. A transaction never suspends, so one connection serves all.
"""

import asyncio
import os
import random
import sqlite3
import time
from collections.abc import Awaitable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from effectcheck.core.observer import Subject
from effectcheck.ledger import turns
from effectcheck.ledger.database import Row, T, Work
from effectcheck.ledger.file_locks import ByteLocks, Presence
from effectcheck.ledger.sqlite_file import SqliteFile, explain, is_busy

_PATIENCE_SECONDS = 1.0
_RETRY_ALONE: Any = object()
"""The result of each write in a shared commit that failed."""


class Sqlite:
    for_update = ""  # a writer has the whole file
    like = "LIKE"
    byte_length = "length(CAST({} AS BLOB))"

    def __init__(self, path: Path, *, create: bool, durable: bool) -> None:
        self.location = str(path)
        self.proxy = os.urandom(8).hex()
        self._file = SqliteFile(Path(os.path.realpath(path)), create=create, durable=durable)
        self._presence = Presence(self._file.live, self.proxy)
        self._locks = ByteLocks(self._file.live / "turns")
        self._dead: set[str] = set()
        self._pending: list[tuple[Work[Any], asyncio.Future[Any]]] = []
        self._connection: sqlite3.Connection

    async def read(self, work: Work[T]) -> T:
        while True:
            dead = len(self._dead)
            result = await self._transact("BEGIN", work)
            # A proxy may have judged its call and left after the snapshot was taken, so look once more.
            if len(self._dead) == dead:
                return result

    async def write(self, work: Work[T]) -> T:
        """Writes that come in one round of the event loop share a commit, which is most of their cost."""
        loop = asyncio.get_running_loop()
        if not self._pending:
            loop.call_soon(self._commit_pending)
        self._pending.append((work, done := loop.create_future()))
        result: T = await done
        return await self._transact("BEGIN IMMEDIATE", work) if result is _RETRY_ALONE else result

    async def run(self, sql: str, *values: Any) -> Sequence[Row]:
        return self._connection.execute(sql, values).fetchall()

    async def is_alive(self, proxy: str, *, in_doubt: bool = True) -> bool:
        if proxy == self.proxy or self._presence.is_alive(proxy):
            return True
        self._dead.add(proxy)
        return False

    async def announce(self) -> bool:
        try:
            return not self._file.is_missing() and self._presence.announce()
        except OSError as error:
            raise explain(error, self.location) from None

    async def version(self) -> object | None:
        with suppress(Exception):  # with no version the caller reads the ledger, and meets the fault there
            return self._file.version(self._file.connection())
        return None

    async def take_turn(self, call: str, subjects: Sequence[Subject], seconds: float) -> bool:
        try:
            return self._file.is_missing() or await turns.take(self._locks, call, subjects, seconds)
        except OSError as error:
            self._locks.release(call)
            raise explain(error, self.location) from None

    def leave_turn(self, call: str) -> None:
        self._locks.release(call)

    async def close(self) -> None:
        self._locks.close()
        self._presence.close()
        self._file.close()

    async def _transact(self, begin: str, work: Work[T]) -> T:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                result: T = self._attempt(begin, [work])[0]
                return result
            except (sqlite3.Error, OSError) as error:
                if not is_busy(error):
                    self._file.abandon()
                    raise explain(error, self.location) from None
                if time.monotonic() > deadline:
                    raise explain(error, self.location) from None
            await asyncio.sleep(random.uniform(0.0005, 0.003))

    def _commit_pending(self) -> None:
        pending, self._pending = self._pending, []
        try:
            results = self._attempt("BEGIN IMMEDIATE", [work for work, _ in pending])
        except Exception:  # each is tried again alone, so that only the one at fault fails
            results = [_RETRY_ALONE] * len(pending)
        for (_, done), result in zip(pending, results, strict=True):
            if not done.cancelled():
                done.set_result(result)

    def _attempt(self, begin: str, works: list[Work[Any]]) -> list[Any]:
        connection = self._connection = self._file.connection()
        connection.execute(begin)
        try:
            self._file.version(connection)
            results = [_complete(work(self)) for work in works]
            connection.execute("COMMIT")
        except BaseException:
            with suppress(sqlite3.Error):
                connection.rollback()
            raise
        return results


def _complete(work: Awaitable[Any]) -> Any:
    """The result of a coroutine that never suspends."""
    try:
        next(work.__await__())
    except StopIteration as end:
        return end.value
    raise RuntimeError("a transaction awaited something other than its session")
