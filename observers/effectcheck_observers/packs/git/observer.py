"""The pack's observer. It finds a repository as the server does, and reads it with the server's git config."""

import asyncio
import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from effectcheck import Absent, Found, Look, Observation, Observer, Unavailable, Undecidable
from effectcheck.core.call import Caller
from effectcheck.core.observer import Subject
from effectcheck.core.pack import Launch, OutOfReach
from effectcheck_observers.git import collect, in_thread
from effectcheck_observers.git.program import config_variables
from effectcheck_observers.git.repository import Repository, is_repository
from effectcheck_observers.packs.git.state import FIELDS, RepositoryQuery, State

_PROGRAM = re.compile(r"(^|/)mcp[-_]server[-_]git(/__main__\.py)?$")
_REPOSITORY_FLAG = re.compile(r"(?:--repository(?:=|$)|-v*r)(.*)", re.DOTALL)
_REDIRECTS = re.compile(r"GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|OBJECT_DIRECTORY|NAMESPACE|\w+_PATHSPECS)")
_INLINE_CONFIG = re.compile(r"GIT_CONFIG_(PARAMETERS|KEY_\d+)")
_SHAPES_THE_INDEX = re.compile(r"core\.(?!askpass|editor|pager|sshcommand|fsmonitor|quotepath)|filter\.|include", re.I)
_SHAPES_A_COMMIT = re.compile(r"commit\.gpgsign|(user|author)\.email", re.I)


class ServerSettings(Struct, frozen=True, kw_only=True):
    root: str
    """The server's `--repository`, or `/`."""
    cwd: str
    variables: dict[str, str]
    """Those that lead git to its config."""


class ServerRepositories(Observer):
    Source = ServerSettings
    Query = RepositoryQuery
    fields = frozenset(FIELDS)

    def subject(self, query: RepositoryQuery) -> Subject:
        return ("git", self._place(query.repository))

    async def observe(self, query: RepositoryQuery, look: Look) -> Observation:
        if any("\0" in path for path in query.paths):
            return Unavailable("a path holds a NUL character")
        return await in_thread(lambda: self._read(query, look))

    def _read(self, query: RepositoryQuery, look: Look) -> Observation:
        folder = self._place(query.repository)
        if is_repository(folder):
            state = State(Repository(folder, self.source.variables, look.deadline), query)
            return Found(collect(FIELDS, state, look))
        if query.may_be_absent and "$" not in query.repository:  # the server expands variables
            return Absent("there is no repository there")
        return Unavailable("the proxy sees no repository at repo_path")

    def _place(self, path: str) -> str:
        if "\0" in path:
            raise Undecidable("repo_path holds a NUL character")
        if (path + "/").startswith("~/") and "HOME" in self.source.variables:
            path = self.source.variables["HOME"] + path[1:]
        joined = os.path.join(self.source.cwd, path)
        place = Path(os.path.realpath(os.path.normpath(joined)))
        if str(place) != os.path.realpath(joined):
            raise Undecidable("repo_path backs out of a link with `..`, which programs read in two ways")
        if not place.is_relative_to(self.source.root):
            raise Undecidable("repo_path is outside the server's --repository")
        return str(place.parent if place.name == ".git" else place)


async def locate(caller: Caller, launch: Launch | None) -> Mapping[str, Observer]:
    return {"git": ServerRepositories(await asyncio.to_thread(_settings, launch), Path("/"))}


def _settings(launch: Launch | None) -> ServerSettings:
    from effectcheck.config.packs.processes import find_server

    process, _ = find_server(launch, lambda process: any(map(_PROGRAM.search, process.argv[:4])))
    for name, value in process.environ.items():
        if _REDIRECTS.fullmatch(name) or (_INLINE_CONFIG.fullmatch(name) and _SHAPES_THE_INDEX.search(value)):
            raise OutOfReach(f"the server runs with {name} set, so git may show it another state than the proxy")
    variables = config_variables(process.environ) | _commit_settings(process.environ)
    return ServerSettings(root=_root(process), cwd=str(process.cwd), variables=variables)


def _commit_settings(environ: Mapping[str, str]) -> dict[str, str]:
    """What variables say about signing and the author. Their other settings may hold secrets, and are left out."""
    pairs = [
        (key, environ.get(name.replace("_KEY_", "_VALUE_"), ""))
        for name, key in environ.items()
        if name.startswith("GIT_CONFIG_KEY_")
    ]
    for setting in shlex.split(environ.get("GIT_CONFIG_PARAMETERS", "")):
        key, has_value, value = setting.partition("=")
        pairs.append((key, value if has_value else "true"))
    if address := environ.get("GIT_AUTHOR_EMAIL"):
        pairs.append(("author.email", address))
    quoted = [f"'{key}={value}'" for key, value in pairs if _SHAPES_A_COMMIT.fullmatch(key) and "'" not in value]
    return {"GIT_CONFIG_PARAMETERS": " ".join(quoted)} if quoted else {}


def _root(process: Launch) -> str:
    given = None
    for word, following in zip(process.argv[1:], [*process.argv[2:], ""], strict=False):
        if flag := _REPOSITORY_FLAG.fullmatch(word):
            given = flag[1] or following
    if given is None:
        return "/"
    folder = (process.cwd / given).resolve()
    if not folder.is_dir():
        raise OutOfReach("the server's --repository is not on the proxy's disk")
    if (folder / "HEAD").is_file() and folder.name != ".git":
        return str(folder)  # a bare repository
    # As the server does, go up to the top of the working tree.
    return str(next((top for top in (folder, *folder.parents) if (top / ".git").exists()), folder))
