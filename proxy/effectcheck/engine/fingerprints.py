"""What makes one call the repeat of another, for the retry guard.

All of a call counts, but for what is known to change from one attempt to the next. So an unknown header can cost the
guard a repeat, and cannot make it hold back a different call.
"""

import hashlib
import re
from collections.abc import Mapping
from typing import Any

from effectcheck.core.call import Call
from effectcheck.core.observation import Unavailable
from effectcheck.core.redact import is_secret_name

_OF_ONE_ATTEMPT = re.compile(
    r"trace|span|baggage|correlation|retry|attempt|timeout|timestamp|progress|sdk-request|turn-metadata"
    r"|nonce|(?:req|request|invocation|call|tool-?use)[-_]?id"
    r"|^(?:b3|date|via|forwarded|user-agent|content-(?:length|type|encoding)|effectcheck.run|mcp-protocol-version)$"
    r"|^(?:accept|x-b3-|x-forwarded-(?:for|host|proto)|x-envoy-|x-real-ip|cf-ray|grpc-|io\.modelcontextprotocol/)",
    re.IGNORECASE,
)
_WEAK_IDENTITY = ("cookie", "mcp-session-id")
"""These change as a client reconnects, so they count only where no credential says who the caller is."""


def fingerprint(call: Call, *place: object) -> str:
    """`place` says which server gets the call, and what it is about."""
    headers = sorted(header for header in call.caller.headers if not is_of_one_attempt(header[0]))
    if any(is_secret_name(name) and name not in _WEAK_IDENTITY for name, _ in headers):
        headers = [header for header in headers if header[0] not in _WEAK_IDENTITY]
    parts = (call.wire, call.tool, _ordered(call.args), _ordered(call.more_input), headers, place)
    return f"sha256:{hashlib.sha256(ascii(parts).encode()).hexdigest()}"


def is_of_one_attempt(name: str) -> bool:
    """Whether a header, or a key in an MCP request's `_meta`, differs between a call and its repeat."""
    return _OF_ONE_ATTEMPT.search(name) is not None


def is_whole(value: Any) -> bool:
    """Two calls that differ only in what could not be read would have one fingerprint."""
    if isinstance(value, dict | list):
        return all(map(is_whole, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, Unavailable)


def _ordered(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _ordered(value[key]) for key in sorted(value)}
    return [_ordered(item) for item in value] if isinstance(value, list) else value
