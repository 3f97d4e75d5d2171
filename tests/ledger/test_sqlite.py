"""What can happen to a file."""

import os
import resource
import shutil
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from effectcheck.engine.ledger import LedgerError
from effectcheck.ledger import sqlite
from tests.ledger.records import declaration, entry, intent, reasons, stored

WRITER = """
import asyncio, sys
from effectcheck.config.settings import Settings
from effectcheck.ledger import open_ledger
from tests.ledger.records import entry, intent

async def main():
    store = open_ledger(Settings(ledger=sys.argv[1]))
    print(flush=True)
    for line in sys.stdin:
        await store.begin(call := intent(id=line.strip()))
        await store.finish(entry(call))
        print(flush=True)
    await store.close()

asyncio.run(main())
"""


@pytest.fixture
def location(tmp_path):
    return tmp_path / "my state?#%20" / "ledger.db"


def outsider(path):
    return closing(sqlite3.connect(path, isolation_level=None))


def writer(path):
    """Another process, which stores a call for each id that it reads."""
    argv = [sys.executable, "-c", WRITER, path]
    root = Path(__file__).parents[2]
    return subprocess.Popen(argv, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)


async def test_only_the_owner_can_read_any_of_it(store, location):
    umask = os.umask(0)
    try:
        await store.take_turn("call", [("a",)], 0)
        await store.begin(intent())
    finally:
        os.umask(umask)
    paths = [location.parent, *location.parent.rglob("*")]
    assert {"ledger.db", "ledger.db-wal", "ledger.db-shm", "turns"} < {path.name for path in paths}
    assert {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in paths} == {(True, 0o700), (False, 0o600)}


async def test_durable_syncs_each_commit(connect):
    for durable, level in ((False, 1), (True, 2)):
        database = connect(durable=durable)._database
        assert await database.read(lambda session: session.run("PRAGMA synchronous")) == [(level,)]


async def test_processes_that_start_on_one_new_file_all_get_in(store, location):
    writers = [writer(location) for _ in range(4)]
    for process in writers:
        process.stdout.readline()
    for number, process in enumerate(writers):
        process.stdin.write(b"".join(b"%d-%d\n" % (number, call) for call in range(25)))
    for process in writers:
        process.communicate()
    assert [process.returncode for process in writers] == [0] * 4
    assert await reasons(store) == ["observed"] * 100


async def test_a_reader_that_met_the_file_empty_sees_it_filled(connect, tmp_path):
    (path := tmp_path / "ledger.db").touch(0o644)
    reader = connect(path, create=False)
    assert (await stored(reader), path.stat().st_size) == ([], 0)
    await connect(path).finish(entry())
    assert (await reasons(reader), stat.S_IMODE(path.stat().st_mode)) == (["observed"], 0o600)


async def test_a_ledger_emptied_under_a_proxy_starts_afresh(store, connect, location):
    await store.finish(entry())
    os.truncate(location, 0)
    await store.finish(entry(reason="no_rule"))
    assert await reasons(connect(create=False)) == ["no_rule"]


async def test_a_link_to_the_file_is_the_same_ledger(store, connect, location, tmp_path):
    await store.begin(call := intent())
    (tmp_path / "link.db").symlink_to(location)
    assert await connect(tmp_path / "link.db", create=False).in_flight() == [call]


@pytest.mark.parametrize("content", [b"x", b"version: 1\n" * 200, b"SQLite format 3\0" + b"\xff" * 4080], ids=len)
@pytest.mark.parametrize("create", [True, False])
async def test_a_file_that_is_not_a_ledger_is_kept(connect, tmp_path, content, create):
    (path := tmp_path / "notes").write_bytes(content)
    store = connect(path, create=create)
    with pytest.raises(LedgerError, match=r"not an effectcheck ledger\. It was left untouched"):
        await store.finish(entry())
    await store.close()
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (content, [path])


async def test_another_programs_database_is_kept(connect, tmp_path):
    with outsider(path := tmp_path / "app.db") as app:
        app.execute("CREATE TABLE orders (id)")
    before = path.read_bytes(), path.stat().st_mode
    with pytest.raises(LedgerError, match="not an effectcheck ledger"):
        await connect(path).open_run("shop", None)
    assert (path.read_bytes(), path.stat().st_mode) == before


async def test_a_path_that_cannot_hold_a_file_says_why(connect, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "file").touch()
    for path, cause in (
        (tmp_path, "not a file"),
        (tmp_path / "pipe", "not a file"),
        (tmp_path / "file/x", "Not a dir"),
    ):
        with pytest.raises(LedgerError, match=cause):
            await connect(path).open_run("shop", None)


async def test_a_truncated_ledger_is_kept(store, connect, location):
    await store.finish(entry())
    await store.close()
    os.truncate(location, location.stat().st_size // 2)
    damaged = location.read_bytes()
    with pytest.raises(LedgerError, match="is damaged"):
        await connect().finish(entry())
    assert location.read_bytes() == damaged


async def test_a_file_damaged_under_a_proxy_is_kept_and_moving_it_away_mends_all(store, location):
    await store.finish(entry())
    subprocess.run(["sh", "-c", 'yes | head -c 9000 > "$0"', location], check=True)
    for _ in range(2):
        with pytest.raises(LedgerError, match="damaged"):
            await store.finish(entry())
    kept = location.rename(location.with_name("kept.db"))
    await store.finish(entry(reason="no_rule"))
    assert await reasons(store) == ["no_rule"]
    await store.close()
    assert kept.read_bytes() == b"y\n" * 4500


async def test_a_damaged_record_is_an_error_and_no_verdict(store, location):
    await store.finish(entry())
    with outsider(location) as other:
        other.execute("UPDATE calls SET judgement = substr(judgement, 1, 50)")
    with pytest.raises(LedgerError, match="a record in the ledger is damaged"):
        await stored(store)


async def test_a_locked_ledger_can_be_read_and_is_written_again_afterwards(store, location, monkeypatch):
    monkeypatch.setattr(sqlite, "_PATIENCE_SECONDS", 0.05)
    await store.finish(entry())
    with outsider(location) as other:
        other.execute("BEGIN IMMEDIATE")
        for step in (store.finish(entry()), store.activity("shop")):
            with pytest.raises(LedgerError, match="locked by another process"):
                await step
        assert len(await stored(store)) == 1
    await store.finish(entry())
    assert len(await stored(store)) == 2


async def test_a_ledger_with_no_room_is_written_again_once_there_is_some(store, location):
    await store.finish(entry())
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1, limits[1]))
    try:
        for step in (store.finish(entry()), store.activity("shop")):
            with pytest.raises(LedgerError, match="cannot be used"):
                await step
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    await store.finish(entry(reason="no_rule"))
    assert await reasons(store) == ["observed", "no_rule"]


@pytest.mark.parametrize("remove", [Path.unlink, lambda path: shutil.rmtree(path.parent)], ids=["file", "folder"])
async def test_a_deleted_ledger_is_made_again(store, connect, location, remove):
    await store.declare("shop", declaration())
    await store.begin(intent())
    assert (await store.open_run("shop", None)).declarations
    remove(location)
    assert not (await store.open_run("shop", None)).declarations
    await store.begin(call := intent())
    assert await connect(create=False).in_flight() == [call]


async def test_a_ledger_replaced_under_another_process_is_not_mixed_with_the_old_log(connect, location, tmp_path):
    backup = connect(tmp_path / "backup.db")
    await backup.finish(entry(intent(id="restored")))
    await backup.close()
    with writer(location) as process:
        process.stdout.readline()
        process.stdin.write(b"old\n")
        process.stdout.readline()
        moved = location.rename(tmp_path / "moved.db")
        (tmp_path / "backup.db").rename(location)
        reader = connect(create=False)
        assert [found.intent.id for found in await stored(reader)] == ["restored"]
        process.communicate(b"new\n")
    assert [found.intent.id for found in await stored(reader)] == ["restored", "new"]
    assert [found.intent.id for found in await stored(connect(moved))] == ["old"]


async def test_a_copy_of_the_folder_keeps_the_latest_calls(store, connect, location, tmp_path):
    await store.finish(entry())
    subprocess.run(["cp", "-R", location.parent, tmp_path / "copy"], check=True)
    assert await reasons(connect(tmp_path / "copy/ledger.db", create=False)) == ["observed"]
