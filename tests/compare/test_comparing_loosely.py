"""`differences()` where a description says too little, or a server spells a value in its own way."""

import pytest

from tests.compare.test_comparing import UNSURE, compare, created, updated


@pytest.mark.parametrize(
    ("sent", "seen", "verdict"),
    [
        ("3h", "3h0m0s", UNSURE),
        ("1h30m", 5400, UNSURE),
        ("1h", 0, ["a"]),
        ("1h", "0s", ["a"]),
        ("1h", "2h", ["a"]),
        ("500m", "0.5", UNSURE),
        ('{"b":1,"a":"x"}', '{"a": "x", "b": 1}', UNSURE),
        ('{"a":1}', '{"a": true}', ["a"]),
        ('{"a":0.10000000000000000001}', '{"a": 0.1}', UNSURE),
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
    assert compare({"token": "abc"}, {"token": "hashed"}, write="create") == UNSURE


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
    assert shown({"data": {"a": 2, "data": {"b": 2}}}) == ["data.a"]


def test_a_null_that_may_clear_a_field_out_of_sight_is_not_verified():
    how = {"write": "update", "fields": ["a"], "skip": ["nickname"], "others_but": [], "before": {"a": 0}}
    assert compare({"a": 1, "nickname": None}, {"a": 1}, **how) == UNSURE


def test_a_rule_written_by_hand_checks_only_the_fields_that_it_lists():
    how = {"write": "update", "fields": ["a"], "before": {"a": 0, "b": "kept"}}
    assert compare({"a": 1, "unknown": 2}, {"a": 1}, **how) == []


@pytest.mark.parametrize(
    ("more", "shown", "verdict"),
    [
        ({"unknown": 2}, {"unknown": 2}, UNSURE),
        ({"unknown": None}, {}, []),
        ({"box": {"size": 1, "unknown": 2}}, {"size": 1}, UNSURE),
        ({"pin": "1"}, {}, []),
        ({"is_open": True}, {}, UNSURE),
        ({"is_open": True}, {"state": "open"}, UNSURE),
        ({"is_open": True}, {"facts": {"isOpen": True}}, []),
        ({"is_open": True}, {"facts": {"isOpen": False}}, UNSURE),
        ({"is_open": True}, {"owner": {"id": 1, "is_open": True}}, UNSURE),
        ({"part": {"x": 1, "hidden": 2}}, {"part": {"x": 1}}, UNSURE),
        ({"part": {"x": 1, "hidden": 2}}, {"part": {"x": 1, "hidden": 2}}, []),
        ({"id": "3"}, {"id": 9, "user_id": 3}, []),
        ({"id": "3"}, {"id": 9}, UNSURE),
    ],
)
def test_a_drafted_rule_accounts_for_each_argument(more, shown, verdict):
    fields = {"a": "a", "box.size": "size", "part": "part"}
    how = {"write": "create", "fields": fields, "skip": ["pin", "is_open", "part.hidden"], "others_but": ["pin"]}
    assert compare({"a": 1, **more}, {"a": 1, **shown}, **how) == verdict
    assert compare({"a": 1, **more}, {"a": 2, **shown}, **how) == ["a"]


@pytest.mark.parametrize("write", ["update", "replace"])
@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        ({"text": ""}, UNSURE),
        ({"text": "A default"}, UNSURE),
        ({"on": False}, UNSURE),
        ({"off": True}, UNSURE),
        ({"tags": ["a"]}, UNSURE),
        ({"place": {"town": "Oban"}}, UNSURE),
        ({"slug": None}, UNSURE),
        ({"updated_at": None}, UNSURE),
        ({"slug": "new", "updated_at": "2031", "version": 2, "none": "now set", "state": None}, []),
    ],
)
def test_under_a_drafted_rule_a_field_that_was_not_sent_keeps_its_value(write, change, verdict):
    old = {"text": "Kept", "on": True, "off": False, "tags": ["a", "b"], "place": {"town": "Ayr", "zip": "KA7"}}
    old |= {"slug": "old", "updated_at": "2030", "version": 1, "none": None, "state": "open"}
    how = {"write": write, "before": old, "fields": ["place"], "may_change": ["state"]}
    seen = old | {"place": {"town": "Oban", "zip": "KA7"}} | change
    sent = {"place": {"town": "Oban"} | ({"zip": "KA7"} if write == "replace" and "place" not in change else {})}
    assert compare(sent, seen, **how, skip=["slug"], others_but=["slug"]) == verdict


A, B, CUT = {"sku": "A", "count": 1}, {"sku": "B", "count": 1}, {"discount": 50}


@pytest.mark.parametrize("write", ["update", "replace", "merge"])
@pytest.mark.parametrize(
    ("before", "sent", "seen", "verdict"),
    [
        ([A | CUT], [A], [A | CUT], UNSURE),
        ([A | CUT, A], [A, A], [A | CUT, A], UNSURE),
        ([A, B | CUT], [B], [B | CUT], UNSURE),
        ([A | CUT], [A | {"count": 2}], [A | {"count": 2}], UNSURE),
        ([{"price": {"net": 1} | CUT}], [{"price": {"net": 1}}], [{"price": {"net": 1} | CUT}], UNSURE),
        ([A | CUT], [B], [A | CUT], ["a"]),
        ([A | CUT, B], [B], [B], []),
        ([A | CUT, B], [A | CUT, B | {"count": 2}], [A | CUT, B | {"count": 2}], []),
        ([A], [A, B], [A, B | CUT], []),
        ([A | {"id": 1, "discount": 0, "total": 5}], [A], [A | {"id": 1, "discount": 0, "total": 5}], []),
        ([{"id": 1, "login": "zoe"}], ["zoe"], [{"id": 1, "login": "zoe"}], []),
    ],
)
def test_an_item_that_leaves_out_a_field_that_it_had_proves_nothing(write, before, sent, seen, verdict):
    assert updated(sent, before, seen, write=write, skip=["a.total"], others_but=["a.total"]) == verdict


def test_a_replacement_that_keeps_a_field_that_it_left_out_is_not_verified():
    how = {"before": {"a": 1, "note": "old"}, "fields": ["a", "note"], "others_but": []}
    sent, seen = {"a": 2}, {"a": 2, "note": "old"}
    assert compare(sent, seen, write="replace", **how) == UNSURE
    assert compare(sent, seen, write="replace", may_change=["note"], **how) == []
    assert compare(sent, seen, write="update", **how) == []


def test_a_name_does_not_prove_a_thing_that_goes_by_another_handle():
    assert created("alice", {"id": 9, "login": "mallory", "name": "alice"}) == UNSURE
    assert created("alice", {"id": 9, "login": "alice", "name": "Alice Ames"}) == []
    assert created("Good start", {"id": 9, "slug": "good-start", "name": "Good start"}) == []


def test_a_part_that_is_stored_as_it_comes_may_gain_no_key_whatever_its_name():
    assert created({"x": 1}, {"x": 1, "hash": "f3"}, exact=["a"]) == UNSURE
    assert compare({"data": {"x": 1}}, {"data": {"x": 1, "id": "f3"}}, write="create", exact=["data"]) == []


@pytest.mark.parametrize(
    ("name", "old", "new", "verdict"),
    [
        ("revision", "C", "A", UNSURE),
        ("revision", 3, 2, UNSURE),
        ("revision", 3, 5, []),
        ("_rev", "9-f3", "10-a1", []),
        ("updated_at", "2030-01-02", "2030-01-01", UNSURE),
    ],
)
def test_a_counter_or_a_clock_that_is_sent_back_may_only_move_forward(name, old, new, verdict):
    assert compare({name: old, "a": 2}, {name: new, "a": 2}, write="update", before={name: old, "a": 1}) == verdict
