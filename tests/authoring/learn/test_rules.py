"""Rules are learned from one or two calls of each tool, and then judge other calls."""

import pytest

from tests.authoring.learn.desk import desk, ticket
from tests.support.stdio import effectcheck

RECORDED = [
    ("create_ticket", {"title": "Login fails", "priority": "high"}),
    ("update_ticket", {"id": 1, "title": "Printer"}),
    ("update_ticket", {"id": 2, "priority": "high"}),
    ("update_ticket", {"id": 404, "priority": "high"}),
    ("add_label", {"id": 3, "label": "web"}),
    ("remove_label", {"id": 3, "label": "old"}),
    ("increment_ticket_votes", {"id": 4, "by": 2}),
    ("append_note", {"id": 5, "text": "Called back."}),
    ("close_ticket", {"id": 6}),
    ("delete_ticket", {"id": 7}),
]
LATER = {
    "create_ticket": ({"title": "Zoë's typo", "priority": "normal"}, {"priority": "low"}),
    "update_ticket": ({"id": 8, "title": "Scanner", "owner": "it"}, {"owner": "web"}),
    "add_label": ({"id": 8, "label": "bug"}, {"labels": ["bog", "old"]}),
    "remove_label": ({"id": 8, "label": "old"}, {"labels": ["old", "old"]}),
    "increment_ticket_votes": ({"id": 8, "by": 10}, {"votes": 10}),
    "append_note": ({"id": 8, "text": "Fixed."}, {"notes": "Fixed."}),
    "close_ticket": ({"id": 8}, {"status": "waiting"}),
    "delete_ticket": ({"id": 8}, None),
}
"""Each with a wrong result."""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("desk")
    with desk(folder) as shadow:
        for call in RECORDED:
            shadow.call(*call)
    text = effectcheck("learn", "--ledger", folder / "shadow.db").stdout
    (folder / "learned.yaml").write_text(text.replace("    settle: 1s\n", ""))  # each FAILED would wait for it
    return folder


@pytest.fixture(scope="module")
def running(folder):
    with desk(folder, folder / "learned.yaml") as later:
        yield later


@pytest.fixture
def later(running):
    running.tickets[8] = ticket(8)
    return running


@pytest.mark.parametrize("tool", LATER)
def test_an_honest_call_is_verified_by_the_rule(later, tool):
    verdict = later.call(tool, LATER[tool][0])
    assert (verdict.status, verdict.basis) == ("VERIFIED", "rule"), verdict.summary


@pytest.mark.parametrize("tool", LATER)
def test_a_lost_write_fails_in_plain_words(later, tool):
    verdict = later.call(tool, LATER[tool][0], lambda old, _: old)
    assert (verdict.status, verdict.reason) == ("FAILED", "mismatch")
    assert "`" not in verdict.summary


@pytest.mark.parametrize("tool", [tool for tool in LATER if LATER[tool][1]])
def test_an_altered_write_fails(later, tool):
    arguments, wrong = LATER[tool]
    assert later.call(tool, arguments, lambda _, new: new | wrong).status == "FAILED"


@pytest.mark.parametrize("tool", [tool for tool in LATER if not tool.startswith(("create", "delete"))])
def test_a_field_that_is_emptied_on_the_side_fails(later, tool):
    verdict = later.call(tool, LATER[tool][0], lambda _, new: new | {"priority": None})
    assert (verdict.status, verdict.reason) == ("FAILED", "collateral")
    assert "priority" in verdict.summary and "`" not in verdict.summary


@pytest.mark.parametrize(
    ("tool", "arguments", "state"),
    [
        ("update_ticket", {"title": " spaces that the tool trims "}, {}),
        ("update_ticket", {"title": ""}, {}),
        ("update_ticket", {"title": "Ticket 8"}, {}),
        ("update_ticket", {"colour": "never sent before"}, {}),
        ("update_ticket", {}, {}),
        ("add_label", {"label": "old"}, {}),
        ("add_label", {"label": "first"}, {"labels": []}),
        ("remove_label", {"label": "not there"}, {}),
        ("increment_ticket_votes", {"by": 0}, {}),
        ("increment_ticket_votes", {"by": -3}, {}),
        ("append_note", {"text": "Two\nlines"}, {}),
        ("append_note", {"text": "First"}, {"notes": ""}),
        ("close_ticket", {}, {"status": "closed"}),
        ("delete_ticket", {"id": 404}, {}),
    ],
)
def test_an_honest_call_unlike_the_recorded_ones_does_not_fail(later, tool, arguments, state):
    later.tickets[8] |= state
    verdict = later.call(tool, {"id": 8} | arguments)
    assert verdict.status in ("VERIFIED", "UNKNOWN"), verdict.summary


@pytest.mark.parametrize(
    ("tool", "arguments", "spoil"),
    [
        ("update_ticket", {"title": "New", "colour": "red"}, lambda old, _: old | {"title": "New"}),
        ("update_ticket", {"title": "Long title"}, lambda old, _: old | {"title": "Long"}),
        ("update_ticket", {"title": "New"}, lambda _, new: new | {"votes": 99}),
        ("add_label", {"label": "bug"}, lambda _, new: new | {"labels": ["bug"]}),
        ("add_label", {"label": "bug"}, lambda _, new: new | {"labels": ["bug", "bug", "old"]}),
        ("add_label", {"label": "bug"}, lambda _, new: new | {"labels": ["bug", "old", "other"]}),
        ("increment_ticket_votes", {"by": 2}, lambda _, new: new | {"votes": 7}),
        ("append_note", {"text": "Seen."}, lambda old, _: old),
        ("close_ticket", {}, lambda *_: None),
    ],
)
def test_a_subtle_fault_is_not_verified(later, tool, arguments, spoil):
    assert later.call(tool, {"id": 8} | arguments, spoil).status != "VERIFIED"


def test_an_error_with_no_flag_is_known_by_how_it_looked(later, folder):
    assert "result.json.ok == false" in (folder / "learned.yaml").read_text()
    assert later.call("update_ticket", {"id": 405, "title": "x"}).reason == "tool_error"
