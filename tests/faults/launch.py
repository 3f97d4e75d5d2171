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
from types import SimpleNamespace

from effectcheck.cli.main import main
from effectcheck.core import judge
from effectcheck.core.verdict import Reason, Status


def _count(number: int, _) -> None:
    if number == signal.SIGVTALRM:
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

    prepare, kept = Mutation.prepare, []
    Mutation.prepare = lambda self: kept.append(asyncio.create_task(asyncio.Event().wait())) or prepare(self)


def _crash_where_named() -> None:
    """A step raises, once, for a call whose argument `call` starts with `crash-STEP`."""
    from effectcheck.engine import call_record, mutation, verifier

    crashed = set()

    def crash_if_named(step: str, call) -> None:
        name = call.args.get("call", "")
        if name.startswith(f"crash-{step}") and name not in crashed:
            crashed.add(name)
            raise ZeroDivisionError

    def crashing(owner, name: str, step: str, call_of) -> None:
        real = getattr(owner, name)
        setattr(owner, name, lambda *args, **more: crash_if_named(step, call_of(*args)) or real(*args, **more))

    crashing(verifier, "make_plan", "plan", lambda config, rules, call: call)
    for name, step in (("look_before", "look"), ("receive", "judge"), ("for_ledger", "store")):
        crashing(call_record.CallRecord, name, step, lambda record, *_: record._plan.call)
    answer = mutation.Mutation.answer

    def answer_crashing(self, reply, **options):
        stand_in = SimpleNamespace(receipt=reply.receipt, marked=reply.marked, unmarked=reply.unmarked)
        crashing(stand_in, "receipt", "receipt", lambda: self.call)
        crashing(stand_in, "marked", "mark", lambda _: self.call)
        return answer(self, stand_in, **options)

    mutation.Mutation.answer = answer_crashing


def _leave_no_room() -> None:
    from effectcheck.engine import verifier

    verifier.MAX_MUTATIONS = 0


HARDSHIPS = {"crash-where-named": _crash_where_named, "no-room": _leave_no_room}
"""Under these the proxy must still keep its invariants."""
BREAKS = {
    "overlook-damage": lambda: _relabel(Reason.COLLATERAL, Status.VERIFIED),
    "trust-silence": lambda: _relabel(Reason.NO_REPLY, Status.VERIFIED),
    "trust-a-guess": lambda: _relabel(Reason.UNCONFIRMED, Status.VERIFIED),
    "blame-the-source": lambda: _relabel(Reason.UNAVAILABLE, Status.FAILED),
    "forget-intents": _forget_intents,
    "redact-nothing": _redact_nothing,
    "keep-tasks": _keep_tasks,
}

if __name__ == "__main__":
    if name := os.environ.get("BREAK"):
        (BREAKS | HARDSHIPS)[name]()
    signal.signal(signal.SIGURG, _count)
    signal.signal(signal.SIGVTALRM, _count)
    sys.exit(main())
