"""Installs and starts a task's server, on loopback, with an empty home and none of our variables but PATH."""

import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tests.inference.trial.grpc_wire import Grpc
from tests.inference.trial.tasks import fill, kept, step
from tests.inference.trial.wires import Http, Mcp
from tests.support import install
from tests.support.postgres import Postgres
from tests.support.processes import background, free_port, is_listening, wait_until
from tests.support.stdio import Client
from tests.telemetry.debian import unpacked

START_SECONDS = 300
PROGRAMS = {
    "pip": lambda pins: install.venv(*pins) / "bin",
    "newpip": lambda pins: install.venv(*pins, python="3.13") / "bin",
    "npm": lambda pins: install.npm(*pins) / "node_modules/.bin",
    "conda": lambda pins: install.conda(*pins) / "bin",
    "debian": lambda names: unpacked(*names) / "usr/bin",
}


@contextmanager
def running(task, home):
    """Gives the wire to the server, and the names that its calls may use."""
    with ExitStack() as stack:
        database = {"database": stack.enter_context(Postgres()).new_database()} if task.postgres else {}
        yield _start(task, home, database, stack)


def _start(task, home, names, stack):
    (work := home / "work").mkdir()
    programs = {kind: str(PROGRAMS[kind](pins)) for kind, pins in task.install.items()}
    names |= programs | {"home": str(home), "work": str(work), "tests": str(Path(__file__).parents[2])}
    names |= {"python": sys.executable, "port": free_port(), "spare": free_port(), "extra": free_port()}
    env = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "HOME": str(home), "DO_NOT_TRACK": "1"}
    env |= {f"XDG_{kind.upper()}_HOME": str(home / kind) for kind in ("config", "data", "state", "cache")}
    env |= {name: str(value) for name, value in fill(task.env, names).items()}
    if "conda" in programs:
        env["PATH"] = os.pathsep.join([programs["conda"], os.environ["PATH"]])

    def argv(command):
        return [str(word) for word in fill(command, names)]

    def alone(command):
        return ["env", "-i", *(f"{name}={value}" for name, value in env.items()), *argv(command)]

    for path, text in task.files.items():
        (home / path).parent.mkdir(parents=True, exist_ok=True)
        (home / path).write_text(fill(text, names))
    quiet = {"cwd": work, "input": "", "stderr": subprocess.STDOUT, "text": True}
    names |= kept(task.keep, "".join(subprocess.check_output(alone(command), **quiet) for command in task.prepare))

    if task.service:
        service = stack.enter_context(background(alone(task.service), cwd=work))
        wait_until(lambda: service.poll() is not None or is_listening(names["port"]), "it listens", START_SECONDS)
        assert service.poll() is None, f"{task.name} exited with {service.returncode}"
    if task.command:
        wire = Mcp(stack.enter_context(Client(alone(task.command), cwd=work)), work, argv(task.command))
    elif task.grpc:
        wire = Grpc(names["port"], work, task.grpc)
    else:
        wire = Http(names["port"], work)

    def is_ready():
        with suppress(OSError):
            return wire.send(step(task.ready, names)[0]).ok

    if task.ready:
        wait_until(is_ready, f"{task.name} is ready", START_SECONDS)
    for written in task.given:
        # A header may need a token that an earlier call gave.
        wire.headers = {name: value for name, value in fill(task.headers, names).items() if "$" not in value}
        names |= make(wire, written, names)
    wire.headers = fill(task.headers, names)
    return wire, names


def make(wire, written, names):
    """Make a call that must succeed, behind the proxy's back. Gives what it keeps."""
    call, keep = step(written, names)
    reply = wire.send(call)
    assert reply.ok, f"{call} failed: {reply.text[:600]}"
    return kept(keep, reply.text)
