"""Counts the open requests and streams, so that the listener can stop without failing a call."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")

_POLL_SECONDS = 0.05


class InFlight:
    def __init__(self) -> None:
        self.requests = 0
        """Those that are open, and those whose work goes on although the caller has left."""
        self.stopping = False
        self._streams: dict[Callable[[], object], Callable[[], object]] = {}
        self._tasks: set[asyncio.Task[Any]] = set()

    @contextmanager
    def endless_stream(self, end: Callable[[], object], busy: Callable[[], object] = bool) -> Iterator[None]:
        """Register a stream that never ends by itself. A stop waits for it while it is `busy`, and then calls `end`."""
        self._streams[end] = busy
        try:
            yield
        finally:
            del self._streams[end]

    async def run_shielded(self, work: Coroutine[Any, Any, T], caller_left: Callable[[], float]) -> T:
        """Await the work. If the caller leaves, it goes on for as many seconds as `caller_left` says."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._forget)
        try:
            return await asyncio.shield(task)
        except asyncio.CancelledError:
            timer = asyncio.get_running_loop().call_later(caller_left(), task.cancel)

            def ended(_: object) -> None:
                timer.cancel()
                self.requests -= 1

            self.requests += 1
            task.add_done_callback(ended)
            raise

    async def drain(self, seconds: float) -> None:
        """Wait for the open calls, and then end the streams."""
        self.stopping = True
        until = time.monotonic() + seconds
        await asyncio.sleep(_POLL_SECONDS)  # a connection that was just accepted has yet to show its request
        while time.monotonic() < until and self._busy():
            await asyncio.sleep(_POLL_SECONDS)
        for end in list(self._streams):
            end()

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks)

    def _busy(self) -> bool:
        return self.requests > len(self._streams) or any(busy() for busy in self._streams.values())

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            task.exception()  # it is raised to the caller, unless the caller has left
