"""Watch real false successes being caught. It needs no set-up, and no network."""

import argparse
import shlex
import tempfile
from pathlib import Path

from effectcheck.cli.errors import UsageError
from effectcheck.cli.tables import safe


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--ledger", metavar="FILE", help="Keep the demo's ledger in this new file, for `log` or `ui`.")


def run(arguments: argparse.Namespace) -> int:
    from effectcheck.authoring.demo.story import Story

    with tempfile.TemporaryDirectory(prefix="effectcheck-demo-") as scratch:
        folder = Path(scratch).resolve() / "work"
        folder.mkdir()
        story = Story(folder, _new_file(arguments.ledger) if arguments.ledger else folder.with_name("ledger.db"))
        story.with_no_rule()
        story.with_a_pack()
        story.the_wrong_sum()
    if arguments.ledger:
        print("", safe(f"To see the evidence: effectcheck ui --ledger {shlex.quote(arguments.ledger)}"), sep="\n")
    else:
        print("\nTo see the evidence: effectcheck demo --ledger demo.db && effectcheck ui --ledger demo.db")
    return 0


def _new_file(name: str) -> Path:
    path = Path(name).absolute()
    if path.exists():
        raise UsageError(f"{name} exists; give the demo a new file")
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
    except OSError as error:
        raise UsageError(f"--ledger {name} cannot be written: {error.strerror}") from None
    return path
