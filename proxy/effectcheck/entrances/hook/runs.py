"""Which run a session's calls belong to."""

import os
from contextlib import suppress
from pathlib import Path

from effectcheck.config.load import Config, default_run
from effectcheck.engine.ledger import LedgerError
from effectcheck.engine.runs import RUN_NAME
from effectcheck.ledger import Store
from effectcheck.protocols.hook.events import Event
from effectcheck_launcher.hook import digest


async def gated_run(config: Config, ledger: Store, event: Event, cwd: str, *, is_named: bool) -> str:
    """The run whose gate decides the stop. Empty if there is none, and the session is a run of its own."""
    if config.path or is_named:
        return config.settings.run
    for folder in dict.fromkeys([cwd, *map(os.path.realpath, event.roots)]):
        with suppress(LedgerError):
            if (run := await ledger.find_run(default_run(Path(folder)))) and run.declarations:
                return run.name
    return ""


def session_run(event: Event, cwd: str) -> str:
    if not event.session:
        return default_run(Path(cwd))
    return event.session if RUN_NAME.fullmatch(event.session) else f"session-{digest(event.session)}"
