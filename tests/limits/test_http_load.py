"""Each limit on load over HTTP, at its real number."""

import asyncio
import json
import resource
from collections import Counter
from contextlib import AsyncExitStack
from itertools import islice

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from effectcheck.engine.call_verdict import MAX_FOLLOW_UPS
from effectcheck.engine.verifier import MAX_MUTATIONS, MAX_OPEN_CALLS
from effectcheck.entrances.http.client import MAX_HEADERS
from effectcheck.entrances.http.mcp.conversations import MAX_CONVERSATIONS
from effectcheck.entrances.mcp.session import MAX_OPEN_REQUESTS
from effectcheck.protocols.http.bodies import MAX_MESSAGE_BYTES
from tests.limits.caps import capped
from tests.support.http import network_proxy
from tests.support.processes import PATIENCE_SECONDS
from tests.support.stdio import Message

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

RULES = """
version: 1
follow_up: 10m
grace: 0.1s
sources: {work: {kind: file, root: .}}
rules:
  - name: save
    match: {tool: save, http: "PUT /files/{name}"}
    observe: {it: {from: work, path: "{{ args.name }}"}}
    expect: [after.it.exists]
"""


class Stage:
    """A server and its callers. A request with `Hold` is answered only after `go`."""

    def __init__(self, folder):
        self.folder = folder
        self.go = asyncio.Event()
        self.arrived = asyncio.Queue()
        self.listings = Counter()
        self.held = []

    async def serve(self, request):
        body = await request.content.read()
        message = json.loads(body) if body else {}
        if isinstance(message, dict) and message.get("method") == "tools/list":
            self.listings[request.headers["Mcp-Session-Id"]] += 1
        elif "Hold" in request.headers:
            self.arrived.put_nowait(None)
            await self.go.wait()
        if isinstance(message, list):
            return web.json_response([{"id": part["id"], "result": {}} for part in message])
        if "Long" in request.headers and message["method"] == "tools/call":
            (self.folder / "long").touch()
            return web.Response(body=b"data: " + b"x" * 2 * MAX_MESSAGE_BYTES, content_type="text/event-stream")
        result = {"content": [], "tools": [], "task": {"taskId": "t", "status": "working"}}
        status = int(request.headers.get("Status", 200))
        return web.json_response({"id": message.get("id"), "result": result}, status=status)

    async def ask(self, method, path, **options):
        async with self.client.request(method, path, **options) as response:
            response.message = Message(await response.read())
            return response

    async def rpc(self, session, method, params=None, *, id=1, **headers):
        message = {"jsonrpc": "2.0", "id": id, "method": method, "params": params or {}}
        return (await self.ask("POST", "/mcp", json=message, headers={"Mcp-Session-Id": session, **headers})).message

    def save(self, session, name, *, params=None, **headers):
        return self.rpc(
            session, "tools/call", {"name": "save", "arguments": {"name": name}, **(params or {})}, **headers
        )

    async def hold(self, requests):
        """Until each is upstream. They go 64 at a time, since a listener's backlog is small."""
        requests = iter(requests)
        while group := [asyncio.ensure_future(request) for request in islice(requests, 64)]:
            self.held += group
            async with asyncio.timeout(PATIENCE_SECONDS):
                for _ in group:
                    await self.arrived.get()

    async def let_go(self):
        self.go.set()
        return await asyncio.gather(*self.held)


@pytest.fixture
async def stage(tmp_path):
    """After each test, it must verify an ordinary call over HTTP and over MCP."""
    stage, limits = Stage(tmp_path), resource.getrlimit(resource.RLIMIT_NOFILE)
    async with AsyncExitStack() as stack:
        server = await stack.enter_async_context(RawTestServer(stage.serve, access_log=None))
        stage.proxy = stack.enter_context(network_proxy(str(server.make_url("")), tmp_path, config=RULES))
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], 2 * MAX_OPEN_CALLS + 1000), limits[1]))
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        client = aiohttp.ClientSession(stage.proxy.url, connector=aiohttp.TCPConnector(limit=0))
        stage.client = await stack.enter_async_context(client)
        yield stage
        (tmp_path / "ordinary").touch()
        assert (await stage.ask("PUT", "/files/ordinary")).headers["Effectcheck-Status"] == "VERIFIED"
        assert (await stage.save("ordinary", "ordinary")).status == "VERIFIED"


async def test_past_the_mutations_and_then_the_open_requests_one_gets_503(stage):
    hold = {"Hold": "1"}
    with capped(stage.proxy.process, megabytes=400, cpu_seconds=90):
        await stage.hold(stage.ask("PUT", f"/files/{number}", headers=hold) for number in range(MAX_MUTATIONS))
        write, call = await stage.ask("PUT", "/files/more"), await stage.save("one", "more")
        assert (write.status, call.get("error")["code"]) == (503, -31002)
        assert b"4,096 are in flight" in write.message.raw

        await stage.hold(stage.ask("GET", "/read", headers=hold) for _ in range(MAX_OPEN_CALLS - MAX_MUTATIONS))
        read = await stage.ask("GET", "/read")
        assert read.status == 503 and b"8,192 are in flight" in read.message.raw

        statuses = Counter(response.status for response in await stage.let_go())
    assert statuses == {424: MAX_MUTATIONS, 200: MAX_OPEN_CALLS - MAX_MUTATIONS}


async def test_past_the_pending_calls_a_verdict_says_that_it_will_not_be_revised(stage):
    with capped(stage.proxy.process, megabytes=60, cpu_seconds=60):
        verdicts = [
            (await stage.ask("PUT", f"/files/{number}", headers={"Status": "202"})).message.get("effectcheck")
            for number in range(MAX_FOLLOW_UPS + 1)
        ]
    assert {verdict["reason"] for verdict in verdicts} == {"pending"}
    assert ["Too many calls" in verdict["summary"] for verdict in verdicts] == [False] * MAX_FOLLOW_UPS + [True]


async def test_past_the_sessions_an_idle_one_is_forgotten_and_one_with_a_call_or_a_task_is_not(stage):
    (stage.folder / "there").touch()
    with capped(stage.proxy.process, megabytes=60, cpu_seconds=60):
        await stage.hold([stage.save("calling", "nothing", Hold="1")])
        await stage.save("tasked", "there", params={"task": {}})
        for number in range(MAX_CONVERSATIONS - 1):
            await stage.rpc(f"idle-{number}", "tools/list")

        for session in ("idle-1", "idle-0"):
            await stage.rpc(session, "tools/call", {"name": "get_it"})
        assert [stage.listings[session] for session in ("idle-0", "idle-1")] == [2, 1]
        assert (await stage.rpc("tasked", "tasks/result", {"taskId": "t"})).status == "VERIFIED"
        assert [reply.status for reply in await stage.let_go()] == ["FAILED"]


async def test_past_the_sessions_with_none_idle_the_oldest_one_s_call_is_unanswered_until_its_reply(stage):
    with capped(stage.proxy.process, megabytes=250, cpu_seconds=40):
        await stage.hold([stage.save("oldest", "late", Hold="1")])
        await stage.hold(stage.rpc(f"busy-{number}", "ping", Hold="1") for number in range(MAX_CONVERSATIONS))
        await asyncio.to_thread(stage.proxy.logged, reason="no_reply")

        (stage.folder / "late").touch()
        oldest, *pongs = await stage.let_go()
    assert oldest.status == "VERIFIED" and not any(pong.is_error for pong in pongs)


async def test_past_the_unanswered_requests_of_a_session_one_is_refused_and_other_sessions_go_on(stage):
    batch = [{"jsonrpc": "2.0", "id": number, "method": "ping"} for number in range(MAX_OPEN_REQUESTS)]
    with capped(stage.proxy.process, megabytes=200, cpu_seconds=30):
        await stage.hold([stage.ask("POST", "/mcp", json=batch, headers={"Mcp-Session-Id": "full", "Hold": "1"})])
        assert "100,000 are in flight" in (await stage.rpc("full", "ping", id="more")).get("error")["message"]
        assert not (await stage.rpc("other", "ping")).is_error

        [replies] = await stage.let_go()
        assert len(replies.message.json) == MAX_OPEN_REQUESTS
        assert not (await stage.rpc("full", "ping")).is_error


async def test_an_event_over_the_limit_that_is_no_reply_becomes_an_error_with_the_verdict(stage):
    with capped(stage.proxy.process, megabytes=200):
        reply = Message((await stage.save("one", "long", Long="1")).raw.partition(b"data: ")[2])
    assert "over the limit of 64 MB" in reply.get("error")["message"] and reply.status == "VERIFIED"


async def test_a_request_with_too_many_headers_gets_400(stage):
    with capped(stage.proxy.process):
        response = await stage.ask("GET", "/read", headers=[("Tag", "a")] * (MAX_HEADERS + 1))
    assert response.status == 400
