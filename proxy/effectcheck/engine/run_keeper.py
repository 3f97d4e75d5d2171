"""Begins and ends a proxy's runs in the background, so that no read waits for it."""

import asyncio
import logging
from collections.abc import Callable
from datetime import datetime

from effectcheck.config.load import Config
from effectcheck.core.records import OPERATOR, Milestone, Run
from effectcheck.core.verdict import Status
from effectcheck.engine.gate import Gate
from effectcheck.engine.ledger import LedgerError
from effectcheck.engine.services import Services

log = logging.getLogger(__name__)

_LOOK_SECONDS = 10
"""For a baseline that is taken ahead of time. A write that comes meanwhile waits for it."""
_RETRY_SECONDS = (1, 2, 4, 8, 16, 32)
_PAUSE_SECONDS = 0.05
_MAX_CALLED = 1024
_GOES_ON = "the run %s goes on, with the `before` of %s; for a new task, first run `effectcheck runs close %s`"


class RunKeeper:
    def __init__(self, services: Services, config: Callable[[], Config]) -> None:
        self._services = services
        self._config = config
        self._runs = services.runs
        self._recorder = services.recorder
        self._ledger = services.recorder.ledger
        self._clock = services.clock
        self._started = False
        self._to_begin: dict[str, str] = {}
        """The runs that have had a call since they were last seen to, each with its caller."""
        self._has_work = asyncio.Event()
        self._last_call: dict[str, float] = {}

    def start(self) -> "asyncio.Task[None]":
        """The task ends when the proxy's own run has its baseline."""
        self._started = True
        self._services.spawn(self._keep_beginning(), awaited_at_close=False)
        if seconds := self._config().settings.close_idle_after:
            self._services.spawn(self._keep_closing(seconds), awaited_at_close=False)
        return self._start_own(resumes=True)

    def reloaded(self) -> None:
        if self._started:
            self._start_own(resumes=False)

    def note_call(self, run: str, owner: str) -> None:
        """A read too: the first call after a run was closed is the start of the next task."""
        if len(self._last_call) >= _MAX_CALLED:
            self._last_call.clear()
        self._last_call[run] = self._clock.now()
        if self._started and self._config().obligations and len(self._to_begin) < _MAX_CALLED:
            self._to_begin[run] = owner
            self._has_work.set()

    def stop(self) -> None:
        """Leave word of whether the proxy's own run is done, since it will fall idle with nobody there to look."""
        if self._started and self._config().settings.close_idle_after:
            self._services.spawn(self._note_if_done(self._config().settings.run))

    # Beginning.

    def _start_own(self, *, resumes: bool) -> "asyncio.Task[None]":
        self._runs.starting = self._services.spawn(self._begin_own(self._runs.starting, resumes))
        return self._runs.starting

    async def _begin_own(self, earlier: "asyncio.Task[None] | None", resumes: bool) -> None:
        if earlier:
            await asyncio.wait([earlier])
        config = self._config()
        name, idle_seconds = config.settings.run, config.settings.close_idle_after
        if resumes and idle_seconds:
            await self._close_if_idle(name, idle_seconds, unattended=True)
            self._last_call[name] = self._clock.now()  # a start is a sign of life
        run = await self._runs.open(name, OPERATOR) if config.obligations else None
        await self._warm_up(run if resumes else None, config)
        if not config.obligations:
            return
        if run and resumes:
            await self._note_if_resumed(run)
        await self._runs.record(name, run, config, _LOOK_SECONDS)
        self._services.spawn(self._complete(name), awaited_at_close=False)

    async def _warm_up(self, resumed: Run | None, config: Config) -> None:
        baselines: dict[str, bytes] = {}
        for obligation in self._runs.obligations.of(resumed.declarations if resumed else (), config):
            baselines = obligation.watched_baselines() | baselines
        for source in self._services.watched.of(config):
            if baseline := baselines.get(source.name):
                await source.resume(baseline)
            source.warm_up()

    async def _note_if_resumed(self, run: Run) -> None:
        taken = min((each.declared for each in run.declarations if each.baseline), default=None)
        if taken is None:
            return
        milestones = await self._recorder.attempt(run.name, self._ledger.milestones(run.name), {})
        written = await self._recorder.attempt(run.name, self._ledger.write_times(run.name), None)
        # The proxies of one task start together, ahead of its first write and of its gate.
        if written or Milestone.CHECKED in milestones:
            log.info(_GOES_ON, run.name, f"{datetime.fromtimestamp(taken):%Y-%m-%d %H:%M}", run.name)
            await self._set(run.name, Milestone.RESUMED, self._clock.now())

    async def _complete(self, name: str) -> None:
        """Try again for a while, if the ledger or a source was down at the start."""
        for seconds in _RETRY_SECONDS:
            run = self._runs.last_seen.get(name)
            if run and not self._recorder.trouble and not any(each.incomplete for each in run.declarations):
                return
            await self._clock.sleep(seconds)
            config = self._config()
            if config.settings.run != name:
                return
            for each in await self._runs.record(name, await self._runs.open(name, OPERATOR), config, _LOOK_SECONDS):
                await self._runs.baselines.complete(name, each, config, last_try=False)
            await self._runs.open(name, OPERATOR)

    async def _keep_beginning(self) -> None:
        while True:
            await self._has_work.wait()
            self._has_work.clear()
            if self._runs.starting:
                await asyncio.wait([self._runs.starting])
            called, self._to_begin = self._to_begin, {}
            for name, owner in called.items():
                run = await self._runs.open(name, owner)
                if run and owner in (OPERATOR, run.owner):
                    await self._runs.record(name, run, self._config(), _LOOK_SECONDS)
            await self._clock.sleep(_PAUSE_SECONDS)

    # Ending.

    async def _keep_closing(self, seconds: float) -> None:
        while True:
            await self._clock.sleep(min(max(seconds / 10, 0.1), 60))
            for name in list(self._runs.last_seen):
                await self._close_if_idle(name, seconds, unattended=False)

    async def _close_if_idle(self, name: str, seconds: float, *, unattended: bool) -> None:
        """Only a run with nothing open is closed, so that waiting is no way out of an obligation.

        `unattended` says that no proxy may have been there when the run fell idle.
        """
        last_call = self._last_call.get(name, 0)
        if last_call > self._clock.now() - seconds:
            return
        try:
            run, times = await self._ledger.find_run(name), await self._ledger.write_times(name)
            if run is None or self._has_other_obligations(run):
                self._last_call[name] = self._clock.now()
                return
            last_write, milestones = times[1] if times else 0, await self._ledger.milestones(name)
            left_done = milestones.get(Milestone.LEFT_DONE, 0) if unattended else 0
            activity = await self._ledger.activity(name)
            if max(run.opened, last_write, milestones.get(Milestone.RESUMED, 0)) > self._clock.now() - seconds:
                return
            was_done = left_done > last_write and set(await self._ledger.obligation_statuses(run)) <= {Status.VERIFIED}
            if not (was_done or await self._is_done(run)):
                self._last_call[name] = self._clock.now()  # ask again after another idle time
            elif last_call == self._last_call.get(name, 0) and await self._ledger.close_run(name, unless=activity):
                self._runs.last_seen.pop(name, None)
                log.info("the run %s was idle and had nothing open, so it was closed", name)
        except LedgerError as error:
            log.debug("an idle run could not be closed: %s", error)
        finally:
            if unattended:
                await self._forget_left_done(name)

    async def _forget_left_done(self, name: str) -> None:
        if (await self._recorder.attempt(name, self._ledger.milestones(name), {})).get(Milestone.LEFT_DONE):
            await self._set(name, Milestone.LEFT_DONE, 0)

    async def _note_if_done(self, name: str) -> None:
        if run := await self._recorder.attempt(name, self._ledger.find_run(name), None):
            await self._forget_left_done(name)
            began = self._clock.now()
            if await self._is_done(run):
                await self._set(name, Milestone.LEFT_DONE, began)

    def _has_other_obligations(self, run: Run) -> bool:
        """After a close the gate knows only the config's obligations, so it would no longer fail on any other."""
        in_config = {obligation.digest for obligation in self._config().obligations}
        return any(declaration.digest not in in_config for declaration in run.declarations)

    async def _is_done(self, run: Run) -> bool:
        report = await Gate(self._config(), self._services, run.name).look(strict=True)
        if report.obligations:
            return report.status is Status.VERIFIED
        return not (report.failed_writes or report.unfinished_writes or report.gaps or self._recorder.trouble)

    async def _set(self, name: str, milestone: Milestone, at: float) -> None:
        await self._recorder.attempt(name, self._ledger.set_milestone(name, milestone, at), None)
