"""What the name of a field says of how its value may differ from what was sent."""

import re
from typing import Any

from effectcheck.compare.likeness import letters
from effectcheck.core.redact import is_secret_name

_SERVERS_OWN = re.compile(
    r"(last|date|time)?(modified|updated|created|changed|edited|lastactivity)(at|on|by|time|date|timestamp)?"
    r"|(create|update|creation|modification)(time|date|timestamp)|[cm]time"
    r"|id|uid|etag|rev|revision|resourceversion|generation|selflink|managedfields"
)
_DIGEST = re.compile(r".*(sha\d*|hash|checksum|digest)")
_OF_A_SECRET = re.compile(r".*(ttl|period|lifetime|duration|timeout|policy|name|domain|endpoint|method)")
_SCHEMA_KEYS = ("$ref", "$id", "$schema", "$defs")
_START = re.compile(r"(start|begin)s?(at|time|date)?|notbefore|(valid|effective)from")
_PEOPLE = re.compile(
    r".*(owner|admin|member|user|assignee|participant|attendee|subscriber|watcher|follower|collaborator|editor)(id)?s"
)


def is_servers_own(path: str) -> bool:
    parent, _, name = path.rpartition(".")
    # Deep down, an id is what the call points at, as in `order.owner.id`.
    if name == "id" and parent not in ("", "data"):
        return False
    return _SERVERS_OWN.fullmatch(letters(name)) is not None


def is_key(path: str) -> bool:
    return path.rpartition(".")[2] in ("id", "uid")


def is_secret(path: str, value: Any) -> bool:
    return isinstance(value, str | bytes) and holds_a_secret(path.rpartition(".")[2])


def holds_a_secret(name: str) -> bool:
    """`token_ttl` and `secret_name` only say something of one."""
    return is_secret_name(name) and _OF_A_SECRET.fullmatch(letters(name)) is None


def is_operator(key: Any) -> bool:
    return isinstance(key, str) and key.startswith("$") and key not in _SCHEMA_KEYS


def is_digest(path: str) -> bool:
    return _DIGEST.fullmatch(letters(path)) is not None


def lists_people(path: str) -> bool:
    """As `owners` or `permissions.write` does, but not `user_scopes`."""
    *parents, name = path.split(".")
    return _PEOPLE.fullmatch(letters(name)) is not None or parents[-1:] in (["permissions"], ["acl"])


def is_start(path: str) -> bool:
    return _START.fullmatch(letters(path.rpartition(".")[2])) is not None
