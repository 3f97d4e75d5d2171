"""From a call's arguments to the values that it asks to have stored."""

from collections.abc import Mapping
from typing import Any

from effectcheck.compare.field_names import is_of_the_request
from effectcheck.compare.inferred.terms import Sent
from effectcheck.compare.set_fields import set_fields
from effectcheck.core.actions import Action, describes_an_amount, identifier_kind, wording_of
from effectcheck.core.call import Call
from effectcheck.core.observation import Unavailable, is_whole
from effectcheck.engine.intentions import Intention


def sent_by(call: Call, intention: Intention, definition: Mapping[str, Any], now: float) -> Sent | None:
    """None if the arguments cannot all be read."""
    if isinstance(call.args, Unavailable) or call.doubt or call.streamed or not is_whole(dict(call.args)):
        return None
    args = {
        name: value for name, value in call.args.items() if name != intention.chooser and not is_of_the_request(name)
    }
    if call.wire == "grpc":
        args = set_fields(args)
    schema = definition.get("inputSchema")
    parameters = schema.get("properties") if isinstance(schema, dict) else None
    parameters = parameters if isinstance(parameters, dict) else {}
    has_a_number = any(type(value) in (int, float) for name, value in args.items() if not identifier_kind(name))
    return Sent(
        wording=intention.wording,
        args=args,
        parameters=parameters,
        may_add=has_a_number and _may_add(definition, parameters, call.args),
        zero_is_unset=call.wire == "grpc",
        writes=intention.writes,
        now=now,
    )


def _may_add(definition: Mapping[str, Any], parameters: Mapping[str, Any], args: Mapping[str, Any]) -> bool:
    schemas = {name: schema for name, schema in parameters.items() if isinstance(schema, dict)}
    chosen = (args.get(name, schema.get("default")) for name, schema in schemas.items() if "enum" in schema)
    is_told_to = any(isinstance(one, str) and wording_of(one).action in (Action.ADD, Action.ADJUST) for one in chosen)
    return is_told_to or any(map(describes_an_amount, [definition, *(schemas[name] for name in args.keys() & schemas)]))
