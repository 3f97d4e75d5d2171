"""What the name of a field says of its value."""

import re

from effectcheck.compare.likeness import as_time, letters
from effectcheck.core.actions import singular
from effectcheck.core.patterns import lazy_pattern
from effectcheck.core.redact import is_secret_name
from effectcheck.core.tool_names import words_in

_MOVES_WITH_EACH_WRITE = lazy_pattern(
    r"(last|date|time)?(modified|updated|changed|edited)(at|on|by|time|date|timestamp)?|lastactivity(at)?"
    r"|(last)?(update|modification)(time|date|timestamp)|mtime|requestid|(conflict|concurrency)token"
    r"|etag|rev|revision(number)?|(resource|lock|row)version|generation|managedfields|sha\d*|hash|checksum|digest"
)
_COUNTER = lazy_pattern(r"rev|revision(number)?|(resource|lock|row)version|generation")
_SET_ONCE = lazy_pattern(
    r"(date|time)?created(at|on|by|time|date)?|creat(e|ion)(time|date|timestamp)|ctime|id|uid|selflink"
)
_OF_A_SECRET = lazy_pattern(r".*(ttl|period|lifetime|duration|timeout|policy|name|domain|endpoint|method)")
_OF_THE_REQUEST = lazy_pattern(
    r"requestid|idempotency(?:key|token)|clienttoken|[xc]srf.*|apikey|accesstoken|authenticitytoken"
)
_UNORDERED = lazy_pattern("tag|label|member|assignee|role|category|topic|scope|permission|keyword|group")
_SCOPE = lazy_pattern("namespace|database|schema|collection|table|project|workspace|parent|branch|environment")
_SCHEMA_KEYS = ("$ref", "$id", "$schema", "$defs")


def moves_with_each_write(path: str) -> bool:
    """A clock, a counter or a digest."""
    return _MOVES_WITH_EACH_WRITE.fullmatch(letters(path.rpartition(".")[2])) is not None


def has_moved_on(path: str, old: object, new: object) -> bool:
    """A counter must count up, as `3` or `3-a1f` does, and a clock must not go back. A digest may become anything."""
    if _COUNTER.fullmatch(letters(path.rpartition(".")[2])):
        was, now = (re.match(r"[0-9]{1,20}(?=-|$)", str(one)) for one in (old, new))
        return was is not None and now is not None and int(now[0]) > int(was[0])
    then, later = as_time(old), as_time(new)
    goes_back = then and later and (then.tzinfo is None) == (later.tzinfo is None) and later < then
    return moves_with_each_write(path) and not goes_back


def is_servers_own(path: str) -> bool:
    """Whether a server commonly chooses it, whatever it was sent."""
    return moves_with_each_write(path) or _SET_ONCE.fullmatch(letters(path.rpartition(".")[2])) is not None


def holds_a_secret(path: str) -> bool:
    """`token_ttl` and `secret_name` only say something of one."""
    name = path.rpartition(".")[2]
    return is_secret_name(name) and _OF_A_SECRET.fullmatch(letters(name)) is None


def is_of_the_request(name: str) -> bool:
    """An argument that goes with the call, and is not meant to be stored."""
    return _OF_THE_REQUEST.fullmatch(letters(name)) is not None


def is_unordered(name: str) -> bool:
    """A list whose order commonly means nothing."""
    return _UNORDERED.fullmatch(singular((words_in(name) or [""])[-1])) is not None


def is_operator(key: object) -> bool:
    return isinstance(key, str) and key.startswith("$") and key not in _SCHEMA_KEYS


def is_a_scope(name: str) -> bool:
    """An argument that says where a thing is kept, so that a namesake may be kept elsewhere."""
    return _SCOPE.fullmatch(letters(name)) is not None
