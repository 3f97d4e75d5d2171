"""The file observer, reading paths as the filesystem server does and only where both see one disk."""

import asyncio
import os
import time
from collections.abc import Awaitable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from effectcheck import Look, Observation, Observer, Unavailable, Undecidable
from effectcheck.core.call import Caller, ToolServer
from effectcheck.core.observer import Subject
from effectcheck.core.pack import Launch, OutOfReach
from effectcheck_observers.file import FileObserver, FileQuery, look_at
from effectcheck_observers.file.places import Outside, Place, resolve
from effectcheck_observers.packs.filesystem import server_view

T = TypeVar("T")

_ANOTHER_DISK = "the proxy does not see the same disk as the server"
_RUNS_ELSEWHERE = frozenset({"docker", "podman", "nerdctl", "kubectl", "ssh", "bwrap"})
_PATIENCE_SECONDS = 1.0


class Folders(Struct, frozen=True, kw_only=True):
    allowed: list[str]
    """As the server names them."""
    roots: list[str]
    """The allowed folders that the proxy sees too."""
    base: str | None
    """Where relative paths start."""
    home: str | None


class ServerDisk(FileObserver):
    """Two disks can hold folders that look alike, such as a container's copy of a project.

    So each look is compared with the server's own, until both have seen the same fresh change in that root.
    """

    Source = Folders  # type: ignore[assignment]

    def __init__(self, source: Folders, folder: Path) -> None:
        Observer.__init__(self, source, folder)
        self._roots = tuple(source.roots)
        self._since = time.time()
        self._shared_roots: set[str] = set()

    def place(self, query: FileQuery) -> Place:
        return resolve(self._absolute(query.path), self._roots, follow=query.follow)

    def subject(self, query: FileQuery) -> Subject:
        try:
            return super().subject(query)
        except Outside:  # the look may yet find that the server has new folders
            return ("file", *filter(None, os.path.normpath(self._absolute(query.path)).split("/")))

    async def observe(self, query: FileQuery, look: Look) -> Observation:
        server = look.caller.server if look.caller else None
        if server is None:
            return await self._observe_at(self.place(query), look)
        with suppress(Outside):
            if (place := self.place(query)).root in self._shared_roots:
                return await self._observe_at(place, look)
        await _unless_slow(self._refresh(server), look)
        try:
            place = self.place(query)
        except Outside:
            # This raises again if the server may not go there either.
            resolve(self._absolute(query.path), self.source.allowed, follow=query.follow)
            return Unavailable(_ANOTHER_DISK)
        same = await _unless_slow(server_view.sees_the_same(server, query.path, place.path), look)
        if same is False:
            # Our own look knows other causes, such as a name in another Unicode form or a folder that is closed to us.
            seen = await look_at(place, Look(frozenset(), look.deadline))
            return seen if isinstance(seen, Unavailable) else Unavailable(_ANOTHER_DISK)
        if same and _changed_since(place.path, self._since):
            self._shared_roots.add(place.root)
        return await self._observe_at(place, look)

    async def _refresh(self, server: ToolServer) -> None:
        # The server takes up a client's roots some time after it gets them, and does not say when.
        allowed = await server_view.allowed_folders(server)
        if allowed and allowed != self.source.roots and "get_file_info" in server.tools:
            self.source = await _folders(server, allowed, self.source.home, None)
            self._roots = tuple(self.source.roots)

    def _absolute(self, path: str) -> str:
        if path.startswith("/"):
            return path
        if path == "~" or path.startswith("~/"):
            if self.source.home is None:
                raise Undecidable("the server's home folder is not known; give an absolute path")
            return str(self.source.home + path[1:])
        if self.source.base is None:
            raise Undecidable("it is not known where the server starts a relative path; give an absolute one")
        return os.path.join(self.source.base, path)


async def locate(caller: Caller, launch: Launch | None) -> Mapping[str, Observer]:
    server = caller.server
    assert server
    home = (launch.environ.get("HOME") or os.path.expanduser("~")) if launch else None
    allowed = await server_view.allowed_folders(server)
    if not allowed and launch:
        allowed = _folders_in(launch, home or "")
    if not allowed:
        raise OutOfReach("the server names no allowed folder")
    is_local = launch and _RUNS_ELSEWHERE.isdisjoint(map(os.path.basename, launch.argv))
    folders = await _folders(server, allowed, home, launch if is_local else None)
    if not folders.roots:
        raise OutOfReach(_ANOTHER_DISK)
    return {"disk": ServerDisk(folders, Path("/"))}


async def _folders(server: ToolServer, allowed: list[str], home: str | None, local: Launch | None) -> Folders:
    """`local` is how the server was started, if on this machine. It is trusted when the server cannot be asked."""
    roots = []
    for root in filter(os.path.isdir, allowed):
        same = await server_view.sees_the_same(server, root, root)
        if same or (same is None and local):
            roots.append(root)
    base = await server_view.base_folder(server, allowed)
    if base is None and local and os.path.realpath(local.cwd) == os.path.realpath(allowed[0]):
        base = allowed[0]  # releases start at the working folder or at the first allowed one, and here both are one
    return Folders(allowed=allowed, roots=roots, base=base, home=home)


def _folders_in(launch: Launch, home: str) -> list[str]:
    words = (home + word[1:] if word == "~" or word.startswith("~/") else word for word in launch.argv[1:] if word)
    return [os.path.normpath(path) for word in words if (path := launch.cwd / word).is_dir()]


async def _unless_slow(question: Awaitable[T], look: Look) -> T | None:
    """A server that hangs must not keep the look from the disk."""
    try:
        async with asyncio.timeout(min(_PATIENCE_SECONDS, (look.deadline - time.monotonic()) / 4)):
            return await question
    except TimeoutError:
        return None


def _changed_since(path: str, moment: float) -> bool:
    try:
        return os.stat(path).st_ctime > moment
    except OSError:
        return False
