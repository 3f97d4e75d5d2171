"""Watches a SQLite file.

A look copies the database's pages into memory, and holds a lock only for that moment. If they are the pages of the
last look, it is done. Otherwise it reads from the copy the rows of each page that it has not seen before.
"""

import hashlib
import os
import sqlite3
import struct
import time
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.msgpack import Ext

from effectcheck import Undecidable
from effectcheck.core.watcher import CannotWatch
from effectcheck_observers.sql import database, tokens
from effectcheck_observers.sql.sqlite import Sqlite
from effectcheck_observers.watch.databases.cells import NOT_UTF8, encode_row
from effectcheck_observers.watch.databases.sqlite_pages import Pages, row_id_range
from effectcheck_observers.watch.databases.state import (
    MAX_BYTES,
    NO_FILE,
    Block,
    SizeLimit,
    State,
    Table,
    digests_of,
)
from effectcheck_observers.watch.databases.watcher import DatabaseWatcher
from effectcheck_observers.watch.digests import digest_of

_SETTLE_SECONDS = 2
"""The coarsest clock of a file system. A file that changed more recently could change again within the same tick."""
_ROWS_PER_BLOCK = 256
_MAX_BLOCK_BYTES = 2**18
_SHADOWS = {
    "fts3": ("content", "segments", "segdir", "stat"),
    "fts4": ("content", "segments", "segdir", "stat", "docsize"),
    "fts5": ("content", "data", "idx", "config", "docsize"),
    "rtree": ("node", "parent", "rowid"),
    "rtree_i32": ("node", "parent", "rowid"),
}


class _Hints(Struct, frozen=True):
    stamp: object
    pages_digest: bytes
    leaves: dict[bytes, list[Block]]
    """The rows of each page, by a digest of the page and of its table's definition."""


class SqliteWatcher(DatabaseWatcher):
    def __init__(self, source: Sqlite, own_files: Collection[Path]) -> None:
        self._source = source
        self._own_files = own_files

    async def look(self, since: State | None, deadline: float) -> State:
        path = Path(os.path.realpath(self._source.path))
        if any(os.path.realpath(own) == str(path) for own in self._own_files):
            raise CannotWatch("the database is effectcheck's own ledger")
        try:
            if _is_missing(path):
                return NO_FILE
            return await self._source.in_thread(lambda opened: _look(opened, path, since, deadline), deadline)
        except database.CannotLook as error:
            raise CannotWatch(str(error)) from None
        except OSError as error:
            raise CannotWatch(f"the database file cannot be opened: {error.strerror}") from None


def _is_missing(path: Path) -> bool:
    """A tool makes the file at its first write. A missing folder is more likely a wrong path or a lost mount."""
    try:
        path.stat()
    except FileNotFoundError:
        if not path.parent.is_dir():
            raise CannotWatch("the database's folder does not exist") from None
        return True
    return False


def _look(connection: sqlite3.Connection, path: Path, since: State | None, deadline: float) -> State:
    stamp = _stamp(path)  # before the snapshot, so that it is never newer than the rows
    connection.execute("BEGIN")
    header = connection.execute("SELECT * FROM pragma_page_count, pragma_page_size, pragma_schema_version").fetchone()
    page_count, page_size, _ = header
    stamp = stamp and (stamp, header)
    if stamp and since and since.hints and since.hints.stamp == stamp:
        return since
    if not page_count:
        return State({})
    SizeLimit().take(size=page_count * page_size)
    image = connection.serialize()
    connection.rollback()
    digest = hashlib.blake2b(image).digest()
    if since and since.hints and since.hints.pages_digest == digest:
        return State(since.tables, _Hints(stamp, digest, since.hints.leaves))
    pages = bytearray(image)
    del image
    pages[18:20] = b"\1\1"  # a database in memory cannot be in WAL mode
    with closing(sqlite3.connect(":memory:")) as copy:
        copy.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_BYTES)  # a generated value can be larger than the file
        copy.deserialize(pages)
        reader = _Reader(copy, Pages(pages, page_size), since or State({}), deadline)
        try:
            return State(reader.tables(), _Hints(stamp, digest, reader.leaves))
        except (IndexError, struct.error):
            raise CannotWatch("the database is damaged") from None


def _stamp(path: Path) -> object:
    """Something that any later write changes, or None if there is no such thing.

    A commit in a -wal file becomes visible some time after it is written, so the times of that file prove nothing.
    """
    status = path.stat()
    try:
        has_wal = os.stat(f"{path}-wal").st_size > 0
    except FileNotFoundError:
        has_wal = False
    if has_wal or time.time() - status.st_ctime < _SETTLE_SECONDS:
        return None
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class _Reader:
    def __init__(self, copy: sqlite3.Connection, pages: Pages, since: State, deadline: float) -> None:
        self._copy = copy
        self._pages = pages
        self._roots = dict(copy.execute("SELECT name, rootpage FROM sqlite_master WHERE type = 'table'"))
        self._earlier = since.tables
        self._known_leaves: dict[bytes, list[Block]] = since.hints.leaves if since.hints else {}
        self.leaves: dict[bytes, list[Block]] = {}
        self._deadline = deadline
        self._size_limit = SizeLimit()

    def tables(self) -> dict[str, Table]:
        """SQLite's own tables hold only counters and statistics, and are left out."""
        entries = self._copy.execute(
            "SELECT type, name, tbl_name, sql FROM sqlite_master WHERE sql NOT NULL AND name NOT GLOB 'sqlite_*'"
        ).fetchall()
        attached: dict[str, dict[str, str]] = {}
        for kind, name, table, sql in entries:
            if kind in ("index", "trigger"):
                attached.setdefault(tokens.fold(table), {})[f"{kind} {name}"] = _normalised(sql)
        shadows = {f"{name}_{suffix}" for _, name, _, sql in entries for suffix in _shadow_suffixes(sql)}
        tables = {
            name: self._table(kind, name, sql, attached.get(tokens.fold(name), {}))
            for kind, name, _, sql in entries
            if kind in ("table", "view") and name not in shadows
        }
        for setting in ("user_version", "application_id"):
            if value := self._copy.execute(f"PRAGMA {setting}").fetchone()[0]:
                tables[f"sqlite_{setting}"] = Table("setting", digests_of({"value": str(value)}))
        return tables

    def _table(self, kind: str, name: str, sql: str, attached: dict[str, str]) -> Table:
        is_virtual = sql.startswith("CREATE VIRTUAL")  # SQLite stores these words in one spelling
        if is_virtual or kind == "view":
            kind, parts = "virtual table" if is_virtual else kind, {"definition": _normalised(sql)}
            if not _shadow_suffixes(sql):
                return Table(kind, digests_of(parts | attached))
        info = self._copy.execute("SELECT name, pk FROM pragma_table_xinfo(?) WHERE hidden != 1", [name]).fetchall()
        columns = [column for column, _ in info]
        key = [column for column, position in sorted(info, key=lambda row: row[1]) if position]
        if is_virtual:
            columns, key = ["rowid", *columns], ["rowid"]
        else:
            parts = _table_parts(sql, tuple(columns))
        return Table(kind, digests_of(parts | attached), columns, key, self._blocks(name, sql, columns))

    def _blocks(self, name: str, sql: str, columns: list[str]) -> list[Block]:
        # An index may have a collation that only the tool knows.
        source = f"{tokens.quote(name)} NOT INDEXED"
        [(count,)] = self._copy.execute(f"SELECT count(*) FROM {source}")
        self._size_limit.take(rows=count)
        query = f"SELECT {', '.join(map(tokens.quote, columns))} FROM {source}"
        if self._pages.has_row_ids(root := self._roots[name]) and "_rowid_" not in map(tokens.fold, columns):
            blocks = list(self._by_page(f"{query} WHERE _rowid_ BETWEEN ? AND ?", sql, root))
        else:
            blocks = self._read(query, [])
        if sum(block.count for block in blocks) != count:
            raise CannotWatch("the database is damaged")
        earlier = self._earlier.get(name)
        known = {block.digest: block for block in earlier.blocks} if earlier and not earlier.salt else {}
        return [known.get(block.digest, block) for block in blocks]

    def _by_page(self, query: str, sql: str, root: int) -> Iterator[Block]:
        [(encoding,)] = self._copy.execute("PRAGMA encoding")
        key = digest_of(f"{encoding} {sql}".encode())
        for leaf in self._pages.leaves(root):
            digest = hashlib.blake2b(leaf, key=key, digest_size=16).digest()
            if blocks := self._known_leaves.get(digest):
                self._size_limit.take(size=sum(len(block.data) for block in blocks))
                self.leaves[digest] = blocks
            else:
                blocks = self._read(query, row_id_range(leaf))
                if self._pages.holds_whole_rows(leaf):
                    self.leaves[digest] = blocks
            yield from blocks

    def _read(self, query: str, params: list[int]) -> list[Block]:
        bytes_left = self._size_limit.bytes
        try:
            return list(self._encode(query, params, str))
        except sqlite3.OperationalError:  # perhaps a text is not UTF-8, which only a slower way can read
            self._size_limit.bytes = bytes_left
            return list(self._encode(query, params, _any_text))

    def _encode(self, query: str, params: list[int], text_factory: Callable[[bytes], Any]) -> Iterator[Block]:
        """A row's own content decides whether it ends a block, so that one new row leaves other blocks as they were."""
        self._copy.text_factory = text_factory
        count, data = 0, bytearray()
        for row in map(encode_row, self._copy.execute(query, params)):
            count += 1
            data += row
            if not zlib.crc32(row) % _ROWS_PER_BLOCK or len(data) > _MAX_BLOCK_BYTES:
                yield self._block(count, data)
                count, data = 0, bytearray()
        if count:
            yield self._block(count, data)
        self._copy.text_factory = str

    def _block(self, count: int, data: bytearray) -> Block:
        if time.monotonic() > self._deadline:
            raise CannotWatch("the database could not be read in time")
        self._size_limit.take(size=len(data))
        return Block.of(count, bytes(data))


def _any_text(data: bytes) -> str | Ext:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return Ext(NOT_UTF8, data)


def _shadow_suffixes(sql: str) -> tuple[str, ...]:
    """The suffixes of the shadow tables to skip, since their virtual table shows all that they store."""
    if not sql.startswith("CREATE VIRTUAL"):
        return ()
    module, *arguments = _tokenize(sql)[5:]
    has_other_data = any(
        token.is_("content", "languageid") and after and after[0].is_("=") for token, after in tokens.walk(arguments)
    )
    return () if has_other_data else _SHADOWS.get(module.value, ())


@lru_cache(maxsize=4096)
def _table_parts(sql: str, columns: tuple[str, ...]) -> dict[str, str]:
    body, *options = _tokenize(sql)[3:]
    items = [tokens.normalised(item) for item in tokens.split(body.inner)]
    parts = {f"column {column}": item for column, item in zip(columns, items, strict=False)}
    rest = {"constraints": ", ".join(items[len(columns) :]), "options": tokens.normalised(options)}
    return parts | {label: text for label, text in rest.items() if text}


@lru_cache(maxsize=4096)
def _normalised(sql: str) -> str:
    return tokens.normalised(_tokenize(sql))


def _tokenize(sql: str) -> tokens.Tokens:
    try:
        return tokens.tokenize(sql, "sqlite")
    except Undecidable:
        raise CannotWatch("a definition in the database's schema cannot be read") from None
