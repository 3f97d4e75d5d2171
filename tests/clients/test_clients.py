"""Real clients accept every reply, and real agent frameworks show the verdict to the model."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import install, servers
from tests.support.stdio import MARKER, VERDICT_KEY, proxy_argv

DRIVERS = Path(__file__).with_name("drivers")
EXAMPLE = Path(__file__).parents[2] / "examples/agent"
WANT = ["VERIFIED", "FAILED", None, "UNKNOWN", "FAILED"]
NOTES = """\
version: 1
rules:
  - name: save-note
    match: {tool: save_note}
    observe: {note: {from: upstream, tool: get_note, arguments: {key: "{{ args.key }}"}}}
    expect: [after.note.text == args.text]
"""


@pytest.fixture
def job(tmp_path):
    """An honest write, a false success, a read, a write that cannot be judged, and the server's own error."""
    work = tmp_path / "work"
    work.mkdir()
    (work / "app.ini").write_bytes(b"a=1\r\nb=2\r\n")
    (tmp_path / "c.yaml").write_text(
        "version: 1\npacks: {filesystem/create_directory: false}\ninfer: false\nbudget: 20s\n"
    )
    return {
        "server": proxy_argv(servers.filesystem(work), tmp_path / "ledger.db", "-c", tmp_path / "c.yaml"),
        "calls": [
            ("write_file", {"path": str(work / "a"), "content": "x"}),
            ("edit_file", {"path": str(work / "app.ini"), "edits": [{"oldText": "b=2", "newText": "b=9"}]}),
            ("read_text_file", {"path": str(work / "a")}),
            ("create_directory", {"path": str(work / "d")}),
            ("write_file", {"path": str(tmp_path / "outside"), "content": "x"}),
        ],
    }


def frameworks():
    return (
        install.venv("openai-agents==0.28.0", "pydantic-ai-slim[mcp]==2.82.0", "langchain[mcp]==1.7.1") / "bin/python"
    )


def output_of(*argv, **options):
    return subprocess.run(argv, stdout=subprocess.PIPE, text=True, check=True, **options).stdout


def status_of(meta):
    return (meta or {}).get(VERDICT_KEY, {}).get("status")


async def results_in_python(server, calls, **options):
    from mcp import Client, StdioServerParameters

    async with Client(StdioServerParameters(command=server[0], args=server[1:]), **options) as client:
        await client.list_tools()
        return [await client.call_tool(*call) for call in calls], client.protocol_version


async def test_the_python_client_accepts_every_reply(job):
    results, _ = await results_in_python(**job)
    assert [status_of(result.meta) for result in results] == WANT


@pytest.mark.parametrize(("mode", "year"), [("auto", "2026"), ("legacy", "2025")])
async def test_the_python_client_and_server_work_through_the_proxy_in_both_eras(tmp_path, mode, year):
    (tmp_path / "c.yaml").write_text(NOTES)
    options = ("-c", tmp_path / "c.yaml", "--budget", "20s")
    server = proxy_argv([sys.executable, DRIVERS / "sdk_server.py"], tmp_path / "ledger.db", *options)
    calls = [("save_note", {"key": "a", "text": text}) for text in ("short", "far too long")]

    (honest, truncated), version = await results_in_python(server, calls, mode=mode)

    assert version.startswith(year)
    assert (status_of(honest.meta), set(honest.structured_content)) == ("VERIFIED", {"key", "effectcheck"})
    assert (status_of(truncated.meta), truncated.is_error) == ("FAILED", True)


@pytest.mark.parametrize("package", ["@modelcontextprotocol/sdk", "@modelcontextprotocol/client"])
def test_the_typescript_clients_accept_every_reply(job, package):
    modules = install.npm("@modelcontextprotocol/sdk@1.32.3", "@modelcontextprotocol/client@2.6.0") / "node_modules"
    argv = (install.node(), DRIVERS / "typescript.cjs", json.dumps({**job, "package": package}))

    results = json.loads(output_of(*argv, env={**os.environ, "NODE_PATH": str(modules)}))

    assert [status_of(result.get("_meta")) for result in results] == WANT


@pytest.mark.parametrize("framework", ["openai_agents", "openai_agents_structured", "pydantic_ai", "langchain"])
def test_the_model_is_shown_the_verdict(job, framework):
    shown = json.loads(output_of(frameworks(), DRIVERS / "frameworks.py", json.dumps({**job, "framework": framework})))

    assert [next((s for s in ("VERIFIED", "FAILED", "UNKNOWN") if s in text), None) for text in shown] == WANT
    assert "CRLF" in shown[1] and MARKER in shown[1]
    assert not any("Successfully wrote" in text for text in shown)


def test_the_example_agent_errs_is_told_recovers_and_passes_the_gate():
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environ = {**os.environ, "PATH": path, "EFFECTCHECK_BUDGET": "20s"}

    lines = output_of(frameworks(), EXAMPLE / "agent.py", *servers.filesystem(), env=environ).splitlines()

    told = [line.split(":")[0] for line in lines if line.startswith(MARKER)]
    assert told == [f"{MARKER} FAILED", f"{MARKER} VERIFIED"]
    assert lines[-2].startswith("VERIFIED: 1 of 1 obligation met")
