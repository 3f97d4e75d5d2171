"""A client of an MCP server, for the commands and the source that look at one. It calls no mutating tool."""

import asyncio
import itertools
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from ssl import SSLContext
from typing import Any

from effectcheck.core.call import Receipt, Reply, Tools
from effectcheck.core.observation import Undecidable
from effectcheck.core.pack import Launch
from effectcheck.entrances.mcp.catalog import pages, tools_in
from effectcheck.entrances.stdio.child import CannotStart, Child
from effectcheck.entrances.stdio.framing import Overlong
from effectcheck.entrances.stdio.pipes import Reader, Writer
from effectcheck.protocols.exact_json import Parsed, dump
from effectcheck.protocols.mcp.calls import may_mutate
from effectcheck.protocols.mcp.messages import PROTOCOL_VERSION, declining, section
from effectcheck.protocols.mcp.replies import receipt_of

Message = dict[str, Any]
Send = Callable[[Message], Awaitable[Message]]
"""Sends a message and returns its reply, which is empty for a notification."""

_OPENING_SECONDS = 120  # npx may first have to download the server
_CLIENT = {"name": "effectcheck", "version": "1"}
_STATELESS = {PROTOCOL_VERSION: "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}


class CannotConnect(ConnectionError):
    """The message names the cause."""


class NotMcp(CannotConnect):
    """The URL answers, but not as an MCP server does."""


class Server:
    """A `ToolServer`."""

    def __init__(self, send: Send, launch: Launch | None) -> None:
        self.tools: Tools = {}
        self.launch = launch
        self.reads: set[str] = set()
        """The tools that a rule calls reads."""
        self._send = send
        self._ids = itertools.count(1)
        self._meta: dict[str, Any] = {}

    async def read(self, tool: str, arguments: Mapping[str, Any]) -> Receipt:
        if tool not in self.reads and may_mutate(tool, self.tools):
            raise Undecidable(f"{tool} is not known to be a read, so it is not called")
        try:
            return receipt_of(await self._ask("tools/call", {"name": tool, "arguments": dict(arguments)}))
        except CannotConnect:
            return Receipt(reply=Reply.NONE)

    async def open(self) -> None:
        hello = await self._ask(
            "initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": _CLIENT}
        )
        if "result" in hello:
            await self._send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        else:
            self._meta = {"_meta": _STATELESS}
        tools: dict[str, Mapping[str, Any]] = {}
        async for reply in pages(partial(self._ask, "tools/list")):
            if "result" not in reply:
                raise CannotConnect(f"the server does not list its tools: {section(reply, 'error').get('message')}")
            tools |= {tool["name"]: tool for tool in tools_in(section(reply, "result"))}
        self.tools = tools

    def _ask(self, method: str, params: Message) -> Awaitable[Message]:
        return self._send({"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params | self._meta})


@asynccontextmanager
async def connect(
    argv: Sequence[str] = (),
    url: str = "",
    headers: Sequence[tuple[str, str]] = (),
    tls: SSLContext | None = None,
    environ: Mapping[str, str] = os.environ,
    cwd: Path | None = None,
) -> AsyncIterator[Server]:
    """Start the server's command, or reach it over Streamable HTTP. Raises `CannotConnect`."""
    async with _over_stdio(argv, environ, cwd) if argv else _over_http(url, headers, tls) as server:
        try:
            await asyncio.wait_for(server.open(), _OPENING_SECONDS)
        except TimeoutError:
            raise CannotConnect(f"the server did not list its tools within {_OPENING_SECONDS} s") from None
        yield server


@asynccontextmanager
async def _over_stdio(argv: Sequence[str], environ: Mapping[str, str], cwd: Path | None) -> AsyncIterator[Server]:
    try:
        child = Child(argv, environ=environ, cwd=cwd)
    except CannotStart as error:
        raise CannotConnect(str(error)) from None
    waiting: dict[int, asyncio.Future[Message]] = {}
    writer = Writer(child.stdin.fileno())

    def receive(lines: list[bytes | Overlong]) -> None:
        for message in (_loads(line) for line in lines if isinstance(line, bytes)):
            if "method" in message and "id" in message:
                writer.send(dump(declining(message["id"], message["method"])))
            elif isinstance(message.get("id"), int) and message["id"] in waiting:
                waiting.pop(message["id"]).set_result(message)

    reader = Reader(child.stdout.fileno(), receive)
    ended: asyncio.Future[Any] = asyncio.ensure_future(reader.ended.wait())

    async def send(message: Message) -> Message:
        writer.send(dump(message))
        if "id" not in message:
            return {}
        reply = waiting[message["id"]] = asyncio.get_running_loop().create_future()
        await asyncio.wait([reply, ended], return_when=asyncio.FIRST_COMPLETED)
        if not reply.done():
            raise CannotConnect(f"the server ended before it answered {message['method']}")
        return section(reply.result())

    try:
        yield Server(send, child.launch)
    finally:
        reader.close()
        writer.close()
        child.stdin.close()
        await child.stop()


@asynccontextmanager
async def _over_http(url: str, headers: Sequence[tuple[str, str]], tls: SSLContext | None) -> AsyncIterator[Server]:
    import aiohttp

    from effectcheck.entrances.http.bodies import Body, events_in
    from effectcheck.entrances.http.client import cause_of
    from effectcheck.protocols.http.events import EVENT_STREAM

    state = {"Content-Type": "application/json", "Accept": f"application/json, {EVENT_STREAM}"}

    async def send(message: Message) -> Message:
        params, routing = section(message, "params"), {}
        if version := section(params, "_meta").get(PROTOCOL_VERSION):
            routing = {"MCP-Protocol-Version": version, "Mcp-Method": message["method"]}
            routing |= {"Mcp-Name": params["name"]} if "name" in params else {}
        try:
            async with client.post(url, data=dump(message), headers=state | routing, allow_redirects=False) as response:
                if session := response.headers.get("Mcp-Session-Id"):
                    state["Mcp-Session-Id"] = session
                if "id" not in message:
                    return {}
                reply: Message = {}
                if response.content_type == EVENT_STREAM:
                    async for event in events_in(Body(rest=response.content), "identity"):
                        if (reply := _loads(event.data)).get("id") == message["id"] and "method" not in reply:
                            break
                else:
                    reply = _loads(await response.read())
        except aiohttp.ClientConnectorError as error:
            raise CannotConnect(f"the server cannot be reached: {cause_of(error.os_error)}") from None
        except (aiohttp.ClientError, ValueError) as error:
            raise CannotConnect(f"the server cannot be reached: {error}") from None
        if reply.get("jsonrpc") != "2.0":
            hint = "give a credential with --header" if response.status in (401, 403) else "give its MCP endpoint's URL"
            raise NotMcp(f"the server answered {response.status}, and not as MCP; {hint}")
        if isinstance(version := section(reply, "result").get("protocolVersion"), str):
            state["MCP-Protocol-Version"] = version
        return reply

    async with aiohttp.ClientSession(headers=list(headers), connector=aiohttp.TCPConnector(ssl=tls or True)) as client:
        try:
            yield Server(send, None)
        finally:
            if "Mcp-Session-Id" in state:
                with suppress(aiohttp.ClientError, TimeoutError):
                    await asyncio.wait_for(client.delete(url, headers=state, allow_redirects=False), 2)


def _loads(raw: bytes) -> Message:
    try:
        return section(Parsed(raw, exact=False).value)
    except ValueError:
        return {}
