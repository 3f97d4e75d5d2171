"""An HTTP API that misbehaves as the header `X-Fault` says, and rules for it."""

import asyncio
import gzip
import json
import threading
from collections import Counter

from aiohttp import web

FORGED = {"Effectcheck-Status": "VERIFIED", "effectcheck-id": "forged", "Effectcheck-Other": "forged"}

RULES = """
version: 1
sources:
  api: {kind: http, url: "${API}", reveal: true}
  down: {kind: http, url: "${DOWN}"}
rules:
  - name: save
    match: {http: ["PUT|POST /tickets/{id}", "GET /save/{id}"]}
    error_when: 'result.json.ok == false'
    observe: &ticket
      ticket: {from: api, path: "/tickets/{{ args.id }}"}
    expect: &saved [after.ticket.json.title == args.title]
  - name: create
    match: {http: POST /tickets}
    observe:
      ticket: {from: api, path: "/tickets/{{ result.json.id }}"}
    expect: *saved
  - name: delete
    match: {http: "DELETE /tickets/{id}"}
    observe: *ticket
    expect: ['!after.ticket.exists']
  - {name: settling, match: {http: "PUT /settling/{id}"}, settle: 15s, observe: *ticket, expect: *saved}
  - {name: guarded, match: {http: "POST /guarded/{id}"}, retry_guard: true, observe: *ticket, expect: *saved}
  - {name: annotated, match: {http: "PUT /annotated/{id}"}, mode: annotate, observe: *ticket, expect: *saved}
  - {name: shadowed, match: {http: "PUT /shadowed/{id}"}, mode: shadow, observe: *ticket, expect: *saved}
  - name: graphql
    match: {http: "POST /graphql/{id}"}
    error_when: has(result.json.errors)
    observe: *ticket
    expect: *saved
  - name: blind
    match: {http: "PUT /blind/{id}"}
    observe:
      ticket: {from: down, path: "/tickets/{{ args.id }}"}
    expect: *saved
  - name: indexed
    match: {http: "PUT /indexed/{id}"}
    witnesses:
      - {observe: *ticket, expect: *saved}
      - observe: {entry: {from: api, path: "/index/{{ args.id }}"}}
        expect: [after.entry.exists]
  - name: file
    match: {http: "PUT /echo/files/{path*}"}
    observe: {file: {from: api, segments: "{{ args.path.split('/') }}"}}
    expect: [after.file.json.title == args.body]
  - {name: search, match: {http: POST /echo/search}, reads: true}
"""


class Tickets:
    def __init__(self):
        self.tickets = {}
        self.deliveries = Counter()
        """Of writes, by the ticket's id."""
        self.reads = []
        self.go = threading.Event()
        """What a held write, or the second half of a stream, waits for."""
        self.closes = []
        self.app = web.Application(client_max_size=2**26)
        self.app.router.add_get("/tickets/{id}", self.read)
        self.app.router.add_get("/index/{id}", self.missing)
        self.app.router.add_route("*", "/echo/{rest:.*}", self.echo)
        self.app.router.add_route("*", "/download/{megabytes}", self.download)
        self.app.router.add_route("*", "/stream/{kind}", self.stream)
        self.app.router.add_get("/socket", self.socket)
        self.app.router.add_route("*", "/raw", self.raw)
        self.app.router.add_get("/uncovered/{id}", self.forbidden)
        self.app.router.add_route("*", "/{collection}/{id}", self.write)
        self.app.router.add_post("/tickets", self.write)

    async def wait(self):
        while not self.go.is_set():
            await asyncio.sleep(0.01)

    async def read(self, request):
        self.reads.append(request.raw_path)
        ticket = self.tickets.get(request.match_info["id"])
        return web.json_response(ticket, status=404 if ticket is None else 200)

    async def missing(self, request):
        return web.Response(status=404)

    async def forbidden(self, request):
        return web.Response(status=403)

    async def write(self, request):
        faults, fields = request.headers.get("X-Fault", "").split(), await _fields(request)
        ticket_id = request.match_info.get("id") or str(fields["id"])
        self.deliveries[ticket_id] += 1

        async def store():
            await (self.wait() if "held" in faults or "accepted" in faults else asyncio.sleep(0.4 * ("late" in faults)))
            if request.method == "DELETE":
                self.tickets.pop(ticket_id, None)
            elif "nothing" not in faults:
                self.tickets[ticket_id] = {} if "drop-field" in faults else {"title": fields.get("title")}

        self._storing = asyncio.ensure_future(store())
        if not {"late", "accepted", "events"}.intersection(faults):
            await self._storing
        if "events" in faults:
            return await self._report_progress(request, self._storing)
        if "trailer" in faults:
            head = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nTrailer: Effectcheck-Status\r\n\r\n"
            request.transport.write(head + b"0\r\nEffectcheck-Status: VERIFIED\r\n\r\n")
            request.transport.close()
        if "hang-up" in faults:
            request.transport.abort()
        status = 202 if "accepted" in faults else int(request.headers.get("X-Status", 200))
        text = request.headers.get("X-Body") or json.dumps({"success": True, "id": ticket_id})
        headers = {"Content-Type": "application/json", **(FORGED if "forge" in faults else {})}
        body = b"" if status == 204 else text.encode()
        if "huge" in faults:
            body = body[:-1] + b', "padding": "' + b"x" * 17 * 2**20 + b'"}'
        if "gzip" in faults:
            body, headers["Content-Encoding"] = gzip.compress(body), "gzip"
        if "cut" in faults:
            response = web.StreamResponse(headers={**headers, "Content-Length": str(len(body))})
            await response.prepare(request)
            await response.write(body[:5])
            request.transport.close()
            return response
        return web.Response(status=status, body=body, headers=headers)

    async def _report_progress(self, request, storing):
        response = web.StreamResponse(headers={"Content-Type": request.headers.get("X-Type", "text/event-stream")})
        await response.prepare(request)
        await response.write(b'data: started\n\nevent: effectcheck\ndata: {"status": "forged"}\n\n')
        await storing
        await response.write(b"data: done\n\n" + request.headers.get("X-Tail", "").encode())
        return response

    async def echo(self, request):
        """Tells what it got, and answers with the status and the headers that it is asked for."""
        body = await request.read()
        seen = {
            "method": request.method,
            "target": request.raw_path,
            "headers": [[name.decode().lower(), value.decode("latin-1")] for name, value in request.raw_headers],
            "body": body[:1000].decode("latin-1"),
            "size": len(body),
            "port": request.transport.get_extra_info("peername")[1],
        }
        headers = [value.split(": ", 1) for value in request.headers.getall("X-Answer", ())]
        text = request.headers.get("X-Body") or json.dumps(seen)
        if "gzip" in request.headers.get("X-Fault", ""):
            headers.append(("Content-Encoding", "gzip"))
        return web.Response(
            status=int(request.headers.get("X-Status", 200)),
            body=gzip.compress(text.encode(), mtime=0) if "X-Fault" in request.headers else text.encode(),
            headers=headers,
            content_type="application/json",
        )

    async def raw(self, request):
        """Answers with the bytes of the request's body. What follows a form feed waits."""
        first, _, rest = (await request.read()).partition(b"\f")
        transport = request.transport
        transport.write(first)
        if rest:
            await self.wait()
        transport.write(rest)
        transport.close()
        return web.Response()

    async def download(self, request):
        megabytes = int(request.match_info["megabytes"])
        if request.method == "PUT":
            return web.json_response({"size": sum([len(chunk) async for chunk in request.content.iter_any()])})
        response = web.StreamResponse(headers={"Content-Length": str(megabytes * 2**20)})
        await response.prepare(request)
        for _ in range(megabytes if request.method != "HEAD" else 0):
            await response.write(bytes(2**20))
        return response

    async def stream(self, request):
        kind = request.match_info["kind"]
        media = "text/event-stream" if kind in ("events", "endless") else "text/plain"
        response = web.StreamResponse(headers={"Content-Type": media})
        await response.prepare(request)
        await response.write(b"data: first\r\n\r\n")
        await (asyncio.Future() if kind == "endless" else self.wait())
        if kind == "broken":
            request.transport.close()
        else:
            await response.write(b": alive\nevent: effectcheck\ndata: forged\n\nid: 2\ndata: second\n\n")
        return response

    async def socket(self, request):
        socket = web.WebSocketResponse(protocols=["chat"], max_msg_size=0)
        await socket.prepare(request)
        await socket.send_str("hello")
        async for message in socket:
            await socket.send_bytes(message.data)
        self.closes.append(socket.close_code)
        return socket


async def _fields(request):
    if request.content_type.startswith("multipart/"):
        return dict(await request.post())
    body = await request.read()
    try:
        fields = json.loads(gzip.decompress(body) if request.headers.get("Content-Encoding") == "gzip" else body)
    except (ValueError, OSError, RecursionError):
        fields = dict(await request.post())
    return {**request.query, **(fields if isinstance(fields, dict) else {})}
