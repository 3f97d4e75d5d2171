"""Finds the rows that an UPDATE or a DELETE affects, for a table that is too large to read whole.

The look after knows nothing of the look before. So the condition comes from the statement alone, and each row that the
statement writes must meet it both before and after. It lets a look use the indexes that the statement uses.
"""

from collections.abc import Callable

from effectcheck_observers.sql.clock import Finder
from effectcheck_observers.sql.parse import Assignment, Write, has_subquery, reads_table
from effectcheck_observers.sql.tokens import Token, Tokens, names, text


def affected_condition(
    write: Write,
    *,
    columns: set[str],
    changing_columns: set[str],
    changing_tables: set[str],
    holds: Callable[[Assignment], str],
    clocks: Finder,
) -> str:
    """It uses the statement's alias and WITH clause. `holds` gives SQL for a column having its assigned value."""

    def is_stable(tokens: Tokens) -> bool:
        return not reads_table(tokens, changing_tables) and not clocks(tokens)

    if not is_stable([*write.ctes, *write.sources]):
        return "true"
    stable = [part for part in _conjuncts(write.where) if is_stable(part)]
    conditions = [f"({text(part)})" for part in stable if not names(part) & changing_columns]
    only_before = [f"({text(part)})" for part in stable if names(part) & changing_columns]
    # A row that no longer meets the WHERE clause is found by the constants that it was given.
    constants = [a for a in write.assignments if _is_constant(a.value, columns) and not clocks(a.value)]
    if only_before and constants and not write.sources:
        conditions.append(f"({' AND '.join(only_before)} OR {' AND '.join(map(holds, constants))})")
    if conditions and write.sources:
        return f"EXISTS (SELECT 1 FROM {text(write.sources)} WHERE {' AND '.join(conditions)})"
    return " AND ".join(conditions) or "true"


def _is_constant(value: Tokens, columns: set[str]) -> bool:
    return bool(value) and not names(value) & {*columns, "default"} and not has_subquery(value)


def _conjuncts(condition: Tokens) -> list[Tokens]:
    """Split `a AND b`, but not at the AND of a BETWEEN or inside a CASE."""
    parts: list[list[Token]] = [[]]
    cases = betweens = 0
    for token in condition:
        cases += token.is_("case") - (cases > 0 and token.is_("end"))
        if not cases and token.is_("or"):
            return [condition]
        if not cases and token.is_("and") and not betweens:
            parts.append([])
            continue
        if not cases:
            betweens += token.is_("between") - token.is_("and")
        parts[-1].append(token)
    return [part for part in parts if part]
