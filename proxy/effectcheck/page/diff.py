"""Values as text, and where two of them differ. It is done here since a browser would round large integers."""

import json
import os
from difflib import SequenceMatcher
from typing import Any

Line = tuple[str, str, str, str]
"""A sign, and a text cut around the part that differs.

The sign is `-` for expected, `+` for observed, ` ` for both, and `…` for lines left out.
"""

_CONTEXT_LINES = 2


def visible(text: str) -> str:
    """With an escape for each character that would hide, or reorder its neighbours. Line feeds and tabs stay."""
    if text.replace("\n", "").isprintable():
        return text
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)


def shown(value: Any) -> str:
    """As JSON, on one line if it is short."""
    text = json.dumps(value, ensure_ascii=False, default=repr)
    if len(text) > 60 and isinstance(value, dict | list):
        text = json.dumps(value, ensure_ascii=False, default=repr, indent=2)
    return visible(text)


def _pieces(left: str, right: str) -> tuple[tuple[str, str, str], tuple[str, str, str]]:
    """Both texts, cut around all that they do not share. A cut falls between words, unless they are long."""
    start = len(os.path.commonprefix([left, right]))  # noqa: RUF071 (texts, not paths)
    end = len(os.path.commonprefix([left[start:][::-1], right[start:][::-1]]))  # noqa: RUF071
    start -= _word_length(left[:start][::-1])
    end -= _word_length(left[len(left) - end :])

    def cut(text: str) -> tuple[str, str, str]:
        return text[:start], text[start : len(text) - end], text[len(text) - end :]

    return cut(left), cut(right)


def diff(expected: Any, observed: Any) -> list[Line]:
    """Two texts are compared as they are, and anything else as JSON, so that "1" does not look like 1."""
    if isinstance(expected, str) and isinstance(observed, str) and "\n" in expected + observed:
        left, right = _lines(expected), _lines(observed)
    else:
        left, right = _json_lines(expected), _json_lines(observed)
    lines: list[Line] = []
    for kind, a, a_end, b, b_end in SequenceMatcher(None, left, right).get_opcodes():
        if kind == "equal":
            lines += _same(left[a:a_end], first=not lines, last=(a_end, b_end) == (len(left), len(right)))
        elif a_end - a == b_end - b:
            pairs = list(map(_pieces, left[a:a_end], right[b:b_end]))
            lines += [("-", *old) for old, _ in pairs] + [("+", *new) for _, new in pairs]
        else:
            lines += [("-", "", line, "") for line in left[a:a_end]] + [("+", "", line, "") for line in right[b:b_end]]
    return lines


def _lines(text: str) -> list[str]:
    """Each with a sign for its line feed, since a missing last one is a difference too."""
    *whole, rest = visible(text).split("\n")
    return [line + "↵" for line in whole] + ([rest] if rest else [])


def _json_lines(value: Any) -> list[str]:
    return visible(json.dumps(value, ensure_ascii=False, sort_keys=True, default=repr, indent=2)).split("\n")


def _same(texts: list[str], *, first: bool, last: bool) -> list[Line]:
    head, tail = 0 if first and not last else _CONTEXT_LINES, 0 if last else _CONTEXT_LINES
    lines: list[Line] = [(" ", text, "", "") for text in texts]
    if (hidden := len(lines) - head - tail) > 1:
        lines[head : head + hidden] = [("…", f"{hidden} lines are the same", "", "")]
    return lines


def _word_length(text: str) -> int:
    """Of the word that a text starts with. 0 if it is so long that marking it all would hide the difference."""
    length = next((index for index, character in enumerate(text) if not character.isalnum()), len(text))
    return length if length <= 16 else 0
