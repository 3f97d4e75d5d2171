"""The command observer, on real programs."""

import asyncio
import json
import signal
import sys
import time

import pytest
import uvloop

from effectcheck import Absent, Found, Look, Unavailable, Undecidable
from effectcheck.config.load import load
from effectcheck.config.reader import ConfigError
from effectcheck_observers.command import MAX_OUTPUT_BYTES, CommandObserver, CommandQuery, CommandSource
from tests.support.processes import PATIENCE_SECONDS, is_alive, wait_until
from tests.support.stdio import Client

LEAVES_A_CHILD = "sleep 600 & echo $! > pid.tmp; mv pid.tmp pid"


@pytest.fixture(params=[asyncio.run, uvloop.run], ids=["asyncio", "uvloop"])
def run(request):
    return request.param


def look(folder, *argv, fields=CommandObserver.fields, seconds=PATIENCE_SECONDS, **keys):
    observer = CommandObserver(CommandSource(list(argv), **keys), folder)
    return observer.observe(CommandQuery(), Look(frozenset(fields), time.monotonic() + seconds))


def probe(folder, source, args="[]"):
    """The one `observe` entry of a config with this source and these args."""
    (folder / "effectcheck.yaml").write_text(f"""
version: 1
sources:
  program: {json.dumps({"kind": "command", **source})}
rules:
  - name: runs
    match: {{tool: build}}
    observe:
      run: {{from: program, args: {args}}}
    expect: [after.run.exit_code == 0]
""")
    return load(folder / "effectcheck.yaml").rules[0].postcondition.witnesses[0].probes[0]


def test_a_program_that_fails_is_found_with_its_output(run, tmp_path):
    seen = run(look(tmp_path, "sh", "-c", """echo '{"n": 7}'; echo oops >&2; exit 3"""))
    assert seen == Found({"exit_code": 3, "stdout": '{"n": 7}\n', "stderr": "oops\n", "json": {"n": 7}})


def test_output_that_is_not_json_has_no_json(run, tmp_path):
    seen = run(look(tmp_path, "printf", r"caf\351"))
    assert isinstance(seen.fields["stdout"], Unavailable), "caf\\352 would read the same"
    assert not isinstance(seen.fields["json"], str)
    assert run(look(tmp_path, "echo", "hello")).fields["json"] == Absent("stdout is not JSON")


def test_output_with_a_nul_is_text_and_one_page_of_json_is_not_the_whole(run, tmp_path):
    assert run(look(tmp_path, "printf", r"a\0b\0")).fields["stdout"] == "a\0b\0"
    assert isinstance(run(look(tmp_path, "echo", '{"Users": [], "NextToken": "b"}')).fields["json"], Unavailable)


def test_json_that_readers_would_differ_on_is_unavailable(run, tmp_path):
    assert isinstance(run(look(tmp_path, "echo", '{"a": 1, "a": 2}')).fields["json"], Unavailable)


def test_a_relative_program_starts_in_the_working_folder(run, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/app").write_text("#!/bin/sh\npwd\n")
    (tmp_path / "out/app").chmod(0o755)
    assert run(look(tmp_path, "./app", cwd=tmp_path / "out")).fields["stdout"] == f"{tmp_path / 'out'}\n"


def test_a_program_that_cannot_start_is_unavailable(run, tmp_path):
    (tmp_path / "plain").write_text("")
    assert run(look(tmp_path, "./missing")) == Unavailable("./missing cannot start: No such file or directory")
    assert run(look(tmp_path, "./plain")) == Unavailable("./plain cannot start: Permission denied")
    assert "working folder" in run(look(tmp_path, "true", cwd=tmp_path / "gone")).cause


def test_a_crash_is_evidence_but_a_kill_from_outside_is_not(run, tmp_path):
    assert run(look(tmp_path, "sh", "-c", "ulimit -c 0; kill -SEGV $$")).fields["exit_code"] == -signal.SIGSEGV
    assert run(look(tmp_path, "sh", "-c", "kill -KILL $$")) == Unavailable("sh was stopped before it finished")


def test_a_program_that_runs_out_of_time_is_unavailable(run, tmp_path):
    assert run(look(tmp_path, "sleep", "600", seconds=0.1)) == Unavailable("sleep ran out of time")


def test_a_cancelled_look_ends_the_whole_process_group(run, tmp_path):
    async def story():
        task = asyncio.create_task(look(tmp_path, "sh", "-c", f"trap '' TERM; {LEAVES_A_CHILD}; wait"))
        await asyncio.to_thread(wait_until, (tmp_path / "pid").exists, "the child runs")
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        await asyncio.to_thread(wait_until, lambda: not is_alive(int((tmp_path / "pid").read_text())), "it is gone")

    run(story())


def test_a_child_left_behind_costs_the_output_but_not_the_exit_code(run, tmp_path):
    seen = run(look(tmp_path, "sh", "-c", LEAVES_A_CHILD))
    assert seen.fields["exit_code"] == 0
    assert "left a process behind" in seen.fields["stdout"].cause
    wait_until(lambda: not is_alive(int((tmp_path / "pid").read_text())), "the child is gone")


def test_output_over_the_limit_is_unavailable_and_never_cut(run, tmp_path):
    def output(size):
        return run(look(tmp_path, "head", "-c", str(size), "/dev/zero", fields={"exit_code", "stdout"})).fields

    assert output(MAX_OUTPUT_BYTES) == {"exit_code": 0, "stdout": "\0" * MAX_OUTPUT_BYTES}
    assert output(20 * MAX_OUTPUT_BYTES) == {"exit_code": 0, "stdout": Unavailable("stdout is over 1,048,576 bytes")}


def test_the_program_gets_none_of_the_proxys_settings(run, tmp_path, monkeypatch):
    monkeypatch.setenv("EFFECTCHECK_CONTROL_TOKEN", "a-token")
    monkeypatch.setenv("EFFECTCHECK_LEDGER", "a-ledger")
    monkeypatch.setenv("COLOUR", "green")
    lines = run(look(tmp_path, "env", env={"SHAPE": "round"})).fields["stdout"].splitlines()
    assert {"COLOUR=green", "SHAPE=round"} <= set(lines)
    assert not [line for line in lines if line.startswith("EFFECTCHECK_")]


def test_the_program_neither_reads_nor_writes_the_proxys_streams():
    script = """
import pathlib, sys, time, uvloop
from effectcheck import Look
from effectcheck_observers.command import *
observer = CommandObserver(CommandSource(["sh", "-c", "cat; echo noise; echo noise >&2"]), pathlib.Path())
uvloop.run(observer.observe(CommandQuery(), Look(frozenset({"exit_code"}), time.monotonic() + 60)))
print(sys.stdin.readline(), end="")
"""
    with Client([sys.executable, "-c", script]) as proxy:
        proxy.write(b"a request\n")
        assert proxy.receive().raw == b"a request\n"
        assert "noise" not in proxy.stderr


@pytest.mark.parametrize("value", ["a b", 'it\'s "so"', "x; touch made", "$(touch made)", "*", "a\nb", "", "é", 7])
async def test_call_data_arrives_as_one_argument(tmp_path, value):
    entry = probe(tmp_path, {"argv": ["printf", "[%s]"]}, '[--name, "{{ args.name }}"]')
    query = entry.query({"args": {"name": value}})
    seen = await entry.source.observer.observe(query, Look(frozenset({"stdout"}), time.monotonic() + 60))
    assert seen.fields["stdout"] == f"[--name][{value}]"
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("value", ["--version", "-", -1, "a\0b", ["--version"]])
def test_call_data_that_would_not_stay_data_is_undecidable(tmp_path, value):
    for args in ('["{{ args.name }}"]', '"{{ args.name }}"'):
        with pytest.raises(Undecidable):
            probe(tmp_path, {"argv": ["ls"]}, args).query({"args": {"name": value}})


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ({"argv": []}, "argv names no program"),
        ({"argv": "make test"}, "expected a list"),
        ({"argv": ["make"], "env": {"A=B": "c"}}, "a name in env"),
    ],
)
def test_a_source_that_cannot_work_is_a_config_error(tmp_path, source, cause):
    with pytest.raises(ConfigError, match=cause):
        probe(tmp_path, source)


def test_call_data_inside_an_argument_is_a_config_error(tmp_path):
    with pytest.raises(ConfigError, match="whole"):
        probe(tmp_path, {"argv": ["sh", "-c"]}, '["echo {{ args.name }}"]')
