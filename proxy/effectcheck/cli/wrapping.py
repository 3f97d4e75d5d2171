"""What `wrap` and `unwrap` share: find the files, show the change, ask, and save."""

import argparse
import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from effectcheck.cli.client_configs.files import ConfigFile
from effectcheck.cli.client_configs.places import places
from effectcheck.cli.client_configs.servers import Change, Edit, applied, changes
from effectcheck.cli.errors import UsageError
from effectcheck.cli.tables import note, safe
from effectcheck.config.load import state_folder
from effectcheck.core.documents import Malformed
from effectcheck.core.redact import REDACTED, Redactor, is_secret_name


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "targets",
        nargs="*",
        metavar="CLIENT|FILE",
        help="claude-desktop, claude-code, cursor, vscode, or a config file. Default: every client that is found.",
    )
    parser.add_argument("--only", action="append", default=[], metavar="SERVER", help="Change only this server.")
    answer = parser.add_mutually_exclusive_group()
    answer.add_argument("-y", "--yes", action="store_true", help="Do not ask.")
    answer.add_argument("--dry-run", action="store_true", help="Only show the change.")


def run(arguments: argparse.Namespace, edit: Edit) -> int:
    """A file that cannot be read or written does not hold up the others, but makes the exit code 2."""
    code, plans = 0, []
    for path in _paths([*arguments.targets, *arguments.server]):
        try:
            file = ConfigFile(path)
            plans.append((path, file, changes(file.text, edit, arguments.only)))
        except (Malformed, OSError) as error:
            code = _complain(path, error)
    if unknown := set(arguments.only) - {change.server for *_, made in plans for change in made}:
        raise UsageError(safe(f"no server is named {', '.join(sorted(unknown))}"))
    for path, file, made in plans:
        _show(path, made)
        if (text := applied(file.text, made)) == file.text or arguments.dry_run:
            continue
        if not arguments.yes and not (sys.stdin and sys.stdin.isatty()):
            code = _complain(path, OSError("there is no terminal to ask on; add --yes"))
        elif arguments.yes or _agrees():
            try:
                backup = file.save(text, state_folder() / "backups")
                print(safe(f"  Saved. Restart the client. The backup is {backup}"))
            except OSError as error:
                code = _complain(path, error)
    return code


def _paths(targets: Sequence[str]) -> list[Path]:
    known, paths = places(), []
    for target in targets:
        if target not in known and not os.path.lexists(target):
            raise UsageError(safe(f"{target} is neither a file nor one of {', '.join(known)}"))
        paths += _existing(known[target], target) if target in known else [Path(target)]
    paths = paths or _existing([path for files in known.values() for path in files], "a client")
    return list({os.path.realpath(path): path for path in paths}.values())


def _existing(paths: list[Path], client: str) -> list[Path]:
    if found := [path for path in paths if os.path.exists(path)]:
        return found
    looked = "".join(f"\n  {safe(str(path))}" for path in dict.fromkeys(paths))
    raise UsageError(f"no config of {client} was found; give its path. These do not exist:{looked}")


def _show(path: Path, made: Sequence[Change]) -> None:
    """Commands, and not a diff of the file, whose neighbouring lines hold tokens."""
    lines = [str(path)] if made else [str(path), "  It has no MCP servers."]
    for change in made:
        name = f"{change.server} (in {change.project})" if change.project else change.server
        if change.left_alone:
            lines.append(f"  {name} is left alone: {change.left_alone}")
        else:
            lines += [f"  {name}", f"    - {_command(change.before)}", f"    + {_command(change.after)}"]
    print("\n".join(map(safe, lines)))


def _command(argv: Sequence[str]) -> str:
    words = []
    for before, word in zip(["", *argv], argv, strict=False):
        secret = before.startswith("-") and "=" not in before and is_secret_name(before)
        words.append(REDACTED if secret else Redactor().text(word))
    return shlex.join(words)


def _agrees() -> bool:
    try:
        return input("  Save this change? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False


def _complain(path: Path, error: Malformed | OSError) -> int:
    if isinstance(error, Malformed):
        note(f"{path}:{error.line}: {error.cause}. The file was left alone.")
    else:
        cause = f"{error.strerror}: {error.filename}" if error.filename else error.strerror or error
        note(f"{path}: {cause}. The file was left alone.")
    return 2
