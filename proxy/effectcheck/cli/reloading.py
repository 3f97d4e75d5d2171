"""Reloads the config on HUP, and when its path comes to lead to another file, as a mounted ConfigMap's does."""

import asyncio
import logging
import os
from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from effectcheck.config.load import Config
from effectcheck.config.settings import Settings
from effectcheck.engine.verifier import Verifier

log = logging.getLogger(__name__)

RELOADED = frozenset(
    {"mode", "budget", "turn_wait", "follow_up", "grace", "record", "strip", "caller_runs", "run", "watch"}
    | {"infer", "infer_looks"}
)
"""The other settings take a restart."""

_POLL_SECONDS = 1


async def keep_reloading(verifier: Verifier, load_again: Callable[[], Config], asked: asyncio.Event) -> None:
    path = verifier.config.path
    if path is None:
        return
    # Only a swapped link counts: a file that is being edited in place may be half written.
    target = verifier.config.target
    while True:
        with suppress(TimeoutError):
            await asyncio.wait_for(asked.wait(), _POLL_SECONDS)
        if asked.is_set() or os.path.realpath(path) != target:
            asked.clear()
            target = os.path.realpath(path)
            await _reload(verifier, load_again)


async def _reload(verifier: Verifier, load_again: Callable[[], Config]) -> None:
    try:
        config = await asyncio.to_thread(load_again)
    except Exception as error:  # not even a plugin's fault may end reloading
        log.error("the config was not reloaded, and the old one stays in force:\n%s", error)
        verifier.listener.reloaded(None)
        return
    old = verifier.config.settings
    fixed = {name: getattr(old, name) for name in Settings.__struct_fields__ if name not in RELOADED}
    if stale := [name for name, value in fixed.items() if str(value) != str(getattr(config.settings, name))]:
        log.warning("a restart is needed for the change of %s", ", ".join(stale))
    verifier.reload(replace(config, settings=replace(config.settings, **fixed)))
    verifier.listener.reloaded(verifier.config)
    log.info("the config was reloaded")
