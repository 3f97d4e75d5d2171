"""Inference on a gRPC service, whose reads it learns of by reflection."""

import grpc
import pytest

from tests.support.grpc import Shop, Ticket, proxy

TOKEN = "Bearer ana"


@pytest.fixture(scope="module")
def shop():
    with Shop(token=TOKEN) as running:
        yield running


@pytest.fixture(scope="module")
def save(shop, tmp_path_factory):
    with proxy(shop.url, tmp_path_factory.mktemp("grpc")) as through:
        yield lambda ticket, **asked: through.call("Save", ticket, authorization=TOKEN, **asked)


def test_an_honest_write_is_verified_by_reads_with_the_callers_credentials(shop, save):
    shop.calls.clear()

    answer = save(Ticket(id=2**62 + 1, title="Broken lamp", count=3))

    assert answer.verdict == ("VERIFIED", "observed")
    assert shop.writes.count(2**62 + 1) == 1
    assert {name for name, *_ in shop.calls} - {"GetTicket", "GetIndexed", "Peek"} == {"Save"}


@pytest.mark.parametrize(("number", "fault"), [(1, "skip"), (2, "drop-field")])
def test_a_false_success_is_suspect_and_keeps_its_status_and_message(shop, save, number, fault):
    save(Ticket(id=number, title="Old", count=1))

    answer = save(Ticket(id=number, title="New", count=2), fault=fault)

    assert (answer.code, answer.verdict) == (grpc.StatusCode.OK, ("UNKNOWN", "suspect"))
    assert answer.responses[0].success
