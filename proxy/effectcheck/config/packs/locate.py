"""Finds the sources of a pack that depend on its server. Their keys hold `{{ }}` expressions over `server`."""

import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote

from effectcheck.config.cel.expression import Language
from effectcheck.config.cel.values import Unseen
from effectcheck.config.expressions import ExpressionCompiler
from effectcheck.config.keys import ServerKeys
from effectcheck.config.reader import INVALID, Reader, choose
from effectcheck.config.sources import declare_source, read_source
from effectcheck.config.template import expressions_in, fill
from effectcheck.core.call import Caller, Reply, ToolServer
from effectcheck.core.documents import STRAY_BYTE
from effectcheck.core.observer import Observer
from effectcheck.core.pack import Launch, OutOfReach

_OF_THE_PROCESS = frozenset({"argv", "env", "cwd"})
FIELDS = _OF_THE_PROCESS | {"roots", "answers"}


def settings(server: dict[str, Any], name: str) -> list[str]:
    """Each value of a flag, such as `--dir`. Of a variable its one value, which `env` or `docker -e` may assign."""
    argv = server["argv"]
    values = [
        following if word == name else word.partition("=")[2]
        for word, following in zip(argv[1:], [*argv[2:], ""], strict=False)
        if word.startswith(f"{name}=") or (word == name and name.startswith("-"))
    ]
    if name.startswith("-"):
        return values
    return values[-1:] or ([server["env"][name]] if name in server["env"] else [])


def setting(server: dict[str, Any], names: str | list[Any], default: Any) -> Any:
    """The last value of the first of these flags and variables that is given."""
    given = (settings(server, name) for name in ([names] if isinstance(names, str) else names))
    return next((values[-1] for values in given if values and values[-1]), default)


def in_url(text: str) -> str:
    return quote(text, safe="")


FUNCTIONS: dict[str, Callable[..., Any]] = {"setting": setting, "settings": settings, "in_url": in_url}


class Locator:
    def __init__(self, reader: Reader, keys: ServerKeys) -> None:
        self._reader = reader
        self._asked = keys.ask
        self._process = None
        try:
            self._process = re.compile(keys.process) if keys.process else None
        except re.error as error:
            reader.report(("server", "process"), str(error), "correct the regular expression")
        self._compiler = ExpressionCompiler(reader, Language(FUNCTIONS, ("server",)))
        self._entries: dict[str, dict[str, Any]] = {}
        self._needs_launch = False

    def add(self, name: str, entry: dict[str, Any]) -> Any:
        """The `Source` as rules are compiled against it, or INVALID."""
        place = ("sources", name)
        self._entries[name] = self._compiler.templates(entry, place, ("server",))
        for key, value in self._entries[name].items():
            for _, *path in (path for expression in expressions_in(value) for path in expression.reads.paths):
                self._needs_launch |= not path or path[0] in _OF_THE_PROCESS
                if path and path[0] not in FIELDS:
                    self._reader.report((*place, key), f"server has no field {path[0]}", choose(path[0], FIELDS))
                elif path[:1] == ["answers"] and path[1:] and path[1] not in self._asked:
                    self._reader.report((*place, key), f"server.ask has no {path[1]}", choose(path[1], self._asked))
        return declare_source(self._reader, name, entry)

    async def locate(self, caller: Caller, launch: Launch | None) -> Mapping[str, Observer]:
        launch = self._own_process(launch)
        server: dict[str, Any] = {"roots": list(caller.roots), "answers": await self._answers(caller.server)}
        if launch:
            server |= {"argv": list(launch.argv), "cwd": str(launch.cwd)}
            # A stray byte in one variable must not cost an expression all the others.
            server["env"] = {name: text for name, text in launch.environ.items() if not STRAY_BYTE.search(name + text)}
        reader = Reader("", launch.cwd if launch else self._reader.folder, {}, None)
        try:
            sources = [read_source(reader, n, fill(entry, {"server": server})) for n, entry in self._entries.items()]
        except Unseen as error:
            raise OutOfReach(str(error)) from None
        for problem in reader.problems:
            raise OutOfReach(f"the server's settings give no source to look at: {problem.cause}; {problem.fix}")
        return {source.name: source.observer for source in sources if source is not INVALID}

    def _own_process(self, launch: Launch | None) -> Launch | None:
        if pattern := self._process:
            from effectcheck.config.packs.processes import find_server

            launch, is_server = find_server(launch, lambda process: any(map(pattern.search, process.argv)))
            if not is_server:
                raise OutOfReach("the server's own process was not found, so its settings are not known")
        if launch is None and self._needs_launch:
            raise OutOfReach("the proxy did not start the server, so its settings are not known")
        return launch

    async def _answers(self, server: ToolServer | None) -> dict[str, Any]:
        answers = {}
        for name, keys in self._asked.items():
            receipt = await server.read(keys.tool, keys.arguments) if server else None
            if receipt is None or receipt.reply is not Reply.OK:
                raise OutOfReach(f"the server did not answer {keys.tool}, which says where to look")
            answers[name] = {"text": receipt.text, "json": receipt.json}
        return answers
