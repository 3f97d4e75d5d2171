"""One mutating call, from its turn to its last revision."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from effectcheck.core.call import Receipt, Reply
from effectcheck.core.claims import Claims
from effectcheck.core.judge import Facts, is_overlapped, judge
from effectcheck.core.pack import Launch
from effectcheck.core.records import Entry
from effectcheck.core.verdict import Mode, Reason, Status, Verdict
from effectcheck.engine import guard
from effectcheck.engine.allowance import Allowance
from effectcheck.engine.call_record import CallRecord
from effectcheck.engine.listener import CallListener, Listener
from effectcheck.engine.plan import Plan
from effectcheck.engine.recorder import Recorder
from effectcheck.engine.runs import Refused, Runs
from effectcheck.engine.turns import Turn, Turns

log = logging.getLogger(__name__)

NO_REPLY = Receipt(reply=Reply.NONE)
FOLLOW_UP = "follow-up"
"""The name of the tasks that a proxy need not wait for when it stops."""
MAX_FOLLOW_UPS = 1024
DROP_TEXT_SECONDS = 0.5
"""The processor time that a rule's `drop_text` may take on one reply."""

_OPEN_REASONS = (Reason.PENDING, Reason.NO_REPLY)
_WORTH_WAITING = (*_OPEN_REASONS, Reason.UNAVAILABLE)
_FOLLOW_UPS_A_SECOND = 100  # all together, or many pending calls would crowd out the new ones
_REPLY_MARGIN_SECONDS = 0.05
_NOT_FOLLOWED = " Too many calls are pending for this verdict to be revised."
_UNSENT = "The tool could not be reached, so the call was not sent. It is safe to try again."
_UNRECORDED = " This call could not be recorded in the ledger."


class Services(Struct, frozen=True, kw_only=True):
    """What the mutations of one proxy share."""

    recorder: Recorder
    runs: Runs
    turns: Turns
    listener: Listener
    launch: Launch | None
    spawn: Callable[[Coroutine[Any, Any, Any]], "asyncio.Task[Any]"]
    unjudged: set["Mutation"]
    followed: set["asyncio.Task[None]"]


class Mutation:
    """A wire ends it with `finish`, `abandon` or `withdraw`. Trouble in here costs the verdict, never the reply."""

    def __init__(self, plan: Plan, services: Services, call_listener: CallListener) -> None:
        self.call = plan.call
        self.mode = plan.mode
        args = plan.covers[0].args if plan.covers else plan.call.args
        self.claims = Claims(plan.call.tool, args, plan.shape, Allowance(DROP_TEXT_SECONDS))
        self.trace = call_listener.trace
        """The trace context to send upstream in place of the caller's, unless it is empty."""
        self.duplicate: Verdict | None = None
        """Set by the retry guard. The call is then already finished: answer with this, and do not forward it."""
        self._plan = plan
        self._services = services
        self._call_listener = call_listener
        self._file = CallRecord(plan, call_listener, self.claims)
        self._turn = Turn()
        self._seconds: float = plan.config.settings.budget
        self._entry: Entry | None = None
        self._following: asyncio.Task[None] | asyncio.TimerHandle | None = None
        self._judging = asyncio.Lock()

    @property
    def covered(self) -> bool:
        """Whether a rule or an obligation matches the call."""
        return bool(self._plan.covers or self._file.evaluations)

    @property
    def guarded(self) -> bool:
        """Whether a retry guard covers the call."""
        return bool(self._file.guarded)

    async def begin(self) -> None:
        self._services.unjudged.add(self)
        try:
            await self._prepare()
        except (Refused, asyncio.CancelledError):
            self._services.spawn(self.withdraw())
            if self._entry:  # the retry guard's answer is lost too
                self.abandon()
            raise
        except Exception as error:
            self._file.fail(error)
        if not self.duplicate:
            self._call_listener.forwarded()

    def lose_args(self, cause: str) -> None:
        """The arguments turned out to be more than was planned for, as when a stream has a second message."""
        self._file.lose_args(cause)

    def distrust(self, cause: str) -> None:
        """The call can no longer be told from another, so it is undecidable."""
        for evaluation in self._file.evaluations:
            evaluation.doubt = cause

    def release(self) -> None:
        """The tool has taken the call on as a task. Let other calls go ahead until `finish`."""
        self._services.turns.linger(self._turn)
        self._services.recorder.ledger.leave_turn(self._file.id)

    async def withdraw(self) -> None:
        """The call was not forwarded, or got an interim reply. It leaves no verdict and no record."""
        self._leave()
        self._end()
        # A caller that cancels often disconnects too, and its intent would then stay in flight.
        await asyncio.shield(self._services.spawn(self._services.recorder.withdraw(self._file.run, self._file.id)))

    async def finish(self, receipt: Receipt) -> Verdict:
        """Look, judge and record. A second receipt, such as a reply after a cancellation, gives a revision."""
        if receipt.reply is Reply.UNSENT:
            verdict: Verdict = await asyncio.shield(self._services.spawn(self._unsent()))
            return verdict
        try:
            async with self._judging:
                return await self._judge(receipt, lost=receipt.reply is Reply.NONE)
        except asyncio.CancelledError:
            self._services.spawn(self._judge_alone(receipt))
            raise

    def abandon(self, receipt: Receipt = NO_REPLY) -> None:
        """The caller is gone, and gets no answer. Finish in the background, or note that the answer was lost."""
        self._services.spawn(self._abandon(receipt))

    async def _prepare(self) -> None:
        services, file, settings = self._services, self._file, self._plan.config.settings
        recorder = services.recorder
        await file.open(*await services.runs.enter(self.call, self._plan.config, self._call_listener), services.launch)
        self._seconds = file.budget

        turn = self._turn
        turn.subjects = file.subjects
        if turn.subjects:
            wait = 0 if self.mode is Mode.SHADOW else self._share(settings.turn_wait, 0.5)
            until = time.monotonic() + wait
            await services.turns.take(turn, wait)
            taking = recorder.ledger.take_turn(file.id, file.recorded_subjects, max(0, until - time.monotonic()))
            turn.overlapped |= not await recorder.attempt(file.run, taking, True)

        started = time.monotonic()
        await file.look_before(started + self._share(self._seconds / 2, 0.25))
        self._seconds -= min(time.monotonic() - started, self._seconds / 2)

        if file.guarded and self.mode is not Mode.SHADOW and (facts := await guard.landed_before(file, recorder)):
            self.duplicate = await self._publish(file.entry(facts, NO_REPLY, note=" This repeat was not forwarded."))
            self._leave()
        else:
            await recorder.begin(file.intent)

    async def _judge(self, receipt: Receipt, *, lost: bool) -> Verdict:
        """The caller holds `_judging`. If it is cancelled, the call keeps its turn and can be judged again."""
        if self._following:
            self._following.cancel()
        earlier = self._entry
        if earlier is None:
            self._call_listener.replied(receipt)
        elif self._turn.state == "done":
            if earlier.verdict.status is Status.VERIFIED:
                return earlier.verdict
            self._turn.follows_unfinished = True  # its turn is long over, and anything may have run since
        try:
            receipt = self._file.receive(receipt)
            facts = await self._facts(receipt, settle=True)
            entry = self._file.entry(facts, receipt)
        except Exception as error:
            self._file.fail(error)
            facts = await self._facts(receipt, settle=False)
            entry = self._file.entry(facts, Receipt(reply=receipt.reply))
        if lost or (earlier and earlier.reply_lost):
            entry = replace(entry, reply_lost=True)
        seconds = 0.0
        if _may_still_land(entry.verdict.reason, facts):
            seconds = max(self._plan.config.settings.follow_up, self._file.longest_settle)
            entry = replace(entry, pending_until=time.time() + seconds)
        try:
            verdict = await self._publish(entry)  # before it leaves, or another proxy would take it for unfinished
        except asyncio.CancelledError:
            self._entry = earlier
            raise
        except Exception:
            self._leave()
            raise
        if seconds and self._file.evaluations:
            return self._leave_open(verdict, receipt, seconds)
        self._leave()
        return verdict

    async def _judge_alone(self, receipt: Receipt) -> None:
        """The caller left while it waited for the verdict."""
        async with self._judging:
            await self._judge(receipt, lost=True)

    def _leave_open(self, verdict: Verdict, receipt: Receipt, seconds: float) -> Verdict:
        """Looked at again or not, the call may still land, which later calls on its subject must know."""
        services = self._services
        self.release()
        if verdict.reason is Reason.OVERLAPPED:  # no later look can change that
            self._leave_in(seconds)
            return verdict
        if len(services.followed) >= MAX_FOLLOW_UPS:
            self._leave_in(seconds)
            return replace(verdict, summary=verdict.summary + _NOT_FOLLOWED)
        self._following = task = services.spawn(self._follow_up(receipt, time.monotonic() + seconds))
        task.set_name(FOLLOW_UP)
        services.followed.add(task)
        task.add_done_callback(services.followed.discard)
        return verdict

    async def _unsent(self) -> Verdict:
        """Nothing is looked at, since whatever is there is not this call's doing."""
        async with self._judging:
            if self._following:
                self._following.cancel()
            if self._entry is None:
                self._call_listener.replied(NO_REPLY)
            entry = self._file.entry(Facts(reply=Reply.NONE, obligations=self._file.obligations), NO_REPLY)
            # It must neither hide a lost call from the retry guard, nor count as overlapping another.
            intent = replace(entry.intent, fingerprint="", subjects=())
            try:
                return await self._publish(
                    replace(entry, intent=intent, verdict=replace(entry.verdict, summary=_UNSENT))
                )
            finally:
                self._leave()

    async def _abandon(self, receipt: Receipt) -> None:
        async with self._judging:
            if self._entry is None:
                if self in self._services.unjudged:
                    await self._judge(receipt, lost=True)
            elif not self._entry.reply_lost:
                self._entry = replace(self._entry, reply_lost=True)
                await self._services.recorder.finish(self._file.for_ledger(self._entry))

    async def _facts(self, receipt: Receipt, *, settle: bool, more_to_come: bool = False) -> Facts:
        seconds = self._share(self._seconds, 1) if settle else self._file.budget
        findings = await self._file.look_after(receipt, time.monotonic() + seconds, settle=settle)
        facts = Facts(
            reply=receipt.reply,
            findings=findings,
            overlapped=self._turn.overlapped,
            follows_unfinished=self._turn.follows_unfinished,
            obligations=self._file.obligations + bool(self._services.recorder.trouble),
        )
        sensitive = facts.violated or any(finding.reads_before or finding.held_before is False for finding in findings)
        if sensitive and not facts.overlapped and self._turn.subjects:
            if more_to_come and judge(facts).reason in _WORTH_WAITING:
                return facts  # the search below goes through every pending call, and a later look can make it
            recorder = self._services.recorder
            # A call that a kill cut off may still land, as may one that lost its reply.
            at_risk = is_overlapped(replace(facts, follows_unfinished=True))
            lately = self._plan.config.settings.follow_up if at_risk else 0
            # Once its turn is over, only the ledger knows of this proxy's other calls too.
            asking = recorder.ledger.overlapped(self._file.intent, lately, ours_too=self._turn.state == "done")
            facts.overlapped = await recorder.attempt(self._file.run, asking, False)
        return facts

    async def _follow_up(self, receipt: Receipt, until: float) -> None:
        assert self._entry
        pause = 0.1
        while (left := until - time.monotonic()) > 0:
            await asyncio.sleep(min(max(pause, len(self._services.followed) / _FOLLOW_UPS_A_SECOND), left))
            pause = min(pause * 1.5, 2)
            try:
                facts = await self._facts(receipt, settle=False, more_to_come=time.monotonic() < until)
                entry = replace(self._file.entry(facts, receipt), reply_lost=self._entry.reply_lost)
            except Exception as error:
                self._file.fail(error)
                self._leave_in(until - time.monotonic())
                return
            if entry.verdict.reason in _WORTH_WAITING:
                continue
            if _may_still_land(entry.verdict.reason, facts):
                await self._publish(replace(entry, pending_until=self._entry.pending_until))
                self._leave_in(until - time.monotonic())
                return
            await self._publish(entry)
            break
        self._leave()

    async def _publish(self, entry: Entry) -> Verdict:
        recorder, listener = self._services.recorder, self._services.listener
        if self._entry:
            entry = replace(entry, verdict=replace(entry.verdict, revision=self._entry.verdict.revision + 1))
        self._entry, verdict = entry, entry.verdict
        stored = self._file.for_ledger(entry)
        if not await recorder.finish(stored):
            verdict = replace(verdict, summary=verdict.summary + _UNRECORDED)
        for standing in self._file.standings(stored.verdict):
            listener.stood(verdict.run, standing)
            await recorder.attempt(verdict.run, recorder.ledger.mark(verdict.run, standing), None)
        self._call_listener.judged(stored)
        self._end()
        return verdict

    def _end(self) -> None:
        if self in self._services.unjudged:
            self._services.unjudged.discard(self)
            self._call_listener.end()

    def _leave(self) -> None:
        self._services.turns.leave(self._turn)
        self._services.recorder.ledger.leave_turn(self._file.id)

    def _leave_in(self, seconds: float) -> None:
        self._following = asyncio.get_running_loop().call_later(seconds, self._services.turns.leave, self._turn)

    def _share(self, seconds: float, share: float) -> float:
        """`seconds`, but no more than a share of the time that the caller still waits."""
        if self.call.deadline is None or self._entry:
            return seconds
        left = self.call.deadline - time.monotonic() - _REPLY_MARGIN_SECONDS
        return seconds if left <= -_REPLY_MARGIN_SECONDS else max(0, min(seconds, left * share))


def _may_still_land(reason: Reason, facts: Facts) -> bool:
    if reason is Reason.OVERLAPPED:  # what was seen may be the other call's doing
        return facts.reply in (Reply.NONE, Reply.ACCEPTED) or any(map(facts.awaited, facts.violated))
    return reason in _OPEN_REASONS or (reason is Reason.NO_RULE and facts.reply is Reply.ACCEPTED)
