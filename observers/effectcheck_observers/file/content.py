"""Reads and hashes what is in files and folders, in flat memory."""

import hashlib
import math
import os
import re
import stat
from collections.abc import Iterator

from effectcheck_observers.file.effort import ENTRY, Effort
from effectcheck_observers.file.places import LIST, names_in, unsettled

BY_INODE = "inode:"
"""Opens a fingerprint that a copy would not share."""

_CHUNK_BYTES = 1024 * 1024
_FINGERPRINT_BYTES = 16 * 1024 * 1024
_READ = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY

# Byte 0xE9 that is not UTF-8 reads as U+10FEE9, in a private plane.
_STAND_INS = {0xDC00 + byte: 0x10FE00 + byte for byte in range(0x80, 0x100)}
_A_STAND_IN = re.compile("[\U0010fe80-\U0010feff]")


def chunks(name: str, folder: int, effort: Effort) -> Iterator[bytes]:
    file = os.open(name, _READ, dir_fd=folder)
    try:
        status = os.fstat(file)
        if not stat.S_ISREG(status.st_mode):
            raise unsettled()
        size = min(max(status.st_size, 4096), _CHUNK_BYTES)  # a file of /proc says that its size is 0
        while True:
            effort.spend(size)
            if not (chunk := os.read(file, size)):
                return
            yield chunk
            if len(chunk) == status.st_size < size:  # all of a small file, so no read need find its end
                return
    finally:
        os.close(file)


def sha256(name: str, folder: int, status: os.stat_result, effort: Effort) -> str:
    """Of a file's bytes, or of all that is below a folder."""
    return _Hasher(effort, math.inf).content(name, folder, status)


def fingerprint(name: str, folder: int, status: os.stat_result, effort: Effort) -> str:
    """What a move keeps. Files too large to hash quickly are known by inode, size and time of last change."""
    hasher = _Hasher(effort, _FINGERPRINT_BYTES)
    content = hasher.content(name, folder, status)
    return f"{BY_INODE * hasher.by_inode}{stat.filemode(status.st_mode)[0]}{content}"


class _Hasher:
    def __init__(self, effort: Effort, allowance: float) -> None:
        self._effort = effort
        self._allowance = allowance
        self.by_inode = False

    def content(self, name: str, folder: int, status: os.stat_result) -> str:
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
        elif status.st_size <= self._allowance:
            self._allowance -= status.st_size + 8 * ENTRY
            yield from chunks(name, folder, self._effort)
        else:
            self.by_inode = True
            yield b"%d %d %d %d" % (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns)

    def _entries(self, name: str, folder: int) -> Iterator[bytes]:
        yield b"\xff"  # which no text opens with
        inner = os.open(name, LIST, dir_fd=folder)
        try:
            for entry in sorted(names_in(".", inner, self._effort)):
                self._effort.spend(4 * ENTRY)
                status = os.stat(entry, dir_fd=inner, follow_symlinks=False)
                yield b"%s\0%o %s\0" % (os.fsencode(entry), status.st_mode, self.content(entry, inner, status).encode())
        finally:
            os.close(inner)


def as_text(data: bytes) -> str:
    """UTF-16 or UTF-32 if a byte order mark says so, and else `exact_text`."""
    if data.isascii():
        return data.decode()
    for encoding, marks in (("utf-32", (b"\xff\xfe\0\0", b"\0\0\xfe\xff")), ("utf-16", (b"\xff\xfe", b"\xfe\xff"))):
        if data.startswith(marks):
            try:
                return data.decode(encoding)
            except UnicodeDecodeError:
                continue
    return exact_text(data)


def exact_text(data: bytes) -> str:
    """UTF-8, such that different bytes never give the same text."""
    if data.isascii():
        return data.decode()
    text = data.decode(errors="surrogateescape")
    if b"\xf4\x8f" in data:
        text = _A_STAND_IN.sub(lambda found: found[0].encode().decode("ascii", "surrogateescape"), text)
    try:
        text.encode()
    except UnicodeEncodeError:
        return text.translate(_STAND_INS)
    return text


def name_as_text(name: str) -> str:
    return exact_text(os.fsencode(name))
