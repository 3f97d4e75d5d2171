"""The update operators of document stores, such as `$set`, as the values that they should leave."""

from typing import Any

from effectcheck.compare.inferred.parts import Part
from effectcheck.compare.likeness import letters


def values_after(operator: str, operands: Any, thing: Part) -> dict[str, Any] | None:
    """None if that cannot be told."""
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
