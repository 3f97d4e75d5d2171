"""What a tool's earlier calls have shown makes later verdicts surer, and must never make one false."""

import pytest


def reasons(desk, tool, *calls):
    """Each call is what is sent, and what is then stored."""
    return [
        desk.call(tool, lambda stored=stored: desk.tickets[7].update(stored), id=7, **sent).reason
        for sent, stored in calls
    ]


@pytest.mark.parametrize(
    ("first", "labels", "sent", "stored", "due"),
    [
        ({"remove_labels": ["web"]}, ["ui"], {"remove_labels": ["ui"]}, ["ui"], "suspect"),
        ({"add_labels": ["ui"]}, ["web", "ui"], {"add_labels": ["bug"]}, ["web", "ui", "bug"], "observed"),
        ({"add_labels": ["ui"]}, ["web", "ui"], {"add_labels": ["bug"]}, ["bug"], "suspect"),
    ],
)
def test_an_argument_that_changed_a_field_is_not_taken_to_set_it(desk, first, labels, sent, stored, due):
    desk.tickets[7]["labels"] += ["ui"] * ("remove_labels" in first)

    calls = (first, {"labels": labels}), (sent, {"labels": stored})

    assert reasons(desk, "update_ticket", *calls) == ["observed", due]


@pytest.fixture
def prose(desk_of):
    desk = desk_of()
    desk.offer("get_ticket", lambda id: "Ticket {id}, {priority}\n{title}".format(**desk.tickets[id]), "id")
    return desk


def test_a_text_that_usually_turns_up_in_prose_is_missed(prose):
    honest = {"title": "Pay the rent", "priority": "high"}
    lossy = {"title": "Pay the bills", "priority": "urgent"}, {"priority": "urgent"}

    assert reasons(prose, "update_ticket", lossy, (honest, honest), lossy) == ["unconfirmed", "unconfirmed", "suspect"]
    assert 'You sent title "Pay the bills". get_ticket does not show it.' in prose.verifier.verdicts()[-1].summary


@pytest.mark.parametrize("later", ["me", "2041-05-05", "user 12", "a long story " * 20])
def test_a_text_that_a_server_may_put_in_other_words_is_not_missed(prose, later):
    calls = [({"owner": "zoe"}, {"title": "zoe"}), ({"owner": later}, {"title": "ana"})]

    assert reasons(prose, "update_ticket", *calls) == ["unconfirmed", "unconfirmed"]


def test_a_text_that_never_turns_up_is_not_missed(prose):
    calls = [({"priority": level, "reason": f"It is {level}."}, {"priority": level}) for level in ("high", "urgent")]

    assert reasons(prose, "update_ticket", *calls) == ["unconfirmed", "unconfirmed"]
