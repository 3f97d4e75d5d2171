"""A raw JSON-RPC client over stdio. It uses no SDK, so a test sees the very bytes that the proxy wrote.

with Proxy(server_argv, ledger=tmp_path / "ledger.db") as proxy:
    proxy.initialize()
    reply = proxy.call("write_file", path="a.txt", content="x")
    assert reply.status == "VERIFIED"
    assert [entry["status"] for entry in proxy.log()] == ["VERIFIED"]
"""

import itertools
import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from tests.support.processes import PATIENCE_SECONDS, end

EFFECTCHECK = os.environ.get("TESTED_COMMAND") or str(Path(sys.executable).with_name("effectcheck"))
MARKER = "[effectcheck]"
VERDICT_KEY = "effectcheck/verdict"
STATELESS_META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


def effectcheck(
    *argv: str | Path, cwd: Path | None = None, env: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """Run the real command to its end."""
    return subprocess.run(
        [EFFECTCHECK, *argv],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
    )


def read_log(ledger: Path | str, *options: str, cwd: Path | None = None) -> list[dict[str, Any]]:
    """The verdicts in a ledger, oldest first."""
    done = effectcheck("log", "--json", "--ledger", ledger, *options, cwd=cwd)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.split("\n") if line]


def proxy_argv(server: Sequence[str | Path], ledger: Path | str, *options: str | Path) -> list[str]:
    return [str(item) for item in (EFFECTCHECK, "proxy", "--ledger", ledger, *options, "--", *server)]


class Message:
    """One line from the other side."""

    def __init__(self, raw: bytes) -> None:
        self.raw = raw

    def __repr__(self) -> str:
        return f"Message({self.raw[:3000]!r})"

    @cached_property
    def json(self) -> Any:
        """None for a line that is not JSON."""
        try:
            return json.loads(self.raw)
        except (ValueError, RecursionError):
            return None

    def get(self, key: str) -> Any:
        return self.json.get(key) if isinstance(self.json, dict) else None

    def answers(self, request_id: int | str) -> bool:
        return self.get("method") is None and self.get("id") == request_id

    @property
    def result(self) -> dict[str, Any]:
        assert self.get("result") is not None, self
        return self.json["result"]

    @property
    def is_error(self) -> bool:
        return self.get("error") is not None or self.result.get("isError") is True

    @property
    def texts(self) -> list[str]:
        return [block["text"] for block in self.result.get("content", []) if block["type"] == "text"]

    @property
    def verdict(self) -> dict[str, Any] | None:
        error = self.get("error")
        holder = error.get("data") if error else self.result.get("_meta")
        return holder.get(VERDICT_KEY) if isinstance(holder, dict) else None

    @property
    def status(self) -> str | None:
        return self.verdict and self.verdict["status"]

    @property
    def reason(self) -> str | None:
        return self.verdict and self.verdict["reason"]


class Client:
    """Starts any stdio server and talks to it. `env` adds to ours.

    Lines wait in `inbox` until a `receive` takes them. A request from the server whose method is in
    `answers` gets that result at once instead.
    """

    def __init__(
        self, argv: Sequence[str | Path], *, cwd: Path | None = None, env: Mapping[str, str] | None = None
    ) -> None:
        self.inbox: list[Message] = []
        self.answers: dict[str, Any] = {}
        self.meta: dict[str, Any] = {}
        """Goes into the `_meta` of every request."""
        self._ids = itertools.count(1)
        self._arrived = threading.Condition()
        self._writing = threading.Lock()
        self._ended = False
        self._stderr = tempfile.NamedTemporaryFile()  # noqa: SIM115 (outlives the process, for `stderr`)
        self.process = subprocess.Popen(
            argv,
            cwd=cwd,
            env={**os.environ, **(env or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            start_new_session=True,
        )
        threading.Thread(target=self._read, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(subprocess.TimeoutExpired):
            self.close(10)
        end(self.process)
        print(self.stderr[-8000:], end="", file=sys.stderr)

    @property
    def stderr(self) -> str:
        return Path(self._stderr.name).read_text(errors="replace")

    def close(self, seconds: float = PATIENCE_SECONDS) -> int:
        """Close stdin, as a client that is done does, and return the exit code."""
        with suppress(BrokenPipeError):
            self.process.stdin.close()
        return self.process.wait(seconds)

    def write(self, data: bytes) -> None:
        with self._writing:
            self.process.stdin.write(data)
            self.process.stdin.flush()

    def send(self, message: Any) -> None:
        self.write(json.dumps(message).encode() + b"\n")

    def notify(self, method: str, params: dict[str, Any] | None = None) -> None:
        self.send({"jsonrpc": "2.0", "method": method, **({} if params is None else {"params": params})})

    def start(self, method: str, params: dict[str, Any] | None = None, *, id: int | str | None = None) -> Any:
        """Send a request, and return its id without waiting."""
        params = dict(params or {})
        if self.meta:
            params["_meta"] = {**self.meta, **params.get("_meta", {})}
        request_id = next(self._ids) if id is None else id
        self.send({"jsonrpc": "2.0", "id": request_id, "method": method, "params": params})
        return request_id

    def start_call(self, tool: str, /, **arguments: Any) -> int:
        return self.start("tools/call", {"name": tool, "arguments": arguments})

    def receive(self, wanted: Callable[[Message], bool] = lambda _: True) -> Message:
        """Take the first line that fits, waiting for it if need be."""
        with self._arrived:
            self._arrived.wait_for(lambda: self._ended or any(map(wanted, self.inbox)), PATIENCE_SECONDS)
            message = next(filter(wanted, self.inbox), None)
            assert message, f"The awaited line never came. Others: {self.inbox}. Stderr: {self.stderr[-3000:]}"
            self.inbox.remove(message)
            return message

    def reply_to(self, request_id: int | str) -> Message:
        return self.receive(lambda message: message.answers(request_id))

    def request(self, method: str, params: dict[str, Any] | None = None, *, id: Any = None) -> Message:
        return self.reply_to(self.start(method, params, id=id))

    def call(self, tool: str, /, **arguments: Any) -> Message:
        return self.reply_to(self.start_call(tool, **arguments))

    def initialize(self, version: str = "2025-11-25", *, roots: Sequence[Path] | None = None) -> Message:
        """Open as a client of that revision does. With `roots`, offer those folders to the server."""
        if version >= "2026":
            self.meta |= STATELESS_META
            return self.request("server/discover")
        capabilities = {}
        if roots is not None:
            capabilities["roots"] = {"listChanged": True}
            self.answers["roots/list"] = {"roots": [{"uri": root.as_uri()} for root in roots]}
        client = {"name": "effectcheck-tests", "version": "1"}
        reply = self.request(
            "initialize", {"protocolVersion": version, "capabilities": capabilities, "clientInfo": client}
        )
        self.notify("notifications/initialized")
        return reply

    def tools(self) -> dict[str, dict[str, Any]]:
        return {tool["name"]: tool for tool in self.request("tools/list").result["tools"]}

    def _read(self) -> None:
        with self.process.stdout as lines:
            for line in lines:
                message = Message(line)
                if (method := message.get("method")) in self.answers:
                    self.send({"jsonrpc": "2.0", "id": message.get("id"), "result": self.answers[method]})
                    continue
                with self._arrived:
                    self.inbox.append(message)
                    self._arrived.notify_all()
        with self._arrived:
            self._ended = True
            self._arrived.notify_all()


class Proxy(Client):
    """The real `effectcheck proxy OPTIONS -- SERVER`."""

    def __init__(
        self,
        server: Sequence[str | Path],
        *,
        ledger: Path | str,
        options: Sequence[str | Path] = (),
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(proxy_argv(server, ledger, *options), cwd=cwd, env=env)
        self.ledger = ledger
        self._cwd = cwd

    def log(self, *options: str) -> list[dict[str, Any]]:
        return read_log(self.ledger, *options, cwd=self._cwd)
