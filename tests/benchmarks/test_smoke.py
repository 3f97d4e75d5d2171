"""The benchmark runs, and notices wrong results. It asserts no time."""

import pytest

from tests.benchmarks import compare, growth, tokens, watching
from tests.benchmarks.callers import WrongReply
from tests.benchmarks.hooks import hooks
from tests.benchmarks.lanes import CONFIG, ours, running
from tests.benchmarks.measure import Row, burst


def test_a_row_gives_the_median_ratio_and_says_when_it_misses():
    assert str(Row("a", "b", [2, 6, 90], [1, 2, 10], "ms", 3)) == "| a | b | 6.0 ms | 3.00 (2.00-9.0) | 3 |"
    assert str(Row("a", "b", [4], [1], "ms", 3)) == "| a | b | 4.00 ms | 4.00 | 3, missed |"


async def test_an_inferred_write_reads_its_thing_once_before_and_once_after():
    *_, reads = await compare.inference(rounds=1, seconds=0)
    assert reads.ours == [2]


@pytest.mark.parametrize("lane", [ours("http", "write", traced=True), ours("grpc")], ids=["http", "grpc"])
async def test_a_lane_on_the_network_runs(lane):
    async with running(lane) as run:
        assert len((await burst(run, 0, in_flight=2)).latencies) == 2


async def test_a_write_that_is_not_verified_ends_the_benchmark():
    with pytest.raises(WrongReply, match="UNKNOWN"):
        async with running(ours("stdio", "write", config=CONFIG.replace("save_note", "other"))) as run:
            await burst(run, 0, in_flight=1)


def test_words_go_only_to_the_calls_that_need_them(tmp_path):
    _, replies = tokens.play(tmp_path, proxied=True)

    first, *later = (reply.texts[-1] for reply in replies if reply.reason == "observed")
    assert first == "[effectcheck] VERIFIED: A fresh look matches this request."
    assert later == ["[effectcheck] VERIFIED"] * 5
    assert all(reply.verdict["summary"] for reply in replies if reply.verdict)
    assert [tokens.added(reply) for reply in replies if not reply.verdict] == [0] * 4
    assert [reply.verdict["summary"] in reply.texts[0] for reply in replies if reply.status == "FAILED"] == [True] * 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("measure", "smaller"),
    [
        (compare.stdio, {"seconds": 0.05}),
        (hooks, {"files": 10}),
        (watching.folder, {"files": 100}),
        (watching.database, {"rows": 100}),
        (watching.report, {"rows": 1000}),
        (growth.parallel_writes, {"count": 40}),
        (growth.wide_table, {}),
        (tokens.tokens, {}),
        (growth.failed_edits, {"count": 10, "size": 100}),
        (growth.large_file, {"size": 10**6}),
    ],
)
async def test_each_measure_gives_its_rows(measure, smaller):
    assert {str(row).count("|") for row in await measure(1, **smaller)} == {6}
