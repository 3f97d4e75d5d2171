"""Calls on real, unmodified MCP servers, kept as YAML, each with the verdict that it deserves.

A pack's test needs a data file and a function that says how to start its server:

    def launch(case: Case, folder: Path) -> Server:
        return Server([venv(f"mcp-server-git=={case.version}") / "bin/mcp-server-git", "-r", folder])

    @pytest.mark.parametrize("case", load(Path(__file__).with_name("git_cases.yaml")), ids=str)
    def test_case_gets_its_verdict(case, tmp_path):
        run(case, launch, tmp_path)

The keys of a case are the fields of `Case`. `$D` is a fresh folder, in the calls and in the scripts.
"""

import os
import subprocess
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import msgspec
from ruamel.yaml import YAML

from tests.support.stdio import MARKER, Client, Message, Proxy

PATIENT = ("--budget", "30s", "--turn-wait", "30s")
"""So that a busy machine does not turn a verdict into UNKNOWN."""


class Case(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    id: str
    kind: Literal["honest", "fault", "noop", "race", "refused"]
    """honest: nothing is wrong. fault: the reply hides a wrong state. noop: nothing matched.
    race: the calls are sent all at once. refused: the server itself reports an error."""
    server: str
    """NAME@VERSION."""
    calls: list[tuple[str, dict[str, Any]]]
    want: list[Literal["VERIFIED", "FAILED", "UNKNOWN", "CONFLICT", "none"]]
    """The acceptable statuses of the last call, or of every call in a race. none: a read, untouched."""
    truth: str
    """Bash, afterwards: exits 0 when the state is as the case says."""
    setup: str = ""
    """Bash, before the server starts."""
    reason: list[str] = []
    """The acceptable reasons, where the case cares."""
    changed: bool | None = None
    says: str = ""
    """Words that the verdict's summary must hold."""

    def __str__(self) -> str:
        return self.id

    @property
    def version(self) -> str:
        return self.server.rpartition("@")[2]


PLAYED: list[tuple[Case, list[str]]] = []
"""Each case that went through a proxy, with the statuses that it got, right or wrong."""


@dataclass
class Server:
    argv: Sequence[str | Path]
    env: Mapping[str, str] = field(default_factory=dict)
    prelude: str = ""
    """Bash that runs ahead of `setup` and of `truth`, to define functions for them."""


Launch = Callable[[Case, Path], Server]
"""Puts the starting state in the folder, and says how to start the server there."""


def load(path: Path) -> list[Case]:
    cases = msgspec.convert(YAML(typ="safe").load(path), list[Case])
    assert len({case.id for case in cases}) == len(cases), f"{path} uses an id twice"
    return cases


def run(case: Case, launch: Launch, scratch: Path, *, direct: bool = False) -> list[Message]:
    """Play a case on a server of its own. `direct` leaves the proxy out, to check the case's own truth."""
    folder = scratch.resolve() / "work"
    folder.mkdir()
    server = launch(case, folder)
    bash(case.setup, folder, server.prelude)
    if direct:
        client = Client(server.argv, cwd=folder, env=server.env)
    else:
        client = Proxy(server.argv, ledger=scratch / "ledger.db", options=PATIENT, cwd=folder, env=server.env)
    with client:
        client.initialize()
        client.tools()
        return play(case, client, folder, server.prelude)


def play(case: Case, client: Client, folder: Path, prelude: str = "") -> list[Message]:
    """Make the calls in a folder that is set up, then check the state and, behind a proxy, the verdicts."""
    calls = [(tool, _fill(arguments, folder)) for tool, arguments in case.calls]
    if case.kind == "race":
        started = [client.start_call(tool, **arguments) for tool, arguments in calls]
        judged = replies = [client.reply_to(request_id) for request_id in started]
    else:
        replies = [client.call(tool, **arguments) for tool, arguments in calls]
        judged = replies[-1:]
    if isinstance(client, Proxy):
        bash(case.truth, folder, prelude)
        PLAYED.append((case, [reply.status or "none" for reply in judged]))
        for reply in judged:
            _check(case, reply)
    elif case.kind != "race":
        bash(case.truth, folder, prelude)
        assert replies[-1].is_error == (case.kind == "refused"), replies[-1]
    return replies


def bash(script: str, folder: Path, prelude: str = "") -> None:
    """Run a script in the folder, which it also knows as $D, and require that it exits with 0."""
    if not script:
        return
    done = subprocess.run(
        ["bash", "-c", f"{prelude}\n{script}"],
        cwd=folder,
        env={**os.environ, "D": str(folder)},
        capture_output=True,
        errors="replace",
    )
    assert done.returncode == 0, f"`{script}` exited with {done.returncode} in {folder}: {done.stderr}"


def _check(case: Case, reply: Message) -> None:
    assert (reply.status or "none") in case.want, reply
    if reply.verdict is None:
        assert MARKER.encode() not in reply.raw
        return
    if case.reason:
        assert reply.reason in case.reason, reply
    assert case.says in reply.verdict["summary"], reply
    if case.changed is not None:
        assert reply.verdict["changed"] is case.changed, reply
    if reply.status in ("FAILED", "CONFLICT"):
        assert reply.is_error, reply
    elif case.kind != "refused":
        assert not reply.is_error, reply
    if reply.get("result") is not None:
        assert reply.texts[0 if reply.is_error else -1].startswith(f"{MARKER} {reply.status}"), reply


def _fill(value: Any, folder: Path) -> Any:
    if isinstance(value, str):
        return value.replace("$D", str(folder))
    if isinstance(value, list):
        return [_fill(item, folder) for item in value]
    if isinstance(value, dict):
        return {key: _fill(item, folder) for key, item in value.items()}
    return value
