"""Arguments that say how to change a field, such as `$inc` and `remove_labels`, as the values to expect."""

import re
from typing import Any

from effectcheck.compare.inferred.parts import Part
from effectcheck.compare.inferred.terms import Field, is_empty, is_key
from effectcheck.compare.likeness import letters
from effectcheck.core.actions import nouns_in
from effectcheck.core.tool_names import words_in

_OLD = re.compile("(old|find|search) (text|str|string)|find")
_EVERYWHERE = re.compile("(replace)?all(occurrences|matches)?")
_MAX_ADDED_CHARS = 2**20
_NEW = re.compile("(new|replace|replacement) (text|str|string|with)|replace|replacement|content")


def change_named_by(field: Field, fields: list[Field], thing: Part) -> tuple[Field, Part] | None:
    """The value to expect and its place, for an argument such as `clear_due`, `add_labels` or `remove_labels`."""
    verb, *rest = words_in(field.name) or [""]
    if not rest or not (place := thing.field("".join(rest))):
        return None
    if verb == "clear" and field.value is True:
        return Field(field.path, place.name, ""), place
    by_verb = {words[0]: one.value for one in fields if (words := words_in(one.name))[1:] == rest}
    lists = old, added, removed = place.old, by_verb.get("add") or [], by_verb.get("remove") or []
    if verb not in ("add", "remove") or not all(isinstance(one, list) and all(map(is_key, one)) for one in lists):
        return None
    items = [item for item in dict.fromkeys(old + added) if item not in removed]
    return (Field(field.path, place.name, items), place) if added or removed else None


def edit_of_a_text(fields: list[Field], thing: Part, nouns: frozenset[str]) -> tuple[list[Field], Field, Part] | None:
    """For a call that replaces words in one of the thing's texts: its arguments, the text to expect, and where."""
    texts = [field for field in fields if isinstance(field.value, str)]
    old = [field for field in texts if _OLD.fullmatch(" ".join(words_in(field.name))) and field.value]
    new = [field for field in texts if _NEW.fullmatch(" ".join(words_in(field.name)))]
    if len(old) != 1 or len(new) != 1:
        return None
    places = [part for part in thing.children if isinstance(part.old, str) and old[0].value in part.old]
    everywhere = [field for field in fields if field.value is True and _EVERYWHERE.fullmatch(letters(field.name))]
    named = [part for part in thing.children if nouns_in(part.name) & nouns and isinstance(part.old, str)]
    if len(places) != 1 or (named and places[0] not in named):
        return None  # which text it means is not plain
    count = places[0].old.count(old[0].value)
    if (count > 1 and not everywhere) or count * len(new[0].value) > _MAX_ADDED_CHARS:
        return None
    how = [field for field in texts if field.name in ("operation", "mode") and "replace" in words_in(field.value)]
    expected = Field(old[0].path, places[0].name, places[0].old.replace(old[0].value, new[0].value))
    return [*old, *new, *everywhere, *how], expected, places[0]


def is_an_instruction(value: Any, old: Any) -> bool:
    """Whether it is a map that says how to change a field, as `{"op": "add", ...}` or `{"increment": 3}` does."""
    if not isinstance(value, dict) or not value:
        return False
    return any(letters(str(key)) == "op" for key in value) or not (is_empty(old) or isinstance(old, dict))


def values_after(operator: str, operands: Any, thing: Part) -> dict[str, Any] | None:
    """The fields with the values that their operators should leave, or None if that cannot be told."""
    if not isinstance(operands, dict):
        return None
    if operator in ("$set", "$unset"):
        return operands if operator == "$set" else dict.fromkeys(operands, "")
    values: dict[str, Any] = {}
    for name, operand in operands.items():
        place = thing.field(letters(name))
        old = place.old if place else None
        if operator == "$inc" and type(old) is type(operand) is int:
            values[name] = old + operand
        elif operator == "$push" and isinstance(old, list) and not isinstance(operand, dict):
            values[name] = [*old, operand]
        else:
            return None
    return values
