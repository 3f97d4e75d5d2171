import asyncio
import io
import logging
import os
import sys
from contextlib import AsyncExitStack, aclosing, redirect_stdout
from functools import partial

import pytest

from effectcheck.cli.hooking import Hooks
from effectcheck.cli.main import main
from effectcheck.config.load import load
from effectcheck.entrances.hook.resident import Request
from effectcheck.ledger import open_ledger
from effectcheck_launcher import hook as launcher
from tests.support.hooks import Agent


class Residents:
    """Stands in for the socket and the process, which test_resident.py covers. All else is the real command."""

    def __init__(self, runner, monkeypatch):
        self.runner, self.monkeypatch, self.sessions = runner, monkeypatch, {}
        monkeypatch.setattr(launcher, "ask", self._ask)

    def run(self, argv, data, cwd):
        self.monkeypatch.chdir(cwd)
        self.monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        with redirect_stdout(io.StringIO()) as output:
            assert main(argv) == 0
        return output.getvalue()

    def end(self):
        while self.sessions:
            self.runner.run(self.sessions.popitem()[1][1].aclose())

    def entries(self):
        async def read():
            async with aclosing(open_ledger(load(None).settings, create=False)) as ledger:
                return [entry async for entry in ledger.all_entries()]

        return self.runner.run(read())

    def verdicts(self):
        return [f"{entry.verdict.status} {entry.verdict.reason}" for entry in self.entries()]

    def _ask(self, argv, data, *, start):
        session = launcher.session_of(launcher.json.loads(data))
        if session not in self.sessions:
            stack = AsyncExitStack()
            self.sessions[session] = Hooks(stack), stack
        return self.runner.run(self.sessions[session][0].handle(Request(argv, os.getcwd(), dict(os.environ), data)))


@pytest.fixture
def residents(monkeypatch, tmp_path):
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setattr(logging.root, "handlers", list(logging.root.handlers))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        yield (running := Residents(runner, monkeypatch))
        running.end()


@pytest.fixture
def work(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


@pytest.fixture
def agent_of(residents, work):
    return partial(Agent, work, run=residents.run)


@pytest.fixture
def agent(agent_of):
    return agent_of()
