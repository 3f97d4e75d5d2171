"""What a client gives its server reaches the server, and does not disturb the proxy."""

import os
import signal
import subprocess
import sys

import pytest

from tests.support.processes import PATIENCE_SECONDS
from tests.support.stdio import Proxy, proxy_argv


def run(argv, **options):
    return subprocess.run(argv, input="", capture_output=True, text=True, timeout=PATIENCE_SECONDS, **options)


@pytest.mark.parametrize(
    "variables",
    [
        {},
        {"LC_CTYPE": "C"},
        {"PYTHONPATH": "src"},
        {"PYTHONINSPECT": "1", "PYTHONWARNINGS": "error", "PYTHONDEVMODE": "1", "PYTHONIOENCODING": "utf-16"},
    ],
    ids=str,
)
def test_the_server_gets_exactly_the_environment_and_the_proxy_ignores_its_python_settings(tmp_path, variables):
    (tmp_path / "src").mkdir()
    for module in ("queue", "msgspec", "google"):
        (tmp_path / f"src/{module}.py").write_text("raise SystemExit(9)")

    done = run(proxy_argv(["/usr/bin/env"], tmp_path / "ledger.db"), env=variables, cwd=tmp_path)

    assert done.returncode == 0
    assert done.stderr.split() == [f"{name}={value}" for name, value in variables.items()]


def test_python_dash_m_does_not_import_from_the_servers_folder(tmp_path):
    (tmp_path / "yaml.py").write_text("raise SystemExit(9)")
    argv = [sys.executable, "-m", "effectcheck", *proxy_argv(["echo", "{}"], tmp_path / "ledger.db")[1:]]
    assert run(argv, cwd=tmp_path).stdout == "{}\n"


def test_a_plugin_on_pythonpath_is_still_found(tmp_path):
    (tmp_path / "mine-1.dist-info").mkdir()
    (tmp_path / "mine-1.dist-info/entry_points.txt").write_text("[effectcheck.observers]\nmine = mine:FileObserver\n")
    (tmp_path / "mine.py").write_text("from effectcheck_observers.file import FileObserver")
    (tmp_path / "queue.py").write_text("raise SystemExit(9)")
    (tmp_path / "config.yaml").write_text("version: 1\nsources: {work: {kind: mine, root: .}}")
    argv = proxy_argv(["/bin/echo", "{}"], tmp_path / "ledger.db", "-c", tmp_path / "config.yaml")

    done = run(argv, env={"PYTHONPATH": str(tmp_path)})

    assert (done.stdout, done.stderr) == ("{}\n", "")


def test_the_server_inherits_descriptors_the_umask_and_what_is_ignored_or_blocked(tmp_path):
    def prepare():
        os.umask(0o027)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

    server = ["grep", "-hE", "^(Umask|SigIgn|SigBlk|Max open|secret)", "/proc/self/status", "/proc/self/limits"]
    (tmp_path / "key").write_text("secret")
    with open(tmp_path / "key") as key:
        server.append(f"/dev/fd/{key.fileno()}")
        options = {"pass_fds": [key.fileno()], "preexec_fn": prepare}
        alone, wrapped = run(server, **options), run(proxy_argv(server, tmp_path / "ledger.db"), **options)

    assert "secret" in alone.stdout and wrapped.stderr == alone.stdout


def test_a_script_with_no_shebang_runs_and_a_missing_interpreter_is_named(tmp_path):
    script = tmp_path / "server"
    script.touch(0o755)
    argv = proxy_argv([script, "{}"], tmp_path / "ledger.db")

    script.write_text('echo "$1"')
    assert run(argv).stdout == "{}\n"
    script.write_text("#!/no/such/python\n")
    assert "the interpreter that the script" in run(argv).stderr


ECHOES_SIGNALS = """
import signal, sys
for name in "HUP", "INT", "QUIT", "USR1", "USR2", "WINCH":
    signal.signal(signal.Signals["SIG" + name], lambda number, _: print('{"got": %d}' % number, flush=True))
print("{}", flush=True)
sys.stdin.read()
"""


def test_each_signal_reaches_the_server_as_itself(tmp_path):
    with Proxy([sys.executable, "-c", ECHOES_SIGNALS], ledger=tmp_path / "ledger.db") as proxy:
        proxy.receive()
        for number in (signal.SIGHUP, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2, signal.SIGWINCH, signal.SIGINT):
            proxy.process.send_signal(number)
            assert proxy.receive().get("got") == number
        assert proxy.close() == 0


@pytest.mark.parametrize(
    ("ending", "script"),
    [
        ("stdin", "echo {}; cat; sleep 3; : >saved"),
        # The launcher dies at once, and the server behind it still has work to do.
        ("term", """sh -c 'trap "sleep 3; : >saved; exit" TERM; echo {}; while :; do sleep 1; done' & wait"""),
    ],
)
def test_a_slow_server_gets_its_grace_to_save(tmp_path, ending, script):
    with Proxy(["sh", "-c", script], ledger=tmp_path / "ledger.db", cwd=tmp_path) as proxy:
        proxy.receive()
        proxy.process.terminate() if ending == "term" else proxy.close()
        proxy.process.wait(PATIENCE_SECONDS)

    assert (tmp_path / "saved").exists()


def test_a_server_that_is_suspended_for_using_the_terminal_is_reported(tmp_path):
    done = run(proxy_argv(["sh", "-c", "kill -s TTIN $$"], tmp_path / "ledger.db", "--grace", "0"))
    assert "tried to use the terminal" in done.stderr and "the server was killed" in done.stderr
