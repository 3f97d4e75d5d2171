"""Starting, stopping, TLS, and upstreams that are down or do not describe themselves."""

import signal
from contextlib import asynccontextmanager

import grpc
import psutil
import pytest
from grpc import StatusCode

from effectcheck.config.load import Config
from effectcheck.config.settings import Address, Settings
from effectcheck.core.errors import CannotServe
from effectcheck.engine.clock import Clock
from effectcheck.engine.verifier import Verifier
from effectcheck.entrances.grpc.server import serve
from effectcheck.ledger import open_ledger
from tests.support import certificates
from tests.support.grpc import Answer, Client, Shop, Ticket, descriptor_set, proxy
from tests.support.processes import PATIENCE_SECONDS, free_port, is_listening, wait_until

CONFIG = """
version: 1
sources:
  shop: {kind: grpc, url: "%s", %s}
rules:
  - name: save
    match: {grpc: shop.v1.Tickets/Save}
    observe: {ticket: {from: shop, method: shop.v1.Tickets/GetTicket, request: {id: "{{ args.id }}"}}}
    expect: [after.ticket.json.title == args.title]
"""
LAMP = Ticket(id=7, title="Broken lamp")


def test_an_upstream_that_is_down_is_unavailable_and_serves_the_first_call_once_it_is_back(tmp_path):
    port = free_port()
    url = f"grpc://127.0.0.1:{port}"
    with proxy(url, tmp_path, config=CONFIG % (url, "")) as through:
        for _ in range(2):
            for name, request in (("Save", LAMP), ("GetTicket", LAMP), ("Chat", [LAMP])):
                answer = through.call(name, request)
                assert answer.code is StatusCode.UNAVAILABLE
                assert answer.verdict == (None if name == "GetTicket" else ("UNKNOWN", "no_reply"))
                assert "the call was not sent" in answer.message and "Connection refused" in answer.message
            with Shop(port=port):
                assert through.call("Save", LAMP).verdict == ("VERIFIED", "observed")
            wait_until(lambda: "not sent" in through.call("GetTicket", LAMP).message, "the proxy sees it gone")
        assert [entry["status"] for entry in through.log()] == ["UNKNOWN", "UNKNOWN", "VERIFIED"] * 2


@pytest.mark.slow
def test_a_gigabyte_streams_in_flat_memory(tmp_path):
    with Shop() as shop, proxy(shop.url, tmp_path) as through:
        shop.tickets = dict.fromkeys(range(1024), Ticket(blob=bytes(2**20)))
        process = psutil.Process(through.process.pid)
        before = process.memory_info().rss
        sizes = [process.memory_info().rss for _ in through.start("ListTickets", Ticket(), timeout=250)]
        assert len(sizes) == 1024
        assert max(sizes) - before < 2**30 / 8


def test_term_lets_an_open_call_end_with_its_verdict(tmp_path):
    with Shop() as shop, proxy(shop.url, tmp_path, "--grace", "60s", config=CONFIG % (shop.url, "")) as through:
        call = through.start("Save", LAMP, fault="hang")
        wait_until(lambda: shop.hanging, "the call is open")
        through.process.send_signal(signal.SIGTERM)
        wait_until(lambda: not is_listening(through.port), "the proxy stops listening")
        shop.release.set()
        answer = Answer.of(call)
        assert (answer.code, answer.verdict) == (StatusCode.OK, ("VERIFIED", "observed"))
        assert through.process.wait(PATIENCE_SECONDS) == 0


@pytest.mark.slow
def test_term_fails_none_of_a_burst_of_calls(tmp_path):
    with Shop() as shop, proxy(shop.url, tmp_path, "--grace", "60s", config=CONFIG % (shop.url, "")) as through:
        through.call("Save", LAMP)
        calls = [through.start("Save", Ticket(id=number)) for number in range(100, 400)]
        through.process.send_signal(signal.SIGTERM)
        assert {Answer.of(call).verdict for call in calls} == {("VERIFIED", "observed")}


def test_a_call_that_outlasts_the_grace_is_still_judged(tmp_path):
    with Shop() as shop, proxy(shop.url, tmp_path, "--grace", "0s", config=CONFIG % (shop.url, "")) as through:
        call = through.start("Save", LAMP, fault="hang")
        wait_until(lambda: shop.hanging, "the call is open")
        through.process.send_signal(signal.SIGTERM)
        assert call.code() is StatusCode.UNAVAILABLE
        assert through.process.wait(PATIENCE_SECONDS) == 0
        assert [entry["reason"] for entry in through.log()] == ["landed_despite_error"]


def test_without_reflection_calls_pass_and_the_verdict_says_what_is_missing(tmp_path):
    (tmp_path / "shop.binpb").write_bytes(descriptor_set())
    with Shop(reflects=None) as shop:
        config = CONFIG % (shop.url, "descriptors: shop.binpb")
        with proxy(shop.url, tmp_path, config=config) as through:
            answer = through.call("Save", LAMP, fault="headers")
            assert (answer.responses[0].id, answer.verdict) == (7, ("UNKNOWN", "undecidable"))
            assert answer.headers == [("shop", "open")]
            assert "`descriptors`" in through.log()[0]["summary"]
        with proxy(shop.url, tmp_path, "--descriptors", "shop.binpb", config=config) as through:
            assert through.call("Save", Ticket(id=8)).verdict == ("VERIFIED", "observed")


def test_reflection_is_asked_with_the_callers_credential(tmp_path):
    with Shop(reflects="v1", token="Bearer right") as shop:
        config = CONFIG % (shop.url, "caller_metadata: [Authorization]")
        with proxy(shop.url, tmp_path, config=config) as through:
            assert through.call("Save", LAMP, authorization="Bearer wrong").code is StatusCode.UNAUTHENTICATED
            assert through.call("Save", LAMP, authorization="Bearer right").verdict == ("VERIFIED", "observed")


def test_tls_with_client_certificates_on_both_sides(tmp_path):
    front, back = certificates.make(tmp_path / "front"), certificates.make(tmp_path / "back")
    pair = back.server_key.read_bytes(), back.server_cert.read_bytes()
    ca, identity = front.ca.read_bytes(), (front.client_key.read_bytes(), front.client_cert.read_bytes())
    options = [
        *("--tls-cert", front.server_cert, "--tls-key", front.server_key, "--tls-client-ca", front.ca),
        *("--upstream-ca", back.ca, "--upstream-cert", back.client_cert, "--upstream-key", back.client_key),
    ]
    with Shop(credentials=grpc.ssl_server_credentials([pair], back.ca.read_bytes(), True)) as shop:
        config = CONFIG % (shop.url, "ca: back/ca.pem, cert: back/client.pem, key: back/client.key")
        trusted = grpc.ssl_channel_credentials(ca, *identity)
        with proxy(shop.url, tmp_path, *options, config=config, credentials=trusted) as through:
            assert through.call("Save", LAMP).verdict == ("VERIFIED", "observed")
            for credentials in (None, grpc.ssl_channel_credentials(ca)):
                stranger = Client(through.port, credentials)
                with stranger.channel:
                    assert stranger.call("Save", LAMP).code is StatusCode.UNAVAILABLE
        with proxy(shop.url, tmp_path, "--upstream-ca", front.ca) as through:
            answer = through.call("Save", LAMP)
            assert answer.code is StatusCode.UNAVAILABLE and "certificate" in answer.message.lower()
        assert shop.writes == [7]


@asynccontextmanager
async def serving(folder, **changes):
    usual = {"listen": Address("127.0.0.1", 0), "upstream": "grpcs://127.0.0.1:1", "ledger": str(folder / "ledger.db")}
    settings = Settings(**usual | changes)
    ledger = open_ledger(settings)
    try:
        async with serve(Verifier(Config(settings=settings), ledger, Clock())):
            yield
    finally:
        await ledger.close()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"upstream": "grpc://127.0.0.1"}, "--upstream cannot be used: the URL is not grpc://HOST:PORT"),
        ({"upstream": "grpc://127.0.0.1:1/shop"}, "the URL is not grpc://HOST:PORT"),
        ({"upstream": "grpc://127.0.0.1:1", "upstream_ca": "ca.pem"}, "grpc:// has no TLS"),
        ({"upstream_ca": "missing.pem"}, "missing.pem cannot be read: No such file"),
        ({"upstream_ca": "server.key"}, "server.key holds no certificate"),
        ({"upstream_key": "client.key"}, "without its certificate"),
        ({"tls_cert": "server.pem", "tls_key": "client.key"}, "not a certificate and its unencrypted key"),
        ({"tls_client_ca": "ca.pem"}, "--tls-client-ca needs --tls-cert"),
        ({"descriptors": "ca.pem"}, "ca.pem is not a binary descriptor set"),
    ],
)
async def test_a_setting_that_cannot_work_is_named(tmp_path, changes, cause):
    certificates.make(tmp_path)
    with pytest.raises(CannotServe, match=cause):
        async with serving(tmp_path, **{k: v if k == "upstream" else tmp_path / v for k, v in changes.items()}):
            pass


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
async def test_a_port_is_not_shared(tmp_path, host):
    port = free_port()
    async with serving(tmp_path, listen=Address("127.0.0.1", port)):
        with pytest.raises(CannotServe, match=f"cannot listen on {host}:{port}: Address already in use"):
            async with serving(tmp_path, listen=Address(host, port)):
                pass
