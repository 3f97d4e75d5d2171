"""What `wrap` and `unwrap` share: find the files, show the change, ask, and save."""

import argparse
import os
import shlex
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from effectcheck.cli.client_configs.entries import Change
from effectcheck.cli.client_configs.files import ConfigFile
from effectcheck.cli.client_configs.nodes import applied
from effectcheck.cli.client_configs.places import existing, places
from effectcheck.cli.errors import UsageError
from effectcheck.cli.tables import note, safe
from effectcheck.core.documents import Malformed
from effectcheck.core.redact import REDACTED, Redactor, is_secret_name


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "targets",
        nargs="*",
        metavar="CLIENT|FILE",
        help=f"{', '.join(places())}, or a config file. Default: every client that is found.",
    )
    parser.add_argument("--only", action="append", default=[], metavar="SERVER", help="Change only this server.")
    answer = parser.add_mutually_exclusive_group()
    answer.add_argument("-y", "--yes", action="store_true", help="Do not ask.")
    answer.add_argument("--dry-run", action="store_true", help="Only show the change.")


@dataclass(frozen=True)
class Plan:
    file: ConfigFile
    changes: Sequence[Change]
    text: str | None
    """What the file is to hold. None is no file."""
    users_step: str = ""
    """What only the user can do, once it is saved."""


def edited(text: str | None, made: Sequence[Change]) -> str | None:
    """A file of which the changes leave nothing is removed."""
    splices = [splice for change in made for splice in change.splices]
    return (applied(text or "", splices) or None) if splices else text


def run(
    arguments: argparse.Namespace,
    paths: Sequence[Path],
    plan_for: Callable[[ConfigFile], Plan],
    *,
    wraps: bool,
    may_be_new: bool = False,
) -> int:
    """A file that cannot be read or written does not hold up the others, but makes the exit code 2."""
    code, plans = 0, []
    for path in paths:
        try:
            plans.append(plan_for(ConfigFile(path, may_be_new=may_be_new)))
        except (Malformed, OSError) as error:
            code = _complain(path, error)
    if unknown := set(arguments.only) - {change.name for plan in plans for change in plan.changes}:
        raise UsageError(safe(f"no server is named {', '.join(sorted(unknown))}"))
    for plan in plans:
        _show(plan.file.path, plan.changes)
        try:
            if plan.text == plan.file.text or (not arguments.dry_run and _saves(plan, arguments.yes, wraps)):
                print(f"  Your step: {plan.users_step}\n" if plan.users_step else "", end="")
        except OSError as error:
            code = _complain(plan.file.path, error)
    return code


def paths_of(arguments: argparse.Namespace, more: Callable[[str], list[Path]] = lambda _: []) -> list[Path]:
    """The files that are named, and the clients' files of servers. `more` gives a client's other files."""
    known, paths = {name: [*files, *more(name)] for name, files in places().items()}, []
    for target in [*arguments.targets, *arguments.server]:
        if target not in known and not os.path.lexists(target):
            raise UsageError(safe(f"{target} is neither a file nor one of {', '.join(known)}"))
        paths += _existing(known[target], target) if target in known else [Path(target)]
    paths = paths or _existing([path for files in known.values() for path in files], "a client")
    return list({os.path.realpath(path): path for path in paths}.values())


def cause_of(path: Path, error: Malformed | OSError) -> str:
    if isinstance(error, Malformed):
        return f"{path}:{error.line}: {error.cause}"
    return f"{path}: {error.strerror}: {error.filename}" if error.filename else f"{path}: {error.strerror or error}"


def _saves(plan: Plan, is_agreed: bool, wraps: bool) -> bool:
    """Raises `OSError`."""
    if plan.text and plan.file.path.suffix != ".js":
        try:
            plan.file.parsed(plan.text)
        except Malformed:  # a client that cannot read its config may not start at all
            raise OSError("its layout is one that cannot be edited safely; edit it by hand") from None
    if not is_agreed and not (sys.stdin and sys.stdin.isatty()):
        raise OSError("there is no terminal to ask on; add --yes")
    if not is_agreed and not _agrees():
        return False
    backup = plan.file.save(plan.text, wraps=wraps)
    done = "Removed" if plan.text is None else "Saved"
    print(safe(f"  {done}. Restart the client.{f' The backup is {backup}' if backup else ''}"))
    return True


def _existing(paths: list[Path], client: str) -> list[Path]:
    if found := existing(paths):
        return found
    looked = "".join(f"\n  {safe(str(path))}" for path in dict.fromkeys(paths))
    raise UsageError(f"no config of {client} was found; give its path. These do not exist:{looked}")


def _show(path: Path, made: Sequence[Change]) -> None:
    """Commands, and not a diff of the file, whose neighbouring lines hold tokens."""
    lines = [str(path)] if made else [str(path), "  It has no MCP servers."]
    for change in made:
        if change.left_alone:
            lines.append(f"  {change.label} is left alone: {change.left_alone}")
        else:
            sides = (("-", change.before), ("+", change.after))
            lines += [f"  {change.label}", *(f"    {sign} {_command(argv)}" for sign, argv in sides if argv)]
    print("\n".join(map(safe, lines)))


def _command(argv: Sequence[str]) -> str:
    words = []
    for before, word in zip(["", *argv], argv, strict=False):
        secret = before.startswith("-") and "=" not in before and is_secret_name(before)
        names_variable = word.startswith(("--header-env=", "--bearer-env="))
        words.append(REDACTED if secret else word if names_variable else Redactor().text(word))
    return shlex.join(words)


def _agrees() -> bool:
    try:
        return input("  Save this change? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False


def _complain(path: Path, error: Malformed | OSError) -> int:
    note(f"{cause_of(path, error)}. The file was left alone.")
    return 2
