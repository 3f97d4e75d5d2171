"""The JSON Schema of a config, for editors. It covers the observers that are installed."""

from typing import Any

from msgspec import inspect as types

from effectcheck.config import plugins
from effectcheck.config.blocks import Block, installed_blocks
from effectcheck.config.keys import ConfigKeys, SourceKeys
from effectcheck.core.seconds import DURATION, Seconds

_VARIABLE = {"type": "string", "pattern": r"\$\{"}
_TEMPLATE = {"type": "string", "pattern": r"\{\{"}
_SCALARS: dict[type, str] = {types.BoolType: "boolean", types.IntType: "integer", types.FloatType: "number"}


def config_schema() -> dict[str, Any]:
    root = _schema(types.type_info(ConfigKeys))
    common = _schema(types.type_info(SourceKeys))["properties"]
    kinds = []
    for kind in plugins.observer_kinds():
        try:
            own = _schema(types.type_info(plugins.observer(kind).Source))
        except plugins.BrokenPlugin:
            continue  # a config that uses it gets the cause
        properties = {**common, "kind": {"const": kind}, **own["properties"]}
        kinds.append({**own, "title": kind, "properties": properties, "required": ["kind", *own["required"]]})
    root["properties"]["sources"]["anyOf"][0]["additionalProperties"] = {"oneOf": kinds}
    effects = [_effect(name, block) for _, name, block in installed_blocks()]
    root["properties"]["rules"]["items"]["properties"]["effect"]["anyOf"] = [*effects, {"type": "null"}]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "effectcheck config", **root}


def _effect(name: str, block: Block) -> dict[str, Any]:
    inputs: dict[str, Any] = {key: {} for key in (*block.required, *block.optional)}
    inputs |= {key: {"anyOf": [{"enum": values}, _TEMPLATE]} for key, values in block.choices.items()}
    return {
        "title": name,
        "description": block.describe,
        "type": "object",
        "properties": {"is": {"const": name}, "from": {"type": "string"}, **inputs},
        "required": ["is", "from", *block.required],
        "additionalProperties": False,
    }


def _schema(kind: types.Type) -> dict[str, Any]:
    """It allows what the reader does: a variable for a scalar, and nothing at all for a section."""
    match kind:
        case types.Metadata():
            return {**_schema(kind.type), **(kind.extra_json_schema or {})}
        case types.StructType() | types.DataclassType():
            return {
                "type": "object",
                "properties": {field.encode_name: _schema(field.type) for field in kind.fields},
                "required": [field.encode_name for field in kind.fields if field.required],
                "additionalProperties": False,
            }
        case types.UnionType():
            return {"anyOf": [_schema(member) for member in kind.types]}
        case types.DictType():
            return {"anyOf": [{"type": "object", "additionalProperties": _schema(kind.value_type)}, {"type": "null"}]}
        case types.ListType():
            return {"type": ["array", "null"], "items": _schema(kind.item_type)}
        case types.EnumType() | types.LiteralType():
            values = [member.value for member in kind.cls] if isinstance(kind, types.EnumType) else list(kind.values)
            return {"anyOf": [{"enum": values}, _VARIABLE]}
        case types.CustomType() if kind.cls is Seconds:
            return {"type": ["string", "number"], "pattern": rf"^{DURATION}$|\$\{{"}
        case types.CustomType() | types.StrType():
            return {"type": "string"}
        case types.NoneType():
            return {"type": "null"}
    return {"anyOf": [{"type": _SCALARS[type(kind)]}, _VARIABLE]} if type(kind) in _SCALARS else {}
