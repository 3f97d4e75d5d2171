"""One connection to MySQL. It is read-only, which the server enforces for all but temporary tables.

Only `reshape` lifts that, since the server counts making or altering a temporary table as a write.
"""

import re
import secrets
import ssl
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import pymysql
from pymysql.converters import encoders
from pymysql.cursors import SSCursor

from effectcheck import Undecidable
from effectcheck_observers.sql.database import MAX_QUERY_ROWS, CannotLook, Rejected, ResultLimit, TooLarge, seconds_left

T = TypeVar("T")

_SILENCE_SECONDS = 60
_CLIENT_ERRORS = range(2000, 3000)
_CAUSES = {
    1044: "the database refused the login",
    1045: "the database refused the login",
    1049: "there is no such database",
    1205: "the database is locked",
    1792: "a look may only read: write one SELECT",
    **dict.fromkeys((1317, 1969, 3024), "the query ran out of time"),
}
_NOT_THE_STATEMENTS_FAULT = (1205, 1317, 1969, 3024)
_SETUP = """
SELECT @@GLOBAL.sql_mode, @@read_only, DATABASE(), VERSION() LIKE '%MariaDB%',
       @@log_bin AND @@sql_log_bin AND @@binlog_format <> 'ROW'
"""


def quote(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


class Refused(Rejected):
    """The server answered with an error. Its text may quote a stored value."""

    def __init__(self, code: int, text: str) -> None:
        self.code, self.text = code, text


class Session:
    is_standby = False
    is_abandoned = False

    def __init__(self, options: Mapping[str, str]) -> None:
        self._options = options
        self.knows_time_zone = "time_zone" in options
        self._connection: Any = None
        self._copies: list[str] = []

    def look(self, work: Callable[["Session"], T], deadline: float) -> T:
        """It blocks, so run it on a thread. Raises `CannotLook`."""
        try:
            self._begin(deadline)
            try:
                return work(self)
            finally:
                while self._copies:
                    self.reshape(f"DROP TEMPORARY TABLE IF EXISTS {self._copies.pop()}")
        except (Refused, pymysql.MySQLError, OSError) as error:
            self.close()
            code = error.code if isinstance(error, Refused) else next(iter(error.args), 0)
            if isinstance(error, OSError | pymysql.InterfaceError) or code in _CLIENT_ERRORS:
                raise CannotLook("the database cannot be reached") from None
            raise CannotLook(_CAUSES.get(code, f"the database answered with error {code}")) from None
        finally:
            if self.is_abandoned:
                self.close()

    def abandon(self) -> None:
        """MySQL has a time limit only for a SELECT, so end the look's own connection from a second one."""

        def end(number: int) -> None:
            with suppress(pymysql.MySQLError, OSError), self._connect() as other:
                other.query(f"KILL {number}")

        self.is_abandoned = True
        if connection := self._connection:
            threading.Thread(target=end, args=[connection.thread_id()], daemon=True).start()

    def close(self) -> None:
        connection, self._connection, self._copies = self._connection, None, []
        if connection and connection.open:
            connection.close()

    def ask(self, query: str, *values: Any, max_rows: int = MAX_QUERY_ROWS) -> list[tuple[Any, ...]]:
        """Each cell is text, bytes or None, as the server sent it. Raises `Refused` or `TooLarge`."""
        if self.is_abandoned:
            raise CannotLook("the look ran out of time")
        rows, limit = [], ResultLimit(max_rows)
        try:
            with self._connection.cursor() as cursor:
                count = cursor.execute(query, values or None)
                self.columns: list[tuple[Any, ...]] = [*(cursor.description or ())]
                """Of the latest result."""
                self._count: int = count
                for row in cursor:
                    limit.count(row)
                    rows.append(row)
        except pymysql.DatabaseError as error:
            if len(error.args) < 2 or error.args[0] in (*_CLIENT_ERRORS, *_NOT_THE_STATEMENTS_FAULT):
                raise
            raise Refused(*error.args[:2]) from None
        except UnicodeError:
            raise CannotLook("a text is not UTF-8") from None
        return rows

    def rows_up_to(self, max_rows: int, query: str) -> list[tuple[Any, ...]] | None:
        """None if they are more, or too large."""
        with suppress(TooLarge):
            if not self.ask(f"SELECT 1 FROM ({query} LIMIT {max_rows}, 1) q"):
                return self.ask(f"{query} LIMIT {max_rows + 1}", max_rows=max_rows)
        return None

    def literal(self, value: Any) -> str:
        return str(self._connection.escape(value))

    def name_a_copy(self, schema: str) -> str:
        """A name that no table has. Whatever the look makes under it is dropped when the look ends."""
        if self._logs_statements:
            raise Undecidable("binlog_format is not ROW, so a look's temporary table would reach the replicas")
        self._copies.append(f"{quote(schema)}.effectcheck_{secrets.token_hex(8)}")
        return self._copies[-1]

    def reshape(self, statement: str) -> list[tuple[Any, ...]]:
        """Make, alter or drop a copy. Returns the warnings."""
        self.ask("SET SESSION TRANSACTION READ WRITE")
        try:
            return self.write(statement)[1]
        except Refused as error:
            if error.code == 1044:
                raise CannotLook("the login needs the privilege CREATE TEMPORARY TABLES") from None
            raise
        finally:
            self.ask("SET SESSION TRANSACTION READ ONLY")

    def write(self, statement: str) -> tuple[int, list[tuple[Any, ...]]]:
        """Write to a copy. Returns how many rows that matched, and the warnings."""
        self.ask(statement)
        return self._count, self.ask("SHOW WARNINGS")

    @contextmanager
    def as_the_tool(self) -> Iterator[None]:
        """The look's own queries need one known mode, and the caller's statement needs the tool's."""
        self.ask("SET sql_mode = %s", self.sql_mode)
        try:
            yield
        finally:
            self.ask("SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO'")

    def refuse_other_quoting(self, text: str) -> None:
        """The safety checks read quotes in MySQL's usual way."""
        modes = self.sql_mode.upper()
        if ('"' in text and "ANSI" in modes) or ("\\" in text and "NO_BACKSLASH" in modes) or "ORACLE" in modes:
            raise Undecidable("the sql_mode gives quotes or backslashes another meaning")

    def _begin(self, deadline: float) -> None:
        if self._connection:
            try:
                self._connection.ping(reconnect=False)
            except pymysql.MySQLError:  # a kept connection may have died with a restart of the server
                self.close()
        if not self._connection:
            self._connection = self._connect()
            # At a stricter level, to copy a row would lock it.
            self.ask("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED, READ ONLY")
            self.ask("SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO', default_tmp_storage_engine = @@default_storage_engine")
            if (zone := self._options.get("time_zone", "default")) != "default":
                self.ask("SET time_zone = %s", zone)
        [(mode, read_only, self.database, is_mariadb, logs_statements)] = self.ask(_SETUP)
        self.sql_mode: str = self._options.get("sql_mode", mode)
        self.is_strict = bool(re.search("STRICT|TRADITIONAL", self.sql_mode.upper()))
        self.is_standby, self._logs_statements = read_only not in ("0", "OFF"), logs_statements == "1"
        left = seconds_left(deadline)
        limit = f"max_statement_time = {left:.3f}" if is_mariadb == "1" else f"max_execution_time = {left * 1000:.0f}"
        self.ask(f"SET {limit}, lock_wait_timeout = {int(left) + 1}")

    def _connect(self) -> Any:
        options, mode = self._options, self._options["ssl_mode"].lower()
        tls = {key: options[f"ssl_{key}"] for key in ("ca", "cert", "key") if f"ssl_{key}" in options}
        return pymysql.connect(
            host=options["host"],
            port=int(options["port"]),
            unix_socket=options.get("unix_socket"),
            user=options["user"] or None,
            password=options["password"].encode(),
            database=options["database"] or None,
            charset="utf8mb4",
            collation=options.get("collation"),
            ssl=_tls_context(tls, mode) if tls or mode not in ("disabled", "preferred") else None,
            ssl_disabled=mode == "disabled",
            autocommit=True,
            client_flag=pymysql.constants.CLIENT.FOUND_ROWS,
            conv=dict(encoders.items()),
            cursorclass=SSCursor,
            read_timeout=_SILENCE_SECONDS,
            program_name="effectcheck",
        )


def _tls_context(files: Mapping[str, str], mode: str) -> ssl.SSLContext:
    """PyMySQL's own skips the check of the host's name unless it is given a CA."""
    context = ssl.create_default_context(cafile=files.get("ca"))
    context.check_hostname = mode == "verify_identity"
    context.verify_mode = ssl.CERT_REQUIRED if mode.startswith("verify") else ssl.CERT_NONE
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # the certificates that MySQL makes for itself would not pass
    if "cert" in files:
        context.load_cert_chain(files["cert"], files.get("key"))
    return context
