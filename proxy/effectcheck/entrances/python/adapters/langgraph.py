"""LangGraph: `wrap_tool_call` of a `ToolNode`. LangChain's middleware has the same method."""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, wraps
from inspect import iscoroutinefunction
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.errors import GraphBubbleUp, ParentCommand
from langgraph.prebuilt import ToolNode
from langgraph.types import Command

from effectcheck.core.call import Reply
from effectcheck.entrances.python.adapters.adapter import Adapter
from effectcheck.entrances.python.calls import ToolCall
from effectcheck.protocols.python.replies import Ending, Judged


def tool_node(tools: Sequence[Any], adapter: Adapter, options: dict[str, Any]) -> ToolNode:
    wrapper = ToolCallWrapper(adapter)
    return ToolNode(tools, wrap_tool_call=wrapper.wrap_tool_call, awrap_tool_call=wrapper.awrap_tool_call, **options)


class ToolCallWrapper:
    def __init__(self, adapter: Adapter) -> None:
        self.adapter = adapter
        self._schemas: dict[str, tuple[Any, dict[str, Any]]] = {}

    def wrap_tool_call(self, request: Any, handler: Callable[[Any], Any]) -> Any:
        def look(tool: Any, arguments: dict[str, Any]) -> Ending:
            read = _Exchange(_request_for(request, tool, arguments))
            return Ending(**read.outcome(handler(read.request)))

        with self._call(request, look, awaits=False) as call:
            call.begin().wait()
            exchange = _Exchange(request)
            try:
                result = handler(exchange.request) if call.may_run() else exchange.empty_message()
            except Exception as error:
                _stopped(call, error).wait()
                raise
            exchange.mark(call.end(**exchange.outcome(result)).wait())
            return result

    async def awrap_tool_call(self, request: Any, handler: Callable[[Any], Any]) -> Any:
        async def look(tool: Any, arguments: dict[str, Any]) -> Ending:
            read = _Exchange(_request_for(request, tool, arguments))
            return Ending(**read.outcome(await handler(read.request)))

        with self._call(request, look, awaits=True) as call:
            await call.begin()
            exchange = _Exchange(request)
            try:
                result = await handler(exchange.request) if call.may_run() else exchange.empty_message()
            except Exception as error:
                await _stopped(call, error)
                raise
            exchange.mark(await call.end(**exchange.outcome(result)))
            return result

    def _call(self, request: Any, look: Callable[..., Any], *, awaits: bool) -> ToolCall:
        tools = [
            self.adapter.tool(
                tool.name,
                self._schema(tool),
                partial(look, tool),
                awaits=awaits,
                hints=tool.metadata,
                description=tool.description,
            )
            for tool in request.runtime.tools
        ]
        return self.adapter.call(request.tool_call["name"], request.tool_call["args"], tools)

    def _schema(self, tool: Any) -> dict[str, Any]:
        if self._schemas.get(tool.name, (None,))[0] is not tool:
            self._schemas[tool.name] = tool, convert_to_openai_tool(tool)["function"].get("parameters", {})
        return self._schemas[tool.name][1]


def _request_for(request: Any, tool: Any, arguments: dict[str, Any]) -> Any:
    call = {"type": "tool_call", "name": tool.name, "args": arguments, "id": f"effectcheck-{uuid.uuid4().hex}"}
    return replace(request, tool=tool, tool_call=call, runtime=replace(request.runtime, tool_call_id=call["id"]))


def _stopped(call: ToolCall, error: Exception) -> Any:
    """An interrupt and a jump to the parent graph are both raised, and neither is an error."""
    if isinstance(error, ParentCommand):
        return call.end()
    return call.put_off() if isinstance(error, GraphBubbleUp) else call.end(error=error)


class _Exchange:
    """One request and its message. LangChain turns a dataclass or a model into its `str`, so the object is kept too."""

    def __init__(self, request: Any) -> None:
        self._returned: Any = None
        self._message: ToolMessage | None = None
        self._value: Any = None
        keeping = {name: self._keeping(f) for name in ("func", "coroutine") if (f := getattr(request.tool, name, None))}
        self.request = replace(request, tool=request.tool.model_copy(update=keeping)) if keeping else request

    def empty_message(self) -> ToolMessage:
        return ToolMessage("", name=self.request.tool_call["name"], tool_call_id=self.request.tool_call["id"])

    def outcome(self, result: Any) -> dict[str, Any]:
        """What an `Ending` takes."""
        message = self._message = self._message_in(result)
        if message is None:
            return {"value": object()}  # not data, so nothing is concluded from it
        match message.content:
            case "null":
                self._value = None
            case [{"type": "text", "text": text}]:
                self._value = text
            case str(text) if self._returned is not None and text == str(self._returned):
                self._value = self._returned
            case content:
                self._value = content
        return {"value": self._value, "reply": Reply.ERROR if message.status == "error" else None}

    def mark(self, judged: Judged) -> None:
        message = self._message
        if message is None or (judged.verdict is None and judged.value is self._value):
            return
        if isinstance(message.content, list) and isinstance(judged.value, list):
            lines = [{"type": "text", "text": judged.line}] if judged.verdict else []
            message.content = [*judged.value, *lines]
        else:
            message.content = judged.as_text() if judged.verdict else str(judged.value)
        if judged.fails:
            message.status = "error"

    def _message_in(self, result: Any) -> ToolMessage | None:
        """It may lie in a command's update."""
        if isinstance(result, ToolMessage):
            return result if result.tool_call_id == self.request.tool_call["id"] else None
        if isinstance(result, Command):
            return self._message_in(result.update)
        inner = result.values() if isinstance(result, dict) else result if isinstance(result, list) else ()
        return next((found for found in map(self._message_in, inner) if found is not None), None)

    def _keeping(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def plain(*args: Any, **kwargs: Any) -> Any:
            self._returned = function(*args, **kwargs)
            return self._returned

        async def coroutine(*args: Any, **kwargs: Any) -> Any:
            self._returned = await function(*args, **kwargs)
            return self._returned

        return wraps(function)(coroutine if iscoroutinefunction(function) else plain)
