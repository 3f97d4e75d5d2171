"""The part of a `Watcher` that is the same for both kinds of database."""

import asyncio
from collections.abc import Callable
from typing import Any

from effectcheck.core.redact import Redactor
from effectcheck.core.watcher import CannotWatch, Change
from effectcheck_observers.watch.databases import baseline
from effectcheck_observers.watch.databases.changes import changes_between
from effectcheck_observers.watch.databases.state import NO_FILE, State


class DatabaseWatcher:
    async def changes(self, before: State, after: State, redactor: Redactor | None = None) -> list[Change]:
        if after is NO_FILE and not before.tables:
            raise CannotWatch("the database file does not exist")  # which is how a mistyped path looks
        if before.tables is after.tables:
            return []
        return await asyncio.to_thread(changes_between, before, after)

    def keep(self, state: State, may_keep: Callable[[str, Any], bool]) -> bytes:
        return baseline.keep(state, may_keep)

    def restore(self, kept: bytes) -> State:
        return baseline.restore(kept)

    async def close(self) -> None:
        pass
