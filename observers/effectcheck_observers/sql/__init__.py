"""Reads SQLite, PostgreSQL or MySQL, on a read-only connection of the proxy's own.

A look either runs a query that the config wrote, or serves the block `sql_statement`. For that block, each look
reads the `state` of the tables that the statement writes. The look before also works out, on the same snapshot, the
`prediction`: the state that the statement must leave. `effectcheck.compare.rows` compares the three.
"""

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, ClassVar

import msgspec
from msgspec import Struct

from effectcheck import Absent, Found, Look, Observation, Observer, Unavailable, Undecidable
from effectcheck.compare.rows import statement_fault
from effectcheck.compare.tables import conceal
from effectcheck.core.observer import Blocks, Subject
from effectcheck.core.watcher import Watcher
from effectcheck_observers.file.traits import lost_traits
from effectcheck_observers.sql.database import CannotLook, Database

_POSTGRES_URL = re.compile(r"postgres(?:ql)?(?:\+\w+)?://")
_MYSQL_URL = re.compile(r"(?:mysql|mariadb)(?:\+\w+)?://")


class SqlSource(Struct):
    url: str


class SqlQuery(Struct):
    query: str
    params: dict[str, Any] = {}


class StatementQuery(Struct):
    statement: str


def sql_only_reads(statement: str, dialect: str) -> bool:
    """Whether the text alone shows that a statement changes nothing."""
    if dialect == "sqlite":
        from effectcheck_observers.sql.sqlite.look import only_reads
    elif dialect == "postgres":
        from effectcheck_observers.sql.postgres.reads import only_reads
    elif dialect == "mysql":
        from effectcheck_observers.sql.mysql.purity import only_reads
    elif dialect == "duckdb":
        from effectcheck_observers.sql.duckdb.statements import only_reads
    else:
        raise Undecidable('the dialect for sql_only_reads() must be "sqlite", "postgres", "mysql" or "duckdb"')
    return only_reads(statement)


class SqlObserver(Observer):
    Source: ClassVar[type[Any]] = SqlSource
    Query = SqlQuery
    fields = frozenset({"rows"})
    fixed = frozenset({"query"})
    functions = {"sql_only_reads": sql_only_reads}
    blocks = Blocks(
        Path(__file__).with_name("blocks.yaml"),
        functions=lambda: {"fault": statement_fault, "lost_traits": lost_traits},
        fields=frozenset({"state", "prediction", "matches", "side_effects", "traits"}),
        Query=StatementQuery,
    )

    def __init__(self, source: Any, folder: Path) -> None:
        super().__init__(source, folder)
        self.database = self.choose_database()

    def choose_database(self) -> Database:
        if _POSTGRES_URL.match(url := self.source.url):
            from effectcheck_observers.sql.postgres import Postgres

            return Postgres(url)
        if _MYSQL_URL.match(url):
            from effectcheck_observers.sql.mysql import MySql

            return MySql(url)
        if not url.startswith("sqlite:///"):
            raise ValueError("url names no database; write sqlite:///app.db, postgresql://... or mysql://...")
        path = url.removeprefix("sqlite:///")
        if path in ("", ":memory:") or "?" in path or "\0" in path:
            raise ValueError("url names no file; write a path with no options, as in sqlite:///app.db")
        from effectcheck_observers.sql.sqlite import Sqlite

        return Sqlite(self.folder / os.path.expanduser(path))

    @property
    def lags(self) -> bool:
        return self.database.is_standby

    def subject(self, query: SqlQuery | StatementQuery) -> Subject:
        if isinstance(query, StatementQuery):
            return self.database.subject  # a statement may read any table
        return (*self.database.subject, query.query, repr(sorted(query.params.items())))

    async def observe(self, query: SqlQuery | StatementQuery, look: Look) -> Observation:
        try:
            if isinstance(query, StatementQuery):
                return await self._tables(query.statement, look)
            rows = await self.database.select(query.query, query.params, look.deadline)
        except CannotLook as error:
            return Unavailable(str(error))
        return Found({"rows": rows}) if rows else Absent("no row matches", {"rows": []})

    @property
    def why_not_watched(self) -> str:
        return "a MySQL database cannot be compared whole" if _MYSQL_URL.match(getattr(self.source, "url", "")) else ""

    def whole_subject(self) -> Subject:
        return self.database.subject

    def watcher(self, own_files: Collection[Path]) -> Watcher[Any]:
        from effectcheck_observers.watch.databases import watcher_of

        return watcher_of(self.database, own_files)

    async def close(self) -> None:
        await self.database.close()

    async def _tables(self, statement: str, look: Look) -> Found:
        tables, prediction = await self.database.tables(statement, "prediction" in look.fields, look.deadline)
        conceal(tables)
        # As JSON text, since CEL would convert every cell at every use.
        fields: dict[str, Any] = {"state": msgspec.json.encode(tables).decode(), "traits": self.database.traits()}
        if prediction is not None:
            for name in prediction.written:
                # Such a table would read the same after any write, which must not pass for "nothing changed".
                if (table := prediction.tables[name]) and (table.rows, table.affected, table.digest) == (None,) * 3:
                    raise Undecidable(f"the statement concerns more rows of {name} than can be compared")
            conceal(prediction.tables)
            fields["side_effects"] = " ".join(dict.fromkeys(prediction.side_effects))
            fields |= {"prediction": msgspec.json.encode(prediction).decode(), "matches": prediction.matches}
        return Found(fields)
