"""Runs the caller's statement on a copy of its table, in the connection's own memory.

The file is open read-only. The copy is a TEMP table of the same name, which SQLite prefers to the real one, so the
statement runs as it was written, with SQLite's own coercion, collations and conflict rules.
"""

import itertools
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from effectcheck import Undecidable
from effectcheck_observers.sql.database import Rejected
from effectcheck_observers.sql.parse import Name
from effectcheck_observers.sql.sqlite.clock import ClockWatcher
from effectcheck_observers.sql.sqlite.opening import code
from effectcheck_observers.sql.sqlite.schema import Definition, Schema
from effectcheck_observers.sql.tokens import Token, Tokens, calls, names, quote, text

_MAX_PAGES = 65_536  # 256 MiB
_VOLATILE = frozenset({"random", "randomblob", "changes", "total_changes", "last_insert_rowid"})
_FAULTS_OF_THE_STATEMENT = (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT, sqlite3.SQLITE_MISMATCH)


class MemoryCopy:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        connection.execute("PRAGMA foreign_keys = OFF")  # the copy has no parent tables
        connection.execute("PRAGMA recursive_triggers = ON")  # so that the rows that REPLACE deletes can be logged
        connection.execute("PRAGMA temp_store = MEMORY")
        connection.execute(f"PRAGMA temp.max_page_count = {_MAX_PAGES}")
        connection.execute("BEGIN")  # one snapshot for the whole look
        self.real = Schema(connection, "main")
        self.clock = ClockWatcher(connection)
        self._numbers = itertools.count()

    def run(self, statement: str) -> int:
        """Run SQL that holds the caller's own text, and return how many rows it wrote. Raises `Rejected`."""
        with _as_rejected():
            for _ in self.connection.execute(statement):
                pass
        return int(self.connection.execute("SELECT changes()").fetchone()[0])

    def accepts(self, statement: str) -> bool:
        try:
            self.run(statement)
        except Rejected:
            return False
        return True

    def count(self, rows: str) -> int:
        """Raises `Rejected`."""
        with _as_rejected():
            return int(self.connection.execute(f"SELECT count(*) FROM {rows}").fetchone()[0])

    def trigger(self, table: Definition, event: str, body: str) -> None:
        name = f"effectcheck_{next(self._numbers)}"
        self.run(f"CREATE TEMP TRIGGER {name} {event} ON temp.{quote(table.name)} BEGIN {body} END")

    def scratch_table(self, name: str, columns: str) -> None:
        self.run(f"DROP TABLE IF EXISTS temp.{name}")
        self.run(f"CREATE TEMP TABLE {name} ({columns})")

    def create(self, table: Definition) -> None:
        """Make an empty copy of a table, with its indexes."""
        self.run(f"DROP TABLE IF EXISTS temp.{quote(table.name)}")
        self.run(f"CREATE TEMP {text(table.tokens[1:])}")
        for index in self.real.attached("index", table.name):
            self.run(index.sql)
        if "autoincrement" in names(table.tokens):
            counter = "INSERT INTO temp.sqlite_sequence SELECT * FROM main.sqlite_sequence WHERE lower(name) = ?"
            self.connection.execute(counter, [table.name])

    def fill(self, table: Definition, query: str = "") -> None:
        """Copy all rows, or those of a query that selects `table.stored`."""
        name = quote(table.name)
        self.run(f"INSERT INTO temp.{name} ({table.stored}) {query or f'SELECT {table.stored} FROM main.{name}'}")

    def refuse_volatile(self, statement: Tokens) -> Tokens:
        """Check a statement and the views that it reads, and return those views' definitions."""
        seen: set[str] = set()
        views: list[Token] = []
        tokens = statement
        while tokens:
            if name := volatile(tokens):
                raise Undecidable(f"the statement uses {'a view' if views else name}, whose value cannot be predicted")
            used = names(tokens) - seen
            seen |= used
            tokens = [t for e in self.real.entries if e.kind == "view" and e.name in used for t in e.tokens]
            views += tokens
        self.clock.watch([*statement, *views])
        return views


@contextmanager
def _as_rejected() -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        if code(error) == sqlite3.SQLITE_FULL:
            raise Undecidable("the statement concerns too much data to be tried on a copy") from None
        if code(error) in _FAULTS_OF_THE_STATEMENT:
            raise Rejected from None
        raise


def in_main(name: Name) -> str:
    if name.schema not in (None, "main") or name.name.startswith("sqlite_"):
        raise Undecidable("the statement is not about one of the file's own tables")
    return name.name


def on_the_copy(statement: Tokens, name: Name) -> str:
    source = statement[0].source
    before, after = source[statement[0].start : name.written[0].start], source[name.written[-1].end : statement[-1].end]
    return f"{before} temp.{quote(name.name)} {after}"


def volatile(tokens: Tokens) -> str | None:
    """The name of a function or a table that would give the tool another value than it gives a look."""
    tables = [name for name in names(tokens) if name.startswith(("sqlite_", "pragma_"))]
    return min([*tables, *(f"{name}()" for name in calls(tokens) & _VOLATILE)], default=None)
