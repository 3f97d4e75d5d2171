"""The resident process, through the real command."""

import asyncio
import io
import json
import os
import shutil
import signal
import socket
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from effectcheck.config.load import state_folder
from effectcheck.entrances.hook import resident
from effectcheck_launcher import hook as launcher
from tests.support import hooks
from tests.support.hooks import Agent, told
from tests.support.processes import PATIENCE_SECONDS
from tests.support.stdio import read_log

WRITE = "Write", {"file_path": "f", "content": "x"}


@pytest.fixture
def state(tmp_path, monkeypatch):
    """Longer than a socket's address can be."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / ("long" * 30)))
    monkeypatch.setenv("HOME", str(tmp_path))
    with hooks.ending_residents():
        yield state_folder()


def wait_for_end(process):
    for _ in range(int(PATIENCE_SECONDS / 0.05)):
        if psutil.wait_procs([process], 0.05)[0] or process.status() == psutil.STATUS_ZOMBIE:
            return
    raise TimeoutError


def test_one_private_process_serves_a_session_and_its_death_costs_one_verdict(state, work, monkeypatch):
    agent = Agent(work)
    agent.put({"msgspec.py": b"raise SystemExit('a module of the project')"})
    monkeypatch.setenv("PYTHONPATH", str(work))
    with ThreadPoolExecutor(3) as pool:
        calls = list(pool.map(lambda name: agent.begin("Write", {"file_path": name, "content": "x"}), "abc"))
    agent.put({"a": b"x", "c": b"x"})
    assert agent.end(calls[0]) == {} and "b does not exist" in told(agent.end(calls[1]))
    (first,) = hooks.residents(state)
    assert stat.S_IMODE((state / "hooks").stat().st_mode) == 0o700 and not first.net_connections("inet")

    first.kill()
    wait_for_end(first)

    assert "UNKNOWN" in (said := told(agent.end(calls[2]))) and "resident process ended" in said
    monkeypatch.delenv("PYTHONPATH")
    assert agent.call(*WRITE, {"f": b"x"}) == {}
    assert "b does not exist" in agent.stop()["reason"]
    statuses = [entry["status"] for entry in read_log(state / "ledger.db", "--run", "session-1")]
    assert (statuses.count("VERIFIED"), statuses.count("FAILED")) == (2, 1)

    (second,) = hooks.residents(state)
    shutil.rmtree(state / "hooks")
    wait_for_end(second)


def test_an_event_that_a_dying_process_never_read_goes_to_the_next(state, work, monkeypatch, capsys):
    agent, connect = Agent(work), launcher._connect
    call = agent.begin(*WRITE)
    (dying,) = hooks.residents(state)
    dying.send_signal(signal.SIGSTOP)

    def connect_and_kill(address):
        monkeypatch.setattr(launcher, "_connect", connect)
        connection = connect(address)
        dying.kill()
        return connection

    monkeypatch.chdir(work)
    monkeypatch.setattr(launcher, "_connect", connect_and_kill)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(agent.payload("after", **call)).encode())))
    launcher.main(["after"])
    assert "nothing was seen before the call" in told(json.loads(capsys.readouterr().out))


def test_a_process_that_hangs_or_is_of_an_older_install_is_passed_over(state, work, monkeypatch, tmp_path):
    monkeypatch.chdir(work)
    event = json.dumps(Agent(work).payload("before", tool_name="Read")).encode()
    assert launcher.ask(["before"], event, start=True) == ("", "")
    (hung,) = hooks.residents(state)
    hung.send_signal(signal.SIGSTOP)
    with monkeypatch.context() as patch, pytest.raises(TimeoutError, match="did not answer"):
        patch.setattr(launcher, "PATIENCE_SECONDS", 0.2)
        launcher.ask(["before"], event, start=True)
    hung.send_signal(signal.SIGCONT)
    wait_for_end(hung)

    launcher.ask(["before"], event, start=True)
    upgraded = shutil.copytree(Path(launcher.__file__).parent, tmp_path / "upgraded")
    monkeypatch.setattr(launcher, "__file__", str(upgraded / "hook.py"))
    launcher.ask(["before"], event, start=True)
    assert len(hooks.residents(state)) == 2


async def test_it_ends_when_idle_but_waits_longer_for_an_open_call(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(resident, "IDLE_SECONDS", 0)
    monkeypatch.setattr(resident, "_TICK_SECONDS", 0.001)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind("s.sock")
    waiting = iter([True] * 5 + [False])
    await resident.serve(listener, tmp_path / "s.sock", None, lambda: next(waiting))
    asyncio.get_running_loop().remove_signal_handler(signal.SIGTERM)
    assert not list(waiting) and not os.listdir(tmp_path)


def test_trouble_lets_the_tool_through_and_is_said(state, work):
    agent, call = Agent(work), {"tool_name": "Bash", "tool_input": {"command": "ls"}}
    for options in (["before", "--strikt"], ["--strikt", "before"]):
        answer = json.loads(
            hooks.as_process(["hook", *options], json.dumps(agent.payload("before", **call)).encode(), work)
        )
        assert answer.keys() == {"systemMessage"} and "--strikt" in answer["systemMessage"]
    assert b"not a JSON object" in hooks.as_process(["hook", "before"], b"\xff[", work)

    (state / "hooks").chmod(0o777)
    answer = agent.hook("after", **call)
    assert "closed to other users" in answer["systemMessage"] and "UNKNOWN" in told(answer) and "decision" not in answer


def test_the_command_s_own_part_loads_nothing_of_the_engine():
    script = "import sys, effectcheck_launcher.hook; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert "json" in loaded and not {"effectcheck", "asyncio", "argparse", "subprocess", "typing"}.intersection(loaded)
