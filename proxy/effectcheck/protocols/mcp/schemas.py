"""Widens a tool's output schema, so that a reply with its claims gone and a verdict added still fits it."""

import copy
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import unquote

from msgspec import Struct

from effectcheck.protocols.mcp.forgery import KEY

_VERDICT = {"type": "object"}
"""No more is said of it, since a client may put each tool's schema before the model."""

# With one of these, a key more or less can change the outcome in ways that are not worth following.
_RIGID = frozenset(
    {"$dynamicRef", "$recursiveRef", "const", "dependencies", "dependentRequired", "dependentSchemas", "enum", "if"}
    | {"maxProperties", "minProperties", "not", "patternProperties"}
)
_PLAIN_TEXT = frozenset({"type", "title", "description", "default", "examples"})


class _Rigid(Exception):
    pass


class OutputSchema(Struct, frozen=True, kw_only=True):
    """What may be done to a tool's `structuredContent`, under the schema that the client was given."""

    definition: Any = None
    open: bool = True
    """If not, it must stay as it is."""
    required: frozenset[str] = frozenset()
    constrained: frozenset[str] = frozenset()
    """The keys whose text may not change."""


def widen(schema: Any, may_drop: Callable[[str], bool]) -> OutputSchema:
    if not isinstance(schema, dict):
        return OutputSchema(definition=schema)
    try:
        wider = copy.deepcopy(schema)
        parts = list(_parts(wider, wider, False, set()))
    except (_Rigid, RecursionError):
        return OutputSchema(definition=schema, open=False)
    if not any(_may_be_object(part) for part, _ in parts if "type" in part) and "type" in wider:
        return OutputSchema(definition=schema, open=False)
    # Under oneOf, a key that is dropped may be the one that told the branches apart.
    exclusive = {key for part, alone in parts if alone for key in (*_required(part), *_properties(part))}
    required, constrained = set(exclusive), set[str]()
    for part, _ in parts:
        constrained.update(key for key, rule in _properties(part).items() if not _is_plain(rule))
        if _required(part):
            part["required"] = [key for key in _required(part) if key in exclusive or not may_drop(key)]
            part["required"] = [key for key in part["required"] if key != KEY]
            required.update(part["required"])
        closed = part.get("additionalProperties", True) is not True or "unevaluatedProperties" in part
        if part is wider or closed or KEY in _properties(part):
            part["properties"] = {**_properties(part), KEY: _VERDICT}
    return OutputSchema(definition=wider, required=frozenset(required), constrained=frozenset(constrained))


def _parts(root: Any, schema: Any, alone: bool, seen: set[tuple[int, bool]]) -> Iterator[tuple[dict[str, Any], bool]]:
    """Each schema that applies to the whole value, and whether it is a branch of a oneOf."""
    if not isinstance(schema, dict) or (id(schema), alone) in seen:
        return
    seen.add((id(schema), alone))
    if not _RIGID.isdisjoint(schema) or schema.get("propertyNames", True) not in (True, {"type": "string"}):
        raise _Rigid
    yield schema, alone
    if "$ref" in schema:
        yield from _parts(root, _resolve(root, schema["$ref"]), alone, seen)
    for keyword in ("allOf", "anyOf", "oneOf"):
        for branch in schema[keyword] if isinstance(schema.get(keyword), list) else ():
            yield from _parts(root, branch, alone or keyword == "oneOf", seen)


def _resolve(root: Any, reference: Any) -> Any:
    if not isinstance(reference, str) or not (reference + "/").startswith("#/"):
        raise _Rigid
    target = root
    for step in unquote(reference).split("/")[1:]:
        step = step.replace("~1", "/").replace("~0", "~")
        if not isinstance(target, dict) or step not in target:
            raise _Rigid
        target = target[step]
    return target


def _may_be_object(schema: dict[str, Any]) -> bool:
    return schema["type"] == "object" or (isinstance(schema["type"], list) and "object" in schema["type"])


def _is_plain(rule: Any) -> bool:
    return rule is True or (isinstance(rule, dict) and _PLAIN_TEXT.issuperset(rule))


def _required(schema: dict[str, Any]) -> list[str]:
    required = schema.get("required")
    return [key for key in required if isinstance(key, str)] if isinstance(required, list) else []


def _properties(schema: dict[str, Any]) -> dict[str, Any]:
    properties = schema.get("properties")
    return properties if isinstance(properties, dict) else {}
