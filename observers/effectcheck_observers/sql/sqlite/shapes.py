"""What a CREATE, ALTER or DROP must leave in a SQLite database."""

from effectcheck import Undecidable
from effectcheck.compare.tables import DEPENDS_ON_TIME, Prediction, Tables
from effectcheck_observers.sql.database import MAX_AFFECTED_ROWS, MAX_ROWS
from effectcheck_observers.sql.parse import TokenReader, order_doubt, sql
from effectcheck_observers.sql.sqlite import side_effects
from effectcheck_observers.sql.sqlite.clock import clocks
from effectcheck_observers.sql.sqlite.memory_copy import MemoryCopy, in_main, on_the_copy, volatile
from effectcheck_observers.sql.sqlite.schema import Schema
from effectcheck_observers.sql.tokens import Tokens, quote, unreadable


class ShapeChange:
    def __init__(self, copy: MemoryCopy, tokens: Tokens) -> None:
        self._copy, self._tokens = copy, tokens
        reader = TokenReader(tokens)
        self._verb = reader.next().value
        self._unique = "UNIQUE" * reader.takes("unique")
        if not (tokens[0].is_("create", "alter", "drop") and reader.sees("table", "index", "view")):
            raise unreadable()
        self._kind = reader.next().value
        _ = reader.takes("if not exists") or reader.takes("if exists")
        self._target = reader.name()
        self._name = in_main(self._target)
        self._rest = reader.until()
        rest = TokenReader(self._rest)
        self._from_query = self._kind == "table" and rest.sees("as")
        self._names = [self._name, *([rest.identifier()] if rest.takes("rename to") else [])]

    def tables(self) -> Tables:
        return self._read(self._copy.real)

    def predict(self, tables: Tables) -> Prediction:
        """Raises `Rejected`."""
        if self._verb == "create":
            return self._create(exists=tables[self._name] is not None)
        if self._verb == "drop":
            entry = self._copy.real.find(self._name)
            if entry is None or entry.kind != self._kind:
                return Prediction(matches=False)
            return Prediction(tables={self._name: None}, side_effects=side_effects.of_drop(self._copy, self._name))
        definition, now = self._copy.real.definition(self._name), tables[self._name]
        has_rows = now is not None and now.rows is not None and not volatile(self._rest) and not clocks(self._rest)
        self._copy.create(definition)
        if has_rows:
            self._copy.fill(definition)
        self._copy.run(on_the_copy(self._tokens, self._target))
        asked = self._read(Schema(self._copy.connection, "temp"))
        for table in filter(None, asked.values()):
            table.rows = table.rows if has_rows else None
        return Prediction(tables=asked, unknown="only the case of a name was to change" if asked == tables else "")

    def _read(self, schema: Schema) -> Tables:
        return {name: schema.table(name, MAX_AFFECTED_ROWS if self._from_query else MAX_ROWS) for name in self._names}

    def _create(self, *, exists: bool) -> Prediction:
        copy, rest = self._copy, TokenReader(self._rest)
        if self._from_query and exists:
            raise Undecidable(f"{self._name} exists already, so it was not filled from the query")
        reads = [*self._rest, *copy.refuse_volatile(self._rest)] if self._from_query else []
        if self._kind == "index":
            rest.expect("on")
            copy.create(copy.real.definition(rest.identifier()))
            copy.run(f"DROP INDEX IF EXISTS temp.{quote(self._name)}")
        # This runs without IF NOT EXISTS, so it gives the shape that was asked for even where the real thing exists.
        copy.run(sql("CREATE", self._unique, self._kind, f"temp.{quote(self._name)}", self._rest))
        if self._kind == "view" and not copy.accepts(f"EXPLAIN SELECT * FROM temp.{quote(self._name)}"):
            raise Undecidable(f"{self._name} cannot be read, as a table, column or function of it is missing")
        asked = self._read(Schema(copy.connection, "temp"))
        if exists and (table := asked[self._name]):
            table.rows, table.if_absent = None, True
        doubt = DEPENDS_ON_TIME if clocks(reads) or copy.clock.was_read else order_doubt(reads)
        return Prediction(tables=asked, written=[self._name] * self._from_query, doubt=doubt)
