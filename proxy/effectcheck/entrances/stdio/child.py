"""The wrapped server's process. It runs in a group of its own, and no member of that outlives the proxy."""

import asyncio
import errno
import logging
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from effectcheck.core.pack import Launch

log = logging.getLogger(__name__)

WITHHELD = "EFFECTCHECK_CONTROL_TOKEN"
EXIT_SECONDS = 2
"""The least time that a server is given to end."""

# Reads until the proxy's end of a pipe closes, which even SIGKILL does.
_WATCHDOG = 'read _; kill -s TERM -- "-$0" && sleep 1 && kill -s KILL -- "-$0"'
_WANTS_TERMINAL = (
    "the server is suspended because it tried to use the terminal, as for a password. "
    "Behind the proxy it cannot, so give it what it asks for in another way, such as an SSH agent"
)


class CannotStart(Exception):
    def __init__(self, message: str, code: int) -> None:
        super().__init__(message)
        self.code = code
        """The exit code that a shell would give."""


class Child:
    def __init__(
        self, argv: Sequence[str], secret: str = "", *, environ: Mapping[str, str] = os.environ, cwd: Path | None = None
    ) -> None:
        """It gets the whole environment, but for the control API's token under any name."""
        environ = {
            name: value for name, value in environ.items() if name != WITHHELD and (value != secret or not secret)
        }
        try:
            self._process = _start(argv, environ, cwd)
        except FileNotFoundError:
            if shutil.which(argv[0]):
                raise CannotStart(f"the interpreter that the script {argv[0]} names was not found", 127) from None
            where = "" if os.sep in argv[0] else " on PATH; install it, or give its full path"
            raise CannotStart(f"the server command {argv[0]} was not found{where}", 127) from None
        except OSError as error:
            raise CannotStart(f"the server command {argv[0]} cannot be run: {error.strerror}", 126) from None
        self._watchdog = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHDOG, str(self._process.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={"PATH": os.defpath},
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self.stdin = self._process.stdin
        self.stdout = self._process.stdout
        self.launch = Launch(tuple(argv), environ, cwd or Path.cwd(), self._process.pid)

    @cached_property
    def exited(self) -> "asyncio.Task[int]":
        """Ends with the exit code, as a shell would give it."""
        return asyncio.create_task(asyncio.to_thread(self._wait))

    def pass_on(self, number: int) -> None:
        """Send a signal to the command alone, which is where it would have gone with no proxy."""
        if self._process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.kill(self._process.pid, number)

    async def stop(self, number: int = signal.SIGTERM, seconds: float = 0) -> int:
        """Send this signal, and KILL after `seconds`, to the whole group: the command is often only a launcher."""
        seconds = max(seconds, EXIT_SECONDS)
        until = time.monotonic() + seconds
        self._signal_group(number)
        await asyncio.wait([self.exited], timeout=seconds)
        while (running := not self.exited.done() or self._group_is_running()) and time.monotonic() < until:
            await asyncio.sleep(0.1)
        if running:
            log.warning("the server was killed, since it did not end in time; --grace gives it longer")
        self._signal_group(signal.SIGKILL)
        self._watchdog.kill()
        self._watchdog.communicate()
        return await self.exited

    def _wait(self) -> int:
        while os.WIFSTOPPED(status := os.waitpid(self._process.pid, os.WUNTRACED)[1]):
            if os.WSTOPSIG(status) in (signal.SIGTTIN, signal.SIGTTOU):
                log.error(_WANTS_TERMINAL)
        code = self._process.returncode = os.waitstatus_to_exitcode(status)
        return code if code >= 0 else 128 - code

    def _signal_group(self, number: int) -> bool:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, number)
            return True
        return False

    def _group_is_running(self) -> bool:
        """Zombies do not count, since in a container there may be nobody to reap them."""
        if not self._signal_group(0):
            return False
        import psutil

        for pid in psutil.pids():
            with suppress(OSError, psutil.Error):
                if os.getpgid(pid) == self._process.pid and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                    return True
        return False


def _start(argv: Sequence[str], environ: Mapping[str, str], cwd: Path | None) -> "subprocess.Popen[Any]":
    if signal.getsignal(signal.SIGCHLD) is signal.SIG_IGN:  # the exit code would be lost
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    # Descriptors that the client left open are for the server. Python marks the proxy's own as close-on-exec.
    start = partial(
        subprocess.Popen,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=environ,
        cwd=cwd,
        process_group=0,
        close_fds=False,
    )
    try:
        return start(argv)
    except OSError as error:
        if error.errno != errno.ENOEXEC or not (script := shutil.which(argv[0])):
            raise
        with open(script, "rb") as file:
            if b"\0" in file.readline(256):
                raise  # a program for another kind of machine
        return start(["/bin/sh", script, *argv[1:]])  # a script with no #! line, run as a shell or Node.js would
