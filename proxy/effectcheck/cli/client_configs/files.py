"""A client's config file. It is replaced in one step, after a backup, and only if nobody has changed it meanwhile."""

import codecs
import json
import os
import stat
import tempfile
import time
from pathlib import Path

from effectcheck.core import documents


class ConfigFile:
    def __init__(self, path: Path) -> None:
        """Raises `OSError` or `Malformed`."""
        self._path = Path(os.path.realpath(path))  # a link from a folder of dotfiles stays a link
        if not stat.S_ISREG(self._path.stat().st_mode):
            raise OSError("it is not a file")
        self._bytes = self._path.read_bytes()
        documents.decode(self._bytes)
        self._encoding = _encoding_that_keeps_bom(self._bytes)
        self.text = self._bytes.decode(self._encoding)

    def save(self, text: str, backups: Path) -> Path:
        """Returns the backup. Raises `OSError`, and the file is then as it was."""
        old = self._path.stat()
        if not old.st_mode & 0o222 or not os.access(self._path, os.W_OK):
            raise OSError("it is read-only")
        # Not beside the file: it holds tokens, and may be in a repository.
        backups.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        backups.mkdir(mode=0o700, exist_ok=True)
        backup = _written(self._bytes, backups, time.strftime("%Y%m%dT%H%M%S-"), f"-{self._path.name}")
        new = _written(text.encode(self._encoding), self._path.parent, ".effectcheck-", "")
        try:
            if (made := new.stat()).st_uid != old.st_uid or made.st_gid != old.st_gid:
                os.chown(new, old.st_uid, old.st_gid)
            new.chmod(stat.S_IMODE(old.st_mode))
            if self._path.read_bytes() != self._bytes:
                raise OSError("it changed meanwhile; quit the client, and try again")
            new.replace(self._path)
        finally:
            new.unlink(missing_ok=True)
        return backup


def _encoding_that_keeps_bom(data: bytes) -> str:
    """The encoding under which a byte order mark is a character like any other."""
    encoding = json.detect_encoding(data).removesuffix("-sig")
    if encoding in ("utf-16", "utf-32"):
        return encoding + ("-le" if data.startswith(codecs.BOM_LE) else "-be")
    return encoding


def _written(data: bytes, folder: Path, prefix: str, suffix: str) -> Path:
    """A new file that only its owner can read."""
    descriptor, name = tempfile.mkstemp(suffix, prefix, folder)
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
    except OSError:
        os.unlink(name)
        raise
    return Path(name)
