"""How the sources that ask a server read its answer, given what the rules need of it."""

from typing import Any

from effectcheck import Found, Look, Observation, Unavailable
from effectcheck.core.call import Receipt, Reply
from effectcheck.core.error_words import is_unflagged_error


def paths_read(look: Look) -> frozenset[tuple[str | int | None, ...]]:
    return look.paths or frozenset((name,) for name in look.fields)


def reads_as_error(text: Any, json: Any) -> bool:
    return is_unflagged_error(Receipt(reply=Reply.OK, text=text, json=json), "", {})


def unless_an_error(fields: dict[str, Any], look: Look) -> Observation:
    """An answer that is an error in all but its flag shows neither that the thing is there nor what it lacks.

    A rule that reads one of the error's own keys gets the answer as it is: there the error may be the data.
    """
    json = fields["json"]
    own = {("json", key) for key in (json if isinstance(json, dict) else ())}
    if reads_as_error(fields["text"], json) and own.isdisjoint(path[:2] for path in paths_read(look)):
        return Unavailable("the read that should show it gave an error in place of data")
    return Found(fields)
