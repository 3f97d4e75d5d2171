"""The form of a value, whether a JSON Schema or a protobuf message describes it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from jsonpointer import JsonPointerException, resolve_pointer

Kind = Literal["object", "list", "text", "number", "flag", "any"]
Path = tuple[str, ...]

_KINDS: dict[str, Kind] = {
    "object": "object",
    "array": "list",
    "string": "text",
    "file": "text",
    "integer": "number",
    "number": "number",
    "boolean": "flag",
}
_READ_ONLY = re.compile(
    r"(^|[.\[(] ?)(read[- ]?only|output[- ]only) ?([.\]):]|$)"
    r"|\b(populated|generated|assigned|set) by the (system|server)\.|\b(field|property) is read[- ]only",
    re.IGNORECASE | re.MULTILINE,
)
_WRITE_ONLY = re.compile(
    r"\b(write[- ]only|input[- ]only|never returned|not (be )?(sent|returned) (by the server|in (the )?responses?))\b",
    re.IGNORECASE,
)
_DEPRECATED = re.compile(r"\W*deprecated\b", re.IGNORECASE)
_MAX_PARTS = 500


@dataclass(eq=False)
class Shape:
    """What is below it is worked out when asked for, so a shape may contain itself."""

    kind: Kind = "any"
    load_fields: Callable[[], dict[str, "Shape"]] = dict
    load_item: Callable[[], "Shape | None"] = lambda: None
    type_name: str = ""
    format: str = ""
    required: frozenset[str] = frozenset()
    choices: list[str] = field(default_factory=list)
    zero: str = ""
    """The name that an enum has when it is not set."""
    collection: str = ""
    """What stands in a resource's name between that of its parent and its id."""
    is_open: bool = False
    """It takes fields of any name."""
    is_set: bool = False
    keeps_zero: bool = False
    may_differ: bool = False
    """What is sent for it may not be what is read, as with an upload or a deprecated field."""
    read_only: bool = False
    write_only: bool = False

    @cached_property
    def fields(self) -> dict[str, "Shape"]:
        return self.load_fields()

    @cached_property
    def item(self) -> "Shape":
        return self.load_item() or Shape()

    @property
    def is_scalar(self) -> bool:
        return self.kind in ("text", "number")

    @property
    def is_one_way(self) -> bool:
        """Its description declares that what is sent for it cannot be read back."""
        return self.read_only or self.write_only

    def at(self, path: Path) -> "Shape":
        return self.fields.get(path[0], Shape()).at(path[1:]) if path else self


class Schemas:
    """Makes shapes of JSON Schemas. `follow` gives what a schema's `$ref` leads to, or None."""

    def __init__(self, follow: Callable[[dict[str, Any]], Any]) -> None:
        self._follow = follow
        self._made: dict[tuple[int, ...], tuple[Shape, object]] = {}

    def shape(self, *schemas: Any) -> Shape:
        parts = self._parts(schemas)
        key = tuple(map(id, parts))
        if key not in self._made:
            self._made[key] = self._make(parts), parts  # kept, so that their ids stay theirs
        return self._made[key][0]

    def _parts(self, schemas: tuple[Any, ...]) -> list[dict[str, Any]]:
        """The schemas, and all that they refer to or are made of. Alternatives count as one wide schema."""
        parts: dict[int, dict[str, Any]] = {}
        waiting = list(schemas)
        while waiting and len(parts) < _MAX_PARTS:
            part = waiting.pop(0)
            if isinstance(part, dict) and id(part) not in parts:
                parts[id(part)] = part
                waiting += [self._follow(part)] if "$ref" in part else []
                waiting += [one for key in ("allOf", "oneOf", "anyOf") for one in _items(part.get(key))]
        return [part for part in parts.values() if part.keys() != {"$ref"}]

    def _make(self, parts: list[dict[str, Any]]) -> Shape:
        def given(key: str) -> list[Any]:
            return [part[key] for part in parts if key in part]

        def fields() -> dict[str, Shape]:
            names = dict.fromkeys(name for one in properties for name in one)
            return {name: self.shape(*(one[name] for one in properties if name in one)) for name in names}

        properties = [one for one in given("properties") if isinstance(one, dict) and one]
        kinds = {_KINDS[name] for one in given("type") for name in _texts(one) if name in _KINDS}
        kinds = kinds or ({"object"} if properties else {"list"} if given("items") else set())
        any_json = bool(parts) and not properties and (not kinds or kinds > {"object", "list"})
        kind = kinds.pop() if len(kinds) == 1 else "any"
        words = "\n".join(_texts(given("description")))
        form = next(_texts(given("format")), "")
        return Shape(
            kind=kind,
            load_fields=fields,
            load_item=lambda: self.shape(*given("items")),
            format=form,
            required=frozenset(name for one in given("required") for name in _texts(one)),
            choices=[name for one in given("enum") for name in _texts(one)],
            is_open=kind == "object" and any(one is not False for one in given("additionalProperties")),
            is_set=True in given("uniqueItems") or "set" in given("x-kubernetes-list-type"),
            keeps_zero=any_json and not given("enum") and not given("$ref"),
            read_only=True in given("readOnly") or bool(_READ_ONLY.search(words)),
            write_only=True in given("writeOnly") or bool(_WRITE_ONLY.search(words)),
            may_differ=True in given("deprecated")
            or form in ("password", "binary")
            or "file" in given("type")
            or bool(_DEPRECATED.match(words)),
        )


def resolve(document: Any, pointer: str) -> Any:
    """What a JSON Pointer leads to, or None."""
    try:
        return resolve_pointer(document, pointer)
    except JsonPointerException:
        return None


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _texts(value: Any) -> Iterator[str]:
    return (item for item in _items(value) if isinstance(item, str))
