"""What CREATE, ALTER, RENAME and DROP must leave.

These run on a copy in a session that may write. So a statement is put together anew, from the copy's name and from
clauses that are known to concern that one table.
"""

from collections.abc import Callable

from msgspec.structs import replace

from effectcheck import Undecidable
from effectcheck.compare.tables import DEPENDS_ON_TIME, Prediction, Table, Tables, ordered
from effectcheck_observers.sql.database import MAX_AFFECTED_ROWS, MAX_ROWS, Rejected
from effectcheck_observers.sql.mysql import copies, side_effects
from effectcheck_observers.sql.mysql.definition import (
    ENGINES,
    Definition,
    ForeignKey,
    TableName,
    constraint_name,
    foreign_key,
    read_definition,
    table_name,
)
from effectcheck_observers.sql.mysql.purity import clocks, refuse_impure
from effectcheck_observers.sql.mysql.session import Session
from effectcheck_observers.sql.parse import TokenReader, is_query, order_doubt, sql
from effectcheck_observers.sql.tokens import Tokens, names, split, text, unreadable, walk

_CLAUSES = ("add", "drop", "modify", "change", "alter", "rename column", "rename index", "rename key", "convert to")
_OPTIONS = ("engine", "charset", "character set", "collate", "comment")
_BEFORE_AN_INDEX = ("index", "key", "to", "exists")
_REACHES_OUT = ("partition", "partitioning", "tablespace", "nextval", "setval", "versioning", "select", "@", ";")


class ShapeLook:
    def __init__(self, session: Session, tokens: Tokens) -> None:
        self._session = session
        self._names: list[TableName] = []
        self._max_rows = MAX_ROWS
        self._indexes = {after[0].value for token, after in walk(tokens) if after and token.is_(*_BEFORE_AN_INDEX)}
        self._prediction = Prediction()
        self._predict = self._parse(TokenReader(tokens))

    def tables(self) -> Tables:
        self._found = {name: read_definition(self._session, name) for name in self._names}
        return {name.label: self._read(found, str(name)) if found else None for name, found in self._found.items()}

    def predict(self, before: Tables) -> Prediction:
        self._prediction.tables = dict(before)
        self._predict()
        return self._prediction

    def _parse(self, reader: TokenReader) -> Callable[[], None]:
        if reader.takes("drop table"):
            reader.takes("if exists")
            for part in split(reader.until("cascade", "restrict")):
                self._name(TokenReader(part))
            return self._drop
        if reader.takes("rename table"):
            pairs = [(self._name(part), self._new_name(part)) for part in map(TokenReader, split(reader.until()))]
            return lambda: self._rename(pairs)
        if reader.takes("create table"):
            if_absent, name, rest = reader.takes("if not exists"), self._name(reader), reader.until()
            self._max_rows = MAX_AFFECTED_ROWS if "select" in names(rest) else MAX_ROWS
            return lambda: self._create(name, TokenReader(rest), if_absent)
        if reader.takes("alter table"):
            name, clauses = self._name(reader), split(reader.until())
            renames = TokenReader(clauses[0] if len(clauses) == 1 else ())
            if renames.takes("rename") and not renames.sees("column", "index", "key"):
                pair = (name, self._new_name(renames))
                return lambda: self._rename([pair])
            return lambda: self._alter(name, clauses)
        verb = "ADD" if reader.takes("create") else "DROP" if reader.takes("drop") else ""
        index = reader.until("on")
        if not (verb and index and any(token.is_("index") for token in index[:2]) and reader.takes("on")):
            raise unreadable()
        name, rest = self._name(reader), reader.until("algorithm", "lock")
        self._refuse_reaching_out([*index, *rest])
        if any(token.is_(",") for token in (*index, *rest)):  # it would start a clause of its own
            raise unreadable()
        return lambda: self._alter(name, [], sql(verb, index, rest), names(index))

    def _name(self, reader: TokenReader) -> TableName:
        self._names.append(table_name(reader, self._session.database))
        return self._names[-1]

    def _new_name(self, reader: TokenReader) -> TableName:
        _ = reader.takes("to") or reader.takes("as")
        name = self._name(reader)
        reader.end()
        return name

    def _read(self, definition: Definition, name: str) -> Table:
        table = copies.describe(definition, self._indexes, with_shape=True)
        table.rows = copies.fetch(self._session, definition, copies.select(definition, name), self._max_rows)
        return table

    def _drop(self) -> None:
        self._prediction.matches = any(self._prediction.tables.values())
        self._prediction.tables = dict.fromkeys(self._prediction.tables)

    def _rename(self, pairs: list[tuple[TableName, TableName]]) -> None:
        tables = self._prediction.tables
        if len(pairs) > 1 and any(found and found.foreign_keys for found in self._found.values()):
            raise Undecidable("the statement renames several tables, and with them what their foreign keys name")
        for old, new in pairs:
            if not tables[old.label] or tables[new.label]:
                raise Rejected
            tables[old.label], tables[new.label] = None, tables[old.label]

    def _create(self, name: TableName, reader: TokenReader, if_absent: bool) -> None:
        session, prediction, keys = self._session, self._prediction, list[ForeignKey]()
        if self._found[name] and not if_absent:
            raise Rejected
        if reader.takes("like"):
            if not (model := read_definition(session, table_name(reader, session.database))):
                raise Rejected
            copy = copies.make_copy(session, model)
        else:
            body = None if is_query(reader.peek().inner) else reader.group()
            parts = [kept for part in split(body or ()) if (kept := self._without_foreign_key(part, name, keys))]
            self._refuse_reaching_out(body or ())
            options = self._options(reader)
            reader.takes("as")
            if query := reader.until():
                used = [*query, *refuse_impure(session, query)]
                if not (is_query(query) or is_query(query[0].inner)) or body:
                    raise unreadable()
                prediction.written.append(name.label)
                prediction.doubt = DEPENDS_ON_TIME if clocks(used) else order_doubt(used)
            copy = session.name_a_copy(name.schema)
            self._run(sql("CREATE TEMPORARY TABLE", copy, f"({', '.join(parts)})" if parts else "", options, query))
        definition = self._definition(name, copy, keys)
        asked = self._read(definition, copy)
        if had := prediction.tables[name.label]:
            if prediction.written:
                raise Undecidable(f"{name.label} is already there, so the query's rows are not written")
            if any(fact not in had.shape for fact in definition.finer_shape(self._indexes)):
                unlike = f"{name.label} is already there, with other defaults, checks, indexes or options"
                prediction.unknown = unlike if {*definition.shape()} <= {*had.shape} else ""
            asked = replace(asked, rows=had.rows if had.columns == asked.columns else None, if_absent=True)
        prediction.tables[name.label] = asked

    def _alter(self, name: TableName, clauses: list[Tokens], index: str = "", named: set[str] | None = None) -> None:
        session, real, before = self._session, self._found[name], self._prediction.tables[name.label]
        if not (real and before):
            raise Rejected
        keys = [*real.foreign_keys]
        kept = [text for clause in clauses if (text := self._clause(clause, real, keys))] + [index] * bool(index)
        if (named or set()) & real.not_copied - {column.folded for column in real.columns} - {"key", "index"}:
            raise Undecidable("the statement concerns a FULLTEXT or SPATIAL index, which a look cannot copy")
        copy = copies.make_copy(session, real, "" if before.rows is None else "true")
        unaltered = self._definition(name, copy, real.foreign_keys)
        if copies.describe(unaltered, self._indexes, with_shape=True).shape != before.shape:
            raise Undecidable(f"{name.label} has something that a look cannot copy")
        if kept:
            self._run(f"ALTER TABLE {copy} {', '.join(kept)}")
        definition = self._definition(name, copy, keys)
        asked = self._read(definition, copy)
        had = {column.folded for column in real.columns}
        chosen = {
            place
            for place, column in enumerate(definition.columns)
            if column.folded not in had and (column.default_varies or column.is_counter)
        }
        asked.rows = None if before.rows is None else ordered(copies.left_open(row, chosen) for row in asked.rows or ())
        converting = [token for clause in clauses if clause[0].is_("modify", "change", "convert") for token in clause]
        side_effects.of_new_definitions(real, definition, names(converting), self._prediction)
        if converting and before.rows is None and not session.is_strict:
            raise Undecidable(f"{name.label} is too large to see whether its values fit their new type")
        if asked.columns != before.columns and asked.shape == before.shape:
            raise Undecidable("the statement changes only the order of the columns")
        self._prediction.tables[name.label] = asked

    def _clause(self, clause: Tokens, real: Definition, keys: list[ForeignKey]) -> str:
        """The clause for the copy. What it does to a foreign key goes into `keys`."""
        reader = TokenReader(clause)
        if reader.sees("algorithm", "lock"):
            return ""
        if not any(map(TokenReader(clause).takes, _CLAUSES)):
            options = self._options(reader)
            reader.end()
            return options
        self._refuse_reaching_out(clause)
        if reader.takes("drop foreign key") or reader.takes("drop constraint"):
            reader.takes("if exists")
            dropped = reader.identifier()
            if any(key.name == dropped for key in keys):
                keys[:] = [key for key in keys if key.name != dropped]
                return ""
        tied = {name for key in real.foreign_keys for name in key.columns} | real.not_copied
        tied |= {name for key in real.foreign_keys if str(key.parent) == str(real.name) for name in key.parent_columns}
        if clause[0].is_("rename", "change", "drop") and names(clause[1:]) & tied - {"key", "column", "index"}:
            raise Undecidable("the statement concerns a part of a foreign key or of a FULLTEXT index")
        if not clause[0].is_("add"):
            return text(clause)
        added = clause[2:] if len(clause) > 1 and clause[1].is_("column") else clause[1:]
        kept = self._without_foreign_key(added, real.name, keys)
        return kept and sql(clause[: len(clause) - len(added)], kept)

    def _without_foreign_key(self, part: Tokens, table: TableName, keys: list[ForeignKey]) -> str:
        """A temporary table can have none. MySQL 8 ignores a column's REFERENCES, which must count as a fault."""
        reader = TokenReader(part)
        name, columns, ahead = constraint_name(reader), None, ""
        if reader.takes("foreign key"):
            _ = reader.peek().is_name and reader.next()
            columns = reader.identifiers()
        else:
            reader = TokenReader(part)
            ahead = text(reader.until("references"))
        if reader.takes("references"):
            keys.append(foreign_key(name, columns or [part[0].value], reader, table))
        return sql(ahead, reader.until())

    def _options(self, reader: TokenReader) -> str:
        found = []
        while reader and not reader.sees("as", "select", "with") and reader.peek().kind != "(":
            _ = reader.takes(",") or reader.takes("default")
            option = next(filter(reader.takes, _OPTIONS), None)
            reader.takes("=")
            value = reader.next()
            if not option or (option == "engine" and value.value not in ENGINES):
                raise Undecidable("the statement has an option whose effect cannot be predicted")
            found.append(f"{option} = {text([value])}")
        return " ".join(found)

    def _refuse_reaching_out(self, tokens: Tokens) -> None:
        for token, after in walk(tokens):
            if token.is_(*_REACHES_OUT) or (token.is_("value") and after and after[0].is_("for")):
                raise unreadable()

    def _run(self, statement: str) -> None:
        with self._session.as_the_tool():
            self._prediction.loss = copies.loss(self._session.reshape(statement))

    def _definition(self, name: TableName, copy: str, keys: list[ForeignKey]) -> Definition:
        definition = read_definition(self._session, name, copy)
        assert definition
        definition.foreign_keys = keys
        return definition
