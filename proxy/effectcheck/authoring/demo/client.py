"""A minimal MCP client: it starts the real proxy over one of the demo's servers."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_SERVER = Path(__file__).with_name("server.py")


@contextmanager
def connected(server: str, folder: Path, *options: str | Path) -> Iterator["Client"]:
    command = [sys.executable, "-P", "-m", "effectcheck", "proxy", "--log-level", "error", *options]
    process = subprocess.Popen(
        [*command, "--", sys.executable, "-I", _SERVER, server],
        cwd=folder,
        env={name: value for name, value in os.environ.items() if not name.startswith(("EFFECTCHECK_", "OTEL_"))},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        process_group=0,  # Ctrl-C is the demo's, and the proxy ends when its stdin does
    )
    try:
        yield Client(process)
    finally:
        process.communicate()


class Client:
    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self._process = process
        self._sent = 0
        client = {"name": "effectcheck-demo", "version": "1"}
        self._request("initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client})
        self._send({"method": "notifications/initialized"})

    def call(self, tool: str, arguments: dict[str, Any], run: str | None = None) -> dict[str, Any]:
        meta = {"_meta": {"effectcheck/run": run}} if run else {}
        return self._request("tools/call", {"name": tool, "arguments": arguments, **meta})

    def _request(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        assert self._process.stdout
        self._sent += 1
        self._send({"id": self._sent, "method": method, "params": params})
        result: dict[str, Any] = json.loads(self._process.stdout.readline())["result"]
        return result

    def _send(self, message: dict[str, Any]) -> None:
        assert self._process.stdin
        self._process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._process.stdin.flush()
