"""The block sql_statement, in front of a server that no pack knows, on a real SQLite file and a real PostgreSQL."""

import json
from contextlib import ExitStack, closing, contextmanager

import pytest

from tests.packs.sql_rig import PostgresDatabase, SqliteFile
from tests.support.postgres import Postgres
from tests.support.recipes import proxy_for, recipe
from tests.support.stdio import effectcheck

SERVER = """
import asyncio, os, sqlite3
async def _on_postgres(script):
    import asyncpg
    connection = await asyncpg.connect(os.environ["URL"])
    await connection.execute(script)
    await connection.close()
def run_sql(sql, instead=None):
    script = sql if instead is None else instead
    if os.environ["URL"].startswith("postgres"):
        asyncio.run(_on_postgres(script))
    else:
        sqlite3.connect("app.db").executescript(script).connection.close()
"""


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def database(request, tmp_path_factory):
    with ExitStack() as stack:
        folder = tmp_path_factory.mktemp(request.param)
        if request.param == "sqlite":
            database = SqliteFile(folder / "app.db")
            database.url = "sqlite:///app.db"
        else:
            database = stack.enter_context(closing(PostgresDatabase(stack.enter_context(Postgres()).new_database())))
        database.dialect, database.folder = request.param, folder
        yield database


@contextmanager
def serve(database, reveal):
    config = recipe("sources/sql.md", "A statement that a tool was sent", database.folder)
    text = config.read_text().replace("sqlite:///app.db", database.url).replace('"sqlite"', f'"{database.dialect}"')
    config.write_text(text.replace("reveal: true", f"reveal: {json.dumps(reveal)}"))
    with proxy_for(config, SERVER, URL=database.url) as proxy:
        proxy.initialize()
        yield proxy


@pytest.fixture(scope="module")
def revealing(database):
    with serve(database, reveal=True) as proxy:
        yield proxy


@pytest.fixture(scope="module")
def hiding(database):
    with serve(database, reveal=False) as proxy:
        yield proxy


def test_the_recipe_checks_each_statement(database, revealing):
    database.start_afresh()
    update = "UPDATE acct SET bal = bal - 30 WHERE id = 1"
    dropped = revealing.call("run_sql", sql=update, instead="SELECT 1")
    assert (dropped.reason, revealing.call("run_sql", sql=update).reason) == ("mismatch", "observed")
    assert "acct lacks the row (id=1, bal=70)" in dropped.verdict["summary"]
    assert revealing.call("run_sql", sql="DELETE FROM acct WHERE id = 9").reason == "no_match"
    assert revealing.call("run_sql", sql="CREATE TABLE note (body TEXT)").reason == "observed"
    assert revealing.call("run_sql", sql="SELECT * FROM acct").verdict is None


def test_a_look_never_runs_the_statement(database, revealing):
    database.start_afresh()
    before = database.dump()
    for statement in ("DELETE FROM acct", "DROP TABLE acct", "UPDATE acct SET bal = 1; COMMIT; DELETE FROM acct", ""):
        assert revealing.call("run_sql", sql=statement, instead="SELECT 1").status != "VERIFIED"
    assert database.dump() == before


def test_a_source_that_does_not_reveal_shows_the_agent_nothing_that_is_stored(database, hiding):
    database.start_afresh("ALTER TABLE acct ADD zq_note TEXT; UPDATE acct SET bal = 48151623, zq_note = 'zq'")
    replies = [
        hiding.call("run_sql", sql="UPDATE acct SET bal = bal + 1", instead="SELECT 1"),
        hiding.call("run_sql", sql="DELETE FROM acct WHERE id = 1", instead="UPDATE acct SET bal = bal + 1"),
        hiding.call("run_sql", sql="CREATE TABLE IF NOT EXISTS acct (bal INTEGER)"),
    ]
    assert [reply.status for reply in replies] == ["FAILED", "UNKNOWN", "UNKNOWN"]
    assert not any(stored in reply.raw for reply in replies for stored in (b"4815162", b"zq"))


def test_the_gate_looks_again_at_a_failed_statement(database, revealing):
    def is_listed():
        options = ("--ledger", revealing.ledger, "--config", database.folder / "effectcheck.yaml")
        report = json.loads(effectcheck("gate", "--json", "--run", failed["run"], *options).stdout)
        return failed["id"] in [write["id"] for write in report["failed_writes"]]

    database.start_afresh()
    failed = revealing.call("run_sql", sql="UPDATE acct SET bal = 5", instead="SELECT 1").verdict
    assert is_listed()
    database.run("UPDATE acct SET bal = 5")
    assert not is_listed()
