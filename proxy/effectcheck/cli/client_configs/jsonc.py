"""JSON with comments and trailing commas, read into nodes that know where they are in the text."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from effectcheck.cli.client_configs.nodes import MAX_DEPTH, Document, Node, Splice, Stretch, line_at, quoted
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
_UNFINISHED = {'"': "a string is not closed on its line", "/*": "a comment is not closed"}


class Json(Document):
    """JSON that may have comments. Raises `Malformed`."""

    TOKEN = _TOKEN

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.root = _Parser(self).document()

    def key(self, name: str) -> str:
        return quoted(name)

    def pair(self, name: str, literal: str) -> str:
        return f"{quoted(name)}: {literal}"

    def adding(self, parent: Node, after: Node, literals: Mapping[str, str]) -> Splice:
        comma = self.comma_before(_stretches(parent)[after][0])
        return after.end, after.end, "".join(comma + self.pair(*each) for each in literals.items())

    def appending(self, parent: Node, values: Mapping[str, Any] | Sequence[Any]) -> Splice:
        """Put members or items at the end, on lines of their own unless their neighbour has none."""
        found = re.search(r"(?m)^[ \t]+(?=\")", self.text)
        step, last = found[0] if found else "  ", max(_stretches(parent).values(), default=None)
        line = self.text[self.text.rfind("\n", 0, parent.start) + 1 : parent.start]
        outer = self.line_end + line[: len(line) - len(line.lstrip(" \t"))]
        comma = self.comma_before(last[0]) if last else f",{outer}{step}"

        def literal(value: Any) -> str:
            return json.dumps(value, indent=None if comma == ", " else step).replace("\n", comma[1:])

        if isinstance(values, Mapping):
            new = "".join(comma + self.pair(name, literal(value)) for name, value in values.items())
        else:
            new = "".join(comma + literal(value) for value in values)
        if last or not new:
            at = last[1] if last else parent.start + 1
            return at, at, new
        return parent.start + 1, parent.start + 1, new[1:] + ("" if "\n" in self.literal(parent) else outer)

    def removing(self, parent: Node, values: Sequence[Node]) -> list[Splice]:
        stretches = _stretches(parent)
        return self._cutting(list(stretches.values()), [stretches[value] for value in values])


def _stretches(parent: Node) -> dict[Node, Stretch]:
    """Where each member or item is, by its value."""
    members = {value: (key.start, value.end) for key, value in parent.members or ()}
    return members or {item: (item.start, item.end) for item in parent.items or ()}


class _Parser:
    def __init__(self, document: Document) -> None:
        self._text = document.text
        self._tokens = document.tokens()
        self._next = next(self._tokens, None)

    def document(self) -> Node | None:
        root = self._value(0) if self._next else None
        if self._next:
            raise self._expected("the end of the file")
        return root

    def _value(self, depth: int) -> Node:
        if depth > MAX_DEPTH:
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
            raise Malformed(cause, line_at(self._text, token.start())) from None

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
        return line_at(self._text, self._next.start() if self._next else len(self._text.rstrip()))
