"""Each row of the table in docs/inference.md, and the ways in which a guess could go wrong."""

import pytest

OBSERVED, ALREADY_SO = "VERIFIED observed", "VERIFIED already_so"
SUSPECT, UNCONFIRMED = "UNKNOWN suspect", "UNKNOWN unconfirmed"


def said(verdict):
    return f"{verdict.status} {verdict.reason}"


@pytest.mark.parametrize(
    ("tool", "sent", "stored", "due"),
    [
        ("update_ticket", {"priority": "high"}, {"priority": "high"}, OBSERVED),
        ("update_ticket", {"priority": "high"}, {"priority": "high", "updated_at": 2}, OBSERVED),
        ("update_ticket", {"priority": "low"}, {}, ALREADY_SO),
        ("update_ticket", {"fields": {"priority": "high"}}, {"priority": "high"}, OBSERVED),
        ("update_ticket", {"priority": "high"}, {}, SUSPECT),
        ("update_ticket", {"priority": "high"}, {"updated_at": 2}, SUSPECT),
        ("update_ticket", {"priority": "high"}, {"priority": "medium"}, SUSPECT),
        ("update_ticket", {"priority": "high", "title": "New"}, {"title": "New"}, SUSPECT),
        ("update_ticket", {"title": "A long new title"}, {"title": "A long new"}, SUSPECT),
        ("update_ticket", {"priority": "high"}, {"priority": "high", "labels": []}, SUSPECT),
        ("update_ticket", {"priority": "high"}, {"priority": "high", "title": ""}, SUSPECT),
        ("update_ticket", {"priority": "high"}, {"priority": "high", "title": "Untitled"}, UNCONFIRMED),
        ("update_ticket", {"priority": "high"}, {"priority": "HIGH"}, UNCONFIRMED),
        ("update_ticket", {"priority": "high", "notify": "ana"}, {"priority": "high"}, UNCONFIRMED),
        ("update_ticket", {"priority": "high"}, {"title": "high"}, SUSPECT),
        ("update_ticket", {"add_labels": ["bug"]}, {"labels": ["web", "bug"]}, OBSERVED),
        ("update_ticket", {"add_labels": ["bug"], "remove_labels": ["web"]}, {"labels": ["bug"]}, OBSERVED),
        ("update_ticket", {"remove_labels": ["web"]}, {}, SUSPECT),
        ("update_ticket", {"clear_title": True}, {"title": None}, OBSERVED),
        ("edit_ticket", {"old_text": "fails", "new_text": "works"}, {"title": "Login works"}, OBSERVED),
        ("edit_ticket", {"old_text": "fails", "new_text": "works"}, {"title": "works"}, SUSPECT),
        ("edit_ticket", {"old_text": "fails", "new_text": "works"}, {}, SUSPECT),
        ("edit_ticket", {"old_text": "i", "new_text": "I"}, {"title": "LogIn fails"}, UNCONFIRMED),
        ("edit_append", {"content": " at night"}, {"title": "Login fails at night"}, OBSERVED),
        ("update_ticket", {"priority": "high"}, {"priority": "higher"}, SUSPECT),
        ("update_ticket", {"due": "2041-01-01"}, {"due_date": "2041-01-01"}, OBSERVED),
        ("update_ticket", {"delete": True}, {}, SUSPECT),
        ("escalate_ticket", {"priority": "high"}, {"priority": "high"}, OBSERVED),
        ("add_label", {"label": "bug"}, {"labels": ["web", "bug"]}, OBSERVED),
        ("add_label", {"label": "bug"}, {"labels": ["bug"]}, SUSPECT),
        ("add_label", {"label": "bug"}, {}, SUSPECT),
        ("add_label", {"label": "bug"}, {"labels": ["web", "bug", "bug"]}, UNCONFIRMED),
        ("add_label", {"label": "web"}, {}, UNCONFIRMED),
        ("remove_label", {"label": "web"}, {"labels": []}, OBSERVED),
        ("remove_label", {"label": "web"}, {}, SUSPECT),
        ("archive_ticket", {}, {"archived": True}, OBSERVED),
        ("archive_ticket", {}, {}, SUSPECT),
        ("unarchive_ticket", {}, {}, ALREADY_SO),
        ("add_comment", {"text": "Login fails"}, {}, UNCONFIRMED),  # comments may be kept elsewhere
    ],
)
def test_a_write_to_a_thing(desk, tool, sent, stored, due):
    verdict = desk.call(tool, lambda: desk.tickets[7].update(stored), id=7, **sent)

    assert (said(verdict), verdict.basis) == (due, "inferred")


def test_a_suspect_call_is_told_the_plain_fact(desk):
    assert desk.call("update_ticket", id=7, priority="high").summary == (
        'You sent priority "high". get_ticket still shows "low". The call ran: check before you go on.'
    )


def test_a_verdict_from_the_tools_own_read_says_so(desk):
    verdict = desk.call("update_ticket", lambda: desk.tickets[7].update(title="New"), id=7, title="New")

    assert "own read" in verdict.summary and len(f"[effectcheck] VERIFIED: {verdict.summary}") <= 80


@pytest.mark.parametrize(
    ("sent", "stored", "due"),
    [
        ({"title": "New", "priority": "high"}, {"title": "New", "priority": "high"}, OBSERVED),
        ({"name": "New"}, {"name": "New"}, OBSERVED),
        ({"title": "New", "priority": "high"}, {"title": "New", "priority": "low"}, SUSPECT),
        ({"title": "New"}, None, SUSPECT),
    ],
)
def test_a_new_thing_is_found_by_the_receipt(desk, sent, stored, due):
    def store():
        desk.tickets[9] = stored and {"id": 9, **stored}

    assert said(desk.call("create_ticket", store, {"id": 9}, **sent)) == due


@pytest.mark.parametrize(("id", "gone", "due"), [(7, 7, OBSERVED), (7, 8, SUSPECT), (99, 8, UNCONFIRMED)])
def test_a_delete_needs_the_thing_to_have_been_there(desk, id, gone, due):
    assert said(desk.call("delete_ticket", lambda: desk.tickets.pop(gone), id=id)) == due


def test_a_delete_is_not_verified_by_a_read_that_broke(desk_of):
    desk = desk_of()
    desk.offer("get_ticket", lambda id: desk.tickets[id] if desk.tickets else 1 / 0, "id")

    assert said(desk.call("delete_ticket", desk.tickets.clear, id=7)) == UNCONFIRMED


def test_an_error_in_all_but_its_flag_is_failed(desk):
    assert said(desk.call("update_ticket", lambda: None, "Error: locked", id=7, title="New")) == "FAILED tool_error"


def test_with_nowhere_to_look_there_is_no_rule(desk):
    assert (said(desk.call("send_mail", to="ana@example.com")), desk.looks) == ("UNKNOWN no_rule", [])


def test_inference_can_be_switched_off(desk_of):
    desk = desk_of(infer=False)
    desk.offer("get_ticket", lambda id: desk.tickets.get(id), "id")

    assert (said(desk.call("update_ticket", id=7, priority="high")), desk.looks) == ("UNKNOWN no_rule", [])


class TestWithOnlyAList:
    @pytest.fixture
    def desk(self, desk_of):
        desk = desk_of()
        desk.offer("list_tickets", lambda: list(desk.tickets.values()))
        return desk

    def test_a_look_alike_does_not_stand_in_for_a_new_thing(self, desk):
        assert said(desk.call("create_ticket", title="Typo", priority="high")) == SUSPECT

    def test_a_look_alike_does_not_stand_in_for_the_thing_that_is_named(self, desk):
        assert said(desk.call("update_ticket", id=7, priority="high")) == SUSPECT

    def test_another_thing_that_is_lost_is_suspect(self, desk):
        def effect():
            desk.tickets[7]["title"] = "New"
            del desk.tickets[8]

        assert said(desk.call("update_ticket", effect, id=7, title="New")) == SUSPECT

    @pytest.mark.parametrize(("newest_first", "due"), [(True, OBSERVED), (False, UNCONFIRMED)])
    def test_a_thing_leaves_a_full_page_unblamed_only_at_its_far_end(self, desk, newest_first, due):
        desk.tickets = {id: {"id": id, "title": f"Old {id}"} for id in range(10)}

        def effect():
            del desk.tickets[9]
            new = {10: {"id": 10, "title": "New"}}
            desk.tickets = new | desk.tickets if newest_first else desk.tickets | new

        assert said(desk.call("create_ticket", effect, title="New")) == due


def test_words_that_are_only_somewhere_in_a_text_prove_nothing(desk_of):
    desk, page = desk_of(), ["Acme grew.", "Acme thanks you."]
    desk.offer("get_page", lambda name: "\n".join(page), "name")

    verdict = desk.call("replace_text", lambda: page.__setitem__(0, "Bolt grew."), name="a", old="Acme", new="Bolt")

    assert said(verdict) == UNCONFIRMED
    assert 'gone: "Acme grew."; new: "Bolt grew."' in verdict.summary and 'still holds "Acme"' in verdict.summary


def test_a_read_of_what_belongs_to_a_thing_does_not_blame_its_delete(desk):
    desk.offer("get_ticket_comments", lambda id: {"id": id, "comments": []}, "id")

    assert said(desk.call("delete_ticket", lambda: desk.tickets.pop(7), id=7)) == OBSERVED


class TestWithTwoKindsOfThing:
    @pytest.fixture(autouse=True)
    def users(self, desk):
        desk.offer("get_user", lambda id: {"id": id, "title": "Dr"}, "id")
        desk.call("update_ticket", id=7, priority="low")

    def test_a_field_is_found_in_the_thing_that_changes(self, desk):
        assert said(desk.call("set_title", lambda: desk.tickets[7].update(title="New"), id=7, title="New")) == OBSERVED

    @pytest.mark.parametrize(("tool", "sent"), [("delete_comment", {}), ("edit_comment", {"comment": "New"})])
    def test_the_id_of_a_third_kind_blames_neither(self, desk, tool, sent):
        assert desk.call(tool, id=7, **sent).reason in ("no_rule", "unconfirmed")


def test_a_list_that_leaves_a_field_blank_does_not_outweigh_the_thing_itself(desk):
    desk.offer("list_tickets", lambda: [one | {"body": None} for one in desk.tickets.values()])

    def store():
        desk.tickets[9] = {"id": 9, "title": "New", "body": "Long"}

    assert said(desk.call("create_ticket", store, {"id": 9}, title="New", body="Long")) == OBSERVED


def test_a_field_that_an_argument_chose_is_not_expected_of_the_next_call(desk_of):
    desk, fields = desk_of(), {}
    desk.offer("get_hash", lambda name: fields, "name")

    for key, value in (("status", "done"), ("owner", "ana")):
        store = lambda: fields.update({key: value})  # noqa: B023, E731
        assert said(desk.call("set_hash", store, name="job", key=key, value=value)) == OBSERVED


class TestLooksAreFew:
    def test_three_before_and_three_after(self, desk):
        for kind in ("text", "summary", "status", "metadata", "state"):
            desk.offer(f"get_ticket_{kind}", lambda id: desk.tickets[id], "id")

        desk.call("update_ticket", lambda: desk.tickets[7].update(title="New"), id=7, title="New")

        assert len(desk.looks) == 6

    def test_they_stop_where_they_have_never_shown_anything(self, desk):
        for number in range(10):
            desk.call("add_reminder", id=7, at=f"day {number}")

        assert len(desk.looks) == 6

    def test_they_go_on_for_a_tool_that_never_works(self, desk):
        desk.call("update_ticket", lambda: desk.tickets[7].update(title="New"), id=7, title="New")

        assert {said(desk.call("add_label", id=7, label=f"label {number}")) for number in range(6)} == {SUSPECT}


class TestFiles:
    @pytest.fixture
    def desk(self, desk_of, tmp_path):
        (tmp_path / "work").mkdir()
        (tmp_path / "work/a.txt").write_bytes(b"one\r\nclassified\r\n")
        return desk_of(watch=str(tmp_path / "work"))

    @pytest.mark.parametrize(
        ("tool", "sent", "stored", "due"),
        [
            ("write_file", {"content": "é\n"}, "é\n", OBSERVED),
            ("write_file", {"content": "one\r\nclassified\r\n"}, "one\r\nclassified\r\n", ALREADY_SO),
            ("write_file", {"content": "é\n"}, "e\n", SUSPECT),
            ("write_file", {"content": "two"}, "one\r\nclassified\r\n", SUSPECT),
            ("append_file", {"content": "two"}, "one\r\nclassified\r\ntwo", OBSERVED),
            ("append_file", {"content": "two"}, "two", SUSPECT),
            ("edit_file", {"old": "one", "new": "two"}, "two\r\nclassified\r\n", OBSERVED),
            ("edit_file", {"old": "one", "new": "two"}, "two\nclassified\n", SUSPECT),
        ],
    )
    def test_a_file_must_hold_exactly_what_was_sent_and_is_not_revealed(self, desk, tmp_path, tool, sent, stored, due):
        file = tmp_path / "work/a.txt"

        verdict = desk.call(tool, lambda: file.write_bytes(stored.encode()), path=str(file), **sent)

        assert said(verdict) == due
        assert "classified" in str(sent) or "classified" not in str(verdict.for_agent())

    def test_a_file_outside_every_root_is_not_looked_at(self, desk, tmp_path):
        file = tmp_path / "outside.txt"

        verdict = desk.call("write_file", lambda: file.write_text("x"), path=str(file), content="x")

        assert verdict.status == "UNKNOWN" and not any(evidence.looks for evidence in verdict.evidence)

    def test_a_file_that_the_call_did_not_name_must_not_go(self, desk, tmp_path):
        def effect():
            (tmp_path / "work/a.txt").unlink()
            (tmp_path / "work/b.txt").write_text("x")

        assert said(desk.call("write_file", effect, path=str(tmp_path / "work/b.txt"), content="x")) == SUSPECT
