"""`doctor` on homes in each state that a user can be in."""

import json
import re
import shlex

import pytest

from tests.cli.wrap.home import put, run
from tests.support import servers
from tests.support.processes import free_port
from tests.support.stdio import EFFECTCHECK, Client

SERVERS = {"mcpServers": {"files": {"command": "x"}}}
TIME = r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d"


@pytest.fixture
def doctor(capsys):
    def ask(code=0):
        """What it says of each client, with single spaces."""
        capsys.readouterr()
        assert run("doctor") == code
        parts = re.sub(" +", " ", capsys.readouterr().out).split("\n\n")
        return {part.partition("\n")[0]: part for part in parts[:-1]} | {"": parts[-1]}

    return ask


def test_an_empty_home_stays_empty(home, doctor):
    assert doctor()[""].startswith("Not found: claude-desktop, claude-code, codex, cursor, gemini, opencode, vscode,")
    assert [path.name for path in home.iterdir()] == ["project"]


def test_each_gap_names_a_command_that_closes_it(home, doctor):
    put(home / ".codex/config.toml", '[mcp_servers."my files"]\ncommand = "x"\n[mcp_servers.off]\nenabled = false')
    said = doctor()["codex"]
    assert "my files not wrapped" in said and "off switched off" in said and "hooks not installed" in said
    for command in re.findall("Run `effectcheck (.*)`", said):
        assert run(*shlex.split(command), "-y") == 0

    said, ledger = doctor()["codex"], home / ".local/state/effectcheck/ledger.db"
    assert f"my files wrapped {ledger} never" in said and f"hooks installed {ledger} never" in said
    assert "Run `" not in said and "trust them with /hooks" in said and not ledger.exists()


def test_a_call_counts_only_for_the_client_that_made_it(home, doctor):
    command, *args = map(str, servers.filesystem(home / "project"))
    for name in (".cursor/mcp.json", ".gemini/settings.json"):
        file = put(home / name, {"mcpServers": {"files": {"command": command, "args": args}}})
    assert run("wrap", "-y") == 0
    entry = json.loads(file.read_text())["mcpServers"]["files"]
    with Client([entry["command"], *entry["args"]]) as client:
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}}
        client.request("initialize", {**hello, "clientInfo": {"name": "gemini-cli-mcp-client", "version": "1"}})
        client.call("write_file", path=str(home / "project/a.txt"), content="x")

    said = doctor()
    assert re.search(rf"files wrapped \S+ {TIME}\n", said["gemini"])
    assert re.search(r"files wrapped \S+ never", said["cursor"])


def test_ledgers_that_differ_are_pointed_out_without_a_password(home, doctor):
    put(home / ".gemini/settings.json", SERVERS)
    run("wrap", "-y", "-c", put(home / "c.yaml", "version: 1\nledger: team.db\n"))
    run("wrap", "-y", "--hooks", "--ledger", f"postgresql://me:hunter2@127.0.0.1:{free_port()}/db")
    said = doctor(1)["gemini"]
    assert f"files wrapped {home}/team.db" in said and f"effectcheck log --ledger {home}/team.db" in said
    assert "more than one ledger" in said and "A ledger cannot be read" in said and "hunter2" not in said


@pytest.mark.parametrize(
    ("content", "message", "code"),
    [
        ({"command": "/gone/effectcheck", "args": ["proxy", "--", "x"]}, "which s starts, was not found", 1),
        ({"command": EFFECTCHECK, "args": ["proxy", "-c", "/gone.yaml", "--", "x"]}, "config of s does not load", 1),
        ({"command": EFFECTCHECK, "args": ["proxy", "-c", "${root}/c", "--", "x"]}, "s wrapped unknown unknown", 0),
        ({"command": EFFECTCHECK, "args": ["proxy", "-c", "near.yaml", "--", "x"]}, "s wrapped unknown unknown", 0),
        ({"command": "uvx", "args": ["effectcheck", "proxy", "--", "x"]}, "s wrapped by hand", 0),
        ({"url": "https://tools.example", "auth": {}}, "s cannot be wrapped: the client logs in", 0),
        ('{"a" 1}', "mcp.json:1: expected a colon", 1),
    ],
)
def test_trouble_with_a_server_is_named(home, doctor, content, message, code):
    put(home / ".cursor/mcp.json", content if isinstance(content, str) else {"mcpServers": {"s": content}})
    assert message in doctor(code)["cursor"]


@pytest.mark.parametrize(
    ("client", "name", "content"),
    [
        ("codex", ".codex/config.toml", "[features]\nhooks = false"),
        ("gemini", ".gemini/settings.json", {"hooksConfig": {"enabled": False}}),
        ("claude-code", "project/.claude/settings.local.json", {"disableAllHooks": True}),
    ],
)
def test_hooks_that_the_user_switched_off_stay_off_and_are_named(home, doctor, client, name, content):
    put(home / name, content)
    assert run("wrap", "--hooks", client, "-y") == 0
    assert "hooks switched off" in (said := doctor()[client]) and f"in {home / name}" in said


def test_a_gate_alone_is_a_part_of_the_hooks(home, doctor):
    put(home / ".cursor/hooks.json", {"hooks": {"stop": [{"command": f"{EFFECTCHECK} hook stop"}]}})
    assert "It has no hook for before and after" in doctor()["cursor"]
