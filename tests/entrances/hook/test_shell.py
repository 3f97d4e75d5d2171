"""What the agent is told after a shell command."""

import pytest

from tests.support.hooks import told

REMOVED, CHANGED = "Removed during this command: ", "Changed during this command, which did not name it: "
FILES = {".gitignore": b"*.tmp\n", "src/app.py": b"1", "src/old.py": b"2", "my notes.txt": b"3", "build/app.o": b"4"}

STORIES = [
    ("ls", None, ""),
    ("echo x > src/app.py", None, ""),
    ("cd src && echo x >> ./app.py", None, ""),
    ("echo x > my\\ notes.txt; echo y > 'my notes.txt'", None, ""),
    ("mv src/old.py src/new.py", None, ""),
    ("cp -r src copy", None, ""),
    ("./gen.sh", "touch scratch.tmp; mkdir src/__pycache__; touch src/__pycache__/app.pyc", ""),
    ("ls", "mkdir .codex", ""),
    ("make", "touch app main.o; echo x > build/app.o", ""),
    ("CI=1 npm run build", "rm -r build; mkdir dist; touch dist/app.js", ""),
    ("python -m pytest -q", "touch report.xml .coverage", ""),
    ("rm src/old.py", None, f"{REMOVED}src/old.py."),
    ("rm -r build", None, f"{REMOVED}build/app.o."),
    ("make clean", "rm build/app.o 'my notes.txt'", f'{REMOVED}"my notes.txt".'),
    ("pytest", "echo x > src/app.py", f"{CHANGED}src/app.py (changed)."),
    ("for f in src/*.py; do echo x > $f; done", None, f"{CHANGED}src/app.py (changed), src/old.py (changed)."),
    ("python app.py", "echo x > src/app.py; touch out.csv", f"{CHANGED}src/app.py (changed), out.csv (added)."),
    ("./hide.sh", "echo '*' > .gitignore; rm src/old.py", f"{REMOVED}src/old.py. {CHANGED}.gitignore (changed)."),
]


@pytest.mark.parametrize(("command", "really", "words"), STORIES, ids=[story[0] for story in STORIES])
def test_the_agent_is_told_what_went_and_what_it_did_not_name(agent, command, really, words):
    agent.put(FILES)
    answer = agent.shell(command, really)
    assert "decision" not in answer and told(answer) == (words and f"[effectcheck] {words}")


def test_the_ledger_has_the_whole_footprint_in_the_session_s_run(agent, residents):
    agent.shell("make", "touch app")
    (entry,) = residents.entries()
    assert (entry.verdict.run, entry.verdict.reason) == ("session-1", "no_rule")
    assert entry.verdict.changes == ({"source": "work", "kind": "added", "path": "app"},)
    assert agent.shell("make", "echo again > app") == agent.shell("rm app") == agent.stop() == {}


@pytest.mark.parametrize(("files", "words"), [(40, "f00, many/f01"), (40, "and 35 more"), (1100, "1,100 removed")])
def test_the_line_is_bounded(agent, files, words):
    agent.put({f"many/f{number:02}": b"" for number in range(files)})
    said = told(agent.shell("rm -r many"))
    assert words in said and len(said) < 200 and "\n" not in said


def test_no_content_is_told_even_of_a_document(agent):
    agent.put({"a.json": b'{"price": 12}'})
    said = told(agent.shell("./run", """echo '{"price": 4711}' > a.json"""))
    assert "a.json" in said and "4711" not in said and "price" not in said


def test_a_command_that_failed_still_has_its_footprint(agent, residents):
    agent.put({"a": b""})
    call = agent.begin_shell("./run")
    agent.put({"a": None})
    assert told(agent.end(call, "failure", error="Exit code 1")).endswith(f"{REMOVED}a.")
    assert residents.verdicts() == ["UNKNOWN no_rule"]


@pytest.mark.parametrize("client", ["codex", "gemini"])
def test_commands_that_overlap_tell_each_change_once(agent_of, client):
    agent = agent_of(client)
    agent.put({"a": b"", "b": b""})
    first, second = agent.begin_shell("./clean; echo x > b"), agent.begin_shell("ls")
    agent.put({"a": None, "b": b"x"})
    assert [told(agent.end(second)), told(agent.end(first))] == [f"[effectcheck] {REMOVED}a.", ""]


def test_a_build_s_output_is_not_laid_at_the_door_of_a_command_beside_it(agent, monkeypatch):
    agent.put({"a": b""})
    agent.begin_shell("make")
    assert told(agent.shell("ls", "touch app; rm a")) == f"[effectcheck] {REMOVED}a."
    monkeypatch.setattr("effectcheck.entrances.hook.session._LONGEST_BUILD_SECONDS", 0)
    assert told(agent.shell("ls", "touch b")) == f"[effectcheck] {CHANGED}b (added)."


def test_no_verdict_is_inferred_even_if_the_settings_ask_for_it(agent, residents, monkeypatch):
    monkeypatch.setenv("EFFECTCHECK_INFER", "true")
    agent.put({"n.ipynb": b"{}"})
    assert agent.shell("echo x > a", "true") == {}
    assert agent.call("NotebookEdit", {"notebook_path": "n.ipynb", "new_source": "x"}) == agent.stop() == {}
    assert residents.verdicts() == ["UNKNOWN no_rule"] * 2


def test_an_edit_during_a_command_is_not_laid_at_its_door(agent, residents):
    command = agent.begin_shell("sleep 9")
    assert agent.call("Write", {"file_path": "f", "content": "x"}, {"f": b"x"}) == agent.end(command) == {}
    assert sorted(residents.verdicts()) == ["UNKNOWN no_rule", "VERIFIED observed"]


def test_a_denied_call_accounts_for_no_later_change(agent):
    agent.put({"a": b"", "b": b""})
    agent.begin_shell("rm a")
    agent.begin("Write", {"file_path": "b", "content": "x"})
    assert told(agent.shell("./run", "rm a; echo y > b")).endswith(f"{REMOVED}a. {CHANGED}b (changed).")


def test_an_agent_that_goes_into_a_subfolder_is_still_watched_above_it(agent, residents, work):
    agent.put({"sub/a": b"", "b": b""})
    agent.shell("cd sub")
    residents.end()
    agent.work = work / "sub"
    assert agent.shell("echo x > a; echo x > ../b") == {}
    assert told(agent.shell("rm ../b")).endswith(f"{REMOVED}b.")


def test_our_files_and_the_client_s_are_left_out_of_a_workspace_that_holds_them(agent_of, residents, work, monkeypatch):
    monkeypatch.setenv("HOME", str(work))
    monkeypatch.delenv("XDG_STATE_HOME")
    agent = agent_of()
    agent.put({".claude/history.jsonl": b""})
    assert agent.shell("./run", "echo x > .claude/history.jsonl") == {}
    assert [entry.verdict.changes for entry in residents.entries()] == [()]


def test_a_workspace_that_cannot_be_compared_is_said_once(agent, monkeypatch):
    monkeypatch.setattr("effectcheck_observers.watch.folder.walk.MAX_NAMES", 2)
    agent.put({"a": b"", "b": b"", "c": b""})
    assert "is not known" in told(agent.shell("ls"))
    assert agent.shell("ls") == {}
