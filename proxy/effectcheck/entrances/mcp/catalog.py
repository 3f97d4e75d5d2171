"""What is known of one MCP server, as one caller sees it: its tools, and the tasks that it is working on."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, Any

from effectcheck.core.call import Tools
from effectcheck.core.claims import FLAGS
from effectcheck.core.recent_reads import RecentReads
from effectcheck.core.verdict import Mode
from effectcheck.engine.packs import warn_of_unfit_packs
from effectcheck.engine.verifier import Verifier
from effectcheck.entrances.mcp.rounds import Rounds
from effectcheck.protocols.mcp.calls import may_mutate
from effectcheck.protocols.mcp.messages import section
from effectcheck.protocols.mcp.schemas import OutputSchema, widen

if TYPE_CHECKING:
    from effectcheck.entrances.mcp.tool_call import ToolCall

_MAX_PAGES = 100
_MAX_TASKS = 1000
_MAX_TOOLS = 100_000


class Catalog:
    """It may outlive a session, and be shared by those of one credential."""

    def __init__(self, verifier: Verifier) -> None:
        self.tools: Tools = {}
        self.roots: list[str] = []
        """The folders that the client gave the server."""
        self.complete = False
        """Whether the tools have been asked for to their last page, since they last changed."""
        self.listing: asyncio.Task[None] | None = None
        self.tasks: dict[Any, ToolCall] = {}
        self.rounds = Rounds()
        self.reads = RecentReads()
        self._verifier = verifier
        self._mutates: dict[str, bool] = {}
        self._output_schemas: dict[str, OutputSchema] = {}
        self._pages: dict[str, Mapping[str, Any]] | None = None
        self._first_page: Mapping[str, Any] = {}
        self._next_cursor: Any = None

    def is_start(self, cursor: Any, result: dict[str, Any]) -> bool:
        """Whether this is the first page. An empty cursor asks for it, unless the server gave that out for another."""
        if cursor != "":
            return cursor is None
        return self._next_cursor != "" or any(tool["name"] in self._first_page for tool in tools_in(result))

    def learn(self, result: dict[str, Any], *, first: bool) -> None:
        """Take one page of `tools/list`."""
        page = {tool["name"]: dict(tool) for tool in tools_in(result)}
        self._next_cursor = result.get("nextCursor")
        if first:
            self._pages, self._first_page = {}, page
        if self._pages is not None and len(self._pages) < _MAX_TOOLS:
            self._pages.update(page)
        if self._pages is not None and self._next_cursor is None:
            self.end_list()
        elif len(self.tools) < _MAX_TOOLS:
            self._take({**self.tools, **page})

    def end_list(self) -> None:
        """There are no more pages, so a tool that was on none of them is gone."""
        if self._pages is not None:
            self._take(self._pages)
            warn_of_unfit_packs(self._verifier.config, self.tools)
        self._pages, self.complete = None, True

    def _take(self, tools: Tools) -> None:
        if tools != self.tools:
            self.tools = tools
            self._mutates.clear()
            self._output_schemas.clear()

    def changed(self) -> None:
        """The tools must be listed again, even if a list that came just before this news is yet to be learnt."""
        self.complete = False
        asyncio.get_running_loop().call_soon(setattr, self, "complete", False)

    def renew(self) -> None:
        """The server's set-up has changed, so packs must find its sources again."""
        self.tools = dict(self.tools)

    def mutates(self, name: str) -> bool:
        mutates = self._mutates.get(name)
        if mutates is None:
            mutates = may_mutate(name, self.tools)
            if name in self.tools:
                self._mutates[name] = mutates
        return mutates

    def output_schema(self, name: str) -> OutputSchema:
        """Under the schema that the client was last given."""
        return self._output_schemas.get(name) or self.offer(name)

    def offer(self, name: str) -> OutputSchema:
        """Work out the output schema to relay for a tool."""
        schema = self.tools.get(name, {}).get("outputSchema")
        rules = [rule for rule, _ in self._verifier.rules_for("mcp", name, self.tools) if not rule.reads]
        modes = {self._verifier.config.settings.mode, *(rule.mode for rule in rules if rule.mode)}

        def may_drop(key: str) -> bool:
            return Mode.ENFORCE in modes and (key in FLAGS or any(r.shape and r.shape.drops(key) for r in rules))

        if (rules or self.mutates(name)) and modes != {Mode.SHADOW}:
            offered = widen(schema, may_drop)
        else:
            offered = OutputSchema(definition=schema, open=schema is None)
        if name in self.tools:
            self._output_schemas[name] = offered
        return offered

    def add_task(self, task_id: Any, tool_call: "ToolCall") -> None:
        if len(self.tasks) >= _MAX_TASKS:
            oldest = next((key for key, task in self.tasks.items() if task.is_over), next(iter(self.tasks)))
            self.tasks.pop(oldest).abandon()
        self.tasks[task_id] = tool_call


class ExpiringCatalog(Catalog):
    """For clients who may have no stream that tells them of a change."""

    def __init__(self, verifier: Verifier, least_seconds: float, usual_seconds: float) -> None:
        """A list lasts for its `ttlMs`, but for `least_seconds` at least. One with none lasts `usual_seconds`."""
        super().__init__(verifier)
        self._least_seconds = least_seconds
        self._usual_seconds = usual_seconds
        self._expires = time.monotonic() + usual_seconds

    def learn(self, result: dict[str, Any], *, first: bool) -> None:
        super().learn(result, first=first)
        ttl = result.get("ttlMs")
        seconds = min(ttl, 10**9) / 1000 if isinstance(ttl, int | float) else self._usual_seconds
        expires = time.monotonic() + max(self._least_seconds, seconds)
        self._expires = expires if first else min(self._expires, expires)

    def refresh(self) -> None:
        if self.complete and self._expires < time.monotonic():
            self.complete = False
            self._expires = time.monotonic() + self._usual_seconds  # in case the server does not answer


async def pages(ask: Callable[[dict[str, Any]], Awaitable[dict[str, Any]]]) -> AsyncIterator[dict[str, Any]]:
    """The replies to `tools/list`. An empty cursor is one, but some servers mean the end by it, and refuse it."""
    cursors: list[Any] = []
    while len(cursors) < _MAX_PAGES:
        reply = await ask({"cursor": cursors[-1]} if cursors else {})
        if "result" not in reply and cursors[-1:] == [""]:
            return
        yield reply
        if (cursor := section(reply, "result").get("nextCursor")) is None or cursor in cursors:
            return
        cursors.append(cursor)


def tools_in(result: dict[str, Any]) -> list[dict[str, Any]]:
    tools = result.get("tools")
    listed = tools if isinstance(tools, list) else []
    return [tool for tool in listed if isinstance(tool, dict) and isinstance(tool.get("name"), str)]
