"""Both ends of each wire: the tool that the proxy is in front of, and the callers' way to the proxy."""

import asyncio
import json
import sys
import time
from collections.abc import Mapping
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field

from tests.faults import plain_http
from tests.faults.proxy import HERE, Proxy, Setup
from tests.faults.script import TOOLS, Call
from tests.faults.world import World
from tests.support.processes import free_port

_METHODS = {"put": "PUT", "delete": "DELETE"}  # which HTTP libraries think it safe to send again
_HELLO = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}}


@dataclass
class Answer:
    """What a caller got. One with no bytes is a connection that ended."""

    raw: bytes = b""
    is_error: bool = True
    id: str | None = None
    status: str | None = None
    reason: str | None = None
    at: float = field(default_factory=time.time)

    @classmethod
    def of_headers(cls, raw: bytes, is_error: bool, headers: Mapping[str, str]) -> "Answer":
        return cls(raw, is_error, *(headers.get(f"effectcheck-{name}") for name in ("id", "status", "reason")))

    @classmethod
    def of_mcp(cls, raw: bytes, message: dict) -> "Answer":
        result, error = message.get("result", {}), message.get("error")
        verdict = ((error.get("data") if error else result.get("_meta")) or {}).get("effectcheck/verdict", {})
        return cls(raw, bool(error or result.get("isError")), *map(verdict.get, ("id", "status", "reason")))


class Wire:
    proxy: Proxy
    has_connections = True
    """Whether one call can be reset, and one caller can disconnect. If not, the first hangs and the second cancels."""
    loses_replies_in_a_crash = False

    def __init__(self, world: World) -> None:
        self.world = world
        self.headers: dict[str, str] = {}
        """Sent with each call, where the wire has any."""
        self._stack = AsyncExitStack()

    async def __aenter__(self):
        self._tool = await self._stack.enter_async_context(await self._listener())
        return self

    async def __aexit__(self, *_) -> None:
        await self._stack.aclose()

    async def start(self, setup: Setup) -> None:
        """Start a proxy. It takes calls after `connect`."""
        self.proxy = await Proxy.start(setup, self.world.source.url, self._options())
        self._stack.push_async_callback(self.proxy.end)

    def crash(self) -> None:
        """The tool loses every connection."""
        self._tool.cut()

    def hang_up(self) -> None:
        """Close the callers' idle connections."""

    async def cancel(self, call: Call) -> None:
        """Say so in the protocol's words, where leaving does not."""


class Http(Wire):
    async def connect(self) -> None:
        await self.proxy.listening(self._port)
        self._client = plain_http.Client(self._port)
        self._stack.callback(self._client.close)

    def hang_up(self) -> None:
        self._client.close()

    async def call(self, call: Call) -> Answer:
        method, body = _METHODS.get(call.tool, "POST"), json.dumps(call.args).encode()
        reply = await self._client.request(method, f"/{call.tool}", body, self.headers)
        return Answer.of_headers(reply.raw, reply.start[1] != "200", reply.headers)

    def _options(self) -> list[str]:
        self._port = free_port()
        return ["--listen", f"127.0.0.1:{self._port}", "--upstream", self._tool.url]

    async def _listener(self) -> plain_http.Listener:
        return plain_http.server(self._serve)

    async def _serve(self, request, reader, writer) -> None:
        record, outcome = await self.world.run(request.start[1][1:], json.loads(request.body))
        if await _stays_to_reply(outcome, reader, writer):
            status = {"ok": 200, "refuse": 409, "err": 500}[outcome]
            writer.write(plain_http.response(status, json.dumps(self.world.say(record, outcome)).encode()))


async def _stays_to_reply(outcome: str, reader, writer) -> bool:
    if outcome == "hang":
        await reader.read()
    elif outcome == "reset":
        writer.transport.abort()
    return not (reader.at_eof() or writer.is_closing())


def rpc(**fields) -> bytes:
    return json.dumps({"jsonrpc": "2.0", **fields}).encode()


def _request(call: Call, run: str | None = None) -> bytes:
    meta = {"_meta": {"effectcheck/run": run}} if run else {}
    return rpc(id=call.name, method="tools/call", params={"name": call.tool, "arguments": call.args, **meta})


def _cancellation(call: Call) -> bytes:
    return rpc(method="notifications/cancelled", params={"requestId": call.name})


def _initialize() -> bytes:
    return rpc(id="hello", method="initialize", params={**_HELLO, "clientInfo": {"name": "faults", "version": "1"}})


def introduction(message: dict) -> bytes:
    if message["method"] == "initialize":
        return rpc(id=message["id"], result={**_HELLO, "serverInfo": {"name": "faults", "version": "1"}})
    tools = [{"name": name, "inputSchema": {"type": "object"}} for name in TOOLS]
    return rpc(id=message["id"], result={"tools": tools})


def _result(message: dict, data: dict, outcome: str) -> bytes:
    if outcome == "refuse":
        return rpc(id=message["id"], error={"code": -32602, "message": data["error"]})
    result = {"content": [{"type": "text", "text": json.dumps(data)}], "structuredContent": data}
    return rpc(id=message["id"], result={**result, "isError": outcome != "ok"})


class McpOverHttp(Http):
    _SESSION = {"Mcp-Session-Id": "only"}

    async def connect(self) -> None:
        await super().connect()
        await self._post(_initialize(), {})
        await self._post(rpc(method="notifications/initialized"))

    async def call(self, call: Call) -> Answer:
        reply = await self._post(_request(call))
        return Answer.of_mcp(reply.raw, json.loads(reply.body.rpartition(b"data: ")[2] or b'{"error": {"code": 0}}'))

    async def cancel(self, call: Call) -> None:
        await self._post(_cancellation(call))

    async def _post(self, body: bytes, session=_SESSION) -> plain_http.Message:
        mcp = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2025-11-25"}
        return await self._client.request("POST", "/mcp", body, {**mcp, **session, **self.headers})

    async def _serve(self, request, reader, writer) -> None:
        message = json.loads(request.body)
        if "id" not in message:
            return writer.write(plain_http.response(202))
        if message["method"] != "tools/call":
            return writer.write(plain_http.response(200, introduction(message), self._SESSION))
        record, outcome = await self.world.run(message["params"]["name"], message["params"]["arguments"])
        if await _stays_to_reply(outcome, reader, writer):
            body, headers = _result(message, self.world.say(record, outcome), outcome), {}
            if record.call.amount == 2:
                body, headers = b"data: " + body + b"\n\n", {"Content-Type": "text/event-stream"}
            writer.write(plain_http.response(200, body, headers))
        return None


class Stdio(Wire):
    has_connections = False

    async def connect(self) -> None:
        self._waiting: dict[str, asyncio.Future[Answer]] = {}
        self._reading = asyncio.create_task(self._read(self.proxy.process.stdout, self._waiting))
        self._stack.callback(self._reading.cancel)
        if not (await self._ask("hello", _initialize())).raw:
            raise ConnectionError(f"The proxy ended before it answered. {self.proxy.stderr[-2000:]}")
        self._send(rpc(method="notifications/initialized"))

    async def call(self, call: Call) -> Answer:
        return await self._ask(call.name, _request(call, self.headers.get("Effectcheck-Run")))

    async def cancel(self, call: Call) -> None:
        self._send(_cancellation(call))

    def crash(self) -> None:
        self._connection.write_eof()
        self._connection = None

    def _options(self) -> list[str]:
        return ["--", sys.executable, "-I", "-S", str(HERE / "bridge.py"), str(self._tool.port)]

    def _send(self, line: bytes) -> None:
        if not self.proxy.process.stdin.is_closing():
            with suppress(RuntimeError):  # uvloop's word for a pipe that has just closed
                self.proxy.process.stdin.write(line + b"\n")

    async def _ask(self, name: str, line: bytes) -> Answer:
        if self._reading.done():
            return Answer()
        answer = self._waiting[name] = asyncio.get_running_loop().create_future()
        self._send(line)
        try:
            return await answer
        finally:
            del self._waiting[name]

    async def _read(self, stdout, waiting) -> None:
        try:
            while (line := await stdout.readline()).endswith(b"\n"):
                message = json.loads(line)
                if (answer := waiting.get(message.get("id"))) and not answer.done():
                    answer.set_result(Answer.of_mcp(line, message))
        finally:
            for answer in waiting.values():
                if not answer.done():
                    answer.set_result(Answer())

    async def _listener(self) -> plain_http.Listener:
        return plain_http.Listener(self._serve)

    async def _run(self, message: dict, writer) -> None:
        record, outcome = await self.world.run(message["params"]["name"], message["params"]["arguments"])
        if outcome not in ("hang", "reset") and self._connection is writer and not writer.is_closing():
            writer.write(_result(message, self.world.say(record, outcome), outcome) + b"\n")

    async def _serve(self, reader, writer) -> None:
        self._connection = writer
        async with asyncio.TaskGroup() as calls:
            with suppress(OSError):
                while (line := await reader.readline()).endswith(b"\n"):
                    message = json.loads(line)
                    if message["method"] == "tools/call":
                        calls.create_task(self._run(message, writer))
                    elif "id" in message:
                        writer.write(introduction(message) + b"\n")


class StdioToRemote(Stdio):
    """The callers are on stdio, and the tool is on HTTP."""

    has_connections = True
    crash = Wire.crash
    _SESSION = McpOverHttp._SESSION
    _listener = Http._listener

    def _options(self) -> list[str]:
        return ["--upstream", f"{self._tool.url}/mcp"]

    async def _serve(self, request, reader, writer) -> None:
        if request.start[0] != "POST":
            return writer.write(plain_http.response(405))
        return await McpOverHttp._serve(self, request, reader, writer)
