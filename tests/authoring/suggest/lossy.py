"""Relays that stand between the proxy and a real server, and lose or alter what a call tells them to.

Run as a program, it relays to the stdio server whose command follows.
"""

import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager


@contextmanager
def lossy_http(upstream):
    """`Lossy-Claim` is answered in the server's place, and `Lossy-Body` is sent in place of the body."""
    import aiohttp
    from aiohttp import web
    from yarl import URL

    from tests.support.http import serving

    async def relay(request):
        if claim := request.headers.get("Lossy-Claim"):
            return web.json_response(text=claim)
        body = request.headers.get("Lossy-Body", "").encode() or await request.read()
        headers = {name: request.headers[name] for name in ("Authorization", "Content-Type") if name in request.headers}
        url = URL(upstream + request.raw_path, encoded=True)
        async with aiohttp.request(request.method, url, data=body or None, headers=headers) as reply:
            kept = {name: reply.headers[name] for name in ("Content-Type", "Location") if name in reply.headers}
            return web.Response(status=reply.status, body=await reply.read(), headers=kept)

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", relay)
    with serving(app) as url:
        yield url


def send_http(proxy, headers):
    from tests.authoring.suggest.trials import WHOLE

    def send(write, fault):
        told = {"Lossy-Claim": write.claim} if fault == WHOLE else {}
        told |= {"Lossy-Body": write.with_fault(fault)} if fault not in ("", WHOLE) else {}
        told = {name: json.dumps(value) for name, value in told.items()}
        return proxy.request(*write.target.split(), json=write.body, headers=headers | told).verdict

    return send


@contextmanager
def lossy_grpc(channel):
    """The same, by the metadata `lossy-claim-bin` and `lossy-body-bin`. It gives its port."""
    import grpc

    class Relay(grpc.GenericRpcHandler):
        def service(self, details):
            # Reflection is asked with a caller's metadata.
            told = {} if "reflection" in details.method else dict(details.invocation_metadata)

            def relay(requests, context):
                if "lossy-claim-bin" in told:
                    yield told["lossy-claim-bin"]
                    return
                try:
                    yield from channel.unary_stream(details.method)(told.get("lossy-body-bin", next(requests)))
                except grpc.RpcError as error:
                    context.abort(error.code(), error.details())

            return grpc.stream_stream_rpc_method_handler(relay)

    server = grpc.server(ThreadPoolExecutor(32), [Relay()])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        yield port
    finally:
        server.stop(None)


def lossy_stdio(argv):
    """The same, by `lossy/claim` and `lossy/body` in a call's `_meta`."""
    server = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def answer(line):
        sys.stdout.write(line)
        sys.stdout.flush()

    threading.Thread(target=lambda: list(map(answer, server.stdout)), daemon=True).start()
    for message in map(json.loads, sys.stdin):
        told = message.get("params", {}).get("_meta", {})
        if "lossy/claim" in told:
            answer(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": told["lossy/claim"]}) + "\n")
            continue
        if "lossy/body" in told:
            message["params"]["arguments"] = told["lossy/body"]
        print(json.dumps(message), file=server.stdin, flush=True)
    server.stdin.close()
    server.wait()


if __name__ == "__main__":
    lossy_stdio(sys.argv[1:])
