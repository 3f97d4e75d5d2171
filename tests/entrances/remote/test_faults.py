"""A remote server that ends sessions, moves, refuses and breaks off, as a real one cannot be made to."""

import asyncio
import json
from collections import Counter
from contextlib import contextmanager

import pytest
from aiohttp import web

from tests.support.http import serving
from tests.support.processes import free_port, wait_until
from tests.support.stdio import EFFECTCHECK, Client, effectcheck

RULES = """
version: 1
budget: 20s
follow_up: 0
ledger: ledger.db
rules:
  - name: put
    match: {tool: put}
    observe: {now: {from: upstream, tool: get, absent: not found}}
    expect: [after.now.text == args.value]
  - name: drop
    match: {tool: drop}
    observe: {now: {from: upstream, tool: get, absent: not found}}
    expect: ["!after.now.exists"]
"""


class Remote:
    """It has one value. `faults` has, by tool or method, what to do once in place of the usual."""

    def __init__(self, legacy=False):
        self.value, self.sessions, self.faults = "old", 0, {}
        self.live, self.legacy, self.stream = None, legacy, None
        self.seen = Counter()
        self.app = web.Application()
        self.app.router.add_route("*", "/{path:.*}", self.handle)

    async def handle(self, request):
        self.seen[request.method] += 1
        if request.method == "GET" and (self.legacy or "GET" in self.faults):
            return await self.faults.pop("GET", self.legacy_stream)(request, None)
        if request.method != "POST" or (self.legacy and not request.query):
            return web.Response(status=405)
        message = await request.json()
        params = message.get("params", {})
        name = params.get("name") or message.get("method", "answer")
        self.seen[name] += 1
        if name in self.faults:
            return await self.faults.pop(name)(request, message)
        if name == "initialize" and not self.legacy:
            self.new_session()
        elif (request.query.get("id") or request.headers.get("Mcp-Session-Id")) != self.live:
            return web.Response(status=404)
        if "id" not in message or "method" not in message:
            return web.Response(status=202)
        reply = self.reply(message)
        if self.legacy:
            await self.stream.write(event(reply))
            return web.Response(status=202, text="Accepted")
        return web.json_response(text=json.dumps(reply, indent=2), headers={"Mcp-Session-Id": self.live})

    def new_session(self):
        self.sessions += 1
        self.live = str(self.sessions)

    def reply(self, message):
        params = message.get("params", {})
        self.value = params.get("arguments", {}).get("value", self.value)
        result = {
            "initialize": {
                "protocolVersion": "2025-11-25",
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "remote", "version": "1"},
            },
            "tools/list": {
                "tools": [{"name": n, "inputSchema": {"type": "object"}} for n in ("put", "drop", "get", "send")]
            },
        }.get(message["method"], {"content": [{"type": "text", "text": self.value}]})
        return {"jsonrpc": "2.0", "id": message["id"], "result": result}

    async def legacy_stream(self, request, _):
        self.new_session()
        self.stream, session = await opened(request), self.live
        await self.stream.write(f"event: endpoint\ndata: messages?id={session}\n\n".encode())
        while self.live == session:
            await asyncio.sleep(0.01)
        return self.stream


def event(message):
    return f"data: {json.dumps(message)}\n\n".encode()


async def opened(request):
    await (stream := web.StreamResponse(headers={"Content-Type": "text/event-stream"})).prepare(request)
    return stream


def answering(status, **options):
    async def fault(request, message):
        return web.Response(status=status, **options)

    return fault


@contextmanager
def connected(remote, folder, *options, path="/mcp", env=None):
    (folder / "effectcheck.yaml").write_text(RULES)
    with serving(remote.app) as url:
        argv = [EFFECTCHECK, "proxy", "-c", folder / "effectcheck.yaml", "--upstream", url + path, *options]
        with Client(argv, env=env) as client:
            assert client.initialize().result
            client.tools()
            yield client


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with connected(remote := Remote(), tmp_path_factory.mktemp("remote")) as client:
        yield remote, client


@pytest.fixture
def pair(shared):
    shared[0].seen.clear()
    shared[0].value = "old"
    return shared


def said(reply):
    return f"{reply.status} {reply.reason}"


def test_an_ended_session_is_opened_again_and_only_a_read_is_sent_again(pair):
    remote, client = pair
    remote.live = None
    reads = [client.start_call("get") for _ in range(5)]
    assert [client.reply_to(each).texts for each in reads] == [["old"]] * 5
    assert remote.seen["initialize"] == remote.seen["notifications/initialized"] == 1

    remote.live = None
    assert said(client.call("put", value="new")) == "VERIFIED observed"
    assert remote.seen["put"] == 1

    remote.faults["send"] = answering(404)
    refused = client.call("send", value="lost")
    assert "had ended the session" in refused.json["error"]["message"] and remote.seen["send"] == 1
    assert not client.call("send", value="again").is_error and not client.inbox


def test_a_write_is_not_sent_while_no_session_can_be_opened(pair):
    remote, client = pair
    remote.faults |= {"get": answering(404), "initialize": answering(503)}
    assert "opened no new one" in client.call("get").json["error"]["message"]
    assert client.call("get").texts == ["old"]


@pytest.mark.parametrize("status", [307, 401, 429, 500, 502])
def test_a_write_that_is_turned_away_goes_once_and_gets_an_error_with_a_verdict(pair, status):
    remote, client = pair
    remote.faults["put"] = answering(status, headers={"Location": "/mcp/"}, text="<html>")
    reply = client.call("put", value="new")
    assert reply.is_error and remote.seen["put"] == 1
    assert reply.status == ("UNKNOWN" if status == 502 else "FAILED"), reply
    assert ("cannot log in" in reply.json["error"]["message"]) == (status == 401)


@pytest.mark.parametrize("ending", ["reset", "empty stream", "half an event", "web page", "202"])
def test_a_write_whose_reply_is_lost_is_judged_by_its_effect(pair, ending):
    remote, client = pair

    async def fault(request, message):
        reply = event(remote.reply(message))
        if ending in ("web page", "202"):
            return web.Response(status=202) if ending == "202" else web.Response(text="<html>")
        await (stream := await opened(request)).write(reply[:30] if ending == "half an event" else b": hello\n\n")
        if ending == "reset":
            request.transport.abort()
        return stream

    remote.faults["put"] = fault
    assert (said(client.call("put", value="new")), remote.seen["put"]) == ("VERIFIED landed_despite_error", 1)


def test_a_gateway_s_not_found_does_not_verify_a_delete(pair):
    remote, client = pair

    async def not_found(request, message):
        remote.faults["get"] = not_found
        error = {"code": -32600, "message": "route not found"}
        return web.json_response({"jsonrpc": "2.0", "id": message["id"], "error": error}, status=403)

    async def pretend(request, message):
        remote.faults["get"] = not_found
        return web.json_response(remote.reply(message))

    remote.faults["drop"] = pretend
    assert said(client.call("drop")) == "UNKNOWN unavailable"
    remote.faults.clear()


def test_a_question_in_the_middle_of_a_write_is_answered(pair):
    remote, client = pair
    client.answers["elicitation/create"] = {"action": "accept"}

    async def asking(request, message):
        stream = await opened(request)
        await stream.write(event({"jsonrpc": "2.0", "id": message["id"], "method": "elicitation/create"}))
        while not remote.seen["answer"]:
            await asyncio.sleep(0.01)
        await stream.write(event(remote.reply(message)))
        await asyncio.sleep(60)  # a server need not close the stream

    remote.faults["put"] = asking
    assert said(client.call("put", value="new")) == "VERIFIED observed"


def test_headers_do_not_follow_a_redirect_to_another_origin(pair):
    remote, client = pair
    with serving((other := Remote()).app) as url:
        remote.faults["get"] = answering(307, headers={"Location": f"{url}/mcp"})
        assert f"points to {url}" in client.call("get").json["error"]["message"]
    assert not other.seen


@pytest.mark.parametrize("version", ["2025-11-25", "2026-07-28"])
def test_a_cancellation_takes_the_revision_s_own_form(tmp_path, version):
    remote, closed = Remote(), []

    async def hang(request, message):
        while request.transport and not remote.seen["notifications/cancelled"]:
            await asyncio.sleep(0.01)
        closed.append(not request.transport)
        return web.Response(status=500)

    with connected(remote, tmp_path) as client:
        client.meta["io.modelcontextprotocol/protocolVersion" if version > "2026" else "other"] = version
        remote.faults["get"] = hang
        request_id = client.start_call("get")
        wait_until(lambda: remote.seen["get"], "the call has arrived")
        client.notify("notifications/cancelled", {"requestId": request_id})
        assert wait_until(lambda: closed, "the server has heard") == [version > "2026"]
        assert (client.close(), client.inbox) == (0, [])


def test_the_server_s_own_stream_is_resumed_and_the_session_is_ended_at_the_end(tmp_path):
    remote = Remote()

    async def notify(request, _):
        remote.faults["GET"] = notify
        last = request.headers.get("Last-Event-ID", "")
        note = {"jsonrpc": "2.0", "method": "notifications/message", "params": {"data": last}}
        await (stream := await opened(request)).write(f"retry: 10\nid: {last}x\n".encode() + event(note))
        return stream

    remote.faults["GET"] = notify
    with connected(remote, tmp_path) as client:
        assert [client.receive().json["params"]["data"] for _ in range(3)] == ["", "x", "xx"]
        last = client.start_call("get")
        assert (client.close(), client.reply_to(last).texts, remote.seen["DELETE"]) == (0, ["old"], 1)


def test_when_a_legacy_stream_ends_its_open_write_is_judged_in_a_new_session(tmp_path):
    remote = Remote(legacy=True)

    async def end_stream(request, message):
        remote.reply(message)
        remote.live = None
        return web.Response(status=202)

    with connected(remote, tmp_path) as client:
        remote.faults["put"] = end_stream
        assert said(client.call("put", value="new")) == "VERIFIED landed_despite_error"
        assert (remote.seen["put"], remote.sessions, client.inbox) == (1, 2, [])


def test_a_signal_lets_an_open_write_have_its_verdict(tmp_path):
    remote = Remote()

    async def hang(request, message):
        remote.reply(message)
        await asyncio.sleep(60)

    remote.faults["put"] = hang
    with connected(remote, tmp_path, "--grace", "0.2") as client:
        request_id = client.start_call("put", value="new")
        wait_until(lambda: remote.value == "new", "the write has landed")
        client.process.terminate()
        assert (said(client.reply_to(request_id)), client.process.wait(30)) == ("VERIFIED landed_despite_error", 0)


def test_credentials_that_the_server_echoes_reach_neither_the_log_nor_the_ledger(tmp_path):
    remote, env = Remote(), {"ONE": "hunter2", "TWO": "k3y-0123456789abcdef"}

    async def echo(request, message):
        remote.value = f"{request.headers['Authorization'][7:]} {request.headers['X-Own']} {request.path_qs}"
        return web.json_response(remote.reply({**message, "params": {}}))

    options = ["--bearer-env=ONE", "--header-env=X-Own=TWO", "--log-level=debug", "--trace-values"]
    with connected(remote, tmp_path, *options, path="/s/p4th0123456789abcdef?token=sesame", env=env) as client:
        remote.faults["put"] = echo
        assert client.call("put", value="new").status == "FAILED"
        client.close()
    kept = client.stderr.encode() + b"".join(
        file.read_bytes() for file in tmp_path.glob("ledger.db*") if file.is_file()
    )
    assert b"[redacted]" in kept and "hunter2" in remote.value
    assert not [secret for secret in (b"hunter2", b"0123456789abcdef", b"sesame") if secret in kept]


def test_a_forward_proxy_is_used_as_the_variables_say(tmp_path):
    with serving(Remote().app) as url:
        env = {"http_proxy": url, "no_proxy": ""}
        with Client([EFFECTCHECK, "proxy", "--upstream", f"http://127.0.0.2:{free_port()}/mcp"], env=env) as client:
            assert client.initialize().result


def test_a_server_that_is_down_is_named_and_may_come_up_later():
    port = free_port()
    with Client([EFFECTCHECK, "proxy", "--upstream", f"http://127.0.0.1:{port}/mcp"]) as client:
        assert "connection refused" in client.request("initialize").json["error"]["message"]
        with serving(Remote().app, port=port):
            assert client.initialize().result and client.call("get").texts == ["old"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--upstream", "http://me:hunter2@127.0.0.1:1/"], "holds a user or a password"),
        (["--upstream", "http://"], "not a URL"),
        (["--upstream", "grpc://127.0.0.1:1"], "needs --listen"),
        (["--upstream", "http://127.0.0.1:1", "--bearer-env", "UNSET"], "UNSET is not set"),
        (["--upstream", "http://127.0.0.1:1", "--header-env", "A=LINES"], "holds a line break"),
        (["--upstream", "http://127.0.0.1:1", "--header-env", "A: hunter2"], "expected a header's name"),
        (["-H", "A: hunter2", "--", "cat"], "headers are only for"),
    ],
)
def test_a_mistake_is_named_without_the_secret(options, message):
    done = effectcheck("proxy", *options, env={"LINES": "hunter2\r\nB: c"})
    assert done.returncode == 2 and message in done.stderr and "hunter2" not in done.stderr
