"""Serves a small web application beside the main work."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from effectcheck.config.settings import Address
from effectcheck.core.errors import CannotServe


@asynccontextmanager
async def listening(app: web.Application, address: Address, flag: str) -> AsyncIterator[Address]:
    """Yields the address with its real port. Raises `CannotServe`, which names the flag."""
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, address.host, address.port).start()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise CannotServe(f"{flag} {address} cannot be served: {cause}") from None
        yield Address(address.host, runner.addresses[0][1])
    finally:
        await runner.cleanup()
