"""Metadata on its way through. Only the proxy writes verdicts, so its keys stop here."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from urllib.parse import quote

Metadata = Sequence[tuple[str, str | bytes]]

PREFIX = "effectcheck-"
RUN = "effectcheck-run"

_UNSENDABLE = re.compile(r"[^ -~]+")


def relayed(metadata: Iterable[Any] | None) -> Metadata:
    """grpcio takes in more than it will send, so such a value is escaped rather than left to fail the call."""
    return tuple(
        (key, value if isinstance(value, bytes) else _UNSENDABLE.sub(lambda run: quote(run[0]), value))
        for key, value in metadata or ()
        if key != "user-agent" and not key.startswith(PREFIX)
    )


def with_trace(metadata: Metadata, trace: Mapping[str, str]) -> Metadata:
    if not trace:
        return metadata
    replaced = {*trace, "tracestate"}  # the caller's state is of no use without its parent
    return (*(item for item in metadata if item[0] not in replaced), *relayed(trace.items()))


def size(metadata: Metadata) -> int:
    """As the strictest client counts it: bytes in base64, and 32 more for each entry."""
    return sum(
        len(key) + 32 + (len(value) if isinstance(value, str) else len(value) * 4 // 3 + 3) for key, value in metadata
    )
