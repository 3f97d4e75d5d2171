"""A digest of what each source leads to, so that a record shows when one was swapped for another.

Credentials are left out. So the digest gives none away, and rotating one changes nothing.
"""

import hashlib
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from effectcheck.config.keys import SourceKeys
from effectcheck.config.reader import Reader
from effectcheck.core.patterns import lazy_pattern
from effectcheck.core.redact import MAX_TEXT_CHARS, REDACTED, Redactor, is_secret_name

_CREDENTIAL_FILES = ("ca", "cert", "key", "service_account", "storage_state")
_NOT_DEFINING = {*SourceKeys.__struct_fields__, *_CREDENTIAL_FILES} - {"kind"}
_HEADERS = ("headers", "metadata")
_CREDENTIAL_WORD = lazy_pattern(r"(?<![a-z])(?:auth|key|pass|pwd|pw|pat|signature)$", re.IGNORECASE)
_USER_IN_URL = lazy_pattern(r"(?<=://)[^/\s]*@")


def source_digests(written: Mapping[str, Any], folder: Path, environ: Mapping[str, str]) -> dict[str, str]:
    """`written` is a valid config's `sources`, before its variables are filled in."""
    shown = {name: REDACTED if _is_credential(name) and "://" not in text else text for name, text in environ.items()}
    reader = Reader("", folder, {}, shown)
    return {name: _digest(entry, reader) for name, entry in written.items()}


def _digest(entry: Mapping[str, Any], reader: Reader) -> str:
    # A variable in a header is taken for a credential, whatever its name, so it is not filled in.
    keys = {
        key: value if key in _HEADERS else reader.expand(value, ())
        for key, value in entry.items()
        if key not in _NOT_DEFINING and value is not None
    }
    url = str(keys.get("url", ""))
    if not url or url.startswith("sqlite"):  # it is on this machine, where the config's folder decides what it is
        root = str(keys.pop("root", None) or keys.pop("cwd", ""))  # it may be a link that the task is meant to swap
        keys["folder"] = os.path.normpath(os.path.join(os.path.realpath(reader.folder), root))
    return hashlib.sha256(ascii(_without_credentials(keys)).encode()).hexdigest()[:16]


def _without_credentials(value: Any) -> Any:
    if isinstance(value, Mapping):
        return [(key, _without_credentials(value[key])) for key in sorted(value, key=str) if not _is_credential(key)]
    if isinstance(value, list):
        pairs = zip(["", *map(str, value)], value, strict=False)
        return [_without_credentials(item) for before, item in pairs if not _is_credential_flag(before)]
    if isinstance(value, str):  # in pieces, since a redactor cuts a long text short
        text = _USER_IN_URL.sub("", value)
        return [Redactor().text(text[at : at + MAX_TEXT_CHARS]) for at in range(0, len(text), MAX_TEXT_CHARS)]
    return value


def _is_credential(name: object) -> bool:
    return is_secret_name(str(name)) or bool(_CREDENTIAL_WORD.search(str(name)))


def _is_credential_flag(word: str) -> bool:
    """The word after it is left out, so it must not be a flag that could choose what a command does, like `--key`."""
    if not word.startswith("-") or "=" in word or word.startswith("--no-"):
        return False
    return is_secret_name(word) or (_is_credential(word) and not word.endswith(("-key", "-auth")))
