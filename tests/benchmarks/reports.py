"""The recipe "A report" of docs/sources/file.md, at ten times the rows.

Run it alone with `python -m tests.benchmarks.reports`.
"""

import asyncio
import tempfile
import time
import tracemalloc
from pathlib import Path

from effectcheck import Look
from effectcheck.config.cel.expression import Language
from effectcheck.core.documents import parse_yaml
from effectcheck_observers.file import FileObserver, FileQuery, FileSource
from effectcheck_observers.sql import SqlObserver, SqlQuery, SqlSource
from tests.benchmarks.callers import WrongReply
from tests.benchmarks.measure import figure, table
from tests.observers.test_file_report import make_shop

ROUNDS = 3


async def _judge(folder, obligation):
    """CPU ms of the looks, and of the conditions."""
    conditions = [Language().compile(text) for text in obligation["expect"]]
    look = Look(frozenset({"csv", "rows"}), time.monotonic() + 600)
    database = SqlObserver(SqlSource("sqlite:///shop.db"), folder)
    started = time.process_time()
    after = {
        "report": await FileObserver(FileSource("."), folder).observe(FileQuery("report.csv"), look),
        "refunds": await database.observe(SqlQuery(obligation["observe"]["refunds"]["query"]), look),
    }
    looked = time.process_time()
    if not all(condition.holds({"after": after}) for condition in conditions):
        raise WrongReply("a right report was refused")
    return (looked - started) * 1000, (time.process_time() - looked) * 1000


async def report_sizes(seconds, sizes=(10_000, 100_000)):
    rows = []
    for size in sizes:
        with tempfile.TemporaryDirectory() as name:
            config, lines = make_shop(folder := Path(name), size)
            (folder / "report.csv").write_text("".join(lines))
            [obligation] = parse_yaml(config.read_bytes())[0]["obligations"]
            costs = [await _judge(folder, obligation) for _ in range(ROUNDS)]
            tracemalloc.start()
            await _judge(folder, obligation)
            _, most = tracemalloc.get_traced_memory()
            tracemalloc.stop()
        rows.append([*map(min, zip(*costs, strict=True)), most / 1e6])
    ratios = [large / small for small, large in zip(rows[0], rows[-1], strict=True)]
    titles = [*(f"{size:,}" for size in sizes), "Ratio"]
    head = ["Rows in the report", "Looks, CPU ms", "Conditions, CPU ms", "Most MB"]
    return table(head, [[title, *map(figure, row)] for title, row in zip(titles, [*rows, ratios], strict=True)])


TABLES = [report_sizes]

if __name__ == "__main__":
    print(asyncio.run(report_sizes(1)), flush=True)
