"""The host's reads, called as looks.

A read may use things that belong to one thread or one event loop, such as a sqlite3 connection or an HTTP client.
So it runs where the write's caller waits, with the write's context variables.
"""

import asyncio
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextvars import Context, ContextVar, copy_context
from functools import partial
from typing import Any

from msgspec import Struct

from effectcheck.core.call import Call, Caller, Receipt
from effectcheck.core.observation import Undecidable
from effectcheck.engine.verifier import Verifier
from effectcheck.entrances.python.background import Waiter, on_engine_thread, waiter
from effectcheck.protocols.mcp.calls import may_mutate
from effectcheck.protocols.python.replies import Ending

_look_has_ended: ContextVar[threading.Event | None] = ContextVar("effectcheck_look", default=None)


def is_looking() -> bool:
    """Whether this code runs as part of a look. A task that a look started may outlive it."""
    has_ended = _look_has_ended.get()
    return on_engine_thread() or (has_ended is not None and not has_ended.is_set())


class Tool(Struct, frozen=True):
    definition: dict[str, Any]
    """In the shape of MCP's."""
    call: Callable[[dict[str, Any]], Any] | None = None
    """It may return an `Ending`. None for a tool that must not be called as a look."""
    awaits: bool = False
    """Whether `call` gives a coroutine."""


class ToolSet(Struct, frozen=True):
    """The tools that one call can see. Most calls use none, so each is made only when it is asked for."""

    definitions: dict[str, dict[str, Any]]
    find: Callable[[str], Tool | None]


class HostTools:
    """The tools beside the one that was called. It is a `ToolServer`."""

    def __init__(self, engine: Verifier, tools: ToolSet, last_loop: asyncio.AbstractEventLoop | None) -> None:
        """`last_loop` is the latest on which the host was seen."""
        self.tools = tools.definitions
        self._engine = engine
        self._find = tools.find
        self._last_loop = last_loop
        self._context = copy_context()

    async def read(self, tool: str, arguments: Mapping[str, Any]) -> Receipt:
        found = self._find(tool)
        if found is None:
            raise Undecidable(f"no function named {tool} is marked with reads=True, or more than one is")
        call = Call(
            wire="mcp", tool=tool, args=arguments, mutates=may_mutate(tool, self.tools), caller=Caller(server=self)
        )
        if found.call is None or self._engine.plan(call) is not None:
            raise Undecidable(f"{tool} is not known to be a read, so it is not called")
        by, context, read = waiter.get(), self._context.copy(), partial(found.call, dict(arguments))
        has_ended = threading.Event()
        context.run(_look_has_ended.set, has_ended)
        running = self._start_async(tool, read, by, context) if found.awaits else _start(read, by, context)
        running.add_done_callback(lambda _: has_ended.set())
        return (await asyncio.wrap_future(running)).receipt()

    def _start_async(self, tool: str, read: Callable[[], Any], by: Waiter, context: Context) -> "Future[Ending]":
        async def ending() -> Ending:
            try:
                return _ending(await read())
            except Exception as error:
                return Ending(error=error)

        loop = by.loop or self._last_loop
        if loop is None or loop.is_closed():
            return _start(partial(_on_a_new_loop, ending), by, context)
        if not loop.is_running() or (by.jobs is not None and loop is by.loop):
            # On any other loop it could fail in a way that reads as "not there", or spoil its own connections.
            raise Undecidable(f"{tool} is async, and its event loop stands still during this call, which is not")
        return context.run(asyncio.run_coroutine_threadsafe, ending(), loop)


def _start(read: Callable[[], Any], by: Waiter, context: Context) -> "Future[Ending]":
    outcome: Future[Ending] = Future()

    def job() -> None:
        if outcome.set_running_or_notify_cancel():  # or the look has run out of time
            try:
                outcome.set_result(_ending(context.run(read)))
            except Exception as error:
                outcome.set_result(Ending(error=error))

    if (jobs := by.jobs) is not None:
        jobs.put(job)
    elif by.loop and by.loop.is_running():
        by.loop.call_soon_threadsafe(job)
    else:  # a later look, at a call that was pending
        threading.Thread(target=job, name="effectcheck look", daemon=True).start()
    return outcome


def _ending(result: Any) -> Ending:
    return result if isinstance(result, Ending) else Ending(result)


def _on_a_new_loop(read: Callable[[], Any]) -> Any:
    """Not `asyncio.run`, which would take over SIGINT and the thread's event loop."""
    loop = asyncio.new_event_loop()
    try:
        return loop.run_until_complete(read())
    finally:
        loop.run_until_complete(loop.shutdown_asyncgens())
        loop.close()
