"""Print a config with rules that are learned from the calls in the ledger, those in shadow mode included.

  effectcheck proxy --mode shadow -- COMMAND...     let an agent work for a while
  effectcheck learn > effectcheck.yaml              then read the comments in it

It calls no tool.
"""

import argparse
import asyncio
import sys
from contextlib import aclosing
from typing import TYPE_CHECKING

from effectcheck.cli.errors import UsageError
from effectcheck.cli.options import add_settings, config_from
from effectcheck.cli.tables import counted, note, safe
from effectcheck.config.settings import Settings

if TYPE_CHECKING:
    from effectcheck.authoring.learn import Lesson


def configure(parser: argparse.ArgumentParser) -> None:
    add_settings(parser, "ledger")
    parser.add_argument("--run", metavar="ID", help="Only this run. Default: all runs.")


def run(arguments: argparse.Namespace) -> int:
    from effectcheck.authoring.learn import config_of

    taught = asyncio.run(_lessons(config_from(arguments, judges=False).settings, arguments.run or None))
    text = config_of(taught)
    sys.stdout.buffer.write(text.encode())  # a config is UTF-8, whatever the terminal is
    ruled, marks = sum(bool(lesson.drafts) for lesson in taught), text.count("# REVIEW: ")
    note(
        f"Learned rules for {ruled:,} of {counted(len(taught), 'tool')}."
        + f" Marked for review: {marks:,}." * bool(marks)
    )
    return 0


async def _lessons(settings: Settings, run: str | None) -> "list[Lesson]":
    from effectcheck.authoring.learn import lessons
    from effectcheck.ledger import open_ledger

    async with aclosing(open_ledger(settings, create=False)) as ledger:
        if run and not await ledger.runs(run, limit=1):
            raise UsageError(f"there is no run {safe(run)} in {ledger.location}; `effectcheck runs` lists them")
        if not (taught := await lessons(ledger, run)):
            raise UsageError(
                f"{ledger.location} holds no call to learn from. Let an agent write through `effectcheck proxy`, and "
                "give `learn` that proxy's --ledger. A call is left out if a rule or a pack covered it, or if the "
                "proxy had --no-infer or --record digests"
            )
        return taught
