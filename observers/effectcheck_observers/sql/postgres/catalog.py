"""What PostgreSQL says of its tables, in one snapshot."""

import json
from collections.abc import Sequence
from typing import Any

import asyncpg
from msgspec import Struct, convert

from effectcheck_observers.sql.database import MAX_AFFECTED_ROWS, Rejected, ResultLimit
from effectcheck_observers.sql.parse import Name
from effectcheck_observers.sql.postgres import ROWS_PER_FETCH, Connection
from effectcheck_observers.sql.postgres.constraints import Constraint, from_catalog
from effectcheck_observers.sql.tokens import quote

_FAULTS_OF_THE_STATEMENT = ("0A", "21", "22", "23", "25", "3F", "42", "54")
"""Classes of SQLSTATE."""


class Column(Struct, kw_only=True):
    name: str
    type: str = ""
    base: str = ""
    """The type without its domain, whose checks a look need not run."""
    not_null: bool = False
    default: str | None = None
    counter: bool = False
    """Whether it is a serial or an identity."""
    generated: str | None = None
    collation: str | None = None
    """None for its type's default."""
    comparable: bool = False
    """Whether its type surely has `=`."""

    def cast(self, expression: str) -> str:
        """The value as this column would store it, with the database's own coercion and rounding."""
        return f"CAST(({expression}) AS {self.base})"


class Relation(Struct, kw_only=True):
    """A table, a view or an index."""

    oid: int = 0
    schema: str
    name: str
    kind: str = "r"
    """pg_class.relkind."""
    unlogged: bool = False
    columns: list[Column] = []
    constraints: list[Constraint] = []
    triggers: int = 0
    """The bits of pg_trigger.tgtype, of all its triggers and its partitions'."""
    opaque: bool = False
    """Whether rules, row security, child tables or foreign partitions decide what a statement on it does."""
    has_namesake: bool = False
    """Whether it was named without its schema, and another schema has a relation of the same name."""
    is_partition: bool = False
    has_row_security: bool = False
    """Whether it has any, even if the look's role is exempt."""

    @property
    def is_table(self) -> bool:
        return self.kind in ("r", "p")

    @property
    def qualified(self) -> str:
        return f"{quote(self.schema)}.{quote(self.name)}"

    def find(self, name: str) -> Column | None:
        return next((column for column in self.columns if column.name == name), None)

    def column(self, name: str) -> Column:
        if column := self.find(name):
            return column
        raise Rejected


_RELATION = """
WITH family AS (SELECT to_regclass($1) AS oid UNION SELECT relid FROM pg_partition_tree(to_regclass($1)))
SELECT json_build_object(
  'oid', c.oid::bigint, 'schema', n.nspname, 'name', c.relname, 'kind', c.relkind,
  'unlogged', c.relpersistence = 'u', 'is_partition', c.relispartition, 'has_row_security', c.relrowsecurity,
  'triggers', (SELECT coalesce(bit_or(tgtype), 0) FROM pg_trigger
               WHERE tgrelid IN (TABLE family) AND NOT tgisinternal AND tgenabled <> 'D'),
  'opaque', EXISTS (SELECT FROM pg_rewrite WHERE ev_class = c.oid) OR row_security_active(c.oid)
            OR (c.relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid))
            OR EXISTS (SELECT FROM pg_foreign_table WHERE ftrelid IN (TABLE family)),
  'has_namesake', EXISTS (SELECT FROM pg_class WHERE relname = c.relname AND oid <> c.oid),
  'columns', ARRAY(
    SELECT json_build_object(
      'name', attname, 'type', format_type(atttypid, atttypmod),
      'base', CASE typtype WHEN 'd' THEN format_type(typbasetype, typtypmod) ELSE format_type(atttypid, atttypmod) END,
      'not_null', attnotnull, 'counter', attidentity <> '' OR coalesce(d.text LIKE 'nextval(%', false),
      'default', CASE WHEN attgenerated = '' THEN coalesce(d.text, pg_get_expr(typdefaultbin, 0)) END,
      'generated', CASE WHEN attgenerated <> '' THEN d.text END,
      'collation', (SELECT collnamespace::regnamespace || '.' || quote_ident(collname) FROM pg_collation
                    WHERE oid = attcollation AND oid <> typcollation),
      'comparable', typtype = 'e' OR (typtype = 'b' AND typcategory IN ('B', 'D', 'N', 'S')) OR typname = 'uuid')
    FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
    LEFT JOIN LATERAL (SELECT pg_get_expr(adbin, adrelid) AS text FROM pg_attrdef
                       WHERE adrelid = attrelid AND adnum = attnum) d ON true
    WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND c.relkind NOT IN ('i', 'I') ORDER BY attnum)),
  ARRAY(SELECT format('CONSTRAINT %I %s', conname, pg_get_constraintdef(oid)) FROM pg_constraint k
        WHERE conrelid = c.oid AND contype IN ('c', 'f', 'p', 'u', 'x')
          AND NOT EXISTS (SELECT FROM pg_constraint p WHERE p.oid = k.conparentid AND p.conrelid = c.oid)
        UNION ALL
        SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = c.oid AND indisvalid
          AND NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = indexrelid AND contype <> 'f'))
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.oid = to_regclass($1)
"""
_SESSION = """
SELECT coalesce(current_schema(), ''), CASE
  WHEN pg_is_in_recovery() THEN 'the source is a standby, which may not show a write yet'
  WHEN current_setting('standard_conforming_strings') = 'off' OR current_setting('extra_float_digits')::int < 1
    THEN 'the database is set to read strings or to write numbers in an old way' ELSE '' END
"""


class Snapshot:
    def __init__(self, connection: Connection, schema: str, doubt: str) -> None:
        self.connection = connection
        self.schema = schema
        """Where a table is made when its name has no schema."""
        self.doubt = doubt
        """Why no statement can be predicted for sure on this connection."""
        self._answers: dict[tuple[Any, ...], Sequence[Any]] = {}

    @classmethod
    async def open(cls, connection: Connection) -> "Snapshot":
        [(schema, doubt)] = await connection.fetch(_SESSION)
        # Our tokens assume the standard rules for backslashes. With fewer digits, two numbers could read the same.
        # And a scan must start at the first row, for a sample to be the same in each look.
        await connection.execute(
            "SET LOCAL standard_conforming_strings = on; SET LOCAL extra_float_digits = 1;"
            "SET LOCAL synchronize_seqscans = off; SAVEPOINT look"
        )
        return cls(connection, schema, doubt)

    def label(self, name: Name) -> str:
        """What a table is called in a look and in a prediction."""
        return name.name if name.schema in (None, self.schema) else f"{name.schema}.{name.name}"

    async def relation(self, name: Name) -> Relation | None:
        written = ".".join(quote(part) for part in (name.schema, name.name) if part is not None)
        if not (found := await self.connection.fetchrow(_RELATION, written)):
            return None
        relation = convert(json.loads(found[0]), Relation)
        relation.has_namesake &= name.schema is None
        relation.constraints = [from_catalog(definition) for definition in found[1]]
        return relation

    async def ask(self, query: str, *arguments: Any) -> Sequence[Any]:
        """Query the catalog. Answers are kept, since the statements of a long script ask the same things."""
        if (query, *arguments) not in self._answers:
            self._answers[query, *arguments] = await self.connection.fetch(query, *arguments)
        return self._answers[query, *arguments]

    async def rows(self, query: str) -> Sequence[Any]:
        """Run a query that may hold the caller's own text. Raises `Rejected` or `TooLarge`."""
        rows, limit = [], ResultLimit(MAX_AFFECTED_ROWS)
        try:
            async for row in self.connection.cursor(query, prefetch=ROWS_PER_FETCH):
                limit.count(row)
                rows.append(row)
        except (asyncpg.PostgresError, asyncpg.InterfaceError) as error:
            raise await self._rejected(error) from None
        return rows

    async def columns(self, query: str) -> Sequence[Any]:
        """The columns of a query, which does not run. Raises `Rejected`."""
        try:
            return (await self.connection.prepare(f"SELECT * FROM ({query}) q")).get_attributes()
        except asyncpg.PostgresError as error:
            raise await self._rejected(error) from None

    async def count(self, query: str, limit: int) -> int:
        """How many rows a query gives, up to one more than the limit."""
        return int((await self.rows(f"SELECT count(*) FROM (SELECT FROM ({query}) q LIMIT {limit + 1}) q"))[0][0])

    async def spell(self, expression: str, source: str = "") -> str:
        """An expression as PostgreSQL itself writes it. It is planned, and does not run."""
        plan = await self.rows(f"EXPLAIN (VERBOSE, FORMAT JSON) SELECT {expression} {source}")
        return str(json.loads(plan[0][0])[0]["Plan"]["Output"][0])

    async def _rejected(self, error: Exception) -> Exception:
        if self.connection.is_closed() or not getattr(error, "sqlstate", "42").startswith(_FAULTS_OF_THE_STATEMENT):
            return error
        await self.connection.execute("ROLLBACK TO look")
        return Rejected()


def literal(value: str) -> str:
    return "'" + value.replace("'", "''") + "'"
