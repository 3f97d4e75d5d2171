"""Show which clients were found, what is wrapped and hooked, and what to do about each gap.

It changes nothing and starts no server. The exit code is 1 if something that is set up cannot work.
"""

import argparse
import shlex
from pathlib import Path

from effectcheck.cli import tables
from effectcheck.cli.checkup import Checkup, Ledgers
from effectcheck.cli.client_configs.places import existing, hook_places, is_installed, places
from effectcheck.cli.tables import safe


def configure(parser: argparse.ArgumentParser) -> None:
    pass


def run(arguments: argparse.Namespace) -> int:
    ledgers, absent, is_broken = Ledgers(), [], False
    seen: set[Path] = set()
    for name, paths in places().items():
        files = existing([*paths, *hook_places(name)])
        if not is_installed(name) and seen.issuperset(files):  # a file that clients share is no sign of each
            absent.append(name)
            continue
        seen.update(files)
        checkup = Checkup(name, existing(paths), ledgers)
        is_broken |= checkup.is_broken
        print(name)
        rows = tables.table([("WHAT", "STATE", "LEDGER", "LAST CALL"), *checkup.rows]) if checkup.rows else []
        for line in [*(safe(f"Read {shlex.quote(str(path))}") for path in files), *rows]:
            print(f"  {line}")
        for gap in dict.fromkeys(checkup.gaps):
            print(safe(f"  - {gap}"))
        print()
    if absent:
        print(f"Not found: {', '.join(absent)}.")
    print(safe(f"`log` and `gate` in this shell read {ledgers.location(ledgers.of_shell)}."))
    return int(is_broken)
