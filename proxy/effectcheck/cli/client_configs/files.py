"""A client's config file. It is replaced in one step, after a backup, and only if nobody has changed it meanwhile."""

import codecs
import hashlib
import json
import os
import stat
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from effectcheck.cli.client_configs.jsonc import Json
from effectcheck.cli.client_configs.nodes import Document
from effectcheck.cli.client_configs.toml import Toml
from effectcheck.config.load import state_folder
from effectcheck.core import documents

MAX_FILE_BYTES = 64 * 2**20


class ConfigFile:
    """`wrap` notes where each of its results came from, since the text cannot tell every detail of that.

    For example, an empty list of hooks looks like none once ours are in it.
    """

    def __init__(self, path: Path, *, may_be_new: bool = False) -> None:
        """Raises `OSError` or `Malformed`."""
        self.path = path
        self._path = Path(os.path.realpath(path))  # a link from a folder of dotfiles stays a link
        self._bytes = None if may_be_new and not os.path.lexists(self._path) else _read(self._path)
        documents.decode(self._bytes or b"")
        self._encoding = _encoding_that_keeps_bom(self._bytes or b"")
        self.text = None if self._bytes is None else self._bytes.decode(self._encoding)
        """None for a file that does not exist."""

    def parsed(self, text: str | None) -> Document:
        """A text of this file's format. Raises `Malformed`."""
        return (Toml if ".toml" in (self.path.suffix, self._path.suffix) else Json)(text or "")

    def before_wrap(self) -> str | None:
        """Its text before `wrap`, if nothing else has changed it since. Otherwise it is the present text."""
        with suppress(OSError, ValueError, LookupError):
            origin = self._origin()
            return None if "made" in origin else Path(origin["backup"]).read_bytes().decode(self._encoding)
        return self.text

    def save(self, text: str | None, *, wraps: bool) -> Path | None:
        """None removes the file. Returns the backup, if it existed. Raises `OSError`, and it is then as it was."""
        origin, backup = self._origin(), None if self._bytes is None else self._back_up(self._bytes)
        if text is None:
            self._check_unchanged()
            self._path.unlink()
            with suppress(OSError):
                for folder in self._path.parents[: int(origin.get("made", 0))]:
                    folder.rmdir()
        else:
            missing_folders = sum(not folder.exists() for folder in self._path.parents)
            origin = origin or ({"backup": str(backup)} if backup else {"made": str(missing_folders)})
            self._replace(text.encode(self._encoding))
        with suppress(OSError):  # without the note, `unwrap` goes by the text
            self._note_of(self._bytes or b"").unlink(missing_ok=True)
            if wraps and text is not None:
                _private_folder("origins")
                self._note_of(text.encode(self._encoding)).write_text(json.dumps(origin))
        return backup

    def _origin(self) -> dict[str, str]:
        """The `backup` from before the first `wrap`, or how many folders were `made` along with a new file."""
        with suppress(OSError, ValueError, TypeError):
            return dict(json.loads(self._note_of(self._bytes or b"").read_text()))
        return {}

    def _note_of(self, data: bytes) -> Path:
        return state_folder() / "origins" / hashlib.sha256(os.fsencode(self._path) + b"\0" + data).hexdigest()

    def _back_up(self, data: bytes) -> Path:
        if not self._path.stat().st_mode & 0o222 or not os.access(self._path, os.W_OK):
            raise OSError("it is read-only")
        # Not beside the file: it holds tokens, and may be in a repository.
        return _written(data, _private_folder("backups"), time.strftime("%Y%m%dT%H%M%S-"), f"-{self._path.name}")

    def _replace(self, data: bytes) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        new = _written(data, self._path.parent, ".effectcheck-", "")
        try:
            if self._bytes is not None:
                old = self._path.stat()
                if (made := new.stat()).st_uid != old.st_uid or made.st_gid != old.st_gid:
                    os.chown(new, old.st_uid, old.st_gid)
                new.chmod(stat.S_IMODE(old.st_mode))
            self._check_unchanged()
            if self._bytes is not None and self._path.stat().st_nlink > 1:
                self._path.write_bytes(data)  # a new file would part it from its other names
            else:
                new.replace(self._path)
        finally:
            new.unlink(missing_ok=True)

    def _check_unchanged(self) -> None:
        if (self._path.read_bytes() if self._path.exists() else None) != self._bytes:
            raise OSError("it changed meanwhile; quit the client, and try again")


def _read(path: Path) -> bytes:
    if not stat.S_ISREG((found := path.stat()).st_mode):
        raise OSError("it is not a file")
    if found.st_size > MAX_FILE_BYTES:
        raise OSError(f"it is over the limit of {MAX_FILE_BYTES // 2**20} MB")
    return path.read_bytes()


def _private_folder(name: str) -> Path:
    state_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder := state_folder().absolute() / name).mkdir(mode=0o700, exist_ok=True)
    return folder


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
