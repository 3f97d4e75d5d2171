"""Optional parameters that make a read show more, or answer as data. They change what it says, never what it does."""

import re
from collections.abc import Mapping
from typing import Any

from effectcheck.compare.inferred.terms import Sent
from effectcheck.core.actions import Action, nouns_in
from effectcheck.core.redact import is_secret_name
from effectcheck.core.tool_names import words_in
from effectcheck.engine.inference.safety import is_repeatable

_SHOWS_THE_ENDED = re.compile("all|(include|show) (all|completed|done|closed|archived|inactive|resolved|disabled)")
_SIZES_A_PAGE = re.compile("limit|per page|page size|max results")
_LARGE_PAGE = 100
"""Where no maximum is given, half of it is asked for, since a server may refuse more."""


def sizes_a_page(name: str) -> bool:
    return _SIZES_A_PAGE.fullmatch(" ".join(words_in(name))) is not None


def value_that_shows_more(name: str, schema: Mapping[str, Any], sent: Sent, *, is_of_many: bool) -> str | int | None:
    """None if the parameter is best left out."""
    words, offered = words_in(name), schema.get("enum")
    choices = {one.lower(): one for one in offered if isinstance(one, str)} if isinstance(offered, list) else {}
    if words[-1:] in (["format"], ["output"]) and "json" in choices:
        return choices["json"]
    if is_of_many and sizes_a_page(name) and type(schema.get("default")) is int:
        most = schema.get("maximum")
        size = min(most, _LARGE_PAGE) if type(most) is int else _LARGE_PAGE // 2
        return size if size > schema["default"] > 0 else None
    # Many lists hide what is finished, so a thing would vanish when it is closed. After a delete, it should.
    shows_all = is_of_many and sent.wording.action is not Action.REMOVE
    if shows_all and name in ("status", "state") and "all" in choices:
        return choices["all"]
    if schema.get("type") != "boolean" or schema.get("default") is True or is_secret_name(name):
        return None
    if shows_all and _SHOWS_THE_ENDED.fullmatch(" ".join(words)):
        return True
    written = sent.wording.nouns | nouns_in(" ".join(sent.args))
    is_a_part = words[:1] == ["include"] and all(map(is_repeatable, words))
    return True if is_a_part and nouns_in(" ".join(words[1:])) & written else None
