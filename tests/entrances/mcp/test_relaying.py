"""Everything but a mutation's reply passes unchanged. Each of these broke some other proxy."""

import json
import time

import pytest

from tests.support.processes import wait_until
from tests.support.puppet import text

ODD = (
    '{ "z":1.10, "big":18446744073709551617, "e":1E400,"u":"\\u00e9é\u2028\\ud800",\t"_meta":{"x/y":[]}, "content":[] }'
).encode()


@pytest.mark.parametrize("request_id", [b"7", b'"7"', b"9007199254740993", b'"\\u00e9"', b"0"])
def test_a_read_goes_and_comes_back_byte_for_byte(proxy, server, request_id):
    request = b'{"params":{"name":"fetch", "arguments":%s},"method":"tools/call","id":%s}\r\n' % (ODD, request_id)
    reply = b'{"result":%s,  "id":%s,"jsonrpc":"2.0","unknown":NaN}\n' % (ODD, request_id)

    proxy.write(request)
    assert server.receive().raw == request
    server.write(reply)
    assert proxy.receive().raw == reply


def test_a_mutation_goes_upstream_byte_for_byte_and_its_reply_keeps_every_value(proxy, server):
    request = b'{"id":"1","method":"tools/call","params":{"name":"poke","arguments":%s,"_meta":{"a":1}}}\n' % ODD
    proxy.write(request)
    assert server.receive().raw == request

    server.write(b'{"id":"1","result":%s,"unknown":true}\n' % ODD)

    reply = proxy.receive()
    assert (reply.get("id"), reply.get("unknown"), reply.reason, reply.is_error) == ("1", True, "no_rule", False)
    assert reply.result["_meta"]["x/y"] == [] and reply.result["u"] == "éé\u2028\ud800"
    assert all(number in reply.raw for number in (b"1.10", b"18446744073709551617", b"1E400"))


def test_an_8_mb_line_passes_each_way(proxy, server, file):
    content = "é" * 4_000_000
    sent = proxy.start_call("save", name=file.name, text=content)
    request = server.receive()
    file.write_text(request.json["params"]["arguments"]["text"])
    server.answer(request, text(content))

    reply = proxy.reply_to(sent)
    assert (reply.status, reply.texts[0] == content) == ("VERIFIED", True)


def test_a_character_that_is_split_across_reads_stays_whole(proxy, server):
    line = '{"jsonrpc":"2.0","method":"notifications/x","params":{"a":"😀"}}\n'.encode()
    cut = line.index("😀".encode()) + 2
    for sender, receiver in ((proxy, server), (server, proxy)):
        sender.write(line[:cut])
        time.sleep(0.05)
        sender.write(line[cut:])
        assert receiver.receive().raw == line


def test_progress_and_a_server_s_request_pass_while_a_mutation_is_open(proxy, server, file):
    sent = proxy.start_call("save", name=file.name, text="x")
    request = server.receive()

    server.notify("notifications/progress", {"progressToken": 1, "progress": 1})
    assert proxy.receive().get("method") == "notifications/progress"
    server.start("elicitation/create", {"message": "Sure?"}, id=sent)  # ids are per direction
    assert proxy.receive().get("method") == "elicitation/create"
    proxy.send({"jsonrpc": "2.0", "id": sent, "result": {"action": "accept"}})
    assert server.receive().result == {"action": "accept"}
    file.write_text("x")
    server.answer(request, {"content": []})

    reply = proxy.reply_to(sent)
    assert (reply.status, reply.is_error) == ("VERIFIED", False)


def test_the_ids_1_and_quoted_1_are_two_calls(proxy, server, file):
    proxy.start("tools/call", {"name": "save", "arguments": {"name": file.name, "text": "x"}}, id=1)
    write = server.receive()
    proxy.start("tools/call", {"name": "fetch"}, id="1")
    server.answer(server.receive(), text("read"))
    assert proxy.reply_to("1").verdict is None
    server.answer(write, text("Saved."))
    assert proxy.reply_to(1).status == "FAILED"


def test_a_line_that_is_not_json_does_not_end_the_proxy(proxy, server):
    proxy.write(b"\xff not json\n")
    assert server.receive().raw == b"\xff not json\n"

    server.write(b"Listening on stdio\n42\n\n")
    server.notify("notifications/x")
    assert proxy.receive().get("method") == "notifications/x"
    wait_until(lambda: "Listening on stdio\n42\n" in proxy.stderr, "the lines are on stderr")


def test_a_call_that_only_a_lenient_server_could_read_is_not_forwarded(proxy):
    proxy.write(b'{"id":1,"method":"tools/call","params":{"name":"save",}}\n')
    assert proxy.receive().get("error")["code"] == -32700


def test_a_batch_of_reads_passes_whole(proxy, server):
    batch = b'[{"id":1,"method":"tools/call","params":{"name":"fetch"}}, {"id":2,"method":"ping"}]\n'
    replies = b'[{"id":2,"result":{}} , {"id":1,"result":{"content":[]}}]\n'
    proxy.write(batch)
    assert server.receive().raw == batch
    server.write(replies)
    assert proxy.receive().raw == replies


def test_the_writes_of_a_batch_take_turns_and_are_answered_as_one(proxy, server, file):
    calls = [
        {"id": n, "method": "tools/call", "params": {"name": "save", "arguments": {"name": file.name, "text": str(n)}}}
        for n in (1, 2)
    ]
    proxy.send([*calls, {"method": "notifications/x"}])
    assert server.receive().get("method") == "notifications/x"
    for n in (1, 2):
        request = server.receive()
        assert (request.get("id"), server.inbox) == (n, [])
        file.write_text(str(n))
        server.answer(request, text("Saved."))

    replies = json.loads(proxy.receive().raw)
    assert [(r["id"], r["result"]["_meta"]["effectcheck/verdict"]["status"]) for r in replies] == [
        (1, "VERIFIED"),
        (2, "VERIFIED"),
    ]
