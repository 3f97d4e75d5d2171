"""A stdio server that the test plays itself, for what no real server can be made to do.

with staged(tmp_path) as (proxy, server):
    sent = proxy.start_call("save", name="a", text="x")
    server.answer(server.receive(), text("Saved."))
    assert proxy.reply_to(sent).status == "FAILED"
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tests.support.stdio import Client, Message, Proxy

CONFIG = """\
version: 1
budget: 20s
turn_wait: 60s
infer: false
sources:
  work: {kind: file, root: ., reveal: true}
rules:
  - name: save
    match: {tool: [save, save_closed]}
    observe: {file: {from: work, path: "{{ args.name }}"}}
    expect: [after.file.text == args.text]
  - name: store
    match: {tool: store}
    observe: {item: {from: upstream, tool: fetch, arguments: {key: "{{ args.key }}"}, absent: no such key}}
    expect: [after.item.json.value == args.value]
  - name: loop
    match: {tool: loop}
    observe: {item: {from: upstream, tool: store}}
    expect: [after.item.exists]
"""
CLOSED = {
    "type": "object",
    "properties": {"success": {"type": "boolean"}, "id": {"type": "integer"}},
    "required": ["success", "id"],
    "additionalProperties": False,
}
TOOLS = [
    *({"name": name, "inputSchema": {"type": "object"}} for name in ("save", "store", "loop", "poke")),
    {"name": "save_closed", "inputSchema": {"type": "object"}, "outputSchema": CLOSED},
    {"name": "fetch", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}},
    {"name": "get_ticket", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": False}},
]

_BRIDGE = 'cat "$0" & exec cat >"$1"'


class Puppet(Client):
    """What the proxy sends upstream arrives in `inbox`."""

    def answer(self, request: Message, result: Any) -> None:
        self.send({"jsonrpc": "2.0", "id": request.get("id"), "result": result})


def text(words: str, **more: Any) -> dict[str, Any]:
    return {"content": [{"type": "text", "text": words}], **more}


@contextmanager
def staged(
    folder: Path, *, config: str = CONFIG, options: Sequence[str] = (), listed: bool = True
) -> Iterator[tuple[Proxy, Puppet]]:
    """With `listed`, the client has listed `TOOLS`, and the server answers further lists by itself."""
    up, down = folder / "up.fifo", folder / "down.fifo"
    for fifo in (up, down):
        fifo.unlink(missing_ok=True)
        os.mkfifo(fifo)
    (folder / "effectcheck.yaml").write_text(config)
    options = ["-c", str(folder / "effectcheck.yaml"), *options]
    with (
        Puppet(["sh", "-c", _BRIDGE, up, down]) as server,
        Proxy(["sh", "-c", _BRIDGE, down, up], ledger=folder / "ledger.db", options=options) as proxy,
    ):
        if listed:
            server.answers["tools/list"] = {"tools": TOOLS}
            proxy.tools()
        yield proxy, server
