"""A call that has a stream on either side, or whose shape is not known. Messages pass as they come."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

import grpc
from grpc import StatusCode

from effectcheck.core.call import Reply
from effectcheck.core.observation import Unavailable
from effectcheck.entrances.grpc.calls import RelayedCall
from effectcheck.entrances.grpc.upstream import ending_of
from effectcheck.network.grpc import reflection
from effectcheck.protocols.grpc.ending import Ending
from effectcheck.protocols.grpc.metadata import relayed
from effectcheck.protocols.grpc.reflection import VerdictReflection

_FIRST_REQUEST_SECONDS = 0.05
"""How long a stream waits to be opened with its first request. The caller may be waiting for the server to speak."""
_EMPTY_HEADERS_SECONDS = 0.25

_NO_REQUEST = Unavailable("the call has no request message")
_NOT_ALLOWED = (StatusCode.UNAUTHENTICATED, StatusCode.PERMISSION_DENIED)


class Stream:
    def __init__(self, relayed_call: RelayedCall) -> None:
        self._relayed_call = relayed_call
        self._context = relayed_call.context
        self._requests = 0
        self._responses = 0
        self._last: bytes | None = None
        self._begun_blind = False
        self._answer: Ending | None = None
        """The proxy's own, if it had to stop a call that was already open."""
        self._planning = asyncio.Lock()
        self._reflection = VerdictReflection() if relayed_call.name in reflection.METHODS else None

    async def relay(self) -> Ending:
        relayed_call, method = self._relayed_call, self._relayed_call.method
        one_request = method is not None and not method.client_streams
        first = asyncio.ensure_future(self._read())
        try:
            if relayed_call.may_mutate:
                await asyncio.wait([first], timeout=None if one_request else _FIRST_REQUEST_SECONDS)
            request = first.result() if first.done() else None
            self._begun_blind = request is None
            answer = await relayed_call.begin(_NO_REQUEST if request is None else request, streamed=not one_request)
            if answer:
                return answer
            ending = await self._forward(first)
        finally:
            _discard(first)
        reply = ending.reply
        if reply is Reply.REFUSED and (self._responses or (self._requests > 1 and ending.code not in _NOT_ALLOWED)):
            reply = Reply.ERROR  # a part of the call may have run
        return await relayed_call.end(ending, reply, self._last)

    async def _forward(self, first: "asyncio.Future[bytes | None]") -> Ending:
        relayed_call = self._relayed_call
        async with relayed_call.upstream.connection.channel() as channel:
            call = channel.stream_stream(f"/{relayed_call.name}")(
                metadata=tuple(relayed_call.metadata), timeout=relayed_call.seconds
            )
            sending = asyncio.create_task(self._send(call, first))
            try:
                held = await self._receive(call)
                async with self._planning:
                    _discard(sending)
                return self._answer or await ending_of(call, channel, (), held)
            finally:
                call.cancel()
                _discard(sending)

    async def _read(self) -> bytes | None:
        request = await self._context.read()
        if isinstance(request, bytes):
            return request
        # grpcio also reads EOF when the caller cancels, and reports the cancellation a moment later. One more trip
        # through its queue lets that arrive, so that a broken upload does not reach the server as a whole one.
        await self._context.read()
        await asyncio.sleep(0)
        return None

    async def _send(self, call: Any, first: "asyncio.Future[bytes | None]") -> None:
        # A write fails when the call has ended, and the receiving side then learns why.
        with suppress(grpc.aio.AioRpcError, grpc.aio.InternalError):
            request = await first
            await call.wait_for_connection()
            while request is not None and not call.done():
                self._requests += 1
                async with self._planning:
                    if self._requests == 1 and self._begun_blind:
                        self._answer = await self._relayed_call.begin_again(request)
                    elif self._requests == 2:
                        self._answer = await self._relayed_call.lose_args()
                if self._answer:
                    call.cancel()
                    return
                if self._reflection:
                    self._reflection.asked(request)
                # Not `call.write`: when that fails it puts INTERNAL in place of the server's own status.
                await call._cython_call.send_serialized_message(request)
                request = await self._read()
            await call.done_writing()

    async def _receive(self, call: Any) -> bytes | None:
        """Returns the response of a method that has just one, which waits for the verdict."""
        method = self._relayed_call.method
        holds = method is not None and not method.server_streams
        try:
            if headers := relayed(await call.initial_metadata()):
                await self._context.send_initial_metadata(headers)
            responses = aiter(call)
            response = await (anext(responses, None) if headers or holds else self._first_response(responses))
            while response is not None:
                if not holds:
                    shown = (
                        self._reflection.answer(response) if self._reflection else self._relayed_call.passing(response)
                    )
                    await self._context.write(shown)
                elif self._last is not None:
                    await self._context.write(self._last)
                self._last = response
                self._responses += 1
                response = await anext(responses, None)
        except (grpc.aio.AioRpcError, KeyError):
            pass
        except asyncio.CancelledError:
            task = asyncio.current_task()
            if not self._answer or (task and task.cancelling()):
                raise
        return self._last if holds else None

    async def _first_response(self, responses: AsyncIterator[bytes]) -> bytes | None:
        """grpcio shows an error that came with no headers as empty headers first. Passed on, they would stop a caller's
        retries. But a caller may wait for real ones before it speaks."""
        first = asyncio.ensure_future(anext(responses, None))
        try:
            await asyncio.wait([first], timeout=_EMPTY_HEADERS_SECONDS)
            if not first.done():
                await self._context.send_initial_metadata(())
            return await first
        finally:
            _discard(first)


def _discard(task: "asyncio.Future[Any]") -> None:
    """Its failure would only repeat the call's own."""
    task.cancel()
    task.add_done_callback(lambda _: task.cancelled() or task.exception())
