"""What a client gives its server reaches the server, and does not disturb the proxy."""

import subprocess
import sys

import pytest

from tests.support.processes import PATIENCE_SECONDS
from tests.support.stdio import proxy_argv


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
