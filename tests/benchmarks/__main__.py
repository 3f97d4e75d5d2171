"""Measure the proxy beside its peers, and print the table of docs/performance.md."""

import argparse
import compileall
import os
import platform
import time
from pathlib import Path

import uvloop

import effectcheck
import effectcheck_launcher
import effectcheck_observers
from tests.benchmarks import compare, growth, hooks, tokens, watching
from tests.benchmarks.measure import HEAD, table
from tests.benchmarks.profiles import profile

PARTS = {
    "stdio": [compare.stdio],
    "network": [compare.network],
    "inference": [compare.inference],
    "hooks": [hooks.hooks],
    "watching": watching.ALL,
    "growth": growth.ALL,
    "tokens": [tokens.tokens],
}


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}. Default: all.")
    parser.add_argument("--rounds", type=int, default=5, help="Default: 5.")
    parser.add_argument("--profile", action="store_true", help="Print where the CPU goes, in place of the table.")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"unknown part {unknown.pop()}")
    if arguments.rounds < 1:
        parser.error("--rounds must be 1 or more")

    for package in (effectcheck, effectcheck_launcher, effectcheck_observers):  # as an installer does
        compileall.compile_dir(Path(package.__file__).parent, quiet=1)
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    print(f"{machine}, load {os.getloadavg()[0]:.1f} at the start\n", flush=True)
    started = time.monotonic()
    if arguments.profile:
        print(uvloop.run(profile(seconds=arguments.rounds)))
    else:
        print(table(HEAD, []), flush=True)
        for measure in (measure for part in arguments.parts or PARTS for measure in PARTS[part]):
            print(*uvloop.run(measure(arguments.rounds)), sep="\n", flush=True)
    print(f"\nIt took {time.monotonic() - started:.0f} s.")


main()
