"""What a statement that writes rows must leave, found by running it on a copy."""

import re
from collections import Counter

from effectcheck import Undecidable
from effectcheck.compare.tables import DEPENDS_ON_ORDER, DEPENDS_ON_TIME, Prediction, Row, Table, Timestamp, ordered
from effectcheck.compare.timestamps import are_times, latest
from effectcheck_observers.sql.affected import affected_condition
from effectcheck_observers.sql.clock import ClockUse, new_values
from effectcheck_observers.sql.database import (
    ALL_ROWS_CONFLICT,
    MAX_AFFECTED_ROWS,
    MAX_ROWS,
    SAMPLE_ROWS,
    TooLarge,
    count_of,
)
from effectcheck_observers.sql.mysql import copies, side_effects
from effectcheck_observers.sql.mysql.definition import Column, Definition
from effectcheck_observers.sql.mysql.purity import clocks, impurities, refuse_impure
from effectcheck_observers.sql.mysql.session import Session, quote
from effectcheck_observers.sql.mysql.writes import RowChange
from effectcheck_observers.sql.parse import Assignment, has_subquery, order_doubt, sql, tuples
from effectcheck_observers.sql.tokens import Tokens, names, normalised, text, tokenize

_STORED_AS_SENT = re.compile(r"(tiny|small|medium|big)?int|(var)?char|(tiny|medium|long)?text|date")
_NEW_IDS = ("uuid ", "uuid_to_bin ( uuid  )")
_DUPLICATE = ("1062", "1586")


class RowLook:
    def __init__(self, session: Session, change: RowChange, definition: Definition) -> None:
        """Raises `Undecidable` before any part of the statement runs, unless a look may evaluate all of it."""
        self._session, self._change, self._definition = session, change, definition
        self._write = write = change.write
        self._columns = {column.folded: column for column in definition.columns}
        listed = [column.folded for column in definition.columns if not column.is_invisible]
        self._listed = write.columns or listed
        self._values = new_values(write, listed)
        self._views = refuse_impure(session, self._without_new_ids())
        self._clock = ClockUse(write, listed, clocks)
        self._where = self._affected() or "true"

    def table(self) -> Table:
        """The real table. A small one gives its affected rows too, since it may be large in the other look."""
        session, definition = self._session, self._definition
        table = self._read(str(definition.name), whole=True)
        if table.rows is None and table.affected is not None:
            keys = [index.columns for index in definition.indexes if index.kind == "primary key" and index.columns]
            order = f"ORDER BY {', '.join(map(quote, keys[0]))}" if keys else ""
            others = self._query(str(definition.name), f"({self._where}) IS NOT TRUE {order} LIMIT {SAMPLE_ROWS}")
            table.sample = copies.as_rows(definition, session.ask(others))
        table.timestamps = latest(table, self._timestamps())
        return table

    def predict(self, before: Table) -> Prediction:
        session, change, label = self._session, self._change, self._change.table.label
        prediction = Prediction(written=[label], doubt=self._doubt(before.rows is None))
        side_effects.of_triggers(session, change, prediction)
        is_whole = before.rows is not None
        if not is_whole and before.affected is None:
            raise Undecidable(f"the statement concerns more rows of {label} than can be compared")
        where = "true" if is_whole else self._where
        copy = copies.make_copy(session, self._definition, where, change.alias, text(self._write.ctes))
        if self._rows(copy) != (old := before.rows if is_whole else before.affected):
            raise Undecidable(f"another writer changed {label} during the look")
        timestamps = self._timestamps()
        if self._write.verb == "insert":
            session.ask("DO LAST_INSERT_ID(0)")
        with session.as_the_tool():
            matched, warnings = session.write(change.aimed_at(copy))
        prediction.matches, prediction.loss = matched > 0 or bool(warnings), copies.loss(warnings)
        asked = self._read(copy, whole=is_whole)
        new = self._rows(copy) if asked.rows is None else asked.rows
        if new is None:
            raise TooLarge(f"the statement leaves more rows in {label} than can be compared")
        gained = Counter(new) - Counter(old or ())
        if asked.affected is not None and gained - Counter(asked.affected):
            asked.affected = None  # the look after would not find all new rows
        if asked.rows is None and is_whole and asked.affected is None:
            asked.rows = new
        self._leave_open(asked, old or [], gained)
        asked.timestamps = timestamps
        prediction.tables[label] = asked
        if skipped := sum(code in _DUPLICATE for _, code, _ in warnings):
            prediction.side_effects.append(f"It skips {count_of(skipped)} whose key is already there.")
            prediction.unknown = "" if gained else ALL_ROWS_CONFLICT
        lost = Counter(old or ()) - Counter(new)
        if lost or (self._write.resolution and gained.total() < matched):
            side_effects.of_foreign_keys(session, change, self._query(str(change.table), where), copy, prediction)
        if lost:
            side_effects.of_replace(change, self._definition, self._listed, lost, gained, prediction)
        return prediction

    def _query(self, table: str, where: str) -> str:
        return sql(self._write.ctes, copies.select(self._definition, table, self._change.alias), "WHERE", where)

    def _rows(self, copy: str) -> list[Row] | None:
        query = copies.select(self._definition, copy)
        return copies.fetch(self._session, self._definition, query, MAX_ROWS + MAX_AFFECTED_ROWS)

    def _read(self, name: str, *, whole: bool) -> Table:
        session, definition = self._session, self._definition
        table = copies.describe(definition, with_shape=False)
        table.rows = copies.fetch(session, definition, self._query(name, "true"), MAX_ROWS) if whole else None
        if table.rows is not None and self._where == "true":
            table.affected = table.rows
        else:
            table.affected = copies.fetch(session, definition, self._query(name, self._where), MAX_AFFECTED_ROWS)
        return table

    def _without_new_ids(self) -> Tokens:
        """All that the statement evaluates, but for a UUID() that is a whole value of a new row."""
        write = self._write
        if write.verb != "insert":
            return [*write.ctes, *self._change.joins, *self._change.rest]
        if (rows := tuples(write.sources)) is None:
            return [*write.ctes, *write.sources, *write.conflict]
        values = ", ".join(text(value) for row in rows for value in row if normalised(value) not in _NEW_IDS)
        return [*tokenize(values, "mysql"), *write.conflict]

    def _affected(self) -> str:
        """A condition that each row which the statement writes meets both before and after."""
        change, write, changing = self._change, self._write, {self._write.table.name}
        if change.joins or names(self._views) & changing or clocks(self._views) or self._reads_by_mode():
            return ""
        if write.verb == "insert":
            return self._inserted()
        by_itself = {name for name, column in self._columns.items() if column.is_generated or column.follows_updates}
        return affected_condition(
            write,
            columns={*self._columns},
            changing_columns={assignment.column for assignment in write.assignments} | by_itself,
            changing_tables=changing,
            holds=self._holds,
            clocks=clocks,
        )

    def _reads_by_mode(self) -> bool:
        """The condition is evaluated in the look's own mode, in which these would mean something else."""
        return bool(re.search("ANSI|PIPES|HIGH_NOT|PAD_CHAR|EMPTY_STRING", self._session.sql_mode.upper()))

    def _holds(self, assignment: Assignment) -> str:
        return f"{quote(assignment.column)} <=> ({text(assignment.value)})"

    def _inserted(self) -> str:
        """The rows with the same unique keys as the new ones, or else with the same values."""
        keys = [index.columns for index in self._definition.indexes if index.kind != "index"]
        conditions = []
        for row in tuples(self._write.sources) or [[]]:
            given = {
                name: self._holds(Assignment(name, value))
                for name, value in zip(self._listed, row, strict=False)
                if self._is_constant(name, value)
            }
            known = [key for key in keys if key and given.keys() >= {*key}]
            unknown = [key for key in keys if key not in known and not (key and any(map(self._counts, key)))]
            alike = [name for name in given if _STORED_AS_SENT.fullmatch(self._columns[name].base)]
            if (unknown and self._change.resolves_conflicts) or not (known or alike):
                return ""
            conditions += [f"({' AND '.join(given[name] for name in key)})" for key in known or [alike]]
        return " OR ".join(dict.fromkeys(conditions))

    def _is_constant(self, name: str, value: Tokens) -> bool:
        varies = clocks(value) or any(impurities(value)) or has_subquery(value)
        is_open = names(value) & {*self._columns, "default"} or (self._counts(name) and text(value) in ("0", "'0'"))
        return name in self._columns and not varies and not is_open and normalised(value) != "null"

    def _counts(self, name: str) -> bool:
        return name in self._columns and self._columns[name].is_counter

    def _timestamps(self) -> list[Timestamp]:
        """What each timestamp of the statement would be now, as its column would hold it."""
        found: list[Timestamp] = []
        for timestamp in self._clock.timestamps:
            if (column := self._columns.get(timestamp.column)) and not names(timestamp.value) & {*self._columns}:
                value, kind = text(timestamp.value), column.type.replace("timestamp", "datetime")
                value = f"CAST({value} AS {kind})" if kind.startswith(("date", "time")) else value
                found.append((column.name, copies.as_cell(self._session.ask(f"SELECT {value}")[0][0], "int" in kind)))
        return found if are_times(found) else []

    def _doubt(self, is_large: bool) -> str:
        change, used = self._change, [*self._write.tokens, *self._views]
        keyed = {name for index in self._definition.indexes if index.kind != "index" for name in names(index.parts)}
        if (
            self._clock.in_doubt
            or clocks(self._views)
            or len(self._clock.timestamps) != len(self._timestamps())
            or (change.resolves_conflicts and self._clock.columns & keyed)
        ):
            return DEPENDS_ON_TIME
        zoned = {name for name, column in self._columns.items() if column.base == "timestamp"}
        if not self._session.knows_time_zone and zoned & {*names(used), *(value.column for value in self._values)}:
            return "the statement depends on the time zone of the tool's session, which the source's url does not give"
        if change.joins and self._write.verb == "update" and len(self._write.assignments) > 1:
            assigned = {assignment.column for assignment in self._write.assignments}
            if any(names(each.value) & assigned - {each.column} for each in self._write.assignments):
                return DEPENDS_ON_ORDER
        if change.ignores and self._write.verb != "insert" and (self._definition.foreign_keys or is_large):
            return "with IGNORE, the database may skip a row that a key holds back"
        return order_doubt(used)

    def _is_chosen(self, column: Column) -> bool:
        """Whether the database chooses the column's value in a new row."""
        defaults = ["default", *["null"] * (column.base == "timestamp" and column.is_required)]
        chosen = {
            normalised(each.value) in (*_NEW_IDS, *defaults * column.default_varies)
            for each in self._values[: len(self._values) - len(self._change.on_duplicate)]
            if each.column == column.folded
        }
        if len(chosen) > 1:
            raise Undecidable(f"the database chooses {column.name} in some of the statement's rows, and not in others")
        if chosen:
            return chosen.pop()
        return column.default_varies and self._write.verb == "insert" and column.folded not in self._listed

    def _leave_open(self, asked: Table, old: list[Row], gained: Counter[Row]) -> None:
        """In the rows that the statement wrote, put ANY for each value that the database chooses."""
        columns, write = [*enumerate(self._definition.columns)], self._write
        assigned = {each.column: normalised(each.value) for each in (*write.assignments, *self._change.on_duplicate)}
        always = {place for place, column in columns if column.is_generated}
        when_new = {place for place, column in columns if self._is_chosen(column)}
        when_updated = {
            place
            for place, column in columns
            if (column.follows_updates and column.folded not in assigned)
            or (column.default_varies and assigned.get(column.folded) == "default")
        }
        keys = [index.columns for index in self._definition.indexes if index.kind == "primary key"]
        key = [place for place, column in columns if keys and column.folded in (keys[0] or ())]
        old_keys = {tuple(row[place] for place in key) for row in old} if key and not write.resolution else set()
        counters = [place for place, column in columns if column.is_counter and write.verb == "insert"]
        new_ids = self._new_ids({row[place] for row in gained for place in counters})

        def opened(row: Row) -> Row:
            if write.verb == "update" or tuple(row[place] for place in key) in old_keys:
                return copies.left_open(row, always | when_updated)
            either = when_updated if self._change.on_duplicate and not key else set()
            return copies.left_open(row, {*always, *when_new, *either, *(at for at in counters if row[at] in new_ids)})

        def all_opened(rows: list[Row] | None) -> list[Row] | None:
            written = gained & Counter(rows or ())
            return rows and ordered([*(Counter(rows) - written).elements(), *map(opened, written.elements())])

        asked.rows, asked.affected = all_opened(asked.rows), all_opened(asked.affected)

    def _new_ids(self, ids: set[object]) -> set[str]:
        """Those that AUTO_INCREMENT gave, which follow one another."""
        [(first, step)] = self._session.ask("SELECT LAST_INSERT_ID(), @@auto_increment_increment")
        found, number = set(), int(first)
        by_number = {int(cell): cell for cell in ids if isinstance(cell, str) and cell.isdecimal()}
        while number and number in by_number:
            found.add(by_number[number])
            number += int(step)
        return found
