"""Write the evidence page, as one file that needs no network.

It holds what the ledger holds, arguments and observed values included.
"""

import argparse
import asyncio
import os
import tempfile
from contextlib import aclosing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from effectcheck.cli.errors import UsageError
from effectcheck.cli.options import add_settings, config_from
from effectcheck.cli.tables import counted, note, safe
from effectcheck.config.load import Config

if TYPE_CHECKING:
    from effectcheck.ledger.reader import Reader


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", metavar="FILE", required=True, help="The HTML file to write.")
    add_settings(parser, "ledger")
    parser.add_argument("--run", metavar="ID", help="Only this run. Default: all runs.")


def run(arguments: argparse.Namespace) -> int:
    config = config_from(arguments, judges=False)
    out = Path(os.path.realpath(os.path.expanduser(arguments.out)))
    for name, path in (("ledger", config.settings.ledger), ("config", config.path)):
        with suppress(OSError):
            if path and out.samefile(os.path.expanduser(path)):
                raise UsageError(f"--out {arguments.out} is the {name}; choose another file")
    page, calls = asyncio.run(_page(config, arguments.run or None))
    try:
        _write(Path(arguments.out), out, page.encode())
    except OSError as error:
        raise UsageError(f"--out {arguments.out} cannot be written: {error.strerror}") from None
    note(f"Wrote {arguments.out}, from {counted(calls, 'call')}.")
    return 0


async def lessons_as_data(ledger: "Reader", run: str | None, tool: str | None) -> list[dict[str, Any]]:
    """The lessons of `learn` as plain data, since the page may not import that package."""
    from effectcheck.authoring.learn import lessons

    return [
        {"tools": one.tools, "found": one.found, "rule": one.rule, "why_not": one.why_not}
        for one in await lessons(ledger, run, tool)
    ]


async def _page(config: Config, run: str | None) -> tuple[str, int]:
    from effectcheck.ledger import open_ledger
    from effectcheck.page.page import render
    from effectcheck.page.snapshot import snapshot

    async with aclosing(open_ledger(config.settings, create=False)) as ledger:
        data = await snapshot(ledger, run, lessons_as_data)
        if run and not data["overview"]["runs"]:
            raise UsageError(f"there is no run {safe(run)} in {ledger.location}; `effectcheck runs` lists them")
        if not data["overview"]["runs"]:
            note(f"Nothing is recorded in {ledger.location} yet.")
    return render(data), sum(data["overview"]["totals"].values())


def _write(given: Path, out: Path, page: bytes) -> None:
    """Whole or not at all, and like the ledger only for its owner to read."""
    if given.exists() and not given.is_file():
        given.write_bytes(page)  # such as /dev/stdout
        return
    descriptor, draft = tempfile.mkstemp(dir=out.parent, prefix=".effectcheck-")
    try:
        with open(descriptor, "wb") as file:
            file.write(page)
        os.replace(draft, out)
    finally:
        Path(draft).unlink(missing_ok=True)
