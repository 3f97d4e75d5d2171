"""The gate: observes every obligation of a run afresh, from any process."""

import asyncio
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from effectcheck.config.load import Config
from effectcheck.config.rules import Source
from effectcheck.core.observation import Unavailable
from effectcheck.core.observer import Observer
from effectcheck.core.records import Activity, Declaration, Entry, Milestone, Run, Standing, Submission, is_failed
from effectcheck.core.submitted import SubmittedObserver, SubmittedSource
from effectcheck.core.summary import standing_summary
from effectcheck.core.verdict import Status, worst
from effectcheck.engine import recheck
from effectcheck.engine.entries import RecordFilter
from effectcheck.engine.evaluation import own_observer
from effectcheck.engine.gate_report import FailedWrite, GateReport, Suspect, counted
from effectcheck.engine.ledger import LedgerError
from effectcheck.engine.looks import LookContext
from effectcheck.engine.obligations import RunObligation
from effectcheck.engine.services import Services

LOOK_SECONDS = 60
"""For an obligation with no `budget` of its own. Nobody's call waits on the gate, so it can run a test suite."""
ONE_TASK_SECONDS = 3600
"""A `before` that is older may well be an earlier task's."""
MAX_SUSPECTS = 10
"""The gate lists the latest, and its summary counts them all."""

_POLL_SECONDS = 0.1
_LOOKS_AT_ONCE = 16
_OUTDATED = " This is the obligation as the run recorded it; the config has changed since."


class _Record(Struct):
    """What the ledger holds of a run, as far as it could be read."""

    run: Run | None = None
    activity: Activity = Activity()
    submissions: list[Submission] = []
    failed_writes: list[Entry] = []
    suspects: list[Entry] = []
    suspect_count: int = 0
    milestones: dict[Milestone, float] = {}
    last_write: float = 0
    trouble: str = ""

    @property
    def declarations(self) -> Sequence[Declaration]:
        return self.run.declarations if self.run else ()


class Gate:
    """One check of one run."""

    def __init__(self, config: Config, services: Services, run: str) -> None:
        self._config = config
        self._recorder = services.recorder
        self._ledger = services.recorder.ledger
        self._obligations = services.runs.obligations
        self._listener = services.listener
        self._clock = services.clock
        self._run = run
        self._watched = services.watched.of(config)
        self._context = LookContext(config.redactor, recheck.UNHEARD, services.clock)
        self._room = asyncio.Semaphore(_LOOKS_AT_ONCE)

    async def check(self, *, strict: bool = False, wait: float = 0) -> GateReport:
        """Answer someone who asks. `wait` is how long unfinished writes get."""
        listener = self._context.listener = self._listener.for_gate(self._run)
        try:
            until = self._clock.monotonic() + wait
            while (report := await self.look(strict=strict, until=until, asked=True)).unfinished_writes:
                if self._clock.monotonic() >= until:
                    break
            listener.gated(report.status, report.obligations)
            return report
        finally:
            listener.end()

    async def look(self, *, strict: bool, until: float = 0, asked: bool = False) -> GateReport:
        """One round of looks. It is not `asked` when a proxy looks of its own accord."""
        record = await self._read(until)
        standings = await self._standings(record)
        rechecked = await asyncio.gather(*map(self._recheck, record.failed_writes))
        writes = [write for write in rechecked if write.status is not Status.VERIFIED]
        after = await self._store(record, standings, [w.id for w in rechecked if w.status is Status.VERIFIED])
        # A write that came and went during the looks may have undone what they saw.
        came_and_went = not record.trouble and record.activity.last_call != after.last_call
        unfinished = max(record.activity.unfinished, after.unfinished, int(came_and_went))

        doubts = [
            f"{counted(unfinished, 'write')} still in flight or pending." if unfinished else "",
            f"The ledger is not usable: {record.trouble.rstrip('.')}." if record.trouble else "",
            "A proxy has calls of this run that it cannot record." if after.unrecorded else "",
            "The record has a gap." if strict and after.gaps else "",
        ]
        strict_doubts = [_late_baseline(record), _unknown_run(record, self._run)]
        statuses = [worst(standing.status for standing in standings), *(write.status for write in writes if strict)]
        status = worst([*statuses, *([Status.UNKNOWN] if any(doubts) or (strict and any(strict_doubts)) else [])])
        carried_over = _carried_over(record, self._clock.now())
        failed = {entry.intent.id for entry in record.failed_writes if is_failed(entry)}
        words = [_met(standings), *(_open_writes(writes, failed) if strict else ()), *doubts, *strict_doubts]
        words.append(_suspected(record.suspect_count))
        if asked and record.run:
            await self._note_milestones(record, passed=status is Status.VERIFIED)
        return GateReport(
            run=self._run,
            status=status,
            summary=" ".join(filter(None, [*words, carried_over])),
            obligations=standings,
            failed_writes=writes,
            unfinished_writes=unfinished,
            gaps=after.gaps,
            suspects=tuple(
                Suspect(id=e.verdict.id, tool=e.verdict.tool, summary=e.verdict.summary) for e in record.suspects
            ),
            carried_over=bool(carried_over),
            late_before=bool(_late_baseline(record)),
        )

    async def unrepaired(self, among: Callable[[Entry], bool]) -> list[FailedWrite]:
        """Only the failed writes, and only some of those. Raises `LedgerError`."""
        failed = [entry for entry in await self._ledger.failed_writes(self._run) if is_failed(entry) and among(entry)]
        rechecked = await asyncio.gather(*map(self._recheck, failed))
        for write in rechecked:
            if write.status is Status.VERIFIED:
                await self._ledger.note_repair(self._run, write.id)
        return [write for write in rechecked if write.status is not Status.VERIFIED]

    async def _read(self, until: float) -> _Record:
        ledger, run, record = self._ledger, self._run, _Record(trouble=self._recorder.trouble)
        try:
            record.activity = await ledger.activity(run)
            while record.activity.unfinished and self._clock.monotonic() < until:
                await self._clock.sleep(_POLL_SECONDS)
                record.activity = await ledger.activity(run)
            record.run = await ledger.find_run(run)
            record.submissions = await ledger.submissions(run)
            # One that is still pending counts as unfinished instead.
            failed, now = await ledger.failed_writes(run), self._clock.now()
            record.failed_writes = [
                e for e in failed if not record.activity.unfinished or (e.pending_until or 0) <= now
            ]
            if record.run:
                record.suspect_count, record.suspects = await ledger.suspects(record.run, MAX_SUSPECTS)
            record.milestones = await ledger.milestones(run)
            record.last_write = (await ledger.write_times(run) or (0, 0))[1]
        except LedgerError as error:
            record.trouble = str(error)
        return record

    async def _store(self, record: _Record, standings: list[Standing], repaired: list[str]) -> Activity:
        """Keep what the looks showed. Returns the run's activity after them."""
        record_filter = RecordFilter(self._config.redactor, values=self._config.settings.record == "values")
        for standing in standings:
            self._listener.stood(self._run, standing)
        record.trouble = record.trouble or self._recorder.trouble
        if record.trouble:
            return Activity()
        try:
            activity = await self._ledger.activity(self._run)
            for standing in standings if record.run else ():
                await self._ledger.mark(self._run, record_filter.standing(standing))
            for call in repaired:
                await self._ledger.note_repair(self._run, call)
        except LedgerError as error:
            record.trouble = str(error)
            return Activity()
        return activity

    async def _note_milestones(self, record: _Record, *, passed: bool) -> None:
        for milestone in (Milestone.CHECKED, Milestone.PASSED) if passed else (Milestone.CHECKED,):
            if milestone not in record.milestones and not record.trouble:
                step = self._ledger.set_milestone(self._run, milestone, self._clock.now())
                await self._recorder.attempt(self._run, step, None)

    async def _standings(self, record: _Record) -> list[Standing]:
        obligations = self._obligations.of(record.declarations, self._config)
        edited = {declaration.digest for declaration in record.declarations if declaration.origin == "config"}
        edited -= {obligation.digest for obligation in self._config.obligations}
        standings = await asyncio.gather(*(self._standing(each, record.submissions) for each in obligations))
        return [replace(s, summary=s.summary + _OUTDATED) if s.digest in edited else s for s in standings]

    async def _standing(self, obligation: RunObligation, submissions: list[Submission]) -> Standing:
        def observer(source: Source) -> Observer | Unavailable:
            if source.plugin is SubmittedObserver:
                return SubmittedObserver(SubmittedSource(submissions, self._clock.now()), Path())
            return own_observer(source)

        standing = Standing(
            name=obligation.name,
            digest=obligation.digest,
            status=Status.UNKNOWN,
            summary="Could not be checked: it needs a source that this config does not have.",
            at=self._clock.now(),
        )
        if obligation.compiled is None:
            return standing
        async with self._room:
            evaluation = obligation.evaluation(self._context, self._watched, observer)
            evaluation.receive({})
            seconds = max(evaluation.postcondition.budget or 0, LOOK_SECONDS) + evaluation.postcondition.settle
            finding = await evaluation.settle(self._clock.monotonic() + seconds)
        if finding.status.is_failure and not finding.settled:
            summary = "Not met so far, and its time to settle was cut short."
            return replace(standing, summary=summary, evidence=finding.evidence)
        return replace(standing, status=finding.status, summary=standing_summary(finding), evidence=finding.evidence)

    async def _with_snapshot(self, entry: Entry) -> Entry:
        if entry.snapshot or entry.intent.snapshot:
            return entry
        stored = await self._recorder.attempt(self._run, self._ledger.revisions(entry.intent.id), [])
        return next((each for each in stored if each.verdict.revision == entry.verdict.revision), entry)

    async def _recheck(self, entry: Entry) -> FailedWrite:
        async with self._room:
            whole = await self._with_snapshot(entry)
            status = await recheck.from_record(whole, self._config, self._context, LOOK_SECONDS)
        asking = recheck.given_later_calls(status, entry, self._config, self._ledger)
        status = await self._recorder.attempt(self._run, asking, Status.UNKNOWN)
        if status.is_failure and not is_failed(entry):
            status = Status.UNKNOWN  # it may yet land
        verdict = entry.verdict
        return FailedWrite(
            id=verdict.id, tool=verdict.tool, reason=verdict.reason, summary=verdict.summary, status=status
        )


def _met(standings: list[Standing]) -> str:
    if not standings:
        return "The run has no obligation, so nothing shows that it is done."
    met = sum(standing.status is Status.VERIFIED for standing in standings)
    return f"{met} of {counted(len(standings), 'obligation')} met."


def _open_writes(writes: list[FailedWrite], failed: set[str]) -> tuple[str, str]:
    broken = sum(write.id in failed for write in writes)
    return (
        f"{counted(broken, 'failed write')} not repaired." if broken else "",
        f"{counted(len(writes) - broken, 'write')} never seen to land." if len(writes) > broken else "",
    )


def _suspected(count: int) -> str:
    """A guess does not alter the gate's status."""
    listed = f" The latest {MAX_SUSPECTS} are listed." if count > MAX_SUSPECTS else ""
    return f"{counted(count, 'suspect call')} to review.{listed}" if count else ""


def _unknown_run(record: _Record, name: str) -> str:
    """A sentence if the ledger has no such open run, as when the proxy was given another --run or --ledger."""
    return "" if record.run or record.trouble else f"The ledger has no record of the run {name}, or it is closed."


def _late_baseline(record: _Record) -> str:
    late = max((each.completed for each in record.declarations if each.completed), default=None)
    return f"A source was down at the start of the run, so its `before` is only from {_time(late)}." if late else ""


def _carried_over(record: _Record, now: float) -> str:
    """The agent reads this too, so it does not say how to start afresh."""
    taken = min((each.declared for each in record.declarations if each.baseline), default=None)
    if taken is None:
        return ""
    went_on_after_passing = record.last_write > record.milestones.get(Milestone.PASSED, record.last_write)
    if went_on_after_passing or Milestone.RESUMED in record.milestones or now - taken >= ONE_TASK_SECONDS:
        return f"The run may have begun with an earlier task: `before` is how things stood at {_time(taken)}."
    return ""


def _time(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M:%S} UTC"
