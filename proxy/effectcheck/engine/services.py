"""What the mutations of one verifier share."""

import asyncio
from collections.abc import Coroutine
from typing import TYPE_CHECKING, Any

from effectcheck.core.life import IN_FLIGHT, State
from effectcheck.core.pack import Launch
from effectcheck.engine.clock import Clock
from effectcheck.engine.inference.memory import Memory
from effectcheck.engine.ledger import Ledger
from effectcheck.engine.listener import Listener
from effectcheck.engine.recorder import Recorder
from effectcheck.engine.repairs import Repairs
from effectcheck.engine.runs import Runs
from effectcheck.engine.turns import Turns
from effectcheck.engine.watched_sources import WatchedSources

if TYPE_CHECKING:
    from effectcheck.engine.mutation import Mutation


class Services:
    def __init__(self, ledger: Ledger, listener: Listener, clock: Clock, launch: Launch | None) -> None:
        self.listener = listener
        self.clock = clock
        self.launch = launch
        self.recorder = Recorder(ledger, listener, clock)
        self.watched = WatchedSources(clock)
        self.runs = Runs(self.recorder, listener, clock, self.watched)
        self.repairs = Repairs(self.recorder, clock)
        self.turns = Turns()
        self.inference = Memory(launch)
        self.mutations: dict[State, set[Mutation]] = {state: set() for state in State}
        """Those that are in flight or pending, by their state."""
        self.tasks: dict[asyncio.Task[None], bool] = {}
        """Work in the background, and whether `close` waits for it."""
        self._in_flight = [self.mutations[state] for state in IN_FLIGHT]

    @property
    def in_flight(self) -> int:
        return sum(map(len, self._in_flight))

    def spawn(self, work: Coroutine[Any, Any, None], *, awaited_at_close: bool = True) -> "asyncio.Task[None]":
        task = asyncio.create_task(work)
        self.tasks[task] = awaited_at_close
        task.add_done_callback(self.tasks.pop)
        return task

    async def close(self, seconds: float) -> None:
        """Judge what is still open as having no reply, and end the work in the background."""
        for state in IN_FLIGHT - {State.JUDGING}:
            for mutation in self.mutations[state]:
                mutation.caller_left()
        if awaited := [task for task, is_awaited in self.tasks.items() if is_awaited]:
            await asyncio.wait(awaited, timeout=seconds)
        while self.tasks:
            for task in self.tasks:
                task.cancel()
            await asyncio.wait(self.tasks)
        await self.recorder.close()
