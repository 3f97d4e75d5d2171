"""The one interface between the proxy and a kind of source. Observers return evidence, never verdicts."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct

from effectcheck.core.call import Caller
from effectcheck.core.observation import Observation

Subject = tuple[str, ...]
"""A thing that calls take turns on, from the general to the particular. A prefix includes all below it."""

HAS_MORE = "has_more"
"""A look that wants this field gets only the first page of a list, and learns from it whether there are others."""


class Look(Struct, frozen=True):
    """What one observation is for."""

    fields: frozenset[str]
    """The fields that the rules read. Others need not be collected; one of these that is left out is unavailable."""
    deadline: float
    """When the look is cancelled, on the clock of `time.monotonic`."""
    caller: Caller | None = None
    """Who made the call. None at the gate, where there is no call."""
    paths: frozenset[tuple[str | int | None, ...]] = frozenset()
    """What the rules read, as a field and the keys or indexes below it. None is each item. Empty if it is not known."""
    before: Observation | None = None
    """In a look after a call, what the look before it saw."""


class Blocks(Struct, frozen=True):
    """The building blocks of a kind of source, and what only they may use. None of that is public."""

    file: Path
    """YAML that maps each block's name to its keys, which `effectcheck.config.blocks.Block` lists."""
    functions: Callable[[], Mapping[str, Callable[..., Any]]] = dict
    """Imports and returns pure functions for their expressions."""
    fields: frozenset[str] = frozenset()
    """Further fields of an observation."""
    Query: type[Any] | None = None
    """Takes the place of the observer's `Query` in their looks."""
    counters: frozenset[str] = frozenset()
    """Further fields that move by themselves, such as the source's time. They never count as a change."""


class Observer(ABC):
    """Looks at one source. Subclass it, and name the class in the entry point group `effectcheck.observers`."""

    Source: ClassVar[type[Any]]
    """A dataclass or `msgspec.Struct`: the keys of a source in the config, except those that all sources have."""
    Query: ClassVar[type[Any]]
    """The same for the keys of an `observe` entry, except `from`."""
    fields: ClassVar[frozenset[str]]
    """The fields of an observation, except `exists`. A rule that reads another is a config error."""
    fixed: ClassVar[frozenset[str]] = frozenset()
    """Query keys that call data may not fill, such as the text of a SQL query."""
    whole: ClassVar[frozenset[str]] = frozenset()
    """Query keys in which an expression must be a whole value, never part of a text."""
    escapes: ClassVar[Mapping[str, Callable[[str], str]]] = {}
    """Per query key, how call data is escaped before it joins the config's own text."""
    functions: ClassVar[Mapping[str, Callable[..., Any]]] = {}
    """Pure functions for expressions, available wherever a source of this kind is declared."""
    blocks: ClassVar[Blocks | None] = None
    """What a rule's `effect` can name, for a source of this kind."""
    second_hand: ClassVar[bool] = False
    """Whether the observations are the word of the server under test."""

    def __init__(self, source: Any, folder: Path) -> None:
        """Keep the settings, and open nothing yet. Relative paths start at `folder`.

        Raise `ValueError` for settings that cannot work; its text becomes a config error.
        """
        self.source = source
        self.folder = folder

    @property
    def needs_caller(self) -> bool:
        """Whether a look uses `Look.caller`, which rules the source out for obligations."""
        return False

    @property
    def lags(self) -> bool:
        """Whether it has found itself reading a copy that may be behind. The source then counts as `eventual`."""
        return False

    def subject(self, query: Any) -> Subject:
        """Name the thing that the query resolves to. Raise `Undecidable` if it names nothing for sure."""
        return (type(self).__name__, repr(self.source), repr(query))

    @abstractmethod
    async def observe(self, query: Any, look: Look) -> Observation:
        """Read afresh, with no side effect. An exception counts as `Unavailable`."""

    async def close(self) -> None:  # noqa: B027 (most observers hold nothing)
        """Release connections."""
