"""The proxy's own MCP requests, sent to the caller's URL with the caller's session and credentials."""

import asyncio
from contextlib import suppress
from functools import cached_property
from typing import Any

from aiohttp import ClientResponse
from multidict import CIMultiDict

from effectcheck.entrances.http.bodies import Body, events_in
from effectcheck.entrances.http.client import Client
from effectcheck.entrances.http.incoming import Incoming
from effectcheck.entrances.http.mcp.conversations import Conversation
from effectcheck.entrances.http.outgoing import BROKEN
from effectcheck.protocols.exact_json import dump
from effectcheck.protocols.http.bodies import MAX_MESSAGE_BYTES, coding_of, media_type
from effectcheck.protocols.http.events import EVENT_STREAM, Unfinished
from effectcheck.protocols.http.headers import drop_framing, pairs_of
from effectcheck.protocols.http.recognition import SESSION_ID, VERSION, heads_in
from effectcheck.protocols.mcp import messages
from effectcheck.protocols.mcp.messages import section
from effectcheck.protocols.mcp.routing import routing_headers

_PER_CALL_HEADERS = ("mcp-method", "mcp-name", "mcp-param-", "last-event-id", "idempotency-key", "if-")
_ATTRIBUTES = (("mcp.session.id", SESSION_ID), ("mcp.protocol.version", VERSION))
_LISTING_SECONDS = 2
_CLOSING_SECONDS = 0.05
_RESUME_SECONDS = 0.1


class HttpLink:
    """A `Link`. It holds nothing of the caller's connection, so it works after the caller has left."""

    deadline = None

    def __init__(self, client: Client, incoming: Incoming, conversation: Conversation, budget: float) -> None:
        self.listing_seconds = max(budget, _LISTING_SECONDS)
        self._client = client
        self.endpoint = incoming.target
        self._sent = incoming.headers
        self._conversation = conversation
        self._resume_seconds = _RESUME_SECONDS

    @cached_property
    def headers(self) -> list[tuple[str, str]]:
        return pairs_of(self._sent)

    @property
    def attributes(self) -> dict[str, str | int]:
        named = {name: self._sent[header][:128] for name, header in _ATTRIBUTES if header in self._sent}
        return {**self._client.attributes, **named}

    async def send(self, request: dict[str, Any]) -> None:
        if self._conversation.send_on_stream and not self._conversation.streams:
            raise ConnectionError("the stream that the reply would come on has ended")
        try:
            async with await self._post(request) as response:
                if self._conversation.replies_elsewhere(response.status):
                    return
                resume_at = await self._read_reply(response, request["id"], b"")
            while resume_at:
                await asyncio.sleep(self._resume_seconds)
                headers = self._headers()
                headers.update({"Accept": EVENT_STREAM, "Last-Event-ID": resume_at.decode(errors="replace")})
                async with await self._client.send("GET", self.endpoint, headers, Body()) as response:
                    resume_at = await self._read_reply(response, request["id"], resume_at)
        except BROKEN as error:
            raise ConnectionError from error

    async def _post(self, message: dict[str, Any]) -> ClientResponse:
        headers = self._headers()
        headers["Content-Type"] = "application/json"
        if messages.PROTOCOL_VERSION in section(message, "params", "_meta"):
            headers.update(routing_headers(message, self._conversation.session.catalog.tools))
        return await self._client.send("POST", self.endpoint, headers, Body(dump(message)))

    def _headers(self) -> CIMultiDict[str]:
        headers = CIMultiDict((name, value) for name, value in self.headers if not name.startswith(_PER_CALL_HEADERS))
        drop_framing(headers)
        headers["Accept-Encoding"] = "identity"
        return headers

    async def _read_reply(self, response: ClientResponse, request_id: str, last_event: bytes) -> bytes:
        """Returns nothing once the reply has come, and otherwise the event after which to ask for more."""
        coding = coding_of(response.headers)
        if media_type(response.headers) != EVENT_STREAM:
            data = (await Body.read(response.content, MAX_MESSAGE_BYTES)).decoded(coding, MAX_MESSAGE_BYTES)
            if await self._take(data, request_id):
                return b""
            raise ConnectionError(f"the server answered {response.status}")
        async for event in events_in(Body(rest=response.content), coding):
            if event.id is not None and type(event) is not Unfinished:  # one that was cut short must come again
                last_event = event.id
            if event.retry_ms is not None:
                self._resume_seconds = max(event.retry_ms / 1000, _RESUME_SECONDS)
            if await self._take(event.data, request_id):
                with suppress(*BROKEN):
                    await Body.read(response.content, 2**16, _CLOSING_SECONDS)  # so that the connection is reused
                return b""
        if not last_event:
            raise ConnectionError("the stream ended with no reply")
        return last_event

    async def _take(self, data: bytes, request_id: str) -> bool:
        """Whether this is the reply. The client must see nothing of this exchange, so its questions are declined."""
        heads = heads_in(data)
        if len(heads) != 1:
            return False
        head, session = heads[0], self._conversation.session
        if head.method is None and head.is_reply and head.id == request_id and not data.lstrip().startswith(b"["):
            session.from_server(data)
            return True
        if head.method == "notifications/tools/list_changed":
            session.catalog.changed()
        elif head.method is not None and isinstance(head.id, str | int):
            (await self._post(messages.declining(head.id, head.method))).release()
        return False
