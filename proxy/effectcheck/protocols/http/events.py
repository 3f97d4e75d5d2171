"""Server-sent events, each kept with its own bytes."""

import re
from collections.abc import Iterator

from effectcheck.protocols.exact_json import escaped_like
from effectcheck.protocols.http.bodies import MAX_MESSAGE_BYTES, Unreadable

EVENT_STREAM = "text/event-stream"

_BOM = b"\xef\xbb\xbf"
_BOMS = re.compile(b"(?:%s)++" % _BOM)
_BLANK_LINE = re.compile(rb"\n\r\n|\n\n|\n\r|\r\r\n|\r\r")
_IDLE_LINES = re.compile(rb"(?:(?::[^\r\n]*+)?[\r\n])+")


class Event:
    """One event, or comments and blank lines that stand between events."""

    __slots__ = ("as_sent", "data", "id", "name", "raw", "retry_ms")

    def __init__(self, raw: bytes) -> None:
        self.as_sent = raw
        # Clients differ on a byte order mark. Without it, none reads other fields than the proxy does.
        self.raw = raw = _BOMS.sub(b"", raw, 1) if raw.startswith(_BOM) else raw
        self.name = b""
        self.id: bytes | None = None
        """An empty one says that the stream cannot be resumed."""
        self.retry_ms: int | None = None
        data = []
        for line in raw.splitlines():
            field, _, value = line.partition(b":")
            value = value.removeprefix(b" ")
            if field == b"data":
                data.append(value)
            elif field == b"event":
                self.name = value.strip()
            elif field == b"id" and b"\0" not in value:
                self.id = value
            elif field == b"retry" and value.isdigit():
                self.retry_ms = int(value[:9])
        self.data = b"\n".join(data)

    def with_data(self, data: bytes) -> bytes:
        """Its bytes with other data, and all else kept."""
        if data == self.data:
            return self.raw
        lines, data = self.raw.splitlines(), escaped_like(self.data, data)
        kept = [line for line in lines if line and line.partition(b":")[0] != b"data"]
        return b"\n".join([*kept, *(b"data: " + line for line in data.splitlines())]) + b"\n\n"


class Unfinished(Event):
    """What follows the last blank line of a stream. The standard discards it, but some clients act on it."""

    __slots__ = ()


class TooLong(Unreadable):
    """An event is over the limit."""

    def __init__(self, start: bytes) -> None:
        super().__init__(f"an event is over the limit of {MAX_MESSAGE_BYTES // 2**20} MB")
        self.start = start
        """All that has been read of it."""


def event_of(name: bytes, data: bytes) -> bytes:
    return Event(b"event: " + name).with_data(data)


class Splitter:
    def __init__(self) -> None:
        self.rest = bytearray()

    def feed(self, chunk: bytes) -> Iterator[Event]:
        """Raises `TooLong`."""
        rest, start = self.rest, 0
        searched = max(0, len(rest) - 1)
        rest += chunk
        # A comment that keeps the connection alive goes on at once, with or without a blank line.
        while found := _IDLE_LINES.match(rest, start) or _BLANK_LINE.search(rest, max(start, searched)):
            yield Event(bytes(rest[start : found.end()]))
            start = found.end()
        del rest[:start]
        if len(rest) > MAX_MESSAGE_BYTES:
            held = bytes(rest)
            rest.clear()
            raise TooLong(held)
