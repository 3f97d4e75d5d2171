"""Reads a SQLite file. Each look opens it anew, so it holds no lock in between and follows a replaced file."""

import asyncio
import json
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from effectcheck import Undecidable
from effectcheck.compare.tables import Prediction, Tables
from effectcheck.core.observer import Subject
from effectcheck_observers.file.traits import traits_at
from effectcheck_observers.sql.database import MAX_BYTES, CannotLook, ResultLimit, check_columns
from effectcheck_observers.sql.sqlite.opening import code, read

T = TypeVar("T")

_READING = frozenset({sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE})
"""The actions of a query, as an authorizer is told of them."""

_READ_ONLY = "a look may only read: write one SELECT"
_CAUSES = {
    sqlite3.SQLITE_AUTH: _READ_ONLY,
    sqlite3.SQLITE_READONLY: "the database cannot be read without writing to it",
    sqlite3.SQLITE_BUSY: "the database stayed locked",
    sqlite3.SQLITE_INTERRUPT: "the query ran out of time",
    sqlite3.SQLITE_CANTOPEN: "the database file cannot be opened",
    sqlite3.SQLITE_NOTADB: "the file is not a SQLite database",
    sqlite3.SQLITE_CORRUPT: "the database is damaged",
    sqlite3.SQLITE_TOOBIG: "a value is too large",
}
_STEPS_BETWEEN_CHECKS = 10_000


class Sqlite:
    is_standby = False

    def __init__(self, path: Path) -> None:
        self.path = path

    @property
    def subject(self) -> Subject:
        return ("sql", os.path.realpath(self.path))

    async def select(self, query: str, params: Mapping[str, Any], deadline: float) -> list[dict[str, Any]]:
        bound = {name: _bindable(value) for name, value in params.items()}
        return await self.in_thread(lambda connection: _select(connection, query, bound), deadline)

    async def tables(self, statement: str, predict: bool, deadline: float) -> tuple[Tables, Prediction | None]:
        from effectcheck_observers.sql.sqlite.look import look

        return await self.in_thread(lambda connection: look(connection, statement, predict), deadline)

    async def in_thread(self, work: Callable[[sqlite3.Connection], T], deadline: float) -> T:
        """The thread stops when the look is cancelled. Raises `CannotLook`."""
        cancelled = threading.Event()
        try:
            return await asyncio.to_thread(self._run, work, deadline, cancelled)
        finally:
            cancelled.set()

    async def close(self) -> None:
        pass

    def traits(self) -> Any:
        return traits_at(self.path)

    def _run(self, work: Callable[[sqlite3.Connection], T], deadline: float, cancelled: threading.Event) -> T:
        def is_over() -> bool:
            return cancelled.is_set() or time.monotonic() > deadline

        def within_limits(connection: sqlite3.Connection) -> T:
            connection.text_factory = lambda data: data.decode(errors="surrogateescape")
            connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_BYTES)
            connection.set_progress_handler(is_over, _STEPS_BETWEEN_CHECKS)
            return work(connection)

        try:
            return read(self.path, within_limits, deadline)
        except sqlite3.Error as error:
            # SQLite's own text can quote a stored value.
            raise CannotLook(_CAUSES.get(code(error), "the query failed on the stored data")) from None


def _select(connection: sqlite3.Connection, query: str, params: Mapping[str, Any]) -> list[dict[str, Any]]:
    connection.set_authorizer(_only_reading)
    try:
        # An error at this stage is about the query's own text, so it may be shown.
        steps = connection.execute(f"EXPLAIN {query}", params).fetchall()
    except sqlite3.Error as error:
        if code(error) in _CAUSES:
            raise
        raise CannotLook(f"the query cannot run: {error}") from None
    if not any(step[1] == "ResultRow" for step in steps):
        raise CannotLook(_READ_ONLY)  # VACUUM INTO asks no authorizer
    cursor = connection.execute(query, params)
    columns = [column[0] for column in cursor.description]
    check_columns(columns)
    rows, limit = [], ResultLimit()
    for row in cursor:
        limit.count(row)
        rows.append(dict(zip(columns, row, strict=True)))
    return rows


def _only_reading(action: int, subject: str | None, *_: str | None) -> int:
    return sqlite3.SQLITE_OK if action in _READING or _is_housekeeping(action, subject) else sqlite3.SQLITE_DENY


def _is_housekeeping(action: int, subject: str | None) -> bool:
    """What SQLite asks for on its own behalf when a query uses json_each, pragma_table_info, FTS and the like."""
    if action == sqlite3.SQLITE_PRAGMA:
        return str(subject).endswith(("_info", "_xinfo", "_list", "_version", "page_size"))
    return action == sqlite3.SQLITE_UPDATE and subject in ("sqlite_master", "sqlite_temp_master")


def _bindable(value: Any) -> Any:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise Undecidable("a parameter is a whole number that does not fit in 64 bits")
    return value
