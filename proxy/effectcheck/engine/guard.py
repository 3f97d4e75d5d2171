"""The retry guard: a repeat of a call that landed, but whose reply was lost, is not forwarded."""

from msgspec.structs import replace

from effectcheck.core.call import Reply
from effectcheck.core.judge import Facts, judge
from effectcheck.core.verdict import Reason, Status
from effectcheck.engine import snapshot
from effectcheck.engine.call_record import CallRecord
from effectcheck.engine.services import Services

WINDOW_SECONDS = 3600
"""After this long the same call is taken for a new wish."""


async def landed_before(record: CallRecord, services: Services) -> Facts | None:
    """Judge the lost call on its own look before, and on this call's look before as its look after."""
    recorder = services.recorder
    if not record.intent.fingerprint:
        return None
    lost = await recorder.attempt(record.run, recorder.ledger.last_like(record.run, record.intent.fingerprint), None)
    if lost is None or not lost.reply_lost or lost.intent.started < services.clock.now() - WINDOW_SECONDS:
        return None
    earlier = {kept.name: kept for kept in snapshot.read(lost.intent.snapshot)}
    findings = []
    for evaluation in record.guarded:
        if evaluation.postcondition.name not in earlier:
            return None
        replay = evaluation.replay()
        earlier[evaluation.postcondition.name].restore(replay)
        findings.append(replay.finding(settled=True, failed=True))
    facts = Facts(reply=Reply.NONE, findings=tuple(findings), obligations=record.obligations)
    if judge(facts).reason is not Reason.LANDED_DESPITE_ERROR:
        return None
    if lost.verdict.status is not Status.VERIFIED and any(finding.relative for finding in findings):
        # A balance that is 10 lower may be another call's doing.
        disturbed = recorder.ledger.overlapped(lost.intent, ours_too=True)
        if await recorder.attempt(record.run, disturbed, True):
            return None
    record.intent = replace(record.intent, snapshot=lost.intent.snapshot)  # in case this answer is lost too
    return facts
