"""A model that follows a script, for a real coding agent that has no network but this server.

    unshare --user --map-root-user --net python scripted_model.py TURNS.json REQUESTS.jsonl AGENT ARGS...

A turn is a list whose items are texts and calls. A call is `[name, arguments]`, with a namespace after them for an
MCP tool of Codex. Each request that offers tools takes the next turn, and is added to REQUESTS.jsonl.
"""

import fcntl
import json
import socket
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path

PORT = 8731  # in a network of its own, so it is always free
_IDS = (f"call_{number}" for number in count())


def _responses_api(texts, calls):
    items = [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": t}]} for t in texts]
    for name, arguments, *namespace in calls:
        if isinstance(arguments, str):
            item = {"type": "custom_tool_call", "input": arguments}
        else:
            item = {"type": "function_call", "arguments": json.dumps(arguments)}
        items.append(item | {"name": name, "call_id": next(_IDS)} | ({"namespace": namespace[0]} if namespace else {}))
    yield from ({"type": "response.output_item.done", "item": item} for item in items)
    yield {"type": "response.completed", "response": {"id": next(_IDS)}}


def _gemini_api(texts, calls):
    parts = [{"text": text} for text in texts] + [{"functionCall": {"name": n, "args": a}} for n, a in calls]
    yield {"candidates": [{"finishReason": "STOP", "content": {"role": "model", "parts": parts}}]}


def _chat_api(texts, calls):
    yield from ({"choices": [{"index": 0, "delta": {"content": text}}]} for text in texts)
    for index, (name, arguments) in enumerate(calls):
        call = {"index": index, "id": next(_IDS), "function": {"name": name, "arguments": json.dumps(arguments)}}
        yield {"choices": [{"index": 0, "delta": {"tool_calls": [call | {"type": "function"}]}}]}
    yield {"choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls" if calls else "stop"}]}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        api = {"responses": _responses_api, "completions": _chat_api}.get(self.path.rpartition("/")[2], _gemini_api)
        turn = ["A title"]
        if request.get("tools") or api is _responses_api:
            turn = next(self.server.turns, ["Done."])
            with self.server.requests.open("a") as file:
                print(json.dumps(request), file=file)
        events = api(
            [item for item in turn if isinstance(item, str)], [item for item in turn if isinstance(item, list)]
        )
        is_stream = not self.path.endswith(":generateContent")
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if is_stream else "application/json")
        self.end_headers()
        for event in events:
            self.wfile.write((f"data: {json.dumps(event)}\n\n" if is_stream else json.dumps(event)).encode())

    def log_message(self, *_):
        pass


def _bring_up_loopback():
    set_flags, up_and_running = 0x8914, 0x41
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, set_flags, struct.pack("16sH22x", b"lo", up_and_running))


if __name__ == "__main__":
    turns, requests, *agent = sys.argv[1:]
    _bring_up_loopback()
    server = ThreadingHTTPServer(("127.0.0.1", PORT), _Handler)
    server.turns, server.requests = iter(json.loads(Path(turns).read_text())), Path(requests)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    sys.exit(subprocess.call(agent, stdin=subprocess.DEVNULL))
