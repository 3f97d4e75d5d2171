"""Turns across proxies, as numbered locks: shared on each prefix of a subject, and exclusive on the whole."""

import asyncio
import hashlib
import random
import time
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Protocol

from effectcheck.core.observer import Subject

_POLL_SECONDS = 0.002
Wanted = Mapping[int, bool]
"""Locks by number, each with whether it is exclusive. A number has 62 bits."""


class Locks(Protocol):
    """Locks that end with the process. Its own holders never keep each other out."""

    async def acquire(self, holder: str, wanted: Wanted) -> bool:
        """All of them at once, or none."""

    def release(self, holder: str) -> None: ...

    async def held_elsewhere(self, numbers: Sequence[int]) -> bool: ...


async def take(locks: Locks, call: str, subjects: Sequence[Subject], seconds: float) -> bool:
    wanted: dict[int, bool] = {}
    waiting_marks = []
    for subject in subjects:
        *prefixes, whole = _numbers(subject)
        wanted = dict.fromkeys(prefixes, False) | wanted | {whole: True}
        waiting_marks.append(whole + 1)
    # A waiting call holds these marks, and a new call then waits too. Otherwise a busy proxy would take every turn.
    if (seconds <= 0 or not await locks.held_elsewhere(waiting_marks)) and await locks.acquire(call, wanted):
        return True
    deadline = time.monotonic() + seconds
    waiter = f"{call} waits"
    try:
        await locks.acquire(waiter, dict.fromkeys(waiting_marks, False))
        pause = 4 * _POLL_SECONDS
        while (left := deadline - time.monotonic()) > 0:
            await asyncio.sleep(min(pause, left))
            if await locks.acquire(call, wanted):
                return True
            pause = _POLL_SECONDS * random.uniform(0.5, 1.5)
        return False
    finally:
        locks.release(waiter)


@lru_cache(maxsize=1024)
def _numbers(subject: Subject) -> tuple[int, ...]:
    """An even number for each prefix, from the empty one to the whole. Every version must compute the same."""
    digest = hashlib.blake2b(digest_size=8)
    numbers = [int.from_bytes(digest.digest()) >> 3 << 1]
    for part in subject:
        digest.update(part.encode("utf-8", "surrogatepass") + b"\xff")
        numbers.append(int.from_bytes(digest.digest()) >> 3 << 1)
    return tuple(numbers)
