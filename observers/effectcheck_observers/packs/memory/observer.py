"""Finds the memory server's file. A wrong guess would be a false FAILED, so in doubt it is out of reach."""

import asyncio
import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec import Struct

from effectcheck import Look, Observation, Observer
from effectcheck.core.call import Caller
from effectcheck.core.observer import Subject
from effectcheck.core.pack import Launch, OutOfReach

_PACKAGE = "@modelcontextprotocol/server-memory"
_VARIABLE = "MEMORY_FILE_PATH"
_LOADS_VARIABLES = re.compile(r"(^|\s)(-r|--require|--import|--env-file|--env-file-if-exists)([=\s]|$)")
_MAX_SCRIPT_BYTES = 16 * 1024 * 1024
_ADVICE = f"set {_VARIABLE} to an absolute path"


class Store(Struct, frozen=True, kw_only=True):
    path: str
    official: bool
    """Only of the official server is it known that no file means an empty graph."""


class Question(Struct):
    names: list[str]
    """The entities that the call is about."""
    ends: list[str] = []
    """Further names, of which it only matters whether an entity has them."""


class MemoryFile(Observer):
    Source = Store
    Query = Question
    fields = frozenset(
        {"facts", "relations", "doubled", "repeated", "missing"}
        | {"rest", "extras", "undecodable", "replaced", "traits", "attributes"}
    )
    """They are described in `graph`."""

    def subject(self, query: Question) -> Subject:
        # The server rewrites the whole file, so calls on different entities lose each other's writes too.
        return ("file", *Path(os.path.realpath(self.source.path)).parts[1:])

    async def observe(self, query: Question, look: Look) -> Observation:
        from effectcheck_observers.packs.memory import graph

        return await graph.observe(self.source, query, look)


async def locate(caller: Caller, launch: Launch | None) -> Mapping[str, Observer]:
    return {"memory": MemoryFile(await asyncio.to_thread(_store, launch), Path("/"))}


def _store(launch: Launch | None) -> Store:
    from effectcheck.config.packs.processes import find_server

    process, official = find_server(launch, lambda process: _official_script(process) is not None)
    given = process.environ.get(_VARIABLE, "")
    if not official:
        if not os.path.isabs(given) or not any(_VARIABLE in _text(script) for script in _files_in(process)):
            raise OutOfReach("this is not the official memory server, and it is not known where it keeps its graph")
        return Store(path=given, official=False)
    script = _official_script(process)
    assert script
    # Releases that differ in this report the same version, so read the script.
    code = _text(script)
    if f"process.env.{_VARIABLE}" not in code:
        given = ""
    elif not given and _may_load_variables(process):
        raise OutOfReach(f"the server may load {_VARIABLE} from a file; {_ADVICE} in its environment")
    if given.startswith("~"):
        raise OutOfReach(f"releases differ on where {_VARIABLE} leads with `~`; {_ADVICE}")
    if os.path.isabs(given):
        return Store(path=given, official=True)
    default = "memory.jsonl" if "memory.jsonl" in code else "memory.json"
    if "import.meta.url" not in code or default not in code:
        raise OutOfReach(f"it is not known where this release keeps its graph; {_ADVICE}")
    return Store(path=os.path.normpath(script.parent / (given or default)), official=True)


def _official_script(process: Launch) -> Path | None:
    for script in _files_in(process):
        try:
            if (
                script.name == "index.js"
                and json.loads(_text(script.parent.parent / "package.json"))["name"] == _PACKAGE
            ):
                return script
        except (ValueError, KeyError, TypeError):
            continue
    return None


def _files_in(process: Launch) -> Iterator[Path]:
    """The files that the arguments name. A folder stands for the package in it."""
    for word in process.argv[1:]:
        for path in (process.cwd / word, process.cwd / word / "dist/index.js"):
            if os.path.isfile(path):
                yield path.resolve()


def _may_load_variables(process: Launch) -> bool:
    options = " ".join([*process.argv, process.environ.get("NODE_OPTIONS", "")])
    is_node = os.path.basename(process.argv[0]) in ("node", "nodejs")  # other runtimes load a .env file by themselves
    return not is_node or bool(_LOADS_VARIABLES.search(options)) or "--preserve-symlinks-main" in options


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return file.read(_MAX_SCRIPT_BYTES).decode(errors="replace")
    except OSError:
        return ""
