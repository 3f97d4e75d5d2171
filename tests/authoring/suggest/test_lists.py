"""HTTP writes that show only in a list, which may come in pages."""

import pytest

from tests.authoring.suggest.habits import FLAG, NUMBER, TEXT, THING, Drafted, many, operation, record


@pytest.fixture
def draft(tmp_path):
    return lambda thing, paths: Drafted(tmp_path, thing, paths)


PET, REX = record(id=NUMBER, age=NUMBER), {"id": 77, "age": 3}
FEW, FULL = ([{"id": number, "age": 1} for number in range(size)] for size in (2, 11))


def paged(reply=None, **writes):
    return {"/pets": {"get": operation(reply=reply or many(THING), query={"page": NUMBER}), **writes}}


@pytest.mark.parametrize(
    ("page", "headers", "verdict"),
    [
        ([*FULL, REX], {}, "VERIFIED"),
        ([*FULL, REX | {"age": 1}], {}, "FAILED"),
        ([], {}, "FAILED"),
        (FEW, {}, "undecidable"),
        (FULL, {}, "undecidable"),
        (FEW, {"x-total-count": "2"}, "FAILED"),
        (FEW, {"x-total-count": "3"}, "undecidable"),
    ],
)
def test_a_new_thing_is_missing_only_if_the_first_page_is_the_whole_list(draft, page, headers, verdict):
    pets = draft(PET, paged(post=operation(record(age=NUMBER), THING)))
    assert pets.verdict("POST /pets", {"age": 3}, FEW, page, reply=REX, headers=headers) == verdict


@pytest.mark.parametrize(
    ("described", "whole", "more"),
    [
        ({"total": NUMBER}, {"total": 11}, {"total": 12}),
        ({"total": NUMBER}, {"total": 11}, {}),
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
        ([], [], "no_match"),
    ],
)
def test_a_thing_that_left_the_first_page_may_be_on_the_second(draft, before, after, verdict):
    pets = draft(PET, paged() | {"/pets/{id}": {"delete": operation()}})
    assert pets.verdict("DELETE /pets/77", {}, before, after) == verdict


def test_a_list_that_is_empty_for_a_key_may_want_that_key_in_another_form(draft):
    pets = draft(PET, {"/pets/{home}": listed({})["/pets"]})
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
    verdicts = [pets.verdict("POST /pets", {"age": 3}, page, page, reply=REX) for page in (litter(size), [])]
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


@pytest.mark.parametrize(
    ("said", "headers"),
    [
        ({"next_cursor": "a"}, {}),
        ({"meta": {"hasMore": True}}, {}),
        ({"totalCount": 3}, {}),
        ({}, {"x-next-page": "2"}),
        ({}, {"x-total": "3"}),
    ],
)
def test_a_list_may_have_pages_of_which_its_description_says_nothing(draft, said, headers):
    pets = draft(PET, listed({}, record(items=many(THING))) | {"/pets/{id}": {"delete": operation()}})
    page, longer = {"items": FEW, **said}, {"items": [*FEW, REX], **said}
    assert pets.verdict("POST /pets", {"age": 3}, page, page, reply=REX, headers=headers) == "undecidable"
    assert pets.verdict("DELETE /pets/77", {}, longer, page, headers=headers) == "undecidable"
    assert pets.verdict("DELETE /pets/77", {}, longer, {"items": FEW}) == "VERIFIED"


def test_an_empty_page_is_no_empty_list(draft):
    pets = draft(PET, paged(record(items=many(THING)), delete=operation()))
    assert pets.verdict("DELETE /pets", {}, {"items": FEW}, {"items": [], "next": "b"}) == "undecidable"


def test_a_twin_that_was_there_before_is_not_the_new_thing(draft):
    assert draft(PET, listed({})).verdict("POST /pets", {"age": 3}, [REX], [REX, *FEW], reply=REX) == "undecidable"


def test_the_id_of_another_kind_of_thing_is_not_sought_in_the_list(draft):
    visit = record(id=NUMBER, age=NUMBER, vet=TEXT, day=TEXT, fee=NUMBER)
    paths = paged(post=operation(record(age=NUMBER), visit, status="201"))
    assert not draft(record(id=NUMBER, age=NUMBER, name=TEXT), paths).config.rules


def test_a_body_is_not_compared_with_a_list_of_other_things(draft):
    paths = {"/tags": {"put": operation(record(ids=many(TEXT), tags=many(TEXT))), "get": operation(reply=many(TEXT))}}
    assert not draft(PET, paths).config.rules
