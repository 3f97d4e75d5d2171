"""One pass over a folder: list it all, read the files that moved, and check that nothing came or went meanwhile.

The listing comes first, so that a folder that is past a limit is refused before any of it is read.
"""

import os
import stat
import sys
from contextlib import suppress
from itertools import islice

from effectcheck.core.watcher import CannotWatch
from effectcheck_observers.watch.folder import disk
from effectcheck_observers.watch.folder.ignoring import GITIGNORE, is_ignored
from effectcheck_observers.watch.folder.state import NO_FOLDER, File, Folder, Ignored, stamp_of

MAX_NAMES = 250_000
"""Of files and folders. An ignored one counts as one, whatever it holds."""
MAX_DEPTH = 100
MAX_READ_BYTES = 2**30
"""In one look."""
MAX_GITIGNORE_BYTES = 2**20
"""Of all together."""

_ENCODING = sys.getfilesystemencoding()


class Walk:
    """A folder's `path` ends in a slash, or is empty for the root. `root` and `folder` are descriptors."""

    def __init__(self, root: int, ignored: Ignored, deadline: disk.Deadline, *, is_first: bool) -> None:
        """The first look adds each .gitignore that it meets to `ignored`."""
        self._root = root
        self._ignored = ignored
        self._deadline = deadline
        self._is_first = is_first
        self._names = self._bytes_to_read = self._gitignore_bytes = 0
        self._listed: list[tuple[bytes, int, Folder]] = []
        self._to_read: list[tuple[bytes, Folder, list[bytes]]] = []
        self._missed = False
        self._own_names: dict[bytes, set[bytes]] = {}
        for own in ignored.own_paths:
            parent, slash, name = own.rpartition(b"/")
            self._own_names.setdefault(parent + slash, set()).add(name)

    def run(self, since: Folder, read: dict[bytes, File]) -> Folder | None:
        """None if names came or went meanwhile. `read` gains each file that is read, and spares reading it again."""
        root = self._list(self._root, b"", since, read)
        if self._bytes_to_read > MAX_READ_BYTES:
            raise _too_large(f"has over {MAX_READ_BYTES:,} bytes of new or changed files")
        for path, listed, names in self._to_read:
            try:
                with disk.folder_at(path, self._root) as folder:
                    for name in names:
                        listed.files[name] = read[path + name] = disk.read_file(name, folder, self._deadline)
            except OSError as error:
                self._miss(error)
        # A file that was moved into a folder that had been listed already would be in no listing at all.
        return root if not self._missed and all(self._is_as_listed(*one) for one in self._listed) else None

    def _list(self, folder: int, path: bytes, since: Folder, read: dict[bytes, File]) -> Folder:
        """Gives `since` itself if all below it is the same. Otherwise the files that moved are still to be added."""
        if path.count(b"/") > MAX_DEPTH:
            raise _too_large(f"is over {MAX_DEPTH} folders deep")
        status = os.fstat(folder)
        names = self._names_in(folder, MAX_NAMES - self._names)
        self._names += len(names)
        if self._is_first and GITIGNORE in names:
            self._add_gitignore(folder, path)
        listed = Folder(status.st_mode, status.st_uid, status.st_gid, {}, {}, {})
        to_read: list[bytes] = []
        own_names = self._own_names.get(path, ())
        for name, is_folder in names.items():
            self._deadline.check()
            old = None if is_folder else since.files.get(name)
            is_known = name in since.folders if is_folder else old is not None
            try:
                if name in own_names or (not is_known and self._ignores(path, name, is_folder, since)):
                    listed.ignored[name] = is_folder
                elif is_folder:
                    inner = disk.open_folder(name, folder)
                    try:
                        below = since.folders.get(name, NO_FOLDER)
                        listed.folders[name] = self._list(inner, path + name + b"/", below, read)
                    finally:
                        os.close(inner)
                else:
                    now = os.lstat(name, dir_fd=folder)
                    stamp = stamp_of(now)
                    if (old and old.stamp == stamp) or ((old := read.get(path + name)) and old.stamp == stamp):
                        listed.files[name] = old
                    else:
                        to_read.append(name)
                        if stat.S_ISREG(now.st_mode) and now.st_size <= disk.MAX_FILE_BYTES:
                            self._bytes_to_read += now.st_size
            except OSError as error:
                self._miss(error)
        if to_read:
            self._to_read.append((path, listed, to_read))
        elif _is_same(listed, since):
            listed = since
        self._listed.append((path, stamp_of(status), listed))
        return listed

    def _names_in(self, folder: int, most: int) -> dict[bytes, bool]:
        """Whether each is a folder."""
        self._deadline.check()
        with os.scandir(folder) as entries:
            names = {
                entry.name.encode(_ENCODING, "surrogateescape"): entry.is_dir(follow_symlinks=False)
                for entry in islice(entries, most + 1)
            }
        if len(names) > most:
            raise _too_large(f"has over {MAX_NAMES:,} files and folders")
        return names

    def _ignores(self, path: bytes, name: bytes, is_folder: bool, since: Folder) -> bool:
        return since.ignored.get(name) is is_folder or is_ignored(self._ignored, path, name, is_folder, self._deadline)

    def _add_gitignore(self, folder: int, path: bytes) -> None:
        if text := disk.content_of(GITIGNORE, folder, MAX_GITIGNORE_BYTES + 1):
            self._ignored.gitignores[path] = text
            self._gitignore_bytes += len(text)
            if self._gitignore_bytes > MAX_GITIGNORE_BYTES:
                raise _too_large(f"has over {MAX_GITIGNORE_BYTES:,} bytes of .gitignore files")

    def _is_as_listed(self, path: bytes, stamp: int, listed: Folder) -> bool:
        with suppress(OSError):  # the path may be too long for one call; any other error comes again below
            if stamp_of(os.lstat(path or b".", dir_fd=self._root)) == stamp:
                return True
        try:
            with disk.folder_at(path, self._root) as folder:
                names = self._names_in(folder, MAX_NAMES)
        except OSError as error:
            self._miss(error)
            return False
        own_names, watched = self._own_names.get(path, ()), listed.files.keys() | listed.folders.keys()
        return watched <= names.keys() and all(
            name in own_names or self._ignores(path, name, names[name], listed) for name in names.keys() - watched
        )

    def _miss(self, error: OSError) -> None:
        if error.errno not in disk.GONE:
            raise error
        self._missed = True


def _is_same(new: Folder, old: Folder) -> bool:
    # The folders inside are compared by identity, since equality would go through all below them at each level.
    return (
        (new.mode, new.user, new.group, new.files, new.ignored)
        == (old.mode, old.user, old.group, old.files, old.ignored)
        and len(new.folders) == len(old.folders)
        and all(folder is old.folders.get(name) for name, folder in new.folders.items())
    )


def _too_large(cause: str) -> CannotWatch:
    return CannotWatch(f"the folder {cause}; watch a smaller one, or list parts of it in `ignore`")
