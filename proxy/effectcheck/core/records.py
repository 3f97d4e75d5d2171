"""What the ledger keeps. Values in these records are already redacted and bounded. Times are Unix seconds."""

from enum import StrEnum
from typing import Any, Literal

from msgspec import UNSET, Struct

from effectcheck.core.call import WireName
from effectcheck.core.observer import Subject
from effectcheck.core.summary import FIXED
from effectcheck.core.verdict import Evidence, Layers, Mode, Outcome, Reason, Status, Verdict

OPERATOR = "operator"
"""The owner of a run that a config or a flag named."""


class Intent(Struct, frozen=True, kw_only=True, gc=False):
    """A mutation, stored before it goes upstream."""

    id: str
    """A ULID, so ids sort by time."""
    run: str
    wire: WireName
    tool: str
    started: float
    """When the look before began."""
    mode: Mode
    args: Any = None
    subjects: tuple[Subject, ...] = ()
    trace_id: str = ""
    span_id: str = ""
    mcp_client: str = ""
    """What the MCP client that made the call calls itself. `doctor` tells clients apart by it."""
    fingerprint: str = ""
    """Under a retry guard, the same for a call and its repeats."""
    snapshot: bytes | None = None
    """What is needed to judge the call again: under a retry guard, and while in flight in a run with obligations."""
    client: str = ""
    """The coding agent whose hooks reported the call."""
    touched: dict[str, str] = {}
    """As in `Entry`, as far as that is known before the call."""


class InferredLook(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One look that inference took, and what it found."""

    name: str
    kind: str
    """Of its source, or `watch` for a watched one, which `name` then names."""
    shows: str
    """`nothing`, `partly`, `unchanged`, `holds`, `doubtful` or `wrong`."""
    changed: bool | None = None
    query: Any = None
    """As a rule would write it under `observe`."""
    root: str = ""
    """For a look at a file, the root folder that it lies in."""
    address: list[str] = []
    """The arguments that say where to look."""
    thing: Any = None
    """The way to the thing in the answer: keys, and for an item of a list, a map of what identifies it."""
    places: Any = {}
    """By the dotted path of each argument that was compared, its path in the thing. The verb's state is under ""."""
    before: Any = UNSET
    after: Any = UNSET
    """The thing, or None where it is not there. Of a file, whether it is there."""


class Inferred(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What inference made of a call. `effectcheck learn` writes rules from it."""

    name: str
    """What calls of its kind share: a tool's name, perhaps with its action, or a route."""
    action: str
    verb: str
    writes: bool
    looks: tuple[InferredLook, ...] = ()
    source: Any = None
    """The keys of the source that leads to an HTTP or gRPC upstream."""
    error_by_words: bool = False
    """The reply had no flag, and was taken for an error by its words."""


class Entry(Struct, frozen=True, kw_only=True, gc=False):
    """A mutation with its verdict."""

    intent: Intent
    verdict: Verdict
    ended: float
    claim: Any = None
    """The tool's own reply: `text`, `json` and `status`, as far as it has them."""
    receipt: Any = None
    """The same without its claims."""
    observations: Any = None
    """Per rule, a list with one mapping per witness: `before` and `after`, each from names to fields."""
    snapshot: bytes | None = None
    """Of a write that failed or was not seen to land, what the gate needs to judge it again.

    A list of calls leaves out a large one. Ask for that call's revisions.
    """
    pending_until: float | None = None
    """The write may still land, and is being looked at again, until then."""
    reply_lost: bool = False
    """The caller never got the tool's reply."""
    inferred: Inferred | None = None
    touched: dict[str, str] = {}
    """The names of what its looks were aimed at, each with `added`, `changed`, `removed`, `unchanged` or nothing."""
    roots: dict[str, str] = {}
    """The name of each watched source that it changed, as a subject."""


def interrupted(intent: Intent) -> Entry:
    """The entry of a call whose proxy died before it was judged."""
    unknown = Status.UNKNOWN
    verdict = Verdict(
        id=intent.id,
        run=intent.run,
        tool=intent.tool,
        status=unknown,
        scope="request",
        reason=Reason.INTERRUPTED,
        changed=None,
        summary=FIXED[Reason.INTERRUPTED],
        layers=Layers("FAILED", "UNKNOWN", unknown, unknown),
    )
    return Entry(intent=intent, verdict=verdict, ended=intent.started, reply_lost=True)


def is_failed(entry: Entry) -> bool:
    """Whether the write was seen to leave something wrong."""
    verdict = entry.verdict
    if verdict.reason is Reason.TOOL_ERROR and verdict.changed and verdict.basis == "rule":
        checks = (check for witness in verdict.evidence if witness.rule for check in witness.checks)
        return any(check.preserves and check.outcome is Outcome.VIOLATED for check in checks)
    return verdict.reason in (Reason.MISMATCH, Reason.COLLATERAL, Reason.WITNESSES_DISAGREE)


def needs_recheck(entry: Entry) -> bool:
    """Whether the write failed, or ended with no outcome. A 202 that no rule covers has all the outcome it can get."""
    reason = entry.verdict.reason
    may_land = entry.pending_until is not None and reason not in (Reason.NO_RULE, Reason.UNCONFIRMED)
    return is_failed(entry) or may_land or reason is Reason.INTERRUPTED or _lost_sight(entry.verdict)


def _lost_sight(verdict: Verdict) -> bool:
    """Whether a rule's source answered before the write, and not after it."""
    return verdict.reason is Reason.UNAVAILABLE and any(
        look.before in ("found", "absent") and look.after == "unavailable"
        for witness in verdict.evidence
        if witness.rule
        for look in witness.looks
    )


class Declaration(Struct, frozen=True, kw_only=True):
    """An obligation, as it was recorded for a run. It binds the run until the run is closed."""

    name: str
    digest: str
    """Of `definition`. An obligation that was edited in the config is a second one of the same name."""
    describe: str
    definition: dict[str, Any]
    """Its keys, as in a config."""
    origin: Literal["config", "control"]
    declared: float
    baseline: bytes | None = None
    """What it reads of `before`."""
    sources: dict[str, str] = {}
    """A digest of each source that it looks at. The first release recorded none."""
    incomplete: bool = False
    """A source was down, so the baseline lacks a part. That may still be taken, ahead of the run's first write."""
    completed: float | None = None
    """When such a part was taken."""


class Standing(Struct, frozen=True, kw_only=True):
    """How an obligation stood at one look."""

    name: str
    digest: str
    status: Status
    summary: str
    """For the agent, so it holds no expected value."""
    at: float
    call: str | None = None
    """The call at which it was judged. None at the gate."""
    evidence: tuple[Evidence, ...] = ()


class Submission(Struct, frozen=True, kw_only=True):
    """An observation from outside. It cannot be taken afresh."""

    witness: str
    fields: dict[str, Any] | None
    """None says that the thing is absent."""
    at: float
    expires: float


class Gap(Struct, frozen=True, kw_only=True):
    """A stretch of time in which a proxy could not record a run's calls."""

    run: str
    since: float
    until: float
    calls: int
    cause: str


class Run(Struct, frozen=True, kw_only=True):
    id: int
    """Tells apart the runs that have had one name."""
    name: str
    owner: str | None
    """`OPERATOR`, a digest of a caller's credential, or None until someone makes a call in it."""
    opened: float
    closed: float | None = None
    declarations: tuple[Declaration, ...] = ()


class Milestone(StrEnum):
    """A moment in a run's life, by which one task is told from the next."""

    CHECKED = "checked"  # the gate was first asked
    PASSED = "passed"  # the gate was first VERIFIED
    RESUMED = "resumed"  # a proxy started when the run had had a write or a check
    LEFT_DONE = "left_done"  # a proxy ended, and nothing was open


class Activity(Struct, frozen=True, kw_only=True):
    """What the gate must know of a run's calls."""

    last_call: str | None = None
    """The id of the call that was stored last."""
    unfinished: int = 0
    """The calls that are in flight in a live proxy, or whose `pending_until` is still to come."""
    gaps: tuple[Gap, ...] = ()
    unrecorded: bool = False
    """A live proxy has calls of the run that it cannot store."""
