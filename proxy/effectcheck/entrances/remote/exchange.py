"""One message for a remote server, and those of its requests that have no reply yet."""

import asyncio
from collections.abc import Mapping
from typing import Any

from msgspec import UNSET

from effectcheck.entrances.mcp.upstream import OWN_ID
from effectcheck.protocols.exact_json import dump
from effectcheck.protocols.http.headers import writable
from effectcheck.protocols.http.recognition import VERSION, heads_in
from effectcheck.protocols.mcp import messages
from effectcheck.protocols.mcp.messages import PROTOCOL_VERSION, Head, key_of, loosely, section
from effectcheck.protocols.mcp.routing import routing_headers


class Exchange:
    def __init__(self, message: bytes) -> None:
        self.message = message
        self.heads = heads_in(message)
        self.method = self.heads[0].method if self.heads else None
        self.unanswered = {key_of(h.id): h.id for h in self.heads if h.method is not None and h.id is not UNSET}
        self.is_own = any(str(key).startswith(OWN_ID) for key in self.unanswered)
        """Whether it is the proxy's, and not the client's."""
        self.is_cancelled = False
        self.ended = asyncio.Event()
        self.reply = b""
        """Kept only for `initialize`."""
        # Most messages name no version, and need not be read whole.
        self._parsed = messages.loads(message) if b"protocolVersion" in message else {}
        version = section(self._parsed, "params", "_meta").get(PROTOCOL_VERSION)
        self.stateless_version = writable(version) if isinstance(version, str) else ""

    def stateless_headers(self, tools: Mapping[str, Any]) -> dict[str, str]:
        return {VERSION: self.stateless_version, **dict(routing_headers(self._parsed, tools))}

    def takes(self, head: Head, message: bytes) -> bool:
        """Whether this reply is to one of its requests, which is then answered."""
        for key in (key_of(head.id), loosely(head.id)):
            if key in self.unanswered:
                del self.unanswered[key]
                self.reply = message if self.method == "initialize" else b""
                if not self.unanswered:
                    self.ended.set()
                return True
        return False

    def errors(self, error: Mapping[str, Any]) -> bytes:
        """Error replies to send in place of those that are still awaited."""
        replies = [dump({"jsonrpc": "2.0", "id": each, "error": error}) for each in self.unanswered.values()]
        return messages.join(replies) if self.message.lstrip().startswith(b"[") else replies[0]
