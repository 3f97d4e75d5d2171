"""Reads values as PostgreSQL writes them.

Every type has a text, which is exact, while the driver's values are not: it has no year 10000, and takes a month for
30 days. The text is what is compared, and is read only when a row is shown or kept.
"""

import datetime
import re
from decimal import Decimal
from typing import Any

from msgspec.msgpack import Ext

from effectcheck_observers.sql.postgres import plain
from effectcheck_observers.watch.databases.cells import POSTGRES_TEXT

SETTINGS = """
SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = iso_8601; SET LOCAL TimeZone = UTC; SET LOCAL lc_monetary = 'C';
SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex; SET LOCAL search_path = pg_catalog;
SET LOCAL quote_all_identifiers = off; SET LOCAL standard_conforming_strings = on
"""
"""With these, a value or a definition has one text, whatever the defaults of the role or the database."""
AS_THEY_COME = frozenset({"bool", "int2", "int4", "int8", "float4", "float8", "text", "varchar", "bpchar", "bytea"})
"""The types whose values the driver gives exactly."""

_DIGITS_OF_A_DOUBLE = 15
_ARRAY_TOKEN = re.compile(r'[{}]|"(?:[^"\\]|\\.)*"|[^{},]+', re.DOTALL)
_INTERVAL = re.compile(r"P(?:(-?\d+)Y)?(?:(-?\d+)M)?(?:(-?\d+)D)?T?(?:(-?\d+)H)?(?:(-?\d+)M)?(?:(-?[\d.]+)S)?")
_UNIT_SECONDS = (365 * 86400, 30 * 86400, 86400, 3600, 60, 1)


def _interval(text: str) -> float:
    if not (found := _INTERVAL.fullmatch(text)):
        raise ValueError
    return sum(float(count or 0) * seconds for count, seconds in zip(found.groups(), _UNIT_SECONDS, strict=True))


_TIMES: dict[str, Any] = {
    "date": datetime.date,
    **dict.fromkeys(("time", "timetz"), datetime.time),
    **dict.fromkeys(("timestamp", "timestamptz"), datetime.datetime),
}
_READERS: dict[str, Any] = {
    **dict.fromkeys(("int2", "int4", "int8", "oid"), int),
    **dict.fromkeys(("float4", "float8"), float),
    "interval": _interval,
    "numeric": Decimal,
    "bool": lambda text: text == "t",
    "bytea": lambda text: bytes.fromhex(text[2:]),
}


def cell_of(kind: str, text: str) -> Any:
    """The value itself where it says all that the text does, so that a change of type alone changes no row."""
    if kind == "numeric" and len(text) <= _DIGITS_OF_A_DOUBLE:  # as `parse` would, but several times faster
        return int(number) if (number := float(text)).is_integer() else number
    if kind in ("json", "jsonb", "interval") or kind.endswith("[]"):
        return Ext(POSTGRES_TEXT, f"{kind}\0{text}".encode())
    if kind not in _READERS and kind not in _TIMES:
        return text
    value = parse(kind, text)
    if isinstance(value, (str, float)) or (isinstance(value, int) and -(2**63) <= value < 2**63):
        return value
    return Ext(POSTGRES_TEXT, f"{kind}\0{text.rstrip('0') if '.' in text else text}".removesuffix(".").encode())


def parse(kind: str, text: str) -> Any:
    """The value as the `sql` source gives it. What is not plain data there, such as a range, stays text."""
    if kind.endswith("[]"):
        return _array(kind.removesuffix("[]"), text)
    try:
        if kind in _TIMES:
            return _TIMES[kind].fromisoformat(text).isoformat()
        return plain(_READERS.get(kind, str)(text), kind)
    except ValueError:  # such as the date `infinity`
        return text


def _array(kind: str, text: str) -> Any:
    opened: list[list[Any]] = [[]]
    for token in _ARRAY_TOKEN.findall(text, text.index("{")):  # bounds may come first, as in [0:1]={7,8}
        if token == "{":
            opened.append([])
        elif token == "}":
            items = opened.pop()
            opened[-1].append(items)
        elif token.startswith('"'):
            opened[-1].append(parse(kind, re.sub(r"\\(.)", r"\1", token[1:-1], flags=re.DOTALL)))
        else:
            opened[-1].append(None if token == "NULL" else parse(kind, token))
    return opened[0][0]
