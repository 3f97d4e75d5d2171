"""What clears a write that failed or had no outcome, and what does not."""

import pytest

from effectcheck import Unavailable
from effectcheck.core.call import Receipt, Reply
from effectcheck.engine import repairs
from tests.engine.conftest import finish

CONFIG = """
obligations:
  - {name: there, observe: {it: {from: shelf, key: there}}, expect: [after.it.exists]}
rules:
  - name: put
    match: {tool: put}
    observe: {it: {from: shelf, key: "{{ args.key }}"}}
    expect: [after.it.json == args.value]
"""


@pytest.fixture(autouse=True)
def _started(rig):
    rig.world["there"] = 1
    rig.start(CONFIG, follow_up=0)


async def put(rig, value):
    return await rig.call(key="note", value=value, writes={"note": value})


async def strict_gate(rig, config=CONFIG):
    """From another process."""
    return (await rig.start(config, follow_up=0).gate(strict=True)).status


@pytest.mark.parametrize("restarted", [False, True])
@pytest.mark.parametrize("by_proxy", [False, True])
async def test_a_repair_stays_one_after_later_work_though_nobody_asked_the_gate(rig, by_proxy, restarted):
    await rig.call(key="note", value="kept")
    if restarted:
        rig.start(CONFIG)
    if by_proxy:
        await put(rig, "kept")
        rig.world["note"] = "later work"
    else:
        rig.world["note"] = "kept"
        await put(rig, "later work")
    assert await strict_gate(rig) == "VERIFIED"


async def test_later_work_alone_is_no_repair(rig):
    await rig.call(key="note", value="kept")
    await put(rig, "later work")
    assert await strict_gate(rig) == "FAILED"


async def test_the_proxy_sees_the_repair_of_a_write_whose_secret_is_not_recorded(rig):
    await rig.call(key="note", value="password=hunter2")
    await put(rig, "something else")
    assert (await rig.verifier.gate(strict=True)).status == "UNKNOWN"
    await put(rig, "password=hunter2")
    assert await strict_gate(rig) == "VERIFIED"
    assert b"hunter2" not in rig.stored_bytes()


@pytest.mark.parametrize("reply", [Reply.ACCEPTED, Reply.NONE])
async def test_a_write_that_lands_after_its_follow_up_is_cleared(rig, reply):
    await rig.call(key="note", value="kept", reply=reply)
    assert await strict_gate(rig) == "UNKNOWN"
    rig.world["note"] = "kept"
    assert await strict_gate(rig) == "VERIFIED"


async def test_an_interrupted_write_is_cleared_once_its_effect_is_there(rig):
    await rig.begin(key="note", value="kept")
    await rig.verifier.ledger.close()
    assert await strict_gate(rig) == "UNKNOWN"
    rig.world["note"] = "kept"
    assert await strict_gate(rig) == "VERIFIED"
    await put(rig, "later work")
    assert await strict_gate(rig) == "VERIFIED"


async def test_a_source_that_goes_down_during_a_write_hides_no_loss(rig):
    mutation = await rig.begin(key="note", value="kept")
    rig.world["note"] = Unavailable("down")
    assert (await finish(mutation, Receipt(reply=Reply.OK))).reason == "unavailable"
    del rig.world["note"]
    assert await strict_gate(rig) == "UNKNOWN"
    rig.world["note"] = "kept"
    assert await strict_gate(rig) == "VERIFIED"


@pytest.mark.parametrize("reply", [Reply.OK, Reply.NONE])
@pytest.mark.parametrize("old, new", [("{{ args.key }}", "staged"), ("json == args.value", "exists")])
async def test_a_rule_that_is_aimed_elsewhere_or_weakened_clears_nothing(rig, old, new, reply):
    await rig.call(key="note", value="kept", reply=reply)
    rig.world |= {"staged": "kept", "note": "wrong"}
    assert await strict_gate(rig, CONFIG.replace(old, new)) == "UNKNOWN"


async def test_a_write_that_is_never_repaired_costs_later_ones_only_so_many_looks(rig, monkeypatch):
    async def looks_of_a_write():
        earlier = rig.looks
        await put(rig, "other")
        return rig.looks - earlier

    monkeypatch.setattr(repairs, "MAX_TRIES", 2)
    usual = await looks_of_a_write()
    await rig.call(key="note", value="kept")
    assert [await looks_of_a_write() for _ in range(2)] == [usual + 2, usual]


def put_rule(look="{{ args.key }}", conditions="expect: [after.it.json == args.value]"):
    return CONFIG.replace("{{ args.key }}", look).replace("expect: [after.it.json == args.value]", conditions)


@pytest.mark.parametrize(("next_value", "status"), [("tea", "VERIFIED"), ("jam", "UNKNOWN")])
async def test_a_count_is_repaired_by_the_same_call_and_not_by_another(rig, next_value, status):
    rig.world["orders"] = 0
    rig.start(config := put_rule(conditions="expect: [after.it.json == before.it.json + 1]"))
    await rig.call(key="orders", value="tea")
    await rig.call(key="orders", value=next_value, writes={"orders": 1})
    assert await strict_gate(rig, config) == status


@pytest.mark.parametrize(("next_value", "status"), [("tea", "VERIFIED"), ("jam", "FAILED")])
async def test_a_lost_create_is_repaired_by_its_repeat_under_a_new_id(rig, next_value, status):
    rig.start(config := put_rule(look="{{ result.json.id }}"))
    await finish(await rig.begin(value="tea"), Receipt(reply=Reply.OK, json={"id": "1"}))
    repeat, rig.world["2"] = await rig.begin(value=next_value), next_value
    await finish(repeat, Receipt(reply=Reply.OK, json={"id": "2"}))
    assert await strict_gate(rig, config) == status


async def test_damage_from_a_call_that_erred_is_owed_and_its_effect_is_not(rig):
    conditions = "expect: [after.it.json.a == 1]\n    preserve: [after.it.json.b == before.it.json.b]"
    rig.world["k"] = {"a": 0, "b": 0}
    rig.start(config := put_rule(conditions=conditions))
    await rig.call(key="k", writes={"k": {"a": 0, "b": 9}}, reply=Reply.ERROR)
    assert await strict_gate(rig, config) == "FAILED"
    rig.world["k"] = {"a": 0, "b": 0}
    assert await strict_gate(rig, config) == "VERIFIED"
