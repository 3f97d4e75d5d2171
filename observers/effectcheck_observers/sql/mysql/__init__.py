"""Reads MySQL or MariaDB.

To predict a statement, a look runs it on a temporary copy of its table, which only the look's own session can see.
So the database itself does every coercion. `session` guards the real tables, `rows` and `shapes` aim a statement at
the copy, and `definition` reads what a table is like.
"""

import asyncio
from collections.abc import Callable, Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import parse_qsl, unquote, urlsplit

from effectcheck.compare.tables import Prediction, Tables
from effectcheck.core import extras
from effectcheck.core.observer import Subject
from effectcheck_observers.sql.database import CannotLook, seconds_left
from effectcheck_observers.sql.mysql.purity import changes_session

if TYPE_CHECKING:
    from effectcheck_observers.sql.mysql.session import Session

T = TypeVar("T")

MAX_CONNECTIONS = 4
_OPTIONS = ("collation", "sql_mode", "ssl_ca", "ssl_cert", "ssl_key", "ssl_mode", "time_zone", "unix_socket")
_SSL_MODES = ("disabled", "preferred", "required", "verify_ca", "verify_identity")


class MySql:
    is_standby = False

    def __init__(self, url: str) -> None:
        """Raises `ValueError`."""
        self._options = options = _read_url(url)
        if find_spec("pymysql") is None:
            raise ValueError(extras.not_installed("mysql"))
        # A statement may name any database of the server.
        self.subject: Subject = ("sql", options.get("unix_socket") or f"{options['host']}:{options['port']}")
        self._doubt = ""
        self._idle: list[Session] = []
        self._slots = asyncio.Semaphore(MAX_CONNECTIONS)

    async def select(self, query: str, params: Mapping[str, Any], deadline: float) -> list[dict[str, Any]]:
        from effectcheck_observers.sql.mysql.query import select

        return await self._look(lambda session: select(session, query, params), deadline)

    async def tables(self, statement: str, predict: bool, deadline: float) -> tuple[Tables, Prediction | None]:
        from effectcheck_observers.sql.mysql.look import look_at

        if changes_session(statement):  # a server may keep its connections, and with them whatever a call has set
            self._doubt = "a call changed the settings of the server's session, which a look cannot see"
        tables, prediction = await self._look(lambda session: look_at(session, statement, predict), deadline)
        if prediction:
            prediction.doubt = prediction.doubt or self._doubt
        return tables, prediction

    def traits(self) -> list[Any]:
        return []

    async def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    async def _look(self, work: "Callable[[Session], T]", deadline: float) -> T:
        from effectcheck_observers.sql.mysql.session import Session

        try:
            async with asyncio.timeout(seconds_left(deadline)), self._slots:
                session = self._idle.pop() if self._idle else Session(self._options)
                try:
                    return await asyncio.to_thread(session.look, work, deadline)
                except asyncio.CancelledError:
                    session.abandon()
                    raise
                finally:
                    self.is_standby = session.is_standby
                    self._idle += [] if session.is_abandoned else [session]
        except TimeoutError:
            raise CannotLook("the database did not answer in time") from None


def _read_url(url: str) -> dict[str, str]:
    try:
        parts = urlsplit(url)
        place = {"host": parts.hostname or "", "port": str(parts.port or 3306), "database": parts.path[1:]}
    except ValueError:
        raise ValueError("url is not valid; write mysql://USER:PASSWORD@HOST:3306/NAME, percent-encoded") from None
    options = dict(parse_qsl(parts.query, keep_blank_values=True))
    if not options.keys() <= {*_OPTIONS}:
        raise ValueError(f"url has an option that is not known; choose from {', '.join(_OPTIONS)}")
    options = {key: value for key, value in options.items() if value or key == "sql_mode"}
    if options.setdefault("ssl_mode", "preferred").lower() not in _SSL_MODES:
        raise ValueError(f"the ssl_mode in url is not known; choose from {', '.join(_SSL_MODES)}")
    if not (place["host"] or options.get("unix_socket")):
        raise ValueError("url names no server; write mysql://USER:PASSWORD@HOST/NAME")
    login = {"user": parts.username or "", "password": parts.password or ""}
    return options | {key: unquote(value) for key, value in (place | login).items()}
