"""The browser observer. The tests that start Chromium are slow."""

import asyncio
import json
import shlex
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest
import uvloop

from effectcheck import Absent, Found, Look, Unavailable, Undecidable
from effectcheck.config.load import load
from effectcheck.config.reader import ConfigError
from effectcheck_observers.browser import MAX_ELEMENTS, BrowserObserver, BrowserQuery, BrowserSource
from tests.support.chromium import on_loopback
from tests.support.processes import PATIENCE_SECONDS, free_port, is_alive, wait_until

FETCHES = "<ul></ul><script>fetch('%s').then(r => r.text()).then(t => document.body.innerHTML = `<p>${t}</p>`)</script>"
PAGES = {
    "/list": """<title>Guests</title><ul><li data-id=7> Zoë </li><li hidden>Saved</li></ul>
        <input type=checkbox checked value=vip><p style="display: none">Saved</p>""",
    "/late": FETCHES % "/slow",
    "/broken": FETCHES % "/status/500",
    "/remembers": """<script>document.write(localStorage.seen ?? document.cookie); localStorage.seen = "again";
        document.cookie = "seen=again"</script><p>end</p>""",
    "/leaves": "<script>location = '/login'</script>",
    "/spins": "<p>busy</p><script>onload = () => setTimeout(() => { for (;;); })</script>",
    "/stale": FETCHES % "/cached",
    "/framed": "<p>out</p><iframe src=/in></iframe><iframe hidden src=/unseen></iframe>",
    "/lossy": "<p>caf\udce9</p>",
    "/many": "<p>x</p>" * (MAX_ELEMENTS + 1),
}


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        status = int(self.path.removeprefix("/status/")) if self.path.startswith("/status/") else 200
        elsewhere = f"http://localhost:{self.server.server_port}/list"
        goes_to = {"/private": None if self.headers["Cookie"] else "/login", "/away": elsewhere}.get(self.path)
        time.sleep(0.7 if self.path == "/slow" else 0)
        self.send_response(302 if goes_to else status)
        self.send_header("Location", goes_to or "")
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("X-Cache", "HIT" if self.path == "/cached" else "MISS")
        self.end_headers()
        self.wfile.write(PAGES.get(self.path, f"at {self.path}").encode(errors="surrogateescape"))


@pytest.fixture(scope="module")
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def looker(site, tmp_path):
    """Makes a function that looks through one observer, on the proxy's kind of event loop."""
    observers = []

    def make(**source):
        source = BrowserSource(**{"url": site, "executable": on_loopback(tmp_path), **source})
        observers.append(observer := BrowserObserver(source, tmp_path))

        def look(path, fields=("text",), seconds=PATIENCE_SECONDS, **query):
            purpose = Look(frozenset(fields), time.monotonic() + seconds)
            return runner.run(observer.observe(BrowserQuery(path, **query), purpose))

        look.close = lambda: runner.run(observer.close())
        return look

    with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
        yield make
        for observer in observers:
            runner.run(observer.close())


def probe(folder, entry, url="http://127.0.0.1:1/app/"):
    rule = {"name": "r", "match": {"tool": "t"}, "observe": {"page": {"from": "ui", **entry}}}
    sources = {"ui": {"kind": "browser", "url": url}}
    config = {"version": 1, "sources": sources, "rules": [{**rule, "expect": ["after.page.exists"]}]}
    (folder / "effectcheck.yaml").write_text(json.dumps(config))
    return load(folder / "effectcheck.yaml").rules[0].postcondition.witnesses[0].probes[0]


def address(folder, entry, value):
    found = probe(folder, entry)
    return found.source.observer.subject(found.query({"args": {"x": value}}))[1]


def test_a_missing_extra_is_a_config_error_that_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "playwright.async_api", None)
    with pytest.raises(ConfigError, match=r"not installed\n  fix: run `.*pip install .*playwright>="):
        probe(tmp_path, {})


@pytest.mark.parametrize("url", ["file:///srv/page.html", "127.0.0.1:3000", "http://", "http://127.0.0.1/?a=b"])
def test_a_source_must_be_a_plain_web_address(tmp_path, url):
    with pytest.raises(ConfigError, match="not a plain http or https address"):
        probe(tmp_path, {}, url)


def test_call_data_is_escaped_in_the_address(tmp_path):
    entry = {"path": "/guests/{{ args.x }}?tab=1", "query": {"q": "{{ args.x }}"}}
    escaped = "a%2F%27%3B%3F%23%26-x"
    assert address(tmp_path, entry, "a/';?#&-x") == f"http://127.0.0.1:1/app/guests/{escaped}?tab=1&q={escaped}"


@pytest.mark.parametrize("value", ["", ".", "..", "../admin", "..\\admin"])
def test_call_data_that_would_name_another_page_is_undecidable(tmp_path, value):
    with pytest.raises(Undecidable, match=r"another page|name something else"):
        address(tmp_path, {"path": "/guests/{{ args.x }}"}, value)


def test_call_data_may_not_fill_a_selector(tmp_path):
    with pytest.raises(ConfigError, match="call data may not fill it"):
        probe(tmp_path, {"select": "#{{ args.x }}"})


@pytest.mark.slow
class TestInChromium:
    def test_a_page_is_found_with_what_a_visitor_sees(self, looker, site):
        seen = looker()("/list", BrowserObserver.fields, select="li, input")
        box = {"type": "checkbox", "checked": "", "value": "vip"}
        assert (seen.fields["url"], seen.fields["status"], seen.fields["title"]) == (f"{site}/list", 200, "Guests")
        assert seen.fields["text"].split() == ["Zoë"]
        assert seen.fields["elements"] == [
            {"text": "Zoë", "value": None, "checked": False, "attributes": {"data-id": "7"}},
            {"text": "", "value": "vip", "checked": True, "attributes": box},
        ]

    def test_only_404_and_410_are_absent(self, looker):
        look = looker()
        assert all(isinstance(look(f"/status/{status}", ready="#never"), Absent) for status in (404, 410))
        for status in (401, 403, 500):
            assert look(f"/status/{status}") == Unavailable(f"the page answered {status}")

    def test_what_scripts_fetch_is_waited_for(self, looker):
        look = looker()
        assert look("/late").fields["text"] == look("/late", ready="p").fields["text"] == "at /slow"

    def test_a_page_whose_data_failed_to_load_is_unavailable(self, looker):
        assert "may not show all" in looker()("/broken").cause

    def test_nothing_is_remembered_from_one_look_to_the_next(self, looker):
        look = looker()
        assert look("/remembers").fields["text"] == look("/remembers").fields["text"] == "end"

    def test_a_login_page_is_not_taken_for_the_page(self, looker, site):
        look = looker()
        assert "another page" in look("/private").cause
        assert "another page" in look("/leaves").cause
        assert look("/private", {"url"}).fields["url"] == f"{site}/login"
        assert look("/away", {"url"}) == Unavailable("the page led to another site")

    def test_a_storage_state_logs_in(self, looker, tmp_path):
        look = looker(storage_state=tmp_path / "state.json")
        assert "storage_state" in look("/private").cause
        cookie = {"name": "session", "value": "1", "domain": "127.0.0.1", "path": "/"}
        (tmp_path / "state.json").write_text(json.dumps({"cookies": [cookie]}))
        assert look("/private").fields["text"] == "at /private"

    def test_elements_that_cannot_all_be_listed_are_unavailable(self, looker):
        look = looker()
        assert look("/many", {"elements"}, select="p").fields["elements"] == Unavailable(
            "the selector matches over 1,000 elements or 1,000,000 characters"
        )
        assert isinstance(look("/list", {"elements"}).fields["elements"], Unavailable)
        assert "selector" in look("/list", {"elements"}, select="li[").cause

    def test_an_old_copy_a_part_and_a_lossy_text_are_not_taken_for_the_page(self, looker):
        look = looker()
        for path in ("/cached", "/status/202", "/status/206"):
            assert isinstance(look(path), Unavailable), path
        assert look("/stale", ready="p") == Unavailable("a cache answered in place of the server")
        assert isinstance(look("/lossy").fields["text"], Unavailable)

    def test_what_a_visible_frame_shows_is_part_of_the_page(self, looker):
        fields = looker()("/framed", ("text", "elements"), select="body").fields
        assert (fields["text"].split(), len(fields["elements"])) == (["out", "at", "/in"], 2)

    def test_a_site_that_is_down_and_a_missing_browser_are_unavailable(self, looker, tmp_path):
        assert "could not be loaded" in looker(url=f"http://127.0.0.1:{free_port()}")("/").cause
        assert "Chromium cannot start" in looker(executable=tmp_path / "none")("/list").cause

    def test_a_page_that_hangs_costs_only_its_own_look(self, looker):
        look = looker()
        look("/list")
        assert look("/spins", seconds=2) == Unavailable("the page was not ready in time")
        assert isinstance(look("/list"), Found)

    def test_a_browser_that_died_is_started_again_and_ends_with_the_observer(self, looker, tmp_path):
        wrapper, pid_file = tmp_path / "noting", tmp_path / "pid"
        quoted = [shlex.quote(str(path)) for path in (pid_file, on_loopback(tmp_path))]
        wrapper.write_text('#!/bin/sh\necho $$ > {}\nexec {} "$@"\n'.format(*quoted))
        wrapper.chmod(0o755)
        look = looker(executable=wrapper)
        look("/list")
        psutil.Process(int(pid_file.read_text())).kill()
        wait_until(lambda: isinstance(look("/list"), Found), "a new browser runs")
        look.close()
        wait_until(lambda: not is_alive(int(pid_file.read_text())), "the browser has ended")
