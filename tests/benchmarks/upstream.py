"""A tool server that does as little as it can: `upstream.py stdio FOLDER`, `http FOLDER PORT` or `grpc PORT`."""

import asyncio
import json
import os
import sys
from collections import Counter

TEXT = {"type": "string"}
NOTE = {"type": "object", "properties": {"name": TEXT, "body": TEXT}}
TICKET_ID = {"type": "object", "properties": {"id": TEXT}, "required": ["id"]}
TOOLS = [
    {"name": "get_ticket", "inputSchema": TICKET_ID, "annotations": {"readOnlyHint": True}},
    {"name": "update_ticket", "inputSchema": {**TICKET_ID, "properties": {"id": TEXT, "body": TEXT}}},
    {"name": "echo", "inputSchema": NOTE, "annotations": {"readOnlyHint": True}},
    {"name": "save_note", "inputSchema": NOTE, "annotations": {"readOnlyHint": False}},
    {"name": "seal", "inputSchema": NOTE, "annotations": {"readOnlyHint": False}},
]
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": {"name": "n", "version": "1"}}

tickets, calls = {}, Counter()


def call(folder, name, arguments):
    calls[name] += 1
    if name == "get_ticket":
        return json.dumps({**arguments, "body": tickets.get(arguments["id"], ""), "status": "open", "priority": 2})
    if name == "update_ticket":
        tickets[arguments["id"]] = arguments["body"]
        return "Successfully updated the ticket."
    if name == "echo":
        return arguments["body"]
    if name == "save_note":
        # In place, since some file systems flush a file that is emptied and written again.
        note = os.open(f"{folder}/{arguments['name']}.txt", os.O_WRONLY | os.O_CREAT)
        os.ftruncate(note, os.write(note, arguments["body"].encode()))
        os.close(note)
    return f"Successfully saved {arguments['name']}."


def answer(folder, raw):
    request = json.loads(raw)
    if "id" not in request:
        return b""
    match request["method"]:
        case "tools/call":
            text = call(folder, request["params"]["name"], request["params"]["arguments"])
            reply = {"result": {"content": [{"type": "text", "text": text}]}}
        case "tools/list":
            reply = {"result": {"tools": TOOLS}}
        case "benchmark/reads":
            reply = {"result": {"reads": calls["get_ticket"]}}
        case "initialize":
            reply = {"result": HELLO}
        case _:
            reply = {"error": {"code": -32601, "message": "Method not found"}}
    return json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}).encode() + b"\n"


def stdio(folder):
    for line in sys.stdin.buffer:
        sys.stdout.buffer.write(answer(folder, line))
        sys.stdout.buffer.flush()


def http(folder, port):
    """It is also the collector, and counts the spans that hold a verdict."""
    import uvloop
    from aiohttp import web

    verdicts = 0

    async def mcp(request):
        body = answer(folder, await request.read())
        if not body:
            return web.Response(status=202)
        opening = {} if "Mcp-Session-Id" in request.headers else {"Mcp-Session-Id": os.urandom(8).hex()}
        return web.Response(body=body, content_type="application/json", headers=opening)

    async def collect(request):
        nonlocal verdicts
        if request.path == "/v1/traces":
            verdicts += (await request.read()).count(b"effectcheck.layer.goal")
        return web.Response()

    async def count(_):
        return web.json_response(verdicts)

    app = web.Application(client_max_size=2**26)
    app.add_routes([web.post("/mcp", mcp), web.post("/v1/{signal}", collect), web.get("/verdicts", count)])
    web.run_app(app, host="127.0.0.1", port=int(port), access_log=None, print=None, loop=uvloop.new_event_loop())


def grpc(port):
    import grpc
    from google.protobuf import descriptor_pb2, descriptor_pool, wrappers_pb2
    from grpc_reflection.v1alpha import reflection

    method = {"name": "GetNote", **dict.fromkeys(("input_type", "output_type"), ".google.protobuf.StringValue")}
    file = {"name": "notes.proto", "package": "bench", "dependency": [wrappers_pb2.DESCRIPTOR.name]}
    descriptor_pool.Default().Add(
        descriptor_pb2.FileDescriptorProto(**file, service=[{"name": "Notes", "method": [method]}])
    )

    async def echo(request, _):
        return request

    async def serve():
        methods = {"GetNote": grpc.unary_unary_rpc_method_handler(echo)}
        server = grpc.aio.server(handlers=[grpc.method_handlers_generic_handler("bench.Notes", methods)])
        reflection.enable_server_reflection(["bench.Notes"], server)
        server.add_insecure_port(f"127.0.0.1:{port}")
        await server.start()
        await server.wait_for_termination()

    asyncio.run(serve())


if __name__ == "__main__":
    {"stdio": stdio, "http": http, "grpc": grpc}[sys.argv[1]](*sys.argv[2:])
