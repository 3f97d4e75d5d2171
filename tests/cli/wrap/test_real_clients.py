"""Real, pinned clients start what `wrap` wrote: a stdio server, a remote server and the hooks."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.entrances.http.notes import RULES
from tests.support import servers
from tests.support.coding_agents import Codex, Gemini, Opencode, can_cut_off_network
from tests.support.hooks import ending_residents
from tests.support.stdio import EFFECTCHECK

pytestmark = pytest.mark.slow

PORT = 8732  # in the agent's own network, so it is always free
URL = f"http://127.0.0.1:{PORT}/mcp"


def codex(agent, command, args):
    approved = 'required = true\ndefault_tools_approval_mode = "approve"\nstartup_timeout_sec = 60'
    agent.configure(f"""
[mcp_servers.files]
command = "{command}"
args = {json.dumps(args)}
{approved}
[mcp_servers.notes]
url = "{URL}"
bearer_token_env_var = "NOTES_TOKEN"
{approved}
[mcp_servers.notes.env_http_headers]
X-Team = "TEAM"
""")
    return lambda server, tool, arguments: [tool, arguments, f"mcp__{server}"]


def gemini(agent, command, args):
    settings = json.loads((agent.home / ".gemini/settings.json").read_text())
    notes = {"httpUrl": URL, "headers": {"Authorization": "Bearer $NOTES_TOKEN", "X-Team": "${TEAM}"}}
    settings["mcpServers"] = {"files": {"command": command, "args": args}, "notes": notes}
    agent.put(".gemini/settings.json", settings)
    return lambda server, tool, arguments: [f"mcp_{server}_{tool}", arguments]


def opencode(agent, command, args):
    headers = {"Authorization": "Bearer {env:NOTES_TOKEN}", "X-Team": "{env:TEAM}"}
    notes = {"type": "remote", "url": URL, "headers": headers, "oauth": False}
    agent.configure(mcp={"files": {"type": "local", "command": [command, *args]}, "notes": notes})
    return lambda server, tool, arguments: [f"{server}_{tool}", arguments]


@pytest.fixture(autouse=True)
def _no_resident_is_left(tmp_path):
    with ending_residents(tmp_path):
        yield


@pytest.mark.parametrize(("kind", "add_servers"), [(Codex, codex), (Gemini, gemini), (Opencode, opencode)])
def test_verdicts_reach_the_model_and_doctor_sees_the_calls(tmp_path, monkeypatch, kind, add_servers):
    if not can_cut_off_network():
        pytest.skip("a real client runs only with no network")
    agent = kind(tmp_path)
    agent.environ |= {"NOTES_TOKEN": "hunter2-hunter2", "TEAM": "blue"}
    command, *args = map(str, servers.filesystem(agent.work))
    call = add_servers(agent, command, args)
    beside = [sys.executable, "-P", Path(__file__).with_name("beside_notes.py"), str(PORT), tmp_path / "headers.json"]
    monkeypatch.setattr(agent, "command", [*beside, *agent.command()].copy)
    (config := tmp_path / "rules.yaml").write_text(RULES + "budget: 20s\n")

    def effectcheck(*argv):
        done = subprocess.run([EFFECTCHECK, *argv], cwd=agent.work, env=agent.environ, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    effectcheck("wrap", "--yes", "-c", config)
    effectcheck("wrap", "--yes", "--hooks")
    requests = agent.play(
        [call("files", "write_file", {"path": str(agent.work / "a.txt"), "content": "x"})],
        [call("notes", "save_note", {"title": "a", "text": "Buy milk", "fault": "truncate"})],
        [agent.shell("touch b.txt")],
    )

    assert "VERIFIED" in json.dumps(requests[1]) and "[effectcheck] FAILED" in json.dumps(requests[2]), agent.output
    (headers, *_), doctor = json.loads((tmp_path / "headers.json").read_text()), effectcheck("doctor")
    assert (headers["authorization"], headers["x-team"]) == ("Bearer hunter2-hunter2", "blue")
    assert re.findall(r"(?m)^  (\w+) +(?:wrapped|installed) +\S+ +[-\d]+ [:\d]+$", doctor) == [
        "files",
        "notes",
        "hooks",
    ], doctor
    effectcheck("unwrap", "--yes")
    assert "hooks  not installed" in (doctor := effectcheck("doctor")) and doctor.count("is not wrapped") == 2
