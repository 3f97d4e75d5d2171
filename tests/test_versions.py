"""The versions that pyproject.toml declares are true: the lowest work, and agent frameworks fit beside them."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.support import install

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = [each for name, extra in PROJECT["optional-dependencies"].items() if name != "all" for each in extra]
LOWEST = [re.sub(r">=([^,]+).*", r"==\1", each) for each in (*PROJECT["dependencies"], *EXTRAS)]
BESIDE = ["google-adk", "langchain", "langgraph", "langgraph-api", "openai-agents", "pydantic-ai"]
IMPORT_ALL = """
import importlib, pkgutil, effectcheck, effectcheck_observers
for package in (effectcheck, effectcheck_observers):
    for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        if "__main__" not in module.name and ".adapters." not in module.name:
            importlib.import_module(module.name)
"""


@pytest.fixture(scope="module")
def lowest():
    return install.venv(*LOWEST, no_deps=[install.CHECKOUT]) / "bin"


def passes_with(command, *selection):
    """Other tests pass with this command in place of the usual one."""
    argv = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *selection]
    done = subprocess.run(argv, cwd=ROOT, env={**os.environ, "TESTED_COMMAND": command}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-4000:]


def test_every_module_loads_on_the_lowest_versions(lowest):
    assert all("==" in each for each in LOWEST)
    install.run(lowest / "python", "-c", IMPORT_ALL)


def test_the_demo_and_mcp_over_grpc_work_on_the_lowest_versions(lowest):
    forks = "tests/entrances/grpc/test_verdicts.py::test_observers_can_start_programs_beside_open_calls"
    passes_with(lowest / "effectcheck", "tests/cli/test_demo.py", "tests/entrances/grpc/test_mcp.py", forks)


@pytest.mark.slow
@pytest.mark.timeout(1800)
@pytest.mark.parametrize("folder", ["cli", "control", "entrances", "packs", "telemetry"])
def test_the_command_works_on_the_lowest_versions(lowest, folder):
    # OpenTelemetry 1.45's exporter for gRPC parses the timeout variable itself, as docs/telemetry.md says.
    known = "tests/telemetry/test_variables.py::test_a_value_that_is_not_valid_is_named_and_ignored[grpc]"
    passes_with(lowest / "effectcheck", f"tests/{folder}", "--deselect", known)


def test_no_agent_framework_has_to_be_older_for_our_sake(tmp_path):
    def releases(*more):
        (tmp_path / "wanted.in").write_text("\n".join(BESIDE))
        pins = install.run(install.uv(), "pip", "compile", "--no-annotate", tmp_path / "wanted.in", *more).split()
        return [pin for pin in pins if pin.partition("==")[0] in BESIDE]

    alone = releases()
    assert len(alone) == len(BESIDE)
    assert releases(ROOT / "pyproject.toml") == alone


@pytest.mark.slow
def test_pip_says_that_python_3_15_is_too_new(tmp_path):
    install.run(install.interpreter("3.15"), "-m", "venv", tmp_path)
    with pytest.raises(install.InstallError, match=r"requires a different Python: 3\.15\S* not in '<3.15,>=3.11'"):
        install.run(tmp_path / "bin/pip", "install", ROOT)


@pytest.mark.slow
def test_the_in_process_entrance_works_on_the_newest_python():
    tools = ("pydantic", "pytest", "pytest-asyncio", "pytest-timeout")
    python = install.venv(*PROJECT["dependencies"], *tools, python="3.14", no_deps=[install.CHECKOUT]) / "bin/python"
    install.run(python, "-m", "pytest", "-q", "tests/entrances/python", "-k", "not test_frameworks", cwd=ROOT)
