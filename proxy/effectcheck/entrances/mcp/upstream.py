"""The proxy's own requests to the server. They travel as the caller's do, and the client never sees them."""

import asyncio
import itertools
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Protocol

from effectcheck.core.call import Call, Caller, Receipt, Reply, Tools
from effectcheck.core.observation import Undecidable
from effectcheck.engine.verifier import Verifier
from effectcheck.entrances.mcp.catalog import Catalog, pages
from effectcheck.protocols.exact_json import Parsed
from effectcheck.protocols.mcp.messages import CLIENT_INFO, PROTOCOL_VERSION, section
from effectcheck.protocols.mcp.replies import receipt_of

OWN_ID = f"effectcheck-{os.urandom(6).hex()}-"
"""The start of the ids of these requests, which no client can guess."""

_CAPABILITIES = "io.modelcontextprotocol/clientCapabilities"
_TASKS = "io.modelcontextprotocol/tasks"
_numbers = itertools.count(1)


class Link(Protocol):
    """How a client's message reached the proxy, and how to reach the server as that client."""

    @property
    def headers(self) -> Sequence[tuple[str, str]]:
        """Its HTTP headers or gRPC metadata, with lower-case names."""

    @property
    def attributes(self) -> Mapping[str, str | int]:
        """Facts of the transport, under their OpenTelemetry names."""

    @property
    def endpoint(self) -> str:
        """The path and the query that it was sent to, where the transport has them."""

    @property
    def deadline(self) -> float | None: ...

    @property
    def listing_seconds(self) -> float:
        """How long a call waits for the list of tools, when the proxy has to ask for it."""

    async def send(self, request: dict[str, Any]) -> None:
        """Send a request of the proxy's own, and see that its reply goes to `Session.from_server`.

        Raise `ConnectionError` if there will be none.
        """


class Upstream:
    """The server, as one call reaches it."""

    def __init__(
        self,
        verifier: Verifier,
        catalog: Catalog,
        link: Link,
        waiting: dict[str, "asyncio.Future[bytes]"],
        meta: Mapping[str, Any],
    ) -> None:
        self._verifier = verifier
        self._catalog = catalog
        self._link = link
        self._waiting = waiting
        self._meta = meta

    @property
    def tools(self) -> Tools:
        return self._catalog.tools

    async def read(self, tool: str, arguments: Mapping[str, Any]) -> Receipt:
        call = Call(
            wire="mcp", tool=tool, args=arguments, mutates=self._catalog.mutates(tool), caller=Caller(server=self)
        )
        if self._verifier.plan(call) is not None:
            raise Undecidable(f"{tool} is not known to be a read, so it is not called")
        try:
            reply = await self._ask("tools/call", {"name": tool, "arguments": dict(arguments)})
        except ConnectionError:
            return Receipt(reply=Reply.NONE)
        final = section(reply, "result").get("resultType", "complete") == "complete"
        return receipt_of(reply) if final else Receipt(reply=Reply.NONE)

    async def list_tools(self) -> None:
        """For a client that calls without listing. A server that does not answer delays only the first calls."""
        catalog = self._catalog
        if catalog.listing is None or catalog.listing.done():
            catalog.listing = asyncio.create_task(self._list())
        await asyncio.shield(catalog.listing)

    async def _list(self) -> None:
        first = True
        with suppress(ConnectionError):  # the next call may find the server up, or have the right credential
            with suppress(TimeoutError):
                async with asyncio.timeout(self._link.listing_seconds):
                    async for reply in pages(partial(self._ask, "tools/list")):
                        if "result" not in reply and section(reply, "error").get("code") != -32601:
                            return
                        self._catalog.learn(section(reply, "result"), first=first)
                        first = False
                    self._catalog.end_list()
            self._catalog.complete = True

    async def _ask(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        if PROTOCOL_VERSION in self._meta:
            keys = (PROTOCOL_VERSION, _CAPABILITIES, CLIENT_INFO)
            meta = params["_meta"] = {key: self._meta[key] for key in keys if key in self._meta}
            if method == "tools/call" and _TASKS in (extensions := section(meta, _CAPABILITIES, "extensions")):
                # The server could then answer with a task, which a read-back does not follow.
                others = {name: value for name, value in extensions.items() if name != _TASKS}
                meta[_CAPABILITIES] = {**meta[_CAPABILITIES], "extensions": others}
        request_id = f"{OWN_ID}{next(_numbers)}"
        answered = self._waiting[request_id] = asyncio.get_running_loop().create_future()
        try:
            await self._link.send({"jsonrpc": "2.0", "id": request_id, "method": method, "params": params})
            reply = Parsed(await answered, exact=False)
            if reply.ambiguity and method == "tools/call":
                raise ValueError(reply.ambiguity)  # what was read of it may not be what the server meant
            return section(reply.value)
        except ValueError as error:
            raise ConnectionError from error
        finally:
            del self._waiting[request_id]
