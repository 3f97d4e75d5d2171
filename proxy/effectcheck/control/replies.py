"""Reads the verdict from a reply, in any protocol. Only places that a tool cannot write are read."""

import inspect
from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from effectcheck.core.verdict import Status

_KEY = "effectcheck/verdict"
_FIELDS = ("status", "scope", "reason", "id")


class BriefVerdict(Struct, frozen=True):
    """What every protocol carries of a verdict. `ControlClient.verdict(id)` has the rest."""

    status: Status
    scope: str
    reason: str
    id: str
    summary: str = ""
    """Empty where only headers or trailers were read."""


def read_verdict(reply: object) -> BriefVerdict | None:
    """None for a reply with no verdict, such as a read's.

    `reply` is an MCP result, error or JSON-RPC message, as data or as the SDK's object; an HTTP response or its
    headers; or a gRPC call, error or trailing metadata.
    """
    if callable(trailers := getattr(reply, "trailing_metadata", None)):
        if inspect.iscoroutinefunction(trailers):
            raise TypeError("pass `await call.trailing_metadata()`")
        reply = trailers() or ()
    found = _in_mcp(reply) or _in_headers(getattr(reply, "headers", reply))
    if found is None:
        return None
    status, scope, reason, call = (str(found[name]) for name in _FIELDS)
    return BriefVerdict(Status(status), scope, reason, call, str(found.get("summary", "")))


def _part(holder: Any, name: str) -> Any:
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)


def _in_mcp(reply: Any) -> Mapping[str, Any] | None:
    if isinstance(reply, Mapping):
        inner = reply.get("result") or reply.get("error") or reply if "id" in reply else reply
        places = [_part(inner, "_meta"), _part(inner, "data") if _part(inner, "code") is not None else None]
    else:
        # Not a result's `data`: that is the tool's own.
        error = _part(reply, "error") if isinstance(reply, Exception) else None
        places = [_part(reply, "meta"), _part(error, "data")]
    verdicts = (place.get(_KEY) for place in places if isinstance(place, Mapping))
    return next((verdict for verdict in verdicts if isinstance(verdict, Mapping)), None)


def _in_headers(headers: Any) -> Mapping[str, Any] | None:
    from email.message import Message

    if isinstance(headers, Mapping) and not {"jsonrpc", "content", "result"}.isdisjoint(headers):
        return None  # an MCP message, whose other keys the tool chose
    try:
        # urllib's headers are a Message, and gRPC's metadata iterates as pairs.
        pairs = headers.items() if isinstance(headers, Mapping | Message) else headers
        named = {str(name).lower(): value for name, value in pairs}
    except (TypeError, ValueError):
        return None
    found = {name: named.get(f"effectcheck-{name}") for name in _FIELDS}
    return found if all(isinstance(value, str) for value in found.values()) else None
