"""Pydantic AI: a capability that verifies each call in `wrap_tool_execute`."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pydantic_ai import ToolReturn
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.exceptions import (
    ApprovalRequired,
    CallDeferred,
    ModelRetry,
    SkipToolExecution,
    ToolFailed,
    ToolFailedError,
    ToolRetryError,
)

from effectcheck.entrances.python.adapters.adapter import Adapter
from effectcheck.entrances.python.looks import Tool
from effectcheck.protocols.python.replies import Judged


@dataclass
class Effectcheck(AbstractCapability[Any]):
    adapter: Adapter

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")

    async def wrap_tool_execute(self, ctx: Any, *, call: Any, tool_def: Any, args: Any, handler: Any) -> Any:
        sent = None
        with suppress(ValueError):
            sent = call.args_as_dict()
        with self.adapter.call(call.tool_name, sent, self._tools(ctx)) as verified:
            await verified.begin()
            try:
                result = await handler(args) if verified.may_run() else None
            except (ApprovalRequired, CallDeferred, SkipToolExecution):
                await verified.put_off()
                raise
            except (ToolRetryError, ToolFailedError) as error:  # the model is shown these
                part = error.tool_retry if isinstance(error, ToolRetryError) else error.tool_failed
                part.content = _for_model(await verified.end(part.content, error))
                raise
            except Exception as error:
                await verified.end(error=error)
                raise
            judged = await verified.end(_value(result))
        if judged.fails:
            raise ToolFailed(judged.as_text())
        shown = _for_model(judged)
        return replace(result, return_value=shown) if isinstance(result, ToolReturn) else shown

    async def after_output_process(self, ctx: Any, *, output_context: Any, output: Any) -> Any:
        if not ctx.partial_output and (objection := await self.adapter.objection()):
            raise ModelRetry(objection)
        return output

    def _tools(self, ctx: Any) -> Iterator[Tool]:
        for name, tool in ctx.tool_manager.tools.items():
            definition = tool.tool_def
            if definition.kind != "output":
                is_guarded = definition.kind != "function" or tool.args_validator_func
                look = None if is_guarded else partial(_look, ctx, name, tool)
                hints = (definition.metadata or {}).get("annotations")
                schema = definition.parameters_json_schema
                yield self.adapter.tool(name, schema, look, hints=hints, description=definition.description)


async def _look(ctx: Any, name: str, tool: Any, arguments: dict[str, Any]) -> Any:
    validated = tool.args_validator.validate_python(arguments, context=ctx.validation_context)
    own = replace(ctx, tool_name=name, tool_call_approved=False)
    return _value(await ctx.tool_manager.toolset.call_tool(name, validated, own, tool))


def _value(result: Any) -> Any:
    return result.return_value if isinstance(result, ToolReturn) else result


def _for_model(judged: Judged) -> Any:
    if judged.verdict is None:
        return judged.value
    if isinstance(judged.value, str | None):
        return judged.as_text()
    if isinstance(judged.value, dict):
        return judged.as_object()
    # An image or a file is found only at the top of a list.
    return [*(judged.value if isinstance(judged.value, list) else [judged.value]), judged.line]
