import uuid

import pytest

from tests.entrances.http.tickets import RULES, Tickets
from tests.support.http import closed_port, network_proxy, serving


@pytest.fixture(scope="package")
def _api():
    api = Tickets()
    with serving(api.app) as api.url, closed_port() as port:
        api.env = {"API": api.url, "DOWN": f"http://127.0.0.1:{port}"}
        yield api


@pytest.fixture
def api(_api):
    _api.go.clear()
    yield _api
    _api.go.set()


@pytest.fixture(scope="package")
def proxy(_api, tmp_path_factory):
    folder, options = tmp_path_factory.mktemp("proxy"), ["--allow-host", "*.example.test"]
    with network_proxy(_api.url, folder, config=RULES, options=options, env=_api.env) as proxy:
        yield proxy


@pytest.fixture
def key():
    """An id that no other test uses."""
    return uuid.uuid4().hex[:12]
