"""The life of a session's resident process: it answers hooks until it is idle, or its socket is no longer its own."""

import asyncio
import marshal
import os
import signal
import socket
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

IDLE_SECONDS = 300
OPEN_CALL_SECONDS = 3600
"""While a call may still be running, or waiting for the user's consent."""
KEPT_SECONDS = 30 * 86400
"""For the files of sessions that are over."""

_TICK_SECONDS = 1


class Request(NamedTuple):
    argv: list[str]
    cwd: str
    environ: dict[str, str]
    data: bytes


async def serve(
    listener: socket.socket,
    path: Path,
    handle: Callable[[Request], Awaitable[tuple[str, str]]],
    is_waiting: Callable[[], bool],
) -> None:
    loop, ending = asyncio.get_running_loop(), asyncio.Event()
    loop.add_signal_handler(signal.SIGTERM, ending.set)
    own, last_used = _identity(path), time.time()
    busy: set[object] = set()

    async def on_connection(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        nonlocal last_used
        busy.add(writer)
        try:
            with suppress(ConnectionError, EOFError):  # the client gave up on its hook
                writer.write(marshal.dumps(await handle(Request(*marshal.loads(await reader.read())))))
                await writer.drain()
        finally:
            writer.close()
            busy.discard(writer)
            last_used = time.time()

    server = await asyncio.start_server(on_connection, sock=listener)
    _remove_old_files(path.parent)
    while not ending.is_set() and own and _identity(path) == own:
        if not busy and time.time() - last_used > (OPEN_CALL_SECONDS if is_waiting() else IDLE_SECONDS):
            break
        with suppress(TimeoutError):
            await asyncio.wait_for(ending.wait(), _TICK_SECONDS)
    if _identity(path) == own:
        path.unlink(missing_ok=True)
        path.with_suffix(".log").unlink(missing_ok=True)  # only that of a crash is worth keeping
    await asyncio.sleep(0.1)  # a hook may have connected just now
    server.close()
    while busy:
        await asyncio.sleep(0.05)


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns


def _remove_old_files(folder: Path) -> None:
    with suppress(OSError):
        for file in folder.glob("*.*"):
            if file.stat().st_mtime < time.time() - KEPT_SECONDS:
                file.unlink()
