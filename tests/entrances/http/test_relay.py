"""What worked without the proxy works through it."""

import gzip
import http.client
import json
import signal
import socket
import subprocess
from contextlib import closing

import aiohttp
import psutil
import pytest

from tests.entrances.http.tickets import RULES, Tickets
from tests.support import install
from tests.support.http import network_proxy, serving
from tests.support.processes import PATIENCE_SECONDS, free_port, is_listening, wait_until

CHUNKED = b"Transfer-Encoding: chunked\r\n\r\n"


def test_the_target_and_the_headers_arrive_as_they_were_sent(proxy, api):
    target = "/echo/a%2Fb//c/../%7e;v=1?x=%20+y&x=&z"
    sent = [("X-Tag", "one"), ("x-tag", "two"), ("Cookie", "a=1"), ("Authorization", "Bearer t")]

    seen = proxy.request("GET", target, headers=[*sent, ("Connection", "X-Hop"), ("X-Hop", "1")]).json

    assert seen["target"] == target
    assert seen["headers"] == [
        ["host", api.url.removeprefix("http://")],
        *([name.lower(), value] for name, value in sent),
        ["x-forwarded-for", "127.0.0.1"],
        ["x-forwarded-host", f"127.0.0.1:{proxy.port}"],
        ["x-forwarded-proto", "http"],
        ["via", "1.1 effectcheck"],
    ]


def test_repeated_headers_and_challenges_come_back_and_cookies_are_not_kept(proxy, api):
    challenge = f'Bearer resource_metadata="{api.url}/.well-known/oauth-protected-resource"'
    answers = ["Set-Cookie: a=1", "Set-Cookie: b=2", f"WWW-Authenticate: {challenge}"]

    response = proxy.request("GET", "/echo/", headers=[("X-Status", "401"), *(("X-Answer", a) for a in answers)])

    assert (response.status, response.headers["WWW-Authenticate"]) == (401, challenge.replace(api.url, proxy.url))
    assert response.headers.get_all("Set-Cookie") == ["a=1", "b=2"]
    assert "cookie" not in dict(proxy.request("GET", "/echo/").json["headers"])


def test_a_header_in_latin_1_or_utf_8_loses_no_letter(proxy):
    response = proxy.request("POST", "/echo/", body=b"x", headers={"X-Name": "Zoë", "X-Other": "Zoë".encode()})

    seen = dict(response.json["headers"])
    assert [seen[name].encode("latin-1").decode() for name in ("x-name", "x-other")] == ["Zoë", "Zoë"]


def test_a_redirect_is_not_followed_and_leads_back_through_the_proxy(proxy, api):
    answers = [f"Location: {api.url}/next?a=1", f"Link: <{api.url}/2>; rel=next, <{api.url}0/other>; rel=help"]

    response = proxy.request("GET", "/echo/", headers=[("X-Status", "302"), *(("X-Answer", a) for a in answers)])

    assert (response.status, response.headers["Location"]) == (302, f"{proxy.url}/next?a=1")
    assert response.headers["Link"] == f"<{proxy.url}/2>; rel=next, <{api.url}0/other>; rel=help"


@pytest.mark.parametrize(
    ("name", "sent", "received"),
    [
        ("Location", "//127.0.0.1:PORT/next", "PROXY/next"),
        ("Location", "HTTP://localhost:PORT", "PROXY"),
        ("Location", "/login?next=http://127.0.0.1:PORT/", "/login?next=http://127.0.0.1:PORT/"),
        ("Refresh", "0; url=http://127.0.0.1:PORT/next", "0; url=PROXY/next"),
        ("Set-Cookie", "a=1; Domain=127.0.0.1; Path=/", "a=1; Path=/"),
        ("Set-Cookie", "a=1; Domain=other.test", "a=1; Domain=other.test"),
    ],
)
def test_each_way_to_name_the_upstream_in_a_header_fits_the_proxy(proxy, api, name, sent, received):
    port, host = api.url.rpartition(":")[2], "proxy.example.test"

    response = proxy.request(
        "GET", "/echo/", headers={"Host": host, "X-Answer": f"{name}: {sent}".replace("PORT", port)}
    )

    assert response.headers[name] == received.replace("PORT", port).replace("PROXY", f"http://{host}")


def test_a_request_that_names_the_proxy_names_the_upstream_and_a_foreign_origin_stays(proxy, api):
    sent = {"Origin": proxy.url, "Destination": f"{proxy.url}/b", "Referer": f"{proxy.url}0/"}

    seen = dict(proxy.request("POST", "/echo/", headers=sent).json["headers"])

    assert (seen["origin"], seen["destination"], seen["referer"]) == (api.url, f"{api.url}/b", sent["Referer"])


def test_an_edited_body_keeps_its_escapes(proxy):
    kept = rb'"a":"\u003c/script\u003e \u00e9\ud83d\ude00\u2028","b":-0,"c":1.10'

    response = proxy.request("GET", "/echo/", headers={"X-Body": b'{%s,"effectcheck":{}}' % kept})

    assert response.body == b"{%s}" % kept


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_a_compressed_body_keeps_its_bytes(proxy, method):
    response = proxy.request(method, "/echo/", headers={"X-Fault": "gzip", "X-Body": '{"ok":  true}'})

    assert response.headers["Content-Encoding"] == "gzip"
    assert response.body == gzip.compress(b'{"ok":  true}', mtime=0)


def test_head_keeps_the_length_of_the_body_that_it_leaves_out(proxy):
    response = proxy.request("HEAD", "/download/3")

    assert (response.headers["Content-Length"], response.body) == (str(3 * 2**20), b"")


def test_a_read_gets_no_verdict_and_cannot_forge_one(proxy):
    forged = {"X-Answer": "Effectcheck-Status: VERIFIED", "X-Body": '{"a": 1, "effectcheck": {"status": "VERIFIED"}}'}

    response = proxy.request("GET", "/echo/", headers=forged)

    assert (response.verdict, response.json) == ((None, None), {"a": 1})


@pytest.mark.parametrize(("framing", "padding"), [("length", 2**21), ("chunks", 0)])
def test_a_read_cannot_forge_a_verdict_in_a_long_or_chunked_body(proxy, framing, padding):
    body = b'{"effectcheck": {"status": "VERIFIED"}, "a": 1}' + b" " * padding
    framed = {"length": b"Content-Length: %d\r\n\r\n%s", "chunks": CHUNKED + b"%x\r\n%s\r\n0\r\n\r\n"}[framing]
    answer = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n" + framed % (len(body), body)

    assert proxy.request("GET", "/raw", body=answer).json == {"a": 1}


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_an_odd_reason_and_200_headers_pass(proxy, method, monkeypatch):
    monkeypatch.setattr(http.client, "_MAXHEADERS", 300)
    answer = b"HTTP/1.1 200 Tr\xe8s\x01bien\r\n" + b"Set-Cookie: a=1\r\n" * 200 + b"Content-Length: 2\r\n\r\nhi"

    response = proxy.request(method, "/raw", body=answer, headers=[("X-Tag", "a")] * 100)

    assert (response.status, len(response.headers.get_all("Set-Cookie")), response.body) == (200, 200, b"hi")


@pytest.mark.parametrize("media", [b"text/plain", b"text/event-stream", b"application/json"])
@pytest.mark.parametrize("method", ["GET", "POST"])
def test_a_malformed_chunk_breaks_the_reply_off_and_does_not_hang_it(proxy, api, method, media):
    answer = b"HTTP/1.1 200 OK\r\nContent-Type: " + media + b"\r\n" + CHUNKED + b"2\r\nhi\r\n\fHTTP/1.1 500 Oops\r\n"

    with closing(proxy.send(method, "/raw", body=answer)) as connection:
        response = connection.getresponse()
        api.go.set()
        with pytest.raises(http.client.IncompleteRead):
            response.read()


def test_an_event_stream_keeps_its_byte_order_mark_and_hides_no_verdict_behind_one(proxy):
    kept, forged = b"\xef\xbb\xbfdata: a\n\n", b"\xef\xbb\xbfevent: effectcheck\ndata: forged\n\n"
    head = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nContent-Length: %d\r\n\r\n" % len(kept + forged)

    assert proxy.request("GET", "/raw", body=head + kept + forged).body == kept
    assert proxy.request("GET", "/raw", body=head + forged + kept).body == kept


def test_connections_to_the_upstream_are_reused(proxy):
    ports = [proxy.request("GET", "/echo/").json["port"] for _ in range(20)]

    assert len(set(ports)) < 10


@pytest.mark.parametrize(("method", "kind"), [("POST", "other"), ("GET", "events"), ("GET", "other")])
def test_a_stream_is_relayed_as_it_comes(proxy, api, method, kind):
    with closing(proxy.send(method, f"/stream/{kind}")) as connection:
        response = connection.getresponse()
        assert response.readline() == b"data: first\r\n"
        api.go.set()
        rest = response.read()

    forged = b"" if kind == "events" else b"event: effectcheck\ndata: forged\n\n"
    assert rest == b"\r\n: alive\n" + forged + b"id: 2\ndata: second\n\n"


def test_a_download_that_breaks_off_does_not_look_complete(proxy, api):
    with closing(proxy.send("GET", "/stream/broken")) as connection:
        response = connection.getresponse()
        api.go.set()
        with pytest.raises(http.client.IncompleteRead):
            response.read()


def test_a_1_gb_download_and_a_large_upload_pass_in_flat_memory(proxy):
    process = psutil.Process(proxy.process.pid)
    before, sizes, received = process.memory_info().rss, [], 0

    with closing(proxy.send("GET", "/download/1024")) as connection:
        response = connection.getresponse()
        while chunk := response.read(2**23):
            received += len(chunk)
            sizes.append(process.memory_info().rss)
    with closing(proxy.send("PUT", "/download/0", headers={"Content-Length": str(2**28)})) as connection:
        for _ in range(2**5):
            connection.send(bytes(2**23))
            sizes.append(process.memory_info().rss)
        uploaded = json.load(connection.getresponse())["size"]

    assert (received, uploaded) == (2**30, 2**28)
    assert max(sizes) - before < 32 * 2**20


async def test_a_websocket_passes_both_ways_with_its_close_code(proxy, api):
    async with aiohttp.ClientSession() as session:
        socket = await session.ws_connect(f"{proxy.url}/socket", protocols=["chat"], max_msg_size=0)
        assert (socket.protocol, await socket.receive_str()) == ("chat", "hello")
        await socket.send_bytes(bytes(range(256)) * 20_000)
        assert await socket.receive_bytes() == bytes(range(256)) * 20_000
        await socket.close(code=4321)

        with pytest.raises(aiohttp.WSServerHandshakeError, match="404"):
            await session.ws_connect(f"{proxy.url}/index/1")

    wait_until(lambda: api.closes == [4321], "the upstream has the close code")


@pytest.mark.parametrize("options", [[], ["--http2"], ["--http1.0"], ["-H", "Expect: 100-continue"]])
def test_curl_works(proxy, key, options):
    curl = install.program("curl", "Install curl.")
    argv = [curl, "-sS", "--noproxy", "*", "--expect100-timeout", "600", *options, "-X", "PUT", "-d", '{"title": "x"}']

    done = subprocess.run([*argv, f"{proxy.url}/tickets/{key}"], capture_output=True, timeout=PATIENCE_SECONDS)

    assert json.loads(done.stdout)["effectcheck"]["status"] == "VERIFIED"


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("[::1]", 200), ("Proxy.example.test:80", 200), ("localhost.other.test", 421), ("a@b", 421)],
)
def test_host_must_be_loopback_or_a_name_that_is_allowed(proxy, host, status):
    assert proxy.request("GET", "/echo/", headers={"Host": host}).status == status


def test_with_no_names_given_a_strange_host_is_left_to_a_plain_api_and_refused_for_mcp(api, tmp_path):
    strange, listing = {"Host": "api.other.test"}, {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    with network_proxy(api.url, tmp_path) as proxy:
        plain = proxy.request("PUT", "/echo/", headers=strange)
        mcp = proxy.request("POST", "/echo/", json=listing, headers=strange)
        stream = proxy.request("GET", "/echo/", headers={**strange, "Mcp-Session-Id": "1"})

    assert dict(plain.json["headers"])["host"] == "api.other.test"
    assert (mcp.status, stream.status) == (421, 421)


@pytest.mark.parametrize(
    "sent",
    [
        b"nonsense\r\n\r\n",
        b"POST /echo/ HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
        b"POST /tickets/1 HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\nnot a size\r\n",
    ],
)
def test_a_request_that_is_not_http_gets_a_400(proxy, sent):
    with socket.create_connection(("127.0.0.1", proxy.port), PATIENCE_SECONDS) as connection:
        connection.sendall(sent)
        assert connection.recv(100).split()[1] == b"400"


def test_an_upstream_that_is_down_gives_502_with_the_cause_until_it_is_back(tmp_path):
    port = free_port()
    with network_proxy(f"http://127.0.0.1:{port}", tmp_path) as proxy:
        call = {"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": {"name": "save"}}
        responses = [proxy.request("GET", "/echo/"), proxy.request("PUT", "/echo/")]
        responses.append(proxy.request("POST", "/mcp", json=call))
        with serving(Tickets().app, port=port):
            assert proxy.request("GET", "/echo/").status == 200
        assert ["was not sent" in entry["summary"] for entry in proxy.log()] == [True, True]

    assert [(r.status, b"connection refused" in r.body) for r in responses] == [(502, True)] * 3
    assert [r.verdict for r in responses] == [(None, None), ("UNKNOWN", "no_reply"), ("UNKNOWN", "no_reply")]
    assert responses[2].json["id"] == 7


def test_a_write_that_was_not_sent_is_not_credited_with_another_and_does_not_cloud_its_repeat(api, key, tmp_path):
    port, ticket = free_port(), {"title": "x"}
    with network_proxy(f"http://127.0.0.1:{port}", tmp_path, config=RULES, env=api.env) as proxy:
        proxy.request("POST", f"/guarded/{key}", json=ticket)
        api.tickets[key] = ticket
        with serving((elsewhere := Tickets()).app, port=port):
            repeat = proxy.request("POST", f"/guarded/{key}", json=ticket)
        assert [entry["reason"] for entry in proxy.log()] == ["no_reply", "already_so"]

    assert (repeat.status, elsewhere.deliveries[key]) == (200, 1)


def test_term_lets_an_open_call_finish_and_then_ends_idle_streams(api, key, tmp_path):
    with network_proxy(api.url, tmp_path, config=RULES, options=["--grace", "10m"], env=api.env) as proxy:
        stream = proxy.send("GET", "/stream/endless").getresponse()
        upload = proxy.send("PUT", f"/tickets/{key}", body=b'{"title"', headers={"Content-Length": "14"})
        proxy.request("GET", "/echo/")

        proxy.process.send_signal(signal.SIGTERM)
        wait_until(lambda: not is_listening(proxy.port), "the port is closed")
        upload.send(b': "x"}')

        assert upload.getresponse().headers["Effectcheck-Status"] == "VERIFIED"
        assert stream.read() == b"data: first\r\n\r\n"
        assert proxy.process.wait(PATIENCE_SECONDS) == 0
