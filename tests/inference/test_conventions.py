"""Ways in which servers commonly shape their tools and answers."""

import pytest

VERIFIED, SUSPECT, UNCONFIRMED = "observed", "suspect", "unconfirmed"


class TestADocumentStore:
    @pytest.fixture
    def store(self, desk_of):
        store = desk_of()
        store.rows = [{"sku": "tea", "stock": 5, "tags": ["green"]}, {"sku": "cup", "stock": 1, "tags": []}]

        def find(collection, filter=None):
            return {"documents": [row for row in store.rows if (filter or {}).items() <= row.items()]}

        store.verifier.tool(reads=True)(find)
        return store

    @pytest.mark.parametrize(
        ("update", "stored", "due"),
        [
            ({"$set": {"stock": 9}}, {"stock": 9}, VERIFIED),
            ({"$set": {"stock": 9}}, {"stock": 90}, SUSPECT),
            ({"$inc": {"stock": 2}}, {"stock": 7}, VERIFIED),
            ({"$inc": {"stock": 2}}, {}, SUSPECT),
            ({"$push": {"tags": "sale"}}, {"tags": ["green", "sale"]}, VERIFIED),
            ({"$push": {"tags": "sale"}}, {"tags": ["sale"]}, SUSPECT),
            ({"$mul": {"stock": 2}}, {"stock": 10}, UNCONFIRMED),
        ],
    )
    def test_an_operator_stands_for_the_value_that_it_leaves(self, store, update, stored, due):
        sent = {"collection": "shop", "filter": {"sku": "tea"}, "update": update}
        assert store.call("update_many", lambda: store.rows[0].update(stored), **sent).reason == due

    @pytest.mark.parametrize(("left", "due"), [(1, VERIFIED), (0, SUSPECT)])
    def test_a_delete_that_ignores_its_filter_is_seen(self, store, left, due):
        def delete():
            del store.rows[left:]

        assert store.call("delete_many", delete, collection="shop", filter={"sku": "cup"}).reason == due


@pytest.mark.parametrize(
    ("after", "due"),
    [
        ([{"name": "b", "color": "red"}, {"name": "c", "color": "blue"}], VERIFIED),
        ([{"name": "a", "color": "red"}, {"name": "c", "color": "blue"}], SUSPECT),
        ([{"name": "bb", "color": "red"}, {"name": "c", "color": "blue"}], SUSPECT),
        ([{"name": "b", "color": ""}, {"name": "c", "color": "blue"}], SUSPECT),
        ([{"name": "b", "color": "red"}], SUSPECT),
    ],
)
def test_a_thing_that_goes_by_its_name_is_renamed(desk_of, after, due):
    desk, tags = desk_of(), [[{"name": "a", "color": "red"}, {"name": "c", "color": "blue"}]]
    desk.offer("list_tags", lambda: {"tags": tags[-1]})

    assert desk.call("rename_tag", lambda: tags.append(after), old_name="a", new_name="b").reason == due


def test_a_value_that_is_being_set_is_not_passed_on_as_a_filter(desk_of):
    desk, task = desk_of(), {"id": 1, "status": "open", "steps": [{"id": 5, "status": "open"}]}

    @desk.verifier.tool(reads=True)
    def get_task(id, status=None):
        return task | {"steps": [step for step in task["steps"] if status in (None, step["status"])]}

    verdict = desk.call("set_task_status", lambda: task.update(status="done", steps=[]), id=1, status="done")

    assert verdict.reason == SUSPECT


def test_the_id_of_a_new_part_is_not_that_of_another_thing(desk):
    desk.offer("list_comments", lambda ticket: [], "ticket")

    def add():
        desk.tickets[8]["comments"] = [{"id": 7, "title": "Seen"}]

    assert desk.call("add_comment", add, {"id": 7}, id=8, title="Seen").reason == VERIFIED


def test_figures_beside_a_list_follow_it(desk_of):
    desk, notes = desk_of(), [{"id": 1, "text": "a"}]
    desk.offer("list_notes", lambda: {"notes": notes, "open": len(notes), "message": f"Found {len(notes)} notes"})

    assert desk.call("create_note", lambda: notes.append({"id": 2, "text": "b"}), text="b").reason == VERIFIED


@pytest.mark.parametrize(
    ("operation", "stored", "due"),
    [("append", "Old\nNew", VERIFIED), ("prepend", "New\nOld", VERIFIED), ("append", "New", SUSPECT)],
)
def test_an_argument_says_how_an_edit_is_meant(desk_of, operation, stored, due):
    desk, note = desk_of(), {"id": 1, "content": "Old"}
    desk.offer("get_note", lambda id: note, "id")

    verdict = desk.call("edit_note", lambda: note.update(content=stored), id=1, operation=operation, content="New")

    assert verdict.reason == due


@pytest.mark.parametrize(("stored", "due"), [("red", VERIFIED), ("rod", SUSPECT)])
def test_a_list_of_keys_and_values_stands_for_a_map(desk, stored, due):
    desk.tickets[7]["tags"] = [entry := {"key": "team", "value": "blue"}]

    verdict = desk.call("set_ticket_tag", lambda: entry.update(value=stored), id=7, key="team", value="red")

    assert verdict.reason == due


def test_a_postcode_that_loses_its_zero_is_suspect(desk):
    desk.tickets[7]["zip"] = "5003"

    assert desk.call("update_ticket", lambda: desk.tickets[7].update(zip="8001"), id=7, zip="08001").reason == SUSPECT


def test_one_look_that_holds_does_not_outweigh_a_loss_in_another(desk_of):
    desk, fields = desk_of(), {"plan": "free", "city": "Oslo"}
    desk.offer("get_field", lambda name, key: fields.get(key), "name", "key")
    desk.offer("get_fields", lambda name: fields or None, "name")

    assert desk.call("delete_field", fields.clear, name="ana", key="plan").status == "UNKNOWN"


@pytest.mark.parametrize(
    ("sent", "size", "due"),
    [
        ({"title": "Longer"}, 6, VERIFIED),
        ({"title": "New"}, 0, UNCONFIRMED),
        ({"archived": True}, 9, UNCONFIRMED),
    ],
)
def test_a_size_follows_only_what_it_can_measure(desk, sent, size, due):
    desk.tickets[7]["size"] = 20

    assert desk.call("update_ticket", lambda: desk.tickets[7].update(sent, size=size), id=7, **sent).reason == due


def test_a_call_on_something_inside_a_thing_need_not_change_the_thing(desk):
    assert desk.call("update_ticket", ticket_id=7, ids=["a1"], texts=["New"]).reason != SUSPECT


@pytest.mark.parametrize(
    ("tool", "label", "stored", "due"),
    [
        ("add_label", "bug", ["web", "bug"], VERIFIED),
        ("add_label", "web", ["web"], UNCONFIRMED),
        ("remove_label", "web", [], VERIFIED),
        ("set_label", "web", ["web"], UNCONFIRMED),
    ],
)
def test_a_things_lists_may_stand_beside_it(desk_of, tool, label, stored, due):
    desk, answer = desk_of(), {"ticket": {"id": 7, "title": "Typo"}, "labels": ["web"]}
    desk.offer("show", lambda id: answer, "id")

    assert desk.call(tool, lambda: answer.update(labels=stored), id=7, label=label).reason == due


def test_a_list_of_all_tags_may_lose_those_of_a_deleted_thing(desk_of):
    desk, answer = desk_of(), {"mails": [{"ID": "a", "Tags": ["old"]}, {"ID": "b", "Tags": []}], "tags": ["old"]}
    desk.offer("list_mails", lambda: answer)

    verdict = desk.call("delete_mails", lambda: answer.update(mails=answer["mails"][1:], tags=[]), IDs=["a"])

    assert verdict.reason == UNCONFIRMED


def test_tools_with_no_nouns_find_a_new_thing_by_its_values_and_its_id(desk_of):
    desk, answer = desk_of(), {"project": {"id": 7}, "ticket": {"id": 9, "title": "New"}}
    desk.offer("show", lambda id: answer if id == 9 else None, "id")

    assert desk.call("add", lambda: None, answer, title="New").reason == VERIFIED


@pytest.mark.parametrize(("name", "due"), [("etag", VERIFIED), ("checksum", UNCONFIRMED)])
def test_only_a_revision_need_not_be_shown(desk, name, due):
    sent = {"title": "New", name: "9f2c"}

    assert desk.call("update_ticket", lambda: desk.tickets[7].update(title="New"), id=7, **sent).reason == due


@pytest.mark.parametrize("stock", [5, 10])
def test_a_number_that_the_tool_says_it_adds_is_not_taken_for_the_total(desk_of, stock):
    desk, item = desk_of(), {"id": 1, "stock": 5}
    desk.offer("get_item", lambda id: item, "id")

    @desk.verifier.tool
    def update_item(id, stock, stored=stock):
        """Adds to the stock."""
        item["stock"] = stored

    update_item(id=1, stock=5)

    assert desk.verifier.verdicts()[-1].reason == UNCONFIRMED


def test_a_read_that_cannot_be_given_the_branch_does_not_blame_the_call(desk):
    assert desk.call("update_ticket", id=7, title="New", branch="dev").reason == UNCONFIRMED
