"""The functions that every expression has, beyond CEL's own."""

import hashlib
from collections.abc import Callable
from decimal import Decimal, localcontext
from typing import Any

from effectcheck.compare.answers import data_in, id_in, thing_in
from effectcheck.compare.cells import numbers_in
from effectcheck.compare.comparing import differences
from effectcheck.compare.keyed_rows import column, row_differences
from effectcheck.compare.set_fields import set_fields
from effectcheck.compare.stored import is_equivalent, is_stored, side_effects, values_at
from effectcheck.compare.urls import path_parameters
from effectcheck.core import documents
from effectcheck.core.observation import Undecidable


def decimal_sum(cells: list[Any]) -> int | float:
    """Adds as people do, so that 0.1 + 0.2 is 0.3."""
    numbers: list[Any] = numbers_in(cells)
    if set(map(type, numbers)) <= {int}:
        return int(sum(numbers))
    with localcontext(prec=100):
        terms = list(map(Decimal, map(str, numbers)))
        total = sum(terms, Decimal())
        if not total.is_finite():
            raise Undecidable("sum() was given something that is not a finite number")
        if (smallest := min(filter(None, terms), key=abs, default=0)) and float(total - smallest) == float(total):
            raise Undecidable("sum() would lose a number altogether, since the others are so much larger")
        return float(total)


def sha256(value: str | bytes) -> str:
    return hashlib.sha256(value.encode() if isinstance(value, str) else value).hexdigest()


def parse_json(text: str) -> Any:
    try:
        return documents.parse_json(text)
    except documents.Malformed:
        raise Undecidable("parse_json() was given a text that is not JSON") from None


def undecidable(cause: str) -> bool:
    raise Undecidable(cause)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "column": column,
    "data_in": data_in,
    "differences": differences,
    "id_in": id_in,
    "is_equivalent": is_equivalent,
    "is_stored": is_stored,
    "parse_json": parse_json,
    "path_parameters": path_parameters,
    "row_differences": row_differences,
    "set_fields": set_fields,
    "sha256": sha256,
    "side_effects": side_effects,
    "sum": decimal_sum,
    "thing_in": thing_in,
    "undecidable": undecidable,
    "values_at": values_at,
}
