"""A watched folder against a naive comparison of everything, and its ignored files against git."""

import asyncio
import os
import shutil
import stat
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from effectcheck_observers.watch.folder import FolderWatcher, disk
from tests.properties.seeded import EXAMPLES, made_of, seeded

NOT_UTF8 = os.fsdecode(b"\xff")
PATHS = st.lists(st.sampled_from(["a", "b", NOT_UTF8]), min_size=1, max_size=3).map("/".join)
CONTENTS = st.sampled_from([b"", b"one", b"two", b"a", b"longer"])
EXISTING = st.integers(0, 20)
"""Which of the paths that are there, so that most operations succeed."""


def write(root, path, content):
    if not any(one.is_symlink() or one.is_fifo() for one in (root / path, *(root / path).parents)):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content)


def existing(root, number):
    paths = sorted(everything(root)) or ["nothing"]
    return root / paths[number % len(paths)]


def rewrite(root, number, content):
    """It puts the modification time back."""
    path = existing(root, number)
    if stat.S_ISREG((status := path.lstat()).st_mode):
        path.write_bytes(content)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def remove(root, number):
    path = existing(root, number)
    shutil.rmtree(path) if stat.S_ISDIR(path.lstat().st_mode) else path.unlink()


def chmod(root, number, mode):
    if not (path := existing(root, number)).is_symlink():
        path.chmod(mode)


def touch(root, number):
    os.utime(existing(root, number), follow_symlinks=False)


def rename(root, number, path):
    existing(root, number).rename(root / path)


def hard_link(root, number, path):
    os.link(existing(root, number), root / path, follow_symlinks=False)


def symlink(root, path, target):
    (root / path).symlink_to(target)


def mkdir(root, path):
    (root / path).mkdir(parents=True)


def mkfifo(root, path):
    os.mkfifo(root / path)


OPERATIONS = st.one_of(
    st.tuples(st.just(operation), *arguments)
    for operation, *arguments in [
        (write, PATHS, CONTENTS),
        (write, PATHS, st.just(b"one")),
        (rewrite, EXISTING, CONTENTS),
        (rewrite, EXISTING, st.just(b"two")),
        (remove, EXISTING),
        (chmod, EXISTING, st.sampled_from([0o700, 0o755])),
        (touch, EXISTING),
        (rename, EXISTING, PATHS),
        (hard_link, EXISTING, PATHS),
        (symlink, PATHS, st.sampled_from(["a", "b", "."])),
        (mkdir, PATHS),
        (mkfifo, PATHS),
    ]
)


def everything(root):
    """By path: the mode, and the content, the target or, of a folder, whether it is empty."""
    found = {}
    for parent, folders, files in os.walk(root):
        for path in (Path(parent, name) for name in folders + files):
            mode = path.lstat().st_mode
            read = {
                stat.S_IFREG: Path.read_bytes,
                stat.S_IFLNK: os.readlink,
                stat.S_IFDIR: lambda at: not os.listdir(at),
            }
            found[str(path.relative_to(root))] = mode, read.get(stat.S_IFMT(mode), lambda _: None)(path)
    return found


def naive_changes(before, after):
    for path in sorted(before | after, key=os.fsencode):
        old, new = before.get(path), after.get(path)
        if old and new and stat.S_ISDIR(old[0]) and stat.S_ISDIR(new[0]):
            old, new = old[:1], new[:1]
        else:
            old, new = (None if one and one[1] is False else one for one in (old, new))
        if old != new:
            yield "added" if not old else "removed" if not new else "changed", path.replace(NOT_UTF8, "\\xff")


def soon():
    return time.monotonic() + 60


async def follow(root, rounds, pause):
    watcher, seen, state = FolderWatcher(str(root)), [], None
    for operations, restarts in rounds:
        for operation, *arguments in operations:
            with suppress(OSError):
                operation(root, *arguments)
        time.sleep(pause)
        if restarts:
            seen = [(watcher.keep(old, lambda *_: False), naive) for old, naive in seen]
            watcher = FolderWatcher(str(root))
            seen = [(watcher.restore(kept), naive) for kept, naive in seen]
        state, now = await watcher.look(seen[-1][0] if seen else None, soon()), everything(root)
        for old, then in seen:
            changes = await watcher.changes(old, state)
            assert [(one["kind"], one["path"]) for one in changes] == list(naive_changes(then, now))
        seen.append((state, now))


@pytest.mark.parametrize("stamps", ["too new to trust", "trusted"])
@seeded
@given(rounds=st.lists(st.tuples(st.lists(OPERATIONS, min_size=1, max_size=6), st.booleans()), min_size=3, max_size=6))
def test_changes_are_those_of_a_naive_comparison(stamps, rounds):
    with tempfile.TemporaryDirectory() as root, pytest.MonkeyPatch.context() as patch:
        if stamps == "trusted":  # Linux's clock for files ticks each 10 ms at most
            patch.setattr(disk, "_tick_ns", lambda _: 11_000_000)
        asyncio.run(follow(Path(root), rounds, pause=0.012 if stamps == "trusted" else 0))


NAMES = ["a", "b", "ab", "a.log", ".b", "1", "a ", "#a", "!a", "é", "*", "a\nb"]
FILES = [f"{parent}{name}" for parent in ("", "a/", "a/a/", "a/a/b/", "ab/", "ab/b/") for name in NAMES]
FILES = [path for path in FILES if not any(other.startswith(path + "/") for other in FILES)]
SEGMENTS = st.sampled_from(["a", "b", "**", "*"]) | st.builds(
    str.__add__,
    st.sampled_from(["a", "*", "?", "[ab]", "[!a]", "[^b]", "[[:digit:]]", "\\*", "\\#", "\\!", "#", ".", "é", "??"]),
    made_of("a", "b", "?", ".log", "b*", "[a-b]", "\\ ", most=1),
)
LINES = st.tuples(
    st.sampled_from(["", "", "!", "/", "!/"]),
    st.lists(SEGMENTS, min_size=1, max_size=3).map("/".join),
    st.sampled_from(["", "", "/", "  ", "\r", "\\", "//"]),
).map("".join)
GITIGNORES = st.dictionaries(st.sampled_from(["", "a/", "a/a/"]), st.lists(LINES, max_size=5), min_size=1)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    root = tmp_path_factory.mktemp("repository")
    for path in FILES:
        write(root, path, b"")
    git(root, "init", "--template=")
    return root


def git(root, *arguments, stdin=""):
    env = {"PATH": os.environ["PATH"], "HOME": str(root / "none"), "GIT_CONFIG_NOSYSTEM": "1"}
    done = subprocess.run(["git", *arguments], cwd=root, env=env, input=stdin.encode(), capture_output=True)
    assert done.returncode in (0, 1), done.stderr
    return done.stdout.decode()


@settings(seeded, max_examples=2 * EXAMPLES)
@given(gitignores=GITIGNORES)
@example(gitignores={"": ["a/**", "!a/b"]})
@example(gitignores={"": ["*", "!*/", "!*.log"]})
@example(gitignores={"": ["a/", "!a/b"]})
@example(gitignores={"": ["\ufeff*.log", "b"], "a/": ["!*.log", "/ab"]})
def test_the_files_that_are_ignored_are_those_that_git_ignores(repository, gitignores):
    for parent in ("", "a/", "a/a/"):
        write(repository, parent + ".gitignore", "\n".join(gitignores.get(parent, [])).encode())
    state = asyncio.run(FolderWatcher(str(repository)).look(None, soon()))
    by_git = git(repository, "check-ignore", "--stdin", "-z", stdin="\0".join(f"./{path}" for path in FILES))
    assert {f"./{path}" for path in FILES if not state.root.file_at(path.encode())} == set(by_git.split("\0")[:-1])
