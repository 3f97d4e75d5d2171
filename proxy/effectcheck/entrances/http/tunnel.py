"""WebSockets. After the handshake their bytes pass both ways, unread."""

import asyncio
from contextlib import suppress
from typing import Any

from aiohttp import web
from aiohttp.http import StreamWriter

from effectcheck.entrances.http.client import Client
from effectcheck.entrances.http.in_flight import InFlight
from effectcheck.entrances.http.incoming import Incoming
from effectcheck.entrances.http.outgoing import Outgoing

_UPGRADE = {"Connection": "Upgrade", "Upgrade": "websocket"}


class _RawReader:
    """Takes the place of aiohttp's frame parser, to get the raw bytes. It pauses the socket while it is full."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._reader = asyncio.StreamReader()
        self._reader.set_transport(transport)

    def feed_data(self, data: bytes) -> tuple[bool, bytes]:
        self._reader.feed_data(data)
        return False, b""

    def feed_eof(self) -> None:
        self._reader.feed_eof()

    async def copy_to(self, into: Any) -> None:
        writer = StreamWriter(into, asyncio.get_running_loop())
        with suppress(ConnectionError):
            while data := await self._reader.read(2**16):
                await writer.write(data)


def is_websocket(request: web.BaseRequest) -> bool:
    return request.method == "GET" and request.headers.get("Upgrade", "").lower() == "websocket"


async def tunnel(client: Client, in_flight: InFlight, incoming: Incoming) -> web.StreamResponse:
    """Raises `NoReply`."""
    incoming.headers.update(_UPGRADE)
    async with await client.forward(incoming) as response:
        outgoing = Outgoing(client, incoming, response)
        near, far = incoming.request.protocol, response.connection.protocol if response.connection else None
        if response.status != 101 or far is None or far.transport is None or near.transport is None:
            return await outgoing.send_unjudged()
        from_caller: Any = _RawReader(near.transport)
        from_upstream: Any = _RawReader(far.transport)
        far.set_parser(from_upstream, response.content)
        near.set_parser(from_caller)
        outgoing.headers.update(_UPGRADE)
        switched = web.StreamResponse(status=101, headers=outgoing.headers)
        await switched.prepare(incoming.request)
        switched.force_close()

        # The caller's last frames go on after it has left, so that the upstream gets its close.
        sending = asyncio.create_task(from_caller.copy_to(far))
        try:
            with in_flight.endless_stream(from_upstream.feed_eof):
                await from_upstream.copy_to(near)
        finally:
            await asyncio.wait([sending], timeout=0 if near.transport else 1)
            sending.cancel()
            response.close()
        return switched
