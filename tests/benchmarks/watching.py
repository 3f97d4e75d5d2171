"""A watched folder beside `git status`. A folder, a database and a report at ten times the size."""

import itertools
import os
import resource
import sqlite3
import subprocess
import tempfile
import time
from contextlib import AsyncExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from effectcheck import Look
from effectcheck.config.cel.expression import Language
from effectcheck.core.documents import parse_yaml
from effectcheck_observers.file import FileObserver, FileQuery, FileSource
from effectcheck_observers.sql import SqlObserver, SqlQuery, SqlSource
from effectcheck_observers.watch.folder import FolderWatcher
from tests.benchmarks.callers import WrongReply
from tests.benchmarks.measure import Row, in_turns
from tests.observers.test_file_report import make_shop

ORDERS = """
CREATE TABLE orders (id integer PRIMARY KEY, customer text, status text, total numeric, placed timestamp);
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
INSERT INTO orders SELECT i, 'customer ' || i, 'paid', i * 0.25, '2025-01-02 03:04:05' FROM n
"""
EDITED = "package_0/module_0/file_0.py"
GITIGNORE = "__pycache__/\n*.py[cod]\n/build/\ndocs/_build/\n.coverage.*\n" + "".join(f"*.x{n}\n" for n in range(100))


@contextmanager
def project(files):
    """Ten files a folder, as in a usual repository."""
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        (root / ".gitignore").write_text(GITIGNORE)
        for number in range(files // 10):
            (folder := root / f"package_{number // 40}" / f"module_{number}").mkdir(parents=True)
            for file in range(10):
                (folder / f"file_{file}.py").write_text(f"value = {number}, {file}\n" * 50)
        time.sleep(1.1)  # git and the watcher both read a file again while it is new
        yield root


def _git(root, *arguments):
    env = {"PATH": os.environ["PATH"], "HOME": str(root / "none"), "GIT_CONFIG_NOSYSTEM": "1"}
    settings = ["-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "gc.auto=0"]
    return subprocess.run(["git", *settings, *arguments], cwd=root, env=env, capture_output=True, check=True).stdout


def _spent():
    """CPU ms of this process with its threads, and of its children."""
    return (time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])) * 1000


async def _watching(watcher, change):
    """A measure: after one change, the CPU ms of a look and of `changes`."""
    state, numbers = await watcher.look(None, time.monotonic() + 600), itertools.count()

    async def measure():
        nonlocal state
        change(next(numbers))
        before, started = state, _spent()
        state = await watcher.look(before, time.monotonic() + 600)
        if len(changes := await watcher.changes(before, state)) != 1:
            raise WrongReply(changes)
        return _spent() - started

    return measure


async def folder(rounds, files=20_000):
    async def edited(root):
        return await _watching(FolderWatcher(str(root)), lambda n: (root / EDITED).write_text(f"value = {n}\n"))

    async def git_status():
        started = _spent()
        if (status := _git(large, "status", "--porcelain").decode()) != f" M {EDITED}\n":
            raise WrongReply(status)
        return _spent() - started

    with project(files) as large, project(files // 10) as small:
        for arguments in (["init"], ["add", "."], ["commit", "-m", "All"], ["status"]):
            _git(large, *arguments)
        ours, git, tenth = await in_turns(2 * rounds, await edited(large), git_status, await edited(small))
    title = f"Look at {files:,} watched files"
    return [Row(title, "`git status`", ours, git, "ms", 4), Row(title, f"{files // 10:,}", ours, tenth, "ms")]


async def database(rounds, rows=100_000):
    async def updated(size):
        path = Path(stack.enter_context(tempfile.TemporaryDirectory()), "shop.db")
        run = stack.enter_context(closing(sqlite3.connect(path))).executescript
        run(ORDERS % size)
        stack.push_async_callback((observer := SqlObserver(SqlSource(f"sqlite:///{path}"), Path())).close)
        return await _watching(observer.watcher([]), lambda n: run(f"UPDATE orders SET total = 0 WHERE id = {n + 1}"))

    async with AsyncExitStack() as stack:
        costs = await in_turns(rounds, await updated(rows), await updated(rows // 10))
    return [Row(f"Look at {rows:,} watched SQLite rows", f"{rows // 10:,}", *costs, "ms")]


async def report(rounds, rows=100_000):
    """The recipe "A report" of docs/sources/file.md."""

    def written(folder, size):
        config, lines = make_shop(folder, size)
        (folder / "report.csv").write_text("".join(lines))
        return partial(_judge, folder, *parse_yaml(config.read_bytes())[0]["obligations"])

    with tempfile.TemporaryDirectory() as large, tempfile.TemporaryDirectory() as small:
        costs = await in_turns(min(rounds, 3), written(Path(large), rows), written(Path(small), rows // 10))
    return [Row(f"Check of a {rows:,}-row report", f"{rows // 10:,}", *costs, "ms")]


async def _judge(folder, obligation):
    conditions = [Language().compile(text) for text in obligation["expect"]]
    look = Look(frozenset({"csv", "rows"}), time.monotonic() + 600)
    shop, started = SqlObserver(SqlSource("sqlite:///shop.db"), folder), _spent()
    after = {
        "report": await FileObserver(FileSource("."), folder).observe(FileQuery("report.csv"), look),
        "refunds": await shop.observe(SqlQuery(obligation["observe"]["refunds"]["query"]), look),
    }
    if not all(condition.holds({"after": after}) for condition in conditions):
        raise WrongReply("a right report was refused")
    return _spent() - started


ALL = [folder, database, report]
