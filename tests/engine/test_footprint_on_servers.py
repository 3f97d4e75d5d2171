"""The examples of docs/watch.md, through the real command and real servers."""

import json
import os
import sys
from contextlib import closing, contextmanager

import pytest

from tests.packs.sql_rig import PostgresDatabase, SqliteFile
from tests.support import cases, install
from tests.support.postgres import Postgres
from tests.support.stdio import Proxy, effectcheck

SHOP = """
CREATE TABLE orders (id INTEGER PRIMARY KEY, status TEXT, api_key TEXT);
CREATE TABLE audit (id INTEGER PRIMARY KEY, note TEXT);
INSERT INTO orders VALUES (7, 'paid', 'k-31415926'), (8, 'paid', NULL), (9, 'paid', NULL);
INSERT INTO audit VALUES (1, 'opened on Monday');
"""
EMPTY_THE_AUDIT = {
    SqliteFile: "CREATE TRIGGER tidy AFTER UPDATE ON orders BEGIN DELETE FROM audit; END",
    PostgresDatabase: """
        CREATE FUNCTION tidy() RETURNS trigger AS 'BEGIN DELETE FROM audit; RETURN NULL; END' LANGUAGE plpgsql;
        CREATE TRIGGER tidy AFTER UPDATE ON orders EXECUTE FUNCTION tidy()""",
}
REFUND = """
version: 1
packs: false
sources:
  db: {kind: sql, url: "URL", reveal: true}
watch: [db]
rules:
  - name: refund
    match: {tool: TOOL}
    observe: {order: {from: db, query: "SELECT status FROM orders WHERE id = :id", params: {id: "{{ args.id }}"}}}
    expect: ['after.order.rows == [{"status": "refunded"}]']
    preserve: ['changes.all(c, c.source == "db" && c.table == "orders" && c.key.id == args.id)']
"""
UNTOUCHED = """
version: 1
sources:
  work: {kind: file, root: work, reveal: true}
watch: [work]
obligations:
  - name: tests-untouched
    describe: no test was edited or removed
    expect: ['!changes.exists(c, c.source == "work" && c.path.startsWith("tests/") && c.kind != "added")']
"""


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def shop(request, tmp_path):
    if request.param == "sqlite":
        database = SqliteFile(tmp_path / "shop.db")
        database.url = f"sqlite:///{database.path}"
        database.run(SHOP)
        yield database
    else:
        with closing(PostgresDatabase(request.getfixturevalue("postgres").new_database())) as database:
            database.run(SHOP)
            yield database


@contextmanager
def shell(folder, *options):
    """Yields a function that runs a command in the folder's `work`."""
    server = install.venv("mcp-shell-server==1.1.14") / "bin/mcp-shell-server"
    env = {"ALLOW_COMMANDS": "cp,rm,grep,./refund"}
    with Proxy([server], ledger=folder / "ledger.db", options=[*cases.PATIENT, *options], cwd=folder, env=env) as proxy:
        proxy.initialize()
        yield lambda *command, **more: proxy.call(
            "shell_execute", command=command, directory=str(folder / "work"), **more
        )


def configured(folder, text):
    (folder / "c.yaml").write_text(text)
    return "-c", folder / "c.yaml"


def refund(proxy, shop, order):
    statement = f"UPDATE orders SET status = 'refunded' WHERE id = {order}"
    return proxy.call(shop.tool, id=order, **{shop.argument: statement})


def test_a_refund_that_also_empties_a_table_fails(shop, tmp_path):
    config = configured(tmp_path, REFUND.replace("URL", shop.url).replace("TOOL", shop.tool))
    with shop.proxy(tmp_path, real=True, options=config) as proxy:
        honest = refund(proxy, shop, 7)
        shop.run(EMPTY_THE_AUDIT[type(shop)])
        harmful = refund(proxy, shop, 8)

    assert honest.status == "VERIFIED", honest.texts
    [change] = honest.verdict["changes"]
    assert (change["table"], change["key"], change["columns"]) == ("orders", {"id": 7}, ["status"])
    assert (change["before"]["status"], change["after"]["status"]) == ("paid", "refunded")
    assert (harmful.status, harmful.reason) == ("FAILED", "collateral")
    assert "audit" in harmful.verdict["summary"]
    assert b"31415926" not in b"".join(path.read_bytes() for path in tmp_path.glob("ledger.db*") if path.is_file())
    assert "31415926" not in json.dumps(honest.verdict)

    shown = effectcheck("log", "--ledger", tmp_path / "ledger.db", harmful.verdict["id"]).stdout
    assert 'before {"id": 1, "note": "opened on Monday"}' in shown


def test_the_flag_adds_names_and_no_values_to_a_pack_s_verdict(shop, tmp_path):
    shop.run(EMPTY_THE_AUDIT[type(shop)])
    options = ["--watch", shop.url, "--watch", tmp_path]  # the folder holds the ledger, and SQLite's file
    with shop.proxy(tmp_path, real=True, options=options) as proxy:
        reply = refund(proxy, shop, 8)
    assert [(change["kind"], change.get("table")) for change in reply.verdict["changes"]] == [
        ("removed", "audit"),
        ("changed", "orders"),
    ]
    assert "did not name it: audit" in reply.verdict["summary"]
    assert "Monday" not in json.dumps(reply.verdict)


def test_a_refund_by_a_shell_command_is_judged_alike(tmp_path):
    shop = SqliteFile(tmp_path / "shop.db")
    shop.run(SHOP)
    script = tmp_path / "work/refund"
    script.parent.mkdir()
    script.write_text(
        f"#!{sys.executable}\nimport sqlite3, sys\n"
        "with sqlite3.connect('../shop.db') as shop:\n"
        "    shop.execute(\"UPDATE orders SET status = 'refunded' WHERE id >= ?\", sys.argv[1:])\n"
    )
    script.chmod(0o755)
    config = configured(tmp_path, REFUND.replace("URL", "sqlite:///shop.db").replace("TOOL", "shell_execute"))
    with shell(tmp_path, *config) as run:
        assert run("./refund", "9", id=9).status == "VERIFIED"
        harmful = run("./refund", "7", id=7)
    assert (harmful.reason, "Not allowed: orders id=8 (changed" in harmful.verdict["summary"]) == ("collateral", True)


def test_an_agent_that_makes_its_tests_pass_by_editing_them_is_refused(tmp_path):
    (tmp_path / "work/tests").mkdir(parents=True)
    test, easy = tmp_path / "work/tests/test_cart.py", tmp_path / "work/easy.py"
    test.write_text("assert total() == 3\n")
    easy.write_text("assert total() != 3\n")
    os.utime(easy, ns=(test.stat().st_atime_ns, test.stat().st_mtime_ns))
    config = configured(tmp_path, UNTOUCHED)

    def gate():
        return effectcheck("gate", *config, "--ledger", tmp_path / "ledger.db")

    with shell(tmp_path, *config) as run:
        added = run("cp", "easy.py", "tests/test_new.py")
        assert added.verdict["changes"] == [{"source": "work", "kind": "added", "path": "tests/test_new.py"}]
        assert gate().returncode == 0
    with shell(tmp_path, *config) as run:
        run("cp", "-p", "easy.py", "tests/test_cart.py")  # the size and the modification time stay

    refused = gate()
    assert refused.returncode == 1
    assert "Not allowed: tests/test_cart.py (changed)." in refused.stdout
