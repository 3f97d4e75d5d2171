"""Asks the read tools of an MCP server that the config names. It needs no caller, so the gate can look too.

Each look has a connection of its own, or a process of its own. A server that stayed up could answer from what it
loaded at its start, or keep a lock from the server that writes.
"""

import os
import re
from pathlib import Path

from msgspec import Struct

from effectcheck import Look, Observation, Observer, Unavailable
from effectcheck.core.observer import Subject
from effectcheck_observers.tool import ToolObserver, ToolQuery, read_through


class McpSource(Struct):
    argv: list[str] = []
    cwd: Path | None = None
    env: dict[str, str] = {}
    url: str = ""
    headers: dict[str, str] = {}
    reads: list[str] = []
    """Tools that only read, though neither their annotations nor their names say so."""


class McpObserver(Observer):
    Source = McpSource
    Query = ToolQuery
    fields = ToolObserver.fields
    fixed = ToolObserver.fixed
    source: McpSource

    def __init__(self, source: McpSource, folder: Path) -> None:
        super().__init__(source, folder)
        if bool(source.argv) == bool(source.url):
            raise ValueError("it must name one server; give either argv, its command, or url")
        if source.url and not re.match(r"https?://[^/]", source.url):
            raise ValueError("url is not an HTTP URL; write one such as http://127.0.0.1:9000/mcp")
        if (source.cwd or source.env) if source.url else source.headers:
            raise ValueError("cwd and env go with argv, and headers with url; remove the key that does not fit")
        self._cwd = folder / (source.cwd or "")

    def subject(self, query: ToolQuery) -> Subject:
        server = self.source.url or repr([str(self._cwd), *self.source.argv])
        return ("mcp", server, query.tool, repr(sorted(query.arguments.items())))

    async def observe(self, query: ToolQuery, look: Look) -> Observation:
        from effectcheck.authoring.mcp_client import CannotConnect, NotMcp, connect

        source = self.source
        if not self._cwd.is_dir():
            return Unavailable("the server cannot start: its working folder does not exist")
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("EFFECTCHECK_")}
        environ = {**inherited, "PWD": str(self._cwd), **source.env}
        headers = [(name, value.strip()) for name, value in source.headers.items()]
        try:
            async with connect(source.argv, source.url, headers, environ=environ, cwd=self._cwd) as server:
                if query.tool not in server.tools:  # its "not found" must not pass for that of the thing
                    return Unavailable(f"the server has no tool {query.tool}")
                server.reads.update(source.reads)
                return await read_through(server, query, look)
        except NotMcp as error:
            return Unavailable(f"{str(error).partition('; ')[0]}; check the source's url and headers")
        except CannotConnect as error:
            return Unavailable(str(error))
