"""Runs a program that the config names, with no shell, and reports how it ended.

The program may be the agent's own work, so it gets none of the proxy's settings or streams, and its
process group ends with the look.
"""

import asyncio
import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from effectcheck import Absent, Found, Look, Observation, Observer, Unavailable, Undecidable
from effectcheck.core import documents
from effectcheck.core.observer import Subject
from effectcheck_observers.pages import read_on

MAX_OUTPUT_BYTES = 1024 * 1024
"""For each stream. Past it the stream is unavailable, since a part of it could be mistaken for the whole."""
LINGER_SECONDS = 0.5
"""How long the program's children may go on writing once it has ended."""

_STDOUT, _STDERR = 1, 2
_FROM_OUTSIDE = (signal.SIGHUP, signal.SIGINT, signal.SIGKILL, signal.SIGTERM)


class CommandSource(Struct):
    argv: list[str]
    cwd: Path | None = None
    env: dict[str, str] = {}


class CommandQuery(Struct):
    args: list[str] = []


def _as_operand(data: str) -> str:
    # Not even after `--`: npm, cargo and others pass what follows it to a program that reads options.
    if data.startswith("-"):
        raise Undecidable("a value of the call starts with a dash, which the program would read as an option")
    if "\0" in data:
        raise Undecidable("a value of the call holds a NUL character, which no program can be given")
    return data


class CommandObserver(Observer):
    Source = CommandSource
    Query = CommandQuery
    fields = frozenset({"exit_code", "stdout", "stderr", "json"})
    whole = frozenset({"args"})
    escapes = {"args": _as_operand}
    source: CommandSource

    def __init__(self, source: CommandSource, folder: Path) -> None:
        super().__init__(source, folder)
        if not source.argv or not source.argv[0]:
            raise ValueError("argv names no program; write the program, then its arguments, as in [make, test]")
        if any("\0" in text for text in (*source.argv, *source.env, *source.env.values())):
            raise ValueError("argv or env holds a NUL character; remove it")
        if any(not name or "=" in name for name in source.env):
            raise ValueError("a name in env is empty or holds `=`; write NAME: value")
        self._cwd = folder / (source.cwd or "")

    def subject(self, query: CommandQuery) -> Subject:
        return ("command", str(self._cwd), repr([*self.source.argv, *query.args]))

    async def observe(self, query: CommandQuery, look: Look) -> Observation:
        program = self.source.argv[0]
        if not self._cwd.is_dir():
            return Unavailable(f"{program} cannot start: its working folder does not exist")
        run = _Execution()
        try:
            async with asyncio.timeout(look.deadline - time.monotonic()):
                await self._start(run, query, look)
                await run.exited.wait()
        except TimeoutError:
            return Unavailable(f"{program} ran out of time")
        except OSError as error:
            return Unavailable(f"{program} cannot start: {error.strerror}")
        else:
            with suppress(TimeoutError):
                async with asyncio.timeout(LINGER_SECONDS):
                    await run.drained.wait()
            if -run.exit_code in _FROM_OUTSIDE:
                return Unavailable(f"{program} was stopped before it finished")
            seen = Found({name: run.field(name) for name in look.fields & self.fields})
            return await read_on(seen, look, named=query.args[-1] if query.args else "")
        finally:
            run.end()

    async def _start(self, run: "_Execution", query: CommandQuery, look: Look) -> None:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("EFFECTCHECK_")}
        await asyncio.get_running_loop().subprocess_exec(
            lambda: run,
            *self.source.argv,
            *query.args,
            cwd=self._cwd,
            env={**inherited, "PWD": str(self._cwd), **self.source.env},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE if look.fields & {"stdout", "json"} else subprocess.DEVNULL,
            stderr=subprocess.PIPE if "stderr" in look.fields else subprocess.DEVNULL,
            start_new_session=True,
        )


class _Execution(asyncio.SubprocessProtocol):
    """Collects a program's output. `asyncio.subprocess` would wait for any child that holds the pipes open."""

    def __init__(self) -> None:
        self.exited = asyncio.Event()
        self.drained = asyncio.Event()
        self._transport: Any = None
        self._output = {_STDOUT: bytearray(), _STDERR: bytearray()}
        self._closed: set[int] = set()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = transport

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if len(self._output[fd]) <= MAX_OUTPUT_BYTES:
            self._output[fd] += data

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self._closed.add(fd)

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()

    @property
    def exit_code(self) -> int:
        return int(self._transport.get_returncode())

    def field(self, name: str) -> Any:
        if name == "exit_code":
            return self.exit_code
        fd, stream = (_STDERR, "stderr") if name == "stderr" else (_STDOUT, "stdout")
        output = bytes(self._output[fd])
        if len(output) > MAX_OUTPUT_BYTES:
            return Unavailable(f"{stream} is over {MAX_OUTPUT_BYTES:,} bytes")
        if fd not in self._closed:
            return Unavailable(f"the program left a process behind that could still write to {stream}")
        try:
            return documents.parse_json(output) if name == "json" else documents.decode(output, exact=True)
        except documents.Unreadable as error:
            return Unavailable(f"{stream} cannot be read as {'JSON' if name == 'json' else 'text'}: {error.cause}")
        except documents.Malformed:
            return Absent("stdout is not JSON")

    def end(self) -> None:
        if self._transport is not None:
            with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group of zombies
                os.killpg(self._transport.get_pid(), signal.SIGKILL)
            self._transport.close()
