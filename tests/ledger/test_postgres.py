"""What can happen to a server, and to a URL."""

import asyncio
import sys

import asyncpg
import pytest

from effectcheck.engine.ledger import LedgerError
from effectcheck.ledger import postgres_locks
from tests.ledger.records import entry, eventually, intent, reasons, stored
from tests.support.processes import free_port

A = ("file", "work", "a.txt")
pytestmark = pytest.mark.parametrize("location", ["postgres"], indirect=True)


async def failure(step):
    with pytest.raises(LedgerError) as caught:
        await step
    return str(caught.value)


async def test_a_restart_interrupts_no_live_call_and_turns_are_taken_again(store, connect, postgres):
    await store.take_turn("call", [A], 0)
    await store.begin(call := intent())
    # These block the event loop, so the replica has no chance to come back before it is looked for.
    postgres.stop()
    postgres.start()
    locks = store._database._locks
    async with locks._order:
        reader = connect(create=False)
        assert (await stored(reader), await reader.in_flight()) == ([], [call])
    await locks.ping()
    assert not await connect().take_turn("other", [A], 0)
    await store.finish(entry(call))
    assert await reasons(reader) == ["observed"]


async def test_an_idle_replica_whose_connections_are_cut_comes_back_by_itself(
    store, connect, postgres, location, monkeypatch
):
    monkeypatch.setattr(postgres_locks, "GRACE_SECONDS", 30)
    await store.begin(call := intent())
    others = "datname = current_database() AND pid <> pg_backend_pid()"
    postgres.sql(location, f"SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE {others}")
    reader = connect(create=False)
    assert (await stored(reader), await reader.in_flight()) == ([], [call])


async def test_a_server_that_is_away_is_an_error_until_it_is_back(store, postgres):
    await store.finish(entry())
    postgres.stop()
    try:
        for step in (store.finish(entry()), store.activity("shop"), store.take_turn("call", [A], 5)):
            assert "cannot be used" in await failure(step)
        store.leave_turn("call")
    finally:
        postgres.start()
    await store.finish(entry())
    assert len(await stored(store)) == 2


async def test_a_locked_table_times_out_all_who_wait(connect, location):
    store = connect()
    await store.finish(entry())
    blocker = await asyncpg.connect(location)
    await blocker.execute("BEGIN; LOCK TABLE effectcheck.calls")
    patience, store._database._timeout_seconds = store._database._timeout_seconds, 0.3
    causes = await asyncio.gather(*(failure(store.finish(entry())) for _ in range(200)))
    assert all(cause.endswith("it did not answer in time") for cause in causes)
    await blocker.close()
    store._database._timeout_seconds = patience
    await store.finish(entry())
    assert len(await stored(store)) == 2


async def test_a_dropped_ledger_is_made_again(store, postgres, location):
    async def written():
        try:
            await store.finish(entry(reason="no_rule"))
        except LedgerError:
            return False
        return True

    await store.finish(entry())
    await asyncio.to_thread(postgres.sql, location, "DROP SCHEMA effectcheck CASCADE")
    await eventually(written)
    assert await reasons(store) == ["no_rule"]


async def test_it_keeps_to_its_own_schema_and_needs_no_other_right(connect, postgres, location):
    postgres.sql(
        location,
        "CREATE TABLE runs (mine int); CREATE ROLE modest LOGIN PASSWORD 'p@ss/word';"
        "CREATE SCHEMA effectcheck AUTHORIZATION modest",
    )
    url = location.replace(f"postgres:{postgres.password}", "modest:p%40ss%2Fword")
    await connect(url).begin(call := intent())
    assert await connect(create=False).in_flight() == [call]
    assert postgres.sql(location, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == ["runs"]


async def test_options_that_only_tune_libpq_are_taken_and_those_that_demand_safety_are_not_dropped(connect, location):
    await connect(f"{location}?connect_timeout=10&sslmode=disable&keepalives=1&gssencmode=disable").finish(entry())
    assert "channel_binding" in await failure(connect(f"{location}?channel_binding=require").finish(entry()))


async def test_replicas_start_together_whatever_the_default_isolation(connect, location):
    url = f"{location}?default_transaction_isolation=serializable"
    await asyncio.gather(*(connect(url).finish(entry()) for _ in range(4)))
    assert len(await stored(connect())) == 4


async def test_a_reader_creates_nothing(connect, postgres, location):
    assert await connect(create=False).runs() == []
    assert postgres.sql(location, "SELECT 1 FROM pg_namespace WHERE nspname = 'effectcheck'") == []


async def test_someone_elses_schema_is_kept(store, postgres, location):
    postgres.sql(location, "CREATE SCHEMA effectcheck; CREATE TABLE effectcheck.orders (id int)")
    assert "is not an effectcheck ledger" in await failure(store.finish(entry()))


async def test_no_error_holds_the_password(connect, postgres):
    here, nobody = f"127.0.0.1:{postgres.port}", f"127.0.0.1:{free_port()}"
    for url, cause in {
        f"postgresql://postgres:hunter2@{here}/postgres": "password authentication failed",
        f"postgres://postgres@{here}/postgres?password=hunter2": "password authentication failed",
        f"postgresql://postgres:hunter2@{nobody}/db": f"postgresql://postgres@{nobody}/db cannot be used: Connection",
        f"postgresql://postgres:hunter2@{here}/db?sslmode=never": "`sslmode` parameter must be one of",
        f"postgresql://postgres:hunter2@{here}x/db": "the URL is not valid",
        f"postgresql://postgres:hunter2/x@{here}/db": "Percent-encode",
        f"postgresql://postgres:x@hunter2@{here}/db": "Percent-encode",
        f"postgresql://postgres:hunter2-password=x@{here}/db": "password authentication failed",
        "postgresql://postgres:hunter2/db": "the URL is not valid",
        f"mysql://root:hunter2@{here}/db": "cannot be a mysql:// URL",
    }.items():
        store = connect(url, create=False)
        message = await failure(store.runs())
        assert cause in message
        assert "hunter2" not in message + store.location


async def test_a_missing_extra_says_what_to_install(store, monkeypatch):
    monkeypatch.setitem(sys.modules, "asyncpg", None)
    message = await failure(store.open_run("shop", None))
    assert "pip install" in message and "asyncpg>=" in message
    assert "\n" not in message


async def test_a_withdrawal_does_not_overtake_the_commit_of_its_cancelled_intent(store, postgres, location):
    def is_committing():
        return postgres.sql(location, "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'") == ["1"]

    await store.finish(entry())
    postgres.sql(
        location,
        """CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS
            'BEGIN PERFORM pg_sleep(1); RETURN NULL; EXCEPTION WHEN query_canceled THEN RETURN NULL; END';
        CREATE CONSTRAINT TRIGGER dawdle AFTER INSERT ON effectcheck.flights INITIALLY DEFERRED
            FOR EACH ROW WHEN (NEW.started > 0) EXECUTE FUNCTION dawdle()""",
    )
    beginning = asyncio.create_task(store.begin(call := intent()))
    while not beginning.done() and not await asyncio.to_thread(is_committing):
        pass
    beginning.cancel()
    await asyncio.wait([beginning])

    await store.withdraw(call.id)
    await store.finish(entry())  # it waits for the run's row, and so for that commit
    assert await store.in_flight() == []
