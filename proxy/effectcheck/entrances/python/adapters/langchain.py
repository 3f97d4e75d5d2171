"""LangChain: middleware for `create_agent`, which also sends an agent back to work while the gate refuses."""

from itertools import takewhile
from typing import Any

from langchain.agents.middleware import AgentMiddleware, hook_config
from langchain_core.messages import AIMessage, HumanMessage

from effectcheck.entrances.python.adapters.langgraph import ToolCallWrapper

MAX_OBJECTIONS = 3
_NAME = "effectcheck"


class Effectcheck(ToolCallWrapper, AgentMiddleware):
    @hook_config(can_jump_to=["model"])
    def after_agent(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        return _update(state, self.adapter.objection().wait())

    @hook_config(can_jump_to=["model"])
    async def aafter_agent(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        return _update(state, await self.adapter.objection())


def _update(state: Any, objection: str) -> dict[str, Any] | None:
    if not objection:
        return None
    prompts = (message for message in reversed(state["messages"]) if isinstance(message, HumanMessage))
    update: dict[str, Any] = {"structured_response": None} if "structured_response" in state else {}
    if len(list(takewhile(lambda prompt: prompt.name == _NAME, prompts))) < MAX_OBJECTIONS:
        return update | {"messages": [HumanMessage(objection, name=_NAME)], "jump_to": "model"}
    return update | {"messages": [AIMessage(objection, name=_NAME)]}
