"""Take the proxy and the hooks out of a client's config again.

Shows the change, asks, and keeps a backup. Edits that were made since `wrap` stay.
"""

import argparse
from contextlib import suppress
from functools import partial
from pathlib import Path

from effectcheck.cli import wrapping
from effectcheck.cli.client_configs import hooks, servers
from effectcheck.cli.client_configs.entries import PROGRAM, Change
from effectcheck.cli.client_configs.files import ConfigFile
from effectcheck.cli.client_configs.places import hook_places
from effectcheck.core.documents import Malformed


def configure(parser: argparse.ArgumentParser) -> None:
    wrapping.add_options(parser)


def run(arguments: argparse.Namespace) -> int:
    paths = wrapping.paths_of(arguments, lambda name: [] if arguments.only else _files_with_hooks(name))
    return wrapping.run(arguments, paths, partial(_plan, arguments.only), wraps=False)


def _files_with_hooks(client: str) -> list[Path]:
    found = []
    for path in hook_places(client):
        with suppress(OSError, Malformed):
            found += [path] if PROGRAM in (ConfigFile(path).text or "") else []
    return found


def _plan(only: list[str], file: ConfigFile) -> wrapping.Plan:
    made = _changes(only, file, file.text)
    if only or (original := file.before_wrap()) == file.text:
        return wrapping.Plan(file, made, wrapping.edited(file.text, made))
    # The original may have wrapped servers too, written by hand or before the user's last edit.
    return wrapping.Plan(file, made, wrapping.edited(original, _changes(only, file, original)))


def _changes(only: list[str], file: ConfigFile, text: str | None) -> list[Change]:
    if file.path.suffix == ".js":
        return hooks.remove_plugin(text or "")
    document = file.parsed(text)
    return [*servers.changes(document, servers.unwrap, only), *(() if only else hooks.remove(document))]
