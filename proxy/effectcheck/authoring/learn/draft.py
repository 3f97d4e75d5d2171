"""A learned rule, and its text. Nothing that a caller or a tool said becomes YAML, CEL or a variable."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from effectcheck.authoring.learn.layout import in_lines
from effectcheck.authoring.quoting import as_yaml, comment, is_plain_name, literal

_WIDTH = 116
_MAX_NAMED = 3


@dataclass
class Check:
    text: str
    note: str = ""
    is_active: bool = True
    otherwise: str = ""
    """What the agent is told if it is violated. With none, it is told both sides of the comparison."""


@dataclass
class Draft:
    name: str
    match: dict[str, str]
    source_name: str
    source: dict[str, Any]
    when: list[str] = field(default_factory=list)
    keys: dict[str, Any] = field(default_factory=dict)
    """Such as `observe` and `target`."""
    expect: list[Check] = field(default_factory=list)
    preserve: list[Check] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    picks_an_item: bool = False
    """Whether it finds its thing in a list."""
    unplaced: int = 0
    """How many arguments it has found no place for."""

    def text(self) -> str:
        when = [f"({one})" if "||" in one and len(self.when) > 1 else one for one in self.when]
        match = {**self.match, "when": "\n&& ".join(map(in_lines, when))} if when else self.match
        lines = [*comments(self.notes, "  "), as_yaml([{"name": self.name, "match": match, **self.keys}]).rstrip("\n")]
        for section, checks in (("expect", self.expect), ("preserve", self.preserve)):
            lines += [f"    {'' if any(check.is_active for check in checks) else '# '}{section}:"] if checks else []
            for check in checks:
                has_words = check.otherwise and check.is_active
                text = in_lines(check.text) if check.is_active else check.text
                item = as_yaml([{"that": text, "else": check.otherwise} if has_words else text])
                item = textwrap.indent(item, "    ") if check.is_active else "      " + comment(item.strip())
                lines += [*comments([check.note], "      "), item.rstrip()]
        return "\n".join(lines) + "\n"


def comments(paragraphs: Iterable[str], indent: str = "") -> list[str]:
    lines = (line for text in paragraphs for line in textwrap.wrap(text, _WIDTH - len(indent), break_on_hyphens=False))
    return [indent + comment(line) for line in lines]


def about(name: str, words: str) -> str:
    """A sentence for `else`, in which a caller's or a tool's name cannot become an expression."""
    return f"{name if is_plain_name(name) else 'A value'} {words}."


def slug(name: str) -> str:
    words = re.sub(r"\{[^}]*\}", " ", name if " " in name else name.rpartition("/")[2])
    return re.sub("[^a-z0-9]+", "-", re.sub("(?<=[a-z])(?=[A-Z])", "-", words).lower()).strip("-") or "write"


def calls(count: int) -> str:
    return f"{count:,} call{'s' * (count != 1)}"


def named(items: Sequence[str]) -> str:
    more = len(items) - _MAX_NAMED
    return ", ".join(items[:_MAX_NAMED]) + f" and {more:,} more" * (more > 0)


def as_written(value: Any) -> Any:
    """The value with its texts escaped for a source or a look, where variables would otherwise be filled in."""
    if isinstance(value, dict):
        return {key: as_written(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(as_written, value))
    return literal(value) if isinstance(value, str) else value
