"""Logs, metrics and traces. Each listens to the engine, and none can fail a call.

OpenTelemetry is imported only where `--health` or an `OTEL_*` variable asks for it, or in another program's process.
"""

import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from effectcheck.config.load import Config
from effectcheck.engine.listener import Listener
from effectcheck.telemetry.logs import ProcessLog, VerdictLog
from effectcheck.telemetry.signals import RunRecords, Signals


@asynccontextmanager
async def start(config: Config, ledger: RunRecords | None = None, *, metrics: bool = True) -> AsyncIterator[Signals]:
    """For a process that is effectcheck's own: `listen`, and take over the process's logging as well."""
    process_log = ProcessLog(config)
    try:
        async with listen(config, ledger, metrics=metrics) as listener:
            yield Signals([process_log, *listener.signals])
    finally:
        process_log.flush()


@asynccontextmanager
async def join(config: Config, ledger: RunRecords) -> AsyncIterator[Signals]:
    """For a process that is another program's: its loggers and its tracer provider get what there is to tell."""
    from effectcheck.telemetry.traces import HostTraces

    traces = HostTraces(config, ledger)
    try:
        yield Signals([VerdictLog(config), traces])
    finally:
        await traces.finish()


@asynccontextmanager
async def listen(config: Config, ledger: RunRecords | None = None, *, metrics: bool = True) -> AsyncIterator[Signals]:
    """Sets no handler, log level, variable or global provider, so it can run inside another program.

    A command that ends at once passes `metrics=False`. The ledger must outlast the block.
    """
    signals: list[Listener] = [VerdictLog(config)]
    async with AsyncExitStack() as stack:
        if config.settings.health or any(name.startswith("OTEL_") for name in os.environ):
            from effectcheck.telemetry.exports import exporting

            signals += await stack.enter_async_context(exporting(config, ledger, metrics=metrics))
        yield Signals(signals)
