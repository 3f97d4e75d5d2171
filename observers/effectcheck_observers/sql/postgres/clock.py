"""Where PostgreSQL reads the clock: in functions such as now(), and wherever the text `now` is cast to a time."""

import re
from collections.abc import Iterable, Iterator

from effectcheck_observers.sql.postgres.catalog import Column
from effectcheck_observers.sql.tokens import Token, Tokens, names, walk

_KEYWORDS = ("current_timestamp", "current_date", "current_time", "localtimestamp", "localtime")
_FUNCTIONS = ("now", "age", "transaction_timestamp", "statement_timestamp")
_RELATIVE_WORDS = frozenset({"now", "today", "tomorrow", "yesterday"})
_DATE_WORDS = _RELATIVE_WORDS | {"infinity", "at", "on", "am", "pm", "utc", "gmt", "z"}
_QUOTES = re.compile(r"^e'|\$\w*\$")
# Any other type may hold a time, as a domain, a range or a row does.
_TIMELESS_TYPES = re.compile(
    r"(?:small|big)?int(?:eger|\d)?|numeric|decimal|real|double|float\d?|money|bool(?:ean)?"
    r"|text|(?:var|bp)?char|character|name|bytea|uuid|jsonb?|interval"
)
_CONVERTS = re.compile(r"date|time(?:stamp)?(?:tz)?|jsonb?_\w*(?:record|table|value|query)\w*|xmltable")


def clocks(tokens: Tokens) -> list[Token]:
    """Where the text itself asks for the time. That includes `'now'`, `'now()'` and `'[now,)'`, but no sentence."""
    return [
        token
        for token, after in walk(tokens)
        if token.is_(*_KEYWORDS)
        or (token.is_name and token.value in _FUNCTIONS and after and after[0].kind == "(")
        or ((words := _words(token)) & _RELATIVE_WORDS and words <= _DATE_WORDS)
    ]


def text_casts(tokens: Tokens, columns: Iterable[Column]) -> list[Token]:
    """What is cast to a time and could be the text `now`, whether it is stored or put together."""
    times = {column.name for column in columns if column.base.startswith(("date", "time"))}

    def is_safe(operand: Tokens) -> bool:
        known = clocks(operand)
        if any(_words(token) & _RELATIVE_WORDS for token, _ in walk(operand) if token not in known):
            return False
        used = names(operand) - {"interval", *(token.value for token in known)}
        return used <= times and bool(used or known or len(operand[0].inner or operand) == 1)

    return [token for operand in _cast_operands(tokens) if not is_safe(operand) for token in operand]


def _cast_operands(tokens: Tokens) -> Iterator[Tokens]:
    """What is turned into a type that may hold a time."""
    for index, token in enumerate(tokens):
        yield from _cast_operands(token.inner)
        before, after = tokens[max(index - 1, 0)], tokens[index + 1 : index + 2]
        if token.is_("::") and after and not _TIMELESS_TYPES.fullmatch(after[0].value):
            is_call = index > 1 and before.kind == "(" and not before.inner
            yield tokens[index - 2 : index] if is_call else [before]
        elif token.kind == "(" and before.is_("cast"):
            at = max((place for place, part in enumerate(token.inner[:-1]) if part.is_("as")), default=0)
            if at and not _TIMELESS_TYPES.fullmatch(token.inner[at + 1].value):
                yield token.inner[:at]
        elif token.inner and before.is_name and _CONVERTS.fullmatch(before.value):
            yield token.inner


def _words(token: Token) -> set[str]:
    return set(re.findall("[a-z]+", _QUOTES.sub("", token.value.lower()))) if token.kind == "string" else set()
