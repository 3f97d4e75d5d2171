"""A scripted model for each framework, and an agent that is run on it.

A script is a generator. It yields a call as `(name, arguments)` or an answer as a text, and is sent what the model
reads next.
"""

import asyncio
import itertools
import json

import agents
import pydantic_ai
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from google import adk
from google.adk.models import BaseLlm, LlmResponse
from google.adk.runners import InMemoryRunner
from google.genai import types
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from pydantic_ai.models.function import FunctionModel

_ids = (f"call-{number}" for number in itertools.count())


class Script:
    def __init__(self, steps):
        self._steps = iter(steps)
        self.read = []
        """The last thing that the model was shown, at each turn after the first."""
        self._has_begun = False

    def next(self, shown):
        if self._has_begun:
            self.read.append(shown)
        send = getattr(self._steps, "send", lambda _: next(self._steps))
        step, self._has_begun = send(shown if self._has_begun else None), True
        return step


def openai_model(script):
    def respond(call):
        last = call.input[-1]
        step = script.next(str(last.get("output", last.get("content"))))
        return ModelStep(
            [assistant_message(step) if isinstance(step, str) else function_call(*step, call_id=next(_ids))]
        )

    return ScriptedModel([ModelStep.respond(respond)] * 20)


def pydantic_model(script):
    def respond(messages, _):
        last = messages[-1].parts[-1]
        step = script.next(last.model_response_str() if last.part_kind == "tool-return" else str(last.content))
        part = pydantic_ai.TextPart(step) if isinstance(step, str) else pydantic_ai.ToolCallPart(*step)
        return pydantic_ai.ModelResponse([part])

    return FunctionModel(respond)


def langchain_model(script):
    class Model(BaseChatModel):
        _llm_type = "scripted"

        def bind_tools(self, tools, **options):
            return self

        def _generate(self, messages, *_, **options):
            step = script.next(str(messages[-1].content))
            calls = [] if isinstance(step, str) else [{"name": step[0], "args": step[1], "id": next(_ids)}]
            return ChatResult(generations=[ChatGeneration(message=AIMessage("" if calls else step, tool_calls=calls))])

    return Model()


def adk_model(script):
    class Model(BaseLlm):
        async def generate_content_async(self, llm_request, stream=False):
            last = llm_request.contents[-1].parts[-1]
            step = script.next(json.dumps(last.function_response.response) if last.function_response else last.text)
            call = None if isinstance(step, str) else types.FunctionCall(name=step[0], args=step[1])
            part = types.Part(function_call=call) if call else types.Part(text=step)
            yield LlmResponse(content=types.Content(role="model", parts=[part]))

    return Model(model="scripted")


def run_openai(verifier, tools, script, **options):
    agent = agents.Agent("clerk", model=openai_model(script), tools=list(map(agents.function_tool, tools)))
    return asyncio.run(agents.Runner.run(verifier.openai_agents(agent, **options), "Go.")).final_output


def run_pydantic(verifier, tools, script, **options):
    agent = pydantic_ai.Agent(pydantic_model(script), tools=tools, capabilities=[verifier.pydantic_ai(**options)])
    return asyncio.run(agent.run("Go.")).output


def run_langchain(verifier, tools, script, **options):
    agent = create_agent(langchain_model(script), tools, middleware=[verifier.langchain(**options)])
    return agent.invoke({"messages": ["Go."]})["messages"][-1].content


def run_langchain_async(verifier, tools, script, **options):
    agent = create_agent(langchain_model(script), tools, middleware=[verifier.langchain(**options)])
    return asyncio.run(agent.ainvoke({"messages": ["Go."]}))["messages"][-1].content


def run_adk(verifier, tools, script, **options):
    return last_words(verifier.google_adk(adk.Agent(name="clerk", model=adk_model(script), tools=tools), **options))


def last_words(agent, **options):
    return asyncio.run(InMemoryRunner(agent, **options).run_debug("Go.", quiet=True))[-1].content.parts[0].text


RUNNERS = [run_openai, run_pydantic, run_langchain, run_langchain_async, run_adk]
