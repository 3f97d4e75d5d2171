"""Runs the git program so that it only reads: it starts nothing that a repository names, and writes nothing."""

import os
import subprocess
import time
from collections.abc import Mapping
from functools import cached_property

_CONFIG_VARIABLES = ("HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM")
_ENVIRON = {
    "GIT_OPTIONAL_LOCKS": "0",  # or `status` would write the index
    "GIT_NO_LAZY_FETCH": "1",  # or a partial clone would fetch what it lacks
    "GIT_ALLOW_PROTOCOL": "",  # the same, for a git older than that variable
    "GIT_NO_REPLACE_OBJECTS": "1",
    "LC_ALL": "C",
    "EMPTY": "",  # for --config-env, which takes a value from a variable
}
_SWITCHES = ("--no-pager", "-c", f"core.hooksPath={os.devnull}", "--config-env=core.fsmonitor=EMPTY")
_FALSE = ("false", "no", "off", "0", "")
_USAGE_ERROR = 129
_TOO_SLOW = "the repository cannot be read in the time that a look has"


class CannotRead(Exception):
    """The agent may read the message, so it never holds git's own words, which can quote the repository."""


def config_variables(environ: Mapping[str, str]) -> dict[str, str]:
    """The variables that say where git finds the user's config, and so what it ignores and converts."""
    return {name: environ[name] for name in _CONFIG_VARIABLES if name in environ}


class Git:
    def __init__(self, folder: str, variables: Mapping[str, str], deadline: float) -> None:
        self._folder = folder
        self._environ = {**variables, **_ENVIRON, "PATH": os.environ.get("PATH", os.defpath)}
        self._deadline = deadline

    @cached_property
    def config(self) -> dict[str, str]:
        entries = (os.fsdecode(entry).partition("\n") for entry in self.output("config", "-z", "--list").split(b"\0"))
        return {key: value if has_value else "true" for key, has_value, value in entries}

    @cached_property
    def filters(self) -> set[str]:
        return {key.removeprefix("filter.").rpartition(".")[0] for key in self.config if key.startswith("filter.")}

    def is_on(self, key: str, default: str = "false") -> bool:
        return self.config.get(key, default).lower() not in _FALSE

    def run(self, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        """For a command that reads only refs and objects."""
        switches = () if arguments[0] == "config" else _SWITCHES  # they would hide the repository's own values
        try:
            return subprocess.run(
                ["git", "-C", self._folder, *switches, *arguments],
                input=stdin,
                capture_output=True,
                env=self._environ,
                timeout=self.time_left(),
            )
        except FileNotFoundError:
            raise CannotRead("the git program is not installed") from None
        except subprocess.TimeoutExpired:
            raise CannotRead(_TOO_SLOW) from None

    def records(self, *arguments: str, stdin: bytes = b"") -> list[bytes]:
        """The NUL-ended records of a command that reads the index. Filters are switched off for it."""
        if self.is_on("index.sparse"):
            raise CannotRead("git may write objects when it reads a sparse index")
        # Unlike -c, --config-env allows any character in a filter's name.
        keys = (f"filter.{name}.{key}" for name in self.filters for key in ("clean", "smudge", "process", "required"))
        return self.output(*(f"--config-env={key}=EMPTY" for key in keys), *arguments, stdin=stdin).split(b"\0")[:-1]

    def time_left(self) -> float:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise CannotRead(_TOO_SLOW)
        return left

    def output(self, *arguments: str, stdin: bytes = b"") -> bytes:
        done = self.run(*arguments, stdin=stdin)
        if done.returncode:
            raise failure(done, next(argument for argument in arguments if not argument.startswith("-")))
        return done.stdout


def failure(done: subprocess.CompletedProcess[bytes], command: str) -> CannotRead:
    if b"dubious ownership" in done.stderr or b"unsafe repository" in done.stderr:
        return CannotRead("the repository belongs to another user, and git's safe.directory does not list it")
    if done.returncode == _USAGE_ERROR:
        return CannotRead("git 2.31 or later is needed")
    if b"outside repository" in done.stderr or b"pathspec" in done.stderr:
        return CannotRead("git does not accept one of the paths")
    return CannotRead(f"`git {command}` cannot read the repository")
