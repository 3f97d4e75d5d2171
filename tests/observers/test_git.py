"""The git observer on real repositories."""

import os
import re
import shutil
import time
from pathlib import Path

import pytest

from effectcheck import Absent, Found, Look, Unavailable, Undecidable
from effectcheck_observers.git import GitObserver, GitQuery, GitSource
from effectcheck_observers.packs.git.observer import ServerRepositories, ServerSettings
from effectcheck_observers.packs.git.state import RepositoryQuery
from tests.packs.git_rig import ENVIRON, git, save, start_repository
from tests.support.stdio import effectcheck

DOCS = Path(__file__).parents[2] / "docs/sources/git.md"


@pytest.fixture
def repo(tmp_path, monkeypatch):
    for name, value in ENVIRON.items():
        monkeypatch.setenv(name, value)
    return start_repository(tmp_path / "repo")


async def look(root, *, seconds=60, **query):
    observer = GitObserver(GitSource(str(root)), Path("/"))
    return await observer.observe(GitQuery(**query), Look(GitObserver.fields, time.monotonic() + seconds))


async def look_in_every_way(folder):
    """As a user's rule does, and as the pack does."""
    pack = ServerRepositories(ServerSettings(root="/", cwd="/", variables={}), Path("/"))
    query = RepositoryQuery(str(folder), paths=["."], branch="side")
    assert isinstance(await pack.observe(query, Look(pack.fields, time.monotonic() + 60)), Found)
    return await look(folder, path="a")


def disk(folder):
    return {path: (path.lstat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


async def test_it_reports_the_commit_the_refs_and_the_work_in_hand(repo):
    first = git(repo, "rev-parse", "HEAD")
    git(repo, "tag", "-am", "one", "v1")
    git(repo, "checkout", "-b", "dev")
    (repo / "app.json").write_text('{"port": 80}')
    second = save(repo, "Add the app\n\nBecause.")
    (repo / "a").write_text("2\n")
    for name in ("staged", "loose", "x.log"):
        (repo / name).write_text("x")
    git(repo, "add", "staged")

    assert await look(repo, path="app.json") == Found(
        {
            "commit": second,
            "tree": git(repo, "rev-parse", "HEAD^{tree}"),
            "parents": [first],
            "author": "Tester <tester@example.com>",
            "message": "Add the app\n\nBecause.",
            "changed": ["app.json"],
            "text": '{"port": 80}',
            "json": {"port": 80},
            "branch": "dev",
            "branches": {"dev": second, "main": first},
            "tags": {"v1": first},
            "in_progress": None,
            "staged": ["staged"],
            "unstaged": ["a"],
            "untracked": ["loose"],
            "conflicts": [],
            "clean": False,
        }
    )
    old = await look(repo, revision="v1", path="./a")
    assert (old.fields["commit"], old.fields["text"], old.fields["changed"]) == (first, "1\n", [".gitignore", "a"])


async def test_a_conflict_shows_with_its_merge(repo):
    for branch in ("side", "other"):
        git(repo, "checkout", "-b", branch, "main")
        (repo / "a").write_text(branch)
        save(repo)
    assert (await look(repo)).fields["clean"] is True
    git(repo, "merge", "side", check=False)

    fields = (await look(repo)).fields

    assert (fields["in_progress"], fields["conflicts"], fields["staged"], fields["clean"]) == (
        "merge",
        ["a"],
        [],
        False,
    )


async def test_new_detached_and_bare_repositories_are_found(repo, tmp_path):
    git(tmp_path, "init", "--initial-branch=main", "new")
    git(tmp_path, "clone", "--bare", "repo", "bare.git")
    git(repo, "checkout", "--detach")

    new, bare, detached = [await look(tmp_path, repository=name) for name in ("new", "bare.git", "repo")]

    assert {type(new), type(bare), type(detached)} == {Found}
    assert (new.fields["branch"], new.fields["clean"], type(new.fields["commit"])) == ("main", True, Absent)
    assert (bare.fields["message"], type(bare.fields["clean"])) == ("start", Unavailable)
    assert detached.fields["branch"] is None


@pytest.mark.parametrize(
    "query",
    [
        {"revision": "dev"},
        {"revision": "main~5"},
        {"revision": "1" * 40},
        {"path": "b"},
        {"path": "*"},
        {"repository": "d"},
    ],
    ids=str,
)
async def test_what_is_not_there_is_absent(query, repo):
    (repo / "d").mkdir()
    assert isinstance(await look(repo, **query), Absent)


@pytest.mark.parametrize(
    ("damaged", "field"), [("HEAD", None), ("config", None), ("refs/heads/main", None), ("index", "clean")]
)
async def test_a_damaged_repository_is_unavailable(damaged, field, repo):
    inner = start_repository(repo / "inner")  # git would fall back on the one around it
    (inner / ".git" / damaged).write_text("[ secret")

    seen = await look(inner)
    seen = seen.fields[field] if field else seen

    assert isinstance(seen, Unavailable)
    assert "secret" not in seen.cause


async def test_a_branch_whose_commit_is_lost_is_unavailable(repo):
    (repo / ".git/refs/heads/dev").write_text("1" * 40 + "\n")
    assert isinstance(await look(repo, revision="dev"), Unavailable)


async def test_a_wrong_root_no_time_and_no_git_are_unavailable(repo, tmp_path, monkeypatch):
    assert await look(tmp_path / "gone", repository="x") == Unavailable("the root folder does not exist")
    assert await look(tmp_path) == Unavailable("the root is not the top folder of a git repository")
    assert await look(repo, seconds=0) == Unavailable("the repository cannot be read in the time that a look has")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert await look(repo) == Unavailable("the git program is not installed")


async def test_a_look_stays_inside_its_root(repo, tmp_path):
    other = start_repository(tmp_path / "other")
    (repo / "link").symlink_to(other)
    for query in ({"repository": "../other"}, {"repository": "link"}, {"path": "../other/a"}):
        with pytest.raises(Undecidable):
            await look(repo, **query)

    git(repo, "config", "core.worktree", str(other))
    assert isinstance(await look(repo), Unavailable)


async def test_dashes_quotes_and_semicolons_stay_data(repo, tmp_path):
    odd = start_repository(tmp_path / "--bare; 'x'")
    (odd / '--output="it\'s"; :(x)').write_text("data")
    git(odd, "update-ref", 'refs/heads/it\'s;"x"', save(odd))
    before = disk(tmp_path)

    seen = await look(tmp_path, repository=odd.name, revision='it\'s;"x"', path='--output="it\'s"; :(x)')

    assert seen.fields["text"] == "data"
    for revision in ("--all", "--git-dir", "--output=x", "main; touch x", "main\nmain", "main\0", ""):
        assert isinstance(await look(repo, revision=revision), Absent), revision
    assert disk(tmp_path) == before


async def test_a_look_runs_no_program_of_the_repository_and_writes_nothing(repo, tmp_path):
    program, trace = tmp_path / "program", tmp_path / "ran"
    program.write_text(f"#!/bin/sh\necho >>{trace}\nexit 1\n")
    program.chmod(0o755)
    inner = start_repository(repo / "inner")
    for folder in (inner, repo):
        (folder / ".gitattributes").write_text("a filter=x=y.z diff=x\nb filter=long\n")
        (folder / "b").write_text("b")
        save(folder)
    git(repo, "branch", "side", "main~1")
    programs = ["core.fsmonitor", "core.pager", "pager.status", "diff.external", "diff.x.textconv", "gpg.program"]
    for folder in (inner, repo):
        for key in [*programs, "filter.x=y.z.clean", "filter.long.process"]:
            git(folder, "config", key, str(program))
        for key in ("log.showSignature", "core.untrackedCache", "filter.x=y.z.required"):
            git(folder, "config", key, "true")
        (folder / ".git/hooks").mkdir()
        for hook in ("post-index-change", "reference-transaction"):
            shutil.copy(program, folder / ".git/hooks" / hook)
        for name in ("a", "b"):
            os.utime(folder / name, (1, 1))  # so that git must read the file, and would refresh the index
    before = disk(repo)

    seen = await look_in_every_way(repo)

    assert (seen.fields["clean"], trace.exists(), disk(repo)) == (True, False, before)
    git(repo, "status", check=False)
    assert trace.exists(), "git itself does run them"


async def test_a_partial_clone_fetches_nothing(repo, tmp_path):
    git(repo, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "--filter=blob:none", "--no-checkout", repo.as_uri(), "clone")
    git(tmp_path / "clone", "config", "remote.origin.uploadpack", f"touch {tmp_path}/ran; git-upload-pack")
    before = disk(tmp_path)

    assert isinstance((await look_in_every_way(tmp_path / "clone")).fields["text"], Unavailable)
    assert disk(tmp_path) == before


async def test_a_file_that_only_its_filter_could_judge_is_unavailable(repo):
    git(repo, "config", "filter.upper.clean", "tr a-z A-Z")
    (repo / ".gitattributes").write_text("a filter=upper\n")
    (repo / "a").write_text("text")
    save(repo)
    os.utime(repo / "a", (1, 1))

    assert isinstance((await look(repo)).fields["clean"], Unavailable)
    (repo / "new").touch()
    assert (await look(repo)).fields["clean"] is False


@pytest.mark.parametrize("mark", ["--assume-unchanged", "--skip-worktree"])
async def test_an_edit_that_git_is_told_to_overlook_is_not_clean(repo, mark):
    git(repo, "update-index", mark, "a")
    assert (await look(repo)).fields["clean"] is True

    (repo / "a").write_text("2\n")
    assert isinstance((await look(repo)).fields["clean"], Unavailable)

    (repo / "a").unlink()  # as a sparse checkout does to the files that it marks skip-worktree
    assert ((await look(repo)).fields["clean"] is True) == (mark == "--skip-worktree")


async def test_work_in_a_submodule_counts_and_its_files_are_not_absent(repo):
    inner = start_repository(repo / "inner")
    save(repo)
    assert (await look(repo)).fields["clean"] is True
    (inner / "a").write_text("2\n")

    fields = (await look(repo)).fields

    assert (fields["clean"], fields["unstaged"]) == (False, ["inner"])
    assert isinstance(await look(repo, path="inner/d/a"), Unavailable)


async def test_what_a_shallow_clone_left_out_is_not_absent(repo, tmp_path):
    first = git(repo, "rev-parse", "HEAD")
    save(repo)
    git(tmp_path, "clone", "--depth=1", repo.as_uri(), "clone")

    seen = [await look(tmp_path / "clone", revision=name) for name in ("main~1", first, "dev", "main")]

    assert list(map(type, seen)) == [Unavailable, Unavailable, Absent, Found]
    assert isinstance(seen[-1].fields["changed"], Unavailable)


async def test_a_sparse_index_is_left_unread(repo):
    git(repo, "sparse-checkout", "init", "--cone", "--sparse-index")

    fields = (await look(repo)).fields

    assert (fields["message"], type(fields["staged"])) == ("start", Unavailable)


def test_the_obligation_in_the_docs_holds_once_the_work_is_committed(repo, tmp_path):
    config = tmp_path / "effectcheck.yaml"
    config.write_text(re.search(r"```yaml\n(.*?)```", DOCS.read_text(), re.DOTALL)[1])

    def gate():
        return effectcheck("gate", "-c", config, "--ledger", tmp_path / "ledger.db").returncode

    git(repo, "checkout", "-b", "fix/port")
    (repo / "app.json").write_text('{"port": 8080}')
    assert gate() == 1
    save(repo)
    assert gate() == 0
