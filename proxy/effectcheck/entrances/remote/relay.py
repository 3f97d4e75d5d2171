"""Relays between a client on stdio and a remote server, until the client leaves."""

import asyncio
from collections.abc import Sequence

from effectcheck.core.call import Reply
from effectcheck.engine.verifier import Verifier
from effectcheck.entrances.remote.endpoint import Endpoint
from effectcheck.entrances.remote.server import RemoteServer
from effectcheck.entrances.stdio.relay import DRAIN_SECONDS, Relay, first_of
from effectcheck.protocols.mcp.messages import Head

_LISTING_SECONDS = 10
_READS = frozenset(
    {"completion/complete", "logging/setLevel", "ping", "prompts/get", "prompts/list", "server/discover", "tools/list"}
    | {f"resources/{verb}" for verb in ("list", "read", "subscribe", "templates/list", "unsubscribe")}
)


class RemoteRelay(Relay):
    _to_server: RemoteServer

    def __init__(self, verifier: Verifier, headers: Sequence[tuple[str, str]], stdin: int, stdout: int) -> None:
        """Raises `CannotServe`."""
        endpoint = Endpoint(verifier.config.settings, headers)
        super().__init__(verifier, stdin, stdout)
        self.headers, self.attributes = headers, endpoint.attributes
        self._to_server = RemoteServer(endpoint, self._catalog, self._is_read, self._received)

    @property
    def listing_seconds(self) -> float:
        return max(self._verifier.config.settings.budget, _LISTING_SECONDS)

    async def run(self, stop: "asyncio.Future[int]") -> int:
        """Until the client leaves or `stop` gives a signal. A server that is down may come back, and ends nothing."""
        watching = asyncio.create_task(self._watch_launcher(stop))
        await first_of(self._client.ended, self._to_client.broken, stop)
        grace = self._verifier.config.settings.grace
        if self._client.ended.is_set():
            await first_of(self._drained(), stop, seconds=grace)
        if stop.done() or not self._client.ended.is_set():
            self._client.close()
            await first_of(self._writes_ended(), seconds=min(grace, DRAIN_SECONDS))
        watching.cancel()
        self._to_server.give_up()
        await self._finish("the proxy stopped before the server replied")
        await self._to_server.close()
        return 0

    async def _writes_ended(self) -> None:
        while self._session.has_open_mutations or self._work:
            await asyncio.sleep(0.01)

    def _is_read(self, head: Head) -> bool:
        name = head.params.name if head.params else None
        if head.method != "tools/call" or not isinstance(name, str):
            return isinstance(head.method, str) and head.method in _READS
        catalog = self._catalog
        return not catalog.mutates(name) and not self._verifier.has_rules_for("mcp", name, catalog.tools)

    async def _received(self, message: bytes, kind: Reply | None) -> None:
        self._to_client.has_headers = bool(self._client.messages.has_headers)
        self._from_server(message, kind)
        self._flush()
        await self._to_client.empty.wait()  # a client that does not read holds up the server, and fills no memory
