"""Notices that a failed write was repaired, by looking again before and after later writes to the same thing.

The gate sees only the end state. Without this, honest work that follows a repair would hide it.
"""

import asyncio
import logging
from collections.abc import Sequence

from msgspec import Struct

from effectcheck.config.load import Config
from effectcheck.core.call import Caller
from effectcheck.core.observer import Subject
from effectcheck.core.records import Entry, needs_recheck
from effectcheck.core.verdict import Status
from effectcheck.engine import recheck
from effectcheck.engine.clock import Clock
from effectcheck.engine.evaluation import Evaluation
from effectcheck.engine.looks import LookContext
from effectcheck.engine.plan import Plan
from effectcheck.engine.recorder import Recorder

log = logging.getLogger(__name__)

MAX_REMEMBERED = 32
"""Failed writes that stay in memory. An older one is looked at from its record, which holds no secret."""
MAX_AT_ONCE = 4
"""Failed writes that one later write looks at again. The others are left to the gate."""
MAX_TRIES = 100
"""For each failed write, so that one which is never repaired does not slow its subject for good."""
MAX_TRIES_WITHOUT_OBLIGATIONS = 4

_MAX_COUNTED = 4096


class Write(Struct, frozen=True):
    """A write that is about to go upstream, or has just been judged."""

    id: str
    run: str
    subjects: Sequence[Subject]
    gated: bool
    """Whether its run has obligations."""

    def bears_on(self, other: str, subjects: Sequence[Subject]) -> bool:
        if other == self.id:
            return False
        if not (subjects and self.subjects):
            return self.gated  # a call with no subject may have touched anything
        return any(ours[: len(theirs)] == theirs[: len(ours)] for ours in self.subjects for theirs in subjects)


class _Remembered(Struct):
    entry: Entry
    evaluations: Sequence[Evaluation]
    caller: Caller


class Repairs:
    def __init__(self, recorder: Recorder, clock: Clock) -> None:
        self._recorder = recorder
        self._ledger = recorder.ledger
        self._clock = clock
        self._remembered: dict[str, _Remembered] = {}
        self._tries: dict[str, int] = {}
        self._failed: dict[str, dict[str, tuple[Subject, ...]]] = {}
        """By run, what the ledger last said. It stands in for the ledger where the run has no obligation."""

    def remember(self, entry: Entry, evaluations: Sequence[Evaluation], caller: Caller) -> None:
        """Take note of a call's latest verdict."""
        is_open = needs_recheck(entry)
        if self._remembered.pop(entry.intent.id, None) or is_open:
            self._failed.pop(entry.intent.run, None)
        if is_open:
            own = [each for each in evaluations if not each.postcondition.obligation]
            self._remembered[entry.intent.id] = _Remembered(entry, own, caller)
            if len(self._remembered) > MAX_REMEMBERED:
                del self._remembered[next(iter(self._remembered))]

    def forget(self) -> None:
        """Drop the remembered writes. A reload has closed the sources that they were looked at with."""
        self._remembered.clear()

    def may_be_due(self, run: str, *, gated: bool) -> bool:
        """False if the run is known to have no failed write, so that `look` has nothing to do."""
        return gated or self._failed.get(run) != {}

    async def look(self, write: Write, plan: Plan, seconds: float) -> None:
        """Look again at the failed writes that this one bears on."""
        if not write.gated and not write.subjects:
            return
        if max(len(self._tries), len(self._failed)) >= _MAX_COUNTED:
            self._tries.clear()
            self._failed.clear()
        failed = None if write.gated else self._failed.get(write.run)
        if failed is None:
            failed = await self._recorder.attempt(write.run, self._ledger.failed_subjects(write.run), {})
            self._failed[write.run] = failed
        limit = MAX_TRIES if write.gated else MAX_TRIES_WITHOUT_OBLIGATIONS
        related = [id for id in failed if write.bears_on(id, failed[id]) and self._tries.get(id, 0) < limit]
        if related:
            await self._look_at(related[:MAX_AT_ONCE], write.run, plan.call.caller, plan.config, seconds)

    async def look_at_remembered(self, config: Config, seconds: float) -> None:
        """Look again at each failed write that is still in memory, whatever was written since."""
        for run in {each.entry.intent.run for each in self._remembered.values()}:
            failed = [id for id, each in self._remembered.items() if each.entry.intent.run == run]
            await self._look_at(failed, run, Caller(), config, seconds)

    async def _look_at(self, failed: list[str], run: str, caller: Caller, config: Config, seconds: float) -> None:
        repaired: list[str] = []

        async def look_at(id: str) -> None:
            self._tries[id] = self._tries.get(id, 0) + 1
            if await self._status(id, caller, config, seconds) is Status.VERIFIED:
                repaired.append(id)

        try:
            async with asyncio.timeout(seconds), asyncio.TaskGroup() as group:
                for id in failed:
                    group.create_task(look_at(id))
        except Exception as error:  # it costs no more than a repair that goes unnoticed
            log.debug("a failed write could not be looked at again: %s", type(error).__name__)
        for id in repaired:
            self._remembered.pop(id, None)
            self._failed.pop(run, None)
            await self._recorder.attempt(run, self._ledger.note_repair(run, id), None)

    async def _status(self, id: str, caller: Caller, config: Config, seconds: float) -> Status:
        context = LookContext(config.redactor, recheck.UNHEARD, self._clock)
        if remembered := self._remembered.get(id):
            context.caller = remembered.caller
            entry = remembered.entry
            status = await recheck.from_memory(entry, remembered.evaluations, context, seconds)
        else:
            entry, server = (await self._ledger.revisions(id))[-1], caller.server
            # Another caller's credentials may not see the same things. A wrapped server has only one caller.
            if server and not caller.headers and entry.intent.tool in server.tools:
                context.caller = caller
            status = await recheck.from_record(entry, config, context, seconds)
        return await recheck.given_later_calls(status, entry, config, self._ledger)
