"""The limits, compressions and media types of bodies."""

import zlib
from collections.abc import Iterator

from multidict import MultiMapping

MAX_BODY_BYTES = 16 * 2**20
"""A larger body is relayed unread."""
MAX_MESSAGE_BYTES = 64 * 2**20
"""Of an MCP message or an event."""
READABLE_CODINGS = frozenset({"identity", "gzip", "x-gzip", "deflate"})
PIECE_BYTES = 2**18


class Unreadable(ValueError):
    """The bytes cannot be decoded within the limits. The caller may read the message."""


def decompressed(data: bytes, coding: str, limit: int = MAX_BODY_BYTES) -> bytes:
    """Raises `Unreadable`."""
    if coding == "identity" or not data:
        return data
    inflater, whole = Inflater(coding), bytearray()
    for piece in inflater.feed(data):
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
