"""TOML, read into nodes. The library checks the text and decodes its strings, and this only finds where things are."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import tomli

from effectcheck.cli.client_configs.nodes import MAX_DEPTH, Document, Node, Splice, Stretch, line_at, quoted
from effectcheck.core.documents import Malformed, Unreadable

_REST_OF_LINE = re.compile(r"[ \t]*(#[^\r\n]*)?")


class Toml(Document):
    """Raises `Malformed`."""

    TOKEN = re.compile(
        r"""(?P<space>[ \t\r\n]+|\A\ufeff)
        |(?P<comment>\#[^\r\n]*)
        |(?P<string>"{3}(?:[^"\\]|\\.|"(?!""))*+"{3,5}|'{3}.*?'{3,5}|"(?:[^"\\]|\\.)*+"|'[^']*')
        |(?P<mark>[][{}=,.])
        |(?P<word>[^][{}=,.\#\s"']+)""",
        re.VERBOSE | re.DOTALL,
    )
    _SCALAR = re.compile(r"[^][{},#\r\n]*[^][{},#\s]")

    def __init__(self, text: str) -> None:
        super().__init__(text)
        try:
            tomli.loads(text.removeprefix("\ufeff"))
        except tomli.TOMLDecodeError as error:
            raise Malformed(error.msg[0].lower() + error.msg[1:], error.lineno) from None
        except (RecursionError, ValueError):
            raise Unreadable("it is nested too deeply, or a number is too long") from None
        self._places: dict[Node, tuple[Node | None, Stretch]] = {}
        """For each key: the inline table that it is written in, if any, and its whole pair or heading."""
        self._pairs: dict[Node, list[Stretch]] = defaultdict(list)
        """Of each inline table."""
        self._tables: dict[tuple[Node, str | None], Node] = {}
        self._at = 0
        self.root = table = root = Node(0, 0, members=[])
        while token := next(self.tokens(self._at), None):
            if token[0] == "[":
                table = self._heading(root, token.start())
            else:
                self._pair(table, None, 0)

    def key(self, name: str) -> str:
        return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else quoted(name)

    def pair(self, name: str, literal: str) -> str:
        return f"{self.key(name)} = {literal}"

    def adding(self, parent: Node, after: Node, literals: Mapping[str, str]) -> Splice:
        key = next(key for key, value in parent.members or () if value is after)
        inline, (start, end) = self._places[key]
        pairs = [self.text[start : key.start] + self.pair(*each) for each in literals.items()]  # as in files.args
        if inline:
            return end, end, "".join(self.comma_before(start) + pair for pair in pairs)
        indent = self.text[self.text.rfind("\n", 0, start) + 1 : start].lstrip("\ufeff")
        end = self._rest_of_line(end).end()
        return end, end, "".join(self.line_end + indent + pair for pair in pairs)

    def removing(self, parent: Node, values: Sequence[Node]) -> list[Splice]:
        places: dict[Node | None, set[Stretch]] = defaultdict(set)
        for key in self._keys_of(parent, values):
            places[self._places[key][0]].add(self._places[key][1])
        splices = [self._without_line(*line) for line in places.pop(None, ())]
        return splices + [s for table, gone in places.items() if table for s in self._cutting(self._pairs[table], gone)]

    def _keys_of(self, parent: Node, values: Sequence[Node]) -> Iterator[Node]:
        for key, value in parent.members or ():
            if value in values:
                yield key
                if value.start == value.end:  # a table with no braces is spread over lines of its own
                    yield from self._keys_of(value, list(self.members(value).values()))

    def _without_line(self, start: int, end: int) -> Splice:
        rest = self._rest_of_line(end)
        if rest[1]:
            return self.replacing(start, rest.start(1))
        start = max(self.text.rfind("\n", 0, start), 0) or start
        start -= self.text[start - 1 : start] == "\r"
        comments = self.replacing(start, rest.end())[2]
        return start, rest.end(), comments and self.line_end + comments.rstrip()

    def _rest_of_line(self, start: int) -> re.Match[str]:
        found = _REST_OF_LINE.match(self.text, start)
        assert found
        return found

    def _peek(self) -> re.Match[str]:
        return next(self.tokens(self._at))

    def _take(self, mark: str) -> bool:
        if found := (token := self._peek())[0] == mark:
            self._at = token.end()
        return found

    def _keys(self) -> list[Node]:
        keys: list[Node] = []
        while not keys or self._take("."):
            token = self._peek()
            keys.append(Node(*token.span(), string=_decoded(token[0]) if token.lastgroup == "string" else token[0]))
            self._at = token.end()
        return keys

    def _heading(self, root: Node, start: int) -> Node:
        marks = 2 if self.text.startswith("[[", start) else 1
        self._at = start + marks
        keys = self._keys()
        self._at = self._peek().start() + marks
        self._places.update(dict.fromkeys(keys, (None, (start, self._at))))
        # No server is in an array of tables, so it does no harm to read each as a table apart from the others.
        return self._descend(root, keys) if marks == 1 else Node(0, 0, members=[])

    def _descend(self, table: Node, keys: list[Node]) -> Node:
        for key in keys:
            inner = self._tables.setdefault((table, key.string), Node(0, 0, members=[]))
            assert table.members is not None
            table.members.append((key, inner))
            table = inner
        return table

    def _pair(self, table: Node, inline: Node | None, depth: int) -> None:
        keys = self._keys()
        self._take("=")
        table, value = self._descend(table, keys[:-1]), self._value(depth)
        assert table.members is not None
        if (table, keys[-1].string) not in self._tables:  # it is there only if an array's tables repeat it
            self._tables[table, keys[-1].string] = value
            table.members.append((keys[-1], value))
        self._places.update(dict.fromkeys(keys, (inline, (keys[0].start, value.end))))
        if inline:
            self._pairs[inline].append((keys[0].start, value.end))

    def _value(self, depth: int) -> Node:
        token = self._peek()
        node = Node(*token.span())
        if depth > MAX_DEPTH:
            raise Unreadable("it is nested too deeply", line_at(self.text, node.start))
        if self._take("["):
            node.items = []
            while not self._take("]"):
                node.items.append(self._value(depth + 1))
                self._take(",")
        elif self._take("{"):
            node.members = []
            while not self._take("}"):
                self._pair(node, node, depth + 1)
                self._take(",")
        elif token.lastgroup == "string":
            node.string, self._at = _decoded(token[0]), token.end()
        else:
            self._at = (self._SCALAR.match(self.text, node.start) or token).end()
        node.end = self._at
        return node


def _decoded(literal: str) -> str:
    return str(tomli.loads(f"text = {literal}")["text"])
