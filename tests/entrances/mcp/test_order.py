"""On stdio, reads and writes reach the server in the order in which they were sent, and none is held in vain."""

import pytest

from effectcheck.engine.verifier import MAX_MUTATIONS
from tests.entrances.mcp.test_protocol import call, line
from tests.support.puppet import staged, text


def ids_at(server, count):
    """Of the next requests, each of which is answered."""
    ids = []
    for _ in range(count):
        server.answer(request := server.receive(), text("x"))
        ids.append(request.get("id"))
    return ids


def hold_a_write(proxy, server, name):
    """Write "b" waits for the turn of write "a", which is returned as the server got it."""
    proxy.write(call("a", "save", name=name, text="x"))
    running = server.receive()
    proxy.write(call("b", "save", name=name, text="x"))
    assert not is_next_at(server, proxy, "b")
    return running


def is_next_at(server, proxy, request_id):
    """Whether it goes before a second ping does, which is sent only once the first has arrived."""
    arrived = []
    for ping in ("ping 1", "ping 2"):
        proxy.write(line(id=ping, method="ping"))
        while ping not in arrived:
            arrived += ids_at(server, 1)
        proxy.reply_to(ping)
    return arrived.count(request_id) == 1


def test_a_read_does_not_overtake_the_write_before_it_but_a_ping_may(proxy, server, file):
    read = line(id="c", method="resources/read")
    proxy.write(call("a", "save", name=file.name, text="x") + call("b", "fetch") + read + line(id="d", method="ping"))

    assert ids_at(server, 4) == ["d", "a", "b", "c"]
    list(map(proxy.reply_to, "abcd"))


def test_a_write_does_not_overtake_a_read_that_is_held(proxy, server, file):
    running = hold_a_write(proxy, server, file.name)
    proxy.write(call("c", "fetch") + call("d", "poke") + call("e", "fetch") + call("f", "poke"))
    assert not is_next_at(server, proxy, "d")

    server.answer(running, text("x"))

    assert ids_at(server, 5) == list("bcdef")
    list(map(proxy.reply_to, "abcdef"))


def test_the_order_holds_while_the_tools_are_first_listed(tmp_path):
    with staged(tmp_path, listed=False) as (proxy, server):
        read = line(id="b", method="resources/read")
        proxy.write(call("a", "poke") + read + call("c", "poke") + call("d", "get_x") + call("e", "poke"))

        server.answer(server.receive(), {"tools": []})

        assert ids_at(server, 5) == list("abcde")


def test_a_read_that_is_cancelled_behind_a_write_is_never_sent(proxy, server):
    cancellation = line(method="notifications/cancelled", params={"requestId": "b"})
    proxy.write(call("a", "poke") + call("b", "fetch") + cancellation)

    assert server.receive().raw == cancellation
    assert ids_at(server, 1) == ["a"]
    proxy.reply_to("a")


def test_a_write_that_is_cancelled_holds_up_no_read(proxy, server, file):
    running = hold_a_write(proxy, server, file.name)

    proxy.write(call("c", "fetch") + line(method="notifications/cancelled", params={"requestId": "b"}))

    assert server.receive().get("method") == "notifications/cancelled"
    assert is_next_at(server, proxy, "c")
    server.answer(running, text("x"))
    list(map(proxy.reply_to, "ac"))


@pytest.mark.parametrize("question", ["sampling/createMessage", "elicitation/create"])
def test_a_client_can_read_what_it_needs_to_answer_the_server(proxy, server, file, question):
    running = hold_a_write(proxy, server, file.name)
    proxy.write(call("c", "fetch"))
    assert not is_next_at(server, proxy, "c")

    server.write(line(id=1, method=question))
    proxy.receive()
    assert is_next_at(server, proxy, "c")
    proxy.write(call("d", "fetch"))
    assert is_next_at(server, proxy, "d")

    proxy.write(line(id=1, result={}))
    server.reply_to(1)
    server.answer(running, text("x"))
    assert ids_at(server, 1) == ["b"]
    proxy.write(call("e", "poke") + call("f", "fetch"))
    assert ids_at(server, 2) == ["e", "f"]
    list(map(proxy.reply_to, "abcdef"))


def test_the_answer_to_one_question_does_not_hold_up_a_read_for_another(proxy, server, file):
    running = hold_a_write(proxy, server, file.name)
    server.write(line(id=1, method="elicitation/create") + line(id=2, method="elicitation/create"))
    proxy.receive(), proxy.receive()
    proxy.write(line(id=2, result={}))
    server.reply_to(2)

    proxy.write(call("c", "save", name=file.name, text="x") + call("d", "fetch"))
    assert is_next_at(server, proxy, "d")

    proxy.write(line(id=1, result={}))
    server.reply_to(1)
    server.answer(running, text("x"))
    assert ids_at(server, 2) == ["b", "c"]
    list(map(proxy.reply_to, "abcd"))


def test_reads_that_are_held_do_not_count_as_open_mutations(proxy, server, file):
    running = hold_a_write(proxy, server, file.name)
    reads = range(MAX_MUTATIONS)
    proxy.write(b"".join(call(number, "fetch") for number in reads) + call("c", "poke"))
    assert not is_next_at(server, proxy, "c")

    assert proxy.inbox == []
    server.answer(running, text("x"))
    assert ids_at(server, len(reads) + 2) == ["b", *reads, "c"]
    list(map(proxy.reply_to, [*reads, *"abc"]))
