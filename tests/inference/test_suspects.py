"""Where a guess shows, and that it decides nothing."""

import json

from effectcheck.engine.gate import MAX_SUSPECTS
from tests.page import workshop
from tests.support.stdio import effectcheck

CONFIG = """
version: 1
sources: {work: {kind: file, root: .}}
obligations:
  - name: configured
    describe: the config is there
    observe: {config: {from: work, path: effectcheck.yaml}}
    expect: [after.config.exists]
"""


def test_the_gate_lists_the_latest_suspects_and_still_passes_and_the_log_marks_them(tmp_path):
    (tmp_path / "effectcheck.yaml").write_text(CONFIG)
    where = ["-c", tmp_path / "effectcheck.yaml", "--run", "triage", "--ledger", ledger := tmp_path / "ledger.db"]
    with workshop.desk(tmp_path, ledger, *where[:4]) as tools:
        tools.call("update_ticket", id=1, title="Printer")
        lost = [tools.call("update_ticket", id=n + 1, priority="high").verdict["id"] for n in range(MAX_SUSPECTS + 1)]
        status = tools.call("effectcheck_status").texts[0]

    done = effectcheck("gate", "--strict", "--json", *where)
    report = json.loads(done.stdout)
    assert (done.returncode, report["failed_writes"]) == (0, [])
    assert report["summary"] == "1 of 1 obligation met. 11 suspect calls to review. The latest 10 are listed."
    assert [suspect["id"] for suspect in report["suspects"]] == lost[1:]
    assert f'- Suspect call {lost[-1]} (update_ticket). At the time: You sent priority "high".' in status

    assert effectcheck("log", *where).stdout.count("suspect (inferred)") == len(lost)
    assert "inferred from the call" in effectcheck("log", lost[0], *where).stdout


def test_the_python_gate_lists_them_too(desk):
    verdict = desk.call("update_ticket", id=7, priority="high")

    assert [(suspect.id, suspect.tool) for suspect in desk.verifier.gate().suspects] == [(verdict.id, "update_ticket")]
