"""Which packs know a server, and where their sources are."""

import asyncio
import logging
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from effectcheck.config.load import Config
from effectcheck.config.packs import installed
from effectcheck.config.packs.load import Pack
from effectcheck.config.rules import Source
from effectcheck.core.call import Caller, Tools
from effectcheck.core.observation import Unavailable, Undecidable
from effectcheck.core.observer import Observer
from effectcheck.core.pack import Launch, OutOfReach, declared_arguments
from effectcheck.core.summary import one_line
from effectcheck.engine.evaluation import Observers

log = logging.getLogger(__name__)


_LOCATE_SECONDS = 30
_MAX_NAME_CHARS = 120


class MatchedPack:
    """A pack that knows one server, as that server is now set up."""

    def __init__(self, pack: Pack, tools: Tools, known: frozenset[str]) -> None:
        self.name = pack.name
        self.pack = pack
        self.known = known
        self._tools = tools
        self._locating: asyncio.Task[Mapping[str, Observer] | Unavailable] | None = None

    def misfit(self, tool: str, args: Mapping[str, Any]) -> str:
        """A tool with no schema is taken on trust, until a call shows it to be another."""
        shape = self.pack.signature.tools.get(tool)
        if shape is None:
            return ""
        if declared_arguments(self._tools[tool]) is None and not shape.fits(args):
            return f"this {tool} takes other arguments than the one that the {self.name} pack knows"
        ignored = (name for name, value in args.items() if value and name not in (*shape.required, *shape.optional))
        if not self.pack.checks_arguments and (name := min(ignored, default="")):
            return f"the tool has no argument {name[:_MAX_NAME_CHARS]}, and most likely ran without it"
        return ""

    async def observers(self, caller: Caller, launch: Launch | None, seconds: float) -> Observers:
        """Sources that were found are kept. Ones that were not are sought again at the next call."""
        if self._locating is None or (self._locating.done() and self._found() is None):
            self._locating = asyncio.create_task(self._locate(caller, launch))
        if not self._locating.done():
            await asyncio.wait([self._locating], timeout=seconds)  # it goes on for the next call
        located = self._locating.result() if self._locating.done() else self._too_slow()

        def observer(source: Source) -> Observer | Unavailable:
            if isinstance(located, Unavailable):
                # A server that runs elsewhere can still be asked, but even a fixed path is not its own.
                return source.observer if source.observer and source.plugin.second_hand else located
            return source.observer or located.get(source.name) or Unavailable(f"{source.name} is out of reach")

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

    async def _locate(self, caller: Caller, launch: Launch | None) -> Mapping[str, Observer] | Unavailable:
        if self.pack.missing_extra:
            return Unavailable(self.pack.missing_extra)
        try:
            async with asyncio.timeout(_LOCATE_SECONDS):
                return await self.pack.locate(caller, launch)
        except (OutOfReach, Undecidable) as error:
            return Unavailable(str(error))
        except TimeoutError:
            return self._too_slow()
        except Exception as error:
            cause = f"the {self.name} pack failed with {type(error).__name__}"
            log.warning("%s", cause, exc_info=log.isEnabledFor(logging.DEBUG))
            return Unavailable(cause)


def fits_of(config: Config, tools: Tools) -> list[MatchedPack]:
    fits = []
    for name in filter(config.uses, dict.fromkeys([*config.own_packs, *installed.names()])):
        signature = config.own_packs[name].signature if name in config.own_packs else installed.signature(name)
        if (known := signature.known_tools(tools)) and (pack := config.pack(name)):
            fits.append(MatchedPack(pack, tools, known))
            if pack.missing_extra:
                _say_once(f"the {name} pack cannot look, since {pack.missing_extra}")
    return fits


def unfit_packs(config: Config, listed: Tools) -> Iterator[tuple[str, str, str]]:
    """The user's own packs that do not fit: each name, how far it is used, and why."""
    for name, pack in config.own_packs.items():
        signature = pack.signature
        causes = [f"its {tool} takes {', '.join(names)}" for tool, names in signature.misfits(listed).items()]
        used = bool(signature.known_tools(listed))
        if not used and (missing := [tool for tool in signature.tools if tool not in listed]):
            causes.append(f"it has no {', '.join(missing)}")
        if causes:
            yield name, "used in part" if used else "not used", f"the server differs: {'; '.join(causes)}"


def warn_of_unfit_packs(config: Config, listed: Tools) -> None:
    """One misspelt name can keep a whole pack from being chosen, and no verdict would say so."""
    for name, use, cause in unfit_packs(config, listed):
        _say_once(one_line(f"the pack {name} is {use}, since {cause}"))


@lru_cache(maxsize=256)
def _say_once(warning: str) -> None:
    log.warning("%s", warning)
