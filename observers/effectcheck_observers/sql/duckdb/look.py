"""The process of one look. It reads a request from its input, and prints the answer."""

import json
import sys
from pathlib import Path
from typing import Any

import duckdb
import msgspec

from effectcheck import Undecidable
from effectcheck_observers.sql.database import MAX_QUERY_ROWS, CannotLook, ResultLimit, check_columns
from effectcheck_observers.sql.duckdb.copies import copy_of, opened
from effectcheck_observers.sql.duckdb.messages import Answer, Request
from effectcheck_observers.sql.duckdb.prediction import last_writes, predict, read_state


def look(request: Request) -> Answer:
    # A tool may create its database at its first call.
    if not (path := Path(request.path)).is_file() and not request.predict:
        raise CannotLook("the database file does not exist")
    copy = copy_of(path, request.scratch)
    if request.params is not None:
        with opened(copy, request) as connection:
            return Answer(rows=_select(connection, request.sql, request.params))
    tables = read_state(copy, request)
    prediction = predict(copy, request, tables) if request.predict else None
    return Answer(tables=tables | last_writes(request), prediction=prediction)


def _select(connection: duckdb.DuckDBPyConnection, query: str, params: dict[str, Any]) -> list[dict[str, Any]]:
    try:
        if [statement.type.name for statement in connection.extract_statements(query)] != ["SELECT"]:
            raise CannotLook("a look may only read: write one SELECT")
        result = connection.sql(query, params=params or None)
    except (duckdb.ParserException, duckdb.BinderException, duckdb.CatalogException) as error:
        # These are about the query's own text, so they may be shown.
        raise CannotLook(f"the query cannot run: {str(error).splitlines()[0]}") from None
    check_columns(result.columns)
    rows, limit = [], ResultLimit()
    for row in result.project("to_json(COLUMNS(*))").fetchmany(MAX_QUERY_ROWS + 1):
        limit.count(row)
        rows.append({name: cell and json.loads(cell) for name, cell in zip(result.columns, row, strict=True)})
    return rows


def main() -> None:
    try:
        answer = look(msgspec.json.decode(sys.stdin.buffer.read(), type=Request))
    except Undecidable as error:
        answer = Answer(undecidable=str(error))
    except CannotLook as error:
        answer = Answer(unavailable=str(error))
    except OSError as error:
        answer = Answer(unavailable=f"a file cannot be copied or read: {error.strerror}")
    except duckdb.Error:  # its own text can quote a stored value
        answer = Answer(unavailable="a query failed on the stored data")
    sys.stdout.buffer.write(msgspec.json.encode(answer))


if __name__ == "__main__":
    main()
