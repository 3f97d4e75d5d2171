"""The gate as people and runtimes ask it: the command, the Stop hook and the status tool, on the real server."""

import json
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from effectcheck.cli.main import main
from effectcheck.engine import gate
from tests.support import servers
from tests.support.stdio import EFFECTCHECK, Proxy, effectcheck

EXAMPLE = Path(__file__).parents[2] / "examples/agent/effectcheck.yaml"
AMOUNTS = [1000.1, 200.2, 30]
TOTAL = 1230.3


class Task:
    def __init__(self, folder):
        self.data = folder / "data"
        self.data.mkdir()
        (self.data / "orders.json").write_text(json.dumps([{"amount": amount} for amount in AMOUNTS]))
        self.config = shutil.copy(EXAMPLE, folder)
        self.ledger = folder / "ledger.db"

    def proxy(self, *options):
        options = ["-c", self.config, "--budget", "20s", *options]
        proxy = Proxy(servers.filesystem(self.data), ledger=self.ledger, options=options)
        proxy.initialize()
        return proxy

    def write(self, proxy, total):
        return proxy.call("write_file", path=str(self.data / "summary.json"), content=json.dumps({"total": total}))

    def gate(self, *options):
        return effectcheck("gate", "-c", self.config, "--ledger", self.ledger, *options)

    def stop(self, event, *options):
        argv = [EFFECTCHECK, "hook", "stop", "-c", self.config, "--ledger", self.ledger, *options]
        stdin = event if isinstance(event, bytes) else json.dumps(event).encode()
        return json.loads(subprocess.run(argv, input=stdin, stdout=subprocess.PIPE, check=True).stdout or "{}")


@pytest.fixture
def task(tmp_path):
    return Task(tmp_path)


def test_of_nine_successful_writes_the_gate_passes_the_eight_that_are_right(task):
    codes = []
    with task.proxy("--caller-runs") as proxy:
        for run in range(1, 10):
            proxy.meta["effectcheck/run"] = f"run-{run}"
            orders = json.loads(proxy.call("read_text_file", path=str(task.data / "orders.json")).texts[0])
            reply = task.write(proxy, round(sum(order["amount"] for order in orders[: 2 if run == 9 else 3]), 2))
            assert reply.verdict["layers"]["operation"] == "OK"
            codes.append(task.gate("--run", f"run-{run}").returncode)

        assert codes == [0] * 8 + [1]
        assert list(reply.verdict["layers"].values()) == ["OK", "OK", "FAILED", "FAILED"]
        assert str(TOTAL).encode() not in reply.raw

        assert task.write(proxy, TOTAL).verdict["layers"]["goal"] == "VERIFIED"

    assert task.gate("--run", "run-9").returncode == 0
    assert [entry["status"] for entry in proxy.log("--run", "run-9")] == ["FAILED", "VERIFIED"]


def test_the_gate_says_what_is_open_and_shows_the_answer_only_when_asked(task):
    with task.proxy() as proxy:
        task.write(proxy, 1)

    plain, data, explained = (task.gate(*options).stdout for options in ([], ["--json"], ["--explain"]))

    summary = "Not met. Required: summary.json holds the total of orders.json."
    assert plain == f"FAILED: 0 of 1 obligation met.\n- FAILED summary: {summary}\n"
    assert json.loads(data)["obligations"] == [{"name": "summary", "status": "FAILED", "summary": summary}]
    assert f"expected {TOTAL}, observed 1" in explained


def test_a_pack_s_failed_write_fails_a_strict_gate_until_it_is_repaired(task):
    damaged = task.data / "app.ini"
    damaged.write_bytes(b"a=1\r\nb=2\r\n")
    with task.proxy() as proxy:
        task.write(proxy, TOTAL)
        proxy.call("edit_file", path=str(damaged), edits=[{"oldText": "b=2", "newText": "b=9"}])

    lenient = task.gate("--json")
    assert (lenient.returncode, task.gate("--strict").returncode) == (0, 1)
    assert [(w["tool"], w["reason"]) for w in json.loads(lenient.stdout)["failed_writes"]] == [
        ("edit_file", "collateral")
    ]

    damaged.write_bytes(b"a=1\r\nb=9\r\n")
    assert task.gate("--strict").returncode == 0


def test_with_no_obligation_or_no_source_the_gate_exits_with_3(task):
    without_config = effectcheck("gate")
    assert without_config.returncode == 3 and "-c FILE" in without_config.stderr
    shutil.rmtree(task.data)
    assert task.gate().returncode == 3
    assert not task.ledger.exists()


def test_the_status_tool_is_listed_only_with_obligations_and_tells_what_is_open(task):
    with Proxy(servers.filesystem(task.data), ledger=task.ledger) as proxy:
        proxy.initialize()
        assert "effectcheck_status" not in proxy.tools()

    with task.proxy() as proxy:
        assert proxy.tools()["effectcheck_status"]["annotations"] == {"readOnlyHint": True}
        task.write(proxy, 1)
        reply = proxy.call("effectcheck_status")
        assert "FAILED summary" in reply.texts[0] and not reply.is_error
        assert str(TOTAL).encode() not in reply.raw
        task.write(proxy, TOTAL)
        assert proxy.call("effectcheck_status").result["structuredContent"]["status"] == "VERIFIED"


def test_the_stop_hook_blocks_then_gives_up_and_says_so(task):
    first, again = {"session_id": "../s", "stop_hook_active": False}, {"session_id": "../s", "stop_hook_active": True}

    answers = [task.stop(event, "--max-blocks", "2") for event in (first, again, again, first)]

    assert [answer.get("decision") for answer in answers] == ["block", "block", None, "block"]
    assert "summary.json holds the total" in answers[0]["reason"]
    assert "NOT verified" in answers[2]["systemMessage"]


def test_the_stop_hook_lets_a_finished_task_stop(task):
    with task.proxy() as proxy:
        task.write(proxy, TOTAL)
    assert task.stop({"session_id": "s", "stop_hook_active": False}) == {}


def test_the_stop_hook_blocks_on_its_own_errors(task):
    Path(task.config).write_text("version: [")
    assert task.stop(b"\xff not json")["decision"] == "block"


@pytest.mark.parametrize("slip", [["--strikt"], ["--wait", "soon"]])
def test_a_wrong_command_line_is_a_block_like_any_other_so_the_hook_still_gives_up(task, slip):
    answers = [task.stop({"session_id": "s", "stop_hook_active": again > 0}, *slip) for again in range(4)]

    assert [answer.get("decision") for answer in answers] == ["block", "block", "block", None]
    assert slip[0] in answers[0]["reason"] and slip[0] in answers[3]["systemMessage"]
    by_hand = effectcheck("hook", "stop", *slip)
    assert (by_hand.returncode, by_hand.stdout) == (2, "") and slip[0] in by_hand.stderr


def test_the_user_and_not_the_agent_is_told_how_to_start_afresh(task, monkeypatch, capsys):
    advice = "close the run: `effectcheck runs close shop`"
    with task.proxy("--run", "shop") as proxy:
        task.write(proxy, TOTAL)
    assert task.gate("--run", "shop").stderr == ""

    monkeypatch.setattr(gate, "ONE_TASK_SECONDS", 0)
    assert main(["gate", "-c", task.config, "--ledger", str(task.ledger), "--run", "shop"]) == 0
    assert advice in capsys.readouterr().err

    (task.data / "orders.json").write_text(json.dumps([{"amount": TOTAL}]))
    next_task = task.gate("--run", "shop")
    assert next_task.returncode == 1 and advice in next_task.stderr and advice not in next_task.stdout
    blocked, gave_up = (task.stop({"session_id": "s"}, "--run", "shop", "--max-blocks", "1") for _ in range(2))
    assert advice not in json.dumps(blocked) and advice in gave_up["systemMessage"]


def test_whoever_asks_is_told_that_a_second_task_has_the_first_one_s_before(task):
    notice = "may have begun with an earlier task"
    with task.proxy() as proxy:
        task.write(proxy, TOTAL)
        assert notice not in proxy.call("effectcheck_status").texts[0]
    with task.proxy() as proxy:
        task.write(proxy, TOTAL)
        told = proxy.call("effectcheck_status").texts[0]

    assert notice in told and "runs close" not in told
    assert notice in task.gate().stdout and notice in json.loads(task.gate("--json").stdout)["summary"]
    stopped = task.stop({"session_id": "s"})
    assert "decision" not in stopped and notice in stopped["systemMessage"]


def test_an_input_that_is_changed_behind_a_proxy_that_only_reads_fails_the_gate(task):
    with task.proxy() as proxy:
        proxy.call("read_text_file", path=str(task.data / "orders.json"))
    (task.data / "summary.json").write_text(json.dumps({"total": TOTAL}))
    assert task.gate("--strict").returncode == 0
    (task.data / "orders.json").write_text(json.dumps([{"amount": TOTAL}]))
    assert task.gate().returncode == 1


def test_runs_open_takes_before_once_and_only_from_sources_that_are_up(task):
    def open_run():
        return effectcheck("runs", "open", "-c", task.config, "--ledger", task.ledger)

    away = task.data.rename(task.data.with_name("away"))
    refused = open_run()
    assert refused.returncode == 2 and "nothing was recorded" in refused.stderr
    away.rename(task.data)

    assert open_run().stdout.endswith("with 1 obligation.\n")
    (task.data / "summary.json").write_text(json.dumps({"total": TOTAL}))
    assert task.gate("--strict").returncode == 0

    (task.data / "orders.json").write_text(json.dumps([{"amount": TOTAL}]))
    assert "keeps its `before`" in open_run().stdout
    assert task.gate().returncode == 1


def test_a_source_that_is_swapped_in_the_config_passes_no_gate_and_no_call(task):
    with task.proxy() as proxy:
        task.write(proxy, 1)
    staged = shutil.copytree(task.data, task.data.with_name("staged"))
    (staged / "summary.json").write_text(json.dumps({"total": TOTAL}))
    Path(task.config).write_text(EXAMPLE.read_text().replace("./data", "./staged"))

    asked = task.gate()

    assert asked.returncode == 3 and "the source work has changed since the run recorded it" in asked.stdout
    with task.proxy() as proxy:
        assert task.write(proxy, 1).status == "UNKNOWN"


def test_a_malformed_file_is_named_as_malformed_and_gives_no_answer_away(task):
    with task.proxy() as proxy:
        reply = proxy.call("write_file", path=str(task.data / "summary.json"), content='{"total": 1,}')
    for words in (reply.verdict["summary"], task.gate().stdout):
        assert "summary is not valid JSON (line 1)." in words and str(TOTAL) not in words


def test_the_stop_hook_gives_up_under_a_client_that_never_says_it_is_active(task):
    event = {"session_id": "s", "hook_event_name": "AfterAgent", "stop_hook_active": False}
    answers = [task.stop(event, "--max-blocks", "1") for _ in range(3)]
    assert [answer.get("decision") for answer in answers] == ["block", None, "block"]


def test_the_junit_report_has_a_case_for_each_obligation_and_one_for_the_gate(task, tmp_path):
    report, run = tmp_path / "reports/gate.xml", 'a <run> & "its" \x1b name'

    def outcomes(*options):
        code = task.gate("--run", run, "--junit", report, *options).returncode
        suite = ElementTree.parse(report).find("testsuite")
        assert suite.get("name") == 'a <run> & "its" \\x1b name'
        return code, [(case.get("name"), case[0].tag) for case in suite], suite.get("failures"), suite.get("errors")

    with task.proxy("--run", run) as proxy:
        task.write(proxy, 1)
        assert outcomes("--explain") == (1, [("summary", "failure"), ("the gate", "failure")], "2", "0")
        assert str(TOTAL) not in report.read_text()
        task.write(proxy, TOTAL)
        assert outcomes("--json") == (0, [("summary", "system-out"), ("the gate", "system-out")], "0", "0")


def test_in_junit_unknown_is_an_error_and_a_gate_that_cannot_run_leaves_no_earlier_answer(tmp_path):
    report = tmp_path / "gate.xml"
    assert main(["gate", "--junit", str(report)]) == 3
    assert ElementTree.parse(report).find(".//testcase/error").get("type") == "UNKNOWN"

    assert main(["gate", "--junit", str(report), "-c", str(tmp_path / "missing.yaml")]) == 2
    assert report.read_text() == ""
