import gzip
import json
import time
from pathlib import Path

import pytest
from aiohttp import web

from effectcheck import Absent, Found, Look, Unavailable, Undecidable
from effectcheck.core.call import Caller
from effectcheck_observers.http import MAX_BODY_BYTES, HttpObserver, HttpQuery, HttpSource
from tests.support.http import closed_port, serving


class Site:
    """Answers each path as `answers` says, and any other with 200."""

    def __init__(self):
        self.answers = {}
        self.requests = []

    async def handle(self, request):
        self.requests.append(request)
        return web.Response(**self.answers.get(request.path_qs) or self.answers.get(request.path, {"text": "{}"}))


@pytest.fixture
def site():
    site, app = Site(), web.Application()
    app.router.add_route("*", "/{rest:.*}", site.handle)
    with serving(app) as site.url:
        yield site


async def look(url, *queries, caller=None, paths=(), **source):
    observer = HttpObserver(HttpSource(url, **source), Path())
    fields = frozenset(path[0] for path in paths) or observer.fields
    try:
        for query in queries or [HttpQuery("/x")]:
            seen = await observer.observe(query, Look(fields, time.monotonic() + 60, caller, frozenset(paths)))
        return seen
    finally:
        await observer.close()


async def test_a_resource_is_found_with_its_status_headers_text_and_json(site):
    body = '{"name": "Zoë"}'
    headers = [("Content-Encoding", "gzip"), ("X-Tag", "a"), ("X-Tag", "b")]
    site.answers["/v1/x"] = {"body": gzip.compress(body.encode("latin-1")), "charset": "latin-1", "headers": headers}
    site.answers["/v1/x"]["content_type"] = "application/json"

    fields = (await look(f"{site.url}/v1/")).fields

    assert (fields["status"], fields["headers"]["x-tag"]) == (200, "a, b")
    assert (fields["text"], fields["json"]) == (body, {"name": "Zoë"})


@pytest.mark.parametrize(
    ("status", "kind"),
    [
        (204, Found),
        (404, Absent),
        (410, Absent),
        *((status, Unavailable) for status in (202, 203, 304, 401, 403, 429, 500)),
    ],
)
async def test_only_404_and_410_say_that_a_thing_is_absent(site, status, kind):
    site.answers["/x"] = {"status": status}

    assert type(await look(site.url)) is kind


async def test_the_body_of_a_404_cannot_pass_for_the_thing(site):
    site.answers["/x"] = {"status": 404, "text": '{"id": "x"}'}

    assert (await look(site.url)).fields.keys() == {"status", "headers"}


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        ({"text": "plain words"}, Absent),
        ({"text": "<p>Log in", "content_type": "text/html"}, Unavailable),
        ({"text": '{"a": 1, "a": 2}'}, Unavailable),
        ({"body": b'"\xff"'}, Unavailable),
        ({"body": gzip.compress(b"1" + b" " * MAX_BODY_BYTES), "headers": {"Content-Encoding": "gzip"}}, Unavailable),
        ({"body": "[]".encode("utf-16")}, list),
        ({"body": "[]".encode("utf-8-sig")}, list),
    ],
    ids=["text", "page", "key twice", "bytes", "bomb", "utf-16", "bom"],
)
async def test_json_is_absent_only_when_it_surely_is(site, answer, kind):
    site.answers["/x"] = answer

    assert type((await look(site.url)).fields["json"]) is kind


async def test_an_error_that_comes_with_a_200_is_not_the_thing_even_if_no_rule_reads_the_body(site):
    site.answers["/x"] = {"text": '{"ok": false, "error": "channel_not_found"}'}

    assert isinstance(await look(site.url, paths=[("status",)]), Unavailable)
    assert (await look(site.url, paths=[("json", "ok")])).fields["json"]["ok"] is False
    assert (await look(site.url, HttpQuery("/y"), paths=[("status",)])).fields.keys() == {"status", "headers"}


async def test_a_rule_may_spell_a_header_in_any_case(site):
    site.answers["/x"] = {"headers": {"etag": "e"}}

    assert (await look(site.url, paths=[("headers", "ETag")])).fields["headers"]["ETag"] == "e"


async def test_a_server_that_is_down_is_unavailable():
    with closed_port() as port:
        assert await look(f"http://127.0.0.1:{port}") == Unavailable("the server cannot be reached")


async def test_caches_are_told_to_stand_aside_and_one_that_answers_is_not_believed(site):
    site.answers["/x"] = {"status": 404, "headers": {"Age": "10"}}

    assert await look(site.url, headers={"Cache-Control": "max-stale"}) == Unavailable(
        "a cache answered in place of the server"
    )
    assert "no-cache" in site.requests[0].headers["Cache-Control"]


@pytest.mark.parametrize(
    ("headers", "stale"),
    [
        ({"Age": "0"}, True),
        ({"X-Cache": "MISS, HIT"}, True),
        ({"X-Cache": "TCP_MEM_HIT from edge"}, True),
        ({"X-Cache-Status": "UPDATING"}, True),
        ({"CF-Cache-Status": "STALE"}, True),
        ({"X-Cache-Hits": "0, 2"}, True),
        ({"Cache-Status": "origin; fwd=miss, edge; hit; ttl=3"}, True),
        ({"Server-Timing": "cdn-cache; desc=HIT"}, True),
        ({"X-Varnish": "32770 3"}, True),
        ({"Warning": '110 - "Response is Stale"'}, True),
        ({"Warning": '214 - "Transformation Applied"'}, True),
        ({"Age": "0", "X-Cache": "MISS", "X-Cache-Lookup": "HIT", "X-Cache-Hits": "0"}, False),
        ({"Age": "0", "X-Varnish": "32770"}, False),
        ({"Age": "0", "Cache-Control": "private"}, False),
        ({"X-Cache": "RefreshHit from cloudfront"}, False),
        ({"X-Cache": "MISS from hit.example.test"}, False),
        ({"Cache-Status": 'edge; fwd=stale; key="/hit"'}, False),
        ({"Cache-Control": "stale-while-revalidate=5", "Warning": '299 - "deprecated"'}, False),
    ],
    ids=str,
)
async def test_a_copy_that_a_cache_declares_is_not_believed(site, headers, stale):
    site.answers["/x"] = {"headers": headers}

    assert type(await look(site.url)) is (Unavailable if stale else Found)


@pytest.mark.parametrize(
    ("status", "headers", "kind"),
    [
        (206, {}, Unavailable),
        (226, {}, Unavailable),
        (204, {}, Unavailable),
        (200, {"Content-Range": "items 0-1/3"}, Unavailable),
        (200, {"X-Total-Count": "3"}, Unavailable),
        (206, {"Content-Range": "items 0-1/2"}, list),
        (200, {"Content-Range": "0-1/*", "X-Total-Count": "2", "Link": '</x?page=1>; rel="last"'}, list),
    ],
    ids=str,
)
async def test_a_part_of_a_body_costs_only_the_body(site, status, headers, kind):
    site.answers["/x"] = {"status": status, "headers": headers, "text": "[1, 2]"}

    fields = (await look(site.url)).fields

    assert (fields["status"], type(fields["json"])) == (status, kind)


@pytest.mark.parametrize(
    ("more", "headers"),
    [
        ({}, {"Link": '</v1/x?cursor=a>; rel="prev", <?cursor=b>; title="x"; rel="last next"'}),
        ({}, {"Next-Page": "/v1/x?cursor=b", "Total-Records": "2"}),
        ({"next": "/v1/x?cursor=b"}, {}),
        ({"meta": {"next_cursor": "b"}}, {}),
    ],
    ids=str,
)
async def test_the_next_page_is_read_with_the_sources_own_parameters(site, more, headers):
    site.answers["/v1/x"] = {"text": json.dumps({"items": [1], **more}), "headers": headers}
    site.answers["/v1/x?cursor=b&key=k"] = site.answers["/v1/x?key=k&cursor=b"] = {"text": '{"items": [2]}'}

    fields = (await look(f"{site.url}/v1?key=k")).fields

    assert (fields["json"], type(fields["text"])) == ({"items": [1, 2]}, Unavailable)


@pytest.mark.parametrize("link", ["/v2/x", "/v1/../x", "http://localhost:{port}/v1/y"])
async def test_a_next_page_off_the_source_is_not_read(site, link):
    link = link.format(port=site.url.split(":")[2])
    site.answers["/v1/x"] = {"text": "[1]", "headers": {"Link": f"<{link}>; rel=next"}}

    seen = await look(f"{site.url}/v1")

    assert (type(seen.fields["json"]), len(site.requests)) == (Unavailable, 1)


@pytest.mark.parametrize(
    ("status", "location", "followed"),
    [
        (301, "/v1/y", True),
        (307, "/v1/x/", True),
        (302, "/v1/login", False),
        (301, "/v10/x", False),
        (301, "/v1/%2e%2e/x", False),
        (308, "http://localhost:{port}/v1/y", False),
        (308, "https://127.0.0.1:{port}/v1/y", False),
        (308, "http://[/v1/y", False),
    ],
)
async def test_a_redirect_is_followed_only_to_the_same_thing_on_the_same_source(site, status, location, followed):
    site.answers["/v1/x"] = {"status": status, "headers": {"Location": location.format(port=site.url.split(":")[2])}}

    seen = await look(f"{site.url}/v1")

    assert (type(seen), len(site.requests)) == ((Found, 2) if followed else (Unavailable, 1))


async def test_a_loop_of_redirects_ends(site):
    site.answers["/x"] = {"status": 308, "headers": {"Location": "/x"}}

    assert await look(site.url) == Unavailable("the server redirects too often")


async def test_only_the_callers_headers_that_the_config_names_are_borrowed(site):
    caller = Caller(headers=[("authorization", "Bearer caller"), ("cookie", "a=1")])
    own = {"Authorization": "Bearer own"}

    await look(site.url, caller=caller, headers=own)
    await look(site.url, caller=caller, headers=own, caller_headers=["Authorization"])

    assert [request.headers.getall("Authorization") for request in site.requests] == [["Bearer own"], ["Bearer caller"]]
    assert not any("Cookie" in request.headers for request in site.requests)
    assert HttpObserver(HttpSource(site.url, caller_headers=["Cookie"]), Path()).needs_caller


async def test_a_cookie_from_one_look_does_not_reach_the_next(site):
    site.answers["/x"] = {"headers": {"Set-Cookie": "who=ada"}}

    await look(site.url.replace("127.0.0.1", "localhost"), HttpQuery("/x"), HttpQuery("/y"))

    assert "Cookie" not in site.requests[1].headers


async def test_call_data_stays_inside_its_segment_or_its_query_value(site):
    segment = HttpObserver.escapes["path"]("a/b?c#d %41é")
    query = HttpQuery(f"/x y/{segment}?fixed=1", ["sub", "p/q"], {"q": "a&b=c", "n": [7.0, True]})

    await look(f"{site.url}/v1?key=k", query)

    path = "/v1/x%20y/a%2Fb%3Fc%23d%20%2541%C3%A9/sub/p%2Fq"
    assert site.requests[0].raw_path == f"{path}?key=k&fixed=1&q=a%26b%3Dc&n=7&n=true"


@pytest.mark.parametrize("value", [".", "..", "", "a/../b", "..\\b", "\ud800"])
async def test_a_value_that_would_name_something_else_is_undecidable(site, value):
    with pytest.raises(Undecidable):
        await look(site.url, HttpQuery("/x/" + HttpObserver.escapes["path"](value)))
    with pytest.raises(Undecidable):
        await look(site.url, HttpQuery("/x", [value]))


def test_a_collection_includes_its_members_when_calls_take_turns():
    observer = HttpObserver(HttpSource("http://127.0.0.1:1"), Path())

    collection, member = (observer.subject(HttpQuery(path)) for path in ("/tickets/", "/tickets/7"))

    assert member == (*collection, "7")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"url": "127.0.0.1:9000"}, "not an HTTP URL"),
        ({"url": "http://127.0.0.1:port"}, "not an HTTP URL"),
        ({"headers": {"A B": "c"}}, "header's name"),
        ({"headers": {"A": "b\nC: d"}}, "line break"),
        ({"ca": Path("missing.pem")}, "No such file"),
        ({"key": Path("a.key")}, "without cert"),
    ],
)
def test_a_source_that_cannot_work_is_refused(source, message):
    with pytest.raises(ValueError, match=message):
        HttpObserver(HttpSource(**{"url": "http://127.0.0.1:1", **source}), Path())


@pytest.mark.parametrize("link", ["/tickets/7", "https://api.example.test/tickets/7"])
async def test_a_link_given_as_the_whole_path_is_undecidable_rather_than_absent(site, link):
    with pytest.raises(Undecidable, match="segments"):
        await look(site.url, HttpQuery(HttpObserver.escapes["path"](link)))

    assert site.requests == []


TICKET = "query($id: ID!) { ticket(id: $id) { title mutation { id } } }"


async def test_a_look_with_a_body_is_a_post_of_json():
    async def echo(request):
        return web.json_response({"sent": await request.json(), "as": request.content_type})

    app, body = web.Application(), {"query": TICKET, "variables": {"id": '7") { mutation {'}}
    app.router.add_post("/v1/{index}/search", echo)
    with serving(app) as url:
        seen = await look(f"{url}/v1", HttpQuery("/a/search", body=body), post_paths=["/*/search"])
    assert seen.fields["json"] == {"sent": body, "as": "application/json"}


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/tickets", {}),
        ("/graphql/tickets", {}),
        ("/a/b/search", {}),
        ("/graphql", {"query": "mutation{close(id: 7)}"}),
        ("/graphql", {"query": '# a read\n, mutation Close($by: In = {a: "}"}) { close(id: 7) }'}),
        ("/graphql", [{"query": TICKET}, {"query": f"{TICKET} mutation Close {{ close(id: 7) }}"}]),
        ("/graphql", {"query": TICKET, "variables": {"id": b"7"}}),
    ],
)
async def test_a_post_that_is_not_known_to_read_is_not_sent(site, path, body):
    with pytest.raises(Undecidable):
        await look(site.url, HttpQuery(path, body=body), post_paths=["/graphql", "*/search"])
    assert site.requests == []


@pytest.mark.parametrize(
    "answer",
    [
        {"status": 404},
        {"status": 308, "headers": {"Location": "/tickets"}},
        {"text": '{"data": null, "errors": [{"message": "rate limited"}]}'},
        {"text": '{"data": {"tickets": null}, "errors": [{"message": "timed out", "path": ["tickets"]}]}'},
        {"text": '{"data": {"tickets": {"nodes": [{"id": 1}], "pageInfo": {"hasNextPage": true}}}}'},
        {"text": '{"data": {"tickets": {"nodes": [{"id": 1}]}}}', "headers": {"Link": '</graphql?p=2>; rel="next"'}},
    ],
)
async def test_a_post_that_is_not_answered_in_full_shows_nothing(site, answer):
    site.answers["/graphql"], query = answer, HttpQuery("/graphql", body={"query": "{ tickets { nodes { id } } }"})
    seen = await look(
        site.url, query, post_paths=["/graphql"], paths=[("json", "data", "tickets", "nodes", None, "id")]
    )
    assert isinstance(seen.fields["json"] if isinstance(seen, Found) else seen, Unavailable)
    assert [request.method for request in site.requests] == ["POST"]
