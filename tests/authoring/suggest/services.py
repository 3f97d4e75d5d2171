"""A client for any gRPC service, made from its descriptors, and a trial of that service's draft."""

from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

import grpc
from google.api import resource_pb2
from google.protobuf.json_format import MessageToDict, ParseDict, ParseError
from grpc_tools import protoc

from tests.authoring.suggest.lossy import lossy_grpc
from tests.authoring.suggest.trials import WHOLE, suggest
from tests.support.http import network_proxy
from tests.support.processes import PATIENCE_SECONDS


def describe_library(folder):
    homes = [Path(__file__).parent, Path(resource_pb2.__file__).parents[2], files("grpc_tools") / "_proto"]
    paths = [f"-I{home}" for home in homes]
    assert not protoc.main(["protoc", *paths, f"-o{folder / 'set'}", "--include_imports", "library.proto"])
    return folder / "set"


class Service:
    def __init__(self, port, methods):
        """`methods` are by the names that the test calls them."""
        self.methods, self.channel = methods, grpc.insecure_channel(f"127.0.0.1:{port}")

    @contextmanager
    def drafted(self, folder, *options):
        """Sets `draft`, and `send`, which makes a write through a proxy that runs it."""
        with lossy_grpc(self.channel) as port:
            upstream = f"grpc://127.0.0.1:{port}"
            self.draft = suggest("--upstream", upstream, *options)
            with (
                network_proxy(upstream, folder, config=self.draft, options=["--no-infer"]) as proxy,
                grpc.insecure_channel(f"127.0.0.1:{proxy.port}") as channel,
            ):
                self.send, self.proxy_port = self._sender(channel), proxy.port
                yield self

    def call(self, name, /, **request):
        method = self.methods[name]
        types = {"descriptor_pool": method.request.DESCRIPTOR.file.pool}
        raw = ParseDict(request, method.request(), **types).SerializeToString()
        reply = method.response.FromString(self.channel.unary_unary(f"/{method.name}")(raw, timeout=PATIENCE_SECONDS))
        return MessageToDict(reply, preserving_proto_field_name=True, **types)

    def answers(self, name, /, **request):
        try:
            self.call(name, **request)
        except grpc.RpcError:
            return False
        return True

    def _sender(self, channel):
        def send(write, fault):
            method = self.methods[write.target]

            def raw(data, kind=method.request):
                return ParseDict(data, kind()).SerializeToString()

            told = [("lossy-claim-bin", raw(write.claim, method.response))] if fault == WHOLE else []
            try:
                told += [("lossy-body-bin", raw(write.with_fault(fault)))] if fault not in ("", WHOLE) else []
            except ParseError:  # no server would take it
                return "FAILED", "tool_error"
            call = channel.unary_unary(f"/{method.name}").future(raw(write.body), metadata=told)
            trailers = dict(call.trailing_metadata())
            return trailers["effectcheck-status"], trailers["effectcheck-reason"]

        return send
