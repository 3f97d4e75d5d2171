"""Looks at this machine's processes: whether one runs, is gone, listens, and stays so."""

import asyncio
import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import psutil
from msgspec import Struct

from effectcheck import Absent, Found, Look, Observation, Observer, Unavailable
from effectcheck.core.observer import Subject
from effectcheck.core.seconds import Seconds

SAMPLE_SECONDS = 0.1
"""The pause between the samples of a watch."""

_HIDDEN = "the proxy's user may not inspect a process that could be the one"

_Number = int | float | str | None
"""A tool may give a number as 7, 7.0 or "7"."""


class ProcessSource(Struct):
    pass


class ProcessQuery(Struct):
    """A process matches if it fits every key that is given."""

    pid: _Number = None
    name: str | None = None
    argv: list[str] = []
    port: _Number = None
    watch: Seconds = Seconds(0)

    def __post_init__(self) -> None:
        self.pid = _whole(self.pid, "pid", 2**31 - 1)
        self.port = _whole(self.port, "port", 65535)
        if "" in (self.name, *self.argv):
            raise ValueError("name or an item of argv is empty")
        if not (self.pid or self.name or self.argv or self.port):
            raise ValueError("it needs pid, name, argv or port")


def _whole(value: _Number, key: str, most: int) -> int | None:
    if value is None:
        return None
    with suppress(ValueError):
        if (number := float(value)).is_integer() and 1 <= number <= most:
            return int(number)
    raise ValueError(f"{key} is not a whole number from 1 to {most}")


class _Sample(Struct, frozen=True):
    matches: set[psutil.Process]
    """Equal by pid and start time, so a pid that is used again is another process."""
    complete: bool
    """False if a process that might match could not be inspected."""
    exists: bool


class ProcessObserver(Observer):
    Source = ProcessSource
    Query = ProcessQuery
    fields = frozenset({"pids", "ports", "running", "steady"})
    fixed = frozenset({"watch"})

    def subject(self, query: ProcessQuery) -> Subject:
        return ("process", repr((query.pid, query.name, query.argv, query.port)))

    async def observe(self, query: ProcessQuery, look: Look) -> Observation:
        end = time.monotonic() + query.watch
        if query.watch and end >= look.deadline:
            return Unavailable(f"the budget leaves no time to watch for {query.watch:g}s")
        first = last = await asyncio.to_thread(_sample, query)
        steady, complete = True, first.complete
        while (left := end - time.monotonic()) > 0:
            await asyncio.sleep(min(SAMPLE_SECONDS, left))
            last = await asyncio.to_thread(_sample, query)
            steady &= last.exists == first.exists and first.matches <= last.matches
            complete &= last.complete
        if not last.exists and not last.complete:
            return Unavailable(_HIDDEN)
        fields = await asyncio.to_thread(_describe, last, look.fields)
        if not query.watch:
            fields["steady"] = Unavailable("`steady` needs `watch` in the query")
        else:
            fields["steady"] = steady if complete else Unavailable(_HIDDEN)
        return Found(fields) if last.exists else Absent("no such process runs", fields)


def _sample(query: ProcessQuery) -> _Sample:
    listening = _listening_ports() if query.port else None
    if listening is not None and query.port not in listening:
        return _Sample(set(), complete=True, exists=False)
    only_port = not (query.pid or query.name or query.argv)
    # Our own command line, and that of whatever started us, repeats the wrapped server's.
    ours = {os.getpid(), *(parent.pid for parent in psutil.Process().parents())} if query.argv else set()

    def fits(process: psutil.Process) -> bool:
        return (
            process.pid not in ours
            and _is_alive(process)
            and _fits_command(process, query)
            and (not query.port or query.port in _ports([process] if only_port else _family(process)))
        )

    pids = [int(query.pid)] if query.pid else psutil.pids()
    matches, complete = set(), True
    for pid in pids:
        try:
            if fits(process := psutil.Process(pid)):
                matches.add(process)
        except psutil.NoSuchProcess:
            pass
        except psutil.AccessDenied:
            complete = False
    if query.pid:
        # A hidden process answers a signal, but is not listed.
        complete &= bool(matches) or pids[0] in psutil.pids() or not psutil.pid_exists(pids[0])
    elif 1 not in pids:
        complete = False  # /proc is mounted to hide other users' processes
    if only_port and listening is not None:
        # The kernel names every listener, even one whose owner is hidden.
        return _Sample(matches, complete=bool(matches), exists=True)
    return _Sample(matches, complete, exists=bool(matches))


def _is_alive(process: psutil.Process) -> bool:
    # A process whose first thread has ended shows as a zombie while its other threads run.
    return process.status() not in (psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD) or process.num_threads() > 1


def _fits_command(process: psutil.Process, query: ProcessQuery) -> bool:
    if query.name and query.name != process.name() and query.name not in map(os.path.basename, _program(process)):
        return False
    if not query.argv:
        return True
    argv = process.cmdline()
    return {*argv, *map(os.path.basename, argv)}.issuperset(query.argv)


def _program(process: psutil.Process) -> list[str]:
    """What it was started as. A program may rename itself, as Node.js does."""
    with suppress(psutil.AccessDenied):
        return process.cmdline()[:1]
    return []


def _family(process: psutil.Process) -> list[psutil.Process]:
    """A shell or `npm start` leaves the listening to a child."""
    return [process, *process.children(recursive=True)]


def _ports(processes: Iterable[psutil.Process]) -> set[int]:
    """The ports on which they listen."""
    ports = set()
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            ports |= _listeners(process.net_connections("tcp"))
    return ports


def _listening_ports() -> set[int] | None:
    try:
        return _listeners(psutil.net_connections("tcp"))
    except psutil.AccessDenied:  # macOS tells only root
        return None


def _listeners(connections: Iterable[Any]) -> set[int]:
    return {connection.laddr.port for connection in connections if connection.status == psutil.CONN_LISTEN}


def _describe(sample: _Sample, wanted: frozenset[str]) -> dict[str, Any]:
    if not sample.complete:
        return dict.fromkeys(wanted, Unavailable(_HIDDEN))
    readers: dict[str, Callable[[], Any]] = {
        "pids": lambda: sorted(process.pid for process in sample.matches),
        "ports": lambda: sorted(_ports({member for process in sample.matches for member in _family(process)})),
        "running": lambda: sample.exists and all(p.status() != psutil.STATUS_STOPPED for p in sample.matches),
    }
    fields = {}
    for name in wanted & readers.keys():
        try:
            fields[name] = readers[name]()
        except psutil.AccessDenied:
            fields[name] = Unavailable(_HIDDEN)
        except psutil.NoSuchProcess:
            fields[name] = Unavailable("a process ended during the look")
    return fields
