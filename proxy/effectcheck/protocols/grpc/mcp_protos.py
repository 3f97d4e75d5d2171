"""MCP's protobuf messages and its service, built from the descriptors that its package ships.

The package's own modules refuse to load on protobuf 6, which some agent frameworks require. A descriptor is plain data,
like one from reflection, and loads on any version.
"""

import ast
from importlib import import_module
from importlib.resources import files
from types import SimpleNamespace
from typing import Any

from google.protobuf import descriptor_pool, message_factory


def _descriptor(module: str) -> Any:
    tree = ast.parse(files("mcp_grpc_transport_proto").joinpath(f"{module}.py").read_bytes())
    for node in tree.body:
        if isinstance(node, ast.ImportFrom) and node.module == "google.protobuf":
            for name in node.names:  # the well-known types that it uses
                import_module(f"{node.module}.{name.name}")
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    (added,) = (call for call in calls if getattr(call.func, "attr", "") == "AddSerializedFile")
    return descriptor_pool.Default().AddSerializedFile(ast.literal_eval(added.args[0]))


_MESSAGES = _descriptor("mcp_messages_pb2")

proto = SimpleNamespace(
    **{name: message_factory.GetMessageClass(message) for name, message in _MESSAGES.message_types_by_name.items()},
    **{value.name: value.number for enum in _MESSAGES.enum_types_by_name.values() for value in enum.values},
)
"""Each message's class and each enum's values, by name."""

METHODS = _descriptor("mcp_pb2").services_by_name["Mcp"].methods
