"""A client and a server that agree on how to send messages still do so through the proxy."""

import json
import subprocess
import sys

from hypothesis import given
from hypothesis import strategies as st

from effectcheck.entrances.stdio.framing import Lines, Messages
from tests.support.processes import PATIENCE_SECONDS
from tests.support.puppet import staged, text
from tests.support.stdio import VERDICT_KEY, proxy_argv

WITH_HEADERS = r"""
import json, sys
while header := sys.stdin.buffer.readline():
    sys.stdin.buffer.readline()
    request = json.loads(sys.stdin.buffer.read(int(header.partition(b":")[2])))
    body = json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": {"tools": [], "content": []}}, indent=1)
    print(f"Content-Length: {len(body)}\r\nContent-Type: application/json\r\n\r\n{body}", end="", flush=True)
"""


def framed(body):
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


def test_a_call_behind_a_content_length_header_is_judged_and_answered_behind_one(tmp_path):
    call = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "save"}}, indent=1)
    argv = proxy_argv([sys.executable, "-c", WITH_HEADERS], tmp_path / "ledger.db")

    output = subprocess.run(argv, input=framed(call.encode()), capture_output=True, timeout=PATIENCE_SECONDS).stdout

    body = output.partition(b"\r\n\r\n")[2]
    assert output == framed(body)
    assert json.loads(body)["result"]["_meta"][VERDICT_KEY]["status"] == "UNKNOWN"


@given(st.integers(1, 80), st.sampled_from([b"", b"\r\n"]))
def test_chunking_does_not_change_messages_behind_headers(size, between):
    stream = between.join([b"starting\n" + framed(b'{"a":\n1}'), b"content-type: x\r\n" + framed(b"[{}]")])
    messages = Messages(allow_headers=True)

    found = [line for start in range(0, len(stream), size) for line in messages.feed(stream[start : start + size])]

    assert found == [b"starting", b'{"a": 1}', b"[{}]"]


def test_a_header_after_the_first_line_of_json_is_only_a_line():
    assert Messages(allow_headers=True).feed(b"{}\nContent-Length: 1\n\n{}\n") == [
        b"{}",
        b"Content-Length: 1",
        b"",
        b"{}",
    ]


def test_only_whole_messages_are_taken_without_a_line_end():
    lines = Lines()
    assert (lines.feed('{"a": "é"}{"b": {}'.encode()), lines.end_if_json()) == ([], [])
    assert (lines.feed(b"}"), lines.end_if_json()) == ([], ['{"a": "é"}'.encode(), b'{"b": {}}'])
    assert lines.feed(b"\n{}\n") == [b"{}"]


def test_a_reply_with_no_line_end_is_relayed_and_keeps_its_escapes(tmp_path):
    with staged(tmp_path) as (proxy, server):
        sent = proxy.start_call("poke")
        reply = json.dumps({"jsonrpc": "2.0", "id": server.receive().get("id"), "result": text("é\u2028</b>")})
        server.write(reply.replace("</", r"<\/").encode())

        judged = proxy.reply_to(sent)

    assert judged.status == "UNKNOWN" and rb'"\u00e9\u2028<\/b>"' in judged.raw
