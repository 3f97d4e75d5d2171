"""Finds the wrapped server's own process, which `npx`, `uvx`, `env` or a shell may have given other settings."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from effectcheck.core.pack import Launch, OutOfReach

_RUNS_ELSEWHERE = re.compile(
    r"(docker|docker-compose|podman|nerdctl|container|thv|kubectl|oc|ssh|socat|nc|ncat|wsl|lima|limactl|orb)(\.exe)?"
)
_ELSEWHERE = "the server runs in a container or on another machine, where the proxy cannot look"


def find_server(launch: Launch | None, is_server: Callable[[Launch], bool]) -> tuple[Launch, bool]:
    """The innermost process that `is_server`, and True; or else the outermost, and False.

    Raises `OutOfReach` unless the server sees the proxy's disk.
    """
    if launch is None or launch.pid is None:
        raise OutOfReach("the proxy did not start the server, so it cannot tell that both see one disk")
    found = _processes(launch.pid)
    if not found:
        raise OutOfReach("the server's process cannot be found")
    if any(_RUNS_ELSEWHERE.fullmatch(os.path.basename(process.argv[0])) for process in found):
        raise OutOfReach(_ELSEWHERE)
    for process in reversed(found):
        if is_server(process):
            return process, True
    if any(_names_a_url(process.argv) for process in found):
        raise OutOfReach(_ELSEWHERE)  # a bridge to a server on the network
    return found[0], False


def _processes(pid: int) -> list[Launch]:
    """Parents come ahead of their children."""
    found = []
    try:
        waiting = [psutil.Process(pid)]
        for process in waiting:
            with suppress(psutil.NoSuchProcess):
                if _mounts(process.pid) != _mounts(os.getpid()):
                    raise OutOfReach(_ELSEWHERE)
                if argv := process.cmdline():
                    found.append(Launch(argv, process.environ(), Path(process.cwd()), process.pid))
                waiting += process.children()
    except psutil.Error:
        raise OutOfReach("the proxy cannot inspect the server's process") from None
    return found


def _mounts(pid: int) -> tuple[str, str] | None:
    """On Linux, what tells a sandbox's view of the disk from ours."""
    try:
        return os.readlink(f"/proc/{pid}/ns/mnt"), os.readlink(f"/proc/{pid}/root")
    except FileNotFoundError:
        if os.path.exists("/proc/self/root"):
            raise psutil.NoSuchProcess(pid) from None
        return None
    except PermissionError:
        raise psutil.AccessDenied(pid) from None


def _names_a_url(argv: Sequence[str]) -> bool:
    return any(re.search(r"\b(https?|wss?)://", word) for word in argv)
