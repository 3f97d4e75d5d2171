"""Past a limit, a watched database is unavailable with the cause, and never a part of itself."""

import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from effectcheck.core.watcher import MAX_CHANGES, CannotWatch
from effectcheck_observers.watch.databases import baseline, state
from tests.limits.caps import capped
from tests.observers.test_watch_databases import db, lite, path, pg, postgres  # noqa: F401 (fixtures)

LOOK = """
import asyncio, pathlib, sys, time, asyncpg
from effectcheck.core.watcher import CannotWatch
from effectcheck_observers.sql import SqlObserver, SqlSource
watcher = SqlObserver(SqlSource(sys.argv[1]), pathlib.Path()).watcher([])
input("ready\\n")
try:
    asyncio.run(watcher.look(None, time.monotonic() + 200))
except CannotWatch as error:
    input(f"{error}\\n")
"""


def refusal(url, folder):
    """Why a process of its own cannot watch the database, under a cap on its memory and its work."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", LOOK, url], cwd=folder, **pipes) as process:
        assert process.stdout.readline() == "ready\n"
        with capped(process, megabytes=60, cpu_seconds=2):
            print(file=process.stdin, flush=True)
            cause = process.stdout.readline().strip()
        process.communicate("\n")
    return cause


def numbers(count):
    return f"WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count}) SELECT i FROM n"


def test_too_many_rows(db, tmp_path):  # noqa: F811
    db.run(f"CREATE TABLE t AS {numbers(state.MAX_ROWS - 1)}")  # and two orders
    assert refusal(db.url, tmp_path) == "the database has over 1,000,000 rows"


def test_too_large_a_file(lite, path):  # noqa: F811
    with closing(sqlite3.connect(path)) as connection:
        [(page_size,)] = connection.execute("PRAGMA page_size")
    with path.open("r+b") as file:  # the pages that are added are a hole, which takes no room on the disk
        file.truncate(state.MAX_BYTES + page_size)
        file.seek(28)
        file.write((state.MAX_BYTES // page_size + 1).to_bytes(4))
    assert refusal(lite.url, path.parent) == "the database is over 256 MiB"


def test_values_that_are_far_larger_than_what_stores_them(db, tmp_path):  # noqa: F811
    if db.url.startswith("sqlite"):
        db.run("ALTER TABLE orders ADD COLUMN huge AS (hex(zeroblob(400000000)))")
    else:
        db.run(f"CREATE TABLE t AS SELECT repeat('x', 1000000) FROM ({numbers(270)}) n")
    assert refusal(db.url, tmp_path) in ("a value is too large", "the database is over 256 MiB")


@pytest.mark.parametrize("script", ["UPDATE t SET v = 1", "DELETE FROM t", "INSERT INTO t SELECT -id, v FROM t"])
@pytest.mark.parametrize("over", [0, 1])
async def test_too_many_changes(lite, script, over):  # noqa: F811
    lite.run(f"CREATE TABLE t (id INTEGER PRIMARY KEY, v); INSERT INTO t (id) {numbers(MAX_CHANGES + over)}")
    if over:
        with pytest.raises(CannotWatch, match="over 5,000 changes"):
            await lite.around(script)
    else:
        assert len(await lite.around(script)) == MAX_CHANGES


async def test_changes_are_counted_over_all_tables(lite):  # noqa: F811
    lite.run(f"CREATE TABLE t AS {numbers(MAX_CHANGES)}")
    with pytest.raises(CannotWatch, match="over 5,000 changes"):
        await lite.around("DELETE FROM t; DELETE FROM orders")


async def test_too_large_a_baseline(lite, monkeypatch):  # noqa: F811
    lite.run(f"CREATE TABLE t AS {numbers(1000)}")
    kept = lite.watcher.keep(await lite.look(), lambda *_: False)
    monkeypatch.setattr(baseline, "MAX_KEPT_BYTES", 5000)
    lite.watcher.keep(lite.state, lambda *_: True)
    with pytest.raises(CannotWatch, match="that a baseline may hold"):
        lite.watcher.keep(lite.state, lambda *_: False)  # a digest is longer than a small number
    with pytest.raises(CannotWatch, match="damaged"):
        lite.watcher.restore(kept)


async def test_a_look_ends_at_its_deadline(db):  # noqa: F811
    with pytest.raises(CannotWatch, match="time"):
        await db.watcher.look(None, time.monotonic() - 1)
