"""The functions that `Verifier.tool` has marked: their definitions, and how one is called as a look."""

import dis
import inspect
import re
import sys
import typing
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

from effectcheck.core.observation import Unavailable
from effectcheck.entrances.python.looks import Tool, ToolSet
from effectcheck.protocols.python.values import from_data, to_data

_OWNERS = ("self", "cls")
_FRAMEWORK_CONTEXT = re.compile(
    r"(agents|fastmcp|google\.adk|langchain|langgraph|mcp|pydantic_ai)\..*(Context|ContextWrapper|Runtime)"
)
_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array", dict: "object"}
_UNEVALUATED: dict[str, Any] = {}
if sys.version_info >= (3, 14):  # there an annotation may name what exists only for type checkers
    from annotationlib import Format

    _UNEVALUATED["annotation_format"] = Format.FORWARDREF


def _is_context(kind: type) -> bool:
    """Whether such an argument is only the way to the thing: a framework's context, a connection or a client."""
    if kind.__module__ == "builtins":
        return False
    can_be_closed = any(callable(getattr(kind, name, None)) for name in ("close", "aclose"))
    is_a_client = can_be_closed and any(hasattr(kind, name) for name in ("execute", "request"))
    return is_a_client or _FRAMEWORK_CONTEXT.fullmatch(f"{kind.__module__}.{kind.__name__}") is not None


class Arguments:
    """The arguments of one call, as they were given and as data."""

    def __init__(self, function: "Function", args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.given: dict[str, Any] = {}
        self.owner = function.bound_to
        self.data: dict[str, Any] | Unavailable = Unavailable("the arguments do not fit the function's signature")
        self.objects: dict[str, Any] = {}
        """Those that are not data, such as `self` or a connection. A read with a parameter of that name gets them."""
        with suppress(TypeError):
            for name, value in function.signature.bind(*args, **kwargs).arguments.items():
                if name == function.rest_parameter:
                    self.given |= value
                elif value is not None or name not in function.optional:  # frameworks pass what the model left out
                    self.given[name] = value
            if function.owner_parameter:
                self.owner = self.given.pop(function.owner_parameter, self.owner)
            self.data = {}
            for name, value in self.given.items():
                if _is_context(type(value)):
                    self.objects[name] = value
                    continue
                self.data[name] = to_data(value, only_set=True)
                if isinstance(self.data[name], Unavailable):
                    self.objects[name] = value

    def original(self, name: str, data: Any) -> Any:
        """The object that a value was made from, if it was: a UUID must not reach a read as a text."""
        sent = self.data if isinstance(self.data, dict) else {}
        same = [key for key, value in sent.items() if type(value) is type(data) and value == data]
        plain = not same or isinstance(data, dict | list)  # the write may have changed those in place
        return data if plain else self.given[name if name in same else same[0]]


class Function:
    def __init__(self, function: Callable[..., Any], *, reads: bool) -> None:
        inner = function.func if isinstance(function, partial) else function
        if not callable(function) or not isinstance(name := getattr(inner, "__name__", None), str):
            raise TypeError(f"a tool is a function or a method, not a {type(function).__name__}")
        self.name = name
        self.function = function
        self.reads = reads
        self.signature = inspect.signature(function, **_UNEVALUATED)
        self.bound_to = inner.__self__ if inspect.ismethod(inner) else None
        self.owner_parameter = next((first for first in list(self.signature.parameters)[:1] if first in _OWNERS), "")
        parameters = self.signature.parameters.values()
        self.rest_parameter = next((each.name for each in parameters if each.kind is each.VAR_KEYWORD), "")
        self.optional = {each.name for each in parameters if each.default is None}
        self._is_async = inspect.iscoroutinefunction(function)
        # Without an `await` in it, a coroutine needs no event loop.
        self._awaits = self._is_async and (
            not hasattr(inner, "__code__") or any(each.opname == "SEND" for each in dis.get_instructions(inner))
        )
        self._inner = inner
        self._definitions: dict[frozenset[str], dict[str, Any]] = {}

    def replaces(self, other: "Function") -> bool:
        """Whether it is the same function, or that one defined anew, as in a notebook."""
        if inspect.unwrap(self.function) == inspect.unwrap(other.function) and self.bound_to is other.bound_to:
            return True
        names = [(f.__module__, getattr(f, "__qualname__", "<")) for f in (self.function, other.function)]
        return names[0] == names[1] and "<" not in names[0][1] and self.bound_to is other.bound_to is None

    def belongs_to(self, owner: Any) -> bool:
        if not self.owner_parameter:
            return owner is not None and self.bound_to is owner
        method = getattr(owner if isinstance(owner, type) else type(owner), self.name, None)
        has_owner = self.owner_parameter == "cls" or not isinstance(owner, type)
        return method is not None and has_owner and inspect.unwrap(method) is inspect.unwrap(self.function)

    def serves(self, owner: Any) -> bool:
        """Whether it may look for a write that is not its own object's. A second store would show other things."""
        return not self.owner_parameter and (self.bound_to is None or type(self.bound_to) is not type(owner))

    def as_tool(self, write: Arguments | None) -> Tool:
        given = frozenset({self.owner_parameter, *(write.objects if write else ())})
        if given not in self._definitions:
            self._definitions[given] = self._definition(given)
        return Tool(self._definitions[given], partial(self._look, write) if self.reads else None, self._awaits)

    @cached_property
    def _hints(self) -> Mapping[str, Any]:
        with suppress(Exception):  # a name that exists only for type checkers
            return typing.get_type_hints(self._inner)
        return {}

    def _definition(self, given: frozenset[str]) -> dict[str, Any]:
        parameters = [
            each
            for each in self.signature.parameters.values()
            if each.name not in given and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        ]
        types = {name: _JSON_TYPES.get(typing.get_origin(hint) or hint) for name, hint in self._hints.items()}
        schema = {
            "type": "object",
            "properties": {
                each.name: {"type": types[each.name]} if types.get(each.name) else {} for each in parameters
            },
            "required": [each.name for each in parameters if each.default is each.empty],
        }
        hints, description = {"readOnlyHint": self.reads}, self._inner.__doc__ or ""
        return {"name": self.name, "description": description, "inputSchema": schema, "annotations": hints}

    def _look(self, write: Arguments | None, arguments: dict[str, Any]) -> Any:
        parameters = self.signature.parameters
        named = {name: value for name, value in (write.objects if write else {}).items() if name in parameters}
        for name, data in arguments.items():
            if name in self._hints and self._hints[name] is not Any:
                named[name] = from_data(data, self._hints[name])
            else:
                named[name] = write.original(name, data) if write else data
        if write and self.owner_parameter:
            is_class = self.owner_parameter == "self" or isinstance(write.owner, type)
            named[self.owner_parameter] = write.owner if is_class else type(write.owner)
        leading = [name for name, each in parameters.items() if each.kind is each.POSITIONAL_ONLY or name in _OWNERS]
        result = self.function(*[named.pop(name) for name in leading if name in named], **named)
        if self._is_async and not self._awaits:
            try:
                result.send(None)
            except StopIteration as end:
                return end.value
        return result


class Functions:
    def __init__(self) -> None:
        self._by_name: dict[str, tuple[Function, ...]] = {}
        self._beside: dict[tuple[object, ...], tuple[dict[str, Function], dict[str, dict[str, Any]]]] = {}
        """By a plain function and those of its arguments that are not data, what `beside` found for it."""

    def add(self, function: Function) -> None:
        others = [each for each in self._by_name.get(function.name, ()) if not function.replaces(each)]
        self._by_name = {**self._by_name, function.name: (*others, function)}  # other threads may be reading it
        self._beside = {}

    def marks(self, name: str) -> set[bool]:
        """What `reads` was, for each function of this name."""
        return {function.reads for function in self._by_name.get(name, ())}

    def tools(self) -> dict[str, Tool]:
        """The functions that can serve as looks for a tool of a framework."""
        return {name: function.as_tool(None) for name, function in self._fitting(None).items()}

    def beside(self, called: Function, write: Arguments) -> ToolSet:
        """The function that is called, and those that can serve as its looks."""
        remembered, key = self._beside if write.owner is None else {}, (called, *write.objects)
        if key not in remembered:
            fitting = self._fitting(write.owner) | {called.name: called}
            remembered[key] = fitting, {name: each.as_tool(write).definition for name, each in fitting.items()}
        fitting, definitions = remembered[key]
        return ToolSet(definitions, lambda name: fitting[name].as_tool(write) if name in fitting else None)

    def _fitting(self, owner: Any) -> dict[str, Function]:
        """Among several of one name, a method of the call's own object wins."""
        found = {}
        for name, functions in self._by_name.items():
            fitting = [each for each in functions if each.belongs_to(owner)]
            fitting = fitting or [each for each in functions if each.serves(owner)]
            if len(fitting) == 1:
                found[name] = fitting[0]
        return found
