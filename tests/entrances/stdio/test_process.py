"""The wrapped server's life: what it inherits, how it ends, and that it never outlives the proxy."""

import json
import os
import signal
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from effectcheck.entrances.stdio.framing import Lines, Overlong
from tests.support import servers
from tests.support.processes import is_alive, wait_until
from tests.support.puppet import staged, text
from tests.support.stdio import Client, Proxy, effectcheck, proxy_argv

# A launcher whose server ignores both the end of its input and TERM.
STUBBORN = ["sh", "-c", """sh -c 'trap "" TERM; echo "{\\"pid\\": $$}"; while :; do sleep 1; done' & wait"""]


def test_the_server_gets_the_environment_and_stderr_and_its_exit_code_comes_back():
    script = 'echo "{\\"a\\": \\"$ODD_NAME$1\\"}"; echo to-stderr >&2; exit 7'
    done = effectcheck("proxy", "--", "sh", "-c", script, "sh", "--mode", env={"ODD_NAME": "x"})
    assert (done.returncode, done.stdout, done.stderr) == (7, '{"a": "x--mode"}\n', "to-stderr\n")


def test_the_server_never_inherits_the_control_token():
    token = {"EFFECTCHECK_CONTROL_TOKEN": "t0ken-t0ken", "COPY": "t0ken-t0ken", "KEPT": "yes"}
    stderr = effectcheck("proxy", "--", "sh", "-c", "env >&2", env=token).stderr
    assert "KEPT=yes" in stderr and "t0ken" not in stderr


@pytest.mark.parametrize(
    ("argv", "code", "message"),
    [
        (["--", "no-such-server"], 127, "no-such-server was not found"),
        (["--", os.devnull], 126, "cannot be run"),
        ([], 2, "there is nothing to proxy"),
        (["npx", "-y", "server"], 2, "put a server's command after --"),
        (["--listen", "127.0.0.1:0"], 2, "--listen needs --upstream"),
        (["--mod", "shadow", "--", "cat"], 2, "did you mean --mode?"),
        (["effectcheck.yaml", "--", "cat"], 2, "give the config with -c"),
        (["--mode", "loud", "--", "cat"], 2, "--mode: 'loud' is not allowed"),
        (["-c", "missing.yaml", "--", "cat"], 2, "missing.yaml: it cannot be read"),
    ],
)
def test_a_bad_command_line_names_the_cause(argv, code, message):
    done = effectcheck("proxy", *argv)
    assert (done.returncode, done.stdout) == (code, "")
    assert message in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize("ending", ["stdin", signal.SIGTERM, signal.SIGKILL], ids=str)
def test_no_process_of_the_server_outlives_the_proxy(tmp_path, ending):
    with Proxy(STUBBORN, ledger=tmp_path / "ledger.db", options=["--grace", "0"]) as proxy:
        pid = proxy.receive().get("pid")
        if ending == "stdin":
            proxy.close()
        else:
            proxy.process.send_signal(ending)
        assert wait_until(lambda: not is_alive(pid), "the server has ended")


def test_the_proxy_does_not_outlive_its_launcher(tmp_path):
    launcher = ["sh", "-c", '"$@"; :', "sh", *proxy_argv(STUBBORN, tmp_path / "ledger.db", "--grace", "0")]
    with Client(launcher) as client:
        pid = client.receive().get("pid")
        client.process.kill()
        assert wait_until(lambda: not is_alive(pid), "the server has ended")


@pytest.mark.parametrize(("lands", "reason"), [(True, "landed_despite_error"), (False, "no_reply")])
def test_a_call_whose_server_dies_gets_an_error_with_its_verdict(tmp_path, lands, reason):
    with staged(tmp_path) as (proxy, server):
        sent = proxy.start_call("save", name="f", text="x")
        server.receive()
        if lands:
            (tmp_path / "f").write_text("x")
        server.close()

        reply = proxy.reply_to(sent)

    assert (reply.reason, reply.verdict["layers"]["transport"]) == (reason, "FAILED")
    assert "the server ended" in reply.get("error")["message"]
    assert [entry["reason"] for entry in proxy.log()] == [reason]


def test_a_call_in_flight_at_term_is_still_answered(tmp_path):
    with staged(tmp_path) as (proxy, server):
        sent = proxy.start_call("save", name="f", text="x")
        request = server.receive()
        proxy.process.terminate()
        (tmp_path / "f").write_text("x")
        server.answer(request, text("Saved."))
        assert proxy.reply_to(sent).status == "VERIFIED"


def test_calls_from_a_file_are_answered_into_a_file(tmp_path):
    call = {"name": "write_file", "arguments": {"path": str(tmp_path / "f"), "content": "x"}}
    (tmp_path / "in").write_text(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}))
    argv = proxy_argv(servers.filesystem(tmp_path), tmp_path / "ledger.db", "--budget", "20s")
    with open(tmp_path / "in") as stdin, open(tmp_path / "out", "w") as stdout:
        assert subprocess.run(argv, stdin=stdin, stdout=stdout).returncode == 0
    assert json.loads((tmp_path / "out").read_text())["result"]["_meta"]["effectcheck/verdict"]["status"] == "VERIFIED"


def test_a_stdio_proxy_imports_nothing_heavy(tmp_path):
    argv = proxy_argv(servers.filesystem(tmp_path), tmp_path / "ledger.db", "--budget", "20s")
    with Client([sys.executable, "-X", "importtime", *argv]) as proxy:
        proxy.initialize()
        assert proxy.call("write_file", path=str(tmp_path / "f"), content="x").status == "VERIFIED"
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in proxy.stderr.splitlines()}
    assert "msgspec" in imported
    assert imported.isdisjoint({"aiohttp", "grpc", "opentelemetry", "sqlglot", "asyncpg", "mcp"})
    assert "effectcheck.engine.inference.inference" not in proxy.stderr


@given(st.lists(st.binary(max_size=6).map(lambda chunk: chunk.replace(b"\0", b"\n"))))
def test_chunking_does_not_change_the_lines(chunks):
    def lines(chunks):
        framer = Lines(limit=8)
        return [line for chunk in chunks for line in framer.feed(chunk)] + framer.end()

    whole = b"".join(chunks)
    expected = whole.removesuffix(b"\n").split(b"\n") if whole else []
    assert lines(chunks) == [line if len(line) <= 8 else Overlong(line, line) for line in expected]
