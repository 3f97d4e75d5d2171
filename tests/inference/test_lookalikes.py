"""Calls that resemble a shape which inference knows, and are something else."""

import html
import json
import tracemalloc

import pytest


def update(desk, tool, stored, **sent):
    return desk.call(tool, lambda: desk.tickets[7].update(stored), id=7, **sent)


def told(verdict):
    return f"{verdict.status} {verdict.reason}: {verdict.summary}"


def test_a_look_does_not_switch_on_a_lock(desk_of):
    desk, locks = desk_of(), []

    @desk.verifier.tool(reads=True)
    def get_ticket(id: int, with_lock: bool = False):
        locks.append(with_lock)
        return dict(desk.tickets[id])

    update(desk, "update_ticket", {"priority": "high"}, priority="high", lock_version=3)

    assert locks and not any(locks)


# A false VERIFIED


def test_a_field_of_a_like_name_that_is_overwritten_too(desk):
    desk.tickets[7] |= {"shipping_address": "1 Elm St", "billing_address": "1 Elm St"}
    both = {"shipping_address": "9 Oak Rd", "billing_address": "9 Oak Rd"}

    verdict = update(desk, "update_ticket", both, shipping_address="9 Oak Rd")

    assert verdict.status != "VERIFIED"


@pytest.mark.parametrize(
    ("tool", "field", "state"),
    [
        ("set_publish_date", "publish_date", "published"),
        ("update_shipping_address", "shipping_address", "shipped"),
        ("set_approver", "approver", "approved"),
    ],
)
def test_a_state_that_only_shares_a_root_with_the_tool(desk, tool, field, state):
    desk.tickets[7] |= {field: "before", "status": "draft"}

    verdict = update(desk, tool, {field: "after", "status": state}, **{field: "after"})

    assert verdict.status != "VERIFIED"


@pytest.mark.parametrize(("origin", "stored"), [("Oslo", {"origin": {"city": "Paris"}}), ("Paris", {})])
def test_a_destination_is_not_found_in_the_origin(desk, origin, stored):
    desk.tickets[7] |= {"origin": {"city": origin}, "destination": {"city": "Rome"}}

    verdict = update(desk, "update_ticket", stored, destination_city="Paris")

    assert verdict.status != "VERIFIED"


def test_a_permission_named_delete_does_not_hide_a_lost_one(desk_of):
    desk, role = desk_of(), {"id": 7, "write": True, "delete": False}
    desk.offer("get_role", lambda id: role, "id")

    verdict = desk.call("update_role", lambda: role.update(delete=True), id=7, write=False, delete=True)

    assert verdict.status != "VERIFIED"


def test_prose_that_is_lost_after_the_json(desk_of):
    desk, body = desk_of(), ["Steps: open the page and log in."]
    desk.offer("get_ticket", lambda id: json.dumps(desk.tickets[id]) + "\n\n" + "".join(body), "id")

    def wipe():
        desk.tickets[7]["priority"] = "high"
        body.clear()

    assert desk.call("update_ticket", wipe, id=7, priority="high").status != "VERIFIED"


def test_a_flag_with_all_in_its_name_is_not_swallowed_by_an_edit(desk):
    desk.tickets[7]["all_day"] = False

    verdict = update(desk, "update_ticket", {"title": "Login works"}, old_text="fails", new_text="works", all_day=True)

    assert verdict.status != "VERIFIED"


def test_an_edit_of_another_field_than_the_tool_names(desk):
    desk.tickets[7]["body"] = "Nothing to see."

    verdict = update(desk, "edit_ticket_body", {"title": "Login works"}, old_text="fails", new_text="works")

    assert verdict.status != "VERIFIED"


def users(desk_of):
    desk = desk_of()
    people = [{"id": 7, "following": [8, 9]}, {"id": 8, "following": [7, 9]}, {"id": 9, "following": []}]
    desk.offer("list_users", lambda: people)
    return desk, people


def test_a_link_the_other_way_is_not_the_other_end(desk_of):
    desk, people = users(desk_of)

    def both_ways():
        people[0]["following"], people[1]["following"] = [9], [9]

    assert desk.call("update_user", both_ways, id=7, following=[9]).status != "VERIFIED"


def test_a_learned_place_is_not_any_field_with_its_last_name(desk):
    desk.tickets[7] |= {"assignee": None, "reporter": {"login": "bo"}}
    update(desk, "assign_ticket", {"assignee": {"login": "ana"}}, login="ana")

    assert update(desk, "assign_ticket", {}, login="bo").status != "VERIFIED"


# A crash, or a cost with no bound


@pytest.mark.parametrize(("sent", "stored"), [(3, 10**400), (10**400, 1 / 3)], ids=["stored", "sent"])
def test_a_huge_number(desk, sent, stored):
    desk.tickets[7]["amount"] = 1

    verdict = update(desk, "update_ticket", {"amount": stored}, amount=sent)

    assert verdict.reason in ("suspect", "unconfirmed"), told(verdict)


def test_a_list_of_links_that_is_left_out_when_it_is_empty(desk_of):
    desk = desk_of()
    tasks = [{"id": 7, "blocks": [8]}, {"id": 8, "blocked_by": [7, 9]}]
    desk.offer("list_tasks", lambda: tasks)

    def unlink():
        del tasks[0]["blocks"]
        tasks[1]["blocked_by"] = [9]

    verdict = desk.call("update_task", unlink, id=7, blocks=[])

    assert verdict.reason in ("observed", "unconfirmed"), told(verdict)


def test_the_text_to_expect_of_an_edit_is_bounded(desk):
    desk.tickets[7]["body"] = "a " * 5_000
    tracemalloc.start()
    try:
        update(desk, "update_ticket", {}, old_text=" a", new_text="b" * 10_000, replace_all=True)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()

    assert peak < 20 * 2**20


# A suspect on an honest server


@pytest.fixture
def prose(desk_of):
    desk = desk_of()
    desk.offer("get_ticket", lambda id: html.escape("Ticket {id}: {title}\n{labels}".format(**desk.tickets[id])), "id")
    return desk


def test_a_text_that_the_call_takes_away_is_not_missed(prose):
    update(prose, "update_ticket", {"labels": ["web", "urgent"]}, label="urgent", present=True)

    verdict = update(prose, "update_ticket", {"labels": ["web"]}, label="urgent", present=False)

    assert verdict.reason != "suspect", told(verdict)


def test_a_text_that_is_escaped_is_not_missed(prose):
    for title in ("Pay the rent", "Don't pay Smith & Sons"):
        verdict = update(prose, "update_ticket", {"title": title}, title=title)

    assert verdict.reason != "suspect", told(verdict)


def test_the_servers_status_is_not_that_of_a_thing(desk_of):
    desk = desk_of()
    desk.offer("get_status", lambda: {"status": "ok", "version": "1.2"})

    verdict = desk.call("set_status", ticket=7, status="closed")

    assert verdict.reason != "suspect", told(verdict)


@pytest.mark.parametrize(
    ("sent", "stored"),
    [
        ({"search_text": "Login", "content": " Ask Bo.", "position": "end"}, "Login fails, login too Ask Bo."),
        ({"find": "Login", "replace": "Signup", "replace_all": True, "ignore_case": True}, "Signup fails, Signup too"),
    ],
)
def test_an_edit_with_an_argument_that_says_how(desk, sent, stored):
    desk.tickets[7]["title"] = "Login fails, login too"

    verdict = update(desk, "edit_ticket", {"title": stored}, **sent)

    assert verdict.reason != "suspect", told(verdict)


def test_a_permission_named_delete_is_no_removal(desk_of):
    desk, role = desk_of(), {"id": 7, "can_delete": True}
    desk.offer("get_role", lambda id: role, "id")

    verdict = desk.call("update_role", id=7, delete=True)

    assert verdict.reason != "suspect", told(verdict)


def test_the_things_that_a_new_one_refers_to_are_no_batch(desk):
    def store():
        desk.tickets[9] = {"id": 9, "title": "Epic", "ticket_ids": [7, 8]}

    verdict = desk.call("create_ticket", store, title="Epic", ticket_ids=[7, 8])

    assert verdict.reason != "suspect", told(verdict)


# A secret in a verdict's words


def test_a_batch_knows_the_secrets_of_its_things(desk):
    desk.tickets[7] |= {"password": "hunter2-horse", "login_hint": "use hunter2-horse"}

    def store():
        desk.tickets[7] |= {"priority": "high", "login_hint": ""}

    verdict = desk.call("update_tickets", store, ticket_ids=[7, 8], priority="high")

    assert "hunter2" not in verdict.summary


def test_a_trace_does_not_quote_what_is_under_a_secret_name(prose):
    secret = "0123456789abcdef" * 4
    update(prose, "update_ticket", {"title": "team 2"}, tag={"value": "team 2"})

    verdict = update(prose, "update_ticket", {"title": "team 3"}, tag={"value": "team 3"}, secret={"value": secret})

    assert secret[:12] not in verdict.summary
