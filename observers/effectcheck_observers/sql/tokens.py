"""SQL text as tokens, by each database's own lexical rules.

A look's queries are cut from the original text along these tokens, and never printed from a syntax tree such as
sqlglot's. So an expression means the same to the look as to the tool, and no text can hide from the safety checks.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

import regex
from msgspec import Struct

from effectcheck import Undecidable

Dialect = Literal["sqlite", "mysql", "postgres"]

_LETTER = r"A-Za-z_\x80-\U0010ffff"
_SHARED = rf"(?P<word>[{_LETTER}][{_LETTER}0-9$]*)|(?P<number>\.?[0-9][0-9A-Za-z_.]*)|(?P<symbol>::|.)"
_GAP = r"[ \t\f\v]*+(?:--[^\n\r]*+)?[\n\r](?:[ \t\n\f\r\v]|--[^\n\r]*+)*+"
"""PostgreSQL joins two strings that only this separates, and an E'' prefix then applies to both."""
_TOKEN = {
    "sqlite": regex.compile(
        r"(?P<space>[ \t\n\f\r\ufeff]+|--[^\n]*|/\*.*?(?:\*/|\Z))|(?P<string>[xX]?'(?:[^']++|'')*+')"
        rf"""|(?P<name>"(?:[^"]++|"")*+"|`(?:[^`]++|``)*+`|\[[^\]]*\])|{_SHARED}""",
        regex.DOTALL,
    ),
    # MySQL runs what is in a comment that starts with `!`, and obeys one that starts with `+`.
    "mysql": regex.compile(
        r"(?P<space>[ \t\n\f\r\v]+|(?:#|--(?=[\x00-\x20\x7f]|\Z))[^\n\x00]*|/\*(?![!+]|M!).*?\*/)|(?P<unreadable>/\*)"
        r"""|(?P<string>'(?:[^'\\]++|\\.|'')*+'|"(?:[^"\\]++|\\.|"")*+")|(?P<name>`(?:[^`]++|``)*+`)"""
        rf"|(?P<number>[0-9]+(?:\.[0-9]*)?(?:[eE][+-]?[0-9]+)?(?![{_LETTER}0-9$]))"
        rf"|(?P<word>[{_LETTER}0-9$]+)|(?P<symbol>.)",
        regex.DOTALL,
    ),
    "postgres": regex.compile(
        r"(?P<space>[ \t\n\f\r\v]+|--[^\n\r]*|(?P<comment>/\*(?:[^*/]++|\*(?!/)|/(?!\*)|(?&comment))*+\*/))"
        rf"|(?P<string>[eE]'(?:[^'\\]++|\\.|''|'{_GAP}')*+'|(?:[bBxXnN]|[uU]&)?'(?:[^']++|'')*+'"
        rf"|(?P<tag>\$(?:[{_LETTER}][{_LETTER}0-9]*)?\$).*?(?P=tag))"
        rf"""|(?P<unreadable>[uU]&"|/\*)|(?P<name>"(?:[^"]++|"")*+")|{_SHARED}""",
        regex.DOTALL,
    ),
}
_CLOSER = {"(": ")", "[": "]"}
_ASCII_LOWER = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}
_MAX_DEPTH = 100
_POSTGRES_NAME_BYTES = 63


class Token(Struct, frozen=True):
    kind: str
    """word, name (a quoted one), string, number, symbol, or the bracket that opens a group."""
    value: str
    """Of a word or a name, what the database looks up."""
    source: str
    start: int
    end: int
    inner: "Tokens" = ()

    @property
    def is_name(self) -> bool:
        return self.kind in ("word", "name")

    def is_(self, *keywords: str) -> bool:
        return self.kind in ("word", "symbol") and self.value in keywords


Tokens = Sequence[Token]


def unreadable() -> Undecidable:
    return Undecidable("the effect of a statement of this form cannot be predicted")


def tokenize(source: str, dialect: Dialect) -> Tokens:
    """The outermost tokens, without comments. What stands in brackets is one token."""
    tokens: list[Token] = []
    opened: list[tuple[int, list[Token]]] = []
    for found in _TOKEN[dialect].finditer(source):  # the last alternative takes any character, so none is skipped
        kind, value, (start, end) = str(found.lastgroup), found[0], found.span()
        if kind == "unreadable" or value in ("'", '"', "\0") or len(opened) > _MAX_DEPTH:
            raise unreadable()
        if value in _CLOSER:
            opened.append((start, tokens))
            tokens = []
        elif value in _CLOSER.values():
            if not opened or _CLOSER[source[opened[-1][0]]] != value:
                raise unreadable()
            inner, (start, tokens) = tokens, opened.pop()
            tokens.append(Token(source[start], "", source, start, end, inner))
        elif kind != "space":
            tokens.append(Token(kind, _value(kind, value, dialect), source, start, end))
    if opened:
        raise unreadable()
    return tokens


def _value(kind: str, written: str, dialect: Dialect) -> str:
    if kind not in ("word", "name"):
        return written
    if kind == "name":
        written = written[1:-1].replace(written[-1] * 2, written[-1])
    if kind == "word" or dialect == "sqlite":
        written = fold(written)
    if dialect == "mysql":
        return written.lower()
    if dialect == "postgres":
        return written.encode(errors="replace")[:_POSTGRES_NAME_BYTES].decode(errors="ignore")
    return written


def fold(name: str) -> str:
    """SQLite and PostgreSQL ignore the case of ASCII letters only."""
    return name.translate(_ASCII_LOWER)


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def text(tokens: Tokens) -> str:
    """The text from the first token to the last, as it was written."""
    return tokens[0].source[tokens[0].start : tokens[-1].end] if tokens else ""


def listed(items: Iterable[str]) -> str:
    return f"({', '.join(items)})"


def normalised(tokens: Tokens) -> str:
    """The text without differences of case, spacing, quoting and comments."""
    return " ".join(f"( {normalised(token.inner)} )" if token.inner else token.value for token in tokens)


def walk(tokens: Tokens) -> Iterator[tuple[Token, Tokens]]:
    """Every token at every depth, each with the two that follow it."""
    for index, token in enumerate(tokens):
        yield token, tokens[index + 1 : index + 3]
        if token.inner:
            yield from walk(token.inner)


def names(tokens: Tokens) -> set[str]:
    """All that could name a table, a column or a function."""
    return {token.value for token, _ in walk(tokens) if token.is_name}


def calls(tokens: Tokens) -> set[str]:
    """All that could name a function that is called."""
    return {token.value for token, after in walk(tokens) if token.is_name and after and after[0].kind == "("}


def split(tokens: Tokens, separator: str = ",") -> list[Tokens]:
    """The parts that are not empty."""
    parts: list[list[Token]] = [[]]
    for token in tokens:
        if token.is_(separator):
            parts.append([])
        else:
            parts[-1].append(token)
    return [part for part in parts if part]
