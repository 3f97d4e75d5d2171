"""Hands a hook's event to the resident process of its session, and starts that if there is none.

It runs twice for each tool call, so it imports little more than Python does by itself.
"""

import _socket
import json
import marshal
import os
import stat
import sys
from _blake2 import blake2b

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

MAX_INPUT_BYTES = 64 * 2**20
PATIENCE_SECONDS = 25
"""Less than any client gives a hook."""


def main(argv: list[str]) -> int:
    """`argv` follows `effectcheck hook`. The exit code is always 0, since clients take 2 for a block."""
    data = b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read(MAX_INPUT_BYTES + 1)
    try:
        if len(data) > MAX_INPUT_BYTES:
            raise ValueError(f"its input is over the limit of {MAX_INPUT_BYTES >> 20} MiB")
        try:
            output, errors = ask(argv, data, start=True)
        except ConnectionError:  # a process that is dying still takes connections, but reads no event
            output, errors = ask(argv, data, start=True)
    except (OSError, ValueError, EOFError) as error:
        from effectcheck.cli.hooking import answer_trouble

        cause = "its resident process ended" if isinstance(error, EOFError | ConnectionError) else str(error)
        output, errors = answer_trouble(argv, data, cause)
    sys.stdout.write(output)
    sys.stderr.write(errors)
    return 0


def ask(argv: list[str], data: bytes, *, start: bool) -> tuple[str, str]:
    """What to print on stdout and stderr. Raises `OSError`, `EOFError`, or `ValueError` for input that is no event."""
    try:
        session = session_of(json.loads(data))
    except (ValueError, AttributeError, RecursionError):
        raise ValueError("its input is not a JSON object") from None
    # An upgrade replaces this file, and so leads to a new process.
    installed = os.stat(__file__)
    name = digest(ascii((session, sys.executable, installed.st_ino, installed.st_mtime_ns)))
    folder = private_folder()
    try:
        cwd = os.getcwd()
    except FileNotFoundError:
        cwd = "/"
    os.chdir(folder)  # a socket's whole path may be too long for its address
    try:
        connection = _connect(f"{name}.sock") or (start and _start(name))
    finally:
        os.chdir(cwd)
    if not connection:
        return "", ""
    try:
        connection.sendall(marshal.dumps((argv, cwd, dict(os.environ), data)))
        connection.shutdown(_socket.SHUT_WR)
        output, errors = marshal.loads(b"".join(iter(lambda: connection.recv(2**16), b"")))
        return output, errors
    except TimeoutError:
        os.unlink(f"{folder}/{name}.sock")  # so that the next hook starts another, and this one ends
        raise TimeoutError(f"its resident process did not answer in {PATIENCE_SECONDS} s") from None
    finally:
        connection.close()


def session_of(payload: "Mapping[str, object]") -> str:
    ids = (payload.get(key) for key in ("conversation_id", "session_id", "sessionId"))
    return next((each for each in ids if each and isinstance(each, str)), "")


def digest(text: str) -> str:
    return blake2b(text.encode(errors="backslashreplace"), digest_size=16).hexdigest()


def private_folder() -> str:
    """It is inside the state folder, which a watched folder leaves out. Raises `OSError`."""
    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    folder = os.path.abspath(f"{state}/effectcheck/hooks")
    if not os.path.isdir(folder):
        os.makedirs(os.path.dirname(folder), 0o700, exist_ok=True)
        os.makedirs(folder, 0o700, exist_ok=True)
    status = os.stat(folder)
    if status.st_uid != os.geteuid() or stat.S_IMODE(status.st_mode) & 0o077:
        raise PermissionError(f"{folder} must be yours, and closed to other users: chmod 700 it")
    return folder


def _connect(address: str) -> "_socket.socket | None":
    connection = _socket.socket(_socket.AF_UNIX)
    connection.settimeout(PATIENCE_SECONDS)
    try:
        connection.connect(address)
    except (FileNotFoundError, ConnectionRefusedError):
        connection.close()
        return None
    return connection


def _start(name: str) -> "_socket.socket":
    """The socket listens before the process exists, so nobody has to wait for it to come up."""
    import fcntl
    import socket
    from contextlib import suppress

    with open("lock", "a") as lock, socket.socket(socket.AF_UNIX) as listener:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if connection := _connect(f"{name}.sock"):  # another hook was first
            return connection
        with suppress(FileNotFoundError):
            os.unlink(f"{name}.sock")
        listener.bind(f"{name}.sock")
        listener.listen(256)
        _spawn(listener.fileno(), name)
        if connection := _connect(f"{name}.sock"):
            return connection
    raise ConnectionError


def _spawn(listener: int, name: str) -> None:
    """It keeps none of the client's pipes, since a client waits until all of those are closed."""
    import subprocess

    launcher = os.path.join(os.path.dirname(__file__), "__init__.py")
    argv = [sys.executable, "-E", "-P", launcher, "hook-resident", os.path.abspath(f"{name}.sock")]
    with open(f"{name}.log", "w") as log:
        process = subprocess.Popen(argv, stdin=listener, stdout=log, stderr=log, start_new_session=True)
    process.returncode = 0  # it outlives this process, and is not waited for
