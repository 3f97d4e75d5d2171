"""One call of a tool in the host, from its plan to its verdict.

    with ToolCall(host, name, args, tools) as call:
        await call.begin()
        value = await tool() if call.may_run() else None
        judged = await call.end(value)

A call that leaves the block with no ending, as when it is cancelled, is judged as one with no reply.
"""

import asyncio
from collections.abc import Mapping
from contextvars import ContextVar
from functools import partial
from typing import Any, Self

from msgspec.structs import replace

from effectcheck.core.call import NO_REPLY, Call, Caller
from effectcheck.core.observation import Unavailable, is_whole
from effectcheck.core.recent_reads import MAX_ANSWER_BYTES
from effectcheck.engine.listener import Read
from effectcheck.engine.mutation import Mutation
from effectcheck.entrances.python.background import Closed, Done, Step
from effectcheck.entrances.python.host import Host, with_settings
from effectcheck.entrances.python.looks import ToolSet
from effectcheck.protocols.mcp.calls import is_known_to_write, may_mutate
from effectcheck.protocols.python.replies import Ending, Judged

_ATTRIBUTES = {"network.transport": "inproc"}
_current: ContextVar["ToolCall | None"] = ContextVar("effectcheck_call", default=None)


def outer_call(host: Host) -> "ToolCall | None":
    """The call whose tool is running this code."""
    call = _current.get()
    return call if call and call.host is host and not call.is_over else None


class ToolCall:
    def __init__(
        self,
        host: Host,
        name: str,
        args: Mapping[str, Any] | Unavailable,
        tools: ToolSet,
        *,
        by_adapter: bool = False,
    ) -> None:
        server = host.server(tools)
        self.host = host
        self.name = name
        self.by_adapter = by_adapter
        self.is_over = False
        self._run = host.run
        self._reads = host.reads_of(self._run)
        self._call = Call(
            wire="mcp",
            tool=name,
            args=args,
            mutates=may_mutate(name, server.tools),
            writes=is_known_to_write(name, server.tools),
            caller=Caller(server=server, reads=self._reads, in_process=True),
            attributes=_ATTRIBUTES,
        )
        self._background = host.background
        self._outer = outer_call(host)
        self._beginning: asyncio.Task[Any] | None = None
        self._mutation: Mutation | None = None
        self._read: Read | None = None
        self._has_started = False

    def __enter__(self) -> Self:
        self._previous = _current.get()
        _current.set(self)
        return self

    def __exit__(self, raised: type[BaseException] | None = None, *_: object) -> None:
        if self.is_over and self._mutation and raised and not issubclass(raised, Exception):
            self._background.tell(self._mutation.caller_left)  # it was cancelled while it was being judged
        _current.set(self._previous)  # not `reset`: a framework may end a call in another context
        self.close()

    def begin(self) -> Step[None]:
        """Wait for the turn, and look. Raises `Closed` or `Refused` if the tool must not run."""
        return Step(self._background, self._begin, self._begin_when_closed)

    def may_run(self) -> bool:
        """Ask just before running the tool. The retry guard holds back the repeat of a call that landed."""
        self._has_started = True
        return not (self._mutation and self._mutation.duplicate)

    def end(self, value: Any = None, error: BaseException | None = None, **known: Any) -> Step[Judged]:
        """`known` is what else `Ending` takes."""
        mutation, read, self.is_over = self._mutation, self._read, True
        if mutation is None:
            if read:
                self._background.tell(partial(self._note_read, read, Ending(value, error, **known)))
            return Done(Judged(value))
        ending = Ending(value, error, **known)
        if mutation.duplicate:
            return Done(mutation.deliver(ending))
        # A step is a task of its own, which goes on if the caller is cancelled.
        return Step(self._background, partial(mutation.answer, ending, shielded=False), ending.unmarked)

    def put_off(self) -> Step[None]:
        """The tool stopped to ask a person. It is called anew once there is an answer."""
        mutation = self._mutation
        if mutation is None:
            return Done(None)
        self.is_over = True
        return Step(self._background, mutation.asked if mutation.covered else mutation.called_off, lambda: None)

    def close(self) -> None:
        if not self.is_over:
            self.is_over = True
            Step(self._background, self._leave).start()

    @property
    def _is_inside_a_turn(self) -> bool:
        outer = self._outer
        return bool(outer and ((outer._mutation and outer._mutation.takes_turns) or outer._is_inside_a_turn))

    def _begin_when_closed(self) -> None:
        if self._call.mutates:
            raise Closed

    # These run on the engine's loop.

    async def _begin(self) -> None:
        engine = self._background.engine
        plan = engine.plan(self._call)
        if plan is None:
            self._read = engine.begin_read(self._call)
            return
        if self._run != plan.config.settings.run:
            plan = replace(plan, config=with_settings(plan.config, run=self._run))
        if self._is_inside_a_turn:  # it might wait for the very call that waits for it
            plan = replace(plan, config=with_settings(plan.config, turn_wait=0))
        self._beginning = asyncio.current_task()
        try:
            self._mutation = await engine.begin(plan)
        finally:
            self._beginning = None  # its context holds this call, and a cycle would be left to the host's collector
        if not self._mutation.duplicate:
            await self._mutation.forwarded()

    def _note_read(self, read: Read, ending: Ending) -> None:
        receipt, args = ending.receipt(), self._call.args
        read.ended(receipt)
        if isinstance(args, Mapping) and is_whole(args):
            answer = receipt.text if isinstance(receipt.text, str) else ""
            self._reads.add(self.name, lambda: args, answer[:MAX_ANSWER_BYTES].encode(errors="replace"))

    async def _leave(self) -> None:
        if self._read:
            self._read.ended(NO_REPLY)
        elif self._mutation and self._has_started:
            self._mutation.caller_left()
        elif self._mutation:
            await self._mutation.called_off()
        elif self._beginning:
            self._beginning.cancel()
