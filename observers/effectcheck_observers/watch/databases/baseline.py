"""A state as the ledger keeps it: a version byte, and then the tables as MessagePack, compressed with zlib."""

import secrets
import zlib
from collections.abc import Callable
from typing import Any

import msgspec
from msgspec.structs import replace

from effectcheck.core.watcher import CannotWatch
from effectcheck_observers.watch.databases.cells import encode, hide, value_of
from effectcheck_observers.watch.databases.state import Block, State, Table, salted

MAX_KEPT_BYTES = 64 * 2**20
"""Before compression."""

_VERSION = b"\x01"


def keep(state: State, may_keep: Callable[[str, Any], bool]) -> bytes:
    # The size is checked first as well, so that the answer comes before the work.
    _check_size(sum(len(block.data) for table in state.tables.values() for block in table.blocks))
    data = encode({name: _without_refused_values(table, may_keep) for name, table in state.tables.items()})
    _check_size(len(data))
    return _VERSION + zlib.compress(data, 1)


def restore(kept: bytes) -> State:
    if kept[:1] != _VERSION:
        raise CannotWatch("the database's baseline is in a format that this version of effectcheck cannot read")
    unpacker = zlib.decompressobj()
    try:
        data = unpacker.decompress(kept[1:], MAX_KEPT_BYTES + 1)
        if unpacker.eof:
            return State(msgspec.msgpack.decode(data, type=dict[str, Table]))
    except (zlib.error, msgspec.DecodeError):
        pass
    raise CannotWatch("the database's baseline is damaged")


def _check_size(size: int) -> None:
    if size > MAX_KEPT_BYTES:
        raise CannotWatch(f"the database's rows are over the {MAX_KEPT_BYTES // 2**20} MiB that a baseline may hold")


def _without_refused_values(table: Table, may_keep: Callable[[str, Any], bool]) -> Table:
    """The digests of blocks and definitions are salted too, since they cover the values that are refused."""
    salt = table.salt or secrets.token_bytes(16)
    missing_salt = b"" if table.salt else salt
    hidden, blocks = set(table.hidden), []
    for block in table.blocks:
        rows = block.rows()
        for position, column in enumerate(table.columns):
            for row in rows:
                if not may_keep(column, value_of(row[position])):
                    row[position] = hide(row[position], salt, column)
                    hidden.add(column)
        blocks.append(Block(salted(block.digest, missing_salt), block.count, b"".join(map(encode, rows))))
    parts = {label: salted(digest, missing_salt) for label, digest in table.parts.items()}
    return replace(table, parts=parts, blocks=blocks, hidden=sorted(hidden), salt=salt)
