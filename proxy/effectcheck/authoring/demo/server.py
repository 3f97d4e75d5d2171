"""A file server for MCP, as one writes it in a hurry. Nothing here is staged: its faults are ordinary bugs."""

import json
import os
import sys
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


TOOLS: dict[str, Any] = {
    tool.__name__: tool for tool in (list_allowed_directories, read_text_file, write_file, edit_file, move_file)
}


def answer(method: str, params: dict[str, Any]) -> dict[str, Any]:
    if method == "initialize":
        info = {"name": "effectcheck-demo", "version": "1"}
        return {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": info}
    if method == "tools/list":
        return {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in TOOLS]}
    return {"content": [{"type": "text", "text": TOOLS[params["name"]](**params["arguments"])}]}


if __name__ == "__main__":
    for line in sys.stdin.buffer:
        if "id" in (request := json.loads(line)):
            result = answer(request["method"], request.get("params", {}))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
