"""Cuts an INSERT, a REPLACE, an UPDATE or a DELETE into its clauses, and aims it at a copy of its table."""

from msgspec import Struct
from msgspec.structs import replace

from effectcheck_observers.sql.mysql.definition import TableName, table_name
from effectcheck_observers.sql.mysql.session import quote
from effectcheck_observers.sql.parse import Assignment, Name, TokenReader, Write, is_query, split_ctes, sql
from effectcheck_observers.sql.tokens import Token, Tokens, names, split, text, tokenize, unreadable

_JOINS = (",", "join", "inner", "left", "right", "cross", "natural", "straight_join")
_ENDS = ("where", "order by", "limit", "returning")


class RowChange(Struct, frozen=True, kw_only=True):
    table: TableName
    alias: str
    """In its own case."""
    write: Write
    """In the form that the checks of the clock and of the affected rows take."""
    ignores: bool = False
    joins: Tokens = ()
    rest: Tokens = ()
    """All that follows the table and its joins."""
    on_duplicate: list[Assignment] = []

    @property
    def resolves_conflicts(self) -> bool:
        return self.ignores or bool(self.write.resolution or self.on_duplicate)

    def aimed_at(self, copy: str) -> str:
        """What the statement reads stays the real tables, so the copy needs only the rows that it writes."""
        write, ignore, alias = self.write, "IGNORE" * self.ignores, quote(self.alias)
        if write.verb == "insert":
            rest = self.rest if is_query(write.sources) and not write.sources[0].is_("values") else None
            return sql(write.resolution or "INSERT", ignore, "INTO", copy, rest or self._unqualified(self.rest))
        if write.verb == "update":
            return sql(write.ctes, "UPDATE", ignore, copy, "AS", alias, _as_queries(self.joins), self.rest)
        if not self.joins and write.alias not in names(self.rest):  # MariaDB takes no alias in this form
            return sql(write.ctes, "DELETE FROM", copy, self.rest)
        return sql(write.ctes, "DELETE", alias, "FROM", copy, "AS", alias, self.joins, self.rest)

    def _unqualified(self, tokens: Tokens) -> str:
        """An INSERT takes no alias, so `n = stock.n + 1` must become `n = n + 1`."""
        source, start, parts = tokens[0].source, tokens[0].start, []
        for token, dot in _qualifiers(tokens):
            if token.value == self.write.alias:
                parts.append(source[start : token.start])
                start = dot.end
        return "".join([*parts, source[start : tokens[-1].end]])


def parse_change(tokens: Tokens, database: str | None) -> RowChange | None:
    ctes, rest = split_ctes(tokens)
    reader = TokenReader(rest)
    if not reader.sees("insert", "replace", "update", "delete", "truncate"):
        return None
    verb = reader.next().value
    while reader.sees("low_priority", "high_priority", "quick"):
        reader.next()
    ignores = reader.takes("ignore")
    deleted = reader.until("from") if verb == "delete" else ()
    _ = reader.takes("into") or reader.takes("from") or reader.takes("table")
    table = table_name(reader, database)
    is_insert = verb in ("insert", "replace")
    aliased = reader.takes("as") or (not is_insert and reader and not reader.sees("set", "order", *_ENDS, *_JOINS))
    alias = reader.next() if aliased else None
    change = RowChange(
        table=table,
        alias=text([alias]).strip("`") if alias else table.name,
        ignores=ignores,
        write=Write(
            verb="insert" if is_insert else "update" if verb == "update" else "delete",
            resolution="replace" * (verb == "replace"),
            tokens=tokens,
            ctes=ctes,
            table=Name(None, table.name.lower()),
            alias=alias.value if alias else table.name.lower(),
        ),
    )
    if deleted and [token.value for token in deleted] != [change.write.alias]:
        raise unreadable()  # it deletes from several tables, or not from the first
    return _insert(change, reader.until("returning")) if is_insert else _update_or_delete(change, reader)


def _insert(change: RowChange, rest: Tokens) -> RowChange:
    reader = TokenReader(rest)
    columns = None if is_query(reader.peek().inner) else reader.identifiers()
    rows: Tokens = reader.until("on duplicate key update")
    if rows and rows[0].is_("set"):
        given = _assignments(_without_alias(rows)[1:])
        columns = [assignment.column for assignment in given]
        rows = tokenize(f"VALUES ({', '.join(text(assignment.value) for assignment in given)})", "mysql")
    elif rows and rows[0].is_("values", "value"):
        rows = [replace(rows[0], value="values"), *_without_alias(rows)[1:]]
    updates = reader.until() if reader.takes("on duplicate key update") else ()
    on_duplicate = _assignments(updates)
    clause = ", ".join(f"{quote(each.column)} = {text(each.value)}" for each in on_duplicate)
    conflict = tokenize(f"DO UPDATE SET {clause}", "mysql") if clause else ()
    write = replace(change.write, columns=columns, sources=rows, conflict=conflict)
    return replace(change, write=write, rest=rest, on_duplicate=on_duplicate)


def _update_or_delete(change: RowChange, reader: TokenReader) -> RowChange:
    joins = reader.until("set", *_ENDS)
    if joins and not joins[0].is_(*_JOINS):
        raise unreadable()
    rest = reader.until("returning")
    reader = TokenReader(rest)
    changes = _assignments(reader.until(*_ENDS)) if reader.takes("set") else []
    where = reader.until(*_ENDS[1:]) if reader.takes("where") else ()
    write = replace(change.write, assignments=changes, sources=joins, where=where)
    return replace(change, write=write, joins=joins, rest=rest)


def _assignments(tokens: Tokens) -> list[Assignment]:
    found = []
    for reader in map(TokenReader, split(tokens)):
        column = reader.name().name
        reader.expect("=")
        found.append(Assignment(column, reader.until()))
    if not all(assignment.value for assignment in found):
        raise unreadable()
    return found


def _without_alias(rows: Tokens) -> Tokens:
    """The rows without their alias, such as the `AS new` in `VALUES (1, 2) AS new`."""
    return TokenReader(rows).until("as")


def _qualifiers(tokens: Tokens) -> list[tuple[Token, Token]]:
    """Each name that a dot follows, with that dot. Those in a subquery are of the real tables, and stay."""
    found = []
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        found += [] if is_query(token.inner) else _qualifiers(token.inner)
        found += [(token, following)] if token.is_name and following and following.is_(".") else []
    return found


def _as_queries(joins: Tokens) -> str:
    """A read-only session refuses an UPDATE that joins a real table, but not one that joins a query of it."""
    reader, parts = TokenReader(joins), []
    while reader:
        token = reader.next()
        parts.append(text([token]))
        if token.is_(",", "join", "straight_join") and reader.peek().is_name:
            written = reader.name().written
            aliased = reader and reader.peek().is_name and not reader.sees("on", "using", *_JOINS)
            parts += [f"(SELECT * FROM {text(written)})", "" if aliased else text(written[-1:])]
        elif token.is_("on"):
            parts.append(text(reader.until(*_JOINS)))
    return " ".join(parts)
