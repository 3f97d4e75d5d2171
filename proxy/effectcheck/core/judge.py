"""The judge: from what is known of a call to its status. Pure, and the only place where a status is chosen."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from effectcheck.core.call import Reply
from effectcheck.core.verdict import Check, Evidence, Layers, Outcome, Reason, Status

_GRAVITY = (Outcome.HOLDS, Outcome.UNDECIDABLE, Outcome.UNAVAILABLE, Outcome.VIOLATED)


def witness_outcome(checks: tuple[Check, ...]) -> Outcome:
    """One violation is enough; holding takes every check, and at least one."""
    return max([check.outcome for check in checks] or [Outcome.UNDECIDABLE], key=_GRAVITY.index)


def postcondition_status(evidence: tuple[Evidence, ...]) -> Status:
    outcomes = {witness.outcome for witness in evidence}
    if Outcome.VIOLATED in outcomes:
        return Status.CONFLICT if Outcome.HOLDS in outcomes else Status.FAILED
    return Status.VERIFIED if outcomes == {Outcome.HOLDS} else Status.UNKNOWN


class Finding(Struct, frozen=True, kw_only=True, gc=False):
    """One postcondition, evaluated."""

    name: str
    status: Status
    evidence: tuple[Evidence, ...]
    obligation: bool = False
    describe: str = ""
    reads_before: bool = False
    relative: bool = False
    """Its effect is measured from `before`, so another call's could pass for it."""
    changed: bool | None = None
    """Whether anything that it reads differs from before. None without a look before."""
    untouched: bool = False
    """All that it looked at is as it was, and cannot lag. Worked out only where no reply claims success."""
    held_before: bool | None = None
    """Worked out only after an error or no reply, where it decides whether the call landed."""
    no_target: bool = False
    """The thing to update or delete was not there, before or after."""
    may_lag: bool = False
    """Every violated witness looked at a source that is marked eventual."""
    settled: bool = True
    """False while its settle window is open."""
    blamed: str = ""
    """A sentence for the agent, with the changes in watched sources that violate it."""
    warnings: tuple[str, ...] = ()
    """What else the agent should know."""
    inferred: bool = False
    """No rule covers the call, so the postcondition is a guess, and its violation makes no error."""
    says: str = ""
    """Of an inferred one, what was found, in words that the agent may read."""

    def failed_checks(self, *, preserves: bool) -> list[tuple[Evidence, Check]]:
        return [
            (witness, check)
            for witness in self.evidence
            for check in witness.checks
            if check.outcome is Outcome.VIOLATED and check.preserves is preserves
        ]


class Facts(Struct, kw_only=True):
    """All that the judge knows of a call."""

    reply: Reply
    findings: tuple[Finding, ...] = ()
    """Of the rules and obligations that match the call."""
    error_by_words: bool = False
    """The same as `Receipt.error_by_words`."""
    refusal: bool = False
    """The tool's error plainly says that it turned the call down."""
    footprint_is_empty: bool | None = None
    """Whether the watched sources are known to be as they were. None if nothing is watched."""
    overlapped: bool = False
    """Another call ran on its subject between its looks."""
    follows_unfinished: bool = False
    """An earlier call on its subject has no outcome yet, and may land at any time."""
    interrupted: bool = False
    obligations: int = 0
    """How many the run has, matched or not."""
    violated: list[Finding] = []
    """This and the next follow from `findings`. Most rows of the table ask for them."""
    all_hold: bool = False
    inferred: Finding | None = None

    def __post_init__(self) -> None:
        self.all_hold = {finding.status for finding in self.findings} == {Status.VERIFIED}
        self.violated = [] if self.all_hold else [f for f in self.findings if f.status.is_failure and not f.no_target]
        self.inferred = self.findings[0] if self.findings and self.findings[0].inferred else None
        if self.error_by_words and self.all_hold and self.changed is None:
            self.reply = Reply.OK  # the effect is there, and no look before says that it already was
        elif self.error_by_words and self.inferred and self.changed and not self.all_hold:
            self.reply = Reply.OK  # the words may be data, since something did change

    @property
    def changed(self) -> bool | None:
        own = {finding.changed for finding in self.findings if not finding.obligation}
        if self.overlapped or not own:
            return None
        return True if True in own else None if None in own else False

    @property
    def untouched(self) -> bool:
        """Whether the looks show that the call has done nothing so far."""
        own = [finding.untouched for finding in self.findings if not finding.obligation]
        if not own or self.inferred or self.footprint_is_empty is False:
            return False  # with no rule, nothing says where the call would show
        return all(own) and not self.overlapped and not self.follows_unfinished

    def awaited(self, finding: Finding) -> bool:
        """Whether more time could mend this violation."""
        return self.reply is Reply.ACCEPTED or finding.may_lag or not finding.settled

    def failures(self, status: Status, *, obligation: bool | None = None) -> list[Finding]:
        """The violations that no waiting excuses."""
        return [
            finding
            for finding in self.violated
            if finding.status is status and obligation in (None, finding.obligation) and not self.awaited(finding)
        ]

    def unknown(self, outcome: Outcome) -> list[Finding]:
        return [
            finding
            for finding in self.findings
            if finding.status is Status.UNKNOWN
            and not finding.no_target
            and any(witness.outcome is outcome for witness in finding.evidence)
        ]


def is_overlapped(facts: Facts) -> bool:
    """Whether another call may be the cause of what was seen."""
    if facts.violated:
        return facts.overlapped or (facts.follows_unfinished and facts.reply not in (Reply.ERROR, Reply.NONE))
    if facts.follows_unfinished and any(finding.relative for finding in facts.findings):
        return True
    return facts.overlapped and (_landed(facts) or any(f.reads_before for f in facts.findings))


def depends_on_other_calls(facts: Facts) -> bool:
    """Whether the verdict could change if another call turned out to have overlapped this one."""
    return bool(facts.violated) or any(f.reads_before or f.held_before is False for f in facts.findings)


def may_still_land(reason: Reason, facts: Facts) -> bool:
    if facts.inferred and facts.reply is Reply.ACCEPTED:
        return not facts.all_hold
    if reason is Reason.OVERLAPPED:  # what was seen may be the other call's doing
        return facts.reply in (Reply.NONE, Reply.ACCEPTED) or any(map(facts.awaited, facts.violated))
    return reason in (Reason.PENDING, Reason.NO_REPLY) or (reason is Reason.NO_RULE and facts.reply is Reply.ACCEPTED)


def _landed(facts: Facts) -> bool:
    return (
        facts.reply in (Reply.ERROR, Reply.NONE)
        and facts.all_hold
        and any(finding.held_before is False and finding.changed for finding in facts.findings)
    )


def _broken_rules(facts: Facts) -> list[Finding]:
    return facts.failures(Status.FAILED, obligation=False)


def _misses_effect(facts: Facts) -> bool:
    return any(rule.failed_checks(preserves=False) for rule in _broken_rules(facts))


Row = tuple[Callable[[Facts], object], Status, Reason]

TABLE: tuple[Row, ...] = (
    (lambda f: f.interrupted, Status.UNKNOWN, Reason.INTERRUPTED),
    (is_overlapped, Status.UNKNOWN, Reason.OVERLAPPED),
    (_landed, Status.VERIFIED, Reason.LANDED_DESPITE_ERROR),
    (lambda f: f.reply in (Reply.ERROR, Reply.REFUSED), Status.FAILED, Reason.TOOL_ERROR),
    (lambda f: f.reply is Reply.NONE, Status.UNKNOWN, Reason.NO_REPLY),
    (lambda f: not f.findings, Status.UNKNOWN, Reason.NO_RULE),
    (lambda f: f.inferred and f.violated and f.reply is Reply.OK, Status.UNKNOWN, Reason.SUSPECT),
    (lambda f: f.inferred and not f.all_hold, Status.UNKNOWN, Reason.UNCONFIRMED),
    (lambda f: f.violated and all(map(f.awaited, f.violated)), Status.UNKNOWN, Reason.PENDING),
    (lambda f: f.violated and f.failures(Status.CONFLICT), Status.CONFLICT, Reason.WITNESSES_DISAGREE),
    (lambda f: f.violated and _misses_effect(f), Status.FAILED, Reason.MISMATCH),
    (lambda f: f.violated and _broken_rules(f), Status.FAILED, Reason.COLLATERAL),
    (lambda f: f.violated and f.failures(Status.FAILED, obligation=True), Status.FAILED, Reason.OBLIGATION_UNMET),
    (lambda f: not f.all_hold and f.unknown(Outcome.UNAVAILABLE), Status.UNKNOWN, Reason.UNAVAILABLE),
    (lambda f: not f.all_hold and f.unknown(Outcome.UNDECIDABLE), Status.UNKNOWN, Reason.UNDECIDABLE),
    (lambda f: any(finding.no_target for finding in f.findings), Status.UNKNOWN, Reason.NO_MATCH),
    (lambda f: f.all_hold and f.changed is False, Status.VERIFIED, Reason.ALREADY_SO),
    (lambda f: f.all_hold, Status.VERIFIED, Reason.OBSERVED),
)
"""The first row that fits decides."""

_OPERATION: dict[Reply, Literal["OK", "FAILED", "UNKNOWN"]] = {
    Reply.OK: "OK",
    Reply.ACCEPTED: "OK",
    Reply.ERROR: "FAILED",
    Reply.REFUSED: "FAILED",
    Reply.NONE: "UNKNOWN",
}


class Decision(Struct, frozen=True):
    status: Status
    reason: Reason
    scope: Literal["request", "obligation"]
    changed: bool | None
    layers: Layers


def judge(facts: Facts) -> Decision:
    status, reason = _first_row(facts)
    # A tool's error says nothing of the content, and what we saw must not leak through the layer.
    content = Status.UNKNOWN if reason is Reason.TOOL_ERROR else status
    transport: Literal["OK", "FAILED"] = "FAILED" if facts.reply is Reply.NONE else "OK"
    declared = [finding for finding in facts.findings if finding.obligation]
    layers = Layers(transport, _OPERATION[facts.reply], content, _goal(facts, declared, content))
    return Decision(status, reason, "obligation" if declared else "request", facts.changed, layers)


def _first_row(facts: Facts) -> tuple[Status, Reason]:
    for fits, status, reason in TABLE:
        if fits(facts):
            return status, reason
    return Status.UNKNOWN, Reason.UNDECIDABLE


def _goal(facts: Facts, declared: list[Finding], content: Status) -> Status:
    if content.is_failure and any(f.status.is_failure and not facts.awaited(f) for f in declared):
        return Status.FAILED
    if content is Status.VERIFIED and declared and len(declared) == facts.obligations:
        return Status.VERIFIED
    return Status.UNKNOWN
