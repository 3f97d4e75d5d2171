"""The fields that the pack's rules read.

The index and the working tree are given as their differences from HEAD, so a field grows with the change and not
with the repository. An entry is `MODE ID`, or empty for a deletion. A missing commit or branch is the empty text.
The ledger keeps these fields by name for the gate, so a rule must allow for an older record that lacks a new one.
"""

import os
import posixpath
import re
from collections.abc import Mapping
from functools import cached_property, partial
from operator import attrgetter
from pathlib import Path

from msgspec import Struct

from effectcheck_observers.file.content import exact_text
from effectcheck_observers.git.program import CannotRead
from effectcheck_observers.git.repository import HEADS, SUBMODULE, Change, Commit, Ref, Repository
from effectcheck_observers.git.worktree import FileStatus, Worktree
from effectcheck_observers.packs.git.functions import folders_of, unrelated
from effectcheck_observers.packs.lists import among, without

_PLAIN, _EXECUTABLE = "100644", "100755"
_PATTERN = re.compile(r"^:|[*?\[\\]")


class RepositoryQuery(Struct):
    repository: str
    paths: list[str] = []
    """Pathspecs, which narrow the fields about the working tree."""
    branch: str = ""
    may_detach: bool = False
    """`branch` may be any revision, as for a checkout."""
    base: str | None = None
    may_be_absent: bool = False


class State:
    """Each public property is a field."""

    def __init__(self, repository: Repository, query: RepositoryQuery) -> None:
        self._repository = repository
        self._query = query

    # Refs, and work that is under way

    @property
    def head(self) -> str:
        return self._repository.head or ""

    @property
    def branch(self) -> str:
        return self._repository.branch or ""

    @cached_property
    def _branches(self) -> dict[str, Ref]:
        return self._repository.refs(HEADS)

    @property
    def branches(self) -> dict[str, str]:
        return {name: ref.id for name, ref in self._branches.items() if not ref.alias_of}

    @property
    def elsewhere(self) -> list[str]:
        """Branches that other working trees have checked out, and may move at any time."""
        return [name for name, ref in self._branches.items() if ref.checked_out and name != self.branch]

    @property
    def in_progress(self) -> str:
        """The operation in progress, such as a merge. A rebase does not count, since no commit or reset ends it."""
        return self._repository.operation or ""

    @property
    def merging(self) -> list[str]:
        if not self._repository.has("MERGE_HEAD"):
            return []
        return Path(self._repository.git_dir, "MERGE_HEAD").read_text().split()

    @property
    def autostash(self) -> bool:
        return self._repository.has("MERGE_AUTOSTASH")

    @property
    def hooks(self) -> list[str]:
        return self._repository.hooks()

    @property
    def skipped_hooks(self) -> list[str]:
        """The hooks that `git commit` runs and GitPython does not.

        GitPython also misses the shared hooks of a linked working tree.
        """
        repository = self._repository
        missed = repository.git_dir != repository.common_dir and "core.hookspath" not in repository.git.config
        return among(
            self.hooks, ["prepare-commit-msg", *(["pre-commit", "commit-msg", "post-commit"] if missed else [])]
        )

    @property
    def stranded(self) -> bool:
        """Whether HEAD is detached at a commit that no ref leads to."""
        asked = ("for-each-ref", "--count=1", "--format=x", "--contains", self.head)
        return not self.branch and not self._repository.git.output(*asked)

    # The commit at HEAD, and the index

    @property
    def must_sign(self) -> bool:
        return self._repository.git.is_on("commit.gpgsign")

    @property
    def signed(self) -> bool:
        return self._commit.signed

    @property
    def by_the_user(self) -> bool:
        """Whether the commit's author has the address that git is set up with, if any."""
        config = self._repository.git.config
        address = config.get("author.email") or config.get("user.email")
        return not address or self._commit.author.endswith(f"<{address.strip()}>")

    @cached_property
    def _commit(self) -> Commit:
        return self._repository.commit(self.head) if self.head else Commit("", [], "", "")

    @property
    def parents(self) -> list[str]:
        return self._commit.parents

    @property
    def message(self) -> str:
        return self._commit.message

    @property
    def committed(self) -> dict[str, str]:
        """What the commit changes against its first parent."""
        return _new(self._repository.between(next(iter(self.parents), None), self.head)) if self.head else {}

    @property
    def staged(self) -> dict[str, str]:
        """What `git commit` would record."""
        return {} if self._repository.bare else _new(self._repository.staged)

    @property
    def indexed(self) -> list[str]:
        """The staged paths, with those that are only intended to be added."""
        return list(self._repository.index_changes(intents=True))

    # The branch that the call names

    @property
    def named(self) -> str:
        """The branch, or none where a checkout detaches HEAD."""
        return "" if self._detaches_at else self._name

    @cached_property
    def _detaches_at(self) -> str:
        """The commit, if the call names one by anything but a local branch's short name."""
        name = self._query.branch
        is_branch = self.tip and (name in self._branches or not name.startswith(HEADS))
        if is_branch or not self._query.may_detach:
            return ""
        return self._repository.resolve("@{-1}" if name == "-" else name) or ""

    @cached_property
    def _name(self) -> str:
        """The branch's own name, also where the call says `HEAD`, `-` or `refs/heads/x`."""
        name = self._query.branch
        if name in ("HEAD", "@"):
            return self.branch or name
        if name == "-" or (name.startswith("@{") and "\0" not in name):
            done = self._repository.git.run("rev-parse", "--symbolic-full-name", "@{-1}" if name == "-" else name)
            name = exact_text(done.stdout).strip() or name
        if name not in self._branches:
            name = name.removeprefix(HEADS)
        return (self._branches[name].alias_of if name in self._branches else "") or name

    @cached_property
    def tip(self) -> str:
        if self._name in self._branches:
            return self._branches[self._name].id
        # A disk that ignores case may list a ref under another spelling than the call's.
        loose = os.path.isfile(os.path.join(self._repository.common_dir, HEADS + self._name))
        return (self._repository.resolve(HEADS + self._name) if loose else None) or ""

    @property
    def base(self) -> str:
        """Where a new branch starts. The tool takes a branch's name, so a tag of that name comes second."""
        name = self._query.base
        if not name:
            return self.head
        return self._branches[name].commit if name in self._branches else self._repository.resolve(name) or ""

    @cached_property
    def start(self) -> str:
        """Where a checkout leads: to a commit, to the branch, or to the remote one from which git makes the branch."""
        if self._detaches_at:
            return self._detaches_at
        if self.tip:
            return self._branches[self.named].commit if self.named in self._branches else self.tip
        remotes = self._repository.refs("refs/remotes/")
        found = {ref.commit for name, ref in remotes.items() if name.partition("/")[2] == self.named}
        return found.pop() if len(found) == 1 else ""

    @cached_property
    def _switch(self) -> dict[str, Change]:
        return self._repository.between(self._repository.head, self.start) if self.start else {}

    @property
    def switched(self) -> list[str]:
        """The files that a checkout must write or remove."""
        return [path for path, change in self._switch.items() if SUBMODULE not in (change.old[:6], change.new[:6])]

    @cached_property
    def _clashing(self) -> list[str]:
        """Staged paths above or below one that the checkout changes. What git does with them is hard to foresee."""
        staged = [path for path, new in self.staged.items() if new and path not in self._switch]
        return without(staged, unrelated(staged, list(self._switch))) if staged else []

    @property
    def carried(self) -> dict[str, str]:
        """What is still staged after a checkout."""
        if not self._repository.has("index"):
            return {}  # nothing was ever checked out
        if self._clashing:
            raise CannotRead("the checkout has a file where the index has a folder, or the reverse")
        return {
            path: new for path, new in self.staged.items() if path not in self._switch or self._switch[path].new != new
        }

    @property
    def absorbed(self) -> list[str]:
        """Local changes that a checkout ends: the branch has the same, or another version of a deleted file."""
        return self._clashing + [
            path
            for path, status in self._worktree.changes.items()
            if path in self._switch and (status.unstaged == "D" or status.index == self._switch[path].new)
        ]

    @property
    def overwritten(self) -> list[str]:
        """Ignored files that stand where a checkout puts others. Git destroys them without a word."""
        added = [path for path in self.switched if not self._switch[path].old]
        folders = {folder for path in added for folder in folders_of(path)}
        place = partial(os.path.join, self._repository.folder)
        in_the_way = [path for path in added if os.path.lexists(place(path))]
        in_the_way += [path for path in folders if os.path.isfile(place(path)) or os.path.islink(place(path))]
        if not in_the_way:
            return []
        worktree = Worktree(self._repository, [f":(literal){path}" for path in in_the_way])
        return [
            path
            for path in worktree.ignored_files()
            if path not in added or worktree.differs(path, self._switch[path].new.partition(" ")[2]) is not False
        ]

    # The working tree, within the pathspecs

    @cached_property
    def _worktree(self) -> Worktree:
        return Worktree(self._repository, self._query.paths)

    @cached_property
    def listed(self) -> list[str]:
        """All that `git status` mentions."""
        return sorted({*self._worktree.changes, *self._worktree.conflicts, *self._worktree.untracked})

    @property
    def untracked(self) -> list[str]:
        return self._worktree.untracked

    @cached_property
    def stamps(self) -> dict[str, str]:
        return {path: self._worktree.stamp(path) for path in self.listed}

    @property
    def pending(self) -> dict[str, str]:
        """What `git add` would stage, each with its stamp."""
        worktree = self._worktree
        return {path: self.stamps[path] for path in (*worktree.unstaged, *worktree.conflicts, *worktree.untracked)}

    @property
    def only_staged(self) -> list[str]:
        """Paths whose staged content is neither in HEAD nor on disk."""
        return [
            path
            for path, status in self._worktree.changes.items()
            if status.staged in "AM" and status.unstaged != "." and path not in self._worktree.filtered
        ]

    @property
    def opaque(self) -> list[str]:
        """Paths that may be pending even after `git add`: filtered files, and submodules that it is told to skip.

        Also new files, where a pathspec such as `[id].tsx` is a file's own name: git then stops using it as a pattern.
        """
        worktree = self._worktree
        opaque = worktree.filtered | {path for path, status in worktree.changes.items() if status.submodule}
        named = set(map(self._from_top, self._query.paths))
        if any(map(_PATTERN.search, named.intersection(self.listed))):
            opaque |= set(worktree.untracked) - named
        return sorted(opaque)

    @property
    def edits(self) -> list[str]:
        """Paths whose file surely differs from HEAD, so that `git status` mentions them until that work is lost."""
        worktree = self._worktree
        if not worktree.changes or not self._repository.has("index"):
            return []
        committed = [path for path, status in worktree.changes.items() if status.head]
        converted = worktree.with_attribute(committed, "filter", "ident", "working-tree-encoding")
        unsure = converted | worktree.hidden | set(self.strays)
        sparse = self._repository.git.is_on("core.sparsecheckout")
        edits = []
        for path, status in worktree.changes.items():
            if path in unsure or status.submodule:
                continue
            place = worktree.place(path)
            if status.unstaged == "D" or not (os.path.islink(place) or os.path.isfile(place)):
                differs = bool(status.head) and not sparse
            elif self._trusts_modes and {status.head[:6], status.file_mode} == {_PLAIN, _EXECUTABLE}:
                differs = True
            else:
                differs = not status.head or bool(worktree.differs(path, status.head.partition(" ")[2]))
            if differs:
                edits.append(path)
        return edits

    @cached_property
    def _trusts_modes(self) -> bool:
        return self._repository.git.is_on("core.filemode", default="true")

    @property
    def hidden(self) -> int:
        """How many paths that are not staged are marked assume-unchanged or skip-worktree."""
        return len(self._worktree.hidden.difference(self._worktree.changes))

    @property
    def strays(self) -> list[str]:
        """Staged paths that `git add` would pass over: ignored ones, and ones that git does not allow."""
        invalid = {path for path in self._worktree.changes if not {".git", ".", "..", ""}.isdisjoint(path.split("/"))}
        return sorted(self._worktree.staged_though_ignored | invalid)

    @property
    def flipped(self) -> list[str]:
        """Paths staged with another executable bit than they had, where git is told to leave that bit alone."""
        if self._trusts_modes:
            return []
        return [path for path, status in self._worktree.changes.items() if _modes(status) == {_PLAIN, _EXECUTABLE}]

    @property
    def remoded(self) -> list[str]:
        """Paths whose mode in the index is not the one in HEAD."""
        changes = self._worktree.changes.items()
        return [*self._worktree.conflicts, *(path for path, status in changes if len(_modes(status)) > 1)]

    @property
    def matches(self) -> bool:
        """Whether the pathspecs match anything that git looks at."""
        return bool(self._query.paths and (self.listed or len(self._worktree.tracked) > len(self._worktree.hidden)))

    @property
    def unmatched(self) -> list[str]:
        """The plain paths of the query under which git looks at nothing."""
        seen = [*self.listed, *self._worktree.tracked.keys() - self._worktree.hidden]
        known = {".", *seen, *(folder for path in seen for folder in folders_of(path))}
        return [path for path in self._query.paths if not _PATTERN.search(path) and self._from_top(path) not in known]

    def _from_top(self, path: str) -> str:
        if os.path.isabs(path):
            parent, name = os.path.split(os.path.normpath(path))
            return os.path.relpath(os.path.join(os.path.realpath(parent), name), self._repository.folder)
        return posixpath.normpath(path)


FIELDS = {
    name: attrgetter(name)
    for name, member in vars(State).items()
    if isinstance(member, property | cached_property) and not name.startswith("_")
}


def _new(changes: Mapping[str, Change]) -> dict[str, str]:
    return {path: change.new for path, change in changes.items()}


def _modes(status: FileStatus) -> set[str]:
    return {status.head[:6] or _PLAIN, status.index[:6]}
