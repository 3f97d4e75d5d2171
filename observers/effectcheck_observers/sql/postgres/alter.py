"""What an ALTER TABLE must leave in PostgreSQL."""

from effectcheck.compare.tables import ANY, Cell
from effectcheck_observers.sql.parse import Name, TokenReader
from effectcheck_observers.sql.postgres import shapes, side_effects
from effectcheck_observers.sql.postgres.catalog import Column, Relation
from effectcheck_observers.sql.postgres.constraints import read_constraint
from effectcheck_observers.sql.postgres.predicted import PredictedDatabase, PredictedTable
from effectcheck_observers.sql.postgres.rows import default_of
from effectcheck_observers.sql.tokens import names, quote, split, text, tokenize, unreadable, walk


class AlterTable:
    def __init__(self, reader: TokenReader) -> None:
        self._if_exists = reader.takes("if exists")
        reader.takes("only")
        name = reader.name()
        self.names = [name, *([Name(name.schema, reader.identifier())] if reader.takes("rename to") else [])]
        self._actions = split(reader.until())

    async def apply(self, database: PredictedDatabase) -> None:
        labels = [database.snapshot.label(name) for name in self.names]
        if self._if_exists and database.tables[labels[0]] is None:
            return
        table = database.table(self.names[0])
        if table.skipped and not (self._actions and all(action[0].is_("add") for action in self._actions)):
            database.doubt = "the script changes a definition that IF NOT EXISTS had skipped"
        if len(labels) > 1:
            for key in database.foreign_keys_to(table.relation.name):
                key.target = self.names[1]
            table.relation.name = self.names[1].name
            table.detach()
            database.tables |= {labels[0]: None, labels[1]: table}
            database.matches = True
        # PostgreSQL does all drops of one statement first.
        for action in sorted(self._actions, key=lambda action: not action[0].is_("drop")):
            if action[0].is_("drop") and action[-1].is_("cascade") and not action[-2].is_("drop", "column"):
                database.doubt = "CASCADE may drop more than the statement names"
                await side_effects.of_drop(database, [table], action[-2].value)
            database.matches |= await _alter(database, table, TokenReader(action))


async def _alter(database: PredictedDatabase, table: PredictedTable, reader: TokenReader) -> bool:
    """Apply one action. Return whether there was anything to change."""
    verb, relation = reader.next(), table.relation
    if verb.is_("add") and reader.sees(*shapes.CONSTRAINT_WORDS):
        await shapes.add_constraint(database, relation, read_constraint(reader))
        database.asks_for_more = True  # the table may have one just like it
        return True
    if verb.is_("drop") and reader.takes("constraint"):
        reader.takes("if exists")
        name, count = reader.identifier(), len(relation.constraints)
        if any(constraint.name is None for constraint in relation.constraints):
            database.doubt = "a constraint is dropped by a name that the database chose in an earlier statement"
        relation.constraints = [c for c in relation.constraints if c.name != name or c.kind == "index"]
        return len(relation.constraints) < count
    if not verb.is_("add", "drop", "rename", "alter") or reader.sees("constraint"):
        raise unreadable()
    reader.takes("column")
    _ = reader.takes("if not exists") or reader.takes("if exists")
    if verb.is_("add"):
        await _add_column(database, table, reader)
    elif verb.is_("drop"):
        return _drop_column(database, table, reader.identifier())
    elif verb.is_("rename"):
        column = relation.column(reader.identifier())
        reader.expect("to")
        _rename_column(database, table, column, reader.identifier())
    else:
        await _alter_column(database, table, relation.column(reader.identifier()), reader)
    reader.end()
    return True


async def _add_column(database: PredictedDatabase, table: PredictedTable, reader: TokenReader) -> None:
    relation = table.relation
    column, constraints = await shapes.read_column(database.snapshot, reader)
    if relation.find(column.name):
        relation = Relation(schema=relation.schema, name=relation.name)
        table.skipped.append(relation)
    else:
        table.detach()
        default = await default_of(database.snapshot, column)
        cell: Cell = ANY if default is None else (await database.snapshot.rows(f"SELECT {default}"))[0][0]
        for values in table.added.values():
            values[column.name] = cell
    relation.columns.append(column)
    for constraint in constraints:
        await shapes.add_constraint(database, relation, constraint)


def _drop_column(database: PredictedDatabase, table: PredictedTable, name: str) -> bool:
    def uses_it(*texts: str | None) -> bool:
        return any(name in names(tokenize(part or "", "postgres")) for part in texts)

    relation = table.relation
    if not (column := relation.find(name)):
        return False
    if uses_it(*(other.generated for other in relation.columns)):
        raise unreadable()
    table.detach()
    relation.columns.remove(column)
    for constraint in [*relation.constraints]:
        if name in (*constraint.columns, *constraint.included) or uses_it(*constraint.expressions):
            relation.constraints.remove(constraint)
            if constraint.name and {*constraint.columns} - {name, None}:
                database.side_effects.append(f"It also drops {constraint.name}, which covered other columns too.")
    for values in table.added.values():
        del values[name]
    return True


def _rename_column(database: PredictedDatabase, table: PredictedTable, column: Column, new: str) -> None:
    def renamed(expression: str) -> str:
        for token, after in reversed([*walk(tokenize(expression, "postgres"))]):
            if token.is_name and token.value == old and not (after and after[0].kind == "("):
                expression = expression[: token.start] + quote(new) + expression[token.end :]
        return expression

    table.detach()
    old, column.name = column.name, new
    for values in table.added.values():
        values[new] = values.pop(old)
    for constraint in table.relation.constraints:
        constraint.columns = [new if part == old else part for part in constraint.columns]
        constraint.included = [new if part == old else part for part in constraint.included]
        constraint.expressions = [*map(renamed, constraint.expressions)]
    for key in database.foreign_keys_to(table.relation.name):
        key.target_columns = [new if part == old else part for part in key.target_columns]
    for other in table.relation.columns:
        other.generated = other.generated and renamed(other.generated)


async def _alter_column(
    database: PredictedDatabase, table: PredictedTable, column: Column, reader: TokenReader
) -> None:
    if reader.takes("set not null"):
        column.not_null = True
    elif reader.takes("drop not null"):
        column.not_null = False
    elif reader.takes("set default") or reader.takes("drop default"):
        shapes.set_default(column, reader.until())
        database.asks_for_more |= column.counter  # a look does not compare which sequence it is
    elif reader.takes("type") or reader.takes("set data type"):
        new_type = reader.until("using", "collate")
        using = reader.until() if reader.takes("using") else tokenize(quote(column.name), "postgres")
        await shapes.check_expression(database, using)
        table.detach()
        source = None if table.lost_track else table.source(table.relation.name)
        await shapes.set_type(database.snapshot, column, new_type)
        column.collation = None
        if source:
            table.refuse_chosen(names(using))
            query = f"SELECT {source[1]}, {column.cast(text(using))}::text FROM {source[0]}"
            for row_id, cell in await database.snapshot.rows(query):
                table.added[row_id][column.name] = cell
    else:
        raise unreadable()
