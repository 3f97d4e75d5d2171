"""Reaches a mutation's verdict from its looks, stores it, and revises it.

`Mutation` says when. A method that returns an `Event` tells it what has been found.
"""

from msgspec.structs import replace

from effectcheck.core.call import NO_REPLY, Receipt, Reply
from effectcheck.core.error_words import is_refusal
from effectcheck.core.judge import Facts, judge, may_still_land
from effectcheck.core.life import Event, State
from effectcheck.core.records import Entry
from effectcheck.core.summary import NOT_FOLLOWED, NOT_FORWARDED, NOT_RECORDED, NOT_SENT, NOT_SENT_AFTER_LOST
from effectcheck.core.verdict import Mode, Reason, Status, Verdict
from effectcheck.engine import guard
from effectcheck.engine.call_record import CallRecord
from effectcheck.engine.call_turn import REPLY_MARGIN_SECONDS, CallTurn
from effectcheck.engine.listener import CallListener
from effectcheck.engine.plan import Plan
from effectcheck.engine.services import Services

MAX_FOLLOW_UPS = 1024

_WORTH_WAITING = (Reason.PENDING, Reason.NO_REPLY, Reason.UNAVAILABLE)
_FOLLOW_UPS_A_SECOND = 100  # all together, or many pending calls would crowd out the new ones
_NOTHING_KNOWN = Facts(reply=Reply.NONE)


class CallVerdict:
    def __init__(
        self, plan: Plan, record: CallRecord, turn: CallTurn, listener: CallListener, services: Services
    ) -> None:
        self.call = plan.call
        """Its latest round."""
        self.receipt = NO_REPLY
        self.reply_lost = False
        """Whether the caller gets no reply, or has missed it."""
        self.latest: Verdict | None = None
        """As the caller is told it."""
        self.may_land_until = 0.0
        self._plan = plan
        self._record = record
        self._turn = turn
        self._listener = listener
        self._services = services
        self._clock = services.clock
        self._look_seconds: float = plan.config.settings.budget
        self._facts = _NOTHING_KNOWN
        self._entry: Entry | None = None

    def within_deadline(self, seconds: float, share: float) -> float:
        """`seconds`, but no more than a share of the time that the caller still waits."""
        if self.call.deadline is None or self._entry:
            return seconds
        left = self.call.deadline - self._clock.monotonic() - REPLY_MARGIN_SECONDS
        return seconds if left <= -REPLY_MARGIN_SECONDS else max(0, min(seconds, left * share))

    # Before the tool has the call, and between its rounds.

    async def look_before(self) -> None:
        await self._look_for_repairs()
        started, budget = self._clock.monotonic(), self._record.budget
        await self._record.look_before(started + self.within_deadline(budget / 2, 0.25))
        self._look_seconds = budget - min(self._clock.monotonic() - started, budget / 2)

    async def is_repeat(self) -> bool:
        """Whether the retry guard knows it for the repeat of a call that landed."""
        guarded = self._record.guarded and self._plan.mode is not Mode.SHADOW
        facts = await guard.landed_before(self._record, self._services) if guarded else None
        self._facts = facts or self._facts
        return facts is not None

    async def end_round(self) -> bool:
        """Returns whether the call is seen to have done nothing so far."""
        self._record.receive(NO_REPLY)
        facts = await self._look(self.within_deadline(self._look_seconds, 1), settle=False)
        self._record.end_round()
        return facts.untouched

    async def begin_round(self) -> None:
        deadline = self._clock.monotonic() + self.within_deadline(self._look_seconds, 0.25)
        if await self._record.begin_round(self.call, deadline):
            self._turn.note_late_look()

    # Once the call has ended.

    async def judge(self) -> Event:
        if self._entry is None:
            self._listener.replied(self.receipt)
        try:
            self.receipt = self._record.receive(self.receipt)
            self._facts = await self._look(self.within_deadline(self._look_seconds, 1), settle=True)
            self.may_land_until = self._clock.monotonic() + self._record.follow_up
            return await self.publish()
        except Exception as error:
            self._record.fail(error)
            self.receipt = Receipt(reply=self.receipt.reply)
            self._facts = await self._look(0, settle=False)
            return await self.publish()

    async def judge_late(self) -> Event:
        if self._entry and self._entry.verdict.layers.content is not Status.UNKNOWN:
            return Event.DECIDED  # a look within the call's turn is worth more than one now
        self._turn.note_late_look()
        return await self.judge()

    async def look_again(self) -> Event:
        """Follow a pending call, until a look settles it or its time is up."""
        clock, pause = self._clock, 0.1
        while (left := self.may_land_until - clock.monotonic()) > 0:
            crowd = len(self._services.mutations[State.PENDING]) / _FOLLOW_UPS_A_SECOND
            await clock.sleep(min(max(pause, crowd), left))
            pause = min(pause * 1.5, 2)
            try:
                more_to_come = clock.monotonic() < self.may_land_until
                facts = await self._look(self._record.budget, settle=False, whole=False, more_to_come=more_to_come)
                if judge(facts).reason not in _WORTH_WAITING:
                    self._facts = facts
                    return Event.SEEN
            except Exception as error:
                self._record.fail(error)
                return Event.CANNOT_FOLLOW
        return Event.TIME_UP

    async def publish(self) -> Event:
        entry, left = self._record.entry(self._facts, self.receipt), self.may_land_until - self._clock.monotonic()
        may_land = may_still_land(entry.verdict.reason, self._facts)
        await self._store(replace(entry, pending_until=self._clock.now() + left) if may_land else entry)
        if not may_land or left <= 0 or not (self._record.evaluations or self._record.subjects):
            return Event.DECIDED
        if entry.verdict.reason is Reason.OVERLAPPED or not self._record.evaluations:
            return Event.CANNOT_FOLLOW
        if len(self._services.mutations[State.PENDING]) >= MAX_FOLLOW_UPS:
            self._also_tell(NOT_FOLLOWED)
            return Event.CANNOT_FOLLOW
        return Event.MAY_LAND

    async def publish_unsent(self) -> Event:
        """Nothing is looked at, since whatever is there is not this call's doing."""
        if self._entry is None:
            self._listener.replied(NO_REPLY)
        entry = self._record.entry(Facts(reply=Reply.NONE, obligations=self._record.obligations), NO_REPLY)
        # This call never reached the tool, so clear the fields that the retry guard and overlap detection match on.
        intent = replace(entry.intent, fingerprint="", subjects=())
        summary = NOT_SENT_AFTER_LOST if self._turn.follows_unfinished else NOT_SENT
        await self._store(replace(entry, intent=intent, verdict=replace(entry.verdict, summary=summary)))
        return Event.DECIDED

    async def publish_repeat(self) -> None:
        self.receipt = Receipt(reply=Reply.OK)  # the retry guard's answer is the reply that the caller gets
        await self._store(self._record.entry(self._facts, NO_REPLY, note=NOT_FORWARDED))

    async def note_lost_reply(self) -> None:
        """Record that the caller never got the reply, which the retry guard needs to know."""
        if self._entry and not self._entry.reply_lost:
            self._entry = replace(self._entry, reply_lost=True)
            await self._services.recorder.finish(self._record.for_ledger(self._entry))

    async def _look(self, seconds: float, *, settle: bool, whole: bool = True, more_to_come: bool = False) -> Facts:
        record, receipt = self._record, self.receipt
        findings = await record.look_after(receipt, self._clock.monotonic() + seconds, settle=settle, whole=whole)
        facts = Facts(
            reply=receipt.reply,
            findings=findings,
            error_by_words=receipt.error_by_words,
            footprint_is_empty=record.footprint_is_empty,
            refusal=is_refusal(receipt),
            overlapped=self._turn.overlapped,
            follows_unfinished=self._turn.follows_unfinished,
            # With no ledger the run may have obligations that are not known here, so the goal cannot be VERIFIED.
            obligations=record.obligations + bool(self._services.recorder.trouble),
        )
        # Asking the ledger goes through every pending call, so it is left to the look that decides.
        if not (more_to_come and judge(facts).reason in _WORTH_WAITING):
            facts.overlapped = await self._turn.was_disturbed(facts, self._plan.config.settings.follow_up)
        return facts

    async def _store(self, entry: Entry) -> None:
        """Store the verdict. This must precede leaving the turn, or another proxy would see an unfinished call."""
        recorder, earlier = self._services.recorder, self._entry
        if earlier:
            entry = replace(entry, verdict=replace(entry.verdict, revision=earlier.verdict.revision + 1))
        if self.reply_lost or self.receipt.reply is Reply.NONE:
            entry = replace(entry, reply_lost=True)
        self._entry, self.latest = entry, entry.verdict
        stored = self._record.for_ledger(entry)
        if not await recorder.finish(stored):
            self._also_tell(NOT_RECORDED)
        for standing in self._record.standings(entry.verdict):
            self._services.listener.stood(entry.verdict.run, standing)
            await recorder.attempt(entry.verdict.run, recorder.ledger.mark(entry.verdict.run, standing), None)
        self._services.repairs.remember(entry, self._record.evaluations, self.call.caller)
        await self._look_for_repairs()
        if self.reply_lost:  # the caller may have left meanwhile, and its repeat may be next in line
            await self.note_lost_reply()
        self._listener.judged(stored)
        if earlier is None:
            self._listener.end()

    async def _look_for_repairs(self) -> None:
        repairs, record = self._services.repairs, self._record
        if repairs.may_be_due(record.run, gated=record.obligations > 0):
            await repairs.look(record.write, self._plan, self.within_deadline(record.budget / 2, 0.25))

    def _also_tell(self, sentence: str) -> None:
        """Only the caller is told this. The ledger keeps the verdict without it."""
        assert self.latest
        self.latest = replace(self.latest, summary=f"{self.latest.summary} {sentence}")
        self._record.brief &= self.latest.status is not Status.VERIFIED
