"""Drafts for tools that are read back one thing at a time, run against a server made with the official SDK."""

import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from effectcheck.authoring.suggest.mcp import draft_mcp
from effectcheck.config.load import load
from tests.authoring.suggest.trials import suggest
from tests.support.processes import background, free_port
from tests.support.stdio import Proxy

SERVER = [sys.executable, Path(__file__).with_name("notes_server.py")]
LOST = "lose me"


@pytest.fixture(scope="module")
def draft():
    return suggest("--", *SERVER)


@pytest.fixture(scope="module")
def client(draft, tmp_path_factory):
    folder = tmp_path_factory.mktemp("notes")
    (folder / "c.yaml").write_text(draft)
    with Proxy(SERVER, ledger=folder / "l.db", options=["-c", folder / "c.yaml", "--budget", "20s"]) as proxy:
        proxy.initialize()
        yield proxy


def note(client, title):
    reply = client.call("create_note", title=title, body="old")
    assert reply.status == "VERIFIED"
    return reply.result["structuredContent"]["id"]


def test_honest_writes_are_verified(client):
    key = note(client, "Milk")
    assert client.call("update_note", note_id=key, body="new").status == "VERIFIED"
    assert client.call("delete_note", note_id=key).status == "VERIFIED"


@pytest.mark.slow
def test_a_url_gives_the_same_rules_as_a_command(draft):
    with background([*SERVER, str(port := free_port())], port=port):
        by_url = suggest("--upstream", f"http://127.0.0.1:{port}/mcp")
    assert by_url.replace(f"upstream: http://127.0.0.1:{port}\n", "") == draft


def test_an_argument_that_cannot_be_read_back_or_is_not_known_is_not_verified(client):
    assert client.call("create_note", title="Milk", body="Oat", notify=True).reason == "undecidable"
    assert client.call("create_note", title="Milk", body="Oat", colour="red").reason == "undecidable"
    assert client.call("delete_note", note_id=note(client, "Tea"), keep_a_copy=True).reason == "undecidable"


def test_lost_writes_fail(client):
    key = note(client, LOST)
    assert client.call("create_note", title="Milk", body=LOST).reason == "mismatch"
    assert client.call("update_note", note_id=key, body="new").reason == "mismatch"
    assert client.call("delete_note", note_id=key).reason == "mismatch"


def test_a_null_for_an_optional_argument_and_a_dry_run_raise_no_alarm(client):
    key = note(client, "Milk")
    assert client.call("update_note", note_id=key, title=None, body="new").reason == "observed"
    assert client.call("update_note", note_id=key, body="newer", dry_run=True).reason == "no_rule"


def test_a_read_in_prose_shows_a_lost_text_but_does_not_prove_a_new_one(client):
    client.call("save_page", key="a", text="first")
    assert client.call("save_page", key="a", text="second").status == "UNKNOWN"
    assert client.call("save_page", key="a", text=LOST).reason == "mismatch"


def test_a_delete_is_judged_by_a_read_that_reports_absence_in_plain_words(client):
    assert [client.call("delete_draft", key=key).reason for key in ("a", "a", LOST)] == [
        "observed",
        "no_match",
        "mismatch",
    ]


def test_an_earlier_twin_in_a_list_does_not_pass_for_a_new_thing(client):
    assert [client.call("add_todo", text="Milk").status for _ in range(2)] == ["VERIFIED", "FAILED"]


def test_a_list_that_is_there_anyway_must_gain_the_new_thing(client):
    key = note(client, "Milk")
    statuses = [client.call("create_comment", note_id=key, text=text).status for text in (LOST, "Oat")]
    assert statuses == ["FAILED", "VERIFIED"]


def test_a_delete_has_no_rule_if_its_read_does_not_say_what_is_absent(draft):
    assert "#   delete_page: read_page has no words by which an absent thing can be told from a failure" in draft
    assert "#   send_mail: no read is named after the same thing" in draft


@pytest.mark.parametrize("name", ["save_*", "save_${HOME}", "save_{{ 1 }}", "save\nmode: shadow"])
async def test_a_tool_s_name_stays_text(name, tmp_path):
    schema = {"properties": {"text": {"type": "string"}}}
    tools = {name: {"inputSchema": schema}, name.replace("save", "get"): {"inputSchema": 7, "outputSchema": schema}}
    (tmp_path / "c.yaml").write_text((await draft_mcp(SimpleNamespace(tools=tools), {})).text())
    config = load(tmp_path / "c.yaml")
    assert not config.rules and config.settings.mode == "enforce"
