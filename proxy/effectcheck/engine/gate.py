"""The gate: observes every obligation of a run afresh, from any process."""

import asyncio
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from effectcheck.config.load import Config
from effectcheck.config.rules import Postcondition, Source
from effectcheck.core.observation import Unavailable
from effectcheck.core.observer import Observer
from effectcheck.core.records import Activity, Entry, Gap, Standing, Submission
from effectcheck.core.submitted import SubmittedObserver, SubmittedSource
from effectcheck.core.summary import one_line, standing_summary
from effectcheck.core.verdict import Reason, Status, worst
from effectcheck.engine import snapshot
from effectcheck.engine.clock import Clock
from effectcheck.engine.entries import RecordFilter
from effectcheck.engine.evaluation import Evaluation, own_observer
from effectcheck.engine.ledger import LedgerError
from effectcheck.engine.looks import LookContext
from effectcheck.engine.packs import installed_packs, pack_rules
from effectcheck.engine.runs import RunObligation
from effectcheck.engine.services import Services

LOOK_SECONDS = 60
"""For an obligation with no `budget` of its own. Nobody's call waits on the gate, so it can run a test suite."""

_POLL_SECONDS = 0.1
_LOOKS_AT_ONCE = 16
_OUTDATED = " This is the obligation as the run recorded it; the config has changed since."


class FailedWrite(Struct, frozen=True, kw_only=True):
    id: str
    tool: str
    reason: Reason
    summary: str
    """What the agent was told at the time."""
    status: Status
    """Of its postcondition now. UNKNOWN if that cannot be evaluated again."""


class GateReport(Struct, frozen=True, kw_only=True):
    """All but the evidence in `obligations` may be shown to the agent."""

    run: str
    status: Status
    summary: str
    obligations: list[Standing]
    failed_writes: list[FailedWrite]
    unfinished_writes: int
    gaps: tuple[Gap, ...]

    def as_data(self) -> dict[str, Any]:
        """Plain data, with no expected value in it."""
        return {
            "run": self.run,
            "status": self.status.value,
            "summary": self.summary,
            "obligations": [{"name": o.name, "status": o.status.value, "summary": o.summary} for o in self.obligations],
            "failed_writes": [
                {"id": w.id, "tool": w.tool, "status": w.status.value, "reason": w.reason.value, "summary": w.summary}
                for w in self.failed_writes
            ],
            "unfinished_writes": self.unfinished_writes,
            "gaps": [{"since": g.since, "until": g.until, "calls": g.calls, "cause": g.cause} for g in self.gaps],
        }

    def lines(self) -> list[str]:
        """The same in words."""
        lines = [
            f"{self.status}: {self.summary}",
            *(f"- {o.status} {o.name}: {o.summary}" for o in self.obligations),
            *(f"- {w.status} write {w.id} ({w.tool}). At the time: {w.summary}" for w in self.failed_writes),
            *(f"- A gap in the record: {_count(g.calls, 'call')} not stored in time, as {g.cause}" for g in self.gaps),
        ]
        return list(map(one_line, lines))


class Gate:
    """One check of one run."""

    def __init__(self, config: Config, services: Services, run: str) -> None:
        self._config = config
        self._ledger = services.recorder.ledger
        self._runs = services.runs
        self._listener = services.listener
        self._clock = services.clock
        self._run = run
        self._context = LookContext(config.redactor, services.listener.for_gate(run), services.clock)
        self._room = asyncio.Semaphore(_LOOKS_AT_ONCE)

    async def check(self, *, strict: bool = False, wait: float = 0, trouble: str = "") -> GateReport:
        """`wait` is how long unfinished writes get. `trouble` is why the asking proxy cannot record calls."""
        try:
            until = self._clock.monotonic() + wait
            while (report := await self._check(strict, until, trouble)).unfinished_writes:
                if self._clock.monotonic() >= until:
                    break
            self._context.listener.gated(report.status, report.obligations)
            return report
        finally:
            self._context.listener.end()

    async def _check(self, strict: bool, until: float, trouble: str) -> GateReport:
        run, before, after = None, Activity(), Activity()
        submissions: list[Submission] = []
        failed: list[tuple[Entry, bool]] = []
        try:
            while (before := await self._ledger.activity(self._run)).unfinished and self._clock.monotonic() < until:
                await self._clock.sleep(_POLL_SECONDS)
            run = await self._ledger.find_run(self._run)
            submissions = await self._ledger.submissions(self._run)
            failed = await self._ledger.failed_writes(self._run)
        except LedgerError as error:
            trouble = str(error)
        obligations = self._runs.obligations(run.declarations if run else (), self._config)
        edited = {d.digest for d in (run.declarations if run else ()) if d.origin == "config"}
        edited -= {obligation.digest for obligation in self._config.obligations}
        standings = list(await asyncio.gather(*(self._stand(d, submissions, d.digest in edited) for d in obligations)))
        writes = [w for w in await asyncio.gather(*(self._again(*entry) for entry in failed)) if w]
        try:
            if not trouble:
                after = await self._ledger.activity(self._run)
                record_filter = RecordFilter(self._config.redactor, values=self._config.settings.record == "values")
                for standing in standings if run else ():
                    await self._ledger.mark(
                        self._run, replace(standing, evidence=record_filter.evidence(standing.evidence))
                    )
        except LedgerError as error:
            trouble = str(error)
        for standing in standings:
            self._listener.stood(self._run, standing)
        # A write that came and went during the looks may have undone what they saw.
        unfinished = max(before.unfinished, after.unfinished, int(not trouble and before.last_call != after.last_call))
        unknown_run = f"The ledger has no record of the run {self._run}." if run is None and not trouble else ""
        doubts = [
            f"{_count(unfinished, 'write')} still in flight or pending." if unfinished else "",
            f"The ledger is not usable: {trouble.rstrip('.')}." if trouble else "",
            "The record has a gap." if strict and after.gaps else "",
            unknown_run if strict else "",
        ]
        status, summary = _decide(standings, writes if strict else [], list(filter(None, doubts)))
        if unknown_run and not strict:
            summary += f" {unknown_run}"  # as when the proxy was given another --run or --ledger
        return GateReport(
            run=self._run,
            status=status,
            summary=summary,
            obligations=standings,
            failed_writes=writes,
            unfinished_writes=unfinished,
            gaps=after.gaps,
        )

    async def _stand(self, obligation: RunObligation, submissions: list[Submission], outdated: bool) -> Standing:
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
        if obligation.compiled:
            evaluation = obligation.evaluation(self._context, observer)
            async with self._room:
                evaluation.receive({})
                finding = await evaluation.settle(_deadline(evaluation.postcondition, self._clock))
            if finding.status.is_failure and not finding.settled:
                standing = replace(standing, summary="Not met so far, and its time to settle was cut short.")
            else:
                standing = replace(standing, status=finding.status, summary=standing_summary(finding))
            standing = replace(standing, evidence=finding.evidence)
        return replace(standing, summary=standing.summary + _OUTDATED) if outdated else standing

    async def _again(self, entry: Entry, superseded: bool) -> FailedWrite | None:
        """Evaluate a failed write's own postconditions against the world as it is now."""
        verdict = entry.verdict
        broken = {witness.rule for witness in verdict.evidence if witness.rule and witness.outcome == "violated"}
        if not broken:
            return None  # only an obligation's witnesses disagreed, and that has its own line
        kept = {kept.name: kept for kept in snapshot.read(entry.snapshot)}
        held = {c.expression for witness in verdict.evidence for c in witness.checks if c.outcome == "holds"}
        held -= {c.expression for witness in verdict.evidence for c in witness.checks if c.outcome != "holds"}
        now = [await self._recheck(kept[name], held) if name in kept else None for name in broken]
        unanswerable = Status.VERIFIED if superseded else Status.UNKNOWN
        status = worst(status or unanswerable for status in now)
        if status is Status.VERIFIED:
            return None
        return FailedWrite(
            id=verdict.id, tool=verdict.tool, reason=verdict.reason, summary=verdict.summary, status=status
        )

    async def _recheck(self, kept: snapshot.Snapshot, held: set[str]) -> Status | None:
        """None if no gate could tell. What held at the time is left out, since later honest work may change it."""
        pack = kept.name.partition("/")[0]
        rules = (*self._config.rules, *(pack_rules(pack) if "/" in kept.name and pack in installed_packs() else ()))
        postcondition = next((rule.postcondition for rule in rules if rule.name == kept.name), None)
        if postcondition is None:
            return None
        witnesses = tuple(
            replace(w, expectations=tuple(e for e in w.expectations if e.that.text not in held) or w.expectations)
            for w in postcondition.witnesses
        )
        postcondition = replace(postcondition, witnesses=witnesses)
        opened: list[Observer] = []
        try:
            async with self._room:
                evaluation = Evaluation(postcondition, kept.arguments(), self._context, kept.observers(opened))
                kept.restore(evaluation)
                evaluation.receive(kept.receipt())
                status = (await evaluation.look_after(_deadline(postcondition, self._clock))).status
                down = any(
                    isinstance(pair.after, Unavailable) and not getattr(pair.observer, "needs_caller", False)
                    for pair in evaluation.pairs
                )
                return status if down or status is not Status.UNKNOWN else None
        finally:
            for observer in opened:
                await observer.close()


def _deadline(postcondition: Postcondition, clock: Clock) -> float:
    return clock.monotonic() + max(postcondition.budget or 0, LOOK_SECONDS) + postcondition.settle


def _decide(standings: list[Standing], writes: list[FailedWrite], doubts: list[str]) -> tuple[Status, str]:
    held = sum(standing.status is Status.VERIFIED for standing in standings)
    statuses = [worst(standing.status for standing in standings), *(write.status for write in writes)]
    words = [
        f"{held} of {_count(len(standings), 'obligation')} met."
        if standings
        else "The run has no obligation, so nothing shows that it is done.",
        *([f"{_count(len(writes), 'failed write')} not repaired."] if writes else []),
        *doubts,
    ]
    return worst([*statuses, *([Status.UNKNOWN] if doubts else [])]), " ".join(words)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
