"""Where calls, verdicts and obligations are kept: a SQLite file, or PostgreSQL.

`Store` writes and `Reader` reads, in SQL that both understand. A `Database` supplies what differs: transactions,
turns, and knowing which proxies are alive.
"""

import os
from pathlib import Path

from effectcheck.config.load import state_folder
from effectcheck.config.settings import Settings
from effectcheck.ledger.retention import keep_pruning
from effectcheck.ledger.sqlite import Sqlite
from effectcheck.ledger.store import Store
from effectcheck.ledger.views import Bucket, Filter, Page, RunSummary

__all__ = ["Bucket", "Filter", "Page", "RunSummary", "Store", "keep_pruning", "open_ledger"]


def open_ledger(settings: Settings, *, create: bool = True) -> Store:
    """Connects at first use, so a broken ledger shows as a `LedgerError` from a method.

    Without `create`, a ledger that does not exist reads as empty, and what is written to it is not kept.
    """
    if "://" in settings.ledger:
        from effectcheck.ledger.postgres import Postgres

        return Store(Postgres(settings.ledger, create=create), state_folder() / "unrecorded")
    path = Path(os.path.expanduser(settings.ledger))
    return Store(Sqlite(path, create=create, durable=settings.durable), Path(f"{os.path.realpath(path)}.live"))
