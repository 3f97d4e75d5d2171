"""The obligations of a run: those that it recorded, and those that the config adds."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from effectcheck.config.load import Config
from effectcheck.config.obligations import compile_definition
from effectcheck.config.reader import ConfigError
from effectcheck.config.rules import Obligation, Source
from effectcheck.core.observation import Unavailable
from effectcheck.core.observer import Observer
from effectcheck.core.records import Declaration
from effectcheck.engine import snapshot
from effectcheck.engine.evaluation import Evaluation, Observers, own_observer
from effectcheck.engine.footprint import Footprint
from effectcheck.engine.looks import LookContext
from effectcheck.engine.watched_sources import WatchedSource

_MAX_COMPILED = 1024
_NO_BASELINE = Unavailable("there is no look from the start of the run")


class RunObligation(Struct, frozen=True):
    """An obligation of one run."""

    name: str
    digest: str
    describe: str
    compiled: Obligation | None
    """None if its recorded definition does not fit the config in force, as when a source is gone."""
    baseline: bytes | None = None
    swapped: frozenset[str] = frozenset()
    """The sources that now lead somewhere else than when it was recorded. They are not looked at."""

    def evaluation(
        self, context: LookContext, watched: Sequence[WatchedSource], observers: Observers = own_observer
    ) -> Evaluation:
        def observer(source: Source) -> Observer | Unavailable:
            if source.name in self.swapped:
                return Unavailable(f"the source {source.name} has changed since the run recorded it")
            return observers(source)

        assert self.compiled
        evaluation = Evaluation(self.compiled.postcondition, {}, context, observer)
        if self.baseline is None and self.compiled.postcondition.reads_before:
            for pair in evaluation.pairs:
                pair.before = _NO_BASELINE
        if self.compiled.postcondition.reads_changes:
            evaluation.footprint = Footprint(watched)
            evaluation.footprint.baselines = {source.name: _NO_BASELINE for source in watched}
        for kept in snapshot.read(self.baseline):
            kept.restore(evaluation)
        if evaluation.footprint and (baselines := evaluation.footprint.baselines):
            for name in self.swapped & baselines.keys() & {source.name for source in watched}:
                baselines[name] = Unavailable(f"the source {name} has changed since the run recorded it")
        return evaluation

    def watched_baselines(self) -> dict[str, bytes]:
        """By name, the state of each watched source at the start of the run."""
        states = (each for kept in snapshot.read(self.baseline) for each in kept.watched.items())
        return {name: state for name, state in states if name not in self.swapped}


class Obligations:
    """Compiles what a run recorded, once for each config."""

    def __init__(self) -> None:
        self._compiled: dict[str, tuple[Config, Obligation | None]] = {}

    def of(self, declarations: Sequence[Declaration], config: Config) -> list[RunObligation]:
        """Editing the config drops nothing."""
        recorded = [self.recorded(declaration, config) for declaration in declarations]
        added = undeclared(config, declarations)
        return recorded + [RunObligation(o.name, o.digest, o.postcondition.describe, o) for o in added]

    def recorded(self, declaration: Declaration, config: Config) -> RunObligation:
        return RunObligation(
            declaration.name,
            declaration.digest,
            declaration.describe,
            self._compile(declaration, config),
            declaration.baseline,
            _swapped(declaration.sources, config),
        )

    def _compile(self, declaration: Declaration, config: Config) -> Obligation | None:
        for obligation in config.obligations:
            if obligation.digest == declaration.digest:
                return obligation
        cached = self._compiled.get(declaration.digest)
        if cached is None or cached[0] is not config:
            if len(self._compiled) >= _MAX_COMPILED:
                self._compiled.clear()
            try:
                cached = config, compile_definition(declaration.definition, config.sources)
            except ConfigError:
                cached = config, None
            self._compiled[declaration.digest] = cached
        return cached[1]


def undeclared(config: Config, declarations: Sequence[Declaration]) -> list[Obligation]:
    return [o for o in config.obligations if all(o.digest != d.digest for d in declarations)]


def _swapped(recorded: Mapping[str, str], config: Config) -> frozenset[str]:
    return frozenset(name for name, digest in recorded.items() if config.source_digests.get(name, "") != digest)
