"""What every adapter needs: its framework's tools as a call's, and the gate's word on a final answer."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from effectcheck.core.observation import Unavailable
from effectcheck.core.verdict import MARKER, Mode, Status
from effectcheck.entrances.python.background import Done, Step
from effectcheck.entrances.python.calls import ToolCall, outer_call
from effectcheck.entrances.python.functions import Functions
from effectcheck.entrances.python.host import Host
from effectcheck.entrances.python.looks import Tool, ToolSet, is_looking
from effectcheck.protocols.mcp.calls import may_mutate
from effectcheck.protocols.python.values import to_data

NOT_DONE = f"{MARKER} The task is not done yet."


class Adapter:
    def __init__(self, host: Host, functions: Functions, reads: Iterable[Any], *, holds_answer: bool) -> None:
        self._host = host
        self._functions = functions
        self._reads = {_name(read) for read in ([reads] if isinstance(reads, str) else reads)}
        self._holds_answer = holds_answer and host.settings.mode is Mode.ENFORCE

    def tool(
        self,
        name: str,
        schema: Mapping[str, Any],
        look: Callable[[dict[str, Any]], Any] | None,
        *,
        awaits: bool = True,
        hints: Mapping[str, Any] | None = None,
        description: str | None = None,
    ) -> Tool:
        """`look` calls it unseen by the model. `hints` are the annotations of an MCP server's tool."""
        annotations = {key: hint for key, hint in (hints or {}).items() if key.endswith("Hint") and hint is not None}
        if len(marks := self._functions.marks(name) or ({True} if name in self._reads else set())) == 1:
            annotations = {"readOnlyHint": marks.pop()}
        definition = {"name": name, "description": description or "", "inputSchema": schema, "annotations": annotations}
        return Tool(definition, look, awaits)

    def may_get_verdict(self, tool: Tool) -> bool:
        name, config = tool.definition["name"], self._host.background.engine.config
        if any(rule.match.names("mcp", name) for rule in config.rules):
            return True
        return config.settings.mode is not Mode.SHADOW and may_mutate(name, {name: tool.definition})

    def call(self, name: str, args: Any, tools: Iterable[Tool]) -> ToolCall:
        """`args` are what the model sent."""
        by_name = self._functions.tools() | {tool.definition["name"]: tool for tool in tools}
        if is_looking() and may_mutate(name, {name: by_name[name].definition} if name in by_name else {}):
            raise RuntimeError(f"{name} may write, so it does not run as part of a look")
        data = to_data(args) if isinstance(args, dict) else Unavailable("the arguments are not an object")
        seen = ToolSet({key: tool.definition for key, tool in by_name.items()}, by_name.get)
        return ToolCall(self._host, name, data, seen, by_adapter=True)

    def objection(self) -> Step[str]:
        """Why the agent may not give its final answer, if it may not. An agent that runs inside a tool is not held."""
        host = self._host
        if not self._holds_answer or outer_call(host) or is_looking():
            return Done("")
        engine, run = host.background.engine, host.run

        async def ask() -> str:
            if not await engine.has_obligations(run):
                return ""
            report = await engine.gate(run, wait=host.settings.follow_up)
            return "" if report.status is Status.VERIFIED else "\n".join([NOT_DONE, *report.for_agent().lines()])

        return Step(host.background, ask)


def _name(tool: Any) -> str:
    name = tool if isinstance(tool, str) else getattr(tool, "name", None) or getattr(tool, "__name__", None)
    if not isinstance(name, str):
        raise TypeError(f"`reads` takes tools or their names, not a {type(tool).__name__}")
    return name
