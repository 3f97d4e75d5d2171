"""Looks at files and folders below a root. A look opens nothing but regular files and folders, so none can block."""

import asyncio
import os
import re
import stat
import sys
import time
import unicodedata
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from msgspec import UNSET, Meta, Struct, UnsetType
from msgspec.structs import replace

from effectcheck import Absent, Found, Look, Observation, Observer, Unavailable, Undecidable
from effectcheck.core.observer import Blocks, Subject
from effectcheck.core.watcher import Watcher
from effectcheck_observers.file.commands import file_command
from effectcheck_observers.file.content import name_as_text
from effectcheck_observers.file.fields import BLOCK_FIELDS, FIELDS, USUAL_LAYOUT, Layout, read
from effectcheck_observers.file.places import Place, resolve

_QUICK_BYTES = 64 * 1024
_SLOW_FIELDS = ("yaml", "toml", "csv", "xlsx", "docx", "document", "workbook")
_PLAIN_NAMES = re.compile(r"\w[^/\0]*(/\w[^/\0]*)*")
_SERVER_RESOLVES = re.compile(r"~([\w.-]*/|\Z)|[A-Za-z]+://")


class FileSource(Struct):
    root: str
    """The folder that no look leaves."""
    ignore: list[str] = []
    """What `watch` leaves out, beside what .gitignore files do. Each is a line of a .gitignore in the root."""
    more_roots: list[str] = []
    """Further folders that a look may go to. `watch` covers only the root."""
    cwd: str = ""
    """Where a relative path starts, if not at the root."""
    home: str = ""
    """Where a path that starts with `~/` leads. Without it, such a path is undecidable."""


class FileQuery(Struct):
    path: str
    """From the root, or absolute."""
    follow: bool = True
    """False looks at a symbolic link itself."""
    # The gate knows a stored look by its query, so a key that was added later is left out of it unless it is set.
    delimiter: Annotated[str, Meta(pattern=r'^[^"\r\n ]\Z')] | UnsetType = UNSET
    """What separates the cells of `csv`, where the file does not make that plain."""
    header_line: Annotated[int, Meta(ge=1, le=2**20)] | UnsetType = UNSET
    """The line of a CSV file or a sheet that names the columns. What is above it is left out of the rows."""


class BlockQuery(FileQuery):
    path: str = "."
    command: str | list[str] | UnsetType = UNSET
    """With it, the look is at each path that the command names, and `path` is the folder that it runs in."""


def _block_functions() -> Mapping[str, Callable[..., Any]]:
    from effectcheck_observers.file import command_effects, functions

    return functions.FUNCTIONS | command_effects.FUNCTIONS


class FileObserver(Observer):
    Source = FileSource
    Query = FileQuery
    fields = FIELDS
    blocks = Blocks(Path(__file__).with_name("blocks.yaml"), _block_functions, BLOCK_FIELDS | {"named"}, BlockQuery)
    functions = {"file_command": file_command}

    def __init__(self, source: FileSource, folder: Path) -> None:
        super().__init__(source, folder)
        if any("\n" in pattern for pattern in source.ignore):
            raise ValueError("a pattern in ignore has a line break; give each pattern as an item of the list")
        self._ignore = source.ignore
        self._root = _folder("root", source.root, folder)
        self._roots = (self._root, *(_folder("an item of more_roots", root, folder) for root in source.more_roots))
        self._cwd = _folder("cwd", source.cwd, folder) if source.cwd else self._root
        self._home = _folder("home", source.home, folder) if source.home else ""

    def place(self, query: FileQuery) -> Place:
        """Raises `Undecidable` for a path that leaves the root, or that names nothing for sure."""
        path = query.path
        if self._home and path.partition("/")[0] == "~":
            path = self._home + path[1:]
        if _SERVER_RESOLVES.match(path):
            raise Undecidable("the path starts with `~` or is a URL, which programs read in different ways")
        return resolve(os.path.join(self._cwd, path), self._roots, follow=query.follow)

    def subject(self, query: FileQuery) -> Subject:
        if places := self._named_by_command(query):
            paths = [os.path.dirname(place.path) if "*" in path else place.path for path, place in places.items()]
            return subject_of(os.path.commonpath(paths))
        place = self.place(query)
        # A look at a link itself may also be of what it points to, so calls on the two take turns.
        pointee = self._pointee_of(place)
        return subject_of(os.path.commonpath([place.path, pointee.path]) if pointee else place.path)

    def whole_subject(self) -> Subject:
        return subject_of(os.path.realpath(self._root))

    async def observe(self, query: FileQuery, look: Look) -> Observation:
        if isinstance(query, BlockQuery) and (places := self._named_by_command(query)):
            from effectcheck_observers.file.command_effects import read_named

            before = look.before.fields["named"] if isinstance(look.before, Found) else None
            return await asyncio.to_thread(read_named, query.command, places, look.deadline, before)
        layout = USUAL_LAYOUT
        if query.delimiter or query.header_line:
            layout = Layout(query.delimiter or None, query.header_line or 1)
        # To resolve a path costs as much as the look. A look follows no link, so one that succeeds did not need it.
        is_plain = self._cwd == self._root and _PLAIN_NAMES.fullmatch(query.path)
        if is_plain and look.fields.isdisjoint(("path", "link", "traits", "pointee")):
            seen = await look_at(Place(self._root, f"{self._root}/{query.path}", follow=True), look, layout)
            if not isinstance(seen, Unavailable):
                return seen
        return await self._observe_at(self.place(query), look, layout)

    async def _observe_at(self, place: Place, look: Look, layout: Layout = USUAL_LAYOUT) -> Observation:
        """Every field of a place, also the one that needs a look at a second place."""
        seen = await look_at(place, look, layout)
        if "pointee" not in look.fields or isinstance(seen, Unavailable):
            return seen
        return replace(seen, fields={**seen.fields, "pointee": await self._pointee(place, look)})

    def _named_by_command(self, query: FileQuery) -> dict[str, Place]:
        if not isinstance(query, BlockQuery) or query.command is UNSET:
            return {}
        from effectcheck_observers.file.command_effects import paths_in

        whole = {path: path if path[:2] == "~/" else os.path.join(query.path, path) for path in paths_in(query.command)}
        return {path: self.place(FileQuery(whole[path], follow=False)) for path in whole}

    def _pointee_of(self, place: Place) -> Place | None:
        """Where a link that is not followed leads, if that is inside a root."""
        with suppress(Undecidable):
            return resolve(place.path, self._roots, follow=True) if place.link and not place.follow else None
        return None

    async def _pointee(self, place: Place, look: Look) -> Any:
        """The path and entries of what the link pointed to before the call, for the link may be gone by now."""
        earlier = None if look.before is None or isinstance(look.before, Unavailable) else look.before.fields
        if earlier is None:
            pointee = self._pointee_of(place)
        elif isinstance(was := earlier.get("pointee"), Mapping):
            pointee = resolve(os.fsdecode(was["path"]), self._roots, follow=False)
        else:
            pointee = None
        if pointee is None:
            return Absent("it is no link to something inside the root")
        seen = await look_at(replace(pointee, link=None), Look(frozenset({"entries"}), look.deadline))
        if not isinstance(seen, Found):
            return seen
        if isinstance(entries := seen.fields["entries"], Unavailable):
            return entries
        own = name_as_text(place.name) if os.path.dirname(place.path) == pointee.path else None
        names = [name for name in entries if name != own] if isinstance(entries, list) else []
        return {"path": os.fsencode(pointee.path), "entries": names}

    def watcher(self, own_files: Collection[Path]) -> Watcher[Any]:
        from effectcheck_observers.watch.folder import FolderWatcher

        return FolderWatcher(self._root, self._ignore, own_files)


def _folder(key: str, written: str, start: Path) -> str:
    if not written or "\0" in written:
        raise ValueError(f"{key} is not a path; name a folder, such as ./data")
    folder = start.absolute() / os.path.expanduser(written)
    # A root is resolved at each look, since it may be a link that is swapped. Only `..` needs that done now.
    return os.path.realpath(folder) if ".." in folder.parts else str(folder)


def subject_of(path: str) -> Subject:
    """Spellings that a server or a disk may take for one name share their turns."""
    path = unicodedata.normalize("NFC", path)
    return ("file", *filter(None, (path.casefold() if sys.platform == "darwin" else path).split("/")))


async def look_at(place: Place, look: Look, layout: Layout = USUAL_LAYOUT) -> Observation:
    # Stop a little early, so that the fields that were read still arrive in time.
    deadline = look.deadline - (look.deadline - time.monotonic()) / 5
    if _is_quick(place, look):
        return read(place, look.fields, deadline, layout)
    return await asyncio.to_thread(read, place, look.fields, deadline, layout)


def _is_quick(place: Place, look: Look) -> bool:
    """Whether the look costs less than a hop to a thread."""
    try:
        status = os.lstat(place.path)
    except OSError:
        return place.path.isascii()  # any other name is also sought in its folder, in other Unicode forms
    return stat.S_ISREG(status.st_mode) and status.st_size <= _QUICK_BYTES and look.fields.isdisjoint(_SLOW_FIELDS)
