"""Watches a folder. A look costs a `stat` for each file, and reads only those that moved. It runs in a thread."""

import asyncio
import errno
import os
import time
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any

from msgspec import structs

from effectcheck.core.redact import Redactor
from effectcheck.core.watcher import CannotWatch, Change
from effectcheck_observers.watch.folder.differences import changes_between
from effectcheck_observers.watch.folder.disk import Deadline, out_of_time
from effectcheck_observers.watch.folder.documents import descriptions_of, documents_of
from effectcheck_observers.watch.folder.ignoring import own_paths
from effectcheck_observers.watch.folder.state import NO_FOLDER, File, FolderState, Ignored, decode, encode
from effectcheck_observers.watch.folder.walk import MAX_NAMES, Walk

_WALKS = 3


class FolderWatcher:
    def __init__(self, root: str, ignore: Sequence[str] = (), own_files: Collection[Path] = ()) -> None:
        self._root = root
        self._patterns = os.fsencode("\n".join(ignore))
        self._own_files = [file.absolute() for file in own_files]
        self._read: dict[bytes, File] = {}
        """What looks have read since the last one that succeeded. After one ran out of time, the next goes on."""

    async def look(self, since: FolderState | None, deadline: float) -> FolderState:
        until = Deadline(deadline)
        try:
            async with asyncio.timeout(deadline - time.monotonic()):
                return await asyncio.to_thread(self._look, since, until)
        except TimeoutError:
            raise out_of_time() from None
        except OSError as error:
            raise CannotWatch(f"a part of the folder cannot be read: {error.strerror}") from None
        finally:
            until.expire()

    async def changes(self, before: FolderState, after: FolderState, redactor: Redactor | None = None) -> list[Change]:
        if before.root is after.root:
            return []
        descriptions = await descriptions_of(before, after, redactor)
        return await asyncio.to_thread(changes_between, before, after, descriptions)

    def keep(self, state: FolderState, may_keep: Callable[[str, Any], bool]) -> bytes:
        """It holds names, digests and the patterns to ignore, but no content for `may_keep` to refuse."""
        return encode(state)

    def restore(self, kept: bytes) -> FolderState:
        return decode(kept)

    async def close(self) -> None:
        self._read = {}

    def _look(self, since: FolderState | None, deadline: Deadline) -> FolderState:
        try:
            root = os.open(self._root, os.O_RDONLY | os.O_DIRECTORY)
        except OSError as error:
            if since and error.errno in (errno.ENOENT, errno.ENOTDIR):
                return FolderState(NO_FOLDER, since.ignored, {})
            raise CannotWatch(f"the root folder cannot be opened: {error.strerror}") from None
        try:
            if len(self._read) > MAX_NAMES:
                self._read = {}
            read, own = self._read, own_paths(self._root, self._own_files)
            for _ in range(_WALKS):
                ignored = since.ignored if since else Ignored(self._patterns, {}, own)
                ignored = structs.replace(ignored, own_paths=ignored.own_paths | own)
                tree = Walk(root, ignored, deadline, is_first=not since).run(since.root if since else NO_FOLDER, read)
                if tree:
                    state = FolderState(tree, ignored, documents_of(root, tree, since, list(read), deadline))
                    self._read = {}
                    return state
            raise CannotWatch("files were being added or removed all the while that the folder was read")
        finally:
            os.close(root)
