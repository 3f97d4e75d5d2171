"""Every format that was ever written can be opened, and one from the future is left alone."""

import asyncio
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from effectcheck.core.records import interrupted
from effectcheck.engine.ledger import LedgerError
from effectcheck.ledger import schema
from tests.ledger import specimen
from tests.ledger.records import entry, eventually, stored

FORMATS = range(1, schema.current() + 1)
sqlite_only = pytest.mark.parametrize("location", ["sqlite"], indirect=True)


def restore(number, path):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript((Path(__file__).with_name("formats") / f"{number}.sql").read_text("utf-8"))
    return path


async def assert_holds_the_specimen(store):
    judged = [specimen.DAMAGED, specimen.WRITTEN, specimen.UNCOVERED]
    assert await stored(store, until=specimen.CUT.started) == judged
    assert await store.revisions(specimen.EDIT.id) == [specimen.PENDING, specimen.DAMAGED]
    assert (await store.failed_writes("shop"))[0] == specimen.DAMAGED
    assert await store.last_like("shop", "f1") == specimen.DAMAGED
    assert await store.uncovered() == [("POST /größe", 1)]
    blog, shop = (summary.run for summary in await store.runs())
    assert (blog.closed is None, shop.owner, shop.declarations) == (False, "operator", (specimen.DECLARATION,))
    assert await store.history(shop.id, "summary", "d1") == [specimen.STANDING]
    assert (await store.activity("shop")).gaps == (specimen.GAP,)


async def test_every_field_of_every_record_is_kept(store, connect):
    await specimen.fill(store)
    await assert_holds_the_specimen(connect(create=False))
    assert await store.submissions("shop") == [specimen.SUBMISSION]


@sqlite_only
@pytest.mark.parametrize("number", FORMATS)
async def test_a_ledger_of_each_format_opens_whole_and_takes_new_calls(connect, tmp_path, number):
    store = connect(restore(number, tmp_path / "old.db"))
    await assert_holds_the_specimen(store)
    assert await store.submissions("shop") == [specimen.SUBMISSION]
    assert await store.revisions(specimen.CUT.id) == [interrupted(specimen.CUT)]
    await store.finish(entry())
    assert (await store.runs("shop"))[0].counts == {"VERIFIED": 2, "UNKNOWN": 0, "FAILED": 1, "CONFLICT": 0}


@sqlite_only
@pytest.mark.parametrize("number", FORMATS)
async def test_a_migrated_ledger_has_the_tables_of_a_new_one(store, connect, tmp_path, number):
    def tables(session):
        return session.run("SELECT name, sql FROM sqlite_master ORDER BY name")

    old = connect(restore(number, tmp_path / "old.db"))
    assert await old._database.read(tables) == await store._database.read(tables)


async def test_a_migration_runs_once_when_proxies_start_together(store, connect, monkeypatch):
    await specimen.fill(store)
    await store.close()
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, "CREATE TABLE later (id {serial})"])
    await asyncio.gather(*(assert_holds_the_specimen(connect()) for _ in range(3)))
    assert await connect()._database.read(lambda session: session.run("SELECT * FROM later")) == []


async def test_a_migration_that_fails_changes_nothing(store, connect, monkeypatch):
    await specimen.fill(store)
    await store.close()
    with monkeypatch.context() as patch:
        patch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, "DROP TABLE calls;\nDROP TABLE missing"])
        with pytest.raises(LedgerError, match="missing"):
            await (failing := connect()).find_run("shop")
        await failing.close()
    await assert_holds_the_specimen(connect())


async def test_a_newer_ledger_is_refused_also_by_a_proxy_that_was_running(store, connect, monkeypatch):
    async def refusal(store):
        try:
            await store.open_run("shop", "operator")
        except LedgerError as error:
            return str(error)

    await specimen.fill(store)
    with monkeypatch.context() as patch:
        patch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, "CREATE TABLE later (id {serial})"])
        await (newer := connect()).find_run("shop")
        await newer.close()
    message = f"has format {schema.current() + 1}, and this effectcheck knows formats up to {schema.current()}"
    assert message in await eventually(lambda: refusal(store))
    assert message in await refusal(connect(create=False))


@sqlite_only
async def test_a_newer_file_keeps_its_bytes(connect, tmp_path):
    with closing(sqlite3.connect(path := restore(1, tmp_path / "new.db"))) as connection:
        connection.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    with pytest.raises(LedgerError, match=r"has format 99.*upgrade effectcheck"):
        await (store := connect(path)).finish(entry())
    await store.close()
    assert path.read_bytes() == before
