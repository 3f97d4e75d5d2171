"""Reads a DuckDB file, which its writer keeps locked against every other reader.

So each look copies the file and its log, which hold what was committed, and opens the copy. The look before also runs
the statement there. That happens in a process of its own: it can be ended at the deadline, a crash costs only the
look, and closing the file does not release a lock that the proxy's own process may hold on it.
"""

import asyncio
import os
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from effectcheck import Undecidable
from effectcheck.compare.tables import Prediction, Tables
from effectcheck.core import extras
from effectcheck.core.observer import Subject
from effectcheck_observers.file.traits import traits_at
from effectcheck_observers.sql import SqlObserver
from effectcheck_observers.sql.database import CannotLook, Database, seconds_left
from effectcheck_observers.sql.duckdb.messages import Answer, Request
from effectcheck_observers.sql.duckdb.statements import Session


class DuckdbSource(Struct):
    path: Path
    files: Path | None = None
    cwd: Path | None = None
    env: dict[str, str] = {}


class DuckdbObserver(SqlObserver):
    Source = DuckdbSource
    why_not_watched = "a DuckDB database cannot be compared whole"

    def choose_database(self) -> Database:
        if not find_spec("duckdb"):
            raise ValueError(extras.not_installed("duckdb"))
        return Duckdb(self.source, self.folder)


class Duckdb:
    is_standby = False

    def __init__(self, source: DuckdbSource, folder: Path) -> None:
        self._path = folder / os.path.expanduser(source.path)
        self._files = os.path.realpath(folder / os.path.expanduser(source.files)) if source.files else ""
        self._cwd = folder / (source.cwd or "")
        self._env = source.env
        self._session = Session()

    @property
    def subject(self) -> Subject:
        return ("sql", os.path.realpath(self._path))

    async def select(self, query: str, params: Mapping[str, Any], deadline: float) -> list[dict[str, Any]]:
        return (await self._ask(deadline, sql=query, params=dict(params))).rows

    async def tables(self, statement: str, predict: bool, deadline: float) -> tuple[Tables, Prediction | None]:
        committed, doubt = self._session.follow(statement) if predict else ([], "")
        answer = await self._ask(deadline, sql=statement, predict=predict, committed=committed)
        if answer.prediction and doubt:
            answer.prediction.doubt = doubt
            answer.prediction.unknown = answer.prediction.unknown and doubt
            answer.prediction.matches = True  # in the tool's session it may match
        return answer.tables, answer.prediction

    def traits(self) -> Any:
        return traits_at(self._path)

    async def close(self) -> None:
        pass

    async def _ask(self, deadline: float, **asked: Any) -> Answer:
        with tempfile.TemporaryDirectory(prefix="effectcheck-duckdb-") as scratch:
            request = Request(path=os.path.abspath(self._path), files=self._files, scratch=scratch, **asked)
            pipe = asyncio.subprocess.PIPE
            # With -P, no module is imported from the working folder, where the agent writes.
            child = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", f"{__name__}.look"),
                stdin=pipe,
                stdout=pipe,
                stderr=asyncio.subprocess.DEVNULL,
                cwd=self._cwd,
                env=os.environ | self._env,
            )
            try:
                async with asyncio.timeout(seconds_left(deadline)):
                    output, _ = await child.communicate(msgspec.json.encode(request))
            except TimeoutError:
                raise CannotLook("the look at a copy of the database ran out of time") from None
            finally:
                with suppress(ProcessLookupError):
                    child.kill()
                await child.wait()
        if child.returncode:
            raise CannotLook("the look at a copy of the database broke off")
        answer = msgspec.json.decode(output, type=Answer)
        if answer.unavailable or answer.undecidable:
            raise CannotLook(answer.unavailable) if answer.unavailable else Undecidable(answer.undecidable)
        return answer
