"""Passes work between the host's event loops and the engine's, a whole round at a time.

If each call woke the other thread at once, both threads would run together, and would trade the GIL at every system
call. So a loop first finishes its round, and then wakes the other loop once for all that it has for it.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from contextvars import Context, copy_context
from weakref import WeakSet

Loop = asyncio.AbstractEventLoop


class Inbox:
    """Jobs for the engine's loop, from any thread. They run in order, each in a copy of its sender's context."""

    def __init__(self, loop: Loop) -> None:
        self._loop = loop
        self._jobs: deque[tuple[Context, Callable[[], object]]] = deque()
        self._about_to_wake: WeakSet[Loop] = WeakSet()

    def put(self, job: Callable[[], object], sender: Loop | None = None) -> None:
        """Give `sender` only if its thread goes back to that loop, and does not block until the job is done."""
        self._jobs.append((copy_context(), job))
        if sender is None:
            self._wake()
        elif sender not in self._about_to_wake:
            sender.call_soon(self._end_round, sender)
            self._about_to_wake.add(sender)

    def _end_round(self, sender: Loop) -> None:
        self._about_to_wake.discard(sender)
        self._wake()

    def _wake(self) -> None:
        with suppress(RuntimeError):  # the loop has closed, after it ran every job
            self._loop.call_soon_threadsafe(self._run)

    def _run(self) -> None:
        try:
            while self._jobs:
                context, job = self._jobs.popleft()
                context.run(job)
        finally:
            if self._jobs:  # one of them raised
                self._wake()


class Outbox:
    """Futures of the host's loops that are to be resolved. Only the engine's thread uses it."""

    def __init__(self, loop: Loop) -> None:
        self._loop = loop
        self._futures: dict[Loop, list[asyncio.Future[None]]] = {}

    def put(self, future: "asyncio.Future[None]") -> None:
        if not self._futures and not self._loop.is_closed():
            self._loop.call_soon(self._end_round)
        self._futures.setdefault(future.get_loop(), []).append(future)

    def _end_round(self) -> None:
        by_loop, self._futures = self._futures, {}
        for loop, futures in by_loop.items():
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(_resolve, futures)


def _resolve(futures: "list[asyncio.Future[None]]") -> None:
    for future in futures:
        if not future.cancelled():
            future.set_result(None)
