"""One call's turn on its subjects: among this proxy's calls, and through the ledger among other proxies'."""

import math
from collections.abc import Callable
from functools import partial

from effectcheck.core.judge import Facts, depends_on_other_calls, is_overlapped
from effectcheck.engine.call_record import CallRecord
from effectcheck.engine.services import Services
from effectcheck.engine.turns import Turn

REPLY_MARGIN_SECONDS = 0.05


class CallTurn:
    def __init__(self, record: CallRecord, services: Services, deadline: float | None) -> None:
        self._record = record
        self._services = services
        self._deadline = deadline
        self._turn = Turn()

    @property
    def overlapped(self) -> bool:
        return self._turn.overlapped

    @property
    def follows_unfinished(self) -> bool:
        return self._turn.follows_unfinished

    async def take(self, seconds: float) -> None:
        """Wait for the turn, giving each earlier call `seconds` to finish. A paused call takes its turn again."""
        record, services, earlier = self._record, self._services, self._turn
        if not record.subjects:
            return
        recorder, limit = services.recorder, self._limit()
        until = services.clock.monotonic() + limit
        if earlier.subjects:
            services.turns.leave(earlier)
        self._turn = turn = Turn(record.subjects)
        turn.overlapped, turn.follows_unfinished = earlier.overlapped, earlier.follows_unfinished
        await services.turns.take(turn, seconds, limit, lambda: self._wait_for_other_proxies(seconds, until))
        if earlier.subjects:
            asking = recorder.ledger.overlapped(record.intent, ours_too=True)
            turn.overlapped |= await recorder.attempt(record.run, asking, True)

    def linger(self) -> None:
        """Let other calls go ahead, but have them know that this one may still land."""
        self._services.turns.linger(self._turn)
        self._services.recorder.ledger.leave_turn(self._record.id)

    def leave(self) -> None:
        self._services.turns.leave(self._turn)
        self._services.recorder.ledger.leave_turn(self._record.id)

    def leaver(self) -> Callable[[], None]:
        """A function that ends this turn later, without keeping the rest of the call in memory."""
        return partial(self._services.turns.leave, self._turn)

    def note_late_look(self) -> None:
        """The turn is long over, so any call may have landed since."""
        self._turn.follows_unfinished = True

    async def was_disturbed(self, facts: Facts, follow_up: float) -> bool:
        """Whether another call overlapped this one. The ledger is asked only where the answer matters."""
        if facts.overlapped or not self._turn.subjects or not depends_on_other_calls(facts):
            return facts.overlapped
        # A call that a kill cut off may land for `follow_up` seconds, as may one that lost its reply.
        at_risk = is_overlapped(Facts(reply=facts.reply, findings=facts.findings, follows_unfinished=True))
        # Once its turn is over, only the ledger knows of this proxy's other calls too.
        ours_too, recorder = self._turn.state == "done", self._services.recorder
        asking = recorder.ledger.overlapped(self._record.intent, follow_up if at_risk else 0, ours_too=ours_too)
        return await recorder.attempt(self._record.run, asking, False)

    def _limit(self) -> float:
        """However well the line moves, a call waits only for half of the time that its caller has left."""
        deadline, now = self._deadline, self._services.clock.monotonic()
        if deadline is None or deadline <= now:
            return math.inf
        return max(0, (deadline - now) / 2 - REPLY_MARGIN_SECONDS)

    async def _wait_for_other_proxies(self, seconds: float, until: float) -> None:
        """Wait for `seconds`, and again for as long as the other proxies' calls keep finishing."""
        record, recorder, clock, turn = self._record, self._services.recorder, self._services.clock, self._turn
        ledger, subjects = recorder.ledger, record.recorded_subjects
        while True:
            # The calls behind one that gave up have waited as long, so they only try once.
            left = 0 if turn.passed_other_proxy else max(0, min(seconds, until - clock.monotonic()))
            since = clock.now()
            if await recorder.attempt(record.run, ledger.take_turn(record.id, subjects, left), True):
                turn.passed_other_proxy = False
                return
            if not left or not await recorder.attempt(
                record.run, ledger.turns_moved(subjects, since, clock.now()), False
            ):
                turn.overlapped = True
                turn.passed_other_proxy |= left == seconds
                return
