"""A server may answer a cancellation with an error, which says nothing of what its tool goes on to do."""

from tests.support.processes import wait_until
from tests.support.puppet import text

ACKNOWLEDGEMENT = {"code": 0, "message": "Request cancelled"}
"""As the 1.x line of the Python SDK words it."""


def cancel(proxy, server, sent):
    server.receive(lambda message: message.get("id") == sent)
    proxy.notify("notifications/cancelled", {"requestId": sent})
    server.receive()
    server.send({"jsonrpc": "2.0", "id": sent, "error": ACKNOWLEDGEMENT})
    return proxy.reply_to(sent)


def start_task(proxy, server, file, task_id):
    sent = proxy.start("tools/call", {"name": "save", "arguments": {"name": file.name, "text": "x"}, "task": {}})
    server.answer(server.receive(), {"task": {"taskId": task_id, "status": "working"}})
    proxy.reply_to(sent)


def test_a_write_that_lands_after_its_cancellation_was_answered_is_never_failed(proxy, server, file):
    reply = cancel(proxy, server, proxy.start_call("save", name=file.name, text="x"))
    assert (reply.status, reply.reason) == ("UNKNOWN", "no_reply")

    file.write_text("x")

    wait_until(lambda: proxy.log()[-1]["reason"] == "landed_despite_error", "the verdict is revised")


def test_to_stop_waiting_for_a_task_s_result_does_not_fail_the_task(proxy, server, file):
    start_task(proxy, server, file, "t")

    assert cancel(proxy, server, proxy.start("tasks/result", {"taskId": "t"})).verdict is None

    file.write_text("x")
    sent = proxy.start("tasks/result", {"taskId": "t"})
    server.answer(server.receive(), text("Saved."))
    reply = proxy.reply_to(sent)
    assert (reply.status, reply.verdict["revision"]) == ("VERIFIED", 0)


def test_the_error_that_stands_for_a_cancelled_task_s_result_does_not_fail_it(proxy, server, file):
    start_task(proxy, server, file, "u")
    sent = proxy.start("tasks/cancel", {"taskId": "u"})
    server.answer(server.receive(), {"taskId": "u", "status": "cancelled"})
    proxy.reply_to(sent)

    sent = proxy.start("tasks/result", {"taskId": "u"})
    server.send({"id": server.receive().get("id"), "error": {"code": -32603, "message": "The task was cancelled."}})

    assert proxy.reply_to(sent).reason == "no_reply"
