"""Serve the evidence page, live and read-only.

It has no login, so it listens on loopback unless it is told otherwise.
"""

import argparse
import asyncio
import signal
from contextlib import aclosing

from effectcheck.cli.commands.report import lessons_as_data
from effectcheck.cli.errors import UsageError
from effectcheck.cli.options import add_settings, config_from
from effectcheck.cli.tables import note
from effectcheck.config.settings import Address, Settings

_ADDRESS = "127.0.0.1:7433"


def configure(parser: argparse.ArgumentParser) -> None:
    add_settings(parser, "ledger")
    parser.add_argument("--run", metavar="ID", help="Only this run. Default: all runs.")
    # Stored under other names, so that they are not taken for the proxy's settings `listen` and `allow_host`.
    parser.add_argument(
        "--listen", dest="address", metavar="HOST:PORT", default=_ADDRESS, help=f"Where to serve. Default: {_ADDRESS}."
    )
    parser.add_argument(
        "--allow-host",
        dest="hosts",
        metavar="HOST",
        action="append",
        default=[],
        help="A name by which browsers reach the page, beyond loopback.",
    )


def run(arguments: argparse.Namespace) -> int:
    try:
        address = Address.parse(arguments.address)
    except ValueError as error:
        raise UsageError(f"--listen: {error}") from None
    asyncio.run(_serve(config_from(arguments, judges=False).settings, address, arguments))
    return 0


async def _serve(settings: Settings, address: Address, arguments: argparse.Namespace) -> None:
    from effectcheck.ledger import open_ledger
    from effectcheck.page.server import is_loopback, serve

    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with aclosing(open_ledger(settings, create=False)) as ledger:
        await ledger.runs(limit=1)  # a ledger that cannot be read is an error now, rather than in the browser
        async with serve(ledger, arguments.run or None, address, arguments.hosts, lessons_as_data) as bound:
            print(f"http://{bound}/", flush=True)
            note(f"Showing {ledger.location}. Ctrl-C stops.")
            if not is_loopback(address.host):
                note("The page has no login: whoever can reach this address can read the ledger.")
            await stop.wait()
