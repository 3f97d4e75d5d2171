"""The figures of one running lane, and the table that they go into."""

import asyncio
import statistics
import sys
import time
from dataclasses import dataclass
from functools import partial

from tests.benchmarks.lanes import EXPORT_SECONDS

PAYLOAD_BYTES = 200
IN_FLIGHT = 32
BURST_SECONDS = 0.5
HEAD = ["Measured", "Against", "Ours", "Ratio", "Target"]


@dataclass
class Burst:
    latencies: list[float]
    cpu_seconds: float

    @property
    def cpu(self):
        """Microseconds a call."""
        return self.cpu_seconds / len(self.latencies) * 1e6

    @property
    def milliseconds(self):
        """What the median call took."""
        return statistics.median(self.latencies) * 1000


async def burst(run, seconds=BURST_SECONDS, in_flight=IN_FLIGHT, size=PAYLOAD_BYTES):
    """Each caller makes its next call as soon as it has a reply."""
    call, latencies = getattr(run.caller, run.lane.work), []

    async def keep_calling(caller):
        while True:
            sent = time.perf_counter()
            await call(caller, size)
            latencies.append(time.perf_counter() - sent)
            if sent > started + seconds:
                return

    cpu, started = cpu_seconds(run), time.perf_counter()
    await asyncio.gather(*map(keep_calling, range(in_flight)))
    await asyncio.sleep(1.5 * EXPORT_SECONDS if run.lane.traced else 0.02)  # what is left for later counts too
    run.calls += len(latencies)
    return Burst(latencies, cpu_seconds(run) - cpu)


async def in_turns(rounds, *measures):
    """For each measure, its result in each round. They take turns, so that a machine's drift falls on each alike."""
    turns = [(measure, []) for measure in measures]
    for number in range(rounds):
        for measure, found in reversed(turns) if number % 2 else turns:
            found.append(await measure())
    return [found for _, found in turns]


async def cpu_of(runs, rounds, **shape):
    """For each running lane, the microseconds of a call in each round, after one to warm up."""
    found = await in_turns(rounds + 1, *(partial(burst, run, **shape) for run in runs))
    return [[one.cpu for one in bursts[1:]] for bursts in found]


def cpu_seconds(run):
    """User and system time, of all threads."""
    if sys.platform == "linux":  # the clock of `clock_getcpuclockid`, since /proc counts only in ticks
        return sum(time.clock_gettime(~process.pid << 3 | 2) for process in run.processes)
    return sum(sum(process.cpu_times()[:2]) for process in run.processes)


def megabytes(run):
    return sum(process.memory_info().rss for process in run.processes) / 1e6


@dataclass
class Row:
    """One line of the table. `ours` and `theirs` have a figure for each round."""

    title: str
    against: str
    ours: list[float]
    theirs: list[float]
    unit: str
    most: float | None = None

    def __str__(self):
        ratios = sorted(one / other for one, other in zip(self.ours, self.theirs, strict=True))
        ratio, ends = statistics.median(ratios), (figure(ratios[0]), figure(ratios[-1]))
        spread = " ({}-{})".format(*ends) if ends[0] != ends[1] else ""
        target = f"{self.most}{', missed' * (round(ratio, 2) > self.most)}" if self.most else ""
        cost = f"{figure(statistics.median(self.ours))} {self.unit}".strip()
        return _line([self.title, self.against, cost, figure(ratio) + spread, target])


def figure(value):
    return f"{value:,.0f}" if abs(value) >= 20 else f"{value:.1f}" if abs(value) >= 5 else f"{value:.2f}"


def table(head, rows):
    return "\n".join([_line(head), "|---" * len(head) + "|", *map(_line, rows)])


def _line(cells):
    return f"| {' | '.join(map(str, cells))} |"
