"""What the engine needs of a ledger. A run's name means the open run of that name."""

from collections.abc import Sequence
from typing import Protocol

from effectcheck.core.observer import Subject
from effectcheck.core.records import Activity, Declaration, Entry, Gap, Intent, Run, Standing, Submission


class LedgerError(Exception):
    """The ledger cannot be read or written. The message names the cause, and holds no secret."""


class Ledger(Protocol):
    """Each method answers within about a second, or raises `LedgerError`. A later call tries afresh.

    A method that writes has committed when it returns, and opens the run if none of that name is open.
    """

    async def open_run(self, name: str, owner: str | None) -> Run:
        """The run, with its declarations. One that has no owner yet gets this one."""

    async def find_run(self, name: str) -> Run | None: ...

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

    async def begin(self, intent: Intent) -> None:
        """Store the intent. If this proxy dies before `finish`, every reader sees the call as interrupted."""

    async def withdraw(self, call: str) -> None:
        """Forget an intent that had no effect to judge."""

    async def finish(self, entry: Entry) -> None:
        """Store a verdict, whether or not its intent was stored. Earlier revisions are kept; the same is replaced."""

    async def last_like(self, run: str, fingerprint: str) -> Entry | None:
        """The latest judged or interrupted call with this fingerprint."""

    async def note_gap(self, gap: Gap) -> None: ...

    async def declare(self, run: str, declaration: Declaration) -> Declaration:
        """Record it, and return the one that stands: of those with one name and digest, the first."""

    async def mark(self, run: str, standing: Standing) -> None:
        """Add to an obligation's history, unless its last entry has the same status and neither is from a call."""

    async def submit(self, run: str, submission: Submission) -> None: ...

    async def submissions(self, run: str) -> list[Submission]:
        """Each witness's latest, unless a call of the run was in flight then or has begun since."""

    async def activity(self, run: str) -> Activity:
        """Raises `LedgerError` also when the ledger can be read but not written."""

    async def failed_writes(self, run: str) -> list[tuple[Entry, bool]]:
        """The calls whose latest verdict is mismatch, collateral or CONFLICT, oldest first.

        With each, whether every one of its subjects has had a VERIFIED call since.
        """

    async def close(self) -> None: ...
