"""Records to the text that is stored, and back."""

import hashlib
import json
from typing import Any, TypeVar

import msgspec

from effectcheck.core.observer import Subject
from effectcheck.core.records import Entry
from effectcheck.engine.ledger import LedgerError

T = TypeVar("T")
_MAX_KEY_CHARS = 200  # one may take 12 bytes, and PostgreSQL cannot index a value of over 2,700


def _plain(value: Any) -> Any:
    return next((kind(value) for kind in (float, int) if isinstance(value, kind)), str(value))


_encode = msgspec.json.Encoder(enc_hook=_plain).encode


def dump(record: Any) -> str:
    try:
        return _encode(record).decode()
    except UnicodeEncodeError:  # a lone surrogate, as in a file name that is not UTF-8
        return json.dumps(msgspec.to_builtins(record, enc_hook=_plain))


def dump_judgement(entry: Entry) -> str:
    """All of an entry but its intent, which its revisions share."""
    fields = msgspec.structs.asdict(entry)
    del fields["intent"]
    return dump(fields)


def load(text: str, kind: type[T], **more: Any) -> T:
    try:
        data = _parse(text)
        return msgspec.convert({**data, **more} if more else data, kind)
    except (ValueError, TypeError) as error:
        raise LedgerError(f"a record in the ledger is damaged: {error}") from None


def load_subjects(text: str) -> tuple[Subject, ...]:
    return load(text, tuple[Subject, ...])


def _parse(text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError:
        return json.loads(text)


def key(name: str) -> str:
    """Any name as a value that both databases can hold and index. An ordinary one stays as it is."""
    if len(name) <= _MAX_KEY_CHARS and name.isascii() and name.isprintable():
        return name
    # The digest keeps names apart, and what follows it is for `name_of`.
    return f"\x01{_digest(name)}{json.dumps(name[:_MAX_KEY_CHARS])}"


def name_of(stored: str) -> str:
    """The name that `key` was given, cut short if it was very long."""
    return load(stored[33:], str) if stored.startswith("\x01") else stored


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode("utf-8", "surrogatepass"), digest_size=16).hexdigest()
