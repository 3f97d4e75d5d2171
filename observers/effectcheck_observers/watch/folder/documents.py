"""The content of a folder's documents, which a state holds so that a change can be told in the document's own terms.

It only adds words to a change. A document that is past a bound is listed like any other file.
"""

import asyncio
import os
import stat
from collections.abc import Iterable
from contextlib import suppress

from effectcheck.core.redact import Redactor
from effectcheck_observers.watch.digests import digest_of
from effectcheck_observers.watch.folder import disk
from effectcheck_observers.watch.folder.state import Folder, FolderState, as_text

MAX_DOCUMENT_BYTES = 2**20
MAX_DOCUMENTS = 1000
MAX_ALL_DOCUMENTS_BYTES = 32 * 2**20
MAX_DESCRIBED = 20
"""In one list of changes."""
DESCRIBING_SECONDS = 1
"""For one list of changes."""


def documents_of(
    root: int, tree: Folder, since: FolderState | None, read: Iterable[bytes], deadline: disk.Deadline
) -> dict[bytes, bytes] | None:
    """The bytes of the documents that fit in memory, by path.

    Those that were held already come first. `read` has the paths of the files that this look has read.
    """
    if since and since.is_restored:
        return None
    from effectcheck_observers.file.descriptions import is_document

    held, new = (since.documents, read) if since and since.documents is not None else ({}, tree.paths())
    documents: dict[bytes, bytes] = {}
    room = MAX_ALL_DOCUMENTS_BYTES
    for path in [*held, *sorted(path for path in new if path not in held and is_document(os.fsdecode(path)))]:
        file = tree.file_at(path)
        if not (file and file.digest and stat.S_ISREG(file.mode)) or file.size > min(MAX_DOCUMENT_BYTES, room):
            continue
        old = since.root.file_at(path) if since else None
        content = held.get(path) if old and old.digest == file.digest else None
        if content is None:
            deadline.check()
            content = _content(root, path, file.size, file.digest)
        if content is not None:
            documents[path] = content
            room -= file.size
        if len(documents) == MAX_DOCUMENTS:
            break
    return documents


def _content(root: int, path: bytes, size: int, digest: bytes) -> bytes | None:
    parent, _, name = path.rpartition(b"/")
    with suppress(OSError), disk.folder_at(parent, root) as folder:
        content = disk.content_of(name, folder, size)
        if content is not None and digest_of(content) == digest:
            return content
    return None


async def descriptions_of(before: FolderState, after: FolderState, redactor: Redactor | None) -> dict[bytes, str]:
    """How each changed document changed, by path. These only explain, so a slow or odd document gets none."""
    old, new = before.documents or {}, after.documents or {}
    changed = sorted(path for path in old.keys() & new.keys() if old[path] != new[path])
    if not changed:
        return {}
    from effectcheck_observers.file.descriptions import describe

    descriptions = {}
    with suppress(TimeoutError):
        async with asyncio.timeout(DESCRIBING_SECONDS):
            for path in changed[:MAX_DESCRIBED]:
                with suppress(Exception):
                    descriptions[path] = await asyncio.to_thread(
                        describe, as_text(path), old[path], new[path], redactor
                    )
    return descriptions
