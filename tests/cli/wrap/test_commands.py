"""`wrap` and `unwrap` on files where the clients keep them."""

import codecs
import io
import json
import re
import sys
from pathlib import Path

import pytest

from tests.cli.wrap.home import put, run
from tests.support import servers
from tests.support.stdio import EFFECTCHECK, Client, effectcheck, read_log

SERVER = {"command": "npx", "args": ["-y", "files"], "env": {"API_TOKEN": "hunter2-hunter2"}}
COMMENTED = """// Mine, café
{
  "inputs": [{"id": "key", "type": "promptString"}],
  "servers": {
    /* "old": {"command": "x"}, */
    "files": {
      "type": "stdio",
      "command": "npx", // not node
      "args": ["-y", "files", "${workspaceFolder}",],
    },
    "bare": {"command": "clock"},
    "search": {"type": "http", "url": "https://tools.example/mcp", "oauth": {}},
  },
}
"""


@pytest.fixture
def file(home):
    return put(home / "mcp.json", {"mcpServers": {"files": SERVER}})


def wrapped(path):
    return path.read_text().count(EFFECTCHECK)


def test_a_client_with_no_path_to_effectcheck_gets_verdicts_from_a_wrapped_server(home):
    work = home / "project"
    command, *args = map(str, servers.filesystem(work))
    file = put(home / "mcp.json", {"mcpServers": {"files": {"command": command, "args": args}}})
    (work / "c.yaml").write_text("version: 1\nbudget: 20s\n")

    done = effectcheck("wrap", file, "--yes", "-c", "c.yaml", "--ledger", "ledger.db", "--run", "desk")
    assert done.returncode == 0, done.stderr

    entry = json.loads(file.read_text())["mcpServers"]["files"]
    with Client([entry["command"], *entry["args"]], cwd=Path("/"), env={"PATH": "/usr/bin:/bin"}) as client:
        client.initialize()
        assert client.call("write_file", path=str(work / "a.txt"), content="x").status == "VERIFIED"
    assert [verdict["run"] for verdict in read_log(work / "ledger.db")] == ["desk"]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_LE, "utf-16-le"), (codecs.BOM_BE, "utf-16-be")],
)
def test_wrap_then_unwrap_gives_back_the_bytes_even_when_each_runs_twice(file, capsys, mark, encoding, end):
    original = mark + COMMENTED.replace("\n", end).encode(encoding)
    file.write_bytes(original)

    assert run("wrap", file, "--yes") == 0
    once = file.read_bytes()
    assert once.startswith(mark) and once.decode(encoding).count(EFFECTCHECK) == 2
    backup = Path(re.search("The backup is (.*)", capsys.readouterr().out)[1])
    assert (backup.read_bytes(), backup.stat().st_mode & 0o777) == (original, 0o600)
    assert (run("wrap", file, "--yes"), file.read_bytes(), len(list(backup.parent.iterdir()))) == (0, once, 1)

    for _ in range(2):
        assert (run("unwrap", file, "--yes"), file.read_bytes()) == (0, original)


@pytest.mark.parametrize(("platform", "settings"), [("darwin", "Library/Application Support"), ("linux", ".config")])
def test_each_client_s_files_are_found(home, monkeypatch, platform, settings):
    monkeypatch.setattr(sys, "platform", platform)
    usual, code = {"mcpServers": {"files": SERVER}}, {"servers": {"files": SERVER}}
    codex = '[mcp_servers.files]\ncommand = "npx"\n'
    opencode = {"mcp": {"servers": {"type": "local", "command": ["npx", "files"]}, "off": {"enabled": False}}}
    clients = {
        "claude-desktop": {f"{settings}/Claude/claude_desktop_config.json": usual},
        "claude-code": {".claude.json": {**usual, "projects": {"/a": usual, "/b": {}}}, "project/.mcp.json": usual},
        "cursor": {".cursor/mcp.json": usual, "project/.cursor/mcp.json": usual},
        "codex": dict.fromkeys([".codex/config.toml", ".codex/work.config.toml", "project/.codex/config.toml"], codex),
        "gemini": {".gemini/settings.json": {**usual, "mcp": {"allowed": []}}, "project/.gemini/settings.json": usual},
        "opencode": dict.fromkeys([".config/opencode/opencode.json", "project/opencode.jsonc"], opencode),
        "windsurf": {".codeium/windsurf/mcp_config.json": usual},
        "vscode": {
            f"{settings}/Code/User/mcp.json": code,
            f"{settings}/Code/User/profiles/1f/mcp.json": code,
            "project/.vscode/mcp.json": code,
        },
    }
    paths = [put(home / name, data) for files in clients.values() for name, data in files.items()]
    for client, files in clients.items():
        assert not any(wrapped(home / name) for name in files)
        assert run("wrap", client, "--yes") == 0
        assert all(wrapped(home / name) == json.dumps(data).count("npx") for name, data in files.items())
    assert run("unwrap", "--yes") == 0
    assert not any(map(wrapped, paths))


@pytest.mark.parametrize(
    ("client", "variable", "value", "name"),
    [
        ("codex", "CODEX_HOME", "moved", "moved/config.toml"),
        ("gemini", "GEMINI_CLI_HOME", "moved", "moved/.gemini/settings.json"),
        ("opencode", "XDG_CONFIG_HOME", "moved", "moved/opencode/opencode.jsonc"),
        ("opencode", "OPENCODE_CONFIG_DIR", "moved", "moved/opencode.json"),
        ("opencode", "OPENCODE_CONFIG", "mine.json", "mine.json"),
    ],
)
def test_a_client_s_own_variable_moves_its_file(home, monkeypatch, client, variable, value, name):
    monkeypatch.setenv(variable, str(home / value))
    file = put(home / name, 'mcp_servers.a.command = "x"' if client == "codex" else {"mcpServers": {"a": SERVER}})
    assert (run("wrap", client, "--yes"), wrapped(file)) == (0, 1)


def test_a_file_with_two_names_keeps_both(file, home):
    (other := home / "other.json").hardlink_to(file)
    assert (run("wrap", file, "--yes"), wrapped(other), file.samefile(other)) == (0, 1, True)


def test_a_file_over_the_limit_is_refused_unread(file, capsys):
    with file.open("r+b") as opened:
        opened.truncate(64 * 2**20 + 1)
    assert run("wrap", file, "--yes") == 2
    assert "over the limit of 64 MB" in capsys.readouterr().err


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(("answer", "saved"), [("y\n", 1), ("\n", 0), ("no\n", 0), ("", 0)])
def test_the_change_is_shown_before_the_question(file, monkeypatch, capsys, answer, saved):
    monkeypatch.setattr(sys, "stdin", Terminal(answer))
    assert (run("wrap", file), wrapped(file)) == (0, saved)
    shown = f"{file}\n  files\n    - npx -y files\n    + {EFFECTCHECK} proxy -- npx -y files\n  Save this change?"
    assert capsys.readouterr().out.startswith(shown)


def test_nothing_is_saved_in_a_dry_run_or_with_nobody_to_ask(file, capsys):
    assert (run("wrap", file, "--dry-run"), run("wrap", file), wrapped(file)) == (0, 2, 0)
    assert "add --yes" in capsys.readouterr().err


def test_secrets_and_control_characters_are_not_shown(file, capsys):
    args = ["--api-key", "hunter2", "postgresql://me:hunter2@db/app", "TOKEN=hunter2"]
    put(file, {"mcpServers": {"\x1b[2J": {**SERVER, "args": args}}})
    assert run("wrap", file, "--yes") == 0
    assert not re.search("hunter2|\x1b", capsys.readouterr().out)
    assert json.loads(file.read_text())["mcpServers"]["\x1b[2J"]["args"][-4:] == args


def test_an_edit_that_is_made_while_the_question_is_open_is_not_lost(file, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", Terminal())
    monkeypatch.setattr("builtins.input", lambda _: file.write_text("{}") and "y")
    assert (run("wrap", file), file.read_text()) == (2, "{}")
    assert "changed meanwhile" in capsys.readouterr().err
    assert sorted(path.name for path in file.parent.iterdir()) == [".local", "mcp.json", "project"]


@pytest.mark.parametrize(
    ("content", "message"),
    [(b'{\n"a": 1\n"b": 2}', ":3: expected a comma or }"), (b'{\n"a": "caf\xe9"}', ":2: the text is not UTF-8")],
)
def test_a_file_that_cannot_be_parsed_is_left_alone_and_the_others_go_ahead(file, home, capsys, content, message):
    (bad := home / "bad.json").write_bytes(content)
    assert (run("wrap", bad, file, "--yes"), bad.read_bytes(), wrapped(file)) == (2, content, 1)
    assert capsys.readouterr().err.startswith(f"{bad}{message}")


def test_a_link_stays_a_link_and_the_mode_stays(file, home):
    file.chmod(0o640)
    (link := home / "link.json").symlink_to(file)
    assert run("wrap", link, file, "--yes") == 0
    assert (link.is_symlink(), wrapped(file), file.stat().st_mode & 0o777) == (True, 1, 0o640)


def test_nothing_is_saved_to_a_read_only_file_or_without_a_backup(file, monkeypatch):
    file.chmod(0o444)
    assert (run("wrap", file, "--yes"), wrapped(file)) == (2, 0)
    file.chmod(0o644)
    monkeypatch.setenv("XDG_STATE_HOME", str(file))
    assert (run("wrap", file, "--yes"), wrapped(file)) == (2, 0)


def test_one_server_can_be_wrapped_with_a_command_that_a_team_shares(file):
    put(file, {"mcp": {"servers": {"files": SERVER, "other": SERVER}}})
    assert run("wrap", file, "--yes", "--only", "files") == 0
    assert run("wrap", file, "--yes", "--only", "files", "--command", "effectcheck") == 0
    assert [entry["command"] for entry in json.loads(file.read_text())["mcp"]["servers"].values()] == [
        "effectcheck",
        "npx",
    ]


def test_a_path_in_an_installer_s_cache_is_not_written(file, home, monkeypatch, capsys):
    (home / "CACHEDIR.TAG").touch()
    monkeypatch.setattr(sys, "prefix", str(home / "archive-v0/abc"))
    assert (run("wrap", file, "--yes"), wrapped(file)) == (2, 0)
    assert "runs from a cache" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["cursor"], "no config of cursor was found"),
        (["curser"], "neither a file nor one of claude-desktop"),
        (["--only", "flies"], "no server is named flies"),
        (["--mode", "quiet"], "there is no mode quiet"),
        (["-c", "none.yaml"], "there is no file"),
        (["--command", "/bin/true"], "a program called effectcheck"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(file, capsys, argv, message):
    assert (run("wrap", "--yes", file, *argv), wrapped(file)) == (2, 0)
    assert message in capsys.readouterr().err


def test_a_config_that_would_keep_every_server_from_starting_gets_a_warning(file, capsys):
    Path("c.yaml").write_text("version: 1\nbudget: ${SET_BY_THE_CLIENT}\n")
    assert run("wrap", file, "-c", "c.yaml", "--yes") == 0
    warning = capsys.readouterr().err
    assert "c.yaml:2: budget: the variable SET_BY_THE_CLIENT is not set" in warning and "does not load" in warning
    assert wrapped(file) == 1


def options_of(file):
    args = json.loads(file.read_text())["mcpServers"]["files"]["args"]
    return args[1 : args.index("--")]


@pytest.mark.parametrize(
    "variable, ledger", [("XDG_STATE_HOME", "mine/effectcheck/ledger.db"), ("EFFECTCHECK_LEDGER", "mine")]
)
def test_a_wrapped_server_gets_the_ledger_that_the_shell_s_variables_choose(file, home, monkeypatch, variable, ledger):
    original = file.read_bytes()
    monkeypatch.setenv(variable, str(home / "mine"))
    run("wrap", "-y", file)
    assert options_of(file) == [f"--ledger={home / ledger}"]
    run("unwrap", "-y", file)
    assert file.read_bytes() == original


def test_the_shell_s_ledger_gives_way_to_one_that_the_user_chose(file, home, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(home / "mine"))
    (config := home / "effectcheck.yaml").write_text("version: 1\nledger: team.db\n")
    run("wrap", "-y", file)
    run("wrap", "-y", file, "-c", config)
    assert options_of(file) == [f"--config={config}"]

    put(file, {"mcpServers": {"files": SERVER}})
    run("wrap", "-y", file, "--ledger", home / "chosen.db")
    run("wrap", "-y", file)
    assert options_of(file) == [f"--ledger={home / 'chosen.db'}"]

    run("wrap", "-y", put(file, {"mcpServers": {"files": {**SERVER, "env": {"EFFECTCHECK_LEDGER": "own.db"}}}}))
    assert options_of(file) == []


def test_a_ledger_s_url_is_not_copied_from_the_shell_into_a_client_s_file(file, monkeypatch, capsys):
    monkeypatch.setenv("EFFECTCHECK_LEDGER", "postgresql://me:hunter2@db/app")
    run("wrap", "-y", file)
    assert options_of(file) == [] and "a client will not pass them on" in capsys.readouterr().err
