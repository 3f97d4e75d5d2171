"""A response on its way to the caller."""

from collections.abc import AsyncIterator, Callable
from contextlib import suppress

from aiohttp import ClientError, ClientResponse, web
from multidict import CIMultiDict

from effectcheck.core.observation import Unavailable
from effectcheck.entrances.http.bodies import Body, events_in
from effectcheck.entrances.http.client import Client, NoReply
from effectcheck.entrances.http.incoming import Incoming
from effectcheck.protocols.exact_json import escaped_like
from effectcheck.protocols.http.bodies import (
    MAX_BODY_BYTES,
    READABLE_CODINGS,
    Unreadable,
    coding_of,
    is_json,
    media_type,
)
from effectcheck.protocols.http.events import EVENT_STREAM, Event, event_of
from effectcheck.protocols.http.headers import drop_framing, writable
from effectcheck.protocols.http.replies import Answer, own_error, without_forged_verdict

BROKEN = (ClientError, Unreadable)
"""What reading the upstream's body may raise."""
STREAM_SECONDS = 0.25
"""A body of unknown length that takes longer is a stream, and is not held back."""


def json_response(status: int, data: bytes, headers: dict[str, str] | None = None) -> web.Response:
    return web.Response(status=status, body=data, content_type="application/json", headers=headers)


def own_response(answer: Answer) -> web.Response:
    return web.Response(status=answer.status, headers=answer.headers, body=answer.body)


def error_response(status: int, cause: str) -> web.Response:
    return own_response(own_error(status, cause))


class Outgoing:
    """It starts as a copy of the upstream's response, and can be edited until it is sent."""

    __slots__ = ("_request", "_stream", "body", "headers", "status", "upstream")

    def __init__(self, client: Client, incoming: Incoming, upstream: ClientResponse) -> None:
        self.upstream = upstream
        self.status = upstream.status
        self.headers: CIMultiDict[str] = client.headers_for_caller(upstream, incoming)
        self.body = Body(rest=upstream.content)
        self._request = incoming.request
        self._stream: web.StreamResponse | None = None

    @property
    def is_event_stream(self) -> bool:
        return (
            media_type(self.headers) == EVENT_STREAM
            and self.status in (200, 201, 202, 203)
            and self.upstream.method != "HEAD"
            and coding_of(self.headers) in READABLE_CODINGS
        )

    def content(self) -> bytes | Unavailable:
        """The body, if it has been read whole."""
        if self.status == 206 and self._request.headers.get("Range", "").lower().startswith("bytes"):
            return Unavailable("the reply is only a range of bytes")
        try:
            return self.body.decoded(coding_of(self.headers))
        except Unreadable as error:
            return Unavailable(f"the reply cannot be read: {error}")

    async def read(self, limit: int, seconds: float | None = None) -> None:
        """Take in the body, unless it is too long, or is of unknown length and too slow. Raises one of `BROKEN`."""
        length = self.upstream.content_length
        if (length or 0) <= limit and self.body.rest and not self.body.start:
            self.body = await Body.read(self.upstream.content, limit, seconds if length is None else None)

    def change(self, answer: Answer) -> None:
        self.status = answer.status
        self.headers.update(answer.headers)
        if answer.body is not None:
            self.replace_body(answer.body)

    def replace_body(self, data: bytes) -> None:
        original = self.content()
        self.body = Body(escaped_like(original, data) if isinstance(original, bytes) else data)
        drop_framing(self.headers)
        # A strong tag would let a client join these bytes to a range of the upstream's. That of a write stays, as
        # the next write's If-Match needs it.
        if self.upstream.method == "GET" and self.headers.get("ETag", "").startswith('"'):
            self.headers["ETag"] = "W/" + self.headers["ETag"]

    async def send(self) -> web.StreamResponse:
        """A body that the upstream breaks off is broken off for the caller too."""
        if not self.body.rest:
            return web.Response(status=self.status, reason=self._reason, headers=self.headers, body=self.body.start)
        stream = self._stream or await self._open()
        try:
            async for chunk in self.body.chunks():
                await stream.write(chunk)
        except (*BROKEN, ConnectionError):
            return self.broken_off()
        return stream

    async def edit(self, change: Callable[[bytes], bytes | None], seconds: float | None = None) -> None:
        """Replace the body with what `change` makes of it, if it can be read whole. Raises `NoReply`."""
        try:
            await self.read(MAX_BODY_BYTES, seconds)
        except BROKEN:
            raise NoReply("the upstream's reply broke off") from None
        if isinstance(content := self.content(), bytes) and (edited := change(content)) is not None:
            self.replace_body(edited)

    async def send_unjudged(self) -> web.StreamResponse:
        """Send it with no verdict. One that the upstream forged in a JSON object is removed. Raises `NoReply`."""
        if is_json(media_type(self.headers)):
            await self.edit(without_forged_verdict, STREAM_SECONDS)
        elif self.upstream.content.is_eof() and not self.upstream.content.exception():
            await self.read(MAX_BODY_BYTES)  # it then goes out in one write with its headers
        return await self.send()

    async def open_events(self) -> AsyncIterator[Event]:
        """Send the headers, and return the upstream's events. Reading those may raise one of `BROKEN`."""
        drop_framing(self.headers)
        self.headers.setdefault("X-Accel-Buffering", "no")
        await self._open()
        return events_in(self.body, coding_of(self.upstream.headers))

    async def write(self, data: bytes) -> None:
        """Nothing happens if the caller has left, since what is being relayed may still have to be judged."""
        assert self._stream is not None
        with suppress(ConnectionError):
            await self._stream.write(data)

    async def write_messages(self, *messages: bytes) -> None:
        """Add MCP messages of the proxy's own to the event stream."""
        for message in messages:
            await self.write(event_of(b"message", message))

    def ended(self) -> web.StreamResponse:
        assert self._stream is not None
        return self._stream

    def broken_off(self) -> web.StreamResponse:
        if self._request.transport:
            self._request.transport.close()
        return self.ended()

    @property
    def _reason(self) -> str | None:
        return writable(self.upstream.reason or "") if self.status == self.upstream.status else None

    async def _open(self) -> web.StreamResponse:
        self._stream = web.StreamResponse(status=self.status, reason=self._reason, headers=self.headers)
        if self._request.version < (1, 1):
            self._stream.force_close()  # HTTP/1.0 has no chunks, so only closing the connection ends the body
        with suppress(ConnectionError):
            await self._stream.prepare(self._request)
        return self._stream
