"""Runs a query that the config wrote, and gives its rows as plain data."""

import json
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from pymysql.constants import FIELD_TYPE

from effectcheck import Unavailable, Undecidable
from effectcheck.core import documents
from effectcheck_observers.sql.database import CannotLook, check_columns
from effectcheck_observers.sql.mysql.purity import only_reads
from effectcheck_observers.sql.mysql.session import Refused, Session
from effectcheck_observers.sql.tokens import text, tokenize, walk

_WHOLE_NUMBERS = (FIELD_TYPE.TINY, FIELD_TYPE.SHORT, FIELD_TYPE.INT24, FIELD_TYPE.LONG, FIELD_TYPE.LONGLONG)
_ABOUT_THE_TEXT = (1046, 1052, 1054, 1142, 1143, 1146)
"""Errors that name only a table or a column of the query."""


def select(session: Session, query: str, params: Mapping[str, Any]) -> list[dict[str, Any]]:
    if not only_reads(query):
        raise CannotLook("a look may only read: write one SELECT, with no function but MySQL's own")
    places = [
        (colon.start, after[0].end, params[key])
        for colon, after in walk(tokenize(query, "mysql"))
        if colon.is_(":") and after and after[0].start == colon.end and (key := text(after[:1])) in params
    ]
    for start, end, value in reversed(places):
        query = f"{query[:start]} {_literal(session, value)} {query[end:]}"
    try:
        rows = session.ask(query)
    except Refused as error:
        if error.code in _ABOUT_THE_TEXT:
            raise CannotLook(f"the query cannot run: {error.text}") from None
        raise
    columns = session.columns
    check_columns([column[0] for column in columns])
    # MySQL would read the text `7 or so` as the number 7, and so find a row that was not asked for.
    if places and any(code == "1292" for _, code, _ in session.ask("SHOW WARNINGS")):
        raise Undecidable("the query compares a text with a number or a date, and MySQL would only guess at it")
    return [{name: _plain(cell, kind) for (name, kind, *_), cell in zip(columns, row, strict=True)} for row in rows]


def _literal(session: Session, value: Any) -> str:
    if isinstance(value, list):
        return f"({', '.join(_literal(session, item) for item in value) or 'SELECT NULL FROM DUAL WHERE FALSE'})"
    if isinstance(value, float) and value.is_integer():  # JSON and protobuf's Struct do not tell 7 from 7.0
        value = int(value)
    return session.literal(json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else value)


def _plain(cell: Any, kind: int) -> Any:
    if cell is None:
        return None
    if kind in (*_WHOLE_NUMBERS, FIELD_TYPE.YEAR):
        return int(cell)
    if kind in (FIELD_TYPE.FLOAT, FIELD_TYPE.DOUBLE):
        return float(cell)
    if kind == FIELD_TYPE.NEWDECIMAL:
        if (number := Decimal(cell)) == number.to_integral_value():
            return int(number)
        if Decimal(repr(float(number))) == number:
            return float(number)
        return Unavailable("a DECIMAL value has more digits than a double: round it, or cast it to CHAR")
    if kind in (FIELD_TYPE.DATETIME, FIELD_TYPE.TIMESTAMP):
        return cell.replace(" ", "T")
    if kind == FIELD_TYPE.BIT:
        return int.from_bytes(cell)
    try:
        return documents.parse_json(cell) if kind == FIELD_TYPE.JSON else cell
    except documents.Malformed as error:
        return Unavailable(f"a JSON value cannot be read: {error.cause}")
