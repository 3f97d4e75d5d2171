"""Calls under every fault at once. Each round has a new proxy, and ends with the tool crashing under its last calls."""

import asyncio
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path

from tests.faults import script
from tests.faults.audit import Audit
from tests.faults.callers import WIRES, Callers
from tests.faults.proxy import Setup
from tests.faults.unruled import Unruled, WorldOnDisk
from tests.faults.wires import Wire
from tests.faults.world import World

ROUND = 2500
CALLERS = 48


async def storm(
    audit: Audit, folder: Path, seed: int, wire: str, calls: int, broken: str = "", stop: asyncio.Event | None = None
) -> None:
    for number, done in enumerate(range(0, calls, ROUND)):
        if stop and stop.is_set():
            return
        name = f"{seed}.{wire}.{number}"
        setup = Setup(folder / name, str(folder / f"{wire}.db"), broken)
        await _round(audit, setup, WIRES[wire](World()), script.episodes(name), min(ROUND, calls - done))
        print(f"{audit.calls:,} calls, {sum(map(len, audit.problems.values()))} problems", file=sys.stderr)


async def unruled(audit: Audit, folder: Path, seed: str, calls: int, *, watched: bool, broken: str = "") -> None:
    """A watched folder has one subject at a time, or each call would see the others' files change and be UNKNOWN."""
    for number, done in enumerate(range(0, calls, ROUND // 5)):
        here, name = folder / f"{seed}.{number}", f"{seed}.{number}"
        setup = Setup(here, str(here / "ledger.db"), broken, options=["--watch", "items"] * watched)
        wire, episodes = Unruled(WorldOnDisk(here / "items")), script.episodes(name, script.UNRULED)
        await _round(audit, setup, wire, episodes, min(ROUND // 5, calls - done), at_once=1 if watched else 8)


async def _round(
    audit: Audit, setup: Setup, wire: Wire, episodes: Iterator[list[script.Call]], calls: int, at_once: int = CALLERS
) -> None:
    since = time.time()
    async with wire.world.source, wire:
        await wire.start(setup)
        await wire.connect()
        callers, last = Callers(wire), min(at_once, calls // 10)
        await callers.play(script.first(calls - last, episodes), at_once)
        playing = asyncio.create_task(callers.play(script.first(last, episodes), at_once))
        await _some_arrive(callers, calls - last, playing)
        callers.crash_the_tool()
        await playing
        await asyncio.sleep(1)  # for some revisions
        await wire.proxy.end()
        await audit.check(callers, since)


async def _some_arrive(callers: Callers, earlier: int, playing: asyncio.Task) -> None:
    while not playing.done() and sum(record.arrivals for record in callers.records[earlier:]) < 3:
        await asyncio.sleep(0.001)


async def races(audit: Audit, setup: Setup, seed: str, wire_names: Sequence[str], calls: int) -> None:
    """Every call races. There is a proxy for each wire, and all have one ledger and one tool."""
    world, since = World(), time.time()
    async with world.source, AsyncExitStack() as stack:
        wires = [await stack.enter_async_context(WIRES[name](world)) for name in wire_names]
        for number, wire in enumerate(wires):
            await wire.start(replace(setup, folder=setup.folder / f"{seed}.{number}"))
        await asyncio.gather(*(wire.connect() for wire in wires))
        callers = Callers(*wires)
        await callers.play(script.first(calls, script.episodes(seed, script.RACES)), CALLERS // 4)
        await asyncio.gather(*(wire.proxy.end() for wire in wires))
        await audit.check(callers, since)
