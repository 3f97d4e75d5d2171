"""One look at a SQLite file, for one statement."""

import sqlite3
from contextlib import closing

from effectcheck import Undecidable
from effectcheck.compare.tables import Prediction, Tables
from effectcheck_observers.sql.database import Rejected
from effectcheck_observers.sql.parse import TokenReader, parse_write, split_ctes
from effectcheck_observers.sql.sqlite.memory_copy import MemoryCopy
from effectcheck_observers.sql.sqlite.rows import RowChange
from effectcheck_observers.sql.sqlite.shapes import ShapeChange
from effectcheck_observers.sql.tokens import split, tokenize

_PRAGMAS_WITH_A_SUBJECT = ("_info", "_xinfo", "_list", "_check")
_PRAGMAS_THAT_ACT = ("optimize", "incremental_vacuum", "wal_checkpoint")


def look(connection: sqlite3.Connection, statement: str, predict: bool) -> tuple[Tables, Prediction | None]:
    statements = split(tokenize(statement, "sqlite"), ";")
    if len(statements) != 1:
        raise Undecidable("the effect can be predicted only of a single statement that is no trigger")
    copy = MemoryCopy(connection)
    with closing(copy.clock):
        write = parse_write(statements[0])
        change = RowChange(copy, write) if write else ShapeChange(copy, statements[0])
        tables = change.tables()
        try:
            return tables, change.predict(tables) if predict else None
        except Rejected:
            return tables, Prediction(unknown=Rejected.cause)


def only_reads(statement: str) -> bool:
    """The first word decides, since in SQLite neither a query nor a built-in function can write."""
    try:
        return all(_reads(TokenReader(split_ctes(tokens)[1])) for tokens in split(tokenize(statement, "sqlite"), ";"))
    except Undecidable:
        return False


def _reads(reader: TokenReader) -> bool:
    if reader.takes("pragma"):
        name = reader.name().name
        return name.endswith(_PRAGMAS_WITH_A_SUBJECT) if reader else name not in _PRAGMAS_THAT_ACT
    return reader.sees("select", "values", "explain")
