"""`python -m tests.faults RUN`: one long run. It prints its figures, and exits with 1 if a promise was broken."""

import argparse
import asyncio
import itertools
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path

import uvloop

from tests.faults import kills, leaks, soak, storm
from tests.faults.audit import CLEAR, CONDITIONS, FAILURES, PROBLEMS, RIVAL, Audit
from tests.faults.callers import WIRES
from tests.faults.launch import BREAKS
from tests.faults.proxy import Setup
from tests.support.postgres import Postgres

DECIDED = 0.99


async def run_calls(audit: Audit, folder: Path, options: argparse.Namespace) -> bool:
    stop = _on_term()
    shares = zip(options.wires, _split(options.calls or 100_000, len(options.wires)), strict=True)
    await asyncio.gather(*(storm.storm(audit, folder, options.seed, *share, options.broken, stop) for share in shares))
    print(f"False successes that were caught, by fault: {dict(audit.caught.most_common())}")
    return True


async def run_unruled(audit: Audit, folder: Path, options: argparse.Namespace) -> bool:
    shares = enumerate(_split(options.calls or 20_000, 8))
    play = partial(storm.unruled, audit, folder, broken=options.broken)
    await asyncio.gather(*(play(f"{options.seed}.{lane}", calls, watched=lane % 2 == 1) for lane, calls in shares))
    return True


async def run_races(audit: Audit, folder: Path, options: argparse.Namespace) -> bool:
    with Postgres() as postgres:
        fleets = [
            ("alone", str(folder / "alone.db"), options.wires[-1:]),
            ("sqlite", str(folder / "shared.db"), options.wires),
            ("postgres", postgres.new_database(), options.wires),
        ]
        for (name, ledger, wires), calls in zip(fleets, _split(options.calls or 6000, 3), strict=True):
            await storm.races(audit, Setup(folder, ledger, options.broken), f"{options.seed}.{name}", wires, calls)
    return True


async def run_kills(audit: Audit, folder: Path, options: argparse.Namespace) -> bool:
    with Postgres() as postgres:
        lanes = [
            (Setup(folder, ledger, options.broken), f"{options.seed}.{wire}.{kind}", wire)
            for wire in options.wires
            for kind, ledger in (("sqlite", str(folder / f"{wire}.db")), ("postgres", postgres.new_database()))
        ]
        shares = zip(lanes, _split(options.kills, len(lanes)), strict=True)
        moments = await asyncio.gather(*(kills.kill_often(audit, *lane, share) for lane, share in shares))
    print(f"Kills: {dict(sum(moments, Counter()))}")
    return True


async def run_load(audit: Audit, folder: Path, options: argparse.Namespace) -> bool:
    (wire,) = options.wires
    size = options.callers, 60 * options.minutes, options.broken
    usage = await soak.soak(audit, folder, options.seed, wire, *size, stop=_on_term())
    least = min(sample["open calls"] for sample in usage.samples)
    print(f"{wire}: {len(usage.samples)} of {soak.SAMPLES} samples, with {least:,} open calls at the least")
    print(f"  {'':12}{'fresh':>10}{'early':>10}{'late':>10}{'drained':>10}")
    for name, fresh in usage.fresh.items():
        row = "".join(f"{value:10,.0f}" for value in (fresh, *usage.early_and_late(name), usage.drained[name]))
        print(f"  {name:12}{row}{'  GROWS' * (name in usage.growing())}")
    return not usage.growing() and usage.left_tasks() <= soak.LEFT_TASKS


async def run_secrets(_: Audit, folder: Path, options: argparse.Namespace) -> bool:
    leaked = {}
    with Postgres() as postgres:
        for wire, (ledger, server) in itertools.product(options.wires, [("SQLite", None), ("PostgreSQL", postgres)]):
            outputs = await leaks.outputs(folder, options.seed, wire, 250, options.broken, server)
            sizes = {name: len(data) for name, data in outputs.items()}
            print(f"{wire}, {ledger}: {len(leaks.SECRETS)} secrets sought in", sizes)
            for (secret, output), around in leaks.leaks(outputs).items():
                print(f"  {secret} is in the {output}: {around!r}")
                leaked[secret] = output
    print(f"{len(leaked)} secrets leaked")
    return not leaked


RUNS = {
    "calls": run_calls,
    "unruled": run_unruled,
    "races": run_races,
    "kills": run_kills,
    "load": run_load,
    "secrets": run_secrets,
}


def _on_term() -> asyncio.Event:
    """TERM ends a run early, with the figures so far."""
    stop = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    return stop


def _side_by_side(wires: list[str]) -> int:
    """A process for each wire. One alone falls behind with thousands of callers, and measures itself."""
    argv = [sys.executable, "-m", "tests.faults", *sys.argv[1:], "--wires"]
    runs = [subprocess.Popen([*argv, wire], stdout=subprocess.PIPE, text=True) for wire in wires]
    signal.signal(signal.SIGTERM, lambda *_: [run.terminate() for run in runs])
    print(*(run.communicate()[0] for run in runs), sep="\n", end="")
    return int(any(run.returncode for run in runs))


def _split(total: int, parts: int) -> list[int]:
    return [len(range(part, total, parts)) for part in range(parts)]


def _report(audit: Audit) -> bool:
    """Whether enough was decided."""
    print(f"{audit.calls:,} calls, of which callers were told:".ljust(49), *(f"{name:>7}" for name in CONDITIONS))
    for kind, status, reason in sorted({(kind, status, reason) for kind, _, status, reason in audit.told}):
        counts = "".join(f"{audit.told[kind, condition, status, reason]:8,}" for condition in CONDITIONS)
        print(f"  {kind:15}{status:10}{reason:22}{counts}")
    print(f"Verdicts in the ledger: {dict(audit.stored.most_common())}")
    enough = True
    for kind, statuses in (("honest", ["VERIFIED"]), ("false success", FAILURES)):
        for conditions in ([CLEAR, RIVAL], [CLEAR]):
            right, of = audit.rate(kind, statuses, conditions)
            print(f"{kind}, {' or '.join(conditions)}: {right:,} of {of:,} right ({right / (of or 1):.2%})")
        enough &= right >= DECIDED * of
    for problem in PROBLEMS:
        print(f"{len(audit.problems[problem]):,} {problem}", *audit.problems[problem][:5], sep="\n  ")
    return enough


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tests.faults", description=__doc__)
    parser.add_argument("run", choices=RUNS)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--wires", nargs="+", choices=WIRES, default=list(WIRES))
    parser.add_argument("--calls", type=int, help="100,000 for `calls`, 20,000 for `unruled`, 6,000 for `races`")
    parser.add_argument("--kills", type=int, default=200, help="for `kills`, over all wires and both ledgers")
    parser.add_argument("--callers", type=int, default=1000, help="for `load`, on each wire")
    parser.add_argument("--minutes", type=float, default=10, help="for `load`")
    parser.add_argument("--break", dest="broken", choices=BREAKS, default="", help="make the proxy wrong on purpose")
    options = parser.parse_args()
    if options.run == "load" and len(options.wires) > 1:
        return _side_by_side(options.wires)
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 65536), most))

    audit, folder, started = Audit(), Path(tempfile.mkdtemp(prefix="effectcheck-faults-")), time.monotonic()
    kept = uvloop.run(RUNS[options.run](audit, folder, options))
    enough = options.run == "secrets" or _report(audit) or options.run in ("unruled", "races", "kills")
    print(f"Seed {options.seed}, {time.monotonic() - started:.0f} s.")
    if kept and enough and not any(audit.problems.values()):
        shutil.rmtree(folder)
        return 0
    print(f"A promise was broken. The ledgers and logs are in {folder}.")
    return 1


if __name__ == "__main__":
    sys.exit(main())
