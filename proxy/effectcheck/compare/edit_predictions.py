"""Predicts what a list of edits may fairly leave of a text.

Edit tools promise to replace text, often to match whatever the spacing, and to preserve indentation. That leaves
some room: in which line ends the new text gets, and in which occurrence is meant. Each way is one prediction.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Literal, NamedTuple

from msgspec import Struct

from effectcheck.compare.indentation import SPACE, reindent

_LINE_END = re.compile(r"\r?\n")
_MAX_WORK = 200_000_000  # in characters copied, since this runs on the event loop
_MAX_MATCHES = 50_000
_STEP = 20_000  # what a step costs, however short the text is
COPY, SEARCH, BY_LINE = 1, 4, 16  # the cost of each kind of work, for one character

_AS_GIVEN, _AS_NEARBY = "given", "nearby"


class Edit(Struct, frozen=True, forbid_unknown_fields=True):
    old: str
    new: str
    matches: Literal["first", "only", "all", "end", "unknown"] = "unknown"
    """Which matches of the old text the tool promises to replace. `end` adds the new text at the end of the file."""


class Prediction(NamedTuple):
    text: str
    doubtful: bool = False
    """The caller may not have meant this, so a file that holds it gets UNKNOWN."""
    guessed: frozenset[str] = frozenset()
    """The lines, stripped, whose spacing is a guess. One that ends in a space is a guess only at its end."""


class _Match(NamedTuple):
    """A span of the text, and what takes its place."""

    start: int
    end: int
    new: str
    guessed: frozenset[str] = frozenset()
    doubtful: bool = False


class TooMany(Exception):
    """There are more predictions than there is time for."""


class Predictor:
    def __init__(self, text: str, edits: Sequence[Edit]) -> None:
        self._text = text
        self._edits = edits
        self._work = 0

    def likely(self) -> Iterator[Prediction]:
        """The predictions in which each edit replaces its first match, or every match if the edit asks for that.

        There are none if an edit matches nothing.
        """
        for style in self._line_end_styles():
            prediction: Prediction | None = Prediction(self._text)
            for edit in self._edits:
                prediction = prediction and next(self._apply(prediction, edit, style), None)
            if prediction:
                yield prediction

    def others(self) -> Iterator[Prediction]:
        """The predictions in which each edit replaces any one match or all, unless the tool promises which."""
        for style in self._line_end_styles():
            stack = [iter([Prediction(self._text, doubtful=True)])]
            while stack:
                if (prediction := next(stack[-1], None)) is None:
                    stack.pop()
                elif len(stack) > len(self._edits):
                    yield prediction
                else:
                    stack.append(self._apply(prediction, self._edits[len(stack) - 1], style))

    def ambiguous_edit(self, among: str | None = None) -> Edit | None:
        """The first edit that replaces one of several matches, where no later edit takes the rest.

        `among` asks only about the edits with that value of `matches`.
        """
        if among and all(edit.matches != among for edit in self._edits):
            return None
        prediction: Prediction | None = Prediction(self._text)
        for index, edit in enumerate(self._edits):
            if prediction and edit.matches not in ("all", "end") and among in (None, edit.matches):
                taken = sum(later.old == edit.old for later in self._edits[index:])
                # The first style finds matches that overlap, and the second those with other line ends.
                for style in (_AS_GIVEN, _AS_NEARBY):
                    if next(islice(self._matches(prediction.text, edit, style), taken, None), None):
                        return edit
            prediction = prediction and next(self._apply(prediction, edit, _AS_GIVEN), None)
        return None

    def spend(self, text: str, cost: int) -> None:
        self._work += _STEP + len(text) * cost
        if self._work > _MAX_WORK:
            raise TooMany

    def _line_end_styles(self) -> Iterator[str]:
        """The line ends that new text gets: as they were given, like those nearby, or one kind."""
        yield _AS_GIVEN
        if "\r" in self._text or any("\r" in edit.old + edit.new for edit in self._edits):
            yield _AS_NEARBY
            if 0 < self._text.count("\r\n") < self._text.count("\n"):
                yield from ("\n", "\r\n")

    def _apply(self, start: Prediction, edit: Edit, style: str) -> Iterator[Prediction]:
        """What one edit may leave, the likeliest first."""
        text, made = start.text, []
        for match in self._matches(text, edit, style):
            forced = style not in (_AS_GIVEN, _AS_NEARBY)
            new, doubtful = match.new, False
            if style != _AS_GIVEN or text[match.start : match.end] != edit.old:
                new, doubtful = _with_line_ends(edit, new, style if forced else _line_end_near(text, match.start))
            made.append(match._replace(new=new, doubtful=doubtful or forced))
            if edit.matches != "all":
                yield self._replace(start, made[-1:])
            if edit.matches == "first":
                return
            if len(made) > _MAX_MATCHES:
                raise TooMany
        if len(made) > 1 or (made and edit.matches == "all"):
            yield self._replace(start, list(_apart(made)))

    def _replace(self, start: Prediction, matches: list[_Match]) -> Prediction:
        self.spend(start.text, COPY)
        parts, done = [], 0
        for match in matches:
            parts += [start.text[done : match.start], match.new]
            done = match.end
        return Prediction(
            "".join([*parts, start.text[done:]]),
            doubtful=start.doubtful or any(match.doubtful for match in matches),
            guessed=start.guessed.union(*(match.guessed for match in matches)),
        )

    def _matches(self, text: str, edit: Edit, style: str) -> Iterator[_Match]:
        if edit.matches == "end":
            yield _Match(len(text), len(text), edit.new)
            return
        old, found = edit.old, False
        if (style == _AS_GIVEN and old in text) or not old:
            start = -1
            while (start := text.find(old, start + 1)) >= 0:
                yield _Match(start, start + len(old), edit.new)
            return
        self.spend(text, SEARCH)
        # The tool shows bytes that are not UTF-8 as U+FFFD, so that is how a caller names them.
        lines = (re.escape(line).replace("\ufffd", "(?:\ufffd|[\udc80-\udcff]{1,3}?)") for line in _LINE_END.split(old))
        for match in re.finditer(_LINE_END.pattern.join(lines), text):
            found = True
            yield _Match(match.start(), match.end(), edit.new)
        if not found and old.strip(f"{SPACE}\n"):
            yield from self._loose_matches(text, edit)

    def _loose_matches(self, text: str, edit: Edit) -> Iterator[_Match]:
        """Whole lines that differ from the old text only in the space around them."""
        self.spend(text, BY_LINE)
        old = _LINE_END.split(edit.old)
        terminated = len(old) > 1 and not old[-1]
        old = old[:-1] if terminated else old
        wanted = "".join(f"\n{line.strip(SPACE)}" for line in old) + "\n"
        lines = text.split("\n")
        stripped = "".join(f"\n{line.strip(SPACE)}" for line in lines) + "\n"
        at = -1
        while (at := stripped.find(wanted, at + 1)) >= 0:
            self.spend(text, SEARCH)
            first = stripped.count("\n", 0, at)
            start = sum(map(len, lines[:first])) + first + (first == 0 and text.startswith("\ufeff"))
            end = sum(map(len, lines[: first + len(old)])) + first + len(old) - 1
            matched = text[start:end].removesuffix("\r")
            new, guessed = reindent(_LINE_END.split(matched), old, _LINE_END.split(edit.new))
            yield _Match(start, end + 1 if terminated else start + len(matched), "\n".join(new), guessed)


def _with_line_ends(edit: Edit, new: str, line_end: str | None) -> tuple[str, bool]:
    """The new text with these line ends, and whether that goes against what the caller spelled out."""
    if line_end is None or (edit.old != edit.new and _LINE_END.split(edit.old) == _LINE_END.split(edit.new)):
        return new, False  # the line ends are what the edit is about
    adapted = _LINE_END.sub(line_end, new)
    return adapted, adapted != new and ("\r\n" in edit.old) != ("\r\n" in edit.new)


def _line_end_near(text: str, start: int) -> str | None:
    at = text.find("\n", start)
    at = text.rfind("\n") if at < 0 else at
    if at < 0:
        return None
    return "\r\n" if text[at - 1 : at] == "\r" else "\n"


def _apart(matches: Iterable[_Match]) -> Iterator[_Match]:
    """The matches, without those that overlap an earlier one."""
    done = 0
    for match in matches:
        if match.start >= done:
            yield match
            done = match.end
