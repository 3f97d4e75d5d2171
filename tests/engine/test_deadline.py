import asyncio
import time

import pytest

from effectcheck.engine.deadline import within

PAST, FAR = time.monotonic() - 1, time.monotonic() + 3600


async def test_work_that_never_waits_is_not_cut_short():
    async def at_once():
        return 7

    assert await within(PAST, at_once()) == 7


async def test_work_that_waits_gives_its_result_or_its_error():
    async def twice(future):
        await asyncio.sleep(0)
        return await future

    loop = asyncio.get_running_loop()
    good, bad = loop.create_future(), loop.create_future()
    loop.call_later(0.001, good.set_result, 7)
    loop.call_later(0.002, bad.set_exception, KeyError())
    assert await within(FAR, twice(good)) == 7
    with pytest.raises(KeyError):
        await within(FAR, bad)


@pytest.mark.parametrize("steps_first", [0, 1, 2])
async def test_work_is_cancelled_at_the_deadline_and_may_tidy_up(steps_first):
    tidied = []

    async def stuck():
        try:
            for _ in range(steps_first):
                await asyncio.sleep(0)
            await asyncio.Event().wait()
        finally:
            await asyncio.sleep(0)
            tidied.append(True)

    with pytest.raises(TimeoutError):
        await within(time.monotonic() + 0.01, stuck())
    assert tidied
    assert asyncio.current_task().cancelling() == 0


async def test_a_timeout_of_the_work_itself_stays_its_own():
    async def impatient():
        try:
            async with asyncio.timeout(0):
                await asyncio.Event().wait()
        except TimeoutError:
            return "gave up"

    assert await within(FAR, impatient()) == "gave up"


async def test_a_cancellation_from_outside_is_not_a_timeout():
    task = asyncio.create_task(within(FAR, asyncio.Event().wait()))
    await asyncio.sleep(0)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
