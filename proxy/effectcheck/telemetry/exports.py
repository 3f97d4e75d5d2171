"""Starts the traces and metrics that are asked for, and sends the last of them at exit."""

import asyncio
import logging
import os
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any

from effectcheck.config.load import Config
from effectcheck.engine.listener import Listener
from effectcheck.telemetry.environment import otlp_protocol
from effectcheck.telemetry.signals import RunRecords

log = logging.getLogger(__name__)

FLUSH_SECONDS = 2.0
"""How long a collector can hold up the exit."""


@asynccontextmanager
async def exporting(config: Config, ledger: RunRecords | None, *, metrics: bool) -> AsyncIterator[list[Listener]]:
    signals: list[Any] = []
    shutdowns: list[Callable[[], None]] = []
    if protocol := otlp_protocol("traces", os.environ):
        with _off_if_broken("traces"):
            from effectcheck.telemetry import otlp
            from effectcheck.telemetry.traces import Traces

            provider = otlp.tracer_provider(protocol)
            signals.append(Traces(config, ledger, provider))
            shutdowns.append(provider.shutdown)
    if metrics and ((protocol := otlp_protocol("metrics", os.environ)) or config.settings.health):
        with _off_if_broken("metrics"):
            from effectcheck.telemetry import otlp
            from effectcheck.telemetry.metrics import Metrics

            signals.append(counted := Metrics(config, ledger, otlp.metric_reader(protocol) if protocol else None))
            shutdowns.append(counted.provider.shutdown)
    try:
        yield signals
    finally:
        deadline = time.monotonic() + FLUSH_SECONDS
        with suppress(TimeoutError):
            async with asyncio.timeout(FLUSH_SECONDS / 2):
                await asyncio.gather(*(signal.finish() for signal in signals), return_exceptions=True)
        await _shut_down(shutdowns, deadline)


@contextmanager
def _off_if_broken(signal: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log.error("%s are off, since their OTEL_* settings do not work: %s", signal, error)


async def _shut_down(shutdowns: list[Callable[[], None]], deadline: float) -> None:
    """Flush in daemon threads, since an export cannot be cancelled and Python waits at exit for an executor."""

    def run(shutdown: Callable[[], None]) -> None:
        try:
            shutdown()
        except Exception as error:
            log.warning("telemetry was not flushed: %s", error)

    threads = [threading.Thread(target=run, args=(shutdown,), daemon=True) for shutdown in shutdowns]
    for thread in threads:
        thread.start()
    while any(thread.is_alive() for thread in threads):
        if time.monotonic() > deadline:
            log.warning("the collector did not take the last telemetry within %gs", FLUSH_SECONDS)
            return
        await asyncio.sleep(0.005)
