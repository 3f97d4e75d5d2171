"""Serves gRPC and HTTP on the one control port.

Neither library can share a socket. So each listens on a private one, and a connection is joined to one of
them by its first bytes.
"""

import asyncio
import logging
import os
import socket
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from aiohttp import web

from effectcheck.control.grpc import server_of
from effectcheck.control.http import application
from effectcheck.control.service import Service
from effectcheck.engine.verifier import Verifier
from effectcheck.ledger import Store
from effectcheck.network.ports import binding
from effectcheck.network.tls import for_listener

log = logging.getLogger(__name__)

_HTTP2 = b"PRI "
_OPENING_SECONDS = 10


@asynccontextmanager
async def serve(verifier: Verifier, store: Store) -> AsyncIterator[None]:
    """Raises `CannotServe`."""
    settings, service = verifier.config.settings, Service(verifier, store)
    assert settings.control
    if tls := for_listener(settings):
        tls.set_alpn_protocols(["http/1.1", "h2"])  # only a gRPC client offers h2 alone
    async with AsyncExitStack() as stack:
        if sys.platform == "linux":
            private = f"\0effectcheck-{os.urandom(8).hex()}"  # no file, so it works on a read-only disk
        else:
            private = stack.enter_context(tempfile.TemporaryDirectory())
        http_path, grpc_path = f"{private}/http", f"{private}/grpc"

        runner = web.AppRunner(application(service), access_log=None, shutdown_timeout=0.5)
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        await web.UnixSite(runner, http_path).start()

        grpc_server = server_of(service)
        grpc_server.add_insecure_port(f"unix:{grpc_path}".replace(":\0", "-abstract:"))
        await grpc_server.start()
        stack.push_async_callback(grpc_server.stop, 0.5)

        async def join(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            # Cancelled at exit, which asyncio would log as a fault.
            with suppress(OSError, EOFError, asyncio.CancelledError):
                opening = await asyncio.wait_for(reader.readexactly(len(_HTTP2)), _OPENING_SECONDS)
                inner_reader, inner_writer = await _connect(grpc_path if opening == _HTTP2 else http_path)
                inner_writer.write(opening)
                await asyncio.gather(_copy(reader, inner_writer), _copy(inner_reader, writer))
            writer.close()

        with binding(settings.control, "--control"):
            front = await asyncio.start_server(join, settings.control.host, settings.control.port, ssl=tls)
        stack.callback(front.close)
        log.info("the control API is on %s:%s", settings.control.host, front.sockets[0].getsockname()[1])
        yield


async def _connect(path: str) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    """With a socket of our own, since uvloop cannot connect to a name that is no file."""
    own = socket.socket(socket.AF_UNIX)
    try:
        own.setblocking(False)
        await asyncio.get_running_loop().sock_connect(own, path)
    except BaseException:
        own.close()
        raise
    return await asyncio.open_unix_connection(sock=own)


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        with suppress(OSError, RuntimeError):  # uvloop raises RuntimeError for a closed transport
            while chunk := await reader.read(2**16):
                writer.write(chunk)
                await writer.drain()
    finally:
        writer.close()
