"""The sql observer, on a real SQLite file and a real PostgreSQL."""

import asyncio
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import asyncpg
import pytest

from effectcheck import Absent, Found, Look, Unavailable
from effectcheck_observers.sql import SqlObserver, SqlQuery, SqlSource
from effectcheck_observers.sql.database import MAX_QUERY_ROWS
from tests.support.postgres import Postgres
from tests.support.processes import free_port, wait_until
from tests.support.recipes import proxy_for, recipe

TICKETS = "CREATE TABLE tickets (id INTEGER PRIMARY KEY, status TEXT); INSERT INTO tickets VALUES (7, 'open');"
STATUS = "SELECT status FROM tickets WHERE id = :id"
COUNTING = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n {}) "


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        yield server


class Source:
    def __init__(self, url, folder, run):
        self.url, self.run = url, run
        self.observer = SqlObserver(SqlSource(url), folder)
        run(TICKETS)

    async def look(self, query, seconds=30, **params):
        return await self.observer.observe(
            SqlQuery(query, params), Look(frozenset({"rows"}), time.monotonic() + seconds)
        )


def run_sqlite(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


@pytest.fixture
def lite(tmp_path):
    return Source("sqlite:///app.db", tmp_path, lambda script: run_sqlite(tmp_path / "app.db", script))


@pytest.fixture
async def pg(postgres, tmp_path):
    url = postgres.url()
    postgres.sql(url, "DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    source = Source(url, tmp_path, lambda script: postgres.sql(url, script))
    yield source
    await source.observer.close()


@pytest.fixture(params=["sqlite", "postgres"])
def db(request, lite, pg):
    return lite if request.param == "sqlite" else pg


def rows(*rows):
    return Found({"rows": list(rows)})


async def test_each_look_sees_what_is_committed_by_then(db):
    assert await db.look(STATUS, id=7) == rows({"status": "open"})
    db.run("UPDATE tickets SET status = 'closed'")
    assert await db.look(STATUS, id=7) == rows({"status": "closed"})
    db.run("DELETE FROM tickets")
    assert await db.look(STATUS, id=7) == Absent("no row matches", {"rows": []})


async def test_an_id_finds_its_row_as_text_or_as_a_float(db):
    assert await db.look(STATUS, id="7") == await db.look(STATUS, id=7.0) == rows({"status": "open"})


async def test_quotes_and_semicolons_stay_data(db):
    for text in ("x' OR '1'='1", "'; DROP TABLE tickets; --", '-- "a" :id $1 \\ é'):
        assert isinstance(await db.look("SELECT id FROM tickets WHERE status = :status", status=text), Absent)
        assert await db.look("SELECT CAST(:a AS TEXT) AS a, ':a' AS b /* :a */", a=text) == rows({"a": text, "b": ":a"})
    assert await db.look(STATUS, id=7) == rows({"status": "open"})


async def test_a_query_that_writes_is_refused(db, tmp_path):
    for query in (
        "DELETE FROM tickets",
        "DELETE FROM tickets RETURNING id",
        "SELECT 1; DELETE FROM tickets",
        "COMMIT",
        f"VACUUM INTO '{tmp_path}/copy.db'",
        f"ATTACH '{tmp_path}/new.db' AS other",
        "PRAGMA journal_mode = WAL",
    ):
        assert isinstance(await db.look(query), Unavailable), query
    assert await db.look(STATUS, id=7) == rows({"status": "open"})
    assert [path.name for path in tmp_path.iterdir()] == ["app.db"]


async def test_a_fault_in_the_query_is_unavailable_and_named(db):
    assert "ticket" in (await db.look("SELECT * FROM ticket")).cause
    assert "AS" in (await db.look("SELECT id, id FROM tickets")).cause
    assert "cannot run" in (await db.look(STATUS)).cause


async def test_a_result_over_the_limit_is_unavailable_and_not_cut_short(db):
    most = await db.look(COUNTING.format(f"WHERE i < {MAX_QUERY_ROWS}") + "SELECT i FROM n")
    assert len(most.fields["rows"]) == MAX_QUERY_ROWS
    assert "200,000 rows" in (await db.look(COUNTING.format("") + "SELECT i FROM n")).cause
    wide = ", ".join(f"i AS c{number}" for number in range(100))
    assert "2,000,000 cells" in (await db.look(COUNTING.format("") + f"SELECT {wide} FROM n")).cause


async def test_an_endless_query_ends_with_its_look(db):
    assert "time" in (await db.look(COUNTING.format("") + "SELECT count(*) FROM n", seconds=0.2)).cause
    assert await db.look(STATUS, id=7) == rows({"status": "open"})


async def test_an_error_never_quotes_a_stored_value(lite, pg):
    for seen in (
        await lite.look("SELECT json_extract('{}', status) FROM tickets"),
        await pg.look("SELECT status::int FROM tickets"),
        await pg.look("SELECT status::regclass FROM tickets"),
    ):
        assert "open" not in seen.cause


async def test_sqlite_never_creates_a_missing_file(lite, tmp_path):
    (tmp_path / "app.db").unlink()
    assert await lite.look(STATUS, id=7) == Unavailable("the database file does not exist")
    assert list(tmp_path.iterdir()) == []
    (tmp_path / "app.db").write_text("id,status\n7,open\n" * 100)
    assert await lite.look(STATUS, id=7) == Unavailable("the file is not a SQLite database")


async def test_sqlite_follows_a_replaced_file(lite, tmp_path):
    await lite.look(STATUS, id=7)
    run_sqlite(tmp_path / "new.db", TICKETS.replace("open", "restored"))
    (tmp_path / "new.db").replace(tmp_path / "app.db")
    assert await lite.look(STATUS, id=7) == rows({"status": "restored"})


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
async def test_sqlite_sees_no_uncommitted_write_and_leaves_no_lock_or_file(journal, lite, tmp_path):
    lite.run(f"PRAGMA journal_mode = {journal}")
    with closing(sqlite3.connect(tmp_path / "app.db", timeout=0)) as writer:
        writer.execute("UPDATE tickets SET status = 'closed'")
        assert await lite.look(STATUS, id=7) == rows({"status": "open"})
        writer.commit()
        assert await lite.look(STATUS, id=7) == rows({"status": "closed"})
    assert await lite.look(STATUS, id=7) == rows({"status": "closed"})
    assert [path.name for path in tmp_path.iterdir()] == ["app.db"]


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
async def test_sqlite_makes_no_file_beside_a_database_that_is_not_the_proxys_to_write(journal, lite, tmp_path):
    lite.run(f"PRAGMA journal_mode = {journal}")
    if os.geteuid():
        (tmp_path / "app.db").chmod(0o444)
    else:
        os.chown(tmp_path / "app.db", 65534, 65534)
    os.utime(tmp_path, (0, 0))
    assert await lite.look(STATUS, id=7) == rows({"status": "open"})
    assert tmp_path.stat().st_mtime == 0


async def test_sqlite_of_another_user_shows_what_is_only_in_its_wal_file(lite, tmp_path, monkeypatch):
    lite.run("PRAGMA journal_mode = WAL")
    monkeypatch.setattr(os, "geteuid", lambda: -1)
    with closing(sqlite3.connect(tmp_path / "app.db", isolation_level=None)) as writer:
        writer.execute("UPDATE tickets SET status = 'closed'")
        assert await lite.look(STATUS, id=7) == rows({"status": "closed"})


async def test_sqlite_that_stays_locked_is_unavailable(lite, tmp_path):
    with closing(sqlite3.connect(tmp_path / "app.db")) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        assert await lite.look(STATUS, seconds=0.1, id=7) == Unavailable("the database stayed locked")


async def test_sqlite_takes_a_list_as_json_and_reads_its_own_tables(lite):
    lite.run("CREATE VIRTUAL TABLE docs USING fts5(body); INSERT INTO docs VALUES ('hello world')")
    among = "SELECT id FROM tickets WHERE id IN (SELECT value FROM json_each(:ids))"
    assert await lite.look(among, ids=[1, 7]) == rows({"id": 7})
    assert await lite.look("SELECT name FROM pragma_table_info('tickets') WHERE pk") == rows({"name": "id"})
    assert await lite.look("SELECT rowid FROM docs WHERE docs MATCH :word", word="world") == rows({"rowid": 1})


async def test_postgres_gives_plain_data(pg):
    seen = await pg.look("""SELECT 1.50 AS n, 2.00 AS whole, 0.1::real AS f,
        DATE '2020-01-02' AS d, '\\x00'::bytea AS b,
        TIMESTAMPTZ '2020-01-02 03:00+01' AS t, '{"a": [1]}'::jsonb AS j, ARRAY[1, NULL] AS a, INTERVAL '1 min' AS i,
        'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid AS u,
        int4range(1, 2) AS r, point(1, 2) AS p""")
    [row] = seen.fields["rows"]
    assert "cast it to text" in row.pop("r").cause
    assert row == {
        "n": 1.5,
        "whole": 2,
        "f": 0.1,
        "d": "2020-01-02",
        "b": b"\0",
        "t": "2020-01-02T02:00:00+00:00",
        "j": {"a": [1]},
        "a": [1, None],
        "i": 60,
        "u": "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
        "p": [1, 2],
    }


async def test_postgres_rounds_no_number_on_the_way(pg):
    [row] = (await pg.look("SELECT 12345678901234567.89 AS n, 9007199254740993::numeric AS whole")).fields["rows"]
    assert "cast it to text" in row["n"].cause
    assert row["whole"] == 9007199254740993


async def test_postgres_takes_no_part_that_row_security_leaves_for_the_whole(pg, postgres, tmp_path):
    pg.run(f"""CREATE ROLE reader LOGIN PASSWORD '{postgres.password}'; GRANT USAGE ON SCHEMA public TO reader;
        CREATE VIEW shown AS TABLE tickets; ALTER VIEW shown OWNER TO reader; GRANT SELECT ON tickets TO reader;
        ALTER TABLE tickets ENABLE ROW LEVEL SECURITY""")
    assert await pg.look(STATUS, id=7) == rows({"status": "open"})
    assert "row-level security" in (await pg.look("SELECT id FROM shown")).cause
    await pg.observer.close()
    pg.observer = SqlObserver(SqlSource(pg.url.replace("postgres:", "reader:")), tmp_path)
    assert "row-level security" in (await pg.look(STATUS, id=7)).cause


async def test_postgres_reads_a_standby_only_once_it_has_caught_up(pg, postgres, tmp_path):
    with Postgres(standby_of=postgres) as standby:
        pg.observer = SqlObserver(SqlSource(standby.url()), tmp_path)

        def has_received():
            [position] = pg.run("SELECT pg_current_wal_lsn()")
            return standby.sql(standby.url(), f"SELECT pg_last_wal_receive_lsn() >= '{position}'") == ["t"]

        standby.sql(standby.url(), "SELECT pg_wal_replay_pause()")
        pg.run("UPDATE tickets SET status = 'closed'")
        wait_until(has_received, "the standby has received the update")
        assert isinstance(await pg.look(STATUS, seconds=0.5, id=7), Unavailable)
        standby.sql(standby.url(), "SELECT pg_wal_replay_resume()")
        assert await pg.look(STATUS, id=7) == rows({"status": "closed"})
        assert pg.observer.lags
        standby.sql(standby.url(), "ALTER SYSTEM SET primary_conninfo = ''")
        standby.stop()
        standby.start()
        assert "not connected to its primary" in (await pg.look(STATUS, id=7)).cause


async def test_postgres_gives_a_parameter_the_type_of_its_place(pg):
    query = """SELECT id::text FROM tickets WHERE id = ANY(:ids) AND DATE '2020-01-02' = :day AND :yes
               AND '{"a": 1, "b": 2}'::jsonb @> :part AND 'ab'::char(2) = :code AND (ARRAY[7])[1:1] = :ids"""
    assert await pg.look(query, ids=[7], day="2020-01-02", yes=True, part={"a": 1}, code="ab") == rows({"id": "7"})
    assert isinstance(await pg.look(STATUS, id="7; DROP TABLE tickets"), Unavailable)


async def test_postgres_takes_no_number_and_no_lock(pg):
    pg.run(
        "CREATE SEQUENCE s; CREATE VIEW next AS SELECT nextval('s');CREATE VIEW locks AS SELECT pg_try_advisory_lock(1)"
    )
    for query in (
        "SELECT nextval('s')",
        "TABLE next",
        "SELECT pg_advisory_lock(1)",
        "SELECT * FROM tickets FOR UPDATE",
    ):
        assert isinstance(await pg.look(query), Unavailable), query
    await pg.look("TABLE locks")
    assert pg.run("SELECT nextval('s'), pg_try_advisory_lock(1)") == ["1|t"]
    assert pg.run("BEGIN; LOCK tickets NOWAIT; SELECT 'free'; COMMIT") == ["free"]


async def test_postgres_sees_no_uncommitted_write_and_gives_up_on_a_lock(pg):
    writer = await asyncpg.connect(pg.url)
    await writer.execute("BEGIN; UPDATE tickets SET status = 'closed'")
    assert await pg.look(STATUS, id=7) == rows({"status": "open"})
    await writer.execute("LOCK tickets")
    assert "time" in (await pg.look(STATUS, seconds=0.2, id=7)).cause
    await writer.execute("COMMIT")
    await writer.close()
    assert await asyncio.gather(*(pg.look(STATUS, id=7) for _ in range(12))) == [rows({"status": "closed"})] * 12


async def test_postgres_is_unavailable_while_down_and_found_again_after(pg, postgres):
    await pg.look(STATUS, id=7)
    postgres.stop()
    postgres.start()
    assert await pg.look(STATUS, id=7) == rows({"status": "open"})
    postgres.stop()
    try:
        assert await pg.look(STATUS, id=7) == Unavailable("the database cannot be reached")
    finally:
        postgres.start()
    assert await pg.look(STATUS, id=7) == rows({"status": "open"})


async def test_a_real_reads_as_postgres_prints_it(pg):
    assert await pg.look("SELECT 0.1::real AS a, 12345678::real AS b") == rows({"a": 0.1, "b": 12345678.0})


async def test_a_string_that_goes_on_after_a_comment_keeps_its_escapes(pg):
    query = "SELECT E'a' -- more\n'\\' :id' AS text, :id::int AS id"
    assert await pg.look(query, id=7) == rows({"text": "a' :id", "id": 7})


async def test_postgres_takes_the_urls_that_libpq_and_sqlalchemy_do(pg, postgres, tmp_path):
    async def status(url):
        pg.observer = SqlObserver(SqlSource(url), tmp_path)
        try:
            return await pg.look(STATUS, id=7)
        finally:
            await pg.observer.close()

    url = pg.url.replace("postgresql:", "postgres+psycopg:") + "?connect_timeout=5&options=-c%20work_mem%3D8MB"
    assert await status(url) == rows({"status": "open"})
    overridden = f"postgresql://nobody:x@localhost:1/none?host=127.0.0.1&port={postgres.port}&dbname=postgres"
    assert await status(f"{overridden}&user=postgres&password={postgres.password}") == rows({"status": "open"})
    second_host = pg.url.replace("@", f"@[::1]:{free_port()},")
    assert await status(second_host) == rows({"status": "open"})
    assert await status(pg.url.replace(postgres.password, "wr#o?ng")) == Unavailable(
        "the database refused the password"
    )


def check(tmp_path, url, query, prelude=""):
    (tmp_path / "c.yaml").write_text(f"""version: 1
sources:
  db: {{kind: sql, url: "{url}"}}
rules:
  - name: r
    match: {{tool: t}}
    observe: {{row: {{from: db, query: "{query}"}}}}
    expect: [after.row.exists]
""")
    main = f"import sys; {prelude}\nfrom effectcheck.cli.main import main; sys.exit(main())"
    return subprocess.run(
        [sys.executable, "-c", main, "check", "-c", "c.yaml"], cwd=tmp_path, capture_output=True, text=True
    )


def test_a_missing_extra_gives_one_line_that_says_what_to_install(tmp_path):
    done = check(tmp_path, "postgresql://127.0.0.1/db", "SELECT 1", "sys.modules['asyncpg'] = None")
    assert done.returncode == 2
    [fix] = done.stderr.splitlines()[1:]
    assert fix.startswith("  fix: run `") and sys.executable in fix and fix.endswith(" 'asyncpg>=0.30'`")


def test_call_data_cannot_fill_the_query(tmp_path):
    done = check(tmp_path, "sqlite:///app.db", "SELECT {{ args.id }}")
    assert done.returncode == 2
    assert "call data may not fill it" in done.stderr


@pytest.mark.parametrize("url", ["app.db", "oracle://db/x", "sqlite:///:memory:", "sqlite:///a.db?mode=rwc"])
def test_a_url_that_names_no_database_is_refused(url, tmp_path):
    with pytest.raises(ValueError, match=r"sqlite:///app\.db"):
        SqlObserver(SqlSource(url), tmp_path)


FORGETS_TO_COMMIT = """
import sqlite3
def close_ticket(id, commit):
    connection = sqlite3.connect("app.db")
    connection.execute("UPDATE tickets SET status = 'closed' WHERE id = ?", [id])
    if commit:
        connection.commit()
    connection.close()
"""


def test_the_row_recipe_catches_a_write_that_is_never_committed(lite, tmp_path):
    config = recipe("sources/sql.md", "A database row", tmp_path)
    with proxy_for(config, FORGETS_TO_COMMIT) as proxy:
        proxy.initialize()
        calls = [(7, False), ("7'; DROP TABLE tickets; --", True), (7, True), (7, True)]
        replies = [proxy.call("close_ticket", id=ticket, commit=commit) for ticket, commit in calls]
    assert [reply.reason for reply in replies] == ["mismatch", "no_match", "observed", "already_so"]
    assert '"open"' in replies[0].texts[0]
