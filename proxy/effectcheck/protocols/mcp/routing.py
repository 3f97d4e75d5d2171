"""From 2026 on, HTTP headers repeat parts of a request's body, and a server refuses a request in which they differ."""

import base64
import re
from collections.abc import Iterator, Mapping
from typing import Any

from effectcheck.core.call import HEADER_NAME
from effectcheck.protocols.mcp.messages import section

_HEADER_SAFE = re.compile(r"(?!=\?base64\?.*\?=\Z)(?! )[ -~]*(?<! )")
_NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}


def routing_headers(request: dict[str, Any], tools: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    method, params = str(request.get("method")), section(request, "params")
    yield "Mcp-Method", _header_value(method)
    name = params.get("taskId" if method.startswith("tasks/") else _NAMED_BY.get(method, ""))
    if isinstance(name, str):
        yield "Mcp-Name", _header_value(name)
        if method == "tools/call":
            yield from _mirrored(section(tools.get(name), "inputSchema"), section(params, "arguments"))


def _mirrored(schema: dict[str, Any], arguments: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for key, value in arguments.items():
        rule = section(schema, "properties", key)
        name = rule.get("x-mcp-header")
        if isinstance(value, dict):
            yield from _mirrored(rule, value)
        elif isinstance(value, str | int | float) and isinstance(name, str) and HEADER_NAME.fullmatch(name):
            yield f"Mcp-Param-{name}", _header_value(str(value).lower() if isinstance(value, bool) else str(value))


def _header_value(text: str) -> str:
    if _HEADER_SAFE.fullmatch(text):
        return text
    return f"=?base64?{base64.b64encode(text.encode(errors='surrogatepass')).decode()}?="
