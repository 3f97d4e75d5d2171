"""`model_context_protocol.Mcp`. Its calls are put into JSON-RPC for the MCP session, which treats them as any other."""

import json
import time
from collections.abc import Coroutine
from typing import Any

from google.protobuf.message import DecodeError
from grpc import StatusCode
from msgspec.structs import replace

from effectcheck.core.call import Call, Caller, Reply
from effectcheck.engine.runs import credential
from effectcheck.engine.verifier import Verifier
from effectcheck.entrances.grpc.calls import RelayedCall
from effectcheck.entrances.mcp.catalog import Catalog
from effectcheck.entrances.mcp.session import Session, Step
from effectcheck.protocols.grpc import mcp_json, metadata
from effectcheck.protocols.grpc.data import to_data
from effectcheck.protocols.grpc.descriptors import Method
from effectcheck.protocols.grpc.ending import Ending, marked, refusal, reworded
from effectcheck.protocols.grpc.mcp_protos import METHODS, proto
from effectcheck.protocols.mcp import forgery
from effectcheck.protocols.mcp.messages import section

SERVICE = "model_context_protocol.Mcp"
CALL_TOOL = f"{SERVICE}/CallTool"
LIST_TOOLS = f"{SERVICE}/ListTools"

_TOOL_KEY = "mcp_tool"  # names the tool for routers, which do not read the message
_MAX_CATALOGS = 256
_FRESH_SECONDS = 60  # this transport has no word for a changed list of tools

_METHODS = {
    f"{SERVICE}/{method.name}": Method(
        name=f"{SERVICE}/{method.name}",
        request=getattr(proto, method.input_type.name),
        response=getattr(proto, method.output_type.name),
        client_streams=False,
        server_streams=False,
        reads=method.name != "CallTool",
    )
    for method in METHODS
}


class Mcp:
    def __init__(self, verifier: Verifier) -> None:
        self._verifier = verifier
        self._catalogs: dict[str, tuple[Catalog, float]] = {}

    def method(self, name: str) -> Method | None:
        return _METHODS.get(name)

    async def relay(self, relayed_call: RelayedCall, raw: bytes) -> Ending:
        method = _METHODS[relayed_call.name]
        if method.name not in (CALL_TOOL, LIST_TOOLS):
            return _without_keys(await relayed_call.unary(raw), method)
        try:
            request = method.request.FromString(raw)
        except DecodeError:
            return _without_keys(await relayed_call.unary(raw), method)
        session = Session(self._verifier, self._catalog(relayed_call))
        try:
            return await _Link(relayed_call, session, request).relay(raw)
        finally:
            session.abandon()  # nothing, unless the caller has left

    def _catalog(self, relayed_call: RelayedCall) -> Catalog:
        """Tools may differ by credential."""
        key = credential(Call(wire="mcp", tool="", args={}, mutates=False, caller=Caller(headers=relayed_call.headers)))
        now = time.monotonic()
        catalog, listed_at = self._catalogs.pop(key) if key in self._catalogs else (Catalog(self._verifier), now)
        if now - listed_at > _FRESH_SECONDS:
            catalog.complete, listed_at = False, now
        self._catalogs[key] = catalog, listed_at
        if len(self._catalogs) > _MAX_CATALOGS:
            del self._catalogs[next(iter(self._catalogs))]
        return catalog


class _Link:
    """One caller's request, and the session's way to the server as that caller."""

    def __init__(self, relayed_call: RelayedCall, session: Session, request: Any) -> None:
        self.headers = relayed_call.headers
        self.attributes = relayed_call.upstream.attributes
        self.deadline = relayed_call.deadline
        self.endpoint = repr(relayed_call.binary_metadata)  # like a URL, it may say whose the call is
        self.listing_seconds: float = relayed_call.verifier.config.settings.budget
        self._relayed_call = relayed_call
        self._session = session
        self._request = request

    async def relay(self, raw: bytes) -> Ending:
        relayed_call, session = self._relayed_call, self._session
        kind = _METHODS[relayed_call.name].response
        step = session.from_client(json.dumps(mcp_json.request(self._request)).encode(), self)
        step = await step if isinstance(step, Coroutine) else step or Step()
        if step.refused:
            return refusal(step.refused)
        if step.answer:
            return _rewritten(Ending(StatusCode.OK), kind(), {}, json.loads(step.answer))
        if step.trace and "traceparent" in self._request.common.metadata:
            self._request.common.metadata.update(step.trace)
            raw = self._request.SerializeToString()
        sent = metadata.with_trace(relayed_call.metadata, step.trace)
        ending = await relayed_call.upstream.unary(relayed_call.name, raw, sent, relayed_call.seconds)
        response, reply = _read(ending, kind, mcp_json.ID)
        told = ending.reply if ending.reply in (Reply.NONE, Reply.REFUSED) else None
        replied = json.dumps(reply).encode()
        judged = session.from_server(replied, told if ending.sent else Reply.UNSENT)
        delivered = await judged if isinstance(judged, Coroutine) else judged
        if delivered is None or delivered == replied:
            return ending
        return _rewritten(ending, response, reply, json.loads(delivered))

    async def send(self, request: dict[str, Any]) -> None:
        relayed_call, params = self._relayed_call, request["params"]
        name = CALL_TOOL if request["method"] == "tools/call" else LIST_TOOLS
        sent = [item for item in relayed_call.metadata if item[0] != _TOOL_KEY]
        if name == CALL_TOOL:
            sent += metadata.relayed([(_TOOL_KEY, params["name"])])
        callers = to_data(self._request.common.metadata)
        raw = mcp_json.own_request(params, {key: callers[key] for key in params["_meta"] if key in callers})
        ending = await relayed_call.upstream.unary(name, raw, sent, None)
        if ending.reply is Reply.NONE:
            raise ConnectionError(ending.message)
        self._session.from_server(json.dumps(_read(ending, _METHODS[name].response, request["id"])[1]).encode())


def _read(ending: Ending, kind: Any, request_id: Any) -> tuple[Any, dict[str, Any]]:
    """The response, if there is one that can be read, and the JSON-RPC reply that says the same."""
    if ending.response is not None:
        try:
            response = kind.FromString(ending.response)
            return response, {"id": request_id, "result": mcp_json.result(response)}
        except DecodeError:
            return None, {"id": request_id, "error": {"code": mcp_json.INTERNAL_ERROR, "message": "not a valid reply"}}
    code = mcp_json.NO_SUCH_METHOD if ending.code is StatusCode.UNIMPLEMENTED else ending.code.value[0]
    return None, {"id": request_id, "error": {"code": code, "message": ending.message}}


def _rewritten(ending: Ending, response: Any, reply: dict[str, Any], delivered: dict[str, Any]) -> Ending:
    if response is not None:
        mcp_json.change(response, section(reply, "result"), delivered["result"])
        ending = replace(ending, response=response.SerializeToString())
    elif ending.code is not StatusCode.OK:
        ending = reworded(ending, delivered["error"]["message"])
    holder = section(delivered, "result", "_meta") or section(delivered, "error", "data")
    return marked(ending, holder[forgery.VERDICT_KEY]) if forgery.VERDICT_KEY in holder else ending


def _without_keys(ending: Ending, method: Method) -> Ending:
    if ending.response is None or forgery.KEY.encode() not in ending.response:
        return ending
    try:
        response: Any = method.response.FromString(ending.response)
    except DecodeError:
        return ending
    meta = to_data(response.common.metadata)
    if not forgery.remove_keys({"_meta": meta}):
        return ending
    mcp_json.put(response.common, "metadata", meta)
    return replace(ending, response=response.SerializeToString())
