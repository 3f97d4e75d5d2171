"""Opens a file for a look, and closes it without harm to the process's own locks.

To close any descriptor of a file drops every POSIX lock that the process has on it. Inside a program that uses a
SQLite database, a look at its folder would let other processes write over that program's transactions. So the
descriptor of a file that is locked stays open, as SQLite's own do, and serves the next look at that file.
"""

import fcntl
import os
import struct
import time
from contextlib import suppress

FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
"""The flags for listing a folder, but never a link to one."""
_READ = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
_ASK_FOR_LOCKS: int | None = getattr(fcntl, "F_OFD_GETLK", None)  # Linux's, which also sees the process's own
_LOCK = struct.Struct("hhqqq")
_WHOLE_FILE = _LOCK.pack(fcntl.F_WRLCK, os.SEEK_SET, 0, 0, 0)
_RETRY_SECONDS = 1

_kept: dict[int, tuple[os.stat_result, float]] = {}
"""By descriptor, its file and when that was seen locked. Whoever pops one has it to themselves."""
os.register_at_fork(after_in_child=_kept.clear)  # the child would share their offsets


def open_file(name: str | bytes, folder: int) -> int:
    """Opens a file for reading, and follows no link."""
    if _kept:
        wanted = os.lstat(name, dir_fd=folder)
        for file, (status, since) in _kept.copy().items():
            is_wanted = os.path.samestat(status, wanted)
            is_due = is_wanted or time.monotonic() > since + _RETRY_SECONDS
            if is_due and _kept.pop(file, None) is not None:
                if is_wanted and os.path.samestat(os.fstat(file), wanted):  # or its number was used again meanwhile
                    os.lseek(file, 0, os.SEEK_SET)
                    return file
                close_file(file)
    return os.open(name, _READ, dir_fd=folder)


def close_file(file: int) -> None:
    with suppress(OSError):  # a file system that has no locks
        if _ASK_FOR_LOCKS and _LOCK.unpack(fcntl.fcntl(file, _ASK_FOR_LOCKS, _WHOLE_FILE))[0] != fcntl.F_UNLCK:
            _kept[file] = os.fstat(file), time.monotonic()
            return
    os.close(file)
