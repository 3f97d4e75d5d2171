"""One POST to an MCP server, from the client's message to the last of its replies."""

import asyncio
from contextlib import nullcontext

from aiohttp import web

from effectcheck.core.call import Reply
from effectcheck.core.observation import Unavailable
from effectcheck.entrances.http.client import NoReply, NotSent
from effectcheck.entrances.http.incoming import Incoming
from effectcheck.entrances.http.mcp.conversations import Unanswered
from effectcheck.entrances.http.mcp.event_relay import EventRelay
from effectcheck.entrances.http.mcp.link import HttpLink
from effectcheck.entrances.http.mcp.oversize import TOO_LONG, ScreenedBody, opens_as_reply
from effectcheck.entrances.http.outgoing import BROKEN, Outgoing, json_response
from effectcheck.entrances.http.proxy import HttpProxy
from effectcheck.entrances.mcp.session import Step
from effectcheck.protocols.exact_json import dump, escaped_like, parse_object
from effectcheck.protocols.http.bodies import MAX_MESSAGE_BYTES, Unreadable, coding_of, is_json, media_type
from effectcheck.protocols.http.events import TooLong
from effectcheck.protocols.http.recognition import SESSION_ID, VERSION, heads_in
from effectcheck.protocols.http.replies import Response, asks_to_resend, reply_of, verdict_headers
from effectcheck.protocols.mcp import forgery, messages
from effectcheck.protocols.mcp.messages import NotJson, error_reply, section


class PostRelay:
    def __init__(self, proxy: HttpProxy, incoming: Incoming, data: bytes) -> None:
        self._proxy = proxy
        self._incoming = incoming
        self._data = data
        self._conversation = proxy.conversations.of(incoming)
        self._session = self._conversation.session
        self._link = HttpLink(proxy.client, incoming, self._conversation, proxy.settings.budget)
        self._unanswered = Unanswered()
        self._keys: list[object] = []
        self._is_batch = data.lstrip().startswith(b"[")
        self._answers: list[bytes] = []
        """The proxy's own replies."""
        self._event_relay: EventRelay | None = None
        self._deferred = False

    async def respond(self) -> web.StreamResponse:
        step = await self._step(self._data)
        if step.parts is not None:
            # The batch stays one request, so that the server can take or refuse it as it would have.
            steps = await self._steps(step.parts)
            forward = [step.forward for step in steps if step.forward is not None]
            step = Step(forward=messages.join(forward) if forward else None)
        if step.forward is None:
            if self._answers and not heads_in(self._data):
                return json_response(400, self._answers[0])  # not JSON, so not a batch either
            return await self._own_response(200)
        if step.forward is not self._data:
            self._incoming.replace_body(escaped_like(self._data, step.forward))
        self._incoming.replace_trace(step.trace)
        self._incoming.headers["Accept-Encoding"] = "identity"
        self._unanswered = self._conversation.expect(step.forward)
        self._keys = list(self._unanswered)
        return await self._proxy.in_flight.run_shielded(self._forward(), self._caller_left)

    async def _step(self, data: bytes) -> Step:
        found = self._session.from_client(data, self._link)
        step = Step(forward=data) if found is None else found if isinstance(found, Step) else await found
        if step.answer is not None:
            self._answers.append(step.answer)
        return step

    async def _steps(self, parts: list[bytes]) -> list[Step]:
        async def step(part: bytes) -> Step:
            """A member that is no object is for the server to refuse."""
            return await self._step(part) if part.startswith(b"{") else Step(forward=part)

        try:
            return await asyncio.gather(*map(step, parts))
        except asyncio.CancelledError:
            await self._session.withdraw(self._conversation.give_up(self._conversation.expect(self._data)))
            raise

    def _caller_left(self) -> float:
        mutating = self._session.has_open_mutations
        if self._unanswered and self._event_relay and self._event_relay.last_id and not self._is_stateless:
            self._conversation.dropped_streams.add(self._event_relay.outgoing.upstream)
            self._expect_elsewhere()
        else:
            unanswered = self._conversation.give_up(self._unanswered)
            # An id whose reply the client has got may already be in use again.
            self._session.abandon(unanswered if self._event_relay and not self._event_relay.is_judging else self._keys)
        # From 2026 on, to close the stream is to cancel the call, and the server must be told.
        return self._proxy.settings.follow_up if mutating and not self._is_stateless else 0

    @property
    def _is_stateless(self) -> bool:
        return self._incoming.headers.get(VERSION, "") >= "2026"

    async def _forward(self) -> web.StreamResponse:
        try:
            async with await self._proxy.client.forward(self._incoming) as response:
                outgoing = Outgoing(self._proxy.client, self._incoming, response)
                return await (self._events(outgoing) if outgoing.is_event_stream else self._reply(outgoing))
        except (NoReply, *BROKEN) as error:
            sent = not isinstance(error, NotSent)
            failed = await self._fail(_cause(error), Reply.NONE if sent else Reply.UNSENT)
            self._answers += failed or [dump(error_reply(None, messages.NO_REPLY, _cause(error)))]
            if sent and failed:  # a client shows the model a JSON-RPC error, but may repeat the call after a 502
                return await self._own_response(200)
            return await self._own_response(502, _headers_with_verdict(failed))
        except Exception:
            self._conversation.abandon(self._unanswered)
            raise
        finally:
            if self._deferred or self._conversation.send_on_stream or (self._event_relay and self._event_relay.last_id):
                self._conversation.expire_without_stream(self._keys)
            else:  # this response was the only way for the replies
                self._session.expire(self._keys, 0)

    async def _reply(self, outgoing: Outgoing) -> web.StreamResponse:
        status = outgoing.status
        await outgoing.read(MAX_MESSAGE_BYTES)
        if outgoing.body.rest and is_json(media_type(outgoing.headers)) and self._may_pass_unread(outgoing):
            return await self._pass_unread(outgoing, outgoing.body.start)
        data = outgoing.body.decoded(coding_of(outgoing.headers), MAX_MESSAGE_BYTES)
        kind = reply_of(status) if status >= 400 else None
        if self._conversation.replies_elsewhere(status):
            relayed = forgery.defused(data)
            self._expect_elsewhere()
        else:
            relayed = await self._judged(data, kind, outgoing)
        if status == 404 and SESSION_ID in self._incoming.headers:
            self._proxy.conversations.end_session(self._incoming)
        if self._answers and status < 300:
            replies = messages.peek(relayed) if heads_in(relayed) else []
            self._answers += replies if isinstance(replies, list) else [relayed]
            return await self._own_response(200)
        if relayed != data:
            outgoing.replace_body(relayed)
        return await outgoing.send()

    async def _judged(self, data: bytes, kind: Reply | None, outgoing: Outgoing) -> bytes:
        try:
            outcome = self._session.from_server(data, None if kind is Reply.ERROR else kind)
            self._conversation.note_replies(data, self._unanswered)
            relayed = (outcome if isinstance(outcome, bytes | None) else await outcome) or b""
        except NotJson:
            if kind is None and "event-stream" in outgoing.headers.get("Content-Type", "").lower():
                raise Unreadable("the server's response is neither JSON nor plainly an event stream") from None
            relayed = forgery.defused(data)
        if asks_to_resend(outgoing.status, "POST"):
            await self._session.withdraw(self._conversation.give_up(self._unanswered))
        # Clients act on a body that holds no reply, such as a challenge, so the verdict goes in the headers.
        if self._unanswered:
            failed = await self._fail(f"the server answered {outgoing.status} with no reply", kind or Reply.NONE)
            outgoing.headers.update(_headers_with_verdict(failed))
        return relayed

    async def _events(self, outgoing: Outgoing) -> web.StreamResponse:
        events, in_flight = await outgoing.open_events(), self._proxy.in_flight
        await outgoing.write_messages(*self._answers)
        listens = [head.method for head in heads_in(self._data)] == ["subscriptions/listen"]
        cause = None
        async with EventRelay(outgoing) as self._event_relay:
            with in_flight.endless_stream(outgoing.upstream.close) if listens else nullcontext():
                try:
                    async for event in events:
                        await self._event_relay.pass_on(event, self._conversation, self._unanswered)
                except TooLong as error:
                    if opens_as_reply(error.start) and self._may_pass_unread(outgoing):
                        return await self._pass_unread(outgoing, error.start)
                    cause = _cause(error)
                except BROKEN as error:
                    cause = _cause(error)
        if listens:
            self._conversation.abandon(self._unanswered)
        elif self._event_relay.last_id and not self._is_stateless:
            self._expect_elsewhere()
            if cause and self._unanswered:
                return outgoing.broken_off()  # before 2025-11-25, a client resumes only a stream that broke
        else:
            failed = await self._fail(cause or "the server ended the stream before it replied", Reply.NONE)
            await outgoing.write_messages(*failed)
        return outgoing.ended()

    def _may_pass_unread(self, outgoing: Outgoing) -> bool:
        """A reply that is too long may pass only if it can be to just one request, and is not compressed."""
        alone = len(self._unanswered) == 1 and not self._is_batch and not self._conversation.send_on_stream
        return alone and outgoing.status == 200 and coding_of(outgoing.upstream.headers) == "identity"

    async def _pass_unread(self, outgoing: Outgoing, start: bytes) -> web.StreamResponse:
        [request_id] = self._unanswered.values()
        self._conversation.give_up(self._unanswered)
        mutation = await self._session.pass_unread(request_id, TOO_LONG)
        unread = Response(outgoing.status, outgoing.headers, Unavailable(TOO_LONG))
        if mutation:
            outgoing.headers.update(mutation.deliver(unread).headers)  # an event stream has already sent its headers
        outgoing.body = body = ScreenedBody(start, outgoing.upstream.content)
        try:
            return await outgoing.send()
        finally:
            if mutation and not body.passed:
                mutation.caller_left()  # the retry guard must know

    def _expect_elsewhere(self) -> None:
        """The replies may still come, on a stream that the client resumes or on another that it has."""
        self._deferred = True
        if self._unanswered:
            if self._event_relay:
                self._proxy.conversations.resumable(self._incoming, self._conversation, self._event_relay.last_id)
            self._conversation.expect_elsewhere(self._unanswered, self._proxy.settings.follow_up)

    async def _fail(self, cause: str, kind: Reply) -> list[bytes]:
        """Errors in place of the replies that are still awaited, each with its verdict."""
        errors = [dump(error_reply(request_id, messages.NO_REPLY, cause)) for request_id in self._unanswered.values()]
        self._conversation.give_up(self._unanswered)
        outcomes = [self._session.from_server(error, kind) for error in errors]
        failed = [outcome for outcome in outcomes if isinstance(outcome, bytes)]
        judged = await asyncio.gather(*(outcome for outcome in outcomes if not isinstance(outcome, bytes | None)))
        return failed + [reply for reply in judged if reply]

    async def _own_response(self, status: int, headers: dict[str, str] | None = None) -> web.StreamResponse:
        if not self._answers:
            return web.Response(status=202)
        if status == 200 and self._conversation.send_on_stream:
            await self._conversation.send_on_stream(*self._answers)
            return web.Response(status=202)
        return json_response(status, messages.join(self._answers) if self._is_batch else self._answers[0], headers)


def _headers_with_verdict(errors: list[bytes]) -> dict[str, str]:
    """The first verdict among these errors, since headers have room for only one."""
    for error in errors:
        if verdict := section(parse_object(error.decode()), "error", "data", forgery.VERDICT_KEY):
            return verdict_headers(verdict)
    return {}


def _cause(error: Exception) -> str:
    return str(error) if isinstance(error, NoReply | Unreadable) else "the server's reply broke off"
