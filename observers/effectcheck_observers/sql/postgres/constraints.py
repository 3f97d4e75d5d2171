"""Reads constraints and indexes, from the caller's statement and from the catalog's own SQL alike."""

import re

from msgspec import Struct

from effectcheck_observers.sql.parse import Name, TokenReader
from effectcheck_observers.sql.tokens import Tokens, normalised, split, text, tokenize, unreadable

_KINDS = {"primary key": "primary", "unique": "unique", "check": "check", "exclude": "exclusion"}
_DEFAULTS = re.compile(
    r"\b(on (delete|update) no action|match simple|not deferrable|initially immediate|nulls distinct|asc|using btree)\b"
)
"""What the catalog leaves out or always writes, so that it says nothing."""


class Constraint(Struct, kw_only=True):
    """A constraint or an index."""

    kind: str
    """primary, unique, index, foreign, check or exclusion."""
    name: str | None = None
    columns: list[str | None] = []
    """None for a part of an index that is an expression."""
    expressions: list[str] = []
    """Those expressions, then a CHECK's or a partial index's condition."""
    target: Name | None = None
    target_columns: list[str] = []
    included: list[str] = []
    """The columns that an index only carries."""
    options: str = ""
    """The rest of its text, such as `on delete cascade`. Only the same words count as the same options."""

    @property
    def key(self) -> list[str]:
        """The columns, if their being equal is all that makes two rows conflict."""
        plain = self.kind in ("primary", "unique") and not self.expressions and "not distinct" not in self.options
        return [column for column in self.columns if column] if plain else []


def from_catalog(definition: str) -> Constraint:
    reader = TokenReader(tokenize(definition, "postgres"))
    return read_index(reader)[1] if reader.takes("create") else read_constraint(reader)


def read_constraint(reader: TokenReader, column: str | None = None, ends: tuple[str, ...] = ()) -> Constraint:
    """Reads a constraint of a table, or of the column that is being defined, up to one of `ends`."""
    name = reader.identifier() if reader.takes("constraint") else None
    kind = next((kind for phrase, kind in _KINDS.items() if reader.takes(phrase)), "foreign")
    constraint, options = Constraint(kind=kind, name=name), ["nulls not distinct"] * reader.takes("nulls not distinct")
    reader.takes("nulls distinct")
    if kind == "foreign" and not (column or reader.takes("foreign key")):
        raise unreadable()
    if kind == "check":
        constraint.expressions = [text(reader.group() or ())]
    elif kind != "exclusion":
        constraint.columns = [column] if column else [*(reader.identifiers() or ())]
        constraint.included = _included(reader)
    if kind == "foreign":
        reader.expect("references")
        constraint.target, constraint.target_columns = reader.name(), reader.identifiers() or []
    constraint.options = _options([*options, normalised(reader.until(*ends))])
    return constraint


def read_index(reader: TokenReader) -> tuple[Name, Constraint]:
    """What follows CREATE: the table, and the index."""
    index = Constraint(kind="unique" if reader.takes("unique") else "index")
    reader.expect("index")
    reader.takes("concurrently")
    reader.takes("if not exists")
    index.name = None if reader.sees("on") else reader.identifier()
    reader.expect("on")
    reader.takes("only")
    table = reader.name()
    options = [f"using {reader.identifier()}"] if reader.takes("using") else []
    for place, part in enumerate(split(reader.group() or ()), 1):
        if rest := _DEFAULTS.sub("", normalised(_read_part(index, part))):
            options.append(f"part{place} {rest}")
    index.included = _included(reader)
    index.options = _options([*options, normalised(reader.until("where"))])
    index.expressions += [text(reader.until())] if reader.takes("where") else []
    return table, index


def _read_part(index: Constraint, part: Tokens) -> Tokens:
    """Add a column or an expression to an index. Return the words after it, such as DESC."""
    first = part[0].inner[0] if len(part[0].inner) == 1 else part[0]
    if first.is_name and not (part[1:] and (part[1].kind == "(" or part[1].is_("."))):
        index.columns.append(first.value)
        return part[1:]
    end = next((at for at, token in enumerate(part, 1) if token.kind == "("), len(part))
    index.columns.append(None)
    index.expressions.append(text(part[:end]))
    return part[end:]


def _included(reader: TokenReader) -> list[str]:
    return reader.identifiers() or [] if reader.takes("include") else []


def _options(phrases: list[str]) -> str:
    # A foreign key's ON DELETE and ON UPDATE may come in either order.
    words = " ".join(_DEFAULTS.sub("", " ".join(phrases)).replace("'", "").split())
    return " ".join(sorted(re.split(r" (?=on |deferrable|not valid)", words)))
