"""Watched folders that are too large, too deep, or too much changed."""

import os
import time
import tracemalloc
from contextlib import contextmanager

import pytest

from effectcheck.core.watcher import MAX_CHANGES, CannotWatch
from effectcheck_observers.watch.folder import disk, documents, ignoring, state, walk
from tests.observers.test_watch_folder import opened, patient, root, work  # noqa: F401 (fixtures)

# ruff: noqa: F811 (fixtures)


@contextmanager
def within(megabytes, cpu_seconds=10):
    started = time.process_time()
    tracemalloc.start()
    try:
        yield
        _, most = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert most < megabytes * 2**20
    assert time.process_time() - started < cpu_seconds


def sparse(path, size):
    path.touch()
    os.truncate(path, size)


def fill(folder, numbers):
    for number in numbers:
        os.close(os.open(f"{folder}/{number}", os.O_CREAT))


async def test_a_very_large_file_is_never_read_and_never_guessed_at(work, root, opened):
    await work.look()
    sparse(root / "disk.img", 2**36)
    opened.clear()
    assert await work.changes() == ["added disk.img"]
    work.write("small")
    work.restart()
    assert await work.changes() == ["added small"]
    os.truncate(root / "disk.img", disk.MAX_FILE_BYTES + 1)
    assert await work.changes() == ["changed disk.img"]
    with open(root / "disk.img", "r+b") as file:
        file.write(b"x")
    with pytest.raises(CannotWatch, match=f"over {disk.MAX_FILE_BYTES:,} bytes, too large to compare"):
        await work.changes()
    assert await work.changes() == []
    (root / "disk.img").unlink()
    assert await work.changes() == ["removed disk.img"]
    assert "disk.img" not in opened


async def test_the_largest_file_that_is_read_is_read_in_pieces_to_its_end(work, root):
    sparse(root / "large.csv", disk.MAX_FILE_BYTES)
    await work.look()
    with open(root / "large.csv", "r+b") as file:
        file.seek(-1, os.SEEK_END)
        file.write(b"x")
    with within(megabytes=5):
        assert await work.changes() == ["changed large.csv"]


async def test_too_much_to_read_is_refused_before_any_is_read(work, root, opened):
    for number in range(walk.MAX_READ_BYTES // disk.MAX_FILE_BYTES + 1):
        sparse(root / str(number), disk.MAX_FILE_BYTES)
    opened.clear()
    with pytest.raises(CannotWatch, match=f"over {walk.MAX_READ_BYTES:,} bytes of new or changed files"):
        await work.look()
    assert opened == []


@pytest.mark.parametrize("limit", [1000, pytest.param(walk.MAX_NAMES, marks=pytest.mark.slow)])
async def test_too_many_files_are_refused_before_any_is_read(work, root, opened, monkeypatch, limit):
    monkeypatch.setattr(walk, "MAX_NAMES", limit)
    work.write(".gitignore", text="ignored/")
    for name in ("half", "ignored"):
        (root / name).mkdir()
        fill(root / name, range(limit // 2))
    fill(root, range(limit // 2 - 3))
    await work.look()
    assert len(work.restart()) < limit * state.MAX_KEPT_BYTES / 250_000
    work.write("one more")
    opened.clear()
    with (
        within(1 + limit / 2500, cpu_seconds=60),
        pytest.raises(CannotWatch, match=f"over {limit:,} files and folders"),
    ):
        await work.look()
    assert opened == []


async def test_depth_is_limited_and_the_length_of_a_path_is_not(work, root, monkeypatch):
    await work.look()
    monkeypatch.chdir(root)
    for _ in range(walk.MAX_DEPTH):
        os.mkdir("x" * 100)
        os.chdir("x" * 100)
    fill(".", [1])
    assert await work.changes() == ["added " + ("x" * 100 + "/") * walk.MAX_DEPTH + "1"]
    work.restart()
    os.mkdir("deeper")
    with pytest.raises(CannotWatch, match=f"over {walk.MAX_DEPTH} folders deep"):
        await work.look()


async def test_too_many_changes_are_not_cut_short(work, root):
    empty = await work.look()
    fill(root, range(MAX_CHANGES))
    assert len(await work.changes()) == MAX_CHANGES
    work.write("one more")
    assert await work.changes() == ["added one more"]
    with pytest.raises(CannotWatch, match=f"over {MAX_CHANGES:,} files were added"):
        await work.watcher.changes(empty, work.state)


async def test_a_state_that_is_too_large_is_not_kept(work, root, monkeypatch):
    monkeypatch.setattr(state, "MAX_KEPT_BYTES", 1000)
    fill(root, range(100))
    await work.look()
    with pytest.raises(CannotWatch, match="over 1,000 bytes, too many to keep"):
        work.restart()


async def test_a_huge_gitignore_is_refused(work, root):
    sparse(root / ".gitignore", 2**32)
    with (
        within(megabytes=5),
        pytest.raises(CannotWatch, match=f"over {walk.MAX_GITIGNORE_BYTES:,} bytes of .gitignore"),
    ):
        await work.look()


async def test_a_pattern_of_many_stars_does_not_backtrack_and_an_endless_one_is_refused(work):
    work.write(".gitignore", "a" * 200, "a/" * 90 + "a", text="*a" * 20 + "*[bc]\n" + "**/a/" * 20 + "[bc]")
    with within(megabytes=20):
        assert (await work.look()).root.file_at(b"a" * 200)
    work.write(".gitignore", text="*?" * 100_000)
    work.state = None
    with within(megabytes=20), pytest.raises(CannotWatch, match=f"over {ignoring.MAX_PATTERN_BYTES:,} bytes"):
        await work.look()


@pytest.mark.parametrize(
    ("limit", "value", "described"),
    [
        ("MAX_DOCUMENT_BYTES", 2, 0),
        ("MAX_DOCUMENTS", 2, 2),
        ("MAX_ALL_DOCUMENTS_BYTES", 10, 3),
        ("MAX_DESCRIBED", 1, 1),
    ],
)
async def test_documents_past_a_bound_are_still_listed(work, patient, monkeypatch, limit, value, described):
    monkeypatch.setattr(documents, limit, value)
    names = [f"{number}.json" for number in range(4)]
    work.write(*names, text="[1]")
    await work.look()
    work.write(*names, text="[2]")
    details = [": [0]: 1 to 2"] * described + [""] * (4 - described)
    assert await work.changes() == [f"changed {name}{detail}" for name, detail in zip(names, details, strict=True)]
