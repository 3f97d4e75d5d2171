"""Flags by which a proxy shows the gate, on the same machine, that it has calls which it cannot store.

A flag is an empty file, since one can usually be made where nothing can be written. Its proxy holds a lock on it.
"""

import fcntl
import hashlib
from contextlib import suppress
from pathlib import Path

from effectcheck.core.records import Gap
from effectcheck.ledger.file_locks import LockFile

_LOST = "a proxy ended before it could store its calls"


class UnrecordedFlags:
    def __init__(self, folder: Path, proxy: str) -> None:
        self._folder = folder
        self._proxy = proxy
        self._raised: dict[str, LockFile] = {}

    def raise_for(self, run: str) -> None:
        flag = self._raised.setdefault(run, LockFile(self._folder / f"{_digest(run)}-{self._proxy}.unrecorded"))
        with suppress(OSError):
            flag.open()
            fcntl.flock(flag.descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def lower(self) -> None:
        for flag in self._raised.values():
            with suppress(OSError):
                flag.path.unlink()
        self.close()

    def close(self) -> None:
        """A flag that is left behind stands for a gap, until its run is closed."""
        while self._raised:
            self._raised.popitem()[1].close()

    def is_raised(self, run: str) -> bool:
        return any(map(_is_held, self._paths(run)))

    def gaps(self, run: str) -> list[Gap]:
        gaps = []
        for path in self._left_behind(run):
            with suppress(OSError):
                since = path.stat().st_mtime
                gaps.append(Gap(run=run, since=since, until=since, calls=0, cause=_LOST))
        return gaps

    def forget(self, run: str) -> None:
        for path in self._left_behind(run):
            with suppress(OSError):
                path.unlink()

    def _left_behind(self, run: str) -> list[Path]:
        return [path for path in self._paths(run) if not _is_held(path)]

    def _paths(self, run: str) -> list[Path]:
        with suppress(OSError):
            return list(self._folder.glob(f"{_digest(run)}-*.unrecorded"))
        return []


def _digest(run: str) -> str:
    return hashlib.sha256(ascii(run).encode()).hexdigest()[:16]


def _is_held(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
