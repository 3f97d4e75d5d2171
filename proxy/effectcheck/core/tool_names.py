"""What the name of a tool says of whether it reads or writes."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from effectcheck.core.patterns import lazy_pattern

_WORDS = lazy_pattern(r"[A-Z]*IDs(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_READING_VERB = lazy_pattern("get|list|read|search|find|describe|show|view|inspect|lookup|retrieve|count|stat")
_SHORT_READ = lazy_pattern("[hlmsxz]{1,2}(?:get(?:all)?|range|members|ismember|len|exists|keys|vals|card|score)")
"""A whole name, in which a letter or two stand for the kind of data."""
_WRITING_VERB = lazy_pattern(
    "add|append|apply|approve|assign|cancel|clear|close|complete|create|delete|drop|edit|exec|execute|increment"
    "|insert|mark|modify|move|pop|purge|push|put|rebuild|remove|rename|reorder|replace|reset|save|send|share|sort"
    "|subscribe|sync|toggle|update|upload|upsert|write"
)
_VERB_OR_NOUN = lazy_pattern("archive|build|merge|patch|run|set|start|stop")
_ANSWERS_WITH_DATA = lazy_pattern(
    "[blr]*pop|dequeue|take|receive|consume|claim|next|poll|fetch|[hm]?get(?:all)?|read|query|select|search"
    "|ask|call|invoke|request|toggle|verify|check|validate|test"
    "|run|exec|execute|shell|bash|powershell|terminal|commands?|scripts?|eval|evaluate|process"
)
_PROGRAM_ARGUMENTS = frozenset({"command", "cmd", "argv", "script", "code"})


@lru_cache(maxsize=4096)
def _words_in(name: str) -> tuple[str, ...]:
    return tuple([word.lower() for word in _WORDS.findall(name)])


def words_in(name: str) -> list[str]:
    """The words of a name. Short names are cached, since the same few come in call after call."""
    return list(_words_in(name) if len(name) < 256 else _words_in.__wrapped__(name))


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def is_short_read(name: str) -> bool:
    words = words_in(name)
    return 0 < len(words) <= 2 and _SHORT_READ.fullmatch(words[-1]) is not None


def runs_a_program(args: Mapping[str, Any]) -> bool:
    return not _PROGRAM_ARGUMENTS.isdisjoint(args)


def plainly_writes(name: str) -> bool:
    words = words_in(name)
    return any(map(_WRITING_VERB.fullmatch, words)) or words[:1] in (["set"], ["patch"], ["archive"])


def answers_with_data(name: str, args: Mapping[str, Any]) -> bool:
    """Whether the reply may be a stored value, a finding or a program's output, and not the tool's own report."""
    words = words_in(name)
    reads = any(map(_READING_VERB.fullmatch, words[:1]))
    return reads or any(map(_ANSWERS_WITH_DATA.fullmatch, words)) or runs_a_program(args)


@lru_cache(maxsize=1024)
def plainly_reads(name: str) -> bool:
    """Whether a name leaves no doubt: `get_user` and `slack_list_users` do; `get_or_create` and `list_push` do not.

    A read that is taken for a write costs an UNKNOWN. A write that is taken for a read is never seen.
    """
    words = words_in(name)
    if not words or {"and", "or", "then"}.intersection(words):
        return False
    if words[0] in ("get", "describe") or name.startswith("Watch"):  # gRPC's word for a stream of changes
        return True
    if any(map(_WRITING_VERB.fullmatch, words)):
        return False
    if is_short_read(name):
        return True
    of_many = len(words) > 2 and words[-1].endswith("s")
    if any(map(_VERB_OR_NOUN.fullmatch, words)):
        return words[0] == "list" and of_many and words[1] != "set"  # list_merge_requests
    if _READING_VERB.fullmatch(words[0]):
        return True
    # After a prefix, most of these words may be nouns, as in mailing_list_join.
    second = words[1] if len(words) > 1 else ""
    return second in ("get", "describe") or (of_many and second in ("list", "read", "search", "find"))
