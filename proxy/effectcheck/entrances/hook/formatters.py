"""Whether another hook runs after a file tool. Most often that is a formatter, which may be ahead of our look."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomli

from effectcheck.protocols.hook.clients import Client
from effectcheck.protocols.hook.events import Event
from effectcheck.protocols.hook.setup import is_plugin, users_folder

_TEXT_OR_COMMENT = re.compile(r'("(?:[^"\\]++|\\.)*+")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_UNREADABLE = (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError)


def may_be_formatted(event: Event, roots: Sequence[str]) -> bool:
    client = event.client
    if is_plugin(client):
        return bool(event.payload.get("formats"))
    for file in _hook_files(client, roots):
        with suppress(*_UNREADABLE):
            if any(_runs_another(group, event) for group in _groups(file, client)):
                return True
    return False


def _hook_files(client: Client, roots: Sequence[str]) -> Iterator[Path]:
    setup = client.setup
    places = [(users_folder(client, os.environ), (setup.file, *setup.more_files))]
    places += [(Path(root), setup.project_files + setup.more_project_files) for root in roots]
    for folder, patterns in places:
        for pattern in patterns:
            with suppress(OSError):
                yield from folder.glob(pattern) if "*" in pattern else [folder / pattern]


def _groups(file: Path, client: Client) -> list[Any]:
    text, events = file.read_text("utf-8-sig"), [client.events["after"], *filter(None, [client.edit_event])]
    if not any(name in text for name in events):  # most files have none, and are not parsed for each edit
        return []
    document = tomli.loads(text) if file.suffix == ".toml" else json.loads(_TEXT_OR_COMMENT.sub(r"\1", text))
    return [group for name in events for group in document["hooks"].get(name, ())]


def _runs_another(group: Any, event: Event) -> bool:
    commands = (hook.get("command", "") for hook in group.get("hooks", [group]))
    if all("effectcheck" in command and " hook " in command for command in commands):
        return False
    matcher, client = group.get("matcher") or "", event.client
    try:
        return not client.setup.matches or any(re.search(matcher, name) for name in (event.tool, *client.tool_aliases))
    except re.error:  # such as `*`, which stands for every tool
        return True
