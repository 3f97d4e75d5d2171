"""Long lines, many pending calls, and the estimate of an expression's work."""

import asyncio
import gc
import sys

import pytest

from effectcheck import Undecidable
from effectcheck.config.cel.expression import Language
from effectcheck.core.call import Reply
from effectcheck.engine import call_verdict, mutation
from effectcheck.engine.turns import Turn, Turns
from tests.engine.test_mutation import ADD, said


@pytest.mark.parametrize("wait", [600, 0], ids=["in-turn", "overlapping"])
async def test_a_long_line_costs_each_call_no_more_than_a_short_one(wait):
    async def steps_for_each(calls):
        turns, steps = Turns(), 0

        def count(frame, *_):
            nonlocal steps
            steps += 1
            return count if frame.f_code.co_filename.endswith("turns.py") else None

        async def call():
            ticket = Turn((("folder", "file"),))
            await turns.take(ticket, wait)
            await asyncio.sleep(0)
            turns.leave(ticket)

        tracer = sys.gettrace()
        sys.settrace(count)
        try:
            await asyncio.gather(*(call() for _ in range(calls)))
        finally:
            sys.settrace(tracer)
        return steps / calls

    assert await steps_for_each(1000) < 1.5 * await steps_for_each(100)


@pytest.mark.parametrize("limit", [8, pytest.param(call_verdict.MAX_FOLLOW_UPS, marks=pytest.mark.slow)])
async def test_past_the_pending_calls_one_is_not_followed_up_and_still_misleads_nobody(rig, monkeypatch, limit):
    monkeypatch.setattr(call_verdict, "MAX_FOLLOW_UPS", limit)
    rig.start(ADD, follow_up=600)
    rig.world.update({str(number): 0 for number in range(limit + 1)})

    async def pending(number):
        return await rig.call(key=str(number), value=1, reply=Reply.ACCEPTED)

    followed = await asyncio.gather(*map(pending, range(limit)))
    last = await pending(limit)
    assert {said(verdict) for verdict in (*followed, last)} == {"UNKNOWN pending"}
    assert ["Too many calls are pending" in verdict.summary for verdict in (followed[-1], last)] == [False, True]
    await asyncio.sleep(0)
    gc.collect()
    assert sum(type(it) is mutation.Mutation and it._clock is rig.clock for it in gc.get_objects()) == limit

    key = str(limit)
    assert said(await rig.call(key=key, value=1, writes={key: 1})) == "UNKNOWN overlapped"  # whose 1 is that?
    rig.world["other"] = 0
    assert said(await rig.call(key="other", value=1, writes={"other": 1})) == "VERIFIED observed"


LARGE = {"text": "x" * 10**6, "words": ["x"] * 1000, "lines": "x\n" * 1000, "few": ["x"] * 20}
LARGE["map"] = dict.fromkeys(map(str, range(300_000)), 1) | {"x": 1}


@pytest.mark.parametrize(
    "text",
    [
        "args.words.all(w, args.text.contains(w))",
        "args.words.map(w, args['text'] + w) != []",
        "args.lines.split('\\n').all(line, args.text.contains(line))",
        "args.words.filter(w, w != '').all(w, args.text.contains(w))",
        "args.few.all(a, args.few.all(b, args.text.contains(a + b)))",
        "cel.bind(text, args.text, args.words.all(w, text.contains(w)))",
    ],
)
def test_a_loop_that_goes_through_a_large_value_at_each_step_is_not_run(text):
    with pytest.raises(Undecidable, match="too much data"):
        Language().compile(text).holds({"args": LARGE})


@pytest.mark.parametrize(
    "text",
    [
        "args.few.all(w, args.text.contains(w))",
        "['x', args.text].all(w, args.text.startsWith(w))",
        "args.words.all(w, w in args.words) && args.text.contains('x')",
        "args.words.all(w, args.map[w] == 1 && w in args.map)",
        "args.words.all(w, size(args.words) > 0 && has(args.text))",
    ],
)
def test_a_loop_that_is_short_or_only_looks_things_up_is_run(text):
    assert Language().compile(text).holds({"args": LARGE})
