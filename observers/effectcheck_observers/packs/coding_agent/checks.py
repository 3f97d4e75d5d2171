"""The pack's functions. Each gives a sentence for every file that is wrong, and none quotes a file's content."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import msgspec

from effectcheck import Undecidable
from effectcheck.compare.edits import Fault
from effectcheck.compare.file_changes import OTHER_WRITER, FileChange, lines_of
from effectcheck.core.documents import STRAY_BYTE
from effectcheck_observers.file.traits import lost_traits
from effectcheck_observers.packs.coding_agent.predictions import as_text, fault_of, likeliest

Seen = dict[str, Any]

_MAX_NAMED = 3
_LF = "\n"
_WORD = re.compile(r"\w+")


class _File:
    """`leeway` may hold `trims`, `layout` where the file may be formatted, and `any` where anyone may have written."""

    def __init__(
        self, change: FileChange, source: Seen, before: Seen, after: Seen, others: list[FileChange], leeway: list[str]
    ) -> None:
        self.change, self._source, self._before, self._after = change, source, before, after
        self._others, self._leeway = others, leeway
        self._was: bytes | None = source["bytes"]
        self._now: bytes | None = after["bytes"]
        self._is_untouched = before["bytes"] == self._now and before["is_there"] == after["is_there"]

    def missing(self) -> str:
        change = self.change
        if change.goes:
            return "is still there" if self._after["is_there"] else ""
        if change.stays:
            return ""
        if self._now is None:
            if self._is_shared and self._others:
                raise Undecidable(OTHER_WRITER)
            if change.content is None and (self._was is None or (change.edits is None and change.hunks is None)):
                self._fault()  # it raises: a client may have taken the name for another file's, as Gemini CLI does
            return "is not a file" if self._after["is_there"] else "does not exist"
        if self._is_untouched:
            return "is unchanged: what you sent is not in it" if self._fault() else ""
        return "" if _shows(change, self._was, self._now) else self.different()

    def different(self) -> str:
        if self.change.goes or self.change.stays or self._now is None or self._is_untouched:
            return ""
        if not (fault := self._fault()):
            return ""
        if self._is_shared or self._is_only_formatted:
            raise Undecidable(OTHER_WRITER)
        if self.change.content is not None:
            sent, size = len(self.change.content.encode(errors="replace")), len(self._now)
            return (
                f"does not hold what you sent: expected {sent} bytes, observed {size}{' that differ' * (sent == size)}"
            )
        if fault.has_edits:
            return ""
        return f"is not what your edit should leave, from line {fault.line} on" if fault.line else fault.words

    def damage(self) -> str:
        if self.change.stays:
            is_lost = self._before["is_there"] and not self._after["is_there"]
            return "is gone, though only a symbolic link to it was to go" if is_lost else ""
        if self.change.goes or (self._is_untouched and self._before["traits"] == self._after["traits"]):
            return ""
        if self.change.is_new and (lost := _plain(self._before["bytes"]).strip()) and lost not in _plain(self._now):
            return "was already there, and the call overwrote it: what it held is lost"
        if self._now is None:
            return ""
        if traits := lost_traits(self._source["traits"], self._after["traits"]):
            return f"was {'moved here' if self.change.moved_from else 'written'}, but {traits}"
        return "" if self.change.content is not None else self._lost_form()

    def _fault(self) -> Fault | None:
        if isinstance(self._finding, Undecidable):
            raise Undecidable(OTHER_WRITER) if self._others and self._is_shared else self._finding
        return self._finding

    @cached_property
    def _finding(self) -> Fault | Undecidable | None:
        try:
            return fault_of(self.change, self._was, self._now or b"", trims="trims" in self._leeway)
        except Undecidable as error:
            return error

    @cached_property
    def _is_shared(self) -> bool:
        return "any" in self._leeway or any(_shows(other, self._was, self._now) for other in self._others)

    @property
    def _is_only_formatted(self) -> bool:
        expected = likeliest(self.change, self._was) if "layout" in self._leeway else None
        return expected is not None and _words(expected) == _words(as_text(self._now or b""))

    def _lost_form(self) -> str:
        """Where the content is not as predicted, only what no edit can have meant."""
        fault = self._finding
        if fault is None or self._was is None or self._now is None:
            return ""
        if isinstance(fault, Fault) and fault.has_edits and not (self._is_shared or self._is_only_formatted):
            return fault.words
        was, now = as_text(self._was), as_text(self._now)
        olds, news = ("\n".join(texts) for texts in _texts(self.change))
        lost = len(STRAY_BYTE.findall(was)) - len(STRAY_BYTE.findall(now))
        if lost > 0 and now.count("\ufffd") > was.count("\ufffd") + news.count("\ufffd"):
            return f"was changed, and {lost} of its bytes that are not UTF-8 became U+FFFD"
        if self._is_shared or "\r" in olds + news or "\r\n" not in was + now:
            return ""
        edges = {line for old in _texts(self.change)[0] if old for line in (old.split("\n")[0], old.split("\n")[-1])}
        kept = {end for line, end in lines_of(was) if line not in olds and not any(e and e in line for e in edges)}
        if len(ends := {end for _, end in lines_of(now) if end}) == 1 and kept - ends - {""}:
            return f"was changed, and its {'CRLF line ends became LF' if ends == {_LF} else 'LF line ends became CRLF'}"
        return ""


def _plain(data: bytes | None) -> str:
    return as_text(data or b"").replace("\r\n", "\n").removeprefix("\ufeff")


def _words(text: str) -> Counter[str]:
    return Counter(_WORD.findall(text))


def _texts(change: FileChange) -> tuple[list[str], list[str]]:
    """What it takes out, and what it puts in."""
    if change.content is not None:
        return [], [change.content]
    if change.edits is not None:
        return [edit.old for edit in change.edits], [edit.new for edit in change.edits]
    hunks = change.hunks or ()
    return [line for hunk in hunks for line in hunk.side("-")], [line for hunk in hunks for line in hunk.side("+")]


def _shows(change: FileChange, was: bytes | None, now: bytes | None) -> bool:
    """Whether the file bears the marks of this change, whatever else has become of it."""
    if change.goes:
        return now is None
    before, after = _plain(was), _plain(now)
    olds, news = ([text.replace("\r\n", "\n") for text in texts] for texts in _texts(change))
    if not all(new in after for new in news):
        return False
    return (
        not (olds or news)
        or any(after.count(new) > before.count(new) for new in news if new)
        or any(after.count(old) < before.count(old) for old in olds if old)
    )


def _files(
    files: list[Any], before: list[Seen], after: list[Seen], others: list[Any], leeway: list[str]
) -> Iterator[_File]:
    changes, rivals = (msgspec.convert(each, list[FileChange]) for each in (files, others))
    earlier = {change.path: seen for change, seen in zip(changes, before, strict=True)}
    for change, was, now in zip(changes, before, after, strict=True):
        on_it = [rival for rival in rivals if rival.path == change.path and rival != change]
        yield _File(change, earlier.get(change.moved_from, was), was, now, on_it, leeway)


def _of_each(ask: Callable[[_File], str]) -> Callable[..., str]:
    def sentences(files: list[Any], before: list[Seen], after: list[Seen], others: list[Any], leeway: list[str]) -> str:
        found, doubt = [], None
        for file in _files(files, before, after, others, leeway):
            try:
                found += [f"{file.change.name} {words}."] if (words := ask(file)) else []
            except Undecidable as error:
                doubt = doubt or Undecidable(f"for {file.change.name}, {error}")
        if doubt and not found:
            raise doubt
        return _few(found)

    return sentences


def _few(sentences: list[str]) -> str:
    more = len(sentences) - _MAX_NAMED
    return " ".join(sentences[:_MAX_NAMED] + [f"So it is with {more} more of the files."] * (more > 0))


def has_target(files: list[Any], before: list[Seen]) -> bool:
    """False for a call that only deletes what was not there."""
    return any(seen["is_there"] or not file.get("goes") for file, seen in zip(files, before, strict=True))


def lost_attributes(files: list[Any], before: list[Seen], after: list[Seen]) -> str:
    return _few(
        [
            f"{file['name']} lost an access control list or another extended attribute."
            for file, was, now in zip(files, before, after, strict=True)
            if now["is_there"] and set(was["attributes"]) - set(now["attributes"])
        ]
    )


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "missing": _of_each(_File.missing),
    "different": _of_each(_File.different),
    "damage": _of_each(_File.damage),
    "has_target": has_target,
    "lost_attributes": lost_attributes,
}
