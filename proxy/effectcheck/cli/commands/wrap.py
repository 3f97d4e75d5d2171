"""Put a client's MCP servers behind the proxy, or with --hooks check a coding agent's own tools.

Shows the change, asks, and keeps a backup. --config, --mode, --run and --ledger are passed on to each proxy or hook.
Run it again to change them, and `effectcheck unwrap` to undo it.
"""

import argparse
import os
import sys
from functools import partial
from pathlib import Path

from effectcheck.cli import shell_ledger, wrapping
from effectcheck.cli.client_configs import hooks, servers
from effectcheck.cli.client_configs.entries import Proxy, ServerEntry
from effectcheck.cli.client_configs.files import ConfigFile
from effectcheck.cli.client_configs.nodes import Splice
from effectcheck.cli.client_configs.places import hook_places, is_installed
from effectcheck.cli.errors import UsageError
from effectcheck.cli.options import add_settings
from effectcheck.cli.tables import note, safe
from effectcheck.config.load import load
from effectcheck.config.reader import ConfigError
from effectcheck.core.verdict import Mode
from effectcheck.protocols.hook.clients import CLIENTS, Client


def configure(parser: argparse.ArgumentParser) -> None:
    wrapping.add_options(parser)
    parser.add_argument("--hooks", action="store_true", help="Install the hooks, and leave the servers as they are.")
    parser.add_argument(
        "--login",
        choices=("none", "bridge"),
        help="For a remote server with no credential: it needs none, or mcp-remote is to log in to it.",
    )
    add_settings(parser, "mode", "run", "ledger")
    parser.add_argument(
        "--command", dest="program", metavar="PATH", help="How the client starts effectcheck. Default: its full path."
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.program is not None and os.path.basename(arguments.program) != "effectcheck":
        raise UsageError("--command must name a program called effectcheck, since `unwrap` knows it by that")
    command = arguments.program or _own_path()
    proxy = Proxy(command, _options(arguments), replaces_command=bool(arguments.program), login=arguments.login or "")
    ledger = "" if arguments.ledger else shell_ledger.from_variables()
    # A URL may hold a password, and a bare command is for a file that a team shares.
    if "://" in ledger or (ledger and not os.path.isabs(command)):
        note("Warning: this shell's variables choose its ledger, and a client will not pass them on. See --ledger.")
        ledger = ""
    if arguments.hooks:
        return _install_hooks(arguments, partial(shell_ledger.given_to, proxy, ledger))

    def edit(entry: ServerEntry) -> tuple[list[str], list[Splice]]:
        return servers.wrap(shell_ledger.given_to(proxy, ledger, entry.options, entry.env), entry)

    def plan(file: ConfigFile) -> wrapping.Plan:
        made = servers.changes(file.parsed(file.text), edit, arguments.only)
        return wrapping.Plan(file, made, wrapping.edited(file.text, made))

    return wrapping.run(arguments, wrapping.paths_of(arguments), plan, wraps=True)


def _install_hooks(arguments: argparse.Namespace, proxy_for: hooks.ProxyFor) -> int:
    if arguments.only or arguments.login:
        raise UsageError("--only and --login are for servers, which --hooks leaves as they are")
    targets = [*arguments.targets, *arguments.server] or [name for name in CLIENTS if is_installed(name)]
    if not targets:
        raise UsageError(f"no client with hooks was found; name one of {', '.join(sorted(CLIENTS))}")
    clients = dict(map(_file_and_client, targets))

    def plan(file: ConfigFile) -> wrapping.Plan:
        client = clients[file.path]
        made = hooks.install(file.text or "", client, proxy_for)
        return wrapping.Plan(file, made, wrapping.edited(file.text, made), client.setup.users_step)

    return wrapping.run(arguments, list(clients), plan, wraps=True, may_be_new=True)


def _file_and_client(target: str) -> tuple[Path, Client]:
    for name, client in CLIENTS.items():
        own, path = hook_places(name)[0], Path(target).absolute()
        if target == name or path == own:
            return own, client
        if any(map(path.match, client.setup.project_files)):
            return path, client
    raise UsageError(safe(f"--hooks: {target} is neither one of {', '.join(sorted(CLIENTS))} nor their file of hooks"))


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
