"""What a write must keep of a file, apart from its content. Any pack whose store is a file can check it."""

import hashlib
import os
import stat
import sys
from pathlib import Path
from typing import Any

from effectcheck import Unavailable
from effectcheck_observers.file.content import name_as_text

Traits = list[Any]
"""The text of the symbolic link at the path, then the type, mode, owner and count of hard links. None where absent."""

_TYPES = {
    stat.S_IFREG: "file",
    stat.S_IFDIR: "directory",
    stat.S_IFLNK: "symlink",
    stat.S_IFIFO: "fifo",
    stat.S_IFSOCK: "socket",
}
_ATTRIBUTES = ("user.", "system.posix_acl_")
_CHANGED = {
    "type": "it was a {} and is now a {}",
    "mode": "its mode changed from {} to {}",
    "owner": "its owner changed from {} to {}",
    "links": "its hard links went from {} to {}, so its other names no longer share its content",
}


def type_of(status: os.stat_result) -> str:
    return _TYPES.get(stat.S_IFMT(status.st_mode), "device")


def status_fields(status: os.stat_result) -> dict[str, Any]:
    return {
        "type": type_of(status),
        "mode": f"{stat.S_IMODE(status.st_mode):03o}",
        "owner": f"{status.st_uid}:{status.st_gid}",
        "links": status.st_nlink,
    }


def as_traits(link: str | None, status: os.stat_result | None) -> Traits:
    return [link, *(status_fields(status).values() if status else [None] * len(_CHANGED))]


def traits_at(path: str | Path) -> Traits | Unavailable:
    """Give the path as the server spells it, not resolved, so that a link that is replaced is noticed."""
    link = None
    try:
        link = name_as_text(os.readlink(path)) if os.path.islink(path) else None
        return as_traits(link, os.stat(path))
    except FileNotFoundError:
        return as_traits(link, None)
    except OSError as error:
        return Unavailable(f"the file cannot be read: {error.strerror}")


def attributes_at(path: str) -> list[str] | Unavailable:
    """A digest of each access control list and of each of a user's extended attributes. Only Linux offers them."""
    if sys.platform != "linux":
        return []
    try:
        names = [name for name in os.listxattr(path, follow_symlinks=False) if name.startswith(_ATTRIBUTES)]
        pairs = ((name, os.getxattr(path, name, follow_symlinks=False)) for name in names)
        return sorted(hashlib.sha256(repr(pair).encode()).hexdigest() for pair in pairs)
    except OSError as error:
        return Unavailable(f"the extended attributes cannot be read: {error.strerror}")


def lost_traits(before: Traits, after: Traits) -> str:
    """What changed, in words. Empty if nothing did, and for a file that is new or gone."""
    if before[0] != after[0]:
        return "it became a symbolic link" if before[0] is None else f"it is no longer a symbolic link to {before[0]}"
    changed = {name: (a, b) for name, a, b in zip(_CHANGED, before[1:], after[1:], strict=True) if a != b and a and b}
    if after[1] == "directory":
        changed.pop("links", None)  # they count its subfolders
    return ", and ".join(_CHANGED[name].format(*values) for name, values in changed.items())
