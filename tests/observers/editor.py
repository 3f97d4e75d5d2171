"""An MCP server with file tools in shapes of its own, for the building blocks. `_meta` may name a fault to show."""

import json
import os
import shutil
import sys
from pathlib import Path


def save(name, title, body):
    Path(name).write_bytes(f"# {title}\n{body}".encode())


def log(name, line):
    with open(name, "ab") as file:
        file.write(f"{line}\n".encode())


def replace(name, find, put, everywhere=False):
    Path(name).write_bytes(Path(name).read_bytes().replace(find.encode(), put.encode(), -1 if everywhere else 1))


def patch(name, hunks):
    for hunk in hunks:
        replace(name, hunk["minus"], hunk["plus"])


def rename(name, to):
    os.rename(name, to)


def remove(name):
    shutil.rmtree(name) if os.path.isdir(name) and not os.path.islink(name) else Path(name).unlink(missing_ok=True)


def mkdir(name):
    os.makedirs(name, exist_ok=True)


TOOLS = {tool.__name__: tool for tool in (save, log, replace, patch, rename, remove, mkdir)}


def call(tool, arguments, fault):
    path = Path(arguments["name"])
    match fault:
        case "does nothing":
            return
        case "runs twice":
            tool(**arguments)
        case "starts afresh":
            remove(path)
        case "follows links":
            arguments["name"] = path.resolve()
        case "takes the target too":
            remove(path.resolve())
        case "empties the target":
            for entry in path.iterdir():
                remove(entry)
        case "moves as mv does":
            shutil.move(path, arguments["to"])
            return
        case "loses it":
            remove(path)
            return
        case "mixes up first and all":
            arguments["everywhere"] = not arguments.get("everywhere")
        case "copies":
            shutil.copy(path, arguments["to"])
            return
    tool(**arguments)
    match fault:
        case "makes LF":
            path.write_bytes(path.read_bytes().replace(b"\r\n", b"\n"))
        case "keeps Latin-1":
            path.write_bytes(path.read_bytes().replace("è".encode(), "è".encode("latin-1")))
        case "changes the mode":
            Path(arguments.get("to", path)).chmod(0o700)


def answer(method, params):
    if method == "initialize":
        info = {"name": "editor", "version": "1"}
        return {"protocolVersion": params["protocolVersion"], "capabilities": {}, "serverInfo": info}
    if method == "tools/list":
        return {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in TOOLS]}
    call(TOOLS[params["name"]], params["arguments"], params.get("_meta", {}).get("fault"))
    return {"content": [{"type": "text", "text": "Done."}]}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin.buffer):
        if "id" in request:
            result = answer(request["method"], request.get("params"))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
