"""The tutorial runs in one shell, and prints what its page shows. tests/test_install.py covers the install."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
STEP = re.compile(r"^\$ (.*<<'END'\n(?:.*\n)*?END|.*)\n((?:(?!\$ |```).*\n)*)", re.M)
"""A command, with its here-document, and its output."""


def test_each_command_prints_what_the_page_shows(tmp_path):
    steps = STEP.findall((ROOT / "docs/tutorial.md").read_text())
    folder = shutil.copytree(ROOT / "examples/tutorial", tmp_path / "tutorial")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    script = "exec 2>&1\n" + "".join(f"{command}\necho '<end>'\n" for command, _ in steps)

    env = os.environ | {"PATH": path, "EFFECTCHECK_BUDGET": "20s"}
    done = subprocess.run(["bash", "-ec", script], cwd=folder, env=env, capture_output=True, text=True)

    assert done.returncode == 0, done.stdout
    assert steps[-1][0] == "effectcheck gate"
    for (command, shown), printed in zip(steps, done.stdout.split("<end>\n")[:-1], strict=True):
        pattern = re.sub(r"01K\w{23}", r"\\w{26}", re.escape(shown)).replace(r"\.\.\.", ".*")
        assert re.fullmatch(pattern, printed), f"{command}\n{printed}"
