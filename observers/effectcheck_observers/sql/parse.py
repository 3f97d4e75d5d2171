"""Cuts a statement into its clauses. Expressions stay as they were written, for the database to evaluate."""

import re

from msgspec import Struct
from msgspec.structs import replace

from effectcheck.compare.tables import DEPENDS_ON_ORDER
from effectcheck_observers.sql.tokens import Token, Tokens, fold, split, text, unreadable, walk

_VERBS = ("select", "values", "table", "insert", "replace", "update", "delete", "merge")
_AFTER_TABLE = ("set", "using", "where", "returning", "order", "limit")
_ENDS = ("where", "returning", "order by", "limit")
_ORDER_MATTERS = re.compile(r"limit|offset|fetch|over|tablesample|group_concat|\w+_agg|json\w*_group_\w+")


class Name(Struct, frozen=True):
    schema: str | None
    name: str
    written: Tokens = ()


class TokenReader:
    """Reads tokens from left to right. What it does not expect is `Undecidable`."""

    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        self._at = 0

    def __bool__(self) -> bool:
        return self._at < len(self._tokens)

    def sees(self, *keywords: str) -> bool:
        """Whether one of these comes next."""
        return bool(self) and self._tokens[self._at].is_(*keywords)

    def takes(self, phrase: str) -> bool:
        words = phrase.split()
        ahead = self._tokens[self._at : self._at + len(words)]
        if len(ahead) < len(words) or not all(token.is_(word) for token, word in zip(ahead, words, strict=True)):
            return False
        self._at += len(words)
        return True

    def expect(self, phrase: str) -> None:
        if not self.takes(phrase):
            raise unreadable()

    def peek(self) -> Token:
        if not self:
            raise unreadable()
        return self._tokens[self._at]

    def next(self) -> Token:
        token = self.peek()
        self._at += 1
        return token

    def group(self) -> Tokens | None:
        """What is in the parentheses that come next, if some do."""
        return self.next().inner if self and self._tokens[self._at].kind == "(" else None

    def identifier(self) -> str:
        token = self.next()
        if token.kind == "string":  # SQLite accepts a string as a name
            return fold(token.value[1:-1].replace("''", "'"))
        if not token.is_name:
            raise unreadable()
        return token.value

    def identifiers(self) -> list[str] | None:
        """A list of bare names in parentheses, if one comes next."""
        group = self.group()
        if group is not None and any(len(part) > 1 for part in split(group)):
            raise unreadable()
        return None if group is None else [TokenReader(part).identifier() for part in split(group)]

    def name(self) -> Name:
        start, schema, name = self._at, None, self.identifier()
        if self.takes("."):
            schema, name = name, self.identifier()
        return Name(schema, name, self._tokens[start : self._at])

    def until(self, *phrases: str) -> Tokens:
        """The tokens up to one of these keywords, or to the end."""
        start = self._at
        while self:
            # Not in `IS DISTINCT FROM` or `ON DELETE SET NULL`, and not a column `t.where`.
            if self._at == start or not self._tokens[self._at - 1].is_(".", "as", "distinct", "set"):
                here = self._at
                if any(self.takes(phrase) for phrase in phrases):
                    self._at = here
                    break
            self._at += 1
        return self._tokens[start : self._at]

    def end(self) -> None:
        if self:
            raise unreadable()


class Assignment(Struct, frozen=True):
    column: str
    value: Tokens
    """In `SET (a, b) = (SELECT ...)`, each column has the whole subquery."""


class Write(Struct, frozen=True, kw_only=True):
    """An INSERT, REPLACE, UPDATE or DELETE."""

    verb: str
    """REPLACE counts as insert."""
    resolution: str = ""
    """SQLite's OR IGNORE and its kin."""
    tokens: Tokens
    ctes: Tokens = ()
    """The WITH clause."""
    table: Name
    alias: str
    assignments: list[Assignment] = []
    sources: Tokens = ()
    """What follows FROM or USING, or the rows of an INSERT."""
    where: Tokens = ()
    columns: list[str] | None = None
    conflict: Tokens = ()
    """What follows ON CONFLICT."""

    @property
    def expressions(self) -> list[Tokens]:
        """All that decides which rows are written, and with what."""
        return [self.ctes, self.sources, self.where, self.conflict, *(a.value for a in self.assignments)]


def split_ctes(tokens: Tokens) -> tuple[Tokens, Tokens]:
    """A statement's WITH clause, and the rest."""
    if tokens and tokens[0].is_("with"):
        for index in range(1, len(tokens)):
            if tokens[index - 1].kind == "(" and (tokens[index].is_(*_VERBS) or tokens[index].kind == "("):
                return tokens[:index], tokens[index:]
    return (), tokens


def parse_write(tokens: Tokens) -> Write | None:
    ctes, rest = split_ctes(tokens)
    reader = TokenReader(rest)
    if not reader.sees("insert", "replace", "update", "delete"):
        return None
    verb = reader.next().value
    resolution = reader.next().value if reader.takes("or") else ""
    if verb == "replace":
        verb, resolution = "insert", verb
    if verb != "update":
        reader.expect("into" if verb == "insert" else "from")
    table = reader.name()
    aliased = reader.takes("as") or (verb != "insert" and reader and not reader.sees(*_AFTER_TABLE))
    alias = reader.identifier() if aliased else table.name
    write = Write(verb=verb, resolution=resolution, tokens=tokens, ctes=ctes, table=table, alias=alias)
    if verb == "insert":
        columns = None if reader and is_query(reader.peek().inner) else reader.identifiers()
        reader.takes("overriding system value")
        rows = reader.until("on conflict", "returning")
        conflict = reader.until("returning") if reader.takes("on conflict") else ()
        return replace(write, columns=columns, sources=rows, conflict=conflict)
    changes = []
    if verb == "update":
        reader.expect("set")
        changes = assignments(reader.until("from", *_ENDS))
    sources = reader.until(*_ENDS) if reader.takes("from") or reader.takes("using") else ()
    where = reader.until(*_ENDS[1:]) if reader.takes("where") else ()
    if not reader.sees("returning", "order", "limit"):
        reader.end()
    return replace(write, assignments=changes, sources=sources, where=where)


def is_query(tokens: Tokens) -> bool:
    return bool(tokens) and (tokens[0].is_("select", "with", "table") or (tokens[0].is_("values") and len(tokens) > 1))


def has_subquery(tokens: Tokens) -> bool:
    return any(is_query(token.inner) for token, _ in walk(tokens))


def order_doubt(tokens: Tokens) -> str:
    for token, after in walk(tokens):
        picks_one = token.is_("distinct") and after and after[0].is_("on")
        if picks_one or (token.kind == "word" and _ORDER_MATTERS.fullmatch(token.value)):
            return DEPENDS_ON_ORDER
    return ""


def assignments(tokens: Tokens) -> list[Assignment]:
    found: list[Assignment] = []
    for part in split(tokens):
        reader = TokenReader(part)
        several = reader.identifiers()
        columns = several or [reader.identifier()]
        reader.expect("=")
        value = reader.until()
        row = value[-1].inner if value else ()
        if several and (is_query(row) or len(split(row)) != len(columns)):
            found += [Assignment(column, value) for column in columns]
        else:
            found += map(Assignment, columns, split(row) if several else [value])
    return found


def tuples(source: Tokens) -> list[list[Tokens]] | None:
    """The expressions of each row of an INSERT, unless the rows come from a query."""
    if TokenReader(source).takes("default values"):
        return [[]]
    rows = split(source[1:])
    if source and source[0].is_("values") and rows and all(len(row) == 1 and row[0].kind == "(" for row in rows):
        return [split(row[0].inner) for row in rows]
    return None


def upsert(write: Write) -> tuple[list[Assignment], Tokens]:
    """What DO UPDATE sets, and all that follows."""
    reader = TokenReader(write.conflict)
    reader.until("do update set")
    changes = assignments(reader.until("where", "on conflict")) if reader.takes("do update set") else []
    return changes, reader.until()


def reads_table(tokens: Tokens, tables: set[str]) -> bool:
    """Whether one of these names is used, other than in `name.column`. A column of that name counts too."""
    return any(
        token.is_name and token.value in tables and not (after and after[0].is_(".")) for token, after in walk(tokens)
    )


def sql(*parts: str | Tokens) -> str:
    return " ".join(part if isinstance(part, str) else text(part) for part in parts if part)
