"""What `differences()` passes, what it reports, and what it will not decide."""

import pytest

from effectcheck import Absent, Found, Unavailable, Undecidable
from effectcheck.compare.comparing import differences
from effectcheck.compare.urls import path_parameters
from effectcheck.config.cel.expression import Language
from effectcheck.config.cel.values import Unseen

LANGUAGE = Language()
UNSURE = "undecidable"


def compare(sent, seen, **how):
    try:
        return differences(sent, seen, how)
    except Undecidable:
        return UNSURE


def created(sent, seen, **how):
    return compare({"a": sent}, {"a": seen}, write="create", **how)


def updated(sent, before, seen, **how):
    return compare({"a": sent}, {"a": seen}, **{"write": "update", "before": {"a": before}, **how})


@pytest.mark.parametrize(
    ("sent", "seen"),
    [
        (7, 7.0),
        ("7", 7),
        (2**63 - 1, str(2**63 - 1)),
        (1.5, "1.50"),
        (True, "true"),
        (False, 0),
        ("2030-01-01T09:00:00+01:00", "2030-01-01T08:00:00.000Z"),
        ("0A1B2C3D-0000-4000-8000-00000000000F", "0a1b2c3d-0000-4000-8000-00000000000f"),
        (7, {"id": 7, "title": "Soon"}),
        (["zoe"], [{"id": 1, "login": "zoe"}]),
        (float("nan"), float("nan")),
    ],
)
def test_a_conversion_that_loses_nothing_is_no_difference(sent, seen):
    assert created(sent, seen) == []


@pytest.mark.parametrize(
    ("sent", "seen"),
    [
        ("Buy milk", "Buy mi"),
        ("Buy milk", None),
        (7, 8),
        (-5, 5),
        (9.99, 10),
        (2**53 + 1, 2**53),
        (True, False),
        (True, 2),
        ("2030-01-01T09:00:00+01:00", "2030-01-01T09:00:00Z"),
        ("2030-01-01", "2030-01-02"),
        ("1Gi", "2Gi"),
        (b"a", b"b"),
        (["a", "b"], ["a"]),
        (["a"], []),
        ([{"x": 1}], [{"x": 2}]),
        ([{"id": 1}], [{"id": 2}]),
        ("8080:80", "8081:20"),
        ("2030-01-01T09:00:00Z", "2030-01-03T00:00:00Z"),
        (7, {"id": 8}),
        ([7, 8], [{"id": 7}]),
    ],
)
def test_another_value_is_a_difference(sent, seen):
    assert created(sent, seen) == ["a"]


@pytest.mark.parametrize(
    ("sent", "seen"),
    [
        ("Zoe@Example.com ", "zoe@example.com"),
        ("a\r\nb", "a\nb"),
        (1.005, 1.01),
        ("1024Mi", "1Gi"),
        ("600s", "60s"),
        ("2030-01-01T09:00:00", "2030-01-01T08:00:00Z"),
        ("4242424242424242", "************4242"),
        ("zoe", {"id": 1, "login": "z"}),
        ("https://example.com/a.png", {"id": "f3", "url": "/images/f3"}),
        ("2030-01-01T09:00:00+01:00", "2030-01-01T23:59:59Z"),
        ("2030-01-01T09:00:00+01:00", "2030-01-01T22:59:59Z"),
        ("Zoe\u0308", "Zo\u00eb"),
        ("Facade", "facade"),
        ([1, 1, 2], [1, 2]),
        (False, None),
        (0.1, 0.10000000149011612),
        ("2030-01-01T08:00:00.123Z", "2030-01-01 08:00:00"),
        ("2030-01-01", "2030-01-01T00:00:00Z"),
        ("2030-01-01T00:00:00Z", 1893456000000),
        ("90s", "90.000s"),
        ("AAECAw==", "AAEC\nAw==\n"),
        (["b", "a"], ["a", "b"]),
        ("09:30", "09:30:00"),
        ("P30DT1H", "30 01:00:00"),
        (5400, "PT1H30M"),
        ("2030-01-01T09:00:00", "2030-01-01T09:00:00+01:00"),
        ("#FF0000", "ff0000"),
        ("Zoe@Example.com", "zoe@example.com"),
        ("https://example.com", "https://example.com/"),
        ("TRUE", True),
        ("a", ["a"]),
        ({"x": 1}, {"x": 1, "default": 2}),
        (None, "a default"),
        ([], None),
        ("09:30", "10:30:00"),
        ("01234", "1234"),
        ("01234", 1234),
        (1234, "01234"),
        ("1.10", 1.1),
        ("no", False),
        (1234567.89, 1234567.875),
        (["a"], ["a", "a"]),
        ("2030-01-01T08:00:00.123456789Z", "2030-01-01T08:00:00.123456Z"),
        ("2030-01-01T08:00:59Z", "2030-01-01T08:00:00Z"),
        ("Hello", "SGVsbG8="),
        (5, {"id": 9, "number": 5}),
    ],
)
def test_what_is_merely_similar_is_undecidable(sent, seen):
    assert created(sent, seen) == UNSURE


def test_a_plain_difference_outweighs_a_doubt_and_is_named_by_its_path():
    assert created({"x": "A", "y": {"z": 1}}, {"x": "a", "y": {}}) == ["a.y.z"]


@pytest.mark.parametrize(("sent", "old"), [(["b", "a"], ["a", "b"]), (["a"], ["a", "b"]), ("1.10", "1.1"), (None, "x")])
def test_an_old_value_that_is_merely_close_does_not_pass(sent, old):
    assert updated(sent, old, old) == UNSURE


def test_only_a_set_may_change_its_order_and_even_a_set_may_not_repeat_an_item():
    assert updated(["b", "a"], ["c"], ["a", "b"]) == UNSURE
    assert updated(["b", "a"], ["a", "b"], ["a", "b"], sets=["a"]) == []
    assert created(["b", "a", "b"], ["a", "b", "a"], sets=["a"]) == UNSURE


def test_a_part_that_is_stored_as_it_comes_must_keep_its_types():
    assert [created(7, "7"), created(7, "7", exact=["a"])] == [[], UNSURE]


def test_only_a_described_object_may_gain_a_default():
    sent, seen = [{"x": 1}], [{"x": 1, "y": 2}]
    assert created(sent, seen) == created(sent, seen, others_but=[], maps=["a"]) == UNSURE
    assert created(sent, seen, others_but=[]) == created(sent, seen, skip=["a.y"]) == []
    assert created(sent, [{"x": 1, "id": 7}]) == []


def test_a_call_that_only_sorts_a_list_must_leave_it_in_that_order():
    assert updated([3, 1, 2], [1, 2, 3], [3, 1, 2]) == []
    assert updated([3, 1, 2], [1, 2, 3], [2, 1, 3]) == UNSURE


@pytest.mark.parametrize("sent", [{}, {"x": 1}])
def test_a_document_that_may_be_sent_to_take_keys_away_must_change(sent):
    old = {"x": 1, "y": 2}
    assert updated(sent, old, old, exact=["a"]) == UNSURE
    assert updated(sent, old, sent, exact=["a"]) == []


def test_a_field_that_is_sent_back_as_it_was_may_follow_from_one_that_changed():
    old = {"text": "a", "words": 1, "sha": "f3"}
    sent, how = old | {"text": "a b"}, {"write": "replace", "before": old}
    assert compare(sent, sent | {"sha": "9c"}, **how) == []
    assert compare(sent, sent | {"words": 2}, **how) == UNSURE
    assert compare(sent, sent | {"words": None}, **how) == ["words"]
    assert compare(old, old | {"words": 2}, **how) == ["words"]


def test_a_body_that_is_not_made_of_fields_does_not_pass():
    assert compare({"body": "<a>1</a>"}, {"a": 2}, write="create", fields=["a"]) == UNSURE


def test_a_read_of_unknown_form_may_have_an_envelope():
    def shown(status):
        return compare({"status": "open"}, {"status": "ok", "data": {"status": status}}, write="create", partial=True)

    assert (shown("open"), shown("closed")) == ([], ["status"])


def test_a_mask_may_name_a_field_in_snake_case():
    old = {"displayName": "a", "b": 1}
    sent, how = {"displayName": "new", "b": 2}, {"write": "update", "before": old, "mask": ["display_name", "b"]}
    assert compare(sent, old | {"b": 2}, **how) == ["displayName"]


DOCUMENT = {"a": 1, "list": [1, 2], "map": {"x/y": 1, "z": 2}}


@pytest.mark.parametrize(
    ("operation", "change", "lost"),
    [
        ({"op": "replace", "path": "/a", "value": 2}, {"a": 2}, ["a"]),
        ({"op": "add", "path": "/list/-", "value": 3}, {"list": [1, 2, 3]}, ["list"]),
        ({"op": "add", "path": "/list/0", "value": 3}, {"list": [3, 1, 2]}, ["list"]),
        ({"op": "remove", "path": "/list/0"}, {"list": [2]}, UNSURE),
        ({"op": "remove", "path": "/map/x~1y"}, {"map": {"z": 2}}, ["map.x/y"]),
        ({"op": "move", "from": "/map/z", "path": "/b"}, {"map": {"x/y": 1}, "b": 2}, ["b", "map.z"]),
        ({"op": "copy", "from": "/a", "path": "/map/z"}, {"map": {"x/y": 1, "z": 1}}, ["map.z"]),
    ],
)
def test_a_json_patch_is_worked_out_from_the_thing_as_it_was(operation, change, lost):
    patch = [{"op": "test", "path": "/a", "value": 1}, operation]
    assert compare(patch, DOCUMENT | change, write="update", before=DOCUMENT) == []
    assert compare(patch, DOCUMENT, write="update", before=DOCUMENT) == lost


@pytest.mark.parametrize(
    "patch",
    [
        [],
        [7],
        [{"op": "increment", "path": "/a"}],
        [{"op": "replace", "path": "/A", "value": 2}],
        [{"op": "add", "path": "/list/9", "value": 2}],
        [{"op": "add", "path": "/a/b", "value": 2}],
        [{"op": "remove", "path": "a"}],
        [{"op": "remove", "path": ""}],
        [{"op": "move", "from": "/map", "path": "/map/z"}],
        [{"op": "copy", "from": "", "path": f"/{n}"} for n in range(99)],
    ],
)
def test_a_json_patch_that_does_not_fit_is_undecidable(patch):
    assert compare(patch, DOCUMENT, write="update", before=DOCUMENT) == UNSURE


def test_a_list_that_was_added_to_is_not_the_list_that_was_sent():
    assert updated(["b"], ["a"], ["a", "b"]) == UNSURE
    assert updated(["b"], ["a"], ["a", "b"], exact=["a"]) == ["a"]


def test_a_list_with_more_values_may_be_a_default_that_holds_what_was_sent():
    assert created(["read"], ["read", "write"]) == UNSURE
    assert created(["share"], ["read", "write"]) == ["a"]


def test_a_null_in_a_merge_patch_must_remove_the_field():
    assert compare({"a": None}, {}, write="merge", before={"a": 1}) == []
    assert updated(None, 1, 1, write="merge") == ["a"]


@pytest.mark.parametrize("zero", [0, False, "", []])
def test_a_free_form_document_must_keep_its_zeros(zero):
    assert compare({"doc": {"a": zero}}, {"doc": {}}, write="create", exact=["doc"]) == ["doc.a"]


def test_clocks_and_counters_that_are_sent_back_may_move_on():
    sent = {"updated_at": "2020-01-01", "etag": "1", "version": 1, "a": 2}
    seen = {"updated_at": "2030-01-01", "etag": "2", "version": 2, "a": 2}
    assert compare(sent, seen, write="replace", before={**sent, "a": 1}) == []


@pytest.mark.parametrize("name", ["id", "created_at", "updated_at", "password"])
def test_a_field_that_a_server_may_choose_or_hide_is_no_alarm_and_no_proof(name):
    assert compare({name: "mine"}, {name: "other"}, write="create") == UNSURE
    assert compare({name: "mine"}, {name: "other"}, write="create", skip=[name]) == []


def test_a_field_is_not_the_server_s_for_its_name_alone():
    sent = {"activity": "rowing", "edited": True, "owner": {"id": 1}}
    seen = {"activity": "none", "edited": False, "owner": {"id": 2}}
    assert compare(sent, seen, write="create") == ["activity", "edited", "owner.id"]


@pytest.mark.parametrize("hidden", ["password", "pin", "created_at"])
def test_an_update_whose_only_change_is_out_of_sight_does_not_pass(hidden):
    thing = {"a": 1, "created_at": "2020-01-01"}
    assert compare({"a": 1, hidden: "new"}, thing, write="update", before=thing, skip=["pin"]) == UNSURE
    assert compare({"a": 1}, thing, write="update", before=thing, skip=["pin"]) == []


def test_a_replacement_that_only_drops_a_field_must_change_something():
    old = {"id": 1, "a": 1, "b": 2}
    assert compare({"a": 1}, old, write="replace", before=old) == UNSURE
    assert compare({"a": 1}, {"id": 1, "a": 1}, write="replace", before=old) == []


def test_an_update_that_sends_nothing_readable_does_not_pass():
    assert compare({"b": 1}, {"a": 1}, write="update", before={"a": 1}, fields=["a"]) == UNSURE


def test_a_duration_that_stayed_is_a_difference_and_one_of_zero_was_not_sent():
    assert updated("600s", "60s", "60s") == ["a"]
    assert created("0s", "10s", unset=[]) == []


def test_a_message_s_list_may_be_kept_in_another_of_its_lists():
    sent = {"cron": ["@hourly"], "intervals": ["1m"]}
    assert created(sent, {"cron": [], "intervals": ["1m", "1h"]}, unset=[]) == UNSURE
    assert created(sent, {"cron": [], "intervals": ["1m"]}, unset=[]) == ["a.cron"]


def test_an_object_that_cannot_be_read_back_may_explain_another_value_but_not_a_missing_one():
    sent = {"a": "mine", "then": {"set": "other"}}
    assert compare(sent, {"a": "other"}, write="create", skip=["then"]) == UNSURE
    assert compare(sent, {"a": ""}, write="create", skip=["then"]) == ["a"]


def test_a_query_s_cache_buster_raises_no_alarm():
    assert compare({"a": 1, "1700000000": "", "_xsrf": "x"}, {"a": 1}, write="create", exact=[""]) == UNSURE


def test_an_operator_is_not_taken_for_a_field():
    assert compare({"$inc": {"a": 1}}, {"a": 2}, write="update", before={"a": 1}) == UNSURE


def test_fields_are_found_where_the_read_has_them():
    how = {"write": "create", "fields": {"a": "data.x", "b.c": "data.y"}}
    assert compare({"a": 1, "b": {"c": 2}, "other": 3}, {"data": {"x": 1, "y": 3}}, **how) == ["b.c"]


def test_a_read_of_unknown_form_need_not_show_a_field():
    assert compare({"a": 1}, {}, write="create", partial=True) == UNSURE
    assert created(1, None, partial=True) == ["a"]


def test_a_read_that_spells_out_its_empty_fields_may_never_show_one_that_it_omits():
    sent, thing = {"a": "seed"}, {"b": "", "c": None}
    assert compare(sent, thing, write="create", fields=["a"]) == UNSURE
    assert compare(sent, thing | {"a": ""}, write="create", fields=["a"]) == ["a"]
    assert compare(sent, {"b": [], "c": []}, write="create", fields=["a"]) == ["a"]
    assert compare(sent, thing, write="update", fields=["a"], before=thing | {"a": "old"}) == ["a"]


@pytest.mark.parametrize(
    ("name", "sent", "seen", "unsure"),
    [("startsAt", 8, 9, True), ("startsAt", 7, 8, False), ("due", 8, 9, False)],
)
def test_a_start_that_has_passed_may_be_moved_to_the_time_of_the_write(name, sent, seen, unsure):
    sent, seen, now = (f"2030-01-01T{hour:02}:00:00Z" for hour in (sent, seen, 9))
    found = compare({name: sent}, {name: seen, "updatedAt": now}, write="create", fields=[name])
    assert found == (UNSURE if unsure else [name])


def test_a_zero_in_a_message_was_not_sent_unless_the_mask_names_it():
    old, new = {"a": "old", "b": "kept", "state": "DONE"}, {"a": "new", "b": "kept", "state": "DONE"}
    sent, how = {"a": "new", "b": "", "state": "NEW"}, {"write": "update", "before": old, "unset": ["NEW"]}
    assert compare(sent, new, **how) == []
    assert compare(sent, new, **how, mask=["a", "b"]) == ["b"]
    assert compare(sent, new, **how, mask=["*"]) == ["b", "state"]
    assert compare({**sent, "b": "outside the mask"}, new, **how, mask=["a"]) == []


def test_prose_that_holds_what_was_sent_may_hold_more_of_it():
    def shown(before, seen):
        return compare({"a": "buy milk"}, seen, write="replace", before=before)

    assert shown("old", "buy milk") == []
    assert shown("Note: old", "Note: buy milk") == UNSURE
    assert shown("Note: old", "Note: old") == ["a"]
    assert shown("Note: old", "Note: buy m…") == UNSURE
    assert shown("Note: buy milk and eggs", "Note: buy milk and eggs") == UNSURE


def test_a_misspelt_key_is_named():
    with pytest.raises(Undecidable, match="feilds"):
        differences({}, {}, {"feilds": []})


def test_long_lists_in_another_order_are_compared():
    items = [{"n": n} for n in range(5000)]
    assert created(items, items[::-1], sets=["a"]) == []


@pytest.mark.parametrize("url", ["/v1/notes/a%20b", "https://example.com/notes/a%20b/?x=1", "notes/a%20b"])
def test_a_url_gives_the_parameters_of_its_route(url):
    assert path_parameters(url, "/notes/{id}") == {"id": "a b"}


@pytest.mark.parametrize("url", ["/jobs/7", "https://notes/7", "/notes/%FF"])
def test_a_url_that_leads_elsewhere_or_cannot_be_read_exactly_is_undecidable(url):
    with pytest.raises(Undecidable):
        path_parameters(url, "/notes/{id}")


def holds(text, before):
    return LANGUAGE.compile(text).holds(
        {"args": {"a": 1}, "before": {"x": before}, "after": {"x": Found({"json": {"a": 1}})}}
    )


def test_expressions_have_the_function():
    assert holds('differences(args, after.x.json, {"before": before.x.exists ? before.x.json : null}) == []', Absent())


def test_a_failed_look_before_costs_only_an_expression_that_reaches_it():
    assert holds("args.a == 1 || before.x.exists", Unavailable("403"))
    for text in ("args.a == 2 || before.x.exists", "!has(before.x) || before.x.exists", "!before.?x.hasValue()"):
        with pytest.raises(Unseen, match="403"):
            holds(text, Unavailable("403"))


@pytest.mark.parametrize(("sent", "before", "seen"), [(150, 10, 100), (-3, 5, 0), ("50", "5", "20"), (2, 5, 3)])
def test_a_number_that_stopped_at_a_bound_or_moved_by_what_was_sent_is_undecidable(sent, before, seen):
    assert updated(sent, before, seen) == UNSURE


@pytest.mark.parametrize("seen", [10, 0, 1500])
def test_a_number_that_stood_still_or_went_elsewhere_is_a_difference(seen):
    assert updated(150, 10, seen) == ["a"]
    assert updated(0, 10, 10) == ["a"]


@pytest.mark.parametrize(
    ("sent", "seen", "found"),
    [
        ("(555) 123-4567", "+15551234567", UNSURE),
        ("5551234567", "+15551234567", UNSURE),
        ("+442079460958", "020 7946 0958", UNSURE),
        ("555-123-4567", "555-123-4568", ["a"]),
        ("+15551234567", "+445551234567", ["a"]),
    ],
)
def test_a_phone_number_may_gain_or_lose_its_country_code(sent, seen, found):
    assert created(sent, seen) == found
