"""The engine's only source of time. A test gives it one that skips the waiting."""

import asyncio
import time


class Clock:
    def now(self) -> float:
        """Unix seconds, for records."""
        return time.time()

    def monotonic(self) -> float:
        """Seconds on a clock that never goes back, for deadlines."""
        return time.monotonic()

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
