"""`differences()` where a description says too little, or a server spells a value in its own way."""

import pytest

from tests.compare.test_comparing import UNSURE, compare, created, updated


@pytest.mark.parametrize(
    ("sent", "seen", "verdict"),
    [
        ("3h", "3h0m0s", []),
        ("1h30m", 5400, []),
        ("1h", 0, ["a"]),
        ("1h", "0s", ["a"]),
        ("1h", "2h", ["a"]),
        ("500m", "0.5", UNSURE),
        ('{"b":1,"a":"x"}', '{"a": "x", "b": 1}', []),
        ('{"a":1}', '{"a": true}', ["a"]),
        ('{"a":0.10000000000000000001}', '{"a": 0.1}', ["a"]),
        ('{"a":1,"b":2}', '{"a": 1}', ["a"]),
        ("Tom & Jerry", "Tom &amp; Jerry", UNSURE),
        ("Hello", "<p>Hello</p>", UNSURE),
        ("<b>Hello</b>", "<b>Bye</b>", ["a"]),
        ("<a/>", "<b/>", ["a"]),
        ('<View><Text name="new"/>Hi</View>', '<View><Text name="old"/>Hi</View>', ["a"]),
    ],
)
def test_a_span_a_document_or_markup_may_be_spelt_otherwise(sent, seen, verdict):
    assert created(sent, seen) == verdict


def test_another_spelling_that_was_there_before_proves_nothing():
    assert updated('{"a": 1}', '{"a":1}', '{"a":1}') == UNSURE
    assert updated("1h", 3600, 3600) == UNSURE


def test_what_is_said_of_a_secret_is_no_secret():
    assert compare({"token_ttl": "1h"}, {"token_ttl": 0}, write="create") == ["token_ttl"]
    assert compare({"token": "abc"}, {"token": "hashed"}, write="create") == []


@pytest.mark.parametrize(("shown", "verdict"), [("New", []), ("Old", ["title"])])
def test_a_described_thing_may_come_in_an_envelope_that_is_not(shown, verdict):
    sent, how = {"title": "New", "status": "open"}, {"write": "create", "fields": ["title", "status"]}
    assert compare(sent, {"status": 200, "data": {"title": shown, "status": "open"}}, **how) == verdict


def test_a_thing_s_own_data_is_no_envelope():
    how = {"write": "create", "fields": ["title"]}
    assert compare({"title": "New"}, {"title": "Old", "data": {"title": "New"}}, **how) == ["title"]
    assert compare({"title": "New"}, {"id": 1, "data": {"title": "New"}}, **how) == ["title"]


def test_an_envelope_may_have_the_name_of_a_field():
    def shown(seen):
        return compare({"data": {"a": 1}}, seen, write="create", fields=["data"])

    assert shown({"data": {"data": {"a": 1}, "metadata": {}}}) == []
    assert shown({"data": {"data": {}, "metadata": {}}}) == ["data.a"]
    assert shown({"data": {"a": 1, "data": {"b": 2}}}) == []


def test_a_field_that_is_not_described_can_only_cast_doubt():
    sent, how = {"a": 1, "meta": {"x": 1}, "owner": "zoe"}, {"write": "create", "fields": ["a"]}
    assert compare(sent, {"a": 1, "meta": {}}, **how) == []
    assert compare(sent, {"a": 1, "meta": {}}, **how, others_but=[]) == UNSURE
    assert compare(sent, {"a": 2, "meta": {}}, **how, others_but=[]) == ["a"]
    assert compare(sent, {"a": 1, "meta": {"x": 1}, "owner": "max"}, **how, others_but=["owner"]) == []


def test_a_field_that_is_only_sent_back_casts_no_doubt():
    how = {"write": "update", "fields": ["a"], "others_but": [], "before": {"a": 0, "edits": 3}}
    assert compare({"a": 1, "edits": 3}, {"a": 1, "edits": 4}, **how) == []


@pytest.mark.parametrize(
    ("sent", "more", "verdict"),
    [
        ({"is_open": True}, {"facts": {"isOpen": True}}, []),
        ({"is_open": True}, {"facts": {"isOpen": False}}, UNSURE),
        ({"message": "Why"}, {"commit": {"message": "Why\n"}}, []),
        ({"email": "a@example.com"}, {"owner": {"id": 1, "email": "b@example.com"}}, []),
        ({"queue": {"name": "q", "kind": 1}}, {"info": {"queue": "q"}}, []),
        ({"queue": {"name": "q", "kind": 1}}, {"info": {"queue": "r"}}, UNSURE),
        ({"queue": {"name": "q", "kind": 1}}, {"info": {"queue": ""}}, UNSURE),
        ({"add_tags": ["b"]}, {"tags": [{"id": 1, "name": "a"}, {"id": 2, "name": "b"}]}, []),
        ({"add_tags": ["b"]}, {"tags": [{"id": 1, "name": "a"}]}, UNSURE),
        ({"add_tags": ["b"]}, {"tags": None}, UNSURE),
        ({"tagsToRemove": ["b"]}, {"tags": ["a"]}, []),
        ({"tagsToRemove": ["b"]}, {"tags": ["a", "b"]}, UNSURE),
    ],
)
def test_such_a_field_may_show_in_a_part_of_the_thing_or_edit_a_list(sent, more, verdict):
    assert compare({"a": 1, **sent}, {"a": 1, **more}, write="create", fields=["a"], others_but=[]) == verdict
