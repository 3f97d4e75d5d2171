"""From a request to a `Call`, and what a tool's annotations say of whether it writes."""

from collections.abc import Mapping
from typing import Any

from msgspec import UNSET

from effectcheck.core.call import TRACE_KEYS, Call, Caller
from effectcheck.core.fingerprints import is_of_one_attempt
from effectcheck.core.observation import Unavailable
from effectcheck.core.tool_names import plainly_reads
from effectcheck.protocols.mcp.messages import PROTOCOL_VERSION, RUN_KEY, Head, loads, section

_DEFAULT_HINTS = {"readOnlyHint": False, "destructiveHint": True, "idempotentHint": False, "openWorldHint": True}


def call_of(head: Head, params: dict[str, Any], caller: Caller, attributes: Mapping[str, str | int]) -> Call:
    """`attributes` are those of the transport. A request that calls no tool gives a call with no name."""
    name = head.params.name if head.params and head.method == "tools/call" else ""
    headers, meta, tools = dict(caller.headers), section(params, "_meta"), caller.server.tools if caller.server else {}
    args = {} if params.get("arguments") is None else params["arguments"]
    more = {key: value for key, value in params.items() if key not in ("name", "arguments", "task", "_meta")}
    more["_meta"] = {key: value for key, value in meta.items() if not is_of_one_attempt(key)}
    carrier = meta if "traceparent" in meta else headers
    run = meta.get(RUN_KEY, headers.get("effectcheck-run"))
    attributes = {**attributes, "mcp.method.name": str(head.method)}
    if head.id is not UNSET and head.id is not None:
        attributes["jsonrpc.request.id"] = str(head.id)[:128]
    if isinstance(version := meta.get(PROTOCOL_VERSION), str):
        attributes["mcp.protocol.version"] = version[:32]
    return Call(
        wire="mcp",
        tool=name,
        args=args if isinstance(args, dict) else Unavailable("the arguments are not an object"),
        mutates=may_mutate(name, tools),
        writes=is_known_to_write(name, tools),
        more_input=more,
        caller=caller,
        run=None if run is None else str(run),
        trace={key: carrier[key] for key in TRACE_KEYS if isinstance(carrier.get(key), str)} if carrier else {},
        attributes=attributes,
    )


def arguments_in(raw: bytes) -> dict[str, Any]:
    return section(loads(raw), "params", "arguments")


def is_known_to_write(name: str, tools: Mapping[str, Any]) -> bool:
    """Some SDKs write out MCP's defaults for every tool, reads included, so those say nothing."""
    hints = section(tools.get(name), "annotations")
    return _is_marked_as_write(hints) and not hints.items() >= _DEFAULT_HINTS.items()


def may_mutate(name: str, tools: Mapping[str, Any]) -> bool:
    hints = section(tools.get(name), "annotations")
    return _is_marked_as_write(hints) or not (hints.get("readOnlyHint") is True or plainly_reads(name))


def _is_marked_as_write(hints: Mapping[str, Any]) -> bool:
    """`destructiveHint` has a meaning only for a tool that is not read-only."""
    read_only = hints.get("readOnlyHint")
    return read_only is False or (read_only is not True and hints.get("destructiveHint") is True)
