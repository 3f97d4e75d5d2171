"""What a call's name says that it does, and to what. Inference needs that much, since a delete shows as an absence."""

import re
from collections.abc import Mapping
from enum import StrEnum
from functools import lru_cache
from typing import Any

from msgspec import Struct

from effectcheck.core.patterns import lazy_pattern
from effectcheck.core.tool_names import word_set, words_in


class Action(StrEnum):
    CREATE = "create"
    ADD = "add"  # to a thing that is there
    SET = "set"
    REMOVE = "remove"
    ADJUST = "adjust"  # from the present value, as an increment does
    MARK = "mark"  # put into the state that the verb names
    OTHER = "other"


_VERBS = {
    verb: action
    for action, verbs in {
        Action.CREATE: "create insert mkdir register new",
        Action.ADD: "add append prepend push attach enqueue link",
        Action.SET: "update edit modify put save write upsert replace rename assign move mv cp tee touch"
        " set patch change store",
        Action.REMOVE: "delete del remove rem rm rmdir drop destroy erase purge forget unlink detach unassign unset"
        " clear",
        Action.ADJUST: "increment incr decrement decr increase decrease toggle adjust",
        Action.MARK: "mark close reopen complete finish cancel approve reject resolve enable disable activate"
        " deactivate publish pause resume restore suspend archive lock pin star",
    }.items()
    for verb in verbs.split()
}
_ALSO_NOUNS = frozenset(
    {"register", "new", "link", "set", "patch", "change", "store", "archive", "lock", "pin", "star"}
)
_OF_A_READ = frozenset({"status", "state", "info", "details", "history", "list", "stats", "count", "exists"})
_PREFIXED = lazy_pattern(r"[hlmrsxz]{1,2}(set|add|push|del|rem|incr)(?:by)?")
"""A letter or two may stand for the kind of data."""
_FILLER = word_set(
    "a all and api as at batch bulk by data detail entry for from id in info into item many mcp my new object of on one"
    " or record result row the to tool v with"
    " get getall list read search find describe show view inspect lookup retrieve fetch query open load"
)
_IDENTIFIERS = word_set(
    "id uuid uid guid pk iid key name slug number sku code path filename filepath file url uri username login email"
    " handle identifier ref"
)
_RELATIVE = lazy_pattern(
    r"^\s*(add|subtract|(in|de)cre(ase|ment))s?\b(?! or (update|replace|set|overwrite))"
    r"|\b(delta|negative (\w+ )?(to|for)|(amount|quantity|number|units) to (add|subtract|remove))\b",
    re.IGNORECASE,
)
_ENDING = lazy_pattern(r"(?<=...)(?:ated|ate|ing|ed|e)$")


class Wording(Struct, frozen=True):
    action: Action
    verb: str
    nouns: frozenset[str]
    """In the singular, without words that could be said of anything."""
    words: tuple[str, ...]


@lru_cache(maxsize=1024)
def wording_of(name: str) -> Wording:
    words = tuple(words_in(name))
    verbs = [(word, action) for word in words if (action := _action_of(word))]
    sure = [(word, action) for word, action in verbs if word not in _ALSO_NOUNS]
    if words[:1] == ("set",) or not (sure or (words[-1:] and words[-1] in _OF_A_READ)):
        sure = [(word, action) for word, action in verbs if word in (words[0], words[-1]) or word == "set"]
    if [word for word, _ in sure] in (["edit", "append"], ["edit", "prepend"]):  # the second says what kind of edit
        return wording_of(" ".join(word for word in words if word != "edit"))
    verb, action = sure[0] if sure else ("", Action.OTHER)
    if len({each for _, each in sure}) > 1 and {"or", "and"}.intersection(words):
        action = Action.SET if {each for _, each in sure} <= {Action.CREATE, Action.ADD, Action.SET} else Action.OTHER
    said = {word for word, _ in sure} if "or" in words else {verb}
    return Wording(action, verb, nouns_in(" ".join(word for word in words if word not in said)), words)


def is_only_a_verb(word: str) -> bool:
    """Whether it can only be a verb that writes, like `close` or `deregister`. `store` and `link` are nouns too."""
    is_undone = word[:2] in ("de", "un", "re") and word[2:] in _VERBS
    return is_undone or (word in _VERBS and word not in _ALSO_NOUNS)


def _action_of(word: str) -> Action | None:
    if word in _VERBS:
        return _VERBS[word]
    if word.startswith("un") and _VERBS.get(word[2:]) is Action.MARK:
        return Action.MARK
    prefixed = _PREFIXED.fullmatch(word)
    return _VERBS[prefixed[1]] if prefixed else None


@lru_cache(maxsize=4096)
def nouns_in(name: str) -> frozenset[str]:
    return frozenset(map(singular, words_in(name))) - _FILLER


def singular(word: str) -> str:
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith(("sses", "ches", "shes", "xes", "tuses", "iases")) and word != "caches":
        return word[:-2]
    return word[:-1] if word.endswith("s") and not word.endswith(("ss", "tus", "ias")) and len(word) > 2 else word


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    """What `pin` and `pinned`, or `activate` and `active`, have in common."""
    short = _ENDING.sub("", word.lower())
    return short[:-1] if len(short) > 3 and short[-1] == short[-2] else short


@lru_cache(maxsize=4096)
def identifier_kind(name: str) -> str:
    """The last word of a name such as `ticket_id` or `entityNames`, if that is a word for an identifier."""
    last = singular((words_in(name) or [""])[-1])
    return last if last in _IDENTIFIERS else ""


@lru_cache(maxsize=4096)
def identified_nouns(name: str) -> frozenset[str]:
    """What an identifier is of: `ticket` for `ticket_id`, and nothing for `id`."""
    words = words_in(name)[: -1 if identifier_kind(name) else None]
    return nouns_in(" ".join(words)) - {"old", "current", "existing"}


def describes_an_amount(definition: Mapping[str, Any]) -> bool:
    """Whether the description of a tool or a parameter says that a value is added to what is there."""
    return _RELATIVE.search(str(definition.get("description"))) is not None
