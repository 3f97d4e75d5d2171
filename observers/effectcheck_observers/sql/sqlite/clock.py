"""Where SQLite reads the clock. Its time functions do so for the word `now`, be it in the statement or in the data."""

import sqlite3
from functools import partial
from typing import Any

from effectcheck_observers.sql.tokens import Token, Tokens, fold, split, walk

_KEYWORDS = ("current_time", "current_date", "current_timestamp")
_FUNCTIONS = frozenset({"date", "time", "datetime", "julianday", "unixepoch", "strftime", "timediff"})
_ZONES = frozenset({"localtime", "utc"})
_WORDS = _ZONES | {"now", "subsec", "subsecond"}


def time_functions(tokens: Tokens) -> list[Token]:
    return [function for function, _ in _calls(tokens)]


def clocks(tokens: Tokens) -> list[Token]:
    """Where the text itself asks for the time."""
    return [token for token, _ in walk(tokens) if token.is_(*_KEYWORDS)] + [
        function
        for function, arguments in _calls(tokens)
        if len(split(arguments)) <= (function.value == "strftime") or _words(arguments) & _WORDS
    ]


def names_a_zone(tokens: Tokens) -> bool:
    """Whether the local time zone matters. The server's may differ from the proxy's."""
    return any(_words(arguments) & _ZONES for _, arguments in _calls(tokens))


class ClockWatcher:
    """Wraps the time functions of a connection, to notice when stored data such as `now` makes them read the clock."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._plain = sqlite3.connect(":memory:")
        self.was_read = False

    def watch(self, tokens: Tokens) -> None:
        for name in {function.value for function in time_functions(tokens)}:
            self._connection.create_function(name, -1, partial(self._call, name), deterministic=True)

    def close(self) -> None:
        self._plain.close()

    def _call(self, name: str, *arguments: Any) -> Any:
        words = (item.decode(errors="replace") if isinstance(item, bytes) else str(item) for item in arguments)
        self.was_read |= any(word.lower() in _WORDS for word in words)
        return self._plain.execute(f"SELECT {name}({', '.join('?' * len(arguments))})", arguments).fetchone()[0]


def _calls(tokens: Tokens) -> list[tuple[Token, Tokens]]:
    return [
        (token, after[0].inner)
        for token, after in walk(tokens)
        if token.is_name and token.value in _FUNCTIONS and after and after[0].kind == "("
    ]


def _words(tokens: Tokens) -> set[str]:
    return {fold(token.value.strip("'")) for token, _ in walk(tokens)}
