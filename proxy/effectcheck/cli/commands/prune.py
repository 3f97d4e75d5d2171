"""Drop the records of runs that were closed long ago.

  effectcheck prune --retention 30d

An open run is never touched, however old it is. Close one with `effectcheck runs close ID`.
"""

import argparse
import asyncio
from contextlib import aclosing

from effectcheck.cli.errors import UsageError
from effectcheck.cli.options import add_settings, config_from
from effectcheck.cli.tables import counted, note
from effectcheck.config.settings import retention_warning
from effectcheck.ledger import Store, open_ledger


def configure(parser: argparse.ArgumentParser) -> None:
    add_settings(parser, "ledger", "retention")
    parser.add_argument("--dry-run", action="store_true", help="Say what would be dropped, and drop nothing.")


def run(arguments: argparse.Namespace) -> int:
    settings = config_from(arguments, judges=False).settings
    if settings.retention is None:
        raise UsageError("say how long a closed run is kept, as in --retention 30d; 0s drops every closed run")
    if warning := retention_warning(settings):
        note(f"Warning: {warning}.")
    asyncio.run(_prune(open_ledger(settings, create=False), settings.retention, dry_run=arguments.dry_run))
    return 0


async def _prune(store: Store, seconds: float, *, dry_run: bool) -> None:
    async with aclosing(store):
        pruned = await store.prune(seconds, dry_run=dry_run)
    if pruned.runs:
        verb = "Would drop" if dry_run else "Dropped"
        print(f"{verb} {counted(pruned.runs, 'closed run')}, with {counted(pruned.calls, 'call')}.")
    else:
        print("Nothing to drop: no run has been closed for that long. `effectcheck runs close ID` closes one.")
