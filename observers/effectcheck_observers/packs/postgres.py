"""The pack for postgres-mcp. It finds the server's database, and checks each statement's effect there."""

import os
import re
import shlex
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from urllib.parse import quote, urlencode

from effectcheck import Observer
from effectcheck.core.call import Caller
from effectcheck.core.pack import Launch, OutOfReach, PackCode
from effectcheck_observers.sql import SqlObserver, SqlSource
from effectcheck_observers.sql.database import Database

_VARIABLE = "DATABASE_URI"
_LIBPQ_VARIABLES = ("PGHOST", "PGPORT", "PGDATABASE", "PGUSER", "PGSERVICE", "PGOPTIONS", "PGTZ", "PGDATESTYLE")
_SERVER = re.compile(r"(?:^|/)postgres[-_]mcp$")
_URL = re.compile(r"postgres(?:ql)?://")
_PASSWORD = re.compile(r"(?<=://)([^:/@]*):[^/]*(?=@)|(?<=[?&])(?:ssl)?password=[^&]*")


class PostgresObserver(SqlObserver):
    """The ledger may keep a pack's source, so its URL has no password. The gate takes that from the environment."""

    def __init__(self, source: SqlSource, folder: Path, url: str = "", doubt: str = "") -> None:
        self._url, self._doubt = url or _as_url(os.environ.get(_VARIABLE, "")), doubt
        super().__init__(source, folder)

    def choose_database(self) -> Database:
        from effectcheck_observers.sql.postgres import Postgres

        url = self._url if _without_password(self._url) == self.source.url else self.source.url
        return Postgres(url, same_login=True, doubt=self._doubt)


async def locate(caller: Caller, launch: Launch | None) -> Mapping[str, Observer]:
    from effectcheck.config.packs.processes import find_server

    if launch is None:
        raise OutOfReach("the proxy did not start the server, so it does not know the database's URL")
    doubt = ""
    try:
        launch, _ = find_server(launch, lambda process: any(map(_SERVER.search, process.argv)))
    except OutOfReach:
        doubt = "the server runs in a container or on another machine, where its URL may lead to another database"
    if any(os.environ.get(name) != launch.environ.get(name) for name in _LIBPQ_VARIABLES):
        doubt = "the server has other PG variables than the proxy, so its URL may lead to another database"
    # Like the server, prefer the variable, which `docker -e` may set, to the argument.
    assigned = [word.partition("=")[2] for word in launch.argv if word.startswith(f"{_VARIABLE}=")]
    arguments = [word for word in launch.argv if _URL.match(word) or re.match(r"(?:\w+=\S* +)*(?:dbname|host)=", word)]
    url = _as_url(next(filter(None, [*assigned, launch.environ.get(_VARIABLE), *arguments]), ""))
    if not url:
        raise OutOfReach(f"the server's database is named neither in {_VARIABLE} nor on its command line")
    try:
        observer = PostgresObserver(SqlSource(_without_password(url)), launch.cwd, url, doubt)
    except ValueError as error:
        raise OutOfReach(str(error)) from None
    import_module("effectcheck_observers.sql.postgres.look")  # now, and not out of the first look's time
    return {"db": observer}


def _as_url(address: str) -> str:
    """libpq also takes `host=db dbname=shop`."""
    if not address or _URL.match(address):
        return address
    try:
        pairs = [item.partition("=")[::2] for item in shlex.split(re.sub(r"\s*=\s*", "=", address))]
    except ValueError:
        return ""
    return f"postgresql://?{urlencode(pairs, quote_via=quote)}"


def _without_password(url: str) -> str:
    return _PASSWORD.sub(lambda found: found[1] or "", url)


CODE = PackCode(
    sources={"db": PostgresObserver},
    locate=locate,
)
