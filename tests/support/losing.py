"""Puts a relay before a real server that can swallow a write, to show that a VERIFIED could have been anything else.

with Losing(server_argv, tmp_path) as proxy:
    proxy.lost_then_sent("write_file", path="a.txt", content="x")  # FAILED when lost, and then VERIFIED
"""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tests.support.cases import PATIENT
from tests.support.stdio import Message, Proxy

_RELAY = """
import json, pathlib, subprocess, sys
order, server = pathlib.Path(sys.argv[1]), subprocess.Popen(sys.argv[2:], stdin=subprocess.PIPE)
for line in sys.stdin.buffer:
    request = json.loads(line)
    tool, _, said = order.read_text().partition(" ") if order.exists() else ("", "", "")
    if request.get("method") == "tools/call" and request["params"]["name"] == tool:
        order.unlink()
        result = {"content": [{"type": "text", "text": said}]}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
    else:
        server.stdin.write(line), server.stdin.flush()
server.stdin.close(), server.wait()
"""


class Losing(Proxy):
    """It is initialized, has listed the tools, and keeps its ledger in `scratch`."""

    def __init__(
        self,
        server: Sequence[str | Path],
        scratch: Path,
        *,
        options: Sequence[str | Path] = (),
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        self._order = scratch / "lose"
        relay = [sys.executable, "-c", _RELAY, self._order, *server]
        super().__init__(relay, ledger=scratch / "ledger.db", options=[*PATIENT, *options], cwd=cwd, env=env)
        self.initialize()
        self.tools()

    def lost(self, tool: str, said: str = "Done.", /, **arguments: Any) -> Message:
        """The call never reaches the server, and is answered with `said`."""
        self._order.write_text(f"{tool} {said}")
        return self.call(tool, **arguments)

    def lost_then_sent(self, tool: str, said: str = "Done.", /, **arguments: Any) -> Message:
        lost = self.lost(tool, said, **arguments)
        assert (lost.status, lost.reason) == ("FAILED", "mismatch"), lost
        sent = self.call(tool, **arguments)
        assert (sent.status, sent.reason) == ("VERIFIED", "observed"), sent
        return sent
