"""What a coding agent's tool says that it will do to one file, and what a patch's hunks should leave."""

import re
from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct

from effectcheck.compare.edit_predictions import Edit
from effectcheck.core.observation import Undecidable

OTHER_WRITER = "a formatter, another call or the user may have changed the file too"

_LINE = re.compile(r"([^\n]*?)(\r?\n|\Z)")
_MAX_COMPARISONS = 5_000_000
_AS_TYPED = {
    **dict.fromkeys([*range(0x2010, 0x2016), 0x2212], "-"),
    **dict.fromkeys(range(0x2018, 0x201C), "'"),
    **dict.fromkeys(range(0x201C, 0x2020), '"'),
    **dict.fromkeys([0xA0, *range(0x2002, 0x200B), 0x202F, 0x205F, 0x3000], " "),
}
"""Typographic dashes, quotes and spaces, for which a model often types the plain ones."""
_LIKENESSES: tuple[Callable[[str], str], ...] = (str, str.rstrip, str.strip, lambda t: t.strip().translate(_AS_TYPED))
"""From the strictest. The first by which a hunk fits decides where it goes."""


class Hunk(Struct, omit_defaults=True):
    lines: list[str] = []
    """Each starts with a space, `-` or `+`."""
    anchors: list[str] = []
    """Lines that come somewhere ahead of it."""
    at_end: bool = False

    def side(self, signs: str) -> list[str]:
        return [line[1:] for line in self.lines if line[0] in signs]


class FileChange(Struct, kw_only=True, omit_defaults=True):
    """A change to one file. If no field says what becomes of the file, the result cannot be predicted."""

    path: str
    name: str = ""
    """How the agent knows it."""
    content: str | None = None
    edits: list[Edit] | None = None
    hunks: list[Hunk] | None = None
    goes: bool = False
    stays: bool = False
    """A link to it goes."""
    is_new: bool = False
    """The call takes it that nothing is there yet."""
    moved_from: str = ""


Line = tuple[str, str | None]
"""A text and its line end, which is None for a line that the patch adds."""


def lines_of(text: str) -> list[Line]:
    return [(line, end) for line, end in _LINE.findall(text) if line or end]


def patched(lines: list[Line], hunks: Sequence[Hunk]) -> list[Line]:
    """Each hunk goes at its first fit below the one before. Raises `Undecidable` for one that fits nowhere."""
    texts = [text for text, _ in lines]
    result: list[Line] = []
    appended: list[Line] = []
    done = start = 0
    for hunk in hunks:
        for anchor in hunk.anchors:
            start = _find([anchor], texts, start) + 1
        if not hunk.side(" -"):
            appended += [(text, None) for text in hunk.side("+")]
            continue
        try:
            start = _find(hunk.side(" -"), texts, start, at_end=hunk.at_end)
        except Undecidable:
            if hunk.lines[-1] != " " or not (hunk := Hunk(hunk.lines[:-1], at_end=hunk.at_end)).side(" -"):
                raise
            start = _find(hunk.side(" -"), texts, start, at_end=hunk.at_end)  # that blank line only set it apart
        result += lines[done:start]
        for line in hunk.lines:
            if line[0] != "-":
                result.append((line[1:], None) if line[0] == "+" else lines[start])
            start += line[0] != "+"
        done = start
    return result + lines[done:] + appended


def copies_wrong_indent(lines: list[Line], hunks: Sequence[Hunk]) -> bool:
    """Whether a hunk gives a new line the indentation that it wrongly took a removed line to have."""
    loosest = _LIKENESSES[-1]
    indented = {(_indent(text), loosest(text)) for text, _ in lines}
    for hunk in hunks:
        wrong = {_indent(old) for old in hunk.side("-") if old.strip() and (_indent(old), loosest(old)) not in indented}
        if any(new.strip() and _indent(new) in wrong for new in hunk.side("+")):
            return True
    return False


def _indent(text: str) -> str:
    return text.removesuffix(text.lstrip())


def _find(wanted: list[str], texts: list[str], start: int, *, at_end: bool = False) -> int:
    for like in _LIKENESSES:
        pattern = list(map(like, wanted))
        for at in _places(pattern[0], texts, like, start, len(wanted), at_end):
            if list(map(like, texts[at : at + len(wanted)])) == pattern:
                return at
    raise Undecidable("the lines that the patch names were not in the file")


def _places(
    first: str, texts: list[str], like: Callable[[str], str], start: int, size: int, at_end: bool
) -> Iterator[int]:
    last = len(texts) - size
    if at_end and last >= start:
        yield last
    for tried, at in enumerate(at for at in range(start, last + 1) if like(texts[at]) == first):
        if tried * size > _MAX_COMPARISONS:
            raise Undecidable("there are too many ways to apply this patch to a file of this size")
        yield at
