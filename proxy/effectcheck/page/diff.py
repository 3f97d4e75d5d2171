"""Values as text, and where two of them differ. It is done here since a browser would round large integers."""

import json
import os
import re
from difflib import SequenceMatcher
from typing import Any

Data = dict[str, Any]

Line = tuple[str, str, str, str]
"""A sign, and a text cut around the part that differs.

The sign is `-` for expected, `+` for observed, ` ` for both, and `…` for lines left out.
"""

_CONTEXT_LINES = 2
_CONTEXT_CHARS = 240
_BRIEF_CHARS = 48
_BRIEF_FIELDS = 3
_MARKED = re.compile(
    r"(?:… \((?P<head>the first [^()\n]*)\)\n)?(?P<text>.*?)"
    r"(?:… \((?:(?P<tail>the last [^()\n]*)|(?P<length>[\d,]+ characters|a longer text))\))?",
    re.DOTALL,
)
"""A text with the marks that the ledger puts where it cuts."""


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
        head, tail = text[:start], text[len(text) - end :]
        if start > 2 * _CONTEXT_CHARS:
            head = f"[{start - _CONTEXT_CHARS:,} characters]…{head[-_CONTEXT_CHARS:]}"
        if end > 2 * _CONTEXT_CHARS:
            tail = f"{tail[:_CONTEXT_CHARS]}…[{end - _CONTEXT_CHARS:,} characters]"
        return head, text[start : len(text) - end], tail

    return cut(left), cut(right)


def diff(expected: Any, observed: Any) -> list[Line]:
    """Two texts are compared as they are, and anything else as JSON, so that "1" does not look like 1."""
    if isinstance(expected, str) and isinstance(observed, str):
        one, other = (_MARKED.fullmatch(text) for text in (expected, observed))
        assert one and other
        lengths = [side["length"] for side in (one, other)]
        if (one["head"], one["tail"]) != (other["head"], other["tail"]):  # so they are no marks, but the user's text
            return _compared(_lines(expected), _lines(observed), is_cut=False)
        if "\n" in expected + observed or one["tail"] or any(lengths):
            lines = _compared(_lines(one["text"]), _lines(other["text"]), is_cut=any(lengths))
            whole = " and ".join(length or "what is shown" for length in lengths)
            tail = f"the rest is not kept, and may differ too. In all they are {whole}" if any(lengths) else one["tail"]
            return [*_note(one["head"]), *lines, *_note(tail)]
    return _compared(_json_lines(expected), _json_lines(observed), is_cut=False)


def in_brief(before: Any, after: Any) -> str:
    """What differs, on one line."""
    while isinstance(before, list) and isinstance(after, list) and len(before) == len(after) == 1:
        before, after = before[0], after[0]
    if isinstance(before, dict) and isinstance(after, dict):
        names = [name for name in before | after if before.get(name) != after.get(name)]
        more = f", and {len(names) - _BRIEF_FIELDS:,} more" if len(names) > _BRIEF_FIELDS else ""
        fields = (f"{name}: {in_brief(before.get(name), after.get(name))}" for name in names[:_BRIEF_FIELDS])
        return visible(", ".join(fields)) + more
    sides = _pieces(*(json.dumps(side, ensure_ascii=False, default=repr) for side in (before, after)))

    def cut(start: str, changed: str, end: str) -> str:
        rest, ahead = changed + end, _BRIEF_CHARS // 3
        start = start if len(start) <= ahead else f"…{start[-ahead:]}"
        return start + (rest if len(rest) <= _BRIEF_CHARS else f"{rest[:_BRIEF_CHARS]}…")

    return visible(" → ".join(cut(*side) for side in sides))


def _note(words: str | None) -> list[Line]:
    return [("…", words, "", "")] if words else []


def _compared(left: list[str], right: list[str], *, is_cut: bool) -> list[Line]:
    steps = SequenceMatcher(None, left, right).get_opcodes()
    if is_cut and sum(step[0] != "equal" for step in steps) > 1 and steps[-1][0] != "equal":
        steps.pop()  # after an insertion, the two cuts fall at different places
    lines: list[Line] = []
    for index, (kind, a, a_end, b, b_end) in enumerate(steps):
        if kind == "equal":
            lines += _same(left[a:a_end], first=not lines, last=index == len(steps) - 1)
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
