"""Relays lines between a client on stdio and a server, wherever that is."""

import asyncio
import math
import os
import signal
from collections.abc import Callable, Coroutine, Mapping, Sequence
from typing import Any, Protocol

from msgspec import UNSET

from effectcheck.core.call import Reply
from effectcheck.engine.verifier import MAX_MUTATIONS, Verifier
from effectcheck.entrances.mcp.catalog import ExpiringCatalog
from effectcheck.entrances.mcp.session import Session, Step
from effectcheck.entrances.stdio.framing import MAX_LINE_BYTES, Overlong
from effectcheck.entrances.stdio.pipes import Reader, Writer
from effectcheck.protocols.exact_json import dump, escaped_like
from effectcheck.protocols.mcp import messages, outlines
from effectcheck.protocols.mcp.messages import Head, NotJson, key_of, peek

DRAIN_SECONDS = 5  # after a signal, whose sender may not wait long
_TOOLS_SECONDS = 60  # from 2026 on, only a client that subscribes is told that the tools have changed
TOO_LONG = f"a line is over the limit of {MAX_LINE_BYTES // 2**20} MB"
_INVALID_MEMBER = dump(messages.error_reply(None, messages.INVALID_REQUEST, "a member of the batch is not a request"))


class _Batch:
    """A batch that was split so that its calls can take turns. Its replies go back as one."""

    def __init__(self, parts: list[bytes]) -> None:
        self.messages: list[bytes] = []
        self.awaited: list[Any] = []
        self.replies: list[bytes] = []
        for part in parts:
            head = peek(part) if part.startswith(b"{") else None
            if not isinstance(head, Head) or (head.method is None and not head.is_reply):
                # Sent alone, its error would come outside the batch, and a nested array would run as a batch.
                self.replies.append(_INVALID_MEMBER)
                continue
            self.messages.append(part)
            if head.method is not None and head.id is not UNSET:
                self.awaited.append(key_of(head.id))


class ToServer(Protocol):
    @property
    def empty(self) -> asyncio.Event: ...

    def write(self, line: bytes) -> None: ...

    def flush(self) -> None: ...


class Relay:
    """A subclass has the server's side. It is also the `Link` over which the proxy sends requests of its own."""

    headers: Sequence[tuple[str, str]] = ()
    attributes: Mapping[str, str | int] = {"network.transport": "pipe"}
    deadline = None
    endpoint = ""
    _to_server: ToServer

    def __init__(self, verifier: Verifier, stdin: int, stdout: int) -> None:
        self._verifier = verifier
        self._catalog = ExpiringCatalog(verifier, _TOOLS_SECONDS, math.inf)
        self._session = Session(verifier, self._catalog, ordered=True)
        self._work: set[asyncio.Task[None]] = set()
        self._batches: list[_Batch] = []
        self._flushing: asyncio.Handle | None = None
        self._to_client = Writer(stdout)
        self._client = Reader(stdin, self._client_lines, allow_headers=True)

    @property
    def listing_seconds(self) -> float:
        raise NotImplementedError

    async def send(self, request: dict[str, Any]) -> None:
        self._to_server.write(dump(request))
        self._to_server.flush()

    async def _finish(self, cause: str) -> None:
        """Answer what is still open with an error, and give the client `grace` to read all that is left."""
        while self._work or self._session.open_requests:
            for reply in await self._session.fail(cause):
                self._answer(reply)
            if self._work:
                await asyncio.wait(self._work, timeout=0.05)
        for batch in self._batches:
            if batch.replies:
                self._to_client.write(messages.join(batch.replies))
        self._to_client.flush()
        await first_of(self._to_client.empty, seconds=self._verifier.config.settings.grace)
        self._to_client.close()

    async def _watch_launcher(self, stop: "asyncio.Future[int]") -> None:
        """Treat the death of the parent process as SIGTERM, since it need not close the pipes.

        The same poll lets the list of tools expire.
        """
        parent = os.getppid()
        while os.getppid() == parent:
            await asyncio.sleep(0.5)
            self._catalog.refresh()
        if not stop.done():
            stop.set_result(signal.SIGTERM)

    async def _drained(self) -> None:
        while self._session.has_open_mutations or self._work or not self._to_server.empty.is_set():
            await asyncio.sleep(0.01)

    def _client_lines(self, lines: list[bytes | Overlong]) -> None:
        for line in lines:
            if isinstance(line, bytes):
                self._from_client(line)
            elif (head := head_of(line)).is_reply:
                self._to_server.write(too_long(head, messages.NO_REPLY))
            else:
                self._take(Step(answer=too_long(head, messages.REFUSED)), line.start)
        self._flush()

    def _from_client(self, line: bytes) -> None:
        # Calls are refused rather than left unread, since answers and cancellations come behind them.
        busy = len(self._work) - self._session.held_reads >= MAX_MUTATIONS
        step = self._session.from_client(line, self, busy=busy)
        if step is None:
            self._to_server.write(line)
            if self._batches and b"notifications/cancelled" in line:
                self._cancelled_in_batch(line)
        elif isinstance(step, Step):
            self._take(step, line)
        else:
            self._later(step, lambda ready: self._take(ready, line))

    def _take(self, step: Step, line: bytes) -> None:
        if step.forward is not None:
            self._to_server.write(escaped_like(line, step.forward))
        elif step.answer is not None:
            self._answer(step.answer)
            self._to_client.also_fed_by = self._client
        elif step.parts is not None:
            if (batch := _Batch(step.parts)).awaited:
                self._batches.append(batch)
            elif batch.replies:
                self._answer(messages.join(batch.replies))
            for part in batch.messages:
                self._from_client(part)

    def _from_server(self, line: bytes, kind: Reply | None = None) -> None:
        """Raises `NotJson`."""
        reply = self._session.from_server(line, kind)
        if isinstance(reply, bytes | None):
            self._answer(reply and escaped_like(line, reply))
        else:
            self._later(reply, lambda ready: self._answer(ready and escaped_like(line, ready)))

    def _answer(self, message: bytes | None) -> None:
        if message is None:
            return
        head = peek(message) if self._batches else None
        if not (isinstance(head, Head) and head.is_reply and self._add_to_batch(key_of(head.id), message)):
            self._to_client.write(message)

    def _cancelled_in_batch(self, line: bytes) -> None:
        if isinstance(head := peek(line), Head) and head.params:
            self._add_to_batch(key_of(head.params.request_id), None)

    def _add_to_batch(self, key: Any, reply: bytes | None) -> bool:
        """Returns whether a batch was waiting for this reply. A batch that is now complete is answered."""
        batch = next((batch for batch in self._batches if key in batch.awaited), None)
        if batch:
            batch.awaited.remove(key)
            batch.replies += [reply] if reply else []
            if not batch.awaited:
                self._batches.remove(batch)
                self._answer(messages.join(batch.replies) if batch.replies else None)
        return batch is not None

    def _later(self, work: Coroutine[Any, Any, Any], then: Callable[[Any], None]) -> None:
        async def finish() -> None:
            try:
                then(await work)
                # Calls that shared a commit go on in one round of the loop, and so share a write and a wake-up.
                self._flushing = self._flushing or asyncio.get_running_loop().call_soon(self._flush)
            finally:
                self._work.discard(task)

        task = asyncio.create_task(finish())
        self._work.add(task)

    def _flush(self) -> None:
        self._flushing = None
        self._to_server.flush()
        self._to_client.flush()


def head_of(line: Overlong) -> Head:
    try:
        head = peek(outlines.from_edges(*line))
    except NotJson:
        return Head()
    assert isinstance(head, Head)
    return head


def too_long(head: Head, code: int) -> bytes:
    return dump(messages.error_reply(None if head.id is UNSET else head.id, code, TOO_LONG))


async def first_of(
    *events: "asyncio.Event | asyncio.Future[Any] | Coroutine[Any, Any, None]", seconds: float | None = None
) -> None:
    """Wait until one of them has happened. A future among them is left running."""
    waits = [asyncio.ensure_future(event.wait() if isinstance(event, asyncio.Event) else event) for event in events]
    await asyncio.wait(waits, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
    for wait in waits:
        if wait not in events:
            wait.cancel()
