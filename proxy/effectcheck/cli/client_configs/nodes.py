"""A config as nodes that know where they are in its text, and the edits that JSON and TOML have in common."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from effectcheck.core.documents import Unreadable

Splice = tuple[int, int, str]
"""A stretch of the text, and what takes its place."""

Stretch = tuple[int, int]

MAX_DEPTH = 200


@dataclass(slots=True, eq=False)
class Node:
    start: int
    end: int
    string: str | None = None
    items: "list[Node] | None" = None
    members: "list[tuple[Node, Node]] | None" = None
    """Keys and values. TOML may name a table in many places, and then has a key for each."""


class Document:
    """A config's text and its nodes. A config that holds only comments may have no root."""

    TOKEN: ClassVar[re.Pattern[str]]
    """It has the groups `space` and `comment`."""
    root: Node | None

    def __init__(self, text: str) -> None:
        self.text = text
        self.line_end = "\r\n" if "\r\n" in text else "\n"

    def literal(self, node: Node | None) -> str:
        return self.text[node.start : node.end] if node else ""

    def members(self, node: Node | None) -> dict[str, Node]:
        """Empty for what is not an object. Raises `Unreadable` for a repeated key, since clients differ on those."""
        found: dict[str, Node] = {}
        for key, value in (node and node.members) or ():
            if found.setdefault(key.string or "", value) is not value:
                raise Unreadable(f"the key {self.literal(key)} is given twice", line_at(self.text, key.start))
        return found

    def string(self, node: Node | None, key: str) -> str:
        """Empty if the object has no text under this key."""
        value = self.members(node).get(key)
        return (value and value.string) or ""

    def tokens(self, start: int = 0) -> Iterator[re.Match[str]]:
        found = self.TOKEN.finditer(self.text, start)
        return (token for token in found if token.lastgroup not in ("space", "comment"))

    def key(self, name: str) -> str:
        raise NotImplementedError

    def pair(self, name: str, literal: str) -> str:
        raise NotImplementedError

    def adding(self, parent: Node, after: Node, literals: Mapping[str, str]) -> Splice:
        """Put new members behind the one whose value is `after`, laid out as that one is."""
        raise NotImplementedError

    def removing(self, parent: Node, values: Sequence[Node]) -> list[Splice]:
        """Take out members or items. It undoes `adding`, and keeps comments."""
        raise NotImplementedError

    def renaming(self, parent: Node, value: Node, name: str) -> list[Splice]:
        return [(key.start, key.end, self.key(name)) for key, other in parent.members or () if other is value]

    def replacing(self, start: int, end: int, new: str = "") -> Splice:
        """A splice that replaces whole tokens. Comments among them stay, each closed so that more can follow it."""
        found = [token[0] for token in self.TOKEN.finditer(self.text, start, end) if token.lastgroup == "comment"]
        return start, end, "".join(text if text.startswith("/*") else text + self.line_end for text in found) + new

    def table(self, literals: Mapping[str, str]) -> str:
        return "{" + ", ".join(self.pair(*each) for each in literals.items()) + "}"

    def comma_before(self, start: int) -> str:
        """A comma, and the line break and indent that stand before this place, or else a space."""
        broken = re.search(r"(?:\r\n?|\n)[ \t]*\Z", self.text[max(0, start - 200) : start])
        return "," + (broken[0] if broken else " ")

    def _cutting(self, stretches: Sequence[Stretch], gone: Iterable[Stretch]) -> list[Splice]:
        """Take some out of a list with commas. Each takes the comma before it, or the next if it has none."""
        splices, gone, kept_one = [], set(gone), False
        for index, (start, end) in enumerate(stretches):
            if (start, end) not in gone:
                kept_one = True
            elif kept_one:
                splices.append(self.replacing(next(self.tokens(stretches[index - 1][1])).start(), end))
            elif index + 1 < len(stretches):
                splices.append(self.replacing(start, stretches[index + 1][0]))
            else:
                following = next(self.tokens(end))
                splices.append(self.replacing(start, following.end() if following[0] == "," else end))
        return splices


def applied(text: str, splices: Iterable[Splice]) -> str:
    """The text with the splices made. A splice that lies within another is dropped."""
    pieces, at = [], 0
    for start, end, new in sorted(splices, key=lambda splice: (splice[0], splice[1] > splice[0], -splice[1])):
        if start >= at:
            pieces += [text[at:start], new]
            at = end
    return "".join([*pieces, text[at:]])


def quoted(word: str) -> str:
    """A string of JSON, which is also one of TOML."""
    return json.dumps(word, ensure_ascii=not word.isprintable())


def listed(words: Iterable[str]) -> str:
    return f"[{', '.join(map(quoted, words))}]"


def line_at(text: str, offset: int) -> int:
    return len(re.findall(r"\r\n?|\n", text[:offset])) + 1
