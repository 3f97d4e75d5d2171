import itertools

import pytest

from tests.engine.conftest import rig  # noqa: F401 (a fixture)
from tests.support.puppet import text

_numbers = itertools.count()


@pytest.fixture
def proxy(stage):
    """A module's `stage` serves all its tests. After each, it must verify an ordinary call."""
    proxy, server, folder = stage
    yield proxy
    proxy.inbox.clear()
    server.inbox.clear()
    name = f"ordinary-{next(_numbers)}"
    sent = proxy.start_call("save", name=name, text="x")
    request = server.receive(lambda message: message.get("id") == sent)
    (folder / name).write_text("x")
    server.answer(request, text("Saved."))
    assert proxy.reply_to(sent).status == "VERIFIED"


@pytest.fixture
def server(stage, proxy):
    return stage[1]


@pytest.fixture
def folder(stage):
    return stage[2]
