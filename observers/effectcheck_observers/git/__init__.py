"""Looks at git repositories below a root. A look runs nothing that a repository configures, and writes nothing."""

import asyncio
import os
import posixpath
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import Struct

from effectcheck import Absent, Found, Look, Observation, Observer, Unavailable, Undecidable
from effectcheck.core import documents
from effectcheck.core.observer import Subject
from effectcheck_observers.file.content import as_text
from effectcheck_observers.file.places import resolve
from effectcheck_observers.git.program import CannotRead, config_variables
from effectcheck_observers.git.repository import HEADS, Commit, Repository, is_repository
from effectcheck_observers.git.worktree import Worktree


class GitSource(Struct):
    root: str
    """The top folder of a repository, or a folder that holds several."""


class GitQuery(Struct):
    repository: str = "."
    """From the root, or absolute."""
    revision: str | None = None
    """The commit to look at, by any name that git knows. Default: HEAD."""
    path: str | None = None
    """A file or folder in that commit."""


class _AbsentField(Exception):
    """The thing has no such field, as a file that is not JSON has no `json`."""


class _View:
    """A repository, with the commit and the path that a query names."""

    def __init__(self, repository: Repository, query: GitQuery) -> None:
        self.repository = repository
        self._path = None if query.path is None else _inner_path(query.path)
        self._id = repository.head if query.revision is None else repository.resolve(query.revision)
        self._entry = repository.entry(self._id, self._path) if self._id and self._path else None
        self.absence = ""
        if self._id is None and query.revision is not None:
            if repository.may_lack(query.revision):
                raise CannotRead("the repository is a shallow clone, which may lack that commit")
            self.absence = "there is no such revision"
        elif self._path and self._entry is None:
            self.absence = "the commit has no such path"

    @property
    def id(self) -> str:
        if self._id is None:
            raise _AbsentField("there is no such commit")
        return self._id

    @cached_property
    def commit(self) -> Commit:
        return self.repository.commit(self.id)

    @cached_property
    def worktree(self) -> Worktree:
        return Worktree(self.repository)

    @cached_property
    def data(self) -> bytes:
        if self._entry is None or self._entry[0] != "blob":
            raise _AbsentField("the query names no file of the commit")
        return self.repository.blob(self._entry[1])

    def json(self) -> Any:
        try:
            return documents.parse_json(self.data)
        except documents.Unreadable as error:
            raise CannotRead(f"the file cannot be read as JSON: {error.cause}") from None
        except documents.Malformed as error:
            raise _AbsentField(f"it is not JSON, from line {error.line}") from None

    def tips(self, prefix: str) -> dict[str, str]:
        return {name: ref.commit for name, ref in self.repository.refs(prefix).items()}

    def staged(self) -> list[str]:
        return [path for path, change in self.repository.staged.items() if change.new != "unmerged"]


def _unstaged(worktree: Worktree) -> list[str]:
    """The paths with unstaged changes. As in `git status`, they include submodules with uncommitted work."""
    if worktree.filtered:
        raise CannotRead("only a clean filter could tell whether a file is modified, and a look runs none")
    if worktree.has_hidden_edits():
        raise CannotRead("a file marked assume-unchanged or skip-worktree differs from the index")
    dirty = [path for path, inner in worktree.submodules().items() if not _is_clean(Worktree(inner))]
    return sorted({*worktree.unstaged, *dirty})


def _is_clean(worktree: Worktree) -> bool:
    if worktree.repository.staged or worktree.untracked or set(worktree.unstaged) - worktree.filtered:
        return False
    return not _unstaged(worktree)


_FIELDS: dict[str, Callable[[_View], Any]] = {
    "commit": lambda view: view.id,
    "tree": lambda view: view.commit.tree,
    "parents": lambda view: view.commit.parents,
    "author": lambda view: view.commit.author,
    "message": lambda view: view.commit.message.rstrip("\n"),
    "changed": lambda view: list(view.repository.between(next(iter(view.commit.parents), None), view.id)),
    "text": lambda view: as_text(view.data),
    "json": _View.json,
    "branch": lambda view: view.repository.branch,
    "branches": lambda view: view.tips(HEADS),
    "tags": lambda view: view.tips("refs/tags/"),
    "in_progress": lambda view: view.repository.in_progress,
    "staged": _View.staged,
    "unstaged": lambda view: _unstaged(view.worktree),
    "untracked": lambda view: view.worktree.untracked,
    "conflicts": lambda view: view.worktree.conflicts,
    "clean": lambda view: _is_clean(view.worktree),
}


class GitObserver(Observer):
    Source = GitSource
    Query = GitQuery
    fields = frozenset(_FIELDS)

    def __init__(self, source: GitSource, folder: Path) -> None:
        super().__init__(source, folder)
        if not source.root or "\0" in source.root:
            raise ValueError("root is not a path; name the repository's folder, such as .")
        self._root = folder.absolute() / os.path.expanduser(source.root)

    def subject(self, query: GitQuery) -> Subject:
        return ("git", self._place(query))

    async def observe(self, query: GitQuery, look: Look) -> Observation:
        return await in_thread(lambda: self._read(query, look))

    def _place(self, query: GitQuery) -> str:
        root = os.path.realpath(self._root)
        return resolve(os.path.join(root, query.repository), (root, str(self._root)), follow=True).path

    def _read(self, query: GitQuery, look: Look) -> Observation:
        place = self._place(query)
        if not self._root.is_dir():
            return Unavailable("the root folder does not exist")
        if not is_repository(place):
            if query.repository == ".":
                return Unavailable("the root is not the top folder of a git repository")
            return Absent("there is no repository there")
        view = _View(Repository(place, config_variables(os.environ), look.deadline), query)
        fields = collect(_FIELDS, view, look)
        return Absent(view.absence, fields) if view.absence else Found(fields)


async def in_thread(read: Callable[[], Observation]) -> Observation:
    """The thread cannot outlive the look, since each git command is killed at the deadline."""
    try:
        return await asyncio.to_thread(read)
    except CannotRead as error:
        return Unavailable(str(error))
    except OSError as error:
        return Unavailable(f"the repository cannot be read: {error.strerror}")


def collect(getters: Mapping[str, Callable[[Any], Any]], view: object, look: Look) -> dict[str, Any]:
    """The fields that the rules read. When one cannot be read, the others still are."""
    fields = {}
    for name, get in getters.items():
        if name in look.fields:
            try:
                fields[name] = get(view)
            except _AbsentField as error:
                fields[name] = Absent(str(error))
            except CannotRead as error:
                fields[name] = Unavailable(str(error))
    return fields


def _inner_path(path: str) -> str:
    plain = posixpath.normpath(path)
    if "\0" in path or plain.partition("/")[0] in ("", ".", ".."):
        raise Undecidable("the path names nothing inside the repository")
    return plain
