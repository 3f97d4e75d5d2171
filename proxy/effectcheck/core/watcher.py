"""The interface between the engine and a source that can be compared whole, as a folder or a database can."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, Protocol, TypeVar, runtime_checkable

from effectcheck.core.observer import Subject
from effectcheck.core.redact import Redactor

State = TypeVar("State")

MAX_CHANGES = 5000
"""Of one source. A rule's `all` or `exists` can still go through this many."""

Change = dict[str, Any]
"""One difference, as plain data. `kind` is `added`, `changed` or `removed`, and the engine adds `source`.

A file has `path`. A row has `table`, `key`, `before`, `after`, and `columns`, which names those that differ. A table's
definition is like a row whose `key` is null. Any of them may have `detail`, which says in words what changed in it.
"""


class CannotWatch(Exception):
    """The source cannot be seen whole. The agent may read the message, so it holds no observed name or value."""


class Watcher(Protocol[State]):
    """A state is never changed once it is made, and shares what is unchanged with the one before it."""

    async def look(self, since: State | None, deadline: float) -> State:
        """The whole state, afresh. Raises `CannotWatch`, also at the deadline, on the clock of `time.monotonic`.

        `since` is an earlier state, perhaps a restored one. It spares work, and fixes what is ignored.
        """

    async def changes(self, before: State, after: State, redactor: Redactor | None = None) -> list[Change]:
        """All that differs, in a stable order. Raises `CannotWatch`, as when there are over `MAX_CHANGES`.

        A `detail` quotes no value in which the redactor finds a secret, since a cut one would not be found later.
        """

    def keep(self, state: State, may_keep: Callable[[str, Any], bool]) -> bytes:
        """The state as bytes for the ledger. Raises `CannotWatch` if it is too large.

        Where `may_keep` refuses a value under its name, only a digest is kept, and a change has it as `Unavailable`.
        """

    def restore(self, kept: bytes) -> State:
        """The state that `keep` made these bytes from. Raises `CannotWatch`."""

    async def close(self) -> None: ...


@runtime_checkable
class Watchable(Protocol):
    """An observer whose source may be named in `watch`."""

    def whole_subject(self) -> Subject:
        """All of the source. It is the same under any name, and in any proxy."""

    def watcher(self, own_files: Collection[Path]) -> Watcher[Any]:
        """It opens nothing yet. It leaves out these files, all below them, and their companions, such as `X-wal`."""
