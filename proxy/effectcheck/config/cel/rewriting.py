"""Changes to a compiled expression, for where the library alone would lead to a wrong verdict.

To CEL the text "7" is not the number 7. So a rule that compares an id from a URL with a stored number would fail every
honest call, or with `!=` pass every lost one. Nor may the two count as equal, since a tool may have stored the wrong
type. So each comparison is joined by a check that makes it undecidable when its sides differ in nothing but a type.
"""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from effectcheck.compare.likeness import as_number
from effectcheck.compare.stored import shown_at
from effectcheck.config.cel import tree
from effectcheck.config.cel.reads import LOOKUPS
from effectcheck.config.cel.tree import Node
from effectcheck.core.observation import Undecidable

TYPE_SLIP = (
    "compares values that differ only in their type, as the text 7 and the number 7 do. "
    "If the tool stored the right one, convert a side with int(), string() or the like"
)

_FLAGS = {"true": 1, "false": 0}
_MAKE_OPTIONALS = ("_?._", "_[?_]", "optional.of", "optional.ofNonZeroValue", "first", "last")


def mend_substrings(root: Node) -> bool:
    """The library refuses a substring that ends where its text does. Gives whether the tree was changed."""
    calls = [node for node in tree.walk(root) if node.value == "substring" and len(node.children) == 3]
    for node in calls:
        tree.replace(node, ("@substring", *node.children))
    return bool(calls)


def check_types(root: Node, *, of_one_observation: bool, briefly: bool) -> bool:
    """Gives whether the tree was changed. If one thing is compared with its former self, a new type is damage."""
    comparisons = [
        node
        for node in tree.walk(root)
        if node.kind == "call" and node.value in ("_==_", "_!=_", "@in")
        if all(map(_may_slip, node.children)) and not (of_one_observation and all(map(_is_path, node.children)))
    ]
    has_optionals = any(node.kind in ("call", "method") and node.value in _MAKE_OPTIONALS for node in tree.walk(root))
    # Each side is worked out once, or its loops would use up the library's steps twice as fast.
    sides = tree.variable("@left"), tree.variable("@right")
    left, right = map(_unwrapped, sides) if has_optionals else sides
    for node in comparisons:
        is_in = node.value == "@in"
        check = _brief_check(left, right, is_in) if briefly else ("@slips_in" if is_in else "@slips", [left, right])
        compared = (node.value, *sides)
        checked = ("_&&_", compared, ("!_", check)) if node.value == "_!=_" else ("_||_", compared, check)
        tree.replace(node, tree.bind("@left", node.children[0], tree.bind("@right", node.children[1], checked)))
    return bool(comparisons)


def _unwrapped(side: Any) -> Any:
    """The library cannot hand an optional to a function of ours."""
    return "_?_:_", _has_type_of(side, ("optional.none",)), (".orValue", side, {"constant": {"text": "@none"}}), side


def _brief_check(left: Any, right: Any, is_in: bool) -> Any:
    """Copies no list and no map. A list's first item stands for all of them, and a map's keys are taken for texts."""
    item = right
    if is_in:
        first: Any = ("_?_:_", ("_==_", right, []), left, ("_[_]", right, {"constant": {"whole": 0}}))
        item = ("_?_:_", _has_type_of(right, []), first, {"constant": {"text": ""}})
    check: Any = ("@mixes" if is_in else "@slips", [left, item])
    for side, other in ((left, []), (item, []), (left, {"map": {}}), (item, {"map": {}}), (left, item)):
        check = ("_&&_", ("!_", _has_type_of(side, other)), check)
    return check


def _has_type_of(one: Any, other: Any) -> Any:
    return "_==_", ("type", one), ("type", other)


def _may_slip(side: Node) -> bool:
    """Rules out the commonest sides that cannot, such as `[]` and "closed", since a check takes time."""
    if side.kind == "constant" and isinstance(side.value, str):
        return _meaning(side.value) != side.value or side.value[:1].isdigit()
    if side.kind in ("null", "collection"):
        return bool(side.children)
    return (side.kind, side.value) != ("call", "type")


def _is_path(node: Node) -> bool:
    is_lookup = node.kind == "select" or (node.kind == "call" and node.value in LOOKUPS)
    return node.kind == "name" or (is_lookup and _is_path(node.children[0]))


def _slips(sides: list[Any]) -> bool:
    """False for two unequal values. Raises `Undecidable` if they differ only in their types."""
    if _equal_but_for_types(*sides):
        raise Undecidable(TYPE_SLIP)
    return False


def _slips_in(sides: list[Any]) -> bool:
    value, holder = sides
    if isinstance(value, str) and _meaning(value) is value:
        return False  # most texts, and the holder may be long
    return any(_slips([value, item]) for item in holder)


def _mixes(sides: list[Any]) -> bool:
    """False, or raises `Undecidable` if a value and a list's item have types that cannot be compared.

    This is for a list that is too long to search for an item which differs only in its type.
    """
    if None not in sides and set(map(type, sides)) != {int, float}:
        raise Undecidable(TYPE_SLIP)
    return False


def _equal_but_for_types(one: Any, other: Any) -> bool:
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_equal_but_for_types, one, other))
    if isinstance(one, dict) and isinstance(other, dict):
        one, other = ({str(key): item for key, item in side.items()} for side in (one, other))
        return one.keys() == other.keys() and all(_equal_but_for_types(one[key], other[key]) for key in one)
    if type(one) is type(other):
        return bool(one == other)
    if {type(one), type(other)} in ({str, datetime}, {str, timedelta}):
        return True  # the text would have to be read as a time first
    return bool(_meaning(one) == _meaning(other))


def _meaning(value: Any) -> Any:
    """What a value stands for, whatever its type."""
    if isinstance(value, bytes):
        value = value.decode(errors="surrogateescape")
    if (number := as_number(value)) is not None:
        return number
    return _FLAGS.get(value.lower(), value) if isinstance(value, str) else value


def _substring(text: str, start: int, end: int) -> str:
    if not 0 <= start <= end <= len(text):
        raise Undecidable("substring() was given a range that is not within its text")
    return text[start:end]


HELPERS: dict[str, Callable[..., Any]] = {
    "@substring": _substring,
    "@shown_at": shown_at,
    "@slips": _slips,
    "@slips_in": _slips_in,
    "@mixes": _mixes,
}
"""What the changed trees call. A rule cannot, since no name in CEL starts with @."""
