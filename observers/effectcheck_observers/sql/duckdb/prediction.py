"""Runs a script on a copy of the database, to learn what it must leave."""

import os
import re
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

import duckdb

from effectcheck import Undecidable
from effectcheck.compare.tables import ANY, Prediction, Table, Tables, ordered
from effectcheck_observers.sql.database import Rejected
from effectcheck_observers.sql.duckdb import state
from effectcheck_observers.sql.duckdb.copies import copy_of, literal, opened, versions
from effectcheck_observers.sql.duckdb.messages import Request
from effectcheck_observers.sql.duckdb.statements import (
    commits_earlier_calls,
    export_target,
    kind,
    mentions,
    opening,
    statements,
    unquoted,
)
from effectcheck_observers.sql.parse import TokenReader
from effectcheck_observers.sql.tokens import Tokens, names, quote, text, unreadable, walk

_RUN = frozenset({"INSERT", "UPDATE", "DELETE", "MERGE_INTO", "CREATE", "DROP", "ALTER", "TRANSACTION"})
"""DuckDB's own kinds of statement that cannot write outside the copy. It makes several of a PIVOT."""
_WRITES_FILES = re.compile(r"""\b(enable_\w+|query|json_execute_serialized_sql)"?\s*(\(|/\*|--)""", re.IGNORECASE)
_VARYING = re.compile(
    r"\b((now|today|ago|age|random|\w*uuid\w*|nextval|currval|version|get(env|variable)|\w*current_\w+|\w+_timestamp)"
    r'"?\s*\(|(current_(date|time|timestamp)|localtime(stamp)?|tablesample|using\s+sample)\b)',
    re.IGNORECASE,
)
"""What may give another value at each run."""
_QUERIES = re.compile(r"\b(select|pivot|unpivot|copy|merge|using|rowid)\b|(?<!delete )\bfrom\b", re.IGNORECASE)
_OVERWRITES = re.compile(r"\b(replace|to|update|delete|truncate|drop)\b", re.IGNORECASE)
_IF_ABSENT = "create table if not exists "


def read_state(copy: Path, request: Request, exports: Path | None = None) -> Tables:
    """`exports` is a folder that stands in for the whole disk."""
    with opened(copy, request) as connection:
        found = state.tables(connection, None if commits_earlier_calls(request.sql) else request.sql)
        for statement in statements(request.sql):
            if target := export_target(statement):
                path = _export_path(statement, request, exports)
                found[unquoted(target)] = state.exported(connection, path, "order" in names(statement))
    return found


def last_writes(request: Request) -> Tables:
    """A query that is run again may rightly leave the old rows though the copy gave others, as with a sum of doubles.

    Then only the files' times tell it from a write that was lost.
    """
    if not (_QUERIES.search(request.sql) and _OVERWRITES.search(request.sql)):
        return {}
    exports = [_export_path(each, request, None) for each in statements(request.sql) if export_target(each)]
    return {"": Table(shape=[], digest=str(list(map(versions, [Path(request.path), *exports]))))}


def predict(copy: Path, request: Request, before: Tables) -> Prediction:
    script = [statement for call in (*request.committed, request.sql) for statement in statements(call)]
    _refuse_unpredictable(script)
    written = ";".join(map(text, script))
    with opened(copy, request) as connection:
        definitions = _definitions(written, state.shapes(connection))
    if _WRITES_FILES.search(whole := f"{written} {definitions}"):
        raise unreadable()
    defaults = " ".join(fact for table in before.values() if table for fact in table.shape)
    varies = bool(_VARYING.search(f"{whole} {defaults}"))
    chooses = _VARYING.search(definitions) or any(map(_chooses_freely, script))
    second = copy_of(copy, request.scratch) if varies and not chooses else None
    try:
        prediction = _Run(copy, request).predict(before)
        if second:
            _leave_open(prediction.tables, _Run(second, request).predict(before, other_ids=True).tables)
    except duckdb.Error:
        return Prediction(unknown=Rejected.cause)
    if chooses:
        prediction.doubt = "the rows that the statement concerns depend on the time, on chance or on their order"
    elif varies or request.committed or _QUERIES.search(whole):
        prediction.other_change = "the statement's result is not as predicted, but may differ from run to run"
    return prediction


class _Run:
    def __init__(self, copy: Path, request: Request) -> None:
        self._copy, self._request = copy, request
        self._exports = Path(tempfile.mkdtemp(dir=request.scratch))
        self._matches = False
        self._lacking: dict[str, list[str]] = {}

    def predict(self, before: Tables, other_ids: bool = False) -> Prediction:
        with opened(self._copy, self._request, in_utc=False) as connection:
            if other_ids:  # an insert that failed has used up ids, which the file does not show
                sequences = connection.execute("SELECT schema_name, sequence_name FROM duckdb_sequences()").fetchall()
                for schema, name in sequences:
                    connection.execute("SELECT nextval(?)", [f"{quote(schema)}.{quote(name)}"]).fetchall()
            for call in self._request.committed:
                with suppress(duckdb.Error):  # the tool refused that call too
                    for statement in statements(call):
                        self._run(connection, statement)
            for statement in statements(self._request.sql):
                self._run(connection, statement)
        # Opened anew, the copy spells its definitions as the look after will.
        tables = dict.fromkeys(before) | read_state(self._copy, self._request, self._exports)
        changed = [name for name, table in tables.items() if table != before.get(name)]
        for name, columns in self._lacking.items():
            if table := tables.get(name):
                table.shape += columns
        written = [name for name in changed if (table := tables[name]) and table.digest]
        return Prediction(tables=tables, written=written, matches=self._matches or bool(changed))

    def _run(self, connection: duckdb.DuckDBPyConnection, statement: Tokens) -> None:
        found, sql = kind(statement), text(statement)
        if found not in ("rows", "shape", "export"):
            return
        if target := export_target(statement):
            path = _export_path(statement, self._request, self._exports)
            path.parent.mkdir(parents=True, exist_ok=True)
            start, end = target.start - statement[0].start, target.end - statement[0].start
            sql = sql[:start] + literal(path) + sql[end:]
        parsed = [each.type.name for each in connection.extract_statements(sql)]
        if not (parsed == ["COPY"] if statement[0].is_("copy") else _RUN.issuperset(parsed)):
            raise unreadable()
        may_skip = " if not exists " in opening(statement) and not opening(statement).startswith("create schema")
        old = state.shapes(connection) if may_skip else None
        rows = connection.execute(sql).fetchall()
        if old is not None and old == state.shapes(connection):
            self._compare_with_existing(connection, statement)
        elif found == "rows":  # it gives a count, or else the rows of RETURNING
            self._matches |= bool(rows and ("returning" in names(statement) or rows[0][0]))
        elif found == "export" or re.match("create (or replace (?!sequence)|schema)", opening(statement)):
            self._matches = True

    def _compare_with_existing(self, connection: duckdb.DuckDBPyConnection, statement: Tokens) -> None:
        """IF NOT EXISTS found something of that name, which need not be what was asked for."""
        unlike = Undecidable("IF NOT EXISTS found something of that name, which may differ from what you asked for")
        if not opening(statement).startswith(_IF_ABSENT) or any(token.is_("as") for token in statement):
            raise unlike
        old = state.shapes(connection)
        connection.execute(f"BEGIN; CREATE OR REPLACE TABLE {text(statement[5:])}")
        asked = state.shapes(connection)
        connection.execute("ROLLBACK")
        for key, table in asked.items():
            if table != old[key]:
                lacking = [fact for fact in table.shape if fact.startswith(state.COLUMN) and fact not in old[key].shape]
                if not lacking:
                    raise unlike
                self._lacking[state.label(*key)] = lacking
        self._matches = True


def _refuse_unpredictable(script: list[Tokens]) -> None:
    kinds = set(map(kind, script))
    if kinds & {"rollback", "setting", "other"}:
        raise unreadable()
    if not kinds & {"rows", "shape", "export"}:
        raise Undecidable("the statement itself changes no table")
    for statement in script:
        for path in (unquoted(token) for token, _ in walk(statement) if token.kind == "string"):
            if os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)):
                raise Undecidable("the statement names a pipe or a device, whose data a look would use up")


def _export_path(statement: Tokens, request: Request, stand_in: Path | None) -> Path:
    target = export_target(statement)
    assert target
    path = Path(os.path.realpath(os.path.expanduser(unquoted(target))))
    if "://" in target.value or not request.files or not path.is_relative_to(request.files):
        raise Undecidable("the export goes to a place that the source may not read")
    # The name stays as it was written, since its ending decides the format.
    return stand_in / path.relative_to("/") / os.path.basename(unquoted(target)) if stand_in else path


def _definitions(script: str, shapes: dict[tuple[str, str, str], Table]) -> str:
    """The definitions of the views and macros that the script uses, at any depth."""
    unused = {key: " ".join(table.shape) for key, table in shapes.items() if key[0] in ("view", "macro")}
    found = ""
    while used := [key for key in unused if mentions(f"{script} {found}", key[2])]:
        found = " ".join([found, *map(unused.pop, used)])
    return found


def _chooses_freely(tokens: Tokens) -> bool:
    """Whether the time, chance or an order of rows decides which rows change, so that rightly none may."""
    if any(token.is_("update", "delete") for token in tokens) and names(tokens) & {"limit", "random"}:
        return True
    reader = TokenReader(tokens)
    while reader:
        reader.until("where", "having", "qualify", "order by", "on", "using sample", "tablesample")
        if not reader.takes("on conflict"):
            condition = reader.until("then") if reader.sees("on") else reader.until()
            if _VARYING.search(text(condition)):
                return True
    return any(_chooses_freely(token.inner) for token in tokens)


def _leave_open(tables: Tables, again: Tables) -> None:
    """A value that a second run does not repeat, such as the time or a new id, may be any value."""
    for name, table in tables.items():
        other = again.get(name)
        if table and other and table.rows and other.rows:
            columns = zip(zip(*table.rows, strict=True), zip(*other.rows, strict=True), strict=False)
            varies = [Counter(first) != Counter(second) for first, second in columns]
            repeated = set(other.rows)
            table.rows = ordered(
                tuple(ANY if open_ and row not in repeated else cell for open_, cell in zip(varies, row, strict=True))
                for row in table.rows
            )
