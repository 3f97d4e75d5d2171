"""What an INSERT, REPLACE, UPDATE or DELETE must leave in a SQLite table."""

from contextlib import suppress

from msgspec.structs import replace

from effectcheck import Undecidable
from effectcheck.compare.tables import DEPENDS_ON_ORDER, DEPENDS_ON_TIME, Prediction, Row, Table, Tables, Timestamp
from effectcheck.compare.timestamps import are_times, latest
from effectcheck_observers.sql.affected import affected_condition
from effectcheck_observers.sql.clock import ClockUse
from effectcheck_observers.sql.database import (
    ALL_ROWS_CONFLICT,
    MAX_LISTED_CELLS,
    MAX_ROWS,
    SAMPLE_ROWS,
    Rejected,
    count_of,
)
from effectcheck_observers.sql.parse import TokenReader, Write, order_doubt, reads_table, sql
from effectcheck_observers.sql.sqlite import side_effects
from effectcheck_observers.sql.sqlite.clock import clocks, names_a_zone, time_functions
from effectcheck_observers.sql.sqlite.memory_copy import MemoryCopy, in_main, on_the_copy, volatile
from effectcheck_observers.sql.sqlite.schema import read_rows, row_digests
from effectcheck_observers.sql.tokens import Tokens, listed, names, quote, text

_NEWEST_SPARE = 100
"""How many rows other writers may add before an INSERT's own are no longer among the newest."""
_UNSET_ROWID = -1  # what a BEFORE trigger sees of an id that SQLite is yet to choose


class RowChange:
    def __init__(self, copy: MemoryCopy, write: Write) -> None:
        self._copy, self._write = copy, write
        self._name = in_main(write.table)
        self._table = table = copy.real.definition(self._name)
        events = {write.verb} | ({"update"} & names(write.conflict))
        for trigger in copy.real.attached("trigger", self._name):
            if next(token.value for token in trigger.tokens if token.is_("insert", "update", "delete")) in events:
                raise Undecidable(f"{self._name} has a trigger, whose effect cannot be predicted")
        self._views = copy.refuse_volatile(write.tokens)
        self._clock_use = ClockUse(write, [column.name for column in table.columns if not column.generated], clocks)
        given = {*(write.columns or ()), *(assignment.column for assignment in write.assignments)}
        if (given | names(write.conflict)) & ({"rowid", "_rowid_", "oid"} - {*table.names}):
            raise Undecidable("the statement sets a row id, which is no column")
        omits_columns = write.columns is not None or TokenReader(write.sources).sees("default")
        # The columns that a new row fills with the time or a random value.
        self._chosen = {c.name for c in table.columns if omits_columns and c.name not in given and _varies(c.default)}
        if self._chosen & names(write.conflict):
            raise Undecidable("the statement uses a default whose value cannot be predicted")
        self._generated = {column.name for column in table.columns if column.generated}
        self._statement = on_the_copy(write.tokens, write.table)
        self._condition = "true"
        """Picks out the affected rows."""
        self._selected = [*map(quote, table.names)]
        self._condition_reads_clock = False
        self._max_rows = MAX_ROWS
        """Of a table whose rows are all listed."""

    def tables(self) -> Tables:
        write, affected = self._write, None
        with suppress(Rejected):
            if not self._needs_all_rows():
                self._condition = self._insert_condition() if write.verb == "insert" else self._change_condition()
            affected = self._read_affected("main")
        self._condition_reads_clock = write.verb != "insert" and self._copy.clock.was_read
        picks_out = affected is not None and self._condition != "true"
        if picks_out and not self._condition_reads_clock:
            self._max_rows = MAX_LISTED_CELLS // len(self._table.columns)
        table = self._copy.real.table(self._name, self._max_rows)
        assert table is not None
        table.details, table.affected = [], affected  # the statement asks nothing of the definition's text
        if picks_out:  # even in a small table, which may be large in the other look
            with suppress(Rejected):
                self._read_others(table)
        table.timestamps = latest(table, self._timestamps())
        return {self._name: table}

    def _read_others(self, table: Table) -> None:
        """What shows a change in the rows that are not affected."""
        connection, selected = self._copy.connection, ", ".join(self._selected)
        table.row_digests = row_digests(connection, f"SELECT {selected} FROM main.{quote(self._name)}")
        others = self._affected("main", f"0, {selected}", "IS NOT TRUE")
        first = self._table.rowid or ", ".join(map(quote, self._table.primary_key))
        table.sample = read_rows(connection, f"{others} ORDER BY {first} LIMIT {SAMPLE_ROWS}")

    def predict(self, tables: Tables) -> Prediction:
        """Raises `Rejected`."""
        copy, now, name = self._copy, tables[self._name], quote(self._name)
        assert now is not None
        table = replace(now, rows=None, affected=None, sample=None, row_digests=None, timestamps=self._timestamps())
        if now.rows is not None:
            written = self._run_on_copy("")
            columns = [*map(quote, now.columns)]
            every = f"SELECT {self._wildcards(columns)}, {', '.join(columns)} FROM temp.{name}"
            table.rows = read_rows(copy.connection, every, self._max_rows)
        if table.rows is None:  # the table is large, or will be
            if self._condition_reads_clock:
                return Prediction(unknown=DEPENDS_ON_TIME)
            written = self._run_on_copy(self._affected("main", self._table.stored))
            if copy.count(f"({self._affected('temp', '1')})") == copy.count(f"temp.{name}"):
                table.affected = self._read_affected("temp")
        sentences, doubt = side_effects.of_write(copy, self._table, self._write)
        attempts = copy.count("effectcheck_offered" if self._write.verb == "insert" else side_effects.logged("attempt"))
        if (skipped := attempts - written) > 0:
            sentences.append(f"It skips {count_of(skipped)} of {attempts:,}.")
        return Prediction(
            tables={self._name: table},
            written=[self._name],
            matches=bool(written or attempts),
            doubt=self._doubt(table.timestamps) or doubt,
            unknown=self._why_skipped(written) if skipped > 0 else "",
            side_effects=sentences,
        )

    def _timestamps(self) -> list[Timestamp]:
        """The statement's timestamps, as their columns would store them now."""
        copy, found = self._copy, []
        affinities = {column.name: column.affinity for column in self._table.columns}
        for timestamp in self._clock_use.timestamps:
            copy.scratch_table("effectcheck_time", f"cell {affinities.get(timestamp.column, '')}")
            copy.accepts(f"INSERT INTO effectcheck_time VALUES ({text(timestamp.value)})")
            rows = read_rows(copy.connection, "SELECT 0, cell FROM effectcheck_time")
            found.append((timestamp.column, rows[0][0] if rows else None))
        return found

    def _doubt(self, timestamps: list[Timestamp]) -> str:
        write, table = self._write, self._table
        if self._depends_on_time(timestamps):
            return DEPENDS_ON_TIME
        varying = {c.name for c in table.columns if c.not_null and _varies(c.default)} - self._chosen
        if varying and (write.resolution == "replace" or "replace" in names(table.tokens)):
            return "REPLACE may put a default whose value cannot be predicted in place of a NULL"
        # The copy has no statistics, so a subquery may come upon another of its rows first.
        if self._copy.real.find("sqlite_stat1") and any(reads_table(part, {self._name}) for part in write.expressions):
            return DEPENDS_ON_ORDER
        return order_doubt([*write.tokens, *self._views])

    def _depends_on_time(self, timestamps: list[Timestamp]) -> bool:
        """Whether the time decides more than the values of the timestamps."""
        use, table = self._clock_use, self._table
        in_keys = {name for key in table.keys for name in (key.collations if not key.partial else ()) or table.names}
        in_keys |= {*table.primary_key}
        time_defaults = {column.name for column in table.columns if clocks(column.default)} & self._chosen
        return bool(
            use.in_doubt
            or clocks(self._views)
            or (self._copy.clock.was_read and (use.occurs_elsewhere(time_functions) or time_functions(self._views)))
            or names_a_zone(self._write.tokens)
            or not are_times(timestamps)
            or (timestamps and (self._generated or use.columns & in_keys))
            or (time_defaults & in_keys and self._resolves_conflicts())
        )

    def _why_skipped(self, written: int) -> str:
        """Empty where an INSERT asked to skip duplicates, and skips only some of its rows, and only for that."""
        write = self._write
        if write.verb != "insert" or not (write.resolution == "ignore" or write.conflict):
            return "a conflict clause makes SQLite skip a row that breaks a constraint, so not all is written"
        columns = listed(map(quote, write.columns)) if write.columns else ""
        rows = f"SELECT * FROM ({text(write.sources)}) WHERE true ON CONFLICT DO NOTHING"
        if self._copy.accepts(sql(write.ctes, f"INSERT OR ABORT INTO temp.{quote(self._name)}", columns, rows)):
            return "" if written else ALL_ROWS_CONFLICT
        return "a row of the statement is skipped that is no duplicate, but breaks NOT NULL or a CHECK"

    def _needs_all_rows(self) -> bool:
        """Whether the outcome can depend on rows that the statement does not write, and that no key picks out."""
        write = self._write
        views = {entry.name for entry in self._copy.real.entries if entry.kind == "view"}
        if any(reads_table(tokens, {self._name, *views}) for tokens in write.expressions):
            return True
        if write.verb == "delete" or not self._resolves_conflicts():
            return False
        return write.verb == "update" or not all(key.collations for key in self._table.keys)

    def _resolves_conflicts(self) -> bool:
        return bool(self._write.resolution or self._write.conflict or "conflict" in names(self._table.tokens))

    def _affected(self, schema: str, select: str, test: str = "") -> str:
        rows = f"{schema}.{quote(self._name)} AS {quote(self._write.alias)}"
        return sql(self._write.ctes, f"SELECT {select} FROM {rows} WHERE ({self._condition}) {test}")

    def _read_affected(self, schema: str) -> list[Row] | None:
        wildcards = self._wildcards(self._selected) if schema == "temp" else "0"
        return read_rows(self._copy.connection, self._affected(schema, ", ".join([wildcards, *self._selected])))

    def _change_condition(self) -> str:
        return affected_condition(
            self._write,
            columns={*self._table.names},
            changing_columns={assignment.column for assignment in self._write.assignments} | self._generated,
            changing_tables={self._name},
            holds=lambda assignment: f"{quote(assignment.column)} IS ({text(assignment.value)})",
            clocks=clocks,
        )

    def _insert_condition(self) -> str:
        """The rows that an INSERT affects share a unique key with one of its own rows, or are the newest."""
        copy, table = self._copy, self._table
        copy.create(table)
        self._log_offered_rows("SELECT RAISE(IGNORE);")
        copy.run(self._statement)
        conditions = [
            f"{listed(f'{quote(name)} COLLATE {quote(by)}' for name, by in key.collations.items())}"
            f" IN (SELECT {', '.join(map(quote, key.collations))} FROM effectcheck_keys)"
            for key in table.keys
            if key.collations and self._chosen.isdisjoint(key.collations)
        ]
        # Kept apart, since the run on the filled copy starts the log afresh.
        copy.run("ALTER TABLE effectcheck_offered RENAME TO effectcheck_keys")
        if table.rowid:
            conditions.append(f"{table.rowid} IN (SELECT effectcheck_id FROM effectcheck_keys)")
            if new_ids := copy.count(f"effectcheck_keys WHERE effectcheck_id = {_UNSET_ROWID}"):
                newest = f"SELECT {table.rowid} AS id FROM main.{quote(self._name)} ORDER BY 1 DESC"
                first = f"SELECT ifnull(min(id), 0) FROM ({newest} LIMIT {new_ids + _NEWEST_SPARE})"
                conditions.append(f"{table.rowid} >= {copy.connection.execute(first).fetchone()[0]}")
                if not table.rowid_column:
                    self._selected.append(table.rowid)  # or an old row could be taken for a new one just like it
        return " OR ".join(conditions) or "true"

    def _run_on_copy(self, rows: str) -> int:
        """Run the statement on the rows of this query, or on all. Return how many rows it wrote."""
        copy = self._copy
        copy.create(self._table)
        copy.fill(self._table, rows)
        if self._write.verb == "insert":
            self._log_offered_rows()
            copy.scratch_table("effectcheck_added", "new_id, row_key")
            new_id = f"(SELECT effectcheck_id IS {_UNSET_ROWID} FROM effectcheck_offered ORDER BY _rowid_ DESC LIMIT 1)"
            added = f"INSERT INTO effectcheck_added VALUES ({new_id}, {self._row_key('NEW.')});"
            copy.trigger(self._table, "AFTER INSERT", added)
        side_effects.log_changes(copy, self._table)
        return copy.run(self._statement)

    def _log_offered_rows(self, then: str = "") -> None:
        """Log each row that the INSERT is about to write, before any conflict is resolved."""
        columns = [*map(quote, self._table.names)]
        self._copy.scratch_table("effectcheck_offered", ", ".join(["effectcheck_id", *columns]))
        values = [f"NEW.{self._table.rowid}" if self._table.rowid else "NULL", *(f"NEW.{name}" for name in columns)]
        self._copy.trigger(
            self._table, "BEFORE INSERT", f"INSERT INTO effectcheck_offered VALUES {listed(values)}; {then}"
        )

    def _wildcards(self, selected: list[str]) -> str:
        """SQL that lists, for a row of the copy, the positions of the values that the database chooses."""
        if self._write.verb != "insert":
            return "0"

        def positions(chosen: set[str | None]) -> str:
            if chosen - {"rowid"}:
                chosen = chosen | {*map(quote, self._generated)}
            return " ".join(str(index) for index, column in enumerate(selected) if column in chosen)

        always: set[str | None] = {*map(quote, self._chosen)}
        with_id = positions(always | {self._table.rowid})
        added = f"{self._row_key()} IN (SELECT row_key FROM effectcheck_added"
        return f"CASE WHEN {added} WHERE new_id) THEN '{with_id}' WHEN {added}) THEN '{positions(always)}' END"

    def _row_key(self, prefix: str = "") -> str:
        """SQL for one value that identifies a row."""
        parts = [self._table.rowid] if self._table.rowid else map(quote, self._table.primary_key)
        return " || ',' || ".join(f"quote({prefix}{part})" for part in parts)


def _varies(default: Tokens) -> bool:
    return bool(volatile(default) or clocks(default))
