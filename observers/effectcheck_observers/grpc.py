"""Calls a read method of any gRPC service. The config names the method, and call data can only fill the request."""

import fnmatch
import time
from pathlib import Path
from typing import Any

import grpc
from msgspec import Struct

from effectcheck import Absent, Found, Look, Observation, Unavailable, Undecidable
from effectcheck.core.observer import Subject
from effectcheck.network.grpc.client import TOO_LARGE, Endpoint, EndpointObserver, why_unavailable
from effectcheck.network.grpc.reflection import NoSchema
from effectcheck.network.grpc.schema import MAX_DECODED_BYTES, Schema
from effectcheck.protocols.grpc.data import to_message
from effectcheck.protocols.grpc.descriptors import Method
from effectcheck.protocols.grpc.metadata import Metadata
from effectcheck_observers.pages import INCOMPLETE, Sign, has_next, read_on


class GrpcSource(Endpoint):
    descriptors: Path | None = None
    reads: list[str] = []
    """Methods that change nothing, though neither their name nor their options say so."""


class GrpcQuery(Struct):
    method: str
    request: dict[str, Any] = {}


class GrpcObserver(EndpointObserver):
    Source = GrpcSource
    Query = GrpcQuery
    fields = frozenset({"json"})
    fixed = frozenset({"method"})
    source: GrpcSource

    def __init__(self, source: GrpcSource, folder: Path) -> None:
        super().__init__(source, folder)
        self._schema = Schema(self.connection, source.descriptors and folder / source.descriptors)

    def subject(self, query: GrpcQuery) -> Subject:
        request = repr(sorted(query.request.items()))
        return ("grpc", self.connection.target, query.method.removeprefix("/"), request)

    async def observe(self, query: GrpcQuery, look: Look) -> Observation:
        name, metadata = query.method.removeprefix("/"), self.metadata(look)
        try:
            method = await self._schema.method(name, metadata)
        except NoSchema as cause:
            return Unavailable(str(cause))
        if not method.reads and not any(fnmatch.fnmatchcase(name, glob) for glob in self.source.reads):
            raise Undecidable(
                f"{name} is not known to be a read, so it is not called; if it is one, list it in `reads`"
            )

        async def next_page(sign: Sign) -> Observation | None:
            field = sign.parameter(method.request.DESCRIPTOR.fields_by_name)
            return await self._ask(method, {**query.request, field: sign.value}, metadata, look) if field else None

        seen = await self._ask(method, query.request, metadata, look)
        return await read_on(seen, look, next_page, query.request, name.rpartition("/")[2])

    async def close(self) -> None:
        await self._schema.close()
        await super().close()

    async def _ask(self, method: Method, asked: dict[str, Any], metadata: Metadata, look: Look) -> Observation:
        try:
            request = to_message(method.request, asked).SerializePartialToString()
        except ValueError as error:
            raise Undecidable(f"the request for {method.name} cannot be made: {error}") from None
        responses, size, seconds = [], 0, look.deadline - time.monotonic()
        async with self.connection.channel() as channel:
            call = channel.unary_stream(f"/{method.name}")(request, metadata=tuple(metadata), timeout=seconds)
            try:
                async for response in call:
                    responses.append(response)
                    size += len(response) + 100  # an empty message takes room too
                    if size > MAX_DECODED_BYTES:
                        return TOO_LARGE
            except grpc.aio.AioRpcError as error:
                return (
                    Absent() if error.code() is grpc.StatusCode.NOT_FOUND and not responses else why_unavailable(error)
                )
            finally:
                call.cancel()
        data = [await self._schema.decode(method, response, metadata, response=True) for response in responses]
        if method.server_streams:
            # A stream that the server ends early says so in its last message.
            return Found({"json": INCOMPLETE if data and has_next(data[-1]) else data})
        if len(data) != 1:
            return Unavailable(f"the server gave {len(data)} responses in place of one")
        return data[0] if isinstance(data[0], Unavailable) else Found({"json": data[0]})
