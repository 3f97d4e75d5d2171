"""Puts a `Verifier` together from a config, in the same way for every entrance and command."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import NamedTuple

from effectcheck import telemetry
from effectcheck.config.load import Config
from effectcheck.config.settings import retention_warning
from effectcheck.core.pack import Launch
from effectcheck.engine.clock import Clock
from effectcheck.engine.ledger import LedgerError
from effectcheck.engine.verifier import Verifier
from effectcheck.ledger import Store, keep_pruning, open_ledger
from effectcheck.telemetry.signals import Signals

log = logging.getLogger(__name__)


class Assembly(NamedTuple):
    verifier: Verifier
    ledger: Store
    """With the queries that the control API needs, beyond those of the engine."""
    signals: Signals


@asynccontextmanager
async def assemble(
    config: Config,
    launch: Launch | None = None,
    *,
    lasting: bool = True,
    create_ledger: bool = False,
    in_host: bool = False,
) -> AsyncIterator[Assembly]:
    """A command is not `lasting`: it opens no run, prunes nothing, has no metrics, and as a rule makes no ledger.

    `in_host` says that the process is another program's, with its own logging and tracing.
    """
    settings = config.settings
    async with AsyncExitStack() as stack:
        ledger = open_ledger(settings, create=lasting or create_ledger)
        stack.push_async_callback(ledger.close)
        listening = telemetry.join(config, ledger) if in_host else telemetry.start(config, ledger, metrics=lasting)
        signals = await stack.enter_async_context(listening)
        verifier = Verifier(config, ledger, Clock(), signals, launch)
        stack.push_async_callback(verifier.close)
        if lasting:
            if warning := retention_warning(settings):
                log.warning("%s", warning)
            await verifier.start()
            stack.callback(asyncio.create_task(_try_ledger(ledger)).cancel)
        if lasting and settings.retention is not None:
            stack.callback(asyncio.create_task(keep_pruning(ledger, settings.retention, settings.run)).cancel)
        yield Assembly(verifier, ledger, signals)


async def _try_ledger(ledger: Store) -> None:
    """Say now, and not at the first write, if calls cannot be recorded."""
    await asyncio.sleep(1)  # the first requests come first
    try:
        await ledger.withdraw("")  # a write that changes nothing, since a read-only ledger would pass a read
    except LedgerError as error:
        log.warning("calls will not be recorded while this lasts: %s", error)
