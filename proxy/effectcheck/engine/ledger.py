"""What the engine needs of a ledger. A run's name means the open run of that name."""

from collections.abc import Sequence
from typing import Protocol

from effectcheck.core.observer import Subject
from effectcheck.core.records import Activity, Declaration, Entry, Gap, Intent, Milestone, Run, Standing, Submission
from effectcheck.core.verdict import Status


class LedgerError(Exception):
    """The ledger cannot be read or written. The message names the cause, and holds no secret."""


class Ledger(Protocol):
    """Each method answers within about a second, or raises `LedgerError`. A later call tries afresh.

    A method that writes has committed when it returns, and opens the run if none of that name is open.
    """

    async def open_run(self, name: str, owner: str | None) -> Run:
        """The run, with its declarations. One that has no owner yet gets this one."""

    async def find_run(self, name: str) -> Run | None: ...

    async def close_run(self, name: str, *, unless: Activity | None = None) -> Run | None:
        """Close the run, if one is open. With `unless`, not if it has had a call since that was read."""

    async def milestones(self, run: str) -> dict[Milestone, float]: ...

    async def set_milestone(self, run: str, milestone: Milestone, at: float) -> None:
        """It opens no run."""

    async def write_times(self, run: str) -> tuple[float, float] | None:
        """When the run's first write and its last one started, as far as calls and gaps show. None with no write."""

    async def take_turn(self, call: str, subjects: Sequence[Subject], seconds: float) -> bool:
        """Wait until no other proxy holds one of the subjects, or a prefix or an extension of one, and hold them.

        False if that takes over `seconds`. Calls of this proxy never keep each other waiting here.
        """

    def leave_turn(self, call: str) -> None:
        """Give up what the call holds, if anything. Never raises."""

    async def overlapped(self, intent: Intent, lately: float = 0, *, ours_too: bool = False) -> bool:
        """Whether another call on a conflicting subject was unfinished at any time since this one started.

        An interrupted call counts as unfinished for `lately` seconds from its start.
        Without `ours_too`, only the calls of other proxies count.
        """

    async def turns_moved(self, subjects: Sequence[Subject], since: float, now: float) -> bool:
        """Whether other proxies finished a call on a conflicting subject in this time, and none ran all through it."""

    async def begin(self, intent: Intent) -> None:
        """Store the intent. If this proxy dies before `finish`, every reader sees the call as interrupted."""

    async def withdraw(self, call: str) -> None:
        """Forget an intent that had no effect to judge."""

    async def finish(self, entry: Entry) -> None:
        """Store a verdict, whether or not its intent was stored. Earlier revisions are kept; the same is replaced."""

    async def last_like(self, run: str, fingerprint: str) -> Entry | None:
        """The latest judged or interrupted call with this fingerprint."""

    async def verified_since(self, intent: Intent) -> list[Intent]:
        """The first VERIFIED calls of its tool in its run that began after it, and may have had its subject."""

    async def note_gap(self, gap: Gap) -> None: ...

    def flag_unrecorded(self, run: str) -> None:
        """Show other processes that this proxy has calls that it cannot store. It needs no write, and never raises.

        If the proxy ends with the flag up, the run has a gap.
        """

    def clear_unrecorded(self) -> None: ...

    async def declare(self, run: str, declaration: Declaration) -> Declaration:
        """Record it, and return the one that stands: of those with one name and digest, the first."""

    async def amend(self, run: str, old: Declaration, new: Declaration) -> Declaration:
        """Replace an incomplete declaration, unless another proxy has done so first. Returns the one that stands."""

    async def obligation_statuses(self, run: Run) -> list[Status]:
        """How each of the run's declarations stood at its last look."""

    async def mark(self, run: str, standing: Standing) -> None:
        """Add to an obligation's history, unless its last entry has the same status and neither is from a call."""

    async def submit(self, run: str, submission: Submission) -> None: ...

    async def submissions(self, run: str) -> list[Submission]:
        """Each witness's latest, unless a call of the run was in flight then or has begun since."""

    async def activity(self, run: str) -> Activity:
        """Raises `LedgerError` also when the ledger can be read but not written."""

    async def failed_writes(self, run: str) -> list[Entry]:
        """The calls that failed or ended with no outcome, and have not been seen repaired. Oldest first."""

    async def failed_subjects(self, run: str) -> dict[str, tuple[Subject, ...]]:
        """The subjects of the latest of those, by id, newest first. It is quick enough to ask at each write."""

    async def suspects(self, run: Run, limit: int) -> tuple[int, list[Entry]]:
        """How many of its calls are `suspect`, and the latest of them, oldest first."""

    async def revisions(self, call: str) -> list[Entry]:
        """Every verdict on a call, oldest first."""

    async def note_repair(self, run: str, call: str) -> None:
        """The call's conditions were seen to hold, so it is no longer a failed write."""

    async def close(self) -> None: ...
