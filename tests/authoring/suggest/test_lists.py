"""HTTP writes that show only in a list, which may come in pages."""

import pytest

from tests.authoring.suggest.habits import FLAG, NUMBER, TEXT, THING, Drafted, many, operation, record


@pytest.fixture
def draft(tmp_path):
    return lambda thing, paths: Drafted(tmp_path, thing, paths)


PET, REX = record(id=NUMBER, age=NUMBER), {"id": 77, "age": 3}
FEW, FULL = ([{"id": number, "age": 1} for number in range(size)] for size in (2, 10))


def paged(reply=None, **writes):
    return {"/pets": {"get": operation(reply=reply or many(THING), query={"page": NUMBER}), **writes}}


@pytest.mark.parametrize(
    ("page", "headers", "verdict"),
    [
        ([*FULL, REX], {}, "VERIFIED"),
        ([*FULL, REX | {"age": 1}], {}, "FAILED"),
        (FEW, {}, "FAILED"),
        (FULL, {}, "undecidable"),
        (FULL, {"x-total-count": "10"}, "FAILED"),
        (FEW, {"x-total-count": "3"}, "undecidable"),
    ],
)
def test_a_new_thing_is_missing_only_if_the_first_page_is_the_whole_list(draft, page, headers, verdict):
    pets = draft(PET, paged(post=operation(record(age=NUMBER), THING)))
    assert pets.verdict("POST /pets", {"age": 3}, FEW, page, reply=REX, headers=headers) == verdict


@pytest.mark.parametrize(
    ("described", "whole", "more"),
    [
        ({"total": NUMBER}, {"total": 10}, {"total": 11}),
        ({"total": NUMBER}, {"total": 10}, {}),
        ({"next": TEXT}, {"next": None}, {"next": "?page=2"}),
        ({"meta": record(hasMore=FLAG)}, {"meta": {"hasMore": False}}, {"meta": {"hasMore": True}}),
    ],
)
def test_an_envelope_tells_whether_the_list_goes_on(draft, described, whole, more):
    pets = draft(PET, paged(record(items=many(THING), **described), post=operation(record(age=NUMBER), THING)))
    for said, verdict in ((whole, "FAILED"), (more, "undecidable")):
        page = {"items": FULL, **said}
        assert pets.verdict("POST /pets", {"age": 3}, page, page, reply=REX) == verdict


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ([*FEW, REX], FEW, "VERIFIED"),
        ([*FULL, REX], [*FULL, REX], "FAILED"),
        ([*FULL[1:], REX], FULL, "undecidable"),
        (FULL, FULL, "undecidable"),
        (FEW, FEW, "no_match"),
    ],
)
def test_a_thing_that_left_the_first_page_may_be_on_the_second(draft, before, after, verdict):
    pets = draft(PET, paged() | {"/pets/{id}": {"delete": operation()}})
    assert pets.verdict("DELETE /pets/77", {}, before, after) == verdict


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        (None, [{"age": 3}], "VERIFIED"),
        ([{"age": 1}], [{"age": 1}, {"age": 3}], "VERIFIED"),
        ([{"age": 1}], [{"age": 1}], "FAILED"),
        ([{"age": 3}], [{"age": 3}], "undecidable"),
        ([{"age": 3}], [{"age": 3}, {"age": 1}], "undecidable"),
        ([{"age": 3, "seen": 1}], [{"age": 3, "seen": 2}], "undecidable"),
    ],
)
def test_a_new_thing_with_no_id_is_known_by_what_was_sent(draft, before, after, verdict):
    pets = draft(record(age=NUMBER), paged(record(items=many(THING)), post=operation(THING, THING)))
    assert pets.verdict("POST /pets", {"age": 3}, {"items": before}, {"items": after}) == verdict


def test_a_list_that_is_empty_for_a_key_may_want_that_key_in_another_form(draft):
    pets = draft(PET, {"/pets/{home}": paged(post=operation(record(age=NUMBER), THING))["/pets"]})
    verdicts = [pets.verdict("POST /pets/main", {"age": 3}, page, page, reply=REX) for page in ([], FEW)]
    assert verdicts == ["undecidable", "FAILED"]


def test_a_delete_of_what_is_read_as_a_list_leaves_it_empty_or_absent(draft):
    paths = {"/shares/{owner}": {"delete": operation(), "get": operation(reply=record(items=many(THING), next=TEXT))}}
    shares, old = draft(PET, paths), {"items": FEW}
    verdicts = [shares.verdict("DELETE /shares/zoe", {}, old, new) for new in ({"items": []}, None, old)]
    assert verdicts == ["VERIFIED", "VERIFIED", "FAILED"]


def test_a_thing_with_a_list_in_it_is_not_deleted_by_being_emptied(draft):
    carts = draft(record(items=many(TEXT)), {"/carts/{name}": {"delete": operation(), "get": operation(reply=THING)}})
    assert carts.verdict("DELETE /carts/a", {}, {"items": ["b"]}, {"items": []}) == "undecidable"


def test_a_list_that_is_reset_may_hold_its_default(draft):
    paths = {"/rules": {"delete": operation() | {"operationId": "resetRules"}, "get": operation(reply=many(TEXT))}}
    assert draft(PET, paths).verdict("DELETE /rules", {}, ["a"], ["a"]) == "undecidable"


def group(item, path, **writes):
    return record(users=many(item)), {"/groups/{id}": {"get": operation(reply=THING)}, f"/groups/{{id}}/{path}": writes}


@pytest.mark.parametrize("item", [TEXT, record(id=NUMBER, login=TEXT)])
@pytest.mark.parametrize(
    ("method", "before", "after", "verdict"),
    [
        ("POST", "", "ab", "VERIFIED"),
        ("POST", "c", "ca", "FAILED"),
        ("POST", "", "", "FAILED"),
        ("POST", "AB", "AB", "undecidable"),
        ("POST", "c", "cxy", "undecidable"),
        ("DELETE", "ab", "", "VERIFIED"),
        ("DELETE", "abc", "bc", "FAILED"),
        ("DELETE", "aB", "B", "undecidable"),
        ("DELETE", "c", "c", "no_match"),
    ],
)
def test_what_a_call_names_joins_or_leaves_a_list_of_its_parent(draft, item, method, before, after, verdict):
    def shown(names):
        users = [name if item is TEXT else {"id": ord(name), "login": name} for name in names]
        return {"users": users} if users else {}

    write = operation(record(users=many(TEXT)))
    groups = draft(*group(item, "users", post=write, delete=write))
    assert groups.verdict(f"{method} /groups/1/users", {"users": ["a", "b"]}, shown(before), shown(after)) == verdict


def test_a_member_may_be_named_by_the_path(draft):
    groups = draft(*group(NUMBER, "users/{user}", put=operation(), delete=operation()))
    assert groups.verdict("PUT /groups/1/users/7", {}, {"users": []}, {"users": [7]}) == "VERIFIED"
    assert groups.verdict("DELETE /groups/1/users/7", {}, {"users": [7]}, {"users": [7]}) == "FAILED"


@pytest.mark.parametrize(("path", "body"), [("users/{user}", None), ("users", record(user=TEXT))])
def test_a_post_that_may_act_on_a_member_is_not_taken_to_add_it(draft, path, body):
    assert not draft(*group(TEXT, path, post=operation(body))).config.rules


def test_a_member_is_not_sought_by_the_id_of_another_thing(draft):
    paths = group(record(id=NUMBER), "users/{account_id}", put=operation(), delete=operation())
    assert not draft(*paths).config.rules


def listed(query, reply=None):
    writes = {"post": operation(record(age=NUMBER), THING)}
    return {"/pets": {"get": operation(reply=reply or many(THING), query=query), **writes}}


def litter(size):
    return [{"id": number, "age": 1} for number in range(size)]


@pytest.mark.parametrize(
    ("query", "size"),
    [
        ({"page": NUMBER}, 5),
        ({"limit": NUMBER | {"default": 3}}, 3),
        *(({name: NUMBER}, 12) for name in ("maxResults", "$top", "size", "start")),
    ],
)
def test_a_page_may_be_short_and_be_asked_for_by_many_names(draft, query, size):
    pets = draft(PET, listed(query))
    verdicts = [pets.verdict("POST /pets", {"age": 3}, page, page, reply=REX) for page in (litter(size), FEW)]
    assert verdicts == ["undecidable", "FAILED"]


@pytest.mark.parametrize(
    ("query", "name", "number"), [({}, "total", 50), ({}, "count", 50), ({"page": NUMBER}, "total", 20)]
)
def test_a_total_shows_pages_that_are_not_described_and_may_count_only_a_full_one(draft, query, name, number):
    pets = draft(PET, listed(query, record(items=many(THING), **{name: NUMBER})))
    page = {"items": litter(20), name: number}
    assert pets.verdict("POST /pets", {"age": 3}, page, page, reply=REX) == "undecidable"


@pytest.mark.parametrize(
    ("query", "verdict"),
    [
        ({"state": TEXT | {"default": "open"}}, "undecidable"),
        ({"include_drafts": FLAG}, "undecidable"),
        ({"state": TEXT | {"default": "all"}, "sort": TEXT | {"default": "age"}, "include_toys": FLAG}, "FAILED"),
    ],
)
def test_a_list_that_is_filtered_by_default_may_hide_a_new_thing(draft, query, verdict):
    assert draft(PET, listed(query)).verdict("POST /pets", {"age": 3}, FEW, FEW, reply=REX) == verdict


def test_a_twin_that_was_there_before_is_not_the_new_thing(draft):
    assert draft(PET, listed({})).verdict("POST /pets", {"age": 3}, [REX], [REX, *FEW], reply=REX) == "undecidable"
    before, after = [{"age": 3, "seen": 1}], [{"age": 3, "seen": 2}, {"age": 1}]
    assert draft(record(age=NUMBER), listed({})).verdict("POST /pets", {"age": 3}, before, after) == "undecidable"


def test_the_id_of_another_kind_of_thing_is_not_sought_in_the_list(draft):
    visit = record(id=NUMBER, age=NUMBER, vet=TEXT, day=TEXT, fee=NUMBER)
    paths = paged(post=operation(record(age=NUMBER), visit, status="201"))
    pets = draft(record(id=NUMBER, age=NUMBER, name=TEXT), paths)
    assert pets.verdict("POST /pets", {"age": 3}, [], [REX], reply={"id": 1}) == "VERIFIED"


@pytest.mark.parametrize(("status", "method"), [("201", "get"), ("204", "delete")])
def test_a_new_thing_whose_reply_gives_no_key_is_sought_in_the_list(draft, status, method):
    sent = record(age=NUMBER, name=TEXT)
    paths = paged(post=operation(sent, sent if status == "201" else None, status=status))
    pets = draft(PET, paths | {"/pets/{id}": {method: operation(reply=THING, path={"id": NUMBER})}})
    assert [pets.verdict("POST /pets", {"age": 3}, [], new) for new in ([REX], [])] == ["VERIFIED", "FAILED"]


@pytest.mark.parametrize("key", ["77", "Rex"])
def test_an_identifier_is_an_id_or_a_name(draft, key):
    paths = paged() | {"/pets/{pet_identifier}": {"patch": operation(record(age=NUMBER))}}
    pets, rex = draft(record(id=NUMBER, name=TEXT, age=NUMBER), paths), REX | {"name": "Rex"}
    assert pets.verdict(f"PATCH /pets/{key}", {"age": 4}, [rex], [rex | {"age": 4}]) == "VERIFIED"


@pytest.mark.parametrize(
    ("parameter", "other"), [("number", {"id": 7, "number": 1}), ("user", {"login": "zoe", "name": "7"})]
)
def test_a_member_is_not_taken_for_another_that_has_its_key_in_another_field(draft, parameter, other):
    item = record(**{name: TEXT if isinstance(value, str) else NUMBER for name, value in other.items()})
    groups = draft(*group(item, f"users/{{{parameter}}}", put=operation(), delete=operation()))
    assert groups.verdict("PUT /groups/1/users/7", {}, {"users": [other]}, {"users": [other]}) == "undecidable"


def test_a_member_with_two_numbers_is_not_sought_by_either(draft):
    paths = group(record(id=NUMBER, number=NUMBER), "users/{user}", put=operation(), delete=operation())
    assert not draft(*paths).config.rules


def test_a_post_of_what_was_listed_already_may_be_meant_to_repeat_it(draft):
    groups = draft(*group(TEXT, "users", post=operation(record(user=TEXT)), delete=operation()))
    assert groups.verdict("POST /groups/1/users", {"user": "a"}, {"users": ["a"]}, {"users": ["a"]}) == "undecidable"


def test_a_put_of_ids_is_compared_with_the_list_of_their_things(draft):
    paths = {
        "/pets": {"put": operation(record(pet_ids=many(NUMBER))), "get": operation(reply=record(data=many(THING)))}
    }
    pets, both = draft(PET, paths), [REX, REX | {"id": 8}]
    verdicts = [pets.verdict("PUT /pets", {"pet_ids": [8, 77]}, {"data": []}, {"data": new}) for new in (both, [REX])]
    assert verdicts == ["VERIFIED", "FAILED"]


def test_a_body_is_not_compared_with_a_list_of_other_things(draft):
    paths = {"/tags": {"put": operation(record(ids=many(TEXT), tags=many(TEXT))), "get": operation(reply=many(TEXT))}}
    assert not draft(PET, paths).config.rules
