"""What differs between two states of a folder. The parts that they share are passed over."""

import stat
from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

from effectcheck.core.watcher import MAX_CHANGES, CannotWatch, Change
from effectcheck_observers.watch.folder.disk import MAX_FILE_BYTES
from effectcheck_observers.watch.folder.state import NO_FOLDER, File, Folder, FolderState, as_text

_TYPES = {
    stat.S_IFREG: "a file",
    stat.S_IFDIR: "an empty folder",
    stat.S_IFLNK: "a symbolic link",
    stat.S_IFIFO: "a pipe",
    stat.S_IFSOCK: "a socket",
    stat.S_IFCHR: "a character device",
    stat.S_IFBLK: "a block device",
}


class _Difference(Struct, frozen=True):
    path: bytes
    old: File | Folder | None
    new: File | Folder | None


def changes_between(before: FolderState, after: FolderState, descriptions: dict[bytes, str]) -> list[Change]:
    """`descriptions` has the words for the documents that changed."""
    # Only a restart with another ledger or database makes these differ. Then one of the states does not have them.
    own_paths = before.ignored.own_paths | after.ignored.own_paths
    old, new = (None if state.root == NO_FOLDER else state.root for state in (before, after))
    found = list(islice(_differences(b"", old, new, own_paths), MAX_CHANGES + 1))
    if len(found) > MAX_CHANGES:
        raise CannotWatch(f"over {MAX_CHANGES:,} files were added, changed or removed")
    found.sort(key=lambda one: one.path)
    renames = _renames(found)
    changes = []
    for one in found:
        kind = "added" if one.old is None else "removed" if one.new is None else "changed"
        change: Change = {"kind": kind, "path": as_text(one.path) or "."}
        if detail := "; ".join(filter(None, (renames.get(one.path), *_details(one, descriptions.get(one.path))))):
            change["detail"] = detail
        changes.append(change)
    return changes


def _differences(
    path: bytes, old: File | Folder | None, new: File | Folder | None, own_paths: frozenset[bytes]
) -> Iterator[_Difference]:
    if old is new or path in own_paths or _is_idle_log(path, old, new):
        return
    if isinstance(old, File) and isinstance(new, File):
        if _attributes(old) != _attributes(new) or _content_differs(old, new):
            yield _Difference(path, old, new)
        return
    if isinstance(old, Folder) and isinstance(new, Folder):
        if _attributes(old) != _attributes(new):
            yield _Difference(path, old, new)
    else:
        # A folder that came or went with its files is told by those files.
        was, now = (None if isinstance(one, Folder) and not one.is_empty else one for one in (old, new))
        if was is not now:
            yield _Difference(path, was, now)
    before, after = (one.files | one.folders if isinstance(one, Folder) else {} for one in (old, new))
    for name in before | after:
        if before.get(name) is not after.get(name):
            yield from _differences(path + b"/" + name if path else name, before.get(name), after.get(name), own_paths)


def _is_idle_log(path: bytes, *sides: File | Folder | None) -> bool:
    """A SQLite database has an empty write-ahead log beside it while anyone reads it, as a rule's look does."""
    return path.endswith(b"-wal") and all(side is None or (isinstance(side, File) and not side.size) for side in sides)


def _attributes(one: File | Folder) -> tuple[int, int, int]:
    return one.mode, one.user, one.group


def _content_differs(old: File, new: File) -> bool:
    if old.digest is not None and new.digest is not None:
        return old.digest != new.digest
    if old.size != new.size:
        return True
    if old.stamp is not None and old.stamp == new.stamp:
        return False
    if new.size > MAX_FILE_BYTES:
        raise CannotWatch(f"a file of over {MAX_FILE_BYTES:,} bytes, too large to compare, may have changed")
    raise CannotWatch("a file that cannot be read, or that was being written, may have changed")


def _renames(found: list[_Difference]) -> dict[bytes, str]:
    """The words for both ends of each rename. It may have replaced a file."""
    removed = {_renamed_as(one.old): one.path for one in found if isinstance(one.old, File) and one.new is None}
    words = {}
    for one in found:
        if isinstance(one.new, File) and (source := removed.pop(_renamed_as(one.new), None)):
            words[source], words[one.path] = f"renamed to {as_text(one.path)}", f"renamed from {as_text(source)}"
    return words


def _renamed_as(file: File) -> tuple[int, int, bytes | None]:
    return file.identity, file.size, file.digest


def _details(one: _Difference, description: str | None) -> list[str]:
    """Nothing for the usual case, in which a regular file came, went, or has other bytes."""
    old, new = one.old, one.new
    types = [_TYPES.get(stat.S_IFMT(side.mode), "a special file") for side in (old, new) if side is not None]
    if old is None or new is None:
        return [name for name in types if name != _TYPES[stat.S_IFREG]]
    if types[0] != types[1]:
        return [f"{types[0]} to {types[1]}"]
    details = []
    if old.mode != new.mode:
        details.append(f"mode {stat.S_IMODE(old.mode):03o} to {stat.S_IMODE(new.mode):03o}")
    if (old.user, old.group) != (new.user, new.group):
        details.append(f"owner {old.user}:{old.group} to {new.user}:{new.group}")
    if isinstance(old, File) and isinstance(new, File):
        is_read = old.digest is not None and new.digest is not None
        if old.size != new.size or (is_read and old.digest != new.digest):
            if stat.S_ISLNK(new.mode):
                details.append("another target")
            elif description or details:
                details.append(description or "other content")
    return details
