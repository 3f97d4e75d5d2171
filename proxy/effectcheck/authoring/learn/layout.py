"""Breaks a long CEL expression into lines. It changes nothing but the white space between tokens."""

import re
from collections.abc import Iterator

_TOKEN = re.compile(r"""(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|(?P<sign> \|\| | && |, | \+ |[()\[\]{}])""")
_WIDTH = 110
_INDENT = "  "


def in_lines(text: str) -> str:
    return "\n".join(_lines(text, ""))


def _lines(text: str, indent: str) -> list[str]:
    """It breaks at the outermost operator, or else opens the longest pair of brackets."""
    if len(indent + text) <= _WIDTH:
        return [indent + text]
    outermost = list(_outermost(text))
    for operator in (", ", " || ", " && ", " + "):
        # A comma ends its line, and an operator starts the next one.
        if cuts := [start + 1 for start, sign in outermost if sign == operator]:
            pieces = (text[start:end].strip() for start, end in zip([0, *cuts], [*cuts, None], strict=True))
            return [line for piece in pieces for line in _lines(piece, indent)]
    brackets = [start for start, _ in outermost]
    pairs = zip(brackets[::2], brackets[1::2], strict=False)
    start, end = max(pairs, key=lambda pair: pair[1] - pair[0], default=(0, 0))
    if end - start < _WIDTH // 3:
        return [indent + text]
    return [indent + text[: start + 1], *_lines(text[start + 1 : end], indent + _INDENT), indent + text[end:]]


def _outermost(text: str) -> Iterator[tuple[int, str]]:
    """The operators and the brackets that stand in no other brackets, each with its position."""
    depth = 0
    for token in _TOKEN.finditer(text):
        if sign := token["sign"]:
            depth -= sign in ")]}"
            if not depth:
                yield token.start(), sign
            depth += sign in "([{"
