"""Which packs know a server, and where their sources are."""

import asyncio
import logging
from collections.abc import Mapping
from functools import cache
from typing import Any

from effectcheck.config import plugins
from effectcheck.config.load import load_pack
from effectcheck.config.reader import ConfigError
from effectcheck.config.rules import Rule, Source
from effectcheck.core.call import ToolServer
from effectcheck.core.observation import Unavailable, Undecidable
from effectcheck.core.observer import Observer
from effectcheck.core.pack import Launch, OutOfReach, Pack, declared_arguments
from effectcheck.engine.evaluation import Observers

log = logging.getLogger(__name__)

Tools = Mapping[str, Mapping[str, Any]]

_LOCATE_SECONDS = 30


@cache
def installed_packs() -> dict[str, Pack]:
    packs = {}
    for name in plugins.pack_names():
        try:
            packs[name] = plugins.pack(name)
        except plugins.BrokenPlugin as error:
            log.warning("the pack %s is left out: %s", name, error)
    return packs


@cache
def pack_rules(name: str) -> tuple[Rule, ...]:
    try:
        return load_pack(name, installed_packs()[name])
    except (ConfigError, plugins.BrokenPlugin, ImportError) as error:
        log.warning("the pack %s is left out: %s", name, error)
        return ()


class MatchedPack:
    """A pack that knows one server, as that server is now set up."""

    def __init__(self, name: str, pack: Pack, tools: Tools, known: frozenset[str]) -> None:
        self.name = name
        self.pack = pack
        self.known = known
        self._tools = tools
        self._locating: asyncio.Task[Mapping[str, Observer] | Unavailable] | None = None

    def misfit(self, tool: str, args: Mapping[str, Any]) -> str:
        """A tool with no schema is taken on trust, until a call shows it to be another."""
        if declared_arguments(self._tools[tool]) is None and not self.pack.tools[tool].fits(args):
            return f"this {tool} takes other arguments than the one that the {self.name} pack knows"
        return ""

    async def observers(self, server: ToolServer, launch: Launch | None, seconds: float) -> Observers:
        """Sources that were found are kept. Ones that were not are sought again at the next call."""
        if self._locating is None or (self._locating.done() and self._found() is None):
            self._locating = asyncio.create_task(self._locate(server, launch))
        if not self._locating.done():
            await asyncio.wait([self._locating], timeout=seconds)  # it goes on for the next call
        located = self._locating.result() if self._locating.done() else self._too_slow()

        def observer(source: Source) -> Observer | Unavailable:
            if isinstance(located, Unavailable):
                return located
            return located.get(source.name) or Unavailable(f"{source.name} is out of reach")

        return observer

    async def close(self) -> None:
        if self._locating:
            self._locating.cancel()
        for observer in (self._found() or {}).values():
            await observer.close()

    def _found(self) -> Mapping[str, Observer] | None:
        task = self._locating
        located = task.result() if task and task.done() and not task.cancelled() else None
        return None if isinstance(located, Unavailable) else located

    def _too_slow(self) -> Unavailable:
        return Unavailable(f"the {self.name} pack did not find its sources in time")

    async def _locate(self, server: ToolServer, launch: Launch | None) -> Mapping[str, Observer] | Unavailable:
        try:
            async with asyncio.timeout(_LOCATE_SECONDS):
                return await self.pack.locate(server, launch)
        except (OutOfReach, Undecidable) as error:
            return Unavailable(str(error))
        except TimeoutError:
            return self._too_slow()
        except Exception as error:
            cause = f"the {self.name} pack failed with {type(error).__name__}"
            log.warning("%s", cause, exc_info=log.isEnabledFor(logging.DEBUG))
            return Unavailable(cause)


def fits_of(tools: Tools) -> list[MatchedPack]:
    return [
        MatchedPack(name, pack, tools, known)
        for name, pack in installed_packs().items()
        if (known := pack.known_tools(tools))
    ]
