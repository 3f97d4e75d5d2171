"""Drafts for tools that write many things at once, and for those that create or update."""

import sys
from pathlib import Path

import pytest

from tests.authoring.suggest.trials import suggest
from tests.support.stdio import Proxy

SERVER = [sys.executable, Path(__file__).with_name("bulk_server.py")]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bulk")
    (folder / "c.yaml").write_text(suggest("--", *SERVER).replace("    settle: 1s\n", ""))  # this server never lags
    with Proxy(SERVER, ledger=folder / "l.db", options=["-c", folder / "c.yaml", "--budget", "20s"]) as proxy:
        proxy.initialize()
        yield proxy


def planted(client, *titles, **more):
    return [client.call("plant", title=title, **more).result["content"][0]["text"] for title in titles]


def test_a_batch_that_is_done_in_part_fails(client):
    for title, status in (("b", "VERIFIED"), ("stuck", "FAILED")):
        assert client.call("bulk_create_tasks", new=[{"title": "a"}, {"title": title}]).status == status
        assert client.call("bulk_delete_tasks", ids=planted(client, "a", title)).status == status


def test_what_the_things_of_a_batch_share_does_not_show_that_all_were_made(client):
    assert client.call("batch_create_tasks", project="home", titles=["a", "stuck"]).status == "UNKNOWN"


def test_a_list_of_ids_is_not_taken_for_one_id(client):
    assert client.call("batch_delete_tasks", ids=planted(client, "a", "stuck")).status == "UNKNOWN"


def test_a_thing_that_was_never_seen_in_the_list_is_not_taken_for_deleted(client):
    gone, stuck = planted(client, "a", "stuck")
    assert client.call("bulk_delete_tasks", ids=[gone, f"#{stuck}"]).status == "UNKNOWN"


def test_a_delete_that_is_narrowed_may_leave_things(client):
    planted(client, "old", "new", project="work")
    assert client.call("delete_tasks", project="work", containing="old").status == "UNKNOWN"
    assert client.call("delete_tasks", project="work").status == "VERIFIED"


def test_an_earlier_twin_does_not_pass_for_a_thing_of_a_batch(client):
    assert client.call("bulk_create_cards", board_id=1, cards=[{"title": "stuck"}]).status != "VERIFIED"
    assert client.call("bulk_create_cards", board_id=1, cards=[{"title": "a"}]).status != "FAILED"


def test_an_upsert_of_a_thing_that_is_there_is_checked(client):
    assert client.call("add_or_update_note", id=100, title="New", body="new").status == "VERIFIED"
    assert client.call("add_or_update_note", id=100, body="newer").status == "UNKNOWN"  # was the title to go?
    assert client.call("add_or_update_note", id=100, body="stuck").status == "FAILED"


@pytest.mark.parametrize("key", [{}, {"id": None}, {"id": 0}, {"id": 999}])
def test_an_upsert_may_choose_the_id_of_a_new_thing(client, key):
    assert client.call("add_or_update_note", title="Tea", **key).status == "UNKNOWN"


def test_a_branch_that_the_read_cannot_be_given_is_not_covered(client):
    assert client.call("create_or_update_page", path="a", content="Hello there", branch="dev").reason == "unconfirmed"
