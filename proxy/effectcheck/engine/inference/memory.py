"""What inference keeps from one call to the next: its sources, and which looks have shown something."""

import asyncio
from collections import Counter, OrderedDict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import msgspec
from msgspec import Struct

from effectcheck.compare.inferred.terms import Comparison, Grade, Sent, Trace, fields_of, plain_values
from effectcheck.config import plugins
from effectcheck.config.rules import Source
from effectcheck.config.settings import Settings
from effectcheck.config.sources import UPSTREAM
from effectcheck.core.observer import Observer
from effectcheck.core.pack import Launch
from effectcheck.engine.inference.named_files import is_local, roots_in

if TYPE_CHECKING:
    from effectcheck.engine.inference.tool_reads import ToolReads

K = TypeVar("K")
V = TypeVar("V")

MAX_TOOLS = 1024
"""Past it the tool that was called longest ago starts anew."""
MAX_FRUITLESS = 3
"""After so many calls of a tool in which a look showed nothing, it is left out."""

_FIRST_RETRY = 64
_MAX_SERVERS = 64
_MAX_FIELDS = 512


class Recent(OrderedDict[K, V], Generic[K, V]):
    """Keeps the entries that were used last, since callers choose the keys."""

    def __init__(self, limit: int) -> None:
        super().__init__()
        self._limit = limit

    def of(self, key: K, make: Callable[[], V]) -> V:
        if key in self:
            self.move_to_end(key)
        else:
            self[key] = make()
            if len(self) > self._limit:
                self.popitem(last=False)
        return self[key]

    def is_first(self, key: K) -> bool:
        """Remember the key, and return whether it is new."""
        is_first = key not in self
        self.of(key, lambda: None)  # type: ignore[arg-type, return-value]
        return is_first


class LookHistory(Struct):
    """What one kind of look has shown for one tool's calls."""

    tries: int = 0
    has_moved: bool = False
    has_held: bool = False
    has_shown: bool = False
    places: dict[str, str] = {}
    traces: dict[str, tuple[int, int]] = {}
    """By the kind of a trace, how often its text has turned up, and how often not."""

    def usually_shows(self, trace: Trace) -> bool:
        there, absent = self.traces.get(trace.kind, (0, 0))
        return there >= max(1, absent)

    def note(self, comparison: Comparison, sent: Sent) -> None:
        self.tries += 1
        for kind in {trace.kind for trace in comparison.traces} if len(self.traces) < _MAX_FIELDS else ():
            there, absent = self.traces.get(kind, (0, 0))
            is_there = all(trace.is_there for trace in comparison.traces if trace.kind == kind)
            self.traces[kind] = there + is_there, absent + (not is_there)
        self.has_moved |= bool(comparison.changed) and not sent.crowded and comparison.grade is not Grade.NOTHING
        self.has_shown |= self.has_moved or comparison.grade >= Grade.HOLDS
        if comparison.grade is Grade.HOLDS and comparison.changed is not False:
            self.has_held = self.has_moved = True
            # A field that an argument chose, as `key` does for `value`, says nothing of the next call.
            chosen = {field.value for field in plain_values(fields_of(sent.args))}
            for path, place in comparison.places.items():
                if len(self.places) < _MAX_FIELDS and place not in chosen and chosen.isdisjoint(place.split(".")):
                    self.places[path] = place


class ToolHistory:
    def __init__(self) -> None:
        self.calls = 0
        self.looks: Recent[str, LookHistory] = Recent(32)
        self.has_changed = False
        """Whether a change was seen around one of its calls, which makes it a known write."""

    def has_given_up(self, name: str) -> bool:
        """A look is tried again now and then, since its first calls may all have missed their thing."""
        look = self.looks.get(name)
        is_time = self.calls >= _FIRST_RETRY and self.calls.bit_count() == 1
        return look is not None and look.tries >= MAX_FRUITLESS and not look.has_shown and not is_time


class Memory:
    def __init__(self, launch: Launch | None) -> None:
        self.launch = launch
        self.tools: Recent[str, ToolHistory] = Recent(MAX_TOOLS)
        self.fields: Recent[str, set[str]] = Recent(MAX_TOOLS)
        """By the label or the route of a read, the fields that it has shown."""
        self.servers: Recent[int, ToolReads] = Recent(_MAX_SERVERS)
        self.moving: Recent[str, None] = Recent(MAX_TOOLS)
        """The reads whose answers have changed with a call, of whichever tool."""
        self.outputs: Recent[str, None] = Recent(MAX_TOOLS)
        """The files that the server has been seen to change."""
        self.made: Recent[int, None] = Recent(MAX_TOOLS)
        """The calls whose receipt named a new thing. To name it twice is not to make two."""
        self.explained: Recent[tuple[str, str], None] = Recent(MAX_TOOLS)
        """What the agent has been told in each run, and need not hear again."""
        self.begun = 0
        self.running: Counter[int] = Counter()
        """How many writes have begun, and which are between their looks now."""
        self._sources: dict[tuple[str, str], Source] = {}
        self._roots: asyncio.Task[list[str] | None] | None = None

    def note_fields(self, read: str, fields: frozenset[str]) -> None:
        if len(known := self.fields.of(read, set)) < _MAX_FIELDS:
            known |= fields

    def source(self, kind: str, settings: Settings, root: str = "") -> Source:
        """The server's own reads reveal, since the agent could make them itself. A file does not."""
        if (kind, root) not in self._sources:
            plugin = plugins.observer(kind)
            keys = msgspec.convert(
                source_keys(kind, settings, root), plugin.Source, dec_hook=lambda _, path: Path(path)
            )
            name = Path(root).name or "files" if root else UPSTREAM
            observer = plugin(keys, Path.cwd())
            self._sources[kind, root] = Source(name=name, kind=kind, plugin=plugin, observer=observer, reveal=not root)
        return self._sources[kind, root]

    async def roots(self, given: Sequence[str]) -> list[str]:
        """The folders that the user gave the server, if it sees this disk. `given` are its client's roots."""
        launch = self.launch
        if launch is None:
            return []
        if self._roots is None:
            self._roots = asyncio.create_task(asyncio.to_thread(lambda: roots_in(launch) if is_local(launch) else None))
        own = await asyncio.shield(self._roots)
        return [] if own is None else [*given[:_MAX_SERVERS], *own]

    def observers(self) -> list[Observer]:
        return [source.observer for source in self._sources.values() if source.observer]


def source_keys(kind: str, settings: Settings, root: str = "") -> dict[str, Any]:
    """The keys with which a config would define this source."""
    if kind not in ("http", "grpc"):
        return {"root": root} if root else {}
    files = {"ca": settings.upstream_ca, "cert": settings.upstream_cert, "key": settings.upstream_key}
    files |= {"descriptors": settings.descriptors} if kind == "grpc" else {}
    borrowed = {"caller_headers" if kind == "http" else "caller_metadata": ["*"]}
    return {"url": settings.upstream, **borrowed, **{key: str(path.absolute()) for key, path in files.items() if path}}
