"""WebSockets. After the handshake their bytes pass both ways, unread."""

import asyncio
from contextlib import suppress
from typing import Any

from aiohttp import web
from aiohttp.http import StreamWriter

from effectcheck.entrances.http.client import Client
from effectcheck.entrances.http.incoming import Incoming
from effectcheck.entrances.http.outgoing import Outgoing
from effectcheck.entrances.http.traffic import Traffic

_UPGRADE = {"Connection": "Upgrade", "Upgrade": "websocket"}


class _Tap:
    """Stands where aiohttp expects a parser of frames. Its reader pauses the socket when it is full."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._reader = asyncio.StreamReader()
        self._reader.set_transport(transport)

    def feed_data(self, data: bytes) -> tuple[bool, bytes]:
        self._reader.feed_data(data)
        return False, b""

    def feed_eof(self) -> None:
        self._reader.feed_eof()

    async def pour(self, into: Any) -> None:
        writer = StreamWriter(into, asyncio.get_running_loop())
        with suppress(ConnectionError):
            while data := await self._reader.read(2**16):
                await writer.write(data)


def is_websocket(request: web.BaseRequest) -> bool:
    return request.method == "GET" and request.headers.get("Upgrade", "").lower() == "websocket"


async def tunnel(client: Client, traffic: Traffic, incoming: Incoming) -> web.StreamResponse:
    """Raises `NoReply`."""
    incoming.headers.update(_UPGRADE)
    async with await client.forward(incoming) as response:
        outgoing = Outgoing(client, incoming, response)
        near, far = incoming.request.protocol, response.connection.protocol if response.connection else None
        if response.status != 101 or far is None or far.transport is None or near.transport is None:
            return await outgoing.send_unjudged()
        from_caller: Any = _Tap(near.transport)
        from_upstream: Any = _Tap(far.transport)
        far.set_parser(from_upstream, response.content)
        near.set_parser(from_caller)
        outgoing.headers.update(_UPGRADE)
        switched = web.StreamResponse(status=101, headers=outgoing.headers)
        await switched.prepare(incoming.request)
        switched.force_close()

        # The caller's last frames go on after it has left, so that the upstream gets its close.
        sending = asyncio.create_task(from_caller.pour(far))
        try:
            with traffic.idle_stream(from_upstream.feed_eof):
                await from_upstream.pour(near)
        finally:
            await asyncio.wait([sending], timeout=0 if near.transport else 1)
            sending.cancel()
            response.close()
        return switched
