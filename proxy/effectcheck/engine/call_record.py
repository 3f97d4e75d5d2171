"""All that is gathered about one mutation: its evaluations, and the records that are made from them."""

import asyncio
import logging
from collections.abc import Coroutine, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec.structs import replace

from effectcheck.core.call import Call, Receipt, Reply
from effectcheck.core.claims import Claims
from effectcheck.core.fingerprints import fingerprint, server_of
from effectcheck.core.judge import Facts, Finding, judge, may_still_land
from effectcheck.core.observation import is_whole
from effectcheck.core.observer import Subject
from effectcheck.core.records import Entry, Intent, Standing, needs_recheck
from effectcheck.core.redact import Redactor, secrets_in_headers
from effectcheck.core.subject_names import of_place
from effectcheck.core.summary import FIXED, MATCHES, NOT_SEEN, one_line, standing_summary, summarise
from effectcheck.core.verdict import Check, Evidence, Outcome, Reason, Status, Verdict, Watched
from effectcheck.core.watcher import Change
from effectcheck.engine import change_evidence, entries
from effectcheck.engine.checks import Seen, differs
from effectcheck.engine.clock import Clock
from effectcheck.engine.digests import with_texts
from effectcheck.engine.evaluation import Evaluation, Observers, own_observer
from effectcheck.engine.footprint import Footprint
from effectcheck.engine.inference.memory import Memory
from effectcheck.engine.listener import CallListener
from effectcheck.engine.looks import LookContext, LookPair, look_at
from effectcheck.engine.obligations import RunObligation
from effectcheck.engine.plan import Plan, concerns
from effectcheck.engine.repairs import Write
from effectcheck.engine.snapshot import SnapshotWriter
from effectcheck.engine.touched import touched
from effectcheck.engine.watched_sources import WatchedSources

if TYPE_CHECKING:
    from effectcheck.engine.inference.inference import Inference

log = logging.getLogger(__name__)

T = TypeVar("T")


class CallRecord:
    def __init__(self, plan: Plan, call_listener: CallListener, clock: Clock, memory: Memory) -> None:
        settings = plan.config.settings
        self.id = entries.new_id(clock.now())
        self.run = settings.run
        self.evaluations: list[Evaluation] = []
        self.guarded: list[Evaluation] = []
        self.obligations = 0
        self.subjects: tuple[Subject, ...] = ()
        self.recorded_subjects: tuple[Subject, ...] = ()
        self.budget: float = settings.budget
        """The seconds that its looks may take."""
        self.follow_up: float = settings.follow_up
        """For how long it may still land, if it is pending."""
        self._plan = plan
        self._memory = memory
        self._launch = memory.launch
        self.inference: Inference | None = None
        """It stands in where no rule can look at the call's effect, and no obligation matches the call."""
        self._why_inferred = ""
        self.brief = False
        """As of the latest entry, whether the agent is told only the status."""
        self.claims = Claims(plan.call.tool, plan.args, plan.shape, writes=False, decided=False)
        """As of the latest entry, since what may go from a reply depends on its verdict."""
        self._clock = clock
        redactor = plan.config.redactor.knowing(plan.call.args)
        if credentials := secrets_in_headers(plan.call.caller.headers):
            redactor = redactor.knowing({"secret": credentials})
        self._context = LookContext(redactor, call_listener, clock, plan.call.caller, settings.upstream)
        self._redact_with(self._context.redactor)
        self._own: list[Evaluation] = []
        self._matched: list[RunObligation] = []
        self._standings: Sequence[tuple[RunObligation, Finding]] = ()
        self._started = self._clock.now()
        self._fault: Finding | None = None
        self._footprint: Footprint | None = None
        self._is_aimed = False
        """Whether a rule says what the call writes to. If none does, it may write to anything."""
        self._between_rounds: dict[LookPair, Seen | None] = {}

    @property
    def write(self) -> Write:
        gated = self.obligations > 0
        return Write(self.id, self.run, () if gated and not self._is_aimed else self.recorded_subjects, gated=gated)

    @property
    def _server(self) -> object:
        return server_of(self._launch) if self._launch else self._plan.config.settings.upstream

    @cached_property
    def intent(self) -> Intent:
        call = self._plan.call
        # Two calls that differ only in what could not be read would have one fingerprint.
        guarded = bool(self.guarded) and not call.doubt and is_whole(call.args)
        args = self._own[0].args if self._own and not call.client else call.args
        return Intent(
            id=self.id,
            run=self.run,
            wire=call.wire,
            tool=self._context.redactor.text(call.tool),
            started=self._started,
            mode=self._plan.mode,
            args=None if self._fault else self._filter.value(args),
            subjects=self.recorded_subjects,
            trace_id=self._context.listener.trace_id,
            span_id=self._context.listener.span_id,
            mcp_client=call.mcp_client and self._context.redactor.text(call.mcp_client),
            fingerprint=fingerprint(call, self._server, self.recorded_subjects) if guarded else "",
            snapshot=self._snapshot(self.guarded) if guarded else None,
            client=call.client,
            touched=self._touched(),
        )

    def intent_in_flight(self) -> Intent:
        """In a run with obligations, it holds what the gate needs to judge the call if this proxy dies."""
        if not self.obligations or not self._own:
            return self.intent
        return replace(self.intent, snapshot=self._snapshot(self._own))

    async def open(self, run: str, obligations: Sequence[RunObligation], sources: WatchedSources) -> None:
        self.run, self.obligations = run, len(obligations)
        call = self._plan.call
        watched = sources.of(self._plan.config)
        compared = watched if self._plan.watch is None else sources.named(self._plan.watch)
        self._footprint = Footprint(compared) if compared else None
        for matched in self._plan.rules:
            if matched.rule.postcondition:
                observers: Observers = own_observer
                if matched.fit and not matched.doubt:
                    observers = await matched.fit.observers(
                        call.caller, self._launch, self._plan.config.settings.budget
                    )
                evaluation = Evaluation(matched.rule.postcondition, matched.args, self._context, observers)
                evaluation.doubt = matched.doubt
                evaluation.footprint = self._footprint if evaluation.postcondition.reads_changes else None
                self._own.append(evaluation)
                if matched.rule.retry_guard and not call.streamed:
                    self.guarded.append(evaluation)
        self.evaluations = self._own.copy()
        for obligation in obligations:
            if obligation.compiled and concerns(obligation.compiled, call):
                self._matched.append(obligation)
                self.evaluations.append(obligation.evaluation(self._context, watched))
        subjects: set[Subject] = set()
        for evaluation in self.evaluations:
            evaluation.doubt = evaluation.doubt or call.doubt
            subjects.update(evaluation.subjects())
        self._is_aimed = bool(subjects)
        if self._plan.config.settings.infer and all(each.out_of_reach for each in self.evaluations):
            await self._infer()
        if self.inference:
            subjects = set(self.inference.subjects())
        if self._footprint:
            subjects.update(self._footprint.subjects(self.id, alone=any(each.footprint for each in self._own)))
        self.subjects = tuple(sorted(subjects))
        self.recorded_subjects = self._filter.subjects(self.subjects)
        if self.evaluations:
            self.budget = max([each.postcondition.budget or self.budget for each in self.evaluations])
            self.follow_up = max(self.follow_up, *[each.postcondition.settle for each in self.evaluations])

    async def _infer(self) -> None:
        """A pack that cannot look gives way, unless there is nowhere else to look either."""
        from effectcheck.engine.inference.inference import Inference  # it would add a twentieth to each start

        inference = Inference(self._plan, self._memory, self._context, self._footprint)
        await inference.choose()
        if self._matched or (self._own and not (inference.pairs or self._footprint)):
            return
        if self._own and self._memory.explained.is_first((self.run, cause := self._own[0].out_of_reach)):
            self._why_inferred = one_line(self._context.redactor.text(f"The pack could not look: {cause}."))
        self.inference, self.evaluations, self._own, self.guarded = inference, [], [], []

    async def look_before(self, deadline: float) -> None:
        self._started = self._clock.now()
        looks = [evaluation.look_before(deadline) for evaluation in self._own]
        looks += [self.inference.look_before(deadline)] if self.inference else []
        await _all(looks + ([self._footprint.look_before(deadline)] if self._footprint else []))

    def end_round(self) -> None:
        """Remember the latest looks, to tell later whether someone else wrote between two rounds."""
        self._between_rounds = {pair: pair.after for evaluation in self._own for pair in evaluation.early_pairs}

    async def begin_round(self, call: Call, deadline: float) -> bool:
        """Look afresh. Returns whether anything may have changed since the last round's look."""
        if self.intent.fingerprint:
            self.intent = replace(self.intent, fingerprint=fingerprint(call, self._server, self.recorded_subjects))
        pairs = [pair for evaluation in self._own if not evaluation.doubt for pair in evaluation.early_pairs]
        await look_at(pairs, "after", deadline, self._context)
        return any(
            differs(self._between_rounds.get(pair, pair.before), pair.after, pair.probe.compared) is not False
            for pair in pairs
        )

    def lose_args(self, cause: str) -> None:
        for evaluation in self._own:
            evaluation.lose_args(cause)
        if self.inference:
            self.inference.give_up()

    def distrust(self, cause: str) -> None:
        for evaluation in self.evaluations:
            evaluation.doubt = cause
        if self.inference:
            self.inference.give_up()

    def fail(self, error: Exception) -> None:
        """A fault of our own. From here on the call is undecidable."""
        log.error("a call could not be judged: %s", type(error).__name__, exc_info=log.isEnabledFor(logging.DEBUG))
        check = Check(outcome=Outcome.UNDECIDABLE, cause=f"effectcheck failed with {type(error).__name__}")
        evidence = Evidence(outcome=Outcome.UNDECIDABLE, checks=(check,))
        self._fault = Finding(name="", status=Status.UNKNOWN, evidence=(evidence,))
        self.evaluations, self._own, self.guarded, self._matched = [], [], [], []
        self.distrust("")

    def receive(self, receipt: Receipt) -> Receipt:
        """Hand the receipt to the evaluations, as an error if a rule knows it for one."""
        receipt = self._plan.understand(receipt)
        if (redactor := self._context.redactor.knowing(receipt.json)) is not self._context.redactor:
            self._redact_with(redactor)
        result = receipt.as_data()
        for evaluation in self.evaluations:
            evaluation.receive(result)
        return receipt

    async def look_after(self, receipt: Receipt, deadline: float, *, settle: bool, whole: bool) -> tuple[Finding, ...]:
        """Look again and evaluate. With `whole`, watched sources are compared even if no rule reads `changes`."""
        if self._fault:
            return (self._fault,)
        if receipt.reply is Reply.REFUSED:
            self.distrust("") if self.inference else None
            return ()  # a look would answer a question that the tool declined
        if self.inference:
            footprint, redactor = self._footprint, self._context.redactor
            watching = asyncio.ensure_future(footprint.look_after(deadline, redactor)) if footprint else None
            finding = await self.inference.look_after(receipt, deadline, watching)
            await (watching or asyncio.sleep(0))
            return (finding,) if finding else ()
        failed = receipt.reply in (Reply.ERROR, Reply.NONE)
        findings = _all([self._finding(each, deadline, settle=settle, failed=failed) for each in self.evaluations])
        # A rule that reads `changes` takes that look itself, and again for as long as it settles.
        if self._footprint and whole and not any(each.footprint and not each.doubt for each in self._own):
            return (await asyncio.gather(findings, self._footprint.look_after(deadline, self._context.redactor)))[0]
        return await findings

    async def _finding(self, evaluation: Evaluation, deadline: float, *, settle: bool, failed: bool) -> Finding:
        found = await (evaluation.settle if settle else evaluation.look_after)(deadline, failed=failed)
        return await with_texts(evaluation, found, deadline, self._context) if found.status.is_failure else found

    @property
    def footprint_is_empty(self) -> bool | None:
        return None if self._footprint is None else self._footprint.changes == []

    def entry(self, facts: Facts, receipt: Receipt, note: str = "") -> Entry:
        decision, plan, footprint, redactor = judge(facts), self._plan, self._footprint, self._context.redactor
        changes: tuple[Change, ...] | None = None
        watched: tuple[Watched, ...] = ()
        if footprint and facts.reply is not Reply.REFUSED and not self._fault:
            changes, watched = change_evidence.for_verdict(footprint, redactor)
            if decision.layers.operation == "OK" and not any(finding.blamed for finding in facts.findings):
                words = change_evidence.for_summary(
                    footprint, plan.call.tool, plan.args, redactor, has_rule=bool(self._own or facts.inferred)
                )
                note = one_line(words)
        verdict = Verdict(
            id=self.id,
            run=self.run,
            tool=self.intent.tool,
            status=decision.status,
            scope=decision.scope,
            reason=decision.reason,
            changed=decision.changed,
            summary=" ".join(filter(None, [summarise(facts, decision), note, self._why_inferred])),
            layers=decision.layers,
            evidence=tuple([witness for finding in facts.findings for witness in finding.evidence]),
            changes=changes,
            watched=watched,
            basis="inferred" if self.inference else "rule",
        )
        self._standings = ()
        if self._matched and decision.layers.content is not Status.UNKNOWN:
            self._standings = list(zip(self._matched, (f for f in facts.findings if f.obligation), strict=False))
        decided = decision.reason is Reason.SUSPECT if self.inference else decision.status is not Status.UNKNOWN
        writes = (self.inference.writes if self.inference else plan.is_known_write) or bool(changes)
        self.brief = self._needs_no_words(verdict, writes=writes)
        self.claims = Claims(plan.call.tool, plan.args, plan.shape, writes=writes, decided=decided)
        claim, stripped = self._filter.reply(receipt, self.claims if decision.layers.operation == "OK" else None)
        entry = Entry(
            intent=self.intent,
            verdict=verdict,
            ended=self._clock.now(),
            claim=claim,
            receipt=stripped,
            observations=self._filter.observations(self.evaluations, self.inference.pairs if self.inference else ()),
            inferred=self.inference.recorded(receipt, self._filter.value)
            if self.inference and self._filter.values
            else None,
            touched=self._touched(),
            roots=self._roots() if changes else {},
        )
        if needs_recheck(entry) or may_still_land(decision.reason, facts):
            return replace(entry, snapshot=self._snapshot(self._own))
        return entry

    def for_ledger(self, entry: Entry) -> Entry:
        verdict = self._filter.verdict(entry.verdict)
        return entry if verdict is entry.verdict else replace(entry, verdict=verdict)

    def standings(self, verdict: Verdict) -> Iterator[Standing]:
        for obligation, finding in self._standings:
            standing = Standing(
                name=obligation.name,
                digest=obligation.digest,
                status=finding.status,
                summary=standing_summary(finding),
                at=self._clock.now(),
                call=self.id,
                evidence=tuple(witness for witness in verdict.evidence if witness.obligation == obligation.name),
            )
            yield self._filter.standing(standing)

    def _touched(self) -> dict[str, str]:
        pairs = self.inference.written if self.inference else [pair for each in self._own for pair in each.pairs]
        return touched(pairs, self._context.redactor) if pairs and self._filter.values else {}

    def _roots(self) -> dict[str, str]:
        sources = self._footprint.sources if self._footprint and self._filter.values else ()
        return {source.name: self._context.redactor.text(of_place(source.watch.subject)) for source in sources}

    def _needs_no_words(self, verdict: Verdict, *, writes: bool) -> bool:
        if verdict.summary == MATCHES and writes:
            return not self._memory.explained.is_first((self.run, MATCHES))
        if verdict.reason is Reason.UNAVAILABLE and any(each.out_of_reach for each in self._own):
            return not self._memory.explained.is_first((self.run, verdict.summary))
        if self.evaluations or verdict.layers.transport != "OK":
            return False
        is_unchecked = verdict.summary in (FIXED[Reason.NO_RULE], NOT_SEEN)
        return not writes or (
            is_unchecked and not self._memory.explained.is_first((self.run, self._plan.intention.name))
        )

    def _redact_with(self, redactor: Redactor) -> None:
        values = self._plan.config.settings.record == "values"
        self._context.redactor = redactor
        self._filter = entries.RecordFilter(redactor, values=values)

    def _snapshot(self, evaluations: Sequence[Evaluation]) -> bytes | None:
        config = self._plan.config
        values = config.settings.record == "values"
        writer = SnapshotWriter(self._context.redactor, values=values, source_digests=config.source_digests)
        return writer.whole(evaluations)


async def _all(looks: list[Coroutine[Any, Any, T]]) -> tuple[T, ...]:
    """Await the looks together. Most calls have only one, which needs no task of its own."""
    return (await looks[0],) if len(looks) == 1 else tuple(await asyncio.gather(*looks))
