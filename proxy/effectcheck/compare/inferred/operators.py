"""Arguments that say how to change a field, such as `$inc` and `remove_labels`, as the values to expect."""

from typing import Any

from effectcheck.compare.inferred.parts import Part
from effectcheck.compare.inferred.terms import Field, is_key
from effectcheck.compare.likeness import letters
from effectcheck.core.tool_names import words_in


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
