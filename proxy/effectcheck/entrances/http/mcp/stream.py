"""An event stream that answers a read: an MCP session's, one of HTTP+SSE, or one that is not MCP at all."""

import asyncio
import re
from contextlib import suppress
from urllib.parse import urljoin, urlsplit

from aiohttp import web

from effectcheck.entrances.http.allowed_hosts import mcp_refusal
from effectcheck.entrances.http.bodies import Body
from effectcheck.entrances.http.incoming import Incoming
from effectcheck.entrances.http.mcp.conversations import Conversation
from effectcheck.entrances.http.mcp.event_relay import EventRelay
from effectcheck.entrances.http.outgoing import BROKEN, Outgoing
from effectcheck.entrances.http.proxy import HttpProxy
from effectcheck.protocols.http.events import Event
from effectcheck.protocols.http.recognition import SESSION_ID
from effectcheck.protocols.mcp.forgery import KEY

_ENDPOINT = re.compile(rb"^event: ?endpoint\b", re.MULTILINE)
_FIRST_EVENT_SECONDS = 1


class StreamRelay:
    def __init__(
        self, proxy: HttpProxy, incoming: Incoming, outgoing: Outgoing, conversation: Conversation | None
    ) -> None:
        self._proxy = proxy
        self._incoming = incoming
        self._outgoing = outgoing
        self._conversation = conversation
        self._event_relay = EventRelay(outgoing)
        self._refusal = mcp_refusal(incoming.request, proxy.settings)
        self._may_be_http_sse = SESSION_ID not in incoming.headers
        self._endpoint: tuple[str, str] | None = None

    async def relay(self) -> web.StreamResponse:
        """Relay the stream, and close the upstream's response. That may be read on after the caller has left."""
        return await self._proxy.in_flight.run_shielded(self._relay(), self._caller_left)

    def _caller_left(self) -> float:
        if not self._conversation or not (
            self._conversation.session.has_open_mutations or self._event_relay.is_judging
        ):
            return 0
        self._keep_resumable()
        if self._endpoint:
            self._conversation.session.abandon()
        self._conversation.dropped_streams.add(self._outgoing.upstream)
        return self._proxy.settings.follow_up  # replies and read-backs may still come this way

    def _keep_resumable(self) -> None:
        if self._conversation and self._event_relay.last_id:
            self._proxy.conversations.resumable(self._incoming, self._conversation, self._event_relay.last_id)

    def _is_busy(self) -> bool:
        return self._event_relay.is_judging or bool(self._conversation and self._conversation.session.open_requests)

    async def _relay(self) -> web.StreamResponse:
        proxy, outgoing, response = self._proxy, self._outgoing, self._outgoing.upstream
        try:
            async with response, self._event_relay:
                if self._refusal is not None and await self._opens_with_endpoint():
                    return self._refusal
                with proxy.in_flight.endless_stream(response.close, self._is_busy):
                    whole = await self._pass_events()
                if self._endpoint and self._conversation:
                    failed = await self._conversation.session.fail("the server's stream ended before it replied")
                    await outgoing.write_messages(*failed)
            return outgoing.ended() if whole or proxy.in_flight.stopping else outgoing.broken_off()
        finally:
            if self._endpoint and self._conversation:
                proxy.conversations.close_endpoint(*self._endpoint, self._conversation)
                self._conversation.session.abandon()

    async def _opens_with_endpoint(self) -> bool:
        """Peek at the first event. Only `endpoint` shows that this is MCP, and a refusal must precede the headers."""
        with suppress(*BROKEN):
            content = self._outgoing.upstream.content
            self._outgoing.body = Body((await Body.read(content, 0, _FIRST_EVENT_SECONDS)).start, content)
        return _ENDPOINT.search(self._outgoing.body.start) is not None

    async def _pass_events(self) -> bool:
        outgoing = self._outgoing
        if self._conversation:
            self._conversation.streams += 1
        try:
            async for event in await outgoing.open_events():
                if self._may_be_http_sse and event.name == b"endpoint" and event.data:
                    if self._refusal is not None:
                        return False
                    await outgoing.write(self._take_endpoint(event))
                elif event.name == KEY.encode():
                    continue
                elif self._conversation:
                    await self._event_relay.pass_on(event, self._conversation)
                else:
                    await outgoing.write(event.as_sent)  # nothing in it is judged
                self._may_be_http_sse &= not event.data
        except BROKEN:
            return False
        finally:
            if self._conversation:
                self._conversation.streams -= 1
                self._conversation.last_stream = asyncio.get_running_loop().time()
                if self._conversation.session.open_requests:
                    self._keep_resumable()
        return True

    def _take_endpoint(self, event: Event) -> bytes:
        """The event names the URL for the client's POSTs. Remember it, and make it lead through the proxy."""
        given = event.data.decode(errors="replace").strip()
        try:
            url = urlsplit(urljoin(f"http://proxy{self._incoming.path}", given))
        except ValueError:
            return event.raw
        self._endpoint = (url.path, url.query)
        self._conversation = self._proxy.conversations.open_endpoint(*self._endpoint)
        self._conversation.send_on_stream = self._outgoing.write_messages
        self._conversation.streams = 1
        if not urlsplit(given).netloc:
            return event.raw
        return event.with_data(f"/{url.path.lstrip('/')}?{url.query}".removesuffix("?").encode())
