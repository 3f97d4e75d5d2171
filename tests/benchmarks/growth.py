"""The same work at ten times the size, or more."""

import asyncio
import hashlib
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import aclosing, closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from msgspec import structs

from effectcheck.config.settings import Settings
from effectcheck.ledger import Filter, open_ledger
from tests.benchmarks.callers import WrongReply, payload
from tests.benchmarks.compare import WRITE
from tests.benchmarks.lanes import CONFIG, all_running, ours, running
from tests.benchmarks.measure import Burst, Row, burst, cpu_of, cpu_seconds, in_turns
from tests.packs.sql_rig import sqlite_server
from tests.support import servers
from tests.support.stdio import EFFECTCHECK

PATIENT = "budget: 60s\n"
NO_RULES = "version: 1\n" + PATIENT
RULE = """\
  - name: rule-%d
    match: {tool: %s}
    observe:
      note: {from: notes, path: "{{ args.name }}.txt"}
    expect:
      - after.note.text == args.body
"""
SEAL = """\
  - name: seal
    match: {tool: seal}
    observe:
      note: {from: notes, path: "{{ args.name }}.txt"}
    expect:
      - after.note.sha256 == args.body
"""
OBLIGATION = """\
obligations:
  - name: note
    observe:
      note: {from: notes, path: note-0.txt}
    expect:
      - after.note.exists
"""
WIDE_TABLE = """
CREATE TABLE t{rows} (id INTEGER PRIMARY KEY, {columns});
WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {rows}) INSERT INTO t{rows} SELECT i, {cells} FROM n
"""
MEASURED = """import resource, subprocess, sys
code = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(code, used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), used.ru_utime + used.ru_stime)"""
"""A small parent, since a child's peak memory starts at that of the process which made it."""


async def parallel_writes(rounds, count=4000):
    """On the official filesystem server, whose pack also asks the ledger whether another call overlapped."""

    async def at_once(count, times):
        return sum([(await burst(run, -1, in_flight=count)).cpu for _ in range(times)]) / times

    async with running(ours("stdio", "write_file", config=NO_RULES, server=servers.filesystem)) as run:
        await burst(run)
        costs = await in_turns(min(rounds, 3), partial(at_once, count, 1), partial(at_once, count // 10, 5))
    return [Row(f"Write, with {count:,} in flight", f"{count // 10:,}", *costs, "µs", 1.5)]


async def wide_table(rounds):
    """Up to 10,000 rows, every other row is checked too."""

    async def update(rows):
        started = cpu_seconds(run)
        await run.caller.mutate("write_query", {"query": f"UPDATE t{rows} SET c1 = '{payload(9)}' WHERE id = 5"})
        return (cpu_seconds(run) - started) * 1000

    server = [sqlite_server(), "--db-path", "shop.db"]
    lane = ours("stdio", config=NO_RULES, server=lambda _: server)
    columns, cells = (", ".join(map(form.format, range(40))) for form in ("c{}", "'value ' || (i * {})"))
    async with running(lane) as run:
        with closing(sqlite3.connect(run.site.folder / "shop.db")) as shop:
            for rows in (9900, 11_000):
                shop.executescript(WIDE_TABLE.format(rows=rows, columns=columns, cells=cells))
        await update(11_000)
        costs = await in_turns(rounds, partial(update, 9900), partial(update, 11_000))
    return [Row("One-row UPDATE among 9,900 wide rows", "11,000", *costs, "ms", 10)]


async def failed_edits(_rounds, count=100, size=10**6):
    """The official filesystem server turns CRLF into LF."""

    async def costs_after(numbers):
        for number in numbers:
            (path := folder / "notes" / f"{number:03}.cs").write_bytes(b"first\r\n" + b"1, " * (size // 3))
            edit = {"path": str(path), "edits": [{"oldText": "first", "newText": "one"}]}
            await run.caller.mutate("edit_file", edit, ("FAILED", "collateral"))
        status = await run.caller.request("tools/call", {"name": "effectcheck_status", "arguments": {}})
        gate, report = _command(folder, "gate", "-c", "effectcheck.yaml"), _command(folder, "report", "--out", "page")
        return [gate[1]], [report[0]], [len(status["content"][0]["text"])]

    async with running(ours("stdio", config=CONFIG + OBLIGATION + PATIENT, server=servers.filesystem)) as run:
        folder = run.site.folder
        few, many = await costs_after(range(count // 10)), await costs_after(range(count // 10, count))
    gate, report, status = zip(many, few, strict=True)
    return [
        Row(f"`gate` after {count} failed 1 MB edits", f"{count // 10}", *gate, "s", 10),
        Row("`report` after them, memory", f"{count // 10}", *report, "MB", 2),
        Row("The agent's status after them", f"{count // 10}", *status, "characters", 2),
    ]


async def larger_setups(rounds):
    many_rules = replace(WRITE, config=CONFIG + "".join(RULE % (n, f"tool_{n}") for n in range(1, 1000)))
    with tempfile.TemporaryDirectory() as name:
        async with running(WRITE, folder := Path(name)) as run:
            await burst(run, 0)
        await _fill(folder / "ledger.db", 100_000)
        async with all_running(many_rules, WRITE) as runs, running(WRITE, folder) as old:
            rules, usual, ledger = await cpu_of([*runs, old], rounds)
            sizes = await in_turns(rounds, *(partial(burst, runs[1], size=size) for size in (200_000, 20_000)))
    return [
        Row("Write, with 100,000 calls recorded", "a new ledger", ledger, usual, "µs", 1.5),
        Row("Write, with 1,000 rules", "one", rules, usual, "µs", 1.5),
        Row("Write of 200 kB", "20 kB", *([one.cpu for one in bursts] for bursts in sizes), "µs", 10),
    ]


async def large_file(_rounds, size=10**9):
    """Reads go on, one at a time, while a write is verified by the hash of a large file."""
    async with running(ours("stdio", config=CONFIG + SEAL + PATIENT)) as run:
        with open(run.site.folder / "notes" / "large.txt", "w+b") as large:
            large.truncate(size)
            digest = hashlib.file_digest(large, "sha256").hexdigest()
        await run.caller.write(0, 200)
        quiet, hashing = await burst(run, in_flight=1), Burst([], 0)
        seal = run.caller.mutate("seal", {"name": "large", "body": digest}, ("VERIFIED", "already_so"))
        sealing = asyncio.create_task(seal)
        while not sealing.done():
            hashing.latencies += (await burst(run, 0.1, in_flight=1)).latencies
        await sealing
    return [Row("Read while hashing 1 GB, wall time", "at rest", [hashing.milliseconds], [quiet.milliseconds], "ms")]


async def _fill(path, size):
    """With copies of a real entry, a tenth of a second apart, stored as the proxy stores them."""
    async with aclosing(open_ledger(Settings(ledger=str(path)))) as ledger:
        (model,) = (await ledger.entries(Filter(), limit=1)).entries

        def copy(number):
            call, at = f"00{10**8 - number:024}", model.intent.started - number / 10
            intent, verdict = (
                structs.replace(model.intent, id=call, started=at),
                structs.replace(model.verdict, id=call),
            )
            return structs.replace(model, intent=intent, verdict=verdict, ended=at)

        missing = range(1, size - await ledger.count() + 1)
        first = size * 2  # clear of the copies of a smaller size
        for start in range(0, len(missing), 2000):
            await asyncio.gather(*(ledger.finish(copy(first - n)) for n in missing[start : start + 2000]))


def _command(folder, *argv):
    """Its peak memory in MB, and its CPU seconds."""
    argv = [sys.executable, "-c", MEASURED, EFFECTCHECK, *argv, "--ledger", "ledger.db"]
    code, *used = subprocess.run(argv, cwd=folder, capture_output=True, text=True, check=True).stdout.split()
    if code not in ("0", "1"):  # 1 is the gate's FAILED
        raise WrongReply(f"{argv[4]} ended with {code}")
    return [*map(float, used)]


ALL = [parallel_writes, wide_table, failed_edits, larger_setups, large_file]
