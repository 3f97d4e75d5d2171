"""Writes to one subject take turns, first come first served.

A call takes all its subjects in one step, so no two calls can each hold what the other waits for. It waits
for one rival at a time, the latest first, so a long line costs each call no more than a short one.

The time limit is on the call that has the turn, not on the wait, so a line that moves keeps its order however long it
is. A call that is stuck is passed by the next, and the rest stay in line. If that next call gets stuck too, the tool
is taken to be stuck for all, and the whole line goes ahead.
"""

import asyncio
import itertools
import math
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import lru_cache
from typing import Literal

from effectcheck.core.observer import Subject

_STUCK_IN_A_ROW = 2


class Turn:
    def __init__(self, subjects: tuple[Subject, ...] = ()) -> None:
        self.subjects = subjects
        self.state: Literal["waiting", "running", "lingering", "done"] = "waiting"
        self.overlapped = False
        self.follows_unfinished = False
        self.number = 0
        self.started = math.inf
        """When it began to run, on the loop's clock."""
        self.in_line = True
        """Whether later calls wait for it."""
        self.stuck_in_a_row = 0
        """How many calls ahead of it were passed as stuck, one after the other."""
        self.passed_as_stuck = False
        self.passed_other_proxy = False
        """Whether it, or the call just ahead of it, gave up waiting for another proxy."""
        self.lines: list[_Line] = []
        self._changed: asyncio.Event | None = None

    async def changed(self, until: float) -> None:
        """Wait until it starts or leaves the line. Raises `TimeoutError`."""
        self._changed = changed = self._changed or asyncio.Event()
        async with asyncio.timeout_at(None if until == math.inf else until):
            await changed.wait()

    def wake_waiters(self) -> None:
        if self._changed:
            self._changed.set()
            self._changed = None

    def leave_line(self) -> None:
        self.in_line = False
        for line in self.lines:
            line.busy.pop(self, None)
        self.wake_waiters()


class _Line:
    """The calls on one subject, or those on all that is below it."""

    def __init__(self, index: dict[Subject, "_Line"], subject: Subject) -> None:
        self.index = index
        self.subject = subject
        self.busy: OrderedDict[Turn, None] = OrderedDict()
        """Those that later calls wait for, in the order of their arrival."""
        self.running: set[Turn] = set()
        self.lingering: set[Turn] = set()
        self.undisturbed: set[Turn] = set()
        """Running or lingering, and yet to be marked as overlapped."""


class Turns:
    def __init__(self) -> None:
        self._on: dict[Subject, _Line] = {}
        self._below: dict[Subject, _Line] = {}
        self._numbers = itertools.count()

    async def take(
        self, turn: Turn, seconds: float, limit: float = math.inf, then: Callable[[], Awaitable[None]] | None = None
    ) -> None:
        """Wait for earlier calls: `seconds` for any one that runs, and `limit` in all. Then mark who overlaps.

        `then` is a further wait, during which the call is first in line and does not yet count as running.
        """
        turn.number = next(self._numbers)
        latest = [next(reversed(line.busy)) for line in self._rivals(turn) if line.busy]
        self._join(turn)
        if latest and seconds > 0:
            with suppress(TimeoutError):
                async with asyncio.timeout(None if limit == math.inf else limit):
                    await self._wait(turn, max(latest, key=lambda rival: rival.number), seconds)
        if then:
            await then()
        if turn.state == "waiting":
            _go_ahead(turn, self._rivals(turn))

    def linger(self, turn: Turn) -> None:
        """Let others go ahead, but have both sides know that this call may still land."""
        if turn.state != "done":
            turn.state = "lingering"
            turn.leave_line()
            for line in turn.lines:
                line.running.discard(turn)
                line.lingering.add(turn)

    def leave(self, turn: Turn) -> None:
        turn.state = "done"
        turn.leave_line()
        for line in turn.lines:
            line.running.discard(turn)
            line.lingering.discard(turn)
            line.undisturbed.discard(turn)
            if not line.busy and not line.running and not line.lingering:
                del line.index[line.subject]
        turn.lines.clear()

    async def _wait(self, turn: Turn, ahead: Turn | None, seconds: float) -> None:
        arrived = asyncio.get_running_loop().time()
        while ahead:
            patience = 0 if ahead.stuck_in_a_row >= _STUCK_IN_A_ROW and arrived < ahead.started else seconds
            try:
                if ahead.in_line:
                    await ahead.changed(until=max(arrived, ahead.started) + patience)
            except TimeoutError:
                ahead.passed_as_stuck = True
                ahead.leave_line()
            if ahead.in_line:
                continue  # it has only started to run
            if ahead.passed_as_stuck:
                turn.stuck_in_a_row = max(turn.stuck_in_a_row, ahead.stuck_in_a_row + 1)
            turn.passed_other_proxy |= ahead.passed_other_proxy
            earliest = (next(iter(line.busy)) for line in self._rivals(turn) if line.busy)
            ahead = next((rival for rival in earliest if rival.number < turn.number), None)

    def _join(self, turn: Turn) -> None:
        for subject in turn.subjects:
            for index, parts in ((self._below, _prefixes(subject)), (self._on, (subject,))):
                for part in parts:
                    line = index.get(part) or index.setdefault(part, _Line(index, part))
                    if turn not in line.busy:
                        line.busy[turn] = None
                        turn.lines.append(line)

    def _rivals(self, turn: Turn) -> list[_Line]:
        """The lines on its subjects, above them and below them."""
        lines: list[_Line | None] = []
        for subject in turn.subjects:
            lines += self._below.get(subject), self._on.get(subject), *map(self._on.get, _prefixes(subject))
        return list(filter(None, lines))


def _go_ahead(turn: Turn, rivals: list[_Line]) -> None:
    for line in rivals:
        turn.overlapped |= bool(line.running)
        turn.follows_unfinished |= bool(line.lingering)
        while line.undisturbed:
            line.undisturbed.pop().overlapped = True
    turn.state, turn.started = "running", asyncio.get_running_loop().time()
    turn.wake_waiters()
    for line in turn.lines:
        line.running.add(turn)
        line.undisturbed.add(turn)


def _prefixes(subject: Subject) -> tuple[Subject, ...]:
    """All that includes it, but itself."""
    return _down_to(subject[:-1])


@lru_cache(maxsize=64)
def _down_to(parent: Subject) -> tuple[Subject, ...]:
    return tuple(parent[:length] for length in range(1, len(parent) + 1))
