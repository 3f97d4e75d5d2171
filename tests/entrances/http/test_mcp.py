"""The official SDK on both sides of the proxy, on every HTTP transport."""

import asyncio
import json
from contextlib import asynccontextmanager, closing, suppress

import httpx2
import pytest
from mcp import Client
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from tests.entrances.http.notes import RULES, Notes
from tests.support.http import network_proxy
from tests.support.stdio import STATELESS_META, VERDICT_KEY

ACCEPT = {"Accept": "application/json, text/event-stream"}
TRANSPORTS = [
    ("/mcp", "legacy"),
    ("/json", "legacy"),
    ("/stateless", "legacy"),
    ("/resumable", "legacy"),
    ("/sse", "legacy"),
    ("/mcp", "auto"),
]


@pytest.fixture(scope="module")
def notes():
    notes = Notes()
    with notes.serving() as notes.url:
        yield notes


@pytest.fixture(scope="module")
def proxy(notes, tmp_path_factory):
    with network_proxy(notes.url, tmp_path_factory.mktemp("mcp"), config=RULES) as proxy:
        yield proxy


@asynccontextmanager
async def connect(proxy, path, mode, **options):
    headers = {"Authorization": "Bearer ada"}
    async with httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http:
        url = proxy.url + path
        transport = sse_client(url, headers, 60) if path == "/sse" else streamable_http_client(url, http_client=http)
        async with Client(transport, mode=mode, **options) as client:
            yield client


def open_session(proxy, path):
    params = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    opened = proxy.request("POST", path, json=message("initialize", params), headers=ACCEPT)
    headers = {**ACCEPT, "Mcp-Session-Id": opened.headers["Mcp-Session-Id"], "MCP-Protocol-Version": "2025-11-25"}
    proxy.request("POST", path, json={"jsonrpc": "2.0", "method": "notifications/initialized"}, headers=headers)
    return headers


def message(method, params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def save(title, fault="", **meta):
    arguments = {"title": title, "text": "Buy milk", "fault": fault}
    return message("tools/call", {"name": "save_note", "arguments": arguments, "_meta": {"progressToken": 1, **meta}})


def next_event(response):
    """The id and the data of the next event that has an id or data."""
    fields = {}
    while (line := response.readline().decode()).strip() or not {"id", "data"} & fields.keys():
        if not line:
            raise EOFError
        name, _, value = line.partition(":")
        fields[name] = value.strip()
    return fields.get("id"), json.loads(fields.get("data") or "{}")


def next_result(response):
    while "result" not in (data := next_event(response)[1]):
        pass
    return data["result"]


@pytest.mark.parametrize(("path", "mode"), TRANSPORTS)
async def test_a_write_is_read_back_as_the_caller_and_unseen_by_it(proxy, notes, key, path, mode):
    unasked = []

    async def note(message):
        unasked.append(message)

    async with connect(proxy, path, mode, message_handler=note) as client:
        honest = await client.call_tool("save_note", {"title": f"Zoë {key}", "text": "Buy milk"})
        lossy = await client.call_tool("save_note", {"title": key, "text": "Buy milk", "fault": "truncate"})
        read_back = notes.reads[-1]
        await client.list_tools()
        read = await client.call_tool("read_note", {"title": key})

    assert (honest.meta[VERDICT_KEY]["status"], honest.is_error, len(honest.content)) == ("VERIFIED", False, 1)
    assert (lossy.meta[VERDICT_KEY]["reason"], lossy.is_error) == ("mismatch", True)
    assert (read.content[0].text, VERDICT_KEY in (read.meta or {})) == ("Buy", False)
    assert unasked == []
    for name in ("authorization", "mcp-session-id", "mcp-protocol-version", "mcp-name", "mcp-param-title"):
        assert read_back.get(name) == notes.reads[-1].get(name)
    assert ("mcp-param-title" in read_back) == (mode == "auto")


@pytest.mark.parametrize(("path", "mode"), [("/mcp", "legacy"), ("/sse", "legacy"), ("/mcp", "auto")])
async def test_progress_arrives_while_the_call_is_open(proxy, notes, key, path, mode):
    notes.go.clear()

    async def let_go(*_):
        notes.go.set()

    async with connect(proxy, path, mode) as client:
        arguments = {"title": key, "text": "x", "fault": "held"}
        result = await client.call_tool("save_note", arguments, progress_callback=let_go)

    assert result.meta[VERDICT_KEY]["status"] == "VERIFIED"


@pytest.mark.parametrize(("path", "mode"), [("/mcp", "legacy"), ("/sse", "legacy"), ("/mcp", "auto")])
async def test_parallel_calls_each_get_their_own_verdict(proxy, key, path, mode):
    faults = ["", "truncate"] * 5

    async with connect(proxy, path, mode) as client:
        calls = [{"title": f"{key}{n}", "text": "Buy milk", "fault": fault} for n, fault in enumerate(faults)]
        results = await asyncio.gather(*(client.call_tool("save_note", arguments) for arguments in calls))

    assert [result.meta[VERDICT_KEY]["status"] for result in results] == ["VERIFIED", "FAILED"] * 5


async def test_a_result_that_arrives_on_a_later_stream_is_judged(proxy, key):
    async with connect(proxy, "/resumable", "legacy") as client:
        result = await client.call_tool("save_note", {"title": key, "text": "x", "fault": "poll"})

    assert (result.meta[VERDICT_KEY]["reason"], result.meta[VERDICT_KEY]["revision"]) == ("observed", 0)


def test_a_result_that_is_replayed_carries_the_same_verdict(proxy, key):
    headers = open_session(proxy, "/resumable")
    with closing(proxy.send("POST", "/resumable", json=save(key, "truncate"), headers=headers)) as connection:
        response = connection.getresponse()
        first_id, _ = next_event(response)
        result = next_result(response)

    with closing(proxy.send("GET", "/resumable", headers={**headers, "Last-Event-ID": first_id})) as connection:
        replayed = next_result(connection.getresponse())

    assert replayed == result
    assert replayed["_meta"][VERDICT_KEY]["status"] == "FAILED"


def test_a_client_that_drops_its_stream_and_resumes_gets_the_verdict(proxy, notes, key):
    notes.go.clear()
    headers = open_session(proxy, "/resumable")
    with closing(proxy.send("POST", "/resumable", json=save(key, "held"), headers=headers)) as connection:
        first_id, _ = next_event(connection.getresponse())

    while True:  # as a client does, since the server ends a resumed stream while it takes the first for open
        with closing(proxy.send("GET", "/resumable", headers={**headers, "Last-Event-ID": first_id})) as connection:
            stream = connection.getresponse()
            with suppress(EOFError):
                while next_event(stream)[1]:  # until its empty event, the server sends no new result on this stream
                    pass
                notes.go.set()
                verdict = next_result(stream)["_meta"][VERDICT_KEY]
                break

    assert (verdict["status"], verdict["reason"]) == ("VERIFIED", "observed")


def test_a_write_is_read_back_after_its_caller_has_left(proxy, notes, key):
    notes.go.clear()
    known = {entry["id"] for entry in proxy.log()}
    with closing(proxy.send("POST", "/mcp", json=save(key, "held"), headers=open_session(proxy, "/mcp"))) as connection:
        next_event(connection.getresponse())
    lost = proxy.logged(reason="no_reply", unless=known)

    notes.go.set()

    assert proxy.logged(id=lost["id"], status="VERIFIED")["revision"] > 0


def test_closing_a_stateless_stream_cancels_the_call_upstream(proxy, notes, key):
    notes.go.clear()
    known = {entry["id"] for entry in proxy.log()}
    headers = {**ACCEPT, "MCP-Protocol-Version": "2026-07-28", "Mcp-Method": "tools/call", "Mcp-Name": "save_note"}
    with closing(proxy.send("POST", "/mcp", json=save(key, "held", **STATELESS_META), headers=headers)) as connection:
        next_event(connection.getresponse())
    proxy.logged(reason="no_reply", unless=known)

    notes.go.set()
    proxy.log()

    assert key not in notes.notes


def test_ending_a_session_is_no_mutation_and_the_servers_404_then_passes(proxy, key):
    headers = open_session(proxy, "/mcp")

    ended = proxy.request("DELETE", "/mcp", headers=headers)
    late = proxy.request("POST", "/mcp", json=save(key), headers=headers)

    assert (ended.status, ended.verdict) == (200, (None, None))
    assert (late.status, "effectcheck" in late.body.decode()) == (404, False)


@pytest.mark.parametrize(
    ("method", "path", "headers"),
    [("POST", "/mcp", ACCEPT), ("GET", "/mcp", {"Mcp-Session-Id": "1"}), ("GET", "/sse", {})],
)
def test_a_foreign_origin_is_refused(proxy, method, path, headers):
    body = message("tools/list", {}) if method == "POST" else None

    response = proxy.request(method, path, json=body, headers={**headers, "Origin": "https://other.test"})

    assert response.status == 403
