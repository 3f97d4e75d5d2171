"""Compares an edited file with what the edits should have left, and names the difference in plain words."""

import json
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from contextlib import suppress
from itertools import chain, zip_longest
from typing import Any, NamedTuple

import msgspec

from effectcheck.compare.edit_predictions import BY_LINE, Edit, Prediction, Predictor, TooMany
from effectcheck.compare.indentation import SPACE, indent
from effectcheck.core.documents import STRAY_BYTE, Unreadable, decode
from effectcheck.core.observation import Undecidable

_UNREADABLE = re.compile("[\udc80-\udcff\ufffd]+")
_OTHER_NAMES = {"oldText": "old", "newText": "new"}
_SHOWN_CHARS = 80
_LOOSE = "the old text matched only loosely, so the spacing of the new text cannot be predicted"


class Fault(NamedTuple):
    words: str
    """The rest of a sentence that starts with the file's name."""
    has_edits: bool
    """Whether the edits were made, so that the fault is damage beside them."""
    line: int = 0
    """Where the file first differs, if the words quote that line."""


def fault(before: bytes, given: list[Any], after: bytes) -> Fault | None:
    """None if the file is just what the edits should leave. Raises `Undecidable`."""
    edits = _edits(given)
    old, new = _text(before), _text(after)
    was_wide, is_wide = (data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) for data in (before, after))
    if (was_wide or is_wide) and before[:2] != after[:2]:
        return Fault("was UTF-16 text, and no longer is" if was_wide else "became UTF-16 text", has_edits=False)
    try:
        return _compare(old, Predictor(old, edits), new)
    except TooMany:
        raise Undecidable("there are too many ways to apply these edits to a file of this size") from None


def difference(expected: bytes, after: bytes) -> Fault | None:
    """How the file differs from the one text that is right, or None if it does not."""
    wanted, found = _text(expected), _text(after)
    if _normalised(wanted) == _normalised(found) and (lost := _lost_form(wanted, found)):
        return Fault(f"has your edit, but {', and '.join(lost)}", has_edits=True)
    if wanted == found:
        return None if expected == after else Fault("has your edit, but in another encoding", has_edits=True)
    return _first_difference(wanted, found)


def fits_several_places(before: bytes, given: list[Any]) -> bool:
    """Whether an edit that replaces one match leaves other matches behind."""
    with suppress(TooMany):
        return Predictor(_text(before), _edits(given)).ambiguous_edit() is not None
    return False


def _text(data: bytes) -> str:
    """Bytes that are not text are kept apart, so that a tool which loses them is caught."""
    try:
        return decode(data, exact=True)
    except Unreadable:
        return data.decode(errors="surrogateescape")


def _edits(given: list[Any]) -> list[Edit]:
    try:
        named = [{_OTHER_NAMES.get(key, key): value for key, value in edit.items()} for edit in given]
        return msgspec.convert(named, list[Edit])
    except (AttributeError, msgspec.ValidationError):
        raise Undecidable("an edit is not a pair of an old and a new text, with a known `matches`") from None


def _compare(before: str, predictor: Predictor, after: str) -> Fault | None:
    likely = []
    for prediction in predictor.likely():
        if prediction.text == after and not prediction.doubtful:
            if predictor.ambiguous_edit(among="only"):
                raise Undecidable("the old text fits several places, where the tool should take only one")
            return None
        likely.append(prediction)
    if any(prediction.text == after for prediction in likely):
        raise Undecidable("the new text has the file's line ends, not the ones that you gave")
    if not likely:
        state = "is unchanged" if after == before else "changed all the same"
        raise Undecidable(f"the text to replace was not in the file, which {state}")
    if any(prediction.guessed and _only_guesses_differ(prediction, after) for prediction in likely):
        raise Undecidable(_LOOSE)
    return _what_is_wrong(before, likely, predictor, after)


def _what_is_wrong(before: str, likely: list[Prediction], predictor: Predictor, after: str) -> Fault:
    normalised = _normalised(after)
    damaged = [prediction for prediction in likely if _normalised(prediction.text) == normalised]
    try:
        if any(prediction.text == after for prediction in predictor.others()):
            raise Undecidable("the old text occurs more than once, and not just its first occurrence was replaced")
    except TooMany:
        if not damaged and after != before:  # an unchanged or damaged file is wrong whichever match was meant
            raise
    if after == before:
        return Fault("is unchanged: your edit is not in it", has_edits=False)
    if damaged:
        return _damage(before, damaged, after)
    if normalised != _normalised(before):
        stripped, texts = _stripped_lines(normalised), [prediction.text for prediction in likely]
        for prediction in chain(likely, (other for other in predictor.others() if other.text not in texts)):
            predictor.spend(prediction.text, BY_LINE)
            if _stripped_lines(_normalised(prediction.text)) == stripped:
                return _damage(before, [prediction], after)
    return _first_difference(likely[0].text, after)


def _normalised(text: str) -> str:
    """Without what careless reading and writing changes: line ends, a byte order mark, undecodable bytes."""
    text = text.replace("\r\n", "\n").removeprefix("\ufeff").removesuffix("\n")
    return text if text.isascii() else _UNREADABLE.sub("", text)


def _stripped_lines(text: str) -> list[str]:
    return [line.strip(SPACE) for line in text.split("\n")]


def _only_guesses_differ(prediction: Prediction, after: str) -> bool:
    pairs = zip_longest(prediction.text.split("\n"), after.split("\n"), fillvalue="\0")
    return all(a == b or _may_differ(prediction, a, b) for a, b in pairs)


def _may_differ(prediction: Prediction, expected: str, found: str) -> bool:
    """Whether two lines differ only in spacing that a loose match does not settle."""
    if expected.strip(SPACE) in prediction.guessed:
        return expected.strip(SPACE) == found.strip(SPACE)
    return expected.rstrip(SPACE) == found.rstrip(SPACE) and f"{expected.strip(SPACE)} " in prediction.guessed


def _damage(before: str, predictions: list[Prediction], after: str) -> Fault:
    """Names the damage, given predictions that differ from `after` only in line ends, encoding or spacing."""
    expected = min(predictions, key=lambda prediction: abs(prediction.text.count("\r\n") - before.count("\r\n")))
    respaced = _normalised(expected.text) != _normalised(after)
    found = _lost_form(expected.text, after) + (_lost_spacing(expected, after) if respaced else [])
    if found:
        return Fault(f"has your edit, but {', and '.join(found)}", has_edits=True)
    if respaced:
        raise Undecidable(_LOOSE)
    return _first_difference(expected.text, after)


def _lost_form(expected: str, after: str) -> list[str]:
    found = []
    crlf, kept = expected.count("\r\n"), after.count("\r\n")
    if expected.endswith("\n") != after.endswith("\n"):
        found.append("its last line end was removed" if expected.endswith("\n") else "a line end was added at its end")
        crlf, kept = crlf - expected.endswith("\r\n"), kept - after.endswith("\r\n")
    if kept < crlf:
        share = f"{crlf - kept} of its {crlf}" if kept else f"its {crlf}"
        found.append(f"{share} CRLF line {'end' if crlf == 1 else 'ends'} became LF")
    elif kept > crlf:
        found.append(f"{kept - crlf} of its LF line ends became CRLF")
    if expected.startswith("\ufeff") != after.startswith("\ufeff"):
        found.append("a byte order mark was added" if after.startswith("\ufeff") else "its byte order mark was removed")
    if (lost := STRAY_BYTE.subn("", expected)[1] - STRAY_BYTE.subn("", after)[1]) > 0:
        fate = "replaced by U+FFFD" if after.count("\ufffd") > expected.count("\ufffd") else "removed"
        found.append(
            f"{'1 byte that is not UTF-8 was' if lost == 1 else f'{lost} bytes that are not UTF-8 were'} {fate}"
        )
    return found


def _lost_spacing(expected: Prediction, after: str) -> list[str]:
    pairs = enumerate(zip(_normalised(expected.text).split("\n"), _normalised(after).split("\n"), strict=True), 1)
    wrong = [(number, a, b) for number, (a, b) in pairs if a != b and not _may_differ(expected, a, b)]
    if not wrong:
        return []
    number, wanted, found = wrong[0]
    more = f" ({len(wrong)} lines differ in their spacing)" if len(wrong) > 1 else ""
    if indent(wanted) == indent(found):
        return [f"the space at the end of line {number} changed{more}"]
    return [f"line {number} is indented by {_width(found)} where it should be by {_width(wanted)}{more}"]


def _width(line: str) -> str:
    space = indent(line)
    counts = {"tab": space.count("\t"), "space": space.count(" "), "other blank": len(re.sub("[ \t]", "", space))}
    return " and ".join(f"{n} {kind}{'s' * (n > 1)}" for kind, n in counts.items() if n) or "nothing"


def _first_difference(expected: str, after: str) -> Fault:
    pairs = enumerate(zip_longest(expected.split("\n"), after.split("\n")), 1)
    number, wanted, found = next((number, a, b) for number, (a, b) in pairs if a != b)
    same = next((i for i, (a, b) in enumerate(zip_longest(wanted or "", found or "")) if a != b), 0)
    start = max(0, same - _SHOWN_CHARS // 2)

    def show(line: str | None) -> str:
        if line is None:
            return "missing"
        part = STRAY_BYTE.sub("\ufffd", line[start : start + _SHOWN_CHARS])
        return json.dumps("…" * (start > 0) + part + "…" * (len(line) > start + _SHOWN_CHARS), ensure_ascii=False)

    words = f"is not what your edit should leave: line {number} should be {show(wanted)}, but is {show(found)}"
    return Fault(words, has_edits=False, line=number)
