"""What a SQLite database says of its tables. The schema `main` is the real one, and `temp` holds the copy."""

import hashlib
import marshal
import re
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any

from msgspec import Struct

from effectcheck import Undecidable
from effectcheck.compare.tables import ANY, Cell, Row, Table, ordered, shorten
from effectcheck_observers.sql.database import MAX_AFFECTED_ROWS, MAX_BYTES, MAX_ROWS, Rejected, ResultLimit, TooLarge
from effectcheck_observers.sql.sqlite.opening import code
from effectcheck_observers.sql.tokens import Tokens, fold, listed, normalised, quote, tokenize, walk

_AFFINITIES = {"INTEGER": "int", "TEXT": "char|clob|text", "BLOB": "blob|^$", "REAL": "real|floa|doub", "NUMERIC": ""}
"""The first that is found in a column's declared type, as https://sqlite.org/datatype3.html has it."""
_GENERATED = (2, 3)


class SchemaEntry(Struct, frozen=True):
    """A row of sqlite_master."""

    kind: str
    name: str
    table: str
    sql: str

    @property
    def tokens(self) -> Tokens:
        return tokenize(self.sql, "sqlite")


class Column(Struct, frozen=True):
    name: str
    affinity: str
    not_null: bool
    default: Tokens
    key_position: int
    generated: bool


class UniqueKey(Struct, frozen=True):
    collations: dict[str, str]
    """By column. Empty if a part of the key is an expression."""
    primary: bool
    partial: bool


class ForeignKey(Struct, frozen=True):
    child: str
    columns: list[str]
    parent: str
    parent_columns: list[str]
    acts: bool
    """Whether it has an action such as CASCADE or SET NULL."""


class Definition(Struct, frozen=True):
    """A table's definition."""

    name: str
    tokens: Tokens
    columns: list[Column]
    keys: list[UniqueKey]
    rowid: str | None = None
    """A name by which to read the row id, if the table has one."""
    rowid_column: str | None = None
    """The INTEGER PRIMARY KEY."""

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def primary_key(self) -> list[str]:
        return [c.name for c in sorted(self.columns, key=lambda c: c.key_position) if c.key_position]

    @property
    def stored(self) -> str:
        """SQL for what makes up a row: its id, and the columns that are not generated."""
        hidden = [self.rowid] if self.rowid and not self.rowid_column else []
        return ", ".join(hidden + [quote(column.name) for column in self.columns if not column.generated])


class Schema:
    def __init__(self, connection: sqlite3.Connection, name: str) -> None:
        self._connection, self._name = connection, name
        rows = connection.execute(f"SELECT type, name, tbl_name, sql FROM {name}.sqlite_master WHERE sql NOT NULL")
        self.entries = [SchemaEntry(kind, fold(thing), fold(table), sql) for kind, thing, table, sql in rows]

    def find(self, name: str) -> SchemaEntry | None:
        """A table, a view or an index. Triggers have names of their own."""
        return next((entry for entry in self.entries if entry.name == name and entry.kind != "trigger"), None)

    def attached(self, kind: str, table: str) -> list[SchemaEntry]:
        return [entry for entry in self.entries if entry.kind == kind and entry.table == table]

    def definition(self, name: str) -> Definition:
        entry = self.find(name)
        if entry is None or entry.kind != "table":
            raise Undecidable(f"there is no table {name}")
        tokens = entry.tokens
        if tokens[1].is_("virtual"):
            raise Undecidable(f"{name} is a virtual table, whose behaviour cannot be predicted")
        columns = [
            Column(fold(label), _affinity(kind), not_null, tokenize(default or "", "sqlite"), key, hidden in _GENERATED)
            for _, label, kind, not_null, default, key, hidden in self.pragma("table_xinfo", name)
        ]
        keys = [
            UniqueKey({} if "" in (parts := dict(self._parts(index))) else parts, origin == "pk", partial)
            for _, index, unique, origin, partial in self.pragma("index_list", name)
            if unique
        ]
        if any(token.is_("without") for token in tokens[3:]):
            return Definition(name, tokens, columns, keys)
        primary = [column.name for column in columns if column.key_position]
        alias = primary[0] if primary and not any(key.primary for key in keys) else None
        free = [rowid for rowid in ("rowid", "_rowid_", "oid") if all(column.name != rowid for column in columns)]
        if not (alias or free):
            raise Undecidable(f"the columns of {name} hide its row id")
        return Definition(name, tokens, columns, keys, quote(alias) if alias else free[0], alias)

    def table(self, name: str, max_rows: int = MAX_ROWS) -> Table | None:
        """The shape of a table, a view or an index, and a table's rows unless they are too many."""
        entry = self.find(name)
        if entry is None:
            return None
        unique = entry.tokens[1].is_("unique")
        details = [normalised(entry.tokens[3 + unique :])]
        if entry.kind == "view":
            return Table(shape=["the form of a view"], details=details)
        if entry.kind == "index":
            parts = listed(column or "an expression" for column, _ in self._parts(name))
            return Table(
                shape=[f"the form of an index on {entry.table} {parts}", *["uniqueness"] * unique], details=details
            )
        table = self.definition(name)
        query = f"SELECT 0, {', '.join(map(quote, table.names))} FROM {self._name}.{quote(name)}"
        rows = read_rows(self._connection, query, max_rows)
        return Table(shape=self._shape(table), details=details, columns=table.names, rows=rows)

    def foreign_keys(self) -> Iterator[ForeignKey]:
        """The foreign keys of all tables."""
        for child in (e.name for e in self.entries if e.kind == "table" and "references" in fold(e.sql)):
            for _, group in groupby(self.pragma("foreign_key_list", child), key=lambda row: row[0]):
                _, _, [parent, *_], columns, referred, on_update, on_delete, _ = zip(*group, strict=True)
                if None in referred:
                    info = self.pragma("table_info", parent)
                    referred = tuple(name for _, name in sorted((row[5], row[1]) for row in info if row[5]))
                acts = not {*on_update, *on_delete} <= {"NO ACTION", "RESTRICT"}
                yield ForeignKey(child, [*map(fold, columns)], fold(parent), [*map(fold, referred)], acts)

    def pragma(self, pragma: str, name: str) -> list[Any]:
        return self._connection.execute(f"PRAGMA {self._name}.{pragma}({quote(name)})").fetchall()

    def _shape(self, table: Definition) -> list[str]:
        facts = [f"a column {column.name} of type {column.affinity}" for column in table.columns]
        facts += [f"NOT NULL on {c.name}" for c in table.columns if c.not_null and not c.key_position]
        facts += [f"a default for {c.name}" for c in table.columns if c.default and not c.default[0].is_("null")]
        facts += [f"the primary key {listed(table.primary_key)}"] * bool(table.primary_key)
        unique = [key.collations for key in table.keys if key.collations and not key.primary and not key.partial]
        facts += sorted({f"a unique key {listed(columns)}" for columns in unique})
        references = self.pragma("foreign_key_list", table.name)
        facts += sorted({f"a foreign key from {fold(row[3])} to {fold(row[2])}" for row in references})
        return facts + ["a CHECK constraint"] * any(token.is_("check") for token, _ in walk(table.tokens))

    def _parts(self, index: str) -> list[tuple[str, str]]:
        """Each column of an index with its collation. An expression has an empty name."""
        return [(fold(name or ""), by) for _, _, name, _, by, key in self.pragma("index_xinfo", index) if key]


def read_rows(connection: sqlite3.Connection, query: str, max_rows: int = MAX_AFFECTED_ROWS) -> list[Row] | None:
    """None if they are too many. The query's first column lists the positions of the cells that are to read as ANY."""
    rows, limit = [], ResultLimit(max_rows)
    try:
        if connection.execute(f"SELECT 1 FROM ({query}) LIMIT 1 OFFSET {max_rows}").fetchall():
            return None
        for wildcards, *values in connection.execute(query):
            limit.count(values)
            cells = [*map(_cell, values)]
            for position in wildcards.split() if wildcards else ():
                cells[int(position)] = ANY
            rows.append(tuple(cells))
    except (TooLarge, sqlite3.DataError):  # the second is one value over the limit
        return None
    except sqlite3.Error as error:
        raise Rejected if code(error) == sqlite3.SQLITE_ERROR else error from None
    return ordered(rows)


def row_digests(connection: sqlite3.Connection, query: str) -> list[str] | None:
    """Far quicker than `read_rows`. None if the rows are too many or too large."""
    if connection.execute(f"SELECT 1 FROM ({query}) LIMIT 1 OFFSET {MAX_ROWS}").fetchall():
        return None
    lenient, connection.text_factory = connection.text_factory, str  # several times quicker
    try:
        with suppress(sqlite3.OperationalError):  # a text is not UTF-8
            return _digests(connection, query)
    finally:
        connection.text_factory = lenient
    return _digests(connection, query)


def _digests(connection: sqlite3.Connection, query: str) -> list[str] | None:
    digests, size = [], 0
    try:
        for row in connection.execute(query):
            data = marshal.dumps(row, 2)  # later versions write a value that is shared in another way
            if (size := size + len(data)) > 2 * MAX_BYTES:
                return None
            digests.append(hashlib.sha256(data).hexdigest()[:16])
    except sqlite3.DataError:  # one value is over the limit
        return None
    return sorted(digests)


def _cell(value: object) -> Cell:
    if value is None:
        return None
    return shorten(f"x'{value.hex()}'" if isinstance(value, bytes) else repr(value))


def _affinity(declared: str) -> str:
    return next(name for name, pattern in _AFFINITIES.items() if re.search(pattern, fold(declared)))
