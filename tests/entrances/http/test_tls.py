"""TLS on both sides of the proxy, and settings that cannot work."""

import socket
import ssl

import pytest

from tests.entrances.http.tickets import Tickets
from tests.support import certificates
from tests.support.http import network_proxy, serving
from tests.support.stdio import effectcheck

RULES = """
version: 1
sources:
  api: {kind: http, url: "${API}", ca: ca.pem, cert: client.pem, key: client.key}
rules:
  - name: save
    match: {http: "PUT /tickets/{id}"}
    observe: {ticket: {from: api, path: "/tickets/{{ args.id }}"}}
    expect: [after.ticket.json.title == args.title]
"""


def test_both_sides_and_the_read_back_use_a_ca_and_client_certificates(tmp_path):
    ours = certificates.make(tmp_path)
    options = ["--tls-cert", ours.server_cert, "--tls-key", ours.server_key, "--tls-client-ca", ours.ca]
    options += ["--upstream-ca", ours.ca, "--upstream-cert", ours.client_cert, "--upstream-key", ours.client_key]
    with (
        serving(Tickets().app, tls=ours.server_context(require_client=True)) as upstream,
        network_proxy(upstream, tmp_path, config=RULES, options=options, env={"API": upstream}) as proxy,
    ):
        known = ours.client_context(with_certificate=True)
        assert proxy.request("PUT", "/tickets/1", json={"title": "x"}, tls=known).verdict == ("VERIFIED", "observed")
        with pytest.raises((ssl.SSLError, ConnectionError)):
            proxy.request("GET", "/tickets/1", tls=ours.client_context())


def test_an_upstream_that_another_ca_signed_gets_nothing(tmp_path):
    ours, theirs, api = certificates.make(tmp_path / "ours"), certificates.make(tmp_path / "theirs"), Tickets()
    with (
        serving(api.app, tls=theirs.server_context()) as upstream,
        network_proxy(upstream, tmp_path, options=["--upstream-ca", ours.ca]) as proxy,
    ):
        response = proxy.request("PUT", "/tickets/1", json={"title": "x"})

    assert (response.status, api.deliveries) == (502, {})
    assert "certificate is not trusted" in response.json["error"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "address already in use"),
        (["--upstream", "http://127.0.0.1:{port}/mcp"], "give http://127.0.0.1:"),
        (["--tls-cert", "missing.pem"], "missing.pem cannot be read"),
        (["--tls-cert", "server.pem", "--tls-key", "client.key"], "client.key does not hold that certificate's key"),
    ],
)
def test_a_setting_that_cannot_work_is_named(tmp_path, options, message):
    certificates.make(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        options = ["--listen", f"127.0.0.1:{port}", "--upstream", f"http://127.0.0.1:{port}", *options]
        done = effectcheck("proxy", *(option.format(port=port) for option in options), cwd=tmp_path)

    assert done.returncode == 2
    assert message in done.stderr.lower()
    assert "Traceback" not in done.stderr
