"""However a call ends, it gives back its turn and its place among the calls in flight."""

import asyncio
import tracemalloc

import pytest

from effectcheck.core.call import Receipt, Reply
from effectcheck.engine import call_verdict, verifier
from tests.engine.conftest import finish
from tests.engine.test_mutation import ADD, OK, rule, said

ACCEPTED = Receipt(reply=Reply.ACCEPTED)


async def leave_after(rounds, work):
    """The caller hangs up after so many rounds of the event loop. Whether that cut the work short."""
    task = asyncio.create_task(work)
    for _ in range(rounds):
        await asyncio.sleep(0)
    task.cancel()
    await asyncio.wait([task])
    return task.cancelled()


async def background(rig):
    """Wait for all that the proxy does for callers who have left."""
    async with asyncio.timeout(60):
        while rig.verifier._services.tasks:
            await asyncio.wait(rig.verifier._services.tasks)


async def slowly(value=0):
    await asyncio.sleep(0)
    return value


@pytest.mark.parametrize("receipt", [OK, ACCEPTED])
@pytest.mark.parametrize("rounds", [1, 2, 3])
async def test_a_caller_may_leave_at_any_moment_of_the_judging(rig, monkeypatch, receipt, rounds):
    monkeypatch.setattr(verifier, "MAX_MUTATIONS", 1)
    rig.start(rule(), follow_up=0.01, turn_wait=0)
    rig.world["k"] = slowly
    mutation = await rig.begin(key="k", value=1)

    assert await leave_after(rounds, finish(mutation, receipt))
    mutation.caller_left()
    await background(rig)

    (entry,) = await rig.verifier.ledger.revisions(mutation._record.id)
    assert entry.reply_lost and entry.verdict.revision == 0
    assert said(entry.verdict) == ("FAILED mismatch" if receipt is OK else "UNKNOWN pending")
    assert said(await rig.call(key="k", value=2)) == "FAILED mismatch"


async def test_a_caller_may_leave_while_a_late_reply_is_judged(rig):
    rig.start(rule(), follow_up=30)
    rig.world["k"] = slowly
    mutation = await rig.begin(key="k", value=1)
    first = await finish(mutation, Receipt(reply=Reply.NONE))

    assert await leave_after(1, finish(mutation, OK))
    await background(rig)

    assert said(await rig.call(key="k", value=2)) == "FAILED mismatch"
    assert await rig.revisions(first, 2) == ["UNKNOWN no_reply", "FAILED mismatch"]


async def test_a_repeat_whose_caller_leaves_as_it_is_held_back_does_not_disarm_the_guard(rig):
    rig.start(ADD)
    rig.world["k"] = 0
    await rig.call(key="k", value=5, writes={"k": 5}, reply=Reply.NONE)

    assert await leave_after(1, rig.begin(key="k", value=5))
    await background(rig)

    assert (await rig.begin(key="k", value=5)).duplicate


async def test_a_fault_of_our_own_in_a_later_look_does_not_cloud_the_subject_for_good(rig, monkeypatch):
    rig.start(rule(), follow_up=0.01)
    await rig.call(key="k", value=1, reply=Reply.ACCEPTED)

    with monkeypatch.context() as patch:
        patch.setattr(call_verdict, "judge", lambda facts: 1 / 0)
        await background(rig)
    await asyncio.sleep(0.02)

    assert said(await rig.call(key="k", value=2)) == "FAILED mismatch"


async def test_a_subject_of_very_many_parts_costs_little_memory_and_still_takes_turns(rig):
    rig.start(rule(), turn_wait=0)
    key = "a/" * 3000
    await rig.call(key="k", value=1)
    tracemalloc.start()
    try:
        first = await rig.begin(key=key, value=1)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()

    assert peak < 4 * 2**20
    assert said(await rig.call(key=key, value=2)) == "UNKNOWN overlapped"
    await first.called_off()
