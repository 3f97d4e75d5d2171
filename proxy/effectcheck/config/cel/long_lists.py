"""Keeps observed rows out of the CEL library, which would take seconds to copy 100,000 of them in and out again.

Where an expression only counts a list, or hands it to one of our functions for rows, the library gets a placeholder
in its place. The function is then given the list itself.
"""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from effectcheck.config.cel.reads import LOOKUPS
from effectcheck.config.cel.tree import Node
from effectcheck.core.observation import Found

_Keys = tuple[str | int, ...]

_ROW_PARAMETERS = {"column": 1, "row_differences": 2, "size": 1}
"""Of each function, how many of its first parameters are lists that it can do without."""

_originals: ContextVar[Mapping[str, list[Any]]] = ContextVar("originals")


class LongLists:
    """The lists that one expression does not look into."""

    def __init__(self, root: Node) -> None:
        uses = list(_uses(root, ""))
        others = [keys for keys, function in uses if not function]
        self.compares = any(function not in ("", "size") for _, function in uses)
        self._counted = {keys for keys, function in uses if function == "size"}
        self._paths = {
            keys
            for keys, function in uses
            if function and keys[0] in ("before", "after") and len(keys) > 2
            if not any(keys[: len(other)] == other[: len(keys)] for other in others)
            if not any(other[: len(keys)] == keys != other for other, _ in uses)
        }

    def __bool__(self) -> bool:
        return bool(self._paths)

    @contextmanager
    def left_out(self, data: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
        """The data with placeholders, which `original` knows within the block."""
        originals: dict[str, list[Any]] = {}

        def replaced(value: Any, keys: _Keys, counted: bool) -> Any:
            if isinstance(value, Found):
                return Found(replaced(value.fields, keys, counted))
            if keys and isinstance(value, Mapping) and keys[0] in value:
                return {**value, keys[0]: replaced(value[keys[0]], keys[1:], counted)}
            if keys or not isinstance(value, list) or not value:
                return value
            originals[name := secrets.token_hex()] = value  # no observed list can start with this name
            return [name] + [None] * (len(value) - 1 if counted else 0)

        for keys in self._paths:
            data = replaced(data, keys, keys in self._counted)
        token = _originals.set(originals)
        try:
            yield data
        finally:
            _originals.reset(token)


def original(argument: Any) -> list[Any] | None:
    """The list that a function's argument is a placeholder for."""
    if isinstance(argument, list) and argument and isinstance(argument[0], str):
        return _originals.get({}).get(argument[0])
    return None


def _uses(node: Node, function: str) -> Iterator[tuple[_Keys, str]]:
    """Each path that is read, and the function that takes it as rows, if one does."""
    if keys := _keys(node):
        yield keys, function
    elif node.kind != "has" or not _keys(node.children[0]):  # a placeholder is there whenever its list is
        taken = _ROW_PARAMETERS.get(str(node.value), 0) if node.kind in ("call", "method") else 0
        for index, child in enumerate(node.children):
            yield from _uses(child, str(node.value) if index < taken else "")


def _keys(node: Node) -> _Keys:
    """The keys of a path such as `a.b["c"]`. Empty for any other node."""
    key = node.value
    if node.kind == "name":
        return (str(key),)
    if node.kind == "call" and key in LOOKUPS and node.children[1].kind == "constant":
        key = node.children[1].value
    elif node.kind != "select":
        return ()
    above = _keys(node.children[0])
    return (*above, key) if above and key is not None else ()
