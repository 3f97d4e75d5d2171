"""Finds a thing in a tool's answer that no schema describes."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

from effectcheck.core.documents import Malformed, parse_json
from effectcheck.core.observation import Undecidable
from effectcheck.core.patterns import lazy_pattern

PAGE_SIZES = (10, 15, 20, 25, 30, 50, 100, 200, 250, 500, 1000)
"""A list of such a length may be only the first page, though nothing says so."""

_NOTHING_IS_THERE = lazy_pattern(
    r"\s*(?:(?:there (?:is|are) )?no\b.{0,80}|.{0,60}\bempty\b.{0,40}|null|none|nil|)\s*", re.I
)
_ENVELOPES = ("data", "result", "item", "record")
_KEYS = ("id", "name", "key")
_OPENING = lazy_pattern(r"\A\s*(?=[\[{])|\A[^\[{\n]{1,200}(?::\s*|\n\s*)(?:```(?:json)?\s*)?(?=[\[{])")
_CLOSING = lazy_pattern(r"(?:\s*```)?\s*\n[^\[{}\]]{1,300}\Z")
_SPACE = lazy_pattern(r"\s*")
_DECODER = json.JSONDecoder()
_MAX_PRINTED_CHARS = 2**18


def thing_in(answer: dict[str, Any], noun: str) -> Any:
    """The object that the answer holds as JSON, out of its envelopes. Or else its text."""
    text = answer.get("text", "")
    thing = answer.get("json")
    if not isinstance(thing, dict) or thing == {"result": text}:  # SDKs wrap a text so
        with suppress(Malformed):
            thing = parse_json(text)
    if not isinstance(thing, dict) or thing == {"result": text}:
        return text
    while True:
        names = [noun] if any(key in thing for key in (*_KEYS, f"{noun}_id")) else [noun, *_ENVELOPES]
        inner = next((thing[name] for name in names if isinstance(thing.get(name), dict)), None)
        if inner is None:
            return thing
        thing = inner


def id_in(answer: dict[str, Any], noun: str, sent: dict[str, Any]) -> Any:
    """The id of a new thing. Any doubt is undecidable, since a look at the wrong id would raise an alarm."""
    thing = thing_in(answer, noun)
    if isinstance(thing, dict):
        found = [thing[key] for key in (f"{noun}_id", f"{noun}Id", "id") if type(thing.get(key)) in (str, int)][:1]
    else:
        echoes = [str(value) for value in sent.values() if isinstance(value, str | int)]
        found = [one for one in _ids_in_prose(thing, noun, echoes) if one not in echoes]
    if len(found) != 1:
        raise Undecidable("the reply does not plainly give the id of the new thing")
    return found[0]


def _ids_in_prose(text: str, noun: str, echoes: list[str]) -> list[str]:
    """As in `Created task #3` and `Saved, with ID: a1`, but not `Added to project id 3`."""
    name = re.escape(noun)
    lead = rf"(?:(?:^(?:[-*] )?|[(\[,.:;] ?|\b(?:with|{name})[ _])id\b|\b{name}\b)[ :=#'\"`]+"
    ids = re.finditer(lead + r"([\w-]{1,64})(?![\w-]|[./:]\w)", text, re.IGNORECASE | re.MULTILINE)
    own = (one for one in ids if not any(_covers(echo, text, one.start(1)) for echo in echoes))
    return sorted({one[1] for one in own if re.search("[0-9]", one[1])})


def _covers(echo: str, text: str, place: int) -> bool:
    return len(echo) > 1 and echo in text[max(0, place - len(echo) + 1) : place + len(echo)]


def data_in(answer: dict[str, Any]) -> Any:
    """The JSON that an answer holds, also between a few words or as several documents in a row. Or else its text."""
    text, data = answer.get("text"), answer.get("json")
    if isinstance(data, dict) and list(data) == ["result"]:  # SDKs wrap a text or a list so
        data = data["result"]
    if isinstance(data, dict) and len(data) == 1 and text in data.values():
        data = text
    if isinstance(data, dict | list) or not isinstance(text, str):
        return data
    opening = _OPENING.match(text)
    return ((opening and _documents(text[opening.end() :])) or [text])[0]


def says_nothing_is_there(data: Any) -> bool:
    """Whether it is a text which says that nothing was found. Some reads give one in place of an empty list."""
    return isinstance(data, str) and _NOTHING_IS_THERE.fullmatch(data) is not None


def _documents(text: str) -> list[Any]:
    """A list that holds the parsed text, or an empty list if the text is neither JSON nor a printed Python value."""
    text, end = text.rstrip().removesuffix("```").rstrip(), 0
    found: list[Any] = []
    with suppress(ValueError, RecursionError):
        while end < len(text) and not (found and _CLOSING.match(text, end)):
            document, end = _DECODER.raw_decode(text, _SPACE.match(text, end).end())  # type: ignore[union-attr]
            found.append(document)
        return [found[0] if len(found) == 1 else found]
    with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return [json.loads(json.dumps(ast.literal_eval(text)))] if len(text) <= _MAX_PRINTED_CHARS else []
    return []
