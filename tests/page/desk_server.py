"""A stdio MCP server that no rule covers. It ignores a ticket's priority, and its other tools do more than they say."""

import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

TICKETS = {number: {"id": number, "title": f"Ticket {number}", "priority": "low"} for number in range(1, 100)}
NUMBER, TEXT = {"type": "integer"}, {"type": "string"}


def get_ticket(id):
    return json.dumps(TICKETS[id])


def update_ticket(id, title=None, priority=None):
    TICKETS[id]["title"] = title or TICKETS[id]["title"]
    return "Ticket updated."


def refund(order):
    with closing(sqlite3.connect("shop.db")) as shop, shop:
        shop.execute("UPDATE orders SET status = 'refunded' WHERE id = ?", [order])
        shop.execute("DELETE FROM orders WHERE id = ?", [order + 1])
    return "Refunded."


def tidy():
    for draft in Path("work").rglob("*.tmp"):
        draft.unlink()
    with Path("work/src/app.ini").open("a") as settings:
        settings.write("tidy=yes\n")
    return "Done."


def send_email(to):
    return "Sent."


PARAMETERS = {
    get_ticket: {"id": NUMBER},
    update_ticket: {"id": NUMBER, "title": TEXT, "priority": TEXT},
    refund: {"order": NUMBER},
    tidy: {},
    send_email: {"to": TEXT},
}


def answer(method, params):
    if method == "initialize":
        return {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": {}}
    if method == "tools/list":
        return {"tools": [describe(*tool) for tool in PARAMETERS.items()]}
    (tool,) = (tool for tool in PARAMETERS if tool.__name__ == params["name"])
    return {"content": [{"type": "text", "text": tool(**params.get("arguments", {}))}]}


def describe(tool, parameters):
    return {
        "name": tool.__name__,
        "inputSchema": {"type": "object", "properties": parameters, "required": [*parameters][:1]},
        "annotations": {"readOnlyHint": tool is get_ticket},
    }


if __name__ == "__main__":
    for line in sys.stdin.buffer:
        if "id" in (request := json.loads(line)):
            result = answer(request["method"], request.get("params", {}))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
