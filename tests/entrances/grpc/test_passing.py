"""What works without the proxy works through it."""

import json
import queue

import pytest
from grpc import Compression, RpcError, StatusCode, insecure_channel
from grpc_health.v1 import health_pb2, health_pb2_grpc

from effectcheck.protocols.grpc.metadata import relayed, with_trace
from tests.support.grpc import Answer, Client, Saved
from tests.support.processes import PATIENCE_SECONDS, wait_until


@pytest.fixture(scope="module")
def direct(shop):
    client = Client(shop.port)
    with client.channel:
        yield client


def without_verdict(answer):
    answer.trailers = [(key, value) for key, value in answer.trailers if not key.startswith("effectcheck-")]
    return answer


@pytest.mark.parametrize("asked", [{}, {"fail": "OUT_OF_RANGE"}], ids=["ok", "error"])
@pytest.mark.parametrize("name", ["GetTicket", "ListTickets", "Save", "SaveSlowly", "Import", "Chat"])
def test_each_shape_of_call_answers_as_it_does_directly(through, direct, ticket, name, asked):
    sent = ticket("other", title=f"{name} {asked}")
    direct.call("Save", sent)
    request = [sent] if name in ("Import", "Chat") else sent
    assert without_verdict(through.call(name, request, **asked)) == direct.call(name, request, **asked)


@pytest.mark.parametrize("name", ["Save", "SaveSlowly"])
def test_metadata_and_the_deadline_reach_the_server(through, shop, ticket, name):
    metadata = [("team", "a"), ("team", "b"), ("key-bin", b"\0\xff"), ("traceparent", f"00-{'1' * 32}-{'2' * 16}-01")]
    through.call(name, ticket("other"), metadata=metadata, timeout=1000, effectcheck_run="metadata")
    _, seen, seconds = [call for call in shop.calls if call[0] == name][-1]
    assert sorted(item for item in seen if item[0] != "user-agent") == sorted(metadata)
    assert 500 < seconds < 1100


@pytest.mark.parametrize("name", ["GetTicket", "ListTickets", "SaveSlowly"])
def test_a_cancellation_reaches_the_server(through, shop, ticket, name):
    sent = ticket()
    call = through.start(name, sent, fault="hang")
    wait_until(lambda: sent.id in shop.hanging, "the call hangs")
    call.cancel()
    wait_until(lambda: sent.id in shop.ended, "the server sees the call end")


def test_health_passes_as_a_read(through):
    stub = health_pb2_grpc.HealthStub(through.channel)
    response, call = stub.Check.with_call(health_pb2.HealthCheckRequest())
    assert (response.status, call.trailing_metadata()) == (response.SERVING, ())
    watch = stub.Watch(health_pb2.HealthCheckRequest())
    assert next(watch).status == response.SERVING
    watch.cancel()


def test_a_method_that_the_server_lacks_is_unimplemented(through):
    for name in ("/shop.v1.Tickets/Burn", "/no.Such/GetThing"):
        assert through.channel.unary_unary(name).future(b"").code() is StatusCode.UNIMPLEMENTED


@pytest.mark.parametrize("name", ["SaveSlowly", "Import", "Chat"])
def test_a_stream_with_one_request_is_judged_at_its_end(through, ticket, name):
    def call(**asked):
        return through.call(name, ticket() if name == "SaveSlowly" else [ticket()], **asked)

    assert call().verdict == ("VERIFIED", "observed")
    failed = call(fault="skip")
    assert (failed.code, failed.details["Verdict"].reason) == (StatusCode.FAILED_PRECONDITION, "mismatch")
    assert len(failed.responses) == (0 if name == "Import" else 2)


@pytest.mark.parametrize("count", [0, 2])
def test_a_stream_without_exactly_one_request_is_undecidable(through, ticket, count):
    answer = through.call("Import", [ticket() for _ in range(count)])
    assert (answer.code, answer.verdict) == (StatusCode.OK, ("UNKNOWN", "undecidable"))


def test_a_dry_run_does_not_hide_the_writes_that_follow_it(through, ticket):
    assert through.call("Import", [ticket(dry_run=True), ticket()]).verdict == ("UNKNOWN", "undecidable")


def test_a_stream_in_which_the_server_speaks_first_is_not_held_up_and_is_judged(through, ticket):
    requests = queue.Queue()
    call = through.start("Chat", iter(requests.get, None), effectcheck_run="chat")
    assert next(call).message == "hello"
    requests.put(sent := ticket())
    assert next(call).id == sent.id
    requests.put(None)
    assert Answer.of(call).verdict == ("VERIFIED", "observed")
    assert [entry["status"] for entry in through.log() if entry["run"] == "chat"] == ["VERIFIED"]


def test_the_servers_error_survives_a_caller_that_keeps_writing(through, ticket):
    sent = ticket("other", blob=bytes(100_000))
    for _ in range(15):
        assert through.call("Import", iter(lambda: sent, None), fail="OUT_OF_RANGE").code is StatusCode.OUT_OF_RANGE


def test_a_cancelled_upload_does_not_reach_the_server_as_a_whole_one(through, shop, line, ticket):
    def upload(*, cancel):
        requests, sent = queue.Queue(), ticket("other")
        requests.put(sent)
        call = through.start("Import", iter(requests.get, None))
        wait_until(lambda: sent.id in shop.writes, "the first request arrives")
        if cancel:
            call.cancel()
        requests.put(None)
        return wait_until(lambda: line.end_of_stream(sent.SerializeToString()), "the stream ends")

    assert upload(cancel=False) == "closed"
    assert {upload(cancel=True) for _ in range(25)} == {"reset"}


def test_metadata_that_grpcio_would_not_send_is_escaped():
    assert relayed([("name", "café 100%"), ("name-bin", b"\xff")]) == (
        ("name", "caf%C3%A9 100%"),
        ("name-bin", b"\xff"),
    )


def test_a_trace_state_goes_with_the_parent_that_it_came_with():
    assert with_trace((("tracestate", "a=1"), ("team", "a")), {"traceparent": "ours"}) == (
        ("team", "a"),
        ("traceparent", "ours"),
    )


def test_empty_headers_reach_a_caller_that_waits_for_them(through, shop, monkeypatch):
    def chat(tickets, context):
        context.send_initial_metadata(())
        yield from (Saved(id=ticket.id) for ticket in tickets)

    monkeypatch.setattr(shop, "Chat", chat)
    requests = queue.Queue()
    call = through.start("Chat", iter(requests.get, None))
    assert (call.initial_metadata(), call.is_active()) == ((), True)
    requests.put(None)
    assert Answer.of(call).code is StatusCode.OK


def test_a_compressed_call_is_judged(through, ticket):
    save = through.channel.unary_unary("/shop.v1.Tickets/Save")
    _, call = save.with_call(ticket(title="x" * 10_000).SerializeToString(), compression=Compression.Gzip)
    assert dict(call.trailing_metadata())["effectcheck-status"] == "VERIFIED"


@pytest.mark.parametrize("name", ["GetTicket", "ListTickets"])
def test_a_callers_retry_policy_works_as_it_does_directly(through, shop, ticket, name):
    """A caller retries only an error that comes with no headers before it."""
    waits = {"initialBackoff": "0.1s", "maxBackoff": "0.1s", "backoffMultiplier": 1}
    policy = {"maxAttempts": 3, "retryableStatusCodes": ["ABORTED"], **waits}
    config = json.dumps({"methodConfig": [{"name": [{}], "retryPolicy": policy}]})
    with insecure_channel(f"127.0.0.1:{through.port}", [("grpc.service_config", config)]) as channel:
        before, request = len(shop.calls), ticket(title="none such").SerializeToString()
        with pytest.raises(RpcError, match="ABORTED"):
            channel.unary_unary(f"/shop.v1.Tickets/{name}")(request, PATIENCE_SECONDS, [("fail", "ABORTED")])
    attempts = [dict(seen) for _, seen, _ in shop.calls[before:] if ("fail", "ABORTED") in seen]
    assert [seen.get("grpc-previous-rpc-attempts") for seen in attempts] == [None, "1", "2"]
