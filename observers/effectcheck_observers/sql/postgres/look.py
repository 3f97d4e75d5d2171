"""One look at PostgreSQL, for one script: it reads the script's tables, and predicts what the script leaves in them."""

import copy
from collections.abc import Iterable, Sequence
from contextlib import suppress

from effectcheck import Undecidable
from effectcheck.compare.tables import ANY, DEPENDS_ON_TIME, Cell, Prediction, Row, Table, Tables, ordered, shorten
from effectcheck.compare.timestamps import are_times, latest
from effectcheck_observers.sql.database import MAX_AFFECTED_ROWS, MAX_ROWS, SAMPLE_ROWS, Rejected, TooLarge
from effectcheck_observers.sql.parse import sql
from effectcheck_observers.sql.postgres import facts
from effectcheck_observers.sql.postgres.catalog import Relation, Snapshot
from effectcheck_observers.sql.postgres.predicted import PredictedDatabase, PredictedTable, Rows, Values
from effectcheck_observers.sql.postgres.rows import RowChange
from effectcheck_observers.sql.postgres.script import Script
from effectcheck_observers.sql.postgres.session import session_doubt
from effectcheck_observers.sql.tokens import names, text

_FEW_STEPS = 3


class ScriptLook:
    def __init__(self, snapshot: Snapshot, script: Script) -> None:
        self._snapshot, self._script = snapshot, script
        self._names = {snapshot.label(name): name for step in script.steps for name in step.names}
        self._reshaped = {snapshot.label(n) for s in script.steps if not isinstance(s, RowChange) for n in s.names}
        self._filled = [*map(snapshot.label, script.from_query)]
        self._writes: dict[str, list[RowChange]] = {}
        for step in script.steps:
            if isinstance(step, RowChange):
                self._writes.setdefault(snapshot.label(step.write.table), []).append(step)
        self._real: dict[str, PredictedTable | None] = {}
        self._conditions: dict[str, list[str]] = {}
        """By table, for each of its writes, what picks out the affected rows."""
        self._affected: dict[str, Rows | None] = {}

    async def tables(self) -> Tables:
        """Raises `Rejected`."""
        for label, name in self._names.items():
            relation = await self._snapshot.relation(name)
            self._real[label] = PredictedTable(relation=relation, real=relation.qualified) if relation else None
            for step in self._writes.get(label, ()):
                await step.check_safety(self._snapshot, relation)
        found = [table.relation.oid for table in self._real.values() if table]
        if len(set(found)) < len(found):
            raise Undecidable("the script calls one table by two names")
        return {label: await self._read(label, table) if table else None for label, table in self._real.items()}

    async def predict(self, now: Tables, *, same_login: bool) -> Prediction:
        """Raises `Rejected` or `TooLarge`."""
        copies = {
            label: t and PredictedTable(relation=copy.deepcopy(t.relation), real=t.real, real_rows=t.real_rows)
            for label, t in self._real.items()
        }
        database = PredictedDatabase(self._snapshot, copies, is_script=len(self._script.steps) > 1)
        for step in self._script.steps:
            await step.apply(database)
        asked = {label: await self._expect(label, t) if t else None for label, t in database.tables.items()}
        if database.asks_for_more and asked == now:
            database.unknown = "all that a look compares was so already, and the statement asks for more"
        relations = [table.relation for table in database.tables.values() if table]
        reads = [token for steps in self._writes.values() for step in steps for token in step.reads]
        session = self._snapshot.doubt or session_doubt(self._script.tokens, reads, relations, same_login=same_login)
        return Prediction(
            tables=asked,
            written=[*self._writes, *self._filled],
            matches=database.matches,
            doubt=await self._doubt(database, asked) or database.doubt or session,
            unknown=database.unknown,
            side_effects=database.side_effects,
        )

    async def _doubt(self, database: PredictedDatabase, asked: Tables) -> str:
        """A doubt that no one statement shows."""
        if self._depends_on_time(asked) or await self._took_the_time(database, asked):
            return DEPENDS_ON_TIME
        if database.is_script and self._may_spread([table.relation for table in database.tables.values() if table]):
            return "a statement of the script may change other tables too, through foreign keys or partitions"
        if self._reshaped and await self._snapshot.rows("SELECT FROM pg_event_trigger WHERE evtenabled <> 'D'"):
            return "the database has an event trigger, which may change what DDL leaves"
        if any(table and table.relation.has_namesake for label, table in self._real.items() if label in self._reshaped):
            return "another schema has a table of the same name"
        return ""

    def _depends_on_time(self, asked: Tables) -> bool:
        """Whether a timestamp is no plain time, or a later statement may read one."""
        timestamps = [timestamp for table in asked.values() if table for timestamp in table.timestamps]
        timed = {self._names[label].name for label, table in asked.items() if table and table.timestamps}
        timed |= {column for column, _ in timestamps}
        return not are_times(timestamps) or any(
            timed & names([*step.reads, *step.views]) if isinstance(step, RowChange) else timed
            for step in self._script.steps[1:]
        )

    async def _took_the_time(self, database: PredictedDatabase, asked: Tables) -> bool:
        """Whether the look's own time came into a value that is no timestamp, as by the literal `'(now,1)'`."""
        [(now,)] = await self._snapshot.rows("SELECT localtimestamp::text")
        timed = {column for table in asked.values() if table for column, _ in table.timestamps}
        rows = (row for table in database.tables.values() if table for row in table.added.values())
        return any(cell and now in cell for row in rows for name, cell in row.items() if name not in timed)

    def _may_spread(self, relations: list[Relation]) -> bool:
        """Whether one step can change what another reads or writes, without naming it."""
        removes = any(s.assigned or s.write.verb != "insert" for steps in self._writes.values() for s in steps)
        # The catalog does not yet know a foreign key that the script itself makes.
        cascades = self._reshaped and any(c.target and c.options for r in relations for c in r.constraints)
        return any(relation.is_partition for relation in relations) or bool(removes and cascades)

    async def _timestamps(self, label: str, relation: Relation) -> list[tuple[str, Cell]]:
        """The timestamps that the script writes to a table, as their columns would store them now."""
        found = []
        for timestamp in (t for step in self._writes.get(label, ()) for t in step.clock_use(relation).timestamps):
            rows: Sequence[Sequence[Cell]] = []
            with suppress(Rejected):
                value = relation.column(timestamp.column).cast(text(timestamp.value))
                rows = await self._snapshot.rows(f"SELECT {value}::text LIMIT 2")
            found.append((timestamp.column, _shown(rows[0][0]) if len(rows) == 1 else None))  # else it is a series
        return found

    async def _shape(self, label: str, relation: Relation) -> Table:
        if label in self._reshaped and relation.kind in ("r", "p", "m"):
            return await facts.describe(self._snapshot, relation, self._script)
        return Table(shape=[], columns=[column.name for column in relation.columns])

    async def _read(self, label: str, real: PredictedTable) -> Table:
        relation, steps = real.relation, self._writes.get(label, [])
        table = await self._shape(label, relation)
        if not relation.is_table or relation.opaque:
            return table
        max_rows = MAX_AFFECTED_ROWS if label in self._filled else MAX_ROWS
        real.real_rows = await self._fetch(table, real.select(), max_rows)
        table.rows = None if real.real_rows is None else _rows(table, real.real_rows.values())
        # A small table may be large in the other look. For a long script, providing for that costs too much.
        if steps and label not in self._reshaped and (table.rows is None or len(steps) <= _FEW_STEPS):
            columns = {name for step in steps for name in step.assigned} | {
                c.name for c in relation.columns if c.generated
            }
            tables = {name.name for name in self._names.values()}
            with suppress(Rejected, TooLarge):
                self._conditions[label] = [await s.affected(self._snapshot, relation, columns, tables) for s in steps]
                query = self._affected_query(label, real)
                # A digest is quicker, but cannot leave open the values that the database chooses for a new row.
                max_rows = MAX_AFFECTED_ROWS if any(step.write.verb == "insert" for step in steps) else MAX_ROWS
                rows = self._affected[label] = await self._fetch(table, query, max_rows)
                table.digest = await self._digest(table, query)
                table.affected = None if rows is None else _rows(table, rows.values())
                if table.rows is None and rows is not None:
                    first = await self._fetch(table, f"{real.select()} LIMIT {len(rows) + SAMPLE_ROWS}") or {}
                    table.sample = _rows(table, [first[row_id] for row_id in first if row_id not in rows][:SAMPLE_ROWS])
        table.timestamps = latest(table, await self._timestamps(label, relation))
        return table

    async def _fetch(self, table: Table, query: str, max_rows: int = MAX_AFFECTED_ROWS) -> Rows | None:
        """None if the rows are too many."""
        with suppress(TooLarge):
            if await self._snapshot.count(query, max_rows) <= max_rows:
                records = await self._snapshot.rows(query)
                return {row_id: dict(zip(table.columns, cells, strict=True)) for row_id, *cells in records}
        return None

    async def _digest(self, table: Table, query: str) -> str:
        """The sum of a hash of each row, so that their order does not matter."""
        cells = ", ".join(f"c{index}" for index in range(len(table.columns)))
        total = f"SELECT coalesce(sum(hashtextextended(ROW({cells})::text, 0)), 0) FROM ({query}) q (id, {cells})"
        return str(int((await self._snapshot.rows(total))[0][0]))

    def _affected_query(self, label: str, table: PredictedTable) -> str:
        steps = zip(self._writes[label], self._conditions[label], strict=True)
        queries = (sql(step.write.ctes, table.select(step.write.alias), "WHERE", where) for step, where in steps)
        return " UNION ".join(f"({query})" for query in queries)

    async def _expect(self, label: str, predicted: PredictedTable) -> Table:
        table = await self._shape(label, predicted.relation)
        table.timestamps = await self._timestamps(label, predicted.relation)
        for relation in predicted.skipped:
            skipped = await facts.describe(self._snapshot, relation, self._script)
            if predicted.if_absent:
                table.shape, table.details, table.if_absent = [], [], True
            table.shape += [fact for fact in skipped.shape if fact not in table.shape]
            table.details = sorted({*table.details, *skipped.details})
        is_known = predicted.real is None or predicted.real_rows is not None
        if predicted.relation.is_table and is_known and not predicted.lost_track:
            table.rows = _rows(table, predicted.outcome(predicted.real_rows or {}))
        if label in self._affected and (predicted.real_rows is None or len(table.rows or ()) > MAX_ROWS):
            await self._expect_affected(label, predicted, table)
        return table

    async def _expect_affected(self, label: str, predicted: PredictedTable, table: Table) -> None:
        """The affected rows stand in for a large table only if they include all that the script writes."""
        before, added = self._affected[label], predicted.added
        if "true" not in self._conditions[label]:
            query = self._affected_query(label, PredictedTable(relation=predicted.relation, added=added))
            if await self._snapshot.count(query, len(added)) < len(added):
                return
        if before is not None and predicted.removed <= before.keys():
            table.affected = _rows(table, predicted.outcome(before))
        if not any(ANY in row.values() for row in added.values()) and (before is None or table.affected is not None):
            table.digest = await self._digest(table, self._affected_query(label, predicted))


def _rows(table: Table, rows: Iterable[Values]) -> list[Row]:
    return ordered(tuple(_shown(values[name]) for name in table.columns) for values in rows)


def _shown(cell: Cell) -> Cell:
    """Numbers stay bare, and all else is put in quotes."""
    if not isinstance(cell, str) or cell.lstrip("-").replace(".", "", 1).isdecimal():
        return cell
    return shorten(repr(cell))
