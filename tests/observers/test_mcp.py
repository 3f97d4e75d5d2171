"""The `mcp` source, on the official memory server over stdio and on the official SDK over HTTP."""

import asyncio
import json
import sys
import time
from pathlib import Path

import pytest

from effectcheck import Look, Unavailable, Undecidable
from effectcheck_observers.mcp import McpObserver, McpSource
from effectcheck_observers.tool import ToolQuery
from tests.support import install
from tests.support.http import closed_port
from tests.support.processes import background, free_port, is_alive
from tests.support.recipes import ROOT
from tests.support.stdio import Proxy, effectcheck
from tests.test_docs import blocks

ADA = {"name": "Ada", "entityType": "person", "observations": []}


async def look(query, folder=Path(), **source):
    observer = McpObserver(McpSource(**source), folder)
    return await observer.observe(query, Look(observer.fields, time.monotonic() + 60))


def test_the_manuals_obligation_is_checked_by_a_gate_in_another_process(tmp_path):
    server = install.npm("@modelcontextprotocol/server-memory@2026.8.31") / "node_modules/.bin/mcp-server-memory"
    config, ledger = tmp_path / "effectcheck.yaml", tmp_path / "ledger.db"
    [text] = blocks("sources/mcp.md", "yaml")
    config.write_text(text.replace("mcp-server-memory", str(server)).replace("/srv/task", str(tmp_path)))

    def gate():
        return json.loads(effectcheck("gate", "--json", "-c", config, "--ledger", ledger).stdout)["status"]

    env = {"MEMORY_FILE_PATH": str(tmp_path / "memory.jsonl")}
    with Proxy([server], ledger=ledger, options=["-c", config], env=env) as proxy:
        assert gate() == "FAILED"
        proxy.call("create_entities", entities=[ADA])
        assert "VERIFIED" in proxy.call("effectcheck_status").texts[0]
    assert gate() == "VERIFIED"


async def test_a_server_at_a_url_is_asked_only_what_is_known_to_read():
    url = f"http://127.0.0.1:{(port := free_port())}/mcp"
    save, get = ToolQuery("save_note", {"key": "a", "text": "milk"}), ToolQuery("get_note", {"key": "a"})
    with background([sys.executable, ROOT / "tests/clients/drivers/sdk_server.py", str(port)], port=port):
        with pytest.raises(Undecidable, match="not known to be a read"):
            await look(save, url=url)
        assert (await look(get, url=url)).fields["text"] == ""
        await look(save, url=url, reads=["save_note"])
        assert (await look(get, url=url)).fields["text"] == "milk"
        assert await look(ToolQuery("get_nothing", absent="*"), url=url) == Unavailable(
            "the server has no tool get_nothing"
        )
        assert "check the source's url" in (await look(get, url=f"{url}/elsewhere")).cause


async def test_a_server_that_is_not_there_is_unavailable():
    with closed_port() as port:
        sources = [{"url": f"http://127.0.0.1:{port}"}, {"argv": ["no-such-server"]}, {"argv": ["true"]}]
        for source in [*sources, {"argv": ["true"], "cwd": Path("missing")}]:
            assert isinstance(await look(ToolQuery("get_note"), **source), Unavailable)


async def test_a_server_that_never_answers_ends_with_its_look_and_gets_none_of_our_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("EFFECTCHECK_LEDGER", "postgresql://secret")
    script = 'echo "$$ $NOTES ${EFFECTCHECK_LEDGER-none}" > next; mv next started; exec sleep 60'
    looking = asyncio.create_task(look(ToolQuery("get_note"), tmp_path, argv=["sh", "-c", script], env={"NOTES": "a"}))
    while not (tmp_path / "started").exists():
        await asyncio.sleep(0.01)
    looking.cancel()
    await asyncio.wait([looking])
    pid, *variables = (tmp_path / "started").read_text().split()
    assert (variables, is_alive(int(pid))) == (["a", "none"], False)


@pytest.mark.parametrize(
    "source", [{}, {"argv": ["a"], "url": "http://a"}, {"url": "a:9000"}, {"argv": ["a"], "headers": {"A": "b"}}]
)
def test_a_source_must_name_one_server(source):
    with pytest.raises(ValueError, match="; "):
        McpObserver(McpSource(**source), Path())
