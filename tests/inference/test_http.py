"""Which URLs a look may ask for, and with what."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from aiohttp import web

from tests.support.http import network_proxy, serving

ANA = {"Authorization": "Bearer ana"}


class Api:
    def __init__(self):
        self.notes, self.gets, self.effect = {}, [], None
        self.app = web.Application()
        self.app.router.add_route("*", "/{path:.*}", self.handle)

    async def handle(self, request):
        path = request.path
        if request.method == "GET":
            self.gets.append((path, request.headers))
            path = f"/notes/{request.query['id']}" if "id" in request.query else path
            if path.endswith("s"):
                return web.json_response([note for at, note in self.notes.items() if at.startswith(path)])
            missing = 403 if path.startswith("/private") else 404
            return web.json_response(self.notes.get(path), status=200 if path in self.notes else missing)
        sent, is_new = await request.json(), path not in self.notes
        if path == "/notes/update":
            path = f"/notes/{sent['id']}"
        elif request.method == "POST":
            sent["id"] = len(self.notes) + 1
            path += f"/{sent['id']}"
        if self.effect:
            self.effect()
        if "Lose" not in request.headers:
            self.notes[path] = self.notes.get(path, {}) | sent
        headers = {"Location": request.headers["Point-At"].format(path)} if "Point-At" in request.headers else {}
        status = 201 if is_new and request.method == "PUT" else 200
        return web.Response(text='{"success":  true}', content_type="application/json", status=status, headers=headers)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    api = Api()
    with serving(api.app) as url, network_proxy(url, tmp_path_factory.mktemp("api")) as proxy:
        yield api, proxy


@pytest.fixture
def api(running):
    running[0].gets.clear()
    running[0].effect = None
    return running[0]


@pytest.fixture
def proxy(running):
    return running[1]


def test_a_lost_write_is_suspect_and_keeps_its_status_and_body(api, proxy):
    api.notes["/notes/1"] = {"id": 1, "text": "old"}

    response = proxy.request("PATCH", "/notes/1", json={"text": "new"}, headers={"Lose": "1"})

    assert (response.status, response.body, response.verdict) == (200, b'{"success":  true}', ("UNKNOWN", "suspect"))
    assert 'still shows "old"' in response.headers["Effectcheck-Summary"]


def test_a_look_has_the_callers_credentials_and_no_header_of_the_write_itself(api, proxy):
    of_the_write = {"Content-Type": "application/json", "Idempotency-Key": "k", "If-Match": "*"}

    response = proxy.request("PUT", "/notes/2", json={"text": "new"}, headers=ANA | of_the_write)

    assert response.verdict == ("VERIFIED", "observed")
    assert [headers["Authorization"] for _, headers in api.gets] == ["Bearer ana"] * 2
    assert not any(name in headers for _, headers in api.gets for name in of_the_write)


def test_no_look_carries_a_header_that_would_make_it_a_write(api, proxy):
    proxy.request("PUT", "/notes/4", json={"text": "new"}, headers={"X-HTTP-Method-Override": "DELETE"})

    assert not any("X-HTTP-Method-Override" in headers for _, headers in api.gets)


def test_a_new_thing_needs_no_look_before(proxy):
    assert proxy.request("PUT", "/private/3", json={"text": "new"}).verdict == ("VERIFIED", "observed")


def test_the_url_of_a_post_is_read_only_if_this_caller_has_read_it(api, proxy):
    proxy.request("GET", "/cards", headers=ANA)

    stranger = proxy.request("POST", "/cards", json={"text": "a"}, headers={"Authorization": "Bearer bo"})
    assert (stranger.verdict, len(api.gets)) == (("UNKNOWN", "no_rule"), 1)
    assert proxy.request("POST", "/cards", json={"text": "b"}, headers=ANA).verdict == ("VERIFIED", "observed")


def test_location_is_followed_only_at_the_same_upstream(api, proxy):
    other = Api()
    with serving(other.app) as url:
        away = proxy.request("POST", "/memos", json={"text": "a"}, headers={"Point-At": url + "{}"})
    here = proxy.request("POST", "/memos", json={"text": "b"}, headers={"Point-At": "{}"})

    assert (away.verdict, other.gets, here.verdict) == (("UNKNOWN", "no_rule"), [], ("VERIFIED", "observed"))


def test_writes_at_the_same_time_do_not_blame_each_other(api, proxy):
    api.notes |= {f"/tasks/{id}": {"id": id, "text": "old"} for id in range(4)}
    proxy.request("GET", "/tasks")

    def write(number):
        return proxy.request("PATCH", f"/tasks/{number % 4}", json={"text": f"new {number}"}).verdict

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(write, range(32))) == {("VERIFIED", "observed")}


def test_a_reading_route_that_the_caller_has_used_is_asked_for_this_calls_id(api, proxy):
    api.notes |= {"/notes/81": {"id": 81, "text": "other"}, "/notes/82": {"id": 82, "text": "old"}}
    for route in ("get", "delete", "get-next", "unsubscribe"):
        proxy.request("GET", f"/notes/{route}?id=81")
    api.gets.clear()

    lost = proxy.request("POST", "/notes/update", json={"id": 82, "text": "new"}, headers={"Lose": "1"})
    honest = proxy.request("POST", "/notes/update", json={"id": 82, "text": "new"})

    assert (lost.verdict, honest.verdict) == (("UNKNOWN", "suspect"), ("VERIFIED", "observed"))
    assert {path for path, _ in api.gets} <= {"/notes/get", "/notes"}


@pytest.mark.parametrize(("more", "due"), [({}, "already_so"), ({"color": "red"}, "unconfirmed")])
def test_a_put_is_already_so_only_if_the_thing_has_nothing_else(api, proxy, more, due):
    api.notes["/notes/91"] = {"id": 91, "text": "old"} | more

    assert proxy.request("PUT", "/notes/91", json={"text": "old"}, headers={"Lose": "1"}).verdict[1] == due


def test_a_get_that_may_hand_something_out_is_not_repeated(api, proxy):
    proxy.request("GET", "/jobs/next")

    proxy.request("POST", "/jobs/next/notes", json={"text": "a"}, headers={"Point-At": "/jobs/next"})

    assert [path for path, _ in api.gets] == ["/jobs/next"]


def test_a_url_with_a_verb_in_it_is_not_read(api, proxy):
    proxy.request("PUT", "/service/deregister/7", json={})

    assert api.gets == []


def test_a_dry_run_in_the_query_is_not_suspect(api, proxy):
    api.notes["/notes/92"] = {"id": 92, "text": "old"}

    response = proxy.request("PATCH", "/notes/92?dry_run=1", json={"text": "new"}, headers={"Lose": "1"})

    assert response.verdict == ("UNKNOWN", "no_rule")


@pytest.mark.parametrize(("path", "is_read"), [("/orders/8", True), ("/orders/drain", False), ("/carts/8", False)])
def test_a_route_that_the_caller_has_read_is_read_for_another_id(api, proxy, path, is_read):
    api.notes["/orders/7"] = {"id": 7}
    proxy.request("GET", "/orders/7")

    proxy.request("POST", path, json={})

    assert (path in [asked for asked, _ in api.gets]) is is_read


def test_a_post_to_a_url_that_ends_in_the_things_name_sets_its_fields(api, proxy):
    api.notes["/team/red"] = {"name": "red", "motto": "We try hard"}
    proxy.request("GET", "/team/red")

    lost = proxy.request("POST", "/team/red", json={"name": "red", "motto": "We win"}, headers={"Lose": "1"})

    assert lost.verdict == ("UNKNOWN", "suspect")


@pytest.mark.parametrize("path", ["/club/teams/red", "/club/red"])
def test_a_value_of_the_next_thing_in_a_map_is_not_this_ones(api, proxy, path):
    def team(**red):
        return {"teams": {"blue": {"size": 1, "motto": "We win"}, "red": red}}

    api.notes["/club"] = team(size=1)
    proxy.request("GET", "/club")
    api.effect = lambda: api.notes.update({"/club": team(size=2)})

    response = proxy.request("PATCH", path, json={"size": 2, "motto": "We win"}, headers={"Lose": "1"})

    assert response.verdict[0] == "UNKNOWN"
