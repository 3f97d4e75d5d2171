"""`effectcheck.Verifier`."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, Self, TypeVar, cast, overload

import msgspec

from effectcheck.core.gate_answer import Gate
from effectcheck.core.verdict import Verdict
from effectcheck.entrances.python.adapters.adapter import Adapter
from effectcheck.entrances.python.background import Step
from effectcheck.entrances.python.functions import Function, Functions
from effectcheck.entrances.python.host import Host
from effectcheck.entrances.python.wrappers import wrapper_of
from effectcheck.ledger import Filter

F = TypeVar("F", bound=Callable[..., Any])
Agent = TypeVar("Agent")
FilePath = str | os.PathLike[str]


class Verifier:
    """Verifies the calls of Python tools inside this process. Any thread and any event loop may use it."""

    def __init__(
        self, config: FilePath | None = None, *, run: str | None = None, ledger: FilePath | None = None, **settings: Any
    ) -> None:
        """`settings` are those of a config, such as `mode` or `watch`. Raises `ValueError` if either is not valid."""
        self._host = Host(config, {"run": run, "ledger": ledger, **settings})
        self._functions = Functions()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @overload
    def tool(self, function: F, *, reads: bool = False) -> F: ...

    @overload
    def tool(self, function: None = None, *, reads: bool = False) -> Callable[[F], F]: ...

    def tool(self, function: Any = None, *, reads: bool = False) -> Any:
        """Mark a function as a write, whose calls are verified, or as a read, which may be called to look."""
        if function is None:
            return partial(self.tool, reads=reads)
        if isinstance(function, staticmethod | classmethod):
            return type(function)(self.tool(function.__func__, reads=reads))
        marked = Function(function, reads=reads)
        self._functions.add(marked)
        return wrapper_of(marked, self._host, self._functions)

    def run(self, name: str) -> AbstractContextManager[None]:
        """Within this block, calls, `verdicts` and `gate` belong to another run, whose `before` is taken on entry."""
        if not name or not isinstance(name, str):
            raise ValueError("a run's name is a text that is not empty")
        return self._host.in_run(name)

    def verdicts(self) -> list[Verdict]:
        """The latest verdict on each call of the run, oldest first."""
        name = self._host.run
        with self._host.records() as background:

            async def read() -> list[Verdict]:
                run = await background.ledger.find_run(name)
                return [e.verdict async for e in background.ledger.all_entries(Filter(run_id=run.id))] if run else []

            return Step(background, read).wait()

    def gate(self, *, strict: bool = False, wait: float = 0) -> Gate:
        """Observe every obligation of the run afresh. `wait` is how many seconds unfinished writes get."""
        with self._host.records() as background:
            check = partial(background.engine.gate, self._host.run, strict=strict, wait=wait)
            return msgspec.convert(Step(background, check).wait().as_data(), Gate)

    def close(self) -> None:
        """Judge what is still open, and release the sources and the ledger. The run stays open."""
        self._host.close()

    # For each framework, `reads` are those of the agent's tools that change nothing, or their names.
    # With `gate=False` the agent may give its final answer while an obligation is open.

    def openai_agents(self, agent: Agent, *, reads: Iterable[Any] = (), gate: bool = True) -> Agent:
        """Verify the tools of an agent of the OpenAI Agents SDK, and of those that it hands off to. Returns it."""
        from effectcheck.entrances.python.adapters.openai_agents import attach

        return cast(Agent, attach(agent, self._adapter(reads, gate)))

    def pydantic_ai(self, *, reads: Iterable[Any] = (), gate: bool = True) -> Any:
        """A capability for an agent of Pydantic AI."""
        from effectcheck.entrances.python.adapters.pydantic_ai import Effectcheck

        return Effectcheck(self._adapter(reads, gate))

    def langchain(self, *, reads: Iterable[Any] = (), gate: bool = True) -> Any:
        """Middleware for LangChain's `create_agent`."""
        from effectcheck.entrances.python.adapters.langchain import Effectcheck

        return Effectcheck(self._adapter(reads, gate))

    def langgraph(self, tools: Sequence[Any], *, reads: Iterable[Any] = (), **options: Any) -> Any:
        """A `ToolNode` for a graph of your own. `options` are the node's."""
        from effectcheck.entrances.python.adapters.langgraph import tool_node

        return tool_node(tools, self._adapter(reads, False), options)

    def google_adk(self, agent: Agent, *, reads: Iterable[Any] = (), gate: bool = True) -> Agent:
        """Verify the tools of an agent of Google's ADK, and of its sub-agents. Returns it."""
        from effectcheck.entrances.python.adapters.google_adk import attach

        return cast(Agent, attach(agent, self._adapter(reads, gate)))

    def _adapter(self, reads: Iterable[Any], gate: bool) -> Adapter:
        return Adapter(self._host, self._functions, reads, holds_answer=gate)
