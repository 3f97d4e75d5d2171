"""Tells MCP from other HTTP, other JSON-RPC included."""

from multidict import MultiMapping

from effectcheck.protocols.http.events import EVENT_STREAM
from effectcheck.protocols.mcp.messages import Head, NotJson, peek

SESSION_ID = "Mcp-Session-Id"
VERSION = "MCP-Protocol-Version"

# Not `ping` or `tasks/get`, which other protocols have too.
_METHODS = frozenset(
    {"completion/complete", "logging/setLevel", "prompts/get", "prompts/list", "server/discover"}
    | {"notifications/cancelled", "notifications/initialized", "notifications/progress"}
    | {"notifications/roots/list_changed", "subscriptions/listen", "tools/call", "tools/list"}
    | {f"resources/{verb}" for verb in ("list", "read", "subscribe", "templates/list", "unsubscribe")}
)


def has_mcp_headers(headers: MultiMapping[str]) -> bool:
    return VERSION in headers or SESSION_ID in headers or "Mcp-Method" in headers


def heads_in(data: bytes) -> list[Head]:
    """The method and id of the message, or of each message in a batch. Empty if the bytes are not JSON."""
    try:
        found = peek(data)
        heads = [found] if isinstance(found, Head) else [peek(part) for part in found if part.startswith(b"{")]
    except NotJson:
        return []
    return [head for head in heads if isinstance(head, Head)]


def is_mcp(headers: MultiMapping[str], data: bytes, *, known_as_mcp: bool) -> bool:
    """Whether the body of a POST is for an MCP server. It is `known_as_mcp` if its headers or its URL say so."""
    if b'"method"' not in data and b'"jsonrpc"' not in data and b"\\u00" not in data:
        return False
    if known_as_mcp:
        return True
    heads = heads_in(data)
    if not heads:
        return b'"jsonrpc"' in data and b'"tools/call"' in data  # a more lenient parser upstream might run it
    methods = {head.method for head in heads if isinstance(head.method, str)}
    if not _METHODS.isdisjoint(methods) or ("initialize" in methods and b'"protocolVersion"' in data):
        return True
    accepts = headers.get("Accept", "")
    return methods <= {"ping"} and b'"jsonrpc"' in data and EVENT_STREAM in accepts and "application/json" in accepts
