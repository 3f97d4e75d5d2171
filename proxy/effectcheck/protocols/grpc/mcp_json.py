"""MCP's protobuf messages as its JSON ones, as far as the session reads them.

What the session changes is written back into the original message, so all else in it survives.
"""

from typing import Any

from google.protobuf.struct_pb2 import Struct

from effectcheck.protocols.grpc.data import to_data, to_message
from effectcheck.protocols.grpc.mcp_protos import proto
from effectcheck.protocols.mcp.messages import PROTOCOL_VERSION

ID = 1
NO_SUCH_METHOD = -32601
INTERNAL_ERROR = -32603

_VERSION = "2026-07-28"  # the revision that the protos follow
_BLOCKS = ("text", "image", "audio", "embedded_resource", "resource_link")
_PLACE = "place"
"""Tags a block or a tool with its index in the message. One without it is the proxy's."""


def request(message: Any) -> dict[str, Any]:
    params = {"_meta": {PROTOCOL_VERSION: _VERSION, **to_data(message.common.metadata)}}
    if isinstance(message, proto.ListToolsRequest):
        return {"id": ID, "method": "tools/list", "params": params}
    call = {"name": message.request.name, "arguments": to_data(message.request.arguments)}
    if message.common.request_state:
        call["requestState"] = message.common.request_state
    if message.common.input_responses:
        call["inputResponses"] = to_data(message.common)["input_responses"]
    return {"id": ID, "method": "tools/call", "params": {**params, **call}}


def own_request(params: dict[str, Any], meta: dict[str, Any]) -> bytes:
    """A request of the proxy's, for a tool or for the list of them."""
    data: dict[str, Any] = {"common": {"metadata": meta}}
    if "name" in params:
        data["request"] = {"name": params["name"], "arguments": params["arguments"]}
    message = to_message(proto.CallToolRequest if "name" in params else proto.ListToolsRequest, data)
    return bytes(message.SerializeToString())


def result(response: Any) -> dict[str, Any]:
    data = _structs(response.common, _meta="metadata")
    if response.common.result_type == proto.RESULT_TYPE_INPUT_REQUIRED or response.common.input_requests:
        data["resultType"] = "input_required"
    if response.common.request_state:
        data["requestState"] = response.common.request_state
    if isinstance(response, proto.ListToolsResponse):
        return {**data, "tools": [_tool(*pair) for pair in enumerate(response.tools)], "cacheScope": ""}
    content = [_block(*pair) for pair in enumerate(response.content)]
    data |= _structs(response, structuredContent="structured_content")
    return {**data, "content": content, "isError": response.is_error}


def change(response: Any, old: dict[str, Any], new: dict[str, Any]) -> None:
    """Make a response whose `result` was `old` say `new`."""
    _put_changed(response.common, old, new, _meta="metadata")
    if isinstance(response, proto.ListToolsResponse):
        _replace(response.tools, [_changed_tool(response, old, tool) for tool in new["tools"]])
        if new["cacheScope"] == "private":
            response.cache_scope = proto.CACHE_SCOPE_PRIVATE
        return
    _replace(response.content, [_changed_block(response, old, block) for block in new["content"]])
    _put_changed(response, old, new, structuredContent="structured_content")
    response.is_error = bool(new.get("isError"))


def put(message: Any, field: str, data: dict[str, Any] | None) -> None:
    if data is None:
        message.ClearField(field)
    else:
        getattr(message, field).CopyFrom(to_message(Struct, data))


def _structs(message: Any, **fields: str) -> dict[str, Any]:
    return {key: to_data(getattr(message, field)) for key, field in fields.items() if message.HasField(field)}


def _put_changed(message: Any, old: dict[str, Any], new: dict[str, Any], **fields: str) -> None:
    for key, field in fields.items():
        if new.get(key) != old.get(key):
            put(message, field, new.get(key))


def _replace(repeated: Any, items: list[Any]) -> None:
    copies = [type(item).FromString(item.SerializeToString()) for item in items]
    del repeated[:]
    repeated.extend(copies)


def _tool(place: int, tool: Any) -> dict[str, Any]:
    data = {
        _PLACE: place,
        "name": tool.name,
        **_structs(tool, inputSchema="input_schema", outputSchema="output_schema"),
    }
    if tool.HasField("annotations"):
        data["annotations"] = {"readOnlyHint": tool.annotations.read_only_hint}
    return data


def _changed_tool(response: Any, old: dict[str, Any], tool: dict[str, Any]) -> Any:
    if _PLACE not in tool:
        return to_message(proto.Tool, tool)
    message = response.tools[tool[_PLACE]]
    _put_changed(message, old["tools"][tool[_PLACE]], tool, outputSchema="output_schema")
    return message


def _block(place: int, block: Any) -> dict[str, Any]:
    kind = next(filter(block.HasField, _BLOCKS), None)
    if kind is None:
        return {_PLACE: place}
    data = {_PLACE: place, "type": kind, **_structs(getattr(block, kind), _meta="metadata")}
    if (holder := _text_holder(block, kind)) is not None:
        data["text"] = holder.text
    return data


def _changed_block(response: Any, old: dict[str, Any], block: dict[str, Any]) -> Any:
    if _PLACE not in block:
        return proto.CallToolResponse.Content(text=proto.TextContent(text=block["text"]))
    message, was = response.content[block[_PLACE]], old["content"][block[_PLACE]]
    if block != was:
        _put_changed(getattr(message, block["type"]), was, block, _meta="metadata")
        if block.get("text") != was.get("text"):
            _text_holder(message, block["type"]).text = block["text"]
    return message


def _text_holder(block: Any, kind: str) -> Any:
    return {"text": block.text, "embedded_resource": block.embedded_resource.contents}.get(kind)
