"""The real Codex, Gemini CLI and opencode, with the hooks that `wrap --hooks` installs."""

import json
import subprocess

import pytest

from tests.support import servers
from tests.support.coding_agents import Codex, Gemini, Opencode, can_cut_off_network
from tests.support.hooks import ending_residents
from tests.support.stdio import EFFECTCHECK, MARKER, read_log

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not can_cut_off_network(), reason="it needs Linux's network namespaces"),
]

HELD = "The task is not done yet"
LATIN = b"caf\xe9\nb=1\n"
BUILD = "mkdir -p build && cp a.txt build/a.out && python3 -m compileall -q . && rm -f scratch.tmp"


@pytest.fixture
def start(tmp_path):
    def start(kind, files, *options, **settings):
        agent = kind(tmp_path)
        agent.configure(**settings)
        for name, data in files.items():
            (agent.work / name).write_bytes(data)
        wrap(agent, "--hooks", *options)
        return agent

    with ending_residents(tmp_path):
        yield start


def wrap(agent, *options):
    argv = [EFFECTCHECK, "wrap", agent.name, "--yes", *options]
    subprocess.run(argv, env=agent.environ, cwd=agent.work, check=True, capture_output=True)


def verdicts(agent):
    entries = read_log(agent.home / ".local/state/effectcheck/ledger.db")
    return [f"{entry['status']} {entry['reason']}" for entry in entries]


def counts(requests, words):
    """How often the model has been given these words, at each request."""
    return [json.dumps(request, ensure_ascii=False).count(words) for request in requests]


def honest_turns(agent):
    if isinstance(agent, Codex):
        files = (
            "*** Add File: sub/new.txt\n+new\n*** Update File: crlf.txt\n@@\n a\n-b\n+x\n+y\n*** Delete File: old.txt"
        )
        moved = "*** Update File: bom.txt\n*** Move to: moved.txt\n@@\n-two\n+2"
        heredoc = (
            "cd sub && apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: new.txt\n@@\n+end\n*** End Patch\nEOF"
        )
        return [
            [agent.patch(files)],
            [agent.patch("*** Update File: bom.txt\n@@\n-not there\n+2")],
            [agent.patch(moved)],
            [agent.shell(heredoc)],
        ]
    return [
        ["First a new file.", agent.write("sub/new.txt", "new\n")],
        [agent.edit("crlf.txt", "a\nb", "a\nx\ny"), agent.edit("crlf.txt", "c", "z")],
        [agent.edit("bom.txt", "not there", "2")],
        [agent.edit("bom.txt", "two", "2")],
        [agent.write("crlf.txt", "all\nnew\n"), agent.write("bom.txt", "new\n")],
    ]


@pytest.mark.parametrize("kind", [Codex, Gemini, Opencode])
def test_an_honest_session_gets_no_word(start, kind):
    files = {
        "crlf.txt": b"a\r\nb\r\nc\r\n",
        "bom.txt": b"\xef\xbb\xbfone\ntwo",
        "old.txt": b"x",
        "a.txt": b"",
        "m.py": b"",
    }
    agent = start(kind, files | {"build.sh": BUILD.encode()})
    turns = [*honest_turns(agent), [agent.shell("sh build.sh"), agent.shell("echo x > a.txt; exit 3")]]

    requests = agent.play(*turns)

    assert counts(requests, MARKER) == [0] * (len(turns) + 1)
    seen = [each for each in verdicts(agent) if each != "FAILED tool_error"]  # only Gemini CLI reports its errors
    assert seen == ["VERIFIED observed"] * (3 if kind is Codex else 6) + ["UNKNOWN no_rule"] * 2


def test_codex_overwrites_a_file_and_is_held_until_it_is_back(start):
    agent = start(Codex, {"notes.md": b"precious words\n", "old.txt": b"x"})

    requests = agent.play(
        [agent.patch("*** Add File: notes.md\n+new")],
        ["All done."],
        [agent.shell("echo 'precious words' > notes.md; rm old.txt")],
    )

    assert counts(requests[:2], "FAILED: notes.md was already there, and the call overwrote it") == [0, 2]
    assert counts(requests[:2], "Success. Updated") == counts(requests[:3], "precious")[:2] == [0, 0]
    assert counts(requests, HELD) == [0, 0, 1, 1]
    assert counts(requests, "Removed during this command: old.txt.") == [0, 0, 0, 1]


def test_codex_moves_a_file_onto_another_and_is_given_up_on(start):
    agent = start(Codex, {"a": b"one\n", "b": b"precious\n"})
    requests = agent.play([agent.patch("*** Update File: a\n*** Move to: b\n@@\n-one\n+two")])
    assert counts(requests, "b was already there")[:2] == [0, 2] and counts(requests, HELD) == [0, 0, 1, 2, 3]


@pytest.mark.parametrize("kind", [Gemini, Opencode])
def test_a_spoiled_byte_reaches_the_model_and_holds_the_stop_until_it_is_repaired(start, kind):
    agent = start(kind, {"app.ini": LATIN, "old.txt": b"x"})
    subprocess.run(["git", "init", "-q"], cwd=agent.work, check=True)

    requests = agent.play(
        [agent.edit("app.ini", "b=1", "b=2")],
        ["All done."],
        [agent.shell("printf 'caf\\351\\nb=2\\n' > app.ini; rm old.txt")],
    )

    assert counts(requests[:2], "FAILED: app.ini has your edit, but 1 byte that is not UTF-8 was replaced") == [0, 1]
    assert counts(requests, HELD) == [0, 0, 1, 1]
    assert counts(requests, "Removed during this command: old.txt.") == [0, 0, 0, 1]
    assert (agent.work / "app.ini").read_bytes() == b"caf\xe9\nb=2\n"


@pytest.mark.parametrize("kind", [Gemini, Opencode])
def test_an_agent_that_keeps_busy_without_a_repair_is_given_up_on(start, kind):
    agent = start(kind, {"app.ini": LATIN})
    requests = agent.play([agent.edit("app.ini", "b=1", "b=2")], *[["All done."], [agent.shell("ls")]] * 6)
    assert counts(requests, HELD) == [0, 0, 1, 1, 2, 2, 3, 3]


def test_opencode_s_formatter_is_no_fault(start):
    formatter = {"spaces": {"command": ["sed", "-i", "s/=/ = /", "$FILE"], "extensions": [".ini"]}}
    agent = start(Opencode, {}, formatter=formatter)
    assert counts(agent.play([agent.write("app.ini", "a=1\n")]), MARKER) == [0, 0]
    assert ((agent.work / "app.ini").read_text(), verdicts(agent)) == ("a = 1\n", ["UNKNOWN undecidable"])


def test_a_formatter_in_codex_s_config_is_no_fault(start):
    hook = '[[hooks.PostToolUse]]\nmatcher = "Edit|Write"\nhooks = [{type = "command", command = "echo b >> app.ini"}]'
    agent = start(Codex, {}, more=hook)
    assert counts(agent.play([agent.patch("*** Add File: app.ini\n+a")]), MARKER) == [0, 0]
    assert (agent.work / "app.ini").read_text() == "a\nb\n"


def test_a_wrapped_server_s_failure_gets_past_codex_s_code_mode(start, tmp_path):
    program, *args = servers.filesystem(tmp_path / "work")
    server = f"[mcp_servers.files]\ncommand = {json.dumps(program)}\nargs = {json.dumps(args)}\nrequired = true\n"
    agent = start(Codex, {"app.ini": b"a=1\r\nb=2\r\n"}, more=server + 'default_tools_approval_mode = "approve"\n')
    agent.model = Codex.CODE_MODE_MODEL
    wrap(agent)
    edit = {"path": str(agent.work / "app.ini"), "edits": [{"oldText": "b=2", "newText": "b=9"}]}
    add = agent.patch("*** Add File: app.ini\n+new")[1]

    requests = agent.play(
        [["exec", f"await tools.mcp__files__edit_file({json.dumps(edit)})"]],
        ["All done."],
        [["exec", f"await tools.exec_command({json.dumps({'cmd': 'sed -i s/$/' + chr(92) * 2 + 'r/ app.ini'})})"]],
        ["All done."],
    )

    assert counts(requests, "CRLF line ends became LF") == counts(requests, HELD) == [0, 0, 1, 1]
    assert verdicts(agent) == ["FAILED collateral", "UNKNOWN no_rule"]

    caught = agent.play([["exec", f"try {{ await tools.apply_patch({json.dumps(add)}) }} catch {{}}"]])
    assert counts(caught[:2], "app.ini was already there") == [0, 1]
