"""A remote MCP server, which takes and gives messages as a process would: over Streamable HTTP, or else HTTP+SSE.

A client on stdio knows nothing of sessions or streams, so they are kept up here. Only a read is ever sent again.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress

from aiohttp import ClientError, ClientResponse

from effectcheck.core.call import Reply
from effectcheck.entrances.http.bodies import Body
from effectcheck.entrances.mcp.catalog import Catalog
from effectcheck.entrances.mcp.session import LATE_REPLY_SECONDS
from effectcheck.entrances.mcp.upstream import OWN_ID
from effectcheck.entrances.remote.endpoint import Endpoint, Unanswered
from effectcheck.entrances.remote.exchange import Exchange
from effectcheck.entrances.remote.responses import Place, body_of, events_of, is_stream
from effectcheck.protocols.exact_json import dump
from effectcheck.protocols.http.bodies import media_type
from effectcheck.protocols.http.events import EVENT_STREAM, Event
from effectcheck.protocols.http.headers import writable
from effectcheck.protocols.http.recognition import SESSION_ID, VERSION, heads_in
from effectcheck.protocols.http.replies import asks_to_resend, reply_of
from effectcheck.protocols.mcp import messages
from effectcheck.protocols.mcp.messages import Head, key_of, section

log = logging.getLogger(__name__)

MAX_TRIES = 3
"""Of a read whose session has ended or whose URL has moved, and of a stream that cannot be resumed."""

_HANDSHAKE = ("initialize", "notifications/initialized")
_HANDSHAKE_SECONDS = 60
_OWN_REQUEST_SECONDS = 600
_CLOSING_SECONDS = 0.05
_GOODBYE_SECONDS = 1
_MAX_PAUSE_SECONDS = 30
_WANTS_CREDENTIAL = "; check its credential, since the proxy itself cannot log in"


class _NotTaken(Unanswered):
    """The server wants the message in a new session, or at another path."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause}, so the request did not run; send it again", Reply.REFUSED)


class RemoteServer:
    def __init__(
        self,
        endpoint: Endpoint,
        catalog: Catalog,
        is_read: Callable[[Head], bool],
        deliver: Callable[[bytes, Reply | None], Awaitable[None]],
    ) -> None:
        self.empty = asyncio.Event()
        """Set while none of the client's messages is on its way or awaits a reply."""
        self.empty.set()
        self._endpoint, self._catalog, self._is_read, self._deliver = endpoint, catalog, is_read, deliver
        self._open: dict[Exchange, asyncio.Task[None]] = {}
        self._awaited: set[Exchange] = set()
        self._handshake: dict[str, bytes] = {}
        """The client's own messages, with which a new session can be opened in its name."""
        self._opening = asyncio.Lock()
        """Requests wait here for a handshake, since HTTP would let them overtake it."""
        self._session: dict[str, str] = {}
        """The headers that name it."""
        self._has_expired = False
        self._legacy_target = ""
        """Under HTTP+SSE, where messages go."""
        self._stream: asyncio.Task[None] | None = None

    def write(self, line: bytes) -> None:
        exchange = Exchange(line)
        if exchange.method == "notifications/cancelled" and self._cancels_by_closing(exchange.heads[0]):
            return
        task = self._open[exchange] = asyncio.create_task(self._carry(exchange))
        task.add_done_callback(lambda _: self._forget(exchange))
        if not exchange.is_own and exchange.method != "subscriptions/listen":
            self._awaited.add(exchange)
            self.empty.clear()

    def flush(self) -> None:
        """Each message leaves as soon as it is written."""

    def give_up(self) -> None:
        """Wait for no reply that is still open."""
        for task in self._open.values():
            task.cancel()

    async def close(self) -> None:
        self.give_up()
        if self._stream:
            self._stream.cancel()
        if SESSION_ID in self._session and not self._has_expired:
            with suppress(Unanswered, TimeoutError):
                (await asyncio.wait_for(self._endpoint.delete(self._session), _GOODBYE_SECONDS)).release()
        await self._endpoint.close()

    def _forget(self, exchange: Exchange) -> None:
        del self._open[exchange]
        self._stop_awaiting(exchange)

    def _stop_awaiting(self, exchange: Exchange) -> None:
        self._awaited.discard(exchange)
        if not self._awaited:
            self.empty.set()

    def _cancels_by_closing(self, notice: Head) -> bool:
        """Cancel a request, and return whether closing its stream takes the place of the notification.

        That is so from MCP's 2026 revision on. In earlier ones the stream stays open for a while, since a late reply
        still revises the verdict.
        """
        key = key_of(notice.params.request_id if notice.params else None)
        for exchange, task in self._open.items():
            if list(exchange.unanswered) == [key]:
                exchange.is_cancelled = True
                self._stop_awaiting(exchange)
                seconds = 0 if exchange.stateless_version else LATE_REPLY_SECONDS
                asyncio.get_running_loop().call_later(seconds, task.cancel)
                return bool(exchange.stateless_version)
        return False

    async def _carry(self, exchange: Exchange) -> None:
        """Each request gets a reply or an error."""
        try:
            if exchange.method in _HANDSHAKE:
                async with self._opening, asyncio.timeout(_HANDSHAKE_SECONDS):
                    self._handshake[exchange.method] = exchange.message
                    await self._shake_hands(exchange)
            else:
                async with asyncio.timeout(_OWN_REQUEST_SECONDS if exchange.is_own else None):
                    await self._send(exchange)
        except Unanswered as error:
            await self._fail(exchange, error)
        except TimeoutError:
            await self._fail(exchange, Unanswered("the server did not reply in time"))
        except Exception as error:
            log.error("a message was lost: %s", type(error).__name__, exc_info=log.isEnabledFor(logging.DEBUG))
            await self._fail(exchange, Unanswered(f"the proxy failed with {type(error).__name__}"))

    async def _fail(self, exchange: Exchange, error: Unanswered) -> None:
        # A server of an earlier revision is meant to refuse `server/discover`.
        log.log(logging.DEBUG if exchange.method == "server/discover" else logging.WARNING, "%s", error)
        if exchange.unanswered and not exchange.is_cancelled:
            reply = messages.error_reply(None, messages.NO_REPLY, str(error))
            await self._take(exchange.errors(reply["error"]), exchange, error.kind)

    async def _send(self, exchange: Exchange) -> None:
        may_repeat = exchange.is_own or exchange.method in _HANDSHAKE or all(map(self._is_read, exchange.heads))
        for tries_left in reversed(range(MAX_TRIES if may_repeat and exchange.unanswered else 1)):
            # The client's answer to a question must not wait: the handshake may be what is waiting for it.
            if exchange.method is not None and exchange.method not in _HANDSHAKE:
                async with self._opening:
                    if self._has_expired:
                        await self._renew()
            try:
                if not exchange.is_cancelled:  # as it may be by now, after waiting for a session
                    await self._post(exchange)
                return
            except _NotTaken:
                if not tries_left:
                    raise

    async def _renew(self) -> None:
        hello = messages.loads(self._handshake["initialize"]) | {"id": f"{OWN_ID}initialize"}
        opening, task = Exchange(dump(hello)), asyncio.current_task()
        assert task
        self._open[opening] = task
        try:
            async with asyncio.timeout(_HANDSHAKE_SECONDS):
                await self._shake_hands(opening)
                if self._has_expired:
                    raise Unanswered("it refused")
                if initialized := self._handshake.get("notifications/initialized"):
                    await self._shake_hands(Exchange(initialized))
        except (Unanswered, TimeoutError) as error:
            self._has_expired = True
            cause = f"the session has ended, and the server opened no new one: {str(error) or 'it did not reply'}"
            raise Unanswered(cause, Reply.UNSENT) from None
        finally:
            del self._open[opening]
        log.info("the server had ended the session, so a new one was opened")
        self._catalog.changed()

    async def _shake_hands(self, exchange: Exchange) -> None:
        if exchange.method != "initialize":
            await self._send(exchange)
            if not self._stream:
                self._stream = asyncio.create_task(self._listen())
            return
        if self._stream:
            self._stream.cancel()
        self._session, self._legacy_target, self._stream = {}, "", None
        await self._send(exchange)
        if result := section(messages.loads(exchange.reply), "result"):
            self._has_expired = False
            if isinstance(version := result.get("protocolVersion"), str):
                self._session[VERSION] = writable(version)

    async def _post(self, exchange: Exchange) -> None:
        session, legacy_target = self._session, self._legacy_target
        headers = exchange.stateless_headers(self._catalog.tools) if exchange.stateless_version else dict(session)
        stream, place = self._stream, Place()
        async with await self._endpoint.post(exchange.message, headers, legacy_target) as response:
            status = response.status
            if asks_to_resend(status, "POST") and not legacy_target:
                self._endpoint.target = self._endpoint.target_of(response.headers.get("Location", ""))
                raise _NotTaken("the server has moved to another path")
            if status == 404 and (legacy_target or SESSION_ID in headers):
                self._has_expired |= session is self._session  # another request may have renewed it by now
                raise _NotTaken("the server had ended the session")
            if status >= 300:
                return await self._refused(exchange, response)
            if exchange.method == "initialize" and SESSION_ID in response.headers:
                headers[SESSION_ID] = session[SESSION_ID] = writable(response.headers[SESSION_ID])
            if media_type(response.headers) == EVENT_STREAM and exchange.unanswered:
                await self._read_events(response, place, exchange)
            elif media_type(response.headers) != EVENT_STREAM and not legacy_target:
                await self._take(await body_of(response), exchange)
        if exchange.unanswered and stream and (legacy_target or status == 202):
            await _reply_or_end(exchange, stream)
        elif place.last_id and not exchange.stateless_version:
            await self._resume(exchange, headers, place)
        if exchange.unanswered:
            raise Unanswered(f"the server answered {status}, but its reply to the request did not come")
        return None

    async def _refused(self, exchange: Exchange, response: ClientResponse) -> None:
        status, body = response.status, await body_of(response)
        kind, said = reply_of(status) if status >= 400 else Reply.NONE, messages.loads(body)
        is_reply = key_of(said.get("id")) in exchange.unanswered and bool(said.keys() & {"result", "error"})
        may_be_legacy = exchange.method == "initialize" and status in (400, 404, 405) and not self._legacy_target
        if may_be_legacy and not is_reply and await self._open_legacy_stream():
            return await self._post(exchange)
        error = section(said, "error")
        # A look must not take a gateway's "not found" for the word of the tool.
        if exchange.unanswered and (is_reply and status == 400 if exchange.is_own else is_reply or _is_error(error)):
            reply = body if is_reply else exchange.errors(error)
            return await self._take(reply, exchange, None if kind is Reply.ERROR and is_reply else kind)
        raise Unanswered(f"the server answered {status}{_WANTS_CREDENTIAL if status in (401, 403) else ''}", kind)

    async def _resume(self, exchange: Exchange, headers: dict[str, str], place: Place) -> None:
        """A server may close a stream before its reply, and expect to be asked for the rest."""
        failures = 0
        while exchange.unanswered and place.last_id and failures < MAX_TRIES:
            await asyncio.sleep(place.pause_seconds)
            failures = 0 if await self._get(headers, place, exchange) == 200 else failures + 1

    async def _listen(self) -> None:
        """To the stream on which a server says what belongs to no request. It need not have one."""
        place, pause = Place(), 0.0
        while (status := await self._get(self._session, place)) in (0, 200, 409, 429) or status in range(502, 505):
            pause = place.pause_seconds if status == 200 else min(2 * pause + 1, _MAX_PAUSE_SECONDS)
            await asyncio.sleep(pause)

    async def _get(self, headers: dict[str, str], place: Place, exchange: Exchange | None = None) -> int:
        """Read a stream to its end. Returns 200 if there was one, 0 if there was no response, or another status."""
        with suppress(Unanswered):
            async with await self._endpoint.get(headers | place.headers) as response:
                if not is_stream(response):
                    return 405 if response.status == 200 else response.status
                await self._read_events(response, place, exchange)
                return 200
        return 0

    async def _open_legacy_stream(self) -> bool:
        """Whether the server speaks HTTP+SSE, where the first event of a stream says where messages go."""
        response = await self._endpoint.get({})
        try:
            events = events_of(response, Place())
            first = await anext(events, None) if is_stream(response) else None
            if first and first.name == b"endpoint":
                self._legacy_target = self._endpoint.target_of(first.data.decode(errors="replace").strip())
                self._stream = asyncio.create_task(self._read_legacy_stream(events))
                self._stream.add_done_callback(lambda _: response.close())
        finally:
            if not self._legacy_target:
                response.close()
        return bool(self._legacy_target)

    async def _read_legacy_stream(self, events: AsyncIterator[Event]) -> None:
        with suppress(Unanswered):
            async for event in events:
                await self._take_event(event)
        self._has_expired = True  # the stream is the session

    async def _read_events(self, response: ClientResponse, place: Place, exchange: Exchange | None) -> None:
        async for event in events_of(response, place):
            await self._take_event(event, exchange)
            if exchange and not exchange.unanswered:
                with suppress(ClientError):
                    await Body.read(response.content, 2**16, _CLOSING_SECONDS)  # so that the connection is reused
                return

    async def _take_event(self, event: Event, on: Exchange | None = None) -> None:
        if event.name in (b"", b"message"):
            await self._take(event.data, on)

    async def _take(self, data: bytes, on: Exchange | None, kind: Reply | None = None) -> None:
        """Pass on a message that came in response to `on`, or on a stream of its own."""
        line = data.removeprefix(b"\xef\xbb\xbf").strip().replace(b"\r", b" ").replace(b"\n", b" ")
        heads = heads_in(line)
        for head in heads:
            if head.method is None and head.is_reply and not (on and on.takes(head, line)):
                any(exchange.takes(head, line) for exchange in self._open)
        if any(head.method is not None or head.is_reply for head in heads):
            await self._deliver(line, kind)


async def _reply_or_end(exchange: Exchange, stream: "asyncio.Task[None]") -> None:
    answered = asyncio.create_task(exchange.ended.wait())
    try:
        await asyncio.wait([answered, stream], return_when=asyncio.FIRST_COMPLETED)
    finally:
        answered.cancel()


def _is_error(error: dict[str, object]) -> bool:
    """Whether it has JSON-RPC's form, which a client can read."""
    return isinstance(error.get("code"), int) and isinstance(error.get("message"), str)
