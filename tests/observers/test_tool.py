"""What a rule gets as `json` when a read tool's text is JSON, and its structured content only wraps that text."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from effectcheck import Look
from effectcheck.core.call import Caller, Receipt, Reply
from effectcheck_observers.tool import ToolObserver, ToolQuery

TEXT = '{"total": 1}'


@pytest.mark.parametrize(
    ("key", "path", "json"),
    [
        ("result", ("json",), {"total": 1}),
        ("result", ("json", "result"), {"result": TEXT}),
        ("content", ("json", "total"), {"total": 1}),
        ("content", ("json",), {"content": TEXT}),
    ],
)
async def test_a_tool_s_own_key_is_not_taken_for_an_sdk_s_wrapper(key, path, json):
    async def read(tool, arguments):
        return Receipt(reply=Reply.OK, text=TEXT, json={key: TEXT})

    caller = Caller(server=SimpleNamespace(read=read, tools={"get": {}}, is_read=lambda tool: True))
    look = Look(fields=frozenset({"json"}), deadline=float("inf"), caller=caller, paths=frozenset({path}))
    seen = await ToolObserver(ToolObserver.Source(), Path()).observe(ToolQuery(tool="get"), look)
    assert seen.fields["json"] == json
