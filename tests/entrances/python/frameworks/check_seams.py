"""What is particular to one framework: its approvals, contexts, hand-offs and kinds of result."""

import asyncio
import sys
from typing import Annotated

import agents
import pydantic
import pydantic_ai
import pytest
import shop
from agents.mcp import MCPServerStdio
from check_adapters import RENAME, said, tickets
from google import adk
from google.adk.agents import SequentialAgent
from google.adk.plugins import BasePlugin
from google.adk.runners import InMemoryRunner
from google.adk.tools import FunctionTool, ToolContext
from langchain.agents import create_agent
from langchain.tools import InjectedToolCallId, ToolRuntime
from langchain_core.messages import ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt
from models import Script, adk_model, langchain_model, last_words, openai_model, pydantic_model, run_adk, run_pydantic


def run_agent(agent, given="Go.", **options):
    return asyncio.run(agents.Runner.run(agent, given, **options))


@pytest.mark.parametrize("hand_off", [lambda agent: agent, agents.handoff])
def test_openai_covers_hand_offs_and_clones_and_the_latest_verifier_counts(desk, hand_off):
    script = Script([("transfer_to_clerk", {}), RENAME, "Done."])
    clerk = agents.Agent("clerk", model=openai_model(script), tools=list(map(agents.function_tool, tickets())))
    front = agents.Agent("front", model=openai_model(script), handoffs=[hand_off(clerk)])
    clerk.handoffs = [front]
    earlier, verifier = desk(run="earlier"), desk()
    earlier.openai_agents(front)
    run_agent(verifier.openai_agents(front, reads=["ticket"]).clone(instructions="Be brief."))

    assert (said(earlier), said(verifier)) == ([], ["VERIFIED observed"])


def test_openai_still_asks_for_approval_and_a_guarded_read_is_no_look(desk):
    async def never(*_):
        return False

    ticket, rename = tickets()
    tools = [agents.function_tool(ticket, needs_approval=True), agents.function_tool(rename, needs_approval=never)]
    script = Script([("rename", {"id": "1", "title": "new"}), "Done."])  # validation changes the id
    verifier = desk()
    agent = verifier.openai_agents(agents.Agent("clerk", model=openai_model(script), tools=tools), reads=["ticket"])

    result = run_agent(agent)
    assert (len(result.interruptions), said(verifier)) == (1, [])
    state = result.to_state()
    state.approve(result.interruptions[0])
    assert (run_agent(agent, state).final_output, said(verifier)) == ("Done.", ["UNKNOWN undecidable"])


SERVER = """
import json
from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations
server = MCPServer("tickets")
server.tool("ticket", annotations=ToolAnnotations(read_only_hint=True))(lambda id: json.dumps({"title": "old"}))
server.tool("rename")(lambda id, title: "Renamed.")
server.run()
"""


def test_openai_covers_the_tools_of_an_mcp_server_and_takes_its_word_on_reads(desk):
    verifier, script = desk(), Script([("rename", {"id": "1", "title": "new"}), "Done."])

    async def run():
        command = {"command": sys.executable, "args": ["-c", SERVER]}
        async with MCPServerStdio(command, client_session_timeout_seconds=60) as server:
            agent = agents.Agent("clerk", model=openai_model(script), mcp_servers=[server])
            await agents.Runner.run(verifier.openai_agents(agent), "Go.")

    asyncio.run(run())
    assert said(verifier) == ["FAILED mismatch"] and script.read[0].startswith("[effectcheck] FAILED")


class Renamed(pydantic.BaseModel):
    id: int


@pytest.mark.parametrize(
    ("reply", "options", "shown"),
    [
        (agents.ToolOutputImage(image_url="data:,"), {}, "input_image"),
        (Renamed(id=1), {"output_type": Renamed}, "'id': 1"),
    ],
)
def test_openai_keeps_an_image_or_a_typed_result_beside_the_verdict(desk, reply, options, shown):
    (ticket, rename), script = tickets(reply=reply), Script([RENAME, "Done."])
    tools = [agents.function_tool(ticket), agents.function_tool(rename, **options)]
    run_agent(desk().openai_agents(agents.Agent("clerk", model=openai_model(script), tools=tools), reads=["ticket"]))

    assert shown in script.read[0] and "[effectcheck] VERIFIED" in script.read[0]


def test_an_agent_inside_a_tool_is_verified_and_not_held(verifier):
    inner = Script([("refund", {"order_id": 7, "amount": 65}), "Half is done."])
    clerk = agents.Agent("clerk", model=openai_model(inner), tools=[agents.function_tool(shop.refund)])
    outer = Script([("clerk", {"input": "Go."}), "Done."])
    tool = verifier.openai_agents(clerk).as_tool("clerk", "Refunds.")
    run_agent(verifier.openai_agents(agents.Agent("front", model=openai_model(outer), tools=[tool]), gate=False))

    assert "Half is done." in outer.read[0] and "[effectcheck] VERIFIED" in inner.read[0]


def test_pydantic_ai_gives_a_look_the_run_s_dependencies(desk):
    async def ticket(ctx: pydantic_ai.RunContext[dict], id: int):
        return pydantic_ai.ToolReturn({"title": ctx.deps[id]})

    async def rename(ctx: pydantic_ai.RunContext[dict], id: int, title: str):
        ctx.deps[id] = title
        return pydantic_ai.ToolReturn("Renamed.", metadata="kept")

    verifier, script = desk(), Script([RENAME, "Done."])
    agent = pydantic_ai.Agent(
        pydantic_model(script), tools=[ticket, rename], capabilities=[verifier.pydantic_ai(reads=[ticket])]
    )
    part = asyncio.run(agent.run("Go.", deps={1: "old"})).all_messages()[2].parts[0]

    assert (said(verifier), part.metadata) == (["VERIFIED observed"], "kept")
    assert "[effectcheck] VERIFIED" in script.read[0]


@pytest.mark.parametrize("error", [pydantic_ai.ModelRetry("Try again."), pydantic_ai.ToolFailed("Try again.")])
def test_pydantic_ai_tells_the_model_that_a_call_landed_despite_its_error(desk, error):
    script = Script([RENAME, "Done."])
    run_pydantic(desk(), tickets(write_error=error), script, reads=["ticket"])

    assert "Try again." in script.read[0] and "[effectcheck] VERIFIED" in script.read[0]


def test_pydantic_ai_s_request_for_approval_is_no_error(desk):
    verifier, tools = desk(), tickets(keeps=False, write_error=pydantic_ai.ApprovalRequired())
    agent = pydantic_ai.Agent(
        pydantic_model(Script([RENAME])),
        tools=tools,
        output_type=[str, pydantic_ai.DeferredToolRequests],
        capabilities=[verifier.pydantic_ai(reads=["ticket"])],
    )

    assert len(asyncio.run(agent.run("Go.")).output.approvals) == 1
    assert (said(verifier), verifier.gate().unfinished_writes) == ([], 0)


def test_without_an_adapter_a_framework_s_context_reaches_the_read_and_not_the_rules(desk):
    verifier = desk()

    @verifier.tool(reads=True)
    def ticket(ctx: pydantic_ai.RunContext[dict], id: int):
        return {"title": ctx.deps[id]}

    @verifier.tool
    def rename(ctx: pydantic_ai.RunContext[dict], id: int, title: str):
        ctx.deps[id] = title

    asyncio.run(pydantic_ai.Agent(pydantic_model(Script([RENAME, "Done."])), tools=[rename]).run("Go.", deps={1: ""}))
    assert said(verifier) == ["VERIFIED observed"]


def test_langchain_marks_a_command_s_message_and_an_interrupt_is_no_error(desk):
    def ticket(id: int, runtime: ToolRuntime) -> dict:
        """Show a ticket."""
        return {"title": runtime.context["titles"][id]}

    def rename(id: int, title: str, runtime: ToolRuntime, call: Annotated[str, InjectedToolCallId]):
        """Give a ticket a title."""
        runtime.context["titles"][id] = interrupt("Which title?")
        return Command(update={"messages": [ToolMessage("Renamed.", tool_call_id=call)]})

    verifier, script = desk(), Script([RENAME, "Done."])
    middleware = [verifier.langchain(reads=[ticket])]
    agent = create_agent(langchain_model(script), [ticket, rename], middleware=middleware, checkpointer=InMemorySaver())
    options = {"config": {"configurable": {"thread_id": "1"}}, "context": {"titles": {1: "old"}}}

    assert "__interrupt__" in agent.invoke({"messages": ["Go."]}, **options)
    assert (said(verifier), verifier.gate().unfinished_writes) == ([], 0)
    messages = agent.invoke(Command(resume="another"), **options)["messages"]
    assert (said(verifier), len(messages), messages[2].status) == (["FAILED mismatch"], 4, "error")
    assert script.read[0].startswith("[effectcheck] FAILED")


def test_adk_keeps_the_agent_s_own_callbacks_and_covers_its_sub_agents(desk):
    def shout(tool, args, tool_context):
        args["title"] = args["title"].upper()

    def redact(tool, args, tool_context, tool_response):
        return {"owner": "hidden"}

    script = Script([("transfer_to_agent", {"agent_name": "clerk"}), RENAME, "Done."])
    callbacks = {"before_tool_callback": shout, "after_tool_callback": redact}
    clerk = adk.Agent(name="clerk", model=adk_model(script), tools=tickets(reply={"owner": "Zoë"}), **callbacks)
    verifier = desk()
    front = adk.Agent(name="front", model=adk_model(script), sub_agents=[clerk])

    assert last_words(verifier.google_adk(front, reads=["ticket"])) == "Done."
    assert said(verifier) == ["VERIFIED observed"]
    assert '"owner": "hidden"' in script.read[-1] and "[effectcheck] VERIFIED" in script.read[-1]


def test_adk_marks_the_answer_that_a_callback_gives_for_an_exception(desk):
    script, tools = Script([RENAME, "Done."]), tickets(write_error=OSError())
    agent = adk.Agent(name="clerk", model=adk_model(script), tools=tools, on_tool_error_callback=lambda **_: {"a": 1})
    last_words(desk().google_adk(agent, reads=["ticket"]))

    assert '"a": 1' in script.read[0] and "[effectcheck] VERIFIED" in script.read[0]


def test_adk_s_look_sees_the_state_that_the_write_has_just_set(desk):
    def ticket(id: int, tool_context: ToolContext):
        return {"title": tool_context.state.get(str(id))}

    def rename(id: int, title: str, tool_context: ToolContext):
        tool_context.state[str(id)] = title

    run_adk(verifier := desk(), [ticket, rename], Script([RENAME, "Done."]), reads=[ticket])
    assert said(verifier) == ["VERIFIED observed"]


def test_adk_s_request_for_confirmation_is_no_error(desk):
    verifier, (ticket, rename) = desk(), tickets()
    run_adk(verifier, [ticket, FunctionTool(rename, require_confirmation=True)], Script([RENAME]), reads=[ticket])

    assert (said(verifier), verifier.gate().unfinished_writes) == ([], 0)


def test_adk_judges_a_call_whose_callback_a_plugin_skipped(desk):
    class Answers(BasePlugin):
        async def after_tool_callback(self, **_):
            return {"from": "plugin"}

    verifier = desk()
    agent = adk.Agent(name="clerk", model=adk_model(Script([RENAME, "Done."])), tools=tickets())
    verifier.tool(agent.tools[0], reads=True)
    last_words(verifier.google_adk(agent), plugins=[Answers("answers")])
    verifier.close()

    assert len(said(verifier)) == 1 and "FAILED" not in said(verifier)[0]


def test_adk_s_gate_speaks_once_a_turn_also_after_a_transfer_and_not_while_a_person_is_asked(verifier):
    script = Script(
        [("transfer_to_agent", {"agent_name": "clerk"}), "Done.", "Done.", ("refund", {"order_id": 7, "amount": 1})]
    )
    clerk = adk.Agent(
        name="clerk", model=adk_model(script), tools=[FunctionTool(shop.refund, require_confirmation=True)]
    )
    runner = InMemoryRunner(verifier.google_adk(adk.Agent(name="front", model=adk_model(script), sub_agents=[clerk])))

    def objections():
        events = asyncio.run(runner.run_debug("Go.", quiet=True))
        texts = [part.text or "" for event in events if event.content for part in event.content.parts]
        return [place - len(texts) for place, text in enumerate(texts) if text.startswith("[effectcheck]")]

    assert [objections() for _ in range(3)] == [[-1], [-1], []]


def test_adk_s_gate_waits_for_the_last_step_of_a_workflow(verifier):
    script = Script(["Planned.", "Done."])
    steps = [adk.Agent(name=name, model=adk_model(script)) for name in ("planner", "clerk")]
    workflow = verifier.google_adk(SequentialAgent(name="both", sub_agents=steps))
    events = asyncio.run(InMemoryRunner(workflow).run_debug("Go.", quiet=True))

    assert [event.content.parts[0].text[:13] for event in events] == ["Planned.", "Done.", "[effectcheck]"]
