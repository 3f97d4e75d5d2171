"""The latest reads that an agent made itself. Inference may repeat one, to see what a write did."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from msgspec import Struct

MAX_READS = 32
"""Past it the oldest read is forgotten."""
MAX_ANSWER_BYTES = 64 * 1024


class RecentRead(Struct, frozen=True, gc=False):
    """Most are never used, so nothing is parsed until one is."""

    tool: str
    """A tool's name, a gRPC method, or the path and the query of a GET."""
    arguments: Callable[[], Mapping[str, Any]] = dict
    answer: bytes = b""
    """The start of it, as it was sent."""
    headers: Callable[[], Sequence[tuple[str, str]]] = tuple
    """Where callers share a connection, their credentials tell them apart."""


class RecentReads:
    def __init__(self, count: int = MAX_READS) -> None:
        self._reads: deque[RecentRead] = deque(maxlen=count)

    def add(
        self,
        tool: str,
        arguments: Callable[[], Mapping[str, Any]] = dict,
        answer: bytes = b"",
        headers: Callable[[], Sequence[tuple[str, str]]] = tuple,
    ) -> None:
        self._reads.appendleft(RecentRead(tool, arguments, answer[:MAX_ANSWER_BYTES], headers))

    def newest_first(self) -> list[RecentRead]:
        return list(self._reads)
