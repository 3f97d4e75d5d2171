"""The wrapped server's process. It runs in a group of its own, and no member of that outlives the proxy."""

import asyncio
import os
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from effectcheck.core.pack import Launch

WITHHELD = "EFFECTCHECK_CONTROL_TOKEN"

# Reads until the proxy's end of a pipe closes, which even SIGKILL does.
_WATCHDOG = 'read _; kill -s TERM -- "-$0" && sleep 1 && kill -s KILL -- "-$0"'
_TERM_SECONDS = 2


class CannotStart(Exception):
    def __init__(self, message: str, code: int) -> None:
        super().__init__(message)
        self.code = code
        """The exit code that a shell would give."""


class Child:
    def __init__(self, argv: Sequence[str], secret: str = "") -> None:
        """It gets the whole environment, but for the control API's token under any name."""
        environ = {
            name: value for name, value in os.environ.items() if name != WITHHELD and (value != secret or not secret)
        }
        try:
            self._process = subprocess.Popen(
                argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environ, process_group=0
            )
        except FileNotFoundError:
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
        self.launch = Launch(tuple(argv), environ, Path.cwd(), self._process.pid)

    @cached_property
    def exited(self) -> "asyncio.Task[int]":
        """Ends with the exit code, as a shell would give it."""
        return asyncio.create_task(asyncio.to_thread(self._wait))

    async def stop(self) -> int:
        """TERM, then KILL, for the whole group: the command is often only a launcher."""
        self._signal(signal.SIGTERM)
        await asyncio.wait([self.exited], timeout=_TERM_SECONDS)
        for _ in range(10):
            if not self._signal(0):
                break
            await asyncio.sleep(0.05)
        self._signal(signal.SIGKILL)
        self._watchdog.kill()
        self._watchdog.communicate()
        return await self.exited

    def _wait(self) -> int:
        code = self._process.wait()
        return code if code >= 0 else 128 - code

    def _signal(self, number: int) -> bool:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, number)
            return True
        return False
