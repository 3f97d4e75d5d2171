"""Too many calls at once, over HTTP and gRPC. The limits are lowered, so that a few connections reach them."""

import asyncio
import resource
import threading
from contextlib import closing

import pytest
from aiohttp import web
from grpc import StatusCode

from tests.limits.caps import capped
from tests.support import grpc
from tests.support.http import network_proxy, serving
from tests.support.processes import wait_until

LOWERED = f"""
import resource
from effectcheck.engine import verifier
verifier.MAX_MUTATIONS, verifier.MAX_OPEN_CALLS = 2, 40
resource.setrlimit(resource.RLIMIT_NOFILE, (64, {resource.getrlimit(resource.RLIMIT_NOFILE)[1]}))
"""


@pytest.fixture
def env(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(LOWERED)
    return {"PYTHONPATH": str(tmp_path)}


def test_http_calls_past_a_limit_get_503_and_are_not_sent(tmp_path, env):
    arrived, go = [], threading.Event()

    async def hold(request):
        arrived.append(request.path)
        while request.path == "/held" and not go.is_set():
            await asyncio.sleep(0.05)
        return web.json_response({})

    app = web.Application()
    app.router.add_route("*", "/{path}", hold)
    with serving(app) as url, network_proxy(url, tmp_path, env=env) as proxy, capped(proxy.process):
        held = [proxy.send("POST", "/held", json={}) for _ in range(2)]
        wait_until(lambda: len(arrived) == 2, "the writes are upstream")
        refused = proxy.request("POST", "/refused", json={})
        assert (refused.status, refused.verdict) == (503, (None, None))
        assert "the call was not sent, since 2 are in flight" in refused.json["error"]
        assert proxy.request("GET", "/read").status == 200

        held += [proxy.send("GET", "/held") for _ in range(38)]  # more than its first limit on open files allows
        wait_until(lambda: arrived.count("/held") == 40, "the reads are upstream")
        assert proxy.request("GET", "/refused").status == 503

        go.set()
        for connection in held:
            with closing(connection):
                assert connection.getresponse().status == 200
        assert proxy.request("GET", "/read", headers={"Long": "x" * 70_000}).status == 400
        assert proxy.request("POST", "/write", json={}).verdict == ("UNKNOWN", "no_rule")
    assert "/refused" not in arrived


def test_grpc_calls_past_a_limit_are_resource_exhausted_and_not_sent(tmp_path, env):
    (tmp_path / "sitecustomize.py").write_text(LOWERED.replace("2, 40", "2, 3"))
    with (
        grpc.Shop() as shop,
        grpc.proxy(shop.url, tmp_path, env=env | {"EFFECTCHECK_INFER": "false"}) as proxy,
        capped(proxy.process),
    ):
        held = [proxy.start("Save", grpc.Ticket(id=id), fault="hang") for id in (1, 2)]
        wait_until(lambda: len(shop.hanging) == 2, "the writes are upstream")
        refused = proxy.call("Save", grpc.Ticket(id=3))
        assert (refused.code, refused.verdict) == (StatusCode.RESOURCE_EXHAUSTED, None)
        assert "since 2 are in flight" in refused.message

        held.append(proxy.start("GetTicket", grpc.Ticket(id=1), fault="hang"))
        wait_until(lambda: len(shop.hanging) == 3, "the read is upstream")
        for name, request in (("GetTicket", grpc.Ticket(id=1)), ("Chat", [grpc.Ticket(id=3)])):
            refused = proxy.call(name, request)
            assert refused.code is StatusCode.RESOURCE_EXHAUSTED and "since 3 are in flight" in refused.message

        shop.release.set()
        assert {grpc.Answer.of(call).code for call in held} == {StatusCode.OK}
        assert proxy.call("Save", grpc.Ticket(id=4)).verdict == ("UNKNOWN", "no_rule")
    assert sorted(shop.writes) == [1, 2, 4]


RULES = """
version: 1
sources: {work: {kind: file, root: .}}
rules:
  - name: save
    match: {tool: save, http: POST /save}
    observe: {it: {from: work, path: it}}
    expect: [after.it.text == args.title]
"""
MCP = {"MCP-Protocol-Version": "2025-11-25", "Content-Type": "application/json"}
DEEP = b'{"jsonrpc":"2.0","id":1,"result":{"content":[],"data":%s}}' % (b"[" * 20_000 + b"]" * 20_000)


def save(proxy, **more):
    params = {"name": "save", "arguments": {"title": "x", **more}}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    return proxy.request("POST", "/mcp", json=call, headers=MCP)


def test_http_messages_past_a_limit_are_answered(tmp_path):
    async def serve(request):
        body = await request.read()
        if request.path != "/mcp":
            return web.json_response({"size": len(body)})
        call = await request.json()
        match call["params"].get("arguments", {}).get("reply"):
            case "deep":
                return web.Response(body=DEEP, content_type="application/json")
            case "deep event":
                return web.Response(body=b"data: %s\n\n" % DEEP, content_type="text/event-stream")
        return web.json_response({"jsonrpc": "2.0", "id": call["id"], "result": {"content": [], "tools": []}})

    app = web.Application(client_max_size=2**27)
    app.router.add_post("/{path}", serve)
    (tmp_path / "it").write_text("x")
    with serving(app) as url, network_proxy(url, tmp_path, config=RULES) as proxy, capped(proxy.process, megabytes=250):
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        for body in (b"title=x" + b"&a=" * 10_000, b"title=x&a=" + b"x" * 2**24):
            response = proxy.request("POST", "/save", body=body, headers=form)
            assert (response.verdict, response.json["size"]) == (("UNKNOWN", "undecidable"), len(body))
        assert proxy.request("POST", "/save", body=b"title=x", headers=form).verdict[0] == "VERIFIED"

        response = proxy.request("POST", "/large", body=b" " * (2**26 + 1), headers=MCP)
        assert (response.verdict[0], response.json["size"]) == ("UNKNOWN", 2**26 + 1)
        for reply in ("deep", "deep event"):
            body = save(proxy, reply=reply).body
            assert b"[" * 20_000 + b"]" * 20_000 in body and b"[effectcheck] VERIFIED" in body
        assert save(proxy).json["result"]["_meta"]["effectcheck/verdict"]["status"] == "VERIFIED"
