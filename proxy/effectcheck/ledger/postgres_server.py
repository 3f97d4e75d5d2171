"""Connects to PostgreSQL, and says what went wrong without the password."""

import asyncio
import os
import re
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from effectcheck.core import extras
from effectcheck.engine.ledger import LedgerError
from effectcheck.ledger import schema

if TYPE_CHECKING:
    from asyncpg import Connection

_SCHEMES = ("postgresql", "postgres")
_PASSWORD_OPTION = re.compile(r"(?<=[?&])(?:ssl)?password=([^&]*)")
_NOT_A_PORT = re.compile(r":(?!\d+(?:[/,]|$))[^/\]]*(?=/|$)")  # a password, if the @ and the host were left out
_TUNING = re.compile(
    r"(?<=[?&])(?:(?:connect_timeout|keepalives\w*|tcp_user_timeout|fallback_application_name)=[^&]*"
    r"|(?:channel_binding|gssencmode)=(?:disable|prefer))(?:&|$)"
)
"""Options of libpq that can be done without. asyncpg would send them as settings, and the server would refuse those."""
_CONNECT_SECONDS = 10
_MIGRATION_LOCK = int.from_bytes(b"EfCk")
_SETTINGS = {
    "application_name": "effectcheck",
    "search_path": "effectcheck",
    "jit": "off",
    # A replica that freezes or drops off the network must not keep a run, or its turns, from the others.
    "idle_in_transaction_session_timeout": "10s",
    "tcp_keepalives_idle": "15",
    "tcp_keepalives_interval": "5",
    "tcp_keepalives_count": "3",
}
_CONFIGURE = "; ".join(f"SET {name} = '{value}'" for name, value in _SETTINGS.items())
_TABLES = "SELECT relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = 'effectcheck'"


class Server:
    def __init__(self, url: str) -> None:
        self._url = url
        self._scheme, _, rest = url.partition("://")
        self._login, _, place = _PASSWORD_OPTION.sub("", rest).rpartition("@")
        user, _, password = self._login.partition(":")
        self._secrets = {form(text) for text in (password, *_PASSWORD_OPTION.findall(url)) for form in (str, unquote)}
        place = _NOT_A_PORT.sub("", place.partition("?")[0])
        self.location = f"{self._scheme}://{user}{'@' if user else ''}{place}"
        self._is_pooled = False

    async def connect(self) -> "Connection[Any]":
        if not self._is_pooled:
            try:
                return await self._open(_SETTINGS)
            except Exception as error:
                if "unsupported startup parameter" not in str(error):  # PgBouncer's words
                    raise
        connection = await self._open({})
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                if not self._is_pooled:
                    await self._refuse_shared_session(connection)
                await connection.execute(_CONFIGURE)
        except BaseException:
            connection.terminate()
            raise
        self._is_pooled = True
        return connection

    async def _refuse_shared_session(self, connection: "Connection[Any]") -> None:
        """Others would get its settings and its locks. A busy pooler can hide that it shares, so this is no proof."""
        other = await self._open({})
        try:
            first, second, again = [await _backend(each) for each in (connection, other, connection)]
        finally:
            other.terminate()
        if first == second or first != again:
            raise self.explain(ValueError("its pooler shares sessions. Use session mode, or connect directly"))

    async def _open(self, settings: dict[str, str]) -> "Connection[Any]":
        if self._scheme not in _SCHEMES:
            raise LedgerError(f"a ledger cannot be a {self._scheme}:// URL. Give a file's path, or postgresql://...")
        if re.search(r"[/?#@\[\]]", self._login):  # part of the password would be taken for a host
            raise LedgerError("the ledger's URL is ambiguous. Percent-encode / ? # @ [ ] in its user and password")
        try:
            import asyncpg
        except ImportError:
            raise LedgerError(f"a PostgreSQL ledger cannot be used, since {extras.not_installed('postgres')}") from None
        try:
            url = _TUNING.sub("", self._url).removesuffix("&")
            return await asyncpg.connect(url, timeout=_CONNECT_SECONDS, server_settings=settings)
        except ValueError as error:  # its text may quote any part of the URL
            cause = error if isinstance(error, asyncpg.ClientConfigurationError) else "it is malformed"
            raise self.explain(ValueError(f"the URL is not valid: {cause}")) from None

    def explain(self, error: Exception) -> LedgerError:
        if isinstance(error, LedgerError):
            return error
        if isinstance(error, TimeoutError):
            cause = "it did not answer in time"
        elif isinstance(error, ConnectionError) and error.errno:
            cause = os.strerror(error.errno)
        else:  # the lines after the first may quote a row
            cause = str(error).partition("\n")[0] or type(error).__name__
        for secret in sorted(self._secrets - {""}, key=len, reverse=True):
            cause = cause.replace(secret, "[redacted]")
        return LedgerError(f"the ledger {self.location} cannot be used: {cause}")

    async def prepare(self, connection: "Connection[Any]", *, create: bool) -> bool:
        """Bring the ledger to the current format. False if there is none, and none is to be made."""
        found = await self._format(connection)
        if found == schema.current() or not (found or create):
            return bool(found)
        # At a stricter level, one that waited for the lock would not see what the other made.
        async with connection.transaction(isolation="read_committed"):
            await connection.execute("SELECT pg_advisory_xact_lock($1, 0)", _MIGRATION_LOCK)
            found = await self._format(connection)
            if not found:
                # Not IF NOT EXISTS, which needs the right to create schemas even when there is one.
                if not await connection.fetchval("SELECT 1 FROM pg_namespace WHERE nspname = 'effectcheck'"):
                    await connection.execute("CREATE SCHEMA effectcheck")
                await connection.execute(
                    "CREATE TABLE format (version INTEGER NOT NULL); INSERT INTO format VALUES (0)"
                )
            for statement in schema.upgrade(found, serial="BIGINT GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY"):
                await connection.execute(statement)
            await connection.execute("UPDATE format SET version = $1", schema.current())
        return True

    async def _format(self, connection: "Connection[Any]") -> int:
        """0 if the schema is missing or empty."""
        tables = [name for (name,) in await connection.fetch(_TABLES)]
        if not tables:
            return 0
        if "format" not in tables:
            raise LedgerError(
                f"the schema effectcheck in {self.location} is not an effectcheck ledger. "
                "It was left untouched: rename it, or choose another database"
            )
        found: int = await connection.fetchval("SELECT version FROM effectcheck.format")
        schema.refuse_newer(found, self.location)
        return found


async def _backend(connection: "Connection[Any]") -> object:
    statement = await connection.prepare("SELECT pg_backend_pid()", name="")  # a name would stay in a shared session
    return await statement.fetchval()
