"""Messages to and from plain data. Unlike in protobuf's JSON, a 64-bit integer is a number and a zero is a value."""

import base64
import math
import re
import struct
from collections.abc import Mapping
from typing import Any, TypeVar

from google.protobuf import json_format, message_factory
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import DecodeError, Message

from effectcheck.core.observation import Unavailable

M = TypeVar("M", bound=Message)

_EXACT_DOUBLE = 2**53
_ANY = "google.protobuf.Any"
_TIMES = frozenset({"google.protobuf.Timestamp", "google.protobuf.Duration"})
_VALUE = "google.protobuf.Value"
_JSON = frozenset({"google.protobuf.Struct", _VALUE, "google.protobuf.ListValue"})
_WRAPPERS = frozenset(
    f"google.protobuf.{kind}Value"
    for kind in ("Double", "Float", "Int64", "UInt64", "Int32", "UInt32", "Bool", "String", "Bytes")
)
_INTEGERS = frozenset(
    {
        FieldDescriptor.CPPTYPE_INT32,
        FieldDescriptor.CPPTYPE_INT64,
        FieldDescriptor.CPPTYPE_UINT32,
        FieldDescriptor.CPPTYPE_UINT64,
    }
)


class Reading:
    """What is learnt in turning one message into data."""

    def __init__(self, max_values: float = math.inf) -> None:
        self.unknown_types: set[str] = set()
        """Of each `Any` that could not be unpacked."""
        self._max_values = self._room = max_values

    def too_many(self, count: int) -> Unavailable | None:
        """Unless there is room for so many more values. Two bytes can hold a message, whose every field is one."""
        if count > self._room:
            return Unavailable(f"the message holds over {self._max_values:,} values")
        self._room -= count
        return None


def to_data(message: Any, reading: Reading | None = None) -> Any:
    """By proto field names. A field that can be unset, and is, is left out. An `Any` of a type that is not known is
    unavailable."""
    reading = reading or Reading()
    name = message.DESCRIPTOR.full_name
    if name in _JSON:
        return _json(message, reading)
    if name in _WRAPPERS:
        return _value(message.DESCRIPTOR.fields[0], message.value, reading)
    if name == _ANY:
        return _unpacked(message, reading)
    if name in _TIMES:
        try:
            return message.ToJsonString()
        except ValueError:
            return Unavailable("a time is out of range")
    data: dict[str, Any] = {}
    for field in message.DESCRIPTOR.fields:
        if field.has_presence and not message.HasField(field.name):
            continue
        value = getattr(message, field.name)
        if not field.is_repeated:
            data[field.name] = _value(field, value, reading)
            continue
        entry = _map_value(field)
        kind = (entry or field).message_type
        if excess := reading.too_many(len(value) * (1 + len(kind.fields) if kind else 1)):
            data[field.name] = excess
        elif entry:
            data[field.name] = {key: _value(entry, value[key], reading) for key in sorted(value)}
        else:
            data[field.name] = [_value(field, item, reading) for item in value]
    return data


def to_message(kind: type[M], data: Any) -> M:
    """The reverse of `to_data`. Raises `ValueError`, which names the field and never its value."""
    message = kind()
    _fill(message, data, kind.DESCRIPTOR.name)
    return message


def _map_value(field: Any) -> Any:
    """The field of a map's values, or None if it is no map."""
    entry = field.message_type
    return entry.fields_by_name["value"] if field.is_repeated and entry and entry.GetOptions().map_entry else None


def _value(field: Any, value: Any, reading: Reading) -> Any:
    if field.message_type:
        return to_data(value, reading)
    if field.enum_type:
        known = field.enum_type.values_by_number.get(value)
        return known.name if known else value
    if field.cpp_type == FieldDescriptor.CPPTYPE_FLOAT and math.isfinite(value):
        return _as_written(value)
    return value


def _as_written(single: float) -> float:
    """0.1 in 32 bits reads 0.10000000149011612, which no rule would expect."""
    for digits in range(6, 10):
        short = float(f"{single:.{digits}g}")
        if struct.pack("f", short) == struct.pack("f", single):
            return short
    return single


def _json(message: Any, reading: Reading) -> Any:
    if message.DESCRIPTOR.name == "Struct":
        fields = message.fields
        return reading.too_many(len(fields)) or {key: _json(fields[key], reading) for key in sorted(fields)}
    if message.DESCRIPTOR.name == "ListValue":
        return reading.too_many(len(message.values)) or [_json(item, reading) for item in message.values]
    kind = message.WhichOneof("kind")
    if kind in (None, "null_value"):
        return None
    value = getattr(message, kind)
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) < _EXACT_DOUBLE else value
    return _json(value, reading) if isinstance(value, Message) else value


def _packed_type(holder: Any, type_url: str) -> Any:
    descriptor = holder.DESCRIPTOR.file.pool.FindMessageTypeByName(type_url.rpartition("/")[2])
    return message_factory.GetMessageClass(descriptor)


def _has_own_form(message: Any) -> bool:
    return message.DESCRIPTOR.full_name in {_ANY, *_TIMES, *_JSON, *_WRAPPERS}


def _unpacked(message: Any, reading: Reading) -> Any:
    if not message.type_url:
        return {}
    try:
        inner = _packed_type(message, message.type_url).FromString(message.value)
    except KeyError:
        reading.unknown_types.add(message.type_url.rpartition("/")[2])
        return Unavailable("an Any holds a message of a type that is not known")
    except DecodeError:
        return Unavailable("an Any does not hold the message that it names")
    data = to_data(inner, reading)
    return {"@type": message.type_url, **({"value": data} if _has_own_form(inner) else data)}


class _Misfit(ValueError):
    pass


def _fill(message: Any, data: Any, place: str) -> None:
    name = message.DESCRIPTOR.full_name
    try:
        if name in _JSON or name in _TIMES:
            json_format.ParseDict(_as_json(data), message)
        elif name in _WRAPPERS:
            message.value = _scalar(message.DESCRIPTOR.fields[0], data)
        elif name == _ANY:
            inner = _packed_type(message, data["@type"])()
            fields = {key: item for key, item in data.items() if key != "@type"}
            _fill(inner, fields["value"] if _has_own_form(inner) else fields, place)
            message.type_url, message.value = data["@type"], inner.SerializeToString()
        else:
            message.SetInParent()
            for key, value in data.items():
                _set(message, key, value, f"{place}.{key}")
    except _Misfit:
        raise
    except (TypeError, ValueError, KeyError, AttributeError, json_format.ParseError):
        raise _Misfit(f"{place} is not a valid {name}") from None


def _set(message: Any, key: str, value: Any, place: str) -> None:
    descriptor = message.DESCRIPTOR
    field = descriptor.fields_by_name.get(key) or descriptor.fields_by_camelcase_name.get(key)
    field = field or next((other for other in descriptor.fields if other.json_name == key), None)
    if field is None:
        raise _Misfit(f"{place} is not a field; there are {', '.join(descriptor.fields_by_name) or 'none'}")
    if value is None and (field.is_repeated or not field.message_type or field.message_type.full_name != _VALUE):
        return
    if field.containing_oneof and message.WhichOneof(field.containing_oneof.name) not in (None, field.name):
        raise _Misfit(f"{place} is given beside another field of its oneof")
    target = getattr(message, field.name)
    try:
        if entry := _map_value(field):
            for name, item in value.items():
                index = _scalar(field.message_type.fields_by_name["key"], name)
                if entry.message_type:
                    _fill(target[index], item, place)
                else:
                    target[index] = _scalar(entry, item)
        elif field.is_repeated:
            if not isinstance(value, list | tuple):
                raise TypeError
            for item in value:
                if field.message_type:
                    _fill(target.add(), item, place)
                else:
                    target.append(_scalar(field, item))
        elif not field.message_type:
            setattr(message, field.name, _scalar(field, value))
        else:
            target.SetInParent()
            _fill(target, value, place)
    except _Misfit:
        raise
    except (TypeError, ValueError, KeyError, AttributeError):
        raise _Misfit(f"{place} cannot take this {type(value).__name__}") from None


def _scalar(field: Any, value: Any) -> Any:
    """Only conversions that lose nothing, since a look at the wrong thing would find it absent."""
    if isinstance(value, bool) != (field.type == FieldDescriptor.TYPE_BOOL):
        raise TypeError
    if isinstance(value, float) and value.is_integer() and abs(value) < _EXACT_DOUBLE:
        value = int(value)
    if field.enum_type and isinstance(value, str):
        return field.enum_type.values_by_name[value].number
    if field.cpp_type in _INTEGERS and isinstance(value, str) and re.fullmatch(r"-?[0-9]+", value):
        return int(value)
    if field.type == FieldDescriptor.TYPE_STRING and isinstance(value, int):
        return str(value)
    if field.type == FieldDescriptor.TYPE_BYTES and isinstance(value, str):
        return value.encode()
    return value


def _as_json(value: Any) -> Any:
    """A Struct has only doubles, so what one would round becomes text."""
    if isinstance(value, Mapping):
        return {str(key): _as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, int) and abs(value) > _EXACT_DOUBLE:
        return str(value)
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
