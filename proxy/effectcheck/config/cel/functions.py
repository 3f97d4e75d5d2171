"""The functions that every expression has, beyond CEL's own."""

import hashlib
from collections.abc import Callable
from decimal import Decimal, localcontext
from typing import Any

from effectcheck.compare.answers import id_in, thing_in
from effectcheck.compare.comparing import differences
from effectcheck.compare.urls import path_parameters
from effectcheck.core.observation import Undecidable


def decimal_sum(numbers: list[Any]) -> int | float:
    """Adds as people do, so that 0.1 + 0.2 is 0.3."""
    if not all(type(number) in (int, float) for number in numbers):
        raise Undecidable("sum() was given something that is not a number")
    if all(type(number) is int for number in numbers):
        return int(sum(numbers))
    with localcontext(prec=100):
        terms = [Decimal(repr(number)) for number in numbers]
        total = sum(terms, Decimal())
        if any(term and float(total - term) == float(total) for term in terms):
            raise Undecidable("sum() would lose a number altogether, since the others are so much larger")
        return float(total)


def sha256(value: str | bytes) -> str:
    return hashlib.sha256(value.encode() if isinstance(value, str) else value).hexdigest()


def undecidable(cause: str) -> bool:
    raise Undecidable(cause)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "differences": differences,
    "id_in": id_in,
    "path_parameters": path_parameters,
    "sha256": sha256,
    "sum": decimal_sum,
    "thing_in": thing_in,
    "undecidable": undecidable,
}
