"""The unedited draft for Kinto, whose every read needs the caller's password."""

import base64
from functools import partial

import pytest

from tests.authoring.suggest.lossy import lossy_http, send_http
from tests.authoring.suggest.trials import Write, measure, suggest
from tests.support import servers
from tests.support.http import network_proxy, request

ADMIN = {"Authorization": "Basic " + base64.b64encode(b"admin:example").decode()}
DATA = {"title": "Zoë", "done": False, "tags": ["b", "a"], "size": {"cm": 1.5}, "due": "2030-01-01T09:00:00+01:00"}
READERS = {"read": ["account:zoe"]}  # just one, since Kinto gives several back in any order
NEVER_MADE = {"data": {"id": "never-made"}}


@pytest.fixture(scope="module")
def kinto(tmp_path_factory):
    with servers.kinto(tmp_path_factory.mktemp("kinto")) as url:
        request(url, "PUT", "/v1/accounts/admin", json={"data": {"password": "example"}})
        yield url


def scenes(url, kinds):
    def put(path, **body):
        assert request(url, "PUT", path, json=body, headers=ADMIN).status < 300
        return path

    def listing(kind, name):
        """A list of its own for each trial, but for those at the top."""
        if kind in ("buckets", "accounts"):
            return f"/v1/{kind}"
        bucket = put(f"/v1/buckets/{name}")
        return f"{put(bucket + '/collections/c')}/records" if kind == "records" else f"{bucket}/{kind}"

    def data(kind):
        return DATA | {"accounts": {"password": "sesame"}, "groups": {"members": ["account:zoe"]}}.get(kind, {})

    def old(kind, name):
        return put(f"{listing(kind, name)}/{name}", data=data(kind) | {"title": "Old", "done": True, "tags": ["c"]})

    def create(kind, name):
        body = {"data": data(kind) | ({"id": name} if kind == "accounts" else {}), "permissions": READERS}
        return Write(f"POST {listing(kind, name)}", body, ["data.done", "data.size.cm", "permissions"], NEVER_MADE)

    def put_new(kind, name):
        return Write(f"PUT {listing(kind, name)}/{name}", {"data": data(kind)}, ["data.due"])

    def replace(kind, name):
        return Write(
            f"PUT {old(kind, name)}", {"data": data(kind), "permissions": READERS}, ["data.title", "data.tags"]
        )

    def patch(kind, name):
        body = {"data": {"title": "New", "done": False}, "permissions": READERS}
        return Write(f"PATCH {old(kind, name)}", body, ["data.title", "data.done", "permissions.read"])

    def delete(kind, name):
        return Write(f"DELETE {old(kind, name)}")

    def delete_all(kind, name):
        return Write(f"DELETE {old(kind, name).rpartition('/')[0]}")

    each = [partial(scene, kind) for kind in kinds for scene in (create, put_new, replace, patch, delete)]
    return each + [partial(delete_all, kind) for kind in kinds if kind not in ("buckets", "accounts")]


@pytest.mark.parametrize(
    "kinds",
    [["records"], pytest.param(["accounts", "buckets", "collections", "groups", "records"], marks=pytest.mark.slow)],
    ids=["records", "all"],
)
def test_honest_writes_are_verified_and_lost_ones_fail(kinto, kinds, tmp_path):
    with lossy_http(kinto) as upstream:
        draft = suggest("--openapi", f"{upstream}/v1/__api__", "--upstream", upstream)
        with network_proxy(upstream, tmp_path, config=draft) as proxy:
            measure("Kinto", draft, scenes(kinto, kinds), send_http(proxy, ADMIN))
