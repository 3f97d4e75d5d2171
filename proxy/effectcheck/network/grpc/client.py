"""How an observer reaches a gRPC server: the keys of such a source, and the credentials that a look carries."""

import re
from pathlib import Path

import grpc
from msgspec import Struct

from effectcheck.core.fingerprints import is_borrowed
from effectcheck.core.observation import Unavailable
from effectcheck.core.observer import Look, Observer
from effectcheck.network.grpc.connection import Connection
from effectcheck.network.grpc.schema import MAX_DECODED_BYTES
from effectcheck.protocols.grpc.metadata import Metadata

TOO_LARGE = Unavailable(f"the answer is over {MAX_DECODED_BYTES:,} bytes")

_KEY = re.compile(r"(?!grpc-)[0-9a-z_.-]+(?<!-bin)")
_VALUE = re.compile(r"[ -~]*")


class Endpoint(Struct):
    url: str
    metadata: dict[str, str] = {}
    caller_metadata: list[str] = []
    """Metadata or headers to borrow from the call, such as authorization. `*` is all that are not about the write."""
    ca: Path | None = None
    cert: Path | None = None
    key: Path | None = None


class EndpointObserver(Observer):
    """The base of the observers that ask a gRPC server."""

    def __init__(self, endpoint: Endpoint, folder: Path) -> None:
        super().__init__(endpoint, folder)
        ca, cert, key = (path and folder / path for path in (endpoint.ca, endpoint.cert, endpoint.key))
        self.connection = Connection(endpoint.url, ca=ca, cert=cert, key=key, max_message_bytes=MAX_DECODED_BYTES)
        self._own = {name.lower(): value.strip() for name, value in endpoint.metadata.items()}
        self._borrowed = {name.lower() for name in endpoint.caller_metadata}
        if not all(map(_KEY.fullmatch, [*self._own, *self._borrowed - {"*"}])):
            raise ValueError("a metadata key is not one for text; write one such as authorization")
        if not all(map(_VALUE.fullmatch, self._own.values())):
            raise ValueError("a metadata value is not printable ASCII; remove the line break or the accent")

    @property
    def needs_caller(self) -> bool:
        return bool(self._borrowed)

    async def close(self) -> None:
        await self.connection.close()

    def metadata(self, look: Look) -> Metadata:
        """A key that is borrowed from the call replaces the source's own."""
        borrowed = [
            item for item in (look.caller.headers if look.caller else ()) if is_borrowed(item[0], self._borrowed)
        ]
        return (*(item for item in self._own.items() if item[0] not in dict(borrowed)), *borrowed)


def why_unavailable(error: grpc.aio.AioRpcError) -> Unavailable:
    """Without the server's message, which may hold an observed value."""
    if error.code() is grpc.StatusCode.UNAVAILABLE:
        return Unavailable("the server cannot be reached")
    if error.code() is grpc.StatusCode.DEADLINE_EXCEEDED:
        raise TimeoutError  # the engine tells a look that ran out of time from a source that failed
    if error.code() is grpc.StatusCode.RESOURCE_EXHAUSTED and f" vs. {MAX_DECODED_BYTES})" in (error.details() or ""):
        return TOO_LARGE  # our own channel refused the message, and not the server
    return Unavailable(f"the server answered {error.code().name}")
