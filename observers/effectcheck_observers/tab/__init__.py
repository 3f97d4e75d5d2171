"""Looks at the agent's own browser tab, through the MCP server that drives it. That is the word of that server."""

import asyncio
import os
import re
import time
import zlib
from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct

from effectcheck import Found, Look, Observation, Observer, Unavailable
from effectcheck.core.observer import Blocks, Subject
from effectcheck_observers.tab.servers import SERVERS, BrowserServer, DialogOpen, NoAnswer, Page, script
from effectcheck_observers.tab.signs import signs_in

MAX_FIELDS = 100

_REQUEST_SECONDS = 3
_REACTION_SECONDS = 0.15
_POLL_SECONDS = 0.05
_KEPT_REQUESTS = 100


class TabSource(Struct):
    pass


class TabQuery(Struct):
    page: int | None = None
    """The page's id, where the server has one."""


class BlockQuery(TabQuery):
    targets: str | list[str] = []
    values: Any = None
    """A text that is counted on the page, or a list that starts with one."""


def is_tab_look(function: str) -> bool:
    """Whether this is the script that a look runs. A rule uses this to let it pass as a read."""
    return function == script()


def _block_functions() -> Mapping[str, Callable[..., Any]]:
    from effectcheck_observers.tab import actions, fields

    return actions.FUNCTIONS | fields.FUNCTIONS


class TabObserver(Observer):
    Source = TabSource
    Query = TabQuery
    fields = frozenset({"url", "text"})
    functions = {"is_tab_look": is_tab_look}
    blocks = Blocks(Path(__file__).with_name("blocks.yaml"), _block_functions, frozenset({"page"}), BlockQuery)
    second_hand = True

    def __init__(self, source: TabSource, folder: Path) -> None:
        super().__init__(source, folder)
        self._browser = os.urandom(8).hex()
        """Another proxy on the same ledger has another browser, so its calls need not wait for ours."""
        self._endless: deque[str] = deque(maxlen=_KEPT_REQUESTS)
        """Addresses that once took too long, as a long poll does. They are not waited for again."""

    @property
    def needs_caller(self) -> bool:
        return True

    def subject(self, query: TabQuery) -> Subject:
        return ("tab", self._browser) + (() if query.page is None else (str(query.page),))

    async def observe(self, query: TabQuery, look: Look) -> Observation:
        tools = look.caller.server.tools if look.caller and look.caller.server else {}
        kind = next((kind for kind in SERVERS if kind.evaluates in tools), None)
        if kind is None or look.caller is None:
            return Unavailable("there is no browser server that runs scripts")
        targets, values = (query.targets, query.values) if isinstance(query, BlockQuery) else ([], None)
        targets = [targets] if isinstance(targets, str) else targets
        if len(targets) > MAX_FIELDS:
            return Unavailable(f"the call names over {MAX_FIELDS} fields")
        try:
            page = await self._at_rest(kind(look.caller, query.page), targets)
        except NoAnswer as error:
            return Unavailable(str(error))
        except DialogOpen as blocked:
            hidden = Unavailable("a dialog is open")
            return Found({"url": hidden, "text": hidden, "page": {"dialog": blocked.dialog}})
        text = page.pop("text")
        fields = {"url": page["url"], "text": text, "page": page | _digest(text, values) | {"dialog": None}}
        return Found({name: fields[name] for name in look.fields})

    async def _at_rest(self, server: BrowserServer, targets: list[str]) -> Page:
        """The page once its requests are answered, and it has had a moment to react to the last input."""
        page = await self._after_requests(server, targets)
        if 0 <= (quiet := page.pop("quiet_ms") / 1000) < _REACTION_SECONDS:
            await asyncio.sleep(_REACTION_SECONDS - quiet)
            page = await self._after_requests(server, targets)
            del page["quiet_ms"]
        return page

    async def _after_requests(self, server: BrowserServer, targets: list[str]) -> Page:
        until, pause = time.monotonic() + _REQUEST_SECONDS, 0.0
        while True:
            requests = (await server.requests())[-_KEPT_REQUESTS:]
            for request in requests:
                request["url"] = request["url"].partition("?")[0][:200]
            open_ones = {each["url"] for each in requests if each["status"] is None}.difference(self._endless)
            if not open_ones or time.monotonic() > until:
                self._endless.extend(open_ones)
                await asyncio.sleep(pause)
                return await server.page(targets) | {"requests": requests}
            pause = _REACTION_SECONDS
            await asyncio.sleep(_POLL_SECONDS)


def _digest(text: str, values: Any) -> Page:
    """What the checks need of a page's text, so that the ledger need not keep all of it."""
    sought = values[0] if isinstance(values, list) and values else values
    sought = " ".join(sought.split()) if isinstance(sought, str) else ""
    return {
        "text": zlib.crc32(text.encode(errors="replace")),
        "words": zlib.crc32(re.sub(r"[\d\s]+", "", text).encode(errors="replace")),  # a clock does not change these
        **signs_in(text),
        "mentions": text.count(sought) if sought else 0,
    }
