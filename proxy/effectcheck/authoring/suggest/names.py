"""What a name says: its words, and whether a field addresses a thing, steers the call or holds data."""

import re
from functools import cache

Words = tuple[str, ...]

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|[^\W_A-Za-z0-9]+")
_DRY_RUN = re.compile("dry run|validate only|preview|simulate|check only")
_PAGING = re.compile(r"(.* )?(page|pagination|paging|cursor|offset|limit|next|continue|more|marker|skip)( .*)?")

IDS = frozenset({"id", "uuid", "guid", "uid", "pk"})
KEYS = IDS | {"name", "key", "slug", "path", "number"}


@cache
def words(name: str) -> Words:
    return tuple(word.lower() for word in _WORD.findall(name))


@cache
def stem(name: str) -> Words:
    """Its words, each in the singular."""
    return tuple(map(_singular, words(name)))


def without(name: Words, noun: Words) -> Words:
    """`rule_id` is `id` for a workflow rule."""
    while name and name[0] in noun:
        name = name[1:]
    return name


def past(verb: str) -> set[str]:
    """The ways in which its past tense may be spelt."""
    return {verb + "d", verb + "ed", verb + verb[-1:] + "ed"}


def is_dry_run(name: str) -> bool:
    return _DRY_RUN.fullmatch(" ".join(words(name))) is not None


def is_paging(name: str) -> bool:
    return _PAGING.fullmatch(" ".join(words(name))) is not None


def listed(names: list[str], most: int = 6) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def _singular(word: str) -> str:
    if word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith(("sses", "xes", "ches", "shes")):
        return word[:-2]
    return word if word.endswith(("ss", "us")) or len(word) < 3 else word.removesuffix("s")
