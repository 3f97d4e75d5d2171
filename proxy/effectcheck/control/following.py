"""Follows a run's verdicts by polling the ledger, so that those of every proxy that shares it are seen."""

import asyncio
import time

from effectcheck.config.load import Config
from effectcheck.core.records import Entry
from effectcheck.core.verdict import Verdict
from effectcheck.ledger import Filter, Store

_POLL_SECONDS = 0.25


class Follower:
    """The ledger is ordered by when calls started. So it reads a recent window, and older calls by their ids."""

    def __init__(self, store: Store, run: str, config: Config) -> None:
        self._store = store
        self._run = run
        self._from = self._polled = time.time()
        # A call is stored only after its look before, and another proxy's clock may differ a little.
        budgets = [rule.postcondition.budget or 0 for rule in config.rules if rule.postcondition]
        self._window = max([config.settings.budget, *budgets]) / 2 + 1
        self._first_window = self._window + config.settings.follow_up
        self._reported: dict[str, Entry] = {}
        self._unfinished: set[str] = set()

    async def next(self) -> list[Verdict]:
        await asyncio.sleep(_POLL_SECONDS)
        since = self._polled - max(self._window, self._first_window)
        self._polled, self._first_window = time.time(), 0
        in_flight = {intent.id for intent in await self._store.in_flight(Filter(run=self._run))}
        entries = {e.intent.id: e async for e in self._store.all_entries(Filter(run=self._run, since=since))}
        for call in self._unfinished - in_flight - entries.keys():
            entries.update((call, entry) for entry in await self._store.revisions(call))
        news = [
            entry
            for call, entry in entries.items()
            if (entry.ended >= self._from or call in self._unfinished)
            and (call not in self._reported or self._reported[call].verdict.revision < entry.verdict.revision)
        ]
        self._reported = entries
        self._unfinished = in_flight | {call for call, entry in entries.items() if (entry.pending_until or 0) > since}
        return [entry.verdict for entry in sorted(news, key=lambda entry: entry.ended)]
