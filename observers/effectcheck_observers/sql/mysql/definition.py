"""What a table is like, read from SHOW CREATE TABLE, which spells a real table and its copy in the same way."""

import re
from collections.abc import Collection, Iterator
from itertools import pairwise

from msgspec import Struct

from effectcheck import Undecidable
from effectcheck_observers.sql.mysql.purity import clocks, impurities
from effectcheck_observers.sql.mysql.session import Refused, Session, quote
from effectcheck_observers.sql.parse import TokenReader
from effectcheck_observers.sql.tokens import Token, Tokens, names, split, text, tokenize, unreadable

ENGINES = ("innodb", "myisam", "aria", "memory")
"""With some others, such as FEDERATED, a write to the copy would reach the real rows."""

_OPTIONS = ("engine", "charset", "collate", "comment")
_MISSING = (1049, 1146)
_VERSIONED = re.compile(r"""('(?:[^'\\]|\\.)*'|`[^`]*`)|/\*M?!\d*|\*/""", re.DOTALL)
_AFTER_TYPE = ("character", "collate", "not", "null", "default", "generated", "auto_increment", "comment", "check")


class TableName(Struct, frozen=True):
    schema: str
    name: str
    label: str
    """As a verdict names it."""

    def __str__(self) -> str:
        return f"{quote(self.schema)}.{quote(self.name)}"


def spelling(token: Token) -> str:
    """A name in its own case, which tells tables apart on most systems."""
    if not token.is_name:
        raise unreadable()
    return text([token])[1:-1].replace("``", "`") if token.kind == "name" else text([token])


def table_name(reader: TokenReader, database: str | None) -> TableName:
    schema, name = database, spelling(reader.next())
    if reader.takes("."):
        schema, name = name, spelling(reader.next())
    if not schema:
        raise Undecidable("the statement does not say in which database its table is")
    return TableName(schema, name, name if schema == database else f"{schema}.{name}")


class Column:
    def __init__(self, tokens: Tokens) -> None:
        reader = TokenReader(tokens[1:])
        self.name, self.folded, self.base = spelling(tokens[0]), tokens[0].value, tokens[1].value
        self.type = text(reader.until(*_AFTER_TYPE, "invisible"))
        rest = reader.until()
        self.options = text(rest)
        words = [token.value if token.kind == "word" else "" for token in rest]
        pairs = {*pairwise(words)}
        self.is_required, self.follows_updates = ("not", "null") in pairs, ("on", "update") in pairs
        self.is_counter, self.is_generated = "auto_increment" in words, "generated" in words
        self.is_invisible = "invisible" in words
        default = TokenReader(rest)
        default.until("default")
        value = default.until("on update", "comment", "check")
        self.has_default = bool(value) and text(value) != "DEFAULT NULL"
        self.default_varies = bool(clocks(value) or any(impurities(value)))


class Index(Struct, frozen=True):
    kind: str
    name: str
    parts: Tokens
    options: str

    @property
    def columns(self) -> list[str] | None:
        """None unless it is on whole columns."""
        parts = split(self.parts)
        is_plain = all(part[0].is_name and all(t.is_("desc") for t in part[1:]) for part in parts)
        return [part[0].value for part in parts] if is_plain else None


class ForeignKey(Struct, frozen=True):
    name: str
    columns: list[str]
    parent: TableName
    parent_columns: list[str]
    actions: dict[str, str]
    """By `delete` and `update`, where the action is not to refuse."""


def foreign_key(name: str, columns: list[str], reader: TokenReader, child: TableName) -> ForeignKey:
    """Reads what follows REFERENCES."""
    parent, parent_columns = table_name(reader, child.schema), reader.identifiers()
    actions: dict[str, str] = {}
    if parent_columns is None:
        raise Undecidable("a foreign key does not name its parent's columns")
    while reader.takes("on"):
        event = reader.next().value
        action = next(filter(reader.takes, ("cascade", "set null", "set default", "restrict", "no action")), None)
        if action is None:
            raise unreadable()
        actions |= {} if action in ("restrict", "no action") else {event: action}
    return ForeignKey(name, columns, parent, parent_columns, actions)


def constraint_name(reader: TokenReader) -> str:
    has_name = reader.takes("constraint") and not reader.sees("foreign", "check", "unique", "primary")
    return reader.identifier() if has_name else ""


class Definition:
    def __init__(self, name: TableName, created: str) -> None:
        self.name = name
        self.columns: list[Column] = []
        self.indexes: list[Index] = []
        self.foreign_keys: list[ForeignKey] = []
        self.not_copied: set[str] = set()
        """The names in what a temporary table cannot have."""
        self._checks: list[str] = []
        self._copied: list[str] = []
        reader = TokenReader(tokenize(_VERSIONED.sub(lambda found: found[1] or " ", created), "mysql"))
        while (body := reader.group()) is None:
            reader.next()
        for part in split(body):
            self._add(part)
        rest = reader.until("partition by")
        pairs = zip(rest, rest[1:], rest[2:], strict=False)
        self.options = {key.value: text([value]) for key, sign, value in pairs if sign.is_("=")}
        if self.options.get("engine", "").lower() not in ENGINES or {"nextval", "period"} & _words(body):
            raise Undecidable(f"{name.label} has an engine, a sequence or a period that a look cannot copy")

    def _add(self, part: Tokens) -> None:
        reader = TokenReader(part)
        constraint = constraint_name(reader)
        if part[0].kind == "name":
            self.columns.append(Column(part))
        elif reader.takes("foreign key"):
            columns = reader.identifiers() or []
            reader.expect("references")
            self.foreign_keys.append(foreign_key(constraint, columns, reader, self.name))
            return
        elif reader.takes("check"):
            self._checks.append(text(reader.until()))
        elif reader.sees("fulltext", "spatial", "vector"):
            self.not_copied |= names(part)
            return
        else:
            kind = "primary key" if reader.takes("primary") else "unique key" if reader.takes("unique") else "index"
            reader.expect("key")
            name = reader.identifier() if reader.peek().is_name else ""
            self.indexes.append(Index(kind, name, reader.group() or (), text(reader.until())))
        self._copied.append(text(part))

    def copy_as(self, copy: str) -> str:
        kept = (*_OPTIONS, "auto_increment")
        options = " ".join(f"{key}={value}" for key, value in self.options.items() if key in kept)
        return f"CREATE TEMPORARY TABLE {copy} ({', '.join(self._copied)}) {options}"

    def shape(self) -> Iterator[str]:
        """The columns and the keys."""
        for column in self.columns:
            yield f"a column {column.folded} of type {column.type}"
            yield from [f"NOT NULL on {column.folded}"] * column.is_required
        yield from (f"a {index.kind} ({_bare(index.parts)})" for index in self.indexes if index.kind != "index")
        for key in self.foreign_keys:
            parent = "itself" if str(key.parent).lower() == str(self.name).lower() else key.parent.name.lower()
            actions = "".join(f" on {event} {action}" for event, action in sorted(key.actions.items()))
            yield f"a foreign key ({', '.join(key.columns)}) to {parent} ({', '.join(key.parent_columns)}){actions}"

    def finer_shape(self, named: Collection[str]) -> Iterator[str]:
        """The rest. MySQL makes and drops an index for a foreign key by itself, so that counts only if `named`."""
        for column in self.columns:
            yield from [f"the spelling {column.name}"] * (column.name != column.folded)
            if column.options not in ("", "NOT NULL", "DEFAULT NULL"):
                yield f"{column.options} on {column.folded}"
        for index in self.indexes:
            is_own = index.kind == "index" and any(key.columns == index.columns for key in self.foreign_keys)
            if index.name and (index.name in named or not is_own):
                yield f"an index {index.name} ({_bare(index.parts)}) {index.options}".rstrip()
        yield from (f"the check {check}" for check in self._checks)
        yield from (f"the {key} {self.options[key]}" for key in _OPTIONS if key in self.options)


def read_definition(session: Session, name: TableName, copy: str = "") -> Definition | None:
    """None if there is no such table."""
    try:
        [row] = session.ask(f"SHOW CREATE TABLE {copy or name}")
    except Refused as error:
        if error.code in _MISSING:
            return None
        raise
    if session.columns[0][0] != "Table":
        raise Undecidable(f"{name.label} is not a plain table, so the effect of a write cannot be predicted")
    return Definition(name, row[1].decode(errors="replace") if isinstance(row[1], bytes) else row[1])


def _words(tokens: Tokens) -> set[str]:
    return {word for token in tokens for word in ({token.value} if token.kind == "word" else _words(token.inner))}


def _bare(tokens: Tokens) -> str:
    return ", ".join(text(part).replace("`", "").lower() for part in split(tokens))
