"""Bodies as they are read from a connection, held in memory only up to a limit."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass

from aiohttp import StreamReader

from effectcheck.protocols.http.bodies import MAX_BODY_BYTES, Inflater, Unreadable, decompressed
from effectcheck.protocols.http.events import Event, Splitter, Unfinished


@dataclass(slots=True)
class Body:
    """The start of a body, and the stream with the rest of it if there is any."""

    start: bytes = b""
    rest: StreamReader | None = None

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
        return decompressed(self.start, coding, limit)


async def events_in(body: Body, coding: str) -> AsyncIterator[Event]:
    """The last may be `Unfinished`. Raises `Unreadable`."""
    inflater, splitter = Inflater(coding), Splitter()
    async for chunk in body.chunks():
        for piece in inflater.feed(chunk):
            for event in splitter.feed(piece):
                yield event
    if splitter.rest:
        yield Unfinished(bytes(splitter.rest))
