"""A watched folder, on a real disk."""

import asyncio
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager

import openpyxl
import pytest

from effectcheck.core.watcher import CannotWatch, Watchable
from effectcheck_observers.file import FileObserver, FileSource
from effectcheck_observers.watch.folder import FolderWatcher, disk, documents, walk

NOBODY = 65534


class Watched:
    def __init__(self, root):
        self.root, self.state = root, None
        self.watcher = FolderWatcher(str(root))

    def write(self, *paths, text="one"):
        for path in paths:
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_text(text)

    async def look(self):
        self.state = await self.watcher.look(self.state, time.monotonic() + 60)
        return self.state

    async def changes(self):
        """Since the last look, each as a line."""
        changes = await self.watcher.changes(self.state, await self.look())
        return [f"{one['kind']} {one['path']}" + (f": {one['detail']}" if "detail" in one else "") for one in changes]

    def restart(self, **options):
        kept = self.watcher.keep(self.state, lambda *_: False)
        self.watcher = FolderWatcher(str(self.root), **options)
        self.state = self.watcher.restore(kept)
        return kept


@pytest.fixture
def root(tmp_path):
    (tmp_path / "root").mkdir()
    return tmp_path / "root"


@pytest.fixture
def work(root):
    return Watched(root)


@pytest.fixture
def opened(monkeypatch):
    """The names of all but folders, as they are opened."""
    names, real = [], os.open

    def spy(name, flags, *more, **options):
        if not flags & os.O_DIRECTORY:
            names.append(os.fsdecode(name))
        return real(name, flags, *more, **options)

    monkeypatch.setattr(os, "open", spy)
    return names


async def let_the_clock_tick():
    await asyncio.sleep(0.06)


async def test_a_change_is_plain_data_with_a_path_from_the_root(work, root):
    work.write("src/app.py", "old.txt")
    before = await work.look()
    work.write("src/app.py", "src/new/b.py", text="two")
    (root / "old.txt").unlink()
    assert await work.watcher.changes(before, await work.look()) == [
        {"kind": "removed", "path": "old.txt"},
        {"kind": "changed", "path": "src/app.py"},
        {"kind": "added", "path": "src/new/b.py"},
    ]


async def test_a_file_source_is_watched_from_its_root_with_its_ignore_list(work, root):
    observer = FileObserver(FileSource(root.name, ignore=["*.log"]), root.parent)
    assert isinstance(observer, Watchable)
    work.watcher = observer.watcher([root / "ledger.db"])
    await work.look()
    work.write("a", "a.log", "ledger.db", "../beside")
    assert await work.changes() == ["added a"]
    with pytest.raises(ValueError, match="a pattern in ignore has a line break"):
        FileObserver(FileSource(".", ignore=["a\nb"]), root)


async def test_a_touch_or_the_same_bytes_are_no_change(work, root):
    work.write("touched", "rewritten", "replaced")
    await work.look()
    os.utime(root / "touched", (1, 1))
    work.write("rewritten", "temporary")
    (root / "temporary").replace(root / "replaced")
    assert await work.changes() == []


async def test_an_edit_that_keeps_the_size_and_the_modification_time_is_seen(work, root):
    work.write("a")
    os.utime(root / "a", (1, 1))
    await let_the_clock_tick()
    await work.look()
    work.write("a", text="two")
    os.utime(root / "a", (1, 1))
    assert await work.changes() == ["changed a"]


@pytest.mark.parametrize(("ticked_at", "later"), [(10**18, 1_900_000_000), (10**18 + 1, 9_000_000)], ids=["2s", "10ms"])
async def test_two_writes_within_one_tick_of_the_disk_s_clock_are_told_apart(work, monkeypatch, ticked_at, later):
    def lstat(*arguments, real=os.lstat, **options):
        return os.stat_result(real(*arguments, **options), {"st_mtime_ns": ticked_at, "st_ctime_ns": ticked_at})

    monkeypatch.setattr(os, "lstat", lstat)
    monkeypatch.setattr(time, "time_ns", lambda: ticked_at + later)
    work.write("a")
    await work.look()
    work.restart()
    work.write("a", text="two")
    assert await work.changes() == ["changed a"]


@pytest.mark.parametrize("restarts", [False, True])
async def test_a_look_reads_only_what_moved_and_shares_the_rest(work, opened, restarts):
    work.write("a/1", "a/2", "b/3", "b/table.csv", ".gitignore")
    await let_the_clock_tick()
    await work.look()
    if restarts:
        work.restart()
    before = work.state
    work.write("a/1", text="two")
    opened.clear()
    assert await work.changes() == ["changed a/1"]
    assert opened == ["1"]
    assert work.state.root.folders[b"b"] is before.root.folders[b"b"]


async def test_mode_type_and_a_link_s_target_count(work, root):
    work.write("script", "both", "becomes-link", "becomes-folder", "private/a")
    for path, mode in (("script", 0o644), ("both", 0o644), ("private", 0o700), (".", 0o700)):
        (root / path).chmod(mode)
    (root / "link").symlink_to("script")
    await work.look()
    work.write("both", text="two")
    for path in ("script", "both", "private", "."):
        (root / path).chmod(0o755)
    for path in ("link", "becomes-link", "becomes-folder"):
        (root / path).unlink()
    (root / "link").symlink_to("both")
    (root / "becomes-link").symlink_to("one")
    (root / "becomes-folder").mkdir()
    assert await work.changes() == [
        "changed .: mode 700 to 755",
        "changed becomes-folder: a file to an empty folder",
        "changed becomes-link: a file to a symbolic link",
        "changed both: mode 644 to 755; other content",
        "changed link: another target",
        "changed private: mode 700 to 755",
        "changed script: mode 644 to 755",
    ]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
async def test_the_owner_counts(work, root):
    work.write("a")
    os.chown(root / "a", 0, 0)
    await work.look()
    os.chown(root / "a", 7, 8)
    assert await work.changes() == ["changed a: owner 0:0 to 7:8"]


async def test_each_end_of_a_rename_names_the_other(work, root):
    work.write("old/a", "old/b", "draft", "look-alike")
    work.write("final", text="two")
    await let_the_clock_tick()
    await work.look()
    (root / "old").rename(root / "new")
    (root / "draft").rename(root / "final")
    (root / "look-alike").unlink()
    work.write("unrelated")
    assert await work.changes() == [
        "removed draft: renamed to final",
        "changed final: renamed from draft",
        "removed look-alike",
        "added new/a: renamed from old/a",
        "added new/b: renamed from old/b",
        "removed old/a: renamed to new/a",
        "removed old/b: renamed to new/b",
        "added unrelated",
    ]


async def test_a_folder_is_listed_only_if_it_came_or_went_empty(work, root):
    work.write("emptied/a", "gone/a")
    work.write(".gitignore", text="*.pyc")
    for path in ("filled", "unused"):
        (root / path).mkdir()
    await work.look()
    work.write("filled/a", "new/a", "cache/a.pyc", text="two")
    (root / "emptied/a").unlink()
    shutil.rmtree(root / "gone")
    (root / "unused").rmdir()
    (root / "made/inner").mkdir(parents=True)
    assert await work.changes() == [
        "removed emptied/a",
        "added filled/a",
        "removed gone/a",
        "added made/inner: an empty folder",
        "added new/a",
        "removed unused: an empty folder",
    ]


async def test_links_are_not_followed_and_special_files_are_not_opened(work, root, opened, monkeypatch):
    work.write("../outside/a")
    await work.look()
    (root / "out").symlink_to(root.parent / "outside")
    (root / "loop").symlink_to(".")
    os.mkfifo(root / "pipe.csv")
    monkeypatch.chdir(root)
    with socket.socket(socket.AF_UNIX) as server:
        server.bind("socket")
    assert await work.changes() == [
        "added loop: a symbolic link",
        "added out: a symbolic link",
        "added pipe.csv: a pipe",
        "added socket: a socket",
    ]
    work.write("../outside/a", text="two")
    assert await work.changes() == []
    assert opened == []


@pytest.mark.parametrize("make", [os.mkfifo, lambda path: path.symlink_to("../patterns")], ids=["pipe", "link"])
async def test_a_gitignore_that_is_no_regular_file_ignores_nothing(work, root, make):
    work.write("../patterns", text="*")
    make(root / ".gitignore")
    await work.look()
    work.write("a")
    assert await work.changes() == ["added a"]


async def test_names_that_are_not_utf8_stay_apart(work):
    await work.look()
    work.write(*map(os.fsdecode, (b"\xff", b"\xfe", b"\\xff", b"\\x5cxff", b"a\\b", "é".encode())))
    assert await work.changes() == [
        rf"added {one}" for one in (r"\x5cx5cxff", r"\x5cxff", r"a\b", "é", r"\xfe", r"\xff")
    ]
    work.restart()
    assert await work.changes() == []


async def test_a_missing_root_is_an_error_unless_it_was_there(work, root):
    root.rmdir()
    with pytest.raises(CannotWatch, match="the root folder cannot be opened: No such file"):
        await work.look()
    work.write("a")
    await work.look()
    shutil.rmtree(root)
    assert await work.changes() == ["removed a"]
    work.restart()
    assert await work.changes() == []
    root.mkdir()
    assert await work.changes() == ["added .: an empty folder"]


@contextmanager
def as_ordinary_user(work, monkeypatch):
    """Root can read anything. The path is relative, since the folders above it are private."""
    work.root.chmod(0o755)
    monkeypatch.chdir(work.root)
    work.watcher, user = FolderWatcher("."), os.geteuid()
    os.seteuid(user or NOBODY)
    try:
        yield
    finally:
        os.seteuid(user)


@pytest.mark.parametrize("mode", [0o000, 0o444, 0o111], ids=["closed", "only-listed", "only-entered"])
async def test_a_folder_that_cannot_be_read_is_not_taken_for_empty(work, root, monkeypatch, mode):
    work.write("secret-name/a")
    await work.look()
    (root / "secret-name").chmod(mode)
    with as_ordinary_user(work, monkeypatch), pytest.raises(CannotWatch) as refusal:
        await work.look()
    assert str(refusal.value) == "a part of the folder cannot be read: Permission denied"
    (root / "secret-name").chmod(0o700)


async def test_a_file_that_cannot_be_read_is_the_same_only_while_nothing_moves_it(work, root, monkeypatch):
    async def changes():
        with as_ordinary_user(work, monkeypatch):
            return await work.changes()

    root.chmod(0o755)
    await work.look()
    work.write("a")
    (root / "a").chmod(0o200)
    assert await changes() == ["added a"]
    assert await changes() == []
    work.write("a", text="longer")
    assert await changes() == ["changed a"]
    work.write("a", text="LONGER")
    with pytest.raises(CannotWatch, match="cannot be read"):
        await changes()


def write_during_reads(monkeypatch, work, texts):
    def read(file, size, real=os.read):
        piece = real(file, size)
        if piece and (text := next(texts, None)):
            time.sleep(0.02)
            work.write("a", text=text)
        return piece

    monkeypatch.setattr(os, "read", read)


async def test_a_file_that_is_written_while_it_is_read_is_read_again(work, monkeypatch):
    work.write("a")
    await work.look()
    work.write("a")
    write_during_reads(monkeypatch, work, iter(["two"]))
    assert await work.changes() == ["changed a"]
    assert await work.changes() == []


async def test_a_file_that_never_holds_still_is_not_called_the_same(work, monkeypatch):
    work.write("a")
    await work.look()
    work.write("a")
    write_during_reads(monkeypatch, work, iter(["two", "one", "two"]))
    with pytest.raises(CannotWatch, match="was being written"):
        await work.changes()


def between_listing_and_reading(monkeypatch, act):
    def read_file(*arguments, real=disk.read_file):
        time.sleep(0.02)
        act()
        return real(*arguments)

    monkeypatch.setattr(disk, "read_file", read_file)


async def test_a_file_that_is_moved_to_a_folder_that_was_listed_already_is_not_missed(work, root, monkeypatch):
    work.write("a/1", "b/1")
    before = await work.look()
    work.write("a/moved", "b/moved")
    listed = []

    def names_in(self, folder, most, real=walk.Walk._names_in):
        listed.append(os.fstat(folder).st_ino)
        if len(listed) == 3:  # the root and one folder are done
            here, done = ("a", "b") if (root / "a").stat().st_ino == listed[-1] else ("b", "a")
            time.sleep(0.02)
            (root / here / "moved").rename(root / done / "arrived")
        return real(self, folder, most)

    monkeypatch.setattr(walk.Walk, "_names_in", names_in)
    changes = await work.watcher.changes(before, await work.look())
    assert [one["path"][2:] for one in changes] == ["arrived", "moved"]


async def test_a_folder_that_is_swapped_for_a_link_is_not_followed(work, root, monkeypatch, opened):
    def list_then_swap(self, folder, path, *more, real=walk.Walk._list):
        listed = real(self, folder, path, *more)
        if not path and not (root / "inner").is_symlink():
            shutil.rmtree(root / "inner")
            (root / "inner").symlink_to("../outside")
        return listed

    await work.look()
    work.write("inner/secret", "../outside/secret")
    monkeypatch.setattr(walk.Walk, "_list", list_then_swap)
    assert await work.changes() == ["added inner: a symbolic link"]
    assert "secret" not in opened


async def test_only_watched_files_that_keep_coming_make_a_look_give_up(work, monkeypatch):
    work.write(".gitignore", text="*.tmp")
    between_listing_and_reading(monkeypatch, lambda: work.write(f"{time.time_ns()}.{ending}"))
    ending = "tmp"
    await work.look()
    ending = "txt"
    work.write("a")
    with pytest.raises(CannotWatch, match="being added or removed"):
        await work.look()


@pytest.mark.parametrize("restarts", [False, True])
async def test_what_is_ignored_is_fixed_at_the_first_look(work, root, restarts):
    work.write(".gitignore", text="*.log\n.gitignore\n.env")
    work.write("src/.gitignore", text="/made\n!keep.log")
    work.watcher = FolderWatcher(str(root), ignore=["vendor/", "!.env"])
    await work.look()
    work.write(".gitignore", "tests/.gitignore", text="*.py")
    (root / "src/.gitignore").unlink()
    assert await work.changes() == ["changed .gitignore", "removed src/.gitignore", "added tests/.gitignore"]
    if restarts:
        work.restart(ignore=["tests/"])
    work.write("a.log", "src/made/a", "vendor/a", ".git/HEAD", "src/.git/HEAD")
    work.write(".env", "made", "src/keep.log", "tests/a.py")
    assert await work.changes() == ["added .env", "added made", "added src/keep.log", "added tests/a.py"]


async def test_a_file_in_the_place_of_an_ignored_folder_is_seen(work, root):
    work.write(".gitignore", "build/a", text="build/")
    await work.look()
    shutil.rmtree(root / "build")
    work.write("build")
    assert await work.changes() == ["added build"]


async def test_own_files_are_left_out_and_their_look_alikes_are_not(work, root):
    (root.parent / "alias").symlink_to(root)
    ledger = root.parent / "alias/.effectcheck/ledger.db"
    work.watcher = FolderWatcher(str(root), own_files=[ledger, root.parent / "elsewhere.db"])
    await work.look()
    work.write(".effectcheck/ledger.db.live/1.proxy")
    with closing(sqlite3.connect(ledger)) as database:
        database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE calls (id)")
        assert await work.changes() == []
        work.write(".effectcheck/ledger.db.bak", "ledger.db")
        assert await work.changes() == ["added .effectcheck/ledger.db.bak", "added ledger.db"]


async def test_other_own_files_after_a_restart_are_no_change(work, root):
    work.write("first.db", "second.db")
    work.watcher = FolderWatcher(str(root), own_files=[root / "first.db"])
    await work.look()
    work.restart(own_files=[root / "second.db"])
    assert await work.changes() == []


async def test_a_kept_state_holds_no_content_and_serves_another_process(work, root):
    work.write("table.csv", "a", text="a password")
    (root / "link").symlink_to("a password")
    await let_the_clock_tick()
    await work.look()
    kept = work.restart()
    assert b"password" not in kept
    program = """if True:
        import asyncio, sys, time
        from effectcheck_observers.watch.folder import FolderWatcher
        watcher = FolderWatcher(sys.argv[1])
        before = watcher.restore(sys.stdin.buffer.read())
        sys.exit(asyncio.run(watcher.look(before, time.monotonic() + 60)).root is not before.root)
    """
    subprocess.run([sys.executable, "-c", program, root], input=kept, check=True)


async def test_a_damaged_state_is_refused(work):
    work.write("a")
    await work.look()
    kept = work.restart()
    for damaged in (b"", b"{}", kept[:-9], kept.replace(b"folder-1", b"sqlite-1")):
        with pytest.raises(CannotWatch, match="damaged"):
            work.watcher.restore(damaged)


async def test_a_disk_that_hangs_holds_up_neither_the_loop_nor_the_look(work, monkeypatch):
    work.write("a")
    released = threading.Event()
    between_listing_and_reading(monkeypatch, released.wait)
    try:
        with pytest.raises(CannotWatch, match="not read in time"):
            await work.watcher.look(None, time.monotonic() + 0.2)
    finally:
        released.set()


async def test_after_a_look_that_ran_out_of_time_the_next_goes_on_from_there(work, monkeypatch, opened):
    def read_two(name, folder, deadline, real=disk.read_file):
        if len(opened) == 2:
            deadline.expire()
        return real(name, folder, deadline)

    work.write("1", "2", "3", "4")
    await let_the_clock_tick()
    with monkeypatch.context() as patch, pytest.raises(CannotWatch, match="not read in time"):
        patch.setattr(disk, "read_file", read_two)
        await work.look()
    assert len((await work.look()).root.files) == 4
    assert sorted(opened) == ["1", "2", "3", "4"]


def save_workbook(path, amount):
    workbook = openpyxl.Workbook()
    workbook.active.title = "Sheet1"
    workbook.active["B4"] = amount
    workbook.save(path)


@pytest.fixture
def patient(monkeypatch):
    monkeypatch.setattr(documents, "DESCRIBING_SECONDS", 60)


async def test_a_document_s_change_is_told_in_its_own_terms(work, root, patient):
    save_workbook(root / "budget.xlsx", 12)
    work.write("data/broken.json", "data/settings.json", text='{"port": 1}')
    first = await work.look()
    save_workbook(root / "budget.xlsx", 14)
    assert await work.changes() == ["changed budget.xlsx: Sheet1!B4: 12 to 14"]
    work.write("data/settings.json", text='{"port": 2}')
    work.write("data/broken.json", text="{")
    save_workbook(root / "budget.xlsx", 15)
    await work.look()
    work.state = first
    assert await work.changes() == [
        "changed budget.xlsx: Sheet1!B4: 12 to 15",
        "changed data/broken.json",
        "changed data/settings.json: port: 1 to 2",
    ]


async def test_after_a_restart_a_document_s_change_is_listed_and_later_ones_are_described(work, patient):
    work.write("a.json", "b.json", text="[1]")
    await let_the_clock_tick()
    await work.look()
    work.restart()
    work.write("a.json", text="[2]")
    assert await work.changes() == ["changed a.json"]
    await work.look()
    work.write("a.json", "b.json", text="[3]")
    assert await work.changes() == ["changed a.json: [0]: 2 to 3", "changed b.json: [0]: 1 to 3"]


async def test_a_slow_description_is_not_waited_for(work, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr("effectcheck_observers.file.descriptions.describe", lambda *_: str(released.wait()))
    monkeypatch.setattr(documents, "DESCRIBING_SECONDS", 0.05)
    work.write("a.json", text="[1]")
    await work.look()
    work.write("a.json", text="[2]")
    try:
        assert await work.changes() == ["changed a.json"]
    finally:
        released.set()
