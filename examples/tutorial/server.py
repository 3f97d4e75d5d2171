"""An MCP server for the tickets in tickets.json. It has a common bug, which the tutorial catches."""

import json
import sys
from pathlib import Path

STORE = Path("tickets.json")
FIRST = {
    "1": {"id": 1, "title": "Checkout is down", "priority": "low", "owner": "web"},
    "2": {"id": 2, "title": "Typo in the footer", "priority": "low", "owner": "web"},
}


def get_ticket(id):
    return json.dumps(json.loads(STORE.read_text())[str(id)])


def update_ticket(id, priority=None, owner=None):
    tickets = json.loads(STORE.read_text())
    if priority in ("low", "normal", "high"):  # any other is dropped, and nobody is told
        tickets[str(id)]["priority"] = priority
    if owner:
        tickets[str(id)]["owner"] = owner
    STORE.write_text(json.dumps(tickets))
    return f"Ticket {id} updated successfully."


TOOLS = {
    "get_ticket": (get_ticket, {"id": "integer"}),
    "update_ticket": (update_ticket, {"id": "integer", "priority": "string", "owner": "string"}),
}


def listed(name):
    properties = {parameter: {"type": kind} for parameter, kind in TOOLS[name][1].items()}
    return {"name": name, "inputSchema": {"type": "object", "properties": properties, "required": ["id"]}}


def answer(method, params):
    if method == "initialize":
        about = {"name": "tickets", "version": "1"}
        return {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": about}
    if method == "tools/list":
        return {"tools": [listed(name) for name in TOOLS]}
    try:
        return {"content": [{"type": "text", "text": TOOLS[params["name"]][0](**params["arguments"])}]}
    except (KeyError, TypeError) as error:
        return {"content": [{"type": "text", "text": f"No such tool, ticket or argument: {error}"}], "isError": True}


if not STORE.exists():
    STORE.write_text(json.dumps(FIRST))
for line in sys.stdin:
    if "id" in (request := json.loads(line)):
        result = answer(request["method"], request.get("params", {}))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
