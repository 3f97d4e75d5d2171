"""Check every obligation of a run afresh, and say whether the task is done.

Exits with 0 for VERIFIED, 1 for FAILED or CONFLICT, 2 for a bad config or flag, and 3 for UNKNOWN.
No proxy needs to be running, but give the gate the proxy's config, --run, --ledger and --watch.
"""

import argparse
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from effectcheck.cli import asking
from effectcheck.cli.junit import junit
from effectcheck.cli.tables import note, print_json, safe
from effectcheck.core.summary import describe_check
from effectcheck.core.verdict import Outcome, Status
from effectcheck.engine.gate_report import GateReport

_EXIT_CODES = {Status.VERIFIED: 0, Status.FAILED: 1, Status.CONFLICT: 1, Status.UNKNOWN: 3}


def configure(parser: argparse.ArgumentParser) -> None:
    asking.add_options(parser)
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="Print one JSON object.")
    output.add_argument(
        "--explain", action="store_true", help="Also print expected and observed values. Keep this from the agent."
    )
    parser.add_argument("--junit", type=Path, metavar="FILE", help="Also write the answer as JUnit XML.")


def run(arguments: argparse.Namespace) -> int:
    if arguments.junit and arguments.junit.exists():
        arguments.junit.write_bytes(b"")  # if the gate cannot run, an earlier pass must not stand
    report, advice = asking.ask(arguments)
    if arguments.json:
        print_json(report.as_data())
    else:
        print(*map(safe, _explained(report) if arguments.explain else report.lines()), sep="\n")
    if arguments.junit:
        arguments.junit.parent.mkdir(parents=True, exist_ok=True)
        arguments.junit.write_bytes(junit(report))
    if advice:
        note(advice)
    return _EXIT_CODES[report.status]


def _explained(report: GateReport) -> Iterator[str]:
    heading, *lines = report.lines()
    yield heading
    for line, standing in zip_longest(lines, report.obligations):
        yield line
        for witness in standing.evidence if standing else ():
            for check in witness.checks:
                if check.outcome is not Outcome.HOLDS:
                    yield f"    {describe_check(check) if check.outcome is Outcome.VIOLATED else check.cause}"
