"""Python data into values that the CEL library takes without loss."""

from collections.abc import Iterable, Mapping
from types import NoneType
from typing import Any

from effectcheck.config.cel.reads import Trie
from effectcheck.core.observation import Absent, Found, Unavailable, Undecidable, as_data

MAX_VALUES = 1_000_000
"""In the lists and maps that one evaluation reads. They are copied on the event loop."""

EXACT_DOUBLE = 2**53

_SHORT = 100


class Unseen(Exception):
    """The expression reads something that could not be looked at."""


class Converter:
    """Converts the data of one evaluation. The library copies all that it is given, so it gets only what is read."""

    def __init__(self, makes: Iterable[type] = ()) -> None:
        """`makes` are the types of the numbers that the expression makes itself, which may be large too."""
        self._large = set(makes)
        self._values = 0

    def convert(self, value: Any, keep: Trie | None = None) -> Any:
        if isinstance(value, str):
            return _text(value)
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, (int, float)):
            return self._number(value)
        if isinstance(value, (list, tuple)):
            self._count(len(value))
            if len(value) > _SHORT and _needs_no_care(value):
                return list(value)
            return [self.convert(item) for item in value]
        if isinstance(value, (dict, Mapping)):  # late, since to ask for an abstract class is slow
            self._count(len(keep or value))
            return {
                _key(key): self.convert(item, None if keep is None else keep[key])
                for key in (value if keep is None else keep)
                if key in value and not isinstance(item := value[key], Absent)
            }
        if isinstance(value, bytes | bytearray):
            return _wrapped("BytesValue", bytes(value)) if b"\0" in value else bytes(value)
        if isinstance(value, Unavailable):
            raise Unseen(value.cause)
        if isinstance(value, Undecidable):
            raise Undecidable(str(value))
        raise Undecidable(f"a value of type {type(value).__name__} is not plain data")

    def observations(self, seen: Mapping[str, Any], keep: Trie | None) -> dict[str, Any]:
        return {
            name: self.convert(
                as_data(seen[name]) if isinstance(seen[name], Found | Absent) else seen[name],
                None if keep is None else keep[name],
            )
            for name in (seen if keep is None else keep)
        }

    def _count(self, values: int) -> None:
        self._values += values
        if self._values > MAX_VALUES:
            raise Undecidable(f"an expression reads over {MAX_VALUES:,} values")

    def _number(self, value: int | float) -> int | float:
        kind = int if isinstance(value, int) else float
        if abs(value) >= EXACT_DOUBLE:
            # The library compares an int with a double as doubles, so 2**53 + 1 would equal 2.0**53.
            self._large.add(kind)
            if len(self._large) > 1:
                raise Undecidable("whole and fractional numbers this large cannot be compared exactly")
            if kind is int and not -(2**63) <= value < 2**64:
                raise Undecidable("a whole number does not fit in 64 bits")
        return kind(value)


def _needs_no_care(items: list[Any] | tuple[Any, ...]) -> bool:
    """Whether a column is only small numbers, or only plain texts and nulls. That is quicker to ask of all at once."""
    types = set(map(type, items))
    if types <= {int, float}:
        return not any(map(float(EXACT_DOUBLE).__le__, map(abs, items)))
    texts = list(filter(None, items)) if types <= {str, NoneType} else None
    return texts is not None and all(map(str.isascii, texts)) and not any("\0" in text for text in texts)


def _text(value: str) -> Any:
    if not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError:
            raise Undecidable("a text holds half of a surrogate pair") from None
    return _wrapped("StringValue", value) if "\0" in value else str(value)


def _key(key: Any) -> Any:
    if isinstance(key, str) and not isinstance(_text(key), str):
        raise Undecidable("a key holds a NUL character")
    return key


def _wrapped(wrapper: str, value: str | bytes) -> Any:
    # The library cuts a bare value at its first NUL, so "a\0b" would equal "a\0c".
    from google.protobuf import wrappers_pb2

    return getattr(wrappers_pb2, wrapper)(value=value)


def plain(value: Any) -> Any:
    """A result of the library as plain data."""
    if isinstance(value, bytearray):
        return bytes(value)
    if isinstance(value, list):
        if len(value) > _SHORT and set(map(type, value)).isdisjoint((bytearray, list, dict)):
            return value
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return value
