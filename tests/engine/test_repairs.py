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
