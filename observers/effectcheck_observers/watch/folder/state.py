"""What a look at a folder saw, and its form in the ledger. Names and paths are bytes, as the disk has them."""

import os
import re
import stat
from collections.abc import Iterator

import msgspec
from msgspec import Struct, structs

from effectcheck.core.watcher import CannotWatch

MAX_KEPT_BYTES = 32 * 2**20

_NEEDS_ESCAPE = re.compile(r"[\udc80-\udcff]|\\(?=x(?:5c|[89a-f][0-9a-f]))")


class File(Struct, frozen=True, array_like=True, gc=False):
    """Anything but a folder: also a symbolic link, a pipe, a socket or a device."""

    mode: int
    user: int
    group: int
    size: int
    identity: int
    """A hash of the inode and the modification time, which a rename keeps."""
    stamp: int | None
    """While `stamp_of` gives this, the file is as it was. None if it could change and keep its stamp."""
    digest: bytes | None
    """Of its content, or of a link's target. None if it was too large, unreadable, or being written."""


class Folder(Struct, frozen=True, array_like=True):
    mode: int
    user: int
    group: int
    files: dict[bytes, File]
    folders: dict[bytes, "Folder"]
    ignored: dict[bytes, bool]
    """Whether each ignored name is a folder's. With these, a name is matched against the patterns only once."""

    @property
    def is_empty(self) -> bool:
        return not (self.files or self.folders or self.ignored)

    def paths(self, prefix: bytes = b"") -> Iterator[bytes]:
        """The paths of all files below it."""
        yield from (prefix + name for name in self.files)
        for name, folder in self.folders.items():
            yield from folder.paths(prefix + name + b"/")

    def file_at(self, path: bytes) -> File | None:
        *parents, name = path.split(b"/")
        folder = self
        for parent in parents:
            folder = folder.folders.get(parent, NO_FOLDER)
        return folder.files.get(name)


NO_FOLDER = Folder(0, 0, 0, {}, {}, {})


class Ignored(Struct, frozen=True):
    """What is left out. The patterns are those of the first look."""

    patterns: bytes
    """The source's `ignore`, one on each line."""
    gitignores: dict[bytes, bytes]
    """The text of each .gitignore, by its folder's path. That ends in a slash, or is empty for the root."""
    own_paths: frozenset[bytes]


class FolderState(Struct, frozen=True, tag="folder-1"):
    root: Folder
    """`NO_FOLDER`, or one equal to it, once the root has been removed."""
    ignored: Ignored
    documents: dict[bytes, bytes] | None
    """Their content, by path. None if they have not been read, and in a kept state."""
    is_restored: bool = False
    """A look since such a state reads no documents, as it is often the only look of its process. The next one does."""


def stamp_of(status: os.stat_result) -> int:
    # Any write moves ctime, and no program can set it back. A hash of integers is the same in every process.
    return hash((status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino, status.st_mode))


def file_of(status: os.stat_result, stamp: int | None, digest: bytes | None) -> File:
    size = status.st_size if stat.S_ISREG(status.st_mode) else 0
    identity = hash((status.st_ino, status.st_mtime_ns))
    return File(status.st_mode, status.st_uid, status.st_gid, size, identity, stamp, digest)


def as_text(path: bytes) -> str:
    r"""A byte that is not UTF-8 becomes `\xff`. A backslash that would look like such a byte becomes `\x5c`."""
    return _NEEDS_ESCAPE.sub(lambda found: f"\\x{ord(found[0]) & 0xFF:02x}", path.decode(errors="surrogateescape"))


def encode(state: FolderState) -> bytes:
    kept = msgspec.msgpack.encode(structs.replace(state, documents=None, is_restored=True))
    if len(kept) > MAX_KEPT_BYTES:
        raise CannotWatch(f"the list of the folder's files takes over {MAX_KEPT_BYTES:,} bytes, too many to keep")
    return kept


def decode(kept: bytes) -> FolderState:
    try:
        return msgspec.msgpack.decode(kept, type=FolderState)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise CannotWatch("the folder's earlier state is damaged, or is of another kind of source") from None
