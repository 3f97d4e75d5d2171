"""Relays lines between the client and the wrapped server, until one of them ends."""

import asyncio
import logging
import math
import os
import signal
import time
from collections.abc import Callable, Coroutine
from typing import Any

from msgspec import UNSET

from effectcheck.core.call import Reply
from effectcheck.engine.verifier import MAX_MUTATIONS, Verifier
from effectcheck.entrances.mcp.catalog import ExpiringCatalog
from effectcheck.entrances.mcp.session import Session, Step
from effectcheck.entrances.stdio.child import EXIT_SECONDS, Child
from effectcheck.entrances.stdio.framing import MAX_LINE_BYTES, Overlong
from effectcheck.entrances.stdio.pipes import Reader, Writer
from effectcheck.protocols.exact_json import dump, escaped_like
from effectcheck.protocols.mcp import messages, outlines
from effectcheck.protocols.mcp.messages import Head, NotJson, key_of, peek
from effectcheck.telemetry import stderr

log = logging.getLogger(__name__)

_COLD_START_SECONDS = 30  # npx may first have to download the server
_LISTING_SECONDS = 2
_DRAIN_SECONDS = 5  # after a signal, whose sender may not wait long
_TOOLS_SECONDS = 60  # from 2026 on, only a client that subscribes is told that the tools have changed
_TOO_LONG = f"a line is over the limit of {MAX_LINE_BYTES // 2**20} MB"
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


class Relay:
    """It is also the `Link` over which the proxy sends requests of its own to the server."""

    headers = ()
    attributes = {"network.transport": "pipe"}
    deadline = None
    endpoint = ""

    def __init__(self, verifier: Verifier, child: Child, stdin: int, stdout: int) -> None:
        self._verifier = verifier
        self._child = child
        self._catalog = ExpiringCatalog(verifier, _TOOLS_SECONDS, math.inf)
        self._session = Session(verifier, self._catalog, ordered=True)
        self._work: set[asyncio.Task[None]] = set()
        self._batches: list[_Batch] = []
        self._server_spoke = False
        self._flushing: asyncio.Handle | None = None
        self._to_client = Writer(stdout)
        self._to_server = Writer(child.stdin.fileno())
        self._client = self._to_server.fed_by = Reader(stdin, self._client_lines, allow_headers=True)
        self._server = self._to_client.fed_by = Reader(child.stdout.fileno(), self._server_lines)

    @property
    def listing_seconds(self) -> float:
        return max(
            self._verifier.config.settings.budget, _LISTING_SECONDS if self._server_spoke else _COLD_START_SECONDS
        )

    async def send(self, request: dict[str, Any]) -> None:
        if self._to_server.broken.is_set() or self._server.ended.is_set():
            raise ConnectionError("the server has ended")
        self._to_server.send(dump(request))

    async def run(self, stop: "asyncio.Future[int]") -> int:
        """Until the client leaves, the server ends or `stop` gives a signal. Returns the server's exit code."""
        watching = asyncio.create_task(self._watch_launcher(stop))
        await _first(self._child.exited, self._server.ended, self._client.ended, self._to_client.broken, stop)
        watching.cancel()
        code = await self._stop_server(stop)

        grace = self._verifier.config.settings.grace
        await _first(self._server.ended, self._to_client.broken, self._server_went_quiet(), seconds=grace)
        self._server.close()
        while self._work or self._session.open_requests:
            for reply in await self._session.fail(f"the server ended with exit code {code} before it replied"):
                self._answer(reply)
            if self._work:
                await asyncio.wait(self._work, timeout=0.05)
        for batch in self._batches:
            if batch.replies:
                self._to_client.write(messages.join(batch.replies))
        self._to_client.flush()
        await _first(self._to_client.empty, seconds=grace)
        self._to_client.close()
        return code

    async def _stop_server(self, stop: "asyncio.Future[int]") -> int:
        """Let open calls finish, then tell the server what the proxy was told, and give it `grace` to end."""
        exited, grace = self._child.exited, self._verifier.config.settings.grace
        # The server's stdin stays open for now, since open calls may still have to be sent or read back.
        if self._client.ended.is_set():
            await _first(exited, self._server.ended, self._drained(), stop, seconds=grace)
        else:
            await _first(exited, self._server.ended, self._drained(), seconds=min(grace, _DRAIN_SECONDS))
        if not stop.done():
            self._close_server_input()
            # If the server has closed its stdout, open requests can only fail, and must not wait long for that.
            doomed = self._server.ended.is_set() and self._session.open_requests
            await _first(exited, stop, seconds=EXIT_SECONDS if doomed else max(grace, EXIT_SECONDS))
        if not stop.done():
            if not exited.done():
                log.warning("the server gets TERM, since it did not end when its stdin was closed")
            return await self._child.stop()
        stopping = asyncio.create_task(self._child.stop(stop.result(), grace))
        # The end of its input could make the server exit before it has handled the signal, so that comes later.
        await _first(stopping, self._client.ended, seconds=grace / 2)
        self._close_server_input()
        return await stopping

    def _close_server_input(self) -> None:
        if not self._child.stdin.closed:
            self._client.close()
            self._to_server.close()
            self._child.stdin.close()

    async def _watch_launcher(self, stop: "asyncio.Future[int]") -> None:
        """Its death need not close the pipes, and counts as TERM. The same poll lets the list of tools expire."""
        parent = os.getppid()
        while os.getppid() == parent:
            await asyncio.sleep(0.5)
            self._catalog.refresh()
        if not stop.done():
            stop.set_result(signal.SIGTERM)

    async def _drained(self) -> None:
        while self._session.has_open_mutations or self._work or not self._to_server.empty.is_set():
            await asyncio.sleep(0.01)

    async def _server_went_quiet(self) -> None:
        """A process that left the server's group may keep its stdout open for ever."""
        quiet_since = time.monotonic()
        while time.monotonic() - quiet_since < 0.5:
            await asyncio.sleep(0.05)
            quiet_since = quiet_since if self._to_client.empty.is_set() else time.monotonic()

    def _client_lines(self, lines: list[bytes | Overlong]) -> None:
        if self._client.messages.has_headers and not self._to_server.has_headers:
            self._to_server.has_headers = self._to_client.has_headers = True
            self._server.messages.has_headers = None  # only now, or a header in its log could be taken for one
        for line in lines:
            if isinstance(line, bytes):
                self._from_client(line)
            elif (head := _head_of(line)).is_reply:
                self._to_server.write(_too_long(head, messages.NO_REPLY))
            else:
                self._take(Step(answer=_too_long(head, messages.REFUSED)), line.start)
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

    def _server_lines(self, lines: list[bytes | Overlong]) -> None:
        self._to_client.has_headers = self._server.messages.has_headers is not False
        for line in lines:
            if isinstance(line, bytes):
                self._from_server(line)
                continue
            log.error("the server's output was dropped: %s", _TOO_LONG)
            if (head := _head_of(line)).id is UNSET:
                continue
            if head.is_reply:
                self._from_server(_too_long(head, messages.NO_REPLY), Reply.NONE)
            elif head.method is not None:
                self._to_server.write(_too_long(head, messages.REFUSED))
        self._flush()

    def _from_server(self, line: bytes, kind: Reply | None = None) -> None:
        try:
            reply = self._session.from_server(line, kind)
        except NotJson:
            if line.strip() == b"{" and not self._server_spoke:
                log.warning("the server seems to spread a message over several lines; MCP takes one message a line")
            if line.strip():
                stderr.pass_on(line)  # only protocol goes to stdout
            return
        self._server_spoke = True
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


def _head_of(line: Overlong) -> Head:
    try:
        head = peek(outlines.from_edges(*line))
    except NotJson:
        return Head()
    assert isinstance(head, Head)
    return head


def _too_long(head: Head, code: int) -> bytes:
    return dump(messages.error_reply(None if head.id is UNSET else head.id, code, _TOO_LONG))


async def _first(
    *events: "asyncio.Event | asyncio.Future[Any] | Coroutine[Any, Any, None]", seconds: float | None = None
) -> None:
    """Wait until one of them has happened. A future among them is left running."""
    waits = [asyncio.ensure_future(event.wait() if isinstance(event, asyncio.Event) else event) for event in events]
    await asyncio.wait(waits, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
    for wait in waits:
        if wait not in events:
            wait.cancel()
