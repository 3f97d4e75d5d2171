"""Watches a PostgreSQL database.

If no transaction has ended on the server since the last look, nothing has changed. Otherwise the server tells, for each
page of each table, which versions of rows the snapshot sees there. A version never changes, so only the pages with
other versions are fetched. Neither shortcut rests on a statistic.
"""

from collections import defaultdict
from typing import Any

from msgspec import Struct

from effectcheck.core.watcher import CannotWatch
from effectcheck_observers.sql.database import CannotLook
from effectcheck_observers.sql.postgres import ROWS_PER_FETCH, Connection, Postgres
from effectcheck_observers.sql.tokens import quote
from effectcheck_observers.watch.databases.cells import encode_row
from effectcheck_observers.watch.databases.postgres_catalog import (
    Definition,
    read_definitions,
    read_kinds,
    was_rewritten,
)
from effectcheck_observers.watch.databases.postgres_text import AS_THEY_COME, SETTINGS, cell_of
from effectcheck_observers.watch.databases.state import Block, SizeLimit, State, Table, digests_of
from effectcheck_observers.watch.databases.watcher import DatabaseWatcher

_LOCK_TIMEOUT = "SET LOCAL lock_timeout = '500ms'"
"""Less than the usual deadlock_timeout, so that a look gives way before the tool's transaction could be aborted."""
# A standby does not list the transactions that are in progress, so its snapshots can read alike and yet differ.
_MOMENT = """
SELECT concat_ws(' ', pg_postmaster_start_time(), (SELECT oid FROM pg_database WHERE datname = current_database())),
  CASE WHEN NOT pg_is_in_recovery() THEN txid_current_snapshot()::text END
"""
_PAGE = "oidsend(tableoid) || substr(tidsend(ctid), 1, 4)"
_VERSIONS = """
SELECT page, count(*), sum(version)::text
FROM (SELECT {page}, hashtidextended(ctid, xmin::text::bigint) FROM {source} LIMIT {most}) versions (page, version)
GROUP BY page
"""


class _Page(Struct, frozen=True, gc=False):
    versions: str
    block: Block


_Pages = dict[int, dict[bytes, _Page]]
"""By the oid of the table, and then by `_PAGE`, which starts with the oid of the table or partition that stores it."""


class _Hints(Struct, frozen=True):
    server: str
    snapshot: str | None
    definitions: list[Definition]
    pages: _Pages


class PostgresWatcher(DatabaseWatcher):
    """The observer owns the connections, and closes them."""

    def __init__(self, source: Postgres) -> None:
        self._source = source

    async def close(self) -> None:
        await self._source.close()

    async def look(self, since: State | None, deadline: float) -> State:
        try:
            while True:
                async with self._source.snapshot(deadline) as connection:
                    if state := await _look(connection, since):
                        return state
        except CannotLook as error:
            raise CannotWatch(str(error)) from None


async def _look(connection: Connection, since: State | None) -> State | None:
    """None if the snapshot turns out not to be consistent."""
    await connection.execute(f"{SETTINGS}; {_LOCK_TIMEOUT}")
    [(server, snapshot)] = await connection.fetch(_MOMENT)
    hints: _Hints | None = since.hints if since and since.hints and since.hints.server == server else None
    if hints and snapshot and hints.snapshot == snapshot:
        return since
    definitions = await read_definitions(connection)
    for definition in definitions:
        _check_can_read(definition)
    kinds = await read_kinds(connection, definitions)
    reader = _Reader(connection, kinds, _still_valid(hints, definitions, kinds) if hints else {})
    tables = {
        one.name: Table(one.kind, digests_of(one.parts), list(one.columns), one.key, await reader.blocks(one))
        for one in definitions
    }
    if len(tables) < len(definitions):
        raise CannotWatch("two things in the database would have the same name in `changes`")
    if await was_rewritten(connection, definitions):
        return None
    return State(tables, _Hints(server, snapshot, definitions, reader.pages))


def _still_valid(hints: _Hints, definitions: list[Definition], kinds: dict[int, str]) -> _Pages:
    """The pages in which the same versions of rows still mean the same values.

    With a type of the database's own, any definition may matter: a renamed label of an enum changes values.
    """
    layouts, all_same = {one.oid: one.layout for one in hints.definitions}, hints.definitions == definitions
    valid = {
        one.oid
        for one in definitions
        if layouts.get(one.oid) == one.layout
        and (all_same or all(_is_self_contained(kinds[oid]) for oid in one.columns.values()))
    }
    return {
        table: {page: known for page, known in pages.items() if int.from_bytes(page[:4]) in valid}
        for table, pages in hints.pages.items()
        if table in valid
    }


def _is_self_contained(kind: str) -> bool:
    return bool(kind.rstrip("[]")) and not kind.startswith(("reg", "aclitem"))


def _check_can_read(definition: Definition) -> None:
    if definition.is_foreign_partition:
        raise CannotWatch("a table has a foreign partition, whose rows are not in this database")
    if definition.has_rows and not definition.is_readable:
        raise CannotWatch("the role may not read every table: grant it pg_read_all_data")
    if definition.has_rows and definition.is_filtered:
        raise CannotWatch("row security hides rows from the role: give it BYPASSRLS")


class _Reader:
    def __init__(self, connection: Connection, kinds: dict[int, str], known: _Pages) -> None:
        self._connection = connection
        self._kinds = kinds
        self._known = known
        self._size_limit = SizeLimit()
        self.pages: _Pages = {}

    async def blocks(self, table: Definition) -> list[Block]:
        if not table.has_rows:
            return []
        query = _VERSIONS.format(page=_PAGE, source=table.source, most=self._size_limit.rows + 1)
        found = await self._connection.fetch(query)
        self._size_limit.take(rows=sum(count for _, count, _ in found))
        earlier, pages, moved = self._known.get(table.oid, {}), self.pages.setdefault(table.oid, {}), {}
        for page, count, versions in found:
            if (known := earlier.get(page)) and (known.block.count, known.versions) == (count, versions):
                self._size_limit.take(size=len(known.block.data))
                pages[page] = known
            else:
                moved[page] = count, versions
        if moved:
            fetched = await self._fetch(table, list(moved))
            for page, (count, versions) in moved.items():
                pages[page] = _Page(versions, Block.of(count, bytes(fetched.pop(page))))
        return [pages[page].block for page in sorted(pages)]

    async def _fetch(self, table: Definition, pages: list[bytes]) -> dict[bytes, bytearray]:
        """The encoded rows of each page."""
        kinds = [self._kinds[oid] for oid in table.columns.values()]
        columns = list(zip(map(quote, table.columns), kinds, strict=True))
        source = f"FROM {table.source} WHERE {_PAGE} IN (SELECT unnest($1::bytea[]))"
        # A few rows can be very large, so the server measures them before it sends any.
        sizes = [f"coalesce(sum(octet_length({_select(*column)})), 0)" for column in columns if _can_be_long(column[1])]
        if sizes:
            size = await self._connection.fetchval(f"SELECT {' + '.join(sizes)} {source}", pages)
            if size > self._size_limit.bytes:
                self._size_limit.take(size=size)
        texts = [(position, kind) for position, kind in enumerate(kinds) if kind not in AS_THEY_COME]
        selected = ", ".join([_PAGE, *(_select(*column) for column in columns)])
        cursor = await self._connection.cursor(f"SELECT {selected} {source}", pages)
        fetched: dict[bytes, bytearray] = defaultdict(bytearray)
        while records := await cursor.fetch(ROWS_PER_FETCH):
            for page, *row in records:
                data = encode_row(_with_cells(row, texts))
                self._size_limit.take(size=len(data))
                fetched[page] += data
        return fetched


def _select(column: str, kind: str) -> str:
    """format() uses the type's own output, where a cast to text could be any function."""
    return column if kind in AS_THEY_COME else f"CASE WHEN num_nulls({column}) = 0 THEN format('%s', {column}) END"


def _can_be_long(kind: str) -> bool:
    return not kind.startswith(("bool", "int", "float", "date", "time", "uuid")) or kind.endswith(("[]", "range"))


def _with_cells(row: list[Any], texts: list[tuple[int, str]]) -> list[Any]:
    for position, kind in texts:
        if row[position] is not None:
            row[position] = cell_of(kind, row[position])
    return row
