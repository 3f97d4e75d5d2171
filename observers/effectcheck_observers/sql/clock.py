"""How a statement uses the clock.

A timestamp is a column's whole new value that depends on the time alone, as in `SET at = now()`, and can be checked
against the times of the two looks. Any other use of the clock is evaluated at the look before, and so is in doubt.
"""

from collections.abc import Callable, Sequence

from effectcheck_observers.sql.parse import Assignment, TokenReader, Write, has_subquery, tuples, upsert
from effectcheck_observers.sql.tokens import Token, Tokens, names, split, text, walk

_MAX_TIMESTAMPS = 32

Finder = Callable[[Tokens], list[Token]]


class ClockUse:
    def __init__(self, write: Write, columns: Sequence[str], clocks: Finder) -> None:
        """`columns` are those of the table, and `clocks` finds the tokens that read the time."""
        self._write = write
        values = new_values(write, columns) if any(map(clocks, write.expressions)) else []
        timed = [a for a in values if clocks(a.value) and not has_subquery(a.value)]
        distinct = {(a.column, text(a.value)): a for a in timed}
        timed = timed if len(distinct) <= _MAX_TIMESTAMPS else []
        self.timestamps = [*distinct.values()] if timed else []
        self.columns = {timestamp.column for timestamp in timed}
        self._inside = {token.start for timestamp in timed for token, _ in walk(timestamp.value)}
        self.in_doubt = self.occurs_elsewhere(clocks) or self._upsert_reads_a_timestamp()

    def occurs_elsewhere(self, find: Finder) -> bool:
        """Whether `find` finds something outside the timestamps."""
        return any(token.start not in self._inside for tokens in self._write.expressions for token in find(tokens))

    def _upsert_reads_a_timestamp(self) -> bool:
        changes, rest = upsert(self._write) if self.columns else ([], ())
        others = [a.value for a in changes if [t.value for t in a.value] != ["excluded", ".", a.column]]
        return any(names(tokens) & self.columns for tokens in (*others, rest))


def new_values(write: Write, columns: Sequence[str]) -> list[Assignment]:
    """Each expression whose value goes straight into a column."""
    if write.verb != "insert":
        return write.assignments
    given, rows, query = write.columns or columns, tuples(write.sources), TokenReader(write.sources)
    if rows is None and query.takes("select"):
        rows = [split(query.until("from", "where", "union", "except", "intersect"))]
    whole = [row for row in rows or () if len(row) == len(given) and not any(value[-1].is_("*") for value in row)]
    return [Assignment(*pair) for row in whole for pair in zip(given, row, strict=True)] + upsert(write)[0]
