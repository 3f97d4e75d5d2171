"""The process of a running proxy: its limits, its side ports and one entrance."""

import asyncio
import gc
import os
import resource
import sys
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, suppress

from effectcheck.cli.reloading import keep_reloading
from effectcheck.cli.signals import handle_signals
from effectcheck.config.load import Config
from effectcheck.engine.verifier import MAX_OPEN_CALLS
from effectcheck.entrances.assembly import assemble
from effectcheck.entrances.stdio.child import Child
from effectcheck.entrances.stdio.child_relay import ChildRelay


def serve(
    config: Config, child: Child | None, headers: Sequence[tuple[str, str]], load_again: Callable[[], Config]
) -> int:
    """Wrap `child`, listen on the network, or else serve stdio in front of a remote server, which gets `headers`.

    Returns the exit code. Raises `CannotServe`.
    """
    if child or not config.settings.listen:
        return asyncio.run(_serve(config, child, headers, load_again))
    import uvloop

    _allow_open_files(4 * MAX_OPEN_CALLS)
    return uvloop.run(_serve(config, None, headers, load_again))


async def _serve(
    config: Config, child: Child | None, headers: Sequence[tuple[str, str]], load_again: Callable[[], Config]
) -> int:
    settings, ready, reload = config.settings, asyncio.Event(), asyncio.Event()
    stop = handle_signals(child, reload if config.path else None)
    async with AsyncExitStack() as stack:
        verifier, ledger, listener = await stack.enter_async_context(assemble(config, child.launch if child else None))
        stack.callback(asyncio.create_task(keep_reloading(verifier, load_again, reload)).cancel)
        if settings.health:
            from effectcheck.telemetry import health

            await stack.enter_async_context(
                health.serve(settings.health, listener, lambda: ready.is_set() and not stop.done())
            )
        if settings.control:
            from effectcheck.control import server as control

            await stack.enter_async_context(control.serve(verifier, ledger))
        if child:
            _started(ready)
            return await ChildRelay(verifier, child, sys.stdin.fileno(), _take_stdout()).run(stop)
        if not settings.listen:
            from effectcheck.entrances.remote.relay import RemoteRelay

            relay = RemoteRelay(verifier, headers, sys.stdin.fileno(), _take_stdout())
            _started(ready)
            return await relay.run(stop)
        if settings.upstream.startswith("grpc"):
            from effectcheck.entrances.grpc.server import serve as listen
        else:
            from effectcheck.entrances.http.server import serve as listen
        await stack.enter_async_context(listen(verifier))
        _started(ready)
        await stop
        return 0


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
