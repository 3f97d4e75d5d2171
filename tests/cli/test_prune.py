import pytest

from effectcheck.config.load import load
from effectcheck.core.seconds import Seconds
from effectcheck.entrances.assembly import assemble
from tests.ledger import commands, specimen

shell = commands.shell


def test_it_drops_closed_runs_past_the_retention_and_never_an_open_one(shell):
    shell.store(specimen.fill)
    everything, shop = shell("log", "--json"), shell("log", "--json", "--run", "shop")
    assert shell("prune", "--retention", "30d").startswith("Nothing to drop")
    assert shell("prune", "--retention", "0s", "--dry-run") == "Would drop 1 closed run, with 2 calls.\n"
    assert shell("log", "--json") == everything
    assert shell("prune", "--retention", "0s") == "Dropped 1 closed run, with 2 calls.\n"
    assert shell("log", "--json") == shop != everything


def test_the_retention_may_come_from_the_config(shell, tmp_path):
    shell.store(specimen.fill)
    (config := tmp_path / "effectcheck.yaml").write_text("version: 1\nretention: 0s\n")
    assert shell("prune", "-c", str(config)).startswith("Dropped 1 closed run")


def test_without_a_retention_it_drops_nothing(shell):
    shell.store(specimen.fill)
    shell("prune", code=2)
    assert "--retention 30d" in shell.err
    shell("prune", "--retention", "soon", code=2)
    assert "expected a duration" in shell.err
    assert "blog" in shell("runs")


@pytest.mark.parametrize("origin", ["flag", "variable", "config"])
def test_a_bare_number_still_means_seconds_and_is_warned_of(shell, tmp_path, monkeypatch, origin):
    shell.store(specimen.fill)
    (config := tmp_path / "effectcheck.yaml").write_text("version: 1\nretention: 0.001\n")
    if origin == "variable":
        monkeypatch.setenv("EFFECTCHECK_RETENTION", "0.001")
    options = {"flag": ["--retention", "0.001"], "variable": [], "config": ["-c", str(config)]}[origin]
    assert shell("prune", *options).startswith("Dropped 1 closed run")
    assert "it means 0.001 seconds" in shell.err and "0.001d for days" in shell.err


async def test_a_proxy_warns_of_a_bare_number_and_of_no_other(tmp_path, caplog):
    for written, warned in (("30s", False), ("30", True)):
        async with assemble(load(None, {"ledger": str(tmp_path / "ledger.db"), "retention": Seconds.parse(written)})):
            pass
        assert ("it means 30 seconds" in caplog.text) is warned
