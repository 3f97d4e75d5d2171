"""What a file holds of a ledger: the whole overview, the latest calls, and the latest failures however old."""

import time

from effectcheck.core.records import Entry
from effectcheck.core.verdict import Status
from effectcheck.ledger import Filter
from effectcheck.ledger.reader import Reader
from effectcheck.page import calls
from effectcheck.page.calls import Data
from effectcheck.page.overview import overview
from effectcheck.page.page import encode

LIMITS = {None: 1000, Status.FAILED: 500, Status.CONFLICT: 500}
"""How many of the latest calls a file lists: of any status, and then of these."""

MAX_DETAIL_BYTES = 16 << 20
"""Calls beyond this have a row but no evidence. Failures get theirs first."""


async def snapshot(ledger: Reader, run: str | None) -> Data:
    """Raises `LedgerError`."""
    summary = await overview(ledger, run)
    kept: dict[str, Entry] = {}
    for status, limit in LIMITS.items():
        page = await ledger.entries(Filter(run=run, status=status), limit=limit, newest_first=True)
        kept |= {entry.intent.id: entry for entry in page.entries}
    entries = sorted(kept.values(), key=lambda entry: (entry.intent.started, entry.intent.id), reverse=True)

    details, room = {}, MAX_DETAIL_BYTES
    for entry in sorted(entries, key=lambda entry: not entry.verdict.status.is_failure):
        if room <= 0:
            break
        revisions = await ledger.revisions(entry.intent.id) if entry.verdict.revision else []
        details[entry.intent.id] = detail = calls.details(revisions or [entry])
        room -= len(encode(detail))
    return {
        "made": time.time(),
        "overview": summary,
        "calls": list(map(calls.row, entries)),
        "details": details,
        "limits": {status or "all": limit for status, limit in LIMITS.items()},
    }
