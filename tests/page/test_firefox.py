"""The main path in Firefox ESR, as the system has it. Playwright drives it over WebDriver BiDi."""

import subprocess
from pathlib import Path

import pytest

from tests.page.ledgers import report, ui
from tests.support import install

pytestmark = pytest.mark.slow

PLAYWRIGHT = "playwright==1.62.0"
"""In an environment of its own, since later ones open each page with a command that the ESR does not know."""


def test_the_file_and_the_live_page(worked):
    firefox = install.program("firefox-esr", "Install it, as `tests/run -m slow` does with `apt-get`.")
    python = install.venv(PLAYWRIGHT) / "bin/python"
    with ui(worked) as live:
        script = [python, "-m", "tests.page.in_firefox", firefox, report(worked).as_uri(), live]
        subprocess.run(script, cwd=Path(__file__).parents[2], check=True)
