"""An obligation is judged at a gRPC call."""

from grpc import StatusCode

from tests.support.grpc import proxy

CONFIG = """\
version: 1
sources:
  shop: {kind: grpc, url: "${SHOP}"}
obligations:
  - name: named
    describe: The ticket names the fault
    match: {grpc: shop.v1.Tickets/Save}
    observe: {ticket: {from: shop, method: shop.v1.Tickets/GetTicket, request: {id: "${TICKET}"}}}
    expect: ['after.ticket.json.title == "Paper jam"']
"""


def test_a_faithful_write_of_the_wrong_thing_fails_until_it_is_corrected(shop, ticket, tmp_path):
    sent = ticket()
    with proxy(shop.url, tmp_path, config=CONFIG, env={"SHOP": shop.url, "TICKET": str(sent.id)}) as through:
        wrong = through.call("Save", sent)
        sent.title = "Paper jam"
        right = through.call("Save", sent)

    assert (wrong.code, wrong.verdict) == (StatusCode.FAILED_PRECONDITION, ("FAILED", "obligation_unmet"))
    assert "names the fault" in wrong.message and "Paper jam" not in f"{wrong.message} {wrong.trailers}"
    assert (right.code, dict(right.trailers)["effectcheck-scope"]) == (StatusCode.OK, "obligation")
