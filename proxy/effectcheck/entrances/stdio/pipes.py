"""Lines in and out of file descriptors, with backpressure. A descriptor may be a pipe, a terminal or a file."""

import asyncio
import os
import stat
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

MAX_LINE_BYTES = 256 * 2**20

_CHUNK_BYTES = 2**16
_HIGH_WATER_BYTES = 4 * 2**20
_EDGE_BYTES = 1024


class Overlong(NamedTuple):
    """The two ends of a line that is over the limit. Its id is at one of them."""

    start: bytes
    end: bytes


class Lines:
    """Cuts a stream of bytes into lines."""

    def __init__(self, limit: int = MAX_LINE_BYTES) -> None:
        self._limit = limit
        self._unfinished = bytearray()
        self._dropped_bytes = 0

    def feed(self, chunk: bytes) -> list[bytes | Overlong]:
        *whole, rest = chunk.split(b"\n")
        lines = [self._finish(whole.pop(0))] if whole and self._unfinished else []
        lines += [line if len(line) <= self._limit else self._finish(line) for line in whole]
        self._unfinished += rest
        if (middle := len(self._unfinished) - 2 * _EDGE_BYTES) > 0 and self._is_overlong():
            del self._unfinished[_EDGE_BYTES:-_EDGE_BYTES]
            self._dropped_bytes += middle
        return lines

    def end(self) -> list[bytes | Overlong]:
        """A last line that has no line end."""
        return [self._finish(b"")] if self._unfinished else []

    def _is_overlong(self) -> bool:
        return self._dropped_bytes + len(self._unfinished) > self._limit

    def _finish(self, piece: bytes) -> bytes | Overlong:
        self._unfinished += piece
        line, overlong = bytes(self._unfinished), self._is_overlong()
        self._unfinished, self._dropped_bytes = bytearray(), 0
        return Overlong(line[:_EDGE_BYTES], line[-_EDGE_BYTES:]) if overlong else line


class Reader:
    def __init__(self, fd: int, on_lines: Callable[[list[bytes | Overlong]], None]) -> None:
        self.ended = asyncio.Event()
        self._fd = fd
        self._on_lines = on_lines
        self._lines = Lines()
        self._loop = asyncio.get_running_loop()
        self._paused_by: set[Writer] = set()
        self._next: asyncio.Handle | None = None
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
        self._on_lines(self._lines.feed(chunk) if chunk else self._lines.end())
        if not chunk:
            self.close()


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
        self._fd = fd
        self._buffer = bytearray()
        self._loop = asyncio.get_running_loop()
        self._was_blocking = os.get_blocking(fd)
        if stat.S_ISFIFO(mode := os.fstat(fd).st_mode) or stat.S_ISSOCK(mode):
            os.set_blocking(fd, False)

    def write(self, line: bytes) -> None:
        if not self.broken.is_set():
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
