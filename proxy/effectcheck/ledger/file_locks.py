"""What the proxies of one SQLite file know of each other, through locks that the kernel drops when one dies."""

import fcntl
import os
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from effectcheck.ledger.turns import Wanted

_UNLOCKED, _SHARED, _EXCLUSIVE = fcntl.F_UNLCK, fcntl.F_RDLCK, fcntl.F_WRLCK
_PORTABLE = {
    _UNLOCKED: fcntl.LOCK_UN,
    _SHARED: fcntl.LOCK_SH | fcntl.LOCK_NB,
    _EXCLUSIVE: fcntl.LOCK_EX | fcntl.LOCK_NB,
}
_SET_FOR_DESCRIPTOR: int | None = getattr(fcntl, "F_OFD_SETLK", None)
_GET_FOR_DESCRIPTOR: int = getattr(fcntl, "F_OFD_GETLK", 0)
_FLOCK = struct.Struct("hhqqq")
# Start and length, as SQLite's file format and WAL-index format fix them.
_SQLITE_SHARED_BYTES = (2**30 + 2, 510)
_SQLITE_IN_USE_BYTE = (128, 1)


def inode(path: str | Path) -> int | None:
    try:
        return os.stat(path).st_ino
    except (FileNotFoundError, NotADirectoryError):
        return None


def make_folder(folder: Path) -> None:
    """With its parents, each for the owner alone. Those that exist are left as they are."""
    if not folder.exists():
        make_folder(folder.parent)
        folder.mkdir(0o700, exist_ok=True)


class LockFile:
    """A file that is held open, and opened anew if someone removes it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._name = str(path)  # quicker to `stat`
        self.descriptor = -1
        self._inode = -1

    def open(self) -> bool:
        """Whether it had to be opened."""
        if inode(self._name) == self._inode:
            return False
        self.close()
        make_folder(self.path.parent)
        self.descriptor = os.open(self.path, os.O_RDWR | os.O_CREAT, 0o600)
        self._inode = os.fstat(self.descriptor).st_ino
        return True

    def close(self) -> None:
        if self.descriptor >= 0:
            os.close(self.descriptor)
        self.descriptor = self._inode = -1


class InUseLocks:
    """Copies of the two locks by which SQLite tells other processes that a file and its log are in use.

    A process loses SQLite's own when it closes any descriptor of the file, as a look at the ledger's folder does. The
    next process to close the ledger would then delete the log from under it. These belong to their descriptors.
    """

    def __init__(self) -> None:
        self._descriptors: list[int] = []

    def set(self, database: str) -> None:
        if _SET_FOR_DESCRIPTOR is None:
            return
        for path, start, length in ((database, *_SQLITE_SHARED_BYTES), (f"{database}-shm", *_SQLITE_IN_USE_BYTE)):
            with suppress(OSError):
                self._descriptors.append(descriptor := os.open(path, os.O_RDONLY))
                fcntl.fcntl(descriptor, _SET_FOR_DESCRIPTOR, _FLOCK.pack(_SHARED, 0, start, length, 0))

    @contextmanager
    def released(self) -> Iterator[None]:
        """Close SQLite's connections within this, while their own locks still hold."""
        descriptors, self._descriptors = self._descriptors, []
        for descriptor in descriptors:
            assert _SET_FOR_DESCRIPTOR
            with suppress(OSError):
                fcntl.fcntl(descriptor, _SET_FOR_DESCRIPTOR, _FLOCK.pack(_UNLOCKED, 0, 0, 0, 0))
        try:
            yield
        finally:
            for descriptor in descriptors:
                os.close(descriptor)


class Presence:
    """A proxy is alive while it holds the lock on the file that has its name."""

    def __init__(self, folder: Path, proxy: str) -> None:
        self._folder = folder
        self._file = LockFile(folder / f"{proxy}.proxy")

    def announce(self) -> bool:
        opened = False
        while self._file.open():  # twice if another proxy swept the file away before it was locked
            fcntl.flock(self._file.descriptor, fcntl.LOCK_EX)
            opened = True
        if opened:
            for path in self._folder.glob("*.proxy"):
                self._is_held(path, sweep=True)
        return opened

    def is_alive(self, proxy: str) -> bool:
        return self._is_held(self._folder / f"{proxy}.proxy")

    def close(self) -> None:
        if self._file.descriptor >= 0:
            with suppress(OSError):
                self._file.path.unlink()
        self._file.close()

    def _is_held(self, path: Path, *, sweep: bool = False) -> bool:
        try:
            with path.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                if sweep:
                    path.unlink()
        except FileNotFoundError:
            return False
        except OSError:
            return True
        return False


class ByteLocks:
    """A lock's number is the offset of a byte in an empty file."""

    def __init__(self, path: Path) -> None:
        self._file = LockFile(path)
        self._wanted: dict[str, Wanted] = {}
        self._holders: dict[int, dict[str, bool]] = {}

    async def acquire(self, holder: str, wanted: Wanted) -> bool:
        self.release(holder)
        self._open()
        self._wanted[holder] = wanted
        for number, exclusive in wanted.items():
            holders = self._holders.setdefault(number, {})
            enough = bool(holders) and (not exclusive or any(holders.values()))
            if not enough and not self._set(_EXCLUSIVE if exclusive else _SHARED, number):
                self.release(holder)
                return False
            holders[holder] = exclusive
        return True

    def release(self, holder: str) -> None:
        wanted = self._wanted.pop(holder, None)
        if wanted is None:
            return
        with suppress(OSError):
            if not self._wanted:
                self._holders.clear()
                self._set(_UNLOCKED, 0, length=0)
                return
            for number in wanted:
                holders = self._holders.get(number, {})
                was_exclusive = holders.pop(holder, False)
                if not holders:
                    self._holders.pop(number, None)
                    self._set(_UNLOCKED, number)
                elif was_exclusive and not any(holders.values()):
                    self._set(_SHARED, number)

    async def held_elsewhere(self, numbers: Sequence[int]) -> bool:
        if self._file.descriptor < 0:  # a removed file is noticed by `acquire`, which follows
            self._open()
        return any(map(self._is_held_elsewhere, numbers))

    def close(self) -> None:
        self._wanted.clear()
        self._holders.clear()
        self._file.close()

    def _open(self) -> None:
        if self._file.open():
            for number, holders in self._holders.items():
                self._set(_EXCLUSIVE if any(holders.values()) else _SHARED, number)

    def _is_held_elsewhere(self, number: int) -> bool:
        if _SET_FOR_DESCRIPTOR is not None:
            found = fcntl.fcntl(self._file.descriptor, _GET_FOR_DESCRIPTOR, _FLOCK.pack(_EXCLUSIVE, 0, number, 1, 0))
            return bool(_FLOCK.unpack(found)[0] != _UNLOCKED)
        if not self._set(_EXCLUSIVE, number):
            return True
        self._set(_SHARED if self._holders.get(number) else _UNLOCKED, number)
        return False

    def _set(self, kind: int, start: int, length: int = 1) -> bool:
        try:
            if _SET_FOR_DESCRIPTOR is None:
                fcntl.lockf(self._file.descriptor, _PORTABLE[kind], length, start)
            else:  # these belong to the descriptor, so no other `close` in the process can drop them
                fcntl.fcntl(self._file.descriptor, _SET_FOR_DESCRIPTOR, _FLOCK.pack(kind, 0, start, length, 0))
        except (BlockingIOError, PermissionError):
            return False
        return True
