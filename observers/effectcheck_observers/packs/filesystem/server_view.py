"""What the server's read tools say of its folders. That tells where to look, and is never evidence of an effect."""

import os
import re
from collections.abc import Sequence

from effectcheck.core.call import Reply, ToolServer

# The error for a name that no file has shows the folder in which the server looked for it.
_PROBE = "effectcheck-where-do-relative-paths-start"
_PROBED = re.compile(rf"(?:: |')(/.*?)/?{_PROBE}")
_INFO = re.compile(r"size: (\d+)\n.*^modified: \w+ (\w+ \d+ \d+ [\d:]+ GMT[-+]\d{4}).*^permissions: (\d+)", re.S | re.M)
_MISSING = re.compile(r"ENOENT|Parent directory does not exist")


async def allowed_folders(server: ToolServer) -> list[str]:
    """Empty if the server does not say."""
    ok, text = await _ask(server, "list_allowed_directories")
    return [os.path.normpath(line) for line in text.split("\n") if ok and line.startswith("/")]


async def base_folder(server: ToolServer, roots: Sequence[str]) -> str | None:
    """Where relative paths start. Releases differ in this, and report the same version."""
    ok, text = await _ask(server, "get_file_info", path=_PROBE)
    found = None if ok else _PROBED.search(text)
    if not found:
        return None
    # The error has links resolved, and `..` starts from the folder as it is spelled.
    return next((root for root in roots if os.path.realpath(root) == found[1]), found[1])


async def sees_the_same(server: ToolServer, spelled: str, path: str) -> bool | None:
    """Whether the server finds at `spelled` what the proxy finds at `path`. None if that cannot be told."""
    ours = _status(path)
    ok, text = await _ask(server, "get_file_info", path=spelled)
    if _status(path) != ours:
        return None
    if not ok:
        return ours is None if _MISSING.search(text) else None
    theirs = _INFO.search(text)
    if not theirs:
        return None
    if ours is None:
        return False
    from datetime import datetime

    size, mode, modified = ours
    second = datetime.strptime(theirs[2], "%b %d %Y %H:%M:%S GMT%z").timestamp()
    # The server rounds to a millisecond, and prints whole seconds.
    return (size, mode) == (int(theirs[1]), int(theirs[3], 8)) and -0.001 <= modified - second < 1


def _status(path: str) -> tuple[int, int, float] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_size, status.st_mode & 0o777, status.st_mtime


async def _ask(server: ToolServer, tool: str, **arguments: str) -> tuple[bool, str]:
    if tool not in server.tools:
        return False, ""
    receipt = await server.read(tool, arguments)
    return receipt.reply is Reply.OK, receipt.text if isinstance(receipt.text, str) else ""
