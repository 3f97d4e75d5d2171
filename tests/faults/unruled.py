"""The same faults on a server that no rule covers, so that inference judges each call. It may be watched as well."""

import asyncio
import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tests.faults.script import Call
from tests.faults.wires import Answer, Stdio, introduction, rpc
from tests.faults.world import World, Write

_NAMES = {"add": "increment_item", "delete": "delete_item", "create": "create_item"}
_READ = {
    "name": "get_item",
    "inputSchema": {"type": "object", "properties": {"key": {"type": "string"}}, "required": ["key"]},
    "annotations": {"readOnlyHint": True},
}


class WorldOnDisk(World):
    """Each item is a file too."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        folder.mkdir(parents=True)

    def store(self, place: str, key: str, item: dict) -> None:
        super().store(place, key, item)
        self._save(key)

    def _apply(self, write: Write) -> None:
        super()._apply(write)
        self._save(write.key)

    def _save(self, key: str) -> None:
        if item := self.item(key):
            (self._folder / f"{key}.json").write_text(json.dumps(item))
        else:
            (self._folder / f"{key}.json").unlink(missing_ok=True)


class Unruled(Stdio):
    """Its tools are named, and take arguments, as a real server's would. The source is its own read."""

    async def start(self, setup) -> None:
        setup.folder.mkdir(parents=True, exist_ok=True)
        (config := setup.folder / "effectcheck.yaml").write_text("{version: 1, budget: 5s, follow_up: 3s, grace: 1s}")
        await super().start(replace(setup, config=config))

    async def call(self, call: Call) -> Answer:
        sent = {"add": {"amount": call.amount}, "delete": {}}.get(call.tool, {"value": call.value})
        arguments = {"request_id": call.name, "key": call.key, **sent}
        params = {"name": _NAMES.get(call.tool, "update_item"), "arguments": arguments}
        return await self._ask(call.name, rpc(id=call.name, method="tools/call", params=params))

    async def _serve(self, reader, writer) -> None:
        self._connection = writer
        async with asyncio.TaskGroup() as calls:
            with suppress(OSError):
                while (line := await reader.readline()).endswith(b"\n"):
                    message = json.loads(line)
                    if self._connection is not writer:
                        continue  # the tool has crashed
                    if message["method"] == "tools/list":
                        writes = [{"name": name, "inputSchema": {}} for name in ("update_item", *_NAMES.values())]
                        writer.write(rpc(id=message["id"], result={"tools": [_READ, *writes]}) + b"\n")
                    elif message["method"] != "tools/call":
                        writer.write(introduction(message) + b"\n" if "id" in message else b"")
                    elif message["params"]["name"] == "get_item":
                        writer.write(self._item(message))
                    else:
                        call = self.world.records[message["params"]["arguments"]["request_id"]].call
                        message["params"] = {"name": call.tool, "arguments": call.args}
                        calls.create_task(self._run(message, writer))

    def _item(self, message: dict) -> bytes:
        key = message["params"]["arguments"]["key"]
        trouble, item = self.world.trouble_with(key), self.world.item(key)
        if trouble == "stall":
            return b""
        is_down = trouble not in ("", "lag")
        text = "The store is busy." if is_down else json.dumps({"key": key, **item}) if item else "Not found."
        result = {"content": [{"type": "text", "text": text}], "isError": is_down or not item}
        return rpc(id=message["id"], result=result) + b"\n"
