"""File descriptors into methods whose messages can be read and written."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

# The well-known types are imported so that they can stand in where a set or a server leaves them out.
from google.protobuf import (  # noqa: F401
    any_pb2,
    descriptor_pool,
    duration_pb2,
    empty_pb2,
    field_mask_pb2,
    message_factory,
    struct_pb2,
    timestamp_pb2,
    wrappers_pb2,
)
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorProto, MethodOptions
from google.protobuf.message import Message
from msgspec import Struct

from effectcheck.core.tool_names import plainly_reads

Files = Mapping[str, FileDescriptorProto]

_READING_SERVICES = ("grpc.health.", "grpc.reflection.")
_JSON_TYPES = {FieldDescriptor.CPPTYPE_STRING: "string", FieldDescriptor.CPPTYPE_BOOL: "boolean"}
_SCHEMA_DEPTH = 2


class Method(Struct, frozen=True, kw_only=True):
    name: str
    """`package.Service/Method`."""
    request: type[Message]
    response: type[Message]
    client_streams: bool
    server_streams: bool
    reads: bool
    service: Any = None
    """Its descriptor."""

    @property
    def is_long_running(self) -> bool:
        """It answers with a handle on work that may not have begun."""
        return self.response.DESCRIPTOR.full_name == "google.longrunning.Operation"


@lru_cache(maxsize=64)
def as_tools(service: Any) -> dict[str, dict[str, Any]]:
    """A service's unary methods, as MCP would describe them."""
    return {
        f"{service.full_name}/{method.name}": {
            "inputSchema": _schema(method.input_type, _SCHEMA_DEPTH),
            "annotations": {"readOnlyHint": True} if _has_no_side_effects(method) else {},
        }
        for method in service.methods
        if not method.client_streaming and not method.server_streaming
    }


def _schema(message: Any, depth: int) -> dict[str, Any]:
    def of_field(field: Any) -> dict[str, Any]:
        if field.is_repeated:
            return {"type": "array"}
        if field.message_type:
            return _schema(field.message_type, depth - 1)
        return {"type": "string" if field.enum_type else _JSON_TYPES.get(field.cpp_type, "integer")}

    return {"type": "object", "properties": {field.name: of_field(field) for field in message.fields} if depth else {}}


def _has_no_side_effects(method: Any) -> bool:
    return bool(method.GetOptions().idempotency_level == MethodOptions.NO_SIDE_EFFECTS)


def named_as_read(name: str) -> bool:
    """Whether `package.Service/Method` is a read by its name alone."""
    return name.startswith(_READING_SERVICES) or plainly_reads(name.rpartition("/")[2])


def methods_in(files: Files) -> dict[str, Method]:
    """Raises `ValueError` if a type is missing."""
    pool = descriptor_pool.DescriptorPool()
    added: set[str] = set()
    for name in files:
        _add(pool, name, files, added)
    return {method.name: method for name in files for method in _methods(pool.FindFileByName(name))}


def _add(pool: Any, name: str, files: Files, added: set[str]) -> None:
    if name in added:
        return
    added.add(name)
    file = files.get(name) or _stand_in(name)
    for dependency in file.dependency:
        _add(pool, dependency, files, added)
    try:
        pool.Add(file)
    except TypeError as error:
        raise ValueError(f"{name} cannot be loaded ({error})") from None


def _stand_in(name: str) -> FileDescriptorProto:
    """An import that is left out often holds only options, and then an empty file will do."""
    if name.startswith("google/protobuf/"):
        try:
            return FileDescriptorProto.FromString(descriptor_pool.Default().FindFileByName(name).serialized_pb)
        except KeyError:
            pass
    return FileDescriptorProto(name=name)


def _methods(file: Any) -> Iterator[Method]:
    for service in file.services_by_name.values():
        for method in service.methods:
            name = f"{service.full_name}/{method.name}"
            yield Method(
                name=name,
                service=service,
                request=message_factory.GetMessageClass(method.input_type),
                response=message_factory.GetMessageClass(method.output_type),
                client_streams=method.client_streaming,
                server_streams=method.server_streaming,
                reads=named_as_read(name) or _has_no_side_effects(method),
            )
