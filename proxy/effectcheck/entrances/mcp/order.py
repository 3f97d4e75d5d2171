"""Reads and writes that come on one stream must not overtake each other.

A write is held for its turn and its look before, and a read waits for all that is held before it. A write waits
for those reads before it takes its turn, and never for another write, so none holds what an earlier one needs.
"""

import asyncio
from collections import OrderedDict
from typing import Any

from effectcheck.entrances.mcp.requests import Request

_MAX_QUESTIONS = 64


class RequestOrder(OrderedDict[Request, asyncio.Event | None]):
    """The requests that are held, in the order of their arrival. A read that waits has an event."""

    _questions: tuple[Any, ...] = ()
    """The ids of what the server has asked the client. Until all are answered, nothing joins."""

    _waiting = 0
    """How many reads wait. With none, a write need not go through all that is held."""

    def join(self, request: Request) -> None:
        if not self._questions:
            self[request] = None

    async def reach_front(self, read: Request) -> None:
        if read in self and next(iter(self)) is not read:
            self[read] = reached = asyncio.Event()
            self._waiting += 1
            try:
                await reached.wait()
            finally:
                self._waiting -= 1

    async def follow_reads(self, write: Request) -> None:
        while self._waiting and write in self and (reached := self._last_read_before(write)):
            await reached.wait()

    def leave(self, request: Request) -> None:
        for reached in (self.pop(request, None), next(iter(self.values()), None)):
            if reached:
                reached.set()

    def make_way(self, question: Any) -> None:
        """The client may need a read to answer, while a write waits for the turn of the call that asks."""
        self._questions = (*self._questions, question)[-_MAX_QUESTIONS:]
        for request in list(self):
            self.leave(request)

    def answered(self, question: Any) -> None:
        self._questions = tuple(other for other in self._questions if other != question)

    def _last_read_before(self, write: Request) -> asyncio.Event | None:
        last = None
        for request, reached in self.items():
            if request is write:
                break
            if reached and not reached.is_set():
                last = reached
        return last
