"""The block `command_ran`, held to what real shells do."""

import os
import random
import subprocess
import time

import pytest

from effectcheck import Look, Undecidable
from effectcheck_observers.file import BlockQuery, FileObserver, FileSource
from effectcheck_observers.file.command_effects import command_fault, has_target, replaced_by
from effectcheck_observers.file.commands import MAX_PATHS, file_command

SETUP = "echo A >a; echo B >b; echo C >'c c'; mkdir d e; echo X >d/x; touch d/.h; ln -s a link; ln -s d to-d"


async def judged(folder, command, *, run=None, shell="sh", setup=SETUP):
    """The fault that is found after `run`, which is the command itself unless it is given."""
    folder.mkdir()
    subprocess.run(setup, shell=True, cwd=folder, check=True)
    observer, query = FileObserver(FileSource(str(folder)), folder), BlockQuery(command=command)
    before = await observer.observe(query, Look(frozenset({"named"}), time.monotonic() + 60))
    done = subprocess.run([shell, "-c", command if run is None else run], cwd=folder, capture_output=True)
    after = await observer.observe(query, Look(frozenset({"named"}), time.monotonic() + 60, before=before))
    return done.returncode, before.fields["named"], after.fields["named"]


async def fault(folder, command, **how):
    return command_fault(command, *(await judged(folder, command, **how))[1:])


@pytest.mark.parametrize(
    "command",
    [
        *("rm a 'c c'", "rm -r -f d/ 2>/dev/null", "rm link to-d", "rmdir e", "cd d && rm x ../a", "rm to-d/x"),
        *("rm d/*", "cd d && rm -f *x ../c*", "rm -rf *"),
        *("mkdir -p n/m d", "rm -rf d && mkdir d", "mkdir n && mv a b n/ && ls -l n | head -3", "touch n"),
        *("mv a b", "mv a d", "mv d n", "mv d e/", "mv a t && mv b a && mv t b", "mv e d && chmod 700 d"),
        *("cp a b", "cp -r d n", "cp -r d e", "cp a n && echo more >> a", "chmod +x a", "chmod 0600 a b"),
        *("echo 'a  b' c>n", 'echo "*.pyc" >> a', "echo > a", "echo 1 > n && echo 2 >> n && chmod a+x n"),
        *("cat > n <<'EOF'\n$HOME \\n\n EOF\nEOF\n", 'cd d && cat << "X" >> x\nmore\nX'),
    ],
)
async def test_a_command_holds_when_it_ran_and_not_when_it_was_lost(tmp_path, command):
    assert [await fault(tmp_path / shell, command, shell=shell) for shell in ("sh", "bash")] == ["", ""]
    assert await fault(tmp_path / "lost", command, run="")


@pytest.mark.parametrize(
    ("command", "run", "says"),
    [
        ("rm a d 2>&1", None, "d is still there."),
        ("rm * 2>&1", None, "* is still there."),
        ("mkdir a", None, "a is a file."),
        ("cp d n", None, "n does not exist."),
        ("mv a b n", None, "a is still there."),
        ("cp a n", "echo Z > n", "n does not hold what the command should leave."),
        ("mv d n", "rm -r d; mkdir n", "n does not hold what the command should leave."),
        ("echo Z >> a", "echo Z > a", "a does not hold what the command should leave."),
        ("chmod 600 a", "chmod 640 a", "a does not have the mode that you set."),
    ],
)
async def test_a_command_that_fails_or_does_something_else_is_found_out(tmp_path, command, run, says):
    assert await fault(tmp_path / "work", command, run=run) == says


@pytest.mark.parametrize(
    "command", ["touch a", "echo Z > link", "mv a to-d", "rm -r to-d/", "rm d/x && mv d n", "mv a a", "rm ../a"]
)
async def test_what_cannot_be_predicted_is_undecidable(tmp_path, command):
    with pytest.raises(Undecidable):
        await fault(tmp_path / "work", command, run="")


async def test_nothing_to_act_on_is_no_target_and_a_replaced_file_is_named(tmp_path):
    _, named, _ = await judged(tmp_path / "work", "mv a b missing d", run="")
    assert [has_target(command, named) for command in ("rm -f missing", "mv missing d", "rm a")] == [False, False, True]
    assert replaced_by("mv a b", (await judged(tmp_path / "again", "mv a b"))[1]) == "b"


@pytest.mark.parametrize(
    "command",
    [
        *(
            "",
            "rm",
            "rm -i a",
            "rm a -r",
            "rm '~/a'",
            "rm ''",
            "sudo rm a",
            "cp -r d/ n",
            "cp -r d/. n",
            "chmod -R +x d",
        ),
        *(f"rm a{rest}" for rest in ("*/x", "?", "$X", "{1,2}", "; ls", " || ls", "\nls", " > b", " &", "\\ b", "'b'")),
        *('rm "$(pwd)"', "grep -q A a && rm a", "ls | rm a", "echo -n a > b", "echo 'a\\n' > b", "echo a 1> b"),
        *("echo ~/a > b", "echo * > b", "cat a > b", "cat > a <<EOF\n$X\nEOF", "cat > a <<'X'\nX\nrm b\nX"),
        *("chmod -R +x d", "find . -delete", "find . '-exec' rm", "ls && make", "cd - && rm a"),
        *("cp a* d", "rm 'a*'", "rm .*", "touch n && rm *"),
        "rm" + " a" * (MAX_PATHS + 1),
    ],
)
def test_a_command_that_could_mean_something_else_is_not_plain(command):
    assert file_command(command) == ""


def test_reads_are_told_from_writes():
    reads = ["cd d && ls -la | head", 'find . -name "*.py" 2>/dev/null', "wc -l *.py", ["grep", "-r", "a b", "."]]
    assert {*map(file_command, reads)} == {"reads"} and file_command(["rm", "a b"]) == "writes"


@pytest.mark.slow
async def test_random_chains_hold_if_the_shell_succeeds_and_a_lost_one_only_if_it_changes_nothing(tmp_path):
    forms = ["rm -rf {}", "mkdir -p {}", "mv {} {}", "cp -r {} {}", "mv {} {} {}", "touch {}", "chmod 700 {}"]
    forms += ["echo Z > {}", "echo Z >> {}", "rmdir {}"]
    names, chance, decided = ["a", "b", "d", "d/", "d/x", "e", "n", "n/m", "link", "to-d/x"], random.Random(1), 0

    def listing(folder):
        paths = sorted(folder.rglob("*"))
        return [(p.relative_to(folder), os.lstat(p).st_mode, p.is_file() and p.read_bytes()) for p in paths]

    for number in range(1500):
        steps = (chance.choice(forms).format(*chance.choices(names, k=3)) for _ in range(chance.randint(1, 3)))
        command, ran, lost = " && ".join(steps), tmp_path / f"ran{number}", tmp_path / f"lost{number}"
        if file_command(command) != "writes":
            continue
        try:
            code, *looks = await judged(ran, command)
            if code == 0:
                assert command_fault(command, *looks) == "", command
                assert await fault(lost, command, run="") or listing(lost) == listing(ran), command
                decided += 1
        except Undecidable:
            continue
    assert decided > 250
