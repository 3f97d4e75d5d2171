"""Which run a call belongs to, and which obligations that run has."""

import asyncio
import hashlib
import logging
import re
from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from effectcheck.config.load import Config
from effectcheck.config.obligations import compile_definition
from effectcheck.config.reader import ConfigError
from effectcheck.config.rules import Obligation
from effectcheck.core.call import Call
from effectcheck.core.errors import Refused
from effectcheck.core.observation import Unavailable
from effectcheck.core.pack import OutOfReach
from effectcheck.core.records import OPERATOR, Activity, Declaration, Run, Standing
from effectcheck.core.redact import is_secret_name
from effectcheck.core.verdict import Status
from effectcheck.engine import snapshot
from effectcheck.engine.clock import Clock
from effectcheck.engine.evaluation import Evaluation, Observers, own_observer
from effectcheck.engine.listener import CallListener, Listener
from effectcheck.engine.looks import LookContext, look_at
from effectcheck.engine.recorder import Recorder

log = logging.getLogger(__name__)

RUN_NAME = re.compile(r"\w[\w.:@/+=-]{0,127}", re.ASCII)
"""What a caller may name a run."""

_TOO_LATE = "the obligation %s is new to a run that has writes, so it has no `before`; see `effectcheck runs close %s`"
_GOES_ON = "the run %s goes on, with the `before` of %s; for a new task, first run `effectcheck runs close %s`"
_MAX_CACHED = 1024
_NO_BASELINE = Unavailable("there is no look from before the run's first write")


class RunObligation(Struct, frozen=True):
    """An obligation of one run."""

    name: str
    digest: str
    describe: str
    compiled: Obligation | None
    """None if its recorded definition does not fit today's config, as when a source is gone."""
    baseline: bytes | None = None

    def evaluation(self, context: LookContext, observers: Observers = own_observer) -> Evaluation:
        assert self.compiled
        evaluation = Evaluation(self.compiled.postcondition, {}, context, observers)
        if self.baseline is None and self.compiled.postcondition.reads_before:
            for pair in evaluation.pairs:
                pair.before = _NO_BASELINE
        for kept in snapshot.read(self.baseline):
            kept.restore(evaluation)
        return evaluation


def credential(call: Call) -> str:
    """A digest of the first kind of credential that the call carries."""
    secret = sorted(header for header in call.caller.headers if is_secret_name(header[0]))
    bearer = [header for header in secret if header[0] == "authorization"]
    values = bearer or [header for header in secret if header[0] != "cookie"] or secret
    return hashlib.sha256(repr(values).encode()).hexdigest()


class Runs:
    def __init__(self, recorder: Recorder, listener: Listener, clock: Clock) -> None:
        self._recorder = recorder
        self._listener = listener
        self._last_seen: dict[str, Run] = {}
        self._unrecorded: dict[tuple[str, str], Declaration] = {}
        self._compiled: dict[str, tuple[Config, Obligation | None]] = {}
        self._declaring = asyncio.Lock()
        self._clock = clock
        self._started = clock.now()
        self._told = False

    async def enter(self, call: Call, config: Config, call_listener: CallListener) -> tuple[str, list[RunObligation]]:
        """Open the call's run, and record the config's obligations ahead of its first mutation. Raises `Refused`."""
        name, owner = _asked_for(call, config)
        run = await self._open(name, owner)
        if owner != OPERATOR and run is None:
            name = config.settings.run  # nobody can say whose it is, so it must not be written
            run = await self._open(name, OPERATOR)
        elif owner != OPERATOR and run and run.owner != owner:
            raise Refused(f"the run {name} belongs to another caller")
        if not config.obligations and not (run and run.declarations):
            return name, []
        if config.obligations and name != (own := config.settings.run):
            # Or a caller could change an input in a run of its own, ahead of the operator's look before.
            await self._declare_all(own, await self._open(own, OPERATOR), config, call_listener)
        return name, self.obligations(await self._declare_all(name, run, config, call_listener), config)

    async def visible(self, call: Call, config: Config) -> str:
        """The run that a caller may ask about. Raises `Refused`."""
        name, owner = _asked_for(call, config)
        if owner != OPERATOR:
            run = await self._open(name, owner)
            if run is None or run.owner != owner:
                raise Refused(f"the run {name} belongs to another caller, or the ledger cannot say whose it is")
        return name

    def obligations(self, declarations: Sequence[Declaration], config: Config) -> list[RunObligation]:
        """What was recorded, and what the config adds to it. Editing the config drops nothing."""
        recorded = [
            RunObligation(d.name, d.digest, d.describe, self._compile(d, config), d.baseline) for d in declarations
        ]
        added = [
            RunObligation(o.name, o.digest, o.postcondition.describe, o) for o in _undeclared(config, declarations)
        ]
        return recorded + added

    def announce(self, run: str, declaration: Declaration) -> None:
        name, digest, at = declaration.name, declaration.digest, declaration.declared
        self._listener.stood(run, Standing(name=name, digest=digest, status=Status.UNKNOWN, summary="", at=at))

    async def _declare_all(
        self, name: str, run: Run | None, config: Config, call_listener: CallListener
    ) -> list[Declaration]:
        declarations = list(run.declarations if run else ())
        if not self._told and name == config.settings.run:
            self._told = True
            if earlier := [d.declared for d in declarations if d.baseline and d.declared < self._started]:
                log.info(_GOES_ON, name, f"{datetime.fromtimestamp(min(earlier)):%Y-%m-%d %H:%M}", name)
        if _undeclared(config, declarations):
            async with self._declaring:
                run = await self._recorder.attempt(name, self._recorder.ledger.find_run(name), None) or run
                declarations = list(run.declarations if run else ())
                for obligation in _undeclared(config, declarations):
                    declarations.append(await self._record(name, obligation, config, call_listener))
        return declarations

    async def _open(self, name: str, owner: str) -> Run | None:
        run = await self._recorder.attempt(name, self._recorder.ledger.open_run(name, owner), None)
        if run is None:
            return self._last_seen.get(name)
        if len(self._last_seen) >= _MAX_CACHED:
            self._last_seen.clear()
        self._last_seen[name] = run
        return run

    async def _record(
        self, run: str, obligation: Obligation, config: Config, call_listener: CallListener
    ) -> Declaration:
        # One that the ledger missed keeps its first look: a later one would follow writes.
        key = (run, obligation.digest)
        if key not in self._unrecorded:
            seconds = obligation.postcondition.budget or config.settings.budget
            declaration = await declaration_of(
                obligation, "config", config, LookContext(config.redactor, call_listener, self._clock), seconds
            )
            activity = await self._recorder.attempt(run, self._recorder.ledger.activity(run), Activity())
            if declaration.baseline and (activity.last_call or activity.gaps):
                log.warning(_TOO_LATE, obligation.name, run)
                declaration = replace(declaration, baseline=None)
            self._unrecorded[key] = declaration
            self.announce(run, self._unrecorded[key])
        stored = await self._recorder.attempt(run, self._recorder.ledger.declare(run, self._unrecorded[key]), None)
        if stored is None:
            return self._unrecorded[key]
        del self._unrecorded[key]
        return stored

    def _compile(self, declaration: Declaration, config: Config) -> Obligation | None:
        for obligation in config.obligations:
            if obligation.digest == declaration.digest:
                return obligation
        cached = self._compiled.get(declaration.digest)
        if cached is None or cached[0] is not config:
            if len(self._compiled) >= _MAX_CACHED:
                self._compiled.clear()
            try:
                cached = config, compile_definition(declaration.definition, config.sources)
            except ConfigError:
                cached = config, None
            self._compiled[declaration.digest] = cached
        return cached[1]


async def declaration_of(
    obligation: Obligation,
    origin: Literal["config", "control"],
    config: Config,
    context: LookContext,
    seconds: float,
) -> Declaration:
    """Take the obligation's look before. A runtime can try again, so for it a look that fails raises `OutOfReach`."""
    baseline = None
    if obligation.postcondition.reads_before:
        evaluation = Evaluation(obligation.postcondition, {}, context)
        pairs = [pair for pair in evaluation.pairs if pair.probe.read_before]
        await look_at(pairs, "before", context.clock.monotonic() + seconds, context)
        for pair in pairs:
            if isinstance(pair.before, Unavailable):
                if origin == "control":
                    raise OutOfReach(f"there is no look before at {pair.probe.name}: {pair.before.cause}")
                pair.before = Unavailable(f"ahead of the run's first write, {pair.before.cause}")
                log.warning("the obligation %s has no `before`: %s", obligation.name, pair.before.cause)
        baseline = snapshot.SnapshotWriter(config.redactor, values=config.settings.record == "values").baseline(
            evaluation
        )
    return Declaration(
        name=obligation.name,
        digest=obligation.digest,
        describe=obligation.postcondition.describe,
        definition=obligation.definition,
        origin=origin,
        declared=context.clock.now(),
        baseline=baseline,
    )


def _asked_for(call: Call, config: Config) -> tuple[str, str]:
    """A run's name, and who asks for it."""
    settings = config.settings
    if not settings.caller_runs or call.run in (None, settings.run):
        return settings.run, OPERATOR
    if not call.run or not RUN_NAME.fullmatch(call.run):
        raise Refused("a run's name is up to 128 letters, digits and . : @ / + = - _")
    return call.run, credential(call)


def _undeclared(config: Config, declarations: Sequence[Declaration]) -> list[Obligation]:
    return [o for o in config.obligations if all(o.digest != d.digest for d in declarations)]
