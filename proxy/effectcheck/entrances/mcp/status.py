"""`effectcheck_status`, the read-only tool by which a model asks the gate."""

from typing import Any

from effectcheck.core.call import Call
from effectcheck.core.errors import Refused
from effectcheck.core.verdict import MARKER, Mode
from effectcheck.engine.verifier import Verifier

NAME = "effectcheck_status"

DEFINITION = {
    "name": NAME,
    "title": "What is still open",
    "description": "Checks the task's obligations against the real state, and lists those that are not met. "
    "Call it before you say that the task is done.",
    "inputSchema": {"type": "object", "properties": {}},
    "annotations": {"readOnlyHint": True},
}


async def is_offered(verifier: Verifier, call: Call) -> bool:
    if verifier.config.settings.mode is Mode.SHADOW:
        return False
    try:
        return await verifier.has_obligations(await verifier.run_of(call))
    except Refused:
        return False


async def answer(verifier: Verifier, call: Call) -> dict[str, Any]:
    """Raises `Refused`. An open obligation is an answer, not an error."""
    report = (await verifier.gate(await verifier.run_of(call))).for_agent()
    text = f"{MARKER} " + "\n".join(report.lines())
    return {"content": [{"type": "text", "text": text}], "structuredContent": report.as_data(), "isError": False}
