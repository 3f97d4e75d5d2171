"""What drafts make of tools that have no schema: their names, `thing_in` and `id_in`."""

import pytest

from effectcheck.authoring.suggest.methods import Method, verb_position
from effectcheck.authoring.suggest.shapes import Shape
from effectcheck.compare.answers import id_in, thing_in
from effectcheck.core.observation import Undecidable


@pytest.mark.parametrize(
    ("answer", "thing"),
    [
        ({"text": "Milk"}, "Milk"),
        ({"text": "[1]", "json": [1]}, "[1]"),
        ({"text": "Milk", "json": {"result": "Milk"}}, "Milk"),
        ({"text": '{"a": 1}', "json": {"result": '{"a": 1}'}}, {"a": 1}),
        ({"text": "One task", "json": {"ok": True, "data": {"task": {"a": 1}}}}, {"a": 1}),
        ({"text": '{"id": 1, "data": {"a": 1}}'}, {"id": 1, "data": {"a": 1}}),
        ({"text": '{"a": 1, "a": 2}'}, '{"a": 1, "a": 2}'),
        ({"exists": False}, ""),
    ],
)
def test_a_thing_is_taken_out_of_its_envelopes_and_not_out_of_itself(answer, thing):
    assert thing_in(answer, "task") == thing


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ('{"ok": true, "task": {"id": 7, "project_id": 2}}', 7),
        ('{"task_id": "a", "id": "request"}', "a"),
        ("Created task #7: Fix task #12", "7"),
        ("Task created successfully with ID: 7.", "7"),
        ("Saved (id=a1b2)", "a1b2"),
    ],
)
def test_the_id_of_a_new_thing_is_found(text, found):
    assert id_in({"text": text}, "task", {"title": "Fix task #12"}) == found


@pytest.mark.parametrize(
    "text",
    [
        "Added to project id 3",
        "Created: Fix task #12",
        "Task 7 follows task 6",
        "Task 1.2 is ready",
        "Task created",
        '{"id": null}',
        "Added to task 4",
        "Created a subtask under task #4",
    ],
)
def test_an_id_that_may_be_another_s_is_undecidable(text):
    with pytest.raises(Undecidable):
        id_in({"text": text}, "task", {"title": "Fix task #12", "parent": 4})


@pytest.mark.parametrize(
    ("name", "noun"),
    [("task_view", ("task",)), ("inspect_task", ("task",)), ("view_create", None), ("list_view", None)],
)
def test_to_view_is_to_get_unless_the_view_is_the_thing(name, noun):
    tool = Method(name, Shape(), Shape(), prefix=verb_position(name))
    assert (tool.noun if tool.gets else None) == noun
