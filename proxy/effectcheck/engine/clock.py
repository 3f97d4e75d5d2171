"""The engine's only source of time. A test gives it one that skips the waiting."""

import asyncio
import time


class Clock:
    now = staticmethod(time.time)
    """Unix seconds, for records."""
    monotonic = staticmethod(time.monotonic)
    """Seconds on a clock that never goes back, for deadlines."""

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
