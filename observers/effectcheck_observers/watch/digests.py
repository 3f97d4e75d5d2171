"""The digest by which a watcher tells that something has changed."""

import hashlib


def digest_of(data: bytes | bytearray) -> bytes:
    return hashlib.sha256(data).digest()[:16]
