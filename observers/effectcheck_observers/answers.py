"""How the sources that ask a server read its answer, given what the rules need of it."""

from typing import Any

from effectcheck import Look, Unavailable
from effectcheck.core.call import Receipt, Reply
from effectcheck.core.error_words import is_unflagged_error


def paths_read(look: Look) -> frozenset[tuple[str | int | None, ...]]:
    return look.paths or frozenset((name,) for name in look.fields)


def reads_as_error(text: Any, json: Any) -> bool:
    return is_unflagged_error(Receipt(reply=Reply.OK, text=text, json=json), "", {})


def unless_an_error(text: Any, json: Any, look: Look) -> Any:
    """`json`, unless the answer is an error in all but its flag, which must not pass for a thing that lacks a value.

    A rule that reads the text, or a key that the answer has, gets it as it is: there the words may be the data.
    """
    own = {(), ("text",), *(("json", key) for key in (json if isinstance(json, dict) else ()))}
    if reads_as_error(text, json) and own.isdisjoint(path[:2] for path in paths_read(look)):
        return Unavailable("the answer is an error, though it is not flagged as one")
    return json
