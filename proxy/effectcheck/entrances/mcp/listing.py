"""A page of `tools/list` as the client gets it."""

from typing import Any

from effectcheck.core.call import Call
from effectcheck.engine.verifier import Verifier
from effectcheck.entrances.mcp import status
from effectcheck.entrances.mcp.catalog import Catalog, tools_in
from effectcheck.protocols.exact_json import dump
from effectcheck.protocols.mcp import forgery
from effectcheck.protocols.mcp.messages import Head, loads, section


async def relayed(raw: bytes, request: Head, asked: Call, catalog: Catalog, verifier: Verifier) -> bytes:
    """The server's reply, from which the catalog learns."""
    raw = forgery.without_keys(raw)
    message = loads(raw)
    page = section(message, "result")
    if not isinstance(page.get("tools"), list):
        return raw
    first = catalog.is_start(request.params.cursor if request.params else None, page)
    catalog.learn(page, first=first)
    offered = await status.is_offered(verifier, asked)
    return dump(message) if amend(page, catalog, first=first, with_status=offered) else raw


def amend(page: dict[str, Any], catalog: Catalog, *, first: bool, with_status: bool) -> bool:
    """Make room for the verdict in its schemas, and offer the proxy's own tool. Returns whether it has changed."""
    changed = with_status
    for tool in tools_in(page):
        if tool["name"] == status.NAME:
            page["tools"].remove(tool)  # only the proxy answers to that name
            changed = True
        elif (schema := catalog.offer(tool["name"]).definition) != tool.get("outputSchema"):
            tool["outputSchema"], changed = schema, True
    # The first page, since clients do not agree on whether an empty cursor ends a list.
    if with_status and first:
        page["tools"].append(status.DEFINITION)
    if with_status and "cacheScope" in page:
        page["cacheScope"] = "private"  # all pages must have the same
    return changed
