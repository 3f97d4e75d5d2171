"""One look at MySQL, for one statement: it reads the statement's tables, and predicts what must be left in them."""

from collections.abc import Callable

from effectcheck import Undecidable
from effectcheck.compare.tables import Prediction, Tables
from effectcheck_observers.sql.database import Rejected
from effectcheck_observers.sql.mysql.definition import read_definition
from effectcheck_observers.sql.mysql.rows import RowLook
from effectcheck_observers.sql.mysql.session import Refused, Session
from effectcheck_observers.sql.mysql.shapes import ShapeLook
from effectcheck_observers.sql.mysql.writes import parse_change
from effectcheck_observers.sql.tokens import Tokens, split, tokenize


def look_at(session: Session, statement: str, predict: bool) -> tuple[Tables, Prediction | None]:
    session.refuse_other_quoting(statement)
    statements = split(tokenize(statement, "mysql"), ";")
    if len(statements) != 1:
        raise Undecidable("only a single statement can be predicted")
    tables, prediction = _read(session, statements[0])
    try:
        return tables, prediction() if predict else None
    except Rejected:
        return tables, Prediction(unknown=Rejected.cause)


def _read(session: Session, tokens: Tokens) -> tuple[Tables, Callable[[], Prediction]]:
    if not (change := parse_change(tokens, session.database)):
        shapes = ShapeLook(session, tokens)
        tables = shapes.tables()
        return tables, lambda: shapes.predict(tables)
    if not (definition := read_definition(session, change.table)):
        return {change.table.label: None}, lambda: Prediction(unknown=f"there is no table {change.table.label}")
    rows = RowLook(session, change, definition)
    try:
        table = rows.table()
    except Refused:
        raise Undecidable(Rejected.cause) from None
    return {change.table.label: table}, lambda: rows.predict(table)
