"""What the proxies of one PostgreSQL ledger know of each other, through advisory locks, which end with a connection."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from effectcheck.engine.ledger import LedgerError
from effectcheck.ledger.database import Session, T
from effectcheck.ledger.postgres_server import Server
from effectcheck.ledger.turns import Wanted

if TYPE_CHECKING:
    from asyncpg import Connection

GRACE_SECONDS = 2.0
"""How long a proxy that lost its connection has to come back, once another has noticed."""
RESTART_GRACE_SECONDS = 30.0
"""The same for a proxy with calls from before the server's last start, counted from that start."""
_STEP_SECONDS = 10

_EACH = "FROM unnest($1::bigint[], $2::boolean[]) AS wanted (number, exclusive)"
_LOCK = f"""SELECT number, exclusive,
    CASE WHEN exclusive THEN pg_try_advisory_lock(number) ELSE pg_try_advisory_lock_shared(number) END {_EACH}"""
_UNLOCK = (
    f"SELECT CASE WHEN exclusive THEN pg_advisory_unlock(number) ELSE pg_advisory_unlock_shared(number) END {_EACH}"
)
_ARE_FREE = "SELECT bool_and(pg_try_advisory_xact_lock(number)) FROM unnest($1::bigint[]) AS number"
_SIGNS_OF_LIFE = """SELECT
    EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1
        AND classid::bigint = ? AND objid::bigint = ?),
    EXISTS (SELECT FROM flights WHERE proxy = ? AND to_timestamp(started) < pg_postmaster_start_time()
        AND extract(epoch FROM now() - pg_postmaster_start_time()) < ?)"""


def _presence_lock(proxy: str) -> int:
    return int(proxy, 16) >> 2


class AdvisoryLocks:
    """All on one connection, which also holds the lock that shows this proxy as alive.

    PostgreSQL counts a connection's locks, and never makes it wait for its own. Steps run in the order in which they
    were asked for, and to their end even if the asker is cancelled, so `_held` always matches the server.
    """

    def __init__(self, server: Server, proxy: str) -> None:
        self._server = server
        self._proxy = proxy
        self._connection: Connection[Any] | None = None
        self._held: dict[str, Wanted] = {}
        self._asked: set[str] = set()
        self._order = asyncio.Lock()
        self._steps: set[asyncio.Task[Any]] = set()

    @property
    def connected(self) -> bool:
        return self._connection is not None and not self._connection.is_closed()

    async def ping(self) -> None:
        """Connect if need be, and make sure that the server is still there."""
        await asyncio.shield(self._start(lambda connection: connection.execute("SELECT 1")))

    async def acquire(self, holder: str, wanted: Wanted) -> bool:
        self._asked.add(holder)
        return await asyncio.shield(self._start(lambda connection: self._lock(connection, holder, wanted)))

    def release(self, holder: str) -> None:
        async def unlock() -> None:
            async with self._order:
                if (held := self._held.pop(holder, None)) and self._connection is not None:
                    with suppress(LedgerError):
                        await self._bounded(_unlock(self._connection, held))

        if holder in self._asked:
            self._asked.remove(holder)
            self._keep(asyncio.create_task(unlock()))

    async def held_elsewhere(self, numbers: Sequence[int]) -> bool:
        return not await asyncio.shield(self._start(lambda connection: connection.fetchval(_ARE_FREE, numbers)))

    async def close(self) -> None:
        for step in self._steps:
            step.cancel()
        await asyncio.gather(*self._steps, return_exceptions=True)
        self._held.clear()
        self._asked.clear()
        self._drop()

    def _start(self, step: Callable[["Connection[Any]"], Awaitable[T]]) -> asyncio.Task[T]:
        async def run() -> T:
            async with self._order:
                if not self.connected:
                    await self._bounded(self._connect())
                assert self._connection is not None
                return await self._bounded(step(self._connection))

        return self._keep(asyncio.create_task(run()))

    def _keep(self, task: asyncio.Task[T]) -> asyncio.Task[T]:
        self._steps.add(task)
        task.add_done_callback(self._steps.discard)
        task.add_done_callback(lambda done: done.cancelled() or done.exception())  # its asker may have left
        return task

    async def _bounded(self, step: Awaitable[T]) -> T:
        try:
            async with asyncio.timeout(_STEP_SECONDS):
                return await step
        except Exception as error:
            self._drop()  # what it holds is no longer known
            raise self._server.explain(error) from None

    def _drop(self) -> None:
        if self._connection is not None:
            self._connection.terminate()
            self._connection = None

    async def _connect(self) -> None:
        connection = self._connection = await self._server.connect()
        # Shared, since the server may not have noticed yet that the last connection is gone.
        await connection.execute("SELECT pg_advisory_lock_shared($1)", _presence_lock(self._proxy))
        for holder, held in list(self._held.items()):
            if not await _try_all(connection, held):
                del self._held[holder]

    async def _lock(self, connection: "Connection[Any]", holder: str, wanted: Wanted) -> bool:
        await _unlock(connection, self._held.pop(holder, {}))
        if taken := await _try_all(connection, wanted):
            self._held[holder] = wanted
        return taken


async def _try_all(connection: "Connection[Any]", wanted: Wanted) -> bool:
    tried = await connection.fetch(_LOCK, list(wanted), list(wanted.values()))
    taken = {number: exclusive for number, exclusive, got in tried if got}
    if len(taken) < len(wanted):
        await _unlock(connection, taken)
    return len(taken) == len(wanted)


async def _unlock(connection: "Connection[Any]", held: Wanted) -> None:
    if held:
        await connection.execute(_UNLOCK, list(held), list(held.values()))


class Liveness:
    """Tells a dead proxy from one that only lost its connection, by giving it some time to reconnect."""

    def __init__(self, me: str) -> None:
        self._me = me
        self._missed_since: dict[str, float] = {}

    def forget(self) -> None:
        """Start every wait again. Our own connection was lost, so the others may have had no chance to reconnect."""
        self._missed_since.clear()

    async def is_alive(self, session: Session, proxy: str, in_doubt: bool) -> bool:
        if proxy == self._me:
            return True
        halves = divmod(_presence_lock(proxy), 1 << 32)
        ((present, restarted),) = await session.run(_SIGNS_OF_LIFE, *halves, proxy, RESTART_GRACE_SECONDS)
        if present:
            self._missed_since.pop(proxy, None)
            return True
        missed_for = time.monotonic() - self._missed_since.setdefault(proxy, time.monotonic())
        return in_doubt and (restarted or missed_for < GRACE_SECONDS)

    async def find_dead(self, session: Session) -> bool:
        """Look for each proxy that has calls in flight. Whether one is dead."""
        proxies = [proxy for (proxy,) in await session.run("SELECT DISTINCT proxy FROM flights")]
        self._missed_since = {proxy: at for proxy, at in self._missed_since.items() if proxy in proxies}
        return not all([await session.is_alive(proxy) for proxy in proxies])

    def is_waiting(self) -> bool:
        """Whether a proxy's grace has yet to run out."""
        return any(time.monotonic() - at < GRACE_SECONDS for at in self._missed_since.values())
