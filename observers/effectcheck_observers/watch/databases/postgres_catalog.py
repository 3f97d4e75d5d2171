"""All that a PostgreSQL database defines, in one snapshot."""

import json

from msgspec import Struct, convert

from effectcheck_observers.sql.postgres import Connection

# effectcheck's own ledger is left out, since every call writes to it. A column's sequence is a part of its table.
_SCHEMAS = """
WITH schemas AS (
  SELECT oid, nspname, CASE
    WHEN nspname = 'public' THEN '' WHEN nspname LIKE '%.%' THEN quote_ident(nspname) || '.' ELSE nspname || '.'
  END AS prefix
  FROM pg_namespace n
  WHERE nspname !~ '^pg_' AND nspname <> 'information_schema' AND NOT (nspname = 'effectcheck' AND 3 = (
    SELECT count(*) FROM pg_class WHERE relnamespace = n.oid AND relname IN ('format', 'runs', 'flights')))),
sequences AS (
  SELECT seqrelid AS oid, coalesce(refobjid, seqrelid) AS owner,
    concat_ws(' ', seqtypid, seqstart, seqincrement, seqmin, seqmax, seqcache, seqcycle) AS text
  FROM pg_sequence LEFT JOIN pg_depend ON classid = 'pg_class'::regclass AND objid = seqrelid
    AND refclassid = classid AND deptype IN ('a', 'i'))
"""
# A name with a dot is quoted, so that the table "a.b" differs from the table b in the schema a.
_RELATIONS = """
SELECT json_build_object(
  'name', prefix || CASE WHEN relname ~ '[."(]' THEN quote_ident(relname) ELSE relname END,
  'kind', CASE relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized view' WHEN 'f' THEN 'foreign table'
    WHEN 'S' THEN 'sequence' WHEN 'c' THEN 'type' ELSE CASE WHEN relispartition THEN 'partition' ELSE 'table' END END,
  'oid', c.oid::bigint, 'file', relfilenode::bigint,
  'source', CASE WHEN relkind = 'p' THEN '' ELSE 'ONLY ' END || format('%I.%I', nspname, relname),
  'columns_ever', relnatts,
  'has_rows', relkind IN ('r', 'p', 'm') AND relispopulated AND NOT relispartition,
  'is_foreign_partition', relkind = 'f' AND relispartition,
  'is_readable', has_schema_privilege(s.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT'),
  'is_filtered', row_security_active(c.oid),
  'columns', (SELECT coalesce(json_object_agg(attname, atttypid::bigint ORDER BY attnum), '{}') FROM pg_attribute
              WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND relkind <> 'S'),
  'key', ARRAY(SELECT attname FROM pg_constraint, unnest(conkey) WITH ORDINALITY k (number, place), pg_attribute
               WHERE conrelid = c.oid AND contype = 'p' AND attrelid = c.oid AND attnum = number ORDER BY place),
  'parts', (SELECT json_object_agg(label, text ORDER BY label) FROM (
    SELECT 'column ' || attname, concat_ws(
      ' ', format_type(atttypid, atttypmod), attnotnull, attidentity, attgenerated, attacl,
      (SELECT collname FROM pg_collation WHERE oid = attcollation), pg_get_expr(adbin, adrelid))
    FROM pg_attribute LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
    WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND relkind <> 'S'
    UNION ALL SELECT 'constraint ' || conname, pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = c.oid
    UNION ALL SELECT 'index ' || i.relname, pg_get_indexdef(indexrelid) || indisvalid
    FROM pg_index JOIN pg_class i ON i.oid = indexrelid WHERE indrelid = c.oid
      AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND conindid = indexrelid AND contype <> 'f')
    UNION ALL SELECT 'trigger ' || tgname, pg_get_triggerdef(oid) || tgenabled::text
    FROM pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal
    UNION ALL SELECT 'checks of foreign keys', string_agg(DISTINCT tgenabled::text, '')
    FROM pg_trigger WHERE tgrelid = c.oid AND tgisinternal AND tgenabled <> 'O'
    UNION ALL SELECT CASE rulename WHEN '_RETURN' THEN 'definition' ELSE 'rule ' || rulename END,
      pg_get_ruledef(oid) || ev_enabled::text FROM pg_rewrite WHERE ev_class = c.oid
    UNION ALL SELECT 'policy ' || polname, concat_ws(
      '|', polcmd, polpermissive, polroles::regrole[], pg_get_expr(polqual, c.oid), '',
      pg_get_expr(polwithcheck, c.oid)) FROM pg_policy WHERE polrelid = c.oid
    UNION ALL SELECT 'parent', string_agg(inhparent::regclass::text, ' ' ORDER BY inhseqno)
      || coalesce(pg_get_expr(relpartbound, c.oid), '') FROM pg_inherits WHERE inhrelid = c.oid
    UNION ALL SELECT 'sequence ' || q.relname, text FROM sequences JOIN pg_class q USING (oid) WHERE owner = c.oid
    UNION ALL SELECT 'definition', concat_ws(' ', ftserver, ftoptions) FROM pg_foreign_table WHERE ftrelid = c.oid
    UNION ALL VALUES
      ('partition key', pg_get_partkeydef(c.oid)), ('owner', relowner::regrole::text),
      ('row security', CASE WHEN relrowsecurity THEN relforcerowsecurity::text END),
      ('options', concat_ws(' ', relpersistence, relreplident, relispopulated, reloptions)),
      ('privileges', coalesce(relacl, acldefault(CASE relkind WHEN 'S' THEN 's' ELSE 'r' END::"char", relowner))::text)
    ) parts (label, text) WHERE text IS NOT NULL))
FROM pg_class c JOIN schemas s ON s.oid = relnamespace WHERE relkind IN ('r', 'p', 'm', 'v', 'f', 'S', 'c')
  AND c.oid NOT IN (SELECT oid FROM sequences WHERE owner <> oid)
"""
# What an extension installs is covered by its version.
_OTHERS = """
SELECT json_build_object('name', name, 'kind', kind, 'parts', json_build_object('definition', text)) FROM (
  SELECT format('%s%s(%s)', prefix, proname, oidvectortypes(proargtypes)), 'function',
    concat(CASE WHEN prokind <> 'a' THEN pg_get_functiondef(p.oid) END, proowner::regrole, proacl)
  FROM pg_proc p JOIN schemas s ON s.oid = pronamespace
  WHERE NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e')
  UNION ALL SELECT prefix || CASE WHEN typname ~ '[."(]' THEN quote_ident(typname) ELSE typname END, 'type', concat_ws(
    ' ', format_type(typbasetype, typtypmod), typnotnull, typdefault,
    ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder),
    ARRAY(SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE contypid = t.oid ORDER BY conname))
  FROM pg_type t JOIN schemas s ON s.oid = typnamespace WHERE typtype IN ('d', 'e', 'r')
  UNION ALL SELECT format('schema(%s)', nspname), 'schema', concat(nspowner::regrole, nspacl)
  FROM pg_namespace WHERE oid IN (SELECT oid FROM schemas)
  UNION ALL SELECT format('extension(%s)', extname), 'extension', extversion FROM pg_extension
) others (name, kind, text)
"""
# A domain has the kind of its base type. An array's kind is that of its items, and [].
_KINDS = """
WITH RECURSIVE chain (start, type, suffix) AS (
  SELECT type, type, '' FROM unnest($1::oid[]) type
  UNION ALL
  SELECT start, CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END, suffix || repeat('[]', (typtype <> 'd')::int)
  FROM chain JOIN pg_type ON oid = type WHERE typtype = 'd' OR (typinput = 'array_in'::regproc AND typdelim = ','))
SELECT start, CASE WHEN typnamespace = 'pg_catalog'::regnamespace THEN typname::text ELSE '' END || suffix
FROM chain JOIN pg_type ON oid = type
WHERE NOT (typtype = 'd' OR (typinput = 'array_in'::regproc AND typdelim = ','))
"""
_REWRITTEN = """
SELECT EXISTS (
  SELECT FROM unnest($1::oid[], $2::oid[], $3::text[]) known (oid, file, name)
  WHERE (name IS NOT NULL AND to_regclass(name) IS DISTINCT FROM oid)
    OR (file <> 0 AND pg_relation_filenode(oid) IS DISTINCT FROM file))
"""


class Definition(Struct):
    name: str
    kind: str
    parts: dict[str, str]
    oid: int = 0
    file: int = 0
    """pg_class.relfilenode, which changes when the table is rewritten."""
    source: str = ""
    """What follows FROM. A partitioned table has the rows of its partitions, and a parent not those of its children."""
    has_rows: bool = False
    is_foreign_partition: bool = False
    is_readable: bool = True
    is_filtered: bool = False
    columns: dict[str, int] = {}
    """Each with the oid of its type."""
    columns_ever: int = 0
    """With those that were dropped, so that a column differs from an earlier one of the same name."""
    key: list[str] = []

    @property
    def layout(self) -> object:
        """What decides, beside the columns' types, how a stored version of a row reads."""
        columns = [(name, oid, self.parts.get(f"column {name}")) for name, oid in self.columns.items()]
        return self.oid, self.file, self.columns_ever, columns


async def read_definitions(connection: Connection) -> list[Definition]:
    rows = await connection.fetch(f"{_SCHEMAS} {_RELATIONS} UNION ALL {_OTHERS}")
    return sorted((convert(json.loads(text), Definition) for (text,) in rows), key=lambda one: one.name)


async def read_kinds(connection: Connection, definitions: list[Definition]) -> dict[int, str]:
    """The name of the built-in type that each column's type comes down to, or nothing if there is none."""
    types = {oid for definition in definitions for oid in definition.columns.values()}
    return {row[0]: row[1] for row in await connection.fetch(_KINDS, list(types))}


async def was_rewritten(connection: Connection, definitions: list[Definition]) -> bool:
    """Whether a table was truncated, rewritten or replaced after the snapshot began, which makes it read as empty."""
    stored = [one for one in definitions if one.has_rows or one.kind == "partition"]
    names = [one.source.removeprefix("ONLY ") if one.has_rows else None for one in stored]
    return bool(await connection.fetchval(_REWRITTEN, [one.oid for one in stored], [one.file for one in stored], names))
