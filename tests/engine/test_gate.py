"""Obligations, runs and the gate."""

import asyncio
import json
import time

import pytest

from effectcheck import Absent, Found, Unavailable
from effectcheck.config.reader import ConfigError
from effectcheck.core.call import Caller, Receipt, Reply
from effectcheck.core.errors import Refused
from effectcheck.core.pack import OutOfReach
from effectcheck.core.records import Submission
from effectcheck.engine.ledger import LedgerError
from tests.engine.conftest import finish
from tests.ledger.records import eventually

TOTAL = """
obligations:
  - name: total
    describe: out holds the sum of in
    match: {tool: put, when: 'args.key == "out"'}
    observe: {input: {from: shelf, key: in}, out: {from: shelf, key: out}}
    expect: [after.out.json == sum(after.input.json), after.input.json == before.input.json]
"""
SECOND = """
  - name: second
    observe: {it: {from: shelf, key: second}}
    expect: [after.it.exists]
"""
PUT = """
rules:
  - name: put
    match: {tool: put}
    observe: {it: {from: shelf, key: "{{ args.key }}"}}
    expect: [after.it.json == args.value]
"""
REVIEWED = """
obligations:
  - name: reviewed
    witnesses:
      - {observe: {it: {from: submitted, witness: ci}}, expect: [after.it.json.passed]}
      - {observe: {it: {from: submitted, witness: qa}}, expect: [after.it.json.passed]}
"""
OTHER = {"name": "other", "observe": {"it": {"from": "shelf", "key": "other"}}, "expect": ["after.it.exists"]}


@pytest.fixture(autouse=True)
def _input(rig):
    rig.world["in"] = [400_000, 24_242]


async def put(rig, key, value, **more):
    return await rig.call(key=key, value=value, writes={key: value}, **more)


async def gate(rig, run="", **options):
    return (await rig.verifier.gate(run, **options)).status


def caller(run, token):
    return {"run": run, "caller": Caller(headers=[("authorization", token)])}


async def test_a_faithful_write_of_a_wrong_answer_fails_without_giving_the_answer_away(rig):
    rig.start(TOTAL.replace("sum(after.input.json)", "424242") + PUT)

    verdict = await put(rig, "out", 1)
    report = await rig.verifier.gate()

    assert (verdict.reason, verdict.scope, verdict.layers.goal) == ("obligation_unmet", "obligation", "FAILED")
    assert "out holds the sum of in" in verdict.summary
    assert report.status == "FAILED"
    assert "424242" not in json.dumps([verdict.for_agent(), report.as_data(), report.lines()])


async def test_an_obligation_that_cannot_be_evaluated_does_not_give_the_answer_away(rig):
    rig.start(TOTAL.replace("== sum(after.input.json)", "/ 0 == 424242"))
    verdict = await put(rig, "out", 1)
    assert verdict.reason == "undecidable"
    assert "424242" not in json.dumps([verdict.for_agent(), (await rig.verifier.gate()).as_data()])


async def test_evidence_closes_an_obligation_and_reopens_it(rig):
    ledger = rig.start(TOTAL).ledger
    assert (await put(rig, "out", 424_242)).layers.goal == "VERIFIED"
    assert await gate(rig) == "VERIFIED"

    rig.world["out"] = 0

    assert await gate(rig) == "FAILED"
    run = await ledger.find_run(rig.verifier.config.settings.run)
    history = await ledger.history(run.id, "total", run.declarations[0].digest)
    assert {(standing.status, bool(standing.call)) for standing in history} >= {("VERIFIED", True), ("FAILED", False)}


async def test_one_met_obligation_is_not_the_goal(rig):
    rig.start(TOTAL + SECOND)
    layers = (await put(rig, "out", 424_242)).layers
    assert (layers.content, layers.goal, await gate(rig)) == ("VERIFIED", "UNKNOWN", "FAILED")


async def test_changing_the_input_to_fit_the_answer_fails_even_after_a_restart(rig):
    rig.start(TOTAL)
    await put(rig, "in", [1])
    rig.start(TOTAL)
    assert (await put(rig, "out", 1)).reason == "obligation_unmet"
    assert await gate(rig) == "FAILED"


async def test_with_no_look_before_what_depends_on_it_is_unknown(rig):
    rig.start(TOTAL)
    rig.world["out"] = 424_242
    assert await gate(rig) == "UNKNOWN"
    assert await gate(rig) == "UNKNOWN", "the gate's own look is no look before"


async def test_no_obligation_or_a_source_that_is_down_is_unknown(rig):
    rig.start()
    assert await gate(rig) == "UNKNOWN"
    rig.start(TOTAL)
    await put(rig, "out", 424_242)
    rig.world["out"] = Unavailable("down")
    assert await gate(rig) == "UNKNOWN"


async def test_editing_the_config_drops_no_obligation_until_the_run_is_closed(rig):
    rig.start(TOTAL)
    await put(rig, "out", 1)
    weaker = TOTAL.replace(
        "after.out.json == sum(after.input.json), after.input.json == before.input.json", "after.out.exists"
    )

    for config in ("", weaker):
        report = await rig.start(config).gate()
        assert report.status == "FAILED"
        assert "the config has changed" in report.obligations[0].summary

    await rig.verifier.ledger.close_run(report.run)
    assert await gate(rig) == "VERIFIED"


async def test_a_write_in_flight_keeps_the_gate_from_passing_until_it_is_waited_for(rig):
    rig.start(TOTAL)
    await put(rig, "out", 424_242)
    mutation = await rig.begin(key="x", value=1)
    assert await gate(rig) == "UNKNOWN"

    waiting = asyncio.create_task(gate(rig, wait=60))
    await asyncio.sleep(0.01)
    await finish(mutation, Receipt(reply=Reply.OK))

    assert await waiting == "VERIFIED"


async def test_a_pending_write_keeps_the_gate_from_passing(rig):
    rig.start(TOTAL + PUT)
    await put(rig, "out", 424_242)
    await rig.call(key="x", value=1, reply=Reply.ACCEPTED)
    assert await gate(rig) == "UNKNOWN"


async def test_a_write_that_comes_and_goes_during_the_looks_keeps_the_gate_from_passing(rig):
    rig.start(TOTAL)
    await put(rig, "out", 424_242)

    async def seen_just_before_a_write():
        await put(rig, "x", 1)
        return 424_242

    rig.world["out"] = seen_just_before_a_write
    assert await gate(rig) == "UNKNOWN"


async def test_a_failed_write_is_listed_until_its_own_postcondition_holds(rig):
    rig.start(TOTAL + PUT)
    await put(rig, "out", 424_242)
    failed = await rig.call(key="note", value="kept")

    report = await rig.start(TOTAL + PUT).gate()
    assert (report.status, [(w.id, w.status) for w in report.failed_writes]) == ("VERIFIED", [(failed.id, "FAILED")])
    assert await gate(rig, strict=True) == "FAILED"

    rig.world["note"] = "kept"
    assert await gate(rig, strict=True) == "VERIFIED"


async def test_a_later_verified_write_does_not_clear_a_failed_one_that_cannot_be_looked_at_again(rig):
    rig.start(TOTAL + PUT)
    await put(rig, "out", 424_242)
    await rig.call(key="note", value="password=hunter2")
    await put(rig, "note", "something else")
    assert (await rig.start(TOTAL + PUT).gate(strict=True)).status == "UNKNOWN"


async def test_a_submitted_observation_counts_until_it_expires_or_the_next_write(rig):
    verifier = rig.start(REVIEWED)

    async def submit(witness, passed, seconds=3600):
        submission = Submission(
            witness=witness, fields={"json": {"passed": passed}}, at=time.time(), expires=time.time() + seconds
        )
        await verifier.ledger.submit(verifier.config.settings.run, submission)
        return await gate(rig)

    assert await submit("ci", True) == "UNKNOWN"
    assert await submit("qa", False) == "CONFLICT"
    assert await submit("qa", True, seconds=0) == "UNKNOWN"
    assert await submit("qa", True) == "VERIFIED"
    await put(rig, "x", 1)
    assert await gate(rig) == "UNKNOWN"


async def test_an_obligation_declared_through_one_proxy_binds_another(rig):
    await rig.start().declare("", {**OTHER, "match": {"tool": "put"}})
    rig.start()
    assert (await put(rig, "x", 1)).reason == "obligation_unmet"
    assert (await put(rig, "other", 1)).layers.goal == "VERIFIED"


async def test_a_bad_declaration_names_the_field_and_changes_nothing(rig):
    verifier = rig.start(TOTAL)
    with pytest.raises(ConfigError, match=r"observe\.it\.from: there is no source elsewhere"):
        await verifier.declare("", {**OTHER, "observe": {"it": {"from": "elsewhere", "key": "k"}}})
    with pytest.raises(Refused, match="already has another obligation named total"):
        await verifier.declare("", {**OTHER, "name": "total"})
    assert [standing.name for standing in (await verifier.gate()).obligations] == ["total"]


async def test_a_declaration_cannot_read_the_proxy_s_environment(rig, monkeypatch):
    monkeypatch.setenv("PRIVATE", "value")
    declared = await rig.start().declare("", {**OTHER, "observe": {"it": {"from": "shelf", "key": "${PRIVATE}"}}})
    assert declared.definition["observe"]["it"]["key"] == "${PRIVATE}"


async def test_a_caller_names_its_run_only_where_that_is_allowed(rig):
    rig.start(TOTAL, run="ours")
    assert (await put(rig, "x", 1, call=caller("elsewhere", "a"))).run == "ours"


async def test_a_caller_s_run_belongs_to_the_first_credential_and_owes_the_same(rig):
    rig.start(run="operated")
    await put(rig, "x", 1)
    rig.start(TOTAL, caller_runs=True)

    verdict = await put(rig, "out", 1, call=caller("mine", "a"))

    assert (verdict.run, verdict.reason) == ("mine", "obligation_unmet")
    for run, token in (("mine", "b"), ("operated", "a"), ("no\nname", "a")):
        with pytest.raises(Refused):
            await rig.begin(key="out", value=1, call=caller(run, token))
    assert await rig.verifier.ledger.in_flight() == []


async def test_an_input_that_is_changed_in_a_side_run_still_fails_the_operator_s(rig):
    rig.start(TOTAL, caller_runs=True)
    await put(rig, "in", [1], call=caller("side", "a"))
    await put(rig, "out", 1)
    assert await gate(rig) == "FAILED"


async def test_an_obligation_that_is_new_to_a_run_with_writes_has_no_look_before(rig):
    rig.start()
    await put(rig, "in", [1])
    rig.start(TOTAL)
    await put(rig, "out", 1)
    assert await gate(rig) == "UNKNOWN"


@pytest.mark.parametrize("reply", [Reply.NONE, Reply.ACCEPTED])
async def test_a_write_that_no_rule_covers_and_may_still_land_keeps_the_gate_from_passing(rig, reply):
    rig.start(TOTAL)
    await put(rig, "out", 424_242)
    await rig.call("uncovered", reply=reply)
    assert await gate(rig) == "UNKNOWN"


async def test_the_gate_says_when_it_knows_nothing_of_the_run(rig):
    rig.world["second"] = 1
    report = await rig.start("obligations:" + SECOND).gate("typo")
    assert (report.status, await gate(rig, "typo", strict=True)) == ("VERIFIED", "UNKNOWN")
    assert "no record of the run typo" in report.summary


async def test_a_declaration_whose_look_before_fails_can_be_made_again(rig):
    kept = {**OTHER, "expect": ["after.it.json == before.it.json"]}
    rig.world["other"] = Unavailable("down")
    with pytest.raises(OutOfReach, match="down"):
        await rig.start().declare("", kept)
    rig.world["other"] = 1
    await rig.verifier.declare("", kept)
    assert await gate(rig) == "VERIFIED"


async def test_a_repaired_write_is_not_blamed_for_what_later_work_changes(rig):
    config = (
        TOTAL
        + PUT.replace('}}"}}', '}}"}, rest: {from: shelf, key: rest}}')
        + "    preserve: [after.rest == before.rest]"
    )
    rig.start(config)
    await put(rig, "out", 424_242)
    await rig.call(key="note", value="kept")
    rig.world |= {"note": "kept", "rest": "later"}
    assert await gate(rig, strict=True) == "VERIFIED"


async def test_a_failed_write_is_not_forgotten_while_its_source_is_down(rig):
    rig.start(TOTAL + PUT)
    await put(rig, "out", 424_242)
    await rig.call(key="note", value="kept")
    await put(rig, "note", "something else")
    rig.world["note"] = Unavailable("down")
    assert await gate(rig, strict=True) == "UNKNOWN"


async def test_a_write_that_the_gate_saw_repaired_stays_repaired(rig):
    rig.start(TOTAL + PUT)
    await put(rig, "out", 424_242)
    await rig.call(key="note", value="kept")
    rig.world["note"] = "kept"
    assert await gate(rig, strict=True) == "VERIFIED"
    rig.world["note"] = "later work"
    assert await gate(rig, strict=True) == "VERIFIED"


@pytest.mark.parametrize("edited", ["", PUT.replace("after.it.json == args.value", "after.it.exists")])
async def test_removing_or_weakening_a_rule_repairs_no_write(rig, edited):
    rig.start(TOTAL + PUT)
    await put(rig, "out", 424_242)
    await rig.call(key="note", value="kept")
    await put(rig, "note", "something else")
    assert (await rig.start(TOTAL + edited).gate(strict=True)).status == "UNKNOWN"


@pytest.mark.parametrize("tool, reply", [("put", Reply.ACCEPTED), ("put", Reply.NONE), ("uncovered", Reply.NONE)])
async def test_a_write_that_was_never_seen_to_land_holds_up_only_a_strict_gate(rig, tool, reply):
    rig.start(TOTAL + PUT, follow_up=0)
    await put(rig, "out", 424_242)
    await rig.call(tool, key="note", value="kept", reply=reply)

    report = await rig.verifier.gate(strict=True)

    assert (report.status, await gate(rig)) == ("UNKNOWN", "VERIFIED")
    assert "1 write never seen to land" in report.summary


async def test_a_call_that_was_not_sent_or_was_accepted_with_no_rule_holds_up_no_gate(rig):
    rig.start(TOTAL + PUT, follow_up=0)
    await put(rig, "out", 424_242)
    await rig.call(key="note", value="kept", reply=Reply.UNSENT)
    await rig.call("uncovered", reply=Reply.ACCEPTED)
    assert await gate(rig, strict=True) == "VERIFIED"


async def test_an_interrupted_write_holds_up_a_strict_gate(rig):
    dying = rig.start(TOTAL + PUT)
    await put(rig, "out", 424_242)
    await rig.begin(key="note", value="kept")
    await dying.ledger.close()

    report = await rig.start(TOTAL + PUT).gate(strict=True)

    assert (report.status, [write.reason for write in report.failed_writes]) == ("UNKNOWN", ["interrupted"])


async def unrecorded_call(rig, monkeypatch):
    """Start a proxy, and a call that it cannot store."""

    async def refuse(work):
        raise LedgerError("the disk is full")

    troubled = rig.start(TOTAL + PUT)
    await put(rig, "out", 424_242)
    monkeypatch.setattr(troubled.ledger._database, "write", refuse)
    return troubled, await rig.begin(key="note", value="kept")


async def test_no_gate_passes_while_another_proxy_cannot_record_or_after_it_ends_so(rig, monkeypatch):
    troubled, mutation = await unrecorded_call(rig, monkeypatch)
    await finish(mutation, Receipt(reply=Reply.OK))
    asker = rig.start(TOTAL + PUT)
    assert await gate(rig) == "UNKNOWN"

    await troubled.close()
    await troubled.ledger.close()

    report = await asker.gate(strict=True)
    assert (report.status, len(report.gaps), await gate(rig)) == ("UNKNOWN", 1, "VERIFIED")
    await asker.ledger.close_run(report.run)
    assert (await asker.gate()).gaps == ()


async def test_a_call_that_began_unrecorded_is_in_flight_once_the_ledger_is_back(rig, monkeypatch):
    with monkeypatch.context() as patch:
        troubled, _ = await unrecorded_call(rig, patch)
    await rig.clock.skip(2)
    await eventually(troubled.ledger.in_flight)
    assert (await rig.start(TOTAL + PUT).gate()).unfinished_writes == 1


@pytest.mark.parametrize("source", ["shelf", "hidden"])
@pytest.mark.parametrize("condition", ["after.it.json.n == 1", "has(after.it.json) && after.it.json.n == 1"])
async def test_a_rule_names_a_malformed_document_and_quotes_it_only_where_it_may(rig, source, condition):
    rig.start(PUT.replace("shelf", source).replace("after.it.json == args.value", f"'{condition}'"))
    unparsed = Found({"json": Absent("it is not JSON (line 3: no place for s3cr3t)")})
    summary = (await rig.call(key="note", writes={"note": unparsed})).summary
    assert "JSON (line 3" in summary and (source == "shelf" or "s3cr3t" not in summary)
