"""One look at a repository's refs, commits and index. Each fact is read when it is first asked for, and once."""

import hashlib
import os
import re
from collections.abc import Mapping
from functools import cached_property

from msgspec import Struct

from effectcheck_observers.file.content import exact_text
from effectcheck_observers.git.program import CannotRead, Git, failure

MAX_PATHS = 50_000
MAX_OBJECT_BYTES = 32 * 1024 * 1024
HEADS = "refs/heads/"
SUBMODULE = "160000"
"""The mode of a submodule's entry."""

_OPERATIONS = {"MERGE_HEAD": "merge", "CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}
_NEEDS_HISTORY = re.compile(r"[~^:]|(^|-g)[0-9a-fA-F]{4,}$")
_RAW_DIFF = ("-z", "--raw", "--no-renames", "--ignore-submodules=none")


class Commit(Struct, frozen=True):
    tree: str
    parents: list[str]
    author: str
    message: str
    signed: bool = False


class Change(Struct, frozen=True):
    """Each side is `MODE ID`, or empty where the path is not."""

    old: str
    new: str


class Ref(Struct, frozen=True):
    id: str
    commit: str
    """Differs from `id` where that is a tag object."""
    alias_of: str
    """What a symbolic ref points to."""
    checked_out: bool


def is_repository(folder: str) -> bool:
    """Whether the folder is the top of a working tree, or a bare repository. Raises `OSError` if it cannot tell."""
    try:
        names = os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return False
    return ".git" in names or {"HEAD", "objects", "refs"} <= set(names)


class Repository:
    def __init__(self, folder: str, variables: Mapping[str, str], deadline: float) -> None:
        self.folder = folder
        self._variables, self._deadline = variables, deadline
        self.git = Git(folder, variables, deadline)
        self.bare = not os.path.lexists(os.path.join(folder, ".git"))
        top = "--git-dir" if self.bare else "--show-toplevel"
        asked = (top, "--git-dir", "--git-common-dir", "--show-object-format", "--verify", "--quiet")
        done = self.git.run("rev-parse", "--path-format=absolute", *asked, "HEAD^{commit}")
        lines = os.fsdecode(done.stdout).split("\n")[:-1]
        if done.returncode not in (0, 1) or len(lines) != 5 - done.returncode:
            raise failure(done, "rev-parse")
        if not os.path.samefile(lines[0], folder):
            raise CannotRead("git finds its working tree in another folder")
        self.git_dir, self.common_dir, self.algorithm = lines[1:4]
        self.head = lines[4] if lines[4:] else None
        if self.head is None and (self.branch is None or self.resolve("HEAD")):
            raise CannotRead("HEAD is damaged, or moved during the look")

    @cached_property
    def branch(self) -> str | None:
        done = self.git.run("symbolic-ref", "--quiet", "HEAD")
        if done.returncode not in (0, 1):
            raise failure(done, "symbolic-ref")
        return exact_text(done.stdout).removesuffix("\n").removeprefix(HEADS) or None

    def refs(self, prefix: str) -> dict[str, Ref]:
        columns = (
            "--format=%(refname)%00%(objectname)%00%(*objectname)%00%(symref)%00%(if)%(worktreepath)%(then)x%(end)"
        )
        done = self.git.run("for-each-ref", columns, prefix)
        if done.returncode or b"broken ref" in done.stderr:
            raise failure(done, "for-each-ref")
        rows = (line.split("\0") for line in exact_text(done.stdout).split("\n")[:-1])
        return {
            name.removeprefix(prefix): Ref(own, peeled or own, alias.removeprefix(prefix), bool(worktree))
            for name, own, peeled, alias, worktree in rows
        }

    def resolve(self, revision: str) -> str | None:
        """The commit that a revision names, or None if it names nothing."""
        if "\0" in revision or revision.startswith("-"):
            return None
        done = self.git.run("rev-parse", "--verify", "--quiet", "--end-of-options", revision)
        if done.returncode == 1 and not done.stderr:
            return None
        if done.returncode:
            raise CannotRead("git cannot resolve the revision")
        named = done.stdout.decode().strip()
        done = self.git.run("rev-parse", "--verify", "--quiet", "--end-of-options", f"{named}^{{commit}}")
        if not done.returncode:
            return done.stdout.decode().strip()
        # Git resolves any full id, even of no object, so that is absent. A ref to no object means damage.
        if named == revision.lower() and not done.stderr:
            return None
        raise CannotRead("the revision names something that cannot be read as a commit")

    def may_lack(self, revision: str) -> bool:
        """Whether a revision that names nothing here may name a commit that a shallow clone left out."""
        return bool(_NEEDS_HISTORY.search(revision)) and os.path.exists(os.path.join(self.common_dir, "shallow"))

    def commit(self, commit_id: str) -> Commit:
        head, _, body = self.git.output("cat-file", "commit", commit_id).partition(b"\n\n")
        headers = [line.partition(b" ")[::2] for line in head.split(b"\n")]
        last = dict(headers)

        def text(data: bytes) -> str:
            try:
                return data.decode(last.get(b"encoding", b"utf-8").decode())
            except (LookupError, UnicodeError):
                return exact_text(data)

        parents = [value.decode() for name, value in headers if name == b"parent"]
        author = text(last.get(b"author", b"").rsplit(b" ", 2)[0])
        return Commit(
            last[b"tree"].decode(), parents, author, text(body), b"gpgsig" in last or b"gpgsig-sha256" in last
        )

    def entry(self, commit_id: str, path: str) -> tuple[str, str] | None:
        """The type and id of what a commit holds at a path."""
        listed = self.git.output("--literal-pathspecs", "ls-tree", "-z", commit_id, "--", path)
        if not listed:
            above = self.entry(commit_id, path.rpartition("/")[0]) if "/" in path else None
            if above and above[0] == "commit":
                raise CannotRead("the path is inside a submodule, which is a repository of its own")
            return None
        _, kind, object_id = listed.partition(b"\t")[0].decode().split()
        return kind, object_id

    def blob(self, blob_id: str) -> bytes:
        if int(self.git.output("cat-file", "-s", blob_id)) > MAX_OBJECT_BYTES:
            raise CannotRead(f"the file is over the limit of {MAX_OBJECT_BYTES >> 20} MiB")
        return self.git.output("cat-file", "blob", blob_id)

    def hash(self, kind: str, data: bytes) -> str:
        """The id that such an object has."""
        return hashlib.new(self.algorithm, b"%s %d\0%s" % (kind.encode(), len(data), data)).hexdigest()

    def between(self, old: str | None, new: str) -> dict[str, Change]:
        listed = self.git.output("diff-tree", "-r", *_RAW_DIFF, old or self.hash("tree", b""), new, "--")
        return _changes(listed.split(b"\0")[:-1])

    def index_changes(self, *, intents: bool) -> dict[str, Change]:
        """How the index differs from HEAD. With `intents`, the paths of `git add --intent-to-add` count too."""
        self.require_worktree()
        shown = "--ita-visible-in-index" if intents else "--ita-invisible-in-index"
        tree = self.head or self.hash("tree", b"")
        return _changes(self.git.records("diff-index", "--cached", shown, *_RAW_DIFF, tree, "--"))

    @cached_property
    def staged(self) -> dict[str, Change]:
        return self.index_changes(intents=False)

    @cached_property
    def operation(self) -> str | None:
        """The merge, cherry-pick or revert that the next commit would conclude."""
        in_tables = self.has("reftable")  # which keeps some of these as refs, and not as files
        return next((op for ref, op in _OPERATIONS.items() if self.has(ref) or (in_tables and self.resolve(ref))), None)

    @property
    def in_progress(self) -> str | None:
        # A rebase comes first, since it is made of the other operations.
        return "rebase" if self.has("rebase-merge") or self.has("rebase-apply") else self.operation

    def hooks(self) -> list[str]:
        """The hooks that may run. Older releases of GitPython use the default folder despite core.hooksPath."""
        config, home = self.git.config, self._variables.get("HOME", "~")
        folders = [os.path.join(self.common_dir, "hooks")]
        if path := config.get("core.hookspath"):
            folders.append(os.path.join(self.folder, home + path[1:] if path[:2] == "~/" else path))
        names = {event for key, event in config.items() if key.startswith("hook.") and key.endswith(".event")}
        for folder in filter(os.path.isdir, folders):
            names.update(name for name in os.listdir(folder) if os.access(os.path.join(folder, name), os.X_OK))
        return sorted(name for name in names if name.isascii() and not name.endswith(".sample"))

    def has(self, name: str) -> bool:
        return os.path.lexists(os.path.join(self.git_dir, name))

    def require_worktree(self) -> None:
        if self.bare:
            raise CannotRead("a bare repository has no index and no working tree")
        if self._head_is_replaced:
            raise CannotRead(
                "`git replace` stands another commit in for HEAD, so git and the proxy see different files"
            )

    @cached_property
    def _head_is_replaced(self) -> bool:
        return bool(self.head and self.git.output("for-each-ref", "--format=x", f"refs/replace/{self.head}"))

    def inner(self, folder: str) -> "Repository":
        """A submodule's repository, to be read with the same variables and deadline."""
        return Repository(folder, self._variables, self._deadline)


def within_limit(paths: int) -> None:
    if paths > MAX_PATHS:
        raise CannotRead(f"over {MAX_PATHS:,} paths differ")


def entry_of(mode: str, object_id: str) -> str:
    return "" if mode == "000000" else f"{mode} {object_id}"


def _changes(records: list[bytes]) -> dict[str, Change]:
    within_limit(len(records) // 2)
    changes = {}
    for line, path in zip(records[::2], records[1::2], strict=True):
        old_mode, new_mode, old_id, new_id, kind = line[1:].decode().split()
        new = "unmerged" if kind == "U" else entry_of(new_mode, new_id)
        changes[exact_text(path)] = Change(entry_of(old_mode, old_id), new)
    return changes
