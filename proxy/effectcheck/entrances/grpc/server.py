"""Listens for any method of any service, and relays each call."""

import asyncio
import errno
import logging
import socket
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import grpc
from grpc import StatusCode

from effectcheck.config.settings import Address, Settings
from effectcheck.core.errors import Busy, CannotServe
from effectcheck.engine.verifier import MAX_OPEN_CALLS, Verifier
from effectcheck.entrances.grpc.calls import RelayedCall
from effectcheck.entrances.grpc.mcp import Mcp
from effectcheck.entrances.grpc.streams import Stream
from effectcheck.entrances.grpc.upstream import Upstream
from effectcheck.network.grpc.connection import MAX_METADATA_BYTES, read_ca, read_identity
from effectcheck.protocols.grpc.descriptors import Method
from effectcheck.protocols.grpc.ending import Ending, refusal
from effectcheck.protocols.grpc.metadata import relayed

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.02
_LULL_POLLS = 3
_MAX_PAUSE_SECONDS = 2
_OPTIONS = (
    ("grpc.so_reuseport", 0),  # or a second proxy on the port would silently take half of the calls
    # Limits on sizes and pings are the upstream's to set.
    ("grpc.max_receive_message_length", -1),
    ("grpc.max_metadata_size", MAX_METADATA_BYTES),
    ("grpc.http2.max_ping_strikes", 0),
    ("grpc.server.max_pending_requests", 100_000),
    ("grpc.server.max_pending_requests_hard_limit", 100_000),
)


@asynccontextmanager
async def serve(verifier: Verifier) -> AsyncIterator[None]:
    """Raises `CannotServe`. At the end of the block, open calls get the `grace` of the settings."""
    settings = verifier.config.settings
    assert settings.listen
    upstream = Upstream(settings)
    router = _Router(verifier, upstream)
    server = grpc.aio.server(handlers=[router], options=_OPTIONS)
    address = _listen(server, settings.listen, _credentials(settings))
    await server.start()
    log.info("listening on %s, for %s", address, settings.upstream)
    try:
        yield
    finally:
        await router.drain(server, verifier.config.settings.grace)
        await upstream.close()


class _Router(grpc.GenericRpcHandler):
    def __init__(self, verifier: Verifier, upstream: Upstream) -> None:
        self._verifier = verifier
        self._upstream = upstream
        self._mcp = Mcp(verifier)
        self._last_arrival = 0.0
        self._open = 0
        self._pause: asyncio.Event | None = None

    async def drain(self, server: grpc.aio.Server, grace: float) -> None:
        """Stopping cancels the calls that grpcio has yet to hand over, so new calls wait until there is a lull."""
        started = time.monotonic()
        self._pause = asyncio.Event()
        quiet = 0
        while quiet < _LULL_POLLS and (polled := time.monotonic()) - started < min(grace / 2, _MAX_PAUSE_SECONDS):
            await asyncio.sleep(_POLL_SECONDS)
            quiet = quiet + 1 if self._last_arrival < polled else 0
        self._pause.set()  # they go on only after the next line has begun the stop
        await server.stop(max(0, grace - (time.monotonic() - started)))

    def service(self, details: grpc.HandlerCallDetails) -> "grpc.RpcMethodHandler[Any, Any]":
        """Every call can pass as a stream. One that is known to be unary takes fewer trips through grpcio."""
        self._last_arrival = time.monotonic()
        name = details.method.removeprefix("/")
        method = self._mcp.method(name) or self._upstream.schema.known(
            name, lambda: relayed(details.invocation_metadata)
        )
        if _is_unary(method):
            return grpc.unary_unary_rpc_method_handler(partial(self._unary, name, method))
        return grpc.stream_stream_rpc_method_handler(partial(self._stream, name, method))

    @asynccontextmanager
    async def _admitted(self, name: str, method: Method | None, context: Any) -> AsyncIterator[RelayedCall]:
        if self._pause:
            await self._pause.wait()
        if self._open >= MAX_OPEN_CALLS:
            await _answer(context, refusal(Busy(MAX_OPEN_CALLS)))  # it raises
        self._open += 1
        try:
            with RelayedCall(self._verifier, self._upstream, name, method, context) as relayed_call:
                yield relayed_call
        finally:
            self._open -= 1

    async def _unary(self, name: str, method: Method | None, request: bytes, context: Any) -> bytes | None:
        async with self._admitted(name, method, context) as relayed_call:
            ending = await (
                self._mcp.relay(relayed_call, request) if self._mcp.method(name) else relayed_call.unary(request)
            )
        return await _answer(context, ending)

    async def _stream(self, name: str, method: Method | None, _: object, context: Any) -> None:
        async with self._admitted(name, method, context) as relayed_call:
            await relayed_call.learn_method()
            if not _is_unary(relayed_call.method):
                ending = await Stream(relayed_call).relay()
            elif (request := await context.read()) is not grpc.aio.EOF:
                ending = await relayed_call.unary(request)
            else:
                ending = Ending(StatusCode.INTERNAL, "effectcheck: the call has no request message")
        if (response := await _answer(context, ending)) is not None:
            await context.write(response)


def _is_unary(method: Method | None) -> bool:
    return method is not None and not method.client_streams and not method.server_streams


async def _answer(context: Any, ending: Ending) -> bytes | None:
    """Returns the response that is still to be sent."""
    if ending.headers:
        await context.send_initial_metadata(ending.headers)
    if ending.code is not StatusCode.OK:
        await context.abort(ending.code, ending.message, ending.trailers)
    context.set_trailing_metadata(ending.trailers)
    context.set_details(ending.message)
    return ending.response


def _credentials(settings: Settings) -> grpc.ServerCredentials | None:
    try:
        key, chain = read_identity(settings.tls_cert, settings.tls_key)
        callers = read_ca(settings.tls_client_ca)
    except ValueError as error:
        raise CannotServe(f"TLS cannot be served: {error}") from None
    if key and chain:
        return grpc.ssl_server_credentials([(key, chain)], callers, require_client_auth=bool(callers))
    if callers:
        raise CannotServe("--tls-client-ca needs --tls-cert")
    return None


def _listen(server: grpc.aio.Server, address: Address, credentials: grpc.ServerCredentials | None) -> Address:
    try:
        _try_binding(address)
        where = str(address)
        port = server.add_secure_port(where, credentials) if credentials else server.add_insecure_port(where)
    except (OSError, RuntimeError) as error:
        raise CannotServe(f"cannot listen on {address}: {getattr(error, 'strerror', error)}") from None
    return Address(address.host, port)


def _try_binding(address: Address) -> None:
    """grpcio does not say why it cannot bind, and is content with one address of a name whose others are taken."""
    places = socket.getaddrinfo(address.host, address.port, type=socket.SOCK_STREAM)
    for family, _, _, _, place in places:
        try:
            with socket.socket(family) as probe:
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                probe.bind(place)
        except OSError as error:
            if len(places) == 1 or error.errno == errno.EADDRINUSE:
                raise
