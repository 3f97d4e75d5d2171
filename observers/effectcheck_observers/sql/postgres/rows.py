"""What an UPDATE or a DELETE must leave in a PostgreSQL table, by a SELECT made of the statement's own clauses."""

from collections.abc import Sequence

from effectcheck import Undecidable
from effectcheck.compare.tables import ANY, DEPENDS_ON_ORDER, DEPENDS_ON_TIME
from effectcheck_observers.sql.affected import affected_condition
from effectcheck_observers.sql.clock import ClockUse
from effectcheck_observers.sql.parse import Assignment, Write, order_doubt, reads_table, sql, tuples, upsert
from effectcheck_observers.sql.postgres import purity, side_effects
from effectcheck_observers.sql.postgres.catalog import Column, Relation, Snapshot
from effectcheck_observers.sql.postgres.clock import clocks, text_casts
from effectcheck_observers.sql.postgres.predicted import PredictedDatabase, PredictedTable, Values, as_query, as_text
from effectcheck_observers.sql.postgres.session import OF_THE_ROLE
from effectcheck_observers.sql.tokens import Token, Tokens, names, quote, text, tokenize, unreadable

_TRIGGER_BITS = {"insert": 4, "delete": 8, "update": 16, "truncate": 32}
_KEYS = ("primary", "unique", "exclusion")


class RowChange:
    """One statement of a script."""

    def __init__(self, write: Write) -> None:
        self.write, self.names = write, [write.table]
        self.reads: Tokens = [token for tokens in write.expressions for token in tokens]
        self.views: Tokens = ()
        """The definitions of the views that it reads."""
        self.assigned = {change.column for change in (*write.assignments, *upsert(write)[0])}

    def clock_use(self, relation: Relation) -> ClockUse:
        return ClockUse(self.write, [column.name for column in relation.columns], clocks)

    async def check_safety(self, snapshot: Snapshot, relation: Relation | None) -> None:
        """Raise `Undecidable` unless a look may evaluate the statement. This must come before any part of it runs."""
        write, evaluated = self.write, self.reads
        if write.verb == "insert" and (rows := tuples(write.sources)):
            values = [value for row in rows for value in row if not _is_new_id(value)]
            evaluated = [token for tokens in (write.ctes, *values, write.conflict) for token in tokens]
        self.views = await purity.refuse_impure(snapshot, evaluated)
        if relation:
            self._refuse_unpredictable(relation)

    def _refuse_unpredictable(self, relation: Relation) -> None:
        if relation.opaque or not relation.is_table:
            cause = "has rules, row security or child tables" if relation.is_table else "is not a plain table"
            raise Undecidable(f"{relation.name} {cause}, so the effect of a write cannot be predicted")
        events = {self.write.verb} | ({"update"} & names(self.write.conflict))
        if relation.kind == "p" and "update" in events:
            events |= {"insert", "delete"}  # a row may move to another partition
        if any(relation.triggers & _TRIGGER_BITS[event] for event in events):
            raise Undecidable(f"{relation.name} has a trigger, whose effect cannot be predicted")

    async def affected(self, snapshot: Snapshot, relation: Relation, columns: set[str], tables: set[str]) -> str:
        """A condition for the rows that it affects, given the columns and the tables that the script changes."""

        def holds(assignment: Assignment) -> str:
            column, cell = relation.column(assignment.column), f"{quote(self.write.alias)}.{quote(assignment.column)}"
            value = column.cast(text(assignment.value))
            if column.comparable and "null" not in names(assignment.value):
                return f"{cell} = {value}"
            return f"{cell}::text IS NOT DISTINCT FROM {value}::text"

        def may_read_clock(tokens: Tokens) -> list[Token]:
            return clocks(tokens) + text_casts(tokens, relation.columns)

        # A view changes between the looks too, if it reads a changed table or the clock.
        views_change = names(self.views) & tables or may_read_clock(self.views)
        return affected_condition(
            self.write,
            columns={column.name for column in relation.columns},
            changing_columns=columns,
            changing_tables=tables | names(self.reads) if views_change else tables,
            holds=holds,
            clocks=may_read_clock,
        )

    async def apply(self, database: PredictedDatabase) -> None:
        write, table = self.write, self.begin(database)
        if write.verb != "update" and not write.where and not write.sources:
            await self._empty(database, table)
            return
        source, row_id = table.source(write.alias)
        new = await new_values(database.snapshot, table.relation, write.assignments)
        select = [row_id, *as_text(write.alias, table.relation.columns), *(value or "NULL" for value in new.values())]
        joined = f"FROM {source}" + (f", {text(write.sources)}" if write.sources else "")
        query = sql(write.ctes, "SELECT", ", ".join(select), joined, "WHERE", write.where or "true")
        changed: dict[str, tuple[Values, Values]] = {}
        for found, *cells in await database.snapshot.rows(query):
            row = updated(table, found, cells, new)
            if changed.setdefault(found, row) != row:
                raise Undecidable(DEPENDS_ON_ORDER)  # the join offers this row several values
        for found, (_, values) in changed.items():
            table.remove(found)
            if write.verb == "update":
                table.add(values)
        if write.verb == "update":
            await side_effects.of_update(database, table, [*changed.values()])
        elif changed:
            deleted = {found: old for found, (old, _) in changed.items()}
            await side_effects.of_delete(database, table, as_query(table.relation.columns, deleted))
        database.matches |= bool(changed)
        if not changed and database.is_script and write.verb == "update":
            database.unknown = f"one UPDATE of {table.relation.name} in the script matches no row"

    async def _empty(self, database: PredictedDatabase, table: PredictedTable) -> None:
        """Delete all rows, without reading them."""
        rows = f"SELECT * FROM {table.source('t')[0]}"
        database.matches |= await database.snapshot.count(rows, 0) > 0
        table.real, table.added = None, {}
        if self.write.verb == "delete":
            await side_effects.of_delete(database, table, rows)
        elif "cascade" in (named := names(self.write.tokens)):
            await side_effects.of_truncate(database, table.relation.oid, named)

    def begin(self, database: PredictedDatabase) -> PredictedTable:
        """Note why the statement's outcome may be in doubt, and return its table."""
        write, table = self.write, database.table(self.write.table)
        relation, use = table.relation, self.clock_use(table.relation)
        self._refuse_unpredictable(relation)  # it may have had another name when the script began
        database.refuse_changed([*self.reads, *self.views])
        if table.is_changed and reads_table(self.reads, {write.alias}):
            raise Undecidable("a statement uses a whole row that an earlier one wrote")
        if write.verb != "insert":
            table.refuse_chosen(names(self.reads))
        doubt = order_doubt([*self.reads, *self.views])
        in_a_key = any(c.kind in _KEYS and (not c.key or use.columns & {*c.key}) for c in relation.constraints)
        hidden = clocks(self.views) or text_casts([*self.reads, *self.views], relation.columns)
        if use.in_doubt or hidden or (use.columns and write.conflict and in_a_key):
            doubt = DEPENDS_ON_TIME
        database.doubt = database.doubt or doubt
        return table


async def default_of(snapshot: Snapshot, column: Column) -> str | None:
    """SQL for the text of a column's default. None if the database chooses the value."""
    tokens = tokenize(column.default or "", "postgres")
    varies = clocks(tokens) or text_casts(tokens, ()) or names(tokens) & OF_THE_ROLE
    if column.counter or column.generated or varies:
        return None
    return None if await purity.impurity(snapshot, tokens) else f"{column.cast(column.default or 'NULL')}::text"


async def value_of(snapshot: Snapshot, column: Column, value: Tokens) -> str | None:
    """The SQL for a value that the statement gives, or None if that is a new id or an unpredictable default."""
    if not value:
        raise unreadable()
    if len(value) == 1 and value[0].is_("default"):
        return await default_of(snapshot, column)
    return None if _is_new_id(value) else f"{column.cast(text(value))}::text"


def _is_new_id(value: Tokens) -> bool:
    return len(value) == 2 and value[0].is_("gen_random_uuid", "uuid_generate_v4") and text(value[1:]) == "()"


async def new_values(snapshot: Snapshot, relation: Relation, changes: Sequence[Assignment]) -> dict[str, str | None]:
    return {a.column: await value_of(snapshot, relation.column(a.column), a.value) for a in changes}


def updated(
    table: PredictedTable, row_id: str, cells: Sequence[str | None], new: dict[str, str | None]
) -> tuple[Values, Values]:
    """A row before and after an update. `cells` are its old values, then those of `new`."""
    columns = table.relation.columns
    old: Values = dict(table.added.get(row_id) or zip((c.name for c in columns), cells, strict=False))
    values = dict(old)
    for (name, value), cell in zip(new.items(), cells[len(columns) :], strict=True):
        values[name] = ANY if value is None else cell
    return old, values | {column.name: ANY for column in columns if column.generated}
