import asyncio
import base64
import hashlib
import math
import os
import shutil
import sqlite3
import time
import zlib
from contextlib import aclosing, closing

import asyncpg
import pytest

from effectcheck import Look, Unavailable
from effectcheck.config.settings import Settings
from effectcheck.core.watcher import CannotWatch, Watchable
from effectcheck.ledger import open_ledger
from effectcheck_observers.sql import SqlObserver, SqlQuery, SqlSource
from effectcheck_observers.watch.databases import postgres as postgres_watcher
from effectcheck_observers.watch.databases import sqlite as sqlite_watcher
from tests.support.postgres import Postgres

ORDERS = """
CREATE TABLE orders (id integer PRIMARY KEY, status text, password text);
INSERT INTO orders VALUES (7, 'paid', 'hunter2'), (8, 'open', 'hunter2');
"""
MANY = "WITH RECURSIVE n (i) AS (SELECT 10 UNION ALL SELECT i + 1 FROM n WHERE i < 6009) "
MANY_ORDERS = f"{MANY} INSERT INTO orders SELECT i, 'open', NULL FROM n"


class Watched:
    def __init__(self, url, folder, run):
        self.url, self.run = url, run
        self.observer = SqlObserver(SqlSource(url), folder)
        self.watcher = self.observer.watcher([folder / "ledger.db"])
        self.state = None

    async def look(self, seconds=60):
        self.state = await self.watcher.look(self.state, time.monotonic() + seconds)
        return self.state

    async def aclose(self):
        await self.observer.close()

    async def around(self, script):
        before = await self.look()
        script() if callable(script) else self.run(script)
        return await self.watcher.changes(before, await self.look())

    async def briefly(self, script):
        return [(c["kind"], c["table"], c.get("detail", c["key"])) for c in await self.around(script)]


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def path(tmp_path):
    return tmp_path / "app.db"


@pytest.fixture
def lite(path):
    def run(script):
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(f"PRAGMA synchronous = off; {script}")

    run(ORDERS)
    return Watched("sqlite:///app.db", path.parent, run)


@pytest.fixture
async def pg(postgres, tmp_path):
    url = postgres.new_database()
    watched = Watched(url, tmp_path, lambda script: postgres.sql(url, script))
    watched.run(ORDERS)
    async with aclosing(watched):
        yield watched


@pytest.fixture(params=["lite", "pg"])
def db(request):
    return request.getfixturevalue(request.param)


async def test_a_row_is_named_by_its_table_and_key(db):
    assert isinstance(db.observer, Watchable)
    changes = await db.around(
        "UPDATE orders SET status = 'refunded' WHERE id = 7; DELETE FROM orders WHERE id = 8;"
        "INSERT INTO orders VALUES (10, 'new', NULL)"
    )
    paid, every = {"id": 7, "status": "paid", "password": "hunter2"}, ["id", "status", "password"]
    assert {change.pop("table") for change in changes} == {"orders"}
    assert [[*change.items()] for change in changes] == [
        [*zip(("kind", "key", "before", "after", "columns"), values, strict=True)]
        for values in [
            ("changed", {"id": 7}, paid, paid | {"status": "refunded"}, ["status"]),
            ("removed", {"id": 8}, paid | {"id": 8, "status": "open"}, None, every),
            ("added", {"id": 10}, None, {"id": 10, "status": "new", "password": None}, every),
        ]
    ]


async def test_a_changed_key_is_a_row_removed_and_one_added(db):
    db.run("CREATE TABLE lines (n integer, part text, PRIMARY KEY (part, n)); INSERT INTO lines VALUES (1, 'a')")
    assert await db.briefly("UPDATE lines SET n = 2") == [
        ("removed", "lines", {"part": "a", "n": 1}),
        ("added", "lines", {"part": "a", "n": 2}),
    ]


async def test_rows_with_no_key_are_counted(db):
    db.run("CREATE TABLE log (line text); INSERT INTO log VALUES ('a'), ('a'), ('a'), ('b')")
    changes = await db.briefly("DELETE FROM log; INSERT INTO log VALUES ('b'), ('a'), ('b')")
    assert changes == [("removed", "log", {}), ("removed", "log", {}), ("added", "log", {})]


@pytest.mark.parametrize("script", ["UPDATE orders SET status = status", "VACUUM", "ANALYZE", "REINDEX"])
async def test_the_same_values_stored_anew_are_no_change(db, script):
    if db.url.startswith("postgres"):
        script = {"VACUUM": "VACUUM FULL orders", "REINDEX": "REINDEX TABLE orders"}.get(script, script)
    db.run(MANY_ORDERS + "; DELETE FROM orders WHERE id % 100 = 0")
    assert await db.around(script) == []


async def test_a_change_of_definition_is_one_change_however_many_rows_there_are(db):
    db.run(MANY_ORDERS)
    [change] = await db.around("ALTER TABLE orders ADD COLUMN note text DEFAULT 'none'")
    assert change == {
        "kind": "changed",
        "table": "orders",
        "key": None,
        "before": None,
        "after": None,
        "columns": ["note"],
        "detail": "column note added",
    }
    for script, expected in {
        "ALTER TABLE orders RENAME note TO memo": [("changed", "orders", "column memo added; column note removed")],
        "ALTER TABLE orders DROP memo; UPDATE orders SET status = 'x' WHERE id = 7": [
            ("changed", "orders", "column memo removed"),
            ("changed", "orders", {"id": 7}),
        ],
        "CREATE INDEX by_status ON orders (status)": [("changed", "orders", "index by_status added")],
        "CREATE VIEW one AS SELECT 1 AS n": [("added", "one", "view added")],
        "DROP VIEW one; CREATE VIEW one AS SELECT 2 AS n": [("changed", "one", "definition changed")],
    }.items():
        assert await db.briefly(script) == expected


async def test_a_table_that_comes_or_goes_has_its_rows_listed(db):
    assert await db.briefly("ALTER TABLE orders RENAME TO sales") == [
        ("removed", "orders", "table removed, with 2 rows, now in sales"),
        *(("removed", "orders", {"id": id}) for id in (7, 8)),
        ("added", "sales", "table added, with 2 rows, formerly in orders"),
        *(("added", "sales", {"id": id}) for id in (7, 8)),
    ]
    db.run("ALTER TABLE sales RENAME TO orders;" + MANY_ORDERS)
    with pytest.raises(CannotWatch, match="over 5,000 changes"):
        await db.around("DROP TABLE orders")


async def test_a_huge_value_is_compared_but_not_shown(db):
    huge = "repeat('x', 2000000)" if db.url.startswith("postgres") else "hex(zeroblob(1000000))"
    db.run(f"UPDATE orders SET status = {huge} || 'a' WHERE id = 7")
    [change] = await db.around(f"UPDATE orders SET status = {huge} || 'b' WHERE id = 7")
    assert (change["columns"], change["after"]["status"]) == (["status"], Unavailable("the value is over 1 MiB"))


async def test_what_is_unchanged_is_shared(db):
    db.run(MANY_ORDERS)
    first = await db.look()
    await db.around("DELETE FROM orders WHERE id = 3000")
    old, new = ({id(block) for block in state.tables["orders"].blocks} for state in (first, db.state))
    assert len(old) > 10
    assert len(new - old) <= 2


async def test_a_baseline_finds_changes_in_what_it_may_not_keep(db):
    kept = db.watcher.keep(await db.look(), lambda name, _: name != "password")
    stored = zlib.decompress(kept[1:])
    assert b"paid" in stored
    assert b"hunter2" not in stored
    assert hashlib.sha256(b"hunter2").digest()[:4] not in stored
    db.state = baseline = db.watcher.restore(kept)
    db.run("UPDATE orders SET password = 'other' WHERE id = 7; UPDATE orders SET status = 'x' WHERE id = 8")
    first, second = await db.watcher.changes(baseline, await db.look())
    assert (first["columns"], second["columns"]) == (["password"], ["status"])
    assert isinstance(first["before"]["password"], Unavailable)


async def test_a_baseline_of_digests_has_no_value_and_no_digest_of_another(db):
    state = await db.look()
    one, other = (db.watcher.restore(db.watcher.keep(state, lambda *_: False)) for _ in range(2))
    tables = [baseline.tables["orders"] for baseline in (one, other, state)]
    for digests in zip(*([*table.parts.values(), table.blocks[0].digest] for table in tables), strict=True):
        assert len(set(digests)) == 3
    assert not {cell.data for row in tables[0].blocks[0].rows() for cell in row} & {
        cell.data for row in tables[1].blocks[0].rows() for cell in row
    }
    db.run("UPDATE orders SET status = 'x' WHERE id = 7; DELETE FROM orders WHERE id = 8")
    changed, removed = await db.watcher.changes(one, await db.look())
    assert (changed["key"], changed["columns"]) == ({"id": 7}, ["status"])
    assert (removed["kind"], type(removed["key"]["id"])) == ("removed", Unavailable)


KEPT_SCRIPT = """
CREATE TABLE things (id INTEGER PRIMARY KEY, value, CHECK (id > 0)); CREATE INDEX by_value ON things (value);
INSERT INTO things VALUES (1, 1.5), (2, x'00'), (3, CAST(x'ff' AS TEXT)), (4, zeroblob(2000000)), (5, NULL);
"""
KEPT_POSTGRES_SCRIPT = """
CREATE TABLE things (id serial PRIMARY KEY, value jsonb, at timestamptz, price numeric, tags text[]);
INSERT INTO things VALUES (1, '{"a": 1}', '2020-01-02 03:04+00', 1.50, '{x}')
"""
KEPT_IN_FORMAT_1 = {
    "sqlite": """
        AXgBa1qWX5SSWlQ8fWlJYlJOavPK5Pyc0tw8hcyUIwJ+M5tszPfc/r9jf6vUt/12gWuhcsUliSWlxUcEwjZumOfWuujcYmkNpfNLup3XQ+UL
        EouLy4HGHhF48HHDQdb1zKdLDCxVtmQbl0xelJmyDKJ9BUzVRKDYxMlHBOaGTQgyNI1w2ZD32veF5pYmpiNKk9mXFCRmplxnWT5V8ZPvobbO
        yRxL8gtS8xACE+HGHBHojdxrETEvafK/kBUxy6w3RC4rycjMS4f5rAXZZzuP6atwfPy4cf/VpT6adlYn1kBdXpaYU5p6RMDiUSGbo9R87QhN
        84UCd+9tWZ2cn1dcUpSYmVcC9Hbfeq4Upi2q32I3zknqn7cnZF1mXkpqhUJSZTxUu2HEOi2Rdyo8U4xO2bRXr986CejDpWA5mF95Dj/WqVm+
        3K8/X6Z7cWekPusRnUmMp+1/MIDBJKYjjAyTmK8w/p/EcoPZpdd919Kj7YUsrz5Ksk1+GzSJ9cCEIwKOOqsYgwvZuhZ8j8/cZ9f2CwD7r86C
    """,
    "postgresql": """
        AXgBa9mUWlGSmlecmZ+nUZBTkF5cmKM5fSVcrHFVSmpaZl5mCVD+iMBz7u1mhxIq1yWdcuPc0nXv6wQgOCLw4ffj5XvPckZwW87IvJCf+m1Z
        flFKalHx9KUliUk5qe0rk/NzSnPzFDJTjgjEi4tfmrWIz/5Th7wo0/PUPeuhcgWJxcXlQG1HBLxXZrtaHu0rnOdqcXr3nPmT1kJVFJcklpQW
        Y8pvS87PKy4pSszMK1GA2BtfkJ1aeURA/KK+5OYl7owrPY7s62NZb7M8vwDkCaARq1b2bFj3YDFzx02pz2GSz32X5pfnpRYdEfDrn7wsaXPA
        irYlDjfn1eoeX1VQlFmWmZOangrUdGPRhFXqB03NGDqEjLsYUiMmL8pMWQZx1AqY6ycCxSZOPiKQGPE37/7tFlb36bc+8M7INWI6ojSZfUlB
        YmbKdZYX70ys36Qll0/mWJJfkJqHEJgIN+aIwNLpG2f1Ge2a/XFd+f/HRhGO64qTM1JzEzUKSpNyMpM1py+D8FEj54rdIS/mN76iiy9f0X21
        cGE+JHK69yyUc2YKdNz46dtvq+u1DctKMjLz0mGR0wWLnMSSIwKP3eKPHF7IuysgXUfYZO29dJgcKOI+pKzcVSu4z3VKQNlHbU6+42tgEVeU
        mZx6RMAl85fzbI9i2buzgmwu2ounr4ZKlySmA8MuT+6Q2L8pP/4x+4utOrHENg6muSwxpxSouUiD8fNpdbEPjBVLuPY8X56NHKUQ10Kj9FYe
        T3CC3Mr9m4o+p+1idD2NiNK/X9P/LF1z6P/ThUINpbb/JsKitCy5Yaa0xo9ZDWInwxJWLluBEqX3Pl+4OKHDVchz8bxj/D5H27YVpxaWpuYl
        pypAbc1MiQcKHRGoCqt0eWtWJtAX7LnkVQJz7lRgPC8FO35RYslSYCpJTl0C8iks/s0Vjoh9d3xeYLXV/lqkTvdFxiPOUxmP8zFlFefnJTFU
        KyUqWSkY1u40MjAy0DUw1DUwCjEwtjIwsTIw0DYwAJKn7X8wgMFxLqYSYFaMjmWorqgF5rSDYlu3L3ec99V46451iua2bADByrMb
    """,
}


async def test_a_baseline_in_the_first_format_is_still_read(db):
    dialect = db.url.partition(":")[0]
    db.run(KEPT_SCRIPT if dialect == "sqlite" else KEPT_POSTGRES_SCRIPT)
    baseline = db.watcher.restore(base64.b64decode(KEPT_IN_FORMAT_1[dialect]))
    assert await db.watcher.changes(baseline, await db.look()) == []
    db.run("UPDATE orders SET password = NULL WHERE id = 7; UPDATE things SET value = '2' WHERE id = 1")
    order, thing = await db.watcher.changes(baseline, await db.look())
    assert (order["columns"], order["before"]["status"]) == (["password"], "paid")
    assert (thing["columns"], thing["before"]["value"]) == (["value"], 1.5 if dialect == "sqlite" else {"a": 1})


async def test_a_baseline_that_cannot_be_read_says_so(lite):
    kept = lite.watcher.keep(await lite.look(), lambda *_: True)
    for data, cause in [(b"\2" + kept[1:], "format"), (kept[:-3], "damaged"), (b"\1" + zlib.compress(b"1"), "damaged")]:
        with pytest.raises(CannotWatch, match=cause):
            lite.watcher.restore(data)


async def test_sqlite_tells_types_apart(lite):
    lite.run("CREATE TABLE t (id INTEGER PRIMARY KEY, v COLLATE NOCASE); INSERT INTO t VALUES (1, NULL)")
    values = {"1": 1, "1.0": 1.0, "'1'": "1", "x'31'": b"1", "'a'": "a", "'A'": "A", "9e999": math.inf}
    values |= {"CAST(x'ff' AS TEXT)": "\udcff", "CAST(x'fe' AS TEXT)": "\udcfe", "'a' || char(0) || 'b'": "a\0b"}
    for written, value in values.items():
        [change] = await lite.around(f"UPDATE t SET v = {written}")
        assert (change["columns"], repr(change["after"]["v"])) == (["v"], repr(value))


@pytest.mark.parametrize("page_size", [512, 65536])
async def test_sqlite_rows_are_read_again_only_where_a_page_moved(lite, monkeypatch, page_size):
    ends = [-(2**63), -1, 2**56, 2**63 - 1]
    lite.run(f"PRAGMA page_size = {page_size}; VACUUM; {MANY_ORDERS}")
    lite.run("".join(f"INSERT INTO orders VALUES ({number}, 'open', NULL);" for number in ends))
    await lite.look()
    read, encode = [], sqlite_watcher.encode_row
    monkeypatch.setattr(sqlite_watcher, "encode_row", lambda row: read.append(row) or encode(row))
    for number in [*ends, 3000]:
        read.clear()
        assert await lite.briefly(f"UPDATE orders SET status = 'void' WHERE id = {number}") == [
            ("changed", "orders", {"id": number})
        ]
        assert 0 < len(read) < page_size / 10


@pytest.mark.parametrize("length", [*range(4050, 4060), 20_000])
async def test_an_edit_at_the_end_of_a_long_row_is_seen(lite, length):
    script = "UPDATE orders SET password = printf('%%.*c', %d, 'x') || '%s' WHERE id = 7"
    lite.run(script % (length, "a"))
    assert await lite.briefly(script % (length, "b")) == [("changed", "orders", {"id": 7})]


async def test_a_column_may_have_the_name_of_the_row_id(lite):
    lite.run("CREATE TABLE t (_ROWID_, v); INSERT INTO t VALUES (70, 1)")
    assert await lite.briefly("DELETE FROM t") == [("removed", "t", {})]


async def test_sqlite_keys_may_be_null_or_have_no_row_id(lite):
    lite.run("CREATE TABLE a (k TEXT PRIMARY KEY, v); INSERT INTO a VALUES (NULL, 1), (NULL, 2)")
    lite.run("CREATE TABLE b (k TEXT PRIMARY KEY, v) WITHOUT ROWID; INSERT INTO b VALUES ('x', 1)")
    assert await lite.briefly("DELETE FROM a WHERE v = 1; UPDATE b SET v = 2") == [
        ("removed", "a", {"k": None}),
        ("changed", "b", {"k": "x"}),
    ]


async def test_sqlite_s_bookkeeping_is_left_out(lite):
    lite.run(
        "CREATE TABLE n (id INTEGER PRIMARY KEY AUTOINCREMENT); CREATE VIRTUAL TABLE docs USING fts5 (body);"
        "CREATE VIRTUAL TABLE old USING fts4 (body); CREATE VIRTUAL TABLE boxes USING rtree (id, low, high)"
    )
    assert await lite.briefly(
        "INSERT INTO n DEFAULT VALUES; INSERT INTO docs VALUES ('hello'); INSERT INTO old VALUES ('hello');"
        "INSERT INTO boxes VALUES (5, 0, 1)"
    ) == [
        ("added", "boxes", {"rowid": 5}),
        ("added", "docs", {"rowid": 1}),
        ("added", "n", {"id": 1}),
        ("added", "old", {"rowid": 1}),
    ]
    assert await lite.around("INSERT INTO docs (docs) VALUES ('rebuild')") == []


async def test_a_virtual_table_that_cannot_show_its_data_is_seen_in_its_shadow_tables(lite):
    lite.run(
        "CREATE VIRTUAL TABLE docs USING fts5 (body, content = ''); CREATE TABLE vec_chunks (v);"
        "PRAGMA writable_schema = on;"
        "INSERT INTO sqlite_master VALUES ('table', 'vec', 'vec', 0, 'CREATE VIRTUAL TABLE vec USING unknown (v)')"
    )
    changes = await lite.around("INSERT INTO docs VALUES ('hello'); INSERT INTO vec_chunks VALUES (1)")
    assert {"docs_data", "vec_chunks"} <= {change["table"] for change in changes}


async def test_sqlite_s_schema_is_compared_by_its_meaning(lite):
    def rebuilt(definition):
        return (
            f"CREATE TABLE new ({definition}); INSERT INTO new SELECT * FROM orders;"
            "DROP TABLE orders; ALTER TABLE new RENAME TO orders"
        )

    assert await lite.around(rebuilt('"id"  INTEGER primary key, [status] TEXT, /* why */ password text')) == []
    stricter = rebuilt("id integer PRIMARY KEY, status text NOT NULL, password text, CHECK (id > 0)")
    assert await lite.briefly(stricter) == [("changed", "orders", "column status changed; constraints added")]
    trigger = "CREATE TRIGGER wipe AFTER UPDATE ON ORDERS BEGIN DELETE FROM orders; END; PRAGMA user_version = 2"
    assert await lite.briefly(trigger) == [
        ("changed", "orders", "trigger wipe added"),
        ("added", "sqlite_user_version", "setting added"),
    ]


async def test_a_file_that_is_replaced_or_missing(lite, path):
    shutil.copy(path, path.with_name("copy"))
    lite.run("DELETE FROM orders WHERE id = 7")
    assert await lite.briefly(lambda: path.with_name("copy").replace(path)) == [("added", "orders", {"id": 7})]
    assert (await lite.briefly(path.unlink))[0] == ("removed", "orders", "table removed, with 2 rows")
    assert not path.exists()
    assert await lite.around(path.touch) == []
    path.write_text("not a database, " * 100)
    with pytest.raises(CannotWatch, match="not a SQLite database"):
        await lite.look()
    with pytest.raises(CannotWatch, match="folder does not exist"):
        await Watched("sqlite:///gone/app.db", path.parent, None).look()
    with pytest.raises(CannotWatch, match="own ledger"):
        await Watched("sqlite:///ledger.db", path.parent, None).look()


@pytest.mark.parametrize("settled", [False, True])
async def test_an_edit_that_keeps_size_time_and_counters_is_seen(lite, path, monkeypatch, settled):
    def edit():
        status = path.stat()
        while path.stat().st_ctime_ns == status.st_ctime_ns:
            path.write_bytes(path.read_bytes().replace(b"paid", b"void"))
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
            if not settled:
                break

    monkeypatch.setattr(sqlite_watcher, "_SETTLE_SECONDS", -1 if settled else 3600)
    first = await lite.look()
    assert (await lite.look() is first) == settled
    assert await lite.briefly(edit) == [("changed", "orders", {"id": 7})]


async def test_wal_mode_shows_what_is_committed_and_leaves_no_file(lite, path, monkeypatch):
    monkeypatch.setattr(sqlite_watcher, "_SETTLE_SECONDS", -1)
    assert await lite.around("PRAGMA journal_mode = wal") == []
    assert os.listdir(path.parent) == ["app.db"]
    with closing(sqlite3.connect(path)) as tool:
        for number in (7, 8):
            assert await lite.around(lambda n=number: tool.execute("DELETE FROM orders WHERE id = ?", [n])) == []
            assert await lite.briefly(tool.commit) == [("removed", "orders", {"id": number})]


async def test_a_locked_file_cannot_be_watched(lite, path):
    with closing(sqlite3.connect(path)) as tool:
        tool.execute("BEGIN EXCLUSIVE")
        with pytest.raises(CannotWatch, match="stayed locked"):
            await lite.look(0.2)


async def test_the_tool_can_write_while_rows_are_read(lite, path, monkeypatch):
    def write_and_encode(row, encode=sqlite_watcher.encode_row):
        with closing(sqlite3.connect(path, timeout=0)) as tool, tool:
            tool.execute("DELETE FROM orders")
        return encode(row)

    monkeypatch.setattr(sqlite_watcher, "encode_row", write_and_encode)
    assert (await lite.look()).tables["orders"].row_count == 2
    assert (await lite.look()).tables["orders"].row_count == 0


VALUES = """
true, 1::int2, 9007199254740993, 0.1::real, 'NaN'::float8, 'a'::char(3), '\\x00ff'::bytea, 1.50, 100.00, 1e30,
'NaN'::numeric, 0.12345678901234567890123, '{"a": [1, 2.5]}'::jsonb, '[1]'::json, '2020-01-02'::date,
'2020-01-02 03:04:05.25'::timestamp, '2020-01-02 03:04+02'::timestamptz, '03:04'::time, '03:04+02'::timetz,
'1 year 2 mons -3 days 04:05:06.5'::interval, '0'::interval, gen_random_uuid(), '10.0.0.1'::inet, '10.0.0.0/8'::cidr,
'{{1,NULL},{3,4}}'::int[], ARRAY['a "b"', 'NULL', '', E'x\\\\,{\\n}'], '[0:1]={t,f}'::bool[], '{}'::int[],
ARRAY['{"a": 1}'::jsonb], ARRAY['\\x01'::bytea], 'sad'::mood, '{sad}'::mood[], 5::positive, '{5}'::positive[], 7::oid
"""


async def test_postgres_values_are_those_of_a_query(pg):
    names = ", ".join(f"c{n}" for n in range(35))
    pg.run(
        "CREATE TYPE mood AS ENUM ('sad'); CREATE DOMAIN positive AS int CHECK (VALUE > 0);"
        f"CREATE TABLE t ({names}) AS SELECT * FROM (SELECT {VALUES}) v ({names}) WITH NO DATA"
    )
    [change] = await pg.around(f"INSERT INTO t SELECT {VALUES}")
    seen = await pg.observer.observe(SqlQuery("SELECT * FROM t"), Look(frozenset({"rows"}), time.monotonic() + 30))
    assert [*map(repr, change["after"].items())] == [*map(repr, seen.fields["rows"][0].items())]
    assert await pg.around("UPDATE t SET c0 = c0") == []


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        ("interval", "1 mon", "30 days"),
        ("numeric", "0.12345678901234567890123", "0.12345678901234567890124"),
        ("numeric", "1e30", "1e31"),
        ("date", "12000-01-01", "infinity"),
        ("timestamp", "0044-03-15 BC", "0044-03-15"),
        ("int4range", "[1,2)", "[1,3)"),
        ("int[]", "{1}", "[0:0]={1}"),
        ("box[]", "{(1,1),(0,0)}", "{(2,1),(0,0)}"),
    ],
)
async def test_postgres_values_that_are_not_plain_data_still_differ(pg, kind, old, new):
    pg.run(f"CREATE TABLE t (id int PRIMARY KEY, v {kind}); INSERT INTO t VALUES (1, '{old}')")
    assert await pg.briefly(f"UPDATE t SET v = '{new}'") == [("changed", "t", {"id": 1})]


async def test_postgres_values_follow_their_type(pg):
    pg.run(
        "CREATE TYPE mood AS ENUM ('sad'); CREATE TABLE t (id int PRIMARY KEY, v mood); INSERT INTO t VALUES (1, 'sad')"
    )
    assert await pg.briefly("ALTER TYPE mood RENAME VALUE 'sad' TO 'glad'") == [
        ("changed", "mood", "definition changed"),
        ("changed", "t", {"id": 1}),
    ]
    assert await pg.briefly("ALTER TABLE t ALTER id TYPE numeric(9, 2)") == [("changed", "t", "column id changed")]


async def test_a_column_that_is_dropped_and_added_again_has_lost_its_values(pg):
    changes = await pg.around("ALTER TABLE orders DROP password, ADD password text")
    assert [(change["key"], change["columns"]) for change in changes] == [({"id": n}, ["password"]) for n in (7, 8)]


async def test_another_table_s_definition_does_not_make_rows_be_fetched_again(pg):
    [block] = (await pg.look()).tables["orders"].blocks
    await pg.around("CREATE TABLE t (n int); CREATE INDEX ON orders (status)")
    assert pg.state.tables["orders"].blocks[0] is block


async def test_postgres_schemas_partitions_and_children(pg):
    pg.run(
        """CREATE SCHEMA a; CREATE TABLE a.b (n int); CREATE TABLE "a.b" (n int); CREATE TABLE kid () INHERITS (a.b);
        CREATE TABLE p (id int PRIMARY KEY) PARTITION BY RANGE (id); CREATE TABLE bare ();
        CREATE TABLE low PARTITION OF p FOR VALUES FROM (0) TO (10); CREATE TABLE rest PARTITION OF p DEFAULT"""
    )
    assert await pg.briefly(
        """INSERT INTO a.b VALUES (1); INSERT INTO "a.b" VALUES (1); INSERT INTO kid VALUES (1);
        INSERT INTO low VALUES (1); INSERT INTO p VALUES (20); INSERT INTO bare DEFAULT VALUES"""
    ) == [
        *(("added", name, {}) for name in ('"a.b"', "a.b", "bare", "kid")),
        *(("added", "p", {"id": number}) for number in (1, 20)),
    ]
    assert await pg.briefly("TRUNCATE low; DROP TABLE rest") == [
        ("removed", "p", {"id": 1}),
        ("removed", "p", {"id": 20}),
        ("removed", "rest", "partition removed"),
    ]


async def test_postgres_definitions(pg):
    function = "CREATE OR REPLACE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN %s; END'"
    for script, expected in {
        "CREATE TABLE t (id serial)": [("added", "t", "table added")],
        "CREATE SEQUENCE s": [("added", "s", "sequence added")],
        "SELECT nextval('s'), nextval('t_id_seq'); CREATE TEMP TABLE scratch (n int)": [],
        "ALTER SEQUENCE t_id_seq INCREMENT 2": [("changed", "t", "sequence t_id_seq changed")],
        "ALTER TABLE t ADD CONSTRAINT big CHECK (id > 0)": [("changed", "t", "constraint big added")],
        function % "NEW": [("added", "f()", "function added")],
        function % "NULL": [("changed", "f()", "definition changed")],
        "CREATE TRIGGER g BEFORE INSERT ON t EXECUTE FUNCTION f()": [("changed", "t", "trigger g added")],
        "ALTER TABLE t DISABLE TRIGGER g": [("changed", "t", "trigger g changed")],
        "GRANT SELECT ON t TO PUBLIC": [("changed", "t", "privileges changed")],
        "CREATE POLICY p ON t USING (true)": [("changed", "t", "policy p added")],
        "CREATE MATERIALIZED VIEW m AS SELECT id FROM orders WHERE id = 7 WITH NO DATA": [
            ("added", "m", "materialized view added")
        ],
        "REFRESH MATERIALIZED VIEW m": [("changed", "m", "options changed"), ("added", "m", {})],
        "CREATE FOREIGN DATA WRAPPER w; CREATE SERVER v FOREIGN DATA WRAPPER w;"
        "CREATE FOREIGN TABLE far (n int) SERVER v": [("added", "far", "foreign table added")],
    }.items():
        assert await pg.briefly(script) == expected, script
    pg.run("CREATE TABLE p (n int) PARTITION BY LIST (n); ALTER TABLE p ATTACH PARTITION far DEFAULT")
    with pytest.raises(CannotWatch, match="foreign partition"):
        await pg.look()


async def test_a_role_that_sees_only_a_part_cannot_watch(pg, postgres, tmp_path):
    pg.run(f"CREATE ROLE reader LOGIN PASSWORD '{postgres.password}'")
    async with aclosing(Watched(pg.url.replace("postgres:", "reader:"), tmp_path, pg.run)) as reader:
        with pytest.raises(CannotWatch, match="may not read every table"):
            await reader.look()
        pg.run("GRANT pg_read_all_data TO reader")
        assert await reader.briefly("DELETE FROM orders WHERE id = 7") == [("removed", "orders", {"id": 7})]
        pg.run("ALTER TABLE orders ENABLE ROW LEVEL SECURITY")
        with pytest.raises(CannotWatch, match="row security"):
            await reader.look()


async def test_a_ledger_in_the_watched_database_is_left_out(pg):
    before = await pg.look()
    async with aclosing(open_ledger(Settings(ledger=pg.url))) as ledger:
        await ledger.count()
    assert int(pg.run("SELECT version FROM effectcheck.format")[0]) > 0
    assert await pg.watcher.changes(before, await pg.look()) == []


async def test_a_transaction_counts_once_it_commits(pg):
    tool = await asyncpg.connect(pg.url)
    try:
        await tool.execute("BEGIN; SAVEPOINT s; DELETE FROM orders WHERE id = 7")
        assert await pg.briefly("DELETE FROM orders WHERE id = 8") == [("removed", "orders", {"id": 8})]
        before = pg.state
        await tool.execute("COMMIT")
        assert [change["key"] for change in await pg.watcher.changes(before, await pg.look())] == [{"id": 7}]
        await tool.execute("BEGIN; LOCK orders")
        pg.state = None
        with pytest.raises(CannotWatch, match="lock"):
            await pg.look()
    finally:
        await tool.close()


async def test_a_table_rewritten_during_a_look_does_not_read_as_empty(pg, monkeypatch):
    scripts = ["TRUNCATE orders; INSERT INTO orders VALUES (7, 'paid', 'hunter2'), (8, 'open', 'hunter2')"]

    async def rewrite_and_read(*arguments, read=postgres_watcher.read_kinds):
        if scripts:
            await asyncio.to_thread(pg.run, scripts.pop())
        return await read(*arguments)

    monkeypatch.setattr(postgres_watcher, "read_kinds", rewrite_and_read)
    assert (await pg.look()).tables["orders"].row_count == 2
    assert not scripts
