"""One mutating request to a plain HTTP API, from the moment that it may be forwarded."""

from aiohttp import ClientError, web
from msgspec.structs import replace

from effectcheck.config.settings import Settings
from effectcheck.core.call import Receipt, Reply
from effectcheck.core.observation import Unavailable
from effectcheck.core.verdict import Mode, Reason, Verdict
from effectcheck.engine.mutation import NO_REPLY, Mutation
from effectcheck.entrances.http.bodies import MAX_BODY_BYTES, is_json, media_type
from effectcheck.entrances.http.client import Client, NoReply, NotSent
from effectcheck.entrances.http.incoming import Incoming
from effectcheck.entrances.http.outgoing import BROKEN, STREAM_SECONDS, Outgoing, error_response
from effectcheck.protocols.exact_json import dump
from effectcheck.protocols.http import replies
from effectcheck.protocols.http.events import Unfinished, event_of
from effectcheck.protocols.mcp.forgery import KEY, defused

VERDICT_EVENT = KEY.encode()


class Write:
    def __init__(self, client: Client, settings: Settings, incoming: Incoming, mutation: Mutation) -> None:
        self._client = client
        self._settings = settings
        self._incoming = incoming
        self._mutation = mutation
        self._edits_body = mutation.mode is not Mode.SHADOW and (mutation.covered or settings.strip == "all")
        self._open = True
        """Until the caller has its verdict, or is known to get none."""

    def caller_left(self) -> float:
        """How long to wait for the upstream all the same. With nothing to judge, it may as well be told."""
        if self._open:
            self._open = False
            self._mutation.abandon()
        return self._settings.follow_up if self._mutation.covered else 0

    async def carry_out(self) -> web.StreamResponse:
        incoming = self._incoming
        incoming.replace_trace(self._mutation.trace)
        if self._mutation.covered or self._edits_body:
            incoming.ask_for_readable()
        try:
            async with await self._client.forward(incoming) as response:
                outgoing = Outgoing(self._client, incoming, response)
                if replies.asks_to_resend(outgoing.status, incoming.method):
                    await self._withdraw()
                    return await replies.relay_unjudged(outgoing)
                return await (self._events(outgoing) if outgoing.is_event_stream else self._reply(outgoing))
        except NotSent as error:
            return await self._unanswered(str(error), Receipt(reply=Reply.UNSENT))
        except NoReply as error:
            return await self._lost(str(error))
        except ClientError:
            return await self._lost("the upstream's reply broke off")
        finally:
            self.caller_left()  # whatever went wrong, the call must not stay unjudged

    async def _withdraw(self) -> None:
        if self._open:
            self._open = False
            await self._mutation.withdraw()

    async def _finish(self, receipt: Receipt) -> Verdict:
        verdict = await self._mutation.finish(receipt)
        self._open = False
        return verdict

    async def _lost(self, cause: str) -> web.StreamResponse:
        return await self._unanswered(cause, NO_REPLY) if self._open else error_response(502, cause)

    async def _unanswered(self, cause: str, receipt: Receipt) -> web.StreamResponse:
        verdict = await self._finish(receipt)
        if self._mutation.mode is Mode.SHADOW:
            return error_response(502, cause)
        return replies.own_answer(502, {"error": f"effectcheck: {cause}"}, verdict)

    async def _reply(self, outgoing: Outgoing) -> web.StreamResponse:
        wanted = is_json(media_type(outgoing.headers)) and (self._edits_body or self._mutation.covered)
        await outgoing.read(MAX_BODY_BYTES, max(self._settings.budget if wanted else 0, STREAM_SECONDS))
        data = replies.content_of(outgoing)
        receipt = replies.receipt_of(outgoing, data)
        # The work may go on for as long as its body does, so a missing effect is only pending.
        ongoing = outgoing.body.rest is not None and receipt.reply is Reply.OK
        verdict = await self._finish(replace(receipt, reply=Reply.ACCEPTED) if ongoing else receipt)
        replies.deliver(outgoing, data, verdict, self._mutation, edit=self._edits_body)
        response = await outgoing.send()
        if ongoing and verdict.reason is Reason.PENDING and outgoing.upstream.content.at_eof():
            await self._mutation.finish(receipt)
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
            receipt = replace(replies.receipt_of(outgoing, last), text=Unavailable("the reply is a stream"))
        except BROKEN:
            receipt = NO_REPLY
        verdict = await self._finish(receipt)
        if self._mutation.mode is not Mode.SHADOW:
            await outgoing.write(event_of(VERDICT_EVENT, dump(replies.in_short(verdict))))
        await outgoing.write(tail)
        return outgoing.broken_off() if receipt is NO_REPLY else outgoing.ended()
