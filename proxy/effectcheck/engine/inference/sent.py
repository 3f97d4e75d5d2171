"""From a call's arguments to the values that it asks to have stored."""

import re
from collections.abc import Mapping
from typing import Any

from effectcheck.compare.inferred.terms import Sent
from effectcheck.compare.likeness import letters
from effectcheck.core.call import Call
from effectcheck.core.fingerprints import is_whole
from effectcheck.core.observation import Unavailable
from effectcheck.engine.intentions import Intention

_OF_THE_REQUEST = re.compile(
    r"requestid|idempotency(?:key|token)|clienttoken|[xc]srf.*|apikey|accesstoken|authenticitytoken"
)
_MASKS = ("update_mask", "field_mask")


def sent_by(call: Call, intention: Intention, definition: Mapping[str, Any], now: float) -> Sent | None:
    """None if the arguments cannot all be read."""
    if isinstance(call.args, Unavailable) or call.doubt or call.streamed or not is_whole(dict(call.args)):
        return None
    args = {
        name: value
        for name, value in call.args.items()
        if name != intention.chooser and not _OF_THE_REQUEST.fullmatch(letters(name))
    }
    if call.wire == "grpc":
        masks = [args.pop(name) for name in _MASKS if isinstance(args.get(name), dict)]
        args = _set_fields(args, [path for mask in masks for path in mask.get("paths", ())], is_request=True)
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


def _set_fields(message: dict[str, Any], mask: list[str], *, is_request: bool = False) -> dict[str, Any]:
    """In protobuf a zero is a field that was left out, unless a mask names it. A mask leaves the others out."""
    kept = {}
    for name, value in message.items():
        below = [path.partition(".")[2] for path in mask if path.startswith(f"{name}.")]
        if name in mask:
            kept[name] = value
        elif mask and not (below or is_request or name in ("id", "name")) and "*" not in mask:
            continue
        elif isinstance(value, dict):
            # A mask's paths start in the resource, or else in the request.
            if inner := _set_fields(value, below or (mask if is_request else [])):
                kept[name] = inner
        elif value and not (isinstance(value, str) and value.endswith("UNSPECIFIED")):
            kept[name] = value
    return kept
