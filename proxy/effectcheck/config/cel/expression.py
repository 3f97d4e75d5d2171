"""Compiles and evaluates expressions."""

import itertools
import re
import typing
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from types import NoneType, UnionType
from typing import Any

from effectcheck.config.cel import tree
from effectcheck.config.cel.cost import MAX_CHECKED_WORK, MAX_WORK, Cost
from effectcheck.config.cel.functions import FUNCTIONS
from effectcheck.config.cel.long_lists import LongLists, original
from effectcheck.config.cel.reads import NO_INDEX, NO_MAP, Path, Reads
from effectcheck.config.cel.rewriting import HELPERS, TYPE_SLIP, check_types, mend_substrings
from effectcheck.config.cel.shortcut import shortcut
from effectcheck.config.cel.values import EXACT_DOUBLE, Converter, Unseen, plain
from effectcheck.core.observation import Absent, Found, Unavailable, Undecidable

VARIABLES = ("args", "result", "before", "after", "changes")

Data = Mapping[str, Any]
"""The variables. `before` and `after` map names to observations."""

_OURS = "undecidable: "
_MISSING_KEY = re.compile(r'Key not found in map : "?(.*?)"?$', re.DOTALL)
_KEY_IS_NO_TEXT = re.compile(r'Key not found in map : [^"]')
_PAST_THE_END = re.compile(r"Index error: index=(\d|\S+ size=0)")
_COMPILE_ERROR = re.compile(r"<input>:\d+:\d+: (.*)")


class BadExpression(Exception):
    """The text is not a valid expression."""


class Lacking(Exception):
    """The expression tripped over something that is absent in `after`, which violates it."""


class Language:
    """CEL with our functions, and those of the observers in use."""

    def __init__(
        self, functions: Mapping[str, Callable[..., Any]] | None = None, variables: tuple[str, ...] = VARIABLES
    ) -> None:
        self._variables = variables
        self._functions = {**FUNCTIONS, **HELPERS, **(functions or {})}

    def compile(self, text: str) -> "Expression":
        try:
            text.encode()
            try:
                return Expression(text, self._standard, self._standard.compile(text))
            except RuntimeError:
                return Expression(text, self._extended, self._extended.compile(text))
        except (RuntimeError, UnicodeEncodeError) as error:
            found = _COMPILE_ERROR.search(str(error))
            cause = found[1] if found else str(error).partition("\n")[0]
            raise BadExpression(cause.removesuffix(" (in container '')")) from None

    @cached_property
    def _standard(self) -> Any:
        return self._environment([])

    @cached_property
    def _extended(self) -> Any:
        # The extensions take about 25 MB, so they are loaded only for an expression that needs them.
        from cel_expr_python.ext import (
            ext_bindings,
            ext_encoders,
            ext_lists,
            ext_math,
            ext_optional,
            ext_strings,
        )

        return self._environment(
            [
                ext_bindings.ExtBindings(),
                ext_encoders.ExtEncoders(),
                ext_lists.ExtLists(),
                ext_math.ExtMath(),
                ext_optional.ExtOptional(),
                ext_strings.ExtStrings(),
            ]
        )

    def _environment(self, extensions: list[Any]) -> Any:
        from cel_expr_python import cel

        return cel.NewEnv(
            variables=dict.fromkeys(self._variables, cel.Type.DYN),
            functions=[_declare(name, function) for name, function in self._functions.items()],
            extensions=extensions,
        )


class Expression:
    def __init__(self, text: str, environment: Any, compiled: Any) -> None:
        self.text = " ".join(line.strip() for line in text.strip().splitlines())
        self._environment = environment
        self._compiled = compiled
        self._checked: dict[bool, Any] = {}
        self._root = tree.parse(compiled.serialize())
        self.reads = Reads(self._root)
        self._shortcut = shortcut(self._root)
        self._long_lists = LongLists(self._root)
        self.works_on_rows = self._long_lists.compares
        """Whether it may take a second, which is too long for the event loop."""
        self._cost = Cost(self._root, VARIABLES)
        self._makes = {kind for node in tree.walk(self._root) if (kind := _large_number_from(node))}

    @cached_property
    def _program(self) -> Any:
        """What is run. It is made at first use, since most of a pack's expressions are never needed."""
        root = tree.parse(self._compiled.serialize())
        return self._with_root(root) if mend_substrings(root) else self._compiled

    def _checked_program(self, briefly: bool) -> Any:
        """The program with type checks added to its comparisons, or None if no comparison could mix types."""
        if briefly not in self._checked:
            root = tree.parse(self._program.serialize())
            things = {path[1:2] if path[0] in ("before", "after") else path for path in self.reads.paths}
            may_slip = check_types(root, of_one_observation=len(things) == 1, briefly=briefly)
            self._checked[briefly] = self._with_root(root) if may_slip else None
        return self._checked[briefly]

    def _with_root(self, root: tree.Node) -> Any:
        return self._environment.deserialize(tree.with_root(self._compiled.serialize(), root))

    @property
    def may_be_bool(self) -> bool:
        return self._compiled.return_type().name() in ("BOOL", "DYN")

    def value(self, data: Data) -> Any:
        """Raises `Unseen`, `Lacking` or `Undecidable`."""
        if self._shortcut and (known := self._shortcut(data)) is not None:
            return known
        if not self._long_lists:
            return self._evaluate(data)
        with self._long_lists.left_out(data) as shortened:
            return self._evaluate(shortened)

    def _evaluate(self, data: Data) -> Any:
        unseen = self._unseen_before(data)
        try:
            bound = self._bind(data, unseen)
            if (work := self._cost.work(bound)) > MAX_WORK:
                raise self._undecidable("has too much data to work through")
            result = self._run(bound, briefly=work > MAX_CHECKED_WORK)
            value = result.plain_value()
        except RuntimeError as error:  # RecursionError is one too
            large = isinstance(error, RecursionError) or "budget" in str(error)
            raise self._undecidable("has too much data to work through" if large else "has no plain value") from None
        # An error comes back as a value, and as a truthy one.
        if isinstance(value, str) and result.type().name() == "ERROR":
            raise Unseen(min(unseen.values())) if unseen else self._explain(value, bound, data)
        return plain(value)

    def _run(self, bound: Data, *, briefly: bool) -> Any:
        if not (checked := self._checked_program(briefly)):
            return self._program.eval(data=bound)
        result = checked.eval(data=bound)
        if result.type().name() != "ERROR":
            return result
        if TYPE_SLIP in result.plain_value():
            raise self._undecidable(TYPE_SLIP)
        result = self._program.eval(data=bound)
        if result.type().name() != "ERROR":  # so it was the check that failed
            raise self._undecidable("compares values whose types cannot be checked, such as lists of optionals")
        return result

    def holds(self, data: Data) -> bool:
        value = self.value(data)
        if not isinstance(value, bool):
            raise self._undecidable("is neither true nor false")
        return value

    @cached_property
    def sides(self) -> "tuple[Expression, Expression] | None":
        """The expected and the observed side of an equation. `GUARD is_stored(...)` counts as an equation."""
        last = tree.parse(self._compiled.serialize())
        while last.kind == "call" and last.value == "_||_":
            last = last.children[-1]
        if last.kind == "call" and last.value in ("is_stored", "is_equivalent"):
            sent = Expression(self.text, self._environment, self._with_root(last.children[0]))
            tree.replace(last, ("@shown_at", *last.children[1:]))
            return sent, Expression(self.text, self._environment, self._with_root(last))
        if self._root.kind != "call" or self._root.value != "_==_":
            return None
        left, right = (Expression(self.text, self._environment, self._with_root(side)) for side in self._root.children)
        return (right, left) if "after" in left.reads.compared else (left, right)

    def argument_of(self, function: str) -> "Expression | None":
        """Its first argument, if all of the expression is a call of that function."""
        if self._root.kind != "call" or self._root.value != function:
            return None
        return Expression(self.text, self._environment, self._with_root(self._root.children[0]))

    def _unseen_before(self, data: Data) -> dict[str, str]:
        """Failed looks before, with their causes. They cost only an expression that reaches them."""
        return {
            name: seen.cause
            for name in self.reads.trie.get("before") or ()
            if isinstance(seen := data["before"][name], Unavailable) and self.reads.trips_without(("before", name))
        }

    def _bind(self, data: Data, unseen: Mapping[str, str]) -> dict[str, Any]:
        converter = Converter(self._makes)
        bound = {}
        for name, keep in self.reads.trie.items():
            if name == "before" and keep and unseen:
                keep = {key: below for key, below in keep.items() if key not in unseen}
            if name == "changes":
                bound[name] = converter.convert(_without_unread_sides(data[name], self.text))
                continue
            if name in ("before", "after"):
                bound[name] = converter.observations(data[name], keep)
                continue
            try:
                bound[name] = converter.convert(data[name], keep)
            except Unseen as error:
                raise Undecidable(str(error)) from None
        return bound

    def _explain(self, error: str, bound: Data, data: Data) -> Exception:
        # The library's own text can quote observed values, so none of it is passed on.
        if error.startswith(f"OUT_OF_RANGE: {_OURS}"):
            return Undecidable(error.partition(_OURS)[2])
        if _KEY_IS_NO_TEXT.search(error):
            return self._undecidable("looks into a map by a key that is not a text; convert it with string()")
        if key := _MISSING_KEY.search(error):
            gaps = self.reads.blame(bound, key[1])
        elif _PAST_THE_END.search(error):
            gaps = self.reads.blame(bound, NO_INDEX)
        elif "Applying SELECT" in error:
            gaps = self.reads.blame(bound, NO_MAP)
            if set(gaps) == {"after"} and not _has_lost_its_fields(gaps["after"][1:-1], data):
                return self._undecidable("asks for a field of something that is no map; for a length, use size()")
        else:
            return self._undecidable("met a value that it cannot work with, such as a wrong type or 1 + 0.5")
        if set(gaps) == {"after"} and (untested := self.reads.untested_gap(bound)):
            gaps = {str(untested[0]): untested}
        if set(gaps) == {"after"}:
            return Lacking(_absence(gaps["after"], data["after"]))
        gap = next((_dotted(path) for name, path in gaps.items() if name != "after"), "something")
        return self._undecidable(f"needs {gap}, which is absent")

    def _undecidable(self, cause: str) -> Undecidable:
        return Undecidable(f"`{' '.join(map(str.strip, self.text.splitlines()))}` {cause}")


def _large_number_from(node: tree.Node) -> type | None:
    """The type of a number that this node may give, and that a double could not hold exactly."""
    if node.kind == "call":
        return {"int": int, "uint": int, "sum": int, "double": float}.get(str(node.value))
    return int if isinstance(node.value, int) and abs(node.value) >= EXACT_DOUBLE else None


def _without_unread_sides(changes: Any, text: str) -> Any:
    """A baseline may lack a row's secret values, which must not cost an expression that never names `before`."""
    if isinstance(changes, Unavailable) or "before" in text:
        return changes
    return [{**change, "before": Absent()} if _lacks_values(change.get("before")) else change for change in changes]


def _lacks_values(row: Any) -> bool:
    return any(isinstance(value, Unavailable) for value in (row.values() if isinstance(row, dict) else [row]))


def _has_lost_its_fields(path: Path, data: Data) -> bool:
    """Whether what is no map is null, or was a map before the call. Otherwise the rule has mistaken its type."""
    now, was = (list(_values_at(data.get(side), path)) for side in ("after", "before"))
    if not path or not now:
        return False
    return all(isinstance(one, Mapping | None) for one in now) or any(isinstance(one, Mapping) for one in was)


def _values_at(value: Any, path: Path) -> Iterator[Any]:
    if isinstance(value, Found | Absent):
        value = value.fields
    if not path:
        yield value
    elif isinstance(value, Mapping) and path[0] in value:
        yield from _values_at(value[path[0]], path[1:])
    elif isinstance(value, list):
        for index, item in enumerate(value):
            if path[0] in (None, index):
                yield from _values_at(item, path[1:])


def _absence(path: Path, after: Mapping[Any, Any]) -> str:
    observation = after.get(path[1]) if len(path) > 2 else None
    if isinstance(observation, Absent):
        return f"{path[1]} is absent: {observation.cause}"
    if isinstance(observation, Found) and isinstance(field := observation.fields.get(str(path[2])), Absent):
        return f"{_dotted(path[1:3])} is absent: {field.cause}"
    return f"{_dotted(path[1:]) or 'what it looks up'} is absent"


def _dotted(path: Path) -> str:
    parts = (f".{key}" if isinstance(key, str) else f"[{'*' if key is None else key}]" for key in path)
    return "".join(parts).removeprefix(".")


def _declare(name: str, function: Callable[..., Any]) -> Any:
    """A parameter of type DYN never matches, so there is one overload per combination of annotated types."""
    from cel_expr_python import cel

    types = {
        str: cel.Type.STRING,
        bytes: cel.Type.BYTES,
        bool: cel.Type.BOOL,
        int: cel.Type.INT,
        float: cel.Type.DOUBLE,
        list: cel.Type.LIST,
        dict: cel.Type.MAP,
        NoneType: cel.Type.NULL,
    }

    def accepted(hint: Any) -> list[Any]:
        if hint is Any:
            return list(types.values())
        members = typing.get_args(hint) if isinstance(hint, UnionType) else (hint,)
        return [types[typing.get_origin(member) or member] for member in members]

    def call(*arguments: Any) -> Any:
        try:
            return Converter().convert(function(*(original(given) or plain(given) for given in arguments)))
        except Undecidable as error:
            raise ValueError(_OURS + str(error)) from None

    hints = [hint for key, hint in typing.get_type_hints(function).items() if key != "return"]
    combinations = enumerate(itertools.product(*map(accepted, hints)))
    return cel.FunctionDecl(
        name, [cel.Overload(f"{name}_{i}", cel.Type.DYN, list(kinds), impl=call) for i, kinds in combinations]
    )
