"""One call on its way through: what the engine is told of it."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from grpc import StatusCode

from effectcheck.core.call import TRACE_KEYS, Call, Caller, Receipt, Reply
from effectcheck.core.errors import Refused
from effectcheck.core.fingerprints import is_of_one_attempt
from effectcheck.core.observation import Unavailable
from effectcheck.engine.listener import Read
from effectcheck.engine.mutation import Mutation
from effectcheck.engine.verifier import Verifier
from effectcheck.entrances.grpc.upstream import Upstream
from effectcheck.network.grpc.reflection import NoSchema
from effectcheck.protocols.grpc import metadata
from effectcheck.protocols.grpc.descriptors import Method, as_tools, named_as_read
from effectcheck.protocols.grpc.ending import CallEnding, Ending, as_error, defused, refusal

_NOT_DECODED = Unavailable("the request of a read is not decoded")


class RelayedCall:
    """Use it in a `with` block, which tells the engine if the caller leaves before it has its answer."""

    def __init__(self, verifier: Verifier, upstream: Upstream, name: str, method: Method | None, context: Any) -> None:
        self.verifier = verifier
        self.upstream = upstream
        self.name = name
        self.method = method
        self.context = context
        self.metadata = metadata.relayed(context.invocation_metadata())
        """What goes upstream."""
        left = context.time_remaining()
        self.deadline = None if left is None else time.monotonic() + left
        self._ruled = verifier.has_rules_for("grpc", name)
        self._no_schema = Unavailable("the server's reflection did not answer in time")
        self._mutation: Mutation | None = None
        self._read: Read | None = None

    def __enter__(self) -> "RelayedCall":
        return self

    def __exit__(self, *_: object) -> None:
        if self._mutation:
            self._mutation.caller_left()
        if self._read:
            self._read.ended()

    @property
    def seconds(self) -> float | None:
        """How long the caller still waits."""
        return None if self.deadline is None else max(0, self.deadline - time.monotonic())

    @cached_property
    def headers(self) -> Sequence[tuple[str, str]]:
        return [(key, value) for key, value in self.context.invocation_metadata() if isinstance(value, str)]

    @property
    def binary_metadata(self) -> list[tuple[str, bytes]]:
        """What of it may tell this call from another. It has no place among `headers`, which are text."""
        given = self.context.invocation_metadata()
        return [(key, value) for key, value in given if isinstance(value, bytes) and not is_of_one_attempt(key)]

    @property
    def may_mutate(self) -> bool:
        return self._ruled or not self._reads

    @property
    def _reads(self) -> bool:
        return self.method.reads if self.method else named_as_read(self.name)

    async def learn_method(self) -> None:
        """Without its description a call still passes, but its arguments cannot be read."""
        if self.method is None and self.may_mutate:
            budget, left = self.verifier.config.settings.budget, self.seconds
            try:
                async with asyncio.timeout(budget if left is None else min(budget, left / 4)):
                    self.method = await self.upstream.schema.method(self.name, self.metadata)
            except NoSchema as cause:
                self._no_schema = Unavailable(str(cause))
            except TimeoutError:
                pass

    async def unary(self, request: bytes) -> Ending:
        if answer := await self.begin(request):
            return answer
        ending = await self.upstream.unary(self.name, request, self.metadata, self.seconds)
        return await self.end(ending, ending.reply, ending.response)

    async def begin(self, request: bytes | Unavailable, *, streamed: bool = False) -> Ending | None:
        """None says to forward the call. Otherwise this is its answer."""
        verifier = self.verifier
        heard = verifier.listener.hears_reads and not self._read
        if not self.may_mutate and not heard:
            return None
        wanted = self.may_mutate or verifier.config.settings.trace_values
        call = self._call(await self._args(request) if wanted else _NOT_DECODED, request, streamed)
        plan = verifier.plan(call) if self.may_mutate else None
        if plan is None:
            if heard:
                self._read = verifier.begin_read(call)
                self.metadata = metadata.with_trace(self.metadata, self._read.trace)
            return None
        try:
            mutation = await verifier.begin(plan)
        except Refused as refused:
            return refusal(refused)
        if mutation.duplicate:
            return as_error(Ending(StatusCode.ALREADY_EXISTS), mutation.duplicate)
        self._mutation = mutation
        self.metadata = metadata.with_trace(self.metadata, mutation.trace)
        await mutation.forwarded()
        return None

    async def begin_again(self, request: bytes) -> Ending | None:
        """The first request of a stream has come, after the stream had to be opened without it."""
        if not self.may_mutate:
            return None
        mutation, self._mutation = self._mutation, None
        if mutation:
            await mutation.called_off()
        return await self.begin(request, streamed=True)

    async def lose_args(self) -> Ending | None:
        """A second request has come. A rule that took the first for a read says nothing of this one."""
        cause = "the call has more than one request message"
        if self._mutation:
            self._mutation.lose_args(cause)
            return None
        return await self.begin(Unavailable(cause), streamed=True)

    def passing(self, response: bytes) -> bytes:
        """One response of a stream, as the caller gets it."""
        return defused(response, self.method) if self._mutation else response

    async def end(self, ending: Ending, reply: Reply, response: bytes | None) -> Ending:
        """The ending as the caller gets it. `response` is the last that the upstream gave."""
        if self._read:
            self._read.ended(Receipt(reply=reply, status=ending.code.name))
        if not self._mutation:
            return ending
        data = None if response is None or reply is Reply.NONE else await self._decoded(response, response=True)
        answer = await self._mutation.answer(CallEnding(ending, reply, data, self.method))
        if self.seconds != 0:  # past its deadline, the caller has left
            self._mutation = None
        return answer

    def _call(self, args: Mapping[str, Any] | Unavailable, request: object, streamed: bool) -> Call:
        headers = dict(self.headers)
        return Call(
            wire="grpc",
            tool=self.name,
            args=args,
            streamed=streamed,
            more_input=[request, self.binary_metadata],  # the bytes may hold fields that no descriptor knows
            mutates=not self._reads,
            caller=Caller(headers=self.headers, methods=as_tools(self.method.service) if self.method else {}),
            run=headers.get(metadata.RUN),
            deadline=self.deadline,
            trace={key: headers[key] for key in TRACE_KEYS if key in headers},
            attributes=self.upstream.attributes,
        )

    async def _args(self, request: bytes | Unavailable) -> Mapping[str, Any] | Unavailable:
        args = request if isinstance(request, Unavailable) else await self._decoded(request, response=False)
        # A request may be a bare wrapper, such as a StringValue.
        return args if isinstance(args, dict | Unavailable) else {"value": args}

    async def _decoded(self, raw: bytes, *, response: bool) -> Any:
        if self.method is None:
            return self._no_schema
        return await self.upstream.schema.decode(self.method, raw, self.metadata, response=response)
