"""The `effectcheck` command, which on USR1 also writes down what only its own process can count.

USR2 collects garbage first. With BREAK set, one part of it is made wrong first.
"""

import asyncio
import gc
import json
import os
import signal
import sys
from pathlib import Path

from effectcheck.cli.main import main
from effectcheck.core import judge
from effectcheck.core.verdict import Reason, Status


def _count(number: int, _) -> None:
    if number == signal.SIGUSR2:
        gc.collect()
    draft = Path("counts.draft")
    draft.write_text(json.dumps({"tasks": len(asyncio.all_tasks()), "blocks": sys.getallocatedblocks()}))
    draft.replace("counts.json")


def _relabel(reason: Reason, status: Status) -> None:
    judge.TABLE = tuple((fits, status if why is reason else usual, why) for fits, usual, why in judge.TABLE)


def _forget_intents() -> None:
    from effectcheck.engine.recorder import Recorder

    async def begin(*_) -> None:
        pass

    Recorder.begin = begin


def _redact_nothing() -> None:
    from effectcheck.core import redact

    redact.Redactor.text = lambda _, text: text


def _keep_tasks() -> None:
    from effectcheck.engine.mutation import Mutation

    end, kept = Mutation._end, []
    Mutation._end = lambda self: (end(self), kept.append(asyncio.create_task(asyncio.Event().wait())))


BREAKS = {
    "overlook-damage": lambda: _relabel(Reason.COLLATERAL, Status.VERIFIED),
    "trust-silence": lambda: _relabel(Reason.NO_REPLY, Status.VERIFIED),
    "blame-the-source": lambda: _relabel(Reason.UNAVAILABLE, Status.FAILED),
    "forget-intents": _forget_intents,
    "redact-nothing": _redact_nothing,
    "keep-tasks": _keep_tasks,
}

if __name__ == "__main__":
    if name := os.environ.get("BREAK"):
        BREAKS[name]()
    signal.signal(signal.SIGUSR1, _count)
    signal.signal(signal.SIGUSR2, _count)
    sys.exit(main())
