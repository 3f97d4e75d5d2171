"""Opens a SQLite ledger, and notices when the file is removed, replaced or damaged. It never overwrites one."""

import fcntl
import os
import sqlite3
import stat
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from effectcheck.engine.ledger import LedgerError
from effectcheck.ledger import schema
from effectcheck.ledger.file_locks import InUseLocks, LockFile, inode, make_folder

APPLICATION_ID = int.from_bytes(b"EfCk")
_CHECKPOINT_PAGES = 8000  # a checkpoint waits for the disk, so only about one call in 500 should meet one
_LEFT_UNTOUCHED = "It was left untouched: move it away, or choose another --ledger"


class _FileState(NamedTuple):
    inode: int
    changed: int
    size: int


class SqliteFile:
    def __init__(self, path: Path, *, create: bool, durable: bool) -> None:
        self.live = Path(f"{path}.live")
        self._path = path
        self._name = str(path)  # quicker to `stat`
        self._create = create
        self._durable = durable
        self._connection: sqlite3.Connection | None = None
        self._guard: sqlite3.Connection | None = None
        """Read-only. SQLite makes a checkpoint as its last connection closes, unless that is this one."""
        self._in_use = InUseLocks()
        self._seen: _FileState | None = None
        self._in_memory = False
        """Whether the connection is to an empty ledger that stands in for a file that is not there yet."""
        self._connections = 0
        self._data_version: int | None = None

    def is_missing(self) -> bool:
        """Whether there is no file, and none is to be made."""
        return not self._create and inode(self._path) is None

    def connection(self) -> sqlite3.Connection:
        """To the file that is at the path now."""
        if self._connection is not None:
            if self._is_current(self._connection):
                return self._connection
            self.abandon()
        try:
            self._connection = self._connect()
        except BaseException:
            self.abandon()
            raise
        self._connections += 1
        self._data_version = None
        return self._connection

    def version(self, connection: sqlite3.Connection) -> tuple[int, int]:
        """Changes when another process has written. That may have been a newer effectcheck, migrating."""
        (version,) = connection.execute("PRAGMA data_version").fetchone()
        if version != self._data_version:
            schema.refuse_newer(connection.execute("PRAGMA user_version").fetchone()[0], self._name)
            self._data_version = version
        return self._connections, version

    def close(self) -> None:
        with suppress(OSError, sqlite3.Error, LedgerError):
            if self._guard and self._connection and self._is_current(self._connection):
                self._guard.close()
        self.abandon()

    def abandon(self) -> None:
        """Close without a checkpoint, which would write into a file that may be damaged, or not ours."""
        with self._in_use.released():
            for connection in (self._connection, self._guard):
                if connection is not None:
                    connection.close()
        self._connection = self._guard = None

    def _is_current(self, connection: sqlite3.Connection) -> bool:
        seen = self._state()
        if seen == self._seen:
            return True
        if self._in_memory or not seen or not self._seen or seen.inode != self._seen.inode:
            with suppress(sqlite3.Error):  # a file that was moved away gets its latest records
                connection.execute("PRAGMA wal_checkpoint")
            return False
        self._seen = seen
        return self._has_our_header()  # if so, it was a checkpoint that changed the file

    def _state(self) -> _FileState | None:
        try:
            found = os.stat(self._name)
        except (FileNotFoundError, NotADirectoryError):
            return None
        if not stat.S_ISREG(found.st_mode):
            raise LedgerError(f"the ledger {self._path} is not a file. Give --ledger the path of a file")
        return _FileState(found.st_ino, found.st_mtime_ns, found.st_size)

    def _open(self, options: str) -> sqlite3.Connection:
        uri = f"{self._path.as_uri()}?{options}"
        return sqlite3.connect(uri, uri=True, timeout=0, isolation_level=None, check_same_thread=False)

    def _has_our_header(self) -> bool:
        # Through SQLite, since closing a descriptor of our own would drop its locks on the file.
        try:
            with closing(self._open("immutable=1")) as raw:
                raw.execute("PRAGMA writable_schema = ON")  # or a checkpoint in progress looks like damage
                return bool(raw.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID)
        except sqlite3.Error:
            return False

    def _connect(self) -> sqlite3.Connection:
        self._seen = self._state()
        self._in_memory = not self._create and not (self._seen and self._seen.size)
        if self._in_memory:
            return _empty_ledger()
        if self._seen is None:
            make_folder(self._path.parent)
            os.close(os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600))
        with closing(LockFile(self.live / "log")) as note:
            if note.path.exists():
                self._set_aside_stray_log(note)
            self._seen = self._state()
            connection = self._connection = self._open("mode=rw")
            guard = self._guard = self._open("mode=ro")
            with suppress(sqlite3.Error):
                guard.execute("PRAGMA user_version").fetchall()
            if self._format(connection) < schema.current():
                self._migrate(connection)
            if self._create:
                connection.execute("PRAGMA journal_mode = WAL")
            connection.execute(f"PRAGMA synchronous = {'FULL' if self._durable else 'NORMAL'}")
            connection.execute(f"PRAGMA fullfsync = {int(self._durable)}")
            connection.execute(f"PRAGMA wal_autocheckpoint = {_CHECKPOINT_PAGES}")
            for each in (connection, guard):
                each.execute("SELECT at FROM probe").fetchall()  # a connection joins the log at its first read
            if connection.execute("PRAGMA journal_mode").fetchone() == ("wal",):
                self._in_use.set(self._name)
            if self._create:
                note.open()
            if note.descriptor >= 0:
                os.pwrite(note.descriptor, _inodes(inode(self._path), inode(f"{self._path}-wal")), 0)
        return connection

    def _set_aside_stray_log(self, note: LockFile) -> None:
        """SQLite would apply a replaced file's write-ahead log to the new file. `note` says whose log it is."""
        try:
            note.open()
        except OSError:
            if self._create:
                raise
            return
        fcntl.flock(note.descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        noted = os.pread(note.descriptor, 100, 0).split()
        file, log = _inodes(inode(self._path), inode(f"{self._path}-wal")).split()
        if len(noted) == 2 and noted[0] != file and noted[1] == log:
            Path(f"{self._path}-shm").unlink(missing_ok=True)
            with suppress(FileNotFoundError):  # it may hold the other file's last records
                os.replace(f"{self._path}-wal", self.live / "stray-wal")

    def _format(self, connection: sqlite3.Connection) -> int:
        """0 for an empty database."""
        sql = "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        application, found, tables = connection.execute(sql).fetchone()
        # SQLite takes a file of one byte for an empty one.
        if application != APPLICATION_ID and (application or found or tables or self._path.stat().st_size == 1):
            raise LedgerError(f"{self._path} is not an effectcheck ledger. {_LEFT_UNTOUCHED}")
        schema.refuse_newer(found, self._name)
        return int(found)

    def _migrate(self, connection: sqlite3.Connection) -> None:
        connection.execute("PRAGMA page_size = 2048")  # a commit writes a page of each index, so small is quick
        connection.execute("BEGIN IMMEDIATE")
        found = self._format(connection)
        if not found:
            self._path.chmod(0o600)
        _upgrade(connection, found)
        connection.execute("COMMIT")


def _inodes(file: int | None, log: int | None) -> bytes:
    return f"{file or 0:20} {log or 0:20}\n".encode()


def _upgrade(connection: sqlite3.Connection, found: int) -> None:
    for statement in schema.upgrade(found, serial="INTEGER PRIMARY KEY AUTOINCREMENT", clustered=" WITHOUT ROWID"):
        connection.execute(statement)
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {schema.current()}")


def _empty_ledger() -> sqlite3.Connection:
    connection = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    _upgrade(connection, 0)
    return connection


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def is_busy(error: Exception) -> bool:
    return isinstance(error, BlockingIOError) or _code(error) in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_PROTOCOL)


def explain(error: Exception, location: str) -> LedgerError:
    if is_busy(error):
        return LedgerError(f"the ledger {location} is locked by another process")
    if _code(error) == sqlite3.SQLITE_NOTADB:
        return LedgerError(f"{location} is damaged, or is not an effectcheck ledger. {_LEFT_UNTOUCHED}")
    if _code(error) == sqlite3.SQLITE_CORRUPT:
        return LedgerError(f"the ledger {location} is damaged. {_LEFT_UNTOUCHED}")
    return LedgerError(f"the ledger {location} cannot be used: {getattr(error, 'strerror', None) or error}")
