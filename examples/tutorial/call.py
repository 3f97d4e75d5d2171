"""Makes one call through effectcheck as an agent would, and prints the reply: python call.py TOOL NAME=VALUE..."""

import json
import subprocess
import sys

if len(sys.argv) < 2 or not all("=" in word for word in sys.argv[2:]):
    sys.exit(__doc__)
pairs = (word.split("=", 1) for word in sys.argv[2:])
arguments = {name: int(value) if value.isdecimal() else value for name, value in pairs}

# This is the command that you would put in an MCP client's config.
COMMAND = ["effectcheck", "proxy", "--log-level", "error", "--", sys.executable, "server.py"]

with subprocess.Popen(COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as proxy:

    def send(**message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=proxy.stdin, flush=True)
        return "id" in message and json.loads(proxy.stdout.readline() or sys.exit("The proxy has ended."))["result"]

    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "tutorial", "version": "1"}}
    send(id=1, method="initialize", params=hello)
    send(method="notifications/initialized")
    for part in send(id=2, method="tools/call", params={"name": sys.argv[1], "arguments": arguments})["content"]:
        print(part["text"])
