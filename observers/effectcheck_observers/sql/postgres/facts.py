"""Describes a table's shape in facts, the same way for a real table and for a predicted one."""

import re
from contextlib import suppress

from effectcheck.compare.tables import Table
from effectcheck_observers.sql.database import Rejected
from effectcheck_observers.sql.postgres import purity
from effectcheck_observers.sql.postgres.catalog import Relation, Snapshot
from effectcheck_observers.sql.postgres.constraints import Constraint
from effectcheck_observers.sql.postgres.script import Script
from effectcheck_observers.sql.tokens import listed, normalised, quote, tokenize

_SIZE = re.compile(r"\([\d,-]+\)")
_UNSIZED = {"bpchar": "character", '"bit"': "bit"}
_KINDS = {"primary": "the primary key", "unique": "a unique key", "index": "an index on"}


async def describe(snapshot: Snapshot, relation: Relation, script: Script) -> Table:
    shape, details = [], ["unlogged"] * relation.unlogged
    for column in relation.columns:
        # Of a query's columns, a client is told neither lengths nor collations.
        kind = _SIZE.sub("", _UNSIZED.get(column.type, column.type)) if script.from_query else column.type
        if column.collation and not script.from_query:
            details.append(f"{column.name} collates by {tokenize(column.collation, 'postgres')[-1].value}")
        shape += [f"a column {column.name} of type {kind}", *[f"NOT NULL on {column.name}"] * column.not_null]
        if column.counter:
            shape.append(f"a default for {column.name}")
            details.append(f"{column.name} counts up")
        elif expression := column.generated or column.default:
            value = await _spell(snapshot, relation, column.cast(expression))
            if not value.startswith("NULL::"):
                shape.append(f"a {'formula' if column.generated else 'default'} for {column.name}")
                details.append(f"{column.name} = {value}")
    primary = [constraint.key for constraint in relation.constraints if constraint.kind == "primary"]
    for constraint in relation.constraints:
        is_named = constraint.name in script.words  # any other name is the database's choice
        if constraint.kind == "unique" and constraint.key in primary:
            details += [f"the primary key is also {constraint.name}"] * is_named  # CREATE TABLE merges the two
        elif script.creates_index or constraint.key or constraint.kind not in ("index", "unique"):
            shape.append(fact := _fact(constraint))
            more = [await _spell(snapshot, relation, f"({expression})") for expression in constraint.expressions]
            more += [constraint.options, *constraint.included, f"named {constraint.name}" * is_named]
            if constraint.target:
                more.append(f"refers to {snapshot.label(constraint.target)} {listed(constraint.target_columns)}")
            details += [f"{fact}: {' '.join(more)}"] * any(more)
    return Table(shape=sorted(set(shape)), details=sorted(set(details)), columns=[c.name for c in relation.columns])


def _fact(constraint: Constraint) -> str:
    columns = listed(name or "an expression" for name in constraint.columns)
    if constraint.target:
        return f"a foreign key from {columns} to {constraint.target.name}"
    if constraint.kind in _KINDS:
        return f"{_KINDS[constraint.kind]} {columns}"
    return "a CHECK constraint" if constraint.kind == "check" else "an exclusion constraint"


async def _spell(snapshot: Snapshot, relation: Relation, expression: str) -> str:
    """PostgreSQL stores an expression in its own words, so both sides are put into those."""
    tokens = tokenize(expression, "postgres")
    if await purity.may_be_planned(snapshot, tokens):
        columns = ", ".join(f"{quote(column.name)} {column.base}" for column in relation.columns)
        with suppress(Rejected):
            return await snapshot.spell(expression, f"FROM json_to_record('{{}}') AS t ({columns})")
    return normalised(tokens)
