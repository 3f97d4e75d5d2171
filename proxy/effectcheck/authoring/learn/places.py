"""Each place in an answer, with the path that leads there in any call of that tool."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from effectcheck.authoring.learn.arguments import Argument
from effectcheck.authoring.learn.recorded import RecordedLook
from effectcheck.authoring.quoting import cel, select
from effectcheck.compare.answers import data_in, id_in
from effectcheck.compare.how import MISSING, at
from effectcheck.compare.inferred.parts import Part
from effectcheck.compare.likeness import REFERENCES, letters
from effectcheck.compare.paths import is_same_key
from effectcheck.compare.stored import both
from effectcheck.core.actions import identified_nouns, identifier_kind, wording_of
from effectcheck.core.observation import Undecidable
from effectcheck.core.tool_names import words_in

_IDS = ("id", "uuid", "uid", "guid", "pk", "iid", "number")
_NAMES_A_FIELD = re.compile("key|field|name|property|attribute|column|setting|option|id")
_MAX_DEPTH = 4


@dataclass(frozen=True, eq=False)
class Place:
    """A part of an answer, with the path to it. A step is a fixed key, an argument, or an id from the reply."""

    part: Part
    steps: tuple[str, ...] = ()
    """Each in CEL."""
    used: tuple[Argument, ...] = ()
    """The arguments that the steps hold."""
    chosen_by: tuple[Argument, ...] = ()
    """Those of the last step."""
    is_field: bool = False
    """The last step is a fixed key."""
    item: tuple[str, ...] = ()
    """The steps to the item of a list that it is in, if the call neither made nor removed that."""

    @property
    def path(self) -> str:
        return path_of(self.steps)

    def step(self, part: Part, text: str, *by: Argument, is_field: bool = False) -> "Place":
        stays = part.is_item and text.startswith("{") and isinstance(part.old, dict) and isinstance(part.new, dict)
        steps = (*self.steps, text)
        return Place(part, steps, (*self.used, *by), by, is_field, steps if stays else self.item)


def path_of(steps: tuple[str, ...]) -> str:
    """Dotted, if each step is a plain key."""
    if all(re.fullmatch(r'"[\w$@ -]+"', step) for step in steps):
        return '"' + ".".join(step[1:-1] for step in steps) + '"'
    return f"[{', '.join(steps)}]"


class Places:
    def __init__(self, look: RecordedLook, sent: Argument) -> None:
        self.root = both(look.data("before"), look.data("after"))
        self._plain = [argument for argument in sent.walk() if argument.is_plain]
        self._is_aimed = "{{" in repr(look.query)
        self._new_ids = dict(_ids_in(look))
        self.of = {place.part: place for place in self._walk(Place(self.root))}
        """An item that nothing picks out has no place, nor has anything in it."""

    def _walk(self, place: Place) -> Iterator[Place]:
        yield place
        for child in place.part.children:
            plain = [one for one in self._plain if all(map(one.goes_with, place.used))]
            inner = self._field(place, child, plain) if child.key is not None else self._item(place, child, plain)
            yield from self._walk(inner) if inner else ()

    def _field(self, holder: Place, part: Part, plain: list[Argument]) -> Place:
        """A key of a map is fixed, unless it is the new thing's id or an argument such as `field` gives it."""
        if part.is_new and part.key in self._new_ids:
            return holder.step(part, f"string({self._new_ids[part.key]})")
        for argument in plain:
            is_a_key = _NAMES_A_FIELD.fullmatch((words_in(argument.name) or [""])[-1].removesuffix("s"))
            is_free = self.root.old is not MISSING or argument.name in ("key", "field")
            if str(argument.value) == part.key and is_a_key and part.has_changed and is_free:
                text = argument.expression if isinstance(argument.value, str) else f"string({argument.expression})"
                return holder.step(part, text, argument)
        return holder.step(part, cel(part.key), is_field=True)

    def _item(self, items: Place, part: Part, plain: list[Argument]) -> Place | None:
        """An item is picked by its value, by the id in the reply, by its keys, or as the only one in the answer."""
        if not isinstance(part.value, dict):
            same = [one for one in plain if is_same_key(one.value, part.value) and one not in items.used]
            if same and part.has_changed:
                return items.step(part, f"[{same[-1].expression}]", same[-1])
        elif by := self._by_receipt(part):
            return items.step(part, by)
        elif keys := _keys_of(part, [one for one in plain if one not in items.used]):
            text = "{" + ", ".join(f"{cel(name)}: {argument.expression}" for name, argument in keys.items()) + "}"
            return items.step(part, text, *keys.values())
        is_alone = len(items.part.children) == 1 and self._is_aimed and len(items.steps) < 2
        return items.step(part, "0") if is_alone and isinstance(part.value, dict) and not part.is_gone else None

    def _by_receipt(self, item: Part) -> str:
        """The step to a new item whose id is in the reply. Empty if it is not."""
        sent = [str(one.value) for one in self._plain if identifier_kind(one.name) in _IDS]
        fields = item.new.items() if item.old is MISSING else ()
        # If `id` happens to equal `number`, each goes with its namesake in the receipt.
        for name, value in sorted(fields, key=lambda one: not self._new_ids.get(str(one[1]), "").endswith(one[0])):
            is_own = identifier_kind(name) in _IDS and (name == item.keyed_by or not identified_nouns(name))
            if is_own and type(value) in (str, int) and str(value) in self._new_ids and str(value) not in sent:
                return f"{{{cel(name)}: {self._new_ids[str(value)]}}}"
        return ""


def _keys_of(item: Part, plain: list[Argument]) -> dict[str, Argument]:
    """The fields by which the call picks out this item: one identifier, or else all that it has sent."""
    fields = dict(_fields_of(item.old if isinstance(item.old, dict) else item.new))
    pairs = [(path, one) for one in plain for path in fields if is_same_key(fields[path], one.value)]

    def closeness(pair: tuple[str, Argument]) -> tuple[bool, bool, bool]:
        name, sent = pair[0].rpartition(".")[2], pair[1].name
        return letters(name) == letters(sent), identifier_kind(name) == identifier_kind(sent), name == item.keyed_by

    def is_key(path: str, argument: Argument) -> bool:
        name = path.rpartition(".")[2]
        is_its_own = path == item.keyed_by or (name in (*REFERENCES, "_id") and not identified_nouns(name))
        is_meant = identifier_kind(argument.name) or (argument.is_item and item.has_changed)
        return is_its_own and bool(closeness((path, argument))[0] or (is_meant and path == name))

    others = [other.value for other in item.parent.children if other is not item] if item.parent else []
    for path, argument in sorted(pairs, key=lambda pair: ("." not in pair[0], closeness(pair)), reverse=True):
        if is_key(path, argument) and all(at(other, path) != fields[path] for other in others):
            # On a young server `id` may equal `number`, and then no call has shown which of them is meant.
            twins = [name for name in _IDS if name in fields and is_same_key(fields[name], argument.value)]
            is_certain = path not in twins or letters(path) == letters(argument.name)
            return dict.fromkeys([path] if is_certain else twins, argument)
    # With no identifier, it takes the most arguments that the item holds and that one loop can reach together.
    is_whole = item.old is MISSING or item.new is MISSING
    pairs = [pair for pair in pairs if closeness(pair)[0] or (is_whole and "." not in pair[0] and pair[1].value != 1)]
    groups = [
        {one: path for path, one in sorted(pairs, key=closeness) if one.indexes == lead.indexes[: len(one.indexes)]}
        for _, lead in (pairs if item.has_changed else ())
    ]
    return {path: one for one, path in max(groups, key=len, default={}).items()}


def _fields_of(item: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """The item's own fields, and those of its nested maps under dotted names."""
    for name, value in item.items():
        inner = value.items() if isinstance(value, dict) else ()
        yield from [(name, value), *((f"{name}.{key}", one) for key, one in inner)] if "." not in name else ()


def twins_of(expression: str, result: dict[str, Any], value: Any) -> list[str]:
    """The receipt's other identifiers that have this value. A look may really need one of those."""
    way, _, own = expression.rpartition(".")
    way = way if way.startswith("result.") else "result.json"
    holder = at(result, way.removeprefix("result."))
    names = [name for name in (*_IDS, "slug", "key") if name != own and isinstance(holder, dict) and name in holder]
    return [f"{way}.{name}" for name in names if is_same_key(holder[name], value)]


def _ids_in(look: RecordedLook) -> Iterator[tuple[str, str]]:
    """The identifiers in the receipt, each with its expression. The likeliest come last."""
    result = look.call.result
    data = data_in(result)
    if isinstance(data, str):
        if re.fullmatch(r"[\w-]{1,64}", data):
            yield data, "data_in(result)"
        for noun in sorted(wording_of(look.call.inferred.name).nouns) or ["id"]:
            try:
                yield str(id_in(result, noun, look.call.args)), f"id_in(result, {cel(noun)}, args)"
            except Undecidable:
                continue
    else:
        found = list(_identifiers(data, "result.json" if data is result["json"] else "data_in(result)", _MAX_DEPTH))
        yield from sorted(found, key=lambda pair: -len(pair[1]))


def _identifiers(data: Any, expression: str, depth: int, name: str = "") -> Iterator[tuple[str, str]]:
    if type(data) in (str, int) and identifier_kind(name) in _IDS:
        yield str(data), expression
    elif isinstance(data, list) and len(data) == 1 and depth:
        yield from _identifiers(data[0], f"{expression}[0]", depth - 1, name)
    elif isinstance(data, dict) and depth:
        for key, inner in data.items():
            yield from _identifiers(inner, select(expression, [key]), depth - 1, key)
