"""Seeded calls on generated repositories: the git command itself raises no alarm, and no injected fault passes."""

import os
import random
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.packs import git_reference as reference
from tests.packs.git_rig import ENVIRON, git, save, start_repository
from tests.support import cases
from tests.support.stdio import Proxy

# With fixed dates, the same work gives the same commit.
FIXED = ENVIRON | {"GIT_AUTHOR_DATE": "2020-01-01T00:00Z", "GIT_COMMITTER_DATE": "2020-01-01T00:00Z"}
NAMES = [
    "a",
    "b.txt",
    "c.txt",
    "d",
    "d/e.txt",
    "d/f/g",
    "-rf",
    'it\'s "x"; y',
    "é 日本",
    "new\nline",
    "x.log",
    "d/y.log",
]
CONTENTS = [b"", b"1\n", b"one\r\ntwo\r\n", b"one\ntwo\n", b"\0\xff", b"no end"]
MESSAGES = ["fix", "--amend", 'say "hi"; $(true)', "subject  \n\n\nbody\n", "# héllo 😀", "a\r\nb"]
BRANCHES = ["main", "dev", "fix/it's", "é"]
SETTINGS = [("core.autocrlf", "true"), ("core.fileMode", "false"), ("status.showUntrackedFiles", "no")]


def edit(rng, folder):
    """One thing that a person does between calls."""
    name = rng.choice(NAMES)
    path, action = folder / name, rng.choice(["write"] * 5 + ["delete", "link", "chmod", "intend", "untrack"])
    if action in ("intend", "untrack"):
        git(folder, *(["add", "-N"] if action == "intend" else ["rm", "--cached"]), "--", name, check=False)
    elif action == "chmod":
        if path.is_file():
            path.chmod(path.stat().st_mode ^ 0o111)
    else:
        if (folder / "d").is_symlink() or (folder / "d").is_file():
            (folder / "d").unlink()
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        if action == "link":
            path.symlink_to("nowhere")
        elif action == "write":
            path.write_bytes(rng.choice([*CONTENTS, *[b"%d\n" % rng.randrange(1000)] * 6]))


def edits(rng, folder, most):
    for _ in range(rng.randint(1, most)):
        edit(rng, folder)


def history(rng, folder):
    start_repository(folder, *(["--object-format=sha256"] if rng.random() < 0.15 else []))
    for setting in SETTINGS:
        if rng.random() < 0.2:
            git(folder, "config", *setting)
    for branch in BRANCHES:
        git(folder, "checkout", "--force", "-B", branch, "main")
        edits(rng, folder, 4)
        save(folder)
    git(folder, "checkout", "--force", rng.choice([*BRANCHES, "main~0"]))
    if rng.random() < 0.3:
        git(folder, "pack-refs", "--all")
    return folder


def next_call(rng, folder):
    """Changes the repository as a person might, and picks a call."""
    tool = rng.choice([*reference.SHAPES, "git_add"])
    if rng.random() < 0.15:
        git(folder, "merge", "--no-commit", "--no-ff", rng.choice(BRANCHES), check=False)
    if tool in ("git_commit", "git_reset") or rng.random() < 0.4:
        edits(rng, folder, 3)
        git(folder, "add", "--all")
    if tool == "git_add" or rng.random() < 0.5:
        edits(rng, folder, 3)
    dirty = git(folder, "ls-files", "-z", "--modified", "--others", "--exclude-standard").split("\0")[:-1]
    specs = [*dirty * 3, *(f"{folder}/{name}" for name in dirty), ".", "d", "*.txt", "./a"]
    arguments = {
        "git_add": {"files": rng.sample(specs, rng.randint(1, 2))},
        "git_commit": {"message": rng.choice(MESSAGES)},
        "git_reset": {},
        "git_create_branch": {"branch_name": f"topic/{rng.randrange(10**6)}", "base_branch": rng.choice([None, "dev"])},
        "git_checkout": {"branch_name": rng.choice(BRANCHES)},
    }
    return tool, {"repo_path": str(folder), **arguments[tool]}


def state(folder):
    """What a call may change, read without the code under test. Under core.autocrlf, line ends are git's to choose."""
    line_end = b"\n" if git(folder, "config", "core.autocrlf", check=False) else b"\r\n"
    files = {
        str(path.relative_to(folder)): os.readlink(path)
        if path.is_symlink()
        else path.read_bytes().replace(b"\r\n", line_end)
        for path in (folder / name for name in NAMES)
        if path.is_symlink() or path.is_file()
    }
    marks = [
        (folder / ".git" / name).read_text() for name in ("HEAD", "MERGE_HEAD") if (folder / ".git" / name).exists()
    ]
    return files, marks, git(folder, "show-ref", "--heads"), git(folder, "ls-files", "--stage", "-z")


@pytest.fixture(scope="module")
def proxy(tmp_path_factory):
    ledger = tmp_path_factory.mktemp("reference") / "ledger.db"
    with Proxy([sys.executable, Path(reference.__file__)], ledger=ledger, options=cases.PATIENT, env=FIXED) as proxy:
        proxy.initialize()
        yield proxy


def sizes(quick, thorough):
    return pytest.mark.parametrize(
        "seeds", [quick, pytest.param(thorough, marks=[pytest.mark.slow, pytest.mark.timeout(1800)])]
    )


@sizes(4, 150)
def test_what_git_itself_does_is_never_failed(seeds, proxy, tmp_path):
    counts, alarms = Counter(), []
    for seed in range(seeds):
        rng = random.Random(seed)
        folder = history(rng, tmp_path / str(seed))
        for _ in range(10):
            tool, arguments = next_call(rng, folder)
            before = state(folder)
            reply = proxy.call(tool, **arguments)
            if reply.reason == "tool_error":
                counts["refused by git"] += 1
                continue
            if reply.status == "FAILED":
                alarms.append((seed, tool, arguments, reply.verdict["summary"]))
                break  # so that the repository stays to be looked at
            counts["changed" if state(folder) != before else "unchanged", reply.status] += 1

    print(counts)
    assert not alarms, "\n".join(map(str, alarms))
    assert counts["changed", "VERIFIED"] >= max(seeds * 5, 9 * counts["changed", "UNKNOWN"])


@sizes(4, 150)
def test_no_injected_fault_is_verified(seeds, proxy, tmp_path):
    counts, missed = Counter(), []
    for seed in range(seeds):
        rng = random.Random(-1 - seed)
        folder = history(rng, tmp_path / str(seed))
        for step in range(10):
            tool, arguments = next_call(rng, folder)
            fault = rng.randrange(len(reference.FAULTS[tool]))
            twin = shutil.copytree(folder, tmp_path / f"{seed}-{step}", symlinks=True)
            same_call = {**arguments, "repo_path": twin}
            if tool == "git_add":
                same_call["files"] = [path.replace(str(folder), str(twin)) for path in arguments["files"]]
            if not reference.perform(reference.HONEST[tool], tool, same_call, os.environ | FIXED):
                continue
            reply = proxy.request("tools/call", {"name": tool, "arguments": arguments, "_meta": {"fault": fault}})
            if state(folder) != state(twin):  # or else the fault did no harm this time
                if reply.status == "VERIFIED":
                    missed.append((seed, step, reference.FAULTS[tool][fault], arguments))
                    break
                counts[reply.status] += 1
            folder = twin

    print(counts)
    assert not missed, "\n".join(map(str, missed))
    assert counts["FAILED"] >= max(seeds * 3, 9 * counts["UNKNOWN"])


@pytest.mark.parametrize(("fault", "due"), [(None, "VERIFIED"), ("git clean --force -d; git reset", "UNKNOWN")])
def test_a_reset_must_keep_a_file_that_was_taken_out_of_the_index(proxy, tmp_path, fault, due):
    folder = history(random.Random(0), tmp_path / "repository")
    (folder / "kept").write_text("First")
    git(folder, "add", "--all")
    git(folder, "commit", "-m", "Keep it")
    git(folder, "rm", "--cached", "kept")
    (folder / "kept").write_text("Not yet committed")
    meta = {"fault": reference.FAULTS["git_reset"].index(fault)} if fault else {}

    reply = proxy.request("tools/call", {"name": "git_reset", "arguments": {"repo_path": str(folder)}, "_meta": meta})

    assert reply.status == due
