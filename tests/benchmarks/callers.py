"""A client for each wire, and the calls that they make. A wrong reply or verdict ends the benchmark."""

import asyncio
import itertools
import json

import aiohttp
import grpc
from google.protobuf.wrappers_pb2 import StringValue

from effectcheck import Status, Verifier
from tests.benchmarks import upstream

HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}
PROSE = "Order 7 left the depot on Monday, and reaches the shop by noon. "

_serial = itertools.count()


class WrongReply(Exception):
    pass


def payload(size):
    """No two are the same, so every write changes its file."""
    return f"{next(_serial):09} {PROSE * (size // len(PROSE) + 1)}"[:size]


class Mcp:
    def __init__(self):
        self._ids = itertools.count(1)
        self.verified = 0

    async def greet(self):
        await self.request("initialize", HELLO)
        await self.send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        if not (await self.request("tools/list", {}))["tools"]:
            raise WrongReply("no tools are listed")

    async def request(self, method, params, *, is_error=False):
        number = next(self._ids)
        reply = await self.send({"jsonrpc": "2.0", "id": number, "method": method, "params": params})
        if reply.get("id") != number or "result" not in reply or reply["result"].get("isError", False) != is_error:
            raise WrongReply(reply)
        return reply["result"]

    async def read(self, _, size):
        body = payload(size)
        result = await self.request("tools/call", {"name": "echo", "arguments": {"body": body}})
        if [block["text"] for block in result["content"]] != [body]:
            raise WrongReply(result)

    async def write(self, caller, size):
        await self.mutate("save_note", {"name": f"note-{caller}", "body": payload(size)})

    async def write_file(self, caller, size):
        await self.mutate("write_file", {"path": f"note-{caller}.txt", "content": payload(size)})

    async def write_ticket(self, caller, size):
        await self.mutate("update_ticket", {"id": f"T-{caller}", "body": payload(size)})

    async def mutate(self, tool, arguments, expected=("VERIFIED", "observed")):
        call = {"name": tool, "arguments": arguments}
        result = await self.request("tools/call", call, is_error=expected[0] == "FAILED")
        if verdict := result.get("_meta", {}).get("effectcheck/verdict"):
            if (verdict["status"], verdict["reason"]) != expected:
                raise WrongReply(verdict)
            self.verified += 1


class Stdio(Mcp):
    """Each request is a write of its own to the pipe."""

    def __init__(self, process):
        super().__init__()
        self._process = process
        self._waiting = {}

    async def open(self):
        loop, lines = asyncio.get_running_loop(), asyncio.StreamReader(limit=2**26)
        self._in, _ = await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(lines), self._process.stdout)
        self._out, _ = await loop.connect_write_pipe(asyncio.Protocol, self._process.stdin)
        self._reading = asyncio.create_task(self._read(lines))
        await self.greet()

    async def send(self, message):
        self._out.write(json.dumps(message).encode() + b"\n")
        if "id" in message:
            self._waiting[message["id"]] = asyncio.get_running_loop().create_future()
            return await self._waiting[message["id"]]
        return None

    async def close(self):
        self._out.close()
        await self._reading
        self._in.close()

    async def _read(self, lines):
        async for line in lines:
            reply = json.loads(line)
            if (waiting := self._waiting.pop(reply.get("id"), None)) and not waiting.done():
                waiting.set_result(reply)
        for waiting in self._waiting.values():
            waiting.set_exception(WrongReply("the process ended"))


class Http(Mcp):
    """One session, with a connection for each call in flight."""

    def __init__(self, port):
        super().__init__()
        self._url = f"http://127.0.0.1:{port}/mcp"
        self._headers = {"Accept": "application/json, text/event-stream"}

    async def open(self):
        self._client = aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=3))
        await self.greet()

    async def send(self, message):
        async with self._client.post(self._url, json=message, headers=self._headers) as reply:
            if session := reply.headers.get("Mcp-Session-Id"):
                self._headers |= {"Mcp-Session-Id": session, "MCP-Protocol-Version": HELLO["protocolVersion"]}
            return await reply.json() if "id" in message else None

    async def close(self):
        await self._client.close()


class Grpc:
    verified = 0

    def __init__(self, port):
        self._address = f"127.0.0.1:{port}"

    async def open(self):
        self._channel = grpc.aio.insecure_channel(self._address)
        await self.read(0, 10)

    async def read(self, _, size):
        request = StringValue(value=payload(size)).SerializeToString()
        if (reply := await self._channel.unary_unary("/bench.Notes/GetNote")(request)) != request:
            raise WrongReply(reply)

    async def close(self):
        await self._channel.close()


def _named(name):
    def tool(id: str):
        raise WrongReply(f"{name} was called")

    tool.__name__ = name
    return tool


class InProcess:
    """The tool is a function of the benchmark itself."""

    def __init__(self, folder, *, verifies):
        notes = str(folder / "notes")

        async def save_note(name: str, body: str):
            return upstream.call(notes, "save_note", {"name": name, "body": body})

        self._verifier = Verifier(folder / "effectcheck.yaml", ledger=folder / "ledger.db") if verifies else None
        self._save_note = self._verifier.tool(save_note) if verifies else save_note
        self.verified = 0
        for tool in upstream.TOOLS if verifies else ():  # as many as the server on stdio has
            if tool["name"] != "save_note":
                self._verifier.tool(_named(tool["name"]), reads=tool.get("annotations", {}).get("readOnlyHint", False))

    async def write(self, caller, size):
        await self._save_note(f"note-{caller}", payload(size))

    async def close(self):
        if self._verifier:
            self.verified = sum(verdict.status is Status.VERIFIED for verdict in self._verifier.verdicts())
            self._verifier.close()
