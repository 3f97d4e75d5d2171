"""When a run begins and takes its `before`, and when it ends."""

import asyncio

import pytest
from msgspec.structs import replace

from effectcheck import Unavailable
from effectcheck.config.load import load
from effectcheck.core.call import Call, Caller
from tests.engine.conftest import SOURCES
from tests.ledger.records import eventually

KEPT = """
obligations:
  - name: kept
    observe: {test: {from: shelf, key: test}, other: {from: hidden, key: other}}
    expect: [after.test.json == before.test.json, after.other.exists == before.other.exists]
"""


@pytest.fixture(autouse=True)
def _test(rig):
    rig.world["test"] = "whole"


async def start(rig, config=KEPT, **settings):
    verifier = rig.start(config, run="task", **settings)
    await verifier.start()
    await verifier._runs.starting
    return verifier


async def gate(rig, run="", **options):
    return (await rig.verifier.gate(run, **options)).status


async def recorded(rig, name="task"):
    async def declarations():
        run = await rig.verifier.ledger.find_run(name)
        return run and run.declarations and not run.declarations[0].incomplete and run.declarations

    return await eventually(declarations)


def read(rig, **call):
    assert rig.verifier.plan(Call(wire="mcp", tool="get", args={}, mutates=False, **call)) is None


async def idle(rig):
    await rig.clock.skip(2 * 3600)
    await asyncio.sleep(0.3)  # for the check, which may rightly leave nothing to wait for


async def test_before_is_taken_at_the_start_and_a_second_proxy_keeps_it(rig):
    await start(rig)
    assert await gate(rig, strict=True) == "VERIFIED"
    rig.world["test"] = "gutted"
    await start(rig)
    await rig.call()
    assert await gate(rig) == "FAILED"


async def test_a_slow_look_holds_up_writes_and_not_the_start(rig):
    answer = asyncio.Event()

    async def slow():
        await answer.wait()
        return "whole"

    rig.world["test"] = slow
    await rig.start(KEPT).start()
    write = asyncio.create_task(rig.call(writes={"test": "gutted"}))
    assert not (await asyncio.wait([write], timeout=0.05))[0]
    answer.set()
    await write
    assert await gate(rig) == "FAILED"


async def test_a_reload_takes_before_for_a_new_obligation(rig):
    verifier = await start(rig, "")
    rig.path.write_text(SOURCES + KEPT)
    verifier.reload(replace(load(rig.path), settings=verifier.config.settings))
    await recorded(rig)
    rig.world["test"] = "gutted"
    assert await gate(rig) == "FAILED"


async def test_a_source_that_is_down_at_the_start_is_looked_at_when_it_is_up_and_the_gate_says_so(rig):
    rig.world["other"] = Unavailable("down")
    await start(rig)
    del rig.world["other"]
    assert await gate(rig) == "UNKNOWN"

    await rig.clock.skip(2)
    await recorded(rig)

    report = await rig.verifier.gate()
    assert (report.status, await gate(rig, strict=True)) == ("VERIFIED", "UNKNOWN")
    assert "A source was down at the start" in report.summary


async def test_a_late_look_replaces_none_that_was_taken_in_time(rig):
    rig.world["other"] = Unavailable("down")
    await start(rig)
    rig.world |= {"other": 1, "test": "gutted"}
    await start(rig)
    await rig.call()
    assert await gate(rig) == "FAILED"


async def test_a_source_that_is_down_until_after_the_first_write_has_no_before(rig):
    rig.world["test"] = Unavailable("down")
    await start(rig)
    await rig.call(writes={"test": "gutted"})
    await rig.clock.skip(2)
    await rig.call()
    assert await gate(rig) == "UNKNOWN"


async def test_after_a_close_the_next_call_begins_the_next_task_even_if_it_only_reads(rig):
    verifier = await start(rig)
    await verifier.ledger.close_run("task")
    rig.world["test"] = "the next task's"
    read(rig)
    await recorded(rig)
    assert await gate(rig, strict=True) == "VERIFIED"
    rig.world["test"] = "gutted"
    await rig.call()
    assert await gate(rig) == "FAILED"


async def test_a_caller_s_run_begins_with_its_first_read(rig):
    await start(rig, caller_runs=True)
    mine = {"run": "mine", "caller": Caller(headers=[("authorization", "a")])}
    read(rig, **mine)
    await recorded(rig, "mine")
    rig.world["test"] = "gutted"
    await rig.call(call=mine)
    assert await gate(rig, "mine") == "FAILED"


async def test_deleting_the_ledger_under_a_proxy_gives_no_new_before(rig):
    await start(rig)
    rig.world["test"] = "gutted"
    for path in rig.path.parent.glob("ledger.db*"):
        if path.is_file():
            path.unlink()
    await rig.call()
    report = await rig.verifier.gate()
    assert (report.status, len(report.gaps)) == ("FAILED", 1)


async def test_a_declaration_with_no_record_of_its_sources_is_judged_by_today_s(rig):
    verifier = await start(rig)
    (declaration,) = await recorded(rig)
    await verifier.ledger.declare("released", replace(declaration, sources={}))
    assert await gate(rig, "released", strict=True) == "VERIFIED"


async def test_the_gate_and_the_log_say_when_a_run_may_hold_an_earlier_task(rig, caplog):
    async def is_told():
        return "earlier task" in (await rig.verifier.gate()).summary

    caplog.set_level("INFO", "effectcheck")
    await start(rig)
    await start(rig)
    await rig.call()
    assert not await is_told() and "goes on" not in caplog.text
    await rig.call()
    assert await is_told(), "it has had a write since it passed"

    await rig.verifier.ledger.close_run("task")
    await start(rig)
    assert not await is_told()
    await start(rig)
    assert await is_told() and caplog.text.count("goes on, with the `before` of") == 1


async def test_an_idle_run_is_closed_only_with_the_setting(rig):
    ledger = (await start(rig)).ledger
    await idle(rig)
    assert await ledger.find_run("task")

    await rig.verifier.ledger.close_run("task")
    rig.clock.skipped = 0
    await start(rig, close_idle_after=3600)
    await rig.call()
    await idle(rig)

    async def is_closed():
        return not await ledger.find_run("task")

    await eventually(is_closed)
    rig.world["test"] = "the next task's"
    await rig.call()
    assert await gate(rig, strict=True) == "VERIFIED"


async def test_waiting_is_no_way_out_of_an_obligation(rig):
    first = await start(rig, close_idle_after=3600)
    assert await gate(rig) == "VERIFIED"
    rig.world["test"] = "gutted"
    await idle(rig)
    await rig.call()
    assert await gate(rig) == "FAILED"

    await first.close()
    await idle(rig)
    await start(rig, close_idle_after=3600)
    assert await gate(rig) == "FAILED"


async def test_an_idle_run_with_a_declared_obligation_is_left_for_its_runtime_to_close(rig):
    verifier = await start(rig, close_idle_after=3600)
    there = {"name": "there", "observe": {"it": {"from": "shelf", "key": "test"}}, "expect": ["after.it.exists"]}
    await verifier.declare("", there)
    await idle(rig)
    assert await verifier.ledger.find_run("task")


@pytest.mark.parametrize("asked_between, status", [(False, "VERIFIED"), (True, "FAILED")])
async def test_a_run_that_was_done_when_its_proxy_left_is_closed_by_the_next_unless_a_gate_failed_it(
    rig, asked_between, status
):
    first = await start(rig, close_idle_after=3600)
    await rig.call()
    await first.close()
    rig.world["test"] = "the next task's"
    if asked_between:
        await rig.start(KEPT, run="task").gate()
    await rig.clock.skip(2 * 3600)
    await start(rig, close_idle_after=3600)
    assert await gate(rig) == status
