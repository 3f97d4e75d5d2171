"""A watched database at ten times the rows, again and again. Each function gives one table."""

import asyncio
import sqlite3
import tempfile
import time
import tracemalloc
from contextlib import closing
from pathlib import Path

from effectcheck.core.redact import Redactor
from effectcheck_observers.sql import SqlObserver, SqlSource
from tests.benchmarks.callers import WrongReply
from tests.benchmarks.measure import figure, median, table
from tests.support.postgres import Postgres

SIZES = (10_000, 100_000, 1_000_000)
ROUNDS = 5
SETTLE_SECONDS = 2.1

FILL = """
CREATE TABLE orders (id integer PRIMARY KEY, customer text, status text, total numeric, placed timestamp);
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
INSERT INTO orders SELECT i, 'customer ' || i, 'paid', i * 0.25, '2025-01-02 03:04:05' FROM n
"""
HEAD = [
    *("First look ms", "A one-row write ms", "Its CPU ms", "Unchanged, just written ms", "Unchanged, at rest ms"),
    *("Longest pause of the loop ms", "State MB", "Peak of Python MB", "Keep ms", "Kept MB", "From the baseline ms"),
]


async def sqlite(_seconds, sizes=SIZES):
    rows = []
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder, closing(sqlite3.connect(f"{folder}/app.db")) as connection:
            rows.append(await _costs(f"sqlite:///{folder}/app.db", connection.executescript, size))
    return table(["Rows in SQLite", *HEAD], rows)


async def postgres(_seconds, sizes=SIZES):
    """Just after a write, another transaction has ended on the server. At rest, none has."""
    rows = []
    with Postgres() as server:
        for size in sizes:
            url = server.new_database()
            rows.append(await _costs(url, lambda script, url=url: server.sql(url, script), size))
    return table(["Rows in PostgreSQL", *HEAD], rows)


async def _costs(url, run, size):
    """A write's cost is that of the look before, the look after, and `changes`."""
    run(FILL % size)
    observer = SqlObserver(SqlSource(url), Path())
    watcher = observer.watcher([])

    async def look(since):
        return await watcher.look(since, time.monotonic() + 600)

    async def timed(work):
        started, cpu = time.perf_counter(), time.process_time()
        return await work, (time.perf_counter() - started) * 1000, (time.process_time() - cpu) * 1000

    async def changed(before, count):
        after = await look(before)
        if len(changes := await watcher.changes(before, after)) != count:
            raise WrongReply(changes)
        return after

    writes, cpu, fresh, resting = [], [], [], []
    (first, first_ms, _), pauses = await _with_pauses(timed(look(None)))
    state = first
    for number in range(1, ROUNDS + 1):
        run("SELECT 1" if url.startswith("sqlite") else "SELECT txid_current()")
        state, before_ms, before_cpu = await timed(changed(state, 0))
        run(f"UPDATE orders SET status = 'refunded' WHERE id = {number * size // ROUNDS}")
        (state, after_ms, after_cpu), more = await _with_pauses(timed(changed(state, 1)))
        pauses += more
        writes.append(before_ms + after_ms)
        cpu.append(before_cpu + after_cpu)
        fresh.append(before_ms)
    await asyncio.sleep(SETTLE_SECONDS)
    for _ in range(ROUNDS):
        state, milliseconds, _ = await timed(changed(state, 0))
        resting.append(milliseconds)
    redactor = Redactor()
    kept, keep_ms, _ = await timed(asyncio.to_thread(watcher.keep, first, lambda _, v: redactor.leaves_alone(v)))
    changes, baseline_ms, _ = await timed(watcher.changes(watcher.restore(kept), state))
    if len(changes) != ROUNDS:
        raise WrongReply(changes)
    tracemalloc.start()
    state = await look(None)
    memory = [figure(size / 1e6) for size in tracemalloc.get_traced_memory()]
    tracemalloc.stop()
    await observer.close()
    times = [figure(first_ms), *map(median, (writes, cpu, fresh, resting)), figure(max(pauses))]
    return [f"{size:,}", *times, *memory, figure(keep_ms), figure(len(kept) / 1e6), figure(baseline_ms)]


async def _with_pauses(work):
    """The result, and how many milliseconds each short sleep took meanwhile."""
    task, pauses = asyncio.ensure_future(work), []
    while not task.done():
        started = time.perf_counter()
        await asyncio.wait([task], timeout=0.002)
        pauses.append((time.perf_counter() - started) * 1000)
    return task.result(), pauses


TABLES = [sqlite, postgres]
