"""What makes one call the repeat of another, for the retry guard.

All of a call counts, but for what is known to change from one attempt to the next. So an unknown header can cost the
guard a repeat, and cannot make it hold back a different call.
"""

import hashlib
import re
from collections.abc import Collection, Mapping
from typing import Any

from effectcheck.core.call import Call
from effectcheck.core.pack import Launch
from effectcheck.core.patterns import lazy_pattern
from effectcheck.core.redact import is_secret_name

_OF_ONE_ATTEMPT = lazy_pattern(
    # Traces, and the ids and counts that clients and gateways give to each attempt.
    r"traceparent|tracestate|baggage|b3|x-b3-.+|x-datadog-.+|x-cloud-trace-context|cf-ray|.+-trace(?:-id)?"
    r"|(?:x-)?(?:request-id|correlation-id|nonce|timestamp|attempt)|.+-retry-count|amz-sdk-.+|x-envoy-.+|grpc-.+"
    # How the call travelled.
    r"|accept|accept-encoding|content-(?:length|type|encoding)|date|user-agent|via|forwarded|x-forwarded-(?:for|proto)"
    r"|x-real-ip|mcp-protocol-version|effectcheck.run"
    # What MCP clients put in `_meta`.
    r"|io\.modelcontextprotocol/.+|progressToken|(?:.+[./])?(?:toolUseId|callId|requestId)|x-codex-turn-metadata",
    re.IGNORECASE,
)
_OF_THE_WRITE = lazy_pattern(
    r"content-.+|if(?:-.+)?|range|expect|te|trailer|transfer-encoding|prefer|.*digest|.*idempotency.*|.*method.*"
    r"|effectcheck.*|mcp-.+|:.+"
)
_OF_ONE_START = lazy_pattern(r"_|SHLVL|OLDPWD|TRACE(?:PARENT|STATE)|(?:SSH|TERM|TMUX|XDG_SESSION|OTEL|EFFECTCHECK).*")


def fingerprint(call: Call, *place: object) -> str:
    """`place` says which server gets the call, and what it is about."""
    headers = sorted(
        (name, re.sub(r":\d+$", "", value) if name == "x-forwarded-host" else value)  # replicas differ in their ports
        for name, value in call.caller.headers
        if not is_of_one_attempt(name)
    )
    if any(is_secret_name(name) for name, _ in headers):  # then a client that reconnects is still the same caller
        headers = [header for header in headers if header[0] != "mcp-session-id"]
    parts = (call.wire, call.tool, _ordered(call.args), _ordered(call.more_input), headers, place)
    return f"sha256:{hashlib.sha256(ascii(parts).encode()).hexdigest()}"


def server_of(launch: Launch) -> object:
    """One command can serve staging or production, by its folder or its variables."""
    variables = sorted(item for item in launch.environ.items() if not _OF_ONE_START.fullmatch(item[0]))
    return launch.argv, str(launch.cwd), variables


def is_of_one_attempt(name: str) -> bool:
    """Whether a header, or a key in an MCP request's `_meta`, differs between a call and its repeat."""
    return _OF_ONE_ATTEMPT.fullmatch(name) is not None


def is_borrowed(name: str, wanted: Collection[str]) -> bool:
    """Whether a look takes this header of the call. `*` leaves out those of its body, conditions and attempt."""
    if name in wanted or "*" not in wanted:
        return name in wanted
    return name.startswith("x-forwarded-") or not (is_of_one_attempt(name) or _OF_THE_WRITE.fullmatch(name))


def _ordered(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _ordered(value[key]) for key in sorted(value)}
    return [_ordered(item) for item in value] if isinstance(value, list) else value
