"""What a store needs of SQLite or PostgreSQL."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Protocol, TypeVar

from effectcheck.core.observer import Subject

T = TypeVar("T")
Row = Sequence[Any]


class Session(Protocol):
    """One transaction. Each `?` in a statement takes the next value."""

    for_update: str
    """Ends a SELECT whose rows nobody else may change until this transaction is over."""

    like: str
    """The operator that matches a pattern in either case of ASCII."""
    byte_length: str
    """An expression for the number of bytes in the column `{}`."""

    async def run(self, sql: str, *values: Any) -> Sequence[Row]: ...

    async def is_alive(self, proxy: str, *, in_doubt: bool = True) -> bool:
        """`in_doubt` is the answer for a proxy that is out of touch, and may yet come back."""


Work = Callable[[Session], Awaitable[T]]


class Database(Protocol):
    """Every failure is a `LedgerError`. Work may be run twice, and may await nothing but its session."""

    location: str
    """Where the ledger is. People read this, so it holds no password."""
    proxy: str
    """This process, among those that share the ledger."""

    async def read(self, work: Work[T]) -> T:
        """Run it on one snapshot."""

    async def write(self, work: Work[T]) -> T:
        """Run it and commit."""

    async def announce(self) -> bool:
        """Show other proxies that this one is alive, until `close`. True if some of them may have died."""

    async def version(self) -> object | None:
        """A value that stays equal until another process writes. None if there is no cheap way to tell."""

    async def take_turn(self, call: str, subjects: Sequence[Subject], seconds: float) -> bool: ...

    def leave_turn(self, call: str) -> None: ...

    async def close(self) -> None: ...
