"""Cuts a stream of bytes into messages: one a line, as MCP says, or each behind a Content-Length header."""

import json
import re
from contextlib import suppress
from typing import NamedTuple

MAX_LINE_BYTES = 256 * 2**20

_EDGE_BYTES = 1024
_HEADER = re.compile(rb"content-length: *(\d{1,15})\s*\Z|content-type:", re.IGNORECASE)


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
        self._ended_early = False

    def feed(self, chunk: bytes) -> list[bytes | Overlong]:
        if self._ended_early:  # the line end may only have been slow
            chunk, self._ended_early = chunk.lstrip(b"\r\n"), False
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

    def end_if_json(self) -> list[bytes | Overlong]:
        """Take what has no line end yet, if it is nothing but whole messages."""
        rest, found = self._unfinished.decode("latin-1").lstrip(), list[bytes | Overlong]()  # Latin-1 keeps each byte
        with suppress(ValueError, RecursionError):
            while rest and not self._dropped_bytes:
                end = json.JSONDecoder().raw_decode(rest)[1]
                found.append(rest[:end].encode("latin-1"))
                rest = rest[end:].lstrip()
        if rest or not found:
            return []
        self._unfinished, self._ended_early = bytearray(), True
        return found

    def _is_overlong(self) -> bool:
        return self._dropped_bytes + len(self._unfinished) > self._limit

    def _finish(self, piece: bytes) -> bytes | Overlong:
        self._unfinished += piece
        line, overlong = bytes(self._unfinished), self._is_overlong()
        self._unfinished, self._dropped_bytes = bytearray(), 0
        return Overlong(line[:_EDGE_BYTES], line[-_EDGE_BYTES:]) if overlong else line


class Messages:
    """The first message decides how the stream is cut. Either way, each message comes out as one line."""

    def __init__(self, *, allow_headers: bool) -> None:
        self.lines = Lines()
        self.has_headers: bool | None = None if allow_headers else False
        """None until the first message has shown it."""
        self._announced_bytes = 0
        self._missing_bytes = 0

    def feed(self, chunk: bytes) -> list[bytes | Overlong]:
        found: list[bytes | Overlong] = []
        while chunk and self.has_headers is not False:
            if self._missing_bytes:
                piece, chunk = chunk[: self._missing_bytes], chunk[self._missing_bytes :]
                self._missing_bytes -= len(piece)
                self.lines.feed(piece.replace(b"\n", b" "))  # in JSON a line end can only be white space
                found += [] if self._missing_bytes else self.lines.end()
            else:
                piece, line_end, chunk = chunk.partition(b"\n")
                found += [line for line in self.lines.feed(piece + line_end) if not self._take_header(line)]
        return found + self.lines.feed(chunk)

    def _take_header(self, line: bytes | Overlong) -> bool:
        """Whether the line belongs to the headers."""
        if isinstance(line, Overlong) or line.lstrip().startswith((b"{", b"[{")):
            self.has_headers, self._announced_bytes = bool(self.has_headers), 0
            return False
        if header := _HEADER.match(line):
            self._announced_bytes = int(header[1] or self._announced_bytes)
            return True
        if self._announced_bytes and not line.strip():
            self.has_headers, self._missing_bytes, self._announced_bytes = True, self._announced_bytes, 0
        return bool(self._announced_bytes or (self.has_headers and not line.strip()))
