"""From a path to a place inside a root.

`resolve` follows links and checks where they lead. `Place.parent` then walks down from the root and
follows none, so a link that is swapped in between the two fails the look and cannot lead it outside.
"""

import errno
import os
import stat
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from msgspec import Struct

from effectcheck import Undecidable
from effectcheck_observers.descriptors import FOLDER

# With O_PATH, a folder that may be entered but not listed can be passed through.
_PASS = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY | os.O_NOFOLLOW


class Outside(Undecidable):
    """The path leads out of every root."""


class NoRoot(Exception):
    """The root itself cannot be seen, so nothing in it is known to be absent."""


class Place(Struct, frozen=True):
    root: str
    path: str
    """Absolute, with no link on the way to it."""
    follow: bool
    link: "Place | None" = None
    """The symbolic link that the query names, if it names one."""

    @property
    def name(self) -> str:
        return "." if self.path == self.root else self.path.rpartition("/")[2]

    @contextmanager
    def parent(self) -> Iterator[int | None]:
        """A descriptor of the folder that holds `name`, or None if there is no such folder."""
        try:
            folder = os.open(self.root, _PASS)
        except OSError as error:
            raise NoRoot(f"the root folder cannot be opened: {error.strerror}") from None
        try:
            for name in filter(None, self.path[len(self.root) :].split("/")[:-1]):
                status = status_of(name, folder)
                if status is None or not (stat.S_ISDIR(status.st_mode) or stat.S_ISLNK(status.st_mode)):
                    yield None
                    return
                outer, folder = folder, os.open(name, _PASS, dir_fd=folder)  # a link fails here
                os.close(outer)
            yield folder
        finally:
            os.close(folder)

    def read_link(self) -> str:
        with self.parent() as folder:
            if folder is None:
                raise changed_meanwhile()
            return os.readlink(self.name, dir_fd=folder)


def resolve(path: str, roots: Sequence[str], *, follow: bool) -> Place:
    """`path` and `roots` are absolute."""
    if "\0" in path:
        raise Undecidable("the path holds a NUL character")
    plain = os.path.normpath(path)
    if ".." in path.split("/") and os.path.realpath(path) != os.path.realpath(plain):
        raise Undecidable("the path backs out of a link with `..`, which programs read in two ways")
    if not _meets_a_link(plain):
        return _confined(plain, roots, follow)
    parent, name = os.path.split(plain)
    named = os.path.join(os.path.realpath(parent), name)
    if not os.path.islink(named):
        return _confined(named, roots, follow)
    try:
        link = _confined(named, roots, follow)
    except Outside:  # the root itself may be a link
        if not follow:
            raise
        link = None
    return _confined(os.path.realpath(named) if follow else named, roots, follow, link)


def _meets_a_link(path: str) -> bool:
    """Most paths meet none, and this check costs a third of `realpath`. In doubt it says yes."""
    walked = ""
    for name in path.split("/")[1:]:
        walked += "/" + name
        try:
            if not name or stat.S_ISLNK(os.lstat(walked).st_mode):
                return True
        except (OSError, ValueError) as error:
            return not isinstance(error, FileNotFoundError)
    return False


def _confined(path: str, roots: Sequence[str], follow: bool, link: Place | None = None) -> Place:
    # `path` has no links, so a root that it starts with has none either. The others must be resolved first.
    for real in (roots, map(os.path.realpath, roots)):
        for root in real:
            if (path + "/").startswith(root.rstrip("/") + "/") and not (path == root and os.path.islink(root)):
                return Place(root, path, follow, link)
    raise Outside("the path leads outside the folders that may be looked at")


def status_of(name: str, folder: int) -> os.stat_result | None:
    """None if the name is surely not there."""
    try:
        return os.stat(name, dir_fd=folder, follow_symlinks=False)
    except FileNotFoundError:
        pass
    if not name.isascii():
        composed = unicodedata.normalize("NFC", name)
        if any(unicodedata.normalize("NFC", other) == composed for other in names_in(".", folder)):
            raise Undecidable("the name is there in another Unicode form, which some programs take for the same")
    return None


def names_in(name: str, folder: int) -> list[str]:
    listed = os.open(name, FOLDER, dir_fd=folder)
    try:
        return os.listdir(listed)
    finally:
        os.close(listed)


def changed_meanwhile() -> OSError:
    return OSError(errno.ELOOP, "its links go round in a circle, or it changed during the look")
