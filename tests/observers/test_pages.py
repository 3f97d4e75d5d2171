"""Answers that say that there is more, errors that lack their flag, and the JSON inside a tool's wrapper."""

import json
import time
from pathlib import Path

import pytest

from effectcheck import Absent, Found, Look, Unavailable
from effectcheck.core.call import Caller, Receipt, Reply
from effectcheck_observers.pages import INCOMPLETE, MAX_PAGES, read_on
from effectcheck_observers.tool import ToolObserver, ToolQuery, ToolSource


def reading(*paths, caller=None):
    return Look(frozenset(path[0] for path in paths if path), time.monotonic() + 60, caller, frozenset(paths))


@pytest.mark.parametrize(
    "answer",
    [
        {"items": [1], "nextPageToken": "b"},
        {"items": [], "next_page_token": b"b"},
        {"items": [1], "next": "https://example.test/?page=2"},
        {"items": [1], "next": 2},
        {"items": [1], "cursor": "17"},
        {"data": [1], "has_more": True},
        {"kvs": [1], "more": True},
        {"Keys": [1], "IsTruncated": True},
        {"value": [1], "@odata.nextLink": "/x?skip=1"},
        {"items": [1], "metadata": {"continue": "b"}},
        {"ok": True, "members": [1], "response_metadata": {"next_cursor": "b"}},
        {"results": [1], "paging": {"next": {"after": "b"}}},
        {"_embedded": {"orders": [1]}, "_links": {"next": {"href": "/x?page=2"}}},
        {"servers": [1], "links": [{"rel": "next", "href": "/x?marker=1"}]},
        {"data": {"issues": {"nodes": [1], "pageInfo": {"hasNextPage": True, "endCursor": "b"}}}},
        {"errors": [], "data": {"items": [1]}, "meta": {"total": 2}},
        {"items": [1], "total_count": 2, "incomplete_results": False},
        {"items": [1], "page": 1, "total_pages": 2},
        {"Items": [1], "LastEvaluatedKey": {"id": "b"}},
        {"id": 7, "comments": {"data": [1], "has_more": True}},
        {"name": "team", "members": [1], "total": 2, "limit": 1},
        {"name": "a.txt", "content": "ab", "truncated": True},
        *({"items": [1], flag: False} for flag in ("isLast", "isLastPage", "last")),
        {"items": [1], "additional_data": {"pagination": {"more_items_in_collection": True}}},
        {"items": [1], "has_more": 1},
        {"items": [1], "IsTruncated": "true"},
        *({"items": [1], cursor: "t3_x"} for cursor in ("offset", "after")),
        {"items": [1], "total": {"value": 2}},
        *({"items": [1], total: 2} for total in ("numFound", "totalHits", "nbHits")),
        {"id": 7, "items": [1], "next": "https://example.test/?page=2"},
        {"id": 7, "items": [1], "total_count": 2},
        {"id": 7, "items": [1], "page": 1, "total_pages": 2},
        {"request_id": "a", "items": [1], "total": 2},
        {"items": [1, 2], "included": [1, 2], "meta": {"total": 3}},
        {"data": {"team": None}, "errors": [{"message": "a shard timed out"}]},
    ],
    ids=str,
)
async def test_a_part_that_cannot_be_read_on_is_unavailable(answer):
    for field in ("json", "text"):
        seen = await read_on(Found({"json": answer, "text": "", "status": 200}), reading((field,)))
        assert seen == Found({"json": INCOMPLETE, "text": INCOMPLETE, "status": 200})


@pytest.mark.parametrize(
    "answer",
    [
        [{"has_more": True}],
        {"items": [1], "next": None, "next_page_token": "", "total": 1, "total_pages": 1},
        {"items": [1], "cursor": "b", "has_more": False},
        {"items": [1], "cursor": "a", "next_cursor": None},
        {"items": [1], "next_page": False, "LastEvaluatedKey": {}},
        {"keys": [1], "cursor": 0},
        {"items": [1], "links": {"self": "/x", "next": {"href": None}}},
        {"id": 7, "lines": [1], "total": 30, "next": "b"},
        {"id": 7, "labels": [], "reactions": {"total_count": 3}},
        {"title": "Emma", "tags": ["novel"], "pages": 474},
        {"count": 5, "next": "b"},
        {"items": [1], "isLast": True, "has_more": 0, "IsTruncated": "false", "offset": "0", "errors": []},
        {"items": [1, 2], "warnings": [], "total": 2},
        {"_id": "a", "items": [1], "total": 30},
        {"sku": "a", "items": [1], "count": 30},
        {"id": 7, "title": "Emma", "tags": [1], "total_pages": 474},
        {"id": 7, "items": [1], "limit": 500, "total": 120},
        {"id": 7, "items": [1], "offset": "+02:00", "last": False},
    ],
    ids=str,
)
async def test_a_whole_answer_is_left_alone(answer):
    assert await read_on(Found({"json": answer}), reading(("json",))) == Found({"json": answer})


@pytest.mark.parametrize(
    ("paths", "needs_the_rest"),
    [
        ([("json", "title")], False),
        ([("json", "items", 0, "id")], False),
        ([("json", "items"), ("json", "has_more")], False),
        ([("json", "items", 1, "id")], True),
        ([("json", "items", None, "id")], True),
        ([("json", "items"), ("headers", "etag")], True),
        ([()], True),
    ],
    ids=str,
)
async def test_only_a_rule_that_needs_the_rest_goes_without(paths, needs_the_rest):
    seen = await read_on(Found({"json": {"title": "a", "items": [{"id": 1}], "has_more": True}}), reading(*paths))
    assert isinstance(seen.fields["json"], Unavailable) == needs_the_rest


async def test_a_truncated_text_is_a_part_and_a_filter_is_no_page_number():
    file = Found({"json": {"name": "a", "tags": [], "content": "ab", "truncated": True}})
    events = Found({"json": {"events": [1], "has_more": True}})

    assert (await read_on(file, reading(("json", "content")))).fields["json"] == INCOMPLETE
    for asked in ({"start": "2024-01-01"}, {"page": "Home"}, {"page": 1, "cursor": ""}):
        assert (await read_on(events, reading(("json",)), asked=asked)).fields["json"] == INCOMPLETE
    assert await read_on(events, reading(("json",)), asked={"page": "2"}) == events


@pytest.mark.parametrize(
    ("named", "asked", "is_whole"),
    [
        ("A1", {}, True),
        ("get_order", {}, True),
        ("show", {"id": "A1"}, True),
        ("show", {"id": "B2"}, False),
        ("items", {"order_id": "A1"}, False),
        ("list_purchases", {"order_id": "A1"}, False),
    ],
)
async def test_a_total_is_a_records_own_only_if_the_request_names_that_record(named, asked, is_whole):
    for key in ("orderId", "order_id"):
        order = Found({"json": {key: "A1", "items": ["pen"], "total": 30}})
        assert (await read_on(order, reading(("json",)), None, asked, named) == order) == is_whole


async def test_a_total_is_held_against_the_list_that_the_rule_reads():
    page = Found({"json": {"columns": [1, 2, 3], "rows": [1, 2], "total": 3}})

    assert (await read_on(page, reading(("json", "rows")))).fields["json"] == INCOMPLETE


@pytest.mark.parametrize("header", ["x-hasmore", "x-has-next-page"])
async def test_a_header_can_say_that_there_is_more(header):
    for flag, json_seen in (("true", INCOMPLETE), ("false", [1])):
        seen = await read_on(Found({"json": [1], "headers": {header: flag}}), reading(("json",)))
        assert seen.fields["json"] == json_seen


class Server:
    def __init__(self, answer):
        self.tools = {"list": {"inputSchema": {"properties": {"cursor": {}}}}}
        self.answer = answer
        self.calls = 0

    async def read(self, tool, arguments):
        self.calls += 1
        answer = self.answer(arguments.get("cursor"))
        return answer if isinstance(answer, Receipt) else Receipt(reply=Reply.OK, text=json.dumps(answer), json=answer)


async def ask(server, *paths, **arguments):
    look = reading(*paths or [("json",)], caller=Caller(server=server))
    return await ToolObserver(ToolSource(), Path()).observe(ToolQuery("list", arguments, absent="no such list"), look)


PAGES = {
    None: {"columns": ["n"], "rows": [1, 2], "total": 3, "nextCursor": "b"},
    "b": {"columns": ["n"], "rows": [], "total": 3, "nextCursor": "c"},
    "c": {"columns": ["n"], "rows": [3], "total": 3},
}


async def test_a_tools_pages_are_joined_unless_the_rule_asks_for_a_later_one():
    assert (await ask(Server(PAGES.get))).fields["json"] == {"columns": ["n"], "rows": [1, 2, 3], "total": 3}
    assert (await ask(Server(PAGES.get), cursor="b")).fields["json"] == PAGES["b"]


@pytest.mark.parametrize(
    "later",
    [
        lambda cursor: {"rows": [0], "next_cursor": 1},
        lambda cursor: {"rows": [cursor], "next_cursor": cursor + 1},
        lambda cursor: {"rows": [1], "total": 3},
        lambda cursor: {"id": "another", "rows": [1]},
        lambda cursor: {"next_cursor": None, "error": "the cursor has expired"},
        lambda cursor: Receipt(reply=Reply.ERROR),
    ],
    ids=["the same page", "no end", "fewer than the total", "another thing", "no list", "an error"],
)
async def test_pages_that_do_not_add_up_are_unavailable(later):
    server = Server(lambda cursor: later(cursor) if cursor else {"rows": [0], "next_cursor": 1})

    assert (await ask(server)).fields["json"] == INCOMPLETE
    assert server.calls <= MAX_PAGES


@pytest.mark.parametrize(
    ("text", "structured", "path", "seen"),
    [
        ('{"title": "a"}', {"result": '{"title": "a"}'}, ("json", "title"), {"title": "a"}),
        ('{"title": "a"}', {"result": '{"title": "a"}'}, ("json", "result"), {"result": '{"title": "a"}'}),
        ("[1]", {"content": "[1]"}, ("json", None), [1]),
        ("[1]", {"content": "[1]"}, ("json",), {"content": "[1]"}),
        ("a\nb", {"result": ["a", "b"]}, ("json",), ["a", "b"]),
        ("a\nb", {"result": ["a", "b"]}, ("json", "result", None), {"result": ["a", "b"]}),
        ('{"result": [1]}', {"result": [1]}, ("json",), {"result": [1]}),
        ("words", {"result": "words"}, ("json",), {"result": "words"}),
    ],
)
async def test_json_is_what_a_wrapper_holds_unless_the_rule_names_the_wrapper(text, structured, path, seen):
    server = Server(lambda cursor: Receipt(reply=Reply.OK, text=text, json=structured))

    assert (await ask(server, path)).fields["json"] == seen


async def test_an_error_without_its_flag_is_no_evidence_unless_the_rule_reads_it():
    limited = Server(lambda cursor: {"ok": False, "error": "ratelimited"})
    in_words = Server(lambda cursor: Receipt(reply=Reply.OK, text="Error: permission denied"))

    for server in (limited, in_words):
        for path in (("json", "items"), ("text",), ("exists",), ()):
            assert isinstance(await ask(server, path), Unavailable)
    assert (await ask(limited, ("json", "ok"))).fields["json"]["ok"] is False
    assert await ask(Server(lambda cursor: {"error": "no such list"})) == Absent()
