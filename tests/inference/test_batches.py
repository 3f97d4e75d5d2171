"""A call that writes several things, on a server that reads one at a time."""

import pytest


@pytest.mark.parametrize(
    ("sent", "stored", "due"),
    [
        ([1, 2], [1, 2], "observed"),
        ([1, 2], [1], "suspect"),
        ([1, 2], [], "suspect"),
        pytest.param([1, 2, 3, 4], [1, 2, 3, 4], "unconfirmed", id="more things than looks"),
        pytest.param([1, 2, 3, 4], [1, 2, 3], "suspect", id="the last is lost"),
    ],
)
def test_each_thing_is_read(desk, sent, stored, due):
    desk.tickets |= {id: {"id": id, "priority": "low"} for id in sent}

    def store():
        desk.tickets |= {id: {"id": id, "priority": "high"} for id in stored}

    assert desk.call("update_tickets", store, ticket_ids=sent, priority="high").reason == due
    assert len(desk.looks) <= 6


def test_new_things_with_ids_of_their_own(desk):
    tickets = [{"id": 1, "title": "One"}, {"id": 2, "title": "Two"}]

    def store():
        desk.tickets |= {1: tickets[0], 2: {"id": 2, "title": "Tw"}}

    assert "Two" in desk.call("create_tickets", store, tickets=tickets).summary
    assert desk.verifier.verdicts()[-1].reason == "suspect"
