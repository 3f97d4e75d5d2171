"""Some servers act on a GET. A look must not be the one to send it."""

import pytest
from aiohttp import web

from tests.support.http import network_proxy, serving


class Site:
    """`answers` has what each GET gives. Any other method runs `effect` and gives `reply`."""

    def __init__(self):
        self.reset()
        self.app = web.Application()
        self.app.router.add_route("*", "/{path:.*}", self.handle)

    def reset(self):
        self.answers, self.gets, self.effect, self.reply = {}, [], lambda: None, {"ok": True}

    async def handle(self, request):
        if request.method == "GET":
            self.gets.append(request.path_qs)
            return web.json_response(self.answers.get(request.path, {"ok": True}))
        self.effect()
        return web.json_response(self.reply)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    site = Site()
    with serving(site.app) as url, network_proxy(url, tmp_path_factory.mktemp("site")) as proxy:
        yield site, proxy


@pytest.fixture
def http(running, request):
    site, proxy = running
    site.reset()
    headers = {"Authorization": f"Bearer {request.node.name}"}
    return site, lambda method, path, **more: proxy.request(method, path, headers=headers, **more)


@pytest.mark.parametrize("action", ["send-invite", "reset-password", "unsubscribe"])
def test_a_get_that_acts_is_not_repeated_for_ending_in_the_calls_name(http, action):
    site, send = http
    send("GET", f"/{action}/ana@example.com")

    send("POST", "/contacts", json={"email": "ana@example.com"})

    assert site.gets.count(f"/{action}/ana@example.com") == 1


def test_a_route_read_for_another_id_keeps_the_query_that_made_it_harmless(http):
    site, send = http
    send("GET", "/messages/7?mark_read=false")

    send("POST", "/messages/8/labels", json={"label": "bills"})

    assert "/messages/8" not in site.gets


@pytest.mark.parametrize(("read", "written"), [("/jobs/7/trigger", "/jobs/8/trigger"), ("/jobs/7", "/jobs/retry-all")])
def test_an_action_that_takes_any_method_is_not_run_by_a_look(http, read, written):
    site, send = http
    send("GET", read)

    send("POST", written, json={})

    assert written not in site.gets


def test_a_new_secret_is_not_burnt_by_a_look_at_a_guessed_url(http):
    site, send = http
    site.reply = {"id": "k3x9"}

    send("POST", "/secrets", json={"text": "read me once"})

    assert site.gets == []
