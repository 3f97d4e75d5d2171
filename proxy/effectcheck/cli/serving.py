"""Puts a running proxy together: ledger, telemetry, controller, the side ports and one wire."""

import asyncio
import gc
import logging
import os
import resource
import signal
import sys
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress

from effectcheck import telemetry
from effectcheck.cli.errors import UsageError
from effectcheck.cli.reloading import keep_reloading
from effectcheck.config.load import Config
from effectcheck.core.errors import CannotServe
from effectcheck.engine.ledger import LedgerError
from effectcheck.engine.verifier import MAX_OPEN_CALLS, Verifier
from effectcheck.entrances.stdio.child import Child
from effectcheck.entrances.stdio.relay import Relay
from effectcheck.ledger import Store, keep_pruning, open_ledger

log = logging.getLogger(__name__)


def serve(config: Config, child: Child | None, load_again: Callable[[], Config]) -> int:
    """Wrap `child`, or with none listen on the network. Returns the exit code."""
    try:
        if child:
            return asyncio.run(_serve(config, child, load_again))
        import uvloop

        _allow_open_files(4 * MAX_OPEN_CALLS)
        return uvloop.run(_serve(config, None, load_again))
    except CannotServe as error:
        raise UsageError(str(error)) from None


async def _serve(config: Config, child: Child | None, load_again: Callable[[], Config]) -> int:
    settings, loop = config.settings, asyncio.get_running_loop()
    stop, ready = asyncio.Event(), asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, stop.set)
    async with AsyncExitStack() as stack:
        ledger = open_ledger(settings)
        stack.push_async_callback(ledger.close)
        listener = await stack.enter_async_context(telemetry.start(config, ledger))
        verifier = Verifier(config, ledger, listener, child.launch if child else None)
        stack.push_async_callback(verifier.close)
        stack.callback(asyncio.create_task(keep_reloading(verifier, load_again)).cancel)
        stack.callback(asyncio.create_task(_try_ledger(ledger, settings.run)).cancel)
        if settings.retention is not None:
            stack.callback(asyncio.create_task(keep_pruning(ledger, settings.retention, settings.run)).cancel)
        if settings.health:
            from effectcheck.telemetry import health

            await stack.enter_async_context(
                health.serve(settings.health, listener, lambda: ready.is_set() and not stop.is_set())
            )
        if settings.control:
            from effectcheck.control import server as control

            await stack.enter_async_context(control.serve(verifier, ledger))
        if child:
            _started(ready)
            return await Relay(verifier, child, sys.stdin.fileno(), _take_stdout()).run(stop)
        if settings.upstream.startswith("grpc"):
            from effectcheck.entrances.grpc.server import serve as listen
        else:
            from effectcheck.entrances.http.server import serve as listen
        await stack.enter_async_context(listen(verifier))
        _started(ready)
        await stop.wait()
        return 0


async def _try_ledger(ledger: Store, run: str) -> None:
    """Say now, and not at the first write, if calls cannot be recorded."""
    await asyncio.sleep(1)  # the first requests come first
    try:
        await ledger.find_run(run)
    except LedgerError as error:
        log.warning("calls will not be recorded while this lasts: %s", error)


def _started(ready: asyncio.Event) -> None:
    gc.freeze()
    gc.enable()
    ready.set()


def _allow_open_files(wanted: int) -> None:
    """The usual soft limit, 1,024 or 256, would be reached long before ours."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _take_stdout() -> int:
    """Keep stdout for the protocol, and send whatever else is printed to stderr."""
    protocol = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return protocol
