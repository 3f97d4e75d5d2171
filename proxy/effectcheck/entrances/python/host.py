"""What the tools of one `Verifier` share: its config, the engine's thread, and the current run."""

import asyncio
import logging
import os
import weakref
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from effectcheck.config.load import Config, load
from effectcheck.config.overrides import read_overrides, setting_types
from effectcheck.config.reader import ConfigError, choose
from effectcheck.core.pack import OutOfReach
from effectcheck.core.recent_reads import RecentReads
from effectcheck.engine.ledger import LedgerError
from effectcheck.entrances.python.background import Background, Step, running_loop
from effectcheck.entrances.python.looks import HostTools, ToolSet

log = logging.getLogger(__name__)

_KEPT_DEFINITIONS = 16
_SQLITE = "sqlite:///"


class Host:
    def __init__(self, path: str | os.PathLike[str] | None, settings: Mapping[str, Any]) -> None:
        path = path or os.environ.get("EFFECTCHECK_CONFIG")
        self._path = Path(path).absolute() if path else None
        self._overrides = read_overrides({name: _setting(name, value) for name, value in settings.items()})
        config = self._load()
        # It is loaded again after a fork, when the working folder may be another.
        self._overrides |= {"run": config.settings.run, "ledger": _absolute(config.settings.ledger)}
        self._overrides["watch"] = [
            place if place in config.sources else _absolute(place) for place in self._overrides.get("watch", ())
        ]
        self.settings = config.settings
        self._background = self._start(config)
        self._after_forks: dict[Background, Background] = {}
        self._is_closed = False
        self._last_loop: asyncio.AbstractEventLoop | None = running_loop()
        self._definitions: deque[dict[str, Any]] = deque(maxlen=_KEPT_DEFINITIONS)
        self._run: ContextVar[str] = ContextVar("effectcheck_run", default="")
        self._open_runs: list[str] = []
        self._reads: dict[str, RecentReads] = {}

    @property
    def background(self) -> Background:
        """The child of a fork starts its own. No lock guards that, since a fork may leave one held."""
        inherited = self._background
        if inherited.is_inherited and not self._is_closed:
            started = self._start(self._load())
            self._background = self._after_forks.setdefault(inherited, started)
            if self._background is not started:
                started.close()
        return self._background

    @contextmanager
    def records(self) -> Iterator[Background]:
        """An engine for questions about the run. After `close` it is a temporary one."""
        if not self._is_closed:
            yield self.background
            return
        background = Background(self._load(), lasting=False)
        try:
            yield background
        finally:
            background.close()

    def close(self) -> None:
        self._is_closed = True
        self.background.close()

    @property
    def run(self) -> str:
        """A thread inherits no context variable, so one that has no run of its own joins the only one that is open."""
        only = set(self._open_runs)
        return self._run.get() or (only.pop() if len(only) == 1 else self.settings.run)

    @contextmanager
    def in_run(self, name: str) -> Iterator[None]:
        background = self.background
        try:
            Step(background, partial(background.engine.open_run, name)).wait()
        except (LedgerError, OutOfReach) as error:  # its first write tries again
            log.warning("the run %s has no `before` yet: %s", name, error)
        token = self._run.set(name)
        self._open_runs.append(name)
        try:
            yield
        finally:
            self._open_runs.remove(name)
            self._reads.pop(name, None)
            self._run.reset(token)

    def reads_of(self, run: str) -> RecentReads:
        return self._reads.get(run) or self._reads.setdefault(run, RecentReads())

    def server(self, tools: ToolSet) -> HostTools:
        """The engine remembers things by the identity of a server's definitions, so equal ones are made the same."""
        known = list(self._definitions)
        if tools.definitions in known:
            tools = ToolSet(known[known.index(tools.definitions)], tools.find)
        else:
            self._definitions.appendleft(tools.definitions)
        self._last_loop = running_loop() or self._last_loop
        return HostTools(self.background.engine, tools, self._last_loop)

    def _load(self) -> Config:
        try:
            return load(self._path, self._overrides)
        except ConfigError as error:
            raise ValueError(str(error)) from None

    def _start(self, config: Config) -> Background:
        background = Background(config)
        weakref.finalize(self, background.stop)
        return background


def with_settings(config: Config, **settings: Any) -> Config:
    return replace(config, settings=replace(config.settings, **settings))


def _setting(name: str, value: Any) -> Any:
    if name not in setting_types():
        raise TypeError(f"there is no setting {name}; {choose(name, setting_types())}")
    if name == "watch" and value is not None:
        return [str(place) for place in ([value] if isinstance(value, str | os.PathLike) else value)]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _absolute(place: str) -> str:
    if place.startswith(_SQLITE):
        return _SQLITE + _absolute(place.removeprefix(_SQLITE))
    return place if "://" in place else os.path.abspath(os.path.expanduser(place))
