import asyncio
import unicodedata

import pytest

from effectcheck.core.verdict import Reason, Status
from effectcheck.ledger import Filter, keep_pruning, retention
from effectcheck.ledger.retention import Pruned
from tests.ledger.records import declaration, entry, eventually, intent, reasons, standing, stored, submission

NOON = 1_800_014_400.0
CALLS = [
    ("shop", "write_file", "observed", 0),
    ("shop", "edit_file", "collateral", 10),
    ("shop", "send", "no_rule", 70),
    ("blog", "send", "no_rule", 70),
    ("blog", "post", "no_rule", 70),
    ("shop", "write_file", "mismatch", 3700),
]


@pytest.fixture
async def calls(store):
    calls = [entry(intent(tool, run, started=NOON + at), reason) for run, tool, reason, at in CALLS]
    for call in reversed(calls):
        await store.finish(call)
    return calls


def counted(buckets):
    return {bucket.start - NOON: {status: n for status, n in bucket.counts.items() if n} for bucket in buckets}


async def test_each_filter_narrows_the_calls(store, calls):
    async def numbers(**where):
        found = await stored(store, **where)
        assert await store.count(Filter(**where)) == len(found)
        return [calls.index(one) for one in found]

    assert await numbers() == [0, 1, 2, 3, 4, 5]
    assert await numbers(run="blog") == await numbers(run_id=(await store.find_run("blog")).id) == [3, 4]
    assert await numbers(status=Status.FAILED) == [1, 5]
    assert await numbers(reason=Reason.NO_RULE, tool="send") == [2, 3]
    assert await numbers(since=NOON + 10, until=NOON + 3700, run="shop") == [1, 2]
    assert await numbers(run="shop", tool="write_file", status=Status.FAILED, reason=Reason.MISMATCH) == [5]
    assert await numbers(run="none") == await numbers(tool="write") == []


async def test_pages_hold_every_call_once_in_either_order(store, calls, connect):
    dying = connect()
    await dying.begin(cut := intent(started=NOON + 70))
    await dying.close()
    await eventually(lambda: store.revisions(cut.id))
    ids = [call.intent.id for call in calls]
    ids.insert(5, cut.id)
    for newest_first in (False, True):
        for limit in (1, 3, 7):
            pages = [await store.entries(limit=limit, newest_first=newest_first)]
            while pages[-1].next:
                pages.append(await store.entries(limit=limit, newest_first=newest_first, after=pages[-1].next))
            assert [found.intent.id for page in pages for found in page.entries] == ids[:: -1 if newest_first else 1]
            assert pages[-1].entries
    with pytest.raises(ValueError, match="not the end of a page"):
        await store.entries(after="nonsense")


async def test_a_name_covers_every_run_that_had_it(store, calls):
    await store.close_run("blog")
    await store.finish(entry(intent(run="blog", started=NOON + 9000)))
    assert await reasons(store, run="blog") == ["no_rule", "no_rule", "observed"]
    new, old = await store.runs("blog")
    assert (new.run.closed, new.counts["VERIFIED"], old.counts["UNKNOWN"]) == (None, 1, 2)
    assert await store.runs(limit=1, before=new.run.id) == [old]
    assert await store.close_run("none") is None


async def test_pages_of_one_name_are_in_order_even_where_its_runs_overlap(store):
    for starts in ((1, 2, 6), (), (3, 4, 5), (7, 8)):
        await store.open_run("shop", None)
        for started in starts:
            await store.finish(entry(intent(started=float(started))))
        await store.close_run("shop")
    for newest_first in (False, True):
        starts, after = [], None
        for _ in range(4):
            page = await store.entries(Filter(run="shop"), limit=2, newest_first=newest_first, after=after)
            starts, after = starts + [found.intent.started for found in page.entries], page.next
        assert (starts, after) == (sorted(range(1, 9), reverse=newest_first), None)


async def test_overviews_count_each_calls_latest_verdict(store, calls):
    assert await store.uncovered() == [("send", 2), ("post", 1)]
    assert await store.tools(run="shop") == ["edit_file", "send", "write_file"]
    assert await store.tools(limit=2) == ["send", "write_file"]
    assert await store.uncovered(run="shop") == [("send", 1)]
    await store.finish(entry(calls[4].intent, "observed", 1))
    assert await store.uncovered() == [("send", 2)]
    hours = {0: {"VERIFIED": 2, "FAILED": 1, "UNKNOWN": 2}, 3600: {"FAILED": 1}}
    assert counted(await store.timeline(NOON + 500)) == hours
    minutes = {60: {"UNKNOWN": 1}, 3660: {"FAILED": 1}}
    assert counted(await store.timeline(NOON + 65, step=60, run="shop")) == minutes


async def test_a_reader_finds_a_missing_ledger_empty_until_a_proxy_makes_it(store, connect, tmp_path):
    reader = connect(create=False)
    await reader.declare("shop", declaration())
    assert (await stored(reader), (await reader.activity("shop")).unfinished) == ([], 0)
    assert list(tmp_path.iterdir()) == []
    assert await store.find_run("shop") is None
    await store.finish(entry())
    assert await reasons(reader, run="shop") == ["observed"]


async def test_pruning_drops_all_of_a_closed_run_and_nothing_of_an_open_one(store, calls, monkeypatch):
    monkeypatch.setattr(retention, "_BATCH_CALLS", 2)
    await store.finish(entry(calls[0].intent, "mismatch", 1))
    await store.declare("shop", declaration())
    await store.mark("shop", standing(Status.FAILED))
    await store.submit("shop", submission())
    assert await store.prune(0) == Pruned(0, 0)
    await store.close_run("shop")
    assert await store.prune(3600) == Pruned(0, 0)
    assert await store.prune(0, dry_run=True) == await store.prune(0) == Pruned(1, 4)
    assert await stored(store) == calls[3:5]
    assert counted(await store.timeline(0)) == {0: {"UNKNOWN": 2}}
    assert [summary.run.name for summary in await store.runs()] == ["blog"]
    for table in ("revisions", "failures", "declarations", "standings", "submissions"):
        assert await store._database.read(lambda session, table=table: session.run(f"SELECT * FROM {table}")) == []


async def test_retention_waits_for_a_closed_runs_last_call(store):
    await store.begin(call := intent())
    await store.close_run("shop")
    assert await store.prune(0) == Pruned(0, 0)
    await store.finish(entry(call))

    async def emptied():
        return await store.runs() == []

    pruning = asyncio.create_task(keep_pruning(store, 0, "own"))
    await eventually(emptied)
    pruning.cancel()
    assert await stored(store) == []


async def test_retention_says_that_it_cannot_drop_a_run_that_stays_open(store, caplog):
    await store.finish(entry(intent()))

    async def told():
        return "shop is still open" in caplog.text

    pruning = asyncio.create_task(keep_pruning(store, 0, "shop"))
    await eventually(told)
    pruning.cancel()
    assert len(await stored(store)) == 1


async def test_words_and_subjects_are_found_in_every_stretch_of_the_ledger(store, monkeypatch):
    monkeypatch.setattr("effectcheck.ledger.search._STRETCH_ROWS", 3)
    monkeypatch.setattr("effectcheck.ledger.search._READ_ROWS", 2)
    calls = [intent(started=100.0 + number // 5, args={"n": f"Odd{number % 2}"}) for number in range(20)]
    for number, call in enumerate(calls):
        await store.finish(entry(call, touched={f"/w/{number % 2}/a.txt": "changed"}))
    odd = [call.id for call in calls[1::2]]

    for where in (Filter(search="odd1"), Filter(subject="/w/1"), Filter(search="A.TXT w/1/", run="shop", since=50)):
        for newest_first in (False, True):
            found, after = [], ""
            while after is not None:
                page = await store.entries(where, limit=3, newest_first=newest_first, after=after)
                found, after = found + [each.intent.id for each in page.entries], page.next
            assert found == (odd[::-1] if newest_first else odd)


@pytest.mark.parametrize("text", ['say "hi"', "C:\\new", "100%_x", "Größe", "ОТЧЁТ", "你好", "e\u0301", "'; --", "?"])
async def test_a_search_takes_its_words_as_text(store, text):
    await store.finish(wanted := entry(intent(args={"nested": [{"value": f"<{text}>"}]})))
    await store.finish(entry(intent(args={"value": "say hi C:new 100abx Grosse e", "100%_x": None})))

    for asked in (text, text.lower(), unicodedata.normalize("NFC", text)):
        assert [found.intent.id for found in await stored(store, search=asked)] == [wanted.intent.id]
    assert await stored(store, search="\0\ud800") == []


async def test_a_subject_holds_what_is_within_it_and_no_namesake(store):
    for name in ("/w/app", "/w/app/a.py", "/w/apple", "/other/w/app"):
        await store.finish(entry(touched={name: ""}))

    assert [[*found.touched] for found in await stored(store, subject="/w/app")] == [["/w/app"], ["/w/app/a.py"]]
