"""What the name of a field says of its value."""

import re

from effectcheck.compare.likeness import letters
from effectcheck.core.redact import is_secret_name

_MOVES_WITH_EACH_WRITE = re.compile(
    r"(last|date|time)?(modified|updated|changed|edited)(at|on|by|time|date|timestamp)?|lastactivity(at)?"
    r"|(last)?(update|modification)(time|date|timestamp)|mtime|requestid|(conflict|concurrency)token"
    r"|etag|rev|revision(number)?|(resource|lock|row)version|generation|managedfields|sha\d*|hash|checksum|digest"
)
_SET_ONCE = re.compile(
    r"(date|time)?created(at|on|by|time|date)?|creat(e|ion)(time|date|timestamp)|ctime|id|uid|selflink"
)
_OF_A_SECRET = re.compile(r".*(ttl|period|lifetime|duration|timeout|policy|name|domain|endpoint|method)")
_SCHEMA_KEYS = ("$ref", "$id", "$schema", "$defs")


def moves_with_each_write(path: str) -> bool:
    """A clock, a counter or a digest."""
    return _MOVES_WITH_EACH_WRITE.fullmatch(letters(path.rpartition(".")[2])) is not None


def is_servers_own(path: str) -> bool:
    """Whether a server commonly chooses it, whatever it was sent."""
    return moves_with_each_write(path) or _SET_ONCE.fullmatch(letters(path.rpartition(".")[2])) is not None


def holds_a_secret(path: str) -> bool:
    """`token_ttl` and `secret_name` only say something of one."""
    name = path.rpartition(".")[2]
    return is_secret_name(name) and _OF_A_SECRET.fullmatch(letters(name)) is None


def is_operator(key: object) -> bool:
    return isinstance(key, str) and key.startswith("$") and key not in _SCHEMA_KEYS
