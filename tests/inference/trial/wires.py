"""How a call reaches a server. `send` goes there directly, and `proxied` gives a `send` through proxy and relay."""

import asyncio
import json
import socket
import sys
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from aiohttp import web

from tests.inference.trial.tasks import Call
from tests.support.http import network_proxy, request, serving
from tests.support.stdio import Proxy

BUDGET = ["--budget", "20s"]  # so that a busy machine changes no verdict
OF_ONE_HOP = {"connection", "keep-alive", "content-length", "transfer-encoding", "accept-encoding"}


@dataclass
class Reply:
    ok: bool
    text: str
    message: dict
    """All of it as plain data, from which the relay answers the proxy."""
    verdict: dict = field(default_factory=dict)


class Mcp:
    def __init__(self, server, work, command):
        self.server, self.work, self.command = server, work, command
        self.greeting = server.initialize().json

    def send(self, call):
        return self._call(self.server, call)

    @contextmanager
    def proxied(self, relay, folder, options):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            threading.Thread(target=self._serve, args=(listener, relay), daemon=True).start()
            bridge = [sys.executable, Path(__file__).with_name("bridge.py"), *self.command]
            env = {"TRIAL_RELAY_PORT": str(listener.getsockname()[1])}
            ledger = folder / "ledger.db"
            with Proxy(bridge, ledger=ledger, options=[*BUDGET, *options], cwd=self.work, env=env) as proxy:
                proxy.initialize()
                proxy.tools()
                yield partial(self._call, proxy)

    def _serve(self, listener, relay):
        with listener.accept()[0] as bridge, suppress(ConnectionError):
            bridge.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            for asked in map(json.loads, bridge.makefile("rb")):
                method, params = asked.get("method"), asked.get("params", {})
                if not method or "id" not in asked:
                    continue
                if method == "initialize":
                    answer = self.greeting
                elif method == "tools/call":
                    answer = relay.pass_on(Call(params["name"], params.get("arguments") or None), self.send)
                else:
                    answer = self.server.request(method, params).json
                bridge.sendall(json.dumps(answer | {"id": asked["id"]}).encode() + b"\n")

    @staticmethod
    def _call(client, call):
        reply = client.call(call.target, **call.args or {})
        text = json.dumps(reply.get("error")) if reply.get("error") else "\n".join(reply.texts)
        return Reply(not reply.is_error, text, reply.json, reply.verdict or {})


class Http:
    def __init__(self, port, work):
        self.url, self.work, self.headers = f"http://127.0.0.1:{port}", work, {}

    def send(self, call):
        return self._call(self.url, self.headers, call)

    @contextmanager
    def proxied(self, relay, folder, options):
        async def serve(asked):
            body = await asked.text() or None
            if body and "json" in asked.content_type:
                body = json.loads(body)
            # The proxy's own headers go on, so a look without the caller's credentials is refused.
            send = partial(self._call, self.url, _end_to_end(asked.headers))
            answer = await asyncio.to_thread(relay.pass_on, Call(f"{asked.method} {asked.raw_path}", body), send)
            body = answer["body"].encode(errors="surrogateescape")
            return web.Response(status=answer["status"], headers=answer["headers"], body=body)

        app = web.Application()
        app.router.add_route("*", "/{path:.*}", serve)
        with serving(app) as upstream, network_proxy(upstream, folder, options=options) as proxy:
            yield partial(self._call, proxy.url, self.headers)

    @staticmethod
    def _call(url, headers, call):
        body = {"body": call.args.encode()} if isinstance(call.args, str) else {"json": call.args}
        reply = request(url, *call.target.split(" ", 1), headers=headers, **body)
        text = reply.body.decode(errors="surrogateescape")
        message = {"status": reply.status, "headers": _end_to_end(reply.headers), "body": text}
        return Reply(reply.status < 400, text, message, verdict_in(reply.headers.items()))


def verdict_in(headers):
    lowered = ((name.lower(), value) for name, value in headers)
    return {name.removeprefix("effectcheck-"): value for name, value in lowered if name.startswith("effectcheck-")}


def _end_to_end(headers):
    return {name: value for name, value in headers.items() if name.lower() not in OF_ONE_HOP}
