"""What an MCP session keeps of calls that are over. The proxy runs in this process, so its mutations can be counted."""

import asyncio
import gc
import json
from contextlib import AsyncExitStack

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from effectcheck.config.settings import Address
from effectcheck.engine.mutation import Mutation
from effectcheck.entrances.http.server import serve
from effectcheck.entrances.mcp import catalog, session
from tests.support.processes import PATIENCE_SECONDS, free_port


class Link:
    headers, attributes, deadline, endpoint = (), {}, None, ""


def line(**fields):
    return json.dumps({"jsonrpc": "2.0", **fields}).encode()


def call(number, **params):
    return line(id=number, method="tools/call", params={"name": "held", **params})


def cancellation(number):
    return line(method="notifications/cancelled", params={"requestId": number})


async def until_held(count):
    async with asyncio.timeout(PATIENCE_SECONDS):
        while True:
            await asyncio.sleep(0.1)
            gc.collect()
            if sum(type(it) is Mutation and it.call.tool == "held" for it in gc.get_objects()) == count:
                return


@pytest.fixture
def talk(rig):
    def start():
        talk = session.Session(rig.start(follow_up=0))
        talk.catalog.complete = True
        return talk

    return start


async def test_a_cancelled_call_that_is_never_answered_is_let_go(talk, monkeypatch):
    monkeypatch.setattr(session, "LATE_REPLY_SECONDS", 0.01)
    talk = talk()
    for number in range(20):
        await talk.from_client(call(number), Link())
    await until_held(20)

    for number in range(20):
        talk.from_client(cancellation(number), Link())

    await until_held(0)


async def test_a_task_that_is_pushed_out_is_let_go_before_its_ttl(talk, monkeypatch):
    monkeypatch.setattr(catalog, "_MAX_TASKS", 3)
    talk = talk()

    for number in range(20):
        await talk.from_client(call(number, task={}), Link())
        await talk.from_server(line(id=number, result={"task": {"taskId": str(number), "ttl": 10**9}}))

    await until_held(3)


async def test_a_call_over_http_is_let_go_once_no_stream_is_left_for_its_reply(rig):
    async def hang(request):
        message = await request.json()
        if message["method"] == "tools/call":
            await arrivals.put(message)
            await asyncio.Event().wait()
        return web.json_response({"id": message.get("id"), "result": {"tools": []}})

    arrivals, address = asyncio.Queue(), Address("127.0.0.1", free_port())
    async with AsyncExitStack() as stack:
        upstream = await stack.enter_async_context(RawTestServer(hang))
        verifier = rig.start(listen=address, upstream=str(upstream.make_url("")), follow_up=0)
        await stack.enter_async_context(serve(verifier))
        client = await stack.enter_async_context(aiohttp.ClientSession(headers={"Mcp-Session-Id": "one"}))
        posts = [asyncio.ensure_future(client.post(f"http://{address}/mcp", data=call(n))) for n in range(20)]
        for _ in posts:
            await arrivals.get()
        await until_held(20)

        for post in posts:
            post.cancel()
        await asyncio.wait(posts)
        del posts, post

        await until_held(0)
