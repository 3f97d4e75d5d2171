"""Finds where a value stands in a text, as the pattern of its line."""

import re
from collections.abc import Iterable, Iterator

from effectcheck.compare.paths import ANYTHING, HOLE
from effectcheck.core.redact import REDACTED

_VARIES = re.compile(r"[\w.:/-]*\d[\w./-]*(?::\d[\w.+-]*)*|[^\x00-\x7f\w]+")
"""Ids, times and counts, and the signs by which a line shows a state."""
_LABELLED = re.compile(r"(\W{0,6}[A-Za-z][A-Za-z _-]{0,30}\W{0,2}[:=]\W{0,2} ?)(.*)")
_MAX_CHARS = 60
_MAX_PLACES = 3


def patterns_for(value: str, text: str, others: Iterable[str]) -> Iterator[str]:
    """Line patterns for the first few places that hold the value. `others` are the call's other values."""
    text, others = f"\n\n{text}\n\n", sorted({one for one in others if one != value}, key=len, reverse=True)
    for found in list(re.finditer(rf"(?<!\w){re.escape(value)}(?!\w)", text, re.IGNORECASE))[:_MAX_PLACES]:
        start, end = text.rfind("\n", 0, found.start()) + 1, text.find("\n", found.end())
        before, after = (_in_general(side, others) for side in (text[start : found.start()], text[found.end() : end]))
        if not re.search("[A-Za-z#]", before + after) and not before.strip():
            # With no label in its line, it is known by the line above, and ends where a paragraph does.
            above = text[:start].rstrip("\n")
            heading = [line for line in above.split("\n")[-2:] if line]
            heading = heading[-1:] if re.search("[A-Za-z]", "".join(heading[-1:])) else heading
            heading = (
                heading[-1:] if not above.endswith("\n".join(heading)) or ":" in "".join(heading[:-1])[:-1] else heading
            )
            heading = [re.sub(r"(?<=\w[:=] )\w.*", ANYTHING, line) for line in heading]  # another field's value
            lead = _in_general("\n".join(heading), others) + text[len(above) : start] if above else "\n"
            before, after = lead + before, after + "\n" * text.startswith("\n\n", end)
        pattern = before + HOLE + after
        is_bounded = not before.endswith(ANYTHING) and not after.startswith(ANYTHING)
        if is_bounded and pattern.count(HOLE) == 1 and pattern.count(ANYTHING) <= 2 and REDACTED not in pattern:
            yield from [pattern] if len(pattern) <= 2 * _MAX_CHARS else []


def pattern_that_starts_with(value: str, text: str) -> str:
    """A pattern for the line of a list that starts with the value, after marks and numbers. The rest may be anything.

    It is empty unless just one line does.
    """
    lines = re.findall(rf"^((?:[^\w\n]|\[\w*\]|\d+[.)] )*){re.escape(value)}([^\w\n./-].*|)$", text, re.MULTILINE)
    if len(lines) != 1 or HOLE in lines[0][0]:
        return ""
    start, rest = map(str, lines[0])
    return re.sub(r"\w+", ANYTHING, start) + HOLE + (rest and rest[0] + ANYTHING)


def label_of(line: str) -> tuple[str, str] | None:
    """The pattern and the value of a line such as `Status: done`."""
    found = _LABELLED.fullmatch(line)
    return (found[1] + HOLE, found[2]) if found and HOLE not in found[1] else None


def _in_general(side: str, others: list[str]) -> str:
    for other in others:
        side = re.sub(rf"(?<!\w){re.escape(other)}(?!\w)", ANYTHING, side)
    return re.sub(f"{ANYTHING}(?:[^\n]*{ANYTHING})?", ANYTHING, _VARIES.sub(ANYTHING, side))
