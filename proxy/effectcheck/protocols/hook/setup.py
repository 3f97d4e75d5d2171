"""What a client needs in its files so that it calls the hooks."""

import json
import shlex
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from effectcheck.protocols.hook.clients import Client, Moment

_SECONDS: Mapping[Moment, int] = {"before": 60, "after": 60, "stop": 600}  # a gate may run a test suite


def hooks_file(client: Client, environ: Mapping[str, str]) -> Path:
    """The user's own file, which may not exist yet."""
    return users_folder(client, environ) / client.setup.file


def users_folder(client: Client, environ: Mapping[str, str]) -> Path:
    values = {"HOME": str(Path.home())} | {name: value for name, value in environ.items() if value}
    folder = next(each for each in map(Template, client.setup.folders) if values.keys() >= set(each.get_identifiers()))
    return Path(folder.substitute(values))


def is_plugin(client: Client) -> bool:
    return client.setup.file.endswith(".js")


def entries(client: Client, program: Sequence[str], options: Sequence[str] = ()) -> dict[str, dict[str, Any]]:
    """For each event, the item to add to its list under `hooks`. `program` starts effectcheck."""
    setup = client.setup
    moments = {event: moment for moment, event in client.events.items()}
    if client.failure_event:
        moments[client.failure_event] = "after"
    found = {}
    for event, moment in moments.items():
        command = shlex.join(_argv(client, program, moment, options))
        hook = {"type": "command", "command": command, "timeout": _SECONDS[moment] * setup.ticks_a_second}
        beside = setup.stop_keys if moment == "stop" else {"matcher": _matcher(client)} if setup.matches else {}
        found[event] = {**beside, "hooks": [hook]} if setup.grouped else {**hook, **beside}
    return found


def plugin(client: Client, program: Sequence[str], options: Sequence[str] = ()) -> str:
    """The whole text of the file, for a client that `is_plugin`."""
    commands = {moment: _argv(client, program, moment, options) for moment in client.events}
    settings = json.dumps({"commands": commands, "matcher": _matcher(client), "seconds": _SECONDS})
    return files(__package__).joinpath(f"{client.name}.js").read_text("utf-8").replace("__SETTINGS__", settings)


def plugin_commands(text: str) -> dict[str, list[str]]:
    """The command lines of before, after and stop in a text that `plugin` made. Empty for any other text."""
    try:
        return dict(json.JSONDecoder().raw_decode(text.partition("const SETTINGS = ")[2])[0]["commands"])
    except (ValueError, LookupError, TypeError):
        return {}


def _argv(client: Client, program: Sequence[str], moment: Moment, options: Sequence[str]) -> list[str]:
    return [*program, "hook", moment, *(() if client.setup.shared else ("--client", client.name)), *options]


def _matcher(client: Client) -> str:
    return f"^({'|'.join(client.tools)}|{client.mcp_prefix}.*)$"
