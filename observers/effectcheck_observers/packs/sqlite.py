"""The pack for mcp-server-sqlite. It finds the server's database file, and checks each statement's effect there."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from effectcheck import Observer
from effectcheck.core.call import Caller
from effectcheck.core.pack import Launch, OutOfReach, PackCode
from effectcheck_observers.sql import SqlObserver
from effectcheck_observers.sql.database import Database

_SERVER = re.compile(r"^--db-path|(?:^|/)mcp[-_]server[-_]sqlite$")


class SqliteSource(Struct):
    path: Path


class SqliteObserver(SqlObserver):
    """Takes a path, since not every file name can be written as a `sqlite:///` URL."""

    Source = SqliteSource

    def choose_database(self) -> Database:
        from effectcheck_observers.sql.sqlite import Sqlite

        return Sqlite(self.folder / self.source.path)


async def locate(caller: Caller, launch: Launch | None) -> Mapping[str, Observer]:
    import argparse

    from effectcheck.config.packs.processes import find_server

    process, found = find_server(launch, lambda process: any(map(_SERVER.search, process.argv)))
    if not found:
        raise OutOfReach("the server's command line names no database")
    # Read as the server reads it, abbreviations and all.
    options = argparse.ArgumentParser(add_help=False, exit_on_error=False)
    options.add_argument("--db-path", default="sqlite_mcp_server.db")
    path = options.parse_known_args([word for word in process.argv[1:] if word != "--"])[0].db_path
    if path.partition("/")[0] == "~" and "HOME" in process.environ:
        path = process.environ["HOME"] + path[1:]
    return {"db": SqliteObserver(SqliteSource(process.cwd / os.path.expanduser(path)), process.cwd)}


CODE = PackCode(
    sources={"db": SqliteObserver},
    locate=locate,
)
