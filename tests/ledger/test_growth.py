"""Work is counted in steps of SQLite's virtual machine, which do not depend on how busy the computer is."""

import asyncio

import pytest

from effectcheck.core.verdict import Reason, Status
from effectcheck.ledger import Filter, search
from tests.ledger.records import entry, intent

NOW = 1_700_000_000.0
A = ("file", "a")
FILTERS = [
    Filter(),
    Filter(run="shop"),
    Filter(run_id=1),
    Filter(tool="write_file"),
    Filter(status=Status.VERIFIED),
    Filter(reason=Reason.MISMATCH),
    Filter(run="shop", status=Status.CONFLICT),
    Filter(run="small", status=Status.VERIFIED, tool="write_file"),
]


@pytest.fixture
def location(tmp_path):
    return tmp_path / "ledger.db"


async def grow(store, numbers):
    calls = [intent(started=NOW - 600 * number, subjects=(A,), fingerprint="f") for number in numbers]
    await asyncio.gather(*(store.finish(entry(call, ended=call.started)) for call in calls))


async def steps(store):
    async def write():
        await store.begin(call := intent(subjects=(A,)))
        await store.overlapped(call, 30)
        await store.finish(entry(call))

    middle = (await store.entries(Filter(until=NOW - 60_000), limit=1, newest_first=True)).next
    questions = {
        **{str(where): store.entries(where, limit=10, newest_first=True) for where in FILTERS},
        "page": store.entries(Filter(run="shop"), limit=10, after=middle),
        "runs": store.runs(),
        "hours": store.timeline(NOW - 36_000),
        "minutes": store.timeline(NOW - 3600, step=60, run="shop"),
        "count": store.count(Filter(run="shop", reason=Reason.OBSERVED)),
        "tools": store.tools(run="shop"),
        "uncovered": store.uncovered(),
        "activity": store.activity("shop"),
        "failed writes": store.failed_writes("shop"),
        "failed subjects": store.failed_subjects("shop"),
        "write times": store.write_times("shop"),
        "last like": store.last_like("shop", "f"),
        "prune": store.prune(0),
        "write": write(),
    }
    counts = {}
    for name, question in questions.items():
        ticks = []
        store._database._connection.set_progress_handler(lambda ticks=ticks: ticks.append(0), 1)
        await question
        counts[name] = len(ticks)
    store._database._connection.set_progress_handler(None, 1)
    return counts


async def test_no_question_takes_more_work_as_the_ledger_ages(store, monkeypatch):
    monkeypatch.setattr(search, "_PROBE_ROWS", 100)
    await grow(store, range(300))
    await store.finish(entry(intent(subjects=(A,)), "mismatch"))
    await store.finish(entry(intent(run="small")))
    young = await steps(store)
    await grow(store, range(300, 6000))
    old = await steps(store)
    assert all(young.values())
    assert {name: (young[name], count) for name, count in old.items() if count > 1.5 * young[name]} == {}


async def test_to_ask_about_other_proxies_costs_no_more_with_more_calls_of_our_own_in_flight(store, connect):
    async def steps_for_each(count):
        calls, ticks = [intent(subjects=(A,)) for _ in range(count)], []
        await asyncio.gather(*map(store.begin, calls))
        await asyncio.gather(*(store.finish(entry(call)) for call in calls[::2]))
        store._database._connection.set_progress_handler(lambda: ticks.append(0), 1)
        assert not any([await store.overlapped(call) for call in calls[1::2]])
        return len(ticks) / count

    assert await steps_for_each(30) * 1.5 > await steps_for_each(300)

    await store.begin(mine := intent(subjects=(A,)))
    assert not await store.overlapped(mine)
    await connect().begin(intent(subjects=(A,)))
    assert await store.overlapped(mine)
