"""Which tools a look may call, and what the agent reads, on a server of the official SDK."""

import sys
from pathlib import Path

import pytest

from tests.support.stdio import MARKER, Proxy


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("traps")


@pytest.fixture(scope="module")
def proxy(folder):
    server = [sys.executable, Path(__file__).with_name("traps_server.py"), folder / "calls"]
    with Proxy(server, ledger=folder / "ledger.db", options=["--budget", "20s", "--infer-looks", "10"]) as proxy:
        proxy.initialize()
        yield proxy


def test_no_look_calls_a_tool_that_may_write_even_if_the_agent_has(proxy, folder):
    for name, tool in proxy.tools().items():
        if tool["inputSchema"].get("required") == ["id"]:
            proxy.call(name, id=7)
        elif name != "list_tickets" and not tool["inputSchema"].get("required"):
            proxy.call(name)
    (folder / "calls").write_text("")

    assert proxy.call("update_ticket", id=7, priority="high").status == "VERIFIED"
    assert (folder / "calls").read_text().split() == ["get_ticket", "update_ticket", "get_ticket"]


def test_a_list_with_no_annotation_is_called_only_once_the_agent_has_called_it(proxy, folder):
    assert proxy.call("create_ticket", priority="low").reason == "no_rule"
    proxy.call("list_tickets")
    (folder / "calls").write_text("")

    assert proxy.call("create_ticket", priority="high").status == "VERIFIED"
    assert (folder / "calls").read_text().split() == ["list_tickets", "list_tickets"]


def test_a_suspect_reply_says_the_fact_and_is_no_error(proxy):
    reply = proxy.call("update_ticket", id=7, priority="urgent")

    assert (reply.is_error, reply.verdict["basis"]) == (False, "inferred")
    assert reply.texts[-1].startswith(f'{MARKER} UNKNOWN (suspect): You sent priority "urgent". get_ticket still shows')


def test_a_call_that_may_be_a_read_keeps_its_words_and_gets_only_a_status(proxy):
    reply = proxy.call("triage", id=7, priority="blocker")

    assert (reply.texts, reply.reason) == (["Done successfully.", f"{MARKER} UNKNOWN"], "unconfirmed")


def test_no_rule_is_explained_once_for_each_tool(proxy):
    first, second = (proxy.call("send_mail", to="ana@example.com").texts[-1] for _ in range(2))

    assert "No rule covers this call" in first and second == f"{MARKER} UNKNOWN"


@pytest.mark.parametrize(
    ("sql", "is_a_read"),
    [
        ("SELECT * FROM t", True),
        ("-- all\nWITH a AS (SELECT 1) SELECT * FROM a", True),
        ("SELECT 1; DELETE FROM t", False),
        ("WITH a AS (DELETE FROM t RETURNING *) SELECT * FROM a", False),
        ("SELECT * INTO u FROM t", False),
        ("SELECT nextval('s')", False),
        ("EXPLAIN ANALYZE DELETE FROM t", False),
        ("PRAGMA user_version = 2", False),
    ],
)
def test_sql_that_only_reads_makes_a_read(proxy, sql, is_a_read):
    assert (proxy.call("execute_sql", sql=sql).verdict is None) is is_a_read
