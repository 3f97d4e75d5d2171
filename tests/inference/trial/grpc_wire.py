"""The wire to a gRPC service with reflection. Tasks write its requests as protobuf prints them in JSON."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import grpc
from google.protobuf.json_format import MessageToDict, ParseDict

from effectcheck.authoring.suggest.grpc import reflect
from effectcheck.network.grpc.connection import Connection
from tests.inference.trial.tasks import Call
from tests.inference.trial.wires import Reply, verdict_in
from tests.support.http import network_proxy
from tests.support.processes import PATIENCE_SECONDS


class Grpc:
    def __init__(self, port, work, service):
        """The methods of `service` go by their short names, and any others by their full names."""
        self.work, self.channel = work, grpc.insecure_channel(f"127.0.0.1:{port}")
        self.prefix = f"{service}/"
        grpc.channel_ready_future(self.channel).result(PATIENCE_SECONDS)
        described = asyncio.run(reflect(Connection(f"grpc://127.0.0.1:{port}"), ()))
        self.methods = {name.removeprefix(self.prefix): method for name, method in described.items()}

    def send(self, call):
        return self._call(self.channel, call)

    @contextmanager
    def proxied(self, relay, folder, options):
        serve = partial(self._serve, relay)

        class Everything(grpc.GenericRpcHandler):
            def service(self, details):
                return grpc.stream_stream_rpc_method_handler(partial(serve, details.method))

        server = grpc.server(ThreadPoolExecutor(8), [Everything()])
        upstream = f"grpc://127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
        server.start()
        try:
            with (
                network_proxy(upstream, folder, options=options) as proxy,
                grpc.insecure_channel(f"127.0.0.1:{proxy.port}") as channel,
            ):
                yield partial(self._call, channel)
        finally:
            server.stop(None)

    def _serve(self, relay, path, requests, context):
        if "ServerReflection" in path:
            try:
                yield from self.channel.stream_stream(path)(requests)
            except grpc.RpcError as error:
                context.abort(error.code(), error.details())
            return
        name = path[1:].removeprefix(self.prefix)
        method = self.methods[name]
        answer = relay.pass_on(Call(name, _as_data(method.request, next(requests)) or None), self.send)
        if "error" in answer:
            context.abort(grpc.StatusCode[answer["error"]], answer["details"])
        yield _as_bytes(method.response, answer["body"])

    def _call(self, channel, call):
        method = self.methods[call.target]
        request = _as_bytes(method.request, call.args or {})
        done = channel.unary_unary(f"/{method.name}").future(request, timeout=PATIENCE_SECONDS)
        if done.exception():
            message = {"error": done.code().name, "details": done.details()}
        else:
            message = {"body": _as_data(method.response, done.result())}
        text = json.dumps(message.get("body", message))
        return Reply("body" in message, text, message, verdict_in(done.trailing_metadata()))


def _as_data(kind, raw):
    return MessageToDict(
        kind.FromString(raw), preserving_proto_field_name=True, descriptor_pool=kind.DESCRIPTOR.file.pool
    )


def _as_bytes(kind, data):
    return ParseDict(data, kind(), descriptor_pool=kind.DESCRIPTOR.file.pool).SerializeToString()
