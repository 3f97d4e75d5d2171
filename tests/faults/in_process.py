"""The in-process entrance as a wire. Its calls take the path that every adapter's do, in the test's own process."""

import asyncio
import json
import os
from contextlib import ExitStack
from unittest import mock

from effectcheck import Verifier
from effectcheck.engine import call_record, mutation, verifier
from tests.faults import launch
from tests.faults.script import TOOLS
from tests.faults.wires import Answer, Wire

_BROKEN_BY_HARDSHIPS = {
    verifier: ("make_plan", "MAX_MUTATIONS"),
    call_record.CallRecord: ("look_before", "receive", "for_ledger"),
    mutation.Mutation: ("answer",),
}


class InProcess(Wire):
    async def __aenter__(self):
        return self

    async def start(self, setup) -> None:
        undo = self._stack.enter_context(ExitStack())
        if setup.broken:
            for owner, names in _BROKEN_BY_HARDSHIPS.items():
                for name in names:
                    undo.enter_context(mock.patch.object(owner, name, getattr(owner, name)))
            launch.HARDSHIPS[setup.broken]()
        flags = dict(zip(setup.options[::2], setup.options[1::2], strict=True))
        with mock.patch.dict(os.environ, SOURCE_URL=self.world.source.url, **setup.env):
            self._verifier = Verifier(setup.config, ledger=setup.ledger, mode=flags.get("--mode"))
        self._stack.push_async_callback(asyncio.to_thread, self._verifier.close)

    async def connect(self) -> None:
        self._adapter = self._verifier._adapter((), gate=False)
        self._tools = [self._adapter.tool(name, {"type": "object"}, None) for name in TOOLS]

    async def call(self, call) -> Answer:
        with ExitStack() as stack:
            if run := self.headers.get("Effectcheck-Run"):
                stack.enter_context(self._verifier.run(run))
            verified = stack.enter_context(self._adapter.call(call.tool, call.args, self._tools))
            try:
                await verified.begin()
            except Exception as refusal:
                return Answer(repr(refusal).encode())
            assert verified.may_run()
            record, outcome = await self.world.run(call.tool, call.args)
            said = self.world.say(record, outcome)
            error = None if outcome == "ok" else TimeoutError() if outcome == "reset" else RuntimeError(said)
            judged = await verified.end(said, error)
        verdict, is_error = judged.verdict, judged.fails or error is not None
        if verdict is None:
            return Answer(json.dumps(judged.value).encode(), is_error)
        return Answer(json.dumps(judged.as_object()).encode(), is_error, verdict.id, verdict.status, verdict.reason)
