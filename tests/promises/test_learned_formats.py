"""What one release recorded for `learn`, and the rules that it learned, keep working in every later one."""

from pathlib import Path

from effectcheck.cli.main import main
from tests.authoring.learn.desk import desk
from tests.ledger.test_formats import restore


def verdicts_under(config, folder):
    with desk(folder, config) as tickets:
        honest = tickets.call("update_ticket", {"id": 1, "priority": "high"})
        lost = tickets.call("update_ticket", {"id": 2, "priority": "high"}, spoil=lambda old, _: old)
    return [(verdict.status, verdict.basis) for verdict in (honest, lost)]


def test_the_rules_that_a_release_learned_still_judge(tmp_path):
    config = Path(__file__).with_name("formats") / "1-learned.yaml"

    assert verdicts_under(config, tmp_path) == [("VERIFIED", "rule"), ("FAILED", "rule")]


def test_rules_are_learned_from_the_ledger_of_a_release(tmp_path, capsys):
    assert main(["learn", "--ledger", str(restore("1-inferred", tmp_path / "old.db"))]) == 0
    (config := tmp_path / "learned.yaml").write_text(capsys.readouterr().out)

    assert verdicts_under(config, tmp_path) == [("VERIFIED", "rule"), ("FAILED", "rule")]
