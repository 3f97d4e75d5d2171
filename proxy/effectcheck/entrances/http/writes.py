"""One mutating request to a plain HTTP API, from the moment that it may be forwarded."""

from aiohttp import ClientError, web
from msgspec.structs import replace

from effectcheck.config.settings import Settings
from effectcheck.core.life import State
from effectcheck.core.verdict import Mode
from effectcheck.engine.mutation import Mutation
from effectcheck.entrances.http.client import Client, NoReply, NotSent
from effectcheck.entrances.http.incoming import Incoming
from effectcheck.entrances.http.outgoing import BROKEN, STREAM_SECONDS, Outgoing, own_response
from effectcheck.protocols.http.bodies import MAX_BODY_BYTES, is_json, media_type
from effectcheck.protocols.http.events import Unfinished
from effectcheck.protocols.http.replies import VERDICT_EVENT, EndOfEvents, NoResponse, Response, asks_to_resend
from effectcheck.protocols.mcp.forgery import defused


class Write:
    def __init__(self, client: Client, settings: Settings, incoming: Incoming, mutation: Mutation) -> None:
        self._client = client
        self._settings = settings
        self._incoming = incoming
        self._mutation = mutation
        self._strip_all = settings.strip == "all"
        self._reads_body = mutation.covered or (self._strip_all and mutation.mode is not Mode.SHADOW)
        self._answered = False

    def caller_left(self) -> float:
        """How long to wait for the upstream all the same. With nothing to judge, it may as well be told."""
        if not self._answered:
            self._mutation.caller_left()
        return self._settings.follow_up if self._mutation.covered else 0

    async def carry_out(self) -> web.StreamResponse:
        incoming, mutation = self._incoming, self._mutation
        incoming.replace_trace(mutation.trace)
        if self._reads_body:
            incoming.ask_for_readable()
        try:
            async with await self._client.forward(incoming) as response:
                outgoing = Outgoing(self._client, incoming, response)
                if asks_to_resend(outgoing.status, incoming.method):
                    await mutation.called_off()
                    return await outgoing.send_unjudged()
                return await (self._events(outgoing) if outgoing.is_event_stream else self._reply(outgoing))
        except (NoReply, ClientError) as error:
            cause = str(error) if isinstance(error, NoReply) else "the upstream's reply broke off"
            answer = await mutation.answer(NoResponse(cause, sent=not isinstance(error, NotSent)))
            self._answered = True
            return own_response(answer)
        finally:
            self.caller_left()  # whatever went wrong, the call must not stay unjudged

    async def _reply(self, outgoing: Outgoing) -> web.StreamResponse:
        wanted = self._reads_body and is_json(media_type(outgoing.headers))
        await outgoing.read(MAX_BODY_BYTES, max(self._settings.budget if wanted else 0, STREAM_SECONDS))
        ongoing = outgoing.body.rest is not None
        reply = Response(outgoing.status, outgoing.headers.copy(), outgoing.content(), ongoing, self._strip_all)
        outgoing.change(await self._mutation.answer(reply))
        self._answered = True
        response = await outgoing.send()
        if ongoing and self._mutation.state is State.PENDING and outgoing.upstream.content.at_eof():
            await self._mutation.answer(replace(reply, ongoing=False))  # it revises the verdict in the ledger
        return response

    async def _events(self, outgoing: Outgoing) -> web.StreamResponse:
        last = tail = b""
        try:
            async for event in await outgoing.open_events():
                if event.name == VERDICT_EVENT:
                    continue
                last, passed = event.data or last, event.with_data(defused(event.data))
                if type(event) is Unfinished:  # clients discard it, unless an event after it ends it
                    tail = passed.removesuffix(b"\n\n")
                else:
                    await outgoing.write(passed)
            end = EndOfEvents(Response(outgoing.status, outgoing.headers, last), self._strip_all)
        except BROKEN:
            end = EndOfEvents(None, self._strip_all)
        verdict_event = await self._mutation.answer(end)
        self._answered = True
        await outgoing.write(verdict_event + tail)
        return outgoing.ended() if end.last else outgoing.broken_off()
