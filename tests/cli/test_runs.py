import json

from tests.ledger import commands, specimen
from tests.ledger.records import declaration, entry
from tests.support.stdio import effectcheck

shell = commands.shell


def listed(shell):
    return [json.loads(line) for line in shell("runs", "--json").splitlines()]


def test_the_table_counts_calls_and_shows_obligations_and_gaps(shell):
    shell.store(specimen.fill, lambda store: store.declare("shop", declaration("unseen")))
    heading, shop, gap, blog = shell("runs").splitlines()
    assert heading.split()[3:7] == ["VERIFIED", "UNKNOWN", "FAILED", "CONFLICT"]
    assert " ".join(shop.split()[3:]) == "open 1 0 1 0 0 1 of 2 held when last seen"
    assert gap == "    Gap from 2027-01-15 12:00:20 to 2027-01-15 12:00:30, with 3 calls: the disk was full"
    assert " ".join(blog.split()[5:]) == "0 2 0 0 0 none"
    assert shell("runs", "--limit", "1").splitlines()[1].startswith("blog")
    assert "the latest 1" in shell.err


def test_json_has_a_line_for_each_run_oldest_first(shell):
    shell.store(specimen.fill)
    shop, blog = listed(shell)
    assert shop.pop("opened") <= blog["closed"]
    assert shop == {
        "run": "shop",
        "closed": None,
        "calls": {"VERIFIED": 1, "UNKNOWN": 0, "FAILED": 1, "CONFLICT": 0},
        "in_flight": 0,
        "obligations": [{"name": "summary", "describe": "The total is right", "status": "VERIFIED"}],
        "gaps": [
            {
                "since": "2027-01-15T12:00:20.000Z",
                "until": "2027-01-15T12:00:30.000Z",
                "calls": 3,
                "cause": "the disk was full",
            }
        ],
    }


def test_closing_a_run_keeps_its_records_and_frees_its_name(shell):
    shell.store(specimen.fill)
    assert shell("runs", "close", "shop").startswith("Closed shop.")
    shell.store(entry())
    old, _, new = listed(shell)
    assert (bool(old["closed"]), old["calls"]["FAILED"]) == (True, 1)
    assert (new["run"], new["closed"], new["calls"]["FAILED"], new["obligations"]) == ("shop", None, 0, [])
    assert json.loads(shell("runs", "--json", "close", "shop")) == listed(shell)[-1]


def test_only_an_open_run_can_be_closed(shell):
    shell.store(specimen.fill)
    shell("runs", "close", "blog", code=2)
    assert "no run blog is open" in shell.err
    shell("runs", "close", code=2)
    assert "say which run" in shell.err


def test_an_empty_ledger_says_so(shell):
    assert shell("runs", "--json") == shell("runs") == ""
    assert shell.err.startswith("No runs are recorded")
    assert not shell.ledger.exists()


def test_only_the_commands_that_judge_need_the_watch_that_a_config_relies_on(tmp_path):
    (tmp_path / "c.yaml").write_text("version: 1\nobligations: [{name: quiet, expect: ['changes == []']}]")

    def exit_code(*argv):
        return effectcheck(*argv, "-c", "c.yaml", "--ledger", "ledger.db", cwd=tmp_path).returncode

    assert [exit_code("runs", "open", "task"), exit_code("runs", "open", "task", "--watch", ".")] == [2, 0]
    assert [exit_code("log"), exit_code("runs", "close", "task")] == [0, 0]
