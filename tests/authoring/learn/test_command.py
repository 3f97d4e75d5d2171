"""What `effectcheck learn` prints for a person to review."""

import sqlite3

import pytest
from aiohttp import web

from effectcheck import Verifier
from effectcheck.cli.main import main
from tests.authoring.learn.desk import desk, learned
from tests.support.http import network_proxy, serving
from tests.support.postgres import Postgres
from tests.support.stdio import effectcheck


def test_a_check_that_a_call_broke_stays_if_it_compares_a_value_under_its_own_name(tmp_path, capsys):
    with desk(tmp_path) as shadow:
        shadow.call("update_ticket", {"id": 1, "title": "Printer"})
        lost = shadow.call("update_ticket", {"id": 2, "priority": "high"}, lambda old, _: old)
        shadow.call("increment_ticket_votes", {"id": 3, "by": 2})
        odd = shadow.call("increment_ticket_votes", {"id": 3, "by": 20}, lambda _, new: new | {"votes": 10})

    lines = learned(tmp_path, capsys).splitlines()

    marked = next(index for index, line in enumerate(lines) if f"# REVIEW: broken by {lost.id}" in line)
    assert "is_stored(args.priority," in next(line for line in lines[marked:] if not line.strip().startswith("#"))
    assert not [line for line in lines if "args.by" in line and "sum(" in line and not line.strip().startswith("#")]
    assert f"Switched off, since it was broken by {odd.id}" in " ".join(line.strip("# ") for line in lines)


@pytest.mark.parametrize("text", ["${HOME}", "{{ 1 / 0 }}", "'\"\n- rules: #", "\u202e\\", "a.b", ""])
def test_what_callers_sent_stays_text(tmp_path, capsys, text):
    with desk(tmp_path) as shadow:
        shadow.call("update_ticket", {"id": 1, "title": text, text: "x"})
        shadow.call("add_label", {"id": 1, "label": text or "x"})
    (config := tmp_path / "learned.yaml").write_text(learned(tmp_path, capsys).replace("settle: 1s", "settle: 0s"))

    with desk(tmp_path, config) as later:
        later.tickets[3][text] = "old"
        assert later.call("update_ticket", {"id": 3, text: "y"}, lambda old, _: old).status == "FAILED"
        verdicts = [later.call("update_ticket", {"id": 2, text: "y"}), later.call("add_label", {"id": 2, "label": "z"})]

    assert [(one.status, one.basis) for one in verdicts] == [("VERIFIED", "rule")] * 2


def test_a_tool_with_no_rule_and_a_ledger_with_no_calls_are_explained(tmp_path, capsys):
    assert main(["learn", "--ledger", str(tmp_path / "shadow.db")]) == 2
    assert "holds no call to learn from" in capsys.readouterr().err
    with desk(tmp_path) as shadow:
        shadow.send_mail = lambda to: None
        shadow.call("send_mail", {"to": "ana@example.com"})

    assert "# send_mail (1 call): There was nowhere to look." in learned(tmp_path, capsys)
    assert main(["learn", "--ledger", str(tmp_path / "shadow.db"), "--run", "other"]) == 2
    assert "there is no run other" in capsys.readouterr().err


def test_sql_gets_its_block_once_its_database_is_watched(tmp_path, capsys):
    database = sqlite3.connect(tmp_path / "shop.db", isolation_level=None)
    database.executescript("CREATE TABLE stock (item TEXT PRIMARY KEY, count); INSERT INTO stock VALUES ('tea', 1)")

    def played(statement, config=None, *, is_lost=False, **settings):
        def run_sql(sql):
            return "Done." if is_lost else database.execute(sql).rowcount

        with Verifier(config, ledger=tmp_path / "shadow.db", budget="20s", **settings) as verifier:
            verifier.tool(run_sql)(statement)
            return verifier.verdicts()[-1]

    played("UPDATE stock SET count = 2")
    assert "It runs SQL. Record it with `--watch" in learned(tmp_path, capsys)
    played("UPDATE stock SET count = 3", watch=[f"sqlite:///{tmp_path}/shop.db"])
    (config := tmp_path / "learned.yaml").write_text(learned(tmp_path, capsys))

    insert = "INSERT INTO stock VALUES ('cup', 4)"
    assert played(insert, config, is_lost=True, mode="annotate").status == "FAILED"
    assert played(insert, config).status == "VERIFIED"
    database.close()


def test_sql_on_postgresql_gets_its_block_and_no_login(tmp_path, capsys, monkeypatch):
    def played(statement, config=None, *, is_lost=False, **settings):
        def run_sql(sql):
            return "Done." if is_lost else postgres.sql(url, sql) or "Done."

        with Verifier(config, ledger=tmp_path / "shadow.db", budget="20s", mode="annotate", **settings) as verifier:
            verifier.tool(run_sql)(statement)
            return verifier.verdicts()[-1].status

    with Postgres() as postgres:
        postgres.sql(url := postgres.url(), "CREATE TABLE stock (item text PRIMARY KEY, count int)")
        played("INSERT INTO stock VALUES ('tea', 1)", watch=[url])
        (config := tmp_path / "learned.yaml").write_text(learned(tmp_path, capsys))
        monkeypatch.setenv("EFFECTCHECK_DATABASE", url)

        insert = "INSERT INTO stock VALUES ('cup', 4)"
        assert [played(insert, config, is_lost=True), played(insert, config)] == ["FAILED", "VERIFIED"]
        assert url not in config.read_text()


def test_a_renamed_thing_is_looked_for_under_its_new_name(tmp_path, capsys):
    def played(left, config=None):
        notes = {"a": {"name": "a", "text": "Hello"}}

        def get_note(name):
            return notes.get(name)

        def rename_note(name, new_name):
            notes.clear()
            notes.update(left)
            return "Done."

        with Verifier(config, ledger=tmp_path / "shadow.db", budget="20s", mode="annotate") as verifier:
            verifier.tool(get_note, reads=True)
            verifier.tool(rename_note)("a", "b")
            return verifier.verdicts()[-1].status

    played(moved := {"b": {"name": "b", "text": "Hello"}})
    (config := tmp_path / "learned.yaml").write_text(learned(tmp_path, capsys).replace("settle: 1s", "settle: 0s"))

    outcomes = [moved, {"a": {"name": "a", "text": "Hello"}}, {"b": {"name": "b", "text": ""}}, {}]
    assert [played(left, config) for left in outcomes] == ["VERIFIED", "FAILED", "UNKNOWN", "UNKNOWN"]


def test_a_list_that_leaves_a_thing_out_or_has_it_under_another_id_fails_no_call(tmp_path, capsys):
    issues = {n: {"id": n + 1 * (n > 5), "number": n, "title": "Old", "state": "open"} for n in range(1, 9)}

    def played(config, issue, *, is_lost=False, **fields):
        def list_issues():
            return [dict(one) for one in issues.values() if one["state"] == "open"]

        def update_issue(issue_id, **_):
            issues[issue_id] |= {} if is_lost else fields
            return "Done."

        with Verifier(config, ledger=tmp_path / "shadow.db", budget="20s", mode="annotate") as verifier:
            verifier.tool(list_issues, reads=True)
            verifier.tool(update_issue)(issue_id=issue, **fields)
            return verifier.verdicts()[-1].status

    played(None, 1, title="New")
    (config := tmp_path / "learned.yaml").write_text(learned(tmp_path, capsys).replace("settle: 1s", "settle: 0s"))

    assert [played(config, 2, title="New"), played(config, 3, title="New", is_lost=True)] == ["VERIFIED", "FAILED"]
    unseen = [played(config, 4, state="closed"), played(config, 4, title="New"), played(config, 7, title="New")]
    assert unseen == ["UNKNOWN"] * 3


def test_routes_are_inspected_and_learned_and_the_output_is_a_pack(tmp_path):
    notes = {str(id): {"id": id, "text": "old"} for id in (1, 2, 3)}

    async def note(asked):
        if asked.method == "PATCH" and "Lose" not in asked.headers:
            notes[asked.match_info["id"]] |= await asked.json()
        return web.json_response(notes[asked.match_info["id"]])

    def patch(proxy, id, **headers):
        return proxy.request("PATCH", f"/notes/{id}", json={"text": "new"}, headers=headers)

    app = web.Application()
    app.router.add_route("*", "/notes/{id}", note)
    (later := tmp_path / "later").mkdir()
    with serving(app) as url:
        with network_proxy(url, tmp_path, options=["--mode", "shadow"]) as proxy:
            patch(proxy, 1)
        inspected = effectcheck("inspect", "--ledger", tmp_path / "ledger.db", "--upstream", url).stdout
        (later / "notes.yaml").write_text(effectcheck("learn", "--ledger", tmp_path / "ledger.db").stdout)
        (later / "c.yaml").write_text("version: 1\npacks: {notes: ./notes.yaml}\n")
        with network_proxy(url, later, config=later / "c.yaml") as proxy:
            replies = [patch(proxy, 2), patch(proxy, 3, Lose="1")]

    assert "1 call: 1 VERIFIED. Its effect shows in GET /notes/" in inspected
    assert [reply.headers["Effectcheck-Status"] for reply in replies] == ["VERIFIED", "FAILED"]
