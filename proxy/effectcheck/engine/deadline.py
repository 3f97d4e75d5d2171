"""A time limit that costs nothing when the work never has to wait, as a look at a small file does not."""

import asyncio
import time
import types
from collections.abc import Awaitable, Generator
from typing import Any, TypeVar

T = TypeVar("T")


async def within(deadline: float, work: Awaitable[T]) -> T:
    """Await the work under `asyncio.timeout`, whose timer is only set once the work first waits."""
    steps = work.__await__()
    try:
        awaited = next(steps)
    except StopIteration as end:
        result: T = end.value
        return result
    async with asyncio.timeout(deadline - time.monotonic()):
        return await _resume(steps, awaited)


@types.coroutine
def _resume(steps: Generator[Any, Any, T], awaited: Any) -> Generator[Any, Any, T]:
    """`yield from`, for steps that have already asked for something."""
    while True:
        try:
            yield awaited
            break
        except BaseException as error:  # a cancellation, or the failure of what it awaited
            thrown = error
        try:
            awaited = steps.throw(thrown)
        except StopIteration as end:
            result: T = end.value
            return result
    return (yield from steps)
