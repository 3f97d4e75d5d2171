"""Google's ADK: an agent's tool callbacks. A call begins in one of them, and ends in another."""

import asyncio
import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, cast

from google.adk.agents import BaseAgent, LlmAgent
from google.adk.tools import ToolContext
from google.genai import types
from msgspec.structs import replace

from effectcheck.core.call import Reply
from effectcheck.entrances.python.adapters.adapter import Adapter
from effectcheck.entrances.python.calls import ToolCall
from effectcheck.entrances.python.looks import Tool
from effectcheck.protocols.python.replies import Judged

_OWN_TOOLS = ("transfer_to_agent", "set_model_response", "finish_task")
"""ADK adds these to steer an agent, and reads their results itself."""


def attach(agent: Any, adapter: Adapter) -> Any:
    if not isinstance(agent, BaseAgent):
        raise TypeError(f"expected an agent of google.adk, not a {type(agent).__name__}")
    callbacks = _Callbacks(adapter)
    agents = [(agent, True)]
    for each, answers_the_user in agents:
        # A step of a workflow does not, and neither does an agent that reports back to its parent.
        transfers = answers_the_user and isinstance(each, LlmAgent)
        agents += [(sub, transfers and getattr(sub, "mode", None) in (None, "chat")) for sub in each.sub_agents]
        if answers_the_user:
            each.after_agent_callback = [callbacks.after_agent, *_theirs(each.after_agent_callback)]
        if isinstance(each, LlmAgent):
            # Ours are nearest to the tool: the agent's own may change the arguments, or answer in the tool's place.
            each.before_tool_callback = [*_theirs(each.before_tool_callback), callbacks.before_tool]
            each.on_tool_error_callback = [callbacks.on_tool_error, *_theirs(each.on_tool_error_callback)]
            each.after_tool_callback = [callbacks.after_tool, *_theirs(each.after_tool_callback)]
    return agent


def _theirs(callbacks: Any) -> list[Callable[..., Any]]:
    listed = callbacks if isinstance(callbacks, list) else [callbacks] if callbacks else []
    return [each for each in listed if not isinstance(getattr(each, "__self__", None), _Callbacks)]


async def _first_answer(callbacks: Any, **arguments: Any) -> Any:
    """ADK calls no further callback once ours has answered, so the agent's own are called here."""
    for callback in _theirs(callbacks):
        answer = callback(**arguments)
        if (answer := await answer if inspect.isawaitable(answer) else answer) is not None:
            return answer
    return None


class _Callbacks:
    def __init__(self, adapter: Adapter) -> None:
        self._adapter = adapter

    async def before_tool(self, tool: Any, args: dict[str, Any], tool_context: Any) -> dict[str, Any] | None:
        tools = await tool_context.get_invocation_context().agent.canonical_tools(tool_context)
        if tool.name in _OWN_TOOLS and all(each.name != tool.name for each in tools):
            return None
        call = self._adapter.call(tool.name, args, [self._as_look(each, tool_context) for each in tools])
        opened = tool_context._effectcheck = _OpenCall(call.__enter__())
        try:
            await call.begin()
        except BaseException:
            opened.close()
            raise
        return None if call.may_run() else {}

    async def on_tool_error(self, tool: Any, args: dict[str, Any], tool_context: Any, error: BaseException) -> None:
        if opened := getattr(tool_context, "_effectcheck", None):
            try:
                if isinstance(error, Exception):  # and not a cancellation
                    opened.error = await opened.call.end(error=error)
            finally:
                opened.close()

    async def after_tool(self, tool: Any, args: dict[str, Any], tool_context: Any, tool_response: Any) -> Any:
        opened = getattr(tool_context, "_effectcheck", None)
        if opened is None:
            return None
        try:
            if opened.error:  # a callback has put an answer in the exception's place
                judged = replace(opened.error, value=tool_response)
            elif tool_context.actions.requested_tool_confirmations or tool_context.actions.requested_auth_configs:
                return await opened.call.put_off()
            else:
                judged = await opened.call.end(tool_response, reply=Reply.ACCEPTED if tool.is_long_running else None)
        finally:
            opened.close()
        if (tool.is_long_running and not tool_response) or (judged.verdict is None and judged.value is tool_response):
            return None
        theirs = tool_context.get_invocation_context().agent.after_tool_callback
        answer = await _first_answer(
            theirs, tool=tool, args=args, tool_context=tool_context, tool_response=tool_response
        )
        judged = judged if answer is None else replace(judged, value=answer)
        return judged.as_object() if judged.verdict else judged.value

    async def after_agent(self, callback_context: Any) -> types.Content | None:
        """ADK has no way to send an agent back to work, so the gate has the last word in its place."""
        agent, last = callback_context.get_invocation_context().agent, callback_context.session.events[-1]
        if isinstance(agent, LlmAgent) and (last.author != agent.name or last.actions.transfer_to_agent):
            return None  # it has handed over to another
        waits = last.long_running_tool_ids or last.actions.requested_tool_confirmations
        if waits or not (objection := await self._adapter.objection()):
            return None
        await _first_answer(agent.after_agent_callback, callback_context=callback_context)
        return types.Content(role="model", parts=[types.Part(text=objection)])

    def _as_look(self, tool: Any, write: Any) -> Tool:
        declared = tool._get_declaration()
        schema = declared and (declared.parameters_json_schema or _json_schema(declared.parameters))
        annotations = getattr(getattr(tool, "raw_mcp_tool", None), "annotations", None)
        hints = annotations.model_dump(by_alias=True) if annotations else None
        look = partial(_look, tool, write)
        return self._adapter.tool(tool.name, schema or {}, look, hints=hints, description=tool.description)


class _OpenCall:
    """It is kept on the tool's context. A plugin that answers first skips our callback, so it ends with its task."""

    def __init__(self, call: ToolCall) -> None:
        self.call = call
        self.error: Judged | None = None
        self._task = cast("asyncio.Task[Any]", asyncio.current_task())
        self._task.add_done_callback(self.close)

    def close(self, *_: object) -> None:
        self._task.remove_done_callback(self.close)
        self.call.__exit__()


def _json_schema(parameters: Any) -> dict[str, Any]:
    return parameters.json_schema.model_dump(mode="json", exclude_none=True) if parameters else {}


async def _look(tool: Any, write: Any, arguments: dict[str, Any]) -> Any:
    """A context of its own, so that nothing which the read asks of ADK becomes part of the write's event."""
    context = ToolContext(write.get_invocation_context(), function_call_id="effectcheck-look")
    if await tool.check_require_confirmation(arguments, context):
        raise PermissionError(f"{tool.name} needs a person's confirmation")
    return await tool.run_async(args=arguments, tool_context=context)
