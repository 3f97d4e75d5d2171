"""Takes one mutation through the table of states and events in `core/life.py`.

A fault in here costs the verdict, never the tool's reply.
"""

import asyncio
import logging
import weakref
from collections.abc import Coroutine
from typing import Any, TypeVar

from msgspec.structs import replace

from effectcheck.core import life
from effectcheck.core.call import NO_REPLY, Call, Receipt, Reply
from effectcheck.core.delivery import Delivery, ToolReply
from effectcheck.core.error_words import is_refusal
from effectcheck.core.errors import Refused
from effectcheck.core.judge import Facts, judge, may_still_land
from effectcheck.core.life import Event, State
from effectcheck.core.records import Entry
from effectcheck.core.summary import NOT_FOLLOWED, NOT_FORWARDED, NOT_RECORDED, NOT_SENT, NOT_SENT_AFTER_LOST
from effectcheck.core.verdict import Mode, Reason, Status, Verdict
from effectcheck.engine import guard
from effectcheck.engine.call_record import CallRecord
from effectcheck.engine.call_turn import CallTurn
from effectcheck.engine.plan import Plan
from effectcheck.engine.services import Services

log = logging.getLogger(__name__)

Message = TypeVar("Message")

MAX_FOLLOW_UPS = 1024

_ENDINGS = {Reply.NONE: Event.LOST, Reply.UNSENT: Event.UNSENT}
_WORTH_WAITING = (Reason.PENDING, Reason.NO_REPLY, Reason.UNAVAILABLE)
_FOLLOW_UPS_A_SECOND = 100  # all together, or many pending calls would crowd out the new ones
_REPLY_MARGIN_SECONDS = 0.05


class Mutation:
    def __init__(self, plan: Plan, services: Services) -> None:
        self.call = plan.call
        self.mode = plan.mode
        self.state = State.HELD
        self.verdict: Verdict | None = None
        """The latest, as the caller is told it."""
        self.duplicate: Verdict | None = None
        """Set by the retry guard. The call is then over: answer with this, and do not forward it."""
        self._plan = plan
        self._services = services
        self._clock = services.clock
        self._listener = services.listener.for_call(plan.call, plan.route, mutation=True)
        self.trace = self._listener.trace
        """The trace context to send upstream in place of the caller's, unless it is empty."""
        self._record = CallRecord(plan, self._listener, self._clock, services.inference)
        self._turn = CallTurn(self._record, services, plan.call.deadline)
        self._one_event_at_a_time = asyncio.Lock()
        self._timer: asyncio.Task[None] | None = None
        """What the present state waits for. It ends with the state."""
        self._until = 0.0
        """Until when the call may still land."""
        self._lease_seconds = 0.0
        self._look_seconds: float = plan.config.settings.budget
        self._receipt = NO_REPLY
        self._facts = Facts(reply=Reply.NONE)
        self._entry: Entry | None = None
        self._reply_lost = False
        self._rounds = 1
        services.mutations[self.state].add(self)

    @property
    def covered(self) -> bool:
        """Whether a rule or an obligation matches the call."""
        return bool(self._plan.rules or self._record.evaluations)

    @property
    def takes_turns(self) -> bool:
        return bool(self._record.subjects)

    @property
    def is_inferred(self) -> bool:
        """Whether its looks are a guess, which must not change the order in which calls reach the tool."""
        return self._record.inference is not None

    @property
    def guarded(self) -> bool:
        """Whether a retry guard covers the call."""
        return bool(self._record.guarded)

    async def prepare(self) -> None:
        """Take the turn, look, and store the intent. Raises `Refused`."""
        try:
            await self._prepare()
        except (Refused, asyncio.CancelledError):
            self.caller_left()
            raise
        except Exception as error:
            self._record.fail(error)

    # What an entrance reports.

    async def forwarded(self, next_round: Call | None = None) -> None:
        """The call is about to go upstream, or the next round of one that was paused, which may set `duplicate`."""
        self.call = next_round or self.call
        try:
            await self._handle(Event.FORWARDED)
        except asyncio.CancelledError:
            self.caller_left()
            raise

    async def answer(self, reply: ToolReply[Message]) -> Message:
        """Judge the call by how it ended, and return the message for its caller."""
        try:
            receipt = reply.receipt()
        except Exception as error:
            self._record.fail(error)
            receipt = Receipt(reply=Reply.OK)
        await self.ended(receipt)
        return self.deliver(reply)

    async def ended(self, receipt: Receipt) -> None:
        """The tool replied, or the call was lost or unsent. A reply that comes after a verdict may revise it."""
        if receipt.reply is Reply.UNSENT and self._rounds > 1:
            receipt = NO_REPLY  # an earlier round did reach the tool
        self._reply_lost |= receipt.reply is Reply.NONE
        await self._report(_ENDINGS.get(receipt.reply, Event.REPLIED), receipt)

    async def interim(self, seconds: float, receipt: Receipt = NO_REPLY) -> None:
        """Pause the call. If nothing more is reported within `seconds`, it is judged on this receipt."""
        self._lease_seconds = seconds
        await self._report(Event.INTERIM, receipt)

    async def asked(self) -> None:
        """The tool asks for input. Unless this round is seen to have done nothing, the call is paused."""
        self._lease_seconds = self._plan.config.settings.follow_up
        await self._report(Event.ASKED, NO_REPLY)

    async def put_down(self, after_seconds: float = 0) -> None:
        """Release the call's turn and its record, now or after a delay, since its end may never be reported."""
        if not after_seconds:
            await self._report(Event.TIME_UP)
        elif self.state is State.SENT:
            self._lease_seconds = after_seconds
            self._start_timer(self._wait_out_lease())

    async def called_off(self) -> None:
        await (self.ended(NO_REPLY) if self._rounds > 1 else self._report(Event.CALLED_OFF))

    def caller_left(self) -> None:
        """The caller gets no answer, or has missed the one that it was given."""
        self._reply_lost = True
        self._services.spawn(self._handle(Event.CALLER_LEFT))

    def lose_args(self, cause: str) -> None:
        """The arguments turned out to be more than was planned for, as when a stream has a second message."""
        self._record.lose_args(cause)

    def distrust(self, cause: str) -> None:
        """The call can no longer be told from another, so it is undecidable."""
        self._record.distrust(cause)

    def deliver(self, reply: ToolReply[Message]) -> Message:
        """The message for the caller, with the latest verdict where the mode allows one."""
        if self.verdict and self.mode is not Mode.SHADOW:
            try:
                return reply.marked(
                    Delivery(self.verdict, self.mode, self._record.claims, self.covered, self._record.brief)
                )
            except Exception as error:
                log.error("a verdict could not be added to its reply: %s", type(error).__name__)
        return reply.unmarked()

    # How events are taken.

    async def _report(self, event: Event, receipt: Receipt | None = None) -> None:
        """The event is handled to its end, even if the caller leaves meanwhile."""
        try:
            await asyncio.shield(self._services.spawn(self._handle(event, receipt)))
        except asyncio.CancelledError:
            self.caller_left()
            raise

    async def _handle(self, event: Event | None, receipt: Receipt | None = None) -> None:
        async with self._one_event_at_a_time:
            while event in life.TABLE[self.state]:
                action, state = life.TABLE[self.state][event]
                if state is not self.state or event is Event.INTERIM:
                    self._enter(state)
                self._receipt = receipt or self._receipt
                try:
                    event, receipt = await _ACTIONS[action](self), None
                except Exception as error:
                    self._record.fail(error)
                    event = Event.INTERIM if event is Event.ASKED else Event.DECIDED

    def _enter(self, state: State) -> None:
        if self._timer and self._timer is not asyncio.current_task():
            self._timer.cancel()
        self._services.mutations[self.state].discard(self)
        if state in life.IN_FLIGHT or state is State.PENDING:
            self._services.mutations[state].add(self)
        self.state, self._timer = state, None

    def _start_timer(self, waiting: Coroutine[Any, Any, None]) -> None:
        self._timer = self._services.spawn(waiting, awaited_at_close=False)

    async def _wait_out_lease(self) -> None:
        await self._clock.sleep(self._lease_seconds)
        await asyncio.shield(self._services.spawn(self._handle(Event.TIME_UP)))  # `close` waits for the verdict

    async def _prepare(self) -> None:
        services, record = self._services, self._record
        run, obligations = await services.runs.enter(self.call, self._plan.config, self._listener)
        await record.open(run, obligations, services.watched)
        await self._take_turn()
        await self._look_for_repairs()
        started, budget = self._clock.monotonic(), record.budget
        await record.look_before(started + self._within_deadline(budget / 2, 0.25))
        self._look_seconds = budget - min(self._clock.monotonic() - started, budget / 2)
        if await self._is_repeat():
            await self._report(Event.REPEATED)
        else:
            await services.recorder.begin(record.intent_in_flight())

    # The actions of the table. One may return the event that follows from it.

    async def _announce(self) -> None:
        self._listener.forwarded()

    async def _end_round(self) -> Event:
        """After a round that did nothing, the next is a new call with a fresh look before, however late it comes."""
        self._record.receive(NO_REPLY)
        facts = await self._look(self._within_deadline(self._look_seconds, 1), settle=False)
        self._record.end_round()
        return Event.CALLED_OFF if facts.untouched and self._rounds == 1 else Event.INTERIM

    async def _pause(self) -> None:
        self._turn.linger()
        self._start_timer(self._wait_out_lease())

    async def _put_down(self) -> None:
        self._turn.leave()
        await self._services.recorder.withdraw(self._record.run, self._record.id)

    async def _resume(self) -> Event | None:
        self._rounds += 1
        self._receipt, self._reply_lost = NO_REPLY, False
        await self._take_turn()
        deadline = self._clock.monotonic() + self._within_deadline(self._look_seconds, 0.25)
        if await self._record.begin_round(self.call, deadline):
            self._turn.note_late_look()
        return Event.REPEATED if await self._is_repeat() else None

    async def _judge(self) -> Event:
        if self._entry is None:
            self._listener.replied(self._receipt)
        try:
            self._receipt = self._record.receive(self._receipt)
            self._facts = await self._look(self._within_deadline(self._look_seconds, 1), settle=True)
            self._until = self._clock.monotonic() + self._record.follow_up
            return await self._publish()
        except Exception as error:
            self._record.fail(error)
            self._receipt = Receipt(reply=self._receipt.reply)
            self._facts = await self._look(0, settle=False)
            return await self._publish()

    async def _judge_late(self) -> Event:
        if self._entry and self._entry.verdict.layers.content is not Status.UNKNOWN:
            return Event.DECIDED  # a look within the call's turn is worth more than one now
        self._turn.note_late_look()
        return await self._judge()

    async def _publish(self) -> Event:
        entry, left = self._record.entry(self._facts, self._receipt), self._until - self._clock.monotonic()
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

    async def _publish_unsent(self) -> Event:
        """Nothing is looked at, since whatever is there is not this call's doing."""
        if self._entry is None:
            self._listener.replied(NO_REPLY)
        entry = self._record.entry(Facts(reply=Reply.NONE, obligations=self._record.obligations), NO_REPLY)
        # This call never reached the tool, so clear the fields that the retry guard and overlap detection match on.
        intent = replace(entry.intent, fingerprint="", subjects=())
        summary = NOT_SENT_AFTER_LOST if self._turn.follows_unfinished else NOT_SENT
        await self._store(replace(entry, intent=intent, verdict=replace(entry.verdict, summary=summary)))
        return Event.DECIDED

    async def _publish_repeat(self) -> Event:
        self._receipt = Receipt(reply=Reply.OK)  # the retry guard's answer is the reply that the caller gets
        await self._store(self._record.entry(self._facts, NO_REPLY, note=NOT_FORWARDED))
        self.duplicate = self.verdict
        return Event.DECIDED

    async def _follow_up(self) -> None:
        self._turn.linger()
        self._start_timer(self._look_again())

    async def _linger(self) -> None:
        """Let other calls go ahead, but have them know that this one may still land.

        There may be any number of such calls, so the timer keeps only the turn in memory, and not the call's data.
        """
        self._turn.linger()
        seconds, clock = self._until - self._clock.monotonic(), self._clock
        mutation, leave_turn = weakref.ref(self), self._turn.leaver()

        async def wait() -> None:
            await clock.sleep(seconds)
            if still_held := mutation():
                await still_held._handle(Event.TIME_UP)
            else:
                leave_turn()

        self._start_timer(wait())

    async def _note_lost_reply(self) -> None:
        """Record that the caller never got the reply, which the retry guard needs to know."""
        if self._entry and not self._entry.reply_lost:
            self._entry = replace(self._entry, reply_lost=True)
            await self._services.recorder.finish(self._record.for_ledger(self._entry))

    async def _leave_turn(self) -> None:
        self._turn.leave()

    async def _forget(self) -> None:
        self._turn.leave()
        self._record.distrust("")
        self._listener.end()
        await self._services.recorder.withdraw(self._record.run, self._record.id)

    # What the actions share.

    async def _take_turn(self) -> None:
        patience = self._within_deadline(self._plan.config.settings.turn_wait, 0.5)
        await self._turn.take(0 if self.mode is Mode.SHADOW else patience)

    async def _is_repeat(self) -> bool:
        guarded = self._record.guarded and self.mode is not Mode.SHADOW
        facts = await guard.landed_before(self._record, self._services) if guarded else None
        self._facts = facts or self._facts
        return facts is not None

    async def _look(self, seconds: float, *, settle: bool, more_to_come: bool = False) -> Facts:
        findings = await self._record.look_after(
            self._receipt, self._clock.monotonic() + seconds, settle=settle, whole=self.state is not State.PENDING
        )
        facts = Facts(
            reply=self._receipt.reply,
            findings=findings,
            error_by_words=self._receipt.error_by_words,
            footprint_is_empty=self._record.footprint_is_empty,
            refusal=is_refusal(self._receipt),
            overlapped=self._turn.overlapped,
            follows_unfinished=self._turn.follows_unfinished,
            # With no ledger the run may have obligations that are not known here, so the goal cannot be VERIFIED.
            obligations=self._record.obligations + bool(self._services.recorder.trouble),
        )
        # Asking the ledger goes through every pending call, so it is left to the look that decides.
        if not (more_to_come and judge(facts).reason in _WORTH_WAITING):
            facts.overlapped = await self._turn.was_disturbed(facts, self._plan.config.settings.follow_up)
        return facts

    async def _look_again(self) -> None:
        clock, pause, event = self._clock, 0.1, Event.TIME_UP
        while event is Event.TIME_UP and (left := self._until - clock.monotonic()) > 0:
            crowd = len(self._services.mutations[State.PENDING]) / _FOLLOW_UPS_A_SECOND
            await clock.sleep(min(max(pause, crowd), left))
            pause = min(pause * 1.5, 2)
            try:
                facts = await self._look(
                    self._record.budget, settle=False, more_to_come=clock.monotonic() < self._until
                )
                if judge(facts).reason not in _WORTH_WAITING:
                    self._facts, event = facts, Event.SEEN
            except Exception as error:
                self._record.fail(error)
                event = Event.CANNOT_FOLLOW
        await self._handle(event)

    async def _store(self, entry: Entry) -> None:
        """Store the verdict. This must precede leaving the turn, or another proxy would see an unfinished call."""
        recorder, earlier = self._services.recorder, self._entry
        if earlier:
            entry = replace(entry, verdict=replace(entry.verdict, revision=earlier.verdict.revision + 1))
        if self._reply_lost or self._receipt.reply is Reply.NONE:
            entry = replace(entry, reply_lost=True)
        self._entry, self.verdict = entry, entry.verdict
        stored = self._record.for_ledger(entry)
        if not await recorder.finish(stored):
            self._also_tell(NOT_RECORDED)
        for standing in self._record.standings(entry.verdict):
            self._services.listener.stood(entry.verdict.run, standing)
            await recorder.attempt(entry.verdict.run, recorder.ledger.mark(entry.verdict.run, standing), None)
        self._services.repairs.remember(entry, self._record.evaluations, self.call.caller)
        await self._look_for_repairs()
        if self._reply_lost:  # the caller may have left meanwhile, and its repeat may be next in line
            await self._note_lost_reply()
        self._listener.judged(stored)
        if earlier is None:
            self._listener.end()

    async def _look_for_repairs(self) -> None:
        seconds = self._within_deadline(self._record.budget / 2, 0.25)
        await self._services.repairs.look(self._record.write, self._plan, seconds)

    def _also_tell(self, sentence: str) -> None:
        """Only the caller is told this. The ledger keeps the verdict without it."""
        assert self.verdict
        self.verdict = replace(self.verdict, summary=f"{self.verdict.summary} {sentence}")
        self._record.brief &= self.verdict.status is not Status.VERIFIED

    def _within_deadline(self, seconds: float, share: float) -> float:
        """`seconds`, but no more than a share of the time that the caller still waits."""
        if self.call.deadline is None or self._entry:
            return seconds
        left = self.call.deadline - self._clock.monotonic() - _REPLY_MARGIN_SECONDS
        return seconds if left <= -_REPLY_MARGIN_SECONDS else max(0, min(seconds, left * share))


_ACTIONS = {action: getattr(Mutation, f"_{action}") for action in life.Action}
