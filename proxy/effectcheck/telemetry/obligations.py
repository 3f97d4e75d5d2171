"""How many obligations are open in the runs that this proxy serves.

The ledger has the last word, since a gate in another process closes obligations, and `runs close` ends runs.
"""

import asyncio
from collections import Counter
from contextlib import suppress

from effectcheck.core.records import Standing
from effectcheck.core.verdict import Status
from effectcheck.engine.ledger import LedgerError
from effectcheck.ledger.reader import Reader

MAX_RUNS = 256
"""Beyond this, the run that was heard of longest ago is forgotten."""

_Statuses = dict[tuple[str, str], Status]


class OpenObligations:
    def __init__(self, ledger: Reader | None, run: str) -> None:
        self._ledger = ledger
        self._own = run
        self._runs: dict[str, _Statuses] = {}

    def note(self, run: str, standing: Standing) -> None:
        # Replaced and never changed, since an exporter's thread may be counting.
        self._runs[run] = {**self._runs.pop(run, {}), (standing.name, standing.digest): standing.status}
        if len(self._runs) > MAX_RUNS:
            del self._runs[next(iter(self._runs))]

    def counts(self) -> dict[Status, int]:
        counts = Counter(status for run in list(self._runs.values()) for status in run.values())
        return {status: counts[status] for status in Status if status is not Status.VERIFIED}

    async def refresh(self) -> None:
        if self._ledger is None:
            return
        with suppress(LedgerError):
            for name in {self._own, *self._runs}:
                await asyncio.sleep(0)  # SQLite is read on the event loop, and calls come first
                known = self._runs.get(name)
                statuses = await _read(self._ledger, name)
                if self._runs.get(name) is not known:
                    continue  # there was news meanwhile
                if statuses:
                    self._runs[name] = statuses
                else:
                    self._runs.pop(name, None)


async def _read(ledger: Reader, name: str) -> _Statuses:
    statuses = {}
    for summary in await ledger.runs(name, limit=1):
        for declared in summary.run.declarations if summary.run.closed is None else ():
            latest = await ledger.history(summary.run.id, declared.name, declared.digest, limit=1)
            statuses[declared.name, declared.digest] = latest[0].status if latest else Status.UNKNOWN
    return statuses
