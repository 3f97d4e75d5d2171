"""Each framework's example in docs/python.md, as it stands there."""

import json
import re
from pathlib import Path

import pytest
import shop
from models import Script, adk_model, langchain_model, openai_model, pydantic_model

MANUAL = (Path(__file__).parents[4] / "docs/python.md").read_text()
EXAMPLES = re.findall(r"^```python\n(.*?)^```", MANUAL, re.M | re.S)
MODELS = {
    "openai_agents": openai_model,
    "pydantic_ai": pydantic_model,
    "langchain": langchain_model,
    "langgraph": langchain_model,
    "google_adk": adk_model,
}


def clerk():
    """It trusts a reply unless that says FAILED."""
    reply = yield "refund", {"order_id": 7, "amount": 130}
    if "[effectcheck] FAILED" in reply:
        order = json.loads((yield "get_order", {"order_id": 7}).replace("'", '"'))
        yield "refund", {"order_id": 7, "amount": order["total"] - order["refunded"]}
    yield "Done."


@pytest.mark.parametrize("adapter", MODELS)
def test_a_false_success_reaches_the_model_which_repairs_it_and_the_gate_passes(verifier, adapter):
    (example,) = (each for each in EXAMPLES if f"verifier.{adapter}(" in each)
    script = Script(clerk())
    names = {"verifier": verifier, "shop": shop, "model": MODELS[adapter](script)}
    assert not verifier.gate()

    exec(example, names)

    failed, read, repaired = script.read
    assert "[effectcheck] FAILED: Order 7 now has 100 refunded." in failed and "[effectcheck] VERIFIED" in repaired
    assert "success" not in failed + repaired and "order_id" in failed and "effectcheck" not in read
    assert [verdict.status for verdict in verifier.verdicts()] == ["FAILED", "VERIFIED"]
    assert names["answer"] == "Done." and verifier.gate()
