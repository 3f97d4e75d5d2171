import asyncio
import json
from types import SimpleNamespace

import pytest
from aiohttp.test_utils import make_mocked_request

from effectcheck.entrances.http.incoming import Incoming
from effectcheck.entrances.http.mcp.conversations import MAX_CONVERSATIONS, Conversations
from effectcheck.protocols.http.events import Event
from tests.engine.conftest import rig  # noqa: F401 (a fixture)
from tests.support.stdio import VERDICT_KEY

REQUEST = make_mocked_request("POST", "/mcp", {"Host": "localhost"})


def incoming(session, **headers):
    incoming = Incoming(REQUEST)
    incoming.headers.update({"Mcp-Session-Id": str(session), **headers})
    return incoming


def test_a_session_is_bound_to_any_kind_of_credential_but_not_to_a_changing_cookie():
    conversations = Conversations(verifier=None)

    def of(token, cookie):
        return conversations.of(incoming(1, **{"X-Auth-Token": token, "Cookie": cookie}))

    assert of("ada", "n=1") is of("ada", "n=2") is not of("bob", "n=2")


def test_a_flood_of_sessions_pushes_out_idle_ones_and_spares_a_busy_one():
    conversations = Conversations(verifier=None)
    conversations.of(incoming("busy")).session.from_client(b'{"id": 1, "method": "ping"}', link=None)

    for number in range(MAX_CONVERSATIONS):
        conversations.of(incoming(number))

    assert [conversations.knows(incoming(session)) for session in ("busy", 0, 1)] == [True, False, True]


@pytest.mark.parametrize(("streams", "judged"), [(1, True), (0, False)])
async def test_a_very_late_reply_gets_its_verdict_if_the_client_still_listens(rig, monkeypatch, streams, judged):  # noqa: F811
    monkeypatch.setattr("effectcheck.entrances.http.mcp.conversations.MAX_WAIT_SECONDS", 0.01)
    conversation = Conversations(rig.start(follow_up=0)).open_endpoint("/messages", "")
    conversation.streams, conversation.session.catalog.complete = streams, True
    call = b'{"id": 1, "method": "tools/call", "params": {"name": "deploy"}}'
    await conversation.session.from_client(call, SimpleNamespace(headers=(), attributes={}, deadline=None, endpoint=""))
    conversation.expect_elsewhere(conversation.expect(call), 0)
    while conversation.session.open_requests:
        await asyncio.sleep(0.05)
    await asyncio.sleep(0.05)

    reply = conversation.from_event(Event(b'data: {"id": 1, "result": {"_meta": {}}}\n\n'))

    meta = json.loads(reply if isinstance(reply, bytes) else await reply)["result"]["_meta"]
    assert (VERDICT_KEY in meta) is judged
