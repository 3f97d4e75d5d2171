"""One look at how a working tree differs from its index, as `git status` sees it."""

import os
import stat
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from effectcheck_observers.file.content import exact_text
from effectcheck_observers.git.program import CannotRead
from effectcheck_observers.git.repository import SUBMODULE, Repository, entry_of, is_repository, within_limit

_MAX_HASHED_BYTES = 8 * 1024 * 1024
# Git would read the files of a submodule through the filters of its own config, so `submodules` reads those.
_STATUS = ("status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")


class FileStatus(Struct, frozen=True):
    """What `git status` says of one tracked path."""

    staged: str
    unstaged: str
    """Git's letters, with `.` for no change."""
    head: str
    index: str
    """`MODE ID`, or empty."""
    file_mode: str
    submodule: bool


class _Entry(NamedTuple):
    """An entry of the index, as `git ls-files -v --stage` gives it."""

    tag: str
    mode: str
    id: str


class Worktree:
    def __init__(self, repository: Repository, pathspecs: Sequence[str] = ()) -> None:
        repository.require_worktree()
        self.repository = repository
        self._git = repository.git
        self._folder = os.fsencode(repository.folder)
        self._pathspecs = ("--", *pathspecs)
        self.changes: dict[str, FileStatus] = {}
        self.conflicts: list[str] = []
        self.untracked: list[str] = []
        self._raw_paths: dict[str, bytes] = {}
        records = self._git.records(*_STATUS, *self._pathspecs)
        within_limit(len(records))
        for record in records:
            if record.startswith(b"1"):
                *columns, path = record.split(b" ", 8)
                _, letters, kind, head_mode, index_mode, mode, head_id, index_id = map(bytes.decode, columns)
                head, index = entry_of(head_mode, head_id), entry_of(index_mode, index_id)
                self.changes[self._name(path)] = FileStatus(letters[0], letters[1], head, index, mode, kind[0] == "S")
            elif record.startswith(b"u"):
                self.conflicts.append(self._name(record.split(b" ", 10)[10]))
            elif record.startswith(b"?"):
                self.untracked.append(self._name(record[2:].removesuffix(b"/")))  # a nested repository ends in /
        self.unstaged = [path for path, status in self.changes.items() if status.unstaged != "."]

    def _name(self, raw_path: bytes) -> str:
        """A path as text. Its bytes, which need not be UTF-8, are kept for finding the file."""
        self._raw_paths[path := exact_text(raw_path)] = raw_path
        return path

    @cached_property
    def filtered(self) -> set[str]:
        """Files that may only seem modified, because their clean filter was not run."""
        modified = [path for path, status in self.changes.items() if status.unstaged == "M"]
        return self.with_attribute(modified, "filter") if self._git.filters else set()

    def with_attribute(self, paths: Sequence[str], *names: str) -> set[str]:
        """The paths that have one of these attributes."""
        listed = b"".join(self._raw_paths[path] + b"\0" for path in paths)
        records = self._git.records("check-attr", "-z", "--stdin", *names, stdin=listed) if listed else []
        values = zip(records[::3], records[2::3], strict=True)
        return {exact_text(path) for path, value in values if value not in (b"unspecified", b"unset")}

    @cached_property
    def tracked(self) -> dict[str, _Entry]:
        records = (one.split(b"\t", 1) for one in self._git.records("ls-files", "-z", "-v", "-s", *self._pathspecs))
        return {self._name(path): _Entry(*columns.decode().split()[:3]) for columns, path in records}

    @cached_property
    def hidden(self) -> set[str]:
        """Paths marked assume-unchanged (h), skip-worktree (S) or both (s). Git does not look at their files."""
        return {path for path, entry in self.tracked.items() if entry.tag in "hSs"}

    def has_hidden_edits(self) -> bool:
        """Whether a hidden file may differ from the index. One that a sparse checkout leaves out does not."""
        for path in self.hidden:
            entry = self.tracked[path]
            if not os.path.lexists(self.place(path)):
                if entry.tag == "h":
                    return True
            elif entry.mode != SUBMODULE and self.differs(path, entry.id) is not False:
                return True
        return False

    def submodules(self) -> dict[str, Repository]:
        """The submodules that are checked out, by path."""
        folders = {path: os.fsdecode(self.place(path)) for path, one in self.tracked.items() if one.mode == SUBMODULE}
        return {
            path: self.repository.inner(folder)
            for path, folder in folders.items()
            if os.path.realpath(folder) == folder and is_repository(folder)  # a link could lead out of the root
        }

    def differs(self, path: str, blob_id: str) -> bool | None:
        """Whether a file is not that blob, whichever line ends git gives it. None if it is too large, or no file."""
        self._git.time_left()
        place = self.place(path)
        try:
            status = os.lstat(place)
            if stat.S_ISLNK(status.st_mode):
                data = os.readlink(place)
            elif stat.S_ISREG(status.st_mode) and status.st_size <= _MAX_HASHED_BYTES:
                with open(os.open(place, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
                    data = file.read(_MAX_HASHED_BYTES)
            else:
                return None
        except OSError:
            raise CannotRead("a modified file cannot be read") from None
        return all(self.repository.hash("blob", form) != blob_id for form in {data, data.replace(b"\r\n", b"\n")})

    def ignored_files(self) -> list[str]:
        listed = self._git.records("ls-files", "-z", "--others", "--ignored", "--exclude-standard", *self._pathspecs)
        return list(map(self._name, listed))

    @cached_property
    def staged_though_ignored(self) -> set[str]:
        added = {path for path, status in self.changes.items() if "A" in (status.staged, status.unstaged)}
        if not added:
            return set()
        listed = self._git.records("ls-files", "-z", "--cached", "--ignored", "--exclude-standard", *self._pathspecs)
        return added.intersection(map(exact_text, listed))

    def place(self, path: str) -> bytes:
        return os.path.join(self._folder, self._raw_paths[path])

    def stamp(self, path: str) -> str:
        """Something that changes when the file does."""
        try:
            status = os.lstat(self.place(path))
        except OSError:  # a file or a circle of links may stand where its folder was
            return "gone"
        return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
