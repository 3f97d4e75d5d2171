"""What the method and the path of an HTTP request say, where nothing describes the API."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote

from effectcheck.core.actions import Action, Wording, nouns_in, singular, wording_of
from effectcheck.core.tool_names import plainly_reads, words_in

_BY_METHOD = {"PUT": Action.SET, "PATCH": Action.SET, "DELETE": Action.REMOVE}
_VERSION = re.compile(r"v\d+(?:\.\d+|(?:alpha|beta)\d*)?")


class Segment(NamedTuple):
    text: str
    """As the URL has it."""
    parameter: str = ""
    """A name for it, such as `ticket_id`, if it seems to be an identifier."""

    @property
    def value(self) -> str:
        return unquote(self.text)


@lru_cache(maxsize=256)
def segments_of(path: str) -> tuple[Segment, ...]:
    found: list[Segment] = []
    for text in filter(None, re.split(r"/-/|/|:(?=[a-z][A-Za-z]*$)", path)):
        last = words_in(found[-1].text)[-1:] if found and not found[-1].parameter else []
        follows_a_plural = bool(last) and singular(last[0]) != last[0]
        is_a_word = text.replace("_", "").replace("-", "").isalpha()
        is_an_action = is_a_word and (is_a_verb(text) or plainly_reads(text) or text in ("filter", "query"))
        is_odd = not is_a_word and not _VERSION.fullmatch(text)
        name = ""
        if is_odd or (follows_a_plural and not is_an_action and not _VERSION.fullmatch(text)):
            name = f"{singular(last[0])}_id" if follows_a_plural else "id"
            name += "" if all(one.parameter != name for one in found) else str(len(found))
        found.append(Segment(text, name))
    return tuple(found)


def is_a_verb(segment: str) -> bool:
    wording = wording_of(segment)
    words = [word for word in wording.words if word not in ("bulk", "batch")]
    return wording.action is not Action.OTHER and words[0] == wording.verb


def ends_in_an_action(path: str, args: Mapping[str, Any]) -> bool:
    """Whether the path ends in an action, as `/tickets/7/close` does.

    So does `/tickets/escalate`, if the arguments give another `ticket_id`.
    """
    last = (segments_of(path) or (Segment(""),))[-1]
    if last.parameter:
        return str(args.get(last.parameter, last.value)) != last.value and not any(map(str.isdigit, last.text))
    return is_a_verb(last.text)


def ends_in_its_name(path: str, args: Mapping[str, Any]) -> bool:
    """Whether the last segment is the name or the id that the body gives, as in `/team/red` with `{"name": "red"}`."""
    last = (segments_of(path) or (Segment(""),))[-1]
    holders = [args, *(value for value in args.values() if isinstance(value, Mapping) and len(args) == 1)]
    given = (value for holder in holders for name, value in holder.items() if str(name).lower() in ("id", "name"))
    return bool(last.text) and not is_a_verb(last.text) and last.value in given


def route_of(tool: str, args: Mapping[str, Any]) -> str:
    """`PATCH /tickets/{ticket_id}` for `PATCH /tickets/7`."""
    method, _, path = tool.partition(" ")
    start, _, action = path.rpartition("/")
    if ends_in_an_action(path, args) and action and ":" not in action:
        return f"{method} {template_of(start)}/{action}"
    return f"{method} {template_of(path)}"


def template_of(path: str) -> str:
    for segment in reversed(segments_of(path)):
        if segment.parameter:
            before, _, after = path.rpartition("/" + segment.text)
            return f"{template_of(before)}/{{{segment.parameter}}}{after}"
    return path


def nouns_of(path: str) -> frozenset[str]:
    """The nouns in the last segment that is not a parameter. They say what the path leads to."""
    return next((nouns_in(one.text) for one in reversed(segments_of(path)) if not one.parameter), frozenset())


def wording_of_request(tool: str, args: Mapping[str, Any]) -> Wording:
    method, _, path = tool.partition(" ")
    last = (segments_of(path) or (Segment(""),))[-1]
    if method != "DELETE" and not last.parameter and ends_in_its_name(path, args):
        return Wording(Action.SET, method.lower(), frozenset(), ())
    own = wording_of(last.text)
    if not last.parameter and is_a_verb(last.text) and (method != "DELETE" or own.action is Action.REMOVE):
        return Wording(own.action, own.verb, own.nouns or nouns_of(path.rpartition(last.text)[0]), own.words)
    words = () if last.parameter else tuple(words_in(last.text))
    action = _BY_METHOD.get(method, Action.OTHER)
    if method == "POST" and (last.parameter or (words and singular(words[-1]) != words[-1])):
        action = Action.SET if last.parameter else Action.CREATE
    return Wording(action, method.lower(), nouns_of(path), words)
