"""Reads below a root that is open. No link is followed, and only regular files and folders are opened."""

import errno
import hashlib
import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager

from effectcheck.core.watcher import CannotWatch
from effectcheck_observers.descriptors import FOLDER, close_file, open_file
from effectcheck_observers.watch.digests import digest_of
from effectcheck_observers.watch.folder.state import File, file_of, stamp_of

MAX_FILE_BYTES = 128 * 2**20
"""A larger file is not read. It is known by its size and its stamp."""

GONE = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)
"""The errors that say that a name no longer is what it was a moment ago."""

_PIECE_BYTES = 2**20
_READS = 3


class Deadline:
    """A deadline that work in a thread checks for itself, since a thread cannot be cancelled from outside."""

    def __init__(self, at: float) -> None:
        self._at = at

    def check(self) -> None:
        if time.monotonic() >= self._at:
            raise out_of_time()

    def expire(self) -> None:
        self._at = -float("inf")


def out_of_time() -> CannotWatch:
    return CannotWatch("the folder was not read in time; raise `budget`, or list more of it in `ignore`")


def open_folder(name: bytes, parent: int) -> int:
    return os.open(name, FOLDER, dir_fd=parent)


@contextmanager
def folder_at(path: bytes, root: int) -> Iterator[int]:
    folder = open_folder(b".", root)
    try:
        for name in filter(None, path.split(b"/")):
            outer, folder = folder, open_folder(name, folder)
            os.close(outer)
        yield folder
    finally:
        os.close(folder)


def content_of(name: bytes, folder: int, most: int) -> bytes | None:
    """Up to `most` bytes. None if it is no regular file, or cannot be read."""
    try:
        if not stat.S_ISREG(os.lstat(name, dir_fd=folder).st_mode):
            return None
        file = open_file(name, folder)
        try:
            with open(file, "rb", closefd=False) as reader:
                return reader.read(most)
        finally:
            close_file(file)
    except OSError as error:
        if error.errno in GONE or isinstance(error, PermissionError):
            return None
        raise


def read_file(name: bytes, folder: int, deadline: Deadline) -> File:
    """A file that is written to while it is read is read again. If it never holds still, it has no digest."""
    for _ in range(_READS):
        deadline.check()
        now, status = time.time_ns(), os.lstat(name, dir_fd=folder)
        if stat.S_ISDIR(status.st_mode):
            raise FileNotFoundError(errno.ENOENT, "the file has become a folder")
        digest = _digest(name, folder, status, deadline)
        # A second write within one tick of the disk's clock leaves the stamp as it is. So the next look reads a
        # file that is this new again. One that cannot be read has only its stamp, so wait until that can be trusted.
        tick = _tick_ns(status)
        is_settled = status.st_ctime_ns + tick < now
        if digest is None and not is_settled:
            time.sleep(min(tick, status.st_ctime_ns + tick - now) / 1e9)
            is_settled = True
        stamp, status = stamp_of(status), os.lstat(name, dir_fd=folder)
        if stamp == stamp_of(status):
            return file_of(status, stamp if is_settled else None, digest)
    return file_of(status, None, None)


def _tick_ns(status: os.stat_result) -> int:
    """The most that a file's time can lag behind the clock. Disks that keep whole seconds count in ones or twos."""
    return 50_000_000 if status.st_ctime_ns % 10**9 else 2_050_000_000


def _digest(name: bytes, folder: int, status: os.stat_result, deadline: Deadline) -> bytes | None:
    if stat.S_ISLNK(status.st_mode):
        return digest_of(os.readlink(name, dir_fd=folder))
    if not stat.S_ISREG(status.st_mode):
        return digest_of(b"%d" % status.st_rdev)
    if status.st_size > MAX_FILE_BYTES:
        return None
    try:
        file = open_file(name, folder)
    except PermissionError:
        return None
    try:
        if not os.path.samestat(status, os.fstat(file)):
            return None
        digest, left = hashlib.sha256(), status.st_size
        while left >= 0 and (piece := os.read(file, min(left + 1, _PIECE_BYTES))):
            deadline.check()
            digest.update(piece)
            left -= len(piece)
        return digest.digest()[:16] if left == 0 else None
    finally:
        close_file(file)
