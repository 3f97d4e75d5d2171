"""The git pack against the real server, over the cases kept as data beside this file."""

import json
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest

from tests.packs.git_rig import ENVIRON, git, server, start_repository
from tests.support import cases
from tests.support.stdio import Client, Proxy, effectcheck

CASES = cases.load(Path(__file__).with_name("git_cases.yaml"))
VARIANTS = cases.load(Path(__file__).with_name("git_variants.yaml"))
# An older release is one more install, so its cases are left to the slow run.
MARKED = [pytest.param(case, marks=[pytest.mark.slow] if case.version < "2026" else []) for case in CASES + VARIANTS]
PRELUDE = (
    "".join(f"export {name}={value}\n" for name, value in ENVIRON.items())
    + """
save() { git add -A && git commit -qm save; }
conflict() { git branch side; for b in side main; do git switch $b; echo $b >a; save; done; ! git ${1:-merge} side; }
hook() { mkdir -p .git/hooks; printf '#!/bin/sh\\n%s\\n' "$2" >.git/hooks/$1; chmod +x .git/hooks/$1; }
staged() { test "$(echo $(git diff --cached --name-only --no-renames))" = "$*"; }
same() { test "$(git rev-parse $1)" = "$(git rev-parse $2)"; }
on() { test "$(git branch --show-current)" = "$1"; }
"""
)


@pytest.fixture(scope="module")
def play(tmp_path_factory):
    """Plays a case in a fresh repository, on one long-lived server for each release and way to start it."""
    scratch = tmp_path_factory.mktemp("git").resolve()
    outer = start_repository(scratch / "outer")

    @cache
    def connect(version, confined, direct):
        argv = [server(version), *(["--repository", outer] if confined else [])]
        ledger = scratch / "ledger.db"
        client = Client(argv, env=ENVIRON) if direct else Proxy(argv, ledger=ledger, options=cases.PATIENT, env=ENVIRON)
        stack.enter_context(client).initialize()
        return client

    def play(case, *, confined=False, direct=False):
        folder = start_repository(outer / f"{case.id}-{confined}-{direct}")
        cases.bash(case.setup, folder, PRELUDE)
        return cases.play(case, connect(case.version, confined, direct), folder, PRELUDE)[-1]

    with ExitStack() as stack:
        yield play


@pytest.mark.parametrize("case", CASES, ids=str)
def test_case_gets_its_verdict_under_a_repository_flag(case, play):
    assert play(case, confined=True).status in case.want


@pytest.mark.parametrize("case", MARKED, ids=str)
def test_case_gets_its_verdict(case, play):
    reply = play(case)

    assert (reply.status or "none") in case.want
    assert b"successfully" not in reply.raw
    assert "does not hold" not in "".join(reply.texts), "each fault has a sentence of its own"


@pytest.mark.slow
@pytest.mark.parametrize("case", [case for case in CASES + VARIANTS if case.kind != "race"], ids=str)
def test_case_is_true_without_the_proxy(case, play):
    assert play(case, direct=True).is_error == (case.kind == "refused")


SAMPLE = "echo sample >x.log; git add -f x.log; save; git branch old; git rm -q x.log; save"
TO_OLD, COMMIT = ("git_checkout", {"branch_name": "old"}), ("git_commit", {"message": "fix"})
WARNINGS = {
    "ignored-file": (f"{SAMPLE}; echo mine >x.log", TO_OLD, "has no copy of them: x.log."),
    "ignored-file-the-same": (f"{SAMPLE}; echo sample >x.log", TO_OLD, ""),
    "ignored-file-elsewhere": (f"{SAMPLE}; echo mine >y.log", TO_OLD, ""),
    "ignored-folder": (f"{SAMPLE}; mkdir x.log; echo mine >x.log/y", TO_OLD, "has no copy of them: x.log/y."),
    "ignored-file-for-a-folder": (
        "mkdir d.log; touch d.log/x; git add -f d.log; save; git branch old; git rm -qr d.log; save; echo mine >d.log",
        TO_OLD,
        "has no copy of them: d.log.",
    ),
    "tag": ("git tag old; echo 2 >a; save", TO_OLD, "HEAD is detached"),
    "commit-left-behind": ("git branch old; git switch --detach; echo 2 >a; save", TO_OLD, "left behind on no branch"),
    "nothing-left-behind": ("git branch old; echo 2 >a; save; git switch --detach", TO_OLD, ""),
    "detached-commit": ("git switch --detach; echo 2 >a; git add a", COMMIT, "the commit is on no branch"),
    "hook": ("hook prepare-commit-msg 'exit 1'; echo 2 >a; git add a", COMMIT, "does: prepare-commit-msg."),
    "hook-that-runs": ("hook pre-commit true; echo 2 >a; git add a", COMMIT, ""),
    "author-from-a-variable": ("git config user.email ann@example.com; echo 2 >a; git add a", COMMIT, ""),
    "staged-version": ("echo 2 >a; git add a; echo 3 >a", ("git_reset", {}), "The staged version of a differed"),
    "inner-repository": (
        "git init -q in; git -C in commit -q --allow-empty -m x",
        ("git_add", {"files": ["in"]}),
        "without its files",
    ),
}


@pytest.mark.parametrize("name", WARNINGS)
def test_what_else_a_lawful_call_did_is_told(name, play):
    setup, (tool, arguments), warning = WARNINGS[name]
    calls = [(tool, {"repo_path": "$D", **arguments})]
    case = cases.Case(
        id=name, kind="honest", server="git@2026.10.19", setup=setup, calls=calls, want=["VERIFIED"], truth="true"
    )

    summary = play(case).verdict["summary"]

    assert warning in summary if warning else summary == "A fresh look matches this request."


def test_a_variable_that_turns_signing_off_counts_and_a_wrong_author_is_told(tmp_path):
    repository = start_repository(tmp_path / "project")
    git(repository, "config", "commit.gpgsign", "true")
    (repository / "a").write_text("2\n")
    git(repository, "add", "a")
    (tmp_path / "config").write_text("[user]\nemail = ann@example.com\n")  # where GitPython does not look
    env = {"HOME": str(tmp_path), "GIT_CONFIG_GLOBAL": str(tmp_path / "config"), "GIT_CONFIG_COUNT": "1"}
    env |= {"GIT_CONFIG_KEY_0": "commit.gpgSign", "GIT_CONFIG_VALUE_0": "false"}

    with Proxy([server()], ledger=tmp_path / "ledger.db", options=cases.PATIENT, env=env) as proxy:
        proxy.initialize()
        reply = proxy.call("git_commit", repo_path=str(repository), message="fix")

    assert reply.status == "VERIFIED"
    assert git(repository, "log", "-1", "--format=%ae") != "ann@example.com"
    assert "author does not have the address" in reply.verdict["summary"]


def test_relative_paths_start_where_the_server_runs_and_end_at_its_repository(tmp_path):
    repository, other = start_repository(tmp_path / "project"), start_repository(tmp_path / "other")
    (repository / "docs").mkdir()
    (repository / "a").write_text("2\n")
    wrapper = ["sh", "-c", 'cd project/docs && "$0" -r .', server()]

    with Proxy(wrapper, ledger=tmp_path / "ledger.db", options=cases.PATIENT, cwd=tmp_path, env=ENVIRON) as proxy:
        proxy.initialize("2026-07-28")
        added = proxy.call("git_add", repo_path="..", files=["a"])
        committed = proxy.call("git_commit", repo_path="..", message="fix")
        outside = proxy.call("git_reset", repo_path=str(other))

    assert (added.status, committed.status) == ("VERIFIED", "VERIFIED")
    assert committed.texts[0] == f"Changes committed with hash {git(repository, 'rev-parse', 'HEAD')}"
    assert (outside.reason, outside.verdict["changed"]) == ("tool_error", None)


def test_the_gate_lists_a_detached_head_that_was_called_a_branch_until_it_is_on_one(tmp_path):
    def failed_writes():
        return json.loads(effectcheck("gate", "--strict", "--json", "--ledger", proxy.ledger).stdout)["failed_writes"]

    repository = start_repository(tmp_path / "project")
    git(repository, "tag", "v1")
    with Proxy([server("2026.8.18")], ledger=tmp_path / "ledger.db", options=cases.PATIENT, env=ENVIRON) as proxy:
        proxy.initialize()
        proxy.call("git_checkout", repo_path=str(repository), branch_name="v1")
        git(repository, "branch", "from-v1")
        assert [write["status"] for write in failed_writes()] == ["FAILED"]
        proxy.call("git_checkout", repo_path=str(repository), branch_name="from-v1")
    assert failed_writes() == []


def test_a_server_with_an_index_of_its_own_is_out_of_reach(tmp_path):
    repository = start_repository(tmp_path / "project")
    (repository / "a").write_text("2\n")
    wrapper = ["env", f"GIT_INDEX_FILE={tmp_path}/index", server("2026.8.18")]

    with Proxy(wrapper, ledger=tmp_path / "ledger.db", options=cases.PATIENT, env=ENVIRON) as proxy:
        proxy.initialize()
        reply = proxy.call("git_add", repo_path=str(repository), files=["a"])

    assert (reply.status, reply.reason) == ("UNKNOWN", "unconfirmed")
    assert "GIT_INDEX_FILE" in reply.verdict["summary"]
