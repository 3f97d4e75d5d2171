"""gRPC messages and looks that are too large, too many open calls, and requests to the control API."""

import asyncio
import json
import urllib.error
import urllib.request

import grpc
import pytest
from grpc import StatusCode

from effectcheck.control.service import MAX_REQUEST_BYTES
from effectcheck.engine.verifier import MAX_OPEN_CALLS
from effectcheck.network.grpc.schema import MAX_DECODED_BYTES, MAX_DECODED_VALUES
from effectcheck.v1 import control_pb2
from effectcheck.v1.control_pb2_grpc import ControlServiceStub
from tests.limits.caps import capped
from tests.support.grpc import Saved, Shop, Ticket, proxy
from tests.support.processes import PATIENCE_SECONDS, free_port

CONFIG = """
version: 1
sources:
  shop: {kind: grpc, url: "%s", reveal: true}
rules:
  - name: by-request
    match: {grpc: "*/Save"}
    observe: {ticket: {from: shop, method: shop.v1.Tickets/GetTicket, request: {id: "{{ args.id }}"}}}
    expect: [after.ticket.json.title == args.title, after.ticket.json.tags == args.tags]
  - name: by-response
    match: {grpc: "*/SaveSlowly"}
    observe: {ticket: {from: shop, method: shop.v1.Tickets/GetTicket, request: {id: "{{ result.json.id }}"}}}
    expect: [after.ticket.exists]
  - name: by-list
    match: {grpc: "*/Import"}
    observe: {all: {from: shop, method: shop.v1.Tickets/ListTickets, request: {title: "{{ args.title }}"}}}
    expect: [size(after.all.json) > 0]
"""
TOKEN = "a-control-token"
OVER = f"over {MAX_DECODED_BYTES:,} bytes"


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    folder, control, env = tmp_path_factory.mktemp("grpc"), free_port(), {"EFFECTCHECK_CONTROL_TOKEN": TOKEN}
    options = ["--control", f"127.0.0.1:{control}"]
    with Shop() as shop, proxy(shop.url, folder, *options, config=CONFIG % shop.url, env=env) as running:
        yield running, shop, f"127.0.0.1:{control}"


@pytest.fixture
def through(stage):
    """After each test, the proxy must verify an ordinary call."""
    running, shop, _ = stage
    with capped(running.process, megabytes=250):
        yield running
    shop.tickets.clear()
    shop.on_write = lambda ticket: None
    assert running.call("Save", Ticket(id=1, title="lamp")).verdict == ("VERIFIED", "observed")


@pytest.fixture
def shop(stage):
    return stage[1]


def said(through, answer):
    assert answer.code is StatusCode.OK
    return " ".join([*answer.verdict, through.log()[-1]["summary"]])


def test_a_request_just_within_the_limit_is_judged_and_one_over_it_is_relayed(through, shop):
    within, over = (Ticket(id=2, blob=bytes(MAX_DECODED_BYTES + more)) for more in (-200, 1))
    assert through.call("Save", within).verdict == ("VERIFIED", "observed")
    verdict = said(through, through.call("Save", over))
    assert verdict.startswith("UNKNOWN undecidable") and f"the request is {OVER}" in verdict
    assert shop.tickets[2] == over


def test_a_response_over_the_limit_is_relayed(through, shop, monkeypatch):
    large = Saved(id=2, title="x" * MAX_DECODED_BYTES)
    monkeypatch.setattr(shop, "SaveSlowly", lambda *_: iter([large]), raising=False)
    answer = through.call("SaveSlowly", Ticket(id=2))
    verdict = said(through, answer)
    assert verdict.startswith("UNKNOWN undecidable") and f"the response is {OVER}" in verdict
    assert answer.responses[0].title == large.title


def test_a_read_over_the_limit_is_relayed(through, shop):
    shop.tickets[2] = Ticket(id=2, blob=bytes(MAX_DECODED_BYTES + 1))
    assert through.call("GetTicket", shop.tickets[2]).responses[0].blob == shop.tickets[2].blob


def test_a_small_request_with_too_many_values_is_relayed(through, shop):
    request = Ticket(id=2)
    request.MergeFromString(Ticket(tags=[""]).SerializeToString() * (MAX_DECODED_VALUES + 1))
    verdict = said(through, through.call("Save", request))
    assert verdict.startswith("UNKNOWN") and "the message holds over 1,000,000 values" in verdict
    assert shop.tickets[2] == request


@pytest.mark.parametrize(("name", "count"), [("Save", 1), ("Import", 40)], ids=["one-answer", "a-stream"])
def test_a_look_over_the_limit_is_unavailable(through, shop, name, count):
    large = Ticket(id=2, blob=bytes(2 * MAX_DECODED_BYTES // count))
    shop.on_write = lambda _: shop.tickets.update(dict.fromkeys(range(2, 2 + count), large))
    verdict = said(through, through.call(name, Ticket(id=2) if name == "Save" else [Ticket(id=2)]))
    assert verdict.startswith("UNKNOWN unavailable") and f"the answer is {OVER}" in verdict


def test_a_request_to_the_control_api_over_the_limit_is_refused(through, stage):
    address, headers = stage[2], {"Authorization": f"Bearer {TOKEN}"}

    def submit(size):
        body = json.dumps({"witness": "ci", "text": "x " * (size // 2)}).encode()
        with urllib.request.urlopen(
            urllib.request.Request(f"http://{address}/v1/observations", body, headers)
        ) as reply:
            return reply.status

    with pytest.raises(urllib.error.HTTPError) as refusal:
        submit(MAX_REQUEST_BYTES)
    with refusal.value as reply:
        assert (reply.status, json.load(reply)["error"]["message"]) == (413, "the body is over 1,048,576 bytes")
    assert submit(MAX_REQUEST_BYTES - 100) == 200

    with grpc.insecure_channel(address) as channel:
        requests = [control_pb2.SubmitObservationRequest(witness="ci", text="x" * n) for n in (MAX_REQUEST_BYTES, 1)]
        send, metadata = ControlServiceStub(channel).SubmitObservation.future, [("authorization", f"Bearer {TOKEN}")]
        codes = [send(request, PATIENCE_SECONDS, metadata).code() for request in requests]
    assert codes == [StatusCode.RESOURCE_EXHAUSTED, StatusCode.OK]


@pytest.mark.slow
async def test_past_the_open_calls_one_is_refused_and_not_sent(tmp_path):
    arrived, go = [], asyncio.Event()

    async def hold(request, _):
        arrived.append(request)
        await go.wait()
        return request

    pending = [(f"grpc.server.max_pending_requests{end}", 100_000) for end in ("", "_hard_limit")]
    handlers = dict.fromkeys(["Get", "Save"], grpc.unary_unary_rpc_method_handler(hold))
    server = grpc.aio.server(handlers=[grpc.method_handlers_generic_handler("a.B", handlers)], options=pending)
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    try:
        with (
            proxy(f"grpc://127.0.0.1:{port}", tmp_path) as running,
            capped(running.process, megabytes=1000, cpu_seconds=60),
        ):
            async with grpc.aio.insecure_channel(f"127.0.0.1:{running.port}") as channel:
                held = []
                while len(arrived) < MAX_OPEN_CALLS:
                    if len(arrived) == len(held):
                        held += [channel.unary_unary("/a.B/Get")(b"held") for _ in range(MAX_OPEN_CALLS // 16)]
                    assert not [await call.details() for call in held if call.done()]
                    await asyncio.sleep(0.2)
                refused = channel.unary_unary("/a.B/Save")(b"refused")
                assert await refused.code() is StatusCode.RESOURCE_EXHAUSTED
                assert "since 8,192 are in flight" in await refused.details()

                go.set()
                assert set(await asyncio.gather(*held)) == {b"held"}
                assert await channel.unary_unary("/a.B/Save")(b"next") == b"next"
    finally:
        await server.stop(None)
    assert b"refused" not in arrived
