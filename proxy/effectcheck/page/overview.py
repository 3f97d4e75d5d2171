"""All that stands above the timeline: totals, calls to review, runs with their obligations, the chart and the tools."""

import os
from collections import Counter
from collections.abc import Sequence

from effectcheck.core.records import Declaration, Run, Standing
from effectcheck.core.verdict import Reason, Status, worst
from effectcheck.ledger import Filter, RunSummary
from effectcheck.ledger.reader import HOUR, Reader
from effectcheck.page import listing
from effectcheck.page.calls import witnesses
from effectcheck.page.diff import Data, visible

MAX_RUNS = 200
MAX_LOOKS = 1000
"""Of an obligation's history."""

_DAY = 24 * HOUR
_STEPS = (1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, HOUR, 2 * HOUR, 6 * HOUR, 12 * HOUR, _DAY, 7 * _DAY)
_MAX_BARS = 60
_MAX_COUNTED = 200_000  # a step under an hour has to count calls
_ALL_LOOKS = 2**31 - 1
_TO_REVIEW = 3
_FOR_LACK_OF_A_RULE = (Reason.NO_RULE, Reason.UNCONFIRMED, Reason.SUSPECT)


async def overview(ledger: Reader, run: str | None) -> Data:
    """Of the whole ledger, or of the runs that have had this name. Raises `LedgerError`."""
    everything = Filter(run=run)
    totals: Counter[Status] = Counter()
    for bucket in await ledger.timeline(0, step=3650 * _DAY, run=run):
        totals.update(bucket.counts)
    first_and_last = [
        entry.intent.started
        for newest in (False, True)
        for entry in (await ledger.entries(everything, limit=1, newest_first=newest)).entries
    ]
    summaries = await ledger.runs(run, limit=MAX_RUNS + 1)

    async def count(*reasons: Reason) -> int:
        return sum([await ledger.count(Filter(run=run, reason=reason)) for reason in reasons])

    async def found(tool: str) -> Data:
        return {why: await ledger.count(Filter(run=run, tool=tool, reason=why)) for why in _FOR_LACK_OF_A_RULE}

    async def latest(reason: str) -> list[Data]:
        asked = {"reason": reason} | ({"run": run} if run else {})
        return await listing.rows(ledger, (await listing.find(ledger, asked, _TO_REVIEW)).entries, asked)

    return {
        "ledger": os.path.basename(ledger.location.partition("?")[0]),  # the page may be passed on
        "run": run,
        "totals": {status: totals[status] for status in Status},
        "false_successes": await count(*listing.FALSE_SUCCESSES),
        "suspects": await count(Reason.SUSPECT),
        "to_review": {reason: await latest(reason) for reason in (listing.FALSE_SUCCESS, Reason.SUSPECT)},
        "no_rule": await count(*_FOR_LACK_OF_A_RULE),
        "in_flight": len(await ledger.in_flight(everything)),
        "chart": await _chart(ledger, run, first_and_last[0], first_and_last[-1], totals.total())
        if first_and_last
        else None,
        "uncovered": [(tool, calls, await found(tool)) for tool, calls in await ledger.uncovered(run=run, limit=6)],
        "tools": await ledger.tools(run=run),
        "reasons": list(Reason),
        "false_success_reasons": listing.FALSE_SUCCESSES,
        "runs": [await _run(ledger, summary) for summary in summaries[:MAX_RUNS]],
        "more_runs": len(summaries) > MAX_RUNS,
    }


async def _chart(ledger: Reader, run: str | None, first: float, last: float, calls: int) -> Data:
    least = max((last - first) / _MAX_BARS, HOUR if calls > _MAX_COUNTED else 0)
    step = next((step for step in _STEPS if step >= least), (int(least // _DAY) + 1) * _DAY)
    buckets = await ledger.timeline(first, step=step, run=run)
    return {"first": first, "last": last, "step": step, "buckets": [(b.start, b.counts) for b in buckets]}


async def _run(ledger: Reader, summary: RunSummary) -> Data:
    run = summary.run
    obligations = [await _obligation(ledger, run, declared) for declared in run.declarations]
    return {
        "id": run.id,
        "name": run.name,
        "opened": run.opened,
        "closed": run.closed,
        "counts": summary.counts,
        "in_flight": summary.in_flight,
        "status": worst(obligation["status"] for obligation in obligations),
        "obligations": obligations,
        "gaps": [{"since": gap.since, "calls": gap.calls, "cause": gap.cause} for gap in await ledger.gaps(run.id)],
    }


async def _obligation(ledger: Reader, run: Run, declared: Declaration) -> Data:
    history = await ledger.history(run.id, declared.name, declared.digest, limit=MAX_LOOKS + 1)
    if len(history) > MAX_LOOKS and not _last_failure(history):
        # "It never failed" takes all of them.
        history = await ledger.history(run.id, declared.name, declared.digest, limit=_ALL_LOOKS)
    failure, looks = _last_failure(history), history[-MAX_LOOKS:]
    changes = [now for index, now in enumerate(looks) if not index or now.status is not looks[index - 1].status]
    return {
        "name": declared.name,
        "describe": visible(declared.describe),
        "status": history[-1].status if history else Status.UNKNOWN,
        "summary": visible(history[-1].summary) if history else "It has not been looked at yet.",
        "changes": [{"at": look.at, "status": look.status, "call": look.call} for look in changes],
        "cut_at": MAX_LOOKS if len(history) > MAX_LOOKS else None,
        "failure": failure and {"at": failure.at, "evidence": witnesses(failure.evidence)},
    }


def _last_failure(history: Sequence[Standing]) -> Standing | None:
    return next((standing for standing in reversed(history) if standing.status.is_failure), None)
