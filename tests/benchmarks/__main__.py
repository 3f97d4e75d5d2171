"""Measure the proxy beside its peers, and print the tables of docs/performance.md."""

import argparse
import compileall
import os
import platform
from pathlib import Path

import uvloop

import effectcheck
import effectcheck_launcher
import effectcheck_observers
from tests.benchmarks import growth, reports, watching_databases, watching_folders
from tests.benchmarks.compare import compare, lanes_table, targets_table
from tests.benchmarks.hooks import hooks
from tests.benchmarks.lanes import LANES
from tests.benchmarks.profiles import profile

PARTS = ["stdio", "python", "http", "grpc", "hooks", "profile", "growth", "watching"]


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}. Default: all.")
    parser.add_argument("--rounds", type=int, default=7, help="Default: 7.")
    parser.add_argument("--seconds", type=float, default=1, help="The length of a burst of calls. Default: 1.")
    arguments = parser.parse_args()
    parts = arguments.parts or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"unknown part {unknown.pop()}")
    if arguments.rounds < 1:
        parser.error("--rounds must be 1 or more")

    for package in (effectcheck, effectcheck_launcher, effectcheck_observers):  # as an installer does
        compileall.compile_dir(Path(package.__file__).parent, quiet=1)
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    print(f"{machine}, load {os.getloadavg()[0]:.1f} at the start\n", flush=True)
    if lanes := [lane for lane in LANES if lane.wire in parts]:
        figures = uvloop.run(compare(lanes, arguments.rounds, arguments.seconds))
        print(targets_table(figures), lanes_table(figures), sep="\n", flush=True)
    if "hooks" in parts:
        print(uvloop.run(hooks(5 * arguments.rounds)), flush=True)
    if "profile" in parts:
        proxies = [lane for lane in LANES if lane.ours and lane.wire != "python"]
        print(uvloop.run(profile(proxies, 8 * arguments.seconds)), flush=True)
    watching = [*watching_folders.TABLES, *watching_databases.TABLES, *reports.TABLES]
    for part, tables in (("growth", growth.TABLES), ("watching", watching)):
        for table in tables if part in parts else ():
            print(uvloop.run(table(arguments.seconds)), flush=True)


main()
