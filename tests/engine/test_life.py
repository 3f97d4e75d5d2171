"""Every row of the table of a call's life, played on the real driver and checked by what it leaves behind."""

import asyncio

import pytest
from msgspec.structs import replace

from effectcheck.core import life
from effectcheck.core.call import NO_REPLY, Call, Receipt, Reply
from effectcheck.core.life import Event, State
from effectcheck.engine import call_verdict
from tests.engine.test_mutation import ADD, OK, rule, said

WAIT_SECONDS, FOLLOW_UP_SECONDS = 5000, 1000

NO_REPLY_YET = "UNKNOWN no_reply"
LANDED = "VERIFIED landed_despite_error"
OBSERVED = "VERIFIED observed"

# What happens, the state that it ends in, and the verdicts in the ledger. A star marks a reply that the caller missed.
STORIES = [
    ("", State.HELD, []),
    ("call_off", State.WITHDRAWN, []),
    ("leave", State.WITHDRAWN, []),
    ("forward", State.SENT, []),
    ("forward write reply", State.DONE, [OBSERVED]),
    ("forward reply", State.DONE, ["FAILED mismatch"]),
    ("forward write lose", State.DONE, [LANDED + "*"]),
    ("forward write leave", State.DONE, [LANDED + "*"]),
    ("forward write unsend", State.DONE, [NO_REPLY_YET]),
    ("forward call_off reply", State.WITHDRAWN, []),
    ("forward write lose start_over", State.DONE, [LANDED]),
    ("forward set_aside", State.SET_ASIDE, []),
    ("forward set_aside_later most_of_wait", State.SENT, []),
    ("forward set_aside_later most_of_wait most_of_wait", State.SET_ASIDE, []),
    ("forward set_aside write reply", State.DONE, [OBSERVED]),
    ("forward set_aside other_call reply", State.DONE, ["UNKNOWN overlapped"]),
    ("forward set_aside start_over forward reply", State.DONE, ["FAILED mismatch"]),
    ("forward set_aside call_off", State.WITHDRAWN, []),
    ("forward set_aside leave", State.WITHDRAWN, []),
    ("forward ask", State.WITHDRAWN, []),
    ("forward write ask", State.PAUSED, []),
    ("forward write ask forward ask forward reply", State.DONE, [OBSERVED]),
    ("forward write ask forward write reply", State.DONE, ["FAILED mismatch"]),
    ("forward write ask most_of_wait", State.DONE, [LANDED + "*"]),
    ("forward pause write forward reply", State.DONE, ["UNKNOWN overlapped"]),
    ("forward write ask write forward reply", State.DONE, ["UNKNOWN overlapped"]),
    ("forward pause answer write lose start_over forward pause answer", State.DONE, [LANDED]),
    ("forward pause", State.PAUSED, []),
    ("forward pause write reply", State.DONE, [OBSERVED]),
    ("forward write ask forward reply", State.DONE, [OBSERVED]),
    ("forward write ask forward unsend", State.DONE, [LANDED + "*"]),
    ("forward write ask forward call_off", State.DONE, [LANDED + "*"]),
    ("forward write pause lose", State.DONE, [LANDED + "*"]),
    ("forward write pause leave", State.DONE, [LANDED + "*"]),
    ("forward write pause most_of_wait most_of_wait", State.DONE, [LANDED + "*"]),
    ("forward pause most_of_wait pause most_of_wait", State.PAUSED, []),
    ("forward lose", State.PENDING, [NO_REPLY_YET + "*"]),
    ("forward lose write expire", State.DONE, [NO_REPLY_YET + "*", LANDED + "*"]),
    ("forward lose expire", State.DONE, [NO_REPLY_YET + "*"]),
    ("forward leave write reply", State.DONE, [NO_REPLY_YET + "*", OBSERVED + "*"]),
    ("forward leave unsend", State.DONE, [NO_REPLY_YET + "*"] * 2),
    ("forward accept leave", State.PENDING, ["UNKNOWN pending*"]),
    ("forward lose forward write reply", State.DONE, [NO_REPLY_YET + "*", OBSERVED]),
    ("forward accept break_looks", State.LINGERING, ["UNKNOWN pending"]),
    ("crowd forward accept", State.LINGERING, ["UNKNOWN pending"]),
    ("crowd forward accept write expire", State.DONE, ["UNKNOWN pending"]),
    ("crowd forward accept leave", State.LINGERING, ["UNKNOWN pending*"]),
    ("crowd forward accept write reply", State.DONE, ["UNKNOWN pending", OBSERVED]),
    ("crowd forward leave unsend", State.DONE, [NO_REPLY_YET + "*"] * 2),
    ("crowd forward lose forward write reply", State.DONE, [NO_REPLY_YET + "*", OBSERVED]),
    ("forward write reply leave", State.DONE, [OBSERVED + "*"]),
    ("forward reply write reply", State.DONE, ["FAILED mismatch"]),
    ("forward lose expire write reply", State.DONE, [NO_REPLY_YET + "*", "UNKNOWN overlapped*"]),
    ("forward leave expire unsend", State.DONE, [NO_REPLY_YET + "*"] * 2),
    ("forward lose expire forward write reply", State.DONE, [NO_REPLY_YET + "*", OBSERVED]),
    ("forward pause other_call forward reply", State.DONE, ["UNKNOWN overlapped"]),
    ("forward lose expire other_call forward reply", State.DONE, [NO_REPLY_YET + "*", "UNKNOWN overlapped"]),
]


class Story:
    def __init__(self, rig, monkeypatch, key):
        self.rig, self.monkeypatch, self.key = rig, monkeypatch, key

    async def play(self, steps):
        self.rig.world[self.key] = 0
        self.mutation = await self._begin()
        for step in steps.split():
            await getattr(self, step)()
            await self._at_rest()
        entries = await self.rig.verifier.ledger.revisions(self.mutation._record.id)
        return self.mutation.state, [said(entry.verdict) + "*" * entry.reply_lost for entry in entries]

    async def _begin(self):
        call = Call(wire="mcp", tool="put", args={"key": self.key, "value": 1}, mutates=True)
        return await self.rig.verifier.begin(self.rig.verifier.plan(call))

    async def _at_rest(self):
        for _ in range(5):
            await asyncio.sleep(0)
        async with self.mutation._one_event_at_a_time:
            pass

    async def _until_not(self, *states):
        async with asyncio.timeout(60):
            while self.mutation.state in states:
                await asyncio.sleep(0.005)

    async def forward(self):
        await self.mutation.forwarded()

    async def write(self):
        self.rig.world[self.key] += 1

    async def reply(self):
        await self.mutation.ended(OK)

    async def accept(self):
        await self.mutation.ended(Receipt(reply=Reply.ACCEPTED))

    async def lose(self):
        await self.mutation.ended(NO_REPLY)

    async def unsend(self):
        await self.mutation.ended(Receipt(reply=Reply.UNSENT))

    async def call_off(self):
        await self.mutation.called_off()

    async def leave(self):
        self.mutation.caller_left()

    async def pause(self):
        await self.mutation.interim(WAIT_SECONDS)

    async def set_aside_later(self):
        await self.mutation.set_aside(WAIT_SECONDS)

    async def set_aside(self):
        await self.mutation.set_aside()

    async def ask(self):
        await self.mutation.asked()

    async def most_of_wait(self):
        await self.rig.clock.skip(0.6 * WAIT_SECONDS)

    async def expire(self):
        await self.rig.clock.skip(FOLLOW_UP_SECONDS)
        await self._until_not(State.PENDING, State.LINGERING, State.JUDGING)

    async def start_over(self):
        self.mutation = await self._begin()

    async def answer(self):
        await self.mutation.forwarded(replace(self.mutation.call, more_input="yes"))

    async def other_call(self):
        await self.rig.call("put", key=self.key, value=1, to="someone else", writes={self.key: 1})

    async def crowd(self):
        self.monkeypatch.setattr(call_verdict, "MAX_FOLLOW_UPS", 0)

    async def break_looks(self):
        self.monkeypatch.setattr(call_verdict, "judge", lambda facts: 1 / 0)
        await self._until_not(State.PENDING)


@pytest.mark.parametrize(("steps", "state", "verdicts"), STORIES, ids=[story[0] for story in STORIES])
async def test_a_story_ends_as_the_table_says(rig, monkeypatch, steps, state, verdicts):
    verifier = rig.start(ADD, follow_up=FOLLOW_UP_SECONDS)
    assert await Story(rig, monkeypatch, "k").play(steps) == (state, verdicts)
    assert verifier._services.in_flight == (state in life.IN_FLIGHT)
    assert len(await verifier.ledger.in_flight()) == (state in life.IN_FLIGHT)
    assert bool(verifier._services.turns._on) == (state not in (State.SET_ASIDE, State.DONE, State.WITHDRAWN))


async def test_the_stories_go_through_every_row(rig, monkeypatch):
    taken = set()

    class Rows(dict):
        def __getitem__(self, event):
            taken.add((self.state, event))
            return super().__getitem__(event)

    every = {(state, event) for state, rows in life.TABLE.items() for event in rows}
    for state in State:
        monkeypatch.setitem(life.TABLE, state, Rows(life.TABLE[state]))
        life.TABLE[state].state = state
    for number, (steps, _, _) in enumerate(STORIES):
        verifier = rig.start(ADD, follow_up=FOLLOW_UP_SECONDS)
        with monkeypatch.context() as patch:
            await Story(rig, patch, f"k{number}").play(steps)
        await verifier.close()
    assert every - taken == set()


async def test_a_call_whose_pause_has_just_ended_is_judged_before_the_verifier_closes(rig):
    verifier = rig.start(rule(more="settle: 200ms"))
    mutation = await rig.begin(key="k", value=1)
    await mutation.interim(0, OK)
    while mutation.state is State.PAUSED:
        await asyncio.sleep(0)
    await verifier.close(60)
    assert said(mutation.verdict) == "FAILED mismatch"


def test_every_state_that_is_not_the_end_has_a_way_out():
    for state in set(State) - {State.DONE, State.WITHDRAWN}:
        ways = {event for event, (_, after) in life.TABLE[state].items() if after is not state}
        assert ways & {Event.CALLER_LEFT, Event.TIME_UP, Event.DECIDED}, state
