"""Two MCP servers, as one writes them in a hurry. Nothing here is staged: their faults are ordinary bugs."""

import inspect
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any


def list_allowed_directories() -> str:
    return f"Allowed directories:\n{Path.cwd()}"


def read_text_file(path: str) -> str:
    return Path(path).read_text(encoding="utf-8")


def write_file(path: str, content: str) -> str:
    with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o666), "wb") as file:
        file.write(content.encode())
        file.truncate(len(content))  # counts characters, not bytes
    return f"Successfully wrote to {path}"


def edit_file(path: str, edits: list[dict[str, str]]) -> str:
    text = Path(path).read_text(encoding="utf-8", errors="replace")  # also turns CRLF into LF
    for edit in edits:
        text = text.replace(edit["oldText"], edit["newText"], 1)
    Path(path).write_text(text, encoding="utf-8")
    return f"Successfully edited {path}"


def move_file(source: str, destination: str) -> str:
    os.rename(source, destination)  # replaces what is there
    return f"Successfully moved {source} to {destination}"


TICKETS: dict[int, dict[str, Any]] = {7: {"id": 7, "title": "Login fails", "priority": "low", "labels": ["web"]}}


def get_ticket(id: int) -> str:
    return json.dumps(TICKETS[id])


def update_ticket(id: int, title: str = "", priority: str = "") -> str:
    changes = {"title": title, "priorty": priority}  # misspelt
    TICKETS[id] |= {name: value for name, value in changes.items() if value and name in TICKETS[id]}
    return f"Ticket {id} updated successfully"


def add_label(id: int, label: str) -> str:
    TICKETS[id]["labels"] = [label]  # replaces the others
    return f"Label added to ticket {id}"


SERVERS: dict[str, list[Callable[..., str]]] = {
    "files": [list_allowed_directories, read_text_file, write_file, edit_file, move_file],
    "tickets": [get_ticket, update_ticket, add_label],
}


def listed(tool: Callable[..., str]) -> dict[str, Any]:
    parameters = inspect.signature(tool).parameters
    required = [name for name, parameter in parameters.items() if parameter.default is parameter.empty]
    schema = {"type": "object", "properties": {name: {} for name in parameters}, "required": required}
    return {"name": tool.__name__, "inputSchema": schema}


def answer(tools: list[Callable[..., str]], method: str, params: dict[str, Any]) -> dict[str, Any]:
    if method == "initialize":
        info = {"name": "effectcheck-demo", "version": "1"}
        return {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": info}
    if method == "tools/list":
        return {"tools": list(map(listed, tools))}
    tool = next(tool for tool in tools if tool.__name__ == params["name"])
    return {"content": [{"type": "text", "text": tool(**params["arguments"])}]}


if __name__ == "__main__":
    for line in sys.stdin.buffer:
        if "id" in (request := json.loads(line)):
            result = answer(SERVERS[sys.argv[1]], request["method"], request.get("params", {}))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
