"""Enough of a message to route it, when it is too deep or too long to be parsed."""

import re
from collections.abc import Iterator

from effectcheck.core.patterns import lazy_pattern

ROUTED_LEVELS = 2
STRING = rb'"(?:[^"\\]++|\\.)*+"?'
"""Its end is optional, or each quote in one that is never closed would start another search."""

_TOKEN = lazy_pattern(STRING + rb"|[\[\]{}]|(?<![-+.\w])-?\d{4000,}+[-+.\w]*+", re.DOTALL)
_KEY = rb'\s*+"[^"\\]*+"\s*+:'
_MEMBER = _KEY + rb'\s*+(?:"(?:[^"\\]++|\\.)*+"|[-+.\w]++)\s*+'
_OPENING = lazy_pattern(rb"\s*+\{(?:" + _MEMBER + rb",)*+" + _KEY)
_CLOSING = lazy_pattern(rb"(?:," + _MEMBER + rb")*+\}\s*+$")


def shallow(raw: bytes) -> bytes:
    """The message with null for what is nested inside its members, and for a number of thousands of digits."""
    pieces, kept = [], 0
    for start, end in nested(raw, ROUTED_LEVELS):
        pieces += [raw[kept:start], b"null"]
        kept = end
    return b"".join([*pieces, raw[kept:]])


def items(raw: bytes) -> list[bytes]:
    """The messages of a batch."""
    return [raw[start:end] for start, end in nested(raw, 1)]


def from_edges(start: bytes, end: bytes) -> bytes:
    """The plain members at each end of a message, and null for the large one that follows the first of them."""
    opening, closing = _OPENING.match(start), _CLOSING.search(end)
    return opening[0] + b"null" + closing[0] if opening and closing else b""


def nested(raw: bytes, level: int) -> Iterator[tuple[int, int]]:
    """Where the objects and arrays lie that have `level` others around them, and long numbers outside those."""
    depth = start = 0
    for token in _TOKEN.finditer(raw):
        first = raw[token.start()]
        if first in b"[{":
            start = token.start() if depth == level else start
            depth += 1
        elif first in b"]}":
            depth -= 1
            if depth == level:
                yield start, token.end()
        elif first != ord('"') and depth <= level:
            yield token.span()
