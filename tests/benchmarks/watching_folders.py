"""A watched folder beside `git status`, and at ten times the size. Each function gives one table.

Run it alone with `python -m tests.benchmarks.watching_folders`.
"""

import asyncio
import itertools
import os
import resource
import statistics
import subprocess
import tempfile
import time
import tracemalloc
from contextlib import ExitStack, contextmanager
from pathlib import Path

from effectcheck_observers.watch.folder import FolderWatcher
from tests.benchmarks.callers import WrongReply
from tests.benchmarks.measure import figure, table

ROUNDS = 7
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


@contextmanager
def _timed(costs, name):
    """CPU ms of this process with its threads, and of its children."""

    def spent():
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = spent()
    yield
    costs.setdefault(name, []).append((spent() - before) * 1000)


async def _look(watcher, since):
    return await watcher.look(since, time.monotonic() + 600)


async def _costs(roots, *, with_git=False):
    """For each folder, the median CPU ms of each step. They take turns, since a machine drifts."""
    costs = [{} for _ in roots]
    rounds = [_rounds(root, found, with_git) for root, found in zip(roots, costs, strict=True)]
    for _ in range(ROUNDS):
        for one in rounds:
            await anext(one)
    return [{name: statistics.median(values) for name, values in found.items()} for found in costs]


async def _rounds(root, costs, with_git):
    """In each round one file is edited."""
    watcher = FolderWatcher(str(root))
    with _timed(costs, "first"):
        state = await _look(watcher, None)
    for number in itertools.count():
        (root / EDITED).write_text(f"value = {number}\n")
        with _timed(costs, "warm"):
            before, state = state, await _look(watcher, state)
        with _timed(costs, "changes"):
            changes = await watcher.changes(before, state)
        if changes != [{"kind": "changed", "path": EDITED}]:
            raise WrongReply(changes)
        with _timed(costs, "keep"):
            kept = watcher.keep(state, lambda *_: True)
        with _timed(costs, "restore"):
            watcher.restore(kept)
        if with_git:
            with _timed(costs, "git"):
                status = _git(root, "status", "--porcelain")
            if status.decode() != f" M {EDITED}\n":
                raise WrongReply(status)
        yield


async def _megabytes(root):
    """The most that a first look allocates, and the size of its state in the ledger."""
    watcher = FolderWatcher(str(root))
    tracemalloc.start()
    state = await _look(watcher, None)
    _, most = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return most / 1e6, len(watcher.keep(state, lambda *_: True)) / 1e6


async def beside_git(seconds, files=20_000):
    with project(files) as root:
        for arguments in (["init"], ["add", "."], ["commit", "-m", "All"], ["status"]):
            _git(root, *arguments)
        [costs] = await _costs([root], with_git=True)
    rows = [
        ("`git status`", costs["git"], ""),
        ("A warm look, and `changes`", costs["warm"] + costs["changes"], "4"),
        ("The same, restored and kept again", sum(costs[step] for step in ("restore", "warm", "changes", "keep")), ""),
        ("The first look", costs["first"], ""),
    ]
    head = [f"{files:,} files, one changed", "CPU ms", "Times `git status`", "At most"]
    return table(head, [[title, figure(cost), figure(cost / costs["git"]), most] for title, cost, most in rows])


async def folder_sizes(seconds, sizes=(5000, 50_000)):
    with ExitStack() as stack:
        roots = [stack.enter_context(project(files)) for files in sizes]
        rows = [
            [costs["first"], costs["warm"], costs["changes"], *await _megabytes(root)]
            for root, costs in zip(roots, await _costs(roots), strict=True)
        ]
    ratios = [large / small for small, large in zip(rows[0], rows[-1], strict=True)]
    titles = [*(f"{files:,}" for files in sizes), "Ratio"]
    head = ["Watched files", "First look, CPU ms", "Warm look, CPU ms", "`changes`, CPU ms", "Most MB", "Kept MB"]
    return table(head, [[title, *map(figure, row)] for title, row in zip(titles, [*rows, ratios], strict=True)])


TABLES = [beside_git, folder_sizes]

if __name__ == "__main__":
    for measure in TABLES:
        print(asyncio.run(measure(1)), flush=True)
