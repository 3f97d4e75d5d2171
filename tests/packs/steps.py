"""Plays a model-labelled task on a real server.

A step is `[tool, arguments]` for an honest write, which must be FAILED when it is lost and VERIFIED when it is sent.
A third item gives another verdict, as in `FAILED mismatch: words of the summary`, or `read`. A verdict that starts
with `lost, then` must also be FAILED when it is lost.
"""

from pathlib import Path
from typing import Any

import yaml

from tests.support.losing import Losing
from tests.support.stdio import Message

_LOST = "lost, then "


def tasks(name: str) -> dict[str, list[list[Any]]]:
    return yaml.safe_load(Path(__file__).with_name(name).read_text())


def play(proxy: Losing, steps: list[list[Any]], **shared: Any) -> None:
    """A step's arguments that are not a map are the value of the only one in `shared`."""
    wrong = []
    for tool, own, *verdict in steps:
        arguments = shared | own if isinstance(own, dict) else dict.fromkeys(shared, own)
        arguments = {name: value for name, value in arguments.items() if value != "OMITTED"}
        wanted = verdict[0] if verdict else f"{_LOST}VERIFIED observed"
        if wanted.startswith(_LOST) and (said := _said(proxy.lost(tool, **arguments))).split()[0] != "FAILED":
            wrong.append(f"{tool} {own} was lost, and is {said}")
        status, _, words = wanted.removeprefix(_LOST).partition(": ")
        reply = proxy.call(tool, **arguments)
        if not (said := _said(reply)).startswith(status) or words not in said:
            wrong.append(f"{tool} {own} is {said} {reply.texts[-1][:200]!r}")
    assert not wrong, "\n".join(wrong)


def _said(reply: Message) -> str:
    return f"{reply.status} {reply.reason}: {reply.verdict['summary']}" if reply.verdict else "read"
