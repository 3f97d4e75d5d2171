"""Whether a file is what a change should leave, with room for what clients do on purpose."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec import to_builtins
from msgspec.structs import replace

from effectcheck import Undecidable
from effectcheck.compare.edit_predictions import Edit, Predictor, TooMany
from effectcheck.compare.edits import Fault, difference
from effectcheck.compare.file_changes import FileChange, Hunk, Line, copies_wrong_indent, lines_of, patched
from effectcheck_observers.file.functions import fault_in

_BOM = "\ufeff"
_LINE_END = re.compile(r"\r?\n")
_TRAILING_SPACE = re.compile(r"[ \t]+(?=\r?$)", re.M)
_WIDE = {BOM_UTF16_LE: "utf-16-le", BOM_UTF16_BE: "utf-16-be"}


def fault_of(change: FileChange, was: bytes | None, now: bytes, *, trims: bool) -> Fault | None:
    """None if it is. `trims` allows for lines that lost the spaces at their ends. Raises `Undecidable`."""
    if change.content is not None:
        contents = [change.content, *([_trimmed(change.content)] if trims else [])]
        is_right = any(now in _written(content, was or b"") for content in contents)
        return None if is_right else difference(_encoded(change.content), now)
    if was is None:
        raise Undecidable("the file to change was not there")
    if change.edits is not None:
        for edits, result in _on_purpose(change.edits, was, now, trims):
            with suppress(Undecidable):
                if now != was and fault_in(was, _plain(edits), result) is None:
                    return None
        return fault_in(was, _plain(change.edits), now)
    if change.hunks is not None:
        return _patch_fault(change.hunks, was, now)
    raise Undecidable("the call changes one file in several ways")


def likeliest(change: FileChange, was: bytes | None) -> str | None:
    """The text that it should leave, but for its line ends."""
    with suppress(Undecidable, TooMany):
        if change.edits is not None and was is not None:
            return next((each.text for each in Predictor(as_text(was), change.edits).likely()), None)
        if change.hunks is not None and was is not None:
            return "\n".join(text for text, _ in patched(lines_of(as_text(was).removeprefix(_BOM)), change.hunks))
    return change.content


def as_text(data: bytes) -> str:
    if encoding := _WIDE.get(data[:2]):
        return data.decode(encoding, "replace")
    return data.decode(errors="surrogateescape")


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _trimmed(text: str) -> str:
    return _TRAILING_SPACE.sub("", text)


def _plain(edits: list[Edit]) -> list[Any]:
    return list(to_builtins(edits))


def _written(content: str, was: bytes) -> Iterator[bytes]:
    """The content as it was sent, or in the line ends, byte order mark and encoding of the file that it replaces."""
    for text in (content, *([_LINE_END.sub("\r\n", content)] if "\r\n" in as_text(was) else [])):
        yield _encoded(text)
        if was.startswith(BOM_UTF8):
            yield _encoded(_BOM + text.removeprefix(_BOM))
        elif encoding := _WIDE.get(was[:2]):
            yield from (each.encode(encoding) for each in (text, _BOM + text.removeprefix(_BOM)))


def _on_purpose(edits: list[Edit], was: bytes, now: bytes, trims: bool) -> Iterator[tuple[list[Edit], bytes]]:
    """Other edits that a client may make of these, and other results that it may have made into this one."""
    whole = [edit if edit.new else _with_line_end(edit, was) for edit in edits]
    if whole != edits:
        yield whole, now
    if trims and any(edit.new != _trimmed(edit.new) for edit in edits):
        yield [_without_spaces(edit, was) for edit in whole], now
    if was.endswith(b"\n") == now.endswith(b"\n") and any(e.old.endswith("\n") != e.new.endswith("\n") for e in edits):
        end = b"\r\n" if b"\r\n" in was else b"\n"  # the file goes on ending as it did
        yield edits, now.removesuffix(end) if now.endswith(end) else now + end


def _with_line_end(edit: Edit, was: bytes) -> Edit:
    """Deleted lines may take their last line end along. The tail of a line may not, since two lines would be joined."""
    line = f"{edit.old}\n"
    ahead = as_text(was).removeprefix(_BOM).replace("\r\n", "\n").split(line)[:-1]
    return replace(edit, old=line) if ahead and all(t[-1:] in ("", "\n") for t in ahead) else edit


def _without_spaces(edit: Edit, was: bytes) -> Edit:
    """The spaces that end the new text are needed where the file's line goes on after them."""
    behind = as_text(was).replace("\r\n", "\n").split(edit.old)[1:]
    goes_on = any(text[:1] not in ("", "\n") for text in behind)
    return replace(edit, new=_trimmed(f"{edit.new}.")[:-1] if goes_on else _trimmed(edit.new))


def _patch_fault(hunks: list[Hunk], was: bytes, now: bytes) -> Fault | None:
    text = as_text(was)
    bom, lines = _BOM * text.startswith(_BOM), lines_of(text.removeprefix(_BOM))
    found = lines_of(as_text(now).removeprefix(_BOM))
    ends = [end for _, end in lines if end] or ["\n"]
    expected = patched(lines, hunks)
    readings, placeless = [expected], [hunk for hunk in hunks if not hunk.side(" -")]
    if lines and not lines[-1][0]:  # some clients take a blank last line for the end of the line before it
        with suppress(Undecidable):
            readings += [shorter := patched(lines[:-1], hunks), [*shorter, lines[-1]]]
    texts = [bom + _joined(each, found, ends) for each in readings]
    # A patch has only whole lines, so it may give the last one the line end that it lacked.
    if as_text(now) in texts or (not text.endswith("\n") and as_text(now) == texts[0].rstrip("\r\n")):
        if copies_wrong_indent(lines, hunks):
            raise Undecidable("the patch's old lines were not indented as the file's, so its new lines may not be")
        if any(hunk.anchors and hunk.anchors[-1].strip() != lines[-1][0].strip() for hunk in placeless):
            raise Undecidable("a hunk with no old lines was added at the end of the file, not below its @@ line")
        return None
    if placeless and sorted(text for text, _ in found) == sorted(text for text, _ in expected):
        raise Undecidable("a hunk with no old lines does not say where its new lines go")
    sent = {line for hunk in hunks for line in hunk.side(" ")}
    if len(found) == len(expected):
        other = [(a, b) for (a, _), (b, _) in zip(expected, found, strict=True) if a != b]
        if other and all(b in sent and a.strip() == b.strip() for a, b in other):
            raise Undecidable("the patch matched only loosely, and its context lines took the place of the file's")
    return difference(_encoded(texts[0]), now)


def _joined(lines: list[Line], found: list[Line], ends: list[str]) -> str:
    """A new line may end in any of the ways that the file's lines did."""
    allowed = set(ends)

    def new_end(index: int) -> str:
        end = found[index][1] if index < len(found) else None
        return end if end and end in allowed else ends[0]

    return "".join(text + (end or new_end(index)) for index, (text, end) in enumerate(lines))
