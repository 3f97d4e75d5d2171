"""What a proxy tells its operator at the start, before any call."""

import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.processes import wait_until
from tests.support.stdio import Client, effectcheck, proxy_argv


def test_a_ledger_that_cannot_be_used_is_named_before_the_first_write(tmp_path):
    with subprocess.Popen(
        proxy_argv(["cat"], ledger=tmp_path), stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as proxy:
        warning = proxy.stderr.readline().decode()

    assert "will not be recorded" in warning and "is not a file" in warning


def test_so_is_a_ledger_that_can_only_be_read(tmp_path):
    ledger = tmp_path / "l.db"
    with Client(proxy_argv(["cat"], ledger)):
        wait_until(ledger.exists, "the ledger is made")
    ledger.chmod(0o444)
    obey_permissions = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)

    with Client([*obey_permissions, *proxy_argv(["cat"], ledger)]) as proxy:
        wait_until(lambda: "will not be recorded" in proxy.stderr, "the proxy warns")


def test_a_person_at_a_terminal_is_told_what_the_proxy_waits_for(tmp_path):
    keyboard, terminal = pty.openpty()
    try:
        typed = subprocess.run(proxy_argv(["true"], ledger=tmp_path / "l.db"), stdin=terminal, capture_output=True)
    finally:
        os.close(keyboard)
        os.close(terminal)

    assert b"waiting for an MCP client" in typed.stderr
    assert not effectcheck("proxy", "--ledger", tmp_path / "l.db", "--", "true").stderr


@pytest.mark.parametrize("tool", ["get_ticket", "get_tickets"])
def test_a_users_pack_that_does_not_fit_the_server_is_named_once(tmp_path, tool):
    (tmp_path / "tickets.yaml").write_text(f"version: 1\nserver: {{tools: {{{tool}: [id]}}}}\n")
    (tmp_path / "c.yaml").write_text("version: 1\npacks: {tickets: ./tickets.yaml}\n")
    server = [sys.executable, Path(__file__).parents[2] / "examples/tutorial/server.py"]

    with Client(proxy_argv(server, "l.db", "-c", "c.yaml"), cwd=tmp_path) as proxy:
        proxy.initialize()
        assert proxy.tools() == proxy.tools()

    warning = "the pack tickets is not used, since the server differs: it has no get_tickets"
    assert proxy.stderr.count(warning) == proxy.stderr.count("the pack") == (tool == "get_tickets")
