"""An MCP server on the official SDK, on every HTTP transport at once, and rules for it."""

import asyncio
import socket
import threading
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from typing import Annotated

import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.streamable_http import EventMessage, EventStore
from mcp.types import ToolAnnotations
from pydantic import Field
from starlette.applications import Starlette

from tests.support.processes import wait_until

RULES = """
version: 1
rules:
  - name: save
    match: {tool: save_note}
    observe:
      note: {from: upstream, tool: read_note, arguments: {title: "{{ args.title }}"}}
    expect: [after.note.text == args.text]
"""


class Events(EventStore):
    def __init__(self):
        self.events = []

    async def store_event(self, stream_id, message):
        self.events.append((stream_id, message))
        return str(len(self.events))

    async def replay_events_after(self, last_event_id, send_callback):
        wanted = self.events[int(last_event_id) - 1][0]
        for number, (stream_id, message) in enumerate(self.events, 1):
            if number > int(last_event_id) and stream_id == wanted and message is not None:
                await send_callback(EventMessage(message, str(number)))
        return wanted


class Notes:
    """At /mcp with sessions, /json, /stateless, /resumable and /sse. Each of the first four also speaks 2026-07-28."""

    def __init__(self):
        self.notes = {}
        self.reads = []
        """The headers of each call of read_note."""
        self.go = threading.Event()

    def _server(self):
        server = MCPServer("notes", log_level="WARNING")

        @server.tool()
        async def save_note(title: str, text: str, ctx: Context, fault: str = "") -> str:
            if fault == "poll":
                # A stream that is closed before its first event has gone out leaves the client no id to resume from.
                await asyncio.sleep(0.5)
                await ctx.close_sse_stream()
            if fault == "held":
                await ctx.report_progress(1, 2)
                while not self.go.is_set():
                    await asyncio.sleep(0.01)
            self.notes[title] = text[:3] if fault == "truncate" else text
            return "Saved successfully."

        @server.tool(annotations=ToolAnnotations(read_only_hint=True))
        async def read_note(
            title: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Title"})], ctx: Context
        ) -> str:
            self.reads.append(dict(ctx.request_context.request.headers))
            await ctx.report_progress(1, 1)
            return self.notes.get(title, "(none)")

        return server

    @contextmanager
    def serving(self, port=0):
        variants = {
            "/mcp": {},
            "/json": {"json_response": True},
            "/stateless": {"stateless_http": True},
            "/resumable": {"event_store": Events(), "retry_interval": 50},
        }
        servers = {path: self._server() for path in variants}
        apps = [servers[path].streamable_http_app(streamable_http_path=path, **variants[path]) for path in variants]

        @asynccontextmanager
        async def lifespan(_):
            async with AsyncExitStack() as stack:
                for server in servers.values():
                    await stack.enter_async_context(server.session_manager.run())
                yield

        routes = [route for app in (*apps, self._server().sse_app()) for route in app.routes]
        config = uvicorn.Config(
            Starlette(routes=routes, lifespan=lifespan), log_config=None, timeout_graceful_shutdown=1
        )
        server = uvicorn.Server(config)
        with socket.create_server(("127.0.0.1", port)) as listener:
            thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
            thread.start()
            try:
                wait_until(lambda: server.started, "the server has started")
                yield f"http://127.0.0.1:{listener.getsockname()[1]}"
            finally:
                server.should_exit = True
                thread.join()
