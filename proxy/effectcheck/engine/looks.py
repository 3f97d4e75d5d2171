"""The one place where observers are called, and their faults contained."""

import asyncio
import logging
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from effectcheck.config.cel.expression import Data
from effectcheck.config.rules import Probe
from effectcheck.core.call import Caller
from effectcheck.core.observation import Absent, Found, Unavailable, Undecidable
from effectcheck.core.observer import Look, Observer, Subject
from effectcheck.core.redact import Redactor
from effectcheck.core.verdict import Looked
from effectcheck.engine.checks import CANNOT_SAY, Seen
from effectcheck.engine.clock import Clock
from effectcheck.engine.listener import CallListener, LookReport

log = logging.getLogger(__name__)

Moment = Literal["before", "after"]

_RESULTS: dict[type, Any] = {Found: "found", Absent: "absent", Unavailable: "unavailable"}
# Taking a turn costs the square of this. A shortened subject includes the whole one, so no conflict is missed.
_MAX_SUBJECT_PARTS = 64


class LookContext(Struct):
    """What the looks of one call, or of one check of the gate, share."""

    redactor: Redactor
    listener: CallListener
    clock: Clock
    caller: Caller | None = None
    upstream: str = ""


class LookPair:
    """The look before and the look after at one entry of `observe`."""

    __slots__ = ("after", "before", "named", "observer", "obstacle", "probe", "query", "timed_out")

    def __init__(self, probe: Probe, observer: Observer | Unavailable) -> None:
        self.probe = probe
        self.observer = observer
        self.query: Any = None
        self.named: Subject | None = None
        """Its subject, once that has been asked for."""
        self.obstacle: Undecidable | None = None
        self.before: Seen | None = None
        self.after: Seen | None = None
        self.timed_out = False

    @property
    def may_lag(self) -> bool:
        return self.probe.source.eventual or (not isinstance(self.observer, Unavailable) and self.observer.lags)

    def aim(self, data: Data) -> None:
        self.named = None
        try:
            self.query, self.obstacle = self.probe.query(data), None
        except CANNOT_SAY as error:
            self.query, self.obstacle = None, Undecidable(str(error))

    def subject(self) -> Subject | None:
        if self.query is None or isinstance(self.observer, Unavailable):
            return None
        try:
            self.named = tuple(self.observer.subject(self.query))
            return self.named[:_MAX_SUBJECT_PARTS]
        except Undecidable as error:
            self.obstacle = Undecidable(str(error))
        except Exception as error:
            self.obstacle = Undecidable(self._fault(error))
        return None

    async def look(self, moment: Moment, deadline: float, context: LookContext) -> None:
        self.timed_out = False
        if self.obstacle or isinstance(self.observer, Unavailable):
            setattr(self, moment, self.obstacle or self.observer)
            return
        source, clock = self.probe.source, context.clock
        fields = self.probe.fields_before if moment == "before" else self.probe.fields_after
        before = self.before if moment == "after" and isinstance(self.before, (Found, Absent)) else None
        started, fault = clock.now(), ""
        seen: Seen
        try:
            async with asyncio.timeout(deadline - clock.monotonic()):
                look = Look(fields, deadline, context.caller, self.probe.paths, before)
                seen = _complete(await self.observer.observe(self.query, look), fields)
        except Undecidable as error:
            seen = Undecidable(str(error))
        except TimeoutError:
            seen, fault, self.timed_out = Unavailable(f"{source.name} did not answer in time"), "timeout", True
        except Exception as error:
            seen, fault = Unavailable(self._fault(error)), type(error).__name__
        setattr(self, moment, seen)
        context.listener.looked(
            LookReport(
                source=source.name,
                kind=source.kind,
                moment=moment,
                result=_RESULTS.get(type(seen), "undecidable"),
                fault=fault,
                started=started,
                ended=clock.now(),
            )
        )

    def looked(self, context: LookContext) -> Looked:
        source = self.probe.source
        return Looked(
            name=self.probe.name,
            source=source.name,
            kind=source.kind,
            query=context.redactor.value(msgspec.to_builtins(self.query, enc_hook=str)),
            before=_RESULTS.get(type(self.before)),
            after=_RESULTS.get(type(self.after)),
            second_hand=source.plugin.second_hand or self._asks_the_tool(context.upstream),
        )

    def _asks_the_tool(self, upstream: str) -> bool:
        """A source at the address of the proxy's own upstream is the server under test."""
        url = getattr(getattr(self.observer, "source", None), "url", None) if upstream else None
        return isinstance(url, str) and _address(url) == _address(upstream)

    def _fault(self, error: Exception) -> str:
        # An exception's own text may hold an observed value, so the agent gets only its type.
        cause = f"the observer of {self.probe.source.name} failed with {type(error).__name__}"
        log.warning("%s", cause, exc_info=log.isEnabledFor(logging.DEBUG))
        return cause


async def look_at(pairs: Sequence[LookPair], moment: Moment, deadline: float, context: LookContext) -> None:
    if len(pairs) == 1:
        await pairs[0].look(moment, deadline, context)
    elif pairs:
        await asyncio.gather(*(pair.look(moment, deadline, context) for pair in pairs))


@lru_cache(maxsize=64)
def _address(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2].lower().replace("localhost", "127.0.0.1")


def _complete(seen: object, fields: frozenset[str]) -> Seen:
    """A field that an observer forgot would read as absent, and so as a false FAILED."""
    if isinstance(seen, Found):
        if seen.fields.keys() >= fields:
            return seen
        return Found({**{name: Unavailable(f"the observer gave no {name}") for name in fields}, **seen.fields})
    if isinstance(seen, Absent | Unavailable):
        return seen
    raise TypeError("an observer returned something other than an observation")
