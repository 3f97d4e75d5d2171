"""Messages in and out of file descriptors, with backpressure. A descriptor may be a pipe, a terminal or a file."""

import asyncio
import os
import stat
from collections.abc import Callable
from contextlib import suppress

from effectcheck.entrances.stdio.framing import Messages, Overlong

_CHUNK_BYTES = 2**16
_HIGH_WATER_BYTES = 4 * 2**20
"""When this much waits for a slow reader, the other side is not read until it drains."""
_LINE_END_SECONDS = 0.1


class Reader:
    def __init__(
        self, fd: int, on_lines: Callable[[list[bytes | Overlong]], None], *, allow_headers: bool = False
    ) -> None:
        self.ended = asyncio.Event()
        self.messages = Messages(allow_headers=allow_headers)
        self._fd = fd
        self._on_lines = on_lines
        self._loop = asyncio.get_running_loop()
        self._paused_by: set[Writer] = set()
        self._next: asyncio.Handle | None = None
        self._line_end_timer: asyncio.Handle | None = None
        self._start()

    def pause(self, writer: "Writer") -> None:
        """Read nothing until each writer that is full has called `resume`."""
        self._paused_by.add(writer)
        self._stop()

    def resume(self, writer: "Writer") -> None:
        if writer in self._paused_by:
            self._paused_by.remove(writer)
            if not self._paused_by and not self.ended.is_set():
                self._start()

    def close(self) -> None:
        self._stop()
        self.ended.set()

    def _start(self) -> None:
        try:
            self._loop.add_reader(self._fd, self._read)
        except OSError:  # a file cannot be polled, and is always ready
            self._next = self._loop.call_soon(self._read_file)

    def _stop(self) -> None:
        self._loop.remove_reader(self._fd)
        if self._next:
            self._next.cancel()

    def _read_file(self) -> None:
        self._next = self._loop.call_soon(self._read_file)
        self._read()

    def _read(self) -> None:
        try:
            chunk = os.read(self._fd, _CHUNK_BYTES)
        except BlockingIOError:
            return
        except OSError:
            chunk = b""
        if self._line_end_timer:
            self._line_end_timer.cancel()
        self._on_lines(self.messages.feed(chunk) if chunk else self.messages.lines.end())
        if not chunk:
            self.close()
        elif chunk.endswith((b"}", b"}]")):
            self._line_end_timer = self._loop.call_later(_LINE_END_SECONDS, self._stop_waiting_for_line_end)

    def _stop_waiting_for_line_end(self) -> None:
        """Some programs write none, and work with a peer that parses a stream of JSON values."""
        if not self.ended.is_set():
            self._on_lines(self.messages.lines.end_if_json())


class Writer:
    """Lines wait until `flush`, so that those of one read go out in one write."""

    def __init__(self, fd: int) -> None:
        self.broken = asyncio.Event()
        self.empty = asyncio.Event()
        self.empty.set()
        self.fed_by: Reader | None = None
        """It is paused while too much is waiting here."""
        self.also_fed_by: Reader | None = None
        """The same, but only until there is room again: a reader whose requests the proxy itself has answered."""
        self.has_headers = False
        """Whether each line goes behind a Content-Length header."""
        self._fd = fd
        self._buffer = bytearray()
        self._loop = asyncio.get_running_loop()
        self._was_blocking = os.get_blocking(fd)
        if stat.S_ISFIFO(mode := os.fstat(fd).st_mode) or stat.S_ISSOCK(mode):
            os.set_blocking(fd, False)

    def write(self, line: bytes) -> None:
        if not self.broken.is_set():
            if self.has_headers:
                self._buffer += b"Content-Length: %d\r\n\r\n" % (len(line) + 1)
            self._buffer += line
            self._buffer += b"\n"

    def send(self, line: bytes) -> None:
        self.write(line)
        self.flush()

    def flush(self) -> None:
        if not self._buffer:
            return
        try:
            del self._buffer[: os.write(self._fd, self._buffer)]
        except BlockingIOError:
            pass
        except OSError:
            self._buffer.clear()
            self.broken.set()
        if self._buffer and self.empty.is_set():
            self.empty.clear()
            self._loop.add_writer(self._fd, self.flush)
        elif not self._buffer and not self.empty.is_set():
            self._loop.remove_writer(self._fd)
            self.empty.set()
        full = len(self._buffer) > _HIGH_WATER_BYTES
        for reader in filter(None, (self.fed_by, self.also_fed_by)):
            (reader.pause if full else reader.resume)(self)
        self.also_fed_by = self.also_fed_by if full else None

    def close(self) -> None:
        """Stop writing, and leave the descriptor as it was found."""
        self._loop.remove_writer(self._fd)
        self._buffer.clear()
        self.broken.set()
        self.empty.set()
        with suppress(OSError):
            os.set_blocking(self._fd, self._was_blocking)
