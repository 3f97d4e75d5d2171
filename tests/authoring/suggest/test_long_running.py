"""Drafts for methods that answer with a `google.longrunning.Operation`, against a server that ends them when told."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorSet

from effectcheck.network.grpc.descriptor_set import read_set
from tests.authoring.suggest.services import Service, describe_library
from tests.authoring.suggest.trials import Write
from tests.support.processes import wait_until
from tests.support.stdio import effectcheck

STRANGE = {"type_url": "type.googleapis.com/not.Described", "value": b"\x08\x01"}
ERROR = {"code": 9, "message": "It fell apart", "details": [STRANGE]}


class Workshop(grpc.GenericRpcHandler):
    """A case is there, and busy, while it is worked on. One of air is done at once, and lost.

    One that is rotten is left behind by an operation that fails, and for one of straw it fails at once."""

    def __init__(self, methods):
        self.methods, self.cases, self.work, self.errors = methods, {}, {}, {}
        self.ends_told = Counter()

    def service(self, details):
        method = self.methods[name := details.method.rpartition("/")[2]]

        def handle(request, context):
            if name == "GetOperation":
                done = request.name not in self.work
                self.ends_told[request.name] += done
                error = self.errors.get(request.name) if done else None
                return method.response(name=request.name, done=done, error=error, metadata=STRANGE)
            if name == "GetBookCase":
                return self.cases.get(request.name) or context.abort(grpc.StatusCode.NOT_FOUND, "")
            if name == "CreateBookCase":
                request.book_case.name = f"{request.parent}/bookCases/{request.book_case_id}"
            wanted = getattr(request, "book_case", None)
            if wanted and wanted.wood == "air":
                return method.response(done=True)
            key = (wanted or request).name
            self.cases.setdefault(key, wanted and type(wanted)(name=key, wood=wanted.wood)).busy = True
            if wanted and wanted.wood == "straw":
                return method.response(done=True, error=ERROR)
            self.work[f"operations/{key}"] = key, wanted
            self.errors[f"operations/{key}"] = ERROR if wanted and wanted.wood == "rotten" else None
            return method.response(name=f"operations/{key}", metadata=STRANGE)

        return grpc.unary_unary_rpc_method_handler(handle, method.request.FromString, lambda m: m.SerializeToString())

    def finish(self):
        for key, wanted in self.work.values():
            if wanted:
                self.cases[key] = wanted
            else:
                del self.cases[key]
        self.work.clear()


@contextmanager
def opened(folder, *, polls=True):
    described = FileDescriptorSet.FromString(describe_library(folder).read_bytes())
    for file in described.file:
        if file.package == "google.longrunning" and not polls:
            del file.service[:]
    (folder / "set").write_bytes(described.SerializeToString())
    methods = {name.partition("/")[2]: one for name, one in read_set(folder / "set").items()}
    server = grpc.server(ThreadPoolExecutor(8), [workshop := Workshop(methods)])
    client = Service(server.add_insecure_port("127.0.0.1:0"), methods)
    server.start()

    def latest():
        ledger = folder / "ledger.db"
        return json.loads(effectcheck("log", "--json", "--ledger", ledger).stdout.splitlines()[-1])

    with client.channel, client.drafted(folder, "--descriptors", folder / "set"):
        client.finish, client.latest, client.workshop = workshop.finish, latest, workshop
        yield client
    server.stop(None)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with opened(tmp_path_factory.mktemp("workshop")) as client:
        yield client


def create(name, wood):
    case = {"name": "ignored", "wood": wood}
    return Write("CreateBookCase", {"parent": "rooms/1", "book_case_id": name, "book_case": case})


def test_each_write_is_pending_until_its_operation_is_done(shop):
    name = "rooms/1/bookCases/a"
    update = Write("UpdateBookCase", {"book_case": {"name": name, "wood": "ash"}, "update_mask": "wood"})
    for write in (create("a", "oak"), update, Write("DeleteBookCase", {"name": name})):
        assert shop.send(write, "") == ("UNKNOWN", "pending")
        shop.finish()
        wait_until(lambda: shop.latest()["status"] == "VERIFIED", "the verdict is revised")


def test_an_operation_that_is_done_at_once_is_judged_at_once(shop):
    assert shop.send(create("b", "air"), "") == ("FAILED", "mismatch")


def test_a_thing_whose_name_the_server_chooses_is_not_covered(shop):
    assert shop.send(create("", "air"), "") == ("UNKNOWN", "no_rule")


def test_a_thing_that_is_there_while_its_operation_runs_is_not_verified(shop):
    assert shop.send(create("c", "elm"), "") == ("UNKNOWN", "pending")
    assert shop.answers("GetBookCase", name="rooms/1/bookCases/c")
    assert shop.latest()["status"] == "UNKNOWN"


def test_an_operation_that_fails_at_once_is_the_tool_s_error(shop):
    assert [shop.send(create("d", "straw"), "") for _ in range(2)] == [("FAILED", "tool_error")] * 2


def test_the_caller_gets_a_failed_operation_as_it_is(shop):
    with grpc.insecure_channel(f"127.0.0.1:{shop.proxy_port}") as channel:
        method = shop.methods["CreateBookCase"]
        request = method.request(parent="rooms/1", book_case={"wood": "straw"})
        raw, call = channel.unary_unary(f"/{method.name}").with_call(request.SerializeToString())
    assert method.response.FromString(raw).error.message == ERROR["message"]
    assert dict(call.trailing_metadata())["effectcheck-reason"] == "tool_error"


def test_what_a_failed_operation_leaves_behind_is_not_verified(shop):
    assert shop.send(create("e", "rotten"), "") == ("UNKNOWN", "pending")
    shop.finish()
    told = shop.workshop.ends_told
    wait_until(lambda: told["operations/rooms/1/bookCases/e"] > 1 or shop.latest()["revision"], "its end is judged")
    assert shop.latest()["status"] == "UNKNOWN"


def test_a_new_thing_is_not_verified_where_its_operation_cannot_be_followed(tmp_path):
    with opened(tmp_path, polls=False) as shop:
        assert shop.send(create("a", "oak"), "") == ("UNKNOWN", "undecidable")
        assert shop.send(Write("DeleteBookCase", {"name": "rooms/1/bookCases/a"}), "") == ("UNKNOWN", "pending")
        shop.finish()
        wait_until(lambda: shop.latest()["status"] == "VERIFIED", "the verdict is revised")
