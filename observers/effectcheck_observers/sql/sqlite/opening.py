"""Opens a SQLite file for reading, and leaves its folder as it was.

Reading a database in WAL mode makes -wal and -shm files. If they belong to the proxy and the database to another
user, that user can no longer write. See https://sqlite.org/wal.html#readonly.

Only SQLite itself may open the file: closing any other descriptor of it would drop all of this process's locks on it.
"""

import os
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from effectcheck_observers.sql.database import CannotLook, seconds_left

T = TypeVar("T")

_PAUSE_SECONDS = 0.01
_TIDYING = threading.Lock()
"""Of two connections that close at once, neither may find itself the last."""


class _Changed(Exception):
    """The file was written while it was read without a lock."""


def read(path: Path, work: Callable[[sqlite3.Connection], T], deadline: float) -> T:
    """Run `work` on a read-only connection. Raises `CannotLook` or `sqlite3.Error`."""
    if not path.is_file():
        raise CannotLook("the database file does not exist")
    path = path.resolve()
    wal = Path(f"{path}-wal")
    had_wal = wal.exists()
    try:
        if path.stat().st_uid != os.geteuid() or not all(os.access(p, os.W_OK) for p in (path, path.parent)):
            return _read_without_writing(path, wal, work, deadline)
        with _connect(path, "ro", seconds_left(deadline)) as connection:
            return work(connection)
    finally:
        with _TIDYING, suppress(FileNotFoundError, sqlite3.Error):
            # An empty one that was there may be from a look that overlapped this one.
            is_of_a_look = wal.stat().st_size == 0 and path.stat().st_uid == os.geteuid()
            if (is_of_a_look or not had_wal) and os.access(path, os.W_OK):
                # The last connection to close removes the two files, but only if it may write.
                with _connect(path, "rw") as connection:
                    connection.execute("PRAGMA schema_version").fetchall()


def code(error: sqlite3.Error) -> int:
    """The primary result code. An error that Python's module raises has none, and counts as SQLITE_ERROR."""
    return int(getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR)) & 0xFF


def _read_without_writing(path: Path, wal: Path, work: Callable[[sqlite3.Connection], T], deadline: float) -> T:
    # SQLite must not wait for a lock by itself, since the writer that holds it may be about to remove the -wal file.
    while time.monotonic() < deadline:
        try:
            version = _version(path)
            if _is_in_wal_mode(path) and not wal.exists():
                return _read_unlocked(path, work, version)
            with _connect(path, "ro&readonly_shm=1") as connection:
                return work(connection)
        except _Changed:
            continue
        except sqlite3.Error as error:
            if code(error) != sqlite3.SQLITE_BUSY:
                raise
            time.sleep(_PAUSE_SECONDS)
    raise CannotLook("the database stayed locked")


def _read_unlocked(path: Path, work: Callable[[sqlite3.Connection], T], version: object) -> T:
    """With no -wal file, all that was committed is in the database file. That holds until the file changes."""
    try:
        with _connect(path, "ro&immutable=1") as connection:
            return work(connection)
    finally:
        if _version(path) != version:
            raise _Changed


def _is_in_wal_mode(path: Path) -> bool:
    """WAL needs locks, so SQLite refuses to open such a database without them, before it makes any file."""
    try:
        with _connect(path, "ro&nolock=1") as connection:
            connection.execute("PRAGMA schema_version").fetchall()
    except sqlite3.Error as error:
        return code(error) == sqlite3.SQLITE_CANTOPEN
    return False


def _version(path: Path) -> object:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _connect(path: Path, mode: str, wait_seconds: float = 0) -> closing[sqlite3.Connection]:
    """No mode that is used here creates the database file."""
    return closing(sqlite3.connect(f"{path.as_uri()}?mode={mode}", wait_seconds, isolation_level=None, uri=True))
