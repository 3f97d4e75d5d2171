"""The real engine and ledger over a source that the test can make slow, wrong or absent."""

import asyncio
import textwrap
from contextlib import suppress

import pytest
from msgspec import Struct

from effectcheck import Absent, Found, Observer
from effectcheck.config import plugins
from effectcheck.config.load import load
from effectcheck.core.call import Call, Receipt, Reply
from effectcheck.engine.clock import Clock
from effectcheck.engine.verifier import Verifier
from effectcheck.ledger import open_ledger

SOURCES = """\
version: 1
sources:
  shelf: {kind: shelf, reveal: true}
  hidden: {kind: shelf}
  replica: {kind: shelf, eventual: true}
"""


class SkippingClock(Clock):
    """It runs as the real one does, and `skip` moves it on at once."""

    def __init__(self):
        self.skipped = 0
        self._moved = asyncio.Event()

    def now(self):
        return super().now() + self.skipped

    def monotonic(self):
        return super().monotonic() + self.skipped

    async def sleep(self, seconds):
        until = self.monotonic() + seconds
        while (left := until - self.monotonic()) > 0:
            with suppress(TimeoutError):
                async with asyncio.timeout(left):
                    await self._moved.wait()

    async def skip(self, seconds):
        await asyncio.sleep(0)  # so that a timer which was just started is asleep by now
        self.skipped += seconds
        self._moved.set()
        self._moved.clear()


async def finish(mutation, receipt):
    await mutation.ended(receipt)
    return mutation.verdict


class Rig:
    def __init__(self, folder):
        self.world = {}
        """A key's value, or what a look at it gives or raises instead."""
        self.looks = 0
        self.clock = SkippingClock()
        self.path = folder / "effectcheck.yaml"
        self.verifiers = []
        rig = self

        class Key(Struct):
            key: str

        class Shelf(Observer):
            Source, Query, fields = type("Source", (Struct,), {}), Key, frozenset({"json"})

            def subject(self, query):
                return ("shelf", *query.key.split("/"))

            async def observe(self, query, look):
                rig.looks += 1
                value = rig.world.get(query.key, Absent())
                value = await value() if callable(value) else value
                if isinstance(value, Exception):
                    raise value
                return value if isinstance(value, Struct) else Found({"json": value})

        self.observer = Shelf

    def start(self, config="", **settings):
        """Another proxy on the same ledger."""
        self.path.write_text(SOURCES + textwrap.dedent(config))
        loaded = load(self.path, {"ledger": str(self.path.with_name("ledger.db")), "budget": 20, **settings})
        self.verifier = Verifier(loaded, open_ledger(loaded.settings), self.clock)
        self.verifiers.append(self.verifier)
        return self.verifier

    async def begin(self, tool="put", verifier=None, call=None, **args):
        verifier = verifier or self.verifier
        mutation = await verifier.begin(
            verifier.plan(Call(wire="mcp", tool=tool, args=args, mutates=True, **call or {}))
        )
        if not mutation.duplicate:
            await mutation.forwarded()
        return mutation

    async def call(self, tool="put", *, writes=None, reply=Reply.OK, text="Done.", call=None, **args):
        mutation = await self.begin(tool, call=call, **args)
        self.world.update(writes or {})
        return await finish(mutation, Receipt(reply=reply, text=text))

    async def revisions(self, verdict, count):
        """Wait until the call has this many verdicts in the ledger."""
        async with asyncio.timeout(60):
            while len(entries := await self.verifier.ledger.revisions(verdict.id)) < count:
                await asyncio.sleep(0.02)
        return [f"{entry.verdict.status} {entry.verdict.reason}" for entry in entries]

    def stored_bytes(self):
        return b"".join(path.read_bytes() for path in self.path.parent.glob("ledger.db*") if path.is_file())


@pytest.fixture
async def rig(tmp_path, monkeypatch):
    rig = Rig(tmp_path)
    real = plugins.observer
    monkeypatch.setattr(plugins, "observer_kinds", lambda: ["shelf", "tool"])
    monkeypatch.setattr(plugins, "observer", lambda kind: rig.observer if kind == "shelf" else real(kind))
    yield rig
    for verifier in rig.verifiers:
        await verifier.close()
        await verifier.ledger.close()
