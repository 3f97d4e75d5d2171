"""A verdict in words, for the agent: what is wrong, whether the call ran, and whether to repeat it."""

import json
from typing import Any

from msgspec import UNSET

from effectcheck.core import malformed
from effectcheck.core.call import Reply
from effectcheck.core.claims import defuse
from effectcheck.core.judge import Decision, Facts, Finding
from effectcheck.core.patterns import lazy_pattern
from effectcheck.core.verdict import Check, Evidence, Outcome, Reason, Status

_MAX_FAULTS = 3
_MAX_VALUE_CHARS = 160
_LOOK_FIRST = "Check the state before you retry or go on."
_SECOND_HAND = "This rests on the tool's own read."
# The usual checks of a learned rule, whose text would tell an agent little.
_IS_STORED = lazy_pattern(r"is_(?:stored|equivalent)\((?:args|set_fields\(args\))\.([\w.]+), [^|&]*\)$")
_SIDE_EFFECTS = lazy_pattern(r"(?:^|\|\| )side_effects\(.*\) == \[\]$")
_UNPRINTABLE = lazy_pattern(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")

_UNREACHED = "The tool could not be reached, so the call was not sent."
NOT_SENT = f"{_UNREACHED} It is safe to try again."
NOT_SENT_AFTER_LOST = f"{_UNREACHED} An earlier call on the same thing may still land. {_LOOK_FIRST}"
MATCHES = "A fresh look matches this request."
NOT_SEEN = "No rule covers this call, and no look showed its effect."
NOT_FORWARDED = "This repeat was not forwarded."
NOT_FOLLOWED = "Too many calls are pending for this verdict to be revised."
NOT_RECORDED = "This call could not be recorded in the ledger."

FIXED = {
    Reason.INTERRUPTED: f"The proxy stopped before it could judge this call, which may have run. {_LOOK_FIRST}",
    Reason.OVERLAPPED: f"Another call changed the same thing at the same time. {_LOOK_FIRST}",
    Reason.LANDED_DESPITE_ERROR: "The call did not report success, but its effect is there. Do not repeat it.",
    Reason.NO_REPLY: f"No reply came, and no effect has been seen so far. It may still land. {_LOOK_FIRST}",
    Reason.NO_RULE: "No rule covers this call, so its effect was not checked.",
    Reason.PENDING: "The effect is not visible yet, and may still land. Do not repeat the call; check again later.",
    Reason.NO_MATCH: "Nothing matched: the thing to change was not there, and nothing changed.",
}


def summarise(facts: Facts, decision: Decision) -> str:
    # After an error the agent gets no evidence, and after an overlap what was seen may be another call's doing.
    may_warn = decision.layers.operation == "OK" and decision.reason is not Reason.OVERLAPPED
    warnings = [warning for finding in facts.findings for warning in finding.warnings] if may_warn else []
    if decision.layers.content.is_failure and not facts.inferred and any(map(_is_second_hand, facts.findings)):
        warnings.append(_SECOND_HAND)
    return one_line(" ".join([_outcome(facts, decision), *warnings]))


def one_line(words: str) -> str:
    """Our words quote names and values. None of those may start a line, or pass for our marker."""
    return defuse(words if words.isprintable() else _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], words))


def _is_second_hand(finding: Finding) -> bool:
    return all(any(look.second_hand for look in witness.looks) for witness in finding.evidence)


def _outcome(facts: Facts, decision: Decision) -> str:
    reason = decision.reason
    if reason in FIXED:
        return FIXED[reason]
    if reason is Reason.TOOL_ERROR:
        return _error(facts)
    if facts.inferred:
        return _of_a_guess(facts.inferred, facts.reply, reason)
    if decision.status is Status.VERIFIED:
        return _verified(facts, decision)
    if decision.status is Status.UNKNOWN:
        outcome = Outcome.UNAVAILABLE if reason is Reason.UNAVAILABLE else Outcome.UNDECIDABLE
        return f"The tool replied, but its effect could not be checked: {why_unknown(facts.unknown(outcome))}."
    failures = facts.failures(Status.CONFLICT) + facts.failures(Status.FAILED)
    faults = list(dict.fromkeys(fault for finding in failures for fault in _faults(finding)))
    if len(faults) > _MAX_FAULTS:
        faults[_MAX_FAULTS:] = [f"{len(faults) - _MAX_FAULTS} more checks failed."]
    return " ".join([*faults, _advice(decision)])


def _of_a_guess(finding: Finding, reply: Reply, reason: Reason) -> str:
    if reason is Reason.SUSPECT:
        return f"{finding.says} The call ran: check before you go on."
    if reason is Reason.UNCONFIRMED and reply is Reply.ACCEPTED:
        return FIXED[Reason.PENDING]
    return finding.says


def standing_summary(finding: Finding) -> str:
    """How an obligation stands. It never holds the expected value."""
    required = finding.describe.rstrip(".")
    if finding.status is Status.VERIFIED:
        return f"Met: {required}." if required else "Met."
    state = {
        Status.UNKNOWN: f"Could not be checked: {why_unknown([finding])}.",
        Status.FAILED: "Not met.",
        Status.CONFLICT: "Its witnesses disagree.",
    }[finding.status]
    if finding.status.is_failure:
        state = " ".join(filter(None, [state, *_malformed(finding), finding.blamed]))
    return one_line(f"{state} Required: {required}." if required else state)


def why_unknown(findings: list[Finding]) -> str:
    for finding in findings:
        for check in (check for witness in finding.evidence for check in witness.checks if check.cause):
            if finding.obligation and check.outcome is Outcome.UNDECIDABLE:
                words = f"the obligation {finding.name} cannot be evaluated"  # the cause may quote the answer
                return ": ".join([words, *_malformed(finding)[:1]]).rstrip(".")
            return check.cause.rstrip(".")
    return "there is no evidence"


def describe_check(check: Check) -> str:
    """A violation with its values, for whoever may see them."""
    if check.message:
        return check.message
    if check.expected is UNSET or check.observed is UNSET:
        return f"`{check.expression}` does not hold."
    expected, observed = _around_difference(_show(check.expected), _show(check.observed))
    if stored := _IS_STORED.search(check.expression):
        return f"You sent {stored[1]} {expected}, but the look shows {observed}."
    if _SIDE_EFFECTS.search(check.expression) and check.expected == []:
        return f"What the call did not name has lost its value: {observed}."
    shown = check.expression
    if len(shown) > _MAX_VALUE_CHARS:  # it would bury the values
        shown = shown[: _MAX_VALUE_CHARS // 4] + "…"
    only_by_type = expected != observed and expected.strip('"') == observed.strip('"')
    hint = " Only their types differ." if only_by_type else ""
    return f"`{shown}` does not hold: expected {expected}, observed {observed}.{hint}"


def _error(facts: Facts) -> str:
    if facts.reply is Reply.REFUSED:
        return "The tool refused the call, and nothing was checked. If a part of it may have run, check that first."
    if facts.changed:
        return f"The tool reported an error, yet something changed. {_LOOK_FIRST}"
    if facts.refusal and facts.untouched:
        return "The tool turned the call down, and no change was seen. It is safe to try again."
    if facts.changed is False and facts.footprint_is_empty is not False:
        return f"The tool reported an error. No change was seen so far, but the call may have run. {_LOOK_FIRST}"
    return f"The tool reported an error. {_LOOK_FIRST}"


def verified_words(*, second_hand: bool, already_so: bool) -> str:
    """Most calls end so, and the model pays for each word."""
    if already_so:
        return "It was already so, by the tool's own read." if second_hand else "It was already so."
    return "The tool's own read agrees." if second_hand else MATCHES


def _verified(facts: Facts, decision: Decision) -> str:
    second_hand = any(map(_is_second_hand, facts.findings))
    if decision.scope == "request":
        return verified_words(second_hand=second_hand, already_so=decision.reason is Reason.ALREADY_SO)
    met = ", ".join(finding.name for finding in facts.findings if finding.obligation)
    by = ", by the tool's own read" * second_hand
    return f"The obligation {met} is met{by}." + " Others may not be." * (decision.layers.goal is not Status.VERIFIED)


def _faults(finding: Finding) -> list[str]:
    if finding.obligation:
        state = "has witnesses that disagree" if finding.status is Status.CONFLICT else "is not met"
        required = f" Required: {finding.describe.rstrip('.')}." if finding.describe else ""
        words = [f"The obligation {finding.name} {state}.", *_malformed(finding), finding.blamed]
        return [" ".join(filter(None, words)) + required]
    failed = finding.failed_checks(preserves=False) or finding.failed_checks(preserves=True)
    faults = [_fault(witness, check) for witness, check in failed]
    if finding.status is Status.CONFLICT:
        agreeing = next(witness for witness in finding.evidence if witness.outcome is Outcome.HOLDS)
        one, other = _sources(agreeing), _sources(failed[0][0])
        if one == other:
            one, other = f"One witness in {one}", "another"
        faults.insert(0, f"{one} shows the effect, but {other} does not.")
    return faults


def _malformed(finding: Finding) -> list[str]:
    causes = " ".join(check.cause for witness in finding.evidence for check in witness.checks)
    return list(dict.fromkeys(malformed.sentences_in(causes)))


def _fault(witness: Evidence, check: Check) -> str:
    if witness.reveal:
        return describe_check(check)
    return check.cause or f"`{check.expression}` does not hold in {_sources(witness)}."


def _sources(witness: Evidence) -> str:
    return " and ".join(dict.fromkeys(look.source for look in witness.looks))


def _advice(decision: Decision) -> str:
    if decision.reason is Reason.COLLATERAL:
        return "The call ran: do not repeat it. Repair the damage, or tell the user."
    if decision.reason is Reason.OBLIGATION_UNMET:
        return "The call ran, and repeating it as it was will not help. Correct the result."
    if decision.reason is Reason.MISMATCH and decision.changed is False:
        return f"The call ran, but no change was seen. It may have acted elsewhere. {_LOOK_FIRST}"
    return "The call ran, so check the state before you retry or go on."


def _show(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=repr)


def _around_difference(left: str, right: str) -> tuple[str, str]:
    """Cut two long texts down to the place where they first differ."""
    if max(len(left), len(right)) <= _MAX_VALUE_CHARS:
        return left, right
    same = next((i for i, (a, b) in enumerate(zip(left, right, strict=False)) if a != b), min(len(left), len(right)))
    start = max(0, same - _MAX_VALUE_CHARS // 4)
    end = start + _MAX_VALUE_CHARS

    def cut(text: str) -> str:
        return ("…" if start else "") + text[start:end] + ("…" if len(text) > end else "")

    return cut(left), cut(right)
