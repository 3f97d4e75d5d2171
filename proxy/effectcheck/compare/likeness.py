"""Whether a stored value is the one that was sent, is merely similar to it, or is plainly another.

Only `_is_same` and `of_reference` can lead to VERIFIED, so they accept nothing but conversions that lose nothing. All
the rest only keeps a server that normalises its values from being blamed for it.
"""

import base64
import html
import json
import math
import re
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from enum import IntEnum
from typing import Any

from effectcheck.core.patterns import lazy_pattern


class Likeness(IntEnum):
    """From best to worst."""

    SAME = 0
    SIMILAR = 1
    OTHER = 2


REFERENCES = ("id", "uuid", "uid", "pk", "number", "key", "code", "slug", "login", "username", "name", "email", "url")
"""The fields by which a call may point at a thing that a read shows whole."""
_HANDLES = ("key", "code", "slug", "login", "username")

_NUMBER = lazy_pattern(r"[-+]?\d{1,40}(\.\d{1,40})?([eE][-+]?\d{1,3})?", re.ASCII)
_PLAIN_NUMBER = lazy_pattern(r"-?(0|[1-9]\d*)(\.\d+)?", re.ASCII)
_TIME = lazy_pattern(r"\d{4}-\d\d-\d\d([Tt ]\d\d:\d\d(:\d\d(?P<fraction>[.,]\d{1,12})?)?[^.,]{0,8})?", re.ASCII)
_UUID = lazy_pattern(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_MEASURE = lazy_pattern(r"(PT?|[-+($€£])?\d([\d ().,:/+-]|[A-Za-z%]{1,4}(?![A-Za-z])){0,40}", re.ASCII)
"""A number with units or punctuation: an amount, a duration, a time of day or a phone number."""
_SECONDS = lazy_pattern(r"\d{1,20}(\.\d{1,9})?s", re.ASCII)
_TAG = lazy_pattern(r"</?[a-zA-Z][^<>]*>")
_MASKED = lazy_pattern(r"\*{3}|•{3}|(?i:redacted)")
_FLAGS = {True: ("1", "true", "t", "on", "yes", "y"), False: ("0", "false", "f", "off", "no", "n")}
_WIDEST_ZONE = timedelta(hours=14)


def likeness(sent: Any, seen: Any) -> Likeness:
    """Of two values that are neither null, lists nor maps."""
    return Likeness.SAME if _is_same(sent, seen) else Likeness.SIMILAR if _is_similar(sent, seen) else Likeness.OTHER


def of_reference(sent: str | int, seen: dict[Any, Any]) -> Likeness:
    """The call points at a thing, and the read shows that thing whole."""
    keys = [seen[name] for name in REFERENCES if isinstance(seen.get(name), str | int)]
    if str(sent) in map(str, keys):
        # A name need not be unique, so it proves nothing of a thing that goes by another handle.
        matches = {name for name in REFERENCES if str(seen.get(name)) == str(sent)}
        handles = {letters(seen[name]) for name in _HANDLES if isinstance(seen.get(name), str)}
        if matches == {"name"} and handles - {letters(str(sent)), ""}:
            return Likeness.SIMILAR
        # Of a thing's `id` and its `number`, either could be the one that was meant.
        numbers = {str(key) for key in keys if type(key) is int}
        return Likeness.SIMILAR if str(sent).isdigit() and numbers - {str(sent)} else Likeness.SAME
    elsewhere = any(letters(str(sent)) == letters(str(value)) for value in seen.values())
    own = seen.get("id")
    is_an_id = type(own) is type(sent) and (isinstance(sent, int) or len(str(own)) == len(sent))
    return Likeness.OTHER if is_an_id and not elsewhere else Likeness.SIMILAR


def may_follow(sent: Any, before: Any, seen: Any) -> bool:
    """Whether a changed value may be what the server made of the one that was sent: it appended, added or capped it."""
    if isinstance(seen, str) and isinstance(before, str) and before and seen == f"{before}{sent}":
        return True
    if all(isinstance(one, str) and _SECONDS.fullmatch(one) for one in (sent, seen)) and seen != "0s":
        return True  # gRPC servers keep a duration within bounds of their own
    wanted, old, new = map(as_number, (sent, before, seen))
    if wanted is None or old is None or new is None or old in (wanted, new):
        return False
    return min(old, wanted) < new < max(old, wanted) or abs(new - old) == abs(wanted)


def as_number(value: Any) -> Decimal | None:
    """A number, or a text that spells one, as a `Decimal`. Anything else gives None."""
    text = repr(value) if type(value) in (int, float) else value
    return Decimal(text) if isinstance(text, str) and _NUMBER.fullmatch(text) else None


def as_time(value: Any) -> datetime | None:
    if isinstance(value, str) and _TIME.fullmatch(value):
        with suppress(ValueError):
            return datetime.fromisoformat(value.upper().replace(" UTC", "Z"))
    return None


def letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text)).casefold()


def _is_same(sent: Any, seen: Any) -> bool:
    if isinstance(sent, bool):
        return repr(seen) in (repr(sent), repr(int(sent)), repr(json.dumps(sent)))
    if isinstance(seen, bool):
        return bool(sent == json.dumps(seen))
    if sent == seen or (sent != sent and seen != seen):  # the second is for NaN
        return True
    if isinstance(sent, str) and isinstance(seen, str):
        return _is_same_time(sent, seen) or (_UUID.fullmatch(sent) is not None and sent.lower() == seen.lower())
    if isinstance(sent, str):  # "01234" and "1.10" cannot be had back from a number
        return isinstance(seen, int | float) and sent == repr(seen)
    is_plain_number = isinstance(seen, str) and _PLAIN_NUMBER.fullmatch(seen) is not None
    return is_plain_number and as_number(sent) == Decimal(seen)


def _is_same_time(sent: str, seen: str) -> bool:
    """A date is no instant, and a time without a zone is none with one."""

    def exactly(text: str) -> tuple[datetime | None, bool, str]:
        form = _TIME.fullmatch(text)  # a datetime would cut nanoseconds off
        return as_time(text), len(text) == 10, ((form and form["fraction"]) or ".")[1:].rstrip("0")

    return as_time(sent) is not None and exactly(sent) == exactly(seen)


def _is_similar(sent: Any, seen: Any) -> bool:
    if isinstance(sent, bool) or isinstance(seen, bool):
        flag, other = (sent, seen) if isinstance(sent, bool) else (seen, sent)
        return str(other).lower() in _FLAGS[flag]
    if isinstance(sent, bytes) or isinstance(seen, bytes):
        return type(sent) is not type(seen)
    times, numbers = (as_time(sent), as_time(seen)), (as_number(sent), as_number(seen))
    if times[0] and times[1]:
        return _are_close_times(times[0], times[1], one_is_a_date=10 in (len(sent), len(seen)))
    if any(times):  # the other may be the same time as a number, or in words
        return re.search(r"\d{4}", str(seen if times[0] else sent)) is not None
    if numbers[0] is not None and numbers[1] is not None and str(sent).startswith("+") == str(seen).startswith("+"):
        return _are_close_numbers(numbers[0], numbers[1])
    return _are_similar_texts(str(sent), str(seen))


def _are_close_numbers(sent: Decimal, seen: Decimal) -> bool:
    """Equal in another spelling, kept in 32 bits, or rounded to cents or finer."""
    if sent == sent.to_integral_value():
        return sent == seen
    places = [max(2, -int(number.normalize().as_tuple().exponent)) for number in (sent, seen)]
    is_rounded = places[0] > places[1] and abs(sent - seen) < Decimal(10) ** -places[1]
    return is_rounded or math.isclose(sent, seen, rel_tol=2**-23)


def _are_close_times(sent: datetime, seen: datetime, *, one_is_a_date: bool) -> bool:
    """A server may cut a time to its second, its minute or its day, and take one without a zone to be in its own."""
    gap = abs(sent.replace(tzinfo=sent.tzinfo or UTC) - seen.replace(tzinfo=seen.tzinfo or UTC))
    if gap < timedelta(seconds=60 if not seen.second else 1) or (one_is_a_date and sent.date() == seen.date()):
        return True
    if (
        not one_is_a_date
        and gap < timedelta(days=1)
        and _is_at_midnight(seen, sent)
        and not _is_at_midnight(sent, sent)
    ):
        return True
    return (sent.tzinfo is None) != (seen.tzinfo is None) and gap <= _WIDEST_ZONE


def _is_at_midnight(time: datetime, other: datetime) -> bool:
    """Whether the time is midnight or a second before it, in its own zone or in the other time's."""
    shift = (other.utcoffset() or timedelta()) - (time.utcoffset() or timedelta())
    seconds = time.hour * 3600 + time.minute * 60 + time.second
    return any((seconds + one) % 86400 in (0, 86399) for one in (0, shift.total_seconds()))


def _are_similar_texts(sent: str, seen: str) -> bool:
    if not seen:
        return not sent.strip()
    if _MEASURE.fullmatch(sent) and _MEASURE.fullmatch(seen):
        # 1024Mi may be 1Gi, but 2Gi is not. A zero is what is left of a lost amount.
        forms = [re.sub(r"\d+", "0", text) for text in (sent, seen)]
        if forms[0] != forms[1] and re.search("[1-9]", seen):
            return True
        if re.findall("[1-9][0-9]*", sent) == re.findall("[1-9][0-9]*", seen):
            return True
    return (
        _MASKED.search(seen) is not None
        or letters(sent) == letters(seen)
        or _differ_as_html(sent, seen)
        or any(_decoded(one) == other.encode(errors="replace") for one, other in ((sent, seen), (seen, sent)))
        or _as_json(sent) == _as_json(seen) != ""
    )


def _differ_as_html(sent: str, seen: str) -> bool:
    """A server may escape a text, wrap it in tags or strip them. Where both have tags, those are data."""
    with suppress(ValueError):  # an entity with thousands of digits
        sent, seen = html.unescape(sent), html.unescape(seen)
    if not (_TAG.search(sent) and _TAG.search(seen)):
        sent, seen = _TAG.sub("", sent), _TAG.sub("", seen)
    return letters(sent) == letters(seen) != ""


def _decoded(text: str) -> bytes | None:
    with suppress(ValueError):
        return base64.b64decode(text.replace("\n", ""), validate=True)
    return None


def _as_json(text: str) -> str:
    """The text as JSON with sorted keys and standard spacing, or empty if it is not JSON."""
    with suppress(ValueError, RecursionError):
        return json.dumps(json.loads(text), sort_keys=True)
    return ""
