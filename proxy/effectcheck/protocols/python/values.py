"""Python objects as the plain data that rules read, and back."""

import dataclasses
from collections.abc import Mapping, Set
from contextlib import suppress
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any

import msgspec

from effectcheck.core.observation import Unavailable

_PLAIN = (str, int, float, bool, bytes, type(None))


def to_data(value: Any, *, only_set: bool = False) -> Any:
    """A copy, since the program goes on changing its objects. A part that is not data is `Unavailable`.

    With `only_set`, a pydantic model gives only the fields that it was given.
    """
    try:
        return _data(value, only_set)
    except Exception as error:  # such as a list that holds itself
        return Unavailable(f"a {type(value).__name__} could not be read: {type(error).__name__}")


def from_data(data: Any, annotation: Any) -> Any:
    """The value for a parameter. Raises `ValueError` if the data does not fit its annotation."""
    try:
        return msgspec.convert(data, annotation, strict=False, dec_hook=_construct)
    except TypeError:  # an annotation that msgspec does not know
        return data


def _construct(kind: Any, data: Any) -> Any:
    if hasattr(kind, "model_validate"):
        return kind.model_validate(data)
    return data if isinstance(data, kind) else kind(data) if issubclass(kind, PurePath | str | int) else data


def _data(value: Any, only_set: bool) -> Any:
    if type(value) in _PLAIN:
        return value
    if isinstance(value, Enum):
        return _data(value.value, only_set)
    if (fields := _fields(value, only_set)) is not None:
        return {str(_data(key, only_set)): _data(item, only_set) for key, item in fields.items()}
    if isinstance(value, list | tuple):
        return [_data(item, only_set) for item in value]
    if isinstance(value, Set):
        return sorted((_data(item, only_set) for item in value), key=repr)
    if isinstance(value, Decimal):
        return _number(value)
    if hasattr(type(value), "model_dump"):  # a root model, which is a list or a single value
        return _data(value.root, only_set)
    if isinstance(value, PurePath | str):
        return str(value)
    for kind in (int, float):
        if isinstance(value, kind):
            return kind(value)
    with suppress(TypeError):
        return msgspec.to_builtins(value, builtin_types=[bytes])  # dates, times and UUIDs
    return Unavailable(f"a value of type {type(value).__name__} is not plain data")


def _fields(value: Any, only_set: bool) -> Mapping[Any, Any] | None:
    """The fields of a mapping, a dataclass, a model or another record. Anything else gives None."""
    kind = type(value)
    if isinstance(value, Mapping):
        return value
    if dataclasses.is_dataclass(kind):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(kind)}
    if hasattr(kind, "model_dump"):
        dumped = value.model_dump(exclude_unset=only_set)
        return dumped if isinstance(dumped, dict) else None
    if isinstance(value, msgspec.Struct):
        return msgspec.structs.asdict(value)
    if hasattr(kind, "_asdict"):  # a named tuple, or a row of SQLAlchemy
        return dict(value._asdict())
    return dict(value) if kind.__module__ == "sqlite3" and kind.__name__ == "Row" else None


def _number(value: Decimal) -> int | float | Unavailable:
    if value.is_finite() and value == value.to_integral_value():
        return int(value)
    exact = value.is_nan() or Decimal(repr(float(value))) == value
    return float(value) if exact else Unavailable("a Decimal has more digits than a float")
