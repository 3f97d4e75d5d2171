"""The tool, the data that it writes, and the source that shows that data. They outlive any proxy."""

import asyncio
import json
import random
import time
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from tests.faults import plain_http
from tests.faults.script import FOLLOW_UP_SECONDS, SETTLE_SECONDS, Call

Outcome = Literal["ok", "refuse", "err", "hang", "reset"]

_OUTCOMES = ("refuse", "err", "hang", "reset")
_WRITE_NOTHING = ("drop", "refuse", "err", "hang", "reset")


class Write(NamedTuple):
    place: str
    key: str
    field: str
    """`count` is added to, and no field is for deleting."""
    value: Any


def asked_by(tool: str, args: dict) -> list[Write]:
    key = args["key"]
    if tool == "add":
        return [Write("store", key, "count", args["amount"])]
    if tool == "delete":
        return [Write("store", key, "", None)]
    return [Write(place, key, "value", args["value"]) for place in ("store", "index")[: 1 + (tool == "publish")]]


def _spoil(writes: list[Write], fault: str) -> list[Write]:
    match fault:
        case "truncate":
            return [w._replace(value=w.value[:9]) for w in writes]
        case "corrupt":
            return [w._replace(value=w.value + 1 if w.field == "count" else w.value.upper()) for w in writes]
        case "misdirect":
            return [w._replace(key=f"not-{w.key}") for w in writes]
        case "duplicate":
            return writes * 2
        case "damage":
            return [*writes, writes[0]._replace(field="owner", value=f"not the owner, after {writes[0].value}")]
        case "halve":
            return writes[:1]
    return [] if fault in _WRITE_NOTHING else writes


@dataclass
class Record:
    """What the tool did for one call. This is the truth."""

    call: Call
    arrivals: int = 0
    writes: list[Write] = field(default_factory=list)
    written: float | None = None
    reply: Outcome | None = None
    """Set once the reply was handed to a connection that was open."""
    replied: float | None = None
    arrived: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def token(self) -> str:
        """Is in the tool's reply, and nowhere else."""
        return f"<{self.call.name}>"

    def done_by(self, moment: float) -> bool:
        """Whether the tool had by then done what was asked, and nothing else."""
        asked = asked_by(self.call.tool, self.call.args)
        return self.written is not None and self.written <= moment and self.writes == asked


class World:
    def __init__(self, holds_for: float = FOLLOW_UP_SECONDS / 3) -> None:
        """A write that waits for another call is dropped after `holds_for`: no proxy can know of a much later one."""
        self._holds_for = holds_for
        self.records: dict[str, Record] = {}
        self.source = plain_http.server(self._serve_source)
        self._items: dict[tuple[str, str], dict] = {}
        self._troubles: dict[str, tuple[str, random.Random]] = {}
        self._held: dict[str, list[tuple[float, Record, list[Write]]]] = {}
        self._working: set[asyncio.Task] = set()

    def store(self, place: str, key: str, item: dict) -> None:
        self._items[place, key] = item

    def item(self, key: str) -> dict | None:
        return self._items.get(("store", key))

    def trouble_with(self, key: str) -> str:
        """How the source answers for it this time."""
        trouble, dice = self._troubles.get(key, ("", None))
        return dice.choice(["", "down"]) if trouble == "flap" else trouble

    def expect(self, episode: list[Call]) -> list[Record]:
        call = episode[0]
        if call.tool != "create":
            for place in ("store", "replica"):
                self.store(place, call.key, {"value": "old", "count": 7, "owner": "ann"})
        if call.source:
            self._troubles[call.key] = call.source, random.Random(call.key)
        records = [Record(call) for call in episode]
        self.records |= {record.call.name: record for record in records}
        return records

    async def run(self, tool: str, args: dict) -> tuple[Record, Outcome]:
        """The tool. Like most, it goes on with its work when the caller leaves."""
        record = self.records[args["call"]]
        record.arrivals += 1
        record.arrived.set()
        task = asyncio.create_task(self._work(record, _spoil(asked_by(tool, args), record.call.fault)))
        self._working.add(task)
        task.add_done_callback(self._working.discard)
        await asyncio.shield(task)
        said = record.call.fault.partition("_")[0]
        return record, said if said in _OUTCOMES else "ok"

    def say(self, record: Record, outcome: Outcome) -> dict:
        """The tool's reply, which the wire is about to send."""
        record.reply, record.replied = outcome, time.time()
        if outcome == "ok":
            return {"success": True, "key": record.call.key, "ticket": record.token}
        return {"error": f"It went wrong: {record.token}"}

    def show(self, place: str, item: dict) -> tuple[dict, dict]:
        """The body and headers that the source gives for an item."""
        return item, {}

    async def _work(self, record: Record, writes: list[Write]) -> None:
        call = record.call
        if seconds := call.seconds + 0.2 * call.chance * (call.fault == "slow"):
            await asyncio.sleep(seconds)
        delays = {
            "delay": 0.5 * SETTLE_SECONDS * call.chance,
            "delay_too_long": SETTLE_SECONDS * (3 + call.chance),
            "hang_then_write": 0.5 * call.chance,
        }
        for until, *held in self._held.pop(call.key, ()) if call.chance < 0.6 else ():
            if time.monotonic() < until:
                self._write(*held)
        if call.fault.endswith("write_in_another"):
            self._held.setdefault(call.key, []).append((time.monotonic() + self._holds_for, record, writes))
        elif call.fault in delays:
            asyncio.get_running_loop().call_later(delays[call.fault], self._write, record, writes)
        else:
            self._write(record, writes)

    def _write(self, record: Record, writes: list[Write]) -> None:
        record.writes += writes
        record.written = time.time()
        for write in writes:
            self._apply(write)
            if record.call.tool == "replicate":
                asyncio.get_running_loop().call_later(record.call.chance, self._apply, write._replace(place="replica"))

    def _apply(self, write: Write) -> None:
        place = write.place, write.key
        if not write.field:
            self._items.pop(place, None)
            return
        item = self._items.setdefault(place, {"count": 0})
        item[write.field] = item["count"] + write.value if write.field == "count" else write.value

    async def _serve_source(self, request, reader, writer) -> None:
        _, place, key = request.start[1].partition("?")[0].split("/")
        trouble, whole = self.trouble_with(key), plain_http.response(404)
        if item := self._items.get((place, key)):
            body, headers = self.show(place, item)
            whole = plain_http.response(200, json.dumps(body).encode(), headers)
        if trouble == "stall":
            await reader.read()
        elif trouble == "reset":
            writer.transport.abort()
        elif trouble == "break_off":
            writer.write(whole[:-5])
            writer.close()
        else:
            writer.write(plain_http.response(503) if trouble == "down" else whole)
