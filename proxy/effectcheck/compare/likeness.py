"""Whether two plain values say the same, though a server wrote one of them in its own way."""

import base64
import html
import json
import re
import struct
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from enum import IntEnum
from itertools import pairwise
from typing import Any


class Likeness(IntEnum):
    """From best to worst."""

    SAME = 0
    LIKE = 1  # good enough if this call made it so; an older value could be as close
    UNSURE = 2
    OTHER = 3


REFERENCES = ("id", "uuid", "uid", "pk", "number", "key", "code", "slug", "login", "username", "name", "email", "url")
"""The fields by which a call may point at a thing that a read shows whole."""

_NUMBER = re.compile(r"[-+]?\d{1,40}(\.\d{1,40})?([eE][-+]?\d{1,3})?", re.ASCII)
_TIME = re.compile(r"\d{4}-\d\d-\d\d([Tt ]\d\d:\d\d.{0,24})?", re.ASCII)
_SECONDS = re.compile(r"\d{1,20}(\.\d{1,9})?s", re.ASCII)
_AMOUNT = re.compile(r"(PT?)?(\d{1,20}(\.\d{1,20})?[A-Za-z]{0,3}){1,6}", re.ASCII)
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_CLOCK = re.compile(r"(?:(\d{1,9}) (?:days?,? )?)?(\d{1,9}):([0-5]\d)(?::([0-5]\d(?:\.\d{1,9})?))?", re.ASCII)
_PERIOD = re.compile(r"P(?=.*\d)(?:(\d{1,9})D)?(?:T(?:(\d{1,9})H)?(?:(\d{1,9})M)?(?:(\d{1,9}(?:\.\d+)?)S)?)?", re.ASCII)
_UNITS = re.compile(r"(?=.)(?:(\d{1,9})d)?(?:(\d{1,9})h)?(?:(\d{1,9})m)?(?:(\d{1,9})s)?", re.ASCII)
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_CASELESS = re.compile(r"#[0-9a-f]{6}|[\w.+-]{1,64}@[\w-]+(\.[\w-]+)+|https?://[\w.:-]+/?", re.IGNORECASE | re.ASCII)
"""A colour, a mail address, or the URL of a whole site."""
_PHONE = re.compile(r"\+?[\d ()./-]{7,24}", re.ASCII)
_FLAGS = {True: (1, "1", "true", "t", "on", "yes", "y"), False: (0, "0", "false", "f", "off", "no", "n")}
_WIDEST_ZONE = timedelta(hours=14)


def likeness(sent: Any, seen: Any) -> Likeness:
    """Of two values that are neither null, lists nor maps."""
    if isinstance(sent, bool) or isinstance(seen, bool):
        flag, other = (sent, seen) if isinstance(sent, bool) else (seen, sent)
        return Likeness.SAME if (other.lower() if isinstance(other, str) else other) in _FLAGS[flag] else Likeness.OTHER
    if sent == seen or (sent != sent and seen != seen):  # the second is for NaN
        return Likeness.SAME
    times = _time(sent), _time(seen)
    if times[0] and times[1]:
        return _of_times(times[0], times[1], dated=len(sent) == 10 or len(seen) == 10)
    if _differ_by_a_country_code(sent, seen):
        return Likeness.UNSURE
    numbers = _number(sent), _number(seen)
    if numbers[0] is not None and numbers[1] is not None:
        found = _of_numbers(numbers[0], numbers[1])
        # As texts, "1.10" and "1.1" may be two versions, and "007" a code.
        return max(found, Likeness.LIKE) if isinstance(sent, str) and isinstance(seen, str) else found
    for time, number in zip(times, reversed(numbers), strict=True):
        if time and number is not None:
            return _of_epoch(time, number)
    if (of_spans := _of_spans(sent, seen)) is not None:
        return of_spans
    if (of_units := _of_units(sent, seen)) is not None:
        return of_units
    if isinstance(sent, bytes) or isinstance(seen, bytes):
        return Likeness.OTHER if type(sent) is type(seen) else Likeness.UNSURE
    return _of_texts(str(sent), str(seen))


def of_reference(sent: str | int, seen: dict[Any, Any]) -> Likeness:
    """The call points at a thing, and the read shows that thing whole."""
    keys = [seen[name] for name in REFERENCES if isinstance(seen.get(name), str | int)]
    alike = [key for key in keys if type(key) is type(sent)]
    if str(sent) in map(str, keys):
        # Of two numbers, either could be the one that was meant.
        return Likeness.LIKE if isinstance(sent, int) and set(alike) != {sent} else Likeness.SAME
    elsewhere = any(letters(str(sent)) == letters(str(value)) for value in seen.values())
    own = seen.get("id")
    is_an_id = type(own) is type(sent) and (isinstance(sent, int) or len(str(own)) == len(sent))
    return Likeness.OTHER if is_an_id and not elsewhere else Likeness.UNSURE


def times_said(phrase: str, text: str) -> int:
    """As whole words, so `open` is not in `reopened`."""
    pieces = text.split(phrase)
    return sum(not left[-1:].isalnum() and not right[:1].isalnum() for left, right in pairwise(pieces))


def is_duration(value: Any) -> bool:
    """In seconds, as protobuf writes one."""
    return isinstance(value, str) and _SECONDS.fullmatch(value) is not None


def is_later(one: Any, other: Any) -> bool:
    first, second = (time and time.replace(tzinfo=time.tzinfo or UTC) for time in map(_time, (one, other)))
    return first is not None and second is not None and first > second


def may_follow(sent: Any, before: Any, seen: Any) -> bool:
    """Whether a number was moved towards what was sent and stopped at a bound, or was moved by it."""
    wanted, old, new = map(_number, (sent, before, seen))
    if wanted is None or old is None or new is None or old in (wanted, new):
        return False
    return min(old, wanted) < new < max(old, wanted) or abs(new - old) == abs(wanted)


def letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text)).casefold()


def _differ_by_a_country_code(sent: Any, seen: Any) -> bool:
    """As `020 7946 0958` and `+442079460958` do."""
    if not all(isinstance(one, str) and _PHONE.fullmatch(one) for one in (sent, seen)):
        return False
    local, full = (letters(one).lstrip("0") for one in sorted((sent, seen), key=lambda one: one[0] == "+"))
    return (sent[0] == "+") != (seen[0] == "+") and full.endswith(local) and 0 < len(full) - len(local) <= 3


def _number(value: Any) -> Decimal | None:
    text = value if isinstance(value, str) else repr(value)
    return Decimal(text) if _NUMBER.fullmatch(text) else None


def _of_numbers(sent: Decimal, seen: Decimal) -> Likeness:
    if sent == seen:
        return Likeness.SAME
    if sent == sent.to_integral_value():
        return Likeness.OTHER
    with suppress(OverflowError):
        if struct.pack("f", float(sent)) == struct.pack("f", float(seen)):
            return Likeness.LIKE
    places = [max(2, -int(number.normalize().as_tuple().exponent)) for number in (sent, seen)]
    rounded = places[0] > places[1] and abs(sent - seen) < Decimal(10) ** -places[1]
    return Likeness.UNSURE if rounded else Likeness.OTHER


def _time(value: Any) -> datetime | None:
    if isinstance(value, str) and _TIME.fullmatch(value):
        with suppress(ValueError):
            return datetime.fromisoformat(value.upper().replace(" UTC", "Z"))
    return None


def _of_times(sent: datetime, seen: datetime, *, dated: bool) -> Likeness:
    gap = abs(sent.replace(tzinfo=sent.tzinfo or UTC) - seen.replace(tzinfo=seen.tzinfo or UTC))
    if not gap:
        return Likeness.SAME
    if gap < timedelta(seconds=1 if not seen.microsecond else 0.001):
        return Likeness.LIKE
    if dated and sent.date() == seen.date():
        return Likeness.UNSURE
    if not sent.tzinfo and sent == seen.replace(tzinfo=None):
        return Likeness.LIKE  # taken to be in the server's zone
    if not dated and gap < timedelta(days=1) and _is_at_an_edge(seen, sent) and not _is_at_an_edge(sent, sent):
        return Likeness.UNSURE  # only its day was kept
    one_has_no_zone = (sent.tzinfo is None) != (seen.tzinfo is None)
    return Likeness.UNSURE if one_has_no_zone and gap <= _WIDEST_ZONE else Likeness.OTHER


def _is_at_an_edge(time: datetime, other: datetime) -> bool:
    """Of a day, in its own zone or in the other's."""
    shift = (other.utcoffset() or timedelta()) - (time.utcoffset() or timedelta())
    seconds = time.hour * 3600 + time.minute * 60 + time.second
    return any((seconds + one) % 86400 in (0, 86399) for one in (0, shift.total_seconds()))


def _of_epoch(time: datetime, number: Decimal) -> Likeness:
    seconds = time.replace(tzinfo=time.tzinfo or UTC).timestamp()
    fits = any(abs(float(number) / unit - seconds) < 1 for unit in (1, 1e3, 1e6, 1e9))
    return Likeness.LIKE if fits else Likeness.OTHER if time.tzinfo else Likeness.UNSURE


def _of_spans(sent: Any, seen: Any) -> Likeness | None:
    """Of times of day and durations, as `09:30`, `1 02:00:00` or `PT90M`. One may be a number of seconds."""
    forms = [_CLOCK.fullmatch(str(value)) or _PERIOD.fullmatch(str(value)) for value in (sent, seen)]
    seconds = [_seconds(form) if form else _number(value) for form, value in zip(forms, (sent, seen), strict=True)]
    if not any(forms) or None in seconds:
        return None
    if seconds[0] == seconds[1]:
        return Likeness.SAME if all(forms) else Likeness.LIKE
    return Likeness.UNSURE if seen == f"00:{sent}" or not all(forms) else Likeness.OTHER


def _of_units(sent: Any, seen: Any) -> Likeness | None:
    """As `3h`, `3h0m0s` and 10800. Since an `m` need not be a minute, only the same span or a zero tells anything."""
    forms = [_UNITS.fullmatch(value) if isinstance(value, str) else None for value in (sent, seen)]
    if not any(forms) or (is_duration(sent) and is_duration(seen)):
        return None
    wanted, shown = (_seconds(form) if form else _number(one) for form, one in zip(forms, (sent, seen), strict=True))
    return Likeness.LIKE if wanted == shown else Likeness.OTHER if wanted and shown == 0 else None


def _seconds(form: re.Match[str]) -> Decimal:
    parts = zip(form.groups(), (86400, 3600, 60, 1), strict=True)
    return sum((Decimal(part or 0) * unit for part, unit in parts), Decimal())


def _of_texts(sent: str, seen: str) -> Likeness:
    if any(map(_CASELESS.fullmatch, (sent, seen))) and _bare(sent) == _bare(seen):
        return Likeness.LIKE
    if _UUID.fullmatch(sent) and sent.lower() == seen.lower():
        return Likeness.SAME
    if is_duration(sent) and is_duration(seen):
        return Likeness.SAME if Decimal(sent[:-1]) == Decimal(seen[:-1]) else Likeness.OTHER
    if (decoded := _base64(sent)) and decoded in (seen.encode(), _base64(seen)):
        return Likeness.LIKE
    if (document := _document(sent)) and document == _document(seen):
        return Likeness.LIKE
    if _AMOUNT.fullmatch(sent) and _AMOUNT.fullmatch(seen) and _units(sent) != _units(seen):
        return Likeness.UNSURE  # 1024Mi and 1Gi, 90s and 1m30s
    if _time(sent) and re.search(r"\d{4}", seen):
        return Likeness.UNSURE  # a time, in a form that is not known here
    masked = re.search(r"\*{3}|•{3}|(?i:redacted)", seen)
    alike = seen and (letters(sent) == letters(seen) or _differ_as_html(sent, seen))
    return Likeness.UNSURE if masked or alike else Likeness.OTHER


def _document(text: str) -> str:
    """JSON in a text, in one spelling. Its numbers stay as they are written, so that none is rounded."""
    if text.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.dumps(json.loads(text, parse_float=lambda number: {"\0": number}), sort_keys=True)
    return ""


def _differ_as_html(sent: str, seen: str) -> bool:
    """A server may escape a text, wrap it in tags or strip them. Where both have tags, those are data."""
    with suppress(ValueError):  # an entity with thousands of digits
        sent, seen = html.unescape(sent), html.unescape(seen)
    if not (_TAG.search(sent) and _TAG.search(seen)):
        sent, seen = _TAG.sub("", sent), _TAG.sub("", seen)
    return letters(sent) == letters(seen) != ""


def _bare(text: str) -> str:
    return text.removeprefix("#").removesuffix("/").lower()


def _units(amount: str) -> str:
    return re.sub(r"[\d.]", "", amount)


def _base64(text: str) -> bytes:
    try:
        return base64.b64decode(text.replace("\n", ""), validate=True)
    except ValueError:
        return b""
