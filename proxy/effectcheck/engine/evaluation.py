"""One postcondition, looked at for one call or one check of the gate."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any

from effectcheck.config.cel.expression import Data
from effectcheck.config.match import Args
from effectcheck.config.rules import Expectation, Postcondition, Source, Witness
from effectcheck.core.judge import Finding, postcondition_status, witness_outcome
from effectcheck.core.observation import Absent, Unavailable, Undecidable
from effectcheck.core.observer import Observer, Subject
from effectcheck.core.verdict import Check, Evidence, Outcome, Status
from effectcheck.core.watcher import Change
from effectcheck.engine.change_evidence import blame
from effectcheck.engine.checks import CANNOT_SAY, check, differs, is_violated, unanswered, warning
from effectcheck.engine.footprint import Footprint
from effectcheck.engine.looks import LookContext, LookPair, look_at

Observers = Callable[[Source], Observer | Unavailable]

_NOT_LOOKED = Unavailable("it was not looked at")
_FIRST_PAUSE_SECONDS = 0.025
_LONGEST_PAUSE_SECONDS = 0.25


def own_observer(source: Source) -> Observer | Unavailable:
    return source.observer or Unavailable(f"{source.name} is out of reach")


class Evaluation:
    def __init__(
        self, postcondition: Postcondition, args: Args, context: LookContext, observers: Observers = own_observer
    ) -> None:
        self.postcondition = postcondition
        self.args = args
        self.result: Mapping[str, Any] = {}
        self.doubt = ""
        """Why it cannot be evaluated at all."""
        self.witnesses: list[tuple[Witness, list[LookPair]]] = []
        self.pairs: list[LookPair] = []
        for witness in postcondition.witnesses:
            pairs = [LookPair(probe, observers(probe.source)) for probe in witness.probes]
            self.witnesses.append((witness, pairs))
            self.pairs += pairs
        self.early_pairs = [pair for pair in self.pairs if not pair.probe.needs_result]
        """Those that can be looked at before there is a reply."""
        self.footprint: Footprint | None = None
        """Where `changes` comes from, if it is read."""
        self.changes: list[Change] | Unavailable = _NOT_LOOKED
        self._blamed: list[str] = []
        self._context = context
        self._settled_at = 0.0
        for pair in self.early_pairs:
            pair.aim({"args": args})

    @property
    def out_of_reach(self) -> str:
        """Why one of its sources cannot be looked at at all, if that is so."""
        causes = (pair.observer.cause for pair in self.pairs if isinstance(pair.observer, Unavailable))
        return "" if self.doubt else next(causes, "")

    def subjects(self) -> list[Subject]:
        if self.doubt:
            return []
        if template := self.postcondition.subject:
            try:
                return [("subject", template.text({"args": self.args}))]
            except CANNOT_SAY:
                pass
        return [subject for pair in self.pairs if (subject := pair.subject())]

    async def look_before(self, deadline: float) -> None:
        if not self.doubt:
            await look_at(self.early_pairs, "before", deadline, self._context)

    def lose_args(self, cause: str) -> None:
        self.args = Unavailable(cause)
        for pair in self.early_pairs:
            pair.aim({"args": self.args})

    def replay(self) -> "Evaluation":
        """A copy whose look after is this one's look before."""
        replay = Evaluation(self.postcondition, self.args, self._context)
        replay.doubt = self.doubt
        for pair, original in zip(replay.pairs, self.pairs, strict=True):
            pair.after = original.before
        return replay

    def receive(self, result: Mapping[str, Any]) -> None:
        """Take the receipt. The settle window starts now."""
        self.result = result
        self._settled_at = self._context.clock.monotonic() + self.postcondition.settle
        for pair in self.pairs:
            if pair.probe.needs_result:
                pair.aim({"args": self.args, "result": result})

    async def settle(self, deadline: float, *, failed: bool = False) -> Finding:
        """Look afresh until the postcondition holds, its window ends, or the time is up.

        `failed` says that the tool gave an error or no reply.
        """
        pause = _FIRST_PAUSE_SECONDS
        finding = await self.look_after(deadline, failed=failed)
        while not finding.settled and self._worth_another_look(finding):
            now = self._context.clock.monotonic()
            wake = min(now + pause, max(now, self._settled_at))
            if wake + _FIRST_PAUSE_SECONDS >= deadline:
                break
            await self._context.clock.sleep(wake - now)
            later = await self.look_after(deadline, failed=failed)
            if any(pair.timed_out for pair in self.pairs):
                break  # our time ran out, which says nothing against the last look
            finding, pause = later, min(2 * pause, _LONGEST_PAUSE_SECONDS)
        return finding

    async def look_after(self, deadline: float, *, failed: bool = False) -> Finding:
        settled = self._context.clock.monotonic() >= self._settled_at
        if self.footprint and not self.doubt:
            comparing = self.footprint.look_after(deadline, self._context.redactor)
            await asyncio.gather(comparing, look_at(self.pairs, "after", deadline, self._context))
            self.changes = self.footprint.asked_about(self.postcondition.watched_names)
        elif not self.doubt:
            await look_at(self.pairs, "after", deadline, self._context)
        if self.postcondition.works_on_rows:  # at 100,000 rows that takes a second, which other calls must not wait
            return await asyncio.to_thread(self.finding, settled=settled, failed=failed)
        return self.finding(settled=settled, failed=failed)

    def _worth_another_look(self, finding: Finding) -> bool:
        mendable = (Outcome.VIOLATED, Outcome.UNAVAILABLE)
        return not finding.no_target and any(witness.outcome in mendable for witness in finding.evidence)

    def finding(self, *, settled: bool, failed: bool) -> Finding:
        postcondition = self.postcondition
        changed = None if postcondition.obligation else self._changed()
        no_target, obstacle = self._target(changed)
        if self.doubt:
            obstacle = unanswered(Undecidable(self.doubt), self._context.redactor)
        self._blamed = []
        evidence = tuple([self._evidence(witness, pairs, obstacle) for witness, pairs in self.witnesses])
        status = postcondition_status(evidence)
        if status is Status.VERIFIED and not postcondition.obligation and self.pairs:
            no_target |= all(isinstance(s.before, Absent) and isinstance(s.after, Absent) for s in self.pairs)
        return Finding(
            name=postcondition.name,
            status=status,
            evidence=evidence,
            obligation=postcondition.obligation,
            describe=postcondition.describe,
            reads_before=postcondition.reads_before and not postcondition.obligation,
            relative=postcondition.relative,
            changed=changed,
            untouched=failed and changed is False and self._untouched(),
            held_before=self._held_before() if failed and changed else None,
            no_target=no_target,
            may_lag=status.is_failure and self._may_lag(evidence),
            settled=settled,
            blamed=" ".join(dict.fromkeys(filter(None, self._blamed))),
            warnings=self._warnings() if postcondition.warnings and not self.doubt else (),
        )

    def _warnings(self) -> tuple[str, ...]:
        witness, pairs = self.witnesses[0]
        said = (
            warning(*entry, self.data(pairs), reveal=self._reveals(witness)) for entry in self.postcondition.warnings
        )
        return tuple(self._context.redactor.text(sentence) for sentence in said if sentence)

    def data(self, pairs: list[LookPair]) -> dict[str, Any]:
        before, after = {}, {}
        for pair in pairs:
            before[pair.probe.name] = pair.before or _NOT_LOOKED
            after[pair.probe.name] = pair.after or _NOT_LOOKED
        return {"args": self.args, "result": self.result, "before": before, "after": after, "changes": self.changes}

    def _evidence(self, witness: Witness, pairs: list[LookPair], obstacle: Check | None) -> Evidence:
        redactor, postcondition = self._context.redactor, self.postcondition
        data = self.data(pairs)
        if obstacle:
            checks: tuple[Check, ...] = (obstacle,)
        elif self.footprint and isinstance(self.changes, list):
            checks = tuple([self._check_with_changes(e, data, self.footprint) for e in witness.expectations])
        else:
            checks = tuple([check(e, data, redactor) for e in witness.expectations])
        return Evidence(
            rule=None if postcondition.obligation else postcondition.name,
            obligation=postcondition.name if postcondition.obligation else None,
            outcome=witness_outcome(checks),
            looks=tuple([pair.looked(self._context) for pair in pairs]),
            checks=checks,
            reveal=self._reveals(witness),
        )

    def _check_with_changes(self, expectation: Expectation, data: Data, footprint: Footprint) -> Check:
        redactor = self._context.redactor
        # If it asks for a change, none is to blame, and a later call may supply it.
        if "changes" not in expectation.that.reads.variables or is_violated(expectation, {**data, "changes": []}):
            return check(expectation, data, redactor)
        data = {**data, "changes": footprint.of_the_call(data["changes"])}
        made = check(expectation, data, redactor)
        if made.outcome is Outcome.VIOLATED:
            made, sentence = blame(made, expectation, data, footprint.reveals, redactor)
            self._blamed.append(sentence)
        return made

    def _reveals(self, witness: Witness) -> bool:
        return witness.reveal and (not self.footprint or set(self.footprint.reveals.values()) == {"values"})

    def _may_lag(self, evidence: tuple[Evidence, ...]) -> bool:
        judged = zip(self.witnesses, evidence, strict=True)
        violated = (pairs for (_, pairs), seen in judged if seen.outcome is Outcome.VIOLATED)
        return all(any(pair.may_lag for pair in pairs) for pairs in violated)

    def _changed(self) -> bool | None:
        each = {differs(pair.before, pair.after, pair.probe.compared) for pair in self.pairs}
        if self.postcondition.reads_changes:
            each.add(None if isinstance(self.changes, Unavailable) else bool(self.changes))
        return True if True in each else None if None in each else False

    def _untouched(self) -> bool:
        """Unlike `_changed`, this compares each field whole, and not only the parts that the rule reads."""
        return not self.postcondition.settle and all(
            differs(pair.before, pair.after, dict.fromkeys(pair.probe.fields_after)) is False and not pair.may_lag
            for pair in self.pairs
        )

    def _target(self, changed: bool | None) -> tuple[bool, Check | None]:
        """Whether nothing matched, or else why that cannot be told from a missing effect."""
        target = self.postcondition.target
        if target is None or changed or self.doubt:
            return False, None
        try:
            return not target.holds(self.data(self.witnesses[0][1])), None
        except CANNOT_SAY as error:
            return False, unanswered(error, self._context.redactor, target.text)

    def _held_before(self) -> bool:
        """Whether the postcondition would have held had nothing happened."""
        for witness, pairs in self.witnesses:
            data = self.data(pairs)
            if any(is_violated(e, {**data, "after": data["before"], "changes": []}) for e in witness.expectations):
                return False
        return True
