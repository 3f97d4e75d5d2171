"""After any series of writes, a database's `changes` are what a naive comparison of all its rows finds."""

import asyncio
import sqlite3
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path
from unittest.mock import patch

import asyncpg
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from effectcheck import Unavailable
from effectcheck_observers.sql import SqlObserver, SqlSource
from effectcheck_observers.watch.databases import sqlite as sqlite_watcher
from tests.properties.seeded import EXAMPLES, seeded
from tests.support.postgres import Postgres

MAY_KEEP = [lambda *_: True, lambda *_: False, lambda name, _: name != "b", lambda _, value: value not in (1, "x")]


class Sqlite:
    column = ""
    shapes = ("{})", "{}, PRIMARY KEY (a))", "{}, PRIMARY KEY (b, a))", "{}, PRIMARY KEY (a)) WITHOUT ROWID")
    values = ("NULL", "1", "2", "1.0", "'1'", "x'31'", "'x'", "'X'", "''", "CAST(x'ff' AS TEXT)")
    values += tuple(f"(hex(zeroblob({size})) || {end})" for size in (100, 400) for end in (1, 2))
    vacuum = "VACUUM"

    def __init__(self, path):
        self.url = f"sqlite:///{path}"
        self.connection = sqlite3.connect(path, isolation_level=None)
        self.connection.text_factory = lambda data: data.decode(errors="surrogateescape")
        self.connection.execute("PRAGMA synchronous = off")
        self.connection.execute("PRAGMA page_size = 512")  # so that a few rows fill several pages

    async def run(self, statement):
        with suppress(sqlite3.IntegrityError, sqlite3.OperationalError):
            self.connection.execute(statement)

    async def dump(self):
        """For each table its columns, key, indexes and rows."""
        ask, tables = self.connection.execute, {}
        for (name,) in ask("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            columns = [column for (column,) in ask(f"SELECT name FROM pragma_table_info('{name}')")]
            key = [column for (column,) in ask(f"SELECT name FROM pragma_table_info('{name}') WHERE pk ORDER BY pk")]
            indexes = {index for (index,) in ask(f"SELECT name FROM pragma_index_list('{name}') WHERE origin = 'c'")}
            rows = [dict(zip(columns, row, strict=True)) for row in ask(f"SELECT * FROM {name}")]
            tables[name] = columns, key, indexes, rows
        return tables


class Server:
    column = "text"
    shapes = Sqlite.shapes[:3]
    values = ("NULL", "'1'", "'2'", "'x'", "'X'", "''", "repeat('long', 400)")
    vacuum = "VACUUM {}"

    def __init__(self, url, connection):
        self.url, self.connection = url, connection

    async def run(self, statement):
        with suppress(asyncpg.PostgresError):
            await self.connection.execute(statement)

    async def dump(self):
        async def ask(query):
            return [value for (value,) in await self.connection.fetch(query)]

        tables = {}
        for name in await ask("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"):
            columns = (
                f"SELECT column_name FROM information_schema.%s WHERE table_name = '{name}' ORDER BY ordinal_position"
            )
            tables[name] = (
                await ask(columns % "columns"),
                await ask(columns % "key_column_usage"),
                set(await ask(f"SELECT indexname FROM pg_indexes WHERE tablename = '{name}'")),
                [dict(row) for row in await self.connection.fetch(f"SELECT * FROM {name}")],
            )
        return tables


def scripts(kind):
    """Some rounds of statements. The database refuses many, which then change nothing."""
    table, column = st.sampled_from("ttttuuv"), st.sampled_from("aabbccd")
    value, shape = st.sampled_from(kind.values), st.sampled_from(kind.shapes)
    columns = "(" + ", ".join(f"{name} {kind.column}" for name in "abc")

    def each(template, *parts):
        return st.tuples(*parts).map(lambda chosen: template.format(*chosen))

    def create(name):
        return each("CREATE TABLE {} {}", name, shape.map(lambda chosen: chosen.format(columns)))

    def insert(name):
        return each("INSERT INTO {} (a, b, c) VALUES ({}, {}, {})", name, value, value, value)

    rows = st.one_of(
        insert(table),
        each("UPDATE {} SET {} = {} WHERE {} = {}", table, column, value, column, value),
        each("UPDATE {} SET {} = {}", table, column, value | column),
        each("DELETE FROM {} WHERE {} >= {}", table, column, value),
        each("INSERT INTO {} SELECT * FROM {} LIMIT 5", table, table),
    )
    schema = st.one_of(
        create(table),
        each("DROP TABLE {}", table),
        each("ALTER TABLE {} RENAME TO {}", table, table),
        each("ALTER TABLE {} RENAME {} TO {}", table, column, column),
        each(f"ALTER TABLE {{}} ADD {{}} {kind.column} DEFAULT ({{}})", table, column, value),
        each("ALTER TABLE {} DROP {}", table, column),
        each(f"ALTER TABLE {{0}} DROP {{1}}, ADD {{1}} {kind.column}", table, column),
        each("CREATE INDEX i ON {} ({})", table, column),
        each(kind.vacuum, table | table.map("FULL {}".format)),
    )
    statement = st.integers(0, 3).flatmap(lambda number: rows if number else schema)
    filling = st.lists(insert(st.sampled_from("tu")), min_size=8, max_size=16)
    start = st.tuples(create(st.just("t")), create(st.just("u")), filling).map(lambda made: [*made[:2], *made[2]])
    return st.tuples(start, st.lists(st.lists(statement, min_size=1, max_size=6), min_size=1, max_size=4))


def naive(before, after):
    """The changes of rows, and the kind of change of each table whose definition surely differs."""
    changes, definitions = [], {}
    for name in before.keys() | after.keys():
        if name not in before or name not in after:
            kind = definitions[name] = "added" if name in after else "removed"
            columns, key, _, rows = (after | before)[name]
            for row in rows:
                sides = (None, row) if kind == "added" else (row, None)
                changes.append((kind, name, {c: row[c] for c in key}, *sides, columns))
            continue
        (old_columns, old_key, _, old_rows), (new_columns, new_key, _, new_rows) = before[name], after[name]
        if before[name][:3] != after[name][:3]:
            definitions[name] = "changed"
        shared = [column for column in new_columns if column in old_columns]
        key = new_key if set(old_key) == set(new_key) else []

        def matching(rows, row, columns):
            return [other for other in rows if all(repr(other[column]) == repr(row[column]) for column in columns)]

        removed, added = list(old_rows), []
        for row in new_rows:
            if same := matching(removed, row, shared):
                removed = [other for other in removed if other is not same[0]]
            else:
                added.append(row)
        for row in added:
            if key and len(old := matching(removed, row, key)) == 1 == len(matching(added, row, key)):
                columns = [column for column in shared if repr(old[0][column]) != repr(row[column])]
                changes.append(("changed", name, {c: row[c] for c in new_key}, old[0], row, columns))
            else:
                changes.append(("added", name, {c: row[c] for c in new_key}, None, row, new_columns))
        paired = [change[3] for change in changes]
        for row in removed:
            if not any(row is other for other in paired):
                changes.append(("removed", name, {c: row[c] for c in old_key}, row, None, old_columns))
    return changes, definitions


def check(found, before, after, may_keep=MAY_KEEP[0]):
    def text(kind, table, key, old, new, columns, hide=lambda name, value: value):
        """Of rows that are equal in the columns that both sides have, any may be the one that is reported."""
        shared = set((after | before)[table][0]) & set((before | after)[table][0])
        old = old and {name: hide(name, value) for name, value in old.items() if name in shared}
        new = new and {name: value for name, value in new.items() if name in shared}
        key = {name: hide(name, value) if kind == "removed" else value for name, value in key.items() if name in shared}
        return repr((kind, table, key, old, new, columns))

    expected, definitions = naive(before, after)
    rows = [change for change in found if change["key"] is not None]
    fields = ("kind", "table", "key", "before", "after", "columns")
    assert Counter(
        text(*map(change.get, fields), lambda _, value: ... if isinstance(value, Unavailable) else value)
        for change in rows
    ) == Counter(text(*change, lambda name, value: value if may_keep(name, value) else ...) for change in expected)
    assert {c["table"]: c["kind"] for c in found if c["key"] is None}.items() >= definitions.items()
    return {change["table"] for change in found if change["key"] is None}


async def play(database, script, may_keep):
    observer = SqlObserver(SqlSource(database.url), Path())
    watcher, (start, rounds) = observer.watcher([]), script
    try:
        for statement in start:
            await database.run(statement)
        first = state = await watcher.look(None, time.monotonic() + 60)
        first_dump = dump = await database.dump()
        baseline = watcher.restore(watcher.keep(first, may_keep))
        for statements in rounds:
            for statement in statements:
                await database.run(statement)
            earlier, state = state, await watcher.look(state, time.monotonic() + 60)
            earlier_dump, dump = dump, await database.dump()
            redefined = check(await watcher.changes(earlier, state), earlier_dump, dump)
            assert not redefined or any(statement.startswith(("CREATE", "DROP", "ALTER")) for statement in statements)
            redefined = check(await watcher.changes(first, state), first_dump, dump)
            assert check(await watcher.changes(baseline, state), first_dump, dump, may_keep) == redefined
        assert await watcher.changes(state, await watcher.look(baseline, time.monotonic() + 60)) == []
    finally:
        await observer.close()


@settings(seeded, max_examples=EXAMPLES * 3)
@given(scripts(Sqlite), st.sampled_from(MAY_KEEP), st.sampled_from(["delete", "wal"]))
def test_sqlite(script, may_keep, journal):
    with tempfile.TemporaryDirectory() as folder, patch.object(sqlite_watcher, "_ROWS_PER_BLOCK", 2):
        database = Sqlite(Path(folder, "app.db"))
        with closing(database.connection):
            database.connection.execute(f"PRAGMA journal_mode = {journal}")
            asyncio.run(play(database, script, may_keep))


@pytest.fixture(scope="module")
def url():
    with Postgres() as server:
        yield server.new_database()


@settings(seeded, max_examples=EXAMPLES // 3)
@given(scripts(Server), st.sampled_from(MAY_KEEP))
def test_postgres(url, script, may_keep):
    async def main():
        connection = await asyncpg.connect(url, statement_cache_size=0)
        try:
            await connection.execute("DROP TABLE IF EXISTS t, u, v")
            await play(Server(url, connection), script, may_keep)
        finally:
            await connection.close()

    asyncio.run(main())
