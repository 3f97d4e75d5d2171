"""Tools whose names and answers could lead a draft to a false verdict."""

import sys
from pathlib import Path

import pytest

from tests.authoring.suggest.trials import suggest
from tests.support.stdio import Proxy

SERVER = [sys.executable, Path(__file__).with_name("loose_server.py")]
PLAN = {"title": "Plan"}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("loose")
    (folder / "c.yaml").write_text(suggest("--", *SERVER).replace("    settle: 1s\n", ""))  # this server never lags
    with Proxy(SERVER, ledger=folder / "l.db", options=["-c", folder / "c.yaml", "--budget", "20s"]) as proxy:
        proxy.initialize()
        yield proxy


@pytest.mark.parametrize(
    ("tool", "arguments", "lost", "honest"),
    [
        pytest.param("create_project", {"name": "a"}, "FAILED", "VERIFIED", id="absence in plain words"),
        pytest.param("create_project", {"name": "shop", "description": "shop"}, "FAILED", "UNKNOWN", id="an echo"),
        pytest.param("create_project", {"name": "b", "description": "not found"}, "FAILED", "UNKNOWN", id="its words"),
        pytest.param(
            "create_project", {"name": "c", "description": "x' not found"}, "FAILED", "UNKNOWN", id="its form"
        ),
        pytest.param("create_story", {"title": "See story #9"}, "FAILED", "UNKNOWN", id="an id in prose"),
        pytest.param(
            "create_story", {"title": "high load", "priority": "high"}, "FAILED", "UNKNOWN", id="a value in another"
        ),
        pytest.param("update_ticket", {"ticket_id": 1, "status": "done"}, "FAILED", "VERIFIED", id="an envelope"),
        pytest.param("update_page", {"title": "Old", "new_title": "New"}, "FAILED", "UNKNOWN", id="a new name"),
        pytest.param("save_page", PLAN | {"body": "Buy oats"}, "FAILED", "VERIFIED", id="a replacement"),
        pytest.param("save_page", PLAN | {"body": "Go", "mode": "append"}, "UNKNOWN", "VERIFIED", id="an append"),
        pytest.param("edit_page", PLAN | {"old_text": "Buy", "body": "Get"}, "UNKNOWN", "UNKNOWN", id="an edit"),
        pytest.param(
            "update_page_comment", PLAN | {"comment_id": 1, "body": "Hi"}, "UNKNOWN", "UNKNOWN", id="a part's field"
        ),
        pytest.param("add_remark", {"text": "Hi"}, "UNKNOWN", "VERIFIED", id="a twin with no id"),
        pytest.param("add_chore", {"text": "Mop"}, "FAILED", "VERIFIED", id="a twin with an id"),
        pytest.param("add_chore", {"text": "Mow", "list_name": "Yard"}, "UNKNOWN", "UNKNOWN", id="another list"),
        pytest.param("start_machine", {"name": "a"}, "FAILED", "VERIFIED", id="a start of what is there"),
        pytest.param("add_machine", {"name": "a", "pool": "p"}, "UNKNOWN", "UNKNOWN", id="an add of what is there"),
        pytest.param("archive_machine", {"name": "a"}, "FAILED", "VERIFIED", id="a flag"),
        pytest.param("archive_machine", {"name": "b", "remark": "Old"}, "FAILED", "UNKNOWN", id="a flag, and more"),
        pytest.param("pin_machine", {"name": "a", "pinned": False}, "FAILED", "VERIFIED", id="a flag that is sent"),
        pytest.param("update_chore", {"id": 1, "done": True}, "FAILED", "UNKNOWN", id="a list that hides it"),
        pytest.param("update_chore", {"id": 2, "reminder": "9:00"}, "UNKNOWN", "UNKNOWN", id="a field not listed"),
        pytest.param("update_profile", {"name": "a", "email": "z@b.c"}, "UNKNOWN", "UNKNOWN", id="a field not shown"),
        pytest.param("delete_card", {"key": "a", "side": "top"}, "UNKNOWN", "UNKNOWN", id="a delete of a part"),
    ],
)
def test_no_verdict_is_false(client, tool, arguments, lost, honest):
    def status(lose):
        client.call("lose", on=lose)
        return client.request("tools/call", {"name": tool, "arguments": arguments}).status

    assert (status(lose=True), status(lose=False)) == (lost, honest)
