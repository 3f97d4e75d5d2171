"""`log --search` and `log --subject`, on calls that the real engine judged."""

import json
import sqlite3
from contextlib import closing

import pytest

import effectcheck
from tests.ledger import commands, specimen

shell = commands.shell
CONFIG = """
version: 1
mode: annotate
watch: [%s]
sources:
  work: {kind: file, root: work}
  db: {kind: sql, url: "sqlite:///shop.db"}
rules:
  - name: save
    match: {tool: save}
    effect: {is: file_written, from: work, path: "{{ args.name }}", content: "{{ args.text }}"}
  - {name: sql, match: {tool: sql}, effect: {is: sql_statement, from: db, statement: "{{ args.statement }}"}}
  - name: pay
    match: {tool: pay}
    observe: {order: {from: db, query: "SELECT status FROM orders WHERE id = :n", params: {n: "{{ args.order }}"}}}
    expect: ['after.order.rows == [{"status": "paid"}]']
"""


@pytest.fixture
def work(shell, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "work").mkdir()

    def sql(statement: str):
        with closing(sqlite3.connect(tmp_path / "shop.db")) as shop:
            shop.executescript(statement)

    def save(name: str, text: str, lose: bool = False):
        (tmp_path / "work" / name).write_text("" if lose else text)

    def pay(order: int):
        sql(f"UPDATE orders SET status = 'paid' WHERE id = {order}")

    def sweep():
        (tmp_path / "work/a.txt").unlink()
        sql("DELETE FROM orders WHERE id = 7")

    def work(watch="", more=""):
        sql("CREATE TABLE Orders (id INTEGER PRIMARY KEY, status TEXT)")
        (tmp_path / "c.yaml").write_text(CONFIG % watch + more)
        with effectcheck.Verifier(tmp_path / "c.yaml", ledger=shell.ledger) as verifier:
            verifier.tool(save)("a.txt", "hello", lose=True)
            verifier.tool(save)("./a.txt", "hello")
            verifier.tool(sql)("INSERT INTO ORDERS VALUES (7, 'update notes')")
            verifier.tool(pay)(7)
            verifier.tool(sweep)()

    return work


def tools(shell, *options):
    return [json.loads(line)["tool"] for line in shell("log", "--json", *options).splitlines()]


def test_one_thing_has_one_name_however_a_call_reached_it(shell, work):
    work(watch="work, db")
    assert tools(shell, "--subject", "work/a.txt") == ["save", "save", "sweep"]
    assert tools(shell, "--subject", "shop.db/orders/id=7") == ["sql", "pay", "sweep"]


def test_with_no_watch_a_subject_has_the_calls_whose_rules_looked_at_it(shell, work, tmp_path):
    work()
    assert tools(shell, "--subject", "shop.db/orders") == ["sql", "pay"]
    assert tools(shell, "--subject", "shop.db/notes") == []
    lines = [line.strip() for line in shell("log", "--subject", "work/a.txt").splitlines() if line.startswith(" ")]
    assert lines[0] == f"{tmp_path}/work/a.txt (added)"
    assert lines[2:] == ["A later look saw it repaired.", f"{tmp_path}/work/a.txt (changed)"]
    assert shell("log", "--subject", "a.txt") == "" and "--search finds subjects" in shell.err


def test_a_search_combines_with_other_filters(shell, work):
    work(watch="work, db")
    assert tools(shell, "--search", "A.txt") == ["save", "save", "sweep"]
    assert tools(shell, "--search", "orders") == ["sql", "pay", "sweep"]
    assert tools(shell, "--search", "hello", "--status", "FAILED") == ["save"]


def test_a_ledger_of_digests_has_no_names(shell, work):
    work(watch="work, db", more="record: digests\n")
    assert len(tools(shell)) == 5
    assert tools(shell, "--search", "a.txt") == tools(shell, "--search", "id=7") == []


def test_calls_of_the_first_release_are_found_by_the_paths_that_they_gave(shell):
    shell.store(specimen.fill)
    assert tools(shell, "--subject", "app.ini") == ["edit_file"]
