"""The databases behind one face, each with its real MCP server and an honest reference."""

import asyncio
import re
import sqlite3
import sys
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal

import asyncpg
import msgspec
import pymysql
from pymysql.constants import CLIENT
from ruamel.yaml import YAML

from tests.support import cases, install
from tests.support.stdio import Proxy

ACCOUNTS = "CREATE TABLE acct (id {key}, bal INTEGER); INSERT INTO acct (bal) VALUES (100), (100);"
REFERENCE = [sys.executable, str(Path(__file__).with_name("sql_reference.py"))]


def sqlite_server(version="2025.4.25"):
    return install.venv(f"mcp-server-sqlite=={version}", "mcp<2") / "bin/mcp-server-sqlite"


def postgres_server():
    needs = ("mcp<2", "pglast==7.25", "attrs", "humanize", "instructor", "psycopg[binary]", "psycopg-pool")
    return install.venv(*needs, python="3.12", no_deps=["postgres-mcp==0.3.0"]) / "bin/postgres-mcp"


class Database:
    tool: str
    argument: str
    key: str
    """The type of a primary key that fills itself."""
    now: str
    soon: str
    """The time with its fraction, and half a second later."""
    due: str
    """The time that the text in the column `due` stands for."""

    def start_afresh(self, setup=""):
        self.clear()
        self.run(ACCOUNTS.format(key=self.key) + setup)

    @contextmanager
    def proxy(self, scratch, *, real, options=()):
        argv, env = self.launch(real)
        with Proxy(argv, ledger=scratch / "ledger.db", options=[*cases.PATIENT, *options], env=env) as proxy:
            proxy.initialize()
            yield proxy

    def call(self, proxy, statement, instead=None):
        meta = {} if instead is None else {"_meta": {"instead": instead}}
        return proxy.request("tools/call", {"name": self.tool, "arguments": {self.argument: statement}, **meta})


class SqliteFile(Database):
    tool, argument, key = "write_query", "query", "INTEGER PRIMARY KEY"
    now, soon = "strftime('%Y-%m-%d %H:%M:%f', 'now')", "strftime('%Y-%m-%d %H:%M:%f', 'now', '+0.5 seconds')"
    due = "strftime('%Y-%m-%d %H:%M:%f', due)"

    def __init__(self, path):
        self.path = path

    def launch(self, real):
        return [*([sqlite_server()] if real else REFERENCE), "--db-path", self.path], {}

    def clear(self):
        self.path.unlink(missing_ok=True)

    def run(self, script):
        with closing(sqlite3.connect(self.path)) as connection:
            connection.executescript(f"PRAGMA synchronous = OFF; {script}")

    def rows(self, query):
        with closing(sqlite3.connect(self.path)) as connection:
            connection.text_factory = bytes
            return connection.execute(query).fetchall()

    def dump(self):
        """All that the database holds, read without the code under test."""
        tables = self.rows("SELECT quote(name) FROM sqlite_master WHERE type = 'table' AND name <> 'sqlite_sequence'")
        rows = {name: sorted(map(repr, self.rows(f"SELECT * FROM {name.decode()}"))) for (name,) in tables}
        return self.rows("SELECT sql FROM sqlite_master ORDER BY name"), rows

    def dump_after(self, statement):
        """Of a copy on which the statement ran. None if it fails."""
        twin = SqliteFile(self.path.with_name("twin.db"))
        twin.path.write_bytes(self.path.read_bytes())
        try:
            twin.run(statement)
        except sqlite3.Error:
            return None
        return twin.dump()


class PostgresDatabase(Database):
    tool, argument, key = "execute_sql", "sql", "SERIAL PRIMARY KEY"
    now, soon = "now()", "now() + interval '0.5 seconds'"
    due = "due::timestamp"

    def __init__(self, url):
        self.url = url
        self._loop = asyncio.new_event_loop()
        self._connection = self._wait(asyncpg.connect(url, statement_cache_size=0))

    def close(self):
        self._wait(self._connection.close())
        self._loop.close()

    def launch(self, real):
        return [*([postgres_server()] if real else REFERENCE), "--access-mode=unrestricted"], {"DATABASE_URI": self.url}

    def clear(self):
        self.run("DROP SCHEMA IF EXISTS public, other CASCADE; CREATE SCHEMA public")

    def run(self, script):
        self._wait(self._connection.execute(script))

    def rows(self, query):
        return [tuple(row) for row in self._wait(self._connection.fetch(query))]

    def dump(self):
        """All that the database holds, read without the code under test."""
        ours = "SELECT oid FROM pg_class WHERE relnamespace::regnamespace::text IN ('public', 'other')"
        shape = self.rows(f"""
            SELECT concat_ws(' ', attrelid::regclass, attname, format_type(atttypid, atttypmod), attnotnull,
                             pg_get_expr(adbin, adrelid))
            FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
            WHERE attrelid IN ({ours}) AND attnum > 0 AND NOT attisdropped
            UNION ALL SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid IN ({ours})
            UNION ALL SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid IN ({ours}) ORDER BY 1""")
        tables = self.rows(f"SELECT oid::regclass::text FROM pg_class WHERE relkind = 'r' AND oid IN ({ours})")
        return shape, {name: self.rows(f"SELECT t_::text FROM {name} t_ ORDER BY 1") for (name,) in tables}

    def dump_after(self, statement):
        """Inside a transaction that is rolled back, with the sequences put back too. None if the statement fails."""
        counters = self.rows(
            "SELECT quote_ident(sequencename), coalesce(last_value, 1), last_value > 0 FROM pg_sequences"
        )
        self.run("BEGIN")
        try:
            self.run(statement.removeprefix("BEGIN;").removesuffix("COMMIT"))
            return self.dump()
        except asyncpg.PostgresError:
            return None
        finally:
            self.run("ROLLBACK")
            for name, value, used in counters:
                self.run(f"SELECT setval('{name}', {value}, {bool(used)})")

    def _wait(self, work):
        return self._loop.run_until_complete(work)


class MySqlDatabase(Database):
    """Its real server is mysql-mcp-server, with a login that has every privilege on one database."""

    tool, argument, key = "execute_sql", "query", "INTEGER AUTO_INCREMENT PRIMARY KEY"
    password = "open/sesame@4711"

    def __init__(self, port):
        self.port = port
        self._connection = pymysql.connect(
            host="127.0.0.1", port=port, user="root", autocommit=True, client_flag=CLIENT.MULTI_STATEMENTS
        )
        self.run(f"""CREATE USER IF NOT EXISTS app@localhost IDENTIFIED BY '{self.password}';
            GRANT ALL ON shop.* TO app@localhost; GRANT ALL ON other.* TO app@localhost""")
        self.clear()

    def close(self):
        self._connection.close()

    def launch(self, real=True):
        place = {"MYSQL_HOST": "127.0.0.1", "MYSQL_PORT": str(self.port), "MYSQL_DATABASE": "shop"}
        program = install.venv("mysql-mcp-server==0.4.4") / "bin" / "mysql_mcp_server"
        return [program], {**place, "MYSQL_USER": "app", "MYSQL_PASSWORD": self.password}

    def clear(self):
        self.run("""SET foreign_key_checks = 0; DROP DATABASE IF EXISTS other; DROP DATABASE IF EXISTS shop;
            SET foreign_key_checks = 1; CREATE DATABASE shop CHARSET utf8mb4; USE shop""")

    def run(self, script):
        with self._connection.cursor() as cursor:
            cursor.execute(script)
            while cursor.nextset():
                pass

    def rows(self, query):
        with self._connection.cursor() as cursor:
            cursor.execute(query)
            return list(cursor.fetchall())

    def dump(self):
        """All that the database holds, read without the code under test."""
        tables = self.rows("""SELECT CONCAT(table_schema, '.`', REPLACE(table_name, '`', '``'), '`')
            FROM information_schema.tables WHERE table_schema IN ('shop', 'other') AND table_type = 'BASE TABLE'""")
        created = {name: self.rows(f"SHOW CREATE TABLE {name}")[0][1] for (name,) in tables}
        shapes = {name: re.sub(r" AUTO_INCREMENT=\d+", "", text) for name, text in created.items()}
        return shapes, {name: sorted(map(repr, self.rows(f"SELECT * FROM {name}"))) for name in created}


class Variant(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    id: str
    sql: str
    want: Literal["observed", "already_so", "mismatch", "tool_error", "no_match", "undecidable", "unavailable", "read"]
    """The verdict's reason."""
    setup: str = ""
    says: str = ""
    """Part of the verdict's summary."""
    warns: str = ""
    """Part of what the summary says of side effects. If it is empty, the summary must mention none."""
    undone: Literal["FAILED", "UNKNOWN"] = "FAILED"
    """Of one that is observed, the status when the server drops the statement."""

    def __str__(self):
        return self.id


def variants(dialect):
    names = [f"{kind}_variants.yaml" for kind in ("sql", "clock", dialect)]
    found = [item for name in names for item in YAML(typ="safe").load(Path(__file__).with_name(name))]
    return msgspec.convert(found, list[Variant])


def check_variant(variant, database, real, reference):
    """On the real server. What it verifies must not pass on a server that only claims to have done it."""
    database.start_afresh(variant.setup)
    before = database.dump()
    if variant.want == "observed":
        dropped = database.call(reference, variant.sql, instead=[])
        assert dropped.status == variant.undone, dropped
        assert database.dump() == before

    reply = database.call(real, variant.sql)

    assert (reply.reason or "read") == variant.want, (reply.texts, reply.verdict)
    if variant.says:
        assert variant.says in reply.verdict["summary"], reply.verdict["summary"]
    if reply.verdict:
        assert variant.warns in reply.verdict["summary"], reply.verdict["summary"]
        assert ("more, or less" in reply.verdict["summary"]) == bool(variant.warns), reply.verdict["summary"]
    if variant.want not in ("undecidable", "unavailable"):
        assert (database.dump() != before) == (variant.want == "observed")


def check_stamps(database, reference):
    """A statement sets a value and the time, and the server does something else."""
    fine = database.now
    for does, status in {
        f"bal = 1, at = {fine}": "VERIFIED",
        f"bal = 2, at = {fine}": "FAILED",
        f"at = {fine}": "FAILED",
        "bal = 1, at = NULL": "FAILED",
        "bal = 1": "UNKNOWN",
        "bal = 1, at = '2021-01-01 00:00:00.5'": "UNKNOWN",
        "bal = 1, at = '2999-01-01 00:00:00.5'": "UNKNOWN",
    }.items():
        database.start_afresh("ALTER TABLE acct ADD at TIMESTAMP DEFAULT '2020-01-01 00:00:00'")
        asked, done = (f"UPDATE acct SET {changes} WHERE id = 1" for changes in (f"bal = 1, at = {fine}", does))
        assert database.call(reference, asked, instead=[0.01, done]).status == status, does


def check_overreach(database, reference):
    """In a table that is too large to read whole, the server loses the WHERE clause."""
    database.start_afresh("""WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 10100)
        INSERT INTO acct (bal) SELECT i FROM n""")
    reply = database.call(reference, "UPDATE acct SET bal = 0 WHERE id = 500", instead=["UPDATE acct SET bal = 0"])
    assert (reply.status, "does not concern" in reply.verdict["summary"]) == ("UNKNOWN", True)


def check_last_digit(database, reference):
    database.start_afresh("CREATE TABLE t (x DOUBLE PRECISION); INSERT INTO t VALUES (0)")
    for stored, status in {"0.30000000000000004": "VERIFIED", "0.3": "UNKNOWN", "0.31": "FAILED"}.items():
        database.run("UPDATE t SET x = 0")
        reply = database.call(reference, "UPDATE t SET x = 0.30000000000000004", [f"UPDATE t SET x = {stored}"])
        assert reply.status == status, stored


OVERTAKEN = {
    "stamp": (1, "UPDATE job SET at = {now} WHERE id = 1"),
    "large-condition": (10_100, "DELETE FROM job WHERE at > {now}"),
    "large-data": (10_100, "DELETE FROM job WHERE at > {due}"),
    "large-cte": (10_100, "WITH t AS (SELECT {now} AS n) DELETE FROM job WHERE at > (SELECT n FROM t)"),
    "large-view": (10_100, "DELETE FROM job WHERE at > (SELECT n FROM present)"),
}


def check_overtaken(case, database, reference):
    """The server drops a statement, and meanwhile the time in its row goes by."""
    rows, statement = OVERTAKEN[case]
    database.start_afresh(f"""
        CREATE TABLE job (id INTEGER, at TIMESTAMP, due TEXT DEFAULT 'now');
        CREATE VIEW present AS SELECT {database.now} AS n;
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {rows})
        INSERT INTO job (id) SELECT i FROM n""")
    database.run(f"UPDATE job SET at = {database.soon} WHERE id = 1")
    statement = statement.format(now=database.now, due=database.due)
    assert database.call(reference, statement, instead=[0.5]).status in ("UNKNOWN", "FAILED")
