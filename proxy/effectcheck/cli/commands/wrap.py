"""Put an MCP client's stdio servers behind the proxy.

Shows the change, asks, and keeps a backup. --config, --mode, --run and --ledger are passed on to each proxy.
Run it again to change them, and `effectcheck unwrap` to undo it.
"""

import argparse
import os
import sys
from functools import partial
from pathlib import Path

from effectcheck.cli import shell_ledger, wrapping
from effectcheck.cli.client_configs import servers
from effectcheck.cli.errors import UsageError
from effectcheck.cli.options import add_settings
from effectcheck.cli.tables import note
from effectcheck.config.load import load
from effectcheck.config.reader import ConfigError
from effectcheck.core.verdict import Mode


def configure(parser: argparse.ArgumentParser) -> None:
    wrapping.add_options(parser)
    add_settings(parser, "mode", "run", "ledger")
    parser.add_argument(
        "--command", dest="program", metavar="PATH", help="How the client starts effectcheck. Default: its full path."
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.program is not None and os.path.basename(arguments.program) != "effectcheck":
        raise UsageError("--command must name a program called effectcheck, since `unwrap` knows it by that")
    command = arguments.program or _own_path()
    proxy = servers.Proxy(command, _options(arguments), replaces_command=bool(arguments.program))
    ledger = "" if arguments.ledger else shell_ledger.from_variables()
    # A URL may hold a password, and a bare command is for a file that a team shares.
    if "://" in ledger or (ledger and not os.path.isabs(command)):
        note("Warning: this shell's variables choose its ledger, and a client will not pass them on. See --ledger.")
        ledger = ""
    return wrapping.run(
        arguments, partial(shell_ledger.wrap, ledger, proxy) if ledger else partial(servers.wrap, proxy)
    )


def _options(arguments: argparse.Namespace) -> dict[str, str]:
    """With full paths, since a client starts its servers in a folder of its own choice."""
    config, ledger = arguments.config, arguments.ledger
    if arguments.mode and arguments.mode not in list(Mode):
        raise UsageError(f"--mode: there is no mode {arguments.mode}; choose from {', '.join(Mode)}")
    if config and not os.path.isfile(config := _full(config)):
        raise UsageError(f"--config: there is no file {config}")
    if config:
        _warn_unless_it_loads(Path(config))
    if ledger and "://" not in ledger:
        ledger = _full(ledger)
    options = {"--config": config, "--mode": arguments.mode, "--run": arguments.run, "--ledger": ledger}
    return {flag: value for flag, value in options.items() if value}


def _warn_unless_it_loads(config: Path) -> None:
    """Only a warning, since the client may set variables that this shell does not have."""
    try:
        load(config)
    except ConfigError as error:
        for line in str(error).split("\n"):
            note(line)
        note("Warning: the config does not load here, and no wrapped server starts until it loads in the client.")


def _full(path: str) -> str:
    return str(Path(os.path.expanduser(path)).absolute())


def _own_path() -> str:
    """A desktop app does not have the shell's PATH. Links are kept, since an installer's link outlives upgrades."""
    # uvx and `pipx run` keep their environments in a tagged cache. A lasting one may be tagged too, but only itself.
    if any(os.path.exists(folder / "CACHEDIR.TAG") for folder in Path(sys.prefix).parents[:3]):
        raise UsageError("this effectcheck runs from a cache, which may be emptied; install it, or give --command")
    for path in (Path(sys.argv[0]), Path(sys.executable).with_name("effectcheck")):
        if path.name == "effectcheck" and path.is_file():
            return str(path.absolute())
    raise UsageError("the effectcheck program was not found; give its path with --command")
