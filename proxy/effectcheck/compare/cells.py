"""Whether two cells say the same, when one may be a CSV file's text and the other a database's number."""

import math
import re
import unicodedata
from decimal import Decimal
from typing import Any

from effectcheck.compare.likeness import as_time
from effectcheck.core.observation import Undecidable
from effectcheck.core.patterns import lazy_pattern

Number = int | float | Decimal

_PLAIN = lazy_pattern(r"-?(?:0|[1-9][0-9]{0,99}|(?=\.))(\.[0-9]{1,100})?([eE][+-]?[0-9]{1,2})?")
_PLAIN_LINES = lazy_pattern(r"(?:-?(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?\n)*+")
_POINT = lazy_pattern(r"-?[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?")
_COMMA = lazy_pattern(r"-?(?:0|[1-9][0-9]*|[1-9][0-9]{0,2}(?:\.[0-9]{3})+)(?:,[0-9]+)?")
_EITHER = lazy_pattern(r"-?[1-9][0-9]{0,2}[.,][0-9]{3}")
"""Its mark may be a decimal one, or may separate thousands."""
_ZERO_PADDED = lazy_pattern(r"-?0[0-9]+(?:\.[0-9]+)?")
_FLAGS = {"true": True, "false": False}
_WORDS = {
    None: ("null", "none", "nan", "n/a", "na", "\\n"),
    True: ("true", "t", "yes", "y"),
    False: ("false", "f", "no", "n"),
}
_FAITHFUL_DIGITS = 15  # a double gives back any number with no more digits than this


def number_in(text: str) -> Number | None:
    """The number, if the text spells just one and says no more than it. "01234" says more, and "1,234" spells two."""
    if plain := _PLAIN.fullmatch(text):
        if not plain.lastindex:
            return int(text)
        if len(text) <= _FAITHFUL_DIGITS and plain.lastindex == 1:
            return float(text)
        exact = Decimal(text)
        return float(text) if Decimal(repr(float(text))) == exact else exact
    if _EITHER.fullmatch(text):
        return None
    if _POINT.fullmatch(text):
        return number_in(text.replace(",", ""))
    if _COMMA.fullmatch(text) and not text.lstrip("-").isdigit():
        return number_in(text.replace(".", "").replace(",", "."))
    return None


def with_numbers(cells: list[Any]) -> list[Any]:
    """The cells, with each text that spells a number made that number."""
    types = set(map(type, cells))
    if str not in types:
        return cells
    if types == {str} and max(map(len, cells)) <= _FAITHFUL_DIGITS:
        # Most columns hold only short, plain numbers, and to check them at once takes a fifth of the time.
        lines = "\n".join(cells) + "\n"
        if lines.count("\n") == len(cells) and _PLAIN_LINES.fullmatch(lines):
            return list(map(float if "." in lines else int, cells))
    return [cell if type(cell) is not str or (number := number_in(cell)) is None else number for cell in cells]


def numbers_in(cells: list[Any]) -> list[Number]:
    """The cells as numbers that can be added up. Raises `Undecidable` if one is not plainly a number."""
    numbers = with_numbers(cells)
    if not {int, float, Decimal}.issuperset(map(type, numbers)):
        raise Undecidable("sum() was given something that is not a number, or is an unclear one such as 1,234")
    texts = [cell for cell in cells if type(cell) is str]
    if any(text.rfind(",") > text.rfind(".") for text in texts if "," in text) and any(map(_EITHER.fullmatch, texts)):
        raise Undecidable("sum() was given decimal commas, and a number whose point may separate thousands")
    return numbers


def compare_cells(one: Any, other: Any) -> bool | None:
    """True if they are the same, false if they differ, and None if they may be one value that is written two ways."""
    if one == other:
        return True
    text, value = (one, other) if type(one) is str else (other, one)
    if type(text) is not str:
        return None if _is_close(one, other) or (one != one and other != other) else False  # the second is for NaN
    if type(value) is str:
        return _compare_texts(text, value)
    if value is None:  # a CSV file has no other way to write it
        return True if not text else None if text.strip().lower() in ("", *_WORDS[None]) else False
    if isinstance(value, int | float):
        return _compare_number(text, value)
    return None  # bytes, a list or a map can be written in many ways


def _compare_number(text: str, value: int | float) -> bool | None:
    number = number_in(text)
    if number == value or (isinstance(value, bool) and _FLAGS.get(text.lower()) is value):
        return True
    if number is not None:
        as_thousands = _EITHER.fullmatch(text) and int(text.replace(".", "")) == value
        return None if as_thousands or _is_close(number, value) else False
    if value in (0, 1) and text.strip().lower() in _WORDS[bool(value)]:
        return None
    if not math.isfinite(value):
        return None
    if _ZERO_PADDED.fullmatch(text) or not re.search(r"\d", text):
        return False
    # With a currency, a unit or spaces, the digits are still the same.
    return None if _significant_digits(text) == _significant_digits(format(value, ".15g")) else False


def _compare_texts(one: str, other: str) -> bool | None:
    if _plainly(one) == _plainly(other):
        return None
    if (number := number_in(one)) is not None and number == number_in(other):
        return None  # as amounts they are the same, and as versions 1.10 and 1.1 are not
    times = as_time(one), as_time(other)
    if times[0] and times[1]:
        if one.replace(" ", "T", 1).replace("+00:00", "Z") == other.replace(" ", "T", 1).replace("+00:00", "Z"):
            return True
        return None if times[0] == times[1] or times[0].replace(tzinfo=None) == times[1].replace(tzinfo=None) else False
    # The other may be the same day in a local form, such as 01/02/2024.
    return None if any(times) and re.search(r"\d", other if times[0] else one) else False


def _is_close(one: Any, other: Any) -> bool:
    """Binary arithmetic leaves 0.30000000000000004 where a person writes 0.3."""
    are_numbers = isinstance(one, Number) and isinstance(other, Number)
    return are_numbers and float in (type(one), type(other)) and math.isclose(one, other, rel_tol=1e-14)


def _plainly(text: str) -> str:
    """The text with its spacing, line ends and Unicode form normalised, since a person would not see those."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def _significant_digits(text: str) -> str:
    return re.sub(r"\D", "", unicodedata.normalize("NFKC", text)).strip("0")
