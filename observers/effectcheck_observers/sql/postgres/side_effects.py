"""What PostgreSQL does beyond the rows that a statement names: the actions of foreign keys, and CASCADE."""

from collections.abc import Collection
from typing import Any

from effectcheck_observers.sql.database import MAX_AFFECTED_ROWS, Rejected, count_of
from effectcheck_observers.sql.parse import Name
from effectcheck_observers.sql.postgres.predicted import PredictedDatabase, PredictedTable, Values, as_query
from effectcheck_observers.sql.tokens import listed, quote

_COLUMNS = "ARRAY(SELECT (SELECT attname::text FROM pg_attribute WHERE attrelid = {} AND attnum = n) FROM unnest({}) n)"
_FOREIGN_KEYS = f"""
WITH family AS (SELECT $1::oid UNION SELECT relid FROM pg_partition_tree($1::oid))
SELECT k.oid, conrelid AS child, nspname::text AS schema, relname::text AS name,
       confdeltype::text AS on_delete, confupdtype::text AS on_update,
       {_COLUMNS.format("conrelid", "conkey")} AS columns, {_COLUMNS.format("confrelid", "confkey")} AS parent_columns,
       relhasrules OR EXISTS (
         SELECT FROM pg_trigger WHERE NOT tgisinternal AND tgenabled <> 'D' AND tgtype & 56 > 0  -- not only on INSERT
           AND (tgrelid = conrelid OR tgrelid IN (SELECT relid FROM pg_partition_tree(conrelid)))) AS has_trigger
FROM pg_constraint k JOIN pg_class c ON c.oid = conrelid JOIN pg_namespace n ON n.oid = relnamespace
WHERE contype = 'f' AND confrelid IN (TABLE family)
  AND NOT EXISTS (SELECT FROM pg_constraint p WHERE p.oid = k.conparentid AND p.confrelid IN (TABLE family))
ORDER BY relname, conname
"""
# What depends on some relations, or on their column or constraint of this name, and is no part of them.
_DEPENDENTS = """
SELECT DISTINCT coalesce(
  (SELECT pg_describe_object('pg_class'::regclass, ev_class, 0) FROM pg_rewrite r
   WHERE classid = r.tableoid AND objid = r.oid AND ev_type = '1'),
  pg_describe_object(classid, objid, objsubid))
FROM pg_depend d JOIN pg_class c ON c.oid = ANY($1::oid[])
WHERE deptype = 'n' AND CASE WHEN $2 = '' THEN refobjid IN (c.oid, reltype) ELSE
       (refobjid, refobjsubid) IN (SELECT c.oid, attnum FROM pg_attribute WHERE attrelid = c.oid AND attname = $2)
    OR refobjid IN (SELECT conindid FROM pg_constraint WHERE conrelid = c.oid AND conname = $2 AND contype <> 'f') END
  AND NOT EXISTS (SELECT FROM pg_depend own WHERE (own.classid, own.objid) = (d.classid, d.objid)
                  AND own.deptype IN ('a', 'i') AND own.refobjid = ANY($1::oid[]))
ORDER BY 1
"""
_MAX_NAMED = 10


async def of_update(database: PredictedDatabase, table: PredictedTable, rows: list[tuple[Values, Values]]) -> None:
    """`rows` are the old and the new values of each row that a statement has updated."""
    keys = await database.snapshot.ask(_FOREIGN_KEYS, table.relation.oid)
    referred = {name for key in keys for name in key["parent_columns"]}
    if not referred:
        return
    changed = [(old, {name for name in referred if old.get(name) != new.get(name)}) for old, new in rows]
    if old_rows := {str(number): old for number, (old, columns) in enumerate(changed) if columns}:
        columns = set().union(*(columns for _, columns in changed))
        await _follow(database, table.relation.oid, as_query(table.relation.columns, old_rows), columns, set())


async def of_delete(database: PredictedDatabase, table: PredictedTable, rows: str) -> None:
    """`rows` is a query for the rows that a statement has deleted."""
    await _follow(database, table.relation.oid, rows, None, set())


async def of_truncate(database: PredictedDatabase, oid: int, named: set[str]) -> None:
    """TRUNCATE ... CASCADE empties each table that refers to this one, whatever its foreign key's action."""
    for key in await database.snapshot.ask(_FOREIGN_KEYS, oid):
        if key["name"] not in named:
            named.add(key["name"])
            await _note(database, key, "CASCADE also deletes", f"TABLE {quote(key['schema'])}.{quote(key['name'])}")
            await of_truncate(database, key["child"], named)


async def of_drop(database: PredictedDatabase, tables: Collection[PredictedTable], part: str = "") -> None:
    """Notes what else a DROP ... CASCADE of these relations, or of one column or constraint, would drop."""
    oids = tuple(table.relation.oid for table in tables)
    if found := [name for (name,) in await database.snapshot.ask(_DEPENDENTS, oids, part)]:
        more = f" and {len(found) - _MAX_NAMED:,} more" * (len(found) > _MAX_NAMED)
        named = ", ".join(found[:_MAX_NAMED]) + more
        database.side_effects.append(f"CASCADE also drops {named}, with all that depends on that.")


async def _follow(database: PredictedDatabase, oid: int, rows: str, updated: set[str] | None, seen: set[int]) -> None:
    """Follow each foreign key once, from rows that are deleted, or in which the columns `updated` change."""
    for key in await database.snapshot.ask(_FOREIGN_KEYS, oid):
        action = key["on_delete" if updated is None else "on_update"]
        if action in "ar" or key["oid"] in seen or (updated is not None and updated.isdisjoint(key["parent_columns"])):
            continue  # a and r are NO ACTION and RESTRICT
        predicted = database.tables.get(database.snapshot.label(Name(key["schema"], key["name"])))
        source = predicted.source("c")[0] if predicted else f"{quote(key['schema'])}.{quote(key['name'])} c"
        parents = f"SELECT {', '.join(map(quote, key['parent_columns']))} FROM ({rows}) p"
        children = f"SELECT * FROM {source} WHERE {listed(map(quote, key['columns']))} IN ({parents})"
        deletes = updated is None and action == "c"
        verb = "deletes" if deletes else "sets a column to NULL in" if action == "n" else "changes"
        if await _note(database, key, f"A foreign key also {verb}", children):
            seen.add(key["oid"])
            await _follow(database, key["child"], children, None if deletes else {*key["columns"]}, seen)


async def _note(database: PredictedDatabase, key: Any, action: str, rows: str) -> bool:
    """Note what happens to these rows of a foreign key's table. Return whether there may be any."""
    label = database.snapshot.label(Name(key["schema"], key["name"]))
    try:
        count = await database.snapshot.count(rows, MAX_AFFECTED_ROWS)
    except Rejected:  # by row security, or for lack of a privilege
        count = None
    if key["has_trigger"] or (count != 0 and (database.is_script or label in database.tables)):
        database.doubt = "a foreign key carries the change on to other rows, which may change the statement's tables"
    if count != 0:
        trigger = ", which may fire a trigger" * key["has_trigger"]
        amount = f"at least {count_of(count)}" if count else "any dependent rows"
        database.side_effects.append(f"{action} {amount} of {label}{trigger}.")
    return count != 0
