"""Habits of specs, each drafted and then played with no server."""

import pytest

from tests.authoring.suggest.habits import FLAG, NUMBER, TEXT, THING, Drafted, many, operation, record


@pytest.fixture
def draft(tmp_path):
    return lambda thing, paths: Drafted(tmp_path, thing, paths)


def creating(parameter, form, reply=THING):
    return {
        "/pets": {"post": operation(record(age=NUMBER), reply)},
        f"/pets/{{{parameter}}}": {"get": operation(reply=THING, path={parameter: form})},
    }


@pytest.mark.parametrize(
    ("parameter", "form", "reply", "key"),
    [
        ("pk", NUMBER, {"id": 7, "name": "Rex"}, "7"),
        ("index", NUMBER, {"id": 90, "number": 7}, "7"),
        ("id_or_name", TEXT, {"id": 7, "name": "Rex"}, "7"),
        ("petname", TEXT, {"id": 7, "name": "Rex"}, "Rex"),
        ("pet", TEXT, {"title": "Rex II", "slug": "rex-ii"}, "rex-ii"),
        ("id", TEXT | {"format": "uuid"}, {"id": 7, "uuid": "f3"}, "f3"),
        ("id", NUMBER, {"name": "Rex", "url": "http://127.0.0.1/pets/7/"}, "7"),
    ],
)
def test_a_new_thing_is_read_by_the_field_that_fits(draft, parameter, form, reply, key):
    thing = record(age=NUMBER, **{name: TEXT if isinstance(value, str) else NUMBER for name, value in reply.items()})
    assert draft(thing, creating(parameter, form)).look(reply) == f"/pets/{key}"


def test_a_name_is_not_taken_for_a_number(draft):
    assert not draft(record(name=TEXT, age=NUMBER), creating("id", NUMBER)).config.rules


@pytest.mark.parametrize("described", [record(id=TEXT, data=THING), {}])
def test_a_new_thing_s_id_is_found_in_an_envelope(draft, described):
    reply = {"data": {"id": 7}} | ({"id": "a request"} if described else {})
    assert draft(record(id=NUMBER, age=NUMBER), creating("id", NUMBER, described)).look(reply) == "/pets/7"


def test_a_key_that_is_only_likely_gives_no_rule(draft):
    assert not draft(record(id=NUMBER, name=TEXT, age=NUMBER), creating("pet", TEXT)).config.rules


def test_a_reply_with_the_parent_does_not_give_the_new_thing_s_id(draft):
    paths = {
        "/users/{user}/roles": {"post": operation(record(role_id=NUMBER), record(id=NUMBER, roles=many(THING)))},
        "/users/{user}/roles/{role_id}": {"get": operation(reply=THING)},
    }
    assert draft(record(id=NUMBER), paths).look({"id": 1}, user="1", role_id=7) == "/users/1/roles/7"


def test_a_thing_that_is_read_by_another_s_id_is_not_read_by_its_own(draft):
    paths = creating("owner_id", NUMBER) | {"/pets": {"post": operation(record(owner_id=NUMBER), THING)}}
    assert draft(record(id=NUMBER), paths).look({"id": 1}, owner_id=7) == "/pets/7"


@pytest.mark.parametrize(("name", "paired"), [("pet_id", True), ("owner_id", False), ("name", False)])
def test_paths_that_look_alike_are_paired_only_if_they_name_the_same_thing(draft, name, paired):
    paths = {"/pets/{id}": {"get": operation(reply=THING)}, f"/pets/{{{name}}}": {"put": operation(THING)}}
    assert bool(draft(record(age=NUMBER), paths).config.rules) is paired


def test_a_list_under_a_collection_is_not_one_of_its_things(draft):
    paths = creating("owner_id", NUMBER) | {"/pets/{owner_id}": {"get": operation(reply=many(THING))}}
    assert not draft(record(id=NUMBER, age=NUMBER), paths).config.rules


def test_a_post_to_a_thing_s_own_path_is_a_create_only_if_it_was_not_there(draft):
    post = operation(record(text=TEXT, notify=FLAG), status="201")
    notes = draft(record(text=TEXT), {"/notes/{key}": {"post": post, "get": operation(reply=THING)}})
    assert notes.verdict("POST /notes/a", {"text": "new"}, None, {"text": "new"}) == "VERIFIED"
    assert notes.verdict("POST /notes/a", {"text": "new"}, None, None) == "FAILED"
    assert notes.verdict("POST /notes/a", {"text": "reply"}, {"text": "old"}, {"text": "old"}) == "undecidable"


def patching(body=THING, query=None, **options):
    return {"/pets/{id}": {"patch": operation(body, **options), "get": operation(reply=THING, query=query)}}


@pytest.mark.parametrize("name", ["owner", "owner_id"])
def test_a_relation_is_compared_with_the_thing_that_is_shown(draft, name):
    pet = record(age=NUMBER, owner=record(id=NUMBER) | {"readOnly": True})
    pets = draft(pet, patching(record(age=NUMBER, **{name: NUMBER})))
    sent, old = {"age": 2, name: 7}, {"age": 1, "owner": {"id": 6}}
    assert pets.verdict("PATCH /pets/1", sent, old, {"age": 2, "owner": {"id": 7}}) == "VERIFIED"
    assert pets.verdict("PATCH /pets/1", sent, old, old | {"age": 2}) == "FAILED"


def test_an_update_that_hides_its_thing_raises_no_alarm(draft):
    pets = draft(record(archived=FLAG), patching())
    assert pets.verdict("PATCH /pets/1", {"archived": True}, {"archived": False}, None) == "undecidable"
    assert pets.verdict("PATCH /pets/1", {"archived": True}, None, None) == "no_match"


def test_an_update_mask_is_honoured(draft):
    paths = patching()
    paths["/pets/{id}"]["patch"] = operation(THING, query={"updateMask": TEXT})
    pets, old = draft(record(age=NUMBER, legs=NUMBER), paths), {"age": 1, "legs": 4}
    sent = {"age": 2, "legs": 3, "updateMask": "age"}
    assert pets.verdict("PATCH /pets/1", sent, old, old | {"age": 2}) == "VERIFIED"
    assert pets.verdict("PATCH /pets/1", sent, old, old) == "FAILED"


@pytest.mark.parametrize("kind", ["application/json-patch+json", "application/json"])
def test_a_json_patch_is_checked(draft, kind):
    pets = draft(record(id=NUMBER, age=NUMBER), patching(many(record(op=TEXT, path=TEXT, value={})), kind=kind))
    sent = {"body": [{"op": "replace", "path": "/age", "value": 2}]}
    assert pets.verdict("PATCH /pets/1", sent, {"age": 1}, {"age": 2}) == "VERIFIED"
    assert pets.verdict("PATCH /pets/1", sent, {"age": 1}, {"age": 1}) == "FAILED"


def test_a_write_to_a_place_that_the_read_would_have_to_be_told_of_is_not_covered(draft):
    query = {"ref": TEXT | {"description": "A commit or a branch."}}
    pets = draft(record(age=NUMBER), patching(record(age=NUMBER, branch=TEXT), query))
    assert pets.verdict("PATCH /pets/1", {"age": 2, "branch": "b"}, {"age": 1}, {"age": 1}) == "no_rule"
    assert pets.verdict("PATCH /pets/1", {"age": 2}, {"age": 1}, {"age": 1}) == "FAILED"


def test_a_list_that_was_changed_by_others_does_not_show_a_delete(draft):
    paths = {"/pets/{id}": {"delete": operation()}, "/pets": {"get": operation(reply=many(THING))}}
    assert draft(record(id=NUMBER), paths).verdict("DELETE /pets/Rex", {}, [{"id": 1}], []) == "undecidable"


def test_a_list_that_links_to_its_next_page_raises_no_alarm(draft):
    paths = {"/pets": {"post": operation(record(age=NUMBER), THING), "get": operation(reply=many(THING))}}
    pets, call = draft(record(id=NUMBER, age=NUMBER), paths), ("POST /pets", {"age": 1}, [], [])
    assert pets.verdict(*call, reply={"id": 7}) == "FAILED"
    assert pets.verdict(*call, reply={"id": 7}, headers={"link": '</pets?p=2>; rel="next"'}) == "undecidable"


def test_a_second_delete_of_what_is_marked_as_deleted_raises_no_alarm(draft):
    pets = draft(record(deleted_at=TEXT), {"/pets/{id}": {"delete": operation(), "get": operation(reply=THING)}})
    for mark, verdict in (("2030-01-01", "undecidable"), (None, "FAILED")):
        assert pets.verdict("DELETE /pets/1", {}, {"deleted_at": mark}, {"deleted_at": mark}) == verdict


@pytest.mark.parametrize(
    ("call", "args", "before", "after", "verdict"),
    [
        ("POST /pets/1/lock", {}, {}, {"is_locked": True}, "VERIFIED"),
        ("POST /pets/1/lock", {}, {}, {}, "FAILED"),
        ("POST /pets/1/lock", {}, {}, None, "undecidable"),
        ("POST /pets/1/lock", {"delay": 60}, {}, {}, "no_rule"),
        ("POST /pets/1/unlock_pet", {}, {"is_locked": True}, {}, "VERIFIED"),
        ("DELETE /pets/1/lock", {}, {"is_locked": True}, {"is_locked": False}, "VERIFIED"),
        ("DELETE /pets/1/lock", {}, {"is_locked": True}, {"is_locked": True}, "FAILED"),
        ("DELETE /pets/1/lock", {}, {"is_locked": False}, {"is_locked": False}, "no_match"),
    ],
)
def test_an_action_sets_the_flag_that_it_is_named_after(draft, call, args, before, after, verdict):
    paths = {
        "/pets/{id}": {"get": operation(reply=THING)},
        "/pets/{id}/lock": {"post": operation(record(delay=NUMBER)), "delete": operation()},
        "/pets/{id}/unlock_pet": {"post": operation()},
    }
    assert draft(record(is_locked=FLAG), paths).verdict(call, args, before, after) == verdict


@pytest.mark.parametrize(
    ("described", "verdict"),
    [
        ({"writeOnly": True}, "VERIFIED"),
        ({"readOnly": True}, "VERIFIED"),
        ({"description": "It MUST NOT be sent by the server."}, "VERIFIED"),
        ({"deprecated": True}, "undecidable"),
        ({"format": "binary"}, "undecidable"),
        ({}, "FAILED"),
    ],
)
def test_only_a_field_that_is_declared_one_way_may_go_unseen(draft, described, verdict):
    pets = draft(record(age=NUMBER, chip=TEXT | described), patching())
    assert pets.verdict("PATCH /pets/1", {"age": 2, "chip": "c7"}, {"age": 1}, {"age": 2}) == verdict


@pytest.mark.parametrize("name", ["password", "nickname"])
def test_a_field_that_the_read_has_no_place_for_is_not_verified(draft, name):
    pets = draft(record(age=NUMBER), patching(record(age=NUMBER, **{name: TEXT})))
    assert pets.verdict("PATCH /pets/1", {"age": 2, name: "Rex"}, {"age": 1}, {"age": 2}) == "undecidable"


@pytest.mark.parametrize(
    ("change", "verdict"),
    [({}, "VERIFIED"), ({"size": 5}, "VERIFIED"), ({"size": None}, "undecidable"), ({"name": ""}, "undecidable")],
)
@pytest.mark.parametrize(("call", "args"), [("PATCH /pets/1", {"locked": True}), ("POST /pets/1/lock", {})])
def test_a_write_must_leave_the_other_fields_their_values(draft, call, args, change, verdict):
    pet, old = record(locked=FLAG, name=TEXT, size=NUMBER | {"readOnly": True}), {"name": "Rex", "size": 4}
    pets = draft(pet, patching() | {"/pets/{id}/lock": {"post": operation()}})
    assert pets.verdict(call, args, old | {"locked": False}, old | {"locked": True} | change) == verdict


@pytest.mark.parametrize(
    ("call", "args", "after"),
    [("PATCH /pets/1", {"locked": True}, True), ("POST /pets/1/lock", {}, True), ("DELETE /pets/1", {}, None)],
)
def test_a_call_with_an_argument_that_the_rule_does_not_know_is_not_verified(draft, call, args, after):
    paths = patching() | {"/pets/{id}/lock": {"post": operation()}}
    paths["/pets/{id}"]["delete"] = operation()
    pets, world = draft(record(locked=FLAG), paths), ({"locked": False}, after and {"locked": True})
    assert [pets.verdict(call, args | more, *world) for more in ({}, {"why": "Moving"})] == ["VERIFIED", "undecidable"]


@pytest.mark.parametrize(
    ("part", "verdict"), [(record(a=NUMBER, b=NUMBER), "VERIFIED"), ({"type": "object"}, "undecidable")]
)
def test_a_described_part_may_gain_a_default_and_a_free_one_no_key(draft, part, verdict):
    pets = draft(record(toys=many(part)), patching())
    assert pets.verdict("PATCH /pets/1", {"toys": [{"a": 1}]}, {}, {"toys": [{"a": 1, "b": 2}]}) == verdict


def test_a_replacement_may_change_an_id_that_is_made_from_a_name(draft):
    pets = draft(record(id=TEXT, name=TEXT), {"/pets/{id}": {"put": operation(THING), "get": operation(reply=THING)}})
    assert pets.verdict("PUT /pets/rex", {"name": "Max"}, {"id": "rex", "name": "Rex"}, None) == "undecidable"
    assert pets.verdict("PUT /pets/rex", {"name": "Rex"}, None, None) == "FAILED"


@pytest.mark.parametrize(("required", "paired"), [(["uid"], True), ([], False)])
def test_an_id_that_a_create_asks_for_is_the_new_thing_s(draft, required, paired):
    post = operation(record(uid=TEXT) | {"required": required}, record(task=NUMBER), status="202")
    pets = draft(record(uid=TEXT), creating("petUid", TEXT) | {"/pets": {"post": post}})
    assert pets.look({"task": 1}, uid="rex") == "/pets/rex" if paired else not pets.config.rules


def test_a_write_to_many_things_is_not_taken_for_one_to_one(draft):
    bulk = {"post": operation(many(THING)), "patch": operation(THING, query={"where": {}})}
    assert not draft(record(id=NUMBER, age=NUMBER), creating("id", NUMBER) | {"/pets": bulk}).config.rules


@pytest.mark.parametrize("command", [{"changetype": TEXT}, {"_destroy": FLAG}, {"action": TEXT | {"enum": ["DELETE"]}}])
def test_a_list_of_commands_is_not_compared_with_the_list_that_they_edit(draft, command):
    pets = draft(record(age=NUMBER, toys=many(record(name=TEXT, **command))), patching())
    sent = {"toys": [{"name": "ball", **dict.fromkeys(command, "DELETE")}]}
    assert pets.verdict("PATCH /pets/1", sent, {"toys": [{"name": "ball"}]}, {"toys": []}) == "undecidable"


def test_a_body_s_list_is_not_taken_for_the_query_s_flag_of_its_name(draft):
    paths = patching(query={"toys": FLAG})
    paths["/pets/{id}"]["patch"] = operation(THING, query={"toys": FLAG})
    pets = draft(record(toys=many(TEXT)), paths)
    assert pets.verdict("PATCH /pets/1", {"toys": ["ball"]}, {"toys": []}, {"toys": ["ball"]}) == "VERIFIED"


def test_a_delete_without_its_flag_to_remove_may_leave_the_thing(draft):
    paths = {"/jobs/{id}": {"delete": operation(record(remove=FLAG)), "get": operation(reply=THING)}}
    jobs, job = draft(record(id=NUMBER), paths), {"id": 1}
    assert jobs.verdict("DELETE /jobs/1", {}, job, job) == "undecidable"
    assert jobs.verdict("DELETE /jobs/1", {"remove": True}, job, job) == "FAILED"


@pytest.mark.parametrize(
    ("form", "old", "new"), [({"type": "object"}, {"a": 1}, {"a": 0}), (many(TEXT), ["a"], ["b"]), (TEXT, "a", "b")]
)
def test_a_body_may_be_the_very_value_that_its_path_reads(draft, form, old, new):
    part = {"put": operation(form), "get": operation(reply=form)}
    pets = draft(record(diet=form), {"/pets/{id}": {"get": operation(reply=THING)}, "/pets/{id}/diet": part})
    sent = new if isinstance(new, dict) else {"body": new}
    assert pets.verdict("PUT /pets/1/diet", sent, old, new) == "VERIFIED"
    assert pets.verdict("PUT /pets/1/diet", sent, old, old) == "FAILED"


def test_a_new_thing_may_be_read_under_the_singular_of_its_collection(draft):
    paths = {"/pet/{id}": {"get": operation(reply=THING)}, "/pets": {"post": operation(THING, THING)}}
    assert draft(record(id=NUMBER, age=NUMBER), paths).look({"id": 7}) == "/pet/7"


def test_a_reply_that_is_not_described_has_the_id_that_the_read_has(draft):
    pets = draft(record(_id=TEXT, age=NUMBER), creating("petId", TEXT, {}))
    assert pets.look({"_id": "f3"}) == "/pets/f3"


def test_a_put_that_cannot_create_raises_no_alarm_for_a_thing_that_was_never_seen(draft):
    put = operation(THING) | {"responses": {"200": {}, "404": {}}}
    paths = {"/pets/{id}": {"put": put, "get": operation(reply=THING)}, "/pets": {"post": operation(THING, THING)}}
    assert draft(record(age=NUMBER), paths).verdict("PUT /pets/1", {"age": 2}, None, None) == "no_match"


def test_a_map_may_be_sent_as_the_new_one(draft):
    labels = {"type": "object", "additionalProperties": TEXT}
    pets, old = draft(record(labels=labels), patching(record(new_labels=labels))), {"labels": {"a": "1"}}
    assert pets.verdict("PATCH /pets/1", {"new_labels": {"a": "2"}}, old, old) == "FAILED"


def test_the_id_of_what_a_thing_belongs_to_is_not_its_own(draft):
    reply = record(id=NUMBER, result=record(owner_id=NUMBER))
    paths = {
        "/owner-pets": {"post": operation(record(owner_id=NUMBER), reply)},
        "/owner-pets/{pk}": {"get": operation(reply=THING)},
    }
    assert draft(record(id=NUMBER), paths).look({"id": 7, "result": {"owner_id": 1}}) == "/owner-pets/7"


def test_related_things_are_compared_though_the_read_describes_only_one(draft):
    paths = {"/pets/{id}": {"get": operation(reply=THING), "patch": operation(record(age=NUMBER, toys=many(NUMBER)))}}
    pets, old = draft(record(age=NUMBER, toys=record(id=NUMBER)), paths), {"age": 1, "toys": []}
    afters = [{"age": 3, "toys": toys} for toys in ([{"id": 7}], [])]
    assert [pets.verdict("PATCH /pets/1", {"age": 3, "toys": [7]}, old, new) for new in afters] == [
        "VERIFIED",
        "FAILED",
    ]


def test_a_reply_and_a_path_s_parameter_may_be_described_on_another_host(draft):
    parameters, found = [{"$ref": "https://example.com/s#/petId"}], {"200": {"$ref": "https://example.com/s#/Pet"}}
    both = {"parameters": parameters, "get": {"responses": found}, "delete": operation()}
    assert draft({}, {"/pets/{petId}": both}).verdict("DELETE /pets/1", {}, {"age": 1}, None) == "VERIFIED"
