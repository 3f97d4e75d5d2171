"""The engine's thread, and how a thread or a task of the host waits for it."""

import asyncio
import atexit
import os
import threading
from collections.abc import Awaitable, Callable, Generator
from concurrent.futures import Future
from contextlib import suppress
from contextvars import Context, ContextVar
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

from effectcheck.config.load import Config
from effectcheck.entrances.assembly import assemble

T = TypeVar("T")

_THREAD = "effectcheck"
_CLOSE_SECONDS = 5
_PAUSE_SECONDS = 2


class Closed(RuntimeError):
    def __init__(self) -> None:
        super().__init__("the Verifier is closed")


class Waiter:
    """A thread or a task that waits for the engine, and meanwhile runs the jobs that it is given."""

    def __init__(self, *, blocks: bool) -> None:
        self.blocks = blocks
        self.loop = running_loop()
        self.waits = True
        self.jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        """Of one that blocks. None says that the wait is over."""


waiter: ContextVar[Waiter] = ContextVar("effectcheck_waiter")
"""Set in all that the engine does for a caller."""


def on_engine_thread() -> bool:
    return threading.current_thread().name == _THREAD


def running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


class Background:
    def __init__(self, config: Config, *, lasting: bool = True) -> None:
        """Returns once the run has its `before`, since the host may change things in its next line."""
        self.pid = os.getpid()
        self._loop = asyncio.new_event_loop()
        self._stopping = asyncio.Event()
        self._steps: set[asyncio.Task[Any]] = set()
        self._admitting = threading.RLock()
        self.is_open = True
        started: Future[None] = Future()
        self._thread = threading.Thread(
            target=Context().run, args=(self._run, config, lasting, started), name=_THREAD, daemon=True
        )
        _running.add(self)
        self._thread.start()
        try:
            started.result()
        except BaseException:
            self.stop()
            raise

    def start(self, work: Callable[[], Awaitable[T]], by: Waiter) -> "Future[T]":
        """Run it on the engine's loop, in a copy of the caller's context. It is never cancelled but by `close`."""
        outcome: Future[T] = Future()
        outcome.set_running_or_notify_cancel()

        async def step() -> None:
            waiter.set(by)
            try:
                result = await work()
            except BaseException as error:
                by.waits = False
                outcome.set_exception(error if isinstance(error, Exception) else Closed())
            else:
                by.waits = False
                outcome.set_result(result)

        def spawn() -> None:
            self._steps.add(task := self._loop.create_task(step()))
            task.add_done_callback(self._steps.discard)

        if not self.tell(spawn):
            outcome.set_exception(Closed())
        return outcome

    def tell(self, callback: Callable[[], object]) -> bool:
        """Have the engine's loop call it, and do not wait. False if that is closed."""
        if self.pid != os.getpid():  # a fork copies no thread
            return False
        with self._admitting:
            if self.is_open:
                self._loop.call_soon_threadsafe(callback)
            return self.is_open

    def stop(self) -> None:
        if self.pid == os.getpid():
            with self._admitting:
                self.tell(self._stopping.set)
                self.is_open = False

    def close(self) -> None:
        self.stop()
        if self.pid == os.getpid() and not on_engine_thread():
            self._thread.join()

    def pause(self, until: threading.Event) -> None:
        paused = threading.Event()

        def stand_still() -> None:
            paused.set()
            until.wait()

        if not on_engine_thread() and self.tell(stand_still):
            paused.wait(_PAUSE_SECONDS)

    def _run(self, config: Config, lasting: bool, started: "Future[None]") -> None:
        try:
            self._loop.run_until_complete(self._serve(config, lasting, started))
        except BaseException as error:
            if started.done():
                raise
            started.set_exception(error)
        finally:
            self.stop()
            self._loop.run_until_complete(_cancel_the_rest())
            self._loop.close()
            _running.discard(self)

    async def _serve(self, config: Config, lasting: bool, started: "Future[None]") -> None:
        async with assemble(config, lasting=lasting, in_host=True) as (self.engine, self.ledger, _):
            await self.engine.has_begun()
            started.set_result(None)
            await self._stopping.wait()
            if self._steps:
                await asyncio.wait(self._steps, timeout=_CLOSE_SECONDS)
            for step in self._steps:
                step.cancel()


async def _cancel_the_rest() -> None:
    if rest := asyncio.all_tasks() - {asyncio.current_task()}:
        for task in rest:
            task.cancel()
        await asyncio.wait(rest, timeout=_CLOSE_SECONDS)


class Step(Generic[T]):
    """Work for the engine. A coroutine awaits it, and other code calls `wait`."""

    def __init__(
        self, background: Background, work: Callable[[], Awaitable[T]], if_closed: Callable[[], T] | None = None
    ) -> None:
        """With no `if_closed` to give a result, it may raise `Closed`."""
        self._background = background
        self._work = work
        self._if_closed = if_closed

    def wait(self) -> T:
        me = Waiter(blocks=True)
        outcome = self._background.start(self._work, me)
        try:
            outcome.add_done_callback(lambda _: me.jobs.put(None))
            while job := me.jobs.get():
                job()
        finally:
            me.waits = False
        return self._result(outcome)

    def __await__(self) -> Generator[Any, None, T]:
        loop, done = asyncio.get_running_loop(), asyncio.Event()

        def wake(_: object) -> None:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(done.set)

        outcome = self._background.start(self._work, Waiter(blocks=False))
        outcome.add_done_callback(wake)
        yield from done.wait().__await__()
        return self._result(outcome)

    def _result(self, outcome: "Future[T]") -> T:
        return self._if_closed() if self._if_closed and isinstance(outcome.exception(), Closed) else outcome.result()


class Done(Step[T]):
    """A step that needs nothing of the engine."""

    def __init__(self, result: T) -> None:
        self._value = result

    def wait(self) -> T:
        return self._value

    def __await__(self) -> Generator[Any, None, T]:
        yield from ()
        return self._value


_running: set[Background] = set()
"""After a fork it also keeps the parent's, whose ledger the child must not close."""
_forks: dict[int, threading.Event] = {}


@atexit.register
def _close_all() -> None:
    for background in list(_running):
        background.close()


def _before_fork() -> None:
    """A child would inherit SQLite's note of an open transaction, and wait for it for ever."""
    forked = _forks[threading.get_ident()] = threading.Event()
    for background in list(_running):
        background.pause(forked)


os.register_at_fork(before=_before_fork, after_in_parent=lambda: _forks.pop(threading.get_ident()).set())
