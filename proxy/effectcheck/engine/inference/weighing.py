"""What the witnesses of an inferred postcondition show together. Where they disagree, the worst counts."""

from collections.abc import Sequence

from effectcheck.compare.inferred.terms import Grade, is_empty
from effectcheck.core import excerpts
from effectcheck.core.judge import Finding
from effectcheck.core.redact import Redactor
from effectcheck.core.summary import NOT_SEEN, verified_words
from effectcheck.core.verdict import Check, Evidence, Outcome, Status
from effectcheck.engine.inference.witnesses import WatchWitness, Witness
from effectcheck.engine.looks import LookContext

NAME = "inferred"

_POSTCONDITION = "what was sent is now there, and nothing else is lost"
_MAX_REMARKS = 3
_STATUSES = {Outcome.HOLDS: Status.VERIFIED, Outcome.VIOLATED: Status.FAILED}


def finding_of(witnesses: Sequence[Witness], context: LookContext, *, writes: bool) -> Finding:
    """A call that is not known to write is never under suspicion."""
    _blame_for_missing_texts(witnesses)
    has_moved = any(witness.comparison.changed for witness in witnesses)
    grades = {witness: _grade(witness, witnesses, has_moved=has_moved, writes=writes) for witness in witnesses}
    worst = max(grades.values())
    deciding = [witness for witness in witnesses if grades[witness] is worst]
    known = [value for witness in deciding for value in (witness.comparison.before, witness.comparison.after)]
    redactor = context.redactor if worst is Grade.HOLDS else context.redactor.knowing(*known)
    changes = [witness.comparison.changed for witness in deciding]
    outcome = _outcome(worst)
    return Finding(
        name=NAME,
        status=_STATUSES.get(outcome, Status.UNKNOWN),
        evidence=tuple([_evidence(witness, grades[witness], context, redactor) for witness in witnesses]),
        inferred=True,
        says=redactor.text(_verified(deciding) if worst is Grade.HOLDS else _remarks(deciding, witnesses)),
        reads_before=worst is not Grade.NOTHING and not all(witness.is_late for witness in deciding),
        changed=True
        if True in changes or (has_moved and worst is not Grade.HOLDS)
        else None
        if None in changes
        else False,
        held_before=False if worst is Grade.HOLDS and True in changes else None,
    )


def _blame_for_missing_texts(witnesses: Sequence[Witness]) -> None:
    """A look that usually shows an argument speaks against the call, unless another look shows that text."""
    if any(witness.comparison.grade in (Grade.HOLDS, Grade.WRONG) for witness in witnesses):
        return
    seen = {trace.text for witness in witnesses for trace in witness.comparison.traces if trace.is_there}
    for witness in witnesses:
        if remarks := [trace.remark for trace in witness.misses() if trace.text not in seen]:
            witness.comparison.grade, witness.comparison.remarks = Grade.WRONG, remarks


def _grade(witness: Witness, witnesses: Sequence[Witness], *, has_moved: bool, writes: bool) -> Grade:
    grade = witness.comparison.grade
    holding = [other for other in witnesses if other.comparison.grade is Grade.HOLDS]
    if isinstance(witness, WatchWitness) and holding:
        if witness.obstacle:
            return Grade.DOUBTFUL  # something else may be lost
        if witness.comparison.changed is False and any(other.comparison.changed is not False for other in holding):
            # The server's own read may show only its cache.
            is_second_hand = all(other.is_second_hand for other in holding)
            if is_second_hand and (witness.has_moved or (witness.is_a_database and not witness.has_given_up)):
                return Grade.WRONG if witness.has_moved and grade is Grade.UNCHANGED else Grade.DOUBTFUL
    if not witness.is_of_the_thing and any(other.is_of_the_thing for other in holding) and _only_blanks(witness):
        return Grade.NOTHING  # many lists leave out what is long
    if not witness.fits and witness.comparison.changed is False and any(one.comparison.changed for one in holding):
        return Grade.NOTHING  # another kind of thing has the same id
    if grade is Grade.UNCHANGED and (has_moved or holding or not writes):
        return Grade.NOTHING
    return Grade.DOUBTFUL if grade is Grade.WRONG and not writes else grade


def _only_blanks(witness: Witness) -> bool:
    remarks = witness.comparison.remarks
    return witness.is_second_hand and bool(remarks) and all(is_empty(one.observed) for one in remarks)


def _outcome(grade: Grade) -> Outcome:
    if grade in (Grade.WRONG, Grade.UNCHANGED):
        return Outcome.VIOLATED
    return Outcome.HOLDS if grade is Grade.HOLDS else Outcome.UNDECIDABLE


def _verified(witnesses: Sequence[Witness]) -> str:
    return verified_words(
        second_hand=all(witness.is_second_hand for witness in witnesses),
        already_so=all(witness.comparison.changed is False for witness in witnesses),
    )


def _remarks(deciding: Sequence[Witness], witnesses: Sequence[Witness]) -> str:
    """The remarks of the one look that says the most. The other looks would only repeat them."""
    for witness in sorted(deciding, key=lambda one: (not one.comparison.changed, not one.is_of_the_thing)):
        remarks = (
            witness.comparison.remarks
            if witness.comparison.changed is not False
            or not _has_moved(witnesses)
            or witness.comparison.grade > Grade.PARTLY
            else []
        )
        said = [words for remark in remarks if (words := remark.words if witness.reveal else remark.hidden)]
        if said := list(dict.fromkeys(said)):
            more = len(said) - _MAX_REMARKS
            return " ".join(said[:_MAX_REMARKS]) + f" {more:,} more things differ." * (more > 0)
    if _has_moved(witnesses):
        return "Something changed, but not all that was sent could be checked."
    if all(witness.obstacle for witness in witnesses):
        return f"Its effect could not be checked: {witnesses[0].obstacle}."
    return NOT_SEEN


def _has_moved(witnesses: Sequence[Witness]) -> bool:
    return any(witness.comparison.changed for witness in witnesses)


def _evidence(witness: Witness, grade: Grade, context: LookContext, redactor: Redactor) -> Evidence:
    outcome = Outcome.UNAVAILABLE if witness.obstacle else _outcome(grade)
    checks = [
        Check(
            expression=_POSTCONDITION,
            outcome=outcome,
            cause=redactor.text(remark.hidden),
            message=redactor.text(remark.words),
            expected=expected,
            observed=observed,
        )
        for remark in witness.comparison.remarks[: 2 * _MAX_REMARKS]
        for expected, observed in [excerpts.both(remark.expected, remark.observed, redactor)]
    ]
    return Evidence(
        rule=NAME,
        outcome=outcome,
        looks=tuple([pair.looked(context) for pair in witness.pairs]),
        checks=tuple(checks)
        or (Check(expression=_POSTCONDITION, outcome=outcome, cause=redactor.text(witness.obstacle)),),
        reveal=witness.reveal,
    )
