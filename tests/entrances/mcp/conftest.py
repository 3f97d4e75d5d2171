import pytest

from tests.support.puppet import staged


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mcp")
    with staged(folder) as (proxy, server):
        yield proxy, server, folder


@pytest.fixture
def proxy(shared):
    """One proxy serves a whole module. A ping each way shows that a test left no line behind."""
    proxy, server, _ = shared
    yield proxy
    sent = proxy.start("ping")
    server.answer(server.receive(lambda message: message.get("method") == "ping"), {})
    proxy.reply_to(sent)
    left, proxy.inbox[:], server.inbox[:] = proxy.inbox + server.inbox, [], []
    assert left == []


@pytest.fixture
def server(shared, proxy):
    return shared[1]


@pytest.fixture
def file(shared, request):
    """A file of this test's own, which the rule for `save` can see."""
    return shared[2] / request.node.name.replace("/", "-")
