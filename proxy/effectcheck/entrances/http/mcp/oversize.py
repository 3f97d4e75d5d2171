"""A reply that is too long to hold. It passes as it comes, unless it could imitate a verdict."""

import re
from collections.abc import AsyncIterator

from effectcheck.entrances.http.bodies import Body
from effectcheck.protocols.http.bodies import MAX_MESSAGE_BYTES, PIECE_BYTES, Unreadable
from effectcheck.protocols.http.events import Event
from effectcheck.protocols.http.recognition import heads_in
from effectcheck.protocols.mcp import outlines

TOO_LONG = f"the reply is over the limit of {MAX_MESSAGE_BYTES // 2**20} MB"

# In lower case, as `forgery.may_imitate` has it. Text that is JSON itself doubles the backslash of an escape.
_NAME = re.compile(b"".join(rb"(?:%c|\\\\?u00(?:%x|%x))" % (letter, letter, letter - 32) for letter in b"effectchec"))
_LONGEST_NAME_BYTES = 70
_OPENING_BYTES = 1024


class ScreenedBody(Body):
    """Raises `Unreadable` before it would pass on the word effectcheck, which any forged verdict must contain."""

    passed = False
    """Whether the whole body has been passed on."""

    async def chunks(self) -> AsyncIterator[bytes]:
        seen = b""
        async for chunk in super().chunks():
            for start in range(0, len(chunk), PIECE_BYTES):
                piece = chunk[start : start + PIECE_BYTES]
                seen = seen[-_LONGEST_NAME_BYTES:] + piece.lower()
                if _NAME.search(seen):
                    raise Unreadable(TOO_LONG)
                yield piece
        self.passed = True


def opens_as_reply(event: bytes) -> bool:
    """Whether the large member of an event's message is its result or its error."""
    opening = Event(event[:_OPENING_BYTES])
    heads = heads_in(outlines.from_edges(opening.data, b"}"))
    return opening.name in (b"", b"message") and any(head.is_reply for head in heads)
