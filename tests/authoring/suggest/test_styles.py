"""HTTP APIs that store by POST, or say less in their spec than they do."""

import pytest

from tests.authoring.suggest.habits import NUMBER, TEXT, THING, Drafted, many, operation, record

NOTE, OLD, NEW = record(id=NUMBER, text=TEXT), {"id": 1, "text": "Old"}, {"id": 1, "text": "New"}
SENT = record(text=TEXT)


@pytest.fixture
def draft(tmp_path):
    return lambda thing, paths: Drafted(tmp_path, thing, paths)


def test_a_field_that_the_write_does_not_declare_is_not_verified(draft):
    paths = {"/notes/{id}": {"get": operation(reply=THING), "patch": operation(SENT)}}
    notes, sent = draft(NOTE, paths), {"text": "New", "pinned": True}
    for pinned in (True, False):
        assert notes.verdict("PATCH /notes/1", sent, OLD | {"pinned": False}, NEW | {"pinned": pinned}) == "undecidable"


@pytest.mark.parametrize(("name", "rules"), [("updateThread", 1), ("replyToThread", 0)])
def test_a_post_to_an_id_with_no_schema_to_go_by_must_say_that_it_updates(draft, name, rules):
    paths = {"/threads/{id}": {"get": operation(), "post": operation(SENT) | {"operationId": name}}}
    assert len(draft({}, paths).config.rules) == rules


@pytest.mark.parametrize("reply", [THING, None])
def test_a_new_request_id_is_no_change_of_a_thing_that_was_to_be_deleted(draft, reply):
    notes = draft(NOTE, {"/notes/{id}": {"get": operation(reply=reply), "delete": operation()}})
    before, after = OLD | {"request_id": "a"}, OLD | {"request_id": "b"}
    assert notes.verdict("DELETE /notes/1", {}, before, after) == "FAILED"
    assert notes.verdict("DELETE /notes/1", {}, before, after | {"gone": True}) == "undecidable"


@pytest.mark.parametrize(("path", "call"), [("/notes", "DELETE /notes"), ("/notes/{id}", "DELETE /notes/1")])
def test_a_list_that_was_emptied_may_be_not_found(draft, path, call):
    paths = {"/notes": {"get": operation(reply=many(THING))}}
    paths[path] = paths.get(path, {}) | {"delete": operation()}
    notes = draft(NOTE, paths)
    assert notes.verdict(call, {}, [OLD], None) == "VERIFIED"
    assert notes.verdict(call, {}, [OLD], [OLD]) == "FAILED"
    assert notes.verdict(call, {}, None, None) not in ("VERIFIED", "FAILED")


def test_a_list_may_be_named_after_its_parent_too(draft):
    page = record(book_notes=many(THING), total=NUMBER)
    read = operation(reply=page, query={"limit": NUMBER})
    notes = draft(NOTE, {"/book/notes": {"get": read, "delete": operation()}})
    assert notes.verdict("DELETE /book/notes", {}, {"book_notes": [OLD]}, {"book_notes": []}) == "VERIFIED"


def test_a_second_parameter_names_no_part_of_the_thing(draft):
    read = {"get": operation(reply=THING)}
    notes = draft(NOTE, {"/notes/{id}": read, "/notes/{id}/{copy}": read | {"patch": operation(SENT)}})
    assert notes.verdict("PATCH /notes/1/2", {"text": "New"}, OLD, NEW) == "VERIFIED"


@pytest.mark.parametrize(("part", "lost"), [("body", "FAILED"), ("facts", "undecidable")])
def test_a_thing_may_show_its_fields_in_a_part(draft, part, lost):
    paths = {"/notes": {"post": operation(SENT, THING)}, "/notes/{id}": {"get": operation(reply=THING)}}
    notes = draft(record(id=NUMBER, **{part: SENT}), paths)
    for text, verdict in (("New", "VERIFIED"), ("", lost)):
        assert (
            notes.verdict("POST /notes", {"text": "New"}, None, {"id": 1, part: {"text": text}}, reply=NEW) == verdict
        )
