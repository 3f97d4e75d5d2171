"""What a CREATE or a DROP must leave in PostgreSQL. A form that is not known here is `Undecidable`."""

import re

from effectcheck import Undecidable
from effectcheck.compare.tables import DEPENDS_ON_TIME
from effectcheck_observers.sql.database import Rejected
from effectcheck_observers.sql.parse import Name, TokenReader, order_doubt
from effectcheck_observers.sql.postgres import purity, side_effects
from effectcheck_observers.sql.postgres.catalog import Column, Relation, Snapshot, literal
from effectcheck_observers.sql.postgres.clock import clocks, text_casts
from effectcheck_observers.sql.postgres.constraints import Constraint, read_constraint, read_index
from effectcheck_observers.sql.postgres.predicted import PredictedDatabase, PredictedTable, as_text
from effectcheck_observers.sql.tokens import Tokens, split, text, unreadable

CONSTRAINT_WORDS = ("constraint", "primary", "unique", "check", "foreign", "exclude", "like")

_SERIALS = {"smallserial": "int2", "serial": "int4", "bigserial": "int8"}
_SERIALS |= {"serial2": "int2", "serial4": "int4", "serial8": "int8"}
_CONVERTED_COLUMN = re.compile(r'[(\s]*(?:cast\b|(?:"[^"]*"|\w+)[)\s]*(?:::|collate\b|$))', re.IGNORECASE)
_COLUMN_WORDS = (
    *("constraint", "not null", "null", "default", "primary key", "unique", "check"),
    *("references", "generated", "collate", "storage", "compression"),
)


async def check_expression(database: PredictedDatabase, tokens: Tokens) -> None:
    """Raise `Undecidable` unless a look may evaluate this, and note any doubt."""
    reads = [*tokens, *await purity.refuse_impure(database.snapshot, tokens)]
    database.refuse_changed(reads)
    database.doubt = DEPENDS_ON_TIME if clocks(reads) or text_casts(reads, ()) else database.doubt or order_doubt(reads)


class CreateTable:
    def __init__(self, reader: TokenReader) -> None:
        reader.takes("if not exists")
        self.names = [reader.name()]
        self._parts = reader.group()
        self.query = reader.until() if self._parts is None and reader.takes("as") else ()
        reader.end()

    async def apply(self, database: PredictedDatabase) -> None:
        [name], snapshot = self.names, database.snapshot
        relation = Relation(schema=name.schema or snapshot.schema, name=name.name)
        table, constraints = PredictedTable(relation=relation), []
        if self.query:
            await self._fill(database, table)
        for part in map(TokenReader, split(self._parts or ())):
            if part.sees(*CONSTRAINT_WORDS):
                constraints.append(read_constraint(part))
            else:
                column, own = await read_column(snapshot, part)
                relation.columns.append(column)
                constraints += own
        # Foreign keys come last, since one may refer to the table's own primary key.
        for constraint in sorted(constraints, key=lambda constraint: constraint.kind == "foreign"):
            await add_constraint(database, relation, constraint)
        existing = database.tables[snapshot.label(name)]
        if not existing or existing.relation.schema != relation.schema:
            database.tables[snapshot.label(name)] = table
        elif self.query:
            raise Undecidable(f"{name.name} exists already, so it was not filled from the query")
        else:
            existing.skipped.append(relation)
            existing.if_absent = not database.is_script
        database.matches = True

    async def _fill(self, database: PredictedDatabase, table: PredictedTable) -> None:
        snapshot, columns, query = database.snapshot, table.relation.columns, text(self.query)
        await check_expression(database, self.query)
        for attribute in await snapshot.columns(query):
            [(kind,)] = await snapshot.rows(f"SELECT format_type({attribute.type.oid}, -1)")
            columns.append(Column(name=attribute.name, type=kind, base=kind))
        for record in await snapshot.rows(f"SELECT {', '.join(as_text('q', columns))} FROM ({query}) q"):
            table.add(dict(zip((column.name for column in columns), record, strict=True)))


class CreateIndex:
    """An index is compared as a part of its table's shape."""

    def __init__(self, reader: TokenReader) -> None:
        table, self._index = read_index(reader)
        self.names = [table]

    async def apply(self, database: PredictedDatabase) -> None:
        table, name = database.tables[database.snapshot.label(self.names[0])], self._index.name
        if table is None:
            raise Rejected
        relation = table.relation
        relation.constraints = [*(c for c in relation.constraints if name is None or c.name != name), self._index]
        if name and (label := database.snapshot.label(Name(relation.schema, name))) in database.tables:
            # An earlier statement dropped an index of this name, which now exists again.
            database.tables[label] = PredictedTable(relation=Relation(schema=relation.schema, name=name, kind="i"))
        if any(map(_CONVERTED_COLUMN.match, self._index.expressions[: self._index.columns.count(None)])):
            database.doubt = "PostgreSQL may take a part of the index for a plain column"
        database.asks_for_more |= name is None
        database.matches = True


class Drop:
    def __init__(self, reader: TokenReader) -> None:
        reader.takes("concurrently")
        reader.takes("if exists")
        self.names = [TokenReader(part).name() for part in split(reader.until("cascade"))]
        self._cascades = bool(reader)

    async def apply(self, database: PredictedDatabase) -> None:
        if self._cascades:
            tables = (database.tables[database.snapshot.label(name)] for name in self.names)
            await side_effects.of_drop(database, [table for table in tables if table])
        for name in self.names:
            label = database.snapshot.label(name)
            database.matches |= (dropped := database.tables[label]) is not None
            if dropped and dropped.relation.kind in "iI" and database.is_script:
                database.doubt = "a later statement may give the name of the dropped index to another"
            database.tables[label] = None
            for table in filter(None, database.tables.values()):
                kept = [c for c in table.relation.constraints if name.name not in (c.name, c.target and c.target.name)]
                table.relation.constraints = kept


async def set_type(snapshot: Snapshot, column: Column, written: Tokens) -> None:
    """PostgreSQL resolves the name, so `int`, `int4` and `integer` are one type."""
    if not written:
        raise unreadable()
    if serial := _SERIALS.get(text(written).lower()):
        column.counter = column.not_null = True
    name = serial or text(written)
    facts = "typtype = 'd', format_type(oid, NULL), format_type(typbasetype, typtypmod), pg_get_expr(typdefaultbin, 0)"
    [(is_domain, *domain)] = await snapshot.rows(f"SELECT {facts} FROM pg_type WHERE oid = {literal(name)}::regtype")
    if is_domain:
        column.type, column.base, column.default = domain[0], domain[1], column.default or domain[2]
    else:  # only a plan shows a type with its length or precision
        column.type = column.base = (await snapshot.spell(f"NULL::{name}")).removeprefix("NULL::")


async def read_column(snapshot: Snapshot, reader: TokenReader) -> tuple[Column, list[Constraint]]:
    column = Column(name=reader.identifier())
    await set_type(snapshot, column, reader.until(*_COLUMN_WORDS))
    constraints = []
    while reader:
        if reader.takes("not null"):
            column.not_null = True
        elif reader.takes("default"):
            set_default(column, [reader.next(), *reader.until(*_COLUMN_WORDS)])
        elif reader.takes("collate"):
            column.collation = text(reader.name().written)
        elif reader.takes("generated always as identity") or reader.takes("generated by default as identity"):
            column.counter = column.not_null = True
            reader.group()
        elif reader.takes("generated always as"):
            column.generated = text(reader.group() or ())
            reader.expect("stored")
        elif not reader.takes("null"):
            constraints.append(read_constraint(reader, column.name, _COLUMN_WORDS))
    return column, constraints


def set_default(column: Column, tokens: Tokens) -> None:
    column.default = text(tokens) or None
    column.counter = TokenReader(tokens).sees("nextval")


async def add_constraint(database: PredictedDatabase, relation: Relation, constraint: Constraint) -> None:
    if constraint.kind == "exclusion" or constraint.options.startswith("using index"):
        raise unreadable()
    relation.constraints.append(constraint)
    if constraint.kind == "primary":
        for name in constraint.key:
            relation.column(name).not_null = True
    if (target := constraint.target) and not constraint.target_columns:
        # It refers to the primary key, as the script has left it so far.
        table = database.tables.get(database.snapshot.label(target))
        is_own = (target.schema or database.snapshot.schema, target.name) == (relation.schema, relation.name)
        parent = relation if is_own else table.relation if table else await database.snapshot.relation(target)
        if parent is None:
            raise Rejected
        constraint.target_columns = [name for key in parent.constraints if key.kind == "primary" for name in key.key]
