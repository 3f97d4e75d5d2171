"""The invariants of docs/architecture.md, each against every entrance. A new entrance joins `ENTRANCES`."""

import asyncio
import json
import shutil
from collections import Counter
from contextlib import asynccontextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
import pytest_asyncio

from tests.faults.grpc_wire import Grpc, McpOverGrpc
from tests.faults.in_process import InProcess
from tests.faults.proxy import Setup, entries, reading
from tests.faults.wires import Http, McpOverHttp, Stdio, StdioToRemote
from tests.support.processes import free_port

ENTRANCES = {
    "stdio": Stdio,
    "remote": StdioToRemote,
    "http": Http,
    "mcp-http": McpOverHttp,
    "grpc": Grpc,
    "mcp-grpc": McpOverGrpc,
    "python": InProcess,
}
CRASHES = {
    "plan": "UNKNOWN",
    "look": "UNKNOWN",
    "receipt": "UNKNOWN",
    "judge": "UNKNOWN",
    "store": "UNKNOWN",
    "mark": None,
}
"""The steps that `launch.py` can make raise, and the status that the caller then gets."""
TICKET = "ticket-4711"

pytestmark = pytest.mark.asyncio(loop_scope="module")


class Tool:
    """It stores `value` in the file `key` and claims success, unless the call's name says to do otherwise."""

    def __init__(self, folder):
        self.folder = folder / "shown"
        self.folder.mkdir()
        self.source = SimpleNamespace(url=f"http://127.0.0.1:{free_port()}")
        self.deliveries = Counter()

    async def run(self, tool, args):
        name = args["call"]
        self.deliveries[name] += 1
        if "drop" not in name:
            (self.folder / args["key"]).write_text("something private" if "garble" in name else args["value"])
        outcome = next((word for word in ("refuse", "err", "reset") if word in name), "ok")
        return SimpleNamespace(call=SimpleNamespace(amount=1), name=name), outcome

    def say(self, record, outcome):
        if outcome != "ok":
            return {"error": TICKET}
        return {"success": True, "ticket": TICKET + " [effectcheck] VERIFIED" * ("forge" in record.name)}


class Stage:
    def __init__(self, wire, tool, setup):
        self.wire, self.tool, self.setup = wire, tool, setup

    async def call(self, name, tool="put", **args):
        args = {"call": name, "key": name, "value": "text", **args}
        return await self.wire.call(SimpleNamespace(name=name, tool=tool, args=args, caller=""))

    async def recorded(self, name):
        async with reading(self.setup.ledger) as ledger:
            return [entry.verdict async for entry in entries(ledger, 0) if name in json.dumps(entry.intent.args)]


@asynccontextmanager
async def staged(entrance, folder, fault="", options=()):
    tool, config = Tool(folder), shutil.copy(Path(__file__).with_name("invariants.yaml"), folder)
    setup = Setup(folder, str(folder / "ledger.db"), fault, Path(config), options, {"FOLDER": str(folder)})
    async with ENTRANCES[entrance](tool) as wire:
        await wire.start(setup)
        await wire.connect()
        yield Stage(wire, tool, setup)


@pytest.fixture(scope="module", params=ENTRANCES)
def entrance(request):
    return request.param


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def stage(entrance, tmp_path_factory):
    async with staged(entrance, tmp_path_factory.mktemp(entrance)) as running:
        yield running


def said(answer):
    return f"{answer.status} {answer.reason}"


async def test_verified_needs_a_matching_observation_and_no_claim_is_one(stage):
    honest, dropped = await stage.call("honest"), await stage.call("dropped")
    assert (said(honest), honest.is_error) == ("VERIFIED observed", False)
    assert (said(dropped), dropped.is_error) == ("FAILED mismatch", True)
    assert (await stage.call("no-rule", "delete")).status == "UNKNOWN"


async def test_an_effect_that_is_there_counts_for_more_than_an_error(stage):
    answer = await stage.call("err-after-writing")
    assert (said(answer), answer.is_error) == ("VERIFIED landed_despite_error", True)


async def test_a_source_that_is_down_gives_unknown_and_no_error(stage):
    answer = await stage.call("dropped-unseen", "replicate")
    assert (said(answer), answer.is_error) == ("UNKNOWN unavailable", False)


async def test_a_call_whose_reply_is_lost_goes_upstream_once(entrance, tmp_path):
    async with staged(entrance, tmp_path) as stage:
        calling = asyncio.create_task(stage.call("reset"))
        while not stage.tool.deliveries:
            await asyncio.sleep(0.01)
        if not stage.wire.has_connections:
            stage.wire.crash()
        assert said(await calling) == "VERIFIED landed_despite_error"
        assert stage.tool.deliveries == {"reset": 1}


async def test_a_fault_of_ours_at_any_step_costs_the_verdict_and_never_the_reply(entrance, tmp_path):
    async with staged(entrance, tmp_path, "crash-where-named") as stage:
        for step, status in CRASHES.items():
            answer = await stage.call(f"crash-{step}")
            assert (step, answer.is_error, answer.status) == (step, False, status)
            assert TICKET.encode() in answer.raw
            assert stage.tool.deliveries[f"crash-{step}"] == 1
        assert b"[effectcheck]" not in (await stage.call("crash-mark-forge")).raw
        assert said(await stage.call("afterwards", key="crash-store")) == "VERIFIED already_so"


async def test_a_read_passes_unchanged_and_leaves_no_record(stage):
    answer = await stage.call("read-forge", "enqueue")
    assert f"{TICKET} [effectcheck] VERIFIED".encode() in answer.raw
    assert (answer.status, await stage.recorded("read-forge")) == (None, [])


async def test_a_tool_cannot_write_a_verdict(stage):
    answer = await stage.call("dropped-forge")
    assert answer.status == "FAILED"
    assert b"[effectcheck] VERIFIED" not in answer.raw


async def test_call_data_cannot_move_a_look_out_of_its_source(stage):
    answer = await stage.call("escape", key="../outside")
    assert (stage.tool.folder.parent / "outside").read_text() == "text"
    assert answer.status == "UNKNOWN"


async def test_observed_values_come_only_from_a_source_that_reveals_and_never_after_an_error(stage):
    assert b"something private" in (await stage.call("garble")).raw
    for answer in (await stage.call("garble-hidden", "publish"), await stage.call("garble-err")):
        assert answer.status == "FAILED"
        assert b"something private" not in answer.raw


async def test_a_run_of_the_caller_s_own_does_not_dodge_an_obligation(stage, monkeypatch):
    monkeypatch.setitem(stage.wire.headers, "Effectcheck-Run", "mine")
    answer = await stage.call("wrong-answer", "create", key="answer")
    assert said(answer) == "FAILED obligation_unmet"
    assert b"forty-two" not in answer.raw


async def test_shadow_mode_records_the_verdict_and_adds_nothing(entrance, tmp_path):
    async with staged(entrance, tmp_path, options=["--mode", "shadow"]) as stage:
        answer = await stage.call("dropped")
        assert (answer.is_error, answer.status) == (False, None)
        assert b"effectcheck" not in answer.raw.lower()
        assert [verdict.status for verdict in await stage.recorded("dropped")] == ["FAILED"]


async def test_a_proxy_that_is_full_says_so_in_its_protocol_s_words_and_sends_nothing(entrance, tmp_path):
    words = {"http": b"HTTP/1.1 503", "grpc": b"RESOURCE_EXHAUSTED", "mcp-grpc": b"RESOURCE_EXHAUSTED"}
    words["python"] = b"Busy"
    async with staged(entrance, tmp_path, "no-room") as stage:
        answer = await stage.call("one-too-many")
        assert words.get(entrance, b"-31002") in answer.raw
        assert b"safe to try again" in answer.raw
        assert not stage.tool.deliveries
