"""What a file holds of a ledger: the whole overview, the latest calls, and the latest to review however old."""

import time
from collections import defaultdict

from effectcheck.core.records import Entry
from effectcheck.ledger.reader import Reader
from effectcheck.ledger.search import place_of
from effectcheck.ledger.subjects import words_of
from effectcheck.page import calls, listing
from effectcheck.page.changes import Footprint
from effectcheck.page.diff import Data
from effectcheck.page.overview import overview
from effectcheck.page.page import Lessons, encode

MAX_LATEST = 1000
MAX_TO_REVIEW = 500
"""Of each of these."""
_TO_REVIEW = ({"status": "FAILED"}, {"status": "CONFLICT"}, {"reason": "suspect"})

MAX_DETAIL_BYTES = 16 << 20
"""Calls beyond this have a row but no evidence. Those to review get theirs first."""


async def snapshot(ledger: Reader, run: str | None, lessons: Lessons) -> Data:
    """Raises `LedgerError`."""
    summary = await overview(ledger, run)
    kept: dict[str, Entry] = {}
    for asked in (*_TO_REVIEW, {}):
        page = await listing.find(ledger, asked | ({"run": run} if run else {}), MAX_TO_REVIEW if asked else MAX_LATEST)
        kept |= {entry.intent.id: entry for entry in page.entries}

    details, room = {}, MAX_DETAIL_BYTES
    for entry in kept.values():
        if room <= 0:
            break
        revisions = await ledger.revisions(entry.intent.id) if entry.verdict.revision else []
        details[entry.intent.id] = detail = calls.details(revisions or [entry])
        room -= len(encode(detail))

    entries = sorted(kept.values(), key=place_of)
    rows = await listing.rows(ledger, entries, None)
    footprints: dict[int, Footprint] = defaultdict(Footprint)
    for entry, row in zip(entries, rows, strict=True):
        row["words"] = words_of(entry)
        footprints[row["run_id"]].add(entry)
    return {
        "made": time.time(),
        "overview": summary,
        "calls": rows[::-1],
        "details": details,
        "footprints": {run_id: footprint.data() for run_id, footprint in footprints.items()},
        "lessons": await lessons(ledger, run, None) if any(map(calls.has_no_rule, entries)) else [],
        "limits": {"latest": MAX_LATEST, "to_review": MAX_TO_REVIEW},
    }
