"""JSON with comments and trailing commas, read into nodes that know where they are in the text."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from effectcheck.core.documents import Malformed, Unreadable

_TOKEN = re.compile(
    r"""(?P<space>[ \t\r\n]+|\A\ufeff)
    |(?P<comment>//[^\r\n]*|/\*.*?\*/)
    |(?P<string>"(?:[^"\\\r\n]++|\\[^\r\n])*+")
    |(?P<scalar>(?:-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?|true|false|null)(?![\w.]))
    |(?P<mark>[][{}:,])
    |(?P<other>/\*|\w{1,20}|.)""",
    re.VERBOSE | re.DOTALL,
)
_MAX_DEPTH = 200
_UNFINISHED = {'"': "a string is not closed on its line", "/*": "a comment is not closed"}


@dataclass(slots=True)
class Node:
    start: int
    end: int
    string: str | None = None
    items: "list[Node] | None" = None
    members: "list[tuple[Node, Node]] | None" = None


@dataclass
class Document:
    """Raises `Malformed`. One that holds only comments has no root."""

    text: str
    root: Node | None = field(init=False)

    def __post_init__(self) -> None:
        self.root = _Parser(self.text).document()

    def literal(self, node: Node) -> str:
        return self.text[node.start : node.end]

    def members(self, node: Node | None) -> dict[str, Node]:
        """Empty for what is not an object. Raises `Unreadable` for a repeated key, since clients differ on those."""
        found: dict[str, Node] = {}
        for key, value in (node and node.members) or ():
            if found.setdefault(key.string or "", value) is not value:
                raise Unreadable(f"the key {self.literal(key)} is given twice", _line(self.text, key.start))
        return found


def comments(text: str) -> list[str]:
    """Those in a stretch of whole tokens, each closed so that more can follow it."""
    end = "\r\n" if "\r\n" in text else "\n"
    found = [token[0] for token in _TOKEN.finditer(text) if token.lastgroup == "comment"]
    return [comment + end if comment.startswith("//") else comment for comment in found]


def tokens(text: str, start: int = 0) -> Iterator[re.Match[str]]:
    return (token for token in _TOKEN.finditer(text, start) if token.lastgroup not in ("space", "comment"))


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = tokens(text)
        self._next = next(self._tokens, None)

    def document(self) -> Node | None:
        root = self._value(0) if self._next else None
        if self._next:
            raise self._expected("the end of the file")
        return root

    def _value(self, depth: int) -> Node:
        if depth > _MAX_DEPTH:
            raise Unreadable("it is nested too deeply", self._line())
        if opening := self._take("{"):
            members = [self._member(depth) for _ in self._entries("}")]
            return Node(opening.start(), self._need("}", "a comma or }").end(), members=members)
        if opening := self._take("["):
            items = [self._value(depth + 1) for _ in self._entries("]")]
            return Node(opening.start(), self._need("]", "a comma or ]").end(), items=items)
        if scalar := self._take("scalar"):
            return Node(*scalar.span())
        return self._string("a value")

    def _entries(self, closing: str) -> Iterator[None]:
        while not (self._next and self._next[0] == closing):
            yield
            if not self._take(","):
                return

    def _member(self, depth: int) -> tuple[Node, Node]:
        key = self._string("a key in double quotes")
        self._need(":", "a colon")
        return key, self._value(depth + 1)

    def _string(self, expected: str) -> Node:
        token = self._need("string", expected)
        try:
            return Node(*token.span(), string=json.loads(token[0], strict=False))
        except json.JSONDecodeError:
            cause = "a string has a bad escape; write a backslash as \\\\"
            raise Malformed(cause, _line(self._text, token.start())) from None

    def _take(self, kind: str) -> re.Match[str] | None:
        token = self._next
        if not token or kind != (token[0] if token.lastgroup == "mark" else token.lastgroup):
            return None
        self._next = next(self._tokens, None)
        return token

    def _need(self, kind: str, expected: str) -> re.Match[str]:
        if token := self._take(kind):
            return token
        raise self._expected(expected)

    def _expected(self, expected: str) -> Malformed:
        if not self._next:
            found = "the end of the file"
        else:
            found = "a string" if self._next.lastgroup == "string" else repr(self._next[0])  # it may be a secret
        cause = _UNFINISHED.get(self._next[0] if self._next else "", f"expected {expected}, but found {found}")
        return Malformed(cause, self._line())

    def _line(self) -> int:
        return _line(self._text, self._next.start() if self._next else len(self._text.rstrip()))


def _line(text: str, offset: int) -> int:
    return len(re.findall(r"\r\n?|\n", text[:offset])) + 1
