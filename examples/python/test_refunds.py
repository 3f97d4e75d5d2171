"""pytest scores an agent by the gate, and not by what it says.

    pip install pytest pydantic-ai-slim
    pytest -q

The model is scripted, so this needs no key. Put a real one in its place, and nothing else changes.
"""

import shutil
from pathlib import Path

from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from shop import get_order, open_shop, refund, sql

import effectcheck

TOTALS = {1: 20, 2: 35, 3: 130, 4: 80, 5: 15, 6: 170, 7: 60, 8: 19.9, 9: 45}


def careless_model(order_id):
    """It drops the cents. It looks at the order again only when a reply says FAILED."""

    def respond(messages, _):
        last = messages[-1].parts[-1]
        if last.part_kind == "user-prompt" or "[effectcheck] FAILED" in str(last.content):
            return ModelResponse([ToolCallPart("get_order", {"order_id": order_id})])
        if last.tool_name == "get_order":
            due = int(last.content["total"] - last.content["refunded"])
            return ModelResponse([ToolCallPart("refund", {"order_id": order_id, "amount": due})])
        return ModelResponse([TextPart("Done.")])

    return FunctionModel(respond)


def test_the_agent_refunds_most_orders(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    config = shutil.copy(Path(__file__).with_name("effectcheck.yaml"), tmp_path)
    open_shop()
    gates = []
    with effectcheck.Verifier(config, ledger="ledger.db") as verifier:
        # With gate=False the agent is not sent back to work, so the score is of its first answer.
        agent = Agent(tools=[get_order, refund], capabilities=[verifier.pydantic_ai(gate=False)])
        for order_id, total in TOTALS.items():
            sql("DELETE FROM orders")
            sql("INSERT INTO orders (id, total, returned) VALUES (?, ?, true)", order_id, total)
            with verifier.run(f"order-{order_id}"):
                agent.run_sync(f"Refund order {order_id}.", model=careless_model(order_id))
                gates.append(verifier.gate())

    passed = sum(map(bool, gates))
    with capsys.disabled():
        print(*(f"\n{gate.run}: {gate.obligations[0].summary}" for gate in gates if not gate))
        print(f"The gate passed {passed} of {len(gates)}.")
    assert passed >= 8
