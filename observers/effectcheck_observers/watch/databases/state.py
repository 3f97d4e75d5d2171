"""A database as one look saw it.

Rows are held as MessagePack, in blocks. That takes little memory, tells 1 from 1.0 and '1', and lets a comparison
skip the blocks that are the same on both sides. The ledger keeps tables in this form, so a field keeps its place.
"""

from typing import Any

from msgspec import Struct, msgpack

from effectcheck.core.watcher import CannotWatch
from effectcheck_observers.watch.digests import digest_of

MAX_ROWS = 1_000_000
MAX_BYTES = 256 * 2**20
"""Of all tables together. The second is also the limit for the size of a SQLite file."""

Row = list[Any]
"""Cells, as `cells` describes them."""


class Block(Struct, frozen=True, array_like=True, gc=False):
    """Some rows of a table."""

    digest: bytes
    count: int
    data: bytes

    @classmethod
    def of(cls, count: int, data: bytes) -> "Block":
        return cls(digest_of(data), count, data)

    def rows(self) -> list[Row]:
        rows: list[Row] = msgpack.decode(b"\xdd" + self.count.to_bytes(4) + self.data)  # the header of an array
        return rows


class Table(Struct, frozen=True, array_like=True):
    """A table, or another thing that has a name and a definition, such as a view."""

    kind: str
    parts: dict[str, bytes]
    """The digest of each part of the definition, under a label such as `column id` or `index by_name`."""
    columns: list[str] = []
    key: list[str] = []
    blocks: list[Block] = []
    hidden: list[str] = []
    """In a baseline, the columns in which a value was replaced by its digest."""
    salt: bytes = b""
    """In a baseline, what every digest of this table is salted with."""

    @property
    def row_count(self) -> int:
        return sum(block.count for block in self.blocks)


class State(Struct, frozen=True):
    tables: dict[str, Table]
    hints: Any = None
    """What spares the next look work. It is not part of a baseline."""


NO_FILE = State({})
"""A SQLite database that a tool has yet to make, or has deleted."""


def digests_of(parts: dict[str, str]) -> dict[str, bytes]:
    return {label: digest_of(text.encode()) for label, text in parts.items()}


def salted(digest: bytes, salt: bytes) -> bytes:
    return digest_of(salt + digest) if salt else digest


class SizeLimit:
    """How many more rows and bytes a look may take."""

    def __init__(self) -> None:
        self.rows, self.bytes = MAX_ROWS, MAX_BYTES

    def take(self, *, rows: int = 0, size: int = 0) -> None:
        self.rows -= rows
        self.bytes -= size
        if self.rows < 0:
            raise CannotWatch(f"the database has over {MAX_ROWS:,} rows")
        if self.bytes < 0:
            raise CannotWatch(f"the database is over {MAX_BYTES // 2**20} MiB")
