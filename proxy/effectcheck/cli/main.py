"""The `effectcheck` command. Only the command that is asked for is imported, so that a proxy starts quickly."""

import argparse
import gc
import importlib
import os
import re
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

from effectcheck.cli.errors import UsageError
from effectcheck.config.reader import ConfigError
from effectcheck.core.errors import CannotServe
from effectcheck.engine.ledger import LedgerError


def main(argv: Sequence[str] | None = None) -> int:
    gc.set_threshold(10_000)  # at the default of 700, the garbage collector runs all through imports and calls
    try:
        code = _run(list(sys.argv[1:] if argv is None else argv))
        if sys.stdout:
            sys.stdout.flush()
        return code
    except ConfigError as error:
        print(error, file=sys.stderr)
        return 2
    except (UsageError, LedgerError, CannotServe) as error:
        print(f"effectcheck: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as in `log | head`
        _drop_output()
        return 141
    except OSError as error:  # such as a full disk. The exit code of a crash, 1, would read as FAILED
        print(f"effectcheck: {error}", file=sys.stderr)
        _drop_output()
        return 2


def _run(argv: list[str]) -> int:
    parser, command = _parsers(argv[0] if argv else "")
    if command is None:
        parser.parse_args(argv)
        parser.print_help(sys.stderr)
        return 2
    # Split here, since argparse would take the server's own options for ours.
    end = argv.index("--") if "--" in argv else len(argv)
    arguments, unknown = command.parse_known_intermixed_args(argv[1:end], argparse.Namespace(server=argv[end + 1 :]))
    if unknown:
        command.error(f"unrecognized arguments: {' '.join(unknown)}{_hint(argv[0], command, unknown[0])}")
    code: int = arguments.command.run(arguments)
    return code


def _drop_output() -> None:
    """Discard output that cannot be written. Python would otherwise try again at exit, and print an error."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _hint(name: str, command: argparse.ArgumentParser, word: str) -> str:
    flags = re.findall(r"(?<![\w-])--[a-z-]+", command.format_help())
    if word.startswith("-"):
        return "".join(f"; did you mean {flag}?" for flag in get_close_matches(word.partition("=")[0], flags, n=1))
    if word.endswith((".yaml", ".yml")) and "--config" in flags:
        return "; give the config with -c"
    return "; put a server's command after --" if name in ("proxy", "inspect", "suggest") else ""


def _parsers(wanted: str) -> tuple[argparse.ArgumentParser, argparse.ArgumentParser | None]:
    """The parser of the whole, and that of the wanted command if there is one of that name."""
    parser = argparse.ArgumentParser(
        prog="effectcheck",
        description="A proxy between AI agents and their tools that checks each claimed success against the world.",
        epilog="Try `effectcheck demo`, or `effectcheck COMMAND --help`.",
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    names = sorted(path.stem for path in Path(__file__).with_name("commands").glob("[a-z]*.py"))
    if wanted not in names:
        from importlib.metadata import version

        parser.add_argument("--version", action="version", version=f"effectcheck {version('effectcheck')}")
    for name in [wanted] if wanted in names else names:
        module = importlib.import_module(f"effectcheck.cli.commands.{name}")
        text = module.__doc__ or ""
        command = commands.add_parser(
            name,
            help=text.partition("\n")[0],
            description=text,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,  # a short form that once worked would have to work for good
        )
        module.configure(command)
        command.set_defaults(command=module, parser=command)
    return parser, commands.choices.get(wanted)
