"""Asks the gate from a process that is no proxy. The `gate` and `hook` commands share it."""

import argparse
import asyncio
import shlex
from contextlib import suppress
from typing import NamedTuple

from effectcheck.cli.options import add_settings, config_from
from effectcheck.cli.tables import local_time
from effectcheck.config.load import Config
from effectcheck.core.records import Run
from effectcheck.core.seconds import Seconds
from effectcheck.core.verdict import Status
from effectcheck.engine.gate_report import GateReport
from effectcheck.engine.ledger import LedgerError
from effectcheck.engine.verifier import Verifier
from effectcheck.entrances.assembly import assemble
from effectcheck.ledger import Store


class Answer(NamedTuple):
    report: GateReport
    advice: str
    """For the person, and never for the agent: it may say how to start the run afresh."""


def add_options(parser: argparse.ArgumentParser, *more_settings: str) -> None:
    add_settings(parser, "run", "ledger", "watch", *more_settings)
    parser.add_argument(
        "--strict",
        action="store_true",
        help="Also require that failed writes are repaired, and that the ledger has no gaps.",
    )
    parser.add_argument(
        "--wait", type=_duration, default=0, metavar="TIME", help="How long to wait for writes that are unfinished."
    )


def ask(arguments: argparse.Namespace) -> Answer:
    return asyncio.run(_ask(config_from(arguments), arguments.strict, arguments.wait))


async def _ask(config: Config, strict: bool, wait: float) -> Answer:
    async with assemble(config, lasting=False) as (verifier, ledger, _):
        return await ask_gate(verifier, ledger, config.settings.run, strict, wait)


async def ask_gate(verifier: Verifier, ledger: Store, name: str, strict: bool, wait: float) -> Answer:
    report, run = await verifier.gate(name, strict=strict, wait=wait), None
    with suppress(LedgerError):  # the report says so
        run = await ledger.find_run(report.run)
    return Answer(report, _advice(verifier.config, report, run))


def _advice(config: Config, report: GateReport, run: Run | None) -> str:
    if config.path is None:
        return "" if report.status is Status.VERIFIED else "No config was given. Give the proxy's, with -c FILE."
    taken = min((d.declared for d in run.declarations if d.baseline), default=None) if run else None
    if taken is None or (report.status is Status.VERIFIED and not report.carried_over):
        return ""
    return (
        f"`before` is how things stood at {local_time(taken)}. "
        f"Ahead of a new task, close the run: `effectcheck runs close {shlex.quote(report.run)}`."
    )


def _duration(text: str) -> float:
    try:
        return Seconds.parse(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
