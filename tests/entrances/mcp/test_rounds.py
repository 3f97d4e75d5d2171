"""A call that takes several requests: rounds that ask for input, and tasks."""

import pytest

from tests.support.processes import wait_until
from tests.support.puppet import CONFIG, staged, text
from tests.support.stdio import STATELESS_META

COUNTING = (
    CONFIG
    + """\
  - name: poke
    match: {tool: poke}
    observe: {file: {from: work, path: "{{ args.name }}"}}
    expect: [after.file.text == before.file.text + "x"]
"""
)
ASKS = {"result": {"resultType": "input_required", "inputRequests": {"sure": {}}, "requestState": "s1"}}
ANSWERS = {"inputResponses": {"sure": {"action": "accept"}}, "requestState": "s1"}
ASKS_FOR_A_VISIT = {"error": {"code": -32042, "message": "Visit the page first."}}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rounds")
    with staged(folder, config=COUNTING, options=["--follow-up", "10m"]) as (proxy, server):
        yield proxy, server, folder


def poke(proxy, server, file, outcome, *, writes, **params):
    sent = proxy.start(
        "tools/call", {"name": "poke", "arguments": {"name": file.name}, "_meta": STATELESS_META, **params}
    )
    request = server.receive()
    file.write_text(file.read_text() + "x" * writes)
    server.send({"jsonrpc": "2.0", "id": request.get("id"), **outcome})
    return proxy.reply_to(sent)


@pytest.mark.parametrize(("asks", "answers"), [(ASKS, ANSWERS), (ASKS_FOR_A_VISIT, {})], ids=["input", "visit"])
@pytest.mark.parametrize(("first", "last", "status"), [(1, 0, "VERIFIED"), (0, 1, "VERIFIED"), (1, 1, "FAILED")])
def test_the_rounds_are_judged_as_one_call(proxy, server, file, asks, answers, first, last, status):
    file.write_text("")
    assert poke(proxy, server, file, asks, writes=first).status is None
    assert poke(proxy, server, file, {"result": text("Poked.")}, writes=last, **answers).status == status


def test_a_new_call_is_not_taken_for_the_next_round_of_another(proxy, server, file):
    file.write_text("")
    poke(proxy, server, file, ASKS, writes=1)
    assert poke(proxy, server, file, {"result": text("Poked.")}, writes=0).status == "UNKNOWN"


def test_a_call_that_wrote_and_was_never_resumed_is_in_the_ledger(tmp_path):
    (file := tmp_path / "count").write_text("")
    with staged(tmp_path, config=COUNTING, options=["--follow-up", "0s"]) as (proxy, server):
        poke(proxy, server, file, ASKS, writes=1)
        assert [entry["reason"] for entry in wait_until(proxy.log, "it is judged")] == ["landed_despite_error"]


def test_a_task_whose_cancellation_gets_an_empty_answer_counts_as_having_no_reply(tmp_path):
    (file := tmp_path / "count").write_text("")
    with staged(tmp_path, config=COUNTING) as (proxy, server):
        poke(proxy, server, file, {"result": {"resultType": "task", "taskId": "t", "status": "working"}}, writes=0)
        sent = proxy.start("tasks/cancel", {"taskId": "t"})
        server.answer(server.receive(), {})
        assert proxy.reply_to(sent).result == {}
        assert [entry["reason"] for entry in wait_until(proxy.log, "it is judged")] == ["no_reply"]


@pytest.mark.parametrize(("second_answer", "held_back"), [("Oslo", True), ("Lima", False)])
def test_the_retry_guard_knows_a_repeat_by_all_its_answers_and_not_by_its_state(tmp_path, second_answer, held_back):
    (file := tmp_path / "count").write_text("")
    with staged(tmp_path, config=COUNTING + "    retry_guard: true\n") as (proxy, server):

        def last_round(attempt, answer):
            states = [{"result": {**ASKS["result"], "requestState": f"{attempt}-{step}"}} for step in (1, 2)]
            poke(proxy, server, file, states[0], writes=0)
            poke(proxy, server, file, states[1], writes=0, requestState=f"{attempt}-1", inputResponses={"to": answer})
            return {**ANSWERS, "requestState": f"{attempt}-2"}

        poke(
            proxy, server, file, {"error": {"code": -32001, "message": "timed out"}}, writes=1, **last_round(1, "Oslo")
        )
        params = {"name": "poke", "arguments": {"name": file.name}, "_meta": STATELESS_META}
        sent = proxy.start("tools/call", {**params, **last_round(2, second_answer)})
        if not held_back:
            server.answer(server.receive(), text("Poked."))
        assert ("not forwarded" in proxy.reply_to(sent).verdict["summary"]) is held_back
