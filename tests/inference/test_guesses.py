"""Where the evidence is only a guess, a call is neither VERIFIED nor `suspect`. Each case stands for a kind."""

from datetime import UTC, datetime

import pytest

NOW = "the present time"
TASK = {"id": "t1", "title": "Fix login", "status": "open", "assignee": "ana", "labels": ["web", "ui"], "body": "Old"}
OTHER = TASK | {"id": "t2", "title": "Other"}


def play(desk, read, answers, tool, sent):
    name, *parameters = read.split()
    desk.offer(name, lambda **_: answers[0], *parameters)
    return desk.call(tool, lambda: answers.pop(0), {"id": "t1"}, **sent).reason


# The tool, what it is sent, and the fields that the task has before and after.
FAULTY = {
    "a value is only in a history": ("assign_task", {"user": "zoe"}, {"events": []}, {"events": [{"user": "zoe"}]}),
    "a value is in another field": ("set_start", {"date": "2041-05-05"}, {"end": None}, {"end": "2041-05-05"}),
    "a comment becomes the body": ("add_comment", {"body": "Hi"}, {"body": ""}, {"body": "Hi"}),
    "a field of another name is not cleared": ("update_task", {"title": "N", "tags": []}, {}, {"title": "N"}),
    "a due date becomes now": ("update_task", {"title": "N"}, {"due": "2999-01-01"}, {"title": "N", "due": NOW}),
    "a value looks like a counter": ("update_task", {"title": "N"}, {"points": 3}, {"title": "N", "points": 2}),
    "a name is like a state": (
        "close_task",
        {},
        {"open_issues": "Why so?"},
        {"status": "closed", "open_issues": "x"},
    ),
    "a list is shuffled": ("update_task", {"title": "N"}, {"steps": ["a", "b"]}, {"title": "N", "steps": ["b", "a"]}),
    "an item is at the wrong end": ("prepend_step", {"step": "b"}, {"steps": ["a"]}, {"steps": ["a", "b"]}),
    "a list gains a stranger": ("update_task", {"title": "N"}, {"members": []}, {"title": "N", "members": [{"id": 2}]}),
    "an unknown verb overwrites": ("deposit", {"amount": 2}, {"amount": 9}, {"amount": 2}),
    "half of two things is done": ("update_and_close_task", {"title": "N"}, {}, {"title": "N"}),
    "the whole is marked for its parts": ("complete_steps", {}, {"steps": ["a"]}, {"status": "done"}),
    "a delete for good only marks": ("delete_task", {"permanent": True}, {}, {"deleted": True}),
}
HONEST = {
    "a mark of a state goes": (
        "reopen_task",
        {},
        {"status": "closed", "fix": "a1"},
        {"status": "open", "fix": None},
    ),
    "the verb hints at the loss": ("unassign_task", {}, {}, {"assignee": None}),
    "an argument hints at the loss": ("update_task", {"labels_to_remove": ["ui"]}, {}, {"labels": ["web"]}),
    "a word stands for a value": ("update_task", {"assignee": "me"}, {}, {"assignee": "zoe"}),
    "a text is wrapped": ("update_task", {"body": "New"}, {}, {"body": "# Fix login\n\nNew"}),
    "a name becomes an id": ("update_task", {"team": "Web"}, {"team": "t_41"}, {"team": "t_87"}),
    "a number changes its unit": ("update_task", {"cost": 12.5}, {"cost": 100}, {"cost": 1250}),
    "a map is replaced": ("update_task", {"meta": {"b": 2}}, {"meta": {"a": 1}}, {"meta": {"b": 2}}),
    "a history is a window": ("update_task", {"title": "N"}, {"log": [3, 2, 1]}, {"title": "N", "log": [4, 3, 2]}),
    "a map is an instruction": ("update_task", {"body": {"op": "delete"}}, {}, {"body": None}),
    "a value has a longer name": ("update_task", {"tries": 6}, {"tries": 1}, {"tries": 0, "max_tries": 6}),
    "a line is rewritten": ("edit_task", {"line": "b c"}, {"lines": ["a b", "x y"]}, {"lines": ["a b", "> b c"]}),
    "the call names what goes": ("update_task", {"change": "labels-=ui"}, {}, {"labels": ["web"]}),
    "a title is capitalised": ("update_task", {"title": "Fix the login"}, {}, {"title": "Fix the Login"}),
    "a key names an entry": ("set_metadata", {"key": "owner", "value": None}, {"key": "WEB"}, {"size": 2}),
    "it has ended under another word": ("close_task", {}, {"status": "done"}, {}),
}


@pytest.mark.parametrize("case", FAULTY | HONEST)
def test_a_write_to_a_thing(desk_of, case):
    tool, sent, old, new = (FAULTY | HONEST)[case]
    new = {name: datetime.now(UTC).isoformat() if value is NOW else value for name, value in new.items()}

    assert play(desk_of(), "get_task id", [TASK | old, TASK | old | new], tool, {"id": "t1", **sent}) == "unconfirmed"


@pytest.mark.parametrize(
    ("tool", "sent", "stored"),
    [
        pytest.param("create_task", {"summary": "A", "details": "B"}, {"title": "B", "body": "A"}, id="swapped"),
        pytest.param("create_task", {"level": "low"}, {"priority": "low"}, id="a default by chance"),
        pytest.param("create_task", {"title": "A"}, {"title": "A", "created_at": "2020-01-01"}, id="an old one"),
        pytest.param("create_task", {"title": "A"}, {"title": "A", "status": "failed"}, id="one that failed"),
        pytest.param("create_tasks", {"tasks": [{"title": "A"}] * 2}, {"title": "A"}, id="one for two"),
    ],
)
def test_a_new_thing(desk_of, tool, sent, stored):
    assert play(desk_of(), "get_task id", [None, {"id": "t1", **stored}], tool, sent) == "unconfirmed"


@pytest.mark.parametrize(
    ("tool", "sent", "before", "after"),
    [
        pytest.param("delete_task", {}, [TASK, OTHER | {"parent_id": "t1"}], [], id="its children go too"),
        pytest.param("delete_task", {"cascade": True}, [TASK, OTHER], [OTHER], id="more was asked for"),
        pytest.param(
            "move_task", {"to": "done"}, {"open": [TASK, OTHER]}, {"open": [OTHER], "done": [TASK]}, id="moved"
        ),
    ],
)
def test_a_thing_that_leaves_a_list(desk_of, tool, sent, before, after):
    assert play(desk_of(), "list_tasks", [before, after], tool, {"id": "t1", **sent}) == "unconfirmed"


@pytest.mark.parametrize("tool", ["unlink_task", "delete_attachment"])
def test_a_thing_is_gone_where_only_a_part_was_to_go(desk_of, tool):
    assert play(desk_of(), "get_task id", [TASK, None], tool, {"id": "t1"}) == "unconfirmed"


def test_a_value_that_was_once_stored_as_it_was_sent_is_not_excused(desk):
    for stored, due in (("New", "observed"), ("Newer, and more", "suspect")):
        store = lambda: desk.tickets[7].update(title=stored)  # noqa: B023, E731
        assert desk.call("update_ticket", store, id=7, title=stored.partition(",")[0]).reason == due


def test_the_name_of_an_envelope_excuses_nothing_in_it(desk_of):
    answers = [{"task": TASK}, {"task": TASK | {"assignee": "zoe", "body": "Gone"}}]

    assert play(desk_of(), "get_task id", answers, "delegate_task", {"id": "t1", "assignee": "zoe"}) == "unconfirmed"


@pytest.mark.parametrize(
    ("tool", "sent", "old", "new", "due"),
    [
        ("update_task", {"title": "N"}, {"full_title": "t1: Fix login"}, {"title": "N", "full_title": "t1: N"}, True),
        ("update_task", {"title": "N"}, {"full_title": "t1: Fix login"}, {"title": "N", "full_title": "N"}, False),
        ("update_task", {"title": "N"}, {"body": "Fix login now"}, {"title": "N", "body": "N now"}, False),
        ("set_blocker", {"reason": "A key"}, {"reason": None}, {"reason": "A key", "status": "blocked"}, True),
        ("set_blocker", {"reason": "A key"}, {"reason": None}, {"reason": "A key", "status": "done"}, False),
    ],
)
def test_another_field_may_only_follow_from_the_call(desk_of, tool, sent, old, new, due):
    reason = play(desk_of(), "get_task id", [TASK | old, TASK | old | new], tool, {"id": "t1", **sent})

    assert reason == ("observed" if due else "unconfirmed")


@pytest.mark.parametrize(("stored", "due"), [("dark", "observed"), ("light", "suspect")])
def test_settings_need_no_identifier(desk_of, stored, due):
    answers = [{"theme": "light", "size": 3}, {"theme": stored, "size": 3}]

    assert play(desk_of(), "get_settings", answers, "update_settings", {"theme": "dark"}) == due


@pytest.mark.parametrize(("sent", "due"), [({}, "unconfirmed"), ({"hard": True}, "suspect")])
def test_a_thing_that_a_list_hides_is_not_gone_while_its_own_read_finds_it(desk, sent, due):
    desk.offer("list_tickets", lambda: [one for one in desk.tickets.values() if not one["archived"]])

    assert desk.call("delete_ticket", lambda: desk.tickets[7].update(archived=True), id=7, **sent).reason == due


def test_a_list_alone_does_not_show_that_a_thing_is_gone_for_good(desk_of):
    sent = {"id": "t1", "permanent": True}

    assert play(desk_of(), "list_tasks", [[TASK, OTHER], [OTHER]], "delete_task", sent) == "unconfirmed"


@pytest.mark.parametrize(
    ("after", "due"),
    [('Found:\n{"id": "t1", "title": "N"}\n\nIt is in sync.', "observed"), ('{"id": "t1"}\n\nN', "unconfirmed")],
)
def test_data_between_words_is_data_unless_only_the_words_change(desk_of, after, due):
    before = after.replace("N", "Old")

    assert play(desk_of(), "get_task id", [before, after], "update_task", {"id": "t1", "title": "N"}) == due


@pytest.mark.parametrize(("stored", "due"), [('{"allow": true}', "observed"), ('{"allow": 1}', "suspect")])
def test_a_map_that_is_kept_as_text(desk_of, stored, due):
    answers, sent = [TASK | {"policy": "{}"}, TASK | {"policy": stored}], {"id": "t1", "policy": {"allow": True}}

    assert play(desk_of(), "get_task id", answers, "update_task", sent) == due


@pytest.mark.parametrize(
    ("after", "is_gone"),
    [
        ({"error": "Task t1 not found", "task_id": "t1"}, True),
        ({"error": "The file of t1 was not found", "task_id": "t1", "title": "Fix login"}, False),
    ],
)
def test_an_answer_that_only_says_that_the_thing_is_not_found(desk_of, after, is_gone):
    reason = play(desk_of(), "get_task id", [{"task": TASK}, after], "delete_task", {"id": "t1"})

    assert (reason == "observed") is is_gone


def test_a_read_of_a_things_neighbours_need_not_show_its_update(desk_of):
    sent = {"task_id": "t1", "title": "N"}

    assert play(desk_of(), "get_linked_tasks task_id", [None, None], "update_task", sent) == "unconfirmed"
