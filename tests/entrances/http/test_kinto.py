"""A real API that knows nothing of the proxy, with the example config and the commands that the docs show."""

import base64
import json
import re
import subprocess
from pathlib import Path

import pytest

from tests.support import servers
from tests.support.http import network_proxy
from tests.support.processes import PATIENCE_SECONDS

ROOT = Path(__file__).parents[3]
CONFIG = ROOT / "examples/kinto/effectcheck.yaml"
DOCS = ROOT / "docs/http.md"
ADMIN = {"Authorization": "Basic " + base64.b64encode(b"admin:example").decode()}
RECORDS = "/v1/buckets/shop/collections/tasks/records"


@pytest.fixture(scope="module")
def kinto(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kinto")
    with (
        servers.kinto(folder) as url,
        network_proxy(url, folder, config=CONFIG, env={"KINTO_URL": url}) as proxy,
    ):
        script = re.search(r"```sh\n(API=.*?)```", DOCS.read_text(), re.DOTALL)[1]
        script = "export no_proxy='*'\n" + script.replace("http://127.0.0.1:8080", proxy.url)
        proxy.shown = subprocess.run(["sh", "-ec", script], capture_output=True, text=True, timeout=PATIENCE_SECONDS)
        yield proxy


def send(kinto, method, path, data=None, **headers):
    return kinto.request(method, RECORDS + path, json=data and {"data": data}, headers={**ADMIN, **headers})


def test_the_docs_show_the_start_of_the_example_config():
    assert CONFIG.read_text().startswith(re.search(r"```yaml\n(.*?)```", DOCS.read_text(), re.DOTALL)[1])


def test_the_commands_in_the_docs_catch_a_create_that_changed_nothing(kinto):
    output = kinto.shown.stdout.rpartition("HTTP/1.1 ")[2]
    verdict = json.loads(output.rpartition("\n\n")[2])["effectcheck"]

    assert output.startswith("424 Failed Dependency")
    assert (verdict["status"], verdict["reason"]) == ("FAILED", "mismatch")
    assert verdict["summary"].partition(". ")[0] in DOCS.read_text()


def test_a_record_is_verified_through_its_life(kinto):
    created = send(kinto, "POST", "", {"title": "Zoë", "done": False, "tags": ["a"], "size": {"n": 1.5}})
    path = "/" + created.json["data"]["id"]
    later = [send(kinto, "PATCH", path, {"done": True}), send(kinto, "PUT", path, {"title": "x"})]
    later.append(send(kinto, "DELETE", path))

    assert [response.verdict for response in (created, *later)] == [("VERIFIED", "observed")] * 4
    assert (created.status, created.json["data"]["done"]) == (201, False)


def test_kintos_refusals_keep_their_status(kinto):
    stale = send(kinto, "PUT", "/milk", {"title": "x"}, **{"If-Match": '"1"'})
    anonymous = kinto.request("DELETE", f"{RECORDS}/milk")

    assert [(r.status, r.verdict) for r in (stale, anonymous)] == [(n, ("FAILED", "tool_error")) for n in (412, 401)]


def test_a_merge_patch_that_the_rule_cannot_predict_falls_to_inference(kinto):
    send(kinto, "PUT", "/merged", {"size": {"a": 1}})

    merged = send(kinto, "PATCH", "/merged", {"size": {"b": 2}}, **{"Content-Type": "application/merge-patch+json"})

    assert (merged.json["data"]["size"], merged.verdict) == ({"a": 1, "b": 2}, ("VERIFIED", "observed"))


def test_the_next_page_is_reached_through_the_proxy(kinto):
    send(kinto, "POST", "", {"title": "one more"})

    assert send(kinto, "GET", "?_limit=1").headers["Next-Page"].startswith(kinto.url + RECORDS)
