"""What an INSERT must leave in a PostgreSQL table."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

from effectcheck import Undecidable
from effectcheck.compare.tables import ANY, DEPENDS_ON_ORDER
from effectcheck_observers.sql.database import ALL_ROWS_CONFLICT, Rejected, count_of
from effectcheck_observers.sql.parse import TokenReader, assignments, reads_table, sql, tuples
from effectcheck_observers.sql.postgres import side_effects
from effectcheck_observers.sql.postgres.catalog import Relation, Snapshot
from effectcheck_observers.sql.postgres.predicted import ID, PredictedDatabase, Rows, Values, array, as_query, as_text
from effectcheck_observers.sql.postgres.rows import RowChange, default_of, new_values, updated, value_of
from effectcheck_observers.sql.tokens import listed, names, quote, text, walk

_Updates = dict[str, tuple[Values, Values]]
"""By id, a row before and after."""


class Insert(RowChange):
    async def affected(self, snapshot: Snapshot, relation: Relation, columns: set[str], tables: set[str]) -> str:
        """The rows that share a unique key with a new row. Where no key is known, those that share its values."""
        if reads_table([*self.write.ctes, *self.write.sources], tables) or names(self.views) & tables:
            return "true"
        rows = await self._new_rows(snapshot, relation)
        unknown = _chosen(rows) | columns | self.clock_use(relation).columns

        def among(name: str, or_null: bool = False) -> str:
            column, cell = relation.column(name), f"{quote(self.write.alias)}.{quote(name)}"
            cells = {row[name] for row in rows}
            values = array(sorted(value for value in cells if isinstance(value, str)))
            same = f"{cell} = ANY({values}::{column.base}[])" if column.comparable else f"{cell}::text = ANY({values})"
            return f"({same} OR {cell} IS NULL)" if or_null and None in cells else same

        keys = [c.key for c in relation.constraints if c.key and unknown.isdisjoint(c.key)]
        conditions = [" AND ".join(map(among, key)) for key in keys]
        if not any(all(row[name] is not None for row in rows for name in key) for key in keys):
            known = [column.name for column in relation.columns if column.name not in unknown]
            conditions.append(" AND ".join(among(name, or_null=True) for name in known) or "true")
        return " OR ".join(conditions)

    async def apply(self, database: PredictedDatabase) -> None:
        table = self.begin(database)
        rows = offered = await self._new_rows(database.snapshot, table.relation)
        changed: _Updates = {}
        database.matches |= bool(rows)
        if rows and self.write.conflict:
            rows, changed = await self._resolve_conflicts(database, offered)
            if not (rows or changed or database.is_script):
                database.unknown = ALL_ROWS_CONFLICT
            if skipped := len(offered) - len(rows) - len(changed):
                database.side_effects.append(f"It skips {count_of(skipped)} of {len(offered):,}.")
        for row_id in changed:
            table.remove(row_id)
        for values in (*rows, *(new for _, new in changed.values())):
            table.add(values)
        if changed:
            await side_effects.of_update(database, table, [*changed.values()])

    async def _new_rows(self, snapshot: Snapshot, relation: Relation) -> list[Values]:
        """The rows that the statement offers, before any conflict is resolved."""
        write = self.write
        given = [relation.column(name) for name in write.columns] if write.columns else relation.columns
        written_out, source = tuples(write.sources), sql(write.ctes, write.sources)
        # Per row of VALUES, or once for a query: the SQL for each column, or None where the database chooses.
        forms: list[dict[str, str | None]]
        if written_out is None:
            places = [f"c{index}" for index in range(len(write.columns or await snapshot.columns(source)))]
            forms = [{c.name: f"{c.cast(place)}::text" for c, place in zip(given, places, strict=False)}]
        else:
            forms = [
                {c.name: await value_of(snapshot, c, value) for c, value in zip(given, values, strict=False)}
                for values in written_out
            ]
        defaults = {c.name: await default_of(snapshot, c) for c in relation.columns if c.name not in forms[0]}
        forms = [defaults | form for form in forms]
        if any(form.keys() != forms[0].keys() for form in forms):
            raise Rejected
        lists = [", ".join(form[name] or "NULL::text" for name in forms[0]) for form in forms]
        if written_out is None:
            query = f"SELECT {lists[0]} FROM ({source}) s {listed(places)}"
        else:
            query = sql(write.ctes, "VALUES", ", ".join(f"({cells})" for cells in lists))
        records = await snapshot.rows(query)
        return [
            {name: cell if form[name] else ANY for name, cell in zip(forms[0], record, strict=True)}
            for form, record in zip(cycle(forms), records)
        ]

    async def _resolve_conflicts(
        self, database: PredictedDatabase, offered: list[Values]
    ) -> tuple[list[Values], _Updates]:
        """The rows that ON CONFLICT still inserts, and those that it updates."""
        write, table = self.write, database.table(self.write.table)
        reader, chosen = TokenReader(write.conflict), _chosen(offered)
        keys = _conflict_keys(reader, table.relation)
        if any(chosen.intersection(key) for key in keys):
            database.doubt = "a value that the database chooses may conflict with a row that exists"
        keys = [key for key in keys if chosen.isdisjoint(key)]
        table.refuse_chosen({name for key in keys for name in key})
        new, condition = {}, "false"
        if not reader.takes("do nothing"):
            reader.expect("do update set")
            changes = assignments(reader.until("where"))
            new = await new_values(database.snapshot, table.relation, changes)
            where = reader.until() if reader.takes("where") else ()
            condition = text(where) or "true"
            used = [*where, *(token for change in changes for token in change.value)]
            table.refuse_chosen(names(used))
            if any(t.value == "excluded" and (len(a) < 2 or a[1].value in chosen) for t, a in walk(used)):
                raise Undecidable("the statement uses a default whose value cannot be predicted")

        rows, columns = {str(index): values for index, values in enumerate(offered)}, table.relation.columns
        source, row_id = table.source(write.alias)
        # The new values are evaluated only where the condition holds, as it may guard against an error.
        values = [f"CASE WHEN {condition} THEN {value or 'NULL'} END" for value in new.values()]
        select = ", ".join([f"excluded.{ID}", row_id, f"({condition})", *as_text(write.alias, columns), *values])
        conflicts: dict[str, Sequence[Any]] = {}
        for key in keys:
            same = " AND ".join(f"{quote(write.alias)}.{quote(name)} = excluded.{quote(name)}" for name in key)
            query = sql(
                write.ctes, f"SELECT {select} FROM ({as_query(columns, rows)}) excluded JOIN {source} ON {same}"
            )
            conflicts |= {number: rest for number, *rest in await database.snapshot.rows(query)}
        changed = {found: updated(table, found, cells, new) for found, holds, *cells in conflicts.values() if holds}
        rest = {number: values for number, values in rows.items() if number not in conflicts}
        return await self._first_of_each(database, rest, keys), changed

    async def _first_of_each(self, database: PredictedDatabase, rows: Rows, keys: list[list[str]]) -> list[Values]:
        """New rows also conflict with one another. Only the database knows which keys are equal."""
        if len(rows) < 2 or not keys:
            return list(rows.values())
        is_first = " AND ".join(
            f"(row_number() OVER (PARTITION BY {key} ORDER BY {ID}::int) = 1 OR num_nulls({key}) > 0)"
            for key in (", ".join(map(quote, key)) for key in keys)
        )
        query = f"SELECT {ID}, {is_first} FROM ({as_query(database.table(self.write.table).relation.columns, rows)}) t"
        kept = [rows[number] for number, first in await database.snapshot.rows(query) if first]
        if len(kept) < len(rows) and (len(keys) > 1 or tuples(self.write.sources) is None):
            database.doubt = DEPENDS_ON_ORDER
        return kept


def _chosen(rows: list[Values]) -> set[str]:
    """The columns in which the database chooses a value."""
    return {name for values in rows for name, cell in values.items() if cell == ANY}


def _conflict_keys(reader: TokenReader, relation: Relation) -> list[list[str]]:
    """The keys on which a conflict is resolved."""
    keys = [c for c in relation.constraints if c.kind in ("primary", "unique", "exclusion")]
    if reader.takes("on constraint"):
        name = reader.identifier()
        keys = [constraint for constraint in keys if constraint.name == name]
    elif columns := reader.identifiers():
        keys = [c for c in keys if set(c.columns) == set(columns) and not c.expressions]
    if not all(constraint.key for constraint in keys):
        raise Undecidable("whether a row conflicts depends on an index that is not a plain unique key")
    return [constraint.key for constraint in keys]
