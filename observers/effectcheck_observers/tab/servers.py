"""How to ask each browser server about its tab, and how to read what it answers.

No snapshot is taken. It would renew the references by which the agent names elements.
"""

import asyncio
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

from effectcheck.core.call import Caller, Reply
from effectcheck.core.pack import declared_arguments

Page = dict[str, Any]

_SEEN = re.compile(r"Error: effectcheck saw (?=[{n])")


@cache
def script() -> str:
    lines = Path(__file__).with_name("look.js").read_text().splitlines()
    return "\n".join(line.strip() for line in lines if not line.lstrip().startswith("//"))


class NoAnswer(Exception):
    """The agent may read the message."""


class DialogOpen(Exception):
    """No script runs until the agent has answered it."""

    def __init__(self, kind: str, message: str) -> None:
        self.dialog = {"kind": kind, "message": message}


class BrowserServer(ABC):
    evaluates: ClassVar[str]
    lists_requests: ClassVar[str]
    _dialog: ClassVar[re.Pattern[str]]
    _request: ClassVar[re.Pattern[str]]
    _news: ClassVar[re.Pattern[str]]
    """What the server says only once, in whichever reply comes next."""

    def __init__(self, caller: Caller, page: int | None) -> None:
        assert caller.server
        self._server, self._pass_on, self._page = caller.server, caller.pass_on, page

    @abstractmethod
    async def _evaluate(self, targets: Sequence[str]) -> Page | None:
        """None if a target is not there."""

    async def page(self, targets: Sequence[str]) -> Page:
        """The page around the first target. In `aimed`, a target that is not there is an empty text."""
        views = await self._views(targets)
        page = next(filter(None, views), None) or await self._evaluate(())
        if page is None:
            raise NoAnswer(f"{self.evaluates} could not read the page")
        found = list(filter(None, views))
        return page | {
            "aimed": [id for view in views for id in (view["aimed"] if view else [""])],
            "elements": page["elements"] | {id: each for view in found for id, each in view["elements"].items()},
        }

    async def requests(self) -> list[dict[str, Any]]:
        """Each has a `status`, which is None while it is under way, and 0 if it got no answer."""
        failed, text = await self._ask(self.lists_requests, {"static": True})
        if failed:
            raise NoAnswer(f"{self.lists_requests} reported an error")
        return [
            {"number": int(number), "method": method, "url": url, "status": _status(outcome)}
            for number, method, url, outcome in self._request.findall(text)
        ]

    async def _views(self, targets: Sequence[str]) -> list[Page | None]:
        return await asyncio.gather(*(self._evaluate([target]) for target in targets))

    async def _run(self, arguments: Mapping[str, Any]) -> Page | None:
        _, text = await self._ask(self.evaluates, {"function": script(), **arguments})
        if not (start := _SEEN.search(text)):
            return None
        page: Page | None = json.JSONDecoder().raw_decode(text, start.end())[0]
        if page is None:
            raise NoAnswer("the page is too large to read")
        return page

    async def _ask(self, tool: str, arguments: Mapping[str, Any]) -> tuple[bool, str]:
        """The arguments differ between releases, so those that this one lacks are left out."""
        if tool not in self._server.tools:
            raise NoAnswer(f"the server does not offer {tool}")
        known = declared_arguments(self._server.tools[tool]) or ()
        given = {name: value for name, value in {**arguments, "pageId": self._page}.items() if value is not None}
        receipt = await self._server.read(tool, {name: given[name] for name in given if name in known})
        if receipt.reply is Reply.NONE or not isinstance(receipt.text, str):
            raise NoAnswer(f"{tool} gave no reply")
        for news in self._news.findall(receipt.text):
            self._pass_on(news.strip())
        if dialog := self._dialog.search(receipt.text):
            raise DialogOpen(dialog["kind"] or "file chooser", dialog["message"] or "")
        return receipt.reply is not Reply.OK, receipt.text


def _status(outcome: str) -> int | None:
    return None if outcome in ("", "pending") else int(outcome) if outcome.isdecimal() else 0


class Playwright(BrowserServer):
    evaluates = "browser_evaluate"
    lists_requests = "browser_network_requests"
    _dialog = re.compile(
        r'^### Modal state\n- \[(?:"(?P<kind>\w+)" dialog with message "(?P<message>.*?)"|File chooser)\]: can be',
        re.MULTILINE | re.DOTALL,
    )
    _request = re.compile(r"^(\d+)\. \[(\w+)\] (\S+)(?: => \[(\w+)\])?", re.MULTILINE)
    _news = re.compile(r"^### (?:Events|Page|Open tabs)\n(?:- .*\n?)+", re.MULTILINE)

    async def _evaluate(self, targets: Sequence[str]) -> Page | None:
        return await self._run({"target": targets[0]} if targets else {})


class ChromeDevTools(BrowserServer):
    evaluates = "evaluate_script"
    lists_requests = "list_network_requests"
    _dialog = re.compile(
        r"^(?:Error: A dialog is open \(|# Open dialog\n)(?P<kind>\w+): (?P<message>.*?)(?:\)\.\Z|\.\nCall handle_)",
        re.MULTILINE | re.DOTALL,
    )
    _request = re.compile(r"^reqid=(\d+) (\w+) (\S+).*? \[([^\]]+)\](?: \[selected .*)?$", re.MULTILINE)
    _news = re.compile(r"^Note: .*", re.MULTILINE)

    async def _evaluate(self, targets: Sequence[str]) -> Page | None:
        # Left to itself, this tool accepts any dialog that opens while it runs.
        return await self._run({"args": list(targets), "dialogAction": "", "waitForStableDom": False})

    async def _views(self, targets: Sequence[str]) -> list[Page | None]:
        together = await self._evaluate(targets) if len(targets) > 1 else None
        return [together] if together else await super()._views(targets)


SERVERS = (Playwright, ChromeDevTools)
