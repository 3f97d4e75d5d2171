"""The OpenAI Agents SDK: each function tool's `on_invoke_tool`, and an output guardrail for the gate."""

import copy
import json
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from agents import Agent, FunctionTool, GuardrailFunctionOutput, Handoff, ItemHelpers, OutputGuardrail
from agents.tool_context import ToolContext

from effectcheck.entrances.python.adapters.adapter import Adapter
from effectcheck.entrances.python.looks import Tool
from effectcheck.protocols.python.replies import Ending, Judged
from effectcheck.protocols.python.values import to_data

_NAME = "effectcheck"
_handled: WeakKeyDictionary[Any, Exception] = WeakKeyDictionary()
"""By a call's context, the exception that the SDK turned into a text for the model."""


def attach(agent: Any, adapter: Adapter) -> Any:
    """The agent gets a subclass, so that its clones are covered, and the tools that MCP servers list later."""
    if not isinstance(agent, Agent):
        raise TypeError(f"expected an agents.Agent, not a {type(agent).__name__}")
    earlier = getattr(agent, "_effectcheck", None)
    if earlier is adapter:
        return agent
    base: Any = type(agent).__base__ if earlier else type(agent)

    async def get_all_tools(self: Any, context: Any) -> list[Any]:
        tools = await base.get_all_tools(self, context)
        functions = {id(tool): _noting_errors(tool) for tool in tools if isinstance(tool, FunctionTool)}
        beside = list(functions.values())
        return [_verified(functions[id(tool)], beside, adapter) if id(tool) in functions else tool for tool in tools]

    async def gate(*_: Any) -> GuardrailFunctionOutput:
        objection = await adapter.objection()
        return GuardrailFunctionOutput(output_info=objection, tripwire_triggered=bool(objection))

    agent.__class__ = type(type(agent).__name__, (base,), {"get_all_tools": get_all_tools, "_effectcheck": adapter})
    others = [guardrail for guardrail in agent.output_guardrails if guardrail.name != _NAME]
    agent.output_guardrails = [*others, OutputGuardrail(gate, _NAME)]
    agent.handoffs = [_handoff(each, adapter) for each in agent.handoffs]
    return agent


def _handoff(handoff: Any, adapter: Adapter) -> Any:
    if not isinstance(handoff, Handoff):
        return attach(handoff, adapter)

    async def on_invoke_handoff(context: Any, arguments: str) -> Any:
        return attach(await handoff.on_invoke_handoff(context, arguments), adapter)

    return replace(handoff, on_invoke_handoff=on_invoke_handoff)


def _noting_errors(tool: FunctionTool) -> FunctionTool:
    """A copy. Its invoker returns a text in place of an exception, which would otherwise pass for the tool's answer."""
    tool = copy.copy(tool)
    if report := getattr(tool.on_invoke_tool, "_on_handled_error", None):

        def note(failed: Any, error: Exception, arguments: str, context: Any) -> None:
            _handled[context] = error
            report(failed, error, arguments, context)

        tool.on_invoke_tool._on_handled_error = note
    return tool


def _verified(tool: FunctionTool, beside: list[FunctionTool], adapter: Adapter) -> FunctionTool:
    async def on_invoke_tool(context: ToolContext[Any], arguments: str) -> Any:
        sent = None
        with suppress(ValueError):
            sent = json.loads(arguments or "{}")
        with adapter.call(tool.name, sent, [_as_look(each, context, adapter) for each in beside]) as call:
            await call.begin()
            try:
                value = await tool.on_invoke_tool(context, arguments) if call.may_run() else None
            except Exception as error:
                await call.end(error=error)
                raise
            plain = to_data(value) if tool.output_json_schema else _text_or_same(value)
            judged = await call.end(plain, _handled.pop(context, None))
            return value if judged.verdict is None and judged.value is plain else _for_model(judged)

    async def needs_approval(context: Any, arguments: dict[str, Any], call_id: str) -> bool:
        """The SDK asks a person whenever validation changes the arguments, but only under an invoker of its own."""
        from agents.util._approvals import evaluate_function_tool_approval

        approval = await evaluate_function_tool_approval(tool, context, json.dumps(arguments), call_id)
        return bool(approval.outcome != "invoke")

    verified = copy.copy(tool)
    verified.on_invoke_tool = on_invoke_tool
    if callable(tool.needs_approval):
        verified.needs_approval = needs_approval
    if tool.output_json_schema and adapter.may_get_verdict(_as_look(tool, None, adapter)):
        # A verdict fits no output schema. The tool's own result is still held to it.
        verified.output_json_schema = verified._output_type_adapter = None
    return verified


def _as_look(tool: FunctionTool, write: ToolContext[Any] | None, adapter: Adapter) -> Tool:
    is_guarded = tool.needs_approval is not False or tool.tool_input_guardrails
    hints = tool.mcp_annotations.model_dump(by_alias=True) if tool.mcp_annotations else None
    look = None if is_guarded or write is None else partial(_look, tool, write)
    return adapter.tool(tool.name, tool.params_json_schema, look, hints=hints, description=tool.description)


async def _look(tool: FunctionTool, write: ToolContext[Any], arguments: dict[str, Any]) -> Ending:
    sent = json.dumps(arguments)
    context = ToolContext(
        write.context, write.usage, tool.name, f"{_NAME}-look", sent, agent=write.agent, run_config=write.run_config
    )
    value = await tool.on_invoke_tool(context, sent)
    return Ending(_text_or_same(value), _handled.pop(context, None))


def _text_or_same(value: Any) -> Any:
    """An MCP server's tool gives its text in a block."""
    is_block = isinstance(value, dict) and value.keys() == {"type", "text"} and value["type"] == "text"
    return value["text"] if is_block else value


def _for_model(judged: Judged) -> Any:
    value = judged.value
    if judged.verdict is None:
        return value
    if ItemHelpers._convert_tool_output_as_structured(value) is not None:  # texts, images and files
        return [*(value if isinstance(value, list | tuple) else [value]), {"type": "text", "text": judged.line}]
    return judged.as_object() if isinstance(value, dict) else judged.as_text()
