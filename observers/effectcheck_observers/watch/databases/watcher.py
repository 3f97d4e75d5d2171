"""The part of a `Watcher` that is the same for both kinds of database."""

import asyncio
from collections.abc import Callable
from typing import Any

from effectcheck.core.watcher import Change
from effectcheck_observers.watch.databases import baseline
from effectcheck_observers.watch.databases.changes import changes_between
from effectcheck_observers.watch.databases.state import State


class DatabaseWatcher:
    async def changes(self, before: State, after: State) -> list[Change]:
        if before.tables is after.tables:
            return []
        return await asyncio.to_thread(changes_between, before, after)

    def keep(self, state: State, may_keep: Callable[[str, Any], bool]) -> bytes:
        return baseline.keep(state, may_keep)

    def restore(self, kept: bytes) -> State:
        return baseline.restore(kept)

    async def close(self) -> None:
        pass
