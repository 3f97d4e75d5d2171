"""Writes to one subject take turns, first come first served.

A call takes all its subjects in one step, so no two calls can each hold what the other waits for. It waits
for one rival at a time, the latest first, so a long line costs each call no more than a short one.
"""

import asyncio
import itertools
from collections import OrderedDict
from contextlib import suppress
from functools import lru_cache
from typing import Literal

from effectcheck.core.observer import Subject


class Turn:
    def __init__(self, subjects: tuple[Subject, ...] = ()) -> None:
        self.subjects = subjects
        self.state: Literal["waiting", "running", "lingering", "done"] = "waiting"
        self.overlapped = False
        self.follows_unfinished = False
        self.number = 0
        self.released: asyncio.Event | None = None
        """Made by the first call that waits for this one."""
        self.lines: list[_Line] = []


class _Line:
    """The calls on one subject, or those on all that is below it."""

    def __init__(self, index: dict[Subject, "_Line"], subject: Subject) -> None:
        self.index = index
        self.subject = subject
        self.busy: OrderedDict[Turn, None] = OrderedDict()
        """Waiting or running, in the order of their arrival."""
        self.running: set[Turn] = set()
        self.lingering: set[Turn] = set()
        self.undisturbed: set[Turn] = set()
        """Running or lingering, and yet to be marked as overlapped."""


class Turns:
    def __init__(self) -> None:
        self._on: dict[Subject, _Line] = {}
        self._below: dict[Subject, _Line] = {}
        self._numbers = itertools.count()

    async def take(self, turn: Turn, seconds: float) -> None:
        """Wait for earlier calls, for `seconds` at most. Then go ahead, and mark who overlaps."""
        turn.number = next(self._numbers)
        rivals = self._rivals(turn)
        latest = [next(reversed(line.busy)) for line in rivals if line.busy]
        self._join(turn)
        if latest and seconds > 0:
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await self._wait(turn, max(latest, key=lambda rival: rival.number))
            rivals = self._rivals(turn)
        if turn.state == "waiting":
            _go_ahead(turn, rivals)

    def linger(self, turn: Turn) -> None:
        """Let others go ahead, but have both sides know that this call may still land."""
        if turn.state != "done":
            turn.state = "lingering"
            if turn.released:
                turn.released.set()
            for line in turn.lines:
                line.busy.pop(turn, None)
                line.running.discard(turn)
                line.lingering.add(turn)

    def leave(self, turn: Turn) -> None:
        turn.state = "done"
        if turn.released:
            turn.released.set()
        for line in turn.lines:
            line.busy.pop(turn, None)
            line.running.discard(turn)
            line.lingering.discard(turn)
            line.undisturbed.discard(turn)
            if not line.busy and not line.lingering:
                del line.index[line.subject]
        turn.lines.clear()

    async def _wait(self, turn: Turn, ahead: Turn | None) -> None:
        while ahead:
            ahead.released = ahead.released or asyncio.Event()
            await ahead.released.wait()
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
    turn.state = "running"
    for line in turn.lines:
        line.running.add(turn)
        line.undisturbed.add(turn)


def _prefixes(subject: Subject) -> tuple[Subject, ...]:
    """All that includes it, but itself."""
    return _down_to(subject[:-1])


@lru_cache(maxsize=64)
def _down_to(parent: Subject) -> tuple[Subject, ...]:
    return tuple(parent[:length] for length in range(1, len(parent) + 1))
