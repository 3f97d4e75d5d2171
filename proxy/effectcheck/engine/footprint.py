"""The footprint: all that differs in the watched sources, across one call or since the start of a run."""

import asyncio
from collections.abc import Callable, Collection, Sequence
from typing import Any

from effectcheck.core.observation import Unavailable
from effectcheck.core.observer import Subject
from effectcheck.core.redact import Redactor
from effectcheck.core.watcher import Change
from effectcheck.engine.watched_sources import WatchedSource

_NOT_LOOKED = Unavailable("the watched sources were not looked at")


class Footprint:
    def __init__(self, sources: Sequence[WatchedSource]) -> None:
        self.sources = sources
        self.by_source: dict[str, list[Change] | Unavailable] = {source.name: _NOT_LOOKED for source in sources}
        self.baselines: dict[str, bytes | Unavailable] | None = None
        """Of an obligation, by the name of a source. It then runs from these, and not from `look_before`."""
        self._before: dict[str, Any] = {}
        self._of_the_call: set[str] | None = None

    @property
    def changes(self) -> list[Change] | Unavailable:
        """The value of `changes` in expressions. It is unavailable if any one source could not be compared."""
        whole: list[Change] = []
        for changes in self.by_source.values():
            if isinstance(changes, Unavailable):
                return changes
            whole += changes
        return whole if self.by_source else Unavailable("nothing is watched")

    @property
    def reveals(self) -> dict[str, str]:
        """By the name of a source, what the agent may be shown of its changes."""
        return {source.name: source.watch.reveal for source in self.sources}

    def asked_about(self, names: Collection[str]) -> list[Change] | Unavailable:
        """`changes` for a condition that names these sources.

        It is unavailable if one of them was not compared, since an empty list would say that nothing changed there.
        """
        if missing := sorted(set(names) - self.by_source.keys()):
            since = "" if self.baselines is None else " since the start of the run"
            return Unavailable(f"{missing[0]} has not been watched{since}")
        return self.changes

    def subjects(self, call: str, *, alone: bool) -> list[Subject]:
        """A call whose rule reads `changes` has the sources to itself. Other calls share them."""
        wholes = [source.watch.subject for source in self.sources]
        if alone:
            return [*wholes, *(("watch", *whole) for whole in wholes)]
        return [("watch", *whole, call) for whole in wholes]

    def for_recheck(self) -> "Footprint":
        """A new footprint that starts from the same look before, and knows which things this one saw change."""
        later = Footprint(self.sources)
        if isinstance(changes := self.changes, list):
            later._before, later._of_the_call = self._before, set(map(_thing, changes))
        return later

    def of_the_call(self, changes: list[Change]) -> list[Change]:
        """The changes to things that this call changed. A change of a table's definition covers all of its rows."""
        things = self._of_the_call
        if things is None:
            return changes
        return [change for change in changes if _thing(change) in things or _thing({**change, "key": None}) in things]

    async def look_before(self, deadline: float) -> None:
        states = await asyncio.gather(*(source.look(deadline) for source in self.sources))
        self._before = {source.name: state for source, state in zip(self.sources, states, strict=True)}

    async def take_baselines(self, deadline: float, may_keep: Callable[[str, Any], bool]) -> None:
        """Take the baselines that are still missing."""
        kept = self.baselines = self.baselines or {source.name: _NOT_LOOKED for source in self.sources}
        lacking = [source for source in self.sources if isinstance(kept.get(source.name), Unavailable)]
        taken = await asyncio.gather(*(source.baseline(deadline, may_keep) for source in lacking))
        for source, baseline in zip(lacking, taken, strict=True):
            failed = isinstance(baseline, Unavailable) and Unavailable(f"at the start of the run, {baseline.cause}")
            kept[source.name] = failed or baseline

    async def look_after(self, deadline: float, redactor: Redactor) -> None:
        names = list(self.reveals if self.baselines is None else self.baselines)
        found = await asyncio.gather(*(self._compare(name, deadline, redactor) for name in names))
        self.by_source = dict(zip(names, found, strict=True))

    async def _compare(self, name: str, deadline: float, redactor: Redactor) -> list[Change] | Unavailable:
        source = next((source for source in self.sources if source.name == name), None)
        if source is None:
            return Unavailable(f"{name} was watched at the start of the run, and is not watched here")
        before, baseline = (self._before if self.baselines is None else self.baselines).get(name, _NOT_LOOKED), None
        if self.baselines is not None and isinstance(before, bytes):
            before, baseline = await source.restored(before), before
        after = before if isinstance(before, Unavailable) else await source.look(deadline, baseline)
        return await source.changes(before, after, deadline, redactor)


def _thing(change: Change) -> str:
    return repr([change.get(key) for key in ("source", "path", "table", "key")])
