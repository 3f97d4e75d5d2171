"""Writes calls to the ledger. A ledger that fails costs the record, and never the call."""

import asyncio
import logging
import math
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from msgspec.structs import replace

from effectcheck.core.records import Entry, Gap, Intent
from effectcheck.engine.clock import Clock
from effectcheck.engine.ledger import Ledger, LedgerError
from effectcheck.engine.listener import Listener

log = logging.getLogger(__name__)

T = TypeVar("T")

_RETRY_SECONDS = 1.0
_MAX_BACKLOG = 1000


class Recorder:
    """After a failure it leaves the ledger alone and tries it again in the background, so that calls stay quick."""

    def __init__(self, ledger: Ledger, listener: Listener, clock: Clock) -> None:
        self.ledger = ledger
        self.trouble = ""
        """Why the ledger cannot be written, for as long as that lasts."""
        self._listener = listener
        self._clock = clock
        self._gaps: dict[str, Gap] = {}
        self._unrecorded_since: dict[str, float] = {}
        self._unrecorded_in_flight: dict[str, Intent] = {}
        self._backlog: list[Entry] = []
        self._begun: set[str] = set()
        self._withdrawn: list[str] = []
        self._probed_run = ""
        self._retrying: asyncio.Task[None] | None = None

    async def attempt(self, run: str, step: Coroutine[Any, Any, T], otherwise: T) -> T:
        """Take a step in the ledger, unless it is known to be in trouble."""
        if self.trouble:
            step.close()
            return otherwise
        try:
            return await step
        except Exception as error:
            self._failed(run, error)
            return otherwise

    async def begin(self, intent: Intent) -> None:
        if not self.trouble:
            self._begun.add(intent.id)  # even if the step fails, it may have been stored
            await self.attempt(intent.run, self.ledger.begin(intent), None)
        if self.trouble:
            self._unrecorded_in_flight[intent.id] = intent
            self._note_unrecorded(intent)

    def unrecorded_since(self, run: str) -> float:
        """When the first call began that the ledger has yet to hear of. Infinite if there is none."""
        return self._unrecorded_since.get(run, math.inf)

    async def withdraw(self, run: str, call: str) -> None:
        self._unrecorded_in_flight.pop(call, None)
        if call in self._begun:
            self._begun.remove(call)
            if not await self.attempt(run, _done(self.ledger.withdraw, call), False):
                self._withdrawn.append(call)

    async def finish(self, entry: Entry) -> bool:
        """Whether the entry was stored. If not it is kept for later, and the gap is noted."""
        run = entry.intent.run
        self._unrecorded_in_flight.pop(entry.intent.id, None)
        begun = entry.intent.id in self._begun
        self._begun.discard(entry.intent.id)
        if await self.attempt(run, _done(self.ledger.finish, entry), False):
            return True
        gap = self._gaps.get(run) or Gap(run=run, since=entry.intent.started, until=0, calls=0, cause=self.trouble)
        self._gaps[run] = replace(gap, until=entry.ended, calls=gap.calls + (entry.verdict.revision == 0))
        self._note_unrecorded(entry.intent)
        self._listener.ledger_failed()
        if begun or len(self._backlog) < _MAX_BACKLOG:  # a stored intent would count as in flight for ever
            self._backlog.append(entry)
        return False

    async def close(self) -> None:
        if self._retrying and not self._retrying.done():
            self._retrying.cancel()
            with suppress(LedgerError):
                await self._catch_up()

    def _note_unrecorded(self, intent: Intent) -> None:
        self._unrecorded_since.setdefault(intent.run, intent.started)
        self.ledger.flag_unrecorded(intent.run)

    def _failed(self, run: str, error: Exception) -> None:
        if not self.trouble:
            self.trouble = str(error) if isinstance(error, LedgerError) else f"it failed with {type(error).__name__}"
            log.error("calls are not being recorded: %s", self.trouble, exc_info=log.isEnabledFor(logging.DEBUG))
            self._probed_run = run
            self._retrying = asyncio.create_task(self._retry())

    async def _retry(self) -> None:
        while True:
            await self._clock.sleep(_RETRY_SECONDS)
            with suppress(LedgerError):
                await self._catch_up()
                log.warning("calls are being recorded again")
                return

    async def _catch_up(self) -> None:
        await self.ledger.activity(self._probed_run)
        while self._gaps or self._withdrawn or self._backlog or self._unrecorded_in_flight:
            if self._gaps:
                gap = next(iter(self._gaps.values()))
                await self.ledger.note_gap(replace(gap, until=self._clock.now()))
                latest = self._gaps.pop(gap.run)
                if latest.calls > gap.calls:
                    self._gaps[gap.run] = replace(latest, since=gap.until, calls=latest.calls - gap.calls)
            elif self._withdrawn:
                await self.ledger.withdraw(self._withdrawn[0])
                del self._withdrawn[0]
            elif self._backlog:
                await self.ledger.finish(self._backlog[0])
                del self._backlog[0]
            else:  # or the gate would pass while the call is still with the tool
                intent = next(iter(self._unrecorded_in_flight.values()))
                self._begun.add(intent.id)
                await self.ledger.begin(intent)
                self._unrecorded_in_flight.pop(intent.id, None)
        self.trouble = ""
        self._unrecorded_since.clear()
        self.ledger.clear_unrecorded()


async def _done(step: Callable[[T], Awaitable[None]], argument: T) -> bool:
    await step(argument)
    return True
