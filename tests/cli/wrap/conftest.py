import sys

import pytest

from tests.cli.wrap.home import VARIABLES
from tests.support.stdio import EFFECTCHECK


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty one, so that no test sees the clients of whoever runs it."""
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setattr(sys, "argv", [EFFECTCHECK])  # `wrap` runs in this process, and names its own command
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / ".local/state"))
    for name in VARIABLES:
        monkeypatch.delenv(name, raising=False)
    return tmp_path
