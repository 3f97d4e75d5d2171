"""Makes and opens a private copy of a DuckDB file."""

import os
import shutil
import tempfile
import time
from pathlib import Path

import duckdb

from effectcheck_observers.sql.database import CannotLook
from effectcheck_observers.sql.duckdb.messages import Request
from effectcheck_observers.sql.tokens import quote

MAX_FILE_BYTES = 1024**3
"""Of the database with its log, and of an exported file."""

_SUFFIXES = ("", ".wal", ".wal.checkpoint", ".wal.recovery", ".checkpoint.wal")
_TRIES = 5


def copy_of(path: Path, scratch: str) -> Path:
    """It keeps the file's name, which is also the database's name in a statement. No file is an empty database."""
    for _ in range(_TRIES):
        copy, before = Path(tempfile.mkdtemp(dir=scratch), path.name), versions(path)
        if sum(size for size, *_ in before.values()) > MAX_FILE_BYTES:
            raise CannotLook(f"the database is over {MAX_FILE_BYTES // 2**20:,} MiB, which is too large to copy")
        try:
            for suffix, (*_, original) in before.items():
                shutil.copyfile(original, f"{copy}{suffix}")
        except FileNotFoundError:
            continue  # the writer has just moved its log into the file
        if versions(path) == before:
            return copy
        shutil.rmtree(copy.parent)
        time.sleep(0.05)
    raise CannotLook("the database kept changing while it was copied")


def opened(copy: Path, request: Request, *, in_utc: bool = True) -> duckdb.DuckDBPyConnection:
    """It loads no extension, and so has no network. Of other files it reaches only those that the source allows."""
    if copy.exists():
        with copy.open("rb") as file:
            if file.read(12)[8:] != b"DUCK":
                raise CannotLook("the file is not a DuckDB database")
    settings = {
        "autoinstall_known_extensions": "false",
        "autoload_known_extensions": "false",
        "python_enable_replacements": "false",
        "secret_directory": request.scratch,
        "memory_limit": "1GiB",
        "max_temp_directory_size": "1GiB",
    }
    # Only where another database is open already can DuckDB 1.5 replay an ALTER TABLE from the log.
    connection = duckdb.connect(Path(request.scratch, "effectcheck_empty.duckdb"), config=dict(settings))
    try:
        connection.execute(f"ATTACH {literal(copy)}")
    except duckdb.Error:
        raise CannotLook("the database is damaged or encrypted, or needs an extension or a newer DuckDB") from None
    others = "SELECT database_name FROM duckdb_databases() WHERE NOT internal AND database_name <> current_database()"
    ((name,),) = connection.execute(others).fetchall()
    connection.execute(f"USE {quote(name)}; PRAGMA disable_checkpoint_on_shutdown; SET enable_progress_bar = false")
    if in_utc:  # so that a time reads the same in every look
        connection.execute("SET TimeZone = 'UTC'")
    connection.execute("SET allowed_directories = ?", [list(filter(None, (request.scratch, request.files)))])
    return connection.execute("SET enable_external_access = false; SET lock_configuration = true")


def literal(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


def versions(path: Path) -> dict[str, tuple[int, int, int, str]]:
    """The size, time, inode and path of a file and of its logs, by suffix."""
    found = {}
    for suffix in _SUFFIXES:
        # Behind a symbolic link, the log is beside the file or the link, depending on the version of DuckDB.
        for name in (f"{path}{suffix}", f"{os.path.realpath(path)}{suffix}"):
            if os.path.isfile(name):
                status = os.stat(name)
                found[suffix] = (status.st_size, status.st_mtime_ns, status.st_ino, name)
    return found
