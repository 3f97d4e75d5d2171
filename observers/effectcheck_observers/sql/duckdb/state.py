"""The things in a DuckDB database that a script names, and the files that it exports, as tables to compare."""

import hashlib
import os
from pathlib import Path

import duckdb

from effectcheck import Undecidable
from effectcheck.compare.tables import Table, Tables, ordered, shorten
from effectcheck_observers.sql.database import MAX_BYTES, MAX_ROWS
from effectcheck_observers.sql.duckdb.copies import MAX_FILE_BYTES, literal
from effectcheck_observers.sql.duckdb.statements import mentions
from effectcheck_observers.sql.tokens import quote

COLUMN = "a column "

_FACTS = f"""
SELECT kind, schema_name, name, unnest(list_filter(facts, lambda fact: fact IS NOT NULL)), details FROM (
  SELECT 'table' AS kind, database_name, schema_name, table_name AS name,
    ['its rows', 'the comment ' || comment] AS facts, sql AS details FROM duckdb_tables()
  UNION ALL SELECT 'table', database_name, schema_name, table_name, [
      '{COLUMN}' || column_name || ' of type ' || data_type,
      'the default ' || column_default || ' for ' || column_name,
      CASE WHEN NOT is_nullable THEN 'NOT NULL on ' || column_name END,
      'the comment ' || comment || ' on ' || column_name
    ], NULL FROM duckdb_columns() SEMI JOIN duckdb_tables() USING (table_oid)
  UNION ALL SELECT 'table', database_name, schema_name, table_name, ['the constraint ' || constraint_text], NULL
    FROM duckdb_constraints() WHERE constraint_type <> 'NOT NULL'
  UNION ALL SELECT 'view', database_name, schema_name, view_name, [sql, 'the comment ' || comment], NULL
    FROM duckdb_views() WHERE NOT internal
  UNION ALL SELECT 'index', database_name, schema_name, index_name, [sql], NULL FROM duckdb_indexes()
  UNION ALL SELECT 'schema', database_name, 'main', schema_name, ['its name'], NULL FROM duckdb_schemas()
  UNION ALL SELECT 'sequence', database_name, schema_name, sequence_name, ['the step ' || increment_by], NULL
    FROM duckdb_sequences()
  UNION ALL SELECT 'type', database_name, schema_name, type_name, [concat(logical_type, labels::VARCHAR)], NULL
    FROM duckdb_types() WHERE NOT internal
  UNION ALL SELECT 'macro', database_name, schema_name, function_name,
    [parameters::VARCHAR || ' AS ' || macro_definition], NULL FROM duckdb_functions() WHERE NOT internal
) WHERE database_name = current_database() ORDER BY ALL
"""


def shapes(connection: duckdb.DuckDBPyConnection) -> dict[tuple[str, str, str], Table]:
    """The shape of everything in the database, by kind, schema and name."""
    found: dict[tuple[str, str, str], Table] = {}
    for kind, schema, name, fact, details in connection.execute(_FACTS).fetchall():
        table = found.setdefault((kind, schema, name), Table(shape=[]))
        table.shape.append(fact)
        table.details += [details] if details and not table.details else []
    return found


def label(kind: str, schema: str, name: str) -> str:
    return f"The {kind} " * (kind != "table") + f"{schema}." * (schema != "main") + name


def tables(connection: duckdb.DuckDBPyConnection, script: str | None) -> Tables:
    """The tables that the script mentions. With no script it gives all, each with only a digest of its rows."""
    found: Tables = {}
    for (kind, schema, name), table in shapes(connection).items():
        if script is None or mentions(script, name):
            found[label(kind, schema, name)] = table
            if kind == "table":
                _read_rows(connection, f"{quote(schema)}.{quote(name)}", table, 0 if script is None else MAX_ROWS)
    return found


def exported(connection: duckdb.DuckDBPyConnection, path: Path, in_order: bool) -> Table | None:
    """An exported file, as only a digest, since the file may hold anything before the call."""
    if not path.exists():
        return None
    if not path.is_file() or os.path.getsize(path) > MAX_FILE_BYTES:
        raise Undecidable("the export is too large, or is not a single file")
    with path.open("rb") as file:
        if file.read(4) == b"PAR1":  # its bytes also hold the version of the program that wrote it
            source = f"read_parquet({literal(path)})"
            columns = connection.execute(f"DESCRIBE FROM {source}").fetchall()
            numbered = f"(SELECT *, row_number() OVER () FROM {source})"
            digest = f"{_digest(connection, numbered if in_order else source)[1]}{columns}"
        else:
            file.seek(0)
            lines = (b"%d %s" % (number * in_order, line) for number, line in enumerate(file))
            digest = str(sum(int.from_bytes(hashlib.sha256(line).digest()) for line in lines))
    return Table(shape=[], digest=hashlib.sha256(digest.encode()).hexdigest())


def _read_rows(connection: duckdb.DuckDBPyConnection, source: str, table: Table, max_rows: int) -> None:
    table.columns = [column[0] for column in connection.execute(f"DESCRIBE {source}").fetchall()]
    count, table.digest = _digest(connection, source)
    if max_rows and count <= max_rows:
        texts = f"(SELECT COLUMNS(*)::VARCHAR FROM {source})"
        ((size,),) = connection.execute(f"SELECT sum(strlen(concat(*COLUMNS(*)))) FROM {texts}").fetchall()
        if (size or 0) <= MAX_BYTES:
            rows = connection.execute(texts).fetchall()
            table.rows = ordered(tuple(cell and shorten(cell) for cell in row) for row in rows)


def _digest(connection: duckdb.DuckDBPyConnection, source: str) -> tuple[int, str]:
    """The count of rows, and a digest that ignores their order. DuckDB's own hash is blind to some changes."""
    query = f"SELECT count(*), sum(md5_number_lower(row(*COLUMNS(*))::VARCHAR)) FROM {source}"
    ((count, total),) = connection.execute(query).fetchall()
    return count, f"{count} {total}"
