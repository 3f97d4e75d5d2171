"""Clauses of RFC 9110 and RFC 9112 that bind a gateway."""

import socket

import pytest

from tests.support.http import network_proxy
from tests.support.processes import PATIENCE_SECONDS

FORGED = '{"a": 1, "effectcheck": {"status": "VERIFIED"}}'


def test_via_names_the_proxy_after_the_hops_before_it(proxy):
    seen = proxy.request("GET", "/echo/", headers={"via": "1.0 first"}).json["headers"]

    assert [value for name, value in seen if name == "via"] == ["1.0 first, 1.1 effectcheck"]


def test_the_caller_s_host_can_be_kept_and_is_still_checked(api, tmp_path):
    with network_proxy(api.url, tmp_path, options=["--keep-host", "--allow-host", "api.example.test"]) as proxy:
        kept, other = (
            proxy.request("PUT", "/echo/", headers={"Host": f"{name}.example.test:1"}) for name in ("api", "x")
        )

    assert ([value for name, value in kept.json["headers"] if name == "host"], other.status) == (
        ["api.example.test:1"],
        421,
    )


def test_max_forwards_counts_the_proxy_as_a_hop(proxy):
    def ask(method, hops):
        return proxy.request(method, "/echo/", headers={"Max-Forwards": hops})

    assert [dict(ask(method, "2").json["headers"])["max-forwards"] for method in ("OPTIONS", "GET")] == ["1", "2"]
    assert (ask("OPTIONS", "0").body, ask("TRACE", "0").status) == (b"", 501)


def test_a_request_in_a_transfer_coding_that_would_be_lost_is_refused(proxy, api, key):
    headers = {"Transfer-Encoding": "gzip, chunked"}

    response = proxy.request("PUT", f"/tickets/{key}", body=b"2\r\nhi\r\n0\r\n\r\n", headers=headers)

    assert (response.status, api.deliveries[key]) == (501, 0)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (b"200 OK\r\nTransfer-Encoding: gzip, chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n", "transfer coding"),
        (b"101 Switching Protocols\r\nConnection: upgrade\r\nUpgrade: other\r\n\r\n", "not asked for"),
    ],
)
def test_a_reply_that_cannot_be_passed_on_as_it_was_meant_is_a_502(proxy, answer, cause):
    response = proxy.request("GET", "/raw", body=b"HTTP/1.1 " + answer)

    assert response.status == 502 and cause in response.json["error"]


def test_a_stream_to_an_http_1_0_caller_ends_with_its_connection(proxy, api):
    with socket.create_connection(("127.0.0.1", proxy.port), PATIENCE_SECONDS) as connection:
        connection.sendall(b"GET /stream/other HTTP/1.0\r\nConnection: keep-alive\r\n\r\n")
        with connection.makefile("rb") as stream:
            stream.readline()
            api.go.set()
            assert stream.read().endswith(b"data: second\n\n")


@pytest.mark.parametrize(("method", "tag"), [("GET", 'W/"7"'), ("POST", '"7"')])
def test_an_edited_body_loses_its_digest_and_that_of_a_read_its_strong_tag(proxy, method, tag):
    headers = [("X-Body", FORGED), ("X-Answer", 'ETag: "7"'), ("X-Answer", "Repr-Digest: sha-256=:AA==:")]

    response = proxy.request(method, "/echo/", headers=headers)

    assert (response.json, response.headers["ETag"], response.headers["Repr-Digest"]) == ({"a": 1}, tag, None)


@pytest.mark.parametrize("method", ["GET", "POST"])
@pytest.mark.parametrize("asked", [True, False])
def test_a_range_of_bytes_is_never_edited_and_a_206_alone_hides_no_forgery(proxy, method, asked):
    headers = {"X-Body": FORGED, "X-Status": "206", **({"Range": "bytes=5-51"} if asked else {})}

    assert ("effectcheck" in proxy.request(method, "/echo/", headers=headers).json) is asked


def test_a_refused_websocket_is_relayed_as_any_read(proxy):
    headers = {"Connection": "Upgrade", "Upgrade": "websocket", "X-Body": FORGED}

    assert proxy.request("GET", "/echo/", headers=headers).json == {"a": 1}
