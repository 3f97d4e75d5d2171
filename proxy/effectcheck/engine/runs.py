"""Which run a call belongs to, and whose that run is."""

import asyncio
import hashlib
import re

from effectcheck.config.load import Config
from effectcheck.core.call import Call
from effectcheck.core.errors import Refused
from effectcheck.core.records import OPERATOR, Declaration, Gap, Run
from effectcheck.core.redact import is_secret_name
from effectcheck.engine.baselines import Baselines
from effectcheck.engine.clock import Clock
from effectcheck.engine.listener import CallListener, Listener
from effectcheck.engine.obligations import Obligations, RunObligation
from effectcheck.engine.recorder import Recorder
from effectcheck.engine.watched_sources import WatchedSources

RUN_NAME = re.compile(r"\w[\w.:@/+=-]{0,127}", re.ASCII)
"""What a caller may name a run."""

_MAX_REMEMBERED = 1024


class Runs:
    def __init__(self, recorder: Recorder, listener: Listener, clock: Clock, watched: WatchedSources) -> None:
        self.obligations = Obligations()
        self.baselines = Baselines(recorder, self.obligations, listener, clock, watched)
        self.last_seen: dict[str, Run] = {}
        """The runs that this proxy has served. They stand in for the ledger while it is in trouble."""
        self.starting: asyncio.Task[None] | None = None
        """The opening of the proxy's own run, which no write may go ahead of."""
        self._recorder = recorder
        self._clock = clock

    async def enter(self, call: Call, config: Config, call_listener: CallListener) -> tuple[str, list[RunObligation]]:
        """The run of a mutation, with all of its obligations recorded. Raises `Refused`."""
        name, owner = asked_for(call, config)
        if self.starting and not self.starting.done():
            await asyncio.wait([self.starting])
        run = await self.open(name, owner)
        if owner != OPERATOR and run is None:
            name = config.settings.run  # the ledger cannot say whose the run is, so the call is kept out of it
            run = await self.open(name, OPERATOR)
        elif owner != OPERATOR and run and run.owner != owner:
            raise Refused(f"the run {name} belongs to another caller")
        if not config.obligations and not (run and run.declarations):
            return name, []
        if config.obligations and name != (own := config.settings.run):
            # Or a caller could change an input in a run of its own, ahead of the baseline of the proxy's run.
            await self._ahead_of_write(own, await self.open(own, OPERATOR), config, call_listener)
        return name, self.obligations.of(await self._ahead_of_write(name, run, config, call_listener), config)

    async def visible(self, call: Call, config: Config) -> str:
        """The run that a caller may ask about. Raises `Refused`."""
        name, owner = asked_for(call, config)
        if owner != OPERATOR:
            run = await self.open(name, owner)
            if run is None or run.owner != owner:
                raise Refused(f"the run {name} belongs to another caller, or the ledger cannot say whose it is")
        return name

    async def open(self, name: str, owner: str) -> Run | None:
        """None if the ledger is in trouble, and this proxy has not seen the run before."""
        run = await self._recorder.attempt(name, self._recorder.ledger.open_run(name, owner), None)
        earlier = self.last_seen.get(name)
        if run is None:
            return earlier
        if len(self.last_seen) >= _MAX_REMEMBERED:
            self.last_seen.clear()
        self.last_seen[name] = run
        # Ids only rise within one ledger, so this is not the successor of a run that was closed.
        if earlier and earlier.declarations and run.id <= earlier.id and run.opened > earlier.opened:
            await self._restore(earlier)
        return self.last_seen.get(name, run)

    async def record(self, name: str, run: Run | None, config: Config, seconds: float) -> list[Declaration]:
        """Record the config's obligations, with no write waiting. `seconds` is the least time for their looks."""
        declarations = await self.baselines.record(name, run, config, seconds, CallListener())
        if run and len(declarations) > len(run.declarations):
            await self.open(name, run.owner or OPERATOR)  # so that `last_seen` has them
        return declarations

    async def _ahead_of_write(
        self, name: str, run: Run | None, config: Config, call_listener: CallListener
    ) -> list[Declaration]:
        known = {declaration.digest for declaration in run.declarations} if run else set()
        return [
            await self.baselines.complete(name, each, config, last_try=True)
            if each.incomplete and each.digest in known
            else each
            for each in await self.baselines.record(name, run, config, 0, call_listener)
        ]

    async def _restore(self, lost: Run) -> None:
        """The ledger was deleted or replaced. A new baseline would hide all that has changed since the old one."""
        recorder, name, now = self._recorder, lost.name, self._clock.now()
        for declaration in lost.declarations:
            await recorder.attempt(name, recorder.ledger.declare(name, declaration), None)
        gap = Gap(run=name, since=lost.opened, until=now, calls=0, cause="the ledger was deleted or replaced")
        await recorder.attempt(name, recorder.ledger.note_gap(gap), None)
        self.last_seen[name] = await recorder.attempt(name, recorder.ledger.open_run(name, lost.owner), lost)


def asked_for(call: Call, config: Config) -> tuple[str, str]:
    """A run's name, and who asks for it. Raises `Refused`."""
    settings = config.settings
    if not settings.caller_runs or call.run in (None, settings.run):
        return settings.run, OPERATOR
    if not call.run or not RUN_NAME.fullmatch(call.run):
        raise Refused("a run's name is up to 128 letters, digits and . : @ / + = - _")
    return call.run, credential(call)


def credential(call: Call) -> str:
    """A digest of the first kind of credential that the call carries."""
    secret = sorted(header for header in call.caller.headers if is_secret_name(header[0]))
    bearer = [header for header in secret if header[0] == "authorization"]
    values = bearer or [header for header in secret if header[0] != "cookie"] or secret
    return hashlib.sha256(repr(values).encode()).hexdigest()
