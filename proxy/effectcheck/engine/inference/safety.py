"""Which tools inference may call. A look that runs a write is the worst fault that it can have.

This is a stricter question than whether a call is treated as a read, which costs only a verdict if it is wrong.
"""

import re
from collections.abc import Mapping
from enum import IntEnum
from itertools import takewhile
from typing import Any

from effectcheck.core.actions import Action, is_only_a_verb, singular, wording_of
from effectcheck.core.routes import segments_of
from effectcheck.core.tool_names import is_short_read, plainly_writes, word_set, words_in

_ONLY_READS = frozenset({"get", "list", "describe", "show", "lookup", "inspect", "stat", "retrieve", "find", "search"})
_MOSTLY_READS = frozenset({"read", "view", "fetch", "query", "exists"})
_MAY_NOT_BE_REPEATED = word_set(
    # It takes something away, or hands something out.
    "next new unread unseen pending available poll pop take claim lease acquire reserve lock receive consume ack"
    " dequeue output token secret password credential credentials otp nonce random generate signed presigned"
    # It waits, moves or makes something.
    " wait watch stream subscribe tail navigate back forward screenshot download export print render refresh"
    " run call ask"
)
_CHANGES_THE_SESSION = word_set("open load reload import use switch select connect attach mount checkout login")
"""Servers mark these as read-only, since they store nothing. But to open a document again may discard its edits."""
_HANDED_OUT = re.compile("(?:message|e?mail|inbox|notification|thread|chat|alert|queue)s?")
_HOLD_MANY = word_set("all directory dir folder history data children people")
_ONE_OF_A_KIND = word_set("config configuration setting preference profile status")
_JOINS = frozenset({"and", "or", "then"})
_DESCRIBES_A_WRITE = re.compile(
    r"\b(?:(?:and|then|will|also|or) (?:\w+ly )?(?:mark|remove|delete|create|consume|increment|lock|claim|reset|clear"
    r"|update|record|bump|move|send|start)s?"
    r"|mark(?:s|ing)|marked (?:as )?(?:read|seen)|removes|deletes|creates|consumes|increments|locks|claims|resets"
    r"|clears|acknowledges|dequeues|pops|burns|only once|one-time|side effects?:)\b",
    re.IGNORECASE,
)
_ADVICE = re.compile(r"(?<=[Uu]se this )[^.\n]{0,80}\bbefore (?:you )?(?:creat|updat|edit|delet)\w*[^.\n]*")
"""As in "Use this before creating or updating a note", which speaks of other tools."""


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
    if _has_a_switch_for_a_write(definition) or not _CHANGES_THE_SESSION.isdisjoint(_verbs_in(words)):
        return Safety.NEVER
    has_a_verb = not _ONLY_READS.isdisjoint(words[:1]) or is_short_read(name)
    if not has_a_verb and (plainly_writes(name) or wording_of(name).action is not Action.OTHER):
        return Safety.NEVER
    if hints.get("readOnlyHint") is True:
        return Safety.ALWAYS
    if hints.get("destructiveHint") is True or _describes_a_write(str(definition.get("description", ""))[:2000]):
        return Safety.NEVER
    if plainly_writes(" ".join(words[1:])) or wording_of(" ".join(words[1:])).action is not Action.OTHER:
        return Safety.NEVER
    return Safety.WITH_AN_IDENTIFIER if _can_only_read(words, has_a_verb=has_a_verb) else Safety.NEVER


def is_safe_to_get(path: str) -> bool:
    """A GET should change nothing, but one of `/jobs/next` or `/service/deregister/7` may."""
    segments = segments_of(path)
    if segments and segments[-1].text.lower() in _MAY_NOT_BE_REPEATED:
        return False
    return not any(is_only_a_verb(one.text.lower()) for one in segments if not one.parameter)


def is_plainly_a_resource(path: str) -> bool:
    """Whether it names things, like `/tickets` or `/tickets/7`, of a kind that reading does not use up.

    A URL must be that plain to be read on weaker grounds than that the caller wrote to it or read just that.
    """
    segments = segments_of(path)
    words = [word for one in segments if not one.parameter for word in words_in(one.text)]
    last = words_in(segments[-2 if segments[-1].parameter else -1].text) if segments[1:] else words
    is_plural = bool(last) and singular(last[-1]) != last[-1] and not plainly_writes(" ".join(last))
    return is_plural and is_safe_to_get(path) and all(map(is_repeatable, map(singular, words)))


def is_repeatable(word: str) -> bool:
    return word not in _MAY_NOT_BE_REPEATED or word == "run"  # here a noun


def is_a_plain_overview(name: str, nouns: frozenset[str]) -> bool:
    """Whether it only lists these things, like `list_tickets`, or gets something of which there is one, like settings.

    `get_job` and `get_jobs` may hand work out, and `list_due_reminders` may mark them as sent.
    """
    words = [singular(word) for word in words_in(name) if word not in ("all", "my")]
    verbs = [word for word in words if word not in nouns]
    if len(verbs) != 1 or len(words) == 1 or any(map(_HANDED_OUT.fullmatch, words)):
        return False
    if verbs == ["get"]:
        return words[-1] in _ONE_OF_A_KIND or "all" in words_in(name)
    return verbs[0] in ("list", "query", "search", "find")


def has_a_reading_verb(name: str) -> bool:
    return not (_ONLY_READS | _MOSTLY_READS).isdisjoint(words_in(name)) or is_short_read(name)


def _verbs_in(words: list[str]) -> list[str]:
    """The words that may be a name's verb. After one that reads, as in `list_open_tickets`, none is."""
    return list(takewhile(lambda word: word not in _ONLY_READS and word != "read", words))


def _can_only_read(words: list[str], *, has_a_verb: bool) -> bool:
    if any(map(_HANDED_OUT.fullmatch, words)) and "list" not in words and "search" not in words:
        # To get one by its id is safe. To read it may mark it as read, and to get those that wait may take them.
        return words[0] == "get" and not words[-1].endswith(("s", "inbox", "queue"))
    if "list" in words[:2] and "get" not in words:  # neither `list_product` nor `mailing_list_join`
        rest = words[words.index("list") + 1 :]
        return not rest or any(singular(word) != word or word in _HOLD_MANY for word in rest)
    if words[:1] == ["query"]:
        return singular(words[-1]) != words[-1]
    return has_a_verb or words[:1] == ["read"] or not {"get", "describe"}.isdisjoint(words[1:2] + words[-1:])


def _describes_a_write(description: str) -> bool:
    own = _ADVICE.sub("", description)
    opening = singular("".join(words_in(description[:40])[:1]))
    return wording_of(opening).action is not Action.OTHER or _DESCRIBES_A_WRITE.search(own) is not None


def _has_a_switch_for_a_write(definition: Mapping[str, Any]) -> bool:
    """Whether a parameter such as `mark_read` or `create_if_missing` makes the tool write by default."""
    schema = definition.get("inputSchema")
    parameters = schema.get("properties") if isinstance(schema, dict) else None
    return any(
        isinstance(one, dict) and one.get("default") is True and (plainly_writes(name) or not _is_harmless(name))
        for name, one in (parameters.items() if isinstance(parameters, dict) else ())
    )


def _is_harmless(name: str) -> bool:
    return _MAY_NOT_BE_REPEATED.isdisjoint(words_in(name)[:1] + words_in(name.removeprefix("auto"))[:1])
