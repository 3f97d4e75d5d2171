"""The engine's interface: what entrances, the control API and the gate command call."""

import asyncio
import logging
from collections import OrderedDict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from msgspec.structs import replace

from effectcheck.config.load import Config
from effectcheck.config.obligations import compile_definition
from effectcheck.config.rules import Rule
from effectcheck.config.watch import Watch
from effectcheck.core.call import Call, Tools, WireName
from effectcheck.core.errors import Busy, Refused
from effectcheck.core.pack import Launch
from effectcheck.core.records import OPERATOR, Declaration, Entry, Milestone, Run
from effectcheck.engine.clock import Clock
from effectcheck.engine.gate import LOOK_SECONDS, Gate
from effectcheck.engine.gate_report import FailedWrite, GateReport
from effectcheck.engine.ledger import Ledger
from effectcheck.engine.listener import CallListener, Listener, Read
from effectcheck.engine.mutation import Mutation
from effectcheck.engine.obligations import undeclared
from effectcheck.engine.packs import MatchedPack, fits_of
from effectcheck.engine.plan import Plan, candidates, make_plan
from effectcheck.engine.run_keeper import RunKeeper
from effectcheck.engine.runs import asked_for
from effectcheck.engine.services import Services

log = logging.getLogger(__name__)

MAX_MUTATIONS = 4096
"""Between their arrival and their first verdict, so it also bounds those that wait for a turn."""
MAX_OPEN_CALLS = 8192
"""Of an entrance that listens, with its reads and streams."""

_START_SECONDS = 0.3  # ample for a file, and too little to be felt
_MAX_SERVERS = 256
_MAX_NAMES = 4096
_RETIRE_SECONDS = 300  # calls keep the config and the sources that they began with


class Verifier:
    """The engine of one proxy or host program. It installs no signal handler and changes no global setting."""

    def __init__(
        self,
        config: Config,
        ledger: Ledger,
        clock: Clock,
        listener: Listener | None = None,
        launch: Launch | None = None,
    ) -> None:
        self.config = config
        self.ledger = ledger
        self.listener = listener or Listener()
        self._services = Services(ledger, self.listener, clock, launch)
        self._recorder = self._services.recorder
        self._runs = self._services.runs
        self._keeper = RunKeeper(self._services, lambda: self.config)
        self._fits: OrderedDict[int, tuple[Tools, list[MatchedPack]]] = OrderedDict()
        self._named: dict[tuple[WireName, str, int], list[tuple[Rule, MatchedPack | None]]] = {}

    async def start(self) -> None:
        """Open the proxy's own run, and take its `before`. A slow look goes on meanwhile, ahead of any write."""
        await asyncio.wait([self._keeper.start()], timeout=_START_SECONDS)

    async def has_begun(self) -> None:
        """Wait for the rest of what `start` began."""
        if self._runs.starting:
            await asyncio.wait([self._runs.starting])

    def has_rules_for(self, wire: WireName, tool: str, tools: Tools | None = None) -> bool:
        """If not, and the protocol calls it a read, an entrance may relay the call without reading its arguments."""
        settings = self.config.settings
        if self.config.obligations or settings.close_idle_after:
            self._keeper.note_call(settings.run, OPERATOR)
        # A read may be the first call of a run that its caller names.
        may_begin_run = wire == "mcp" and settings.caller_runs and bool(self.config.obligations)
        return may_begin_run or bool(self.rules_for(wire, tool, tools))

    def rules_for(
        self, wire: WireName, tool: str, tools: Tools | None = None
    ) -> Sequence[tuple[Rule, MatchedPack | None]]:
        """The rules that name a call, whatever its arguments. `tools` are those of the MCP server."""
        key = (wire, tool, id(tools))
        named = self._named.get(key)
        if named is None:
            if len(self._named) >= _MAX_NAMES:
                self._named.clear()
            named = self._named[key] = list(candidates(self.config, self.fits(tools), wire, tool))
        return named

    def fits(self, tools: Tools | None) -> list[MatchedPack]:
        """The packs that know a server. The tools are kept with them, so that their id stays theirs."""
        if tools is None:
            return []
        if id(tools) not in self._fits:
            self._fits[id(tools)] = (tools, fits_of(self.config, tools))
            if len(self._fits) > _MAX_SERVERS:
                self._named.clear()
                self._retire(self._fits.popitem(last=False)[1][1])
        self._fits.move_to_end(id(tools))
        return self._fits[id(tools)][1]

    def plan(self, call: Call) -> Plan | None:
        """None for a read."""
        server = call.caller.server
        self._note_call(call)
        try:
            return make_plan(
                self.config, partial(self.rules_for, call.wire, tools=server.tools if server else None), call
            )
        except Exception as error:
            log.error("a call's rules could not be found: %s", type(error).__name__)
            return make_plan(
                self.config, lambda _: (), replace(call, doubt=f"effectcheck failed with {type(error).__name__}")
            )

    async def begin(self, plan: Plan) -> Mutation:
        """Take the call's turn, look, and store its intent. Raises `Refused` if it must not be forwarded."""
        if self._services.in_flight >= MAX_MUTATIONS:
            raise Busy(MAX_MUTATIONS)
        mutation = Mutation(plan, self._services)
        await mutation.prepare()
        return mutation

    def begin_read(self, call: Call) -> Read:
        """Only worth calling where `listener.hears_reads`."""
        return Read(self.listener.for_call(call, call.tool, mutation=False))

    async def gate(self, run: str = "", *, strict: bool = False, wait: float = 0) -> GateReport:
        gate = Gate(self.config, self._services, run or self.config.settings.run)
        return await gate.check(strict=strict, wait=wait)

    async def unrepaired(self, run: str, among: Callable[[Entry], bool]) -> list[FailedWrite]:
        """A run's failed writes, looked at afresh. Raises `LedgerError`."""
        return await Gate(self.config, self._services, run).unrepaired(among)

    async def look_for_repairs(self) -> None:
        """After something that may have mended any failed write, such as a shell command."""
        await self._services.repairs.look_at_remembered(self.config, self.config.settings.budget / 2)

    async def expect_write(self, call: Call) -> None:
        """Take the obligations' `before`, ahead of a call that is not judged here."""
        await self._runs.enter(call, self.config, CallListener())

    def warm_up(self, watch: Watch) -> None:
        """Begin the first look at a source that a plan will name."""
        self._services.watched.named([watch])[0].warm_up()

    async def run_of(self, call: Call) -> str:
        """The run that a caller may ask about. Raises `Refused`."""
        self._note_call(call)
        return await self._runs.visible(call, self.config)

    async def open_run(self, name: str) -> Run:
        """Record the config's obligations for a task that has no proxy yet. Raises `LedgerError` or `OutOfReach`."""
        config, baselines = self.config, self._runs.baselines
        found = await self.ledger.find_run(name)
        recorded = found.declarations if found else ()
        missing = undeclared(config, recorded)
        taken = await asyncio.gather(*(baselines.take_or_fail(o, "config", config, LOOK_SECONDS) for o in missing))
        written = await self.ledger.write_times(name)
        if found and (written or Milestone.CHECKED in await self.ledger.milestones(name)):
            await self.ledger.set_milestone(name, Milestone.RESUMED, self._services.clock.now())
        for declaration in taken:
            await self.ledger.declare(name, replace(declaration, baseline=None) if written else declaration)
        for declaration in recorded:
            await baselines.complete(name, declaration, config, last_try=False)
        return await self.ledger.open_run(name, None)

    async def has_obligations(self, run: str) -> bool:
        if self.config.obligations:
            return True
        found = await self._recorder.attempt(run, self.ledger.find_run(run), None)
        return bool(found and found.declarations)

    async def declare(self, run: str, definition: Any) -> Declaration:
        """Add an obligation to a run.

        Raises `ConfigError`, `LedgerError`, `OutOfReach`, or `Refused` if its name is taken.
        """
        config, run = self.config, run or self.config.settings.run
        obligation = compile_definition(definition, config.sources)
        found = await self.ledger.find_run(run)
        for other in self._runs.obligations.of(found.declarations if found else (), config):
            if other.name == obligation.name and other.digest != obligation.digest:
                raise Refused(f"the run {run} already has another obligation named {other.name}")
        declaration = await self._runs.baselines.take_or_fail(obligation, "control", config, LOOK_SECONDS)
        declaration = await self.ledger.declare(run, declaration)
        self._runs.baselines.announce(run, declaration)
        return declaration

    def reload(self, config: Config) -> None:
        """New calls get this config."""
        self._retire(self.config.observers())
        self._retire([fit for _, fits in self._fits.values() for fit in fits])
        self._services.watched.carry_over(self.config, config)
        self._retire(self._services.watched.release(self.config))
        self.config = config
        self._fits.clear()
        self._named.clear()
        self._services.inference.servers.clear()
        self._services.repairs.forget()
        self._keeper.reloaded()

    async def close(self, seconds: float = 5) -> None:
        """Judge what is still open as having no reply, and release the sources. The ledger stays open."""
        self._keeper.stop()
        await self._services.close(seconds)
        await _close(self._services.watched.release(self.config))
        await _close([*self.config.observers(), *self._services.inference.observers()])
        await _close([fit for _, fits in self._fits.values() for fit in fits])

    def _note_call(self, call: Call) -> None:
        if self.config.obligations or self.config.settings.close_idle_after:
            with suppress(Refused):
                self._keeper.note_call(*asked_for(call, self.config))

    def _retire(self, holders: Sequence[Any]) -> None:
        async def later() -> None:
            try:
                await self._services.clock.sleep(_RETIRE_SECONDS)
            finally:
                await _close(holders)

        if holders:
            self._services.spawn(later(), awaited_at_close=False)


async def _close(holders: Sequence[Any]) -> None:
    for holder in holders:
        try:
            async with asyncio.timeout(2):
                await holder.close()
        except Exception as error:
            log.warning("a source did not close: %s", type(error).__name__)
