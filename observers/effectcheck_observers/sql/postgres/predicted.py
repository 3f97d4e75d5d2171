"""Tables as a script leaves them, statement by statement. Nothing is written: the changes are held in the proxy.

A later write to a table is evaluated over its real rows that are left, and its new ones, which are sent as a literal.
"""

import itertools
import json
from collections.abc import Iterable, Sequence

from msgspec import Struct

from effectcheck import Undecidable
from effectcheck.compare.tables import ANY, Cell
from effectcheck_observers.sql.database import Rejected
from effectcheck_observers.sql.parse import Name, reads_table, sql
from effectcheck_observers.sql.postgres.catalog import Column, Relation, Snapshot, literal
from effectcheck_observers.sql.postgres.constraints import Constraint
from effectcheck_observers.sql.tokens import Tokens, quote

Values = dict[str, Cell]
"""A row by column, each value as PostgreSQL writes it."""
Rows = dict[str, Values]
"""By id: the place of a real row, or a number for a new one."""

ID = "effectcheck_id"
_numbers = itertools.count()


class PredictedTable(Struct, kw_only=True):
    """The rows of a real table, less those that are `removed`, with those that are `added`."""

    relation: Relation
    real: str | None = None
    """SQL for the real table. None if all rows are in `added`."""
    real_rows: Rows | None = None
    """None if they are too many to read."""
    removed: set[str] = set()
    added: Rows = {}
    lost_track: bool = False
    """Whether its columns changed while it had too many rows to follow."""
    skipped: list[Relation] = []
    """The definitions that IF NOT EXISTS skipped. They were asked for all the same."""
    if_absent: bool = False
    """Whether such a definition is all that the call asks for."""

    @property
    def is_changed(self) -> bool:
        return bool(self.removed or self.added or self.real is None or self.lost_track)

    def add(self, values: Values) -> None:
        self.added[str(next(_numbers))] = values

    def remove(self, row_id: str) -> None:
        if self.added.pop(row_id, None) is None:
            self.removed.add(row_id)

    def outcome(self, rows: Rows) -> list[Values]:
        """What these real rows become."""
        kept = [values for row_id, values in rows.items() if self.real and row_id not in self.removed]
        return [*kept, *self.added.values()]

    def detach(self) -> None:
        """Move all rows into `added`, ahead of a change to the columns."""
        if self.real and self.real_rows is None:
            self.lost_track = True
        elif self.real and self.real_rows is not None:
            self.added = {str(next(_numbers)): dict(values) for values in self.outcome(self.real_rows)}
            self.real, self.removed = None, set()

    def source(self, alias: str) -> tuple[str, str]:
        """SQL for its rows under this alias, and for a row's id."""
        if self.lost_track:
            raise Undecidable(f"{self.relation.name} is too large to follow through a change of its shape")
        if not self.is_changed:
            return f"{self.real} AS {quote(alias)}", _real_id(alias)
        parts = [as_query(self.relation.columns, self.added)]
        if self.real:
            left = f"{_real_id('t')} <> ALL({array(self.removed)})"
            parts.insert(0, f"SELECT {_real_id('t')} AS {ID}, * FROM {self.real} t WHERE {left}")
        return f"({' UNION ALL '.join(parts)}) AS {quote(alias)}", f"{quote(alias)}.{ID}"

    def select(self, alias: str = "t") -> str:
        """A query for each row's id and the text of its columns. A WHERE clause may follow."""
        source, row_id = self.source(alias)
        return f"SELECT {', '.join([row_id, *as_text(alias, self.relation.columns)])} FROM {source}"

    def refuse_chosen(self, used: set[str]) -> None:
        """A value that the database chooses is not known, so no statement may read it."""
        for values in self.added.values():
            if any(cell == ANY and name in used for name, cell in values.items()):
                raise Undecidable("a statement reads a value that the database chose in an earlier one")


class PredictedDatabase(Struct):
    """All the tables that a script writes, and what is learnt of the script on the way. See `Prediction`."""

    snapshot: Snapshot
    tables: dict[str, PredictedTable | None]
    is_script: bool
    """Whether the call has more than one step."""
    matches: bool = False
    doubt: str = ""
    unknown: str = ""
    side_effects: list[str] = []
    asks_for_more: bool = False
    """Whether the script asks for something that a look cannot tell from what is there, such as a second index."""

    def table(self, name: Name) -> PredictedTable:
        table = self.tables[self.snapshot.label(name)]
        if table is None or not table.relation.is_table:
            raise Rejected
        return table

    def foreign_keys_to(self, name: str) -> list[Constraint]:
        keys = (key for table in self.tables.values() if table for key in table.relation.constraints)
        return [key for key in keys if key.target and key.target.name == name]

    def refuse_changed(self, reads: Tokens) -> None:
        """A subquery or a join would read the real table, and miss what earlier statements did to it."""
        for label, table in self.tables.items():
            if (table is None or table.is_changed) and reads_table(reads, {label.rpartition(".")[2]}):
                raise Undecidable(f"a statement reads {label} after an earlier one has changed it")


def _real_id(alias: str) -> str:
    return f"({quote(alias)}.tableoid::text || {quote(alias)}.ctid::text)"


def as_query(columns: Sequence[Column], rows: Rows) -> str:
    """A query that gives these rows. ANY reads as NULL, so nothing that reads one may be evaluated."""
    data = [[row_id, *(None if row[c.name] == ANY else row[c.name] for c in columns)] for row_id, row in rows.items()]
    cells = [
        sql(c.cast(f"r ->> {index}"), f"COLLATE {c.collation}" if c.collation else "", "AS", quote(c.name))
        for index, c in enumerate(columns, 1)
    ]
    return f"SELECT {', '.join([f'r ->> 0 AS {ID}', *cells])} FROM jsonb_array_elements({literal(json.dumps(data))}) r"


def array(values: Iterable[str]) -> str:
    return f"ARRAY[{', '.join(map(literal, values))}]::text[]"


def as_text(alias: str, columns: Iterable[Column]) -> list[str]:
    return [f"{quote(alias)}.{quote(column.name)}::text" for column in columns]
