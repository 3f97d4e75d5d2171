"""Both ends of the gRPC wire."""

import asyncio
import json
import tempfile
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import grpc
from google.protobuf import descriptor_pb2, message_factory
from google.protobuf.json_format import MessageToDict
from grpc_tools import protoc
from mcp_grpc_transport_proto import mcp_messages_pb2 as mcp

from tests.faults import plain_http
from tests.faults.proxy import HERE, Setup
from tests.faults.script import TOOLS, Call
from tests.faults.wires import Answer, Wire
from tests.support.processes import free_port

_CODES = {
    "refuse": grpc.StatusCode.ALREADY_EXISTS,
    "err": grpc.StatusCode.INTERNAL,
    "reset": grpc.StatusCode.UNAVAILABLE,
}
_CHANNEL = [("grpc.enable_retries", 0), ("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]
_SERVER = [("grpc.server.max_pending_requests", 10_000), ("grpc.server.max_pending_requests_hard_limit", 10_000)]


@cache
def _descriptors() -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "store.binpb"
        assert not protoc.main(["protoc", f"-I{HERE}", f"-o{out}", "store.proto"])
        return out.read_bytes()


_TYPES = message_factory.GetMessages(descriptor_pb2.FileDescriptorSet.FromString(_descriptors()).file)
Request, Response = _TYPES["faults.Request"], _TYPES["faults.Response"]


class Grpc(Wire):
    """All calls share one connection to the tool, so the reset of one call is the status UNAVAILABLE."""

    loses_replies_in_a_crash = True  # gRPC does not say when a reply has left

    async def start(self, setup: Setup) -> None:
        setup.folder.mkdir(parents=True, exist_ok=True)
        (setup.folder / "store.binpb").write_bytes(_descriptors())
        await super().start(replace(setup, options=[*setup.options, "--descriptors", "store.binpb"]))

    async def connect(self) -> None:
        await self.proxy.listening(self._port)
        self._channel = await self._stack.enter_async_context(self._dial())

    async def call(self, call: Call) -> Answer:
        if call.caller != "disconnect":
            return await self._call(self._channel, call)
        async with self._dial() as channel:
            return await self._call(channel, call)

    async def _call(self, channel, call: Call) -> Answer:
        method, request = self._request(call)
        metadata = [(name.lower(), value) for name, value in self.headers.items()]
        running = channel.unary_unary(method)(request.SerializeToString(), metadata=metadata)
        try:
            raw = await running
            is_error = self._is_error(raw)
        except grpc.aio.AioRpcError as error:
            raw, is_error = f"{error.code().name} {error.details()}".encode(), True
        trailers = dict(tuple(await running.trailing_metadata() or ()))
        raw += b"".join(value if isinstance(value, bytes) else value.encode() for value in trailers.values())
        return Answer.of_headers(raw, is_error, trailers)

    def _request(self, call: Call):
        return f"/faults.Store/{call.tool.title()}", Request(**call.args)

    def _is_error(self, response: bytes) -> bool:
        return False

    def _service(self):
        handlers = {tool.title(): grpc.unary_unary_rpc_method_handler(partial(self._serve, tool)) for tool in TOOLS}
        return grpc.method_handlers_generic_handler("faults.Store", handlers)

    def _dial(self) -> grpc.aio.Channel:
        return grpc.aio.insecure_channel(f"127.0.0.1:{self._port}", _CHANNEL)

    def _options(self) -> list[str]:
        self._port = free_port()
        return ["--listen", f"127.0.0.1:{self._port}", "--upstream", f"grpc://127.0.0.1:{self._tool.port}"]

    async def _listener(self) -> plain_http.Listener:
        """The tool, behind a TCP relay that can be cut."""
        server = grpc.aio.server(options=[("grpc.so_reuseport", 0), *_SERVER])
        server.add_generic_rpc_handlers([self._service()])
        port = server.add_insecure_port("127.0.0.1:0")
        await server.start()
        self._stack.push_async_callback(server.stop, None)
        return plain_http.Listener(partial(_relay, port))

    async def _serve(self, tool: str, raw: bytes, context) -> bytes:
        request = Request.FromString(raw)
        args = {name: getattr(request, name) for name in Request.DESCRIPTOR.fields_by_name}
        return Response(**await self._run(tool, args, context)).SerializeToString()

    async def _run(self, tool: str, args: dict, context) -> dict:
        record, outcome = await self.world.run(tool, args)
        if outcome == "hang":
            await asyncio.Event().wait()
        said = {"error": "gone"} if outcome == "reset" else self.world.say(record, outcome)
        if outcome != "ok":
            await context.abort(_CODES[outcome], said["error"])
        return said


class McpOverGrpc(Grpc):
    _SERVICE = "model_context_protocol.Mcp"

    def _request(self, call: Call):
        return f"/{self._SERVICE}/CallTool", mcp.CallToolRequest(request={"name": call.tool, "arguments": call.args})

    def _is_error(self, response: bytes) -> bool:
        return mcp.CallToolResponse.FromString(response).is_error

    def _service(self):
        serving = {"CallTool": self._call_tool, "ListTools": self._list_tools}
        handlers = {name: grpc.unary_unary_rpc_method_handler(serve) for name, serve in serving.items()}
        return grpc.method_handlers_generic_handler(self._SERVICE, handlers)

    async def _list_tools(self, raw: bytes, context) -> bytes:
        return mcp.ListToolsResponse(tools=[{"name": name} for name in TOOLS]).SerializeToString()

    async def _call_tool(self, raw: bytes, context) -> bytes:
        request = mcp.CallToolRequest.FromString(raw).request
        said = await self._run(request.name, MessageToDict(request.arguments), context)
        return mcp.CallToolResponse(content=[{"text": {"text": json.dumps(said)}}]).SerializeToString()


async def _relay(port: int, reader, writer) -> None:
    async def copy(source, target) -> None:
        while (data := await source.read(65536)) and not target.is_closing():
            target.write(data)

    inner_reader, inner_writer = await asyncio.open_connection("127.0.0.1", port)
    ways = [asyncio.create_task(copy(reader, inner_writer)), asyncio.create_task(copy(inner_reader, writer))]
    try:
        await asyncio.wait(ways, return_when=asyncio.FIRST_COMPLETED)
    finally:
        inner_writer.close()
        for way in ways:
            way.cancel()
        await asyncio.gather(*ways, return_exceptions=True)
