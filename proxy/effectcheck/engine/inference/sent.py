"""From a call's arguments to the values that it asks to have stored."""

from collections.abc import Mapping
from typing import Any

from effectcheck.compare.field_names import is_of_the_request
from effectcheck.compare.inferred.terms import Sent
from effectcheck.compare.set_fields import set_fields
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
    return Sent(
        wording=intention.wording,
        args=args,
        parameters=parameters if isinstance(parameters, dict) else {},
        zero_is_unset=call.wire == "grpc",
        writes=intention.writes,
        now=now,
    )
