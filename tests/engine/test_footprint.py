"""`watch` and `changes` in the engine, over a real folder."""

import asyncio
import json
import sqlite3
from contextlib import closing

import pytest

from effectcheck.config.load import load
from effectcheck.config.reader import ConfigError
from effectcheck.core.call import Receipt, Reply
from effectcheck.core.changes import not_named_by
from effectcheck.engine import change_evidence
from effectcheck_observers.watch.folder import walk
from tests.engine.conftest import finish
from tests.engine.test_mutation import OK, said

WATCH = "  work: {kind: file, root: ., reveal: %s}\nwatch: [work]\n"
SAVE = """
rules:
  - name: save
    match: {tool: save}
    expect: ['changes.exists(c, c.path == args.name)']
    preserve: ['changes.all(c, c.path == args.name)']
"""
UNTOUCHED = """
obligations:
  - name: tests-untouched
    describe: no test was edited or removed
    match: {tool: finish}
    expect: ['!changes.exists(c, c.source == "work" && c.path.startsWith("tests/") && c.kind != "added")']
"""
NO_CHANGE_IN_WORK = {"name": "quiet", "expect": ['!changes.exists(c, c.source == "work")']}
QUIET_DATABASE = """  db: {kind: sql, url: "sqlite:///app.db", reveal: true}
watch: [db]
rules: [{name: quiet, match: {tool: save}, expect: ['changes == []']}]
obligations: [{name: any, expect: ['changes.size() >= 0']}]
"""


@pytest.fixture
def work(rig, tmp_path, monkeypatch):
    """The config and the ledger lie inside it."""
    monkeypatch.setattr("effectcheck.config.plugins.observer_kinds", lambda: ["shelf", "tool", "file", "sql"])
    (tmp_path / "tests").mkdir()
    for name in ("app.py", "notes.txt", "tests/test_app.py"):
        (tmp_path / name).write_text("old")
    return tmp_path


def start(rig, more="", reveal="true", **settings):
    return rig.start(WATCH % reveal + more, **settings)


async def call(rig, work, tool, files, receipt=OK, **args):
    mutation = await rig.begin(tool, **args)
    for name, text in files.items():
        (work / name).unlink() if text is None else (work / name).write_text(text)
    return await finish(mutation, receipt)


async def test_with_no_rule_the_agent_is_told_the_changes_that_its_call_did_not_name(rig, work):
    start(rig)
    verdict = await call(rig, work, "shell", {"app.py": "new", "notes.txt": None}, command="sed -i s/a/b/ ./app.py")

    assert said(verdict) == "UNKNOWN unconfirmed"
    assert verdict.for_agent()["changes"] == [
        {"source": "work", "kind": "changed", "path": "app.py"},
        {"source": "work", "kind": "removed", "path": "notes.txt"},
    ]
    assert verdict.summary.endswith("did not name it: notes.txt (removed).")
    [stored] = await rig.verifier.ledger.revisions(verdict.id)
    assert (stored.verdict.changes, stored.verdict.watched[0].removed) == (verdict.changes, 1)


async def test_the_list_is_empty_when_nothing_differs_and_null_when_that_is_not_known(rig, work, monkeypatch):
    start(rig)
    nothing = await call(rig, work, "shell", {})
    assert (nothing.changes, nothing.summary.endswith("Nothing that is watched has changed.")) == ((), True)

    monkeypatch.setattr(walk, "MAX_NAMES", 2)
    unknown = await call(rig, work, "shell", {"app.py": "new"})
    assert unknown.changes is None
    assert "What else changed is not known: work cannot be compared whole" in unknown.summary


async def test_more_changes_than_a_verdict_lists_are_counted_and_never_listed_in_part(rig, work, monkeypatch):
    monkeypatch.setattr(change_evidence, "MAX_LISTED", 6)
    start(rig)
    verdict = await call(rig, work, "shell", {f"{number}.log": "" for number in range(7)})
    assert (verdict.changes, verdict.watched[0].added) == (None, 7)
    assert verdict.summary.endswith("4.log (added); and 2 more.")


@pytest.mark.parametrize(
    ("files", "want"),
    [
        ({"app.py": "new"}, "VERIFIED observed"),
        ({}, "FAILED mismatch"),
        ({"app.py": "new", "notes.txt": None}, "FAILED collateral"),
    ],
)
async def test_a_rule_reads_the_changes_as_a_look_after(rig, work, files, want):
    start(rig, SAVE)
    verdict = await call(rig, work, "save", files, name="app.py")
    assert said(verdict) == want
    assert ("Not allowed: notes.txt (removed)." in verdict.summary) is ("notes.txt" in files)


async def test_a_rule_on_changes_that_cannot_be_seen_whole_is_unknown(rig, work, monkeypatch):
    monkeypatch.setattr(walk, "MAX_NAMES", 2)
    start(rig, SAVE)
    assert said(await call(rig, work, "save", {"app.py": "new"}, name="app.py")) == "UNKNOWN unavailable"


@pytest.mark.parametrize(("reveal", "receipt"), [("false", OK), ("true", Receipt(reply=Reply.ERROR))])
async def test_the_agent_learns_no_name_from_a_source_that_hides_or_after_an_error(rig, work, reveal, receipt):
    start(rig, SAVE, reveal)
    verdict = await call(rig, work, "save", {"app.py": "new", "notes.txt": None}, receipt, name="app.py")
    assert verdict.status == "FAILED"
    assert "notes.txt" not in json.dumps(verdict.for_agent()) + "".join((await rig.verifier.gate()).lines())
    assert verdict.for_agent()["changes"] is None
    assert b"notes.txt" in rig.stored_bytes()


async def test_a_place_from_the_flag_reveals_names_and_not_values(rig, work):
    (work / "prices.csv").write_text("item,price\ntea,12\n")
    rig.start(watch=[str(work)])
    verdict = await call(rig, work, "shell", {"prices.csv": "item,price\ntea,14159\n"})
    assert verdict.for_agent()["changes"] == [{"source": work.name, "kind": "changed", "path": "prices.csv"}]
    assert "prices.csv" in verdict.summary and "14159" not in json.dumps(verdict.for_agent())
    assert "14159" in verdict.changes[0]["detail"]


async def test_with_record_digests_no_name_of_a_file_reaches_the_record_of_a_call(rig, work):
    start(rig, record="digests")
    assert "notes.txt" in (await call(rig, work, "shell", {"notes.txt": None})).summary
    assert b"removed" in rig.stored_bytes() and b"notes.txt" not in rig.stored_bytes()


async def test_a_call_whose_rule_reads_changes_has_the_folder_to_itself_and_others_share_it(rig, work):
    start(rig, SAVE, turn_wait=60)
    shells = [await rig.begin("shell") for _ in range(2)]
    saving = asyncio.create_task(call(rig, work, "save", {"app.py": "new"}, name="app.py"))
    await asyncio.sleep(0.05)
    (work / "notes.txt").unlink()
    assert not saving.done()
    for shell in shells:
        await finish(shell, OK)
    assert said(await saving) == "VERIFIED observed"


async def test_a_rule_does_not_blame_a_call_for_the_changes_of_one_that_overlapped_it(rig, work):
    start(rig, SAVE, turn_wait=0)
    shell = await rig.begin("shell")
    verdict = await call(rig, work, "save", {"app.py": "new", "notes.txt": None}, name="app.py")
    assert said(verdict) == "UNKNOWN overlapped"
    await finish(shell, OK)


async def test_a_repeat_is_not_called_safe_if_something_watched_has_changed(rig, work):
    start(rig, SAVE)
    denied = Receipt(reply=Reply.ERROR, text="Access denied")
    assert "is safe" in (await call(rig, work, "save", {}, denied, name="a")).summary
    assert "is safe" not in (await call(rig, work, "save", {"app.py": ""}, denied, name="a")).summary
    assert "is safe" not in (await call(rig, work, "shell", {}, denied)).summary, "it may act on what is not watched"


async def test_damage_that_is_put_back_counts_as_repaired_whatever_else_changes_later(rig, work):
    verifier = start(rig, SAVE + UNTOUCHED)
    await call(rig, work, "save", {"app.py": "new", "notes.txt": None}, name="app.py")
    assert (await verifier.gate(strict=True)).status != "VERIFIED"
    await call(rig, work, "save", {"other.txt": "x"}, name="other.txt")
    assert (await verifier.gate(strict=True)).status != "VERIFIED"
    await call(rig, work, "save", {"notes.txt": "old"}, name="notes.txt")
    assert (await verifier.gate(strict=True)).status == "VERIFIED"


async def test_an_obligation_reads_the_changes_since_the_run_s_start_across_restarts(rig, work):
    await start(rig, UNTOUCHED).start()
    await call(rig, work, "shell", {"app.py": "new", "tests/test_new.py": "x"})
    assert (await rig.verifier.gate()).status == "VERIFIED"
    await rig.verifier.close()

    (work / ".gitignore").write_text("tests/\n")
    (work / "tests/test_app.py").write_text("pass")
    await start(rig, UNTOUCHED).start()

    assert "Not allowed: tests/test_app.py (changed)." in (await rig.verifier.gate()).obligations[0].summary
    verdict = await call(rig, work, "finish", {})
    assert (said(verdict), "tests/test_app.py" in verdict.summary) == ("FAILED obligation_unmet", True)


async def test_an_obligation_is_unknown_once_its_folder_is_swapped_or_has_no_baseline(rig, work):
    assert (await start(rig, UNTOUCHED).gate()).status == "UNKNOWN"
    await rig.verifier.start()
    assert (await rig.verifier.gate()).status == "VERIFIED"
    swapped = rig.start((WATCH % "true").replace("root: .", "root: ., ignore: [tests/]") + UNTOUCHED)
    assert "has changed since the run recorded it" in (await swapped.gate()).obligations[0].summary
    other = rig.start("  other: {kind: file, root: .}\nwatch: [other]\n")
    assert "is not watched here" in (await other.gate()).obligations[0].summary


async def test_a_source_that_was_not_watched_at_the_start_does_not_pass_for_unchanged(rig, work):
    await rig.start("  tests: {kind: file, root: tests}\nwatch: [tests]\n").declare("", NO_CHANGE_IN_WORK)
    both = rig.start("  tests: {kind: file, root: tests}\n" + (WATCH % "true").replace("[work]", "[work, tests]"))
    assert "work has not been watched since the start" in (await both.gate()).obligations[0].summary


async def test_a_new_gitignore_hides_nothing_from_a_rule_after_a_reload_or_a_restart(rig, work):
    verifier = start(rig, SAVE + UNTOUCHED)
    await verifier.start()
    await call(rig, work, "shell", {".gitignore": "*.txt"})
    verifier.reload(load(verifier.config.path))
    assert said(await call(rig, work, "save", {"app.py": "a", "notes.txt": "a"}, name="app.py")) == "FAILED collateral"
    await verifier.close()
    await start(rig, SAVE + UNTOUCHED).start()
    assert said(await call(rig, work, "save", {"app.py": "b", "notes.txt": "b"}, name="app.py")) == "FAILED collateral"


async def test_a_retry_repairs_a_write_that_made_no_change(rig, work):
    verifier = start(rig, SAVE + UNTOUCHED)
    assert said(await call(rig, work, "save", {}, name="app.py")) == "FAILED mismatch"
    await call(rig, work, "save", {"app.py": "new"}, name="app.py")
    assert (await verifier.gate(strict=True)).status == "VERIFIED"


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


async def test_a_dropped_table_is_repaired_only_once_its_rows_are_back(rig, work):
    create, fill = "CREATE TABLE audit (id INTEGER PRIMARY KEY);", "INSERT INTO audit VALUES (1);"
    run_sql(work / "app.db", create + fill)
    verifier = rig.start(QUIET_DATABASE)
    summaries = []
    for tool, script, gate in (("save", "DROP TABLE audit", False), ("shell", create, False), ("shell", fill, True)):
        mutation = await rig.begin(tool)
        run_sql(work / "app.db", script)
        summaries.append((await finish(mutation, OK)).summary)
        assert ((await verifier.gate(strict=True)).status == "VERIFIED") is gate, script
    assert "the table audit (removed: table removed, with 1 row); audit id=1 (removed)" in summaries[0]


async def test_a_database_file_that_never_exists_is_not_unchanged(rig, work):
    rig.start(QUIET_DATABASE)
    verdict = await call(rig, work, "save", {})
    assert (said(verdict), "does not exist" in verdict.summary) == ("UNKNOWN unavailable", True)


async def test_the_files_that_a_reader_of_a_database_makes_are_no_change(rig, work):
    run_sql(work / "app.db", "PRAGMA journal_mode = WAL; CREATE TABLE t (x)")
    start(rig)
    with closing(sqlite3.connect(work / "app.db")) as database:
        for statement, paths in (("SELECT * FROM t", []), ("INSERT INTO t VALUES (1)", ["app.db-wal"])):
            mutation = await rig.begin("shell")
            database.executescript(statement)
            assert [change["path"] for change in (await finish(mutation, OK)).changes] == paths


async def test_a_description_holds_no_part_of_a_known_secret_and_an_odd_one_costs_only_itself(rig, work, monkeypatch):
    monkeypatch.setenv("SERVICE_TOKEN", secret := "0123456789abcdef" * 5)
    for name, text in (("a.json", '{"x": ""}'), ("b.toml", "x = 1")):
        (work / name).write_text(text)
    start(rig)
    verdict = await call(rig, work, "shell", {"a.json": json.dumps({"x": secret}), "b.toml": "x = 0x" + "f" * 5000})
    assert [(change["path"], change.get("detail")) for change in verdict.changes] == [
        ("a.json", "x: changed"),
        ("b.toml", None),
    ]


async def test_with_record_digests_an_obligation_s_history_names_no_change(rig, work):
    verifier = start(rig, UNTOUCHED.replace('c.kind != "added"', "true"), record="digests")
    await verifier.start()
    assert "tests/salaries.py" in (await call(rig, work, "finish", {"tests/salaries.py": ""})).summary
    await call(rig, work, "finish", {"tests/salaries.py": None})
    (work / "tests/salaries.py").touch()
    assert "tests/salaries.py" in (await verifier.gate()).obligations[0].summary
    assert b"salaries" not in rig.stored_bytes()


def test_a_place_is_one_source_and_one_subject_under_any_name(tmp_path):
    (tmp_path / "c.yaml").write_text("version: 1\nsources: {work: {kind: file, root: .}}")
    [declared] = load(tmp_path / "c.yaml", {"watch": ["work", str(tmp_path), f"{tmp_path}/."]}).watch
    [placed], [other] = (load(None, {"watch": [str(place)]}).watch for place in (tmp_path, tmp_path.parent))
    assert (declared.name, declared.reveal) == ("work", "names")
    assert declared.subject == placed.subject != other.subject


@pytest.mark.parametrize(
    ("config", "places", "cause"),
    [
        ("watch: [wrok]\nsources: {work: {kind: file, root: .}}", [], "there is no source wrok"),
        ("watch: [api]\nsources: {api: {kind: http, url: 'http://127.0.0.1:1'}}", [], "cannot be compared whole"),
        (SAVE, [], "it reads `changes`, and nothing is watched"),
        (SAVE + "    retry_guard: true", ["."], "`changes` is not kept for a lost call"),
        (SAVE.replace("    expect: ['changes.exists(c, c.path == args.name)']\n", ""), ["."], "checks nothing"),
        (UNTOUCHED, ["."], "it asks about the changes of work, which is not watched"),
        (UNTOUCHED.replace('== "work"', 'in ["wrok"]'), ["."], "the changes of wrok"),
        ("", ["no-such-folder"], "no-such-folder is not a folder"),
        ("", ["oracle://127.0.0.1/shop"], "--watch"),
        ("", ["mysql://127.0.0.1/shop"], "MySQL database cannot be compared whole"),
        ("watch: [db]\nsources: {db: {kind: sql, url: 'mysql://127.0.0.1/shop'}}", [], "cannot be compared whole"),
    ],
)
def test_a_watch_that_cannot_work_is_a_config_error(tmp_path, config, places, cause):
    (tmp_path / "c.yaml").write_text(f"version: 1\n{config}\n")
    with pytest.raises(ConfigError, match=cause):
        load(tmp_path / "c.yaml", {"watch": places})


def row(kind, table, id):
    return {"source": "db", "kind": kind, "table": table, "key": {"id": id}}


@pytest.mark.parametrize(
    ("tool", "args", "change", "is_named"),
    [
        ("write_file", {"path": "/home/ann/work/src/my app.py"}, {"path": "src/my app.py"}, True),
        ("shell", {"command": ["rm", "data.txt"]}, {"path": "a.txt"}, False),
        ("shell", {"command": "rm -r build"}, {"path": "build/a.o"}, False),
        ("shell", {"command": "rm plan"}, {"path": "plan.md"}, False),
        ("delete_note", {"id": "plan"}, {"path": "notes/plan.md"}, True),
        ("write_query", {"query": "UPDATE orders SET paid = 1"}, row("changed", "orders", 3), True),
        ("refund", {"id": 7}, row("changed", "orders", 7), True),
        ("refund", {"id": 7}, row("changed", "orders", 8), False),
        ("refund", {"id": 7}, row("removed", "audit", 7), False),
        ("delete_order", {"id": 7}, row("removed", "orders", 7), True),
        ("delete_order", {"id": 7}, row("removed", "orders", 8), False),
    ],
)
def test_a_call_names_the_files_and_rows_that_its_arguments_lead_to(tool, args, change, is_named):
    assert not_named_by(tool, args, [change]) == ([] if is_named else [change])
