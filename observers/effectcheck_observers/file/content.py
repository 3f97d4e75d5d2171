"""Reads and hashes what is in files and folders, in flat memory."""

import hashlib
import math
import os
import re
import stat
import time
from collections.abc import Iterator

from effectcheck import Unavailable
from effectcheck.core import documents
from effectcheck_observers.descriptors import FOLDER, close_file, open_file
from effectcheck_observers.file.places import changed_meanwhile, names_in

BY_INODE = "inode:"
"""Starts a fingerprint that a copy would not share."""

_CHUNK_BYTES = 1024 * 1024
_FINGERPRINT_BYTES = 16 * 1024 * 1024
_OPENING_BYTES = 16 * 1024  # opening a file takes about as long as hashing this much

_STAND_INS = {0xDC00 + byte: 0x10FE00 + byte for byte in range(0x80, 0x100)}
_A_STAND_IN = re.compile("[\U0010fe80-\U0010feff]")


class OverLimit(Exception):
    """One field cannot be had. The agent may read the message."""


def chunks(name: str, folder: int, deadline: float) -> Iterator[bytes]:
    file = open_file(name, folder)
    try:
        status = os.fstat(file)
        if not stat.S_ISREG(status.st_mode):
            raise changed_meanwhile()
        size = min(max(status.st_size, 4096), _CHUNK_BYTES)  # a file of /proc says that its size is 0
        while chunk := os.read(file, size):
            check_time(deadline)
            yield chunk
            if len(chunk) == status.st_size < size:  # that was all of a small file, which saves a read
                return
    finally:
        close_file(file)


def check_time(deadline: float) -> None:
    if time.monotonic() > deadline:
        raise OverLimit("it is too large to read in the time that a look has")


def fingerprint(name: str, folder: int, status: os.stat_result, deadline: float) -> str:
    """What a move keeps. Files too large to hash quickly are known by inode, size and time of last change."""
    hasher = Hasher(deadline, _FINGERPRINT_BYTES)
    digest = hasher.digest(name, folder, status)
    return f"{BY_INODE * hasher.by_inode}{stat.filemode(status.st_mode)[0]}{digest}"


class Hasher:
    def __init__(self, deadline: float, max_bytes: float = math.inf) -> None:
        self._deadline = deadline
        self._bytes_left = max_bytes
        self.by_inode = False

    def digest(self, name: str, folder: int, status: os.stat_result) -> str:
        """The SHA-256 of a file's bytes, or of all that is below a folder."""
        check_time(self._deadline)
        digest = hashlib.sha256()
        for part in self._parts(name, folder, status):
            digest.update(part)
        return digest.hexdigest()

    def _parts(self, name: str, folder: int, status: os.stat_result) -> Iterator[bytes]:
        if stat.S_ISDIR(status.st_mode):
            yield from self._entries(name, folder)
        elif stat.S_ISLNK(status.st_mode):
            yield os.readlink(os.fsencode(name), dir_fd=folder)
        elif not stat.S_ISREG(status.st_mode):
            yield b"%d" % status.st_rdev
        elif status.st_size <= self._bytes_left:
            self._bytes_left -= status.st_size + _OPENING_BYTES
            yield from chunks(name, folder, self._deadline)
        else:
            self.by_inode = True
            yield b"%d %d %d %d" % (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns)

    def _entries(self, name: str, folder: int) -> Iterator[bytes]:
        yield b"\xff"  # no text starts with this byte, so a folder never has the digest of a text
        inner = os.open(name, FOLDER, dir_fd=folder)
        try:
            for entry in sorted(names_in(".", inner)):
                status = os.stat(entry, dir_fd=inner, follow_symlinks=False)
                yield b"%s\0%o %s\0" % (os.fsencode(entry), status.st_mode, self.digest(entry, inner, status).encode())
        finally:
            os.close(inner)


def as_text(data: bytes) -> str | Unavailable:
    """The `text` of an observation."""
    try:
        return documents.decode(data, exact=True)
    except documents.Unreadable as error:
        return Unavailable(f"the file cannot be read as text: {error}")


def exact_text(name: bytes) -> str:
    """A name, which may be any bytes, as a text that no other name gives. A stray byte 0xNN reads as U+10FENN."""
    if name.isascii():
        return name.decode()
    text = name.decode(errors="surrogateescape")
    # A name that really holds one of the stand-ins has that character's bytes taken as stray too.
    return _A_STAND_IN.sub(lambda found: found[0].encode().decode("ascii", "surrogateescape"), text).translate(
        _STAND_INS
    )


def name_as_text(name: str) -> str:
    return exact_text(os.fsencode(name))
