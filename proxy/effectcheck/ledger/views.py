"""What readers ask for, and what they get."""

from msgspec import Struct

from effectcheck.core.records import Entry, Run
from effectcheck.core.verdict import Reason, Status


class Filter(Struct, frozen=True, kw_only=True):
    """Calls, by their latest verdicts. Each field that is set must match."""

    run: str | None = None
    """Every run that has had this name."""
    run_id: int | None = None
    status: Status | None = None
    reason: Reason | None = None
    tool: str | None = None
    since: float | None = None
    """Started then or later."""
    until: float | None = None
    """Started before then."""
    search: str | None = None
    """Each of its words stands somewhere in the call's tool, subjects, arguments or summary, in either case."""
    subject: str | None = None
    """The call touched the subject of this name, or something within it."""


class Page(Struct, frozen=True):
    entries: list[Entry]
    next: str | None
    """Pass it as `after` to get the next page. None on the last."""


class RunSummary(Struct, frozen=True, kw_only=True):
    run: Run
    counts: dict[Status, int]
    """Every status is a key."""
    in_flight: int


class Bucket(Struct, frozen=True):
    """The calls that started in one stretch of time."""

    start: float
    counts: dict[Status, int]
    """Every status is a key."""
