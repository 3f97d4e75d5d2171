"""A pack as a file: the built-in ones, and a user's own."""

import json
import re
import subprocess
import sys

import pytest

from effectcheck.config.load import load
from effectcheck.config.packs import installed
from effectcheck.config.packs.locate import setting, settings
from effectcheck.config.reader import ConfigError
from effectcheck.core.call import Caller, Receipt, Reply
from effectcheck.core.pack import Launch, OutOfReach
from effectcheck.engine.packs import fits_of
from effectcheck.engine.plan import candidates
from tests.support.processes import wait_until
from tests.support.recipes import ROOT
from tests.support.stdio import Proxy, effectcheck

# It keeps each note as a file below --dir, and cuts one that is over 20 characters.
NOTES_SERVER = """
import json, os, pathlib, sys
folder = pathlib.Path(sys.argv[2] if sys.argv[1:] else os.environ.get("NOTES_DIR", "notes"))
tools = {"save_note": ["name", "text"], "remove_note": ["name"], "titles": []}
for request in map(json.loads, sys.stdin):
    schemas = {name: {"type": "object", "properties": dict.fromkeys(keys, {})} for name, keys in tools.items()}
    result = {"tools": [{"name": name, "inputSchema": schema} for name, schema in schemas.items()]}
    if request.get("method") == "initialize":
        print(json.dumps({"jsonrpc": "2.0", "id": "r", "method": "roots/list"}), flush=True)
    if request.get("method") == "tools/call":
        tool, args, said = request["params"]["name"], request["params"]["arguments"], "Done."
        if tool == "save_note":
            (folder / f"{args['name']}.md").write_text(args["text"][:20])
        elif tool == "remove_note" and not (folder / f"{args['name']}.md").exists():
            said = "No such note."
        elif tool == "remove_note":
            (folder / f"{args['name']}.md").unlink()
        result = {"content": [{"type": "text", "text": said}]}
    if "method" in request and "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""
MANUAL = (ROOT / "docs" / "packs.md").read_text()
NOTES, CONFIG = re.findall(r"```yaml\n(.*?)```", MANUAL.partition("## Write a pack")[2], re.S)[:2]
ORDINARY = """\
version: 1
sources:
  server: {kind: tool, reveal: true}
  work: {kind: file, root: "${NOTES:-notes}"}
rules:
  - name: save
    match: {tool: save_note, http: "PUT /notes/{name}"}
    observe: {note: {from: work, path: "{{ args.name }}.md"}}
    expect: [after.note.text == args.text]
"""
LONG = "The meeting is moved to Thursday."


def config_with(folder, pack, config=CONFIG):
    (folder / "notes").mkdir(exist_ok=True)
    (folder / "notes.yaml").write_text(pack)
    (folder / "effectcheck.yaml").write_text(config)
    return folder / "effectcheck.yaml"


def notes(config, *argv, **env):
    folder = config.parent
    (folder / "notes-mcp").write_text(NOTES_SERVER)
    options = ["-c", config, "--budget", "30s"]
    return Proxy(
        [sys.executable, "notes-mcp", *argv], ledger=folder / "ledger.db", options=options, cwd=folder, env=env
    )


def gate(config):
    """How each write that mismatched stands now. One that is repaired is not listed."""
    done = effectcheck("gate", "--json", "-c", config, "--ledger", config.with_name("ledger.db"))
    return [write["status"] for write in json.loads(done.stdout)["failed_writes"] if write["reason"] == "mismatch"]


def listing(**tools):
    return {name: {"inputSchema": {"properties": {key: {} for key in keys.split()}}} for name, keys in tools.items()}


@pytest.mark.parametrize("name", installed.names())
def test_a_built_in_pack_compiles_is_skimmed_as_it_is_parsed_and_is_in_the_manual(name):
    pack = installed.load(name)
    assert pack.signature == installed.signature(name)
    assert pack.signature.tools and pack.describe and f"`{name}`" in MANUAL


def test_no_built_in_pack_fits_the_server_of_another():
    for name in installed.names():
        shapes = installed.signature(name).tools
        tools = listing(**{tool: " ".join([*shape.required, *shape.optional]) for tool, shape in shapes.items()})
        assert [other for other in installed.names() if installed.signature(other).known_tools(tools)] == [name]


def test_no_pack_is_parsed_or_imported_for_a_server_that_it_does_not_fit():
    script = """
import sys
from effectcheck.config.load import load
from effectcheck.engine.packs import fits_of
assert fits_of(load(None), {"write_file": {}, "get": {}, "execute_sql": {}}) == []
assert not [name for name in sys.modules if name.startswith(("ruamel", "cel_expr", "effectcheck_observers.packs"))]
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_manuals_pack_finds_the_servers_folder_and_catches_a_cut_note(tmp_path):
    config = config_with(tmp_path, NOTES)
    (tmp_path / "kept").mkdir()
    with notes(config, "--dir", "kept", NOTES_DIR="elsewhere") as proxy:
        assert proxy.call("save_note", name="a", text="Buy milk.").status == "VERIFIED"
        assert proxy.call("titles").verdict is None
        assert proxy.call("remove_note", name="a").status == "VERIFIED"
        assert proxy.call("remove_note", name="a").reason == "tool_error"
        assert "no argument append" in proxy.call("save_note", name="a", text="x", append=True).verdict["summary"]
        cut = proxy.call("save_note", name="plan", text=LONG)
    assert cut.is_error and cut.texts[0].partition(" The call ran")[0] in MANUAL


@pytest.mark.parametrize("pack", [NOTES, ORDINARY], ids=["located", "ordinary"])
def test_the_gate_rechecks_a_failed_write_only_by_the_pack_that_judged_it(tmp_path, pack):
    config = config_with(tmp_path, pack)
    with notes(config) as proxy:
        assert proxy.call("save_note", name="plan", text=LONG).status == "FAILED"
    assert gate(config) == ["FAILED"]

    (tmp_path / "notes" / "plan.txt").write_text(LONG)
    config_with(tmp_path, pack.replace(".md", ".txt"))
    assert gate(config) == ["UNKNOWN"]

    (tmp_path / "notes" / "plan.md").write_text(LONG)
    config_with(tmp_path, pack)
    assert gate(config) == []


def test_a_pack_is_read_again_with_its_config(tmp_path):
    config = config_with(tmp_path, ORDINARY)
    with notes(config) as proxy:
        assert proxy.call("save_note", name="plan", text=LONG).status == "FAILED"
        config_with(tmp_path, ORDINARY.replace("after.note.text == args.text", "after.note.exists"))
        proxy.process.send_signal(1)
        wait_until(lambda: "was reloaded" in proxy.stderr, "the reload")
        assert proxy.call("save_note", name="plan", text=LONG).status == "VERIFIED"


def test_a_source_can_be_in_the_clients_roots(tmp_path):
    config = config_with(tmp_path, ORDINARY.replace("${NOTES:-notes}", "{{ server.roots[0] }}"))
    (folder := tmp_path / "my notes").mkdir()
    with notes(config, NOTES_DIR=str(folder)) as proxy:
        proxy.initialize(roots=[folder])
        assert proxy.call("save_note", name="a", text="Buy milk.").status == "VERIFIED"


class Server:
    def __init__(self, receipt):
        self.tools, self.receipt = {}, receipt

    async def read(self, tool, arguments):
        return self.receipt


async def test_a_source_can_be_where_the_servers_own_read_says(tmp_path):
    asking = "version: 1\nserver: {ask: {setup: {tool: get_setup}}}"
    text = ORDINARY.replace("version: 1", asking).replace("${NOTES:-notes}", "{{ server.answers.setup.json.dir }}")
    pack = load(config_with(tmp_path, text)).pack("notes")

    async def located(**receipt):
        return await pack.locate(Caller(server=Server(Receipt(**receipt))), None)

    assert (await located(reply=Reply.OK, json={"dir": "/srv/notes"}))["work"].source.root == "/srv/notes"
    with pytest.raises(OutOfReach, match="did not answer get_setup"):
        await located(reply=Reply.ERROR)
    with pytest.raises(OutOfReach, match="expected a text, found a list"):
        await located(reply=Reply.OK, json={"dir": []})


@pytest.mark.parametrize(
    ("argv", "cause"), [(None, "did not start the server"), (["sleep", "60"], "own process was not found")]
)
async def test_a_server_whose_process_is_not_found_is_out_of_reach(tmp_path, argv, cause):
    pack = load(config_with(tmp_path, NOTES)).pack("notes")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other, pytest.raises(OutOfReach, match=cause):
        await pack.locate(Caller(), argv and Launch(argv, {}, tmp_path, other.pid))


def test_settings_are_read_as_servers_read_them():
    server = {"argv": ["docker", "-e", "HOST=b", "--dir", "x", "--dir=y", "--port", "7"], "env": {"HOST": "a", "E": ""}}
    assert settings(server, "--dir") == ["x", "y"]
    assert [setting(server, names, None) for names in ("--dir", ["--host", "HOST"], "E", "--p")] == [
        "y",
        "b",
        None,
        None,
    ]


def test_a_pack_is_for_its_own_server_and_can_be_switched_off(tmp_path):
    own = listing(save_note="name text", remove_note="name", titles="")

    def covering(switches, tools=own):
        config = load(config_with(tmp_path, NOTES, f"version: 1\npacks: {{notes: notes.yaml, {switches}}}"))
        return [rule.name for rule, _ in candidates(config, fits_of(config, tools), "mcp", "save_note")]

    assert covering("") == covering("git: 'false'") == ["notes/save"]
    assert covering("notes/save: false") == []
    assert covering("", listing(save_note="name text")) == []
    assert covering("", own | listing(save_note="name text append")) == []


def test_a_packs_rules_for_http_need_no_server_to_be_recognised(tmp_path):
    config = load(config_with(tmp_path, ORDINARY))
    assert [rule.name for rule, _ in candidates(config, [], "http", "PUT /notes/a")] == ["notes/save"]


def test_a_packs_secrets_are_redacted_as_a_configs_are(tmp_path):
    source = '  api: {kind: http, url: "http://127.0.0.1:9", headers: {X-Team: "${TEAM}"}}\nrules:'
    config = load(config_with(tmp_path, ORDINARY.replace("rules:", source)), environ={"TEAM": "blue-4711-team"})
    assert "4711" not in config.redactor.text("as blue-4711-team")


def test_a_pack_that_cannot_look_gives_the_cause_where_inference_cannot_look_either(tmp_path):
    config = config_with(tmp_path, NOTES.replace("process: notes-mcp", "process: another-mcp"))
    with notes(config) as proxy:
        reply = proxy.call("save_note", name="a", text="Buy milk.")
        assert proxy.call("remove_note", name="b").reason == "tool_error"
    assert reply.reason == "unavailable" and "own process was not found" in reply.verdict["summary"]


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("process:", "proces:", "server.proces: unknown key\n  fix: did you mean process?"),
        ("notes-mcp\n", "'notes-('\n", "server.process: missing ), unterminated subpattern"),
        ("  process:", "  min_tools: 4\n  process:", "server.min_tools: the pack knows a server by 3 tools"),
        ("remove_note: [name]", "remove_note: name", "server.tools.remove_note: expected a list"),
        ("root:", "rot:", "sources.notes.rot: unknown key"),
        ("setting(server,", "setting(server.args,", "sources.notes.root: server has no field args"),
        ("setting(server,", "setting(server.answers.a,", "sources.notes.root: server.ask has no a"),
        ("setting(server,", "setting(args,", "sources.notes.root: undeclared reference to 'args'"),
        ("is: file_deleted", "is: file_removed", "there is no block file_removed"),
        ("server:", "extra: word\nserver:", "extra: effectcheck has no extra word"),
        ("server:", "mode: shadow\nserver:", "mode: unknown key"),
    ],
)
def test_a_mistake_is_reported_with_the_packs_file_and_line(tmp_path, old, new, problem):
    with pytest.raises(ConfigError) as raised:
        load(config_with(tmp_path, NOTES.replace(old, new, 1)))
    [found] = raised.value.problems
    assert (found.file, found.line) == (str(tmp_path / "notes.yaml"), NOTES[: NOTES.index(old)].count("\n") + 1)
    assert problem in str(found)


@pytest.mark.parametrize(
    ("packs", "problem"),
    [
        ("notes: missing.yaml", "missing.yaml: it cannot be read"),
        ("git/add: notes.yaml", "only a pack takes a path"),
        ("notes: notes.yaml, notes/sav: false", "did you mean notes/save?"),
    ],
)
def test_a_mistake_in_naming_a_pack_is_reported_at_the_configs_line(tmp_path, packs, problem):
    with pytest.raises(ConfigError, match=rf"(?s)effectcheck.yaml:2: .*{re.escape(problem)}"):
        load(config_with(tmp_path, NOTES, f"version: 1\npacks: {{{packs}}}"))


def test_the_command_lists_a_users_pack_beside_the_built_in_ones(tmp_path):
    config = config_with(tmp_path, NOTES, "version: 1\npacks: {notes: notes.yaml, notes/remove: false, git: false}")
    shown = effectcheck("packs", "-c", config).stdout
    assert [line.split()[0] for line in shown.splitlines() if line[0] != " "] == [*installed.names(), "notes"]
    assert "git (off)" in shown and shown.endswith("  rules: reads, save, remove (off)\n")


@pytest.mark.parametrize(("fallback", "status"), [("false", "FAILED"), ("true", "VERIFIED")])
def test_a_fallback_pack_stands_back_only_from_calls_that_the_config_checks(tmp_path, fallback, status):
    own = """
sources: {work: {kind: file, root: notes}}
rules:
  - name: plan-exists
    match: {tool: save_note, when: args.name == "plan"}
    observe: {note: {from: work, path: plan.md}}
    expect: [after.note.exists]
"""
    with notes(config_with(tmp_path, f"{NOTES}fallback: {fallback}\n", CONFIG + own)) as proxy:
        assert proxy.call("save_note", name="plan", text=LONG).status == status
        assert proxy.call("save_note", name="other", text=LONG).status == "FAILED"
