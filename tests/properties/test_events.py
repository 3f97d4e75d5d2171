"""Any order of events, through the real turns and the real verifier."""

import asyncio
import itertools
import random

from hypothesis import given
from hypothesis import strategies as st

from effectcheck import Absent, Unavailable
from effectcheck.core.call import Receipt, Reply
from effectcheck.engine.turns import Turn, Turns
from tests.engine.conftest import finish
from tests.engine.test_mutation import rule
from tests.properties.seeded import EXAMPLES, seeded

SUBJECTS = st.sets(st.sampled_from([("a",), ("a", "x"), ("a", "x", "1"), ("a", "y"), ("b",)]), min_size=1, max_size=2)
EVENTS = st.tuples(st.sampled_from(["wait", "barge"]), SUBJECTS) | st.tuples(
    st.sampled_from(["leave", "linger"]), st.integers(0, 9)
)


def are_rivals(one, other):
    return any(a[: len(b)] == b or b[: len(a)] == a for a in one.subjects for b in other.subjects)


@seeded
@given(st.lists(EVENTS, min_size=5, max_size=30))
def test_a_call_waits_exactly_while_an_earlier_rival_is_busy_and_every_overlap_is_known(events):
    async def play():
        turns, tasks, barged, overlapped, follows = Turns(), {}, set(), set(), set()

        async def take(ticket, seconds):
            await turns.take(ticket, seconds)
            for other in tasks:
                if other is not ticket and other.state in ("running", "lingering") and are_rivals(ticket, other):
                    overlapped.add(other)
                    (overlapped if other.state == "running" else follows).add(ticket)

        for event, what in events:
            if event in ("wait", "barge"):
                ticket = Turn(tuple(sorted(what)))
                barged.update([ticket] if event == "barge" else [])
                tasks[ticket] = asyncio.create_task(take(ticket, 600 if event == "wait" else 0))
            elif live := [ticket for ticket in tasks if ticket.state != "done"]:
                ticket = live[what % len(live)]
                if event == "leave":
                    tasks[ticket].cancel()
                    turns.leave(ticket)
                elif ticket.state == "running":
                    turns.linger(ticket)
            for _ in range(4):
                await asyncio.sleep(0)
            busy = [ticket for ticket in tasks if ticket.state in ("waiting", "running")]
            for index, ticket in enumerate(busy):
                must_wait = ticket not in barged and any(are_rivals(ticket, other) for other in busy[:index])
                assert (ticket.state == "waiting") == must_wait
            assert {ticket for ticket in tasks if ticket.overlapped} == overlapped
            assert {ticket for ticket in tasks if ticket.follows_unfinished} == follows
        for ticket in tasks:
            turns.leave(ticket)
        assert not turns._on and not turns._below

    asyncio.run(play())


async def test_no_order_of_events_gives_verified_without_a_fresh_look_that_matches(rig):
    verifier, chance = rig.start(rule(), turn_wait=0, follow_up=0), random.Random(1)
    held, seen, open_calls, verified = {}, [], [], 0

    def source(key):
        async def look():
            seen.append((key, value := held.get(key, Absent())))
            return value

        return look

    rig.world.update({key: source(key) for key in "ab"})
    numbers = itertools.count()
    for _ in range(12 * EXAMPLES):
        event, key = chance.choice(["begin", "write", "write", "fault", "reply", "reply"]), chance.choice("ab")
        if event == "begin" or not open_calls:
            value = next(numbers) % 3
            open_calls.append((await rig.begin(key=key, value=value), key, value))
            continue
        mutation, own_key, value = call = chance.choice(open_calls)
        if event == "write":
            held[chance.choice([own_key, own_key, key])] = value
        elif event == "fault":
            held[key] = chance.choice([Absent(), Unavailable("down"), RuntimeError(), 7, str(value), [value]])
        else:
            open_calls.remove(call)
            if chance.random() < 0.1:
                await mutation.called_off()
                continue
            seen.clear()
            claim = {"success": True, "value": value, "effectcheck": {"status": "VERIFIED"}}
            verdict = await finish(mutation, Receipt(reply=chance.choice([Reply.OK, *Reply]), json=claim))
            if verdict.status == "VERIFIED":
                verified += 1
                assert seen[-1] == (own_key, value)
            [stored] = await verifier.ledger.revisions(verdict.id)
            assert stored.verdict.status == verdict.status
    assert verified > EXAMPLES / 10
