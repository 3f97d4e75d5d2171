"""Watches a database. `sqlite` and `postgres` read a state of it, `changes` compares two, and `baseline` stores one."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from effectcheck.core.watcher import Watcher
from effectcheck_observers.sql.database import Database
from effectcheck_observers.sql.postgres import Postgres
from effectcheck_observers.sql.sqlite import Sqlite
from effectcheck_observers.watch.databases.postgres import PostgresWatcher
from effectcheck_observers.watch.databases.sqlite import SqliteWatcher


def watcher_of(database: Database, own_files: Collection[Path]) -> Watcher[Any]:
    if isinstance(database, Sqlite):
        return SqliteWatcher(database, own_files)
    assert isinstance(database, Postgres)
    return PostgresWatcher(database)
