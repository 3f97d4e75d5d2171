"""More open tasks than are kept."""

import pytest

from effectcheck.entrances.mcp.catalog import _MAX_TASKS
from tests.limits.caps import capped
from tests.support.processes import wait_until
from tests.support.puppet import staged, text


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tasks")
    with staged(folder) as (proxy, server):
        yield proxy, server, folder


@pytest.mark.slow
def test_past_the_open_tasks_a_judged_one_is_forgotten_and_then_the_oldest_is_unanswered(proxy, server, folder):
    def start(name):
        sent = proxy.start("tools/call", {"name": "save", "arguments": {"name": name, "text": "x"}, "task": {}})
        server.answer(server.receive(), {"task": {"taskId": name, "status": "working"}})
        proxy.reply_to(sent)

    def finish(name):
        (folder / name).write_text("x")
        sent = proxy.start("tasks/result", {"taskId": name})
        server.answer(server.receive(), text("Saved."))
        return proxy.reply_to(sent).status

    with capped(proxy.process, megabytes=60):
        for number in range(_MAX_TASKS):
            start(f"task-{number}")
        assert finish("task-5") == "VERIFIED"

        start("in-place-of-the-judged")
        assert finish("task-5") is None
        start("in-place-of-the-oldest")

        wait_until(lambda: [entry["reason"] for entry in proxy.log()] == ["no_reply", "observed"], "task-0 is judged")
        assert (finish("task-1"), finish("in-place-of-the-oldest")) == ("VERIFIED", "VERIFIED")
