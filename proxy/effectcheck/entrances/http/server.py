"""The listener: it starts, serves and stops without failing a call."""

import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial

from aiohttp import web
from aiohttp.http import HttpProcessingError

from effectcheck.config.settings import Address
from effectcheck.core.errors import CannotServe
from effectcheck.engine.verifier import Verifier
from effectcheck.entrances.http.client import MAX_HEADER_BYTES, MAX_HEADERS, cause_of
from effectcheck.entrances.http.outgoing import error_response
from effectcheck.entrances.http.proxy import HttpProxy
from effectcheck.entrances.http.routing import respond
from effectcheck.network import tls

log = logging.getLogger(__name__)

_BACKLOG = 1024
_SHUTDOWN_SECONDS = 1


@asynccontextmanager
async def serve(verifier: Verifier) -> AsyncIterator[None]:
    """Raises `CannotServe`."""
    settings = verifier.config.settings
    assert settings.listen
    context = tls.for_listener(settings)
    async with AsyncExitStack() as stack:
        proxy = HttpProxy(verifier)
        stack.push_async_callback(proxy.client.close)
        stack.push_async_callback(proxy.in_flight.close)
        server = web.Server(
            partial(_handle, proxy),
            handler_cancellation=True,
            auto_decompress=False,
            access_log=None,
            logger=_without_tracebacks_for_bad_requests(),
            max_line_size=MAX_HEADER_BYTES,
            max_field_size=MAX_HEADER_BYTES,
            max_headers=MAX_HEADERS,
        )
        runner = web.ServerRunner(server, shutdown_timeout=_SHUTDOWN_SECONDS)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        port = web.TCPSite(runner, settings.listen.host, settings.listen.port, ssl_context=context, backlog=_BACKLOG)
        try:
            await port.start()
        except OSError as error:
            raise CannotServe(f"cannot listen on {settings.listen}: {cause_of(error)}") from None
        address = Address(settings.listen.host, runner.addresses[0][1])
        log.info("listening on %s://%s, in front of %s", "https" if context else "http", address, proxy.client.url)
        try:
            yield
        finally:
            await port.stop()
            await proxy.in_flight.drain(proxy.settings.grace)


async def _handle(proxy: HttpProxy, request: web.BaseRequest) -> web.StreamResponse:
    proxy.in_flight.requests += 1
    try:
        try:
            response = await respond(proxy, request)
        except (web.RequestPayloadError, HttpProcessingError):
            response = error_response(400, "the request's body is not framed as its headers say")
            response.force_close()
        if proxy.in_flight.stopping:
            response.force_close()
        with suppress(ConnectionError):
            await response.prepare(request)
            await response.write_eof()
        return response
    finally:
        proxy.in_flight.requests -= 1


def _without_tracebacks_for_bad_requests() -> logging.Logger:
    """A malformed request gets a 400. Its traceback is not logged, since it may quote a secret."""
    logger = log.getChild("requests")
    logger.filters = [lambda record: not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))]
    return logger
