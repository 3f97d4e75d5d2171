"""The `--health` port: `/healthz`, `/readyz` and `/metrics`.

Neither probe depends on the ledger or a collector. Trouble there must not take the proxy out of the calls' path.
"""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from aiohttp import web

from effectcheck.config.settings import Address
from effectcheck.network.ports import listening
from effectcheck.telemetry.metrics import Metrics
from effectcheck.telemetry.signals import Signals

_PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8"


@asynccontextmanager
async def serve(address: Address, listener: Signals, is_ready: Callable[[], bool]) -> AsyncIterator[None]:
    """Raises `CannotServe`."""
    metrics = next((signal for signal in listener.signals if isinstance(signal, Metrics)), None)

    async def alive(_: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def ready(_: web.Request) -> web.Response:
        return web.Response(text="ready\n") if is_ready() else web.Response(status=503, text="not ready\n")

    async def scrape(_: web.Request) -> web.Response:
        if metrics is None:
            return web.Response(status=503, text="metrics are off; the log says why\n")
        return web.Response(body=await metrics.exposition(), headers={"Content-Type": _PROMETHEUS_TEXT})

    app = web.Application()
    app.add_routes([web.get("/healthz", alive), web.get("/readyz", ready), web.get("/metrics", scrape)])
    async with listening(app, address, "--health"):
        yield
