"""What a user installs works outside the checkout: a wheel and a git URL, on the oldest Python and a new one."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import install, servers
from tests.support.stdio import Client

ROOT = Path(__file__).parents[1]
SHIPPED = ("pyproject.toml", "README.md", "LICENSE", ".gitignore", "proxy", "observers")


def committed_copy(folder):
    """The working tree as a repository of its own, so that the test needs no history and sees uncommitted work."""
    folder.mkdir()
    for name in SHIPPED:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
    for step in (("init",), ("add", "."), (*identity, "commit", "-m", "copy")):
        install.run("git", *step, cwd=folder)
    return folder


@pytest.mark.parametrize(
    ("origin", "python"),
    [
        ("wheel", "3.11"),
        ("git", "3.13"),
        pytest.param("wheel", "3.13", marks=pytest.mark.slow),
        pytest.param("git", "3.11", marks=pytest.mark.slow),
    ],
)
def test_the_demo_and_the_main_job_work_from_an_install(tmp_path, origin, python):
    source = committed_copy(tmp_path / "source")
    requirement = f"git+{source.as_uri()}"
    if origin == "wheel":
        install.run(install.uv(), "build", "--wheel", "--out-dir", tmp_path / "dist", source)
        (requirement,) = (tmp_path / "dist").glob("*.whl")
    install.run(install.uv(), "venv", "--no-project", "--python", install.interpreter(python), tmp_path / "venv")
    install.run(install.uv(), "pip", "install", "--python", tmp_path / "venv/bin/python", requirement)
    shutil.rmtree(source)
    command, work = tmp_path / "venv/bin/effectcheck", tmp_path / "work"
    work.mkdir()
    (work / "app.ini").write_bytes(b"a=1\r\nb=2\r\n")

    without_node = {**os.environ, "PATH": os.devnull}
    demo = subprocess.run([command, "demo"], cwd=work, env=without_node, capture_output=True, text=True, check=True)
    assert (demo.stdout.count("saw   FAILED"), demo.stdout.count("saw   VERIFIED"), demo.stderr) == (5, 3, "")
    assert demo.stdout.count("saw   UNKNOWN (suspect)") == 2
    assert "The gate passed 8 of 9." in demo.stdout

    npx = ["npx", "-y", f"@modelcontextprotocol/server-filesystem@{servers.FILESYSTEM_VERSION}", work]
    with Client([command, "proxy", "--", *npx], cwd=work, env={"EFFECTCHECK_BUDGET": "20s"}) as client:
        client.initialize()
        assert client.call("write_file", path=str(work / "new"), content="x").status == "VERIFIED"
        edit = client.call("edit_file", path=str(work / "app.ini"), edits=[{"oldText": "b=2", "newText": "b=9"}])
        assert (edit.status, edit.reason) == ("FAILED", "collateral")
