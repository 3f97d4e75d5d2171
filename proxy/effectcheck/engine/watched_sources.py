"""Takes the looks at the sources that are compared whole."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from typing import Any

from effectcheck.config.load import Config
from effectcheck.config.watch import Watch
from effectcheck.core.observation import Unavailable
from effectcheck.core.redact import Redactor
from effectcheck.core.watcher import CannotWatch, Change
from effectcheck.engine.clock import Clock

log = logging.getLogger(__name__)

LOOK_SECONDS = 60
"""For one look, which goes on after its call has stopped waiting, so that the next call finds the source warm."""

_MAX_BASELINES = 16


class _Series:
    """Looks that each build on the one before, and so ignore what the first ignored."""

    def __init__(self, first: Any = None) -> None:
        self.first = self.latest = first
        self.waiting: asyncio.Task[Any] | None = None
        """A look that has not begun, and so is fresh enough for every call that asks now."""


class WatchedSource:
    """Takes the looks at one source, one at a time."""

    def __init__(self, watch: Watch, clock: Clock) -> None:
        self.name = watch.name
        self.watch = watch
        self._clock = clock
        self._calls = _Series()
        self._baselines: dict[bytes, _Series] = {}
        self._one_at_a_time = asyncio.Lock()
        self._looks: set[asyncio.Task[Any]] = set()

    def warm_up(self) -> None:
        """The first look reads everything, so take it ahead of the first write."""
        self._next_look(self._calls)

    def take_over_from(self, earlier: "WatchedSource") -> None:
        self._calls = _Series(earlier._calls.latest)

    async def resume(self, baseline: bytes) -> None:
        """After a restart, have calls ignore what the run's start did. Only ahead of `warm_up`."""
        if isinstance(series := await self._series_of(baseline), _Series):
            self._calls = series
            await asyncio.wait([self._next_look(series)])  # a look since a baseline reads no documents

    async def look(self, deadline: float, baseline: bytes | None = None) -> Any:
        """Its state, or `Unavailable`. With a baseline, what was ignored then is ignored now."""
        series = self._calls if baseline is None else await self._series_of(baseline)
        if isinstance(series, Unavailable):
            return series
        look = self._next_look(series)
        await asyncio.wait([look], timeout=max(0, deadline - self._clock.monotonic()))
        return look.result() if look.done() and not look.cancelled() else self._unavailable(TimeoutError())

    async def changes(self, before: Any, after: Any, deadline: float, redactor: Redactor) -> list[Change] | Unavailable:
        for state in (before, after):
            if isinstance(state, Unavailable):
                return state
        try:
            async with asyncio.timeout(deadline - self._clock.monotonic()):
                changes = await self.watch.watcher.changes(before, after, redactor)
            return [{"source": self.name, **change} for change in changes]
        except Exception as error:
            return self._unavailable(error)

    async def baseline(self, deadline: float, may_keep: Callable[[str, Any], bool]) -> bytes | Unavailable:
        state = await self.look(deadline)
        if isinstance(state, Unavailable):
            return state
        try:
            return await asyncio.to_thread(self.watch.watcher.keep, state, may_keep)
        except Exception as error:
            return self._unavailable(error)

    async def restored(self, baseline: bytes) -> Any:
        series = await self._series_of(baseline)
        return series if isinstance(series, Unavailable) else series.first

    async def close(self) -> None:
        for look in self._looks:
            look.cancel()
        await asyncio.gather(*self._looks, return_exceptions=True)
        await self.watch.watcher.close()

    async def _series_of(self, baseline: bytes) -> _Series | Unavailable:
        if baseline not in self._baselines:
            try:
                first = await asyncio.to_thread(self.watch.watcher.restore, baseline)
            except Exception as error:
                return self._unavailable(error)
            if len(self._baselines) >= _MAX_BASELINES:
                del self._baselines[next(iter(self._baselines))]
            self._baselines.setdefault(baseline, _Series(first))
        return self._baselines[baseline]

    def _next_look(self, series: _Series) -> "asyncio.Task[Any]":
        if series.waiting is None:
            series.waiting = asyncio.create_task(self._look(series))
            self._looks.add(series.waiting)
            series.waiting.add_done_callback(self._looks.discard)
        return series.waiting

    async def _look(self, series: _Series) -> Any:
        async with self._one_at_a_time:
            series.waiting = None
            try:
                series.latest = await self.watch.watcher.look(series.latest, self._clock.monotonic() + LOOK_SECONDS)
            except Exception as error:
                return self._unavailable(error)
            return series.latest

    def _unavailable(self, error: Exception) -> Unavailable:
        if isinstance(error, CannotWatch):
            return Unavailable(f"{self.name} cannot be compared whole: {error}")
        if isinstance(error, TimeoutError):
            return Unavailable(f"{self.name} was not compared in time")
        # An exception's own text may hold an observed value, so the agent gets only its type.
        cause = f"the watcher of {self.name} failed with {type(error).__name__}"
        log.warning("%s", cause, exc_info=log.isEnabledFor(logging.DEBUG))
        return Unavailable(cause)


class WatchedSources:
    """The watched sources of the config in force, and of earlier configs that calls may still be using."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._sources: dict[Watch, WatchedSource] = {}

    def of(self, config: Config) -> list[WatchedSource]:
        return self.named(config.watch)

    def named(self, watches: Sequence[Watch]) -> list[WatchedSource]:
        for watch in watches:
            if watch not in self._sources:
                self._sources[watch] = WatchedSource(watch, self._clock)
        return [self._sources[watch] for watch in watches]

    def carry_over(self, old: Config, new: Config) -> None:
        """A source that a reload leaves as it is goes on ignoring what it did."""
        earlier = {(source.name, old.source_digests.get(source.name)): source for source in self.of(old)}
        for source in self.of(new):
            if same := earlier.get((source.name, new.source_digests.get(source.name))):
                source.take_over_from(same)

    def release(self, config: Config) -> list[WatchedSource]:
        """Forget the sources that this config watches, and return them for the caller to close."""
        return [source for watch in config.watch if (source := self._sources.pop(watch, None))]
