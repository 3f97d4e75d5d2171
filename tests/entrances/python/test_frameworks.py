"""The adapters, on the real frameworks. Those have an environment of their own, where `frameworks/` is run."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.support import install
from tests.test_versions import PROJECT

ROOT = Path(__file__).parents[3]
PINS = {
    "openai-agents": "0.30.0",
    "pydantic-ai-slim": "2.84.0",
    "langchain": "1.7.1",
    "langgraph": "1.3.6",
    "google-adk": "2.17.1",
}
AS_LANGGRAPH_API_ASKS = ("protobuf<7", "grpcio<1.82")


@pytest.fixture(scope="module")
def run_pytest():
    pins = [f"{name}=={version}" for name, version in PINS.items()]
    needed = [*pins, *AS_LANGGRAPH_API_ASKS, *PROJECT["dependencies"], "pytest"]
    python = install.venv(*needed, no_deps=[install.CHECKOUT], precompiled=False) / "bin/python"

    env = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}

    def run(folder, *options):
        argv = [
            python,
            "-m",
            "pytest",
            "-q",
            "-c",
            "/dev/null",
            "-p",
            "no:cacheprovider",
            "--confcutdir",
            ".",
            *options,
        ]
        done = subprocess.run([*argv, "."], cwd=folder, env=env, capture_output=True, text=True)
        assert done.returncode == 0, (done.stdout + done.stderr)[-8000:]
        return done.stdout

    return run


def test_the_adapters_and_the_manual_s_examples(run_pytest):
    run_pytest(Path(__file__).with_name("frameworks"), "-o", "python_files=check_*.py")


def test_pytest_scores_an_agent_as_the_manual_shows(run_pytest):
    manual = (ROOT / "docs/python.md").read_text()
    shown = manual.partition("$ pytest -q examples/python\n")[2].partition("```")[0]

    assert shown.endswith("8 of 9.\n") and shown in run_pytest(ROOT / "examples/python")


def test_the_manual_names_the_versions_that_are_tested():
    manual = (ROOT / "docs/python.md").read_text()
    assert [name for name, version in PINS.items() if f"{name.removesuffix('-slim')} {version}" not in manual] == []
