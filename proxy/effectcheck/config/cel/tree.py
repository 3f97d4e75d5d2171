"""The syntax tree of a compiled expression.

The CEL library hands it out only as a serialized `cel.expr.CheckedExpr`, and ships no class for that message. So the
fields that matter are declared here for the protobuf library, which keeps all others as they are.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any, Literal

from msgspec import Struct

_MESSAGES = {
    "Any": {"checked": (2, "Checked")},
    "Checked": {"expr": (4, "Expr")},
    "Expr": {
        "constant": (3, "Constant"),
        "name": (4, "Name"),
        "select": (5, "Select"),
        "call": (6, "Call"),
        "list": (7, "List"),
        "map": (8, "Map"),
        "loop": (9, "Loop"),
    },
    "Constant": {"null": (1, "int64"), "flag": (2, "bool"), "whole": (3, "int64"), "text": (6, "string")},
    "Name": {"name": (1, "string")},
    "Select": {"operand": (1, "Expr"), "field": (2, "string"), "test_only": (3, "bool")},
    "Call": {"target": (1, "Expr"), "function": (2, "string"), "args": (3, "Expr[]")},
    "List": {"items": (1, "Expr[]")},
    "Map": {"entries": (2, "Entry[]")},
    "Entry": {"key": (3, "Expr"), "value": (4, "Expr")},
    "Loop": {
        "item": (1, "string"),
        "range": (2, "Expr"),
        "accumulator": (3, "string"),
        "start": (4, "Expr"),
        "condition": (5, "Expr"),
        "step": (6, "Expr"),
        "result": (7, "Expr"),
    },
}
"""Each field's number and type, from cel/expr/syntax.proto."""


class Node(Struct, frozen=True):
    kind: Literal["null", "constant", "name", "select", "has", "call", "method", "collection", "loop"]
    message: Any
    value: str | int | None = None
    """A string or int constant, or the name of a variable, field or function."""
    children: tuple["Node", ...] = ()
    """Of a loop: its range, the accumulator's start, the step and the result."""
    variables: tuple[str, ...] = ()
    """Of a loop: the accumulator, then the item."""


def parse(serialized: bytes) -> Node:
    return _node(_decode(serialized).checked.expr)


def with_root(serialized: bytes, node: Node) -> bytes:
    """The same compiled expression, with this node as its whole tree."""
    whole = _decode(serialized)
    whole.checked.expr.CopyFrom(node.message)
    return bytes(whole.SerializeToString())


def walk(node: Node) -> Iterator[Node]:
    """Each node after its children."""
    for child in node.children:
        yield from walk(child)
    yield node


def replace(node: Node, new: Any) -> None:
    """Changes the node's message in place.

    A tuple is a function's name and its arguments, and a method's name starts with a dot. A list is a list, and a dict
    is the fields of a message.
    """

    def build(part: Any) -> Any:
        make = type(node.message)
        match part:
            case Node():
                return part.message
            case list():
                return make(list={"items": map(build, part)})
            case (name, target, *args) if name.startswith("."):
                return make(call={"function": name[1:], "target": build(target), "args": map(build, args)})
            case (name, *args):
                return make(call={"function": name, "args": map(build, args)})
            case {"loop": loop}:
                return make(loop={key: one if isinstance(one, str) else build(one) for key, one in loop.items()})
        return make(**part)

    node.message.CopyFrom(build(new))


def bind(name: str, value: Any, result: Any) -> dict[str, Any]:
    """What `cel.bind` stands for, as `replace` takes it: a loop over nothing."""
    nothing = {"item": "#unused", "range": [], "condition": {"constant": {"flag": False}}}
    return {"loop": {**nothing, "accumulator": name, "start": value, "step": variable(name), "result": result}}


def variable(name: str) -> dict[str, Any]:
    return {"name": {"name": name}}


def _node(message: Any) -> Node:
    [(field, part)] = message.ListFields()

    def nodes(*messages: Any) -> tuple[Node, ...]:
        return tuple(map(_node, messages))

    match field.name:
        case "constant" if part.HasField("null"):
            return Node("null", message)
        case "constant" if part.HasField("flag"):
            return Node("constant", message)
        case "constant":
            return Node("constant", message, next((value for _, value in part.ListFields()), None))
        case "name":
            return Node("name", message, part.name)
        case "select":
            return Node("has" if part.test_only else "select", message, part.field, nodes(part.operand))
        case "call" if part.HasField("target"):
            return Node("method", message, part.function, nodes(part.target, *part.args))
        case "call":
            return Node("call", message, part.function, nodes(*part.args))
        case "list":
            return Node("collection", message, None, nodes(*part.items))
        case "map":
            halves = (half for entry in part.entries for half in (entry.key, entry.value))
            return Node("collection", message, None, nodes(*halves))
        case _:
            children = nodes(part.range, part.start, part.step, part.result)
            return Node("loop", message, None, children, (part.accumulator, part.item))


def _decode(serialized: bytes) -> Any:
    from google.protobuf.message import DecodeError

    try:
        return _outermost_class().FromString(serialized)
    except DecodeError:
        raise RecursionError("it is nested too deeply") from None


@cache
def _outermost_class() -> Any:
    from google.protobuf import descriptor_pb2, message_factory

    file = descriptor_pb2.FileDescriptorProto(name="cel.proto")
    for name, fields in _MESSAGES.items():
        message = file.message_type.add(name=name)
        for field_name, (number, kind) in fields.items():
            field = message.field.add(name=field_name, number=number)
            field.label = field.LABEL_REPEATED if kind.endswith("[]") else field.LABEL_OPTIONAL
            if kind.islower():
                field.type = getattr(field, f"TYPE_{kind.upper()}")
            else:
                field.type_name = kind.removesuffix("[]")
    return message_factory.GetMessages([file])["Any"]
