"""The official SDK's client on stdio, and its server on every HTTP transport."""

import asyncio

import pytest
from mcp import Client, StdioServerParameters

from tests.entrances.http.notes import RULES, Notes
from tests.entrances.http.test_mcp import TRANSPORTS
from tests.support.stdio import EFFECTCHECK, VERDICT_KEY


@pytest.fixture(scope="module")
def notes():
    notes = Notes()
    with notes.serving() as notes.url:
        yield notes


@pytest.mark.parametrize(("path", "mode"), [*TRANSPORTS, ("/sse", "auto")])
async def test_writes_are_judged_with_the_headers_and_progress_is_not_held_back(notes, tmp_path, path, mode):
    (config := tmp_path / "effectcheck.yaml").write_text(RULES + "budget: 20s\nledger: ledger.db\n")
    args = ["proxy", "-c", str(config), "--upstream", notes.url + path, "--bearer-env", "TOKEN", "-H", "X-Team: blue"]
    notes.go.clear()
    if path == "/json":  # it has no stream for progress
        notes.go.set()

    async def on_progress(*_):
        notes.go.set()

    async with Client(StdioServerParameters(command=EFFECTCHECK, args=args, env={"TOKEN": "ada"}), mode=mode) as client:

        async def save(fault):
            arguments = {"title": f"é {path} {mode} {fault}", "text": "Buy milk", "fault": fault}
            result = await client.call_tool("save_note", arguments, progress_callback=on_progress)
            return result.is_error, result.meta[VERDICT_KEY]["status"], result.meta[VERDICT_KEY]["reason"]

        honest = ["", "held", *(["poll"] if path == "/resumable" else [])]
        assert set(await asyncio.gather(*map(save, honest))) == {(False, "VERIFIED", "observed")}
        assert await save("truncate") == (True, "FAILED", "mismatch")
        read = await client.call_tool("read_note", {"title": f"é {path} {mode} truncate"})
        assert read.content[0].text == "Buy"
        assert (client.protocol_version >= "2026") == ((path, mode) == ("/mcp", "auto"))
    assert {(h["authorization"], h["x-team"]) for h in notes.reads} == {("Bearer ada", "blue")}
