"""Serves a small web application beside the main work."""

import os
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from aiohttp import web

from effectcheck.config.settings import Address
from effectcheck.core.errors import CannotServe


@asynccontextmanager
async def listening(app: web.Application, address: Address, flag: str) -> AsyncIterator[Address]:
    """Yields the address with its real port. Raises `CannotServe`, which names the flag."""
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        with binding(address, flag):
            await web.TCPSite(runner, address.host, address.port).start()
        yield Address(address.host, runner.addresses[0][1])
    finally:
        await runner.cleanup()


@contextmanager
def binding(address: Address, flag: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise CannotServe(f"{flag} {address} cannot be served: {cause}") from None
