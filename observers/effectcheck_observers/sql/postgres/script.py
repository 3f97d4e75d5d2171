"""The statements of one call, as steps whose effect can be predicted."""

from collections.abc import Sequence

from effectcheck import Undecidable
from effectcheck_observers.sql.parse import TokenReader, Write, is_query, parse_write, split_ctes
from effectcheck_observers.sql.postgres.alter import AlterTable
from effectcheck_observers.sql.postgres.inserts import Insert
from effectcheck_observers.sql.postgres.reads import is_inert, only_reads
from effectcheck_observers.sql.postgres.rows import RowChange
from effectcheck_observers.sql.postgres.shapes import CreateIndex, CreateTable, Drop
from effectcheck_observers.sql.tokens import Tokens, names, split, text, tokenize, unreadable

Step = RowChange | CreateTable | CreateIndex | AlterTable | Drop
"""Each has the `names` of all that it changes, and can `apply` itself to a `PredictedDatabase`."""


class Script:
    def __init__(self, source: str) -> None:
        """Raises `Undecidable`."""
        self.steps: list[Step] = []
        tokens = tokenize(source, "postgres")
        for statement in split(tokens, ";"):
            if statement[0].is_("rollback", "abort", "savepoint", "prepare"):
                raise Undecidable("the script may undo its own work, so what it must leave cannot be told")
            if not is_inert(statement) and not statement[0].is_("set", "reset"):
                self.steps += _steps(statement)
        if not self.steps:
            raise unreadable()
        self.tokens, self.words = tokens, names(tokens)
        self.creates_index = any(isinstance(step, CreateIndex) for step in self.steps)
        self.from_query = [step.names[0] for step in self.steps if isinstance(step, CreateTable) and step.query]
        """The tables that CREATE TABLE ... AS fills."""


def _steps(statement: Tokens) -> Sequence[Step]:
    reader = TokenReader(statement)
    if reader.takes("create table"):
        return [CreateTable(reader)]
    if reader.takes("create"):
        return [CreateIndex(reader)]
    if reader.takes("alter table"):
        return [AlterTable(reader)]
    if any(reader.takes(f"drop {kind}") for kind in ("table", "index", "view", "materialized view")):
        return [Drop(reader)]
    if reader.takes("truncate"):
        reader.takes("table")
        tables = [
            TokenReader(part).name() for part in split(reader.until("restart", "continue", "cascade", "restrict"))
        ]
        writes = [Write(verb="truncate", tokens=statement, table=table, alias="t") for table in tables]
    elif write := parse_write(statement := _only_write(statement)):
        writes = [write]
    elif is_query(statement) and only_reads(text(statement)):
        writes = []
    elif is_query(statement):
        raise Undecidable("the query may write, through a function or INTO, and what it writes cannot be predicted")
    else:
        raise unreadable()
    if any(write.table.name == "only" for write in writes):
        raise unreadable()
    return [Insert(write) if write.verb == "insert" else RowChange(write) for write in writes]


def _only_write(statement: Tokens) -> Tokens:
    """The DELETE in `WITH d AS (DELETE ...) SELECT ...`. A statement without such a clause stays as it is."""
    ctes, rest = split_ctes(statement)
    writing = [token.inner for token in ctes if TokenReader(token.inner).sees("insert", "update", "delete", "merge")]
    if writing and (len(split(ctes)) > 1 or not only_reads(text(rest))):
        raise Undecidable("the effect of a WITH clause that writes cannot be predicted")
    return writing[0] if writing else statement
