"""The grpc observer, on a real server."""

import time
from pathlib import Path

import grpc
import pytest
from google.longrunning import operations_pb2
from google.protobuf import descriptor_pb2
from grpc_health.v1 import health_pb2
from grpc_reflection.v1alpha import reflection, reflection_pb2

from effectcheck import Absent, Look, Unavailable, Undecidable
from effectcheck.core.call import Caller
from effectcheck.network.grpc import schema
from effectcheck_observers.grpc import GrpcObserver, GrpcQuery, GrpcSource
from tests.support.grpc import SERVICE, Shop, Ticket, descriptor_set
from tests.support.processes import PATIENCE_SECONDS, free_port
from tests.support.recipes import proxy_for, recipe


@pytest.fixture(scope="module")
def shop():
    with Shop() as running:
        running.tickets = {7: Ticket(id=7, title="lamp", state="CLOSED"), 8: Ticket(id=8, title="lamp")}
        yield running


@pytest.fixture
async def observer():
    made = []

    def make(url, folder=Path(), **keys):
        made.append(GrpcObserver(GrpcSource(url, **keys), folder))
        return made[-1]

    yield make
    for each in made:
        await each.close()


async def look(observer, method="GetTicket", *, caller=None, seconds=PATIENCE_SECONDS, **request):
    query = GrpcQuery(f"{SERVICE}/{method}", request)
    return await observer.observe(query, Look(observer.fields, time.monotonic() + seconds, caller))


async def test_what_reflection_told_stays_when_it_later_answers_with_an_error(shop, observer, monkeypatch):
    known = observer(shop.url)
    seen = await look(known, id=7)
    asked = []

    def fail(*question):
        asked.append(question)
        return reflection_pb2.ServerReflectionResponse(error_response={"error_code": 5})

    monkeypatch.setattr(reflection.ReflectionServicer, "_file_containing_symbol", fail)
    monkeypatch.setattr(schema, "_FRESH_SECONDS", 0)
    while len(asked) < 3:
        assert await look(known, id=7) == seen


async def test_found_absent_and_unavailable(shop, observer):
    assert (await look(observer(shop.url), id=7)).fields["json"]["state"] == "CLOSED"
    assert await look(observer(shop.url), id=404) == Absent()
    refusing = observer(shop.url, metadata={"fail": "PERMISSION_DENIED"})
    assert await look(refusing, id=404) == Unavailable("the server answered PERMISSION_DENIED")
    assert await look(observer(shop.url), "GetNothing") == Unavailable(
        f"the server's reflection does not know {SERVICE}/GetNothing"
    )


async def test_a_list_is_read_to_its_last_page(observer, tmp_path):
    def page(raw, context):
        at = int(operations_pb2.ListOperationsRequest.FromString(raw).page_token or 0)
        token = str(at + 1) if at < 2 else ""
        return operations_pb2.ListOperationsResponse(
            operations=[{"name": str(at)}], next_page_token=token
        ).SerializeToString()

    service = operations_pb2.DESCRIPTOR.services_by_name["Operations"].full_name
    methods = {"ListOperations": grpc.unary_unary_rpc_method_handler(page)}
    server = grpc.aio.server(handlers=[grpc.method_handlers_generic_handler(service, methods)])
    reflection.enable_server_reflection([service], server)
    lister = observer(f"grpc://127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}")
    await server.start()
    try:
        seen = await lister.observe(GrpcQuery(f"{service}/ListOperations"), Look(lister.fields, time.monotonic() + 60))
    finally:
        await server.stop(None)
    assert [one["name"] for one in seen.fields["json"]["operations"]] == ["0", "1", "2"]


async def test_a_server_that_is_back_answers_the_next_look(observer):
    port = free_port()
    watching = observer(f"grpc://127.0.0.1:{port}")
    assert await look(watching, id=7) == Unavailable("the server cannot be reached")
    with Shop(port=port):
        assert await look(watching, id=7) == Absent()


async def test_a_server_that_hangs_times_out(shop, observer):
    hanging = observer(shop.url, metadata={"fault": "hang"})
    with pytest.raises(TimeoutError):
        await look(hanging, id=7, seconds=0.2)


async def test_a_stream_is_a_list_unless_it_breaks_off(shop, observer):
    seen = await look(observer(shop.url), "ListTickets", title="lamp")
    assert [ticket["id"] for ticket in seen.fields["json"]] == [7, 8]
    broken = observer(shop.url, metadata={"fail": "NOT_FOUND"})
    assert isinstance(await look(broken, "ListTickets", title="lamp"), Unavailable)


async def test_only_a_read_is_called(shop, observer):
    for method in ("Save", "Range"):
        with pytest.raises(Undecidable, match="list it in `reads`"):
            await look(observer(shop.url), method, id=7)
    assert not shop.writes
    assert (await look(observer(shop.url), "Peek", id=7)).fields["json"]["id"] == 7
    assert (await look(observer(shop.url, reads=["*/Range"]), "Range", id=7)).fields["json"]["id"] == 7


async def test_a_request_that_does_not_fit_is_undecidable(shop, observer):
    with pytest.raises(Undecidable, match=r"Ticket\.number is not a field; there are id, title"):
        await look(observer(shop.url), number=7)


async def test_only_the_named_metadata_is_borrowed(shop, observer):
    borrowing = observer(shop.url, metadata={"Authorization": "ours", "team": "a"}, caller_metadata=["Authorization"])
    await look(borrowing, id=7, caller=Caller(headers=[("authorization", "theirs"), ("cookie", "secret")]))
    assert [item for item in shop.calls[-1][1] if item[0] != "user-agent"] == [
        ("team", "a"),
        ("authorization", "theirs"),
    ]
    assert borrowing.needs_caller and not observer(shop.url).needs_caller


async def test_the_type_in_an_any_is_asked_for(shop, observer):
    shop.tickets[9] = ticket = Ticket(id=9)
    ticket.attachment.Pack(health_pb2.HealthCheckRequest(service="db"))
    assert (await look(observer(shop.url), id=9)).fields["json"]["attachment"]["service"] == "db"
    ticket.attachment.type_url = "example.com/no.Such"
    assert isinstance((await look(observer(shop.url), id=9)).fields["json"]["attachment"], Unavailable)


@pytest.mark.parametrize("imports", [True, False])
async def test_a_descriptor_set_stands_in_for_reflection(observer, tmp_path, imports):
    (tmp_path / "shop.binpb").write_bytes(descriptor_set(imports=imports))
    with Shop(reflects=None) as shop:
        assert "`descriptors`" in (await look(observer(shop.url), id=7)).cause
        assert await look(observer(shop.url, tmp_path, descriptors=Path("shop.binpb")), id=7) == Absent()


def lacking_a_type():
    files = descriptor_pb2.FileDescriptorSet.FromString(descriptor_set(imports=False))
    files.file[0].dependency.append("other.proto")
    files.file[0].service[0].method[0].input_type = ".other.Thing"
    return files.SerializeToString()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "describes no service"),
        (b'syntax = "proto3";\n', "is not a binary descriptor set"),
        (descriptor_set()[:-9], "is not a binary descriptor set"),
        (lacking_a_type(), "is not complete.*other.Thing.*--include_imports"),
    ],
    ids=["empty", "source", "cut", "lacking"],
)
def test_a_descriptor_set_that_cannot_work_is_a_config_error(tmp_path, content, cause):
    (tmp_path / "set").write_bytes(content)
    with pytest.raises(ValueError, match=cause):
        GrpcObserver(GrpcSource("grpc://127.0.0.1:1", descriptors=Path("set")), tmp_path)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"url": "http://127.0.0.1:1"}, "grpc://HOST:PORT"),
        ({"metadata": {"my key": "a"}}, "metadata key"),
        ({"metadata": {"key": "a\nb"}}, "metadata value"),
    ],
)
def test_a_source_that_cannot_work_is_a_config_error(keys, cause):
    with pytest.raises(ValueError, match=cause):
        GrpcObserver(GrpcSource(**{"url": "grpc://127.0.0.1:1", **keys}), Path())


def test_the_example_in_the_docs(shop, tmp_path):
    config = recipe("sources/grpc.md", "gRPC services", tmp_path)
    with proxy_for(config, "def close_ticket(id): pass", SHOP_PORT=shop.port, SHOP_TOKEN="secret") as agent:
        assert [agent.call("close_ticket", id=number).status for number in (7, "8")] == ["VERIFIED", "FAILED"]
