"""Where the CPU of each of our lanes goes."""

import asyncio
import json
import signal
import sys
from collections import Counter
from dataclasses import replace

from tests.benchmarks.compare import INFERRED, WRITE
from tests.benchmarks.lanes import HERE, ours, running
from tests.benchmarks.measure import burst, table

LANES = {
    "stdio write": WRITE,
    "inferred write": INFERRED,
    "HTTP read": ours("http"),
    "HTTP write, traced": ours("http", "write", traced=True),
}

# A sample belongs to its innermost frame that one of these opens.
PARTS = {
    "event loop, sockets and pipes": (),
    "aiohttp": ("aiohttp", "yarl", "multidict"),
    "our wires, with JSON": ("effectcheck.entrances", "effectcheck.protocols"),
    "inference": ("effectcheck.engine.inference", "effectcheck.compare"),
    "engine and judge": ("effectcheck.engine", "effectcheck.core.judge", "effectcheck.config.rules"),
    "claims and redaction": ("effectcheck.core.claims", "effectcheck.core.redact"),
    "CEL": ("effectcheck.config.cel",),
    "observer": ("effectcheck_observers",),
    "ledger and turns": ("effectcheck.ledger",),
    "our telemetry and log": ("effectcheck.telemetry",),
    "OpenTelemetry's SDK": ("opentelemetry",),
    "other threads": ("threads",),
}


async def profile(seconds):
    columns = [await _shares(lane, seconds) for lane in LANES.values()]
    rows = [[part, *(round(found[part]) if part in found else "" for found in columns)] for part in PARTS]
    return table(["CPU, %", *LANES], rows)


async def samples(lane, seconds):
    """A burst, and its CPU seconds by stack."""
    sampled = replace(lane, proxy=lambda site: [sys.executable, "-P", HERE / "sampled.py", *lane.proxy(site)[1:]])
    async with running(sampled) as run:
        await burst(run, 0.5)
        run.processes[0].send_signal(signal.SIGURG)
        calls = await burst(run, seconds)
        run.processes[0].send_signal(signal.SIGURG)
        while not (run.site.folder / "samples.json").exists():
            await asyncio.sleep(0.05)
        return calls, json.loads((run.site.folder / "samples.json").read_text())


async def _shares(lane, seconds):
    _, stacks = await samples(lane, seconds)
    shares, total = Counter(), sum(stacks.values())
    for stack, spent in stacks.items():
        parts = (part for frame in stack.split() for part, modules in PARTS.items() if frame.startswith(modules))
        shares[next(parts, next(iter(PARTS)))] += 100 * spent / total
    return shares
