"""The benchmark runs, and notices wrong results. It asserts no time."""

import pytest

from tests.benchmarks.callers import WrongReply
from tests.benchmarks.compare import compare, lanes_table, targets_table
from tests.benchmarks.hooks import hooks
from tests.benchmarks.lanes import CONFIG, LANES, ours, running
from tests.benchmarks.measure import burst


async def test_the_stdio_and_in_process_lanes_give_their_tables():
    lanes = [lane for lane in LANES if lane.wire in ("stdio", "python") and lane.work != "write_file"]
    figures = await compare(lanes, rounds=1, seconds=0.05)
    assert targets_table(figures).count("| verimcp |") == 4
    assert targets_table(figures).count("| our own over stdio |") == 2
    assert "| stdio write | effectcheck |" in lanes_table(figures)


@pytest.mark.parametrize("lane", [ours("http", "write", traced=True), ours("grpc")], ids=["http", "grpc"])
async def test_a_lane_on_the_network_runs(lane):
    async with running(lane) as run:
        assert len((await burst(run, 0, in_flight=2)).latencies) == 2


async def test_a_write_that_is_not_verified_ends_the_benchmark():
    with pytest.raises(WrongReply, match="no_rule"):
        async with running(ours("stdio", "write", config=CONFIG.replace("save_note", "other"))) as run:
            await burst(run, 0, in_flight=1)


@pytest.mark.slow
async def test_the_hooks_give_their_table():
    assert "| After an edit |" in await hooks(rounds=1, files=10)
