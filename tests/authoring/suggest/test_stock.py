"""A number that is sent may be an amount to add, and not the number that will be read."""

import sys
from pathlib import Path

import pytest

from tests.authoring.suggest.trials import suggest
from tests.support.stdio import Proxy

SERVER = [sys.executable, Path(__file__).with_name("stock_server.py")]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stock")
    (folder / "c.yaml").write_text(suggest("--", *SERVER).replace("    settle: 1s\n", ""))  # this server never lags
    with Proxy(SERVER, ledger=folder / "l.db", options=["-c", folder / "c.yaml", "--budget", "20s"]) as proxy:
        proxy.initialize()
        yield proxy


@pytest.mark.parametrize(
    ("tool", "name", "more", "lost", "honest"),
    [
        pytest.param("add_item", "a", {}, "UNKNOWN", "UNKNOWN", id="as much again"),
        pytest.param("add_item", "a", {"quantity": 1}, "UNKNOWN", "UNKNOWN", id="more of a thing"),
        pytest.param("add_bin", "new", {}, "FAILED", "VERIFIED", id="a new thing in a list"),
        pytest.param("add_bin", "a", {}, "UNKNOWN", "UNKNOWN", id="as much again in a list"),
        pytest.param("add_bin", "a", {"quantity": 1}, "FAILED", "UNKNOWN", id="more of a thing in a list"),
        pytest.param("update_item_quantity", "b", {"how": "add"}, "UNKNOWN", "UNKNOWN", id="told to add"),
        pytest.param("update_item_quantity", "c", {}, "UNKNOWN", "UNKNOWN", id="adding by default"),
        pytest.param("update_item_quantity", "d", {"how": "set", "quantity": 2}, "FAILED", "UNKNOWN", id="set"),
        pytest.param("update_item", "e", {}, "UNKNOWN", "UNKNOWN", id="a tool described as adding"),
        pytest.param("change_item", "f", {}, "UNKNOWN", "UNKNOWN", id="a field described as a change"),
        pytest.param("set_item", "g", {"quantity": 2}, "FAILED", "VERIFIED", id="add or replace"),
    ],
)
def test_an_amount_is_not_taken_for_a_total(client, tool, name, more, lost, honest):
    def status(lose):
        client.call("lose", on=lose)
        return client.request("tools/call", {"name": tool, "arguments": {"name": name, "quantity": 5} | more}).status

    assert (status(lose=True), status(lose=False)) == (lost, honest)


def test_a_thing_that_is_removed_from_something_may_stay(client):
    def status(lose, **more):
        client.call("lose", on=lose)
        return client.request("tools/call", {"name": "remove_item", "arguments": {"name": "h", **more}}).status

    assert [status(False, shelf_id="top"), status(True), status(False)] == ["UNKNOWN", "FAILED", "VERIFIED"]
