"""What the controller relies on, on both ledgers."""

import asyncio
import time

from msgspec.structs import replace

from effectcheck.core.records import Activity, Gap, Milestone, interrupted
from effectcheck.core.verdict import Status
from tests.ledger import specimen
from tests.ledger.records import declaration, entry, eventually, intent, reasons, standing, stored, submission

A, B = ("file", "work", "a.txt"), ("file", "work", "b.txt")


async def test_a_run_belongs_to_the_first_owner_it_gets(store, connect):
    assert await store.find_run("shop") is None
    assert (await store.open_run("shop", None)).owner is None
    assert (await connect().open_run("shop", "ann")).owner == "ann"
    assert (await store.open_run("shop", "bob")).owner == "ann"


async def test_proxies_that_start_together_share_one_run(connect):
    runs = await asyncio.gather(*(connect().open_run("shop", f"owner {n}") for n in range(4)))
    assert all(run == runs[0] for run in runs)


async def test_a_proxy_sees_what_was_declared_and_closed_since_it_last_asked(store, connect):
    for changer in (store, connect()):
        first = await store.open_run("shop", "ann")
        assert await store.open_run("shop", "ann") == first
        await changer.declare("shop", declaration())
        assert (await store.open_run("shop", "ann")).declarations == (declaration(),)
        assert (await changer.close_run("shop")).closed
        second = await store.open_run("shop", "ann")
        assert (second.id > first.id, second.declarations) == (True, ())


async def test_a_declaration_made_while_the_run_opens_is_not_missed(store):
    await asyncio.gather(store.open_run("shop", "ann"), store.declare("shop", declaration()))
    assert (await store.open_run("shop", "ann")).declarations == (declaration(),)


async def test_the_first_declaration_stands_and_an_edited_one_joins_it(store):
    first, edited = declaration(baseline=b"\x00\xff"), declaration(digest="d2")
    assert await store.declare("shop", first) == first
    assert await store.declare("shop", declaration(baseline=b"later")) == first
    await store.declare("shop", edited)
    assert (await store.find_run("shop")).declarations == (first, edited)


async def test_history_skips_a_gate_that_finds_nothing_new(store):
    at_gate, at_call, held = standing(Status.FAILED), standing(Status.FAILED, call="c1"), standing(Status.VERIFIED)
    for one in (at_gate, at_gate, at_call, at_gate, held, held):
        await store.mark("shop", one)
    run = await store.find_run("shop")
    assert await store.history(run.id, "summary", "d1") == [at_gate, at_call, at_gate, held]
    assert await store.history(run.id, "summary", "d1", limit=2) == [at_gate, held]
    assert await store.history(run.id, "summary", "d2") == []


async def test_a_call_is_unfinished_from_its_intent_to_its_verdict(store, connect):
    gate, call = connect(create=False), intent()
    assert await gate.activity("shop") == Activity()
    await store.begin(call)
    assert await gate.activity("shop") == Activity(last_call=call.id, unfinished=1)
    assert (await gate.in_flight(), await stored(gate)) == ([call], [])
    assert await gate.activity("other") == Activity()
    await store.finish(entry(call, "pending", pending_until=time.time() + 600))
    assert (await gate.activity("shop")).unfinished == 1
    await store.finish(entry(call, revision=1))
    assert await gate.activity("shop") == Activity(last_call=call.id)


async def test_a_pending_call_stops_counting_when_its_time_is_up(store):
    await store.finish(entry(reason="pending", pending_until=time.time() - 1))
    assert (await store.activity("shop")).unfinished == 0


async def test_a_withdrawn_call_leaves_no_record(store):
    await store.begin(call := intent())
    await store.withdraw(call.id)
    assert (await store.in_flight(), await stored(store), await store.revisions(call.id)) == ([], [], [])


async def test_earlier_revisions_are_kept_and_the_same_is_replaced(store):
    call = intent()
    first, second, third = entry(call, "no_reply"), entry(call, "pending", 1), entry(call, "observed", 2)
    lost = replace(third, reply_lost=True)
    for one in (first, third, second, lost):  # a backlog may bring one late
        await store.finish(one)
    assert await store.revisions(call.id) == [first, second, lost]
    assert await stored(store) == [lost]
    assert (await store.runs())[0].counts == {"VERIFIED": 1, "UNKNOWN": 0, "FAILED": 0, "CONFLICT": 0}


async def test_a_call_ends_in_the_run_that_it_began_in(store):
    await store.begin(call := intent())
    closed = await store.close_run("shop")
    await store.finish(entry(call))
    assert await reasons(store, run_id=closed.id) == ["observed"]
    assert await store.find_run("shop") is None


async def test_a_dead_proxys_call_is_interrupted_for_every_reader(store, connect):
    dying, cut, live = connect(), intent(fingerprint="f"), intent()
    await dying.begin(cut)
    await store.begin(live)
    await dying.close()
    await eventually(lambda: stored(store))

    reader = connect(create=False)
    assert await stored(reader) == await reader.revisions(cut.id) == [interrupted(cut)]
    assert await reader.last_like("shop", "f") == interrupted(cut)
    assert await reader.in_flight() == [live]
    assert (await reader.activity("shop")).unfinished == 1
    assert await stored(reader, status=Status.FAILED) == await stored(reader, tool="other") == []
    assert (await reader.count(), await reader.tools()) == (1, ["write_file"])
    (summary,) = await reader.runs()
    assert (summary.counts["UNKNOWN"], summary.in_flight) == (1, 1)
    assert [bucket.counts["UNKNOWN"] for bucket in await reader.timeline(0)] == [1]


async def test_the_next_proxy_stores_a_dead_ones_call_once(store, connect):
    await store.begin(cut := intent())
    await store.close()
    heirs = connect(), connect()

    async def buried():
        for heir in heirs:
            await heir.begin(call := intent())
            await heir.withdraw(call.id)
        return await heirs[0]._database.read(lambda session: session.run("SELECT id FROM calls"))

    await eventually(buried)
    assert await stored(heirs[0]) == [interrupted(cut)]
    assert (await heirs[0].runs())[0].counts["UNKNOWN"] == 1


async def test_last_like_is_the_latest_with_that_fingerprint_in_the_run(store):
    old, new = entry(intent(fingerprint="f", started=1.0)), entry(intent(fingerprint="f", started=2.0))
    for one in (new, old, entry(intent(fingerprint="g")), entry(intent(run="other", fingerprint="f")), entry()):
        await store.finish(one)
    await store.begin(intent(fingerprint="f"))
    assert await store.last_like("shop", "f") == new
    assert await store.last_like("shop", "") is await store.last_like("none", "f") is None


async def test_a_gap_that_is_noted_twice_counts_once(store):
    gap = Gap(run="shop", since=1.5, until=2.5, calls=3, cause="the disk is full")
    await store.note_gap(gap)
    await store.note_gap(longer := replace(gap, calls=4))
    assert (await store.activity("shop")).gaps == (longer,)


async def test_a_submission_counts_until_the_next_call_begins(store):
    await store.submit("shop", submission(green=False))
    await store.submit("shop", latest := submission(green=True))
    await store.finish(entry(intent(run="other")))
    assert await store.submissions("shop") == [latest]
    await store.begin(call := intent())
    assert await store.submissions("shop") == []

    await store.submit("shop", submission(green=True))
    await store.finish(entry(call))
    assert await store.submissions("shop") == []  # it was made while the call was in flight
    await store.submit("shop", latest)
    assert await store.submissions("shop") == [latest]


async def test_a_write_that_failed_or_has_no_outcome_is_listed_until_its_repair_is_noted(store):
    await store.finish(move := entry(intent(subjects=(A, B)), "collateral"))
    await store.finish(lost := entry(reason="no_reply", pending_until=1.0))
    await store.finish(entry(reason="tool_error"))
    await store.finish(entry(intent(subjects=(A, B))))
    assert await store.failed_writes("shop") == [move, lost]
    assert await store.failed_subjects("shop") == {move.intent.id: (A, B), lost.intent.id: ()}

    await store.note_repair("shop", move.intent.id)
    await store.finish(replace(move, reply_lost=True))

    assert (await store.failed_writes("shop"), list(await store.failed_subjects("shop"))) == ([lost], [lost.intent.id])


async def test_failed_writes_follow_the_latest_revision(store):
    slow, healed = intent(subjects=(A,), started=1.0), intent(subjects=(B,))
    await store.finish(entry(slow, "pending", pending_until=2.0))
    await store.note_repair("shop", slow.id)
    await store.finish(late := entry(slow, "mismatch", 1))
    await store.finish(entry(healed, "mismatch"))
    await store.finish(entry(healed, "observed", 1))
    assert await store.failed_writes("shop") == [late]


async def test_what_the_first_release_left_unsettled_or_only_superseded_is_listed(store):
    await store.finish(superseded := entry(intent(subjects=(A,)), "mismatch"))
    await store.finish(lost := entry(reason="no_reply", pending_until=1.0))
    await store._database.write(lambda session: session.run("DELETE FROM failures WHERE call = ?", lost.intent.id))
    await store._database.write(lambda session: session.run("UPDATE failures SET subject = 'a', mended = 1"))
    assert await store.failed_writes("shop") == [superseded, lost]


async def test_a_run_keeps_its_milestones_and_the_times_of_its_writes(store):
    await store.set_milestone("shop", Milestone.PASSED, 1.0)
    assert (await store.find_run("shop"), await store.write_times("shop")) == (None, None)
    await store.finish(entry(intent(started=5.0)))
    idle = await store.activity("shop")
    await store.begin(intent(started=7.0))
    for at in (8.0, 9.5):
        await store.set_milestone("shop", Milestone.PASSED, at)
    assert (await store.milestones("shop"), await store.write_times("shop")) == ({"passed": 9.5}, (5.0, 7.0))
    assert await store.close_run("shop", unless=idle) is None


async def test_of_two_proxies_that_complete_a_declaration_the_first_stands(store):
    old = await store.declare("shop", replace(specimen.DECLARATION, incomplete=True))
    first, second = (replace(old, incomplete=False, completed=at) for at in (1.0, 2.0))
    assert [await store.amend("shop", old, new) for new in (first, second)] == [first, first]
    assert (await store.find_run("shop")).declarations == (first,)


async def test_turns_have_moved_if_another_proxy_finished_a_call_and_none_was_stuck(store, connect):
    other = connect()
    await store.finish(entry(intent(subjects=(A,), started=11.0), ended=12.0))
    await other.finish(entry(intent(subjects=(B,), started=11.0), ended=12.0))
    assert not await store.turns_moved([A], 10.0, 20.0)
    await other.finish(entry(intent(subjects=(A,), started=11.0), ended=12.0))
    await other.begin(intent(subjects=(A,), started=13.0))
    assert [await store.turns_moved([A], since, 20.0) for since in (10.0, 12.5)] == [True, False]
    await other.begin(intent(subjects=(A[:2],), started=9.0))
    assert not await store.turns_moved([A], 10.0, 20.0)


async def test_only_another_proxys_call_on_the_same_thing_at_the_same_time_overlaps(store, connect):
    other = connect()
    await other.finish(entry(intent(subjects=(A,))))
    mine = intent(subjects=(A,))
    await store.begin(mine)
    await store.finish(entry(intent(subjects=(A,))))
    await other.begin(intent(subjects=(B,)))
    assert not await store.overlapped(mine)
    await other.begin(folder := intent(subjects=(A[:2],)))
    assert await store.overlapped(mine)
    await other.finish(entry(folder))
    assert await store.overlapped(mine)


async def test_an_interrupted_call_overlaps_for_a_while_before_and_after_it_is_stored_as_such(store, connect):
    dead = connect()
    await dead.begin(cut := intent(subjects=(A,)))
    await dead.close()
    mine = intent(subjects=(A,), started=cut.started + 10)
    assert await store.overlapped(mine, 11)
    assert not await store.overlapped(intent(subjects=(B,), started=mine.started), 11)
    async with asyncio.timeout(60):  # PostgreSQL gives a lost replica a moment to come back
        while await store.overlapped(mine, 9):
            await asyncio.sleep(0.05)
    await connect().begin(intent(subjects=(B,)))  # a new proxy stores what dead ones left
    assert await store.overlapped(mine, 11)
    assert not await store.overlapped(mine, 9)


async def test_any_text_comes_back_as_it_was(store):
    long = "".join(chr(0x1F300 + n * 7 % 700) for n in range(5000))
    for text in ("nul \x00", "caf\udce9", "'; DROP TABLE calls; -- ? $1", "\x01", "größe", long, long + "!"):
        call = intent(tool=text, run=text, args={text: [text, 2**70]}, subjects=((text,),))
        assert (await store.open_run(text, None)).name == text
        assert await store.take_turn(call.id, call.subjects, 5)
        await store.begin(call)
        await store.finish(failed := entry(call, "mismatch", summary=text))
        await store.declare(text, declaration(text))
        assert await stored(store, run=text) == await stored(store, tool=text) == [failed]
        assert (await store.runs(text))[0].run.name[:200] == text[:200]


async def test_concurrent_calls_from_two_proxies_are_all_stored(store, connect):
    async def write(proxy):
        await proxy.begin(call := intent(subjects=(A,)))
        await proxy.finish(entry(call))

    await asyncio.gather(*map(write, [store, connect()] * 40))
    (summary,) = await store.runs()
    assert (len(await stored(store)), summary.counts["VERIFIED"], summary.in_flight) == (80, 80, 0)


async def test_calls_that_share_a_commit_are_counted_each_in_its_own_run(store):
    calls = [intent(run=run) for run in ("shop", "lab", "shop", "shop")]
    await asyncio.gather(*map(store.begin, calls))
    await store.finish(entry(calls[0], "pending"))
    verdicts = [entry(calls[0], revision=1), entry(calls[1], "mismatch"), entry(calls[2])]
    await asyncio.gather(*map(store.finish, verdicts))

    runs = {s.run.name: ({k: n for k, n in s.counts.items() if n}, s.in_flight) for s in await store.runs()}
    assert runs == {"shop": ({"VERIFIED": 2}, 1), "lab": ({"FAILED": 1}, 0)}
    assert (await store.activity("lab")).last_call == calls[1].id


async def test_a_cancelled_write_harms_no_other(store):
    await store.open_run("shop", None)
    doomed, kept = (asyncio.create_task(store.finish(entry(intent(tool)))) for tool in ("doomed", "kept"))
    await asyncio.sleep(0)
    doomed.cancel()
    await kept
    assert await reasons(store, tool="kept") == ["observed"]


async def test_a_list_leaves_out_large_snapshots_and_the_call_itself_has_them(store):
    small, large = (entry(intent(subjects=(A,)), "mismatch", snapshot=b"x" * size) for size in (10, 100_000))
    await store.finish(small)
    await store.finish(large)

    for listed in ((await store.entries()).entries, await store.failed_writes("shop")):
        assert [(each.verdict, each.snapshot) for each in listed] == [
            (small.verdict, small.snapshot),
            (large.verdict, None),
        ]
    assert await store.revisions(large.intent.id) == [large]
