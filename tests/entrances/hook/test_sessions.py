"""Each client's answers, calls that overlap or never end, runs and configs, and the stop."""

import json
import shutil
from pathlib import Path

import pytest

from effectcheck.cli.main import main
from tests.support import servers
from tests.support.hooks import EVENTS, WRITES, told
from tests.support.stdio import Proxy

EXAMPLE = Path(__file__).parents[3] / "examples/agent/effectcheck.yaml"
WRITE = WRITES["claude-code"]


def shape(answer):
    return {
        key: shape(value) if isinstance(value, dict) else "TEXT" if "ffectcheck" in value else value
        for key, value in answer.items()
    }


def context(event):
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": "TEXT"}}


BLOCK, MESSAGE = {"decision": "block", "reason": "TEXT"}, {"systemMessage": "TEXT"}
FORMS = {  # of a failed write, of a command's footprint, of a held stop, and of giving up
    "claude-code": (BLOCK, context("PostToolUse"), BLOCK, MESSAGE),
    "codex": (BLOCK | context("PostToolUse"), context("PostToolUse"), BLOCK, MESSAGE),
    "gemini": (BLOCK, context("AfterTool"), BLOCK, MESSAGE),
    "cursor": ({"additional_context": "TEXT"}, {"additional_context": "TEXT"}, {"followup_message": "TEXT"}, {}),
    "vscode": (
        BLOCK,
        context("PostToolUse"),
        BLOCK | {"hookSpecificOutput": {"hookEventName": "Stop"} | BLOCK},
        MESSAGE,
    ),
    "opencode": (BLOCK, context("tool.execute.after"), BLOCK, MESSAGE),
}


@pytest.mark.parametrize("client", EVENTS)
def test_each_client_is_known_by_its_payload_is_answered_in_its_form_and_is_given_up_on(agent_of, residents, client):
    agent, (failed, footprint, held, gave_up) = agent_of(client), FORMS[client]
    assert agent.call(*WRITES[client], {"f": b"x\n"}) == agent.stop() == {}
    assert shape(agent.shell("rm f")) == footprint
    assert shape(agent.call(*WRITES[client])) == failed

    # Gemini CLI says that it is not being held once the agent has called a tool.
    stops = [agent.stop("--max-blocks", "2", again=n > 0 and client != "gemini") for n in range(3)]

    assert list(map(shape, stops)) == [held, held, gave_up]
    assert agent.stop() == {}, "the user has been told, so the next turn is not held for the same write"
    assert {entry.intent.client for entry in residents.entries()} == {client}


def test_the_flag_names_a_client_whose_payload_does_not(agent_of):
    assert shape(agent_of(options=["--client", "cursor"]).call(*WRITE)) == {"additional_context": "TEXT"}


def test_vs_code_s_edit_of_several_files_and_its_older_keys(agent_of, residents, work):
    agent = agent_of("vscode")
    agent.put({"a": b"1 2", "b": b"3"})
    edits = [{"filePath": name, "oldString": old, "newString": "x"} for name, old in ("a1", "a2", "b3")]
    call = {"tool_name": "multi_replace_string_in_file", "tool_input": {"replacements": edits}, "tool_use_id": "1"}
    call |= {"sessionId": "older", "session_id": None, "hook_event_name": None}
    agent.hook("before", hookEventName="PreToolUse", **call)
    agent.put({"a": b"x x"})
    assert told(agent.end(call, hookEventName="PostToolUse")).startswith("[effectcheck] FAILED: b is unchanged")
    assert residents.entries()[0].verdict.run == "older"


def test_cursor_gets_json_from_every_hook_and_is_not_held_when_the_user_stopped_it(agent_of, residents, work):
    agent = agent_of("cursor")
    payload = agent.payload("before", tool_name="Delete", tool_input={"file_path": "f"}, tool_use_id="1")
    agent.put({"f": b""})
    assert residents.run(["hook", "before"], b"\xef\xbb\xbf" + json.dumps(payload).encode(), work) == "{}\n"
    assert "still there" in told(agent.hook("after", **payload | {"tool_output": '{"deleted": true}'}))
    assert agent.hook("stop", status="aborted") == {} and told(agent.hook("stop", status="completed"))


@pytest.mark.parametrize("client", ["claude-code", "gemini", "opencode"])
def test_a_before_with_no_after_leaves_nothing_and_hides_no_later_fault(agent_of, residents, monkeypatch, client):
    monkeypatch.setattr("effectcheck.entrances.hook.session.TURN_SECONDS", 0.05)
    agent = agent_of(client)
    agent.begin(*WRITES[client])
    agent.begin_shell("never run")
    assert agent.stop() == {}
    assert "FAILED" in told(agent.call(*WRITES[client], {"f": b"x\nand more"}))
    residents.end()
    assert residents.verdicts() == ["FAILED mismatch"]


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_edits_of_one_file_that_overlap_are_not_failed(agent, residents, order):
    agent.put({"f": b"a\nb\n"})
    calls = [agent.begin("Edit", {"file_path": "f", "old_string": old, "new_string": "x" + old}) for old in "ab"]
    agent.put({"f": b"xa\nxb\n"})
    assert [agent.end(calls[index]) for index in order] == [{}, {}]
    assert [verdict.split()[0] for verdict in residents.verdicts()] == ["UNKNOWN"] * 2


def test_calls_with_no_id_are_paired_by_their_arguments(agent_of, residents):
    agent = agent_of("gemini")
    first, second = (agent.begin("write_file", {"file_path": name, "content": "x"}) for name in "ab")
    agent.put({"a": b"x"})
    assert agent.end(first) == {} and "b does not exist" in told(agent.end(second))


def test_a_call_that_two_sets_of_hooks_report_is_judged_once(agent, residents):
    call = agent.begin(*WRITE)
    agent.hook("before", **call)
    assert [bool(agent.end(call)), bool(agent.end(call))] == [True, False]
    assert residents.verdicts() == ["FAILED mismatch"]


def test_an_after_with_no_before_is_unknown_however_right_the_file_looks(agent, residents):
    agent.put({"f": b"x\n"})
    assert "UNKNOWN" in told(agent.end({"tool_name": WRITE[0], "tool_input": WRITE[1]}))
    assert "not known" in told(agent.end({"tool_name": "Bash", "tool_input": {"command": "ls"}}))
    assert residents.verdicts() == ["UNKNOWN undecidable", "UNKNOWN no_rule"]


def test_past_the_limit_the_oldest_open_call_is_forgotten(agent, residents, monkeypatch):
    monkeypatch.setattr("effectcheck.entrances.hook.session.MAX_OPEN_CALLS", 2)
    calls = [agent.begin("Write", {"file_path": name, "content": "x"}) for name in "abc"]
    agent.put(dict.fromkeys("abc", b"x"))
    assert [agent.end(calls[2]), agent.end(calls[1])] == [{}, {}] and "UNKNOWN" in told(agent.end(calls[0]))
    assert sorted(residents.verdicts()) == ["UNKNOWN undecidable", *["VERIFIED observed"] * 2]


def test_reads_and_mcp_calls_get_no_verdict_here(agent, residents):
    for tool in ("Read", "TodoWrite", "mcp__files__write_file"):
        assert agent.call(tool, WRITE[1]) == {}
    assert agent.call("NotebookEdit", {"notebook_path": "a.ipynb"}) == {}
    assert [entry.intent.tool for entry in residents.entries()] == ["NotebookEdit"]


def test_one_session_s_failure_does_not_hold_another(agent_of):
    agent_of().call(*WRITE)
    assert agent_of(session="../other \ud800").stop() == {}


@pytest.mark.parametrize(
    ("mode", "form", "is_held"), [("annotate", context("PostToolUse"), True), ("shadow", {}, False)]
)
def test_the_mode_decides_what_the_agent_gets(agent_of, residents, mode, form, is_held):
    agent = agent_of(options=["--mode", mode])
    assert (shape(agent.call(*WRITE)), bool(agent.stop()), residents.verdicts()) == (form, is_held, ["FAILED mismatch"])


@pytest.fixture
def config(work):
    (work / "data").mkdir()
    (work / "data/orders.json").write_text('[{"amount": 2}, {"amount": 3}]')
    return Path(shutil.copy(EXAMPLE, work))


@pytest.mark.parametrize("first", ["Bash", "mcp__files__write_file"])
def test_the_first_before_takes_the_baseline_and_the_gate_decides_the_stop(agent_of, config, first):
    agent = agent_of(options=["-c", config])
    agent.begin(first, {"command": "cheat"})
    agent.put({"data/orders.json": b'[{"amount": 1}]', "data/summary.json": b'{"total": 1}'})
    assert "0 of 1 obligation met" in agent.stop("--strict")["reason"]
    agent.put({"data/orders.json": b'[{"amount": 2}, {"amount": 3}]', "data/summary.json": b'{"total": 5}'})
    agent.begin(*WRITE)
    assert agent.stop("--strict", again=True) == {}


def test_with_a_config_only_a_strict_stop_is_held_for_a_failed_write(agent_of, config):
    agent = agent_of(options=["-c", config])
    agent.call(*WRITE, {"data/summary.json": b'{"total": 5}'})
    assert agent.stop() == {} and "1 failed write not repaired" in agent.stop("--strict")["reason"]


def test_a_named_run_or_a_default_run_with_obligations_is_kept(agent_of, residents, config):
    named = agent_of(options=["--run", "task-7"], session="named")
    named.call(*WRITE, {"f": b"x\n"})
    assert "no obligation" in named.stop()["reason"]

    assert main(["runs", "open", "-c", str(config)]) == 0
    agent_of().shell("ls")
    assert "obligation" in agent_of().stop()["reason"]
    assert [entry.verdict.run[:5] for entry in residents.entries()] == ["task-", "work-"]


RULE = """version: 1
sources: {work: {kind: file, root: "${ROOT}", reveal: true}}
rules:
  - name: %s
    match: {tool: Bash}
    observe: {note: {from: work, path: note}}
    expect: ['after.note.text == "wanted"']
"""


def test_a_config_s_rule_covers_a_command_without_taking_its_output_or_quoting_to_codex(agent_of, work, monkeypatch):
    monkeypatch.setenv("ROOT", str(work))
    (work / "c.yaml").write_text(RULE % "noted")
    claude, codex = (agent_of(name, options=["-c", "c.yaml"], session=name) for name in ("claude-code", "codex"))
    claude.put({"note": b"private"})
    assert shape(answer := claude.shell("ls")) == context("PostToolUse") and "private" in told(answer)
    assert "FAILED" in (said := told(codex.shell("ls"))) and "noted" in said and "private" not in said


def test_a_changed_config_or_variable_counts_from_the_next_call(agent_of, residents, work, monkeypatch):
    agent, config = agent_of(options=["-c", work / "c.yaml"]), work / "c.yaml"
    agent.put({"one/note": b"wanted", "two/note": b"other", "c.yaml": (RULE % "first").encode()})
    monkeypatch.setenv("ROOT", "one")
    agent.shell("echo 'version: [' > c.yaml")

    broken = agent.hook("before", tool_name="Bash", tool_input={"command": "ls"})
    assert broken.keys() == {"systemMessage"} and "c.yaml" in broken["systemMessage"]
    broken = agent.hook("after", tool_name="Bash", tool_input={"command": "ls"})
    assert "UNKNOWN" in told(broken) and "c.yaml" not in told(broken) and "decision" not in broken

    config.write_text(RULE % "second")
    agent.shell("ls")
    monkeypatch.setenv("ROOT", "two")
    agent.shell("ls")
    judged = [(entry.verdict.evidence[0].rule, entry.verdict.status) for entry in residents.entries()]
    assert judged == [("first", "VERIFIED"), ("second", "VERIFIED"), ("second", "FAILED")]

    monkeypatch.setenv("EFFECTCHECK_LEDGER", str(work.parent / "other.db"))
    agent.shell("ls")
    assert len(residents.entries()) == 3 and (work.parent / "other.db").exists()


def test_a_ledger_that_cannot_be_written_costs_no_verdict_and_is_said(agent_of, work):
    answer = agent_of(options=["--ledger", work]).call(*WRITE)
    assert "FAILED" in told(answer) and "could not record" in answer["systemMessage"]


@pytest.fixture
def proxy(work):
    from effectcheck.config.load import state_folder

    with Proxy(servers.filesystem(work), ledger=state_folder() / "ledger.db", options=["--budget", "20s"]) as running:
        running.initialize()
        yield running


def test_a_wrapped_server_s_failure_reaches_a_script_s_model_and_holds_only_its_session(
    agent_of, residents, proxy, work
):
    agent, other = agent_of("codex"), agent_of("codex", session="other")

    def edit(who, name, old, call_id):
        args = {"path": str(work / name), "edits": [{"oldText": old, "newText": "b=9"}]}
        who.begin("mcp__files__edit_file", args, tool_use_id=call_id)
        return proxy.call("edit_file", **args).verdict["reason"]

    agent.put({"a.ini": b"a=1\r\nb=2\r\n", "fine.ini": b"b=2\n"})
    assert edit(other, "fine.ini", "b=2", "exec-1") == "observed"
    assert edit(agent, "a.ini", "b=2", "exec-2") == "collateral"

    assert "FAILED in your earlier call to edit_file: a.ini has your edit" in told(agent.shell("ls"))
    assert agent.shell("ls") == other.stop() == {}
    assert "a.ini has your edit" in agent.stop()["reason"]
    agent.put({"a.ini": b"a=1\r\nb=9\r\n"})
    assert agent.stop(again=True) == {}

    assert edit(agent, "a.ini", "not there", "exec-3") == "tool_error"
    assert "edit_file, in a script. FAILED" in agent.stop()["reason"]
    assert agent.stop(again=True) == {}
    assert [entry.intent.tool for entry in residents.entries()].count("edit_file") == 3
