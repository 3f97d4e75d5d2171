"""A `Verifier` as a guest in another program: its settings, runs, spans, forks and exit."""

import asyncio
import gc
import json
import sqlite3
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psutil
import pytest

import effectcheck
from tests.support.stdio import effectcheck as command

GROWS = """\
version: 1
budget: 20s
sources:
  here: {kind: file, root: .}
rules:
  - name: save
    match: {tool: save}
    observe: {note: {from: here, path: "{{ args.key }}"}}
    expect: [after.note.text == args.text]
obligations:
  - name: grows
    describe: the log is longer
    observe: {log: {from: here, path: log}}
    expect: [after.log.size > before.log.size]
"""
PRELUDE = """
import effectcheck, pathlib
def start():
    verifier = effectcheck.Verifier("effectcheck.yaml", run="task", ledger="ledger.db")
    @verifier.tool
    def save(key, text, then=lambda: None):
        pathlib.Path(key).write_text(text)
        then()
    return verifier, save
"""


def save(key, text):
    Path(key).write_text(text)


@pytest.fixture
def verifier(verifier_of, tmp_path):
    (tmp_path / "log").write_text("")
    return verifier_of(GROWS, run="task", ledger=tmp_path / "ledger.db")


@pytest.fixture
def program(tmp_path):
    """Runs a program that has `start`, and gives what it printed."""
    (tmp_path / "log").write_text("")
    (tmp_path / "effectcheck.yaml").write_text(GROWS)

    def run(code):
        argv = [
            sys.executable,
            "-W",
            "default::ResourceWarning",
            "-W",
            "ignore::DeprecationWarning",
            "-c",
            PRELUDE + textwrap.dedent(code),
        ]
        done = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True, timeout=120)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.strip()

    return run


def logged(folder):
    lines = command("log", "--json", "--ledger", folder / "ledger.db", "--run", "task").stdout.splitlines()
    return [json.loads(line) for line in lines]


def test_the_before_is_taken_by_the_time_that_the_verifier_is_made(verifier, tmp_path):
    assert not verifier.gate()
    Path("log").write_text("a line")

    gate = verifier.gate()
    assert gate and isinstance(gate, effectcheck.Gate) and gate.run == "task"
    assert command("gate", "-c", "effectcheck.yaml", "--ledger", "ledger.db", "--run", "task").returncode == 0


def test_each_task_has_its_own_before_verdicts_and_gate(verifier):
    write, seen = verifier.tool(save), []
    for name, text in [("a[1]", "long"), ("b", "less"), ("c", "longest")]:
        with verifier.run(name), ThreadPoolExecutor(1) as threads:
            threads.submit(write, "log", text).result()
            seen.append((bool(verifier.gate()), [verdict.run for verdict in verifier.verdicts()]))

    assert seen == [(True, ["a[1]"]), (False, ["b"]), (True, ["c"])]
    assert verifier.verdicts() == []


async def test_tasks_may_run_at_once(verifier):
    write, both = verifier.tool(save), asyncio.Barrier(2)

    async def task(name):
        with verifier.run(name):
            await both.wait()
            await asyncio.to_thread(write, name, "x")
            await both.wait()
            return [verdict.run for verdict in verifier.verdicts()]

    assert await asyncio.gather(task("a"), task("b")) == [["a"], ["b"]]


def test_after_close_a_write_does_not_run_and_the_run_can_still_be_asked_about(verifier, monkeypatch, tmp_path):
    with verifier:
        write, read = verifier.tool(save), verifier.tool(lambda: "read", reads=True)
        write("log", "x")
    verifier.close()
    with pytest.raises(RuntimeError, match="the Verifier is closed"):
        write("late", "x")
    monkeypatch.chdir("/")

    assert (read(), (tmp_path / "late").exists()) == ("read", False)
    assert ([verdict.status for verdict in verifier.verdicts()], bool(verifier.gate())) == (["VERIFIED"], True)
    assert "effectcheck" not in [thread.name for thread in threading.enumerate()]


def test_a_call_that_outlasts_close_still_gives_its_value(verifier, said):
    @verifier.tool
    def save(key, text):
        Path(key).write_text(text)
        verifier.close()
        return "kept"

    assert (save("a", "x"), said(verifier)) == ("kept", ["VERIFIED landed_despite_error"])


def test_a_verifier_that_is_dropped_ends_its_thread():
    before = set(threading.enumerate())
    effectcheck.Verifier().tool(lambda: None)()
    started = set(threading.enumerate()) - before
    gc.collect()

    for thread in started:
        thread.join(60)
    assert started and not any(thread.is_alive() for thread in started)


def test_a_setting_beats_a_variable_and_a_bad_one_is_named(verifier_of, monkeypatch):
    monkeypatch.setenv("EFFECTCHECK_RUN", "from-variable")
    assert [verifier_of(None, **given).gate().run for given in ({}, {"run": "given"})] == ["from-variable", "given"]
    with pytest.raises(ValueError, match=r"mode: .*enforce"):
        verifier_of(mode="enforced")
    with pytest.raises(TypeError, match="no setting legder; did you mean ledger"):
        verifier_of(legder="x")
    with pytest.raises(ValueError, match=r"effectcheck\.yaml:2: .*\n  fix: did you mean rules"):
        verifier_of("version: 1\nrule: []\n")


def test_a_ledger_that_cannot_be_written_costs_the_record_and_not_the_call(verifier_of, tmp_path):
    (tmp_path / "log").write_text("")
    (tmp_path / "not-a-ledger").write_text("text " * 100)
    verifier = verifier_of(GROWS, ledger="not-a-ledger")
    with verifier.run("task"):
        verifier.tool(save)("log", "x")

        assert ((tmp_path / "log").read_text(), verifier.gate().status) == ("x", "UNKNOWN")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows a process its own locks")
@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_a_look_at_the_host_s_database_file_leaves_the_host_its_locks(verifier_of, tmp_path, journal):
    looks = GROWS.replace('path: "{{ args.key }}"', "path: app.db").replace(
        "note.text == args.text", 'note.sha256 != ""'
    )
    (tmp_path / "log").write_text("")
    rival = [sys.executable, "-c", "from fcntl import *; lockf(open('app.db', 'r+'), LOCK_EX | LOCK_NB)"]
    with closing(sqlite3.connect(tmp_path / "app.db", isolation_level=None)) as db:
        db.executescript(f"PRAGMA journal_mode = {journal}; CREATE TABLE t (a); BEGIN IMMEDIATE")
        write, counts = verifier_of(looks, watch=".").tool(save), set()
        for number in range(5):
            write("log", str(number))
            counts.add(sum(file.path.endswith("app.db") for file in psutil.Process().open_files()))

        assert "BlockingIOError" in subprocess.run(rival, capture_output=True, text=True).stderr
    assert max(counts) <= 3  # the host's, and one for each of two looks at once


def test_the_import_is_light_and_the_host_keeps_its_settings(program):
    assert (
        program("""
        import sys
        print("asyncio" in sys.modules or "msgspec" in sys.modules, end=" ")
        import asyncio, gc, logging, os, signal
        def settings():
            loggers = [(list(each.handlers), each.level) for each in map(logging.getLogger, ("", "effectcheck"))]
            handlers = [signal.getsignal(number) for number in signal.valid_signals()]
            collector = gc.get_threshold(), gc.isenabled(), gc.get_freeze_count()
            return loggers, logging.logThreads, handlers, collector, dict(os.environ), asyncio.get_event_loop_policy()
        before = settings()
        verifier, save = start()
        save("a", "x"), verifier.gate()
        assert settings() == before
        print(any(name in sys.modules for name in ("aiohttp", "grpc", "opentelemetry.sdk")))
    """)
        == "False False"
    )


def test_spans_go_to_the_host_s_provider_under_its_current_span(program):
    spans = program("""
        from opentelemetry import trace
        from opentelemetry.sdk.trace import TracerProvider
        from opentelemetry.sdk.trace.export import SimpleSpanProcessor
        from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
        verifier, save = start()
        trace.set_tracer_provider(provider := TracerProvider())
        provider.add_span_processor(SimpleSpanProcessor(kept := InMemorySpanExporter()))
        with trace.get_tracer("host").start_as_current_span("task") as task:
            save("log", "x"), verifier.gate()
        verifier.close()
        for span in kept.get_finished_spans():
            assert span.context.trace_id == task.context.trace_id
            if span.parent == task.context:
                print(span.name, span.attributes["effectcheck.status"])
    """)
    assert spans.splitlines() == ["tools/call save VERIFIED", "gate VERIFIED"]


def test_an_exit_without_close_judges_what_is_open(program, tmp_path):
    program("""
        import threading
        verifier, save = start()
        save("a", "x")
        written = threading.Event()
        hang = lambda: written.set() or threading.Event().wait()
        threading.Thread(target=save, args=("b", "x", hang), daemon=True).start()
        written.wait()
    """)
    assert [call["reason"] for call in logged(tmp_path)] == ["observed", "landed_despite_error"]
    assert not list(tmp_path.glob("*.live/*.proxy"))


def test_children_of_a_fork_verify_their_own_calls_while_the_parent_is_busy(program):
    assert (
        program("""
        import multiprocessing, os, sys, threading
        verifier, save = start()
        done, count = threading.Event(), 0
        def keep_busy():
            global count
            while not done.is_set():
                save("parent", str(count := count + 1))
        (busy := threading.Thread(target=keep_busy)).start()
        for number in range(6):
            child = multiprocessing.get_context("fork").Process(target=save, args=(f"child-{number}", "x"))
            child.start(), child.join()
            assert child.exitcode == 0
        done.set(), busy.join()
        if not os.fork():
            sys.exit(save("last", "x"))  # with all that Python does at exit
        os.wait()
        save("after", "x")
        verdicts = verifier.verdicts()
        print({each.status.value for each in verdicts}, verifier.gate().unfinished_writes, len(verdicts) == count + 8)
    """)
        == "{'VERIFIED'} 0 True"
    )
