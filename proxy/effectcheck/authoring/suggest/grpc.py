"""Rules from a gRPC service's reflection, or from a descriptor set."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from google.protobuf import empty_pb2, unknown_fields
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import DecodeError

from effectcheck.authoring.quoting import cel, has, select
from effectcheck.authoring.suggest import long_running
from effectcheck.authoring.suggest.addresses import Address, as_template
from effectcheck.authoring.suggest.draft import BadDescription, Draft, Rule, Unpaired
from effectcheck.authoring.suggest.fields import Fields
from effectcheck.authoring.suggest.kinds import rule_of_any_kind
from effectcheck.authoring.suggest.methods import Method, shared_prefix
from effectcheck.authoring.suggest.names import words
from effectcheck.authoring.suggest.pairing import Pairing
from effectcheck.authoring.suggest.shapes import Kind, Shape
from effectcheck.network.grpc.connection import Connection
from effectcheck.network.grpc.reflection import NoSchema, Reflection
from effectcheck.protocols.grpc import descriptors
from effectcheck.protocols.grpc.metadata import Metadata

SOURCE = "service"

_FIELD_BEHAVIOR = 1052  # google.api.field_behavior
_OUTPUT_ONLY, _INPUT_ONLY, _UNORDERED_LIST = 3, 4, 6
_RESOURCE, _PATTERN = 1053, 2  # google.api.resource, and its field
_LAST_PAIR = re.compile(rb"/(\w+)/\{\w+\}$")
_WELL_KNOWN: dict[str, Kind] = {"Timestamp": "text", "Duration": "text", "Struct": "object", "ListValue": "list"}


async def reflect(connection: Connection, metadata: Metadata) -> dict[str, descriptors.Method]:
    """Raises `BadDescription`."""
    reflection = Reflection(connection, metadata)
    try:
        services = await reflection.services()
        methods = descriptors.methods_in(await reflection.files(services))
    except (NoSchema, ValueError) as error:
        raise BadDescription(f"{connection.target}: {error}".replace("in `descriptors`", "in --descriptors")) from None
    finally:
        await connection.close()
    return {name: method for name, method in methods.items() if name.partition("/")[0] in services}


def draft_grpc(described: Mapping[str, descriptors.Method], source: dict[str, Any], settings: dict[str, str]) -> Draft:
    shapes = _Shapes()
    streams = {name for name, one in described.items() if one.client_streams or one.server_streams}
    named_reads = [name.partition("/") for name, one in described.items() if one.reads]

    def method_of(name: str) -> Method:
        service, _, own = name.partition("/")
        prefix = shared_prefix(own, (read for home, _, read in named_reads if home == service))
        return Method(own, shapes.of(described[name].request), shapes.of(described[name].response), service, prefix)

    methods = {name: method_of(name) for name in sorted(described)}
    reads = {name: method for name, method in methods.items() if described[name].reads}
    usable = [read for name, read in reads.items() if name not in streams and not _has_errors_inside(read.reply)]
    pairing = _Pairing(usable)
    draft = Draft("a gRPC service", {SOURCE: {"kind": "grpc", **source}}, settings)

    def rule_for(name: str) -> Rule:
        write = methods[name]
        if name in streams:
            raise Unpaired("it streams")
        if described[name].is_long_running:
            return long_running.rule_for(write, pairing, {"grpc": name})
        if write.reply.type_name.endswith(".Operation") or {"done", "name"} <= write.reply.fields.keys():
            raise Unpaired("it starts a long-running operation of its own kind, whose end a rule cannot wait for")
        if _has_errors_inside(write.reply):
            raise Unpaired("it reports its errors inside its reply")
        return rule_of_any_kind(write, pairing, {"grpc": name})

    for name, method in methods.items():
        if name not in reads:
            draft.add(name, " ".join(words(method.name)), partial(rule_for, name))
    return draft


def _has_errors_inside(reply: Shape) -> bool:
    """Some services answer OK to every call, with an error code in the reply. Its zeros would pass for a thing."""
    status = reply.at(("status",)) if reply.type_name.endswith(("Response", "Reply")) else Shape()
    return reply.type_name.endswith(".Status") or not status.fields.keys().isdisjoint(("code", "error_code"))


def _is_plain_flag(shape: Shape) -> bool:
    return shape.kind == "flag" and not shape.keeps_zero


class _Pairing(Pairing):
    def look(self, read: Method, values: dict[str, Any]) -> dict[str, Any]:
        asked = {}
        for name in ("view", "response_view"):
            for choice in read.args.at((name,)).choices:
                if words(choice)[-1:] == ("full",):  # the usual view may leave fields out
                    asked[name] = choice
        return {"from": SOURCE, "method": f"{read.service}/{read.name}", "request": as_template(values) | asked}

    def is_found(self, read: Method, address: Address) -> str:
        """A read with a flag such as `found` answers for a missing thing too, with zeros."""
        flags = [f"after.item.json.{name}" for name in ("found", "exists") if _is_plain_flag(read.reply.at((name,)))]
        return " && ".join([super().is_found(read, address), *flags])

    def more_of_how(self, write: Method, fields: Fields) -> dict[str, str]:
        keys = {"unset": cel(sorted(fields.zeros))}
        for name in () if write.creates else write.masks[:1]:
            keys["mask"] = f"{has('args', name)} ? {select('args', [name, 'paths'])} : []"
        return keys


class _Shapes:
    def __init__(self) -> None:
        self._fields: dict[str, dict[str, Shape]] = {}

    def of(self, message: Any) -> Shape:
        return self._message(message.DESCRIPTOR)

    def _message(self, descriptor: Any) -> Shape:
        name = descriptor.full_name
        if name.startswith("google.protobuf."):
            if name.endswith("Value") and len(descriptor.fields) == 1 and descriptor.name != "ListValue":
                return Shape(self._single(descriptor.fields[0]).kind, keeps_zero=True)
            return Shape(_WELL_KNOWN.get(descriptor.name, "any"), type_name=name, is_open=descriptor.name == "Struct")

        def fields() -> dict[str, Shape]:
            if name not in self._fields:
                self._fields[name] = {field.name: self._field(field) for field in descriptor.fields}
            return self._fields[name]

        return Shape("object", fields, type_name=name, collection=_collection(descriptor))

    def _field(self, field: Any) -> Shape:
        behaviours = _behaviours(field)
        if field.message_type and field.message_type.GetOptions().map_entry:
            value = self._single(field.message_type.fields_by_name["value"])
            shape = Shape("object", type_name=f"map<{value.type_name or value.kind}>")
        elif field.is_repeated:
            item = self._single(field)
            shape = Shape(
                "list", load_item=lambda: item, type_name=item.type_name, is_set=_UNORDERED_LIST in behaviours
            )
        else:
            shape = self._single(field)
            shape.keeps_zero |= field.has_presence and not field.message_type and not field.GetOptions().deprecated
        # Beside an etag, a version is that of the message's form, and the server answers in the lowest that will do.
        is_form = field.name == "version" and shape.kind == "number" and "etag" in field.containing_type.fields_by_name
        # A server may ignore a deprecated field, or keep its value in the one that followed it.
        shape.may_differ = is_form or field.GetOptions().deprecated
        shape.read_only, shape.write_only = _OUTPUT_ONLY in behaviours, _INPUT_ONLY in behaviours
        return shape

    def _single(self, field: Any) -> Shape:
        if field.message_type:
            return self._message(field.message_type)
        if enum := field.enum_type:
            names = [value.name for value in enum.values]
            zero = "" if names[0].endswith("UNSPECIFIED") else names[0]
            return Shape("text", type_name=enum.full_name, choices=names, zero=zero)
        if field.type == FieldDescriptor.TYPE_BYTES:
            return Shape("text", type_name="bytes")
        kinds: dict[int, Kind] = {FieldDescriptor.TYPE_STRING: "text", FieldDescriptor.TYPE_BOOL: "flag"}
        return Shape(kinds.get(field.type, "number"))


def _behaviours(field: Any) -> set[int]:
    given = _numbered(field.GetOptions().SerializeToString(), _FIELD_BEHAVIOR)
    return {one for data in given for one in (data if isinstance(data, bytes) else [data])}


def _collection(message: Any) -> str:
    """`books`, if each pattern of its name ends in `/books/{book}`."""
    resources = _numbered(message.GetOptions().SerializeToString(), _RESOURCE)
    patterns = [one for data in resources for one in _numbered(data, _PATTERN) if isinstance(one, bytes)]
    found = {match and match[1] for match in map(_LAST_PAIR.search, patterns)}
    return (found.pop() or b"").decode() if len(found) == 1 else ""


def _numbered(raw: Any, number: int) -> list[Any]:
    """An option is read from its bytes, since its definition may be missing from the set."""
    try:
        fields: Any = unknown_fields.UnknownFieldSet(empty_pb2.Empty.FromString(raw))
    except (DecodeError, TypeError):  # another option has the same number
        return []
    return [field.data for field in fields if field.field_number == number]
