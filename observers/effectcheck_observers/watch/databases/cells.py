"""A cell is null, a boolean, a number, a text, bytes, or one of the extensions of MessagePack that are named here.

Two cells are the same if their encodings are. The ledger keeps cells, so a code keeps its meaning.
"""

import hashlib
from collections.abc import Iterable
from typing import Any

from msgspec.msgpack import Encoder, Ext

from effectcheck import Unavailable
from effectcheck_observers.watch.digests import digest_of

MAX_VALUE_BYTES = 2**20
"""A larger value is compared by its digest, and not shown."""

NOT_UTF8 = 1
"""The bytes of such a text."""
POSTGRES_TEXT = 2
"""The name of a type, a NUL, and a value as PostgreSQL writes it."""
TOO_LARGE = 3
"""The digest of such a value."""
HIDDEN = 4
"""The salted digest of a cell that a baseline may not keep."""

encode = Encoder().encode


def encode_row(row: Iterable[Any]) -> bytes:
    data = encode(row)
    if len(data) <= MAX_VALUE_BYTES:
        return data
    return encode([Ext(TOO_LARGE, digest_of(c)) if len(c := encode(cell)) > MAX_VALUE_BYTES else cell for cell in row])


def is_hidden(cell: Any) -> bool:
    return type(cell) is Ext and cell.code == HIDDEN


def hide(cell: Any, salt: bytes, column: str) -> Any:
    if is_hidden(cell):
        return cell
    return Ext(HIDDEN, hashlib.sha256(encode((salt, column, cell))).digest()[:8])


def value_of(cell: Any) -> Any:
    """The cell's value, as a query of the `sql` source would give it."""
    if type(cell) is not Ext:
        return cell
    if cell.code == HIDDEN:
        return Unavailable("the ledger keeps only a digest of this value")
    if cell.code == TOO_LARGE:
        return Unavailable(f"the value is over {MAX_VALUE_BYTES // 2**20} MiB")
    text = bytes(cell.data).decode(errors="surrogateescape")
    if cell.code == NOT_UTF8:
        return text
    from effectcheck_observers.watch.databases.postgres_text import parse

    return parse(*text.split("\0"))
