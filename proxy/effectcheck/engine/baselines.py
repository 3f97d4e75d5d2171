"""Records a run's obligations, each with its baseline: what it reads of `before`.

A baseline counts only if it was taken ahead of the run's first write.
"""

import asyncio
import logging
import math
from collections.abc import Sequence
from typing import Literal

from msgspec.structs import replace

from effectcheck.config.load import Config
from effectcheck.config.rules import Obligation
from effectcheck.core.observation import Unavailable
from effectcheck.core.pack import OutOfReach
from effectcheck.core.records import Declaration, Run, Standing
from effectcheck.core.verdict import Status
from effectcheck.engine.clock import Clock
from effectcheck.engine.evaluation import Evaluation
from effectcheck.engine.footprint import Footprint
from effectcheck.engine.listener import CallListener, Listener
from effectcheck.engine.looks import LookContext, look_at
from effectcheck.engine.obligations import Obligations, undeclared
from effectcheck.engine.recorder import Recorder
from effectcheck.engine.snapshot import SnapshotWriter
from effectcheck.engine.watched_sources import WatchedSource, WatchedSources

log = logging.getLogger(__name__)

_TOO_LATE = "the obligation %s is new to a run that has writes, so it has no `before`; see `effectcheck runs close %s`"


class Baselines:
    def __init__(
        self, recorder: Recorder, obligations: Obligations, listener: Listener, clock: Clock, watched: WatchedSources
    ) -> None:
        self._recorder = recorder
        self._ledger = recorder.ledger
        self._obligations = obligations
        self._listener = listener
        self._clock = clock
        self._watched = watched
        self._unstored: dict[tuple[str, str], Declaration] = {}
        """Those that the ledger missed, by run and digest. Each keeps its look, as a later one may follow writes."""
        self._one_at_a_time = asyncio.Lock()

    async def record(
        self, name: str, run: Run | None, config: Config, seconds: float, call_listener: CallListener
    ) -> list[Declaration]:
        """All of the run's declarations, once those of the config are among them."""
        declarations = list(run.declarations if run else ())
        if not undeclared(config, declarations):
            return declarations
        async with self._one_at_a_time:
            run = await self._recorder.attempt(name, self._ledger.find_run(name), None) or run
            declarations = list(run.declarations if run else ())
            context = LookContext(config.redactor, call_listener, self._clock)
            missing = undeclared(config, declarations)
            taken = await asyncio.gather(*(self._take(name, each, config, context, seconds) for each in missing))
            return declarations + [await self._store(name, declaration) for declaration in taken]

    async def complete(self, name: str, declaration: Declaration, config: Config, *, last_try: bool) -> Declaration:
        """Look again at the sources that were down when the baseline was taken."""
        obligation = self._obligations.recorded(declaration, config)
        if not declaration.incomplete or obligation.compiled is None:
            return declaration
        context = LookContext(config.redactor, CallListener(), self._clock)
        evaluation = obligation.evaluation(context, self._watched.of(config))
        missed = _missed(evaluation)
        await _look(evaluation, config, context, evaluation.postcondition.budget or config.settings.budget)
        too_late = await self._has_write_before(name, math.inf)
        amended = replace(declaration, incomplete=bool(_missed(evaluation)) and not (last_try or too_late))
        if len(_missed(evaluation)) < len(missed) and not too_late:
            amended = replace(amended, baseline=_baseline(evaluation, config), completed=self._clock.now())
        if amended == declaration:
            return declaration
        if (name, declaration.digest) in self._unstored:
            self._unstored[name, declaration.digest] = amended
            return amended
        return await self._recorder.attempt(name, self._ledger.amend(name, declaration, amended), amended)

    async def take_or_fail(
        self, obligation: Obligation, origin: Literal["config", "control"], config: Config, seconds: float
    ) -> Declaration:
        """Take an obligation's baseline, for a caller that can try again. A look that fails raises `OutOfReach`."""
        context = LookContext(config.redactor, CallListener(), self._clock)
        declaration, missed = await _declaration(obligation, origin, config, context, self._watched.of(config), seconds)
        if missed:
            raise OutOfReach(f"there is no look before at {missed[0]}")
        return declaration

    def announce(self, run: str, declaration: Declaration) -> None:
        name, digest, at = declaration.name, declaration.digest, declaration.declared
        self._listener.stood(run, Standing(name=name, digest=digest, status=Status.UNKNOWN, summary="", at=at))

    async def _take(
        self, run: str, obligation: Obligation, config: Config, context: LookContext, seconds: float
    ) -> Declaration:
        if earlier := self._unstored.get((run, obligation.digest)):
            return await self._unless_too_late(run, earlier, earlier.declared)
        declaration, missed = await _declaration(
            obligation, "config", config, context, self._watched.of(config), seconds
        )
        for cause in missed:
            log.warning("the obligation %s has no `before` of %s", obligation.name, cause)
        self.announce(run, declaration)
        return await self._unless_too_late(run, declaration, math.inf)

    async def _unless_too_late(self, run: str, declaration: Declaration, taken: float) -> Declaration:
        if declaration.baseline and await self._has_write_before(run, taken):
            log.warning(_TOO_LATE, declaration.name, run)
            return replace(declaration, baseline=None, incomplete=False)
        return declaration

    async def _has_write_before(self, run: str, moment: float) -> bool:
        times = await self._recorder.attempt(run, self._ledger.write_times(run), None)
        return min(times[0] if times else math.inf, self._recorder.unrecorded_since(run)) < moment

    async def _store(self, run: str, declaration: Declaration) -> Declaration:
        self._unstored[run, declaration.digest] = declaration
        stored = await self._recorder.attempt(run, self._ledger.declare(run, declaration), None)
        if stored:
            del self._unstored[run, declaration.digest]
        return stored or declaration


async def _declaration(
    obligation: Obligation,
    origin: Literal["config", "control"],
    config: Config,
    context: LookContext,
    watched: Sequence[WatchedSource],
    seconds: float,
) -> tuple[Declaration, list[str]]:
    """The declaration, and the name and cause of each look that failed. The looks get at least `seconds`."""
    postcondition = obligation.postcondition
    evaluation = Evaluation(postcondition, {}, context)
    sources = [pair.probe.source.name for pair in evaluation.pairs]
    if postcondition.reads_changes:
        evaluation.footprint = Footprint(watched)
        sources += [source.name for source in watched]
    await _look(evaluation, config, context, max(postcondition.budget or config.settings.budget, seconds))
    missed = _missed(evaluation)
    declaration = Declaration(
        name=obligation.name,
        digest=obligation.digest,
        describe=postcondition.describe,
        definition=obligation.definition,
        origin=origin,
        declared=context.clock.now(),
        baseline=_baseline(evaluation, config) if postcondition.reads_before else None,
        sources={name: config.source_digests.get(name, "") for name in sources},
        incomplete=bool(missed),
    )
    return declaration, missed


async def _look(evaluation: Evaluation, config: Config, context: LookContext, seconds: float) -> None:
    """Take the looks that the baseline still lacks."""
    deadline = context.clock.monotonic() + seconds
    pairs = [p for p in evaluation.pairs if p.probe.read_before and isinstance(p.before, Unavailable | None)]
    looks = [look_at(pairs, "before", deadline, context)]
    if evaluation.footprint:
        looks.append(evaluation.footprint.take_baselines(deadline, _writer(config).may_keep))
    await asyncio.gather(*looks)
    for pair in pairs:
        if isinstance(pair.before, Unavailable):
            pair.before = Unavailable(f"at the start of the run, {pair.before.cause}")


def _missed(evaluation: Evaluation) -> list[str]:
    """The name and the cause of each look that failed."""
    looks = [(pair.probe.name, pair.before) for pair in evaluation.pairs if pair.probe.read_before]
    states = (evaluation.footprint and evaluation.footprint.baselines) or {}
    return [f"{name}: {seen.cause}" for name, seen in (*looks, *states.items()) if isinstance(seen, Unavailable)]


def _baseline(evaluation: Evaluation, config: Config) -> bytes:
    return _writer(config).baseline(evaluation)


def _writer(config: Config) -> SnapshotWriter:
    return SnapshotWriter(config.redactor, values=config.settings.record == "values")
