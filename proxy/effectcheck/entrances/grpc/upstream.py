"""The server behind the proxy. A call goes to it once."""

from typing import Any

import grpc
from grpc import StatusCode

from effectcheck.config.settings import Settings
from effectcheck.core.errors import CannotServe
from effectcheck.network.grpc.connection import Connection, is_down
from effectcheck.network.grpc.schema import Schema
from effectcheck.protocols.grpc.ending import Ending, own, without_forgery
from effectcheck.protocols.grpc.metadata import Metadata, relayed

# grpcio's words when it has no connection to give a call to.
_NEVER_SENT = ("failed to connect to all addresses", "errors resolving ", "DNS resolution failed")


class Upstream:
    def __init__(self, settings: Settings) -> None:
        try:
            self.connection = Connection(
                settings.upstream, ca=settings.upstream_ca, cert=settings.upstream_cert, key=settings.upstream_key
            )
        except ValueError as error:
            raise CannotServe(f"--upstream cannot be used: {error}") from None
        try:
            self.schema = Schema(self.connection, settings.descriptors)
        except ValueError as error:
            raise CannotServe(f"--descriptors cannot be used: {error}") from None
        self.attributes: dict[str, str | int] = {
            "network.transport": "tcp",
            "server.address": self.connection.host,
            "server.port": self.connection.port,
        }

    async def unary(self, name: str, request: bytes, metadata: Metadata, seconds: float | None) -> Ending:
        async with self.connection.channel() as channel:
            call = channel.unary_unary(f"/{name}")(request, metadata=tuple(metadata), timeout=seconds)
            try:
                response = await call
            except (grpc.aio.AioRpcError, KeyError):
                response = None
            ending = await ending_of(call, channel, relayed(await call.initial_metadata()), response)
        if ending.code is StatusCode.OK and response is None:
            return Ending(StatusCode.INTERNAL, "effectcheck: the upstream ended the call with no response")
        return ending

    async def close(self) -> None:
        await self.schema.close()
        await self.connection.close()


async def ending_of(call: Any, channel: grpc.aio.Channel, headers: Metadata, response: bytes | None) -> Ending:
    try:
        code = await call.code()
    except KeyError:
        code = StatusCode.UNKNOWN  # as the protocol asks for a number that it does not define
    message = await call.details() or ""
    # The words alone may be those of a proxy further on, and a channel may also go down after a call has left.
    if code is StatusCode.UNAVAILABLE and message.startswith(_NEVER_SENT) and is_down(channel):
        return own(code, f"the upstream cannot be reached, so the call was not sent: {message}")
    return without_forgery(Ending(code, message, relayed(await call.trailing_metadata()), headers, response))
