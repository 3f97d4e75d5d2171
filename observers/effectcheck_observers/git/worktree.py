"""One look at how a working tree differs from its index, as `git status` sees it."""

import os
from collections.abc import Sequence
from functools import cached_property

from msgspec import Struct

from effectcheck_observers.file.content import exact_text
from effectcheck_observers.git.repository import Repository, entry_of, within_limit

# A submodule has a config of its own, so only its commit is looked at.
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


class Worktree:
    def __init__(self, repository: Repository, pathspecs: Sequence[str] = ()) -> None:
        repository.require_worktree()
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
    def tracked(self) -> dict[str, bool]:
        """Each path of the index, and whether git looks at its file."""
        records = self._git.records("ls-files", "-z", "-v", *self._pathspecs)
        return {self._name(record[2:]): record[:1] not in b"hsS" for record in records}

    @cached_property
    def hidden(self) -> set[str]:
        """Paths marked assume-unchanged or skip-worktree."""
        return {path for path, looked_at in self.tracked.items() if not looked_at}

    @cached_property
    def ignored(self) -> set[str]:
        """Paths that are staged as new although git would ignore them."""
        added = {path for path, status in self.changes.items() if "A" in (status.staged, status.unstaged)}
        if not added:
            return set()
        listed = self._git.records("ls-files", "-z", "--cached", "--ignored", "--exclude-standard", *self._pathspecs)
        return added.intersection(map(exact_text, listed))

    def place(self, path: str) -> bytes:
        return os.path.join(self._folder, self._raw_paths[path])
