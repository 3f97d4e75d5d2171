"""examples/browser and the recipe of docs/sources/browser.md, on the real @playwright/mcp."""

import os
import sys

import pytest

from effectcheck.config.load import load
from tests.support import install
from tests.support.chromium import on_loopback
from tests.support.processes import background, free_port
from tests.support.recipes import ROOT, recipe
from tests.support.stdio import Proxy, effectcheck

EXAMPLE = ROOT / "examples/browser"


def test_the_example_and_the_recipe_are_valid(tmp_path):
    assert load(EXAMPLE / "effectcheck.yaml").rules
    assert load(recipe("sources/browser.md", "A UI action", tmp_path)).obligations


@pytest.mark.slow
def test_a_click_on_a_form_that_fails_validation_is_caught(tmp_path):
    port, browser, ledger = free_port(), on_loopback(tmp_path), tmp_path / "ledger.db"
    env = {"GUESTS_PORT": str(port), "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    program = install.npm("@playwright/mcp@0.0.86") / "node_modules/.bin/playwright-mcp"
    server = [program, "--headless", "--isolated", "--executable-path", browser]
    server += ["--no-sandbox"] if os.geteuid() == 0 else []
    obligation = recipe("sources/browser.md", "A UI action", tmp_path)

    def gate():
        return effectcheck("gate", "--config", obligation, "--ledger", ledger, env=env).returncode

    with (
        background([sys.executable, EXAMPLE / "app.py", str(port)], port=port),
        Proxy(server, ledger=ledger, options=["-c", EXAMPLE / "effectcheck.yaml"], cwd=tmp_path, env=env) as proxy,
    ):
        proxy.initialize()
        proxy.tools()
        assert proxy.call("browser_navigate", url=f"http://127.0.0.1:{port}").verdict is None
        proxy.call("browser_type", target="#name", text="Ada")
        proxy.call("browser_type", target="#email", text="ada.example.com")
        idle = proxy.call("browser_click", target="#name", element="Name field")
        assert (idle.status, idle.reason) == ("VERIFIED", "observed")

        rejected = proxy.call("browser_click", target="form button", element="Add guest button")
        assert (rejected.status, rejected.reason, rejected.is_error) == ("FAILED", "mismatch", True), rejected
        assert [witness["outcome"] for witness in rejected.verdict["evidence"]] == ["violated", "violated"]
        assert rejected.texts[0] in (EXAMPLE / "README.md").read_text()
        assert gate() == 1

        proxy.call("browser_type", target="#email", text="ada@example.com")
        assert proxy.call("browser_click", target="#add").status == "VERIFIED"
        assert gate() == 0
