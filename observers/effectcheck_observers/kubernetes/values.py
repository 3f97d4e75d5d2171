"""Whether two values are the same to Kubernetes, which stores many in a spelling of its own."""

import base64
import re
from contextlib import suppress
from datetime import datetime
from decimal import ROUND_UP, Decimal, localcontext
from typing import Any

from effectcheck.core.documents import Place

_QUANTITY = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+))(?:[eE]([-+]?\d{1,2})|([KMGTPE]i|[numkMGTPE]?))")
_POWERS_OF_TEN = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_MAPS_OF_QUANTITIES = frozenset(
    {"limits", "requests", "hard", "capacity", "overhead", "podFixed", "target", "minAllowed", "maxAllowed"}
    | {"default", "defaultRequest", "max", "min", "maxLimitRequestRatio"}
)
_QUANTITIES = frozenset({"sizeLimit", "divisor"})
_DURATION_PART = re.compile(r"(\d+(?:\.\d+)?)(ms|h|m|s)")
_MILLISECONDS = {"ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000}
_DURATION_KEY = re.compile("duration|interval|timeout|renewBefore", re.IGNORECASE)
_TIME_KEY = re.compile(".*(?:Time|Timestamp)|timeAdded")


def same(wanted: Any, live: Any, place: Place) -> bool:
    """It depends on the place: `1` equals `1000m` as a CPU limit, but not as a program's argument."""
    if isinstance(wanted, bool) or isinstance(live, bool):
        return wanted is live
    if wanted == live:
        return True
    key, parent = str(place[-1]), place[-2] if len(place) > 1 else ""
    with suppress(ValueError, TypeError, ArithmeticError):
        if key in _QUANTITIES or parent in _MAPS_OF_QUANTITIES:
            return _quantity(live) in _roundings(_quantity(wanted))
        if key == "caBundle":
            return same_bytes(wanted, live)
        if _TIME_KEY.fullmatch(key):
            return _instant(wanted) == _instant(live)
        if _DURATION_KEY.search(key):
            return _duration(wanted) == _duration(live)
    return False


def same_bytes(wanted: Any, live: Any) -> bool:
    """Base64 may be wrapped over lines."""
    with suppress(ValueError, TypeError):
        return base64.b64decode(wanted) == base64.b64decode(live)
    return False


def _quantity(value: Any) -> Decimal:
    if not (found := _QUANTITY.fullmatch(str(value).strip())):
        raise ValueError
    number, exponent, suffix = found.groups("")
    with localcontext(prec=100):
        if suffix.endswith("i"):
            return Decimal(number) * Decimal(1024) ** ("KMGTPE".index(suffix[0]) + 1)
        return Decimal(number).scaleb(int(exponent or _POWERS_OF_TEN[suffix]))


def _roundings(quantity: Decimal) -> list[Decimal]:
    """Every quantity is rounded up to a billionth, and most to a thousandth."""
    with localcontext(prec=100):
        return [quantity.quantize(Decimal(step), ROUND_UP) for step in ("1e-9", "1e-3")]


def _duration(text: str) -> Decimal:
    if not text or _DURATION_PART.sub("", text):
        raise ValueError
    return sum((Decimal(number) * _MILLISECONDS[unit] for number, unit in _DURATION_PART.findall(text)), Decimal())


def _instant(text: str) -> datetime:
    return datetime.fromisoformat(text).replace(microsecond=0)
