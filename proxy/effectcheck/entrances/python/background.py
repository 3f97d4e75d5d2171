"""The engine's thread, and how a thread or a task of the host waits for it."""

import asyncio
import atexit
import os
import threading
from collections.abc import Awaitable, Callable, Generator
from concurrent.futures import Future
from contextvars import Context, ContextVar
from functools import partial
from queue import SimpleQueue
from typing import Any, Generic, TypeVar, cast

from effectcheck.config.load import Config
from effectcheck.entrances.assembly import assemble
from effectcheck.entrances.python.handover import Inbox, Loop, Outbox

T = TypeVar("T")
Job = Callable[[], None]

_THREAD = "effectcheck"
_CLOSE_SECONDS = 5
_PAUSE_SECONDS = 2


class Closed(RuntimeError):
    def __init__(self) -> None:
        super().__init__("the Verifier is closed")


class Waiter:
    """A thread or a task that waits for a step of the engine. A thread meanwhile runs the jobs that it is given."""

    result: Any = None
    error: Exception | None = None

    def __init__(self, jobs: SimpleQueue[Job | None] | None = None, done: asyncio.Future[None] | None = None) -> None:
        """A thread waits for None among its `jobs`, and a task for `done`. With neither, nobody waits."""
        self.loop = done.get_loop() if done else running_loop()
        self.jobs = jobs
        """None once the wait is over."""
        self.done = done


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
        self.is_inherited = False
        self._loop = asyncio.new_event_loop()
        self._inbox = Inbox(self._loop)
        self._outbox = Outbox(self._loop)
        self._stopping = asyncio.Event()
        self._steps: dict[Waiter, asyncio.Task[None]] = {}
        self._admitting = threading.RLock()
        self._is_open = True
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

    def start(self, work: Callable[[], Awaitable[Any]], by: Waiter) -> bool:
        """Run it on the engine's loop, in a copy of the caller's context. False if that is closed."""
        is_taken = self.tell(partial(self._begin_step, work, by), by.loop if by.done else None)
        if not is_taken:
            by.error = Closed()
        return is_taken

    def tell(self, callback: Callable[[], object], sender: Loop | None = None) -> bool:
        """Have the engine's loop call it, and do not wait. False if that is closed. `sender` is as in `Inbox.put`."""
        with self._admitting:
            if self._is_open:
                self._inbox.put(callback, sender)
            return self._is_open

    def stop(self) -> None:
        with self._admitting:
            self.tell(self._stopping.set)
            self._is_open = False

    def close(self) -> None:
        self.stop()
        if not self.is_inherited and not on_engine_thread():
            self._thread.join()

    def disown(self) -> None:
        """Stop using the thread. This runs in the child of a fork, which has no copy of it."""
        self.is_inherited, self._is_open, self._admitting = True, False, threading.RLock()

    def pause(self, until: threading.Event) -> None:
        paused = threading.Event()

        def stand_still() -> None:
            paused.set()
            until.wait()

        if not on_engine_thread() and self.tell(stand_still):
            paused.wait(_PAUSE_SECONDS)

    def _begin_step(self, work: Callable[[], Awaitable[Any]], by: Waiter) -> None:
        self._steps[by] = self._loop.create_task(self._step(work, by))

    async def _step(self, work: Callable[[], Awaitable[Any]], by: Waiter) -> None:
        waiter.set(by)
        try:
            by.result = await work()
        except BaseException as error:
            by.error = error if isinstance(error, Exception) else Closed()
        del self._steps[by]
        jobs, by.jobs = by.jobs, None
        if jobs:
            jobs.put(None)
        elif by.done:
            self._outbox.put(by.done)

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
                await asyncio.wait(self._steps.values(), timeout=_CLOSE_SECONDS)
            for step in list(self._steps.values()):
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
        jobs: SimpleQueue[Job | None] = SimpleQueue()
        is_taken = self._background.start(self._work, me := Waiter(jobs=jobs))
        try:
            while is_taken and (job := jobs.get()):
                job()
        finally:
            me.jobs = None
        return self._result(me)

    def __await__(self) -> Generator[Any, None, T]:
        done = asyncio.get_running_loop().create_future()
        if self._background.start(self._work, me := Waiter(done=done)):
            yield from done
        return self._result(me)

    def start(self) -> None:
        """Start the work without waiting for it."""
        self._background.start(self._work, Waiter())

    def _result(self, me: Waiter) -> T:
        if self._if_closed and isinstance(me.error, Closed):
            return self._if_closed()
        if me.error:
            raise me.error
        return cast(T, me.result)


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


def _after_fork_in_parent() -> None:
    _forks.pop(threading.get_ident()).set()


def _after_fork_in_child() -> None:
    for background in _running:
        background.disown()


os.register_at_fork(before=_before_fork, after_in_parent=_after_fork_in_parent, after_in_child=_after_fork_in_child)
