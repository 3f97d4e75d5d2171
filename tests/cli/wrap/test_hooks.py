"""`wrap --hooks`, and `unwrap` after it."""

import json
import shlex

import pytest

from effectcheck.protocols.hook.setup import plugin_commands
from tests.cli.wrap.home import put, run
from tests.support.stdio import EFFECTCHECK

FILES = {
    "claude-code": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "cursor": ".cursor/hooks.json",
    "gemini": ".gemini/settings.json",
    "opencode": ".config/opencode/plugins/effectcheck.js",
    "vscode": ".copilot/hooks/effectcheck.json",
}
MINE = {"matcher": "Bash", "hooks": [{"type": "command", "command": "./lint"}]}


def commands(file):
    """By event."""
    events = json.loads(file.read_text())["hooks"]
    return {e: [hook["command"] for item in items for hook in item.get("hooks", [item])] for e, items in events.items()}


def everything_in(home):
    return {str(path.relative_to(home)) for path in home.rglob("*") if ".local" not in path.parts}


@pytest.mark.parametrize("client", FILES)
def test_a_client_with_no_file_gets_all_three_hooks_and_unwrap_leaves_no_trace(home, client):
    before, file = everything_in(home), home / FILES[client]
    assert run("wrap", "--hooks", client, "-y", "--ledger", "it's mine.db") == 0
    if client == "opencode":
        argvs = list(plugin_commands(file.read_text()).values())
    else:
        argvs = [shlex.split(command) for (command,) in commands(file).values()]
    assert {tuple(argv[:3]) for argv in argvs} == {(EFFECTCHECK, "hook", m) for m in ("before", "after", "stop")}
    assert {argv[-1] for argv in argvs} == {f"--ledger={home}/project/it's mine.db"}

    once = file.read_bytes()
    assert (run("wrap", "--hooks", client, "-y"), file.read_bytes()) == (0, once)
    assert run("wrap", "--hooks", client, "-y", "--ledger", "/other.db") == 0
    assert file.read_text().count("--ledger=/other.db") == len(argvs) == file.read_text().count("--ledger")
    assert (run("unwrap", "-y"), everything_in(home)) == (0, before)


@pytest.mark.parametrize(
    "original",
    [
        "",
        "{}",
        "\ufeff// only a comment",
        '{"hooks": {}}',
        '{\r\n\t"hooks": {"AfterAgent": [ ], /* none */ "BeforeTool": [\r\n\t]},\r\n}\r\n',
        json.dumps({"hooks": {"BeforeTool": [MINE]}, "mcpServers": {"a": {"command": "x"}}}, indent=4),
    ],
)
def test_unwrap_gives_back_the_bytes(home, original):
    file = put(home / FILES["gemini"], original)
    assert run("wrap", "--hooks", "-y") == run("wrap", "-y") == 0
    text = file.read_bytes().decode()
    assert text.count(" hook ") == 3 and text.count("\r\n") == (text.count("\n") if "\r" in original else 0)
    assert (run("unwrap", "gemini", "-y"), file.read_bytes().decode()) == (0, original)


@pytest.mark.parametrize("indent", [None, 2, "\t"])
@pytest.mark.parametrize(
    "settings", [{"model": "a"}, {"hooks": {"Stop": [MINE], "SessionStart": [MINE]}, "model": "a"}]
)
def test_the_hooks_go_behind_the_user_s_in_the_file_s_layout_and_a_later_edit_stays(home, indent, settings):
    file = put(home / FILES["claude-code"], original := json.dumps(settings, indent=indent))
    assert run("wrap", "--hooks", "-y") == 0
    assert file.read_text() == json.dumps(json.loads(file.read_text()), indent=indent)
    assert commands(file)["Stop"] == ["./lint"] * ("hooks" in settings) + [f"{EFFECTCHECK} hook stop"]

    file.write_text(file.read_text().replace('"a"', '"b"'))
    assert (run("unwrap", "-y"), file.read_text()) == (0, original.replace('"a"', '"b"'))


def test_hooks_that_the_user_put_among_ours_stay(home):
    assert run("wrap", "--hooks", "codex", "-y") == 0
    data = json.loads((file := home / FILES["codex"]).read_text())
    data["hooks"]["PreToolUse"][0]["hooks"].insert(0, *MINE["hooks"])
    data["hooks"]["Stop"].append(MINE)
    put(file, data)
    assert (run("unwrap", "-y"), commands(file)) == (0, {"PreToolUse": ["./lint"], "Stop": ["./lint"]})


def test_the_user_s_own_gate_is_joined_and_never_removed(home):
    gate = 'effectcheck hook stop -c "$CLAUDE_PROJECT_DIR/rules.yaml" --strict'
    file = put(home / FILES["claude-code"], {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": gate}]}]}})
    assert run("unwrap", "-y") == run("wrap", "--hooks", "-y") == 0
    assert commands(file)["Stop"] == [gate]
    assert commands(file)["PreToolUse"] == [f'{EFFECTCHECK} hook before -c "$CLAUDE_PROJECT_DIR/rules.yaml"']
    file.write_text(file.read_text() + "\n")
    assert (run("unwrap", "-y"), commands(file)) == (0, {"Stop": [gate]})


def test_only_clients_that_are_there_get_hooks_and_trust_is_left_to_the_user(home, capsys):
    config = put(home / ".codex/config.toml", '[mcp_servers.a]\ncommand = "x"\n')
    before = everything_in(home), config.read_text()
    assert (run("wrap", "--hooks", "--dry-run"), everything_in(home)) == (0, before[0])
    assert run("wrap", "--hooks", "-y") == 0
    assert (everything_in(home) - {FILES["codex"]}, config.read_text()) == before
    assert "Your step: Codex silently skips hooks" in capsys.readouterr().out


def test_hooks_and_servers_get_the_shell_s_ledger_alike(home, monkeypatch):
    monkeypatch.setenv("EFFECTCHECK_LEDGER", "/shell.db")
    file = put(home / FILES["gemini"], {"mcpServers": {"a": {"command": "x"}}})
    assert run("wrap", "-y") == run("wrap", "--hooks", "-y") == 0
    assert file.read_text().count("--ledger=/shell.db") == 4
    assert run("unwrap", "-y", "--only", "a") == 0
    assert file.read_text().count("--ledger=/shell.db") == 3


def test_a_project_s_file_can_be_named(home):
    assert run("wrap", "--hooks", ".cursor/hooks.json", "-y", "--command", "effectcheck") == 0
    file = home / "project/.cursor/hooks.json"
    assert (commands(file)["stop"], json.loads(file.read_text())["version"]) == (
        ["effectcheck hook stop --client cursor"],
        1,
    )


@pytest.mark.parametrize(
    ("client", "content", "message"),
    [
        ("codex", "[]", "not an object"),
        ("codex", '{"hooks": []}', "not an object"),
        ("codex", '{"hooks": {"Stop": {}}}', "hooks.Stop is not a list"),
        ("codex", '{"hooks": ', "expected a value"),
        ("opencode", "export const mine = 1", "wrap did not write it"),
    ],
)
def test_a_file_of_another_shape_is_left_alone(home, capsys, client, content, message):
    file = put(home / FILES[client], content)
    run("wrap", "--hooks", "-y")
    assert message in "".join(capsys.readouterr())
    run("unwrap", "-y", file)
    assert file.read_text() == content


@pytest.mark.parametrize(
    ("argv", "message"),
    [([], "no client with hooks was found"), (["windsurf"], "neither one of"), (["--only", "a"], "are for servers")],
)
def test_a_mistake_is_named(capsys, argv, message):
    assert run("wrap", "--hooks", "-y", *argv) == 2
    assert message in capsys.readouterr().err
