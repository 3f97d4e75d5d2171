"""All lanes in interleaved rounds, so that whatever else the machine does falls on each alike."""

import statistics
from collections import defaultdict
from contextlib import AsyncExitStack

from tests.benchmarks.lanes import running
from tests.benchmarks.measure import burst, figure, median, megabytes, spread, table

# What is measured, the figure, our lane, the peer's lane, and the most that their ratio may be.
TARGETS = [
    ("stdio read, CPU", "cpu", ("stdio", "read", "effectcheck"), "verimcp", 0.15),
    ("stdio verified write, CPU", "cpu", ("stdio", "write", "effectcheck"), "verimcp", 2.5),
    ("stdio start to tools listed", "start", ("stdio", "write", "effectcheck"), "verimcp", 1.1),
    ("stdio memory, after writes", "memory", ("stdio", "write", "effectcheck"), "verimcp", 2),
    ("MCP over HTTP read, CPU", "cpu", ("http", "read", "effectcheck"), "aiohttp relay", 1.4),
    ("MCP over HTTP read, CPU", "cpu", ("http", "read", "effectcheck"), "FastMCP", 0.1),
    ("MCP over HTTP verified write, traced, CPU", "cpu", ("http", "write", "effectcheck, traced"), "FastMCP", 0.55),
    ("gRPC read, CPU", "cpu", ("grpc", "read", "effectcheck"), "grpc.aio relay", 1.4),
    ("MCP over HTTP read, CPU", "cpu", ("http", "read", "effectcheck"), "nginx", None),
    ("in-process verified write, CPU", "cpu", ("python", "write", "effectcheck"), "our own over stdio", 1),
    ("in-process verified write, CPU alone", "cpu alone", ("python", "write", "effectcheck"), "our own over stdio", 1),
]
OWN_PEERS = {"our own over stdio": ("stdio", "write", "effectcheck")}


async def compare(lanes, rounds, seconds):
    """For each lane, by wire, work and name: each figure, round by round."""
    figures = {(lane.wire, lane.work, lane.name): defaultdict(list) for lane in lanes}
    async with AsyncExitStack() as stack:
        runs = [await stack.enter_async_context(running(lane)) for lane in lanes]
        for run in runs:
            await burst(run, seconds / 2)  # to warm up
        for number in range(rounds):
            turns = list(zip(runs, figures.values(), strict=True))
            for run, found in reversed(turns) if number % 2 else turns:
                alone, busy = await burst(run, seconds / 2, in_flight=1), await burst(run, seconds)
                found["p50"].append(alone.milliseconds(0.5))
                found["p99"].append(alone.milliseconds(0.99))
                found["cpu alone"].append(alone.cpu)
                found["cpu"].append(busy.cpu)
                found["throughput"].append(busy.throughput)
                found["memory"].append(megabytes(run))
                if run.lane.proxy:
                    async with running(run.lane) as fresh:
                        found["start"].append(fresh.start_seconds * 1000)
    if ours := figures.get(("python", "write", "effectcheck")):  # the caller and the tool share its process
        for name in ("cpu", "cpu alone"):
            ours[name] = [a - b for a, b in zip(ours[name], figures["python", "write", "direct"][name], strict=True)]
    return figures


def targets_table(figures):
    rows = []
    for title, name, lane, peer, most in TARGETS:
        theirs = figures.get(OWN_PEERS.get(peer, (lane[0], "read", peer)))
        if lane in figures and theirs:
            ratios = [one / other for one, other in zip(figures[lane][name], theirs[name], strict=True)]
            met = "" if most is None else "yes" if statistics.median(ratios) <= most else "no"
            rows.append([title, peer, spread(ratios), most or "", met])
    return table(["Path", "Against", "Ratio", "Target", "Met"], rows)


def lanes_table(figures):
    rows = []
    for (wire, work, name), found in figures.items():
        direct = figures[wire, work, "direct"]
        if found is direct:
            rows.append([f"{wire} {work}", "none", "", "", "", "", median(found["throughput"]), "", ""])
            continue
        added = [median([a - b for a, b in zip(found[p], direct[p], strict=True)]) for p in ("p50", "p99")]
        cpu = [spread(found["cpu"]), median(found["cpu alone"])]
        rest = [median(found["throughput"]), figure(max(found["memory"])), median(found["start"])]
        if wire == "python":  # the process is the benchmark's own
            rest[1:] = "", ""
        rows.append([f"{wire} {work}", name, *added, *cpu, *rest])
    head = ["Call", "Proxy", "Added p50 ms", "Added p99 ms", "CPU µs", "CPU µs, alone", "Calls a second", "RSS MB"]
    return table([*head, "Start ms"], rows)
