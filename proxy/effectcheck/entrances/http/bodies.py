"""Bodies, held in memory only up to a limit."""

import asyncio
import zlib
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress

from aiohttp import StreamReader
from multidict import MultiMapping

MAX_BODY_BYTES = 16 * 2**20
"""A larger body is relayed unread."""
MAX_MESSAGE_BYTES = 64 * 2**20
"""Of an MCP message or an event."""
READABLE_CODINGS = frozenset({"identity", "gzip", "x-gzip", "deflate"})
PIECE_BYTES = 2**18


class Unreadable(ValueError):
    """The bytes cannot be decoded within the limits. The caller may read the message."""


class Body:
    """The start of a body, and the stream with the rest of it if there is any."""

    __slots__ = ("rest", "start")

    def __init__(self, start: bytes = b"", rest: StreamReader | None = None) -> None:
        self.start = start
        self.rest = rest

    @classmethod
    async def read(cls, stream: StreamReader, limit: int, seconds: float | None = None) -> "Body":
        """To its end, or until it is over the limit or the time is up."""
        if stream.is_eof() and stream.total_bytes <= limit:  # a small body comes with its headers
            return cls(stream.read_nowait())
        chunks: list[bytes] = []
        size = 0
        with suppress(TimeoutError):
            async with asyncio.timeout(None if stream.is_eof() else seconds):
                while size <= limit:
                    if not (chunk := await stream.readany()):
                        return cls(b"".join(chunks))
                    chunks.append(chunk)
                    size += len(chunk)
        return cls(b"".join(chunks), stream)

    async def chunks(self) -> AsyncIterator[bytes]:
        start, self.start = self.start, b""
        if start:
            yield start
        del start
        while self.rest and (chunk := await self.rest.readany()):
            yield chunk

    def decoded(self, coding: str, limit: int = MAX_BODY_BYTES) -> bytes:
        """All of it, decompressed. Raises `Unreadable`."""
        if self.rest:
            raise Unreadable(f"the body is a stream, or over the limit of {limit // 2**20} MB")
        if coding == "identity" or not self.start:
            return self.start
        inflater, whole = Inflater(coding), bytearray()
        for piece in inflater.feed(self.start):
            whole += piece
            if len(whole) > limit:
                raise Unreadable(f"the body is over the limit of {limit // 2**20} MB once it is decompressed")
        if not inflater.ended:
            raise Unreadable("the compressed body is cut short")
        return bytes(whole)


class Inflater:
    """Decompresses in small pieces, so that a few bytes cannot fill the memory. Raises `Unreadable`."""

    def __init__(self, coding: str) -> None:
        if coding not in READABLE_CODINGS:
            raise Unreadable("the body is compressed with something other than gzip or deflate")
        self._coding = coding
        self._member: zlib._Decompress | None = None

    @property
    def ended(self) -> bool:
        return self._member is None

    def feed(self, data: bytes) -> Iterator[bytes]:
        if self._coding == "identity":
            yield data
            return
        while data or self._member:
            if self._member is None:
                bare = self._coding == "deflate" and data[0] & 0x0F != 8  # some servers leave out zlib's header
                self._member = zlib.decompressobj(-zlib.MAX_WBITS if bare else zlib.MAX_WBITS | 32)
            try:
                piece = self._member.decompress(data, PIECE_BYTES)
            except zlib.error:
                raise Unreadable("the compressed body is damaged") from None
            yield piece
            if self._member.eof:
                data, self._member = self._member.unused_data, None
            elif not (data := self._member.unconsumed_tail) and len(piece) < PIECE_BYTES:
                return


def coding_of(headers: MultiMapping[str]) -> str:
    return ",".join(headers.getall("Content-Encoding", ())).strip().lower() or "identity"


def media_type(headers: MultiMapping[str]) -> str:
    return headers.get("Content-Type", "").partition(";")[0].strip().lower()


def is_json(media: str) -> bool:
    return media.endswith(("/json", "+json"))
