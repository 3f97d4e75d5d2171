"""Relays lines between the client and the wrapped server's process, until one of them ends."""

import asyncio
import logging
import time
from typing import Any

from msgspec import UNSET

from effectcheck.core.call import Reply
from effectcheck.engine.verifier import Verifier
from effectcheck.entrances.stdio.child import EXIT_SECONDS, Child
from effectcheck.entrances.stdio.framing import Overlong
from effectcheck.entrances.stdio.pipes import Reader, Writer
from effectcheck.entrances.stdio.relay import DRAIN_SECONDS, TOO_LONG, Relay, first_of, head_of, too_long
from effectcheck.protocols.mcp import messages
from effectcheck.protocols.mcp.messages import NotJson
from effectcheck.telemetry import stderr

log = logging.getLogger(__name__)

_COLD_START_SECONDS = 30  # npx may first have to download the server
_LISTING_SECONDS = 2


class ChildRelay(Relay):
    _to_server: Writer

    def __init__(self, verifier: Verifier, child: Child, stdin: int, stdout: int) -> None:
        super().__init__(verifier, stdin, stdout)
        self._child = child
        self._server_spoke = False
        self._to_server = Writer(child.stdin.fileno())
        self._to_server.fed_by = self._client
        self._server = self._to_client.fed_by = Reader(child.stdout.fileno(), self._server_lines)

    @property
    def listing_seconds(self) -> float:
        return max(
            self._verifier.config.settings.budget, _LISTING_SECONDS if self._server_spoke else _COLD_START_SECONDS
        )

    async def send(self, request: dict[str, Any]) -> None:
        if self._to_server.broken.is_set() or self._server.ended.is_set():
            raise ConnectionError("the server has ended")
        await super().send(request)

    async def run(self, stop: "asyncio.Future[int]") -> int:
        """Until the client leaves, the server ends or `stop` gives a signal. Returns the server's exit code."""
        watching = asyncio.create_task(self._watch_launcher(stop))
        await first_of(self._child.exited, self._server.ended, self._client.ended, self._to_client.broken, stop)
        watching.cancel()
        code = await self._stop_server(stop)

        grace = self._verifier.config.settings.grace
        await first_of(self._server.ended, self._to_client.broken, self._server_went_quiet(), seconds=grace)
        self._server.close()
        await self._finish(f"the server ended with exit code {code} before it replied")
        return code

    async def _stop_server(self, stop: "asyncio.Future[int]") -> int:
        """Let open calls finish, then tell the server what the proxy was told, and give it `grace` to end."""
        exited, grace = self._child.exited, self._verifier.config.settings.grace
        # The server's stdin stays open for now, since open calls may still have to be sent or read back.
        if self._client.ended.is_set():
            await first_of(exited, self._server.ended, self._drained(), stop, seconds=grace)
        else:
            await first_of(exited, self._server.ended, self._drained(), seconds=min(grace, DRAIN_SECONDS))
        if not stop.done():
            self._close_server_input()
            # If the server has closed its stdout, open requests can only fail, and must not wait long for that.
            doomed = self._server.ended.is_set() and self._session.open_requests
            await first_of(exited, stop, seconds=EXIT_SECONDS if doomed else max(grace, EXIT_SECONDS))
        if not stop.done():
            if not exited.done():
                log.warning("the server gets TERM, since it did not end when its stdin was closed")
            return await self._child.stop()
        stopping = asyncio.create_task(self._child.stop(stop.result(), grace))
        # The end of its input could make the server exit before it has handled the signal, so that comes later.
        await first_of(stopping, self._client.ended, seconds=grace / 2)
        self._close_server_input()
        return await stopping

    def _close_server_input(self) -> None:
        if not self._child.stdin.closed:
            self._client.close()
            self._to_server.close()
            self._child.stdin.close()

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
        super()._client_lines(lines)

    def _server_lines(self, lines: list[bytes | Overlong]) -> None:
        self._to_client.has_headers = self._server.messages.has_headers is not False
        for line in lines:
            if isinstance(line, bytes):
                self._from_server(line)
                continue
            log.error("the server's output was dropped: %s", TOO_LONG)
            if (head := head_of(line)).id is UNSET:
                continue
            if head.is_reply:
                self._from_server(too_long(head, messages.NO_REPLY), Reply.NONE)
            elif head.method is not None:
                self._to_server.write(too_long(head, messages.REFUSED))
        self._flush()

    def _from_server(self, line: bytes, kind: Reply | None = None) -> None:
        try:
            super()._from_server(line, kind)
            self._server_spoke = True
        except NotJson:
            if line.strip() == b"{" and not self._server_spoke:
                log.warning("the server seems to spread a message over several lines; MCP takes one message a line")
            if line.strip():
                stderr.pass_on(line)  # only protocol goes to stdout
