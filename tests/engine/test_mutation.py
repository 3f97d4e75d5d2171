"""One call through the loop: looks, settling, turns and revisions."""

import asyncio
import json
import time
from unittest.mock import AsyncMock

import pytest

from effectcheck import Absent, Found, Unavailable, Undecidable
from effectcheck.core.call import Call, Receipt, Reply
from effectcheck.core.verdict import Mode
from effectcheck.engine import call_record
from tests.engine.conftest import finish

OK = Receipt(reply=Reply.OK)


def rule(source="shelf", expect="after.it.json == args.value", more=""):
    return f"""
    rules:
      - name: put
        match: {{tool: put}}
        observe: {{it: {{from: {source}, key: "{{{{ args.key }}}}"}}}}
        expect: ['{expect}']
        {more}
    """


ADD = rule(expect="after.it.json == before.it.json + args.value", more="retry_guard: true")


def said(verdict):
    return f"{verdict.status} {verdict.reason}"


async def hang():
    await asyncio.Event().wait()


@pytest.mark.parametrize(
    ("before", "after", "reply", "want", "changed"),
    [
        (Absent(), 1, Reply.OK, "VERIFIED observed", True),
        (1, 1, Reply.OK, "VERIFIED already_so", False),
        (Unavailable("down"), 1, Reply.OK, "VERIFIED observed", None),
        (0, 0, Reply.OK, "FAILED mismatch", False),
        (0, Absent(), Reply.OK, "FAILED mismatch", True),
        (0, 1, Reply.ERROR, "VERIFIED landed_despite_error", True),
        (1, 1, Reply.ERROR, "FAILED tool_error", False),
        (0, 1, Reply.REFUSED, "FAILED tool_error", None),
        (0, 0, Reply.NONE, "UNKNOWN no_reply", False),
        (0, 0, Reply.ACCEPTED, "UNKNOWN pending", False),
        (0, Unavailable("down"), Reply.OK, "UNKNOWN unavailable", None),
        (0, RuntimeError("a bug"), Reply.OK, "UNKNOWN unavailable", None),
        (0, Found({}), Reply.OK, "UNKNOWN unavailable", None),
        (0, Undecidable("a trigger"), Reply.OK, "UNKNOWN undecidable", None),
    ],
)
async def test_the_verdict_follows_the_world_and_not_the_claim(rig, before, after, reply, want, changed):
    rig.start(rule())
    rig.world["k"] = before

    verdict = await rig.call(key="k", value=1, writes={"k": after}, reply=reply)

    assert (said(verdict), verdict.changed) == (want, changed)
    assert await rig.revisions(verdict, 1) == [want]


async def test_a_missing_argument_is_undecidable_even_when_the_thing_is_missing_too(rig):
    rig.start(rule())
    assert said(await rig.call(key="k")) == "UNKNOWN undecidable"
    assert said(await rig.call(value=1)) == "UNKNOWN undecidable"


async def test_deleting_or_updating_what_was_never_there_matches_nothing(rig):
    rig.start(rule(expect="!after.it.exists"))
    assert said(await rig.call(key="k")) == "UNKNOWN no_match"
    rig.start(rule(more="target: before.it.exists"))
    assert said(await rig.call(key="k", value=1)) == "UNKNOWN no_match"
    rig.world["k"] = 0
    assert said(await rig.call(key="k", value=1)) == "FAILED mismatch"


async def test_an_error_in_plain_text_is_known_by_a_rule(rig):
    rig.start(rule(more="error_when: result.text.startsWith('Error')"))
    assert said(await rig.call(key="k", value=1, text="Error: no")) == "FAILED tool_error"


async def test_a_rule_decides_first_what_is_a_read(rig):
    verifier = rig.start("""
    rules:
      - {name: dry, match: {tool: put, when: args.dry}, reads: true}
      - {name: touch, match: {tool: get_next}}
    """)

    def is_read(tool, mutates, **args):
        return verifier.plan(Call(wire="mcp", tool=tool, args=args, mutates=mutates)) is None

    assert is_read("put", True, dry=True)
    assert not is_read("put", True, dry=False)
    assert not is_read("put", True)
    assert not is_read("get_next", False)
    assert is_read("get_other", False)


async def test_a_source_that_hangs_costs_the_verdict_and_not_the_reply(rig):
    rig.start(rule(), budget=0.05)
    verdict = await rig.call(key="k", value=1, writes={"k": hang})
    assert said(verdict) == "UNKNOWN unavailable"
    assert "did not answer in time" in verdict.summary


async def test_the_looks_end_before_the_caller_gives_up(rig):
    rig.start(rule(), budget=3600)
    verdict = await rig.call(key="k", value=1, writes={"k": hang}, call={"deadline": time.monotonic() + 0.5})
    assert said(verdict) == "UNKNOWN unavailable"


async def test_a_fault_of_our_own_costs_the_verdict_and_not_the_reply(rig, monkeypatch):
    rig.start(rule())
    monkeypatch.setattr(call_record.Evaluation, "finding", lambda *_, **__: 1 / 0)
    verdict = await rig.call(key="k", value=1, writes={"k": 1})
    assert said(verdict) == "UNKNOWN undecidable"
    assert "ZeroDivisionError" in verdict.summary


async def test_settling_looks_afresh_until_the_effect_shows(rig):
    rig.start(rule(more="settle: 10s"))

    async def lagging():
        return 1 if rig.looks > 3 else 0

    assert said(await rig.call(key="k", value=1, writes={"k": lagging})) == "VERIFIED observed"
    assert rig.looks == 4


async def test_settling_that_is_cut_short_is_pending_until_its_window_ends(rig):
    rig.start(rule(more="settle: 1500ms"), budget=0.05)
    verdict = await rig.call(key="k", value=1)
    assert await rig.revisions(verdict, 2) == ["UNKNOWN pending", "FAILED mismatch"]


async def test_a_pending_write_that_lands_gets_a_revision(rig):
    rig.start(rule("replica"))
    verdict = await rig.call(key="k", value=1)
    rig.world["k"] = 1
    assert await rig.revisions(verdict, 2) == ["UNKNOWN pending", "VERIFIED observed"]


async def test_a_source_that_finds_itself_behind_counts_as_eventual(rig, monkeypatch):
    monkeypatch.setattr("effectcheck.Observer.lags", True)
    rig.start(rule())
    assert said(await rig.call(key="k", value=1)) == "UNKNOWN pending"


async def test_a_later_call_s_effect_is_not_credited_to_one_that_got_no_reply(rig):
    rig.start(rule())
    lost = await rig.call(key="k", value=1, reply=Reply.NONE)
    assert said(await rig.call(key="k", value=1, writes={"k": 1})) == "VERIFIED observed"
    assert await rig.revisions(lost, 2) == ["UNKNOWN no_reply", "UNKNOWN overlapped"]


async def test_writes_to_one_subject_take_turns_and_lose_no_update(rig):
    rig.start(ADD, turn_wait=60)
    rig.world["k"] = 0

    async def racy_add():
        mutation = await rig.begin(key="k", value=1)
        seen = rig.world["k"]
        await asyncio.sleep(0.001)
        rig.world["k"] = seen + 1
        return said(await finish(mutation, OK))

    assert set(await asyncio.gather(*(racy_add() for _ in range(20)))) == {"VERIFIED observed"}
    assert rig.world["k"] == 20


async def test_a_subject_includes_all_below_it_and_nothing_beside_it(rig):
    rig.start(rule(), turn_wait=60)
    folder = await rig.begin(key="a", value=1)
    inside = asyncio.create_task(rig.begin(key="a/b", value=1))
    await rig.begin(key="ab", value=1)
    await asyncio.sleep(0.01)
    assert not inside.done()

    await folder.called_off()

    await inside


@pytest.mark.parametrize("settings", [{"turn_wait": 0.01}, {"turn_wait": 3600, "mode": Mode.SHADOW}])
async def test_a_call_that_goes_ahead_without_its_turn_blames_nobody(rig, settings):
    rig.start(rule(), **settings)
    first, second = await rig.begin(key="k", value=1), await rig.begin(key="k", value=2)
    rig.world["k"] = 2
    assert [said(await finish(first, OK)), said(await finish(second, OK))] == [
        "UNKNOWN overlapped",
        "VERIFIED observed",
    ]


async def test_a_call_that_is_cancelled_while_it_waits_blocks_nobody_and_leaves_no_record(rig):
    verifier = rig.start(rule(), turn_wait=3600)
    first = await rig.begin(key="k", value=1)
    waiting = asyncio.create_task(rig.begin(key="k", value=2))
    await asyncio.sleep(0.01)
    waiting.cancel()
    await first.called_off()

    assert said(await rig.call(key="k", value=3, writes={"k": 3})) == "VERIFIED observed"
    assert len((await verifier.ledger.entries()).entries) == 1


async def test_a_withdrawal_goes_on_when_its_caller_leaves(rig, monkeypatch):
    verifier = rig.start(rule())
    withdraw, reached, go_on = verifier.ledger.withdraw, asyncio.Event(), asyncio.Event()

    async def slowly(call):
        reached.set()
        await go_on.wait()
        await withdraw(call)

    monkeypatch.setattr(verifier.ledger, "withdraw", slowly)
    withdrawing = asyncio.create_task((await rig.begin(key="k", value=1)).called_off())
    await reached.wait()
    withdrawing.cancel()
    go_on.set()
    await verifier.close()

    assert await verifier.ledger.in_flight() == []


async def test_the_intent_is_stored_before_the_call_goes_upstream(rig):
    verifier = rig.start(rule())
    await rig.begin(key="k", value=1)
    assert [intent.args for intent in await verifier.ledger.in_flight()] == [{"key": "k", "value": 1}]


async def test_observed_values_reach_the_agent_only_from_a_source_that_reveals(rig):
    for source, reply, shown in (("shelf", Reply.OK, True), ("hidden", Reply.OK, False), ("shelf", Reply.ERROR, False)):
        rig.start(rule(source))
        verdict = await rig.call(key="k", value="sent", writes={"k": "private"}, reply=reply)
        assert verdict.status == "FAILED"
        assert ("private" in json.dumps(verdict.for_agent())) is shown


async def test_a_refused_call_is_not_followed_by_a_look(rig):
    rig.start(rule())
    await rig.call(key="k", value=1, reply=Reply.REFUSED)
    assert rig.looks == 1


async def test_no_secret_reaches_the_ledger(rig):
    rig.start(rule())
    secret = {"password": "hunter2hunter2"}
    verdict = await rig.call(
        key="k", value=secret, writes={"k": {"password": "other-secret"}}, text="Set hunter2hunter2"
    )
    assert said(verdict) == "FAILED mismatch"
    assert b"mismatch" in rig.stored_bytes()
    assert b"hunter2" not in rig.stored_bytes() and b"other-secret" not in rig.stored_bytes()


async def test_with_record_digests_no_value_reaches_the_ledger(rig):
    rig.start(rule(), record="digests")
    verdict = await rig.call(key="plum", value="pear", writes={"plum": "peach"}, text="Stored a quince")
    assert "peach" in verdict.summary
    assert [word for word in (b"plum", b"pear", b"peach", b"quince", b"mismatch") if word in rig.stored_bytes()] == [
        b"mismatch"
    ]


async def test_the_retry_guard_holds_back_the_repeat_of_a_call_that_landed(rig):
    rig.start(ADD)
    rig.world["k"] = 0
    await rig.call(key="k", value=5, writes={"k": 5}, reply=Reply.NONE)

    rig.start(ADD)
    repeat = await rig.begin(key="k", value=5)

    assert said(repeat.duplicate) == "VERIFIED landed_despite_error"
    assert "not forwarded" in repeat.duplicate.summary
    assert (await rig.begin(key="k", value=5)).duplicate is None, "the caller was told, so this one is meant"


async def test_the_retry_guard_also_knows_a_reply_that_the_caller_missed(rig):
    rig.start(ADD)
    rig.world["k"] = 0
    mutation = await rig.begin(key="k", value=5)
    rig.world["k"] = 5
    mutation.caller_left()
    assert (await rig.begin(key="k", value=5)).duplicate


@pytest.mark.parametrize(
    ("landed", "reply", "again"), [(0, Reply.NONE, 5), (5, Reply.OK, 5), (5, Reply.NONE, 6)], ids=str
)
async def test_the_retry_guard_forwards_every_other_call(rig, landed, reply, again):
    rig.start(ADD)
    rig.world["k"] = 0
    await rig.call(key="k", value=5, writes={"k": landed}, reply=reply)
    assert (await rig.begin(key="k", value=again)).duplicate is None


async def test_the_retry_guard_does_not_take_another_call_s_effect_for_the_lost_one_s(rig):
    rig.start(ADD, follow_up=0)
    rig.world["k"] = 0
    await rig.call(key="k", value=5, to="alice", reply=Reply.NONE)
    await rig.call(key="k", value=5, to="bob", writes={"k": 5})
    assert (await rig.begin(key="k", value=5, to="alice")).duplicate is None


async def test_the_retry_guard_knows_a_call_that_landed_after_it_was_given_up(rig):
    rig.start(ADD, follow_up=0)
    rig.world["k"] = 0
    await rig.call(key="k", value=5, reply=Reply.NONE)
    rig.world["k"] = 5
    assert (await rig.begin(key="k", value=5)).duplicate


async def test_a_secret_from_the_reply_is_kept_out_of_the_evidence(rig):
    rig.start(rule().replace("args.key", "result.json.token"))
    mutation = await rig.begin(value=1)
    assert said(await finish(mutation, Receipt(reply=Reply.OK, json={"token": "hunter2hunter2"}))) == "FAILED mismatch"
    assert b"hunter2" not in rig.stored_bytes()


async def test_the_retry_guard_leaves_alone_calls_that_it_cannot_tell_apart(rig):
    rig.start(ADD)
    rig.world["k"] = 0
    await rig.call(key="k", value=5, body=[Unavailable("binary")], writes={"k": 5}, reply=Reply.NONE)
    assert (await rig.begin(key="k", value=5, body=[Unavailable("binary")])).duplicate is None


async def test_a_call_that_was_never_sent_is_credited_with_nothing_and_holds_up_nothing(rig):
    verifier = rig.start(rule())
    verdict = await rig.call(key="k", value=1, writes={"k": 1}, reply=Reply.UNSENT)
    assert (said(verdict), (await verifier.gate()).unfinished_writes) == ("UNKNOWN no_reply", 0)
    assert said(await rig.call(key="k", value=2)) == "FAILED mismatch"


async def test_an_error_that_comes_long_after_is_not_credited_with_the_effect_of_a_retry(rig):
    rig.start(rule(), follow_up=0)
    slow = await rig.begin(key="k", value=1)
    await finish(slow, Receipt(reply=Reply.NONE))
    await rig.call(key="k", value=1, writes={"k": 1})

    assert said(await finish(slow, Receipt(reply=Reply.ERROR))) == "UNKNOWN overlapped"


async def test_an_error_that_comes_long_after_is_credited_if_no_other_call_ran(rig):
    rig.start(rule(), follow_up=0)
    slow = await rig.begin(key="k", value=1)
    await finish(slow, Receipt(reply=Reply.NONE))
    rig.world["k"] = 1

    assert said(await finish(slow, Receipt(reply=Reply.ERROR))) == "VERIFIED landed_despite_error"


def with_key(body):
    return "# a long preamble\n" * 300 + f"-----BEGIN PRIVATE KEY-----\nMIIE\n{body}\n-----END PRIVATE KEY-----\n"


async def test_long_texts_that_part_inside_a_private_key_do_not_show_it(rig):
    rig.start(rule())
    verdict = await rig.call(key="k", value=with_key("hunter2new"), writes={"k": with_key("hunter2old")})

    assert said(verdict) == "FAILED mismatch"
    assert "hunter2" not in json.dumps(verdict.for_agent())
    assert b"hunter2" not in rig.stored_bytes()


async def test_long_texts_that_part_inside_a_secret_of_several_lines_do_not_show_it(rig):
    rig.start(rule())
    preamble, secret = "# a long preamble\n" * 300, "one\nhunter2"
    verdict = await rig.call(key="k", value=preamble + secret, secret=secret, writes={"k": preamble + "one\n"})

    assert said(verdict) == "FAILED mismatch"
    assert "hunter2" not in json.dumps(verdict.for_agent())


async def test_looks_that_find_a_call_still_pending_do_not_search_the_ledger(rig, monkeypatch):
    ledger = rig.start(rule(), follow_up=600).ledger
    verdict = await rig.call(key="k", value=1, reply=Reply.ACCEPTED)
    monkeypatch.setattr(ledger, "overlapped", search := AsyncMock(wraps=ledger.overlapped))

    while rig.looks < 5:
        await asyncio.sleep(0.02)
    assert not search.called
    rig.world["k"] = 1
    assert await rig.revisions(verdict, 2) == ["UNKNOWN pending", "VERIFIED observed"]


@pytest.mark.parametrize(("writes", "follow_up"), [({"k": 1}, 600), ({}, 1)])
async def test_a_call_without_a_reply_learns_that_another_proxy_took_its_subject(rig, writes, follow_up):
    other = rig.start(rule())
    rig.start(rule(), follow_up=follow_up)
    lost = await rig.call(key="k", value=1, reply=Reply.NONE)

    retry = await rig.begin(verifier=other, key="k", value=1)
    rig.world.update(writes)
    await finish(retry, OK)

    assert await rig.revisions(lost, 2) == ["UNKNOWN no_reply", "UNKNOWN overlapped"]
