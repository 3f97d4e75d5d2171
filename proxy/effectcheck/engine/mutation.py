"""Takes one mutation through the table of states and events in `core/life.py`.

`CallTurn` has its turn, `CallRecord` its looks and records, and `CallVerdict` its verdicts.
A fault in here costs the verdict, never the tool's reply.
"""

import asyncio
import logging
import weakref
from collections.abc import Coroutine
from typing import Any, TypeVar

from effectcheck.core import life
from effectcheck.core.call import NO_REPLY, Call, Receipt, Reply
from effectcheck.core.delivery import Delivery, ToolReply
from effectcheck.core.errors import Refused
from effectcheck.core.life import Event, State
from effectcheck.core.verdict import Mode, Verdict
from effectcheck.engine.call_record import CallRecord
from effectcheck.engine.call_turn import CallTurn
from effectcheck.engine.call_verdict import CallVerdict
from effectcheck.engine.plan import Plan
from effectcheck.engine.services import Services

log = logging.getLogger(__name__)

Message = TypeVar("Message")

_ENDINGS = {Reply.NONE: Event.LOST, Reply.UNSENT: Event.UNSENT}


class Mutation:
    def __init__(self, plan: Plan, services: Services) -> None:
        self.mode = plan.mode
        self.state = State.HELD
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
        self._verdict = CallVerdict(plan, self._record, self._turn, self._listener, services)
        self._one_event_at_a_time = asyncio.Lock()
        self._timer: asyncio.Task[None] | None = None
        """What the present state waits for. It ends with the state."""
        self._pause_seconds = 0.0
        self._rounds = 1
        services.mutations[self.state].add(self)

    @property
    def call(self) -> Call:
        """Its latest round."""
        return self._verdict.call

    @property
    def verdict(self) -> Verdict | None:
        """The latest, as the caller is told it."""
        return self._verdict.latest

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
        services, record = self._services, self._record
        try:
            run, obligations = await services.runs.enter(self._plan.call, self._plan.config, self._listener)
            await record.open(run, obligations, services.watched)
            await self._take_turn()
            await self._verdict.look_before()
            if await self._verdict.is_repeat():
                await self._report(Event.REPEATED)
            else:
                await services.recorder.begin(record.intent_in_flight())
        except (Refused, asyncio.CancelledError):
            self.caller_left()
            raise
        except Exception as error:
            self._record.fail(error)

    # What an entrance reports.

    async def forwarded(self, next_round: Call | None = None) -> None:
        """The call is about to go upstream, or the next round of one that was paused, which may set `duplicate`."""
        self._verdict.call = next_round or self._verdict.call
        try:
            await self._handle(Event.FORWARDED)
        except asyncio.CancelledError:
            self.caller_left()
            raise

    async def answer(self, reply: ToolReply[Message], *, shielded: bool = True) -> Message:
        """Judge the call by how it ended, and return the message for its caller. `shielded` is as in `ended`."""
        try:
            receipt = reply.receipt()
        except Exception as error:
            self._record.fail(error)
            receipt = Receipt(reply=Reply.OK)
        await self.ended(receipt, shielded=shielded)
        return self.deliver(reply)

    async def ended(self, receipt: Receipt, *, shielded: bool = True) -> None:
        """The tool replied, or the call was lost or unsent. A reply that comes after a verdict may revise it.

        A task that is never cancelled when the caller leaves need not be `shielded`, which saves a second task.
        """
        if receipt.reply is Reply.UNSENT and self._rounds > 1:
            receipt = NO_REPLY  # an earlier round did reach the tool
        self._verdict.reply_lost |= receipt.reply is Reply.NONE
        await (self._report if shielded else self._handle)(_ENDINGS.get(receipt.reply, Event.REPLIED), receipt)

    async def interim(self, seconds: float, receipt: Receipt = NO_REPLY) -> None:
        """Pause the call. If nothing more is reported within `seconds`, it is judged on this receipt."""
        self._pause_seconds = seconds
        await self._report(Event.INTERIM, receipt)

    async def asked(self) -> None:
        """The tool asks for input. Unless this round is seen to have done nothing, the call is paused."""
        self._pause_seconds = self._plan.config.settings.follow_up
        await self._report(Event.ASKED, NO_REPLY)

    async def set_aside(self, after_seconds: float = 0) -> None:
        """Give up the call's turn and its record, now or after a delay, since its end may never be reported."""
        if not after_seconds:
            await self._report(Event.TIME_UP)
        elif self.state is State.SENT:
            self._start_timer(self._time_up_after(after_seconds))

    async def called_off(self) -> None:
        await (self.ended(NO_REPLY) if self._rounds > 1 else self._report(Event.CALLED_OFF))

    def caller_left(self) -> None:
        """The caller gets no answer, or has missed the one that it was given."""
        self._verdict.reply_lost = True
        self._services.spawn(self._handle(Event.CALLER_LEFT))

    def lose_args(self, cause: str) -> None:
        """The arguments turned out to be more than was planned for, as when a stream has a second message."""
        self._record.lose_args(cause)

    def distrust(self, cause: str) -> None:
        """The call can no longer be told from another, so it is undecidable."""
        self._record.distrust(cause)

    def deliver(self, reply: ToolReply[Message]) -> Message:
        """The message for the caller, with the latest verdict where the mode allows one."""
        verdict, record = self._verdict.latest, self._record
        if verdict and self.mode is not Mode.SHADOW:
            try:
                return reply.marked(Delivery(verdict, self.mode, record.claims, self.covered, record.brief))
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
                self._verdict.receipt = receipt or self._verdict.receipt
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

    async def _time_up_after(self, seconds: float) -> None:
        await self._clock.sleep(seconds)
        await asyncio.shield(self._services.spawn(self._handle(Event.TIME_UP)))  # `close` waits for the verdict

    async def _take_turn(self) -> None:
        patience = self._verdict.within_deadline(self._plan.config.settings.turn_wait, 0.5)
        await self._turn.take(0 if self.mode is Mode.SHADOW else patience)

    # The actions of the table. One may return the event that follows from it.

    async def _announce(self) -> None:
        self._listener.forwarded()

    async def _end_round(self) -> Event:
        """After a round that did nothing, the next is a new call with a fresh look before, however late it comes."""
        did_nothing = await self._verdict.end_round()
        return Event.CALLED_OFF if did_nothing and self._rounds == 1 else Event.INTERIM

    async def _pause(self) -> None:
        self._turn.linger()
        self._start_timer(self._time_up_after(self._pause_seconds))

    async def _set_aside(self) -> None:
        self._turn.leave()
        await self._services.recorder.withdraw(self._record.run, self._record.id)

    async def _resume(self) -> Event | None:
        self._rounds += 1
        self._verdict.receipt, self._verdict.reply_lost = NO_REPLY, False
        await self._take_turn()
        await self._verdict.begin_round()
        return Event.REPEATED if await self._verdict.is_repeat() else None

    async def _judge(self) -> Event:
        return await self._verdict.judge()

    async def _judge_late(self) -> Event:
        return await self._verdict.judge_late()

    async def _publish(self) -> Event:
        return await self._verdict.publish()

    async def _publish_unsent(self) -> Event:
        return await self._verdict.publish_unsent()

    async def _publish_repeat(self) -> Event:
        await self._verdict.publish_repeat()
        self.duplicate = self.verdict
        return Event.DECIDED

    async def _follow_up(self) -> None:
        async def look_again() -> None:
            await self._handle(await self._verdict.look_again())

        self._turn.linger()
        self._start_timer(look_again())

    async def _linger(self) -> None:
        """Let other calls go ahead, but have them know that this one may still land.

        There may be any number of such calls, so the timer keeps only the turn in memory, and not the call's data.
        """
        self._turn.linger()
        seconds, clock = self._verdict.may_land_until - self._clock.monotonic(), self._clock
        mutation, leave_turn = weakref.ref(self), self._turn.leaver()

        async def wait() -> None:
            await clock.sleep(seconds)
            if still_held := mutation():
                await still_held._handle(Event.TIME_UP)
            else:
                leave_turn()

        self._start_timer(wait())

    async def _note_lost_reply(self) -> None:
        await self._verdict.note_lost_reply()

    async def _leave_turn(self) -> None:
        self._turn.leave()

    async def _forget(self) -> None:
        self._turn.leave()
        self._record.distrust("")
        self._listener.end()
        await self._services.recorder.withdraw(self._record.run, self._record.id)


_ACTIONS = {action: getattr(Mutation, f"_{action}") for action in life.Action}
