"""`turn_wait` limits the call that has the turn. A line that moves keeps its order, however long it takes."""

import asyncio
import selectors

from effectcheck.engine.turns import Turn, Turns
from tests.engine.test_mutation import rule

STUCK = 1000
FILE, OTHER, FOLDER = ("work", "a"), ("work", "b"), ("work",)


class SkippingLoop(asyncio.SelectorEventLoop):
    """Its clock jumps to the next timer."""

    def __init__(self):
        selector, self.now = selectors.SelectSelector(), 0
        selector.select = self._skip
        super().__init__(selector)

    def time(self):
        return self.now

    def _skip(self, seconds):
        self.now += seconds
        return []


def starts(*calls, limit=float("inf")):
    """When each call runs, if `turn_wait` is 10. A call is its subject, its duration and perhaps its arrival."""
    turns = Turns()

    async def call(subject, seconds, arrival=0):
        await asyncio.sleep(arrival)
        await turns.take(turn := Turn((subject,)), 10, limit)
        await asyncio.sleep(seconds)
        turns.leave(turn)
        return turn.started

    async def play():
        return await asyncio.gather(*(call(*words) for words in calls))

    with asyncio.Runner(loop_factory=SkippingLoop) as runner:
        return runner.run(play())


def test_a_line_that_moves_keeps_its_order_also_for_a_call_that_waits_on_it_through_another():
    assert starts(*[(FILE, 8)] * 3, (FOLDER, 8), (OTHER, 8)) == [0, 8, 16, 24, 32]


def test_a_stuck_call_is_passed_after_turn_wait_and_the_rest_stay_in_line():
    assert starts((FILE, STUCK), *[(FILE, 8)] * 3, (FILE, 1, 50)) == [0, 10, 18, 26, 50]


def test_calls_that_are_stuck_side_by_side_cost_one_wait():
    assert starts((FILE, STUCK), (OTHER, STUCK), (FOLDER, 1)) == [0, 0, 10]


def test_after_two_stuck_calls_the_whole_line_goes_ahead_and_later_calls_form_a_new_one():
    assert starts(*[(FILE, STUCK)] * 3, (FILE, 5), (FILE, 5, 21), (FILE, 5, 22)) == [0, 10, 20, 20, 25, 30]


def test_a_call_leaves_a_moving_line_at_its_limit():
    assert starts(*[(FILE, 8)] * 3, limit=12) == [0, 8, 12]


async def test_the_callers_deadline_is_the_limit_and_passes_nobody_else(rig):
    rig.start(rule(), turn_wait=3600)
    first = await rig.begin(key="k", value=1)
    hurried = await rig.begin(key="k", value=2, call={"deadline": rig.clock.monotonic() + 0.5})
    await hurried.called_off()
    patient = asyncio.create_task(rig.begin(key="k", value=3))

    await asyncio.sleep(0.05)
    assert not patient.done()
    await first.called_off()
    await patient


async def test_a_call_waits_on_while_another_proxys_turns_move_and_its_followers_do_not_wait_again(rig, monkeypatch):
    other = rig.start(rule())
    await rig.begin(key="k", value=1, verifier=other)
    verifier, moved = rig.start(rule(), turn_wait=0.01), [True, True, False, False]

    async def turns_moved(*_):
        return moved.pop(0)

    monkeypatch.setattr(verifier.ledger, "turns_moved", turns_moved)

    await asyncio.gather(*(rig.begin(key="k", value=value) for value in (2, 3)))

    assert moved == [False]
