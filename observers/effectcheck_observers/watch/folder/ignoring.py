"""Which names a look leaves out. Patterns are read as git reads them: gitignore(5).

A look enters no ignored folder, so a pattern is only asked about the path itself, never about the folders above it.
"""

import os
import re
from collections.abc import Collection
from functools import cached_property, lru_cache
from pathlib import Path

from effectcheck.core.watcher import CannotWatch
from effectcheck_observers.watch.folder.disk import Deadline
from effectcheck_observers.watch.folder.state import Ignored

GITIGNORE = b".gitignore"
MAX_PATTERN_BYTES = 4096
"""Of a pattern with wildcards. A longer one makes the folder's changes unavailable."""

_COMPANIONS = (b"", b"-wal", b"-shm", b"-journal", b".live")
"""SQLite's files beside a database, and the ledger's folder of locks. A user's `app.db.bak` is still watched."""
_PLAIN_START = re.compile(rb"[^*?[\\]*")
_PLAIN_END_REVERSED = re.compile(rb"[^*?\]\\/]*")


class _Pattern:
    """One line. It is compiled only once a name has its plain start and end, which for most lines is never."""

    def __init__(self, line: bytes) -> None:
        self.ignores = not line.startswith(b"!")
        self._folders_only = line.endswith(b"/")
        glob = line.removeprefix(b"!").removesuffix(b"/")
        self._anchored = b"/" in glob
        self._glob = glob.removeprefix(b"/")
        self._start = _leading(_PLAIN_START, self._glob)
        self.end = _leading(_PLAIN_END_REVERSED, self._glob[::-1])[::-1]

    def matches(self, path: bytes, name: bytes, is_folder: bool, deadline: Deadline) -> bool:
        subject = path if self._anchored else name
        if (self._folders_only and not is_folder) or not (subject.startswith(self._start) and name.endswith(self.end)):
            return False
        if self._start == self._glob:
            return subject == self._glob
        deadline.check()
        return self._compiled.match(subject) is not None

    @cached_property
    def _compiled(self) -> re.Pattern[bytes]:
        from wcmatch import glob

        if len(self._glob) > MAX_PATTERN_BYTES:
            raise CannotWatch(f"a pattern of files to ignore has over {MAX_PATTERN_BYTES:,} bytes")
        [expression], _ = glob.translate(self._glob, flags=glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX | glob.CASE)
        return re.compile(expression)


def _leading(expression: re.Pattern[bytes], text: bytes) -> bytes:
    found = expression.match(text)
    return found[0] if found else b""


def _ends_in_escape(text: bytes) -> bool:
    return (len(text) - len(text.rstrip(b"\\"))) % 2 == 1


class _PatternList:
    def __init__(self, text: bytes) -> None:
        self._last_first: list[_Pattern] = []
        self._by_last_byte: dict[int, list[_Pattern]] = {}
        for whole in reversed(text.removeprefix(b"\xef\xbb\xbf").split(b"\n")):
            line = whole.removesuffix(b"\r").rstrip(b" ")
            if _ends_in_escape(line) and whole.startswith(line + b" "):
                line += b" "
            matches_nothing = b"//" in line or _ends_in_escape(line.removesuffix(b"/"))
            if line and not line.startswith(b"#") and not matches_nothing:
                self._last_first.append(_Pattern(line))

    def ignores(self, path: bytes, name: bytes, is_folder: bool, deadline: Deadline) -> bool | None:
        """None if no line says."""
        last = name[-1]
        if last not in self._by_last_byte:
            self._by_last_byte[last] = [one for one in self._last_first if not one.end or one.end[-1] == last]
        for pattern in self._by_last_byte[last]:
            if pattern.matches(path, name, is_folder, deadline):
                return pattern.ignores
        return None


_parsed = lru_cache(maxsize=256)(_PatternList)


def is_ignored(ignored: Ignored, folder: bytes, name: bytes, is_folder: bool, deadline: Deadline) -> bool:
    """`folder` is a path that ends in a slash, or is empty for the root."""
    if name == (b".git" if is_folder else GITIGNORE):
        return is_folder
    if name.endswith(b"-shm") and b"." in name and not is_folder:
        return True  # SQLite's index of a write-ahead log. It holds no data, and even a reader writes to it
    path = folder + name
    if ignored.patterns and (said := _parsed(ignored.patterns).ignores(path, name, is_folder, deadline)) is not None:
        return said
    while True:  # the nearest .gitignore that says anything decides
        text = ignored.gitignores.get(folder)
        if text and (said := _parsed(text).ignores(path[len(folder) :], name, is_folder, deadline)) is not None:
            return said
        if not folder:
            return False
        folder = folder[: folder.rfind(b"/", 0, -1) + 1]


def own_paths(root: str, own_files: Collection[Path]) -> frozenset[bytes]:
    """Those of effectcheck's own files that lie in the folder, with their companions, as paths from the root."""
    inside = os.fsencode(os.path.join(os.path.realpath(root), ""))
    places = {
        os.fsencode(place)
        for file in own_files
        for place in (os.path.realpath(file), os.path.join(os.path.realpath(file.parent), file.name))
    }
    return frozenset(place[len(inside) :] + end for place in places if place.startswith(inside) for end in _COMPANIONS)
