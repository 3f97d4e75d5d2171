"""A reply that fits a tool's output schema still fits the relayed one, once the proxy has been at it."""

import pytest
from jsonschema import Draft202012Validator

from effectcheck.core.claims import FLAGS, Claims
from effectcheck.core.delivery import Delivery
from effectcheck.core.verdict import Layers, Mode, Reason, Status, Verdict
from effectcheck.protocols.mcp.replies import deliver
from effectcheck.protocols.mcp.schemas import widen

VERDICT = Verdict(
    id="1",
    run="r",
    tool="t",
    status=Status.VERIFIED,
    scope="request",
    reason=Reason.OBSERVED,
    changed=True,
    summary="Seen.",
    layers=Layers("OK", "OK", Status.VERIFIED, Status.UNKNOWN),
)
DATA = {"ok": True, "message": "Done."}
CLOSED = {
    "type": "object",
    "properties": {"ok": {"type": "boolean"}, "message": {"type": "string"}},
    "required": ["ok", "message"],
    "additionalProperties": False,
}
FAILURE = {"properties": {"ok": {"const": False}}}
BOTH = {"ok", "message"}


@pytest.mark.parametrize(
    ("schema", "keys"),
    [
        (CLOSED, {"message", "effectcheck"}),
        ({**CLOSED, "additionalProperties": {"type": "integer"}}, {"message", "effectcheck"}),
        ({"$ref": "#/$defs/a~1b", "$defs": {"a/b": CLOSED}}, {"message", "effectcheck"}),
        ({"allOf": [CLOSED], "unevaluatedProperties": False}, {"message", "effectcheck"}),
        ({"anyOf": [CLOSED, {"type": "null"}]}, {"message", "effectcheck"}),
        ({"oneOf": [CLOSED, FAILURE]}, {*BOTH, "effectcheck"}),
        ({"properties": {"message": {"minLength": 1}}, "required": ["message"]}, {"message", "effectcheck"}),
        ({"properties": {"message": {"enum": ["Done."]}}}, {"message", "effectcheck"}),
        ({**CLOSED, "maxProperties": 2}, BOTH),
        ({"propertyNames": {"maxLength": 7}}, BOTH),
        ({"const": DATA}, BOTH),
    ],
)
def test_a_delivered_reply_fits_the_relayed_schema(schema, keys):
    Draft202012Validator(schema).validate(DATA)
    widened = widen(schema, FLAGS.__contains__)
    result = {"content": [{"type": "text", "text": "Done."}], "structuredContent": DATA}

    deliver({"result": result}, Delivery(VERDICT, Mode.ENFORCE, Claims("t", {})), widened)

    data = result["structuredContent"]
    assert "effectcheck" not in DATA, "the receipt holds that"
    assert set(data) == keys
    Draft202012Validator(widened.definition).validate(data)
    Draft202012Validator(widened.definition).validate(DATA)


@pytest.mark.parametrize("schema", [{"type": "array"}, {"$ref": "other.json"}, {"$ref": "#/nowhere"}, True])
def test_a_schema_that_has_no_room_for_a_verdict_is_relayed_as_it_is(schema):
    assert widen(schema, FLAGS.__contains__).definition is schema
