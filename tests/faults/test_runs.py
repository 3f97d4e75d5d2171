"""A short form of each long run, beside a proxy that was made wrong on purpose, which the same run must notice."""

import asyncio
import subprocess
import sys
from pathlib import Path

import pytest

from tests.faults import audit, kills, leaks, script, soak, storm
from tests.faults.audit import Audit
from tests.faults.callers import WIRES
from tests.faults.proxy import Setup
from tests.support.postgres import Postgres

SEED = 1


def problems(checked: Audit) -> dict[str, list[str]]:
    return {name: stories[:3] for name, stories in checked.problems.items() if stories}


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        yield server


def test_a_seed_fixes_the_calls():
    def drawn(seed):
        return list(script.first(500, script.episodes(seed)))

    assert drawn("a") == drawn("a")
    assert [call.fault for (call, *_) in drawn("a")] != [call.fault for (call, *_) in drawn("b")]
    assert sum(map(len, drawn("a"))) == 500


async def test_under_faults_no_verdict_is_false_and_nothing_is_lost_or_sent_twice(tmp_path):
    audits = {wire: Audit() for wire in WIRES}

    await asyncio.gather(*(storm.storm(checked, tmp_path, SEED, wire, 250) for wire, checked in audits.items()))

    for checked in audits.values():
        assert not problems(checked)
        for kind, statuses in (("honest", ["VERIFIED"]), ("false success", audit.FAILURES)):
            right, of = checked.rate(kind, statuses, [audit.CLEAR])
            assert right > 0.9 * of > 20
    assert {fault for checked in audits.values() for fault in checked.caught} >= script.FALSE_SUCCESSES.keys()


async def test_a_broken_judge_is_noticed(tmp_path):
    breaks = {
        "overlook-damage": audit.FALSE_VERIFIED,
        "trust-silence": audit.FALSE_VERIFIED,
        "blame-the-source": audit.FALSE_FAILED,
    }
    audits = {name: Audit() for name in breaks}

    await asyncio.gather(*(storm.storm(audits[name], tmp_path / name, SEED, "http", 150, name) for name in breaks))

    assert {name: list(problems(audits[name])) for name in breaks} == {name: [it] for name, it in breaks.items()}


async def test_with_no_rule_no_verdict_is_false_either(tmp_path):
    plain, watched, broken = Audit(), Audit(), Audit()

    await asyncio.gather(
        storm.unruled(plain, tmp_path, "plain", 200, watched=False),
        storm.unruled(watched, tmp_path, "watched", 60, watched=True),
        storm.unruled(broken, tmp_path, "broken", 60, watched=False, broken="trust-a-guess"),
    )

    for checked in (plain, watched):
        assert not problems(checked)
        assert checked.stored["observed"] > checked.stored["suspect"] > 0
    assert list(problems(broken)) == [audit.FALSE_VERIFIED]


async def test_proxies_that_share_a_ledger_give_no_call_the_credit_for_another(tmp_path):
    checked = Audit()

    await storm.races(checked, Setup(tmp_path, str(tmp_path / "ledger.db")), str(SEED), ["stdio", "http"], 120)

    assert not problems(checked)
    assert checked.stored["overlapped"]
    assert checked.stored["observed"]


async def test_a_kill_loses_no_answered_call_and_invents_no_success(tmp_path, postgres):
    checked, broken = Audit(), Audit()
    forgetful = Setup(tmp_path, str(tmp_path / "broken.db"), "forget-intents")

    await asyncio.gather(
        kills.kill_often(checked, Setup(tmp_path, str(tmp_path / "ledger.db")), "sqlite", "stdio", 3),
        kills.kill_often(checked, Setup(tmp_path, postgres.new_database()), "postgres", "http", 2),
        kills.kill_often(broken, forgetful, "broken", "http", 2),
    )

    assert not problems(checked)
    assert checked.stored["interrupted"]
    assert list(problems(broken)) == [audit.MISSING]


async def test_many_callers_leave_no_task_behind(tmp_path):
    checked = Audit()

    *sound, leaking = await asyncio.gather(
        *(soak.soak(checked, tmp_path, SEED, wire, 20, 3) for wire in WIRES),
        soak.soak(Audit(), tmp_path / "broken", SEED, "http", 20, 3, "keep-tasks", drain=0),
    )

    assert not problems(checked)
    assert all(usage.left_tasks() <= soak.LEFT_TASKS for usage in sound)
    assert leaking.left_tasks() > soak.LEFT_TASKS


def test_growth_is_told_from_warming_up():
    def growing(values):
        return soak.Usage({"blocks": 0}, [{"blocks": value} for value in values], {}).growing()

    assert growing([0, 500, 900, *[1000] * 47]) == []
    assert growing(range(1000, 1500, 10)) == ["blocks"]


async def test_planted_secrets_are_in_no_output(tmp_path, postgres):
    in_a_file, in_postgres, broken = await asyncio.gather(
        leaks.outputs(tmp_path, SEED, "mcp-http", 80),
        leaks.outputs(tmp_path, SEED, "mcp-http", 40, postgres=postgres),
        leaks.outputs(tmp_path, SEED, "http", 40, "redact-nothing"),
    )

    for sound in (in_a_file, in_postgres):
        assert not leaks.leaks(sound)
        assert [name for name, data in sound.items() if b"create" not in data] == []
    assert b"the ledger postgresql://" in in_postgres["log"]
    assert {output for _, output in leaks.leaks(broken)} >= {"ledger", "report", "spans", "verdicts and errors"}


def test_the_command_prints_its_figures_and_fails_on_a_broken_promise(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    argv = ["-m", "tests.faults", "calls", "--calls", "100", "--wires", "stdio", "--break", "blame-the-source"]

    done = subprocess.run([sys.executable, *argv], cwd=Path(__file__).parents[2], capture_output=True, text=True)

    assert done.returncode == 1, done.stderr
    assert "\n0 FAILED on an honest call" not in done.stdout
    assert "\n0 sent twice" in done.stdout
