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
async def _on_postgres(setting, script):
    import asyncpg
    connection = await asyncpg.connect(os.environ["URL"])
    await connection.execute(setting)
    await connection.execute(script)
    await connection.close()
def run_sql(sql, instead=None, mode=None, setting="SELECT"):
    if mode:
        os.chmod("app.db", mode)
    script = sql if instead is None else instead
    if os.environ["URL"].startswith("postgres"):
        asyncio.run(_on_postgres(setting, script))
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


def test_a_statement_with_a_placeholder_is_unknown(database, revealing):
    database.start_afresh()
    for mark in ("?", ":bal", "$1", "%s"):
        reply = revealing.call("run_sql", sql=f"UPDATE acct SET bal = {mark}", instead="UPDATE acct SET bal = bal + 1")
        assert reply.status == "UNKNOWN", mark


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


def test_the_agent_hears_of_a_cascade_but_not_of_its_rows_where_the_source_does_not_reveal(database, hiding):
    database.start_afresh(
        "CREATE TABLE zq (owner INTEGER REFERENCES acct ON DELETE CASCADE); INSERT INTO zq VALUES (1)"
    )
    reply = hiding.call("run_sql", sql="DELETE FROM acct WHERE id = 1")
    assert (reply.status, "more, or less" in reply.verdict["summary"]) == ("VERIFIED", True)
    assert b"zq" not in reply.raw


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_sqlite_file_must_keep_its_mode(database, revealing):
    database.start_afresh()
    database.path.chmod(0o600)
    reply = revealing.call("run_sql", sql="DELETE FROM acct", mode=0o666)
    assert (reply.reason, "from 600 to 666" in reply.verdict["summary"]) == ("collateral", True)


OTHER_SESSIONS = {
    "SET TIME ZONE 'Asia/Tokyo'": "INSERT INTO t (at) VALUES ('2024-01-01 10:00')",
    "SET timezone = 'Asia/Tokyo'": "UPDATE t SET day = at",
    "SET datestyle = 'ISO,DMY'": "INSERT INTO t (day) VALUES ('01/02/2024')",
    "SET intervalstyle = sql_standard": "INSERT INTO t (span) VALUES ('-1 2:03:04')",
    "SET standard_conforming_strings = off": r"INSERT INTO t (who) VALUES ('a\\b')",
    "SET ROLE pg_write_all_data": "INSERT INTO t (who) VALUES (current_user)",
    "SET search_path = other": "INSERT INTO acct VALUES (3, 3)",
}


@pytest.mark.parametrize("database", ["postgres"], indirect=True)
@pytest.mark.parametrize("setting", OTHER_SESSIONS)
def test_a_tool_whose_session_has_other_settings_raises_no_alarm(setting, database, revealing):
    database.start_afresh("""
        CREATE TABLE t (at TIMESTAMPTZ, day DATE, span INTERVAL, who TEXT); INSERT INTO t VALUES ('2024-01-01 23:00Z');
        CREATE SCHEMA other; CREATE TABLE other.acct (LIKE acct)""")
    statement = OTHER_SESSIONS[setting]
    assert revealing.call("run_sql", sql=statement, setting=setting).reason == "undecidable"
