"""Which tools inference may call. A look that runs a write is the worst fault that it can have.

This is a stricter question than whether a call is treated as a read, which costs only a verdict if it is wrong.
"""

import re
from collections.abc import Mapping
from enum import IntEnum
from typing import Any

from effectcheck.core.actions import Action, wording_of
from effectcheck.core.tool_names import is_short_read, plainly_writes, word_set, words_in

_ONLY_READS = frozenset({"get", "list", "describe", "show", "lookup", "inspect", "stat", "retrieve", "find", "search"})
_MOSTLY_READS = frozenset({"read", "view", "fetch", "open", "query", "load", "exists"})
_MAY_NOT_BE_REPEATED = word_set(
    # It takes something away, or hands something out.
    "next new unread unseen pending available poll pop take claim lease acquire reserve lock receive consume ack"
    " dequeue output token secret password credential credentials otp nonce random generate signed presigned"
    # It waits, moves or makes something.
    " wait watch stream subscribe tail navigate back forward screenshot download export print render refresh"
    " run call ask"
)
_JOINS = frozenset({"and", "or", "then"})
_DESCRIBES_A_WRITE = re.compile(
    r"\b(?:(?:and|then|will|also|or) (?:\w+ly )?(?:mark|remove|delete|create|consume|increment|lock|claim|reset|clear)"
    r"|mark(?:s|ing)|marked (?:as )?(?:read|seen)|removes|deletes|creates|consumes|increments|locks|claims|resets"
    r"|clears|acknowledges|dequeues|pops|burns|only once|one-time|side effects?:)\b",
    re.IGNORECASE,
)


class Safety(IntEnum):
    NEVER = 0
    WITH_AN_IDENTIFIER = 1  # only its name says that it reads
    ALWAYS = 2


def safety_of(name: str, definition: Mapping[str, Any], *, reads_by_rule: bool) -> Safety:
    if reads_by_rule:
        return Safety.ALWAYS
    hints = definition.get("annotations")
    hints = hints if isinstance(hints, dict) else {}
    words = words_in(name)
    # Even a tool that is marked as read-only may hand each answer out once, or be marked wrongly.
    if hints.get("readOnlyHint") is False or not _MAY_NOT_BE_REPEATED.isdisjoint(words) or _JOINS & set(words):
        return Safety.NEVER
    has_a_verb = not _ONLY_READS.isdisjoint(words[:1]) or is_short_read(name)
    if not has_a_verb and (plainly_writes(name) or wording_of(name).action is not Action.OTHER):
        return Safety.NEVER
    if hints.get("readOnlyHint") is True:
        return Safety.ALWAYS
    if hints.get("destructiveHint") is True or _DESCRIBES_A_WRITE.search(str(definition.get("description", ""))[:2000]):
        return Safety.NEVER
    if plainly_writes(" ".join(words[1:])) or wording_of(" ".join(words[1:])).action is not Action.OTHER:
        return Safety.NEVER
    is_plain = has_a_verb or not {"get", "describe"}.isdisjoint(words[1:2] + words[-1:]) or words[1:2] == ["list"]
    return Safety.WITH_AN_IDENTIFIER if is_plain or _reads_a_document(words) else Safety.NEVER


def has_a_reading_verb(name: str) -> bool:
    return not (_ONLY_READS | _MOSTLY_READS).isdisjoint(words_in(name)) or is_short_read(name)


def _reads_a_document(words: list[str]) -> bool:
    """To read a message may mark it as read."""
    is_mail = any(re.fullmatch("(?:message|e?mail|inbox|notification|thread|chat|alert)s?", word) for word in words)
    return words[:1] == ["read"] and not is_mail
