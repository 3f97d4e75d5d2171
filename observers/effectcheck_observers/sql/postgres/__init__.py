"""Reads PostgreSQL. Each look is a read-only transaction of its own, which is always rolled back."""

import asyncio
import datetime
import json
import math
import os
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from decimal import Decimal
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, TypeAlias
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from effectcheck import Unavailable, Undecidable
from effectcheck.compare.tables import Prediction, Tables
from effectcheck.core import documents, extras
from effectcheck.core.observer import Subject
from effectcheck_observers.sql import tokens
from effectcheck_observers.sql.database import CannotLook, Rejected, ResultLimit, check_columns, seconds_left

if TYPE_CHECKING:
    import asyncpg

Connection: TypeAlias = "asyncpg.Connection[asyncpg.Record]"

MAX_CONNECTIONS = 4
ROWS_PER_FETCH = 500
# asyncpg would send these to the server as settings, and the server would refuse them.
_LIBPQ_ONLY = re.compile(
    r"connect_timeout|keepalives\w*|tcp_user_timeout|channel_binding|gssencmode|fallback_\w+|sslsni|sslcompression"
)
_PLACE = re.compile(r"(\[[^\]]*\]|[^:]*):?(.*)")
_HARMLESS = re.compile(r"random\w*|clock_timestamp|timeofday|gen_random_uuid|pg_sleep|pg_\w+_size|system|bernoulli")
"""PostgreSQL's own volatile functions that change nothing."""
_SETTINGS = "SET LOCAL jit = off; SET LOCAL row_security = off"
"""With row_security off, a query that a policy would filter is an error, and not a part of the rows."""
_STANDBY = """
SELECT EXISTS (SELECT FROM pg_catalog.pg_stat_wal_receiver), pg_catalog.pg_last_wal_receive_lsn()
WHERE pg_catalog.pg_is_in_recovery()
"""
_REPLAY_PAUSE_SECONDS = 0.01
_CAUSES = {
    "25006": "a look may only read: write one SELECT",
    "57014": "the query ran out of time",
    "28P01": "the database refused the password",
}


class Postgres:
    is_standby = False

    def __init__(self, url: str, *, same_login: bool = False, doubt: str = "") -> None:
        """`same_login` says that the tool connects with this very URL. Raises `ValueError`."""
        if find_spec("asyncpg") is None:
            raise ValueError(extras.not_installed("postgres"))
        self._options = options = _read_url(url)
        place = ":".join(filter(None, (options.get("host"), options.get("port"))))
        self.subject: Subject = ("sql", place.removesuffix(":5432"), options.get("dbname", ""))
        self._same_login = same_login
        self._doubt = doubt
        """Why the tool may read a statement otherwise than a look does. Only a matching change then counts."""
        self._idle: list[Connection] = []
        self._slots = asyncio.Semaphore(MAX_CONNECTIONS)

    async def select(self, query: str, params: Mapping[str, Any], deadline: float) -> list[dict[str, Any]]:
        import asyncpg

        written = tokens.tokenize(query, "postgres")
        places = [
            (colon.start, name.end, key)
            for colon, after in tokens.walk(written)
            if colon.is_(":") and after and (name := after[0]).start == colon.end
            if (key := tokens.text([name])) in params
        ]
        values = [_bindable(params[key]) for *_, key in places]
        async with self.snapshot(deadline) as connection:
            await _refuse_volatile(connection, tokens.calls(written))
            try:
                casts = await _casts(connection, query, places, values)
                statement = await connection.prepare(_fill(query, places, casts))
            except asyncpg.SyntaxOrAccessError as error:
                # An error at this stage is about the query's own text, so it may be shown.
                raise CannotLook(f"the query cannot run: {error.args[0]}") from None
            columns = statement.get_attributes()
            if not columns:
                raise CannotLook(_CAUSES["25006"])
            check_columns([column.name for column in columns])
            rows, limit = [], ResultLimit()
            values = [_for_cast(value, cast) for value, cast in zip(values, casts, strict=True)]
            async for row in statement.cursor(*values, prefetch=ROWS_PER_FETCH):
                limit.count(row)
                rows.append({c.name: plain(cell, c.type.name) for c, cell in zip(columns, row, strict=True)})
            return rows

    async def tables(self, statement: str, predict: bool, deadline: float) -> tuple[Tables, Prediction | None]:
        from effectcheck_observers.sql.postgres.catalog import Snapshot
        from effectcheck_observers.sql.postgres.look import ScriptLook
        from effectcheck_observers.sql.postgres.script import Script
        from effectcheck_observers.sql.postgres.session import changes_session

        if changes_session(statement):  # a server keeps its connections, and with them whatever a call has set
            self._doubt = "a call changed the settings of the server's session, which a look cannot see"
        script = Script(statement)
        async with self.snapshot(deadline) as connection:
            look = ScriptLook(await Snapshot.open(connection), script)
            try:
                tables = await look.tables()
            except Rejected:
                raise CannotLook("the database does not let the statement's tables be read") from None
            try:
                prediction = await look.predict(tables, same_login=self._same_login) if predict else None
            except Rejected:
                prediction = Prediction(unknown=Rejected.cause)
        if prediction:
            prediction.doubt = prediction.doubt or self._doubt
        return tables, prediction

    def traits(self) -> list[Any]:
        return []

    @asynccontextmanager
    async def snapshot(self, deadline: float) -> AsyncIterator[Connection]:
        """All that is committed now, and nothing later. Raises `CannotLook`."""
        import asyncpg

        try:
            async with asyncio.timeout(seconds_left(deadline)), self._slots:
                connection, transaction = await self._begin()
                try:
                    # The server keeps its own time, so that no query outlives a proxy that is gone.
                    milliseconds = min(math.ceil(seconds_left(deadline) * 1000), 2**31 - 1)
                    await connection.execute(f"SET LOCAL statement_timeout = {milliseconds}; {_SETTINGS}")
                    yield connection
                    # A view can hide a function that takes an advisory lock, which outlives a rollback. Release it
                    # first, since after the rollback a pooler may give the connection to someone else.
                    await connection.execute("SELECT pg_catalog.pg_advisory_unlock_all()")
                    await transaction.rollback()
                except BaseException:
                    connection.terminate()
                    raise
                self._idle.append(connection)
        except TimeoutError:
            raise CannotLook("the database did not answer in time") from None
        except asyncpg.PostgresError as error:
            raise CannotLook(_describe(error)) from None
        except (OSError, asyncpg.InterfaceError):
            raise CannotLook("the database cannot be reached") from None

    async def close(self) -> None:
        while self._idle:
            self._idle.pop().terminate()

    async def _begin(self) -> "tuple[Connection, asyncpg.transaction.Transaction]":
        import asyncpg

        while True:
            reused = bool(self._idle)
            connection = self._idle.pop() if reused else await self._connect()
            try:
                self.is_standby = await _wait_for_replay(connection)
                transaction = connection.transaction(isolation="repeatable_read", readonly=True)
                await transaction.start()
            except BaseException as error:
                connection.terminate()
                # A kept connection may have died with a restart of the server.
                if not (reused and isinstance(error, OSError | asyncpg.InterfaceError | asyncpg.PostgresError)):
                    raise
            else:
                return connection, transaction

    async def _connect(self) -> Connection:
        import asyncpg

        # libpq reads these variables, and asyncpg does not.
        variables = {"options": "PGOPTIONS", "timezone": "PGTZ", "datestyle": "PGDATESTYLE"}
        settings = {key: os.environ.get(name) for key, name in variables.items() if key not in self._options}
        try:
            connection = await asyncpg.connect(
                f"postgresql://?{urlencode(self._options, quote_via=quote)}",
                statement_cache_size=0,  # a kept plan would not survive DDL, or a pooler
                server_settings={"application_name": "effectcheck", **{k: v for k, v in settings.items() if v}},
            )
        except ValueError:
            raise CannotLook("the database's URL is not valid") from None
        # Sent as text, a `real` has the fewest digits that mean the same. In binary, 0.1 would read as 0.10000000149.
        await connection.set_type_codec("float4", schema="pg_catalog", encoder=str, decoder=float)
        return connection


async def _wait_for_replay(connection: Connection) -> bool:
    """A standby shows the past. Wait until it has applied all that it has been sent. Returns whether it is one."""
    if standby := await connection.fetchrow(_STANDBY):
        is_streaming, received = standby
        if not is_streaming:
            raise CannotLook("the database is a standby that is not connected to its primary, so it may be out of date")
        while not await connection.fetchval("SELECT pg_catalog.pg_last_wal_replay_lsn() >= $1", received):
            await asyncio.sleep(_REPLAY_PAUSE_SECONDS)
    return bool(standby)


def _read_url(url: str) -> dict[str, str]:
    """Read it as libpq does, so that a look reaches the same database as the tool. Options after the ? win."""
    # libpq takes a # or a ? in a password as it is.
    parts = urlsplit(re.sub("(?<=://)[^/]*(?=@)", lambda login: quote(login[0], safe=":%"), url, count=1))
    login, _, places = parts.netloc.rpartition("@")
    hosts, ports = zip(*(_PLACE.findall(place)[0] for place in places.split(",")), strict=True)
    user, _, password = login.partition(":")
    port = ",".join(port or "5432" for port in ports) if any(ports) else ""
    ahead = {"host": ",".join(hosts), "port": port, "dbname": parts.path[1:], "user": user, "password": password}
    options = {key: unquote(value) for key, value in ahead.items() if value}
    return options | {key: value for key, value in parse_qsl(parts.query) if not _LIBPQ_ONLY.fullmatch(key)}


def _describe(error: "asyncpg.PostgresError") -> str:
    """The kind of an error, without its text, which can quote a stored value."""
    state = str(getattr(error, "sqlstate", ""))
    kind = re.sub("(?<=[a-z])(?=[A-Z])", " ", type(error).__name__.removesuffix("Error")).lower()
    return _CAUSES.get(state, f"the database answered with error {state} ({kind})")


async def _refuse_volatile(connection: Connection, called: set[str]) -> None:
    """A read-only transaction stops writes, but not locks, signals or a connection to elsewhere."""
    if suspects := [name for name in called if not _HARMLESS.fullmatch(name)]:
        volatile = "SELECT proname FROM pg_catalog.pg_proc WHERE proname = ANY($1::name[]) AND provolatile = 'v'"
        if name := await connection.fetchval(volatile, suspects):
            raise CannotLook(f"{name}() is VOLATILE, so a look may not call it: declare it STABLE if it only reads")


async def _casts(connection: Connection, query: str, places: list[Any], values: list[Any]) -> list[str]:
    """Values travel as text and take the type that the query gives them, as "7" from a URL's path must."""
    if not places:
        return []
    untyped = await connection.prepare(_fill(query, places, [f"${n}" for n in range(1, len(places) + 1)]))
    kinds = await connection.fetch(
        "SELECT pg_catalog.format_type(t, -1) FROM pg_catalog.unnest($1::oid[]) t",
        [parameter.oid for parameter in untyped.get_parameters()],
    )
    return [
        f"(${number}::text{'[]' * (isinstance(value, list) and kind.endswith('[]'))}::{kind})"
        for number, (value, (kind,)) in enumerate(zip(values, kinds, strict=True), 1)
    ]


def _fill(query: str, places: list[Any], fillers: list[str]) -> str:
    for (start, end, _), filler in reversed(list(zip(places, fillers, strict=True))):
        query = f"{query[:start]} {filler} {query[end:]}"
    return query


def _bindable(value: Any) -> Any:
    if isinstance(value, str) and "\0" in value:
        raise Undecidable("a parameter holds a NUL character, which PostgreSQL cannot take")
    return value


def _for_cast(value: Any, cast: str) -> Any:
    if "::text[]::" in cast:
        return [_for_cast(item, "") for item in value]
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return f"\\x{value.hex()}"
    # JSON and protobuf's Struct do not tell 7 from 7.0.
    return json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value, ensure_ascii=False)


def plain(value: Any, kind: str) -> Any:
    if isinstance(value, list | tuple):
        return [plain(item, kind) for item in value]
    if isinstance(value, str) and kind.removesuffix("[]") in ("json", "jsonb"):
        try:
            return documents.parse_json(value)
        except documents.Malformed as error:
            return Unavailable(f"a JSON value cannot be read: {error.cause}")
    if value is None or isinstance(value, int | float | str | bytes):
        return value
    if isinstance(value, Decimal):
        if value.is_finite() and value == value.to_integral_value():
            return int(value)
        if value.is_nan() or Decimal(repr(float(value))) == value:
            return float(value)
        return Unavailable("a numeric value has more digits than a double: round it, or cast it to text")
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if type(value).__module__ == "ipaddress" or type(value).__name__ == "UUID":
        return str(value)
    return Unavailable(f"a value of type {kind} is not plain data: cast it to text")
