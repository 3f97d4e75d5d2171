"""JSON-RPC messages, read no further than is needed to route them."""

import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

import msgspec
from msgspec import UNSET, Raw, Struct

from effectcheck.core.patterns import lazy_pattern
from effectcheck.protocols.exact_json import Parsed, dump
from effectcheck.protocols.mcp import outlines

PROTOCOL_VERSION = "io.modelcontextprotocol/protocolVersion"
CLIENT_INFO = "io.modelcontextprotocol/clientInfo"
RUN_KEY = "effectcheck/run"

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
# Ours lie outside the range that JSON-RPC and MCP reserve.
NO_REPLY = -31001
REFUSED = -31002


class Params(Struct, gc=False):
    name: Any = None
    cursor: Any = None
    task_id: Any = msgspec.field(default=None, name="taskId")
    request_id: Any = msgspec.field(default=None, name="requestId")


class Head(Struct, gc=False):
    id: Any = UNSET
    method: Any = None
    params: Params | None = None
    result: Raw = Raw()
    error: Raw = Raw()

    @property
    def is_reply(self) -> bool:
        """An id alone does not make one: a server may print a row that it has made."""
        return bool(self.result or self.error)


class NotJson(Exception):
    """The bytes are not a JSON object or array."""


_CALL = lazy_pattern(b"".join(rb"(?:\\?%c|\\u(?i:%04x))" % (letter, letter) for letter in b"tools/call"))
_ID_TYPES = (int, str, float)
_PEEK = msgspec.json.Decoder(Head | list[Raw])


def peek(raw: bytes) -> Head | list[bytes]:
    """A message's head, or the messages of a batch. Raises `NotJson`."""
    try:
        found: Head | list[Raw] = _PEEK.decode(raw)
        return found if isinstance(found, Head) else [bytes(item) for item in found]
    except (ValueError, RecursionError):
        pass
    # Other parsers take more, such as NaN, a byte order mark or half of a surrogate pair.
    try:
        value = _outline(raw)
    except ValueError:
        raise NotJson from None
    if isinstance(value, list):
        batch = outlines.items(raw)
        for part in batch:
            if part.startswith(b"{"):
                peek(part)  # an outline of the whole does not show that each part can be read
        return batch
    if not isinstance(value, dict):
        raise NotJson
    params = section(value, "params")
    keys = (params.get(key) for key in ("name", "cursor", "taskId", "requestId"))
    return Head(
        value.get("id", UNSET),
        value.get("method"),
        Params(*keys),
        Raw(b"{}" if {"result", "error"} & value.keys() else b""),
    )


def _outline(raw: bytes) -> Any:
    """Raises `ValueError`."""
    try:
        return Parsed(raw).value
    except json.JSONDecodeError:
        raise
    except ValueError:  # too deep, or with too long a number, yet somebody waits for it
        return Parsed(outlines.shallow(raw)).value


def names_call(raw: bytes) -> bool:
    """Whether bytes that are not JSON hold `tools/call`, however it is escaped."""
    return bool(_CALL.search(raw))


def loads(raw: bytes) -> dict[str, Any]:
    """A whole message, or an empty one if it cannot be read."""
    try:
        return section(Parsed(raw).value)
    except ValueError:
        return {}


def section(message: Any, *keys: str) -> dict[str, Any]:
    """The object under these keys, or an empty one."""
    for key in keys:
        message = message.get(key) if isinstance(message, dict) else None
    return message if isinstance(message, dict) else {}


def roots_in(raw: bytes) -> list[str] | None:
    """The local folders in a client's answer to `roots/list`. None for any other message."""
    try:
        roots = section(msgspec.json.decode(raw), "result").get("roots")
    except (ValueError, RecursionError, msgspec.DecodeError):
        return None
    if not isinstance(roots, list):
        return None
    found = (re.fullmatch(r"file://(?:localhost)?(/.*)", str(section(root).get("uri"))) for root in roots)
    return [unquote(path[1]) for path in found if path]


def key_of(request_id: Any) -> Any:
    """An id as a key. 1 and 1.0 are the same id, and "1" is another."""
    return request_id if isinstance(request_id, _ID_TYPES) else (repr(request_id),)


def loosely(request_id: Any) -> Any:
    """The other id that a careless server or client would take this one for."""
    if not isinstance(request_id, str):
        return str(request_id)
    try:
        return float(request_id)
    except ValueError:
        return None


def error_reply(request_id: Any, code: int, message: str) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": f"effectcheck: {message}"}}


def declining(request_id: Any, method: Any) -> dict[str, Any]:
    """The answer to a question that a server asks the proxy itself. A ping must have its own."""
    if method == "ping":
        return {"jsonrpc": "2.0", "id": request_id, "result": {}}
    return error_reply(request_id, REFUSED, "this request has no client behind it to ask")


def result_reply(request: Mapping[str, Any], result: dict[str, Any]) -> dict[str, Any]:
    if PROTOCOL_VERSION in section(request, "params", "_meta"):
        result = {"resultType": "complete", **result}
    return {"jsonrpc": "2.0", "id": request.get("id"), "result": result}


def with_trace(raw: bytes, trace: Mapping[str, str]) -> bytes:
    """A request with this trace context in its `_meta`."""
    parsed = Parsed(raw)
    params = section(parsed.value, "params")
    if parsed.ambiguity or not isinstance(params.setdefault("_meta", {}), dict):
        return raw
    params["_meta"].pop("tracestate", None)  # it belongs to the parent that it came with
    params["_meta"].update(trace)
    return dump(parsed.value)


def join(batch: list[bytes]) -> bytes:
    return b"[" + b",".join(batch) + b"]"
