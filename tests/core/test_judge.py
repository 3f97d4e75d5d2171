"""Every row of the verdict table, and the order of the rows."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from effectcheck.core.call import Reply
from effectcheck.core.judge import TABLE, Facts, Finding, judge, postcondition_status
from effectcheck.core.summary import summarise
from effectcheck.core.verdict import Check, Evidence, Layers, Outcome, Reason, Status, worst

HOLDS, VIOLATED, UNAVAILABLE, UNDECIDABLE = Outcome.HOLDS, Outcome.VIOLATED, Outcome.UNAVAILABLE, Outcome.UNDECIDABLE


def finding(*outcomes, preserves=False, **known):
    evidence = tuple(Evidence(outcome=o, checks=(Check(outcome=o, preserves=preserves),)) for o in outcomes)
    return Finding(name="n", status=postcondition_status(evidence), evidence=evidence, **known)


def facts(*findings, reply=Reply.OK, **known):
    return Facts(reply=reply, findings=findings, **known)


LANDED = finding(HOLDS, changed=True, held_before=False)
ROWS = [
    (facts(finding(HOLDS), interrupted=True), "UNKNOWN interrupted"),
    (facts(finding(VIOLATED), overlapped=True), "UNKNOWN overlapped"),
    (facts(finding(HOLDS, reads_before=True), overlapped=True), "UNKNOWN overlapped"),
    (facts(LANDED, reply=Reply.NONE, overlapped=True), "UNKNOWN overlapped"),
    (facts(finding(VIOLATED), follows_unfinished=True), "UNKNOWN overlapped"),
    (facts(finding(HOLDS, relative=True), follows_unfinished=True), "UNKNOWN overlapped"),
    (facts(finding(HOLDS), overlapped=True), "VERIFIED observed"),
    (facts(LANDED, reply=Reply.ERROR), "VERIFIED landed_despite_error"),
    (facts(LANDED, reply=Reply.NONE), "VERIFIED landed_despite_error"),
    (facts(LANDED, reply=Reply.REFUSED), "FAILED tool_error"),
    (facts(finding(HOLDS, changed=False), reply=Reply.ERROR), "FAILED tool_error"),
    (facts(finding(HOLDS), reply=Reply.ERROR), "FAILED tool_error"),
    (facts(reply=Reply.ERROR), "FAILED tool_error"),
    (facts(finding(VIOLATED), reply=Reply.NONE), "UNKNOWN no_reply"),
    (facts(finding(HOLDS, changed=False), reply=Reply.NONE), "UNKNOWN no_reply"),
    (facts(), "UNKNOWN no_rule"),
    (facts(finding(VIOLATED, inferred=True)), "UNKNOWN suspect"),
    (facts(finding(VIOLATED, inferred=True), reply=Reply.ACCEPTED), "UNKNOWN unconfirmed"),
    (facts(finding(UNDECIDABLE, inferred=True)), "UNKNOWN unconfirmed"),
    (
        facts(finding(VIOLATED, inferred=True, changed=False), reply=Reply.ERROR, error_by_words=True),
        "FAILED tool_error",
    ),
    (facts(finding(VIOLATED, inferred=True, changed=True), reply=Reply.ERROR, error_by_words=True), "UNKNOWN suspect"),
    (facts(finding(HOLDS, inferred=True, changed=True)), "VERIFIED observed"),
    (facts(finding(VIOLATED), reply=Reply.ACCEPTED), "UNKNOWN pending"),
    (facts(finding(VIOLATED, may_lag=True)), "UNKNOWN pending"),
    (facts(finding(HOLDS, VIOLATED, settled=False)), "UNKNOWN pending"),
    (facts(finding(VIOLATED, may_lag=True), finding(VIOLATED)), "FAILED mismatch"),
    (facts(finding(HOLDS, VIOLATED), finding(VIOLATED)), "CONFLICT witnesses_disagree"),
    (facts(finding(VIOLATED, UNAVAILABLE)), "FAILED mismatch"),
    (facts(finding(VIOLATED, preserves=True)), "FAILED collateral"),
    (facts(finding(VIOLATED, preserves=True), finding(VIOLATED)), "FAILED mismatch"),
    (facts(finding(HOLDS), finding(VIOLATED, obligation=True)), "FAILED obligation_unmet"),
    (facts(finding(HOLDS, UNAVAILABLE)), "UNKNOWN unavailable"),
    (facts(finding(HOLDS), finding(UNDECIDABLE)), "UNKNOWN undecidable"),
    (facts(finding(VIOLATED, no_target=True, changed=False)), "UNKNOWN no_match"),
    (facts(finding(HOLDS, no_target=True, changed=False)), "UNKNOWN no_match"),
    (facts(finding(HOLDS, changed=False)), "VERIFIED already_so"),
    (facts(finding(HOLDS, HOLDS, changed=True)), "VERIFIED observed"),
    (facts(finding()), "UNKNOWN undecidable"),
]


@pytest.mark.parametrize(("known", "want"), ROWS, ids=[want for _, want in ROWS])
def test_the_first_row_that_fits_decides(known, want):
    decision = judge(known)
    assert f"{decision.status} {decision.reason}" == want


def test_the_table_has_one_row_for_each_reason_and_each_is_tested():
    assert [reason for _, _, reason in TABLE] == list(Reason)
    assert {want.split()[1] for _, want in ROWS} == set(Reason)


def test_statuses_combine_to_the_worst_and_nothing_is_unknown():
    assert worst([Status.VERIFIED, Status.UNKNOWN]) is Status.UNKNOWN
    assert worst([Status.UNKNOWN, Status.FAILED]) is Status.FAILED
    assert worst([Status.CONFLICT, Status.FAILED]) is Status.CONFLICT
    assert worst([]) is Status.UNKNOWN


@pytest.mark.parametrize(
    ("known", "layers", "scope"),
    [
        (facts(finding(HOLDS)), "OK OK VERIFIED UNKNOWN", "request"),
        (facts(finding(HOLDS, obligation=True), obligations=1), "OK OK VERIFIED VERIFIED", "obligation"),
        (facts(finding(HOLDS, obligation=True), obligations=2), "OK OK VERIFIED UNKNOWN", "obligation"),
        (facts(finding(VIOLATED, obligation=True), obligations=1), "OK OK FAILED FAILED", "obligation"),
        (facts(reply=Reply.NONE), "FAILED UNKNOWN UNKNOWN UNKNOWN", "request"),
        (facts(LANDED, reply=Reply.ERROR), "OK FAILED VERIFIED UNKNOWN", "request"),
    ],
)
def test_the_four_layers_are_never_collapsed(known, layers, scope):
    decision = judge(known)
    assert (decision.layers, decision.scope) == (Layers(*layers.split()), scope)


FLAGS = ("obligation", "reads_before", "relative", "no_target", "may_lag", "settled", "preserves")
SENT = [reply for reply in Reply if reply is not Reply.UNSENT]
MAYBE = st.none() | st.booleans()
FINDINGS = st.builds(
    lambda outcomes, flags: finding(*outcomes, **flags),
    st.lists(st.sampled_from(Outcome), max_size=3),
    st.fixed_dictionaries({**dict.fromkeys(FLAGS, st.booleans()), "changed": MAYBE, "held_before": MAYBE}),
)


@given(st.lists(FINDINGS, max_size=3), st.sampled_from(SENT), st.booleans(), st.booleans())
def test_verified_needs_every_witness_and_failed_needs_a_violation_or_an_error(findings, reply, overlapped, follows):
    known = facts(*findings, reply=reply, overlapped=overlapped, follows_unfinished=follows)
    outcomes = [witness.outcome for found in findings for witness in found.evidence]

    decision = judge(known)

    assert summarise(known, decision)
    if decision.status is Status.VERIFIED:
        assert set(outcomes) == {HOLDS} and all(found.evidence for found in findings)
    if decision.status.is_failure:
        assert VIOLATED in outcomes or reply in (Reply.ERROR, Reply.REFUSED)
